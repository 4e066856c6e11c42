// A job's timeline: a bar of the time that it waited and ran, and each thing that happened. All of it leads to its moment.

import { here } from "./address.js";
import { h } from "./dom.js";
import { day, duration, near, number } from "./format.js";
import { jobLink, momentLink, toneOf } from "./parts.js";

// The history does not say when the tasks of an evicted job had ended, so its next wait begins with the eviction.
const BEGINS = { submitted: "waiting", admit: "running", preempt: "waiting", stop: "stopping", finish: null };
const TONES = {
  admit: "good",
  preempt: "bad",
  stop: "warn",
  resize: "accent",
  reserve: "violet",
  unreserve: "violet",
  made_room: "accent",
};
const FIRST_KEPT = 10; // of a history that is too long

export const othersIn = (entry) => [
  ...(entry.for ? [{ job: entry.for, uid: entry.for_uid }] : []),
  ...(entry.victims ?? []),
];

export function timeline({ history, history_omitted, state, time }) {
  const item = (entry) =>
    h(
      `li.${TONES[entry.type] ?? ""}`,
      momentLink(entry, time),
      h("i.dot"),
      h("p", linked(entry.text, othersIn(entry))),
    );
  const items = history.map(item);
  const gap =
    history_omitted > 0 &&
    h(
      "li",
      h("span"),
      h("i.dot"),
      h("p.note", `${number(history_omitted)} more are left out. Move back in time to see them.`),
    );
  const oneDay = day(history[0].time) === day(time);
  return [
    !history_omitted && phases(history, state, time),
    h(
      "ol.history",
      { style: { "--width": oneDay ? "56px" : "128px" } },
      items.slice(0, FIRST_KEPT),
      gap,
      items.slice(FIRST_KEPT),
    ),
  ];
}

/** A sentence in which the names of these jobs are links. */
export function linked(text, jobs) {
  if (!jobs.length) return text;
  const uids = new Map(jobs.map(({ job, uid }) => [job, uid]));
  const names = [...uids.keys()]
    .sort((one, other) => other.length - one.length)
    .map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const name = new RegExp(`(?<=^|[\\s(])(${names.join("|")})(?=[.,;:)]*(?:\\s|$))`);
  return text.split(name).map((part, i) => (i % 2 ? jobLink(part, uids.get(part)) : part));
}

function phases(history, state, now) {
  const turns = history.filter((entry) => entry.type in BEGINS);
  const phaseOf = (turn) =>
    turn === turns.at(-1) && state === "stopping" ? state : turn.requeue ? "waiting" : BEGINS[turn.type];
  const spans = turns.map((turn, i) => ({
    ...turn,
    phase: phaseOf(turn),
    length: (turns[i + 1]?.time ?? now) - turn.time,
  }));
  const lasting = spans.filter((span) => span.phase && span.length > 0);
  if (!lasting.length) return null;
  const [from, to] = [lasting[0].time, lasting.at(-1).time + lasting.at(-1).length];
  const piece = ({ phase, length, step }) => {
    const title = `${phase} for ${duration(length)}`;
    const style = { "flex-grow": (100 * length) / (to - from) };
    return h(
      `a.${toneOf(phase)}`,
      { href: here({ at: `step:${step}` }), title, "aria-label": title, style },
      length > (to - from) / 8 && title,
    );
  };
  return [h("div.phases", lasting.map(piece)), h("div.scale", h("span", near(from, now)), h("span", near(to, now)))];
}

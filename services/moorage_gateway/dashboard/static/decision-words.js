// A decision in two short lines. A job's page has the whole sentence, with its figures.

import { between, h } from "./dom.js";
import { count, domainName, near, sum, words } from "./format.js";
import { jobLink, nodeLinks } from "./parts.js";

const subject = (decision) => jobLink(decision.job, decision.uid);
const forWhom = (decision, word = "for") => decision.for && [` ${word} `, jobLink(decision.for, decision.for_uid)];
const size = (decision) => count(sum(Object.values(decision.counts)), "task");
const cause = ({ cause }) =>
  cause?.message ?? (cause?.exit_code == null ? cause?.node : `exit code ${cause.exit_code}`);

const flavors = (decision) => [...new Set(Object.values(decision.flavors ?? {}))].filter(Boolean).join(", ");

function where(tasks, groups) {
  const gpus = sum(tasks.map((task) => groups?.[task.group].resources.gpu ?? 0));
  const nodes = [...new Set(tasks.map((task) => task.node))];
  return (
    nodes.length > 0 && [
      gpus ? count(gpus, "GPU") : count(tasks.length, "task"),
      " on ",
      nodeLinks(nodes, nodes.length, 1),
    ]
  );
}

// Each gives a tone, a title, and details.
const WORDS = {
  admit: (d) => [
    "good",
    [subject(d), d.attempt > 1 ? " started again" : " started"],
    where(d.start, d.groups),
    flavors(d),
    d.domain && h("span.name", domainName(Object.entries(d.domain))),
    d.reason !== "fits" && words(d.reason),
  ],
  preempt: (d) => ["bad", [subject(d), " evicted", forWhom(d)], words(d.reason), where(d.stop)],
  resize: (d) => [
    "accent",
    [subject(d), d.start ? " grew to " : " shrank to ", size(d), forWhom(d)],
    words(d.reason),
    cause(d),
  ],
  reserve: (d) => [
    "violet",
    [subject(d), d.claim ? " claimed room" : " reserved room"],
    Object.keys(d.nodes).length ? nodeLinks(Object.keys(d.nodes), undefined, 1) : "under its limits",
    flavors(d),
    d.start_by == null ? words(d.reason) : `starts by ${near(d.start_by, d.time)}`,
  ],
  unreserve: (d) => ["violet", [subject(d), " lost its reservation", forWhom(d, "to")], words(d.reason)],
  stop: (d) => ["warn", [subject(d), " told to stop"], words(d.reason), cause(d), d.requeue && "waits again"],
  finish: (d) => [
    ["failed", "timed_out"].includes(d.outcome) ? "bad" : "",
    [subject(d), d.outcome === "cancelled" ? " was cancelled" : ` ${words(d.outcome)}`],
    d.outcome === "failed" && words(d.reason),
    cause(d),
  ],
  reject: (d) => [
    "bad",
    ["Rejected an event", (d.job ?? d.node) && [" about ", h("span.name", d.job ?? d.node)]],
    d.message,
  ],
};

export const hasWords = (decision) => Object.hasOwn(WORDS, decision.type);

export function describe(decision) {
  const [tone, title, ...details] = WORDS[decision.type](decision);
  return { tone, title, detail: between(details.filter(Boolean), " · ") };
}

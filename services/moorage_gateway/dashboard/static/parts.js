// Small pieces that several views show.

import { elsewhere, here } from "./address.js";
import { jobColour } from "./colours.js";
import { between, h } from "./dom.js";
import { domainName, near, stamp, words } from "./format.js";

const LONGEST_TERM = 400;
const TONES = {
  running: "good",
  ready: "good",
  starting: "accent",
  waiting: "warn",
  stopping: "bad",
  failed: "bad",
  timed_out: "bad",
  cordoned: "warn",
  draining: "bad",
};

export const jobAddress = (job, uid) => elsewhere({ view: "job", job, uid });
export const nodeAddress = (node) => elsewhere({ view: "nodes", node });

export const swatch = (colour) => h("i.swatch", { style: { background: colour } });
export const jobLink = (job, uid) => h("a.name", { href: jobAddress(job, uid) }, job);
export const jobChip = (job, uid) => h("span.chip", swatch(jobColour(uid)), jobLink(job, uid));
export const nodeLink = (node) => h("a.name", { href: nodeAddress(node) }, node);
export const queueLink = (queue) => h("a.name", { href: elsewhere({ view: "jobs", queue }) }, queue);
export const flavorLink = (flavor) => h("a.name", { href: elsewhere({ view: "nodes", q: `flavor:${flavor}` }) }, flavor);
export const toneOf = (state) => TONES[state] ?? "";
export const badge = (state) => h(`span.badge.${toneOf(state)}`, words(state));
export const empty = (title, ...text) => h("div.empty", h("strong", title), h("p", text));

export function momentLink({ time, step }, now) {
  return h(
    "a.when",
    { href: here({ at: `step:${step}` }), title: `Go to ${stamp(time)}, step ${step}` },
    near(time, now),
  );
}

/** It leads to the domain's nodes. */
export function domainLink(domain) {
  const levels = Object.entries(domain);
  const known = levels.filter(([, value]) => value !== null);
  const q = known.map(([level, value]) => searchFor(`${level}=${value}`)).join(" ");
  return known.length > 0 && h("a.name", { href: elsewhere({ view: "nodes", q }) }, domainName(levels));
}

export function nodeLinks(nodes, total = nodes.length, most = 2) {
  return [between(nodes.slice(0, most).map(nodeLink), ", "), total > most && ` and ${total - most} more`];
}

/** A heading that begins with # is of a column of numbers, and one that ends with ? is left out of a narrow window. */
export function table(headings, rows) {
  const classes = headings.map(
    (text) => `${text.startsWith("#") ? ".number" : ""}${text.endsWith("?") ? ".optional" : ""}`,
  );
  const head = headings.map((text, i) => h(`th${classes[i]}`, { scope: "col" }, text.replace(/^#|\?$/g, "")));
  const row = ({ key, cells }) =>
    h(
      "tr",
      { "data-key": key },
      cells.map((cell, i) => h(`td${classes[i]}`, [cell])),
    );
  return h("div.scroller", h("table", h("thead", h("tr", head)), h("tbody", rows.map(row))));
}

/** Pairs of a name and a value; those without a value are left out. */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value || value === 0);
  return h(
    "dl.facts",
    given.map(([name, value]) => h("div", h("dt", name), h("dd", [value]))),
  );
}

/** Each one leads to a search for it. */
export function tags(labels, view) {
  const tag = ([key, value]) => {
    const text = `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`;
    const q = searchFor(text.length > LONGEST_TERM || text.includes('"') ? `${key}=` : text);
    return h("a.tag", { href: elsewhere({ view, q }) }, text);
  };
  const entries = Object.entries(labels);
  return entries.length ? h("div.tags", entries.map(tag)) : null;
}

/** A search takes the words between quotes as one term. */
export function searchFor(text) {
  const term = text.split('"')[0].slice(0, LONGEST_TERM);
  return /\s/.test(term) ? `"${term}"` : term;
}

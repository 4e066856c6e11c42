// The address holds the place: the view, the moment and the search. It is all in the fragment, which no server sees.

import { keepToken } from "./api.js";

const VIEWS = ["nodes", "jobs", "job"];
const FIELDS = [
  "view",
  "job",
  "uid",
  "node",
  "q",
  "state",
  "queue",
  "order",
  "page",
  "resource",
  "colour",
  "size",
  "at",
];
const CARRIED = ["at", "resource", "colour"]; // from one view to the next
// Browsers refuse a page that rewrites its address too often, so after a burst it waits for a pause.
const BURST = 20;
const BURST_MS = 10_000;
const PAUSE_MS = 300;

export let place = read();

let changed = () => {};
let rewriting = null;
let rewritten = []; // when

export function onPlaceChange(listener) {
  changed = listener;
  addEventListener("hashchange", () => {
    clearTimeout(rewriting);
    rewriting = null;
    place = read();
    changed();
  });
  // A link to the address that is still shown would lead nowhere.
  addEventListener("click", () => rewriting && writeAddress(), true);
}

/** The address of this place with some fields changed. */
export function here(changes) {
  const next = { ...place, ...changes };
  if (next.view === "overview") delete next.view;
  const fields = FIELDS.filter((name) => next[name] != null && next[name] !== "");
  return `#${new URLSearchParams(fields.map((name) => [name, next[name]]))}`.replaceAll("%3A", ":");
}

/** The address of another view, at the same moment. */
export function elsewhere(fields) {
  const dropped = FIELDS.filter((name) => !CARRIED.includes(name)).map((name) => [name, null]);
  return here({ ...Object.fromEntries(dropped), ...fields });
}

/** Change the place without a new entry in the browser's history. */
export function amend(changes) {
  place = parse(here(changes));
  clearTimeout(rewriting);
  rewritten = rewritten.filter((time) => time > performance.now() - BURST_MS);
  if (rewritten.length < BURST) writeAddress();
  else rewriting = setTimeout(writeAddress, PAUSE_MS);
  changed();
}

function writeAddress() {
  clearTimeout(rewriting);
  rewriting = null;
  rewritten.push(performance.now());
  history.replaceState(null, "", here({}));
}

function read() {
  const fields = new URLSearchParams(location.hash.slice(1));
  if (fields.has("token")) {
    keepToken(fields.get("token"));
    fields.delete("token");
    history.replaceState(null, "", fields.size ? `#${fields}` : location.pathname);
  }
  return parse(location.hash);
}

function parse(hash) {
  const fields = [...new URLSearchParams(hash.slice(1))].filter(([name, value]) => FIELDS.includes(name) && value);
  const found = Object.fromEntries(fields);
  const known = VIEWS.includes(found.view) && (found.view !== "job" || found.job);
  return { ...found, view: known ? found.view : "overview" };
}

// Loads all that the place shows as one frame, and then shows it at once, so that every part is of the same moment.

import { amend, elsewhere, here, onPlaceChange, place } from "./address.js";
import { get, getIfFound, Refusal } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { Feed } from "./feed.js";
import { focusSearch, showFields } from "./fields.js";
import { showFlavors } from "./flavors.js";
import { clock, iso, sentence } from "./format.js";
import { showJob } from "./job.js";
import { showJobs } from "./jobs.js";
import { Loader } from "./loader.js";
import { redrawMap, showMap } from "./map.js";
import { showNode } from "./node.js";
import { showOverview } from "./overview.js";
import { showPolicy } from "./policy.js";
import { recall, remember } from "./storage.js";
import { showTime, showWhetherLive, step } from "./timebar.js";
import { demandToken, onTokenChange, withdrawDemand } from "./token.js";

const TOAST_MS = 2500;

const [columns, main, problem] = ["columns", "main", "problem"].map(byId);
const loader = new Loader({ load, show, fail, lag });
const feed = new Feed(() => loader.refresh());

let shown = null; // the frame on the page

async function load(asked, signal) {
  const { view, q, node, job, uid, state, queue, order, page } = asked;
  // The overview goes first, so that the gateway builds the moment's state once.
  const overview = await get("dashboard/overview", { at: asked.at }, signal);
  const at = asked.at && (isFixed(asked.at) ? asked.at : iso(overview.time));
  const resource = asked.resource ?? overview.resource;
  const hasDecisions = at || !overview.growing ? feed.step === overview.step : feed.following;
  const parts = {
    recent: !hasDecisions && get("dashboard/decisions", { at }, signal),
    map:
      ["overview", "nodes"].includes(view) &&
      get("dashboard/nodes", { at, resource, q: view === "nodes" ? q : null }, signal),
    node: view === "nodes" && node && getIfFound("dashboard/node", { at, node }, signal),
    list: view === "jobs" && get("dashboard/jobs", { at, q, state, queue, order, page }, signal),
    job: view === "job" && loadJob({ at, job, uid }, signal),
  };
  const answers = await Promise.all(Object.entries(parts).map(async ([name, part]) => [name, await part]));
  return { asked, at, overview, resource, ...Object.fromEntries(answers) };
}

async function loadJob(which, signal) {
  const explanation = await getIfFound("explain", which, signal);
  if (explanation.missing) return explanation;
  const submitted = explanation.history[0].step;
  return {
    explanation,
    details: await get("dashboard/job", { at: which.at, uid: explanation.uid, submitted }, signal),
  };
}

/** Whether a moment means the same tomorrow, and to whoever gets the link. */
const isFixed = (at) => /^step:\d+$|^\d{4}-.*Z$/.test(at);

function show(frame, settled) {
  const { asked, overview, resource } = frame;
  const moved = shown && ["view", "job", "uid", "node", "page"].some((name) => shown.asked[name] !== asked[name]);
  shown = frame;
  [problem.hidden, columns.hidden] = [true, false];
  withdrawDemand();
  main.dataset.view = asked.view;
  main.dataset.step = overview.step;
  for (const part of document.querySelectorAll("[data-in]"))
    part.hidden = !part.dataset.in.split(" ").includes(asked.view);
  const cluster = overview.cluster === "moorage" ? "" : overview.cluster;
  byId("cluster").textContent = cluster;
  document.title = [asked.job, cluster, "Moorage"].filter(Boolean).join(" · ");

  showFields(overview, resource);
  showTime(overview, settled);
  showWhetherLive(true);
  if (asked.view === "overview") {
    showOverview(overview, resource);
    showFlavors(overview, resource);
    showPolicy(overview);
  }
  if (asked.view === "nodes") showNode(asked.node, frame.node);
  if (asked.view === "jobs") showJobs(frame.list, asked, overview.time);
  if (asked.view === "job") showJob(asked, frame.job);
  if (frame.map) showMap(frame.map, overview.queues);
  else redrawMap();

  const live = !asked.at && overview.growing;
  feed.show(frame.recent, overview, !live && `up to ${clock(overview.time)}`);
  if (live && frame.recent && !place.at) feed.follow(frame.recent.seq + 1);
  if (moved) arrive();
  main.ariaBusy = !settled;
  if (settled && frame.at !== asked.at) amend({ at: frame.at });
}

/** A link that was followed is gone, and with it the keyboard's place. */
function arrive() {
  scrollTo(0, 0);
  if (!document.activeElement.offsetParent) main.focus({ preventScroll: true });
}

function fail(error) {
  if (!(error instanceof Refusal)) reportError(error);
  const lost = error.mayPass;
  const text = error.status === 401 ? demandToken() : sentence(error.message);
  const wayOut =
    error.status === 422 &&
    h("a", { href: place.at ? here({ at: null }) : "#" }, place.at ? "Go to the present" : "Start over");
  warn(h("span", text, lost && [" Trying again.", staleness()]), wayOut);
  main.ariaBusy = false;
  feed.stop();
  byId("feed-state").textContent = lost ? "not connected" : "";
  if (error.status === 401) columns.hidden = true;
}

function lag() {
  warn(h("span", "The gateway is slow to answer.", staleness()));
}

const staleness = () => shown && " What you see was loaded earlier.";

function warn(...text) {
  fill(problem, text);
  problem.hidden = false;
  showWhetherLive(false);
}

function open() {
  if (place.at) feed.stop();
  for (const link of document.querySelectorAll(".top [data-view]")) {
    link.href = elsewhere({ view: link.dataset.view });
    link.ariaCurrent = link.closest("nav") && link.dataset.view === place.view.replace(/^job$/, "jobs") ? "page" : null;
  }
  main.ariaBusy = true;
  showWhetherLive(problem.hidden);
  loader.open(place);
}

async function share() {
  const at = place.at ?? (shown?.overview.step ? `step:${shown.overview.step}` : null);
  try {
    await navigator.clipboard.writeText(new URL(here({ at }), location.href).href);
    toast("Copied a link to this moment");
  } catch {
    amend({ at }); // Only a secure page may use the clipboard.
    toast("The address is now a link to this moment");
  }
}

function toast(text) {
  byId("toast").textContent = text;
  setTimeout(() => (byId("toast").textContent = ""), TOAST_MS);
}

function applyTheme() {
  document.documentElement.dataset.theme = recall("theme") ?? "";
  redrawMap();
}

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
systemIsDark.addEventListener("change", applyTheme);
byId("theme").addEventListener("click", () => {
  const [system, other] = systemIsDark.matches ? ["dark", "light"] : ["light", "dark"];
  remember("theme", (recall("theme") ?? system) === system ? other : null);
  applyTheme();
});
byId("share").addEventListener("click", share);
addEventListener("keydown", (event) => {
  const action = { "[": () => step(-1), "]": () => step(1), "/": focusSearch }[event.key];
  if (!action || event.metaKey || event.target.matches("input:not([type=range]), select")) return;
  event.preventDefault();
  action();
});

onPlaceChange(open);
onTokenChange(() => {
  feed.stop();
  open();
});
applyTheme();
open();

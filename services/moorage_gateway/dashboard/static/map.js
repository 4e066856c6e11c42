// The map of nodes: a canvas that draws only what is scrolled into view, for the pointer and the keyboard.

import { here, place } from "./address.js";
import { jobColour, queueColour } from "./colours.js";
import { byId, fill, h } from "./dom.js";
import { amount, count, domainName, number, percent, quantity, sum } from "./format.js";
import { contains, Grid, within } from "./map-grid.js";
import { paint } from "./map-paint.js";
import { holdersOf, piecesOf } from "./map-shapes.js";
import { empty, jobAddress, nodeAddress, swatch } from "./parts.js";

const MOST_NAMED = 3;
const MOST_IN_LEGEND = 24;

const [scroller, tip] = [byId("map"), byId("tip")];
const [sheet, canvas] = [scroller.firstElementChild, scroller.querySelector("canvas")];

let [nodes, domains, jobs, colours] = [[], [], [], []];
let grid = new Grid(0, domains, 0);
let pointer = null; // where the mouse is in the window
let pointed = {}; // the index of the node under it, and the piece
let cursor = null; // the keyboard's node
let drawing = 0;

export function showMap(map, queues) {
  const leaves = queues.filter(({ leaf }) => leaf).map(({ queue }) => queue);
  jobs = map.jobs.map(([name, uid, queue]) => ({ name, uid, queue: map.queues[queue] }));
  const ofQueues = map.queues.map((queue) => queueColour(queue, leaves));
  colours = map.jobs.map(([, uid, queue]) => (place.colour === "queue" ? ofQueues[queue] : jobColour(uid)));
  nodes = map.nodes.map(([name, state, resource, size, held, reserved, flavor, bad]) => {
    const ofGpus = resource === "gpu";
    const good = (devices) => devices.filter((device) => !bad.includes(device)).length;
    const used = sum(held.map(([, , what, part]) => (ofGpus ? good(what) * part : what)));
    const note = resource === map.resource ? flavor : resource;
    const usable = ofGpus ? size - bad.length : size;
    return { name, state, resource, size, usable, used, held, reserved, flavor, bad, note };
  });
  domains = domainsOf(map);
  byId("key-shared").hidden = !nodes.some(({ held }) => held.some(([, , , part]) => part < 1));
  byId("key-bad").hidden = !nodes.some(({ resource, bad }) => resource === "gpu" && bad.length);
  if (cursor >= nodes.length) cursor = null;
  byId("node-count").textContent =
    nodes.length < map.total ? `${number(nodes.length)} of ${number(map.total)}` : number(map.total);
  scroller.hidden = !nodes.length;
  const nothing = map.total
    ? empty("No node matches", "Search by name, label=value, flavor, taint, job, or a state such as cordoned, shared or bad.")
    : empty(
        "No nodes at this moment",
        "A node joins when its executor starts: ",
        h("code", "moorage executor process"),
      );
  const keys = map.queues.map((queue, i) => h("li", swatch(ofQueues[i]), h("span.name", queue)));
  const named = place.colour === "queue" && keys.length > 0 && keys.length <= MOST_IN_LEGEND;
  fill(byId("map-notes"), !nodes.length && nothing, named && h("footer", h("ul.legend", keys)));
  draw();
}

function domainsOf(map) {
  let taken = 0;
  return map.domains.map(([values, count]) => {
    const levels = values.map((value, i) => [map.levels[i], value]);
    const its = nodes.slice(taken, (taken += count));
    for (const node of its) node.domain = domainName(levels);
    const alike = its.filter(({ resource }) => resource === map.resource);
    const [used, size] = ["used", "usable"].map((key) => quantity(map.resource, sum(alike.map((node) => node[key]))));
    const flavor = its.every((node) => node.flavor === its[0].flavor) && its[0].flavor;
    const [name, parent] = [levels.slice(-1), levels.slice(0, -1)].map(domainName);
    return { name, parent, count, flavor, use: alike.length > 0 && `${used} / ${size}` };
  });
}

export function redrawMap() {
  drawing ||= requestAnimationFrame(draw);
}

function draw() {
  cancelAnimationFrame(drawing);
  drawing = 0;
  const isCurrent = grid.domains === domains && grid.width === sheet.clientWidth && grid.size === place.size;
  if (!isCurrent) grid = new Grid(nodes.length, domains, sheet.clientWidth, place.size);
  sheet.style.height = `${grid.height}px`;
  pointed = pointer && sheet.clientWidth ? under(pointer) : {};
  const focused = scroller.matches(":focus-visible") ? cursor : null;
  showTip(focused);
  if (!sheet.clientWidth || !nodes.length) return;
  paint(canvas, {
    grid,
    nodes,
    top: scroller.scrollTop,
    width: sheet.clientWidth,
    height: Math.min(grid.height, scroller.clientHeight),
    colourOf: (job) => colours[job],
    pointedJob: pointed.piece?.job,
    marked: [focused, nodes.findIndex((node) => node.name === place.node)],
  });
}

function under({ clientX, clientY }) {
  const { left, top } = sheet.getBoundingClientRect();
  const [x, y] = [clientX - left, clientY - top];
  const index = grid.indexAt(x, y);
  if (index === null) return {};
  const pieces = piecesOf(nodes[index], grid.boxes[index], grid.card);
  const near = (slack) => pieces.find((piece) => piece.width && piece.height && contains(piece, x, y, slack));
  return { index, piece: near(0) ?? near(1) };
}

function showTip(focused) {
  const index = pointed.index ?? focused;
  canvas.classList.toggle("pointing", pointed.index !== undefined);
  tip.hidden = index === null || !sheet.clientWidth;
  if (tip.hidden) return;
  const [node, piece] = [nodes[index], pointed.piece];
  const job = jobs[piece?.job];
  const names = (list) =>
    list
      .slice(0, MOST_NAMED)
      .map((one) => jobs[one].name)
      .join(", ") + (list.length > MOST_NAMED ? " …" : "");
  const part = piece && nameOf(piece, node);
  const sharers = piece?.cell ? holdersOf(node)[piece.device].filter((holder) => holder.job !== piece.job) : [];
  fill(
    tip,
    job && [h("strong", swatch(colours[piece.job]), job.name), h("p", `${part} · ${piece.state} · queue ${job.queue}`)],
    job && sharers.length > 0 && h("p", `Shared with ${names(sharers.map((holder) => holder.job))}`),
    h(job ? "p" : "strong", node.name, node.flavor && ` · ${node.flavor}`, node.state !== "ready" && ` · ${node.state}`),
    node.domain && h("p.name", node.domain),
    !job && piece?.cell && !piece.bad && h("p", `${part} is free`),
    h("p", `${quantity(node.resource, node.used)} of ${amount(node.resource, node.usable)} in use`),
    node.bad.length > 0 && h("p.alarm", `${count(node.bad.length, "bad GPU")}: ${node.bad.join(", ")}`),
    !job && node.held.length > 0 && h("p", names([...new Set(node.held.map(([one]) => one))])),
    node.reserved.length > 0 && h("p", `Reserved for ${names(node.reserved)}`),
  );
  const [box, origin] = [grid.boxes[index], sheet.getBoundingClientRect()];
  const below = origin.top + box.y + box.height + 6;
  tip.style.left = `${Math.max(8, Math.min(origin.left + box.x, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : origin.top + box.y - tip.offsetHeight - 6}px`;
}

function nameOf(piece, node) {
  if (piece.device === undefined) return amount(node.resource, piece.amount);
  return `${piece.cell ? `${percent(piece.amount)} of ` : ""}GPU ${piece.device}`;
}

function open(index) {
  const { name } = nodes[index];
  location.hash = place.view === "nodes" ? here({ node: name }) : nodeAddress(name);
}

function point(event) {
  pointer = event;
  redrawMap();
}

canvas.addEventListener("pointermove", point);
canvas.addEventListener("pointerleave", () => point(null));
canvas.addEventListener("click", (event) => {
  const { index, piece } = under(event);
  const job = jobs[piece?.job];
  point(null);
  if (job) location.hash = jobAddress(job.name, job.uid);
  else if (index !== undefined) open((cursor = index));
});

scroller.addEventListener("keydown", (event) => {
  if (event.altKey || event.metaKey) return;
  if (event.key === "Enter" && cursor !== null) return open(cursor);
  const page = Math.max(1, scroller.clientHeight - grid.card.height);
  const moves = {
    ArrowLeft: (from) => from - 1,
    ArrowRight: (from) => from + 1,
    ArrowUp: (from) => grid.away(from, -1),
    ArrowDown: (from) => grid.away(from, 1),
    PageUp: (from) => grid.away(from, -page),
    PageDown: (from) => grid.away(from, page),
    Home: () => 0,
    End: () => Infinity,
  };
  if (!(event.key in moves)) return;
  event.preventDefault();
  cursor = Math.max(0, Math.min(moves[event.key](cursor ?? 0), nodes.length - 1));
  const { y, height } = grid.boxes[cursor];
  scroller.scrollTop = Math.min(y - grid.boxes[0].y, Math.max(scroller.scrollTop, y + height - scroller.clientHeight));
  point(null);
});
scroller.addEventListener("focus", () => {
  cursor ??= within(grid.boxes, scroller.scrollTop, 0)[0];
  redrawMap();
});
scroller.addEventListener("blur", redrawMap);
addEventListener("scroll", redrawMap, { capture: true, passive: true });
new ResizeObserver(redrawMap).observe(scroller);

// The map of nodes: a canvas that draws only what is scrolled into view, for the pointer and the keyboard.

import { here, place } from "./address.js";
import { jobColour, queueColour } from "./colours.js";
import { byId, fill, h } from "./dom.js";
import { amount, number, quantity, sum } from "./format.js";
import { paint } from "./map-paint.js";
import { contains, Grid } from "./map-shapes.js";
import { empty, jobAddress, nodeAddress, swatch } from "./parts.js";

const MOST_NAMED = 3;
const MOST_IN_LEGEND = 24;

const [scroller, tip] = [byId("map"), byId("tip")];
const [sheet, canvas] = [scroller.firstElementChild, scroller.querySelector("canvas")];

let [nodes, jobs, colours] = [[], [], []];
let grid = new Grid(0, 0);
let pointer = null; // where the mouse is in the window
let pointed = {}; // the index of the node under it, and the piece
let cursor = null; // the keyboard's node
let drawing = 0;

export function showMap(map, queues) {
  const leaves = queues.filter(({ leaf }) => leaf).map(({ queue }) => queue);
  jobs = map.jobs.map(([name, uid, queue]) => ({ name, uid, queue: map.queues[queue] }));
  const ofQueues = map.queues.map((queue) => queueColour(queue, leaves));
  colours = map.jobs.map(([, uid, queue]) => (place.colour === "queue" ? ofQueues[queue] : jobColour(uid)));
  nodes = map.nodes.map(([name, state, resource, size, held, reserved]) => {
    const used = sum(held.map(([, , part]) => part.length ?? part));
    return { name, state, resource, size, held, reserved, used, note: resource === map.resource ? "" : resource };
  });
  if (cursor >= nodes.length) cursor = null;
  byId("node-count").textContent =
    nodes.length < map.total ? `${number(nodes.length)} of ${number(map.total)}` : number(map.total);
  scroller.hidden = !nodes.length;
  const nothing = map.total
    ? empty("No node matches", "Search by name, label=value, taint, job, or a state such as cordoned.")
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

export function redrawMap() {
  drawing ||= requestAnimationFrame(draw);
}

function draw() {
  cancelAnimationFrame(drawing);
  drawing = 0;
  grid = new Grid(nodes.length, sheet.clientWidth, place.size);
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
  return index === null
    ? {}
    : { index, piece: grid.pieces(index, nodes[index]).find((piece) => contains(piece, x, y)) };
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
  const part = piece && (piece.device === undefined ? amount(node.resource, piece.amount) : `GPU ${piece.device}`);
  fill(
    tip,
    job && [h("strong", swatch(colours[piece.job]), job.name), h("p", `${part} · ${piece.state} · queue ${job.queue}`)],
    h(job ? "p" : "strong", node.name, node.state !== "ready" && ` · ${node.state}`),
    h("p", `${quantity(node.resource, node.used)} of ${amount(node.resource, node.size)} in use`),
    !job && node.held.length > 0 && h("p", names([...new Set(node.held.map(([one]) => one))])),
    node.reserved.length > 0 && h("p", `Reserved for ${names(node.reserved)}`),
  );
  const [box, origin] = [grid.box(index), sheet.getBoundingClientRect()];
  const below = origin.top + box.y + box.height + 6;
  tip.style.left = `${Math.max(8, Math.min(origin.left + box.x, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : origin.top + box.y - tip.offsetHeight - 6}px`;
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
  const page = grid.columns * Math.max(1, Math.floor(scroller.clientHeight / grid.pitch));
  const moves = {
    ArrowLeft: -1,
    ArrowRight: 1,
    ArrowUp: -grid.columns,
    ArrowDown: grid.columns,
    PageUp: -page,
    PageDown: page,
    Home: -Infinity,
    End: Infinity,
  };
  if (!(event.key in moves)) return;
  event.preventDefault();
  cursor = Math.max(0, Math.min(cursor + moves[event.key], nodes.length - 1));
  const { y, height } = grid.box(cursor);
  scroller.scrollTop = Math.min(y, Math.max(scroller.scrollTop, y + height - scroller.clientHeight));
  point(null);
});
scroller.addEventListener("focus", () => {
  cursor ??= grid.within(scroller.scrollTop, 0)[0];
  redrawMap();
});
scroller.addEventListener("blur", redrawMap);
addEventListener("scroll", redrawMap, { capture: true, passive: true });
new ResizeObserver(redrawMap).observe(scroller);

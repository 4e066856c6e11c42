// Draws the nodes that are in view.

import { themeColour } from "./colours.js";
import { within } from "./map-grid.js";
import { piecesOf } from "./map-shapes.js";

const COLOURS = ["sunken", "surface", "line", "free", "text", "muted", "violet", "warn", "bad", "accent", "hatch"];

export function paint(canvas, { grid, nodes, top, width, height, colourOf, pointedJob, marked }) {
  const scale = devicePixelRatio;
  [canvas.width, canvas.height] = [Math.round(width * scale), Math.round(height * scale)];
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const pen = canvas.getContext("2d");
  const theme = Object.fromEntries(COLOURS.map((name) => [name, themeColour(canvas, name)]));
  const [stopping, cordoned] = [hatch(pen, theme.surface, 2), hatch(pen, theme.hatch, 1.5)];
  const large = grid.card.title > 0;
  pen.scale(scale, scale);
  pen.translate(0, -top);
  pen.font = `500 11px ${getComputedStyle(canvas).fontFamily}`;

  const inView = (boxes) => boxes.slice(...within(boxes, top, height));
  for (const { x, y, width, text } of inView(grid.headings)) {
    pen.save();
    Object.assign(pen, { font: pen.font.replace(/^\d+ 11px/, "600 12px"), fillStyle: theme.text });
    pen.fillText(shortened(pen, text, width), x + 1, y + 17);
    pen.restore();
  }
  for (const frame of inView(grid.frames)) paintFrame(pen, frame, large, theme);

  const [first, end] = within(grid.boxes, top, height);
  for (let index = first; index < end; index++) {
    const [node, box] = [nodes[index], grid.boxes[index]];
    const radius = large ? 7 : 3;
    if (large) fillBox(pen, box, radius, theme.sunken);
    if (node.state !== "ready") fillBox(pen, box, radius, cordoned);
    const pieces = piecesOf(node, box, grid.card);
    for (const piece of pieces) {
      const free = piece.job === undefined;
      const round = large && !piece.cell ? 3 : 0;
      if (large && piece.cell) clipTo(pen, piece.cell, 3);
      pen.globalAlpha = free ? 1 : (pointedJob ?? piece.job) !== piece.job ? 0.3 : piece.state === "starting" ? 0.6 : 1;
      fillBox(pen, piece, round, free ? (node.state === "ready" ? theme.free : theme.hatch) : colourOf(piece.job));
      if (piece.state === "stopping") fillBox(pen, piece, round, stopping);
      if (large && piece.cell) pen.restore();
    }
    pen.globalAlpha = 1;
    for (const cell of new Set(pieces.filter(({ bad }) => bad).map((piece) => piece.cell ?? piece))) {
      crossOut(pen, cell, large ? 3 : 0, theme);
    }
    if (marked.includes(index)) outline(pen, box, radius, theme.accent, 2);
    else if (node.reserved.length) outline(pen, box, radius, theme.violet, 1.5, [4, 3]);
    else if (!large && node.state !== "ready") outline(pen, box, radius, theme.warn, 1.5);
    if (large) caption(pen, node, box, grid.card.inset, theme);
  }
}

/** What does not fit beside the name is left out, the flavor first. Large cards name their own. */
function paintFrame(pen, frame, large, theme) {
  const { name, flavor, use } = frame.domain;
  const [left, room, baseline] = [frame.x + 8, frame.width - 16, frame.y + 15];
  const fits = (text) => pen.measureText(name + text).width + 8 <= room;
  const note = [[!large && flavor, use], [use]].map((parts) => parts.filter(Boolean).join(" · ")).find(fits) ?? "";
  outline(pen, frame, 9, theme.line, 1);
  pen.fillStyle = theme.text;
  pen.fillText(shortened(pen, name, room), left, baseline);
  pen.fillStyle = theme.muted;
  pen.fillText(note, left + room - pen.measureText(note).width, baseline);
}

/** A task may still be on a bad GPU, so its colour shows around the mark. */
function crossOut(pen, cell, radius, theme) {
  const half = Math.min(cell.width, cell.height, 14) / 2;
  const [x, y, reach] = [cell.x + cell.width / 2, cell.y + cell.height / 2, half * 0.4];
  fillBox(pen, { x: x - half, y: y - half, width: 2 * half, height: 2 * half }, radius, theme.bad);
  Object.assign(pen, { strokeStyle: theme.surface, lineWidth: radius ? 1.5 : 1 });
  pen.setLineDash([]);
  const [left, right, top, bottom] = [x - reach, x + reach, y - reach, y + reach];
  pen.stroke(new Path2D(`M${left} ${top} ${right} ${bottom}M${right} ${top} ${left} ${bottom}`));
}

function clipTo(pen, { x, y, width, height }, radius) {
  pen.save();
  pen.beginPath();
  pen.roundRect(x, y, width, height, radius);
  pen.clip();
}

function caption(pen, node, box, inset, theme) {
  const note = node.state === "ready" ? node.note && shortened(pen, node.note, box.width * 0.45) : node.state;
  const [left, right, baseline] = [box.x + inset, box.x + box.width - inset, box.y + inset + 10];
  const noteWidth = note ? pen.measureText(note).width : 0;
  pen.fillStyle = theme.text;
  pen.fillText(shortened(pen, node.name, right - left - (note ? noteWidth + 4 : 0)), left, baseline);
  pen.fillStyle = { ready: theme.muted, cordoned: theme.warn, draining: theme.bad }[node.state];
  if (note) pen.fillText(note, right - noteWidth, baseline);
}

/** The names of nodes mostly differ at their ends. */
function shortened(pen, text, width) {
  if (pen.measureText(text).width <= width) return text;
  let kept = Math.min(text.length, 60);
  while (kept > 1 && pen.measureText(`…${text.slice(-kept)}`).width > width) kept--;
  return `…${text.slice(-kept)}`;
}

function fillBox(pen, { x, y, width, height }, radius, style) {
  pen.fillStyle = style;
  if (!radius) return pen.fillRect(x, y, width, height);
  pen.beginPath();
  pen.roundRect(x, y, width, height, radius);
  pen.fill();
}

function outline(pen, { x, y, width, height }, radius, style, thickness, dashes = []) {
  Object.assign(pen, { strokeStyle: style, lineWidth: thickness });
  pen.setLineDash(dashes);
  pen.beginPath();
  pen.roundRect(x + thickness / 2, y + thickness / 2, width - thickness, height - thickness, radius);
  pen.stroke();
}

function hatch(pen, colour, thickness) {
  const tile = new OffscreenCanvas(6, 6);
  const stripes = Object.assign(tile.getContext("2d"), { strokeStyle: colour, lineWidth: thickness });
  stripes.stroke(new Path2D("M-3 3 3-3M0 6 6 0M3 9 9 3"));
  return pen.createPattern(tile, "repeat");
}

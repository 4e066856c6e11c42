// Where the map puts each node, and each piece inside a node. Drawing and pointing share these.

const LARGE = { width: 112, height: 50, gap: 8, inset: 7, title: 17, between: 2 };
const SMALL = { width: 34, height: 20, gap: 4, inset: 2, title: 0, between: 1 };
const MOST_LARGE = 200;

export const TASK_STATES = ["running", "starting", "stopping"];

export class Grid {
  constructor(nodes, width, size) {
    const card = size === "large" || (size !== "small" && nodes <= MOST_LARGE) ? LARGE : SMALL;
    // A few nodes get wider cards, and so room for their names.
    const fitting = Math.max(1, Math.floor((width + card.gap) / (card.width + card.gap)));
    this.columns = card === LARGE ? Math.min(fitting, Math.max(nodes, Math.ceil(fitting / 2))) : fitting;
    this.card = { ...card, width: (width + card.gap) / this.columns - card.gap };
    this.nodes = nodes;
    this.pitch = card.height + card.gap;
    this.height = Math.max(0, Math.ceil(nodes / this.columns) * this.pitch - card.gap);
  }

  box(index) {
    const { width, height, gap } = this.card;
    const x = Math.round((index % this.columns) * (width + gap));
    return { x, y: Math.floor(index / this.columns) * this.pitch, width: Math.floor(width), height };
  }

  indexAt(x, y) {
    const index = Math.floor(y / this.pitch) * this.columns + Math.floor(x / (this.card.width + this.card.gap));
    return index >= 0 && index < this.nodes && contains(this.box(index), x, y) ? index : null;
  }

  /** The first node in view, and the one after the last. */
  within(top, height) {
    return [
      Math.floor(top / this.pitch) * this.columns,
      Math.min(Math.ceil((top + height) / this.pitch) * this.columns, this.nodes),
    ];
  }

  /** Boxes with a `job` and a `state` where the room is held: one for each GPU, or else slices of one bar. */
  pieces(index, node) {
    const { inset, title, between } = this.card;
    const { x, y, width, height } = this.box(index);
    const room = { x: x + inset, y: y + inset + title, width: width - 2 * inset, height: height - 2 * inset - title };
    return node.resource === "gpu" ? cells(node, room, between) : slices(node, room);
  }
}

/** With a pixel to each side, so that the pointer finds nothing between two GPUs to flicker on. */
export const contains = (box, x, y) =>
  x >= box.x - 1 && x < box.x + box.width + 1 && y >= box.y - 1 && y < box.y + box.height + 1;

function cells(node, room, between) {
  const holders = [];
  for (const [job, state, devices] of node.held) {
    for (const device of devices) holders[device] = { job, state: TASK_STATES[state] };
  }
  const total = Math.max(Math.floor(node.size), holders.length); // a node may have shrunk under its tasks
  const rows = Math.max(1, Math.round(Math.sqrt((total * room.height) / room.width)));
  const columns = Math.ceil(total / rows);
  const gap = room.width / columns > 4 ? between : 0;
  const edge = (start, length, parts, part) => Math.round(start + ((length + gap) * part) / parts);
  return Array.from({ length: total }, (_, device) => {
    const [column, row] = [device % columns, Math.floor(device / columns)];
    const [x, y] = [edge(room.x, room.width, columns, column), edge(room.y, room.height, rows, row)];
    const width = edge(room.x, room.width, columns, column + 1) - gap - x;
    return { x, y, width, height: edge(room.y, room.height, rows, row + 1) - gap - y, device, ...holders[device] };
  });
}

function slices(node, room) {
  const size = Math.max(node.size, node.used) || 1;
  const slice = (from, amount, more) => {
    const width = (room.width * amount) / size;
    return { ...room, x: room.x + (room.width * from) / size, width: width > 3 ? width - 1 : width, amount, ...more };
  };
  let taken = 0;
  const held = node.held.map(([job, state, amount]) =>
    slice((taken += amount) - amount, amount, { job, state: TASK_STATES[state] }),
  );
  return taken < size ? [...held, slice(taken, size - taken)] : held;
}

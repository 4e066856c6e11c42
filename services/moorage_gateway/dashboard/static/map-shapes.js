// The pieces inside a node of the map. Drawing and pointing share these.

const TASK_STATES = ["running", "starting", "stopping"];

/** Boxes with a `job` and a `state` where the room is held: one for each GPU or part of one, or else slices of a bar. */
export function piecesOf(node, { x, y, width, height }, { inset, title, between }) {
  const room = { x: x + inset, y: y + inset + title, width: width - 2 * inset, height: height - 2 * inset - title };
  return node.resource === "gpu" ? cells(node, room, between) : slices(node, room);
}

/** For each GPU that is in use, who holds how much of it. */
export function holdersOf(node) {
  const holders = [];
  for (const [job, state, devices, amount] of node.held) {
    for (const device of devices) (holders[device] ??= []).push({ job, state: TASK_STATES[state], amount });
  }
  return holders;
}

function cells(node, room, between) {
  const holders = holdersOf(node);
  const total = Math.max(Math.floor(node.size), holders.length); // a node may have shrunk under its tasks
  const rows = Math.max(1, Math.round(Math.sqrt((total * room.height) / room.width)));
  const columns = Math.ceil(total / rows);
  const gap = room.width / columns > 4 ? between : 0;
  const edge = (start, length, parts, part) => Math.round(start + ((length + gap) * part) / parts);
  return Array.from({ length: total }, (_, device) => {
    const [column, row] = [device % columns, Math.floor(device / columns)];
    const [x, y] = [edge(room.x, room.width, columns, column), edge(room.y, room.height, rows, row)];
    const width = edge(room.x, room.width, columns, column + 1) - gap - x;
    const height = edge(room.y, room.height, rows, row + 1) - gap - y;
    return layers({ x, y, width, height, device, bad: node.bad.includes(device) }, holders[device] ?? []);
  }).flat();
}

/** A shared GPU fills along its longer side: from the left, or from the bottom. Each of its layers knows the whole `cell`. */
function layers(cell, holders) {
  if (!holders.length || holders[0].amount === 1) return { ...cell, ...holders[0] };
  let taken = 0;
  const layer = (holder) => {
    const length = Math.max(cell.width, cell.height);
    const [from, to] = [taken, (taken += holder.amount)].map((part) => Math.round(length * Math.min(part, 1)));
    const thickness = to - from > 3 && to < length ? to - from - 1 : to - from;
    const box =
      cell.width > cell.height
        ? { x: cell.x + from, width: thickness }
        : { y: cell.y + length - from - thickness, height: thickness };
    return { ...cell, ...box, cell, ...holder };
  };
  return [...holders.map(layer), layer({ amount: 1 - taken })];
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

// Where the map puts each node, and the frame of each domain. Drawing, pointing and the keys share these.

const LARGE = { width: 112, height: 50, gap: 8, inset: 7, title: 17, between: 2 };
const SMALL = { width: 34, height: 20, gap: 4, inset: 2, title: 0, between: 1 };
const MOST_LARGE = 200;
const FRAME = { pad: 7, title: 21, gap: 8, least: 90 };
const HEADING = 26;

/** With a pixel to each side, so that the pointer finds nothing between two GPUs to flicker on. */
export const contains = (box, x, y, slack = 1) =>
  x >= box.x - slack && x < box.x + box.width + slack && y >= box.y - slack && y < box.y + box.height + slack;

export class Grid {
  boxes = []; // of each node
  frames = []; // of each domain
  headings = []; // above the domains that share a parent
  height = 0;

  /** A domain has a `count` of nodes, and a `parent`. Without domains there are no frames. */
  constructor(nodes, domains, width, size) {
    Object.assign(this, { domains, width, size });
    this.card = { ...(size === "large" || (size !== "small" && nodes <= MOST_LARGE) ? LARGE : SMALL) };
    if (domains.length) this.#frameAll();
    else this.#fill(nodes);
  }

  indexAt(x, y) {
    const [first, end] = within(this.boxes, y - 1, 2);
    const found = this.boxes.slice(first, end).findIndex((box) => contains(box, x, y));
    return found < 0 ? null : first + found;
  }

  /** The nearest node in the first row that is at least this far below, or above if that is negative. */
  away(index, distance) {
    const { x, y } = this.boxes[index];
    const beyond = firstWith(this.boxes, (box) => (distance > 0 ? box.y >= y + distance : box.y > y + distance));
    const row = this.boxes[Math.max(0, Math.min(distance > 0 ? beyond : beyond - 1, this.boxes.length - 1))].y;
    let [nearest, end] = within(this.boxes, row, 1);
    const off = (one) => Math.abs(this.boxes[one].x - x);
    while (nearest + 1 < end && off(nearest + 1) < off(nearest)) nearest++;
    return nearest;
  }

  #fill(nodes) {
    const fitting = this.#fitting(this.width);
    // A few nodes get wider cards, and so room for their names.
    const columns = this.card.title ? Math.min(fitting, Math.max(nodes, Math.ceil(fitting / 2))) : fitting;
    this.#stretch(columns, this.width);
    this.height = this.#place(nodes, columns, 0, 0);
  }

  /** Frames follow each other like words, and one that is too long for a line has the whole of it. */
  #frameAll() {
    const { pad, title, gap, least } = FRAME;
    const columns = this.#suitCards();
    let [x, y] = [0, 0];
    this.domains.forEach((domain, i) => {
      const natural = Math.max(least, this.#span(Math.min(domain.count, columns)) + 2 * pad);
      const width = domain.count > columns ? this.width : Math.min(natural, this.width);
      const heads = domain.parent && domain.parent !== this.domains[i - 1]?.parent;
      if (i && (heads || x + width > this.width + 0.5)) [x, y] = [0, this.height + gap];
      if (heads) {
        this.headings.push({ x, y, width: this.width, height: HEADING, text: domain.parent });
        y += HEADING;
      }
      const height = title + this.#place(domain.count, columns, x + pad, y + title) + pad;
      this.frames.push({ x: Math.round(x), y, width: Math.floor(width), height, domain });
      [x, this.height] = [x + width + gap, y + height];
    });
  }

  /** Cards get the width at which domains of the median size fill their lines. Gives the cards on a whole line. */
  #suitCards() {
    const { pad, gap, least } = FRAME;
    const usual = this.domains.map(({ count }) => count).sort((a, b) => a - b)[this.domains.length >> 1];
    const across = Math.ceil(usual / Math.ceil(usual / this.#fitting(this.width - 2 * pad)));
    const narrowest = Math.max(least, this.#span(across) + 2 * pad);
    const frames = across < usual ? 1 : Math.max(1, Math.floor((this.width + gap) / (narrowest + gap)));
    this.#stretch(across, (this.width + gap) / frames - gap - 2 * pad);
    return this.#fitting(this.width - 2 * pad + 0.5);
  }

  #fitting = (width) => Math.max(1, Math.floor((width + this.card.gap) / (this.card.width + this.card.gap)));
  #span = (cards) => cards * (this.card.width + this.card.gap) - this.card.gap;

  #stretch(cards, width) {
    this.card.width = (width + this.card.gap) / cards - this.card.gap;
  }

  /** Gives their height. */
  #place(nodes, columns, left, top) {
    const { width, height, gap } = this.card;
    for (let i = 0; i < nodes; i++) {
      const x = Math.round(left + (i % columns) * (width + gap));
      this.boxes.push({ x, y: top + Math.floor(i / columns) * (height + gap), width: Math.floor(width), height });
    }
    return Math.max(0, Math.ceil(nodes / columns) * (height + gap) - gap);
  }
}

/** Of boxes in reading order: the first in view, and the one after the last. */
export function within(boxes, top, height) {
  return [firstWith(boxes, (box) => box.y + box.height > top), firstWith(boxes, (box) => box.y >= top + height)];
}

function firstWith(items, test) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

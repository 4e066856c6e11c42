// A job has one colour wherever it is shown, and so has a queue.

const HUES = 23;
const STRIDE = 9; // about the golden angle, so that neighbours differ most

const colour = (n) => `oklch(${[0.7, 0.62, 0.77][n % 3]} 0.125 ${Math.round((((n * STRIDE) % HUES) * 360) / HUES + 250) % 360})`;

export const jobColour = (uid) => colour(uid % (3 * HUES));

export function queueColour(name, queues) {
  const leaf = queues.indexOf(name);
  return colour(leaf < 0 ? queues.length : leaf);
}

/** A colour of theme.css as a canvas needs it, with light or dark already chosen. */
export function themeColour(element, name) {
  element.style.color = `var(--${name})`;
  return getComputedStyle(element).color;
}

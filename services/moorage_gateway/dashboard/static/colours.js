// A job has one colour wherever it is shown, and so has a queue.

const HUES = 23;
const STRIDE = 9; // about the golden angle, so that neighbours differ most

const LIGHTNESSES = [0.69, 0.6, 0.77];

function colour(n) {
  const hue = Math.round((((n * STRIDE) % HUES) * 360) / HUES + 250) % 360;
  const lift = 0.12 * Math.max(0, 1 - Math.abs(hue - 95) / 60); // a dark yellow is brown
  return `oklch(${(LIGHTNESSES[n % LIGHTNESSES.length] + lift).toFixed(2)} 0.135 ${hue})`;
}

export const jobColour = (uid) => colour(uid);

export function queueColour(name, queues) {
  const leaf = queues.indexOf(name);
  return colour(leaf < 0 ? queues.length : leaf);
}

/** A colour of theme.css as a canvas needs it, with light or dark already chosen. */
export function themeColour(element, name) {
  element.style.color = `var(--${name})`;
  return getComputedStyle(element).color;
}

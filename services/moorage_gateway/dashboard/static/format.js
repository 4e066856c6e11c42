// Numbers, amounts and times in words. Times are seconds since the epoch, and are shown in the browser's zone.

const BINARY_UNITS = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
const SPANS = [
  ["d", 86400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
];
const NAMES = new Map([
  ["gpu", "GPU"],
  ["cpu", "CPU"],
]);
const NUMBERS = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });

export const number = (value) => NUMBERS.format(value);
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (part) => `${number(100 * part)}%`;
export const words = (code) => code.replaceAll("_", " ");
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** `gpu@a100` is a resource and a flavor. */
export const splitResource = (name) => name.split("@");

export function resourceTitle(name) {
  const [resource, flavor] = splitResource(name);
  if (flavor) return `${resourceTitle(resource)} on ${flavor}`;
  return NAMES.has(name) ? `${NAMES.get(name)}s` : name === "memory" ? "Memory" : name;
}

export function quantity(resource, value) {
  if (splitResource(resource)[0] !== "memory" || value < 1024) return number(value);
  const power = Math.min(Math.floor(Math.log2(value) / 10), BINARY_UNITS.length);
  return `${number(Math.round((10 * value) / 1024 ** power) / 10)} ${BINARY_UNITS[power - 1]}`;
}

export function amount(name, value) {
  const [resource, flavor] = splitResource(name);
  if (flavor) return `${amount(resource, value)} on ${flavor}`;
  if (NAMES.has(resource)) return count(value, NAMES.get(resource));
  return resource === "memory" ? quantity(resource, value) : `${number(value)} ${resource}`;
}

/** Like `0, 1, 2`, or `3 (25%)` for a part of each. */
export const devices = (indexes, part) =>
  indexes.map((index) => (part < 1 ? `${index} (${percent(part)})` : index)).join(", ");

/** Pairs of a level and its label, from the widest down. */
export const domainName = (levels) =>
  levels.map(([level, value]) => (value === null ? `no ${level}` : `${level} ${value}`)).join(" › ");

/** GPUs first, then CPUs. */
export function amounts(resources) {
  const rank = ([name]) => ["cpu", "gpu"].indexOf(name);
  const asked = Object.entries(resources).filter(([, value]) => value);
  return asked
    .sort((one, other) => rank(other) - rank(one))
    .map((entry) => amount(...entry))
    .join(", ");
}

export function duration(seconds) {
  const first = SPANS.findIndex(([, size]) => seconds >= size);
  if (first < 0) return "0 s";
  const [[unit, size], [nextUnit, nextSize] = []] = SPANS.slice(first);
  const rest = nextUnit && Math.floor((seconds % size) / nextSize);
  return `${number(Math.floor(seconds / size))} ${unit}${rest ? ` ${rest} ${nextUnit}` : ""}`;
}

const two = (value) => String(value).padStart(2, "0");

export function day(time) {
  const date = new Date(time * 1000);
  return `${date.getFullYear()}-${two(date.getMonth() + 1)}-${two(date.getDate())}`;
}

export function clock(time) {
  const date = new Date(time * 1000);
  return [date.getHours(), date.getMinutes(), date.getSeconds()].map(two).join(":");
}

export const stamp = (time) => `${day(time)} ${clock(time)}`;

/** Without the day, if it is that of `now`. */
export const near = (time, now) => (day(time) === day(now) ? clock(time) : stamp(time));

export function zone(time) {
  const parts = new Intl.DateTimeFormat("en", { timeZoneName: "short" }).formatToParts(time * 1000);
  return parts.find((part) => part.type === "timeZoneName").value;
}

/** A moment that means the same in every zone. */
export const iso = (time) => new Date(Math.round(time * 1000)).toISOString().replace(".000Z", "Z");

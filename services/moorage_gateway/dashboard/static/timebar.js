// The controls that choose the moment.

import { amend, place } from "./address.js";
import { byId } from "./dom.js";
import { duration, iso, number, stamp, zone } from "./format.js";

const KEY_STRIDE = 5; // of the slider's 1,000 places
const WITHOUT_ZONE = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?)?$/;
const TIME_OF_DAY = /^\d\d?:\d\d(:\d\d)?$/;

const [slider, typed, reach, live] = ["slider", "moment", "reach", "live"].map(byId);

let shown = null; // the overview on the page
let range = { from: 0, to: 0 };
let dragging = false;
let editing = false;

export function showTime(overview, settled) {
  shown = overview;
  byId("scale-step").textContent = describeStep();
  if (!settled) return;
  if (!dragging) {
    fitRange();
    const part = range.to > range.from ? (shown.time - range.from) / (range.to - range.from) : 1;
    slider.value = place.at ? Math.min(Math.round(part * slider.max), slider.max - 1) : slider.max; // the end means live
  }
  showMoment(shown.time);
  byId("step-back").disabled = shown.step <= 1;
  byId("step-forward").disabled = !place.at;
}

export function showWhetherLive(connected) {
  const present = shown?.growing === false ? "End" : "Live";
  live.textContent = place.at ? `Go to ${present.toLowerCase()}` : connected ? present : "Offline";
  live.dataset.state = place.at ? "past" : connected ? present.toLowerCase() : "offline";
  document.body.classList.toggle("in-past", Boolean(place.at));
}

export function step(by) {
  if (!shown?.last_step) return;
  // From the step that is asked for, so that quick presses all count.
  const target = Number(/^step:(\d+)$/.exec(place.at)?.[1] ?? shown.step) + by;
  amend({ at: target > shown.last_step ? null : `step:${Math.max(target, 1)}` });
}

function describeStep() {
  const ago =
    place.at &&
    shown.now - shown.time >= 1 &&
    `${duration(shown.now - shown.time)} ${shown.growing ? "ago" : "before the end"}`;
  return [`step ${number(shown.step)} of ${number(shown.last_step)}`, ago, zone(shown.time)]
    .filter(Boolean)
    .join(" · ");
}

/** A short reach stays where it is for as long as the moment is inside it. */
function fitRange(anew = false) {
  const length = Number(reach.value) || Infinity;
  if (anew || !place.at || length === Infinity || shown.time <= range.from || shown.time >= range.to) {
    const to = Math.min(shown.now, Math.max(shown.time + length / 2, shown.begin + length));
    range = { from: Math.max(shown.begin, to - length), to };
  }
  byId("scale-from").textContent = stamp(range.from).slice(0, -3);
  byId("scale-to").textContent = range.to === shown.now && shown.growing ? "now" : stamp(range.to).slice(0, -3);
  slider.disabled = !shown.last_step;
}

function showMoment(time) {
  if (!editing) typed.value = stamp(time);
  slider.setAttribute("aria-valuetext", place.at ? stamp(time) : "the present");
  slider.style.setProperty("--part", slider.value / slider.max);
}

function slide() {
  if (!shown) return;
  const exact = range.from + ((range.to - range.from) * slider.value) / slider.max;
  const time = range.to - range.from > slider.max ? Math.ceil(exact) : exact;
  amend({ at: slider.value === slider.max && range.to === shown.now ? null : iso(time) });
  showMoment(time);
}

/** The gateway reads all else, but it does not know the browser's zone. */
function momentOf(text) {
  if (["", "now", "live"].includes(text.toLowerCase())) return null;
  const local = WITHOUT_ZONE.exec(TIME_OF_DAY.test(text) && shown ? `${stamp(shown.time).slice(0, 10)} ${text}` : text);
  if (!local) return text;
  const [, date, hours = "0", minutes = "00", seconds = "00"] = local;
  const time = Date.parse(`${date}T${hours.padStart(2, "0")}:${minutes}:${seconds}`) / 1000;
  return time >= 0 && stamp(time).startsWith(date) ? iso(time) : text;
}

slider.addEventListener("input", slide);
slider.addEventListener("pointerdown", () => (dragging = true));
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (dragging = false));
slider.addEventListener("keydown", (event) => {
  const direction = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
  if (!direction || event.altKey || event.metaKey) return;
  event.preventDefault();
  if (event.shiftKey) return step(direction);
  slider.valueAsNumber += direction * KEY_STRIDE;
  slide();
});

typed.addEventListener("focus", () => {
  editing = true;
  typed.select();
});
typed.addEventListener("input", () => (editing = true));
typed.addEventListener("blur", () => {
  editing = false;
  if (shown) typed.value = stamp(shown.time);
});
byId("moment-form").addEventListener("submit", (event) => {
  event.preventDefault();
  editing = false;
  amend({ at: momentOf(typed.value.trim()) });
});

reach.addEventListener("change", () => {
  if (!shown) return;
  fitRange(true);
  showTime(shown, true);
});
live.addEventListener("click", () => amend({ at: null }));
byId("step-back").addEventListener("click", () => step(-1));
byId("step-forward").addEventListener("click", () => step(1));

// Loads one frame at a time, so that an old answer never lands on a newer one and a drag piles up no requests.

const POLL_MS = 5000; // a node that joins, for one, makes no decision
const RETRY_MS = 2000;
const SLOW_MS = 15_000;
const REST_MS = 250;
const REST_FACTOR = 3; // so that an open page keeps the gateway busy for about a quarter of the time at most

export class Loader {
  #page;
  #running = null;
  #next = null;
  #last = null;
  #timer;
  #restUntil = 0;
  #outdated = false;
  #failed = false;

  /** `page` has the functions load, show, fail and lag. */
  constructor(page) {
    this.#page = page;
    document.addEventListener("visibilitychange", () => this.refresh());
  }

  /** A frame that is under way is still shown if only its moment differs, which is what animates a drag. */
  open(place) {
    this.#next = this.#last = place;
    const apartFromTime = (one) => JSON.stringify({ ...one, at: undefined });
    if (!this.#running) this.#run();
    else if (apartFromTime(this.#running.place) !== apartFromTime(place)) this.#running.controller.abort();
  }

  /** The present has changed. */
  refresh() {
    if (this.#running) this.#outdated = true;
    else if (this.#last && (!this.#last.at || this.#failed)) this.#openAgainIn(0);
  }

  #openAgainIn(ms) {
    clearTimeout(this.#timer);
    const wait = Math.max(ms, this.#restUntil - performance.now());
    if (!document.hidden) this.#timer = setTimeout(() => this.open(this.#last), wait);
  }

  async #run() {
    clearTimeout(this.#timer);
    const [place, controller, started] = [this.#next, new AbortController(), performance.now()];
    [this.#running, this.#next, this.#outdated] = [{ place, controller }, null, false];
    const slow = setTimeout(this.#page.lag, SLOW_MS);
    let again = null;
    try {
      const frame = await this.#page.load(place, controller.signal);
      if (!controller.signal.aborted) this.#page.show(frame, !this.#next);
      this.#failed = false;
      if (!place.at && frame.overview.growing) again = this.#outdated ? 0 : POLL_MS;
    } catch (error) {
      if (!this.#next) this.#page.fail(error);
      this.#failed = error.mayPass;
      if (error.mayPass) again = RETRY_MS;
    }
    clearTimeout(slow);
    controller.abort(); // what is left of a frame that failed
    this.#running = null;
    this.#restUntil =
      performance.now() + Math.min(Math.max(REST_MS, REST_FACTOR * (performance.now() - started)), SLOW_MS);
    if (this.#next) this.#run();
    else if (again !== null) this.#openAgainIn(again);
  }
}

// Loads one frame at a time, so that an old answer never lands on a newer one and a drag piles up no requests.

const POLL_MS = 5000; // a node that joins, for one, makes no decision
const RETRY_MS = 2000;
const REST_MS = 250;
const REST_FACTOR = 3; // an open page keeps the gateway busy for at most a quarter of the time

export class Loader {
  #load;
  #show;
  #fail;
  #running = null;
  #next = null;
  #last = null;
  #timer;
  #restUntil = 0;
  #outdated = false;

  constructor({ load, show, fail }) {
    [this.#load, this.#show, this.#fail] = [load, show, fail];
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
    else if (this.#last && !this.#last.at) this.#openAgainIn(0);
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
    let again = place.at ? null : POLL_MS;
    try {
      const frame = await this.#load(place, controller.signal);
      if (!controller.signal.aborted) this.#show(frame, !this.#next);
    } catch (error) {
      if (!this.#next) this.#fail(error);
      again = error.status === 0 || error.status >= 500 ? RETRY_MS : null;
    }
    controller.abort(); // what is left of a frame that failed
    this.#running = null;
    this.#restUntil = performance.now() + Math.max(REST_MS, REST_FACTOR * (performance.now() - started));
    if (this.#next) this.#run();
    else if (again) this.#openAgainIn(this.#outdated && again === POLL_MS ? 0 : again);
  }
}

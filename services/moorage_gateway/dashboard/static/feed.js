// The latest decisions up to the moment. In the present, new ones arrive as server-sent events.

import { events } from "./api.js";
import { describe, hasWords } from "./decision-words.js";
import { byId, fill, h } from "./dom.js";
import { day } from "./format.js";
import { empty, momentLink } from "./parts.js";

const KEPT = 50;
const RECONNECT_MS = 2000;

export class Feed {
  step = null; // that the decisions go up to, unless a stream adds to them
  #decisions = [];
  #now = 0;
  #stream = null;
  #changed;

  /** `changed` is called when the cluster has decided something, or the stream has broken. */
  constructor(changed) {
    this.#changed = changed;
    // A browser allows six connections to a host, which six tabs would use up.
    document.addEventListener("visibilitychange", () => document.hidden && this.stop());
  }

  get following() {
    return this.#stream !== null;
  }

  /** Without `recent`, it has the decisions already, and only their links and times are made anew. */
  show(recent, { step, time }, note) {
    if (recent) [this.#decisions, this.step] = [recent.decisions, step];
    this.#now = time;
    if (note) byId("feed-state").textContent = note;
    this.#draw();
  }

  async follow(from) {
    if (this.#stream || document.hidden) return;
    this.step = null;
    const stream = (this.#stream = new AbortController());
    try {
      for await (const decisions of events("decisions", { from }, stream.signal)) {
        if (stream.signal.aborted) break;
        byId("feed-state").textContent = "as they are made";
        if (decisions.length) this.#take(decisions);
      }
    } catch {
      // The next frame says what is wrong, and follows again from its own decisions.
    }
    if (stream.signal.aborted) return;
    byId("feed-state").textContent = "reconnecting";
    setTimeout(() => {
      if (this.#stream === stream) this.stop();
      this.#changed();
    }, RECONNECT_MS);
  }

  stop() {
    this.#stream?.abort();
    this.#stream = null;
  }

  #take(decisions) {
    const worded = decisions.filter(hasWords).slice(-KEPT).reverse();
    this.#decisions = [...worded, ...this.#decisions].slice(0, KEPT);
    this.#draw();
    this.#changed();
  }

  #draw() {
    const item = (decision, i) => {
      const { tone, title, detail } = describe(decision);
      const text = [h("p", title), momentLink(decision, decision.time), h("p.note", detail)];
      const date = day(decision.time);
      const isEarlierDay = date !== day(this.#decisions[i - 1]?.time ?? this.#now);
      return [
        isEarlierDay && h("li.day", { "data-key": date }, date),
        h(`li.${tone}`, { "data-key": decision.seq }, h("i.dot"), text),
      ];
    };
    const items = this.#decisions.map(item);
    fill(
      byId("feed"),
      items.length ? h("ol", items) : empty("No decisions", "Starts, evictions and ends appear here."),
    );
  }
}

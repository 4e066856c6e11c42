// The latest decisions up to the moment. In the present, new ones arrive as server-sent events.

import { events } from "./api.js";
import { describe, hasWords } from "./decision-words.js";
import { byId, fill, h } from "./dom.js";
import { empty, momentLink } from "./parts.js";

const KEPT = 50;
const RECONNECT_MS = 2000;

export class Feed {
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

  /** Without `recent`, the stream has brought the decisions, and only their links and times are made anew. */
  show(recent, now, note) {
    if (recent) this.#decisions = recent.decisions;
    this.#now = now;
    if (note) byId("feed-state").textContent = note;
    this.#draw();
  }

  async follow(from) {
    if (this.#stream || document.hidden) return;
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
    const item = (decision) => {
      const { tone, title, detail } = describe(decision);
      const text = [h("p", title), momentLink(decision, this.#now), h("p.note", detail)];
      return h(`li.${tone}`, { "data-key": decision.seq }, h("i.dot"), text);
    };
    const items = this.#decisions.map(item);
    fill(byId("feed"), items.length ? h("ol", items) : empty("No decisions", "Starts, evictions and ends appear here."));
  }
}

// The list of jobs: one page of it, since the gateway searches and sorts.

import { here } from "./address.js";
import { byId, fill, h } from "./dom.js";
import { amounts, count, duration, near, number, stamp, sum, words } from "./format.js";
import { badge, empty, jobChip, nodeLinks, queueLink, table } from "./parts.js";

const STATES = ["waiting", "running", "stopping", "finished"];

export function showJobs(list, place, now) {
  const segment = (state, title, total) =>
    h(
      "a",
      { href: here({ state, page: null }), "aria-current": state === place.state ? "true" : null },
      title,
      h("span.count", number(total)),
    );
  fill(
    byId("job-states"),
    segment(undefined, "All", sum(Object.values(list.states))),
    STATES.map((state) => segment(state, state[0].toUpperCase() + state.slice(1), list.states[state])),
  );
  const headings = ["Job", "State", "Queue?", "User?", "Size?", "#Priority?", "#Age", "Where or why?"];
  fill(
    byId("jobs"),
    list.total
      ? [
          table(
            headings,
            list.jobs.map((job) => row(job, now)),
          ),
          pager(list),
        ]
      : nothing(place),
  );
}

function row(job, now) {
  const cells = [
    jobChip(job.job, job.uid),
    badge(job.outcome ?? job.state),
    queueLink(job.queue),
    h("span.name", job.user ?? ""),
    [amounts(job.resources ?? {}) || count(sum(Object.values(job.counts)), "task"), flavors(job)],
    number(job.priority),
    h("span", { title: `Submitted at ${stamp(job.submitted)}` }, duration(now - job.submitted)),
    h("span.note", whereOrWhy(job, now)),
  ];
  return { key: job.uid, cells };
}

/** Those that it runs on, else those that it asks for. */
function flavors(job) {
  const names = [...new Set(Object.values({ ...job.flavors_asked, ...job.flavors }).flat())];
  const more = names.length > 1 && ` +${names.length - 1}`;
  return names.length > 0 && h("span.mark", { title: names.join(", ") }, names[0], more);
}

function whereOrWhy(job, now) {
  if (job.finished != null) return `ended ${near(job.finished, now)}`;
  if (!job.reason) return nodeLinks(job.nodes, job.node_count, 1);
  return words(job.reason) + (job.start_by == null ? "" : `, starts by ${near(job.start_by, now)}`);
}

function pager({ page, pages, first, jobs, total, finished_kept }) {
  const turn = (title, to) =>
    h(
      "a.button",
      to >= 1 && to <= pages ? { href: here({ page: to > 1 ? to : null }) } : { "aria-disabled": true },
      title,
    );
  const text = `${number(first + 1)}–${number(first + jobs.length)} of ${number(total)}`;
  const kept =
    finished_kept &&
    ` · Of finished jobs, the last ${number(finished_kept)} are listed. Move back in time for earlier ones.`;
  return h("footer", h("span.note", text, kept), pages > 1 && [turn("Previous", page - 1), turn("Next", page + 1)]);
}

function nothing({ q, state, queue }) {
  if (!(q || state || queue))
    return empty("No jobs at this moment", "Submit one with ", h("code", "moorage submit -- COMMAND"));
  const byName = q &&
    !/[\s="]/.test(q) && [
      " or ",
      h(
        "a",
        { href: here({ view: "job", job: q, q: null, state: null, queue: null }) },
        "look for an earlier job of this name",
      ),
    ];
  return empty(
    "No job matches",
    h("a", { href: here({ q: null, state: null, queue: null, page: null }) }, "Clear the filters"),
    byName,
    ".",
  );
}

// The cluster's totals, and the queue tree with each queue's usage against its quota and limit.

import { elsewhere } from "./address.js";
import { byId, fill, h } from "./dom.js";
import { amount, count, number, quantity, resourceTitle } from "./format.js";
import { empty, queueLink, table } from "./parts.js";

const folded = new Set();
let redraw = () => {};

export function showOverview(overview, resource) {
  fill(byId("totals"), totals(overview, resource));
  redraw = () => fill(byId("queues"), tree(overview, resource));
  redraw();
}

function totals({ resources, jobs, nodes, reservations }, resource) {
  const { size = 0, used = 0 } = resources[resource] ?? {};
  const tile = (title, fields, value, note, ...more) =>
    h(
      "a.card.tile",
      { href: elsewhere(fields) },
      h("span.note", title),
      h("strong", value),
      h("span.note", note),
      more,
    );
  const part = size ? Math.min(used / size, 1) : 0;
  const changing = ["starting", "stopping"]
    .filter((state) => jobs[state])
    .map((state) => `${number(jobs[state])} ${state}`);
  return [
    tile(
      `${resourceTitle(resource)} in use`,
      { view: "nodes" },
      `${Math.floor(100 * part)}%`,
      `${quantity(resource, used)} of ${quantity(resource, size)}`,
      h("i.ring", { style: { "--part": part } }),
    ),
    tile(
      "Running jobs",
      { view: "jobs", state: "running" },
      number(jobs.running),
      changing.join(", ") || "none starting",
    ),
    tile(
      "Waiting jobs",
      { view: "jobs", state: "waiting" },
      number(jobs.waiting),
      `${reservations ? number(reservations) : "none"} with a reservation`,
    ),
    tile(
      "Nodes",
      { view: "nodes" },
      number(nodes.total),
      `${nodes.cordoned ? number(nodes.cordoned) : "none"} cordoned`,
    ),
  ];
}

function tree(overview, resource) {
  // Every cluster has the queue `default`, whether or not anybody uses it.
  const isUnused = (q) =>
    q.queue === "default" && q.leaf && !q.running && !q.waiting && !Object.keys({ ...q.owed, ...q.limit }).length;
  const queues = overview.queues.length > 1 ? overview.queues.filter((queue) => !isUnused(queue)) : overview.queues;
  const total = overview.resources[resource]?.size ?? 0;
  const marks = queues.flatMap(({ usage, owed, limit }) => [
    usage[resource],
    owed[resource],
    Math.min(limit[resource], total),
  ]);
  const lenders = new Set(queues.filter((queue) => resource in queue.owed).map((queue) => queue.parent));
  // Without quotas, the cluster is what usage compares with.
  const scale = Math.max(...marks.filter((mark) => mark > 0), lenders.size ? 0 : total) || 1;
  const hidden = new Set();
  const rows = queues.flatMap((queue) => {
    if (folded.has(queue.parent) || hidden.has(queue.parent)) {
      hidden.add(queue.queue);
      return [];
    }
    const [used = 0, quota, limit] = [queue.usage[resource], queue.owed[resource], queue.limit[resource]];
    // Beside queues with a quota, one without any has only what it borrows.
    const borrowed = lenders.has(queue.parent) ? Math.max(used - (quota ?? 0), 0) : 0;
    const figure = (value) => (value === undefined ? h("span.note", "–") : quantity(resource, value));
    const cells = [
      name(queue),
      meter({ used, borrowed, quota, limit, scale, resource }),
      figure(used),
      figure(quota),
      borrowed > 0 ? h("span.extra", quantity(resource, borrowed)) : figure(undefined),
      figure(limit),
      number(queue.running),
      queue.waiting
        ? h("a", { href: elsewhere({ view: "jobs", queue: queue.queue, state: "waiting" }) }, number(queue.waiting))
        : "0",
    ];
    return [{ key: queue.queue, cells }];
  });
  return [
    table(
      ["Queue", resourceTitle(resource), "#Used", "#Quota", "#Borrowed?", "#Limit?", "#Running?", "#Waiting?"],
      rows,
    ),
    overview.queues_left_out > 0 &&
      empty(`${count(overview.queues_left_out, "more queue")}`, "The command moorage queues lists them all."),
  ];
}

function name({ queue, depth, leaf }) {
  const fold = { "data-fold": queue, "aria-expanded": !folded.has(queue), "aria-label": `Queues below ${queue}` };
  const mark = leaf ? h("span.fold") : h("button.fold", fold);
  return h(`div.branch.${leaf ? "" : "parent"}`, { style: { "--depth": depth } }, mark, queueLink(queue));
}

function meter({ used, borrowed, quota, limit, scale, resource }) {
  const piece = (kind, from, length) =>
    h(`i.${kind}`, { style: { left: `${(100 * from) / scale}%`, width: `${(100 * length) / scale}%` } });
  const label = `${amount(resource, used)} used${borrowed ? `, ${quantity(resource, borrowed)} of that borrowed` : ""}`;
  return h(
    "div.meter",
    { role: "img", "aria-label": label, title: label },
    quota > 0 && piece("quota", 0, quota),
    used > borrowed && piece("used", 0, used - borrowed),
    borrowed > 0 && piece("borrowed", used - borrowed, borrowed),
    limit <= scale && piece("limit", limit, 0),
  );
}

byId("queues").addEventListener("click", ({ target }) => {
  const queue = target.dataset.fold;
  if (queue === undefined) return;
  if (!folded.delete(queue)) folded.add(queue);
  redraw();
});

// The cluster's totals, and the queue tree with each queue's usage against its quota and limit.

import { elsewhere } from "./address.js";
import { byId, fill, h } from "./dom.js";
import { amount, count, number, quantity, resourceTitle, splitResource } from "./format.js";
import { empty, flavorLink, queueLink, table } from "./parts.js";

const FIGURES = ["#Used", "#Quota", "#Borrowed?", "#Limit?", "#Running?", "#Waiting?"];

const folded = new Set();
let redraw = () => {};

export function showOverview(overview, resource) {
  fill(byId("totals"), totals(overview, resource));
  redraw = () => fill(byId("queues"), tree(overview, resource));
  redraw();
}

function totals({ resources, jobs, nodes, reservations, bad_devices }, resource) {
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
      `${nodes.cordoned ? number(nodes.cordoned) : "none"} cordoned${bad_devices ? `, ${count(bad_devices, "bad GPU")}` : ""}`,
    ),
  ];
}

function tree(overview, resource) {
  // Every cluster has the queue `default`, whether or not anybody uses it.
  const isUnused = (q) =>
    q.queue === "default" && q.leaf && !q.running && !q.waiting && !Object.keys({ ...q.owed, ...q.limit }).length;
  const queues = overview.queues.length > 1 ? overview.queues.filter((queue) => !isUnused(queue)) : overview.queues;
  const total = overview.resources[resource]?.size ?? 0;
  const marks = queues.flatMap((queue) =>
    [resource, ...flavoredNames(queue, resource)].flatMap((one) => [
      queue.usage[one],
      queue.owed[one],
      Math.min(queue.limit[one], total),
    ]),
  );
  const lenders = new Map(); // for each resource, the parents of the queues with a quota on it
  for (const { owed, parent } of queues) {
    for (const one of Object.keys(owed)) lenders.set(one, (lenders.get(one) ?? new Set()).add(parent));
  }
  // Without quotas, the cluster is what usage compares with.
  const scale = Math.max(...marks.filter((mark) => mark > 0), lenders.has(resource) ? 0 : total) || 1;
  const { rebalance, usage_half_life } = overview.policy;
  const shares = [
    ...(rebalance || usage_half_life ? [["#Share?", "share"]] : []),
    ...(usage_half_life ? [["#Past share?", "past_share"]] : []),
  ];
  const hidden = new Set();
  const rows = queues.flatMap((queue) => {
    if (folded.has(queue.parent) || hidden.has(queue.parent)) {
      hidden.add(queue.queue);
      return [];
    }
    const standing = (one) => figures(queue, one, scale, lenders.get(one)?.has(queue.parent));
    const counts = [
      number(queue.running),
      queue.waiting
        ? h("a", { href: elsewhere({ view: "jobs", queue: queue.queue, state: "waiting" }) }, number(queue.waiting))
        : "0",
      ...shares.map(([, key]) => queue[key].toFixed(3)),
    ];
    const onFlavor = (one) => ({
      key: `${queue.queue}\n${one}`,
      cells: [flavorName(queue, one), ...standing(one), ...counts.map(() => "")],
    });
    return [
      { key: queue.queue, cells: [name(queue), ...standing(resource), ...counts] },
      ...flavoredNames(queue, resource).map(onFlavor),
    ];
  });
  return [
    table(["Queue", resourceTitle(resource), ...FIGURES, ...shares.map(([heading]) => heading)], rows),
    overview.queues_left_out > 0 &&
      empty(`${count(overview.queues_left_out, "more queue")}`, "The command moorage queues lists them all."),
  ];
}

/** Those of the resource, like `gpu@a100`, on which the queue has a quota or a limit. */
const flavoredNames = ({ owed, limit }, resource) =>
  Object.keys({ ...owed, ...limit })
    .filter((one) => one.startsWith(`${resource}@`))
    .sort();

/** Beside queues with a quota, one without any has only what it borrows. */
function figures(queue, resource, scale, besideQuotas) {
  const [used = 0, quota, limit] = [queue.usage[resource], queue.owed[resource], queue.limit[resource]];
  const borrowed = besideQuotas ? Math.max(used - (quota ?? 0), 0) : 0;
  const figure = (value) => (value === undefined ? h("span.note", "–") : quantity(resource, value));
  return [
    meter({ used, borrowed, quota, limit, scale, resource }),
    figure(used),
    figure(quota),
    borrowed > 0 ? h("span.extra", quantity(resource, borrowed)) : figure(undefined),
    figure(limit),
  ];
}

function flavorName({ depth }, flavored) {
  const flavor = flavorLink(splitResource(flavored)[1]);
  return h("div.branch.flavored", { style: { "--depth": depth } }, h("span.fold"), "on", flavor);
}

function name({ queue, depth, leaf, order, backfill_order, weight }) {
  const fold = { "data-fold": queue, "aria-expanded": !folded.has(queue), "aria-label": `Queues below ${queue}` };
  const mark = leaf ? h("span.fold") : h("button.fold", fold);
  const unusual = [
    leaf && (order === "backfill" ? backfill_order === "shortest" && "shortest first" : order),
    weight !== 1 && `weight ${number(weight)}`,
  ];
  const notes = unusual.filter(Boolean).map((text) => h("span.mark.optional", text));
  return h(`div.branch.${leaf ? "" : "parent"}`, { style: { "--depth": depth } }, mark, queueLink(queue), notes);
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

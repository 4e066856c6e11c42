// One node, with its resources and the jobs that run on it or have reserved it.

import { here } from "./address.js";
import { jobColour } from "./colours.js";
import { between, byId, fill, h } from "./dom.js";
import { amounts, count, devices, number, percent, quantity, resourceTitle, sum } from "./format.js";
import { badge, domainLink, empty, facts, flavorLink, jobAddress, jobChip, queueLink, table, tags } from "./parts.js";

export function showNode(name, node) {
  byId("node").hidden = !name;
  if (!name) return;
  const header = h(
    "header",
    h("h2.name", name),
    !node.missing && badge(node.state),
    h("a.button.last", { href: here({ node: null }) }, "Close"),
  );
  fill(
    byId("node"),
    header,
    node.missing ? empty("No such node at this moment", "It had not joined yet, or had left.") : details(node),
  );
}

function details(node) {
  const usage = Object.entries(node.usable).map(([name, size]) => [
    resourceTitle(name),
    `${quantity(name, node.used[name] ?? 0)} of ${quantity(name, size)}`,
  ]);
  const row = (job) => ({
    key: `${job.uid} ${job.state}`,
    cells: [
      jobChip(job.job, job.uid),
      badge(job.state),
      queueLink(job.queue),
      number(job.tasks),
      amounts(job.resources),
      job.devices.map(([indexes, part]) => devices(indexes, part)).join(", "),
    ],
  });
  return [
    facts([
      ...usage,
      ["Flavor", node.flavor && flavorLink(node.flavor)],
      ["Domain", domainLink(node.domain)],
      [
        "Reserved for",
        node.reserved.length > 0 &&
          between(
            node.reserved.map(({ job, uid }) => jobChip(job, uid)),
            " ",
          ),
      ],
      ["Cordoned because", node.reason],
      ["Address", node.address],
      ["Taints", node.taints.join(", ")],
      ["Labels", tags(node.labels, "nodes")],
    ]),
    node.devices.length > 0 && gpus(node),
    node.jobs.length > 0 && table(["Job", "State", "Queue?", "#Tasks?", "Holds", "GPUs?"], node.jobs.map(row)),
    node.jobs_left_out > 0 && h("footer.note", `and ${count(node.jobs_left_out, "more job")}`),
  ];
}

/** A bar for each, with a slice for each job. The slice without a job is of those that the page leaves out. */
function gpus(node) {
  const holders = node.devices.map(() => []);
  for (const job of node.jobs) {
    for (const [indexes, part] of job.devices) indexes.forEach((index) => holders[index].push({ ...job, part }));
  }
  const slice = ({ job, uid, part }) => {
    const title = `${job}: ${percent(part)}`;
    const style = { width: `${100 * part}%`, background: jobColour(uid) };
    return h("a", { href: jobAddress(job, uid), title, "aria-label": title, style });
  };
  const gpu = (used, index) => {
    const bad = node.bad_devices.includes(index);
    const unlisted = used - sum(holders[index].map(({ part }) => part));
    return h(
      `li.${bad ? "broken" : ""}`,
      h("span", `GPU ${index}`),
      h(bad ? "span.alarm" : "span.note", bad ? "bad" : used ? percent(used) : "free"),
      h("div", holders[index].map(slice), unlisted > 0.0005 && h("i", { style: { width: `${100 * unlisted}%` } })),
    );
  };
  return h("ol.gpus", { "aria-label": "GPUs" }, node.devices.map(gpu));
}

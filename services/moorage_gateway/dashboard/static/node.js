// One node, with its resources and the jobs that run on it or have reserved it.

import { here } from "./address.js";
import { between, byId, fill, h } from "./dom.js";
import { amounts, count, number, quantity, resourceTitle } from "./format.js";
import { badge, empty, facts, jobChip, queueLink, table, tags } from "./parts.js";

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
  const usage = Object.entries(node.resources).map(([name, size]) => [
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
      job.devices.join(", "),
    ],
  });
  return [
    facts([
      ...usage,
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
    node.jobs.length > 0 && table(["Job", "State", "Queue?", "#Tasks?", "Holds", "GPUs?"], node.jobs.map(row)),
    node.jobs_left_out > 0 && h("footer.note", `and ${count(node.jobs_left_out, "more job")}`),
  ];
}

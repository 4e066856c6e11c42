// What the nodes of each flavor have, and how much of that is in use.

import { elsewhere } from "./address.js";
import { byId, fill, h } from "./dom.js";
import { amount, number, quantity, resourceTitle, splitResource } from "./format.js";
import { flavorLink, table } from "./parts.js";

export function showFlavors({ flavors }, chosen) {
  const [resource] = splitResource(chosen);
  byId("flavors-card").hidden = !flavors.length;
  const row = ({ flavor, nodes, resources, bad_devices }) => {
    const { size = 0, used = 0 } = resources[resource] ?? {};
    const label = `${quantity(resource, used)} of ${amount(resource, size)} in use`;
    const bar = used > 0 && h("i.used", { style: { width: `${100 * Math.min(used / size, 1)}%` } });
    const bad = h("a.alarm", { href: elsewhere({ view: "nodes", q: `flavor:${flavor} bad` }) }, number(bad_devices));
    const cells = [
      flavorLink(flavor),
      h("div.meter", { role: "img", "aria-label": label, title: label }, bar),
      quantity(resource, used),
      quantity(resource, size),
      number(nodes),
      bad_devices ? bad : "0",
    ];
    return { key: flavor, cells };
  };
  fill(
    byId("flavors"),
    table(["Flavor", resourceTitle(resource), "#Used", "#Size", "#Nodes?", "#Bad GPUs?"], flavors.map(row)),
  );
}

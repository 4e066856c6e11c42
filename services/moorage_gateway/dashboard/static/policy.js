// The settings of the policy.

import { between, byId, fill, h } from "./dom.js";
import { duration } from "./format.js";
import { facts } from "./parts.js";

export function showPolicy({ policy }) {
  const levels = policy.topology_levels.map((level) => h("span.name", level));
  fill(
    byId("policy"),
    facts([
      ["Placement", policy.placement],
      ["Topology levels", levels.length ? between(levels, " › ") : "none"],
      ["Rebalance", policy.rebalance ? "on" : "off"],
      ["Usage half-life", policy.usage_half_life ? duration(policy.usage_half_life) : "off"],
      ["Reserve after", duration(policy.reserve_after)],
      ["Start timeout", duration(policy.start_timeout)],
      ["Resize cooldown", duration(policy.resize_cooldown)],
    ]),
  );
}

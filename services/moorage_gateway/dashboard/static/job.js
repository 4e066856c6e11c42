// One job: why it is as it is, who is involved, what it asked for, and its tasks.

import { elsewhere, here } from "./address.js";
import { jobColour } from "./colours.js";
import { between, byId, fill, h } from "./dom.js";
import { amounts, count, devices, duration, near, number, sentence } from "./format.js";
import { linked, othersIn, timeline } from "./job-history.js";
import {
  badge,
  domainLink,
  empty,
  facts,
  flavorLink,
  jobAddress,
  jobChip,
  nodeLink,
  queueLink,
  searchFor,
  swatch,
  table,
  tags,
  toneOf,
} from "./parts.js";

const RELATIONS = { holder: "Room is held by", reservation: "Room is reserved for", ahead: "Ahead in the queue" };

const card = (title, ...body) => h("section.card", { "aria-label": title[0] }, h("header", h("h2", title)), body);

export function showJob(place, { missing, explanation, details }) {
  if (missing) {
    const [href, wayOut] = place.at
      ? [here({ at: null }), "Look for it in the present"]
      : [elsewhere({ view: "jobs" }), "List the jobs"];
    return fill(
      byId("job"),
      h("section.card", empty("No such job at this moment", sentence(missing), " ", h("a", { href }, wayOut))),
    );
  }
  fill(
    byId("job"),
    heading(explanation, details),
    card(["Timeline"], timeline(explanation)),
    details.task_count > 0 && card(["Tasks", h("span.count", number(details.task_count))], tasks(details)),
    card(["Request"], request(details)),
  );
}

function heading(explanation, details) {
  const { job, uid, state, outcome, queue, user, priority, start_by, time, summary, blocked_by, history, earlier_uid } =
    explanation;
  const named = [...history.flatMap(othersIn), ...blocked_by.filter((entry) => entry.job)];
  return h(
    "section.card",
    { "aria-label": "Explanation" },
    h(
      "div.title",
      swatch(jobColour(uid)),
      h("h1.name", job),
      badge(outcome ?? state),
      details.task_count > 0 &&
        h("a.button", { href: elsewhere({ view: "nodes", q: searchFor(`job:${job}`) }) }, "Show on the map"),
    ),
    facts([
      ["Queue", queueLink(queue)],
      ["User", user && h("a.name", { href: elsewhere({ view: "jobs", q: searchFor(`user:${user}`) }) }, user)],
      ["Priority", number(priority)],
      ["Submitted", near(history[0].time, time)],
      ...placement(details),
      ["Starts by", start_by != null && near(start_by, time)],
      ["Earlier job of this name", earlier_uid && h("a", { href: jobAddress(job, earlier_uid) }, `uid ${earlier_uid}`)],
      ["Labels", tags(details.labels, "jobs")],
    ]),
    h(
      `div.summary.${toneOf(outcome ?? state)}`,
      summary.map((text) => h("p", linked(text, named))),
    ),
    relations(explanation),
  );
}

function placement({ placement, groups, topology }) {
  if (!placement) return [];
  const { flavors, domain, domain_count } = placement;
  const given = Object.entries(flavors).map(([group, flavor]) => [groups.length > 1 && `${group}: `, flavorLink(flavor)]);
  const spread = domain_count > 1 && `${number(domain_count)} domains of the level ${topology.preferred}`;
  return [
    ["Flavor", given.length > 0 && between(given, ", ")],
    ["Domain", domain ? domainLink(domain) : spread],
  ];
}

function relations({ blocked_by, omitted, history }) {
  const chips = (jobs, more = 0) => {
    const unique = [...new Map(jobs.map((one) => [one.uid, one.job]))];
    return (
      unique.length > 0 &&
      h(
        "div.related",
        unique.map(([uid, job]) => jobChip(job, uid)),
        more > 0 && h("span.note", `and ${number(more)} more`),
      )
    );
  };
  const gaveTo = history.filter((entry) => entry.for).map((entry) => ({ job: entry.for, uid: entry.for_uid }));
  const pairs = [
    ...Object.entries(RELATIONS).map(([kind, title]) => [
      title,
      chips(
        blocked_by.filter((entry) => entry.kind === kind),
        omitted[kind],
      ),
    ]),
    ["It gave room to", chips(gaveTo)],
    ["It took room from", chips(history.flatMap((entry) => entry.victims ?? []))],
  ];
  return pairs.some(([, value]) => value) && facts(pairs);
}

const badDevices = (indexes) => h("span.alarm", ` · ${indexes.join(", ")} ${indexes.length > 1 ? "are" : "is"} bad`);

function tasks({ tasks, task_count }) {
  const row = (task) => ({
    key: task.id,
    cells: [
      h("span.name", `${task.group} ${task.rank}`),
      badge(task.state),
      nodeLink(task.node),
      [devices(task.devices, task.part), task.bad_devices.length > 0 && badDevices(task.bad_devices)],
      String(task.id),
    ],
  });
  return [
    table(["Task", "State", "Node", "GPUs?", "#Id?"], tasks.map(row)),
    task_count > tasks.length && h("footer.note", `and ${count(task_count - tasks.length, "more task")}`),
  ];
}

const wish = ({ required, preferred }) => (required ? `one ${required}, required` : `one ${preferred}, preferred`);

function request({ groups, counts, time_limit, elastic, preemptible, required_node, retries, topology }) {
  const row = ({ name, resources, count, min_count, selector, tolerations, flavors }) => {
    const full = counts?.[name] ?? count;
    const rules = [
      ...(flavors ? [flavors.join(", else ")] : []),
      ...Object.entries(selector).map(([key, values]) => `${key}=${values.join("|")}`),
      ...tolerations.map((taint) => `tolerates ${taint}`),
    ];
    const size = (min_count ?? full) < full ? `${number(min_count)} to ${number(full)}` : number(full);
    return {
      key: name,
      cells: [h("span.name", name), size, amounts(resources) || "nothing", rules.length ? rules.join(", ") : "any"],
    };
  };
  return [
    facts([
      ["Time limit", time_limit == null ? "none" : duration(time_limit)],
      ["Elastic", elastic ? "yes" : "no"],
      ["Preemptible", preemptible === false ? "no" : "yes"],
      ["Retries", retries],
      ["Required node", required_node && nodeLink(required_node)],
      ["Topology", topology && h("span.name", wish(topology))],
    ]),
    table(["Group", "Tasks", "Each needs", "Nodes?"], groups.map(row)),
  ];
}

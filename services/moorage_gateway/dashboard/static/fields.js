// Search boxes and menus. Each stands for the field of the address that its `data-field` names.

import { amend, place } from "./address.js";
import { fill, h } from "./dom.js";
import { resourceTitle } from "./format.js";

const TYPING_MS = 200;

const controls = (field) => document.querySelectorAll(field ? `[data-field="${field}"]` : "[data-field]");

let typing = null;

export function showFields(overview, resource) {
  const option = (value, text) => h("option", { value }, text);
  const queues = new Set([...overview.queues.map(({ queue }) => queue), ...(place.queue ? [place.queue] : [])]);
  const resources = new Set([...Object.keys(overview.resources), resource]);
  for (const menu of controls("queue"))
    fill(
      menu,
      option("", "All queues"),
      [...queues].map((name) => option(name, name)),
    );
  for (const menu of controls("resource"))
    fill(
      menu,
      [...resources].map((name) => option(name, resourceTitle(name))),
    );
  for (const control of controls()) {
    const { field } = control.dataset;
    const value = field === "resource" ? resource : (place[field] ?? "");
    if (control.value !== value && !(typing && field === "q")) control.value = value;
  }
}

export function focusSearch() {
  [...controls("q")].find((box) => box.offsetParent)?.focus();
}

for (const control of controls()) {
  const apply = () => {
    typing = null;
    amend({ [control.dataset.field]: control.value, page: null });
  };
  control.addEventListener("input", () => {
    clearTimeout(typing);
    if (control.type === "search") typing = setTimeout(apply, TYPING_MS);
    else apply();
  });
}
addEventListener("hashchange", () => (typing = clearTimeout(typing)));

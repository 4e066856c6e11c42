// Making and updating elements. Text only ever becomes a text node, so nothing that a user wrote is read as markup.

export const byId = (id) => document.getElementById(id);

/** h("a.job", {href}, "text"). `style` is an object, since the page's policy forbids the attribute. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.filter(Boolean).join(" ");
  const { style = {}, ...attributes } = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null) element.setAttribute(name, value);
  }
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  element.append(...present(children));
  return element;
}

/** Give an element these children, keeping the nodes that stay, and so the focus and the selection. */
export function fill(element, ...children) {
  const fresh = document.createDocumentFragment();
  fresh.append(...present(children));
  patchChildren(element, fresh);
}

export const between = (items, separator) => items.flatMap((item, i) => (i ? [separator, item] : [item]));

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");
}

function patchChildren(old, fresh) {
  const keyOf = (node) => node.dataset?.key;
  const nodes = [...fresh.childNodes];
  const keys = new Set(nodes.map(keyOf));
  const kept = new Map();
  for (const node of [...old.childNodes].filter(keyOf)) {
    if (keys.has(keyOf(node))) kept.set(keyOf(node), node);
    else node.remove();
  }
  nodes.forEach((node, i) => {
    const here = old.childNodes[i];
    const match = keyOf(node) ? kept.get(keyOf(node)) : here?.nodeName === node.nodeName && !keyOf(here) && here;
    if (match) patch(match, node);
    if (match !== here || !match) old.insertBefore(match || node, here ?? null);
  });
  while (old.childNodes.length > nodes.length) old.lastChild.remove();
}

function patch(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.textContent !== fresh.textContent) old.textContent = fresh.textContent;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  patchChildren(old, fresh);
}

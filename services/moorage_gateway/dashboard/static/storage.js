// What the browser remembers. Where it allows no storage, values last until the page is closed.

const unstored = new Map();

export function recall(name) {
  try {
    return localStorage.getItem(`moorage.${name}`);
  } catch {
    return unstored.get(name) ?? null;
  }
}

export function remember(name, value) {
  unstored.set(name, value);
  try {
    if (value) localStorage.setItem(`moorage.${name}`, value);
    else localStorage.removeItem(`moorage.${name}`);
  } catch {
    // `unstored` has it.
  }
}

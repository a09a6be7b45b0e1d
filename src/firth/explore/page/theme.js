// Light and dark, and the theme's colours for drawing on a canvas.

import { element } from "./dom.js";
import * as state from "./state.js";

const STORED = "firth-theme";
const { dataset } = document.documentElement;
const system = matchMedia("(prefers-color-scheme: dark)");
const known = new Map();
export const themeEvents = new EventTarget();

export function toggleTheme() {
  const isDark = (dataset.theme || (system.matches ? "dark" : "light")) === "dark";
  dataset.theme = isDark ? "light" : "dark";
  withStorage((storage) => storage.setItem(STORED, dataset.theme));
  state.set({ theme: null }, { replace: true });
  announce();
}

/** A sandboxed frame has none. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

/** A colour of theme.css, as `rgb(r, g, b)`. */
export function colour(name) {
  if (!known.has(name)) {
    const probe = document.body.appendChild(element("i", { style: { color: `var(--${name})` } }));
    known.set(name, getComputedStyle(probe).color);
    probe.remove();
  }
  return known.get(name);
}

export const channels = (name) =>
  colour(name)
    .match(/[\d.]+/g)
    .map(Number);

function announce() {
  known.clear();
  themeEvents.dispatchEvent(new Event("change"));
}

system.addEventListener("change", announce);
// The choice is the reader's, and so is not part of the history. A link may still ask for one.
dataset.theme = state.get("theme") || withStorage((storage) => storage.getItem(STORED)) || "";

// Light and dark, and the theme's colours for drawing on a canvas.

import { element } from "./dom.js";
import * as state from "./state.js";

const system = matchMedia("(prefers-color-scheme: dark)");
const known = new Map();
export const themeEvents = new EventTarget();

export function toggleTheme() {
  const isDark = state.get("theme", system.matches ? "dark" : "light") === "dark";
  state.set({ theme: isDark ? "light" : "dark" }, { replace: true });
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
state.watch(() => {
  const { dataset } = document.documentElement;
  if (dataset.theme === state.get("theme")) return;
  dataset.theme = state.get("theme");
  announce();
});

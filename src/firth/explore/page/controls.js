// Controls. Those that choose one of several options `update` from [value, label] pairs and the choice.

import { element, fill } from "./dom.js";
import * as state from "./state.js";

const TYPING_PAUSE_MS = 120;

export function menu(name, onChoose) {
  const node = element("select", { "aria-label": name, onchange: () => onChoose(node.value) });
  let listed;
  return {
    node,
    update(options, chosen) {
      if (listed !== (listed = JSON.stringify(options))) {
        fill(
          node,
          options.map(([value, label]) => element("option", { value }, label)),
        );
      }
      node.value = chosen;
    },
  };
}

export function segments(name, onChoose) {
  const node = element("div", { class: "segments", role: "group", "aria-label": name });
  const button = ([value, label]) =>
    element("button", { value, onclick: () => onChoose(value) }, label);
  let listed;
  return {
    node,
    update(options, chosen) {
      if (listed !== (listed = JSON.stringify(options))) fill(node, options.map(button));
      for (const child of node.children) child.ariaPressed = String(child.value === chosen);
    },
  };
}

/** A field that puts `changesFor(text)` into the URL whenever typing pauses. */
export function field(tag, changesFor, properties) {
  let pause = null;
  const commit = () => {
    pause = null;
    state.set(changesFor(node.value), { replace: true });
  };
  const oninput = () => {
    clearTimeout(pause);
    pause = setTimeout(commit, TYPING_PAUSE_MS);
  };
  const node = element(tag, { ...properties, dir: "auto", spellcheck: "false", oninput });
  return {
    node,
    update(text) {
      if (pause === null && node.value !== text) node.value = text;
    },
  };
}

export const labelled = (text, control) => element("label", { class: "row" }, text, control.node);

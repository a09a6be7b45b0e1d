// Controls that choose one of several options. `update` takes [value, label] pairs and the choice.

import { element, fill } from "./dom.js";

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
  return {
    node,
    update(options, chosen) {
      const button = ([value, label]) =>
        element(
          "button",
          { "aria-pressed": value === chosen, onclick: () => onChoose(value) },
          label,
        );
      fill(node, options.map(button));
    },
  };
}

export const labelled = (text, control) => element("label", { class: "row" }, text, control.node);

// A control for each field of an index by which hits can be narrowed.

import { ask, follow } from "./api.js";
import { field, labelled, menu } from "./controls.js";
import { box, element, fill } from "./dom.js";
import { visible, whole } from "./format.js";
import * as state from "./state.js";

const LONGEST_MENU = 30;
const key = (name) => `where.${name}`;

/** The filters of the address, as the server takes them. */
export const conditions = ({ fields }) =>
  fields.filter((name) => state.get(key(name))).map((name) => `${name}=${state.get(key(name))}`);

export function filters() {
  const node = box("filters");
  let controls = [];
  const show = () => controls.forEach(({ name, update }) => update(state.get(key(name))));
  const load = follow(
    ({ index }) => ask("fields", { index }),
    ({ fields = [] }, { title }) => {
      controls = fields
        .filter(({ name, distinct }) => (distinct > 1 && name !== title) || state.get(key(name)))
        .map((described, place) =>
          (described.distinct > LONGEST_MENU ? typed : listed)(described, place),
        );
      fill(
        node,
        controls.map((control) => labelled(control.name, control)),
      );
      show();
    },
  );
  return {
    node,
    update(index) {
      load({ index: index.name, title: index.title_field });
      show();
    },
  };
}

const changes = (name, value) => ({ [key(name)]: value || null, hits: null });

function listed({ name, values }) {
  const choices = menu(name, (value) => state.set(changes(name, value)));
  const options = values.map(({ value, count }) => [value, `${visible(value)} (${whole(count)})`]);
  const update = (chosen) => {
    const isKnown = !chosen || options.some(([value]) => value === chosen);
    choices.update([["", "any"], ...options, ...(isKnown ? [] : [[chosen, chosen]])], chosen);
  };
  return { name, node: choices.node, update };
}

function typed({ name, values }, place) {
  const list = `values-${place}`;
  const properties = { type: "text", list, "aria-label": name, placeholder: "value, or from..to" };
  const input = field("input", (text) => changes(name, text), properties);
  const options = values.map(({ value }) => element("option", { value }));
  return {
    name,
    node: [input.node, element("datalist", { id: list }, options)],
    update: input.update,
  };
}

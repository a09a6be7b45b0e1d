// A map's groups of words or documents, their colours, and the legend.

import { ask } from "./api.js";
import { box, element, note } from "./dom.js";
import { compact, whole } from "./format.js";
import { caption, figure, problem, wordLabel, wordList } from "./lists.js";

const BANDS = 6;

/** Resolves to `names`, their `inks`, and each word's place among them in `members`, or -1. */
export async function loadGroups(by, map, question) {
  if (by === "frequency") return frequencyBands(map);
  const title = by === "label" ? "Labels" : "Clusters";
  return inked(await ask("groups", { ...question, by }), title);
}

export const inked = (groups, title) => ({
  ...groups,
  title,
  inks: groups.names?.map((_, place) => `group-${place}`),
});

/** Each band has about twice the words of the one before. */
function frequencyBands({ counts, ids }) {
  const values = counts ?? ids.map((id) => -id - 1);
  const sorted = values.toSorted((a, b) => b - a);
  const ends = Array.from({ length: BANDS }, (_, band) =>
    Math.ceil(sorted.length / 2 ** (BANDS - 1 - band)),
  );
  const floors = [...new Set(ends.map((end) => sorted[end - 1]))];
  const name = (floor) => {
    const band = floors.indexOf(floor);
    const top = band ? sorted.find((value) => value < floors[band - 1]) : sorted[0];
    return counts
      ? `${compact(floor)} to ${compact(top)} uses`
      : `words ${whole(-top)} to ${whole(-floor)}`;
  };
  return {
    title: counts ? "Frequency" : "Order in the file",
    names: floors.map(name),
    inks: floors.map((_, band) => `ramp-${band}`),
    members: values.map((value) => floors.findIndex((floor) => value >= floor)),
  };
}

/** The place of the group that the address names, or -1. */
export const chosenGroup = (groups, text) =>
  groups?.names?.findIndex((_, place) => String(place) === text) ?? -1;

/** The indices of a group's dots, in the order in which they get labels. */
export const membersOf = (scatter, { members }, group) =>
  (scatter.order ?? [...members.keys()]).filter((index) => members[index] === group);

/** Dots in no group, or outside the `chosen` one, fade. */
export function paint(scatter, { inks, members }, chosen) {
  scatter.inks = [...inks, "faint"];
  const isFaded = (group) => group < 0 || (chosen >= 0 && group !== chosen);
  scatter.shades = Uint8Array.from(members, (group) => (isFaded(group) ? inks.length : group));
  scatter.namesFaded = chosen < 0;
  scatter.redraw();
}

/** The legend of a figure. */
export const keys = (groups, chosen) =>
  (groups?.names ?? [])
    .map((name, place) => ({ name, ink: groups.inks[place] }))
    .filter((_, place) => chosen < 0 || place === chosen);

/** The `chosen` group is opened, as a list whose entries go to `onPick`. */
export function legend(scatter, groups, chosen, { noun, onChoose, onPick }) {
  if (groups.error) return problem(groups);
  const { title, names, inks, members } = groups;
  const sizes = names.map(() => 0);
  for (const group of members) if (group >= 0) sizes[group]++;
  const records = (group) =>
    membersOf(scatter, groups, group).map((index) => ({ word: scatter.words[index], index }));
  const onHover = (_, index) => scatter.hover(index ?? -1);
  const entry = (name, place) =>
    element(
      "li",
      {},
      element(
        "button",
        {
          "aria-pressed": place === chosen,
          onclick: () => onChoose(place === chosen ? null : String(place)),
        },
        element("span", { class: "swatch", style: { background: `var(--${inks[place]})` } }),
        wordLabel(name),
        figure(whole(sizes[place])),
      ),
      place === chosen && box("members", wordList(records(place), onPick, { onHover })),
    );
  const rows = () => [
    [...scatter.identity.columns, "group"],
    ...names.flatMap((name, place) =>
      chosen < 0 || place === chosen
        ? records(place).map(({ index }) => [...scatter.identity.of(index), name])
        : [],
    ),
  ];
  return [
    caption(title, names[chosen] ?? title.toLowerCase(), rows),
    element("ul", { class: "list legend" }, names.map(entry)),
    note(`Choose one to list its ${noun}s and zoom to them.`),
  ];
}

// The map's groups of words, their colours, and the legend.

import { ask } from "./api.js";
import { element, note } from "./dom.js";
import { compact, whole } from "./format.js";
import { figure, problem, wordLabel } from "./lists.js";

const BANDS = 6;
const TITLES = { cluster: "Clusters", frequency: "Frequency", label: "Labels" };

/** Resolves to `names`, their `inks`, and each word's place among them in `members`, or -1. */
export async function loadGroups(by, map, question) {
  if (by === "frequency") return frequencyBands(map);
  const groups = await ask("groups", { ...question, by });
  return { ...groups, inks: groups.names?.map((_, place) => `group-${place}`) };
}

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
      : `rank ${whole(-top)} to ${whole(-floor)}`;
  };
  return {
    names: floors.map(name),
    inks: floors.map((_, band) => `ramp-${band}`),
    members: values.map((value) => floors.findIndex((floor) => value >= floor)),
  };
}

/** Words in no group, or outside the `chosen` one, fade. */
export function paint(scatter, { inks, members }, chosen) {
  scatter.inks = [...inks, "faint"];
  const isFaded = (group) => group < 0 || (chosen >= 0 && group !== chosen);
  scatter.shades = Uint8Array.from(members, (group) => (isFaded(group) ? inks.length : group));
  scatter.namesFaded = chosen < 0;
  scatter.redraw();
}

export function legend(by, groups, chosen, onChoose) {
  if (groups.error) return problem(groups);
  const sizes = groups.names.map(() => 0);
  for (const group of groups.members) if (group >= 0) sizes[group]++;
  const entry = (name, place) =>
    element(
      "button",
      {
        "aria-pressed": place === chosen,
        onclick: () => onChoose(place === chosen ? null : String(place)),
      },
      element("span", { class: "swatch", style: { background: `var(--${groups.inks[place]})` } }),
      wordLabel(name),
      figure(whole(sizes[place])),
    );
  return [
    element("h3", {}, TITLES[by]),
    element(
      "ul",
      { class: "list legend" },
      groups.names.map((...named) => element("li", {}, entry(...named))),
    ),
    note("Choose one to see it alone."),
  ];
}

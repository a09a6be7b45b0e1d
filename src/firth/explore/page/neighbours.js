// The map's panel about the chosen word.

import { ask } from "./api.js";
import { element, note } from "./dom.js";
import { counted, visible, whole } from "./format.js";
import { problem, wordList } from "./lists.js";

export const NEIGHBOURS = 15;

/** A word's neighbours among all words, and as `onMap` those among the words of a map. */
export async function loadNeighbours({ size, ...question }) {
  const asked = { ...question, k: NEIGHBOURS };
  const [answer, onMap] = await Promise.all([
    ask("neighbours", asked),
    ask("neighbours", { ...asked, size }),
  ]);
  return { ...answer, onMap: onMap.neighbours ?? [] };
}

export function wordFacts({ id, count }) {
  if (id === null) return "Not in the vocabulary: its vector comes from its character n-grams.";
  return `Rank ${whole(id + 1)}${count == null ? "" : ` · ${counted(count, "use")}`}`;
}

/** `places` has the index of each word on the map. */
export function neighbourPanel(answer, model, places, { onChoose, onHover }) {
  if (!answer) {
    return [
      element("h1", {}, counted(model.words, "word")),
      note(
        "Click a dot, or press ",
        element("kbd", {}, "/"),
        " to search. Drag to move, and scroll to zoom.",
      ),
    ];
  }
  if (answer.error) return problem(answer, onChoose);
  const classOf = (word) => (places.has(word) ? null : "dimmed");
  const anyAbsent = answer.neighbours.some(({ word }) => !places.has(word));
  return [
    element("h1", { dir: "auto" }, visible(answer.word)),
    note(wordFacts(answer), answer.id !== null && !places.has(answer.word) && " · not on this map"),
    element("h3", {}, `Nearest by cosine, in all ${counted(model.dim, "dimension")}`),
    answer.neighbours.length
      ? wordList(answer.neighbours, onChoose, { classOf, onHover })
      : note("There is no other word."),
    anyAbsent && note("Grey words are too rare for this map, which marks the nearest that it has."),
  ];
}

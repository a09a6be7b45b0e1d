// The map's panel about the chosen word.

import { ask } from "./api.js";
import { element, note } from "./dom.js";
import { counted, visible, whole } from "./format.js";
import { caption, guessed, problem, scoreRows, wordList } from "./lists.js";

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

/** Without counts, the order of a file's words need not be that of their frequency. */
export function wordFacts(answer, onCorrect, more) {
  const { id, count } = answer;
  if (id === null) return guessed(answer, onCorrect);
  const place = whole(id + 1);
  return note(
    count == null ? `Word ${place} of the file` : `Rank ${place} · ${counted(count, "use")}`,
    more,
  );
}

/** `places` has the index of each word on the map. */
export function neighbourPanel(answer, model, places, { onChoose, onHover }) {
  if (!answer) {
    return [
      element("h1", {}, counted(model.words, "word")),
      note(
        "Click a word, or press ",
        element("kbd", {}, "/"),
        " to search. Drag to move, and scroll to zoom.",
      ),
    ];
  }
  if (answer.error) return problem(answer, onChoose);
  const { word, neighbours, isAmongMapped } = answer;
  const classOf = (word) => (places.has(word) ? null : "dimmed");
  const anyAbsent = neighbours.some(({ word }) => !places.has(word));
  return [
    element("h1", { dir: "auto" }, visible(word)),
    wordFacts(answer, onChoose, !places.has(word) && " · not on this map"),
    caption(
      isAmongMapped
        ? "Nearest on this map, by cosine"
        : `By cosine, in ${counted(model.dim, "dimension")}`,
      `neighbours of ${word}`,
      scoreRows(neighbours, "cosine"),
    ),
    neighbours.length
      ? wordList(neighbours, onChoose, { classOf, onHover })
      : note("There is no other word."),
    anyAbsent && note("Grey words are not on this map, which marks the nearest that it has."),
  ];
}

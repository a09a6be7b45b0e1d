// Pieces of words, and how a tokenizer arrives at them.

import { box, element, note } from "./dom.js";
import { visible, whole } from "./format.js";
import { figure, problem } from "./lists.js";

export const piece = (text, properties = {}, ...more) =>
  element("bdi", { class: "piece", ...properties }, visible(text), more);

export function explanation({ error, pieces, merges, alternatives }) {
  if (error) return problem({ error });
  if (merges) {
    return [
      note("Each step joins the pair that was learned earliest."),
      box("steps", merges.map(mergeStep(merges))),
    ];
  }
  if (alternatives) {
    const split = (way) => [
      box(
        "pieces",
        way.pieces.map((text) => piece(text)),
      ),
      figure(way.score.toFixed(2)),
    ];
    return [
      note("The likeliest splits, with the logarithms of their probabilities."),
      box("steps", alternatives.map(split)),
    ];
  }
  return [
    note("The longest piece that fits is taken, from the left."),
    box(
      "pieces",
      pieces.map((text) => piece(text)),
    ),
  ];
}

const mergeStep =
  (merges) =>
  ({ pieces, rank }, step) => {
    const joined = step ? pieces.findIndex((text, i) => text !== merges[step - 1].pieces[i]) : -1;
    return [
      box(
        "pieces",
        pieces.map((text, i) => piece(text, i === joined ? { class: "piece new" } : {})),
      ),
      figure(step ? `merge ${whole(rank + 1)}` : "start"),
    ];
  };

// Pieces of words, and how a tokenizer arrives at them.

import { box, element, note } from "./dom.js";
import { decimal, visible, whole } from "./format.js";
import { figure, problem } from "./lists.js";
import { takeAway } from "./takeaway.js";

const MOVES = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

/**
 * A text's pieces, as { label, ids, at, lost }. Tab stops at one, and the arrow keys go to the
 * others, since there may be thousands.
 */
export function pieceButtons(chips, onChoose) {
  const buttons = chips.map(({ label, ids, at, lost }, place) =>
    element(
      "button",
      {
        class: lost === null ? "piece" : "piece unknown",
        title: lost && `No piece covers ${visible(lost)}`,
        tabindex: place ? -1 : 0,
        onclick: () => at !== null && onChoose(at),
        onfocus: () => moveStop(place),
      },
      element("bdi", {}, visible(label)),
      element("small", {}, ids.join(" ")),
    ),
  );
  let stop = 0;
  function moveStop(place) {
    buttons[stop].tabIndex = -1;
    buttons[(stop = place)].tabIndex = 0;
  }
  function onkeydown(event) {
    if (!(event.key in MOVES) || event.altKey || event.metaKey) return;
    event.preventDefault();
    buttons[Math.min(Math.max(stop + MOVES[event.key], 0), buttons.length - 1)].focus();
  }
  const label = "Pieces. The arrow keys move, and Enter explains a word.";
  const properties = { class: "pieces tinted", role: "toolbar", "aria-label": label, onkeydown };
  return element("div", properties, buttons);
}

export function explanation({ name, kind }, { error, word, pieces, merges, alternatives }) {
  const title = element("h2", {}, name);
  if (error) return [title, problem({ error })];
  const table = (text, header, steps) => {
    const rows = () => [header, ...steps.map(({ pieces, value }) => [pieces.join(" "), value])];
    return [
      box("caption", title, takeAway(`splits of ${word}`, rows)),
      note(text),
      box(
        "steps",
        steps.map(({ pieces, joined, label }) => [pieceRow(pieces, joined), figure(label)]),
      ),
    ];
  };
  if (merges) {
    const step = ({ pieces, rank }, place) => ({
      pieces,
      joined: place ? pieces.findIndex((text, i) => text !== merges[place - 1].pieces[i]) : -1,
      value: place ? rank + 1 : null,
      label: place ? `merge ${whole(rank + 1)}` : "start",
    });
    const text = "Each step joins the pair that was learned earliest.";
    return table(text, ["pieces", "merge"], merges.map(step));
  }
  if (alternatives) {
    const split = ({ pieces, score }) => ({ pieces, value: score, label: decimal(score, 2) });
    const text = "The likeliest splits, with the logarithms of their probabilities.";
    return table(text, ["pieces", "log probability"], alternatives.map(split));
  }
  let text = pieces.length > 1 ? "" : "The vocabulary has it as it stands.";
  if (kind === "WordPiece") text = "The longest piece that fits is taken, from the left.";
  if (kind === "WordLevel") text = "A word is one piece, or is unknown.";
  return [title, note(pieces.length ? text : "There is no word here."), pieceRow(pieces)];
}

function pieceRow(pieces, joined) {
  const piece = (text, i) =>
    element("bdi", { class: i === joined ? "piece new" : "piece" }, visible(text));
  return box("pieces", pieces.map(piece));
}

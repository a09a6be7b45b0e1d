// Ranked words, and what is shown in their place when a question has no answer.

import { box, card, element, note } from "./dom.js";
import { decimal, visible, whole } from "./format.js";
import * as state from "./state.js";
import { takeAway } from "./takeaway.js";

const PAGE = 20;

export function bar(share) {
  const width = `${100 * Math.min(Math.max(share, 0), 1)}%`;
  return element("span", { class: "bar" }, element("span", { style: { width } }));
}

export const figure = (text) => element("span", { class: "figure" }, text);
export const wordLabel = (word) => element("bdi", { class: "word", title: word }, visible(word));

/** A list's heading, with buttons that take its `rows()` away under this `name`. */
export const caption = (title, name, rows) =>
  box("caption", element("h3", {}, title), takeAway(name, rows));

/** The rows of ranked words, for `caption`. */
export const scoreRows = (records, scoreName) => () => [
  ["word", scoreName],
  ...records.map(({ word, score }) => [word, score]),
];

/**
 * With `onChoose` the rows are buttons. `classOf` gives a word's row a class, and `onHover` gets
 * the word under the pointer, or null.
 */
export function wordList(records, onChoose, { classOf, onHover } = {}) {
  const most = records.reduce((most, { score = 0 }) => Math.max(most, Math.abs(score)), 1);
  const row = ({ word, score, index }) =>
    element(
      onChoose ? "button" : "div",
      {
        class: classOf?.(word),
        onclick: () => onChoose?.(word, index),
        onpointerenter: () => onHover?.(word, index),
        onpointerleave: () => onHover?.(null),
        onfocus: () => onHover?.(word, index),
        onblur: () => onHover?.(null),
      },
      wordLabel(word),
      score !== undefined && [bar(Math.abs(score) / most), figure(decimal(score, 3))],
    );
  return pagedList("list words", records, row);
}

/** The first items, and a button that doubles their number. */
function pagedList(kind, items, row) {
  const list = element("ol", { class: kind });
  const more = element("button", {
    class: "link more",
    onclick: () => extend().firstChild.focus(),
  });
  function extend() {
    const shown = list.childElementCount;
    const added = items.slice(shown, Math.max(2 * shown, PAGE));
    list.append(...added.map((item) => element("li", {}, row(item))));
    more.hidden = list.childElementCount === items.length;
    more.textContent = `More (${whole(items.length - list.childElementCount)})`;
    return list.children[shown];
  }
  extend();
  return [list, more];
}

/** An answer's error. `onCorrect` gets the spelling that the user chooses, and the one it replaces. */
export function problem({ error, word, suggestions = [] }, onCorrect) {
  const isCorrectable = onCorrect && suggestions.length > 0;
  const text = isCorrectable ? error.replace(/; did you mean .*$/s, "") : error;
  const offer = (spelling) =>
    element(
      "button",
      { class: "link", onclick: () => onCorrect(spelling, word) },
      visible(spelling),
    );
  return element(
    "p",
    { class: "problem", role: "alert" },
    `${text.replace(/^(the|this|an?) /, (start) => start[0].toUpperCase() + start.slice(1))}.`,
    isCorrectable && [" Did you mean:", suggestions.map(offer)],
  );
}

/** In the place of a view, when the address's `name` is not among those `loaded`. */
export function notLoaded(name, loaded) {
  const offer = (model) =>
    element("li", {}, element("a", { class: "link", href: state.link({ [name]: model }) }, model));
  return card(
    problem({ error: `this address names ${state.get(name)}, which is not loaded` }),
    note("Start the explorer with it, or choose one of these:"),
    element("ul", {}, loaded.map(offer)),
  );
}

/** The notice about a word that the model has not seen, and still answers for. */
export function guessed({ word, suggestions }, onCorrect) {
  const error = `'${visible(word)}' is not in the vocabulary, so its vector is a guess from its spelling`;
  return problem({ error, word, suggestions }, onCorrect);
}

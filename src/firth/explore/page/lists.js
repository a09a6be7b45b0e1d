// Ranked words, and what is shown in their place when a question has no answer.

import { element } from "./dom.js";
import { visible } from "./format.js";

export function bar(share) {
  const width = `${100 * Math.min(Math.max(share, 0), 1)}%`;
  return element("span", { class: "bar" }, element("span", { style: { width } }));
}

export const figure = (text) => element("span", { class: "figure" }, text);
export const wordLabel = (word) => element("bdi", { class: "word", title: word }, visible(word));

/** `classOf` gives a word's row a class, and `onHover` gets the word under the pointer, or null. */
export function wordList(records, onChoose, { classOf, onHover } = {}) {
  const most = Math.max(1, ...records.map(({ score }) => score));
  const row = ({ word, score }) =>
    element(
      "button",
      {
        class: classOf?.(word),
        onclick: () => onChoose(word),
        onpointerenter: () => onHover?.(word),
        onpointerleave: () => onHover?.(null),
        onfocus: () => onHover?.(word),
        onblur: () => onHover?.(null),
      },
      wordLabel(word),
      bar(score / most),
      figure(score.toFixed(3)),
    );
  return element(
    "ol",
    { class: "list words" },
    records.map((record) => element("li", {}, row(record))),
  );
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
    `${text.replace(/^(the|an?) /, (article) => article[0].toUpperCase() + article.slice(1))}.`,
    isCorrectable && [" Did you mean:", suggestions.map(offer)],
  );
}

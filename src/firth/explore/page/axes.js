// Words placed on axes that run between other words.

import { ask, follow } from "./api.js";
import { HOME } from "./camera.js";
import { box, element, fill, note } from "./dom.js";
import { counted, visible, wordsOf } from "./format.js";
import { problem, wordList } from "./lists.js";
import { Scatter } from "./scatter.js";
import { line } from "./shapes.js";
import * as state from "./state.js";
import { wordbox } from "./wordbox.js";

const FIELDS = {
  left: "Left",
  right: "Right",
  bottom: "Bottom",
  top: "Top",
  words: "Words to place",
};
const LISTED = 8;

export function axesView() {
  const showOnMap = (word) => word && state.set({ view: "map", word, at: null });
  const scatter = new Scatter("Words on the axes", {
    onPick: showOnMap,
    stretch: true,
    margin: 64,
  });
  const boxes = Object.fromEntries(
    Object.entries(FIELDS).map(([name, title]) => {
      const options = {
        several: true,
        placeholder: name === "words" ? "the most frequent, or type your own" : title,
      };
      return [name, wordbox(title, (text) => state.set({ ...texts, [name]: text }), options)];
    }),
  );
  const poles = ["left", "right", "bottom", "top"].map((side) =>
    element("span", { class: `pole ${side}` }),
  );
  const panel = element("section", { "aria-live": "polite" });
  scatter.node.append(...poles);
  scatter.overlays.push(...poles);
  let texts, hasHeight;

  const load = follow(
    (asked) => (asked.left.length && asked.right.length ? ask("axes", asked) : null),
    show,
  );

  function show(answer, asked) {
    scatter.flyTo(HOME);
    if (!answer || answer.error) {
      scatter.setPoints([], [[], []]);
      poles.forEach((pole) => fill(pole));
      const hint = note(
        "Give a word, or several, for each end of an axis: he against she, or poor against rich.",
      );
      return fill(panel, answer ? problem(answer, correct) : [element("h1", {}, "Axes"), hint]);
    }
    hasHeight = "y" in answer;
    const { words, x, y = answer.ids.map((id) => -Math.sqrt(id)), unknown } = answer;
    const names = ["left", "right", "bottom", "top"].map((side) =>
      asked[side].map(visible).join(", "),
    );
    const ends = hasHeight ? names : [names[0], names[1], "rare", "frequent"];
    poles.forEach((pole, i) => fill(pole, ends[i]));
    scatter.setPoints(words, [x, y]);
    const reach = (i) => Math.hypot(x[i], hasHeight ? y[i] : 0);
    scatter.order = words.map((_, i) => i).sort((i, j) => reach(j) - reach(i));
    scatter.inks = ["cloud", "faint"];
    if (asked.words.length)
      scatter.marks = scatter.order.map((index) => ({ index, kind: "marked", ink: "accent" }));

    const own = new Set([...asked.left, ...asked.right, ...asked.bottom, ...asked.top]);
    const onHover = (word) => scatter.hover(words.indexOf(word));
    const towards = (name, column, sign) => {
      const records = words.map((word, i) => ({ word, score: sign * column[i] }));
      const leaning = records.filter(({ word, score }) => score > 0 && !own.has(word));
      const list = wordList(leaning.sort((a, b) => b.score - a.score).slice(0, LISTED), showOnMap, {
        onHover,
      });
      return element(
        "div",
        {},
        element("h3", {}, `Towards ${name}`),
        leaning.length ? list : note("No word"),
      );
    };
    fill(
      panel,
      element("h1", {}, counted(words.length, "word")),
      note("A word's place is its cosine to the line from one end of an axis to the other."),
      unknown.length > 0 &&
        problem({ error: `the model lacks ${unknown.map(visible).join(", ")}` }),
      box("pair", towards(names[0], x, -1), towards(names[1], x, 1)),
      hasHeight && box("pair", towards(names[2], y, -1), towards(names[3], y, 1)),
    );
  }

  function correct(spelling, typed) {
    const corrected = (text) =>
      wordsOf(text)
        .map((word) => (word === typed ? spelling : word))
        .join(" ");
    state.set(mapped(texts, corrected));
  }

  scatter.decorate = (context) => {
    if (!scatter.words.length) return;
    const [x, y] = scatter.origin;
    const { clientWidth: width, clientHeight: height } = scatter.canvas;
    const style = { ink: "muted", opacity: 0.45 };
    line(context, [x, 0], [x, height], style);
    if (hasHeight) line(context, [0, y], [width, y], style);
    // The names of the ends follow their lines, as far as the corners allow.
    const along = (place, size, extent) =>
      `${Math.min(Math.max(place, size / 4), size * 0.75) - extent / 2}px`;
    for (const pole of poles.slice(0, 2))
      pole.style.top = along(hasHeight ? y : height / 2, height, pole.offsetHeight);
    for (const pole of poles.slice(2)) pole.style.left = along(x, width, pole.offsetWidth);
  };

  function update(model) {
    texts = Object.fromEntries(
      Object.keys(FIELDS).map((name, i) => [name, state.get(name, model.examples.axes?.[i])]),
    );
    for (const name in boxes) boxes[name].update(model.name, texts[name]);
    load({ model: model.name, ...mapped(texts, wordsOf) });
  }

  const toolbar = box(
    "toolbar",
    box("row wide", "Across", boxes.left.node, "to", boxes.right.node),
    box("row wide", "Up", boxes.bottom.node, "to", boxes.top.node),
    box("row grow", "Words", boxes.words.node),
  );
  return {
    node: box("view", toolbar, box("split", scatter.node, element("aside", {}, panel))),
    update,
  };
}

function mapped(object, change) {
  return Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));
}

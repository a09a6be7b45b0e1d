// Words placed on axes that run between other words.

import { ask, follow } from "./api.js";
import { box, element, fill, note } from "./dom.js";
import { counted, entriesOf, signed, visible, withWordReplaced } from "./format.js";
import { caption, problem, scoreRows, wordList } from "./lists.js";
import { showOnMap } from "./map.js";
import { Scatter } from "./scatter.js";
import { line, write } from "./shapes.js";
import * as state from "./state.js";
import { wordbox } from "./wordbox.js";

const FIELDS = {
  left: "Left",
  right: "Right",
  bottom: "Bottom",
  top: "Top",
  words: "Words to place",
};
const SIDES = ["left", "right", "bottom", "top"];
const EXPLANATION =
  "A word's place is its cosine to the line from one end of an axis to the other.";

export function axesView() {
  const scatter = new Scatter("Words on the axes", {
    cameraName: "axesAt",
    onPick: showOnMap,
    describe: () => ({
      title: `Axes of ${model.name}`,
      caption: EXPLANATION,
      axes: [0, 2].map((low) => ({
        title: `← ${ends[low]}      ${ends[low + 1]} →`,
        hasScale: low === 0 || hasHeight,
      })),
      columns: [0, 2].slice(0, hasHeight ? 2 : 1).map((low) => `${ends[low]} to ${ends[low + 1]}`),
    }),
    stretch: true,
    margin: 64,
  });
  const change = (changes) => state.set({ ...texts, ...changes, axesAt: null });
  const boxes = mapped(FIELDS, (title, name) => {
    const placeholder = name === "words" ? "the first 5,000, or type your own" : title;
    return wordbox(title, (text) => change({ [name]: text }), { several: true, placeholder });
  });
  const poles = SIDES.map((side) => element("span", { class: `pole ${side}` }));
  const panel = element("section", { "aria-live": "polite" });
  scatter.node.append(...poles);
  scatter.overlays.push(...poles);
  let model, texts, ends, hasHeight;

  const load = follow(
    (asked) => (asked.left.length && asked.right.length ? ask("axes", asked) : null),
    show,
  );
  const correct = (spelling, typed) =>
    change(mapped(texts, (text) => withWordReplaced(text, typed, spelling)));

  function show(answer, asked) {
    if (!answer || answer.error) {
      scatter.setPoints([], [[], []]);
      poles.forEach((pole) => fill(pole));
      const hint = note(
        "Give a word, or several, for each end of an axis: he against she, or poor against rich.",
      );
      return fill(panel, answer ? problem(answer, correct) : [element("h1", {}, "Axes"), hint]);
    }
    hasHeight = "y" in answer;
    const { words, x, y = answer.ids.map((id) => -Math.sqrt(id)) } = answer;
    ends = SIDES.map((side) => answer.ends[side].map(visible).join(", "));
    if (!hasHeight) {
      ends.splice(
        2,
        2,
        ...(model.counted ? ["rare", "frequent"] : ["late in file", "early in file"]),
      );
    }
    poles.forEach((pole, i) => fill(pole, ends[i]));
    scatter.setPoints(words, [x, y], [true, hasHeight]);
    const reach = (i) => Math.hypot(x[i], hasHeight ? y[i] : 0);
    scatter.order = words.map((_, i) => i).sort((i, j) => reach(j) - reach(i));
    scatter.inks = ["cloud", "faint"];
    if (asked.words.length)
      scatter.marks = scatter.order.map((index) => ({ index, kind: "marked", ink: "accent" }));

    // The ends would head their own lists, unless the user has asked where they lie.
    const own = new Set(asked.words.length ? [] : Object.values(answer.ends).flat());
    const onHover = (word) => scatter.hover(words.indexOf(word));
    const towards = (end, column, sign) => {
      const records = words
        .map((word, i) => ({ word, score: column[i] }))
        .filter(({ word, score }) => (sign < 0 ? score < 0 : score >= 0) && !own.has(word))
        .sort((a, b) => sign * (b.score - a.score));
      return element(
        "div",
        {},
        caption(`Towards ${end}`, `words towards ${end}`, scoreRows(records, "cosine")),
        records.length ? wordList(records, showOnMap, { onHover }) : note("No word"),
      );
    };
    fill(
      panel,
      element("h1", {}, counted(words.length, "word")),
      note(EXPLANATION),
      lacking(answer.unseen, correct),
      answer.divided.map((phrase) =>
        problem({
          error: `the model has no phrase '${visible(phrase)}', so its words count apart`,
        }),
      ),
      box("pair", towards(ends[0], x, -1), towards(ends[1], x, 1)),
      hasHeight && box("pair", towards(ends[2], y, -1), towards(ends[3], y, 1)),
    );
  }

  scatter.decorate = (context, labels, isFigure) => {
    if (!scatter.words.length) return;
    const { clientWidth: width, clientHeight: height } = scatter.canvas;
    const rule = (value) => ({ ink: "muted", opacity: value ? 0.12 : 0.6 });
    const number = (value, at, align) =>
      isFigure || labels.keepBox(write(context, signed(value), at, { align, size: 11 }));
    for (const { value, pixel } of scatter.ticks(0)) {
      line(context, [pixel, 0], [pixel, height - (isFigure ? 0 : 20)], rule(value));
      if (pixel > 18 && pixel < width - 18) number(value, [pixel, height - 10], "center");
    }
    for (const { value, pixel } of hasHeight ? scatter.ticks(1) : []) {
      line(context, [0, pixel], [width, pixel], rule(value));
      if (value && pixel > 16 && pixel < height - 20) number(value, [4, pixel - 7], "left");
    }
    // The names of the ends follow their lines, as far as the corners allow.
    const [x, y] = scatter.origin;
    const along = (place, size, extent) =>
      `${Math.min(Math.max(place, size / 4), size * 0.75) - extent / 2}px`;
    for (const pole of poles.slice(0, 2))
      pole.style.top = along(hasHeight ? y : height / 2, height, pole.offsetHeight);
    for (const pole of poles.slice(2)) pole.style.left = along(x, width, pole.offsetWidth);
  };

  function update(shown) {
    model = shown;
    texts = Object.fromEntries(
      Object.keys(FIELDS).map((name, i) => [name, state.get(name, model.examples.axes?.[i])]),
    );
    for (const name in boxes) boxes[name].update(model.name, texts[name]);
    load({ model: model.name, ...mapped(texts, entriesOf) });
    scatter.aim();
  }

  const toolbar = box(
    "toolbar",
    box("row wide", "Across", boxes.left.node, "to", boxes.right.node),
    box("row wide", "Up", boxes.bottom.node, "to", boxes.top.node),
    box("row grow", "Words", boxes.words.node),
  );
  return {
    node: box("view", toolbar, box("split broad", scatter.node, element("aside", {}, panel))),
    update,
  };
}

/** A notice for each word that may be mistyped, and one for all the others. */
function lacking(unseen, correct) {
  const { true: mistyped = [], false: others = [] } = Object.groupBy(
    unseen,
    ({ suggestions }) => suggestions.length > 0,
  );
  const error = (records) =>
    `the model lacks ${records.map(({ word }) => visible(word)).join(", ")}`;
  return [
    mistyped.map((record) => problem({ ...record, error: error([record]) }, correct)),
    others.length > 0 && problem({ error: error(others) }),
  ];
}

function mapped(object, change) {
  return Object.fromEntries(
    Object.entries(object).map(([name, value]) => [name, change(value, name)]),
  );
}

// A is to B as C is to what?

import { ask, follow } from "./api.js";
import { HOME } from "./camera.js";
import { labelled, menu } from "./controls.js";
import { box, element, fill, note } from "./dom.js";
import { visible } from "./format.js";
import { problem, wordList } from "./lists.js";
import { Scatter } from "./scatter.js";
import { arrow, line } from "./shapes.js";
import * as state from "./state.js";
import { wordbox } from "./wordbox.js";

const TERMS = ["a", "b", "c"];
const METHODS = [
  ["3cosadd", "3CosAdd"],
  ["3cosmul", "3CosMul"],
  ["direction", "Direction"],
];
const CORNERS = ["accent", "warm"].flatMap((ink) => [
  { kind: "tail", ink },
  { kind: "chosen", ink },
]);

export function analogyView() {
  const showOnMap = (word) => word && state.set({ view: "map", word, at: null });
  const scatter = new Scatter("Plot of the analogy", { onPick: showOnMap, margin: 110 });
  const boxes = TERMS.map((name) =>
    wordbox(`Word ${name.toUpperCase()}`, (word) => state.set({ ...terms, [name]: word })),
  );
  const methods = menu("Method", (method) => state.set({ method }));
  const panel = element("section", { "aria-live": "polite" });
  let terms;

  const load = follow(
    (asked) => (TERMS.every((name) => asked[name]) ? ask("analogy", asked) : null),
    show,
  );

  function show(answer, { a, b, c }) {
    scatter.flyTo(HOME);
    if (!answer || answer.error) {
      scatter.setPoints([], [[], []]);
      fill(scatter.status);
      const hint = [
        element("h1", {}, "Analogies"),
        note("Give three words, as in: man is to king as woman is to …"),
      ];
      return fill(panel, answer ? problem(answer, correct) : hint);
    }
    const words = [a, b, c, ...answer.answers.map(({ word }) => word)];
    scatter.setPoints(words, [answer.x, answer.y]);
    scatter.marks = words.map((_, index) => ({
      index,
      kind: "marked",
      ink: "muted",
      ...CORNERS[index],
    }));
    fill(
      scatter.status,
      "The plane through the three words. The dashed line repeats the first offset.",
    );
    const onHover = (word) => scatter.hover(words.indexOf(word));
    fill(
      panel,
      note(`${visible(a)} is to ${visible(b)} as ${visible(c)} is to`),
      answer.answers.length
        ? [
            element("h1", {}, visible(words[3])),
            element("h3", {}, "Best answers"),
            wordList(answer.answers, showOnMap, { onHover }),
          ]
        : problem({ error: "the model has no other word to answer with" }),
    );
  }

  function correct(spelling, typed) {
    state.set(
      Object.fromEntries(
        TERMS.map((name) => [name, terms[name] === typed ? spelling : terms[name]]),
      ),
    );
  }

  scatter.decorate = (context) => {
    if (!scatter.words.length) return;
    const [a, b, c, d] = [0, 1, 2, 3].map((index) => scatter.at(index));
    const expected = c.map((start, axis) => start + b[axis] - a[axis]);
    line(context, c, expected, { ink: "accent", width: 1.5, dashes: [5, 5], opacity: 0.6 });
    line(context, a, c, { ink: "faint" });
    line(context, b, expected, { ink: "faint" });
    arrow(context, a, b, { ink: "accent" });
    if (scatter.words.length > 3) arrow(context, c, d, { ink: "warm" });
  };

  function update(model) {
    terms = Object.fromEntries(
      TERMS.map((name, i) => [name, state.get(name, model.examples.analogy?.[i])]),
    );
    const method = state.choice(
      "method",
      METHODS.map(([name]) => name),
    );
    boxes.forEach((field, i) => field.update(model.name, terms[TERMS[i]]));
    methods.update(METHODS, method);
    load({ model: model.name, ...terms, method, k: 10 });
  }

  const [a, b, c] = boxes.map(({ node }) => node);
  const toolbar = box(
    "toolbar",
    box("row wide", a, "is to", b, "as", c, "is to ?"),
    labelled("Method", methods),
  );
  return {
    node: box("view", toolbar, box("split", scatter.node, element("aside", {}, panel))),
    update,
  };
}

// A is to B as C is to what?

import { ask, follow } from "./api.js";
import { labelled, menu } from "./controls.js";
import { box, element, fill, note } from "./dom.js";
import { visible } from "./format.js";
import { caption, guessed, problem, scoreRows, wordList } from "./lists.js";
import { showOnMap } from "./map.js";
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
  const scatter = new Scatter("Plot of the analogy", {
    cameraName: "analogyAt",
    onPick: showOnMap,
    describe,
    margin: 110,
  });
  const change = (changes) => state.set({ ...terms, ...changes, analogyAt: null });
  const boxes = TERMS.map((name) =>
    wordbox(`Word ${name.toUpperCase()}`, (word) => change({ [name]: word })),
  );
  const methods = menu("Method", (method) => state.set({ method }));
  const panel = element("section", { "aria-live": "polite" });
  let terms;

  const load = follow(
    (asked) => (TERMS.every((name) => asked[name]) ? ask("analogy", asked) : null),
    show,
  );

  function show(answer, { a, b, c }) {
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
      answer.unseen.map((record) => guessed(record, correct)),
      note(question()),
      answer.answers.length
        ? [
            element("h1", {}, visible(words[3])),
            caption("Best answers", question(), scoreRows(answer.answers, "score")),
            wordList(answer.answers, showOnMap, { onHover }),
          ]
        : problem({ error: "the model has no other word to answer with" }),
    );
  }

  function question() {
    const [a, b, c] = scatter.words.map(visible);
    return `${a} is to ${b} as ${c} is to`;
  }

  function describe() {
    const [a, b, c, answer = "?"] = scatter.words;
    const titles = [`Along the offset from ${visible(a)} to ${visible(b)}`, "Across it"];
    return {
      title: `${question()} ${visible(answer)}`,
      axes: titles.map((title) => ({ title, hasScale: true })),
      legend: [
        { name: `${a} to ${b}`, ink: "accent" },
        { name: `${c} to ${answer}`, ink: "warm" },
        { name: "other answers", ink: "muted" },
      ],
    };
  }

  function correct(spelling, typed) {
    change(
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
    const method = state.option("method", METHODS);
    boxes.forEach((field, i) => field.update(model.name, terms[TERMS[i]]));
    methods.update(METHODS, method);
    load({ model: model.name, ...terms, method, k: 10 });
    scatter.aim();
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

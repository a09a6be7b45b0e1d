// How a model was made.

import { ask, follow } from "./api.js";
import { lineChart, saveChart } from "./chart.js";
import { box, card, element, fill, note } from "./dom.js";
import { visible, whole } from "./format.js";
import { problem } from "./lists.js";
import { smallButton, takeAway } from "./takeaway.js";

export function aboutView() {
  const node = box("sheet");
  const load = follow(
    (asked) => ask("about", asked),
    (about) => fill(node, about.error ? problem(about) : cards(about)),
  );
  return { node: box("view", node), update: (model) => load({ model: model.name }) };
}

function cards(about) {
  const { name, method, words, dim, corpus, precision, ngrams, settings, losses, zipf } = about;
  const facts = {
    Method: method,
    Words: words,
    Dimensions: dim,
    "Character n-grams": ngrams,
    "Tokens read": corpus?.tokens,
    Documents: corpus?.documents,
    Precision: precision,
  };
  const absent = (title, what) =>
    card(element("h2", {}, title), note(`This model's file holds no ${what}.`));
  const settingRows = () => [
    ["setting", "value"],
    ...Object.entries(settings).map(([name, value]) => [
      name,
      typeof value === "string" ? value : JSON.stringify(value),
    ]),
  ];
  return [
    box(
      "cards",
      card(
        element("h1", {}, name),
        terms(
          "facts",
          Object.entries(facts).filter(([, v]) => v != null),
        ),
      ),
    ),
    box(
      "cards",
      losses?.length ? lossCard(name, losses) : absent("Loss", "losses"),
      zipf ? zipfCard(name, zipf) : absent("Word frequencies", "word counts"),
    ),
    settings
      ? card(
          box(
            "caption",
            element("h2", {}, "Settings"),
            takeAway(`settings of ${name}`, settingRows),
          ),
          terms("settings", Object.entries(settings)),
        )
      : absent("Settings", "settings"),
  ];
}

function terms(kind, entries) {
  const text = (value) => {
    if (Number.isInteger(value)) return whole(value);
    return typeof value === "string" ? value : value === null ? "none" : JSON.stringify(value);
  };
  const entry = ([name, value]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, text(value)));
  return element("dl", { class: kind }, entries.map(entry));
}

function lossCard(model, losses) {
  const line = {
    name: "Loss by epoch",
    xTitle: "Epoch",
    yTitle: "Loss",
    x: losses.map((_, i) => i + 1),
    y: losses,
  };
  const caption = `The mean loss of each epoch. The last is ${losses.at(-1).toPrecision(4)}.`;
  const rows = () => [["epoch", "loss"], ...losses.map((loss, i) => [i + 1, loss])];
  return chartCard("Loss", model, caption, line, rows);
}

function zipfCard(model, { ranks, counts, words }) {
  const marked = [1, 10, 100, 1000, 10_000].filter((rank) => rank === 1 || rank * 4 < ranks.at(-1));
  const marks = marked
    .map((rank) => ranks.findIndex((r) => r >= rank))
    .map((i) => [i, visible(words[i])]);
  const end = Math.min(ranks.at(-1), counts[0] / counts.at(-1));
  const guide = [
    [1, end],
    [counts[0], counts[0] / end],
  ];
  const line = {
    name: "Count by rank",
    xTitle: "Rank",
    yTitle: "Uses",
    x: ranks,
    y: counts,
    isLog: true,
    guide,
    marks,
  };
  const caption = "Uses against rank. Zipf's law, dashed, has uses fall as 1 / rank.";
  const rows = () => [["rank", "word", "uses"], ...ranks.map((r, i) => [r, words[i], counts[i]])];
  return chartCard("Word frequencies", model, caption, line, rows);
}

/** The chart is drawn for the width that it has, so that its text keeps its size. */
function chartCard(title, model, caption, line, rows) {
  const frame = element("div", { style: { height: "270px" } });
  const draw = () => frame.clientWidth && fill(frame, lineChart(frame.clientWidth, line));
  new ResizeObserver(draw).observe(frame);
  const name = `${title} of ${model}`;
  const buttons = takeAway(name, rows);
  buttons.append(
    smallButton("SVG", `Save ${name} as a figure`, () => {
      draw(); // On a busy machine, a click can come before the observer's first call.
      saveChart(frame.firstChild, name, caption);
    }),
  );
  return card(box("caption", element("h2", {}, title), buttons), note(caption), frame);
}

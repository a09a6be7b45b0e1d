// How a model was made.

import { ask, follow } from "./api.js";
import { lineChart } from "./chart.js";
import { box, card, element, fill, note } from "./dom.js";
import { visible, whole } from "./format.js";
import { problem } from "./lists.js";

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
  const absent = (what) => note(`This model's file holds no ${what}.`);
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
      card(element("h2", {}, "Loss"), losses?.length ? lossChart(losses) : absent("losses")),
      card(element("h2", {}, "Word frequencies"), zipf ? zipfChart(zipf) : absent("word counts")),
    ),
    card(
      element("h2", {}, "Settings"),
      settings ? terms("settings", Object.entries(settings)) : absent("settings"),
    ),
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

function lossChart(losses) {
  const line = {
    name: "Loss by epoch",
    xTitle: "Epoch",
    x: losses.map((_, i) => i + 1),
    y: losses,
  };
  return [
    note(`The mean loss of each epoch. The last is ${losses.at(-1).toPrecision(4)}.`),
    fitting(line),
  ];
}

function zipfChart({ ranks, counts, words }) {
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
    x: ranks,
    y: counts,
    isLog: true,
    guide,
    marks,
  };
  return [note("Uses against rank. Zipf's law, dashed, has uses fall as 1 / rank."), fitting(line)];
}

/** Drawn for the width that it has, so that its text keeps its size. */
function fitting(line) {
  const holder = element("div", { style: { height: "270px" } });
  new ResizeObserver(
    () => holder.clientWidth && fill(holder, lineChart(holder.clientWidth, line)),
  ).observe(holder);
  return holder;
}

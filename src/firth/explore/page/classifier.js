// A typed text's labels, and the words behind them.

import { ask, follow } from "./api.js";
import { field } from "./controls.js";
import { box, card, element, fill, highlighted, note, reveal } from "./dom.js";
import { counted, decimal, visible } from "./format.js";
import { caption, problem, scoreRows, wordList } from "./lists.js";
import * as state from "./state.js";

const [LABELS, FEATURES] = [10, 100];
/** Weights are tinted in proportion to the greatest, or to this, so that slight ones look slight. */
const TELLING_WEIGHT = 1;
const SLIGHT_WEIGHT = 0.02;

export function classifierView() {
  const text = field("textarea", (text) => ({ classify: text || null, label: null }), {
    rows: 4,
    "aria-label": "Text to classify",
  });
  const [hint, labelCard, textCard, featureCard] = [note(), card(), card(), card()];
  let classifier, shouldReveal;

  function choose(label) {
    shouldReveal = true;
    state.set({ label });
  }

  const load = follow(
    async ({ text, label, ...asked }) => {
      const found = text.trim() && (await ask("classify", { ...asked, text, label, k: LABELS }));
      label = found?.label ?? label ?? classifier.labels[0];
      return { found, label, features: await ask("features", { ...asked, label, k: FEATURES }) };
    },
    ({ found, label, features }, { text }) => {
      fill(labelCard, labelList(found?.labels, classifier.labels, label, choose));
      fill(textCard, found && (found.error ? problem(found) : reasons(found, text)));
      fill(featureCard, features.error ? problem(features) : featureList(features, label));
      [textCard.hidden, featureCard.hidden] = [!found, Boolean(found?.error)];
      if (shouldReveal) reveal((found ? textCard : featureCard).firstChild);
      shouldReveal = false;
    },
  );

  function update(shown) {
    classifier = shown;
    const labels = counted(classifier.labels.length, "label");
    fill(
      hint,
      `Type or paste a text, to see the likeliest of ${labels} and the words behind each.`,
    );
    text.update(state.get("classify"));
    load({
      classifier: classifier.name,
      text: state.get("classify"),
      label: state.get("label", null),
    });
  }

  const sheet = box(
    "sheet",
    box("cards", card(text.node, box("heading", hint))),
    box("cards verdict", labelCard, textCard, featureCard),
  );
  return { node: box("view", sheet), update };
}

/** Those that are `ranked` for a text, or else all. */
function labelList(ranked, all, chosen, onChoose) {
  const records =
    ranked?.map(({ label, probability }) => ({ word: label, score: probability })) ??
    all.map((word) => ({ word }));
  const rows = () => [["label", "probability"], ...records.map(({ word, score }) => [word, score])];
  return [
    caption(ranked ? "Likeliest labels" : "Labels", "labels", rows),
    wordList(records, onChoose, { classOf: (label) => (label === chosen ? "marked" : null) }),
  ];
}

function reasons({ label, probability, words }, text) {
  const weights = new Map(words.map(({ text, weight }) => [text, weight]));
  const records = [...weights]
    .map(([word, score]) => ({ word, score }))
    .sort((a, b) => Math.abs(b.score) - Math.abs(a.score));
  const greatest = Math.max(Math.abs(records[0]?.score ?? 0), TELLING_WEIGHT);
  const tinted = (part, place) => {
    const { weight } = words[place];
    const ink = `var(--${weight < 0 ? "warm" : "accent"}) ${(45 * Math.abs(weight)) / greatest}%`;
    const style = { background: `color-mix(in srgb, ${ink}, transparent)` };
    return element("mark", { title: decimal(weight, 3), style }, part);
  };
  const spans = words.map(({ start, end }) => [start, end]);
  return [
    caption(`Why ${visible(label)}`, `words behind ${label}`, scoreRows(records, "weight")),
    box("document", element("p", { dir: "auto", tabindex: 0 }, highlighted(text, spans, tinted))),
    note(
      `Its probability is ${decimal(probability, 3)}. `,
      records.some(({ score }) => Math.abs(score) > SLIGHT_WEIGHT)
        ? "A word's weight is how far the log-odds fall without it: blue speaks for the label, and orange against."
        : "No word of this text has a bearing on that, so it is no more than a guess.",
    ),
    wordList(records, null, { classOf: (word) => (weights.get(word) < 0 ? "against" : null) }),
  ];
}

function featureList({ words }, label) {
  const title = `For ${visible(label)} in any text`;
  return [
    caption(title, `strongest words for ${label}`, scoreRows(words, "weight")),
    words.length ? wordList(words) : note("No single word speaks for it."),
  ];
}

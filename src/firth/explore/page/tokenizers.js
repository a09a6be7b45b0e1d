// A text as each tokenizer cuts it.

import { ask, follow } from "./api.js";
import { segments } from "./controls.js";
import { box, card, element, fill, note } from "./dom.js";
import { explanation, piece } from "./pieces.js";
import { counted } from "./format.js";
import { problem } from "./lists.js";
import * as state from "./state.js";

const EXAMPLE =
  "Tokenizers disagree about unbelievably long words, 3.14159, naïve cafés and x_max += 1.";
const EXAMPLE_WORD = " unbelievably";
const FORMS = [
  ["pieces", "Pieces"],
  ["text", "Text"],
];
const TYPING_PAUSE_MS = 120;

export function tokenizersView({ tokenizers }) {
  if (!tokenizers.length) {
    const command = element(
      "code",
      {},
      "firth explore --tokenizer openai-community/gpt2 --tokenizer my.json",
    );
    const hint = card(
      element("h2", {}, "No tokenizer is loaded"),
      note("Start the explorer with one or more: ", command),
    );
    return { node: box("sheet", hint), update() {} };
  }
  const text = field("textarea", "text", { rows: 3, "aria-label": "Text" });
  const word = field("input", "piece", {
    type: "text",
    maxlength: 100,
    "aria-label": "Word to explain",
  });
  const forms = segments("Show", (show) => state.set({ show }));
  const [results, explanations] = [box("cards"), box("cards")];

  const askEach = (endpoint, asked) =>
    Promise.all(tokenizers.map(({ name }) => ask(endpoint, { ...asked, tokenizer: name })));
  const loadText = follow(
    ({ text }) => askEach("tokenize", { text }),
    (answers, asked) =>
      fill(
        results,
        answers.map((answer, i) => result(tokenizers[i], answer, asked, explain)),
      ),
  );
  const loadWord = follow(
    (asked) => (asked.word ? askEach("explain", asked) : []),
    (answers) =>
      fill(
        explanations,
        answers.map((answer, i) =>
          card(element("h2", {}, tokenizers[i].name), explanation(answer)),
        ),
      ),
  );

  function explain(piece) {
    state.set({ piece });
    word.node.scrollIntoView({ block: "nearest" });
  }

  function update() {
    const form = state.choice(
      "show",
      FORMS.map(([name]) => name),
    );
    forms.update(FORMS, form);
    loadText({ text: text.update(EXAMPLE), form });
    loadWord({ word: word.update(EXAMPLE_WORD), k: 8 });
  }

  const sheet = box(
    "sheet",
    box(
      "cards",
      card(
        text.node,
        box(
          "heading",
          note("Type or paste a text. Click a piece to see how its word is cut."),
          forms.node,
        ),
      ),
    ),
    results,
    box(
      "cards",
      element("label", { class: "row" }, element("h2", {}, "How a word is cut"), word.node),
    ),
    explanations,
  );
  return { node: box("view", sheet), update };
}

/** A field that goes into the URL whenever typing pauses. */
function field(tag, name, properties) {
  let pause = null;
  const commit = () => {
    pause = null;
    state.set({ [name]: node.value }, { replace: true });
  };
  const oninput = () => {
    clearTimeout(pause);
    pause = setTimeout(commit, TYPING_PAUSE_MS);
  };
  const node = element(tag, { ...properties, dir: "auto", spellcheck: "false", oninput });
  return {
    node,
    update(example) {
      const value = state.get(name, example);
      if (pause === null && node.value !== value) node.value = value;
      return value;
    },
  };
}

function result({ name, kind, size }, answer, { text, form }, explain) {
  const title = element("h2", {}, name);
  if (answer.error) return card(title, problem(answer));
  const { ids, pieces, stretches } = answer;
  const chips = stretches.flatMap(({ text, tokens, word }) => {
    const onclick = () => word && explain(word);
    const chip = (label, shown) =>
      piece(label, { onclick }, element("small", {}, shown.map((t) => ids[t]).join(" ")));
    return form === "text" && text
      ? chip(text, tokens)
      : tokens.map((token) => chip(pieces[token], [token]));
  });
  const density = ids.length
    ? ` · ${([...text].length / ids.length).toFixed(1)} characters a token`
    : "";
  return card(
    box("heading", title, element("strong", {}, counted(ids.length, "token"))),
    note(`${kind} · ${counted(size, "piece")}${density}`),
    box("pieces tinted", chips),
  );
}

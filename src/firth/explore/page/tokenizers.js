// A text as each tokenizer cuts it.

import { ask, follow } from "./api.js";
import { field, segments } from "./controls.js";
import { box, card, element, fill, note, reveal } from "./dom.js";
import { counted, visible } from "./format.js";
import { problem } from "./lists.js";
import { explanation, pieceButtons } from "./pieces.js";
import * as state from "./state.js";
import { takeAway } from "./takeaway.js";

const EXAMPLE =
  "Tokenizers disagree about unbelievably long words, 3.14159, naïve cafés and x_max += 1.";
const EXAMPLE_WORD = " unbelievably";
const FORMS = [
  ["pieces", "Pieces"],
  ["text", "Text"],
];
const LINE_ENDS = [
  ["lf", "LF"],
  ["crlf", "CRLF"],
];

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
  const text = field("textarea", (text) => ({ text }), {
    rows: 3,
    "aria-label": "Text",
    onpaste: (event) => noteLineEnds(event.clipboardData.getData("text")),
    ondrop: (event) => noteLineEnds(event.dataTransfer.getData("text")),
  });
  const word = field("input", (piece) => ({ piece, character: null }), {
    type: "text",
    maxlength: 100,
    "aria-label": "Word to explain",
  });
  const forms = segments("Show", (show) => state.set({ show }));
  const lineEnds = segments("Line ends", (ends) => state.set({ ends, character: null }));
  const lineEndsNote = note();
  const lineEndsRow = box("heading", lineEndsNote, lineEnds.node);
  const [results, explanations] = [box("cards"), box("cards")];
  let clickedIn = 0,
    shouldReveal = false;

  const askEach = (endpoint, asked) =>
    Promise.all(tokenizers.map(({ name }) => ask(endpoint, { ...asked, tokenizer: name })));
  const loadText = follow(
    ({ text }) => askEach("tokenize", { text }),
    (answers, asked) =>
      fill(
        results,
        answers.map((answer, i) => result(tokenizers[i], answer, asked, (at) => explain(i, at))),
      ),
  );
  const loadWord = follow(
    (asked) => (asked.word || asked.text ? askEach("explain", asked) : []),
    (answers, asked) => {
      if (asked.text) word.update(answers[clickedIn].word ?? "");
      fill(
        explanations,
        answers.map((answer, i) => card(explanation(tokenizers[i], answer))),
      );
      if (shouldReveal) reveal(explanations.children[clickedIn]);
      shouldReveal = false;
    },
  );

  /** A text area turns every line end into LF, which would change the count. */
  function noteLineEnds(pasted) {
    if (!pasted.includes("\n")) return;
    state.set({ ends: pasted.includes("\r\n") ? "crlf" : null }, { replace: true });
  }

  function explain(tokenizer, character) {
    [clickedIn, shouldReveal] = [tokenizer, true];
    state.set({ character: String(character), piece: null });
  }

  function update() {
    const [form, ends] = [state.option("show", FORMS), state.option("ends", LINE_ENDS)];
    const typed = state.get("text", EXAMPLE).replace(/\r\n?/g, "\n");
    const sent = ends === "crlf" ? typed.replaceAll("\n", "\r\n") : typed;
    forms.update(FORMS, form);
    lineEnds.update(LINE_ENDS, ends);
    lineEndsRow.hidden = !typed.includes("\n");
    fill(
      lineEndsNote,
      ends === "crlf"
        ? "Line ends count as CRLF, two characters, as Windows writes them."
        : "Line ends count as LF, one character. A file from Windows has CRLF.",
    );
    text.update(typed);
    loadText({ text: sent, form });
    if (state.get("character")) return loadWord({ text: sent, at: state.get("character"), k: 8 });
    word.update(state.get("piece", EXAMPLE_WORD));
    loadWord({ word: state.get("piece", EXAMPLE_WORD), k: 8 });
  }

  const hint = note("Type or paste a text. Click a piece to see how its word is cut.");
  const sheet = box(
    "sheet",
    box("cards", card(text.node, box("heading", hint, forms.node), lineEndsRow)),
    results,
    box(
      "cards",
      element("label", { class: "row" }, element("h2", {}, "How a word is cut"), word.node),
    ),
    explanations,
  );
  return { node: box("view", sheet), update };
}

function result({ name, kind, size }, answer, { text, form }, explain) {
  const title = element("h2", {}, name);
  if (answer.error) return card(title, problem(answer));
  const { ids, pieces, offsets, stretches, unknown, dropped } = answer;
  const chips = stretches.flatMap(({ text, tokens, word }) => {
    const at = word === null ? null : offsets[tokens[0]][0];
    const chip = (label, shown) => {
      const isUnknown = shown.some((token) => ids[token] === unknown);
      return { label, ids: shown.map((token) => ids[token]), at, lost: isUnknown ? text : null };
    };
    return form === "text" && text && tokens.every((token) => ids[token] !== unknown)
      ? chip(text, tokens)
      : tokens.map((token) => chip(pieces[token], [token]));
  });
  const characters = [...text];
  const density = ids.length
    ? ` · ${(characters.length / ids.length).toFixed(1)} characters a token`
    : "";
  const rows = () => [
    ["piece", "id", "start", "end", "text"],
    ...ids.map((id, i) => [pieces[i], id, ...offsets[i], characters.slice(...offsets[i]).join("")]),
  ];
  const lost = [...new Set([...chips.map(({ lost }) => lost), ...dropped].filter(Boolean))];
  const examples = lost.slice(0, 8).map((text) => visible(text.trim() || text));
  return card(
    box("heading", title, element("strong", {}, counted(ids.length, "token"))),
    box(
      "caption",
      note(`${kind} · ${counted(size, "piece")}${density}`),
      takeAway(`tokens of ${name}`, rows),
    ),
    lost.length > 0 &&
      problem({ error: `No piece covers ${examples.join(", ")}${lost[8] ? " and more" : ""}` }),
    pieceButtons(chips, explain),
  );
}

// Two models side by side.

import { ask, follow } from "./api.js";
import { labelled, menu } from "./controls.js";
import { box, card, element, fill, note } from "./dom.js";
import { counted, visible, whole } from "./format.js";
import { bar, figure, problem, wordList } from "./lists.js";
import { NEIGHBOURS, wordFacts } from "./neighbours.js";
import * as state from "./state.js";
import { wordbox } from "./wordbox.js";

const AMONG = ["5000", "1000", "20000"];
const LISTED = 30;

export function compareView({ models }) {
  if (models.length < 2) {
    const command = element("code", {}, "firth explore old.firth new.firth");
    const hint = card(
      element("h2", {}, "A comparison needs two models"),
      note("Start the explorer with both: ", command),
    );
    return { node: box("sheet", hint), update() {} };
  }
  const choose = (word) => state.set({ word: word || null, at: null });
  const search = wordbox("Search words", choose);
  const others = menu("Other model", (other) => state.set({ other }));
  const pools = menu("Words compared", (among) => state.set({ among }));
  const [wordCard, movedCard] = [card(), card()];
  let names, moved;

  const loadWord = follow(
    ({ word, names }) =>
      word && Promise.all(names.map((model) => ask("neighbours", { model, word, k: NEIGHBOURS }))),
    (answers, { word }) =>
      fill(wordCard, answers ? sideBySide(word, answers) : note("Search for a word.")),
  );
  const loadMoved = follow(
    (asked) => ask("moved", asked),
    (answer) => {
      moved = answer;
      refresh();
    },
  );

  function refresh() {
    const word = state.get("word") || moved?.words?.[0].word;
    loadWord({ word, names });
    fill(
      movedCard,
      element("h2", {}, "Words that moved most"),
      moved ? movedTable(word) : note("Lining up the models…"),
    );
  }

  function sideBySide(word, answers) {
    const [ours, theirs] = answers.map(({ neighbours = [] }) =>
      neighbours.map((record) => record.word),
    );
    const shared = new Set(ours.filter((neighbour) => theirs.includes(neighbour)));
    const classOf = (neighbour) => (shared.has(neighbour) ? "marked" : null);
    const column = (answer, side) =>
      element(
        "div",
        {},
        element("h2", {}, names[side]),
        answer.error
          ? problem(answer, choose)
          : [note(wordFacts(answer)), wordList(answer.neighbours, choose, { classOf })],
      );
    return [
      element("h1", { dir: "auto" }, visible(word)),
      note(
        `The models share ${shared.size} of its ${Math.max(ours.length, theirs.length)} nearest words.`,
      ),
      box("pair", answers.map(column)),
    ];
  }

  function movedTable(chosen) {
    if (moved.error) return problem(moved);
    const near = (records) =>
      element("td", {}, records.map(({ word }) => visible(word)).join(", "));
    const row = ({ word, distance, here, there }) =>
      element(
        "tr",
        {},
        element(
          "td",
          {},
          element(
            "button",
            { class: "link", "aria-current": word === chosen || null, onclick: () => choose(word) },
            visible(word),
          ),
        ),
        element("td", { class: "tight" }, bar(distance), figure(distance.toFixed(2))),
        near(here),
        near(there),
      );
    const headings = ["Word", "Distance", ...names.map((name) => `Near in ${name}`)];
    return [
      note(
        `Cosine distance after rotating one model onto the other, among ${counted(moved.compared, "shared word")}. `,
        `The median is ${moved.median.toFixed(2)}.`,
      ),
      element(
        "table",
        { class: "moved" },
        element(
          "thead",
          {},
          element(
            "tr",
            {},
            headings.map((text) => element("th", {}, text)),
          ),
        ),
        element("tbody", {}, moved.words.map(row)),
      ),
    ];
  }

  function update(model) {
    const rivals = models.map(({ name }) => name).filter((name) => name !== model.name);
    const [other, among] = [state.choice("other", rivals), state.choice("among", AMONG)];
    if (names?.[0] !== model.name || names[1] !== other) moved = null;
    names = [model.name, other];
    search.update(model.name, state.get("word"));
    others.update(
      rivals.map((name) => [name, name]),
      other,
    );
    pools.update(
      AMONG.toSorted((a, b) => a - b).map((size) => [size, `${whole(+size)} words`]),
      among,
    );
    loadMoved({ model: model.name, other, among, k: LISTED });
    refresh();
  }

  const toolbar = box(
    "toolbar",
    search.node,
    labelled("Against", others),
    labelled("Among the top", pools),
  );
  return {
    node: box("view", toolbar, box("sheet", box("cards compare", wordCard, movedCard))),
    update,
  };
}

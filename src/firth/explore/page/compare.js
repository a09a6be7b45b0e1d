// Two models side by side.

import { ask, follow } from "./api.js";
import { labelled, menu } from "./controls.js";
import { box, card, element, fill, note, reveal } from "./dom.js";
import { counted, visible, whole } from "./format.js";
import { bar, caption, figure, notLoaded, problem, scoreRows, wordList } from "./lists.js";
import { NEIGHBOURS, wordFacts } from "./neighbours.js";
import * as state from "./state.js";
import { takeAway } from "./takeaway.js";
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
  const [cards, notice] = [box("cards compare", wordCard, movedCard), box("notice")];
  let pair, moved, shouldReveal;

  const loadWord = follow(
    (asked) => asked.word && ask("compare", asked),
    (answer, asked) => {
      fill(wordCard, answer ? sideBySide(answer, asked) : note("Search for a word."));
      if (shouldReveal) reveal(wordCard.firstChild);
      shouldReveal = false;
    },
  );
  const loadMoved = follow(
    (asked) => {
      showMoved(null);
      return ask("moved", asked);
    },
    (answer) => {
      showMoved(answer);
      refresh();
    },
  );

  function refresh() {
    const word = state.get("word") || moved?.words?.[0].word;
    loadWord({ ...pair, word, k: NEIGHBOURS });
    for (const button of movedCard.querySelectorAll("td button")) {
      button.ariaCurrent = button.value === word ? "true" : null;
    }
  }

  function sideBySide({ error, sides, shared, ignores_case }, { word, model, other }) {
    if (error) return problem({ error });
    const classOf = (near) =>
      shared?.includes(ignores_case ? near.toLowerCase() : near) ? "marked" : null;
    const column = (side, place) => {
      const name = [model, other][place];
      const title = element("h2", {}, name);
      if (side.error) return element("div", {}, title, problem(side, choose));
      return element(
        "div",
        {},
        title,
        wordFacts(side, choose, side.word !== word && ` · as ${visible(side.word)}`),
        caption("Nearest", `${side.word} in ${name}`, scoreRows(side.neighbours, "cosine")),
        wordList(side.neighbours, choose, { classOf }),
      );
    };
    const listed = Math.max(...sides.map(({ neighbours = [] }) => neighbours.length));
    return [
      element("h1", { dir: "auto" }, visible(word)),
      shared && note(`The models share ${shared.length} of its ${listed} nearest words.`),
      box("pair", sides.map(column)),
    ];
  }

  function showMoved(answer) {
    moved = answer;
    const title = element("h2", {}, "Words that moved most");
    if (!moved) return fill(movedCard, title, note("Lining up the models…"));
    if (moved.error) return fill(movedCard, title, problem(moved));
    const near = (records) => records.map(({ word }) => visible(word)).join(", ");
    const open = (word) => {
      shouldReveal = true;
      choose(word);
      reveal(wordCard.firstChild);
    };
    const row = ({ word, distance, here, there }) =>
      element(
        "tr",
        {},
        element(
          "td",
          {},
          element(
            "button",
            { class: "link", value: word, onclick: () => open(word) },
            visible(word),
          ),
        ),
        element("td", { class: "tight" }, bar(distance), figure(distance.toFixed(2))),
        [here, there].map((records) => element("td", {}, near(records))),
      );
    const headings = ["Word", "Distance", `Near in ${pair.model}`, `Near in ${pair.other}`];
    const rows = () => [
      headings,
      ...answer.words.map((row) => [row.word, row.distance, near(row.here), near(row.there)]),
    ];
    const head = headings.map((text) => element("th", {}, text));
    fill(
      movedCard,
      box("caption", title, takeAway("words that moved most", rows)),
      note(
        `Cosine distance after rotating one model onto the other, among ${counted(moved.compared, "shared word")}. `,
        `The median is ${moved.median.toFixed(2)}.`,
        moved.ignores_case &&
          " Only one model has capitals, so letter case is ignored, and words that are common both with and without them are left out.",
      ),
      element(
        "table",
        { class: "moved" },
        element("thead", {}, element("tr", {}, head)),
        element("tbody", {}, moved.words.map(row)),
      ),
    );
  }

  function update(model) {
    const names = models.map(({ name }) => name);
    const rivals = names.filter((name) => name !== model.name);
    const isAbsent = !names.includes(state.get("other", rivals[0]));
    const [other, among] = [state.choice("other", rivals), state.choice("among", AMONG)];
    pair = { model: model.name, other };
    search.update(model.name, state.get("word"));
    others.update(
      rivals.map((name) => [name, name]),
      isAbsent ? "" : other,
    );
    pools.update(
      AMONG.toSorted((a, b) => a - b).map((size) => [size, `${whole(+size)} words`]),
      among,
    );
    cards.hidden = isAbsent;
    fill(notice, isAbsent && notLoaded("other", rivals));
    if (isAbsent) return;
    loadMoved({ ...pair, among, k: LISTED });
    refresh();
  }

  const toolbar = box(
    "toolbar",
    search.node,
    labelled("Against", others),
    labelled("Among the top", pools),
  );
  return { node: box("view", toolbar, box("sheet", notice, cards)), update };
}

// The map of a model's words.

import { ask, follow, isExport } from "./api.js";
import { cameraText } from "./camera.js";
import { chosenGroup, keys, legend, loadGroups, membersOf, paint } from "./colouring.js";
import { labelled, menu, segments } from "./controls.js";
import { box, element, fill, reveal } from "./dom.js";
import { counted, whole } from "./format.js";
import { problem } from "./lists.js";
import { loadNeighbours, neighbourPanel } from "./neighbours.js";
import { PROJECTIONS, Projector } from "./projection.js";
import { Scatter } from "./scatter.js";
import { line } from "./shapes.js";
import * as state from "./state.js";
import { wordbox } from "./wordbox.js";

const SIZES = [100, 1000, 3000, 10_000, 30_000, 100_000];

export const showOnMap = (word) => word && state.set({ view: "map", word, at: null });

export function mapView(overview) {
  const choose = (word) => state.set({ word: word || null, at: null });
  const scatter = new Scatter("Map of words", {
    cameraName: "at",
    onPick: (word) => state.set({ word, at: cameraText(scatter.goal) }),
    describe: () => ({
      title: [`Map of ${model.name}`, found?.neighbours && found.word].filter(Boolean).join(": "),
      axes: projector.axes,
      legend: keys(groups, chosen()),
    }),
  });
  const projector = new Projector(scatter, "word", "tsne", aim);
  const search = wordbox("Search words", choose);
  const projections = segments("Projection", (projection) => state.set({ projection, at: null }));
  const colours = menu("Colour", (colour) => state.set({ colour, group: null }));
  const sizes = menu("Words", (size) => state.set({ size, at: null, group: null }));
  const [wordPanel, legendPanel] = [
    element("section", { "aria-live": "polite" }),
    element("section"),
  ];

  // What the URL asks for, and what has arrived of it.
  let model, question, projection, by, painted;
  let map = null,
    places = new Map(),
    found = null,
    groups = null,
    isShown = false,
    shouldReveal = false;
  const chosen = () => chosenGroup(groups, state.get("group"));

  const loadMap = follow(
    (asked) => ask("map", asked),
    (answer) => {
      if (answer.error) {
        fill(scatter.status);
        return fill(legendPanel, problem(answer));
      }
      map = answer;
      places = new Map(map.words.map((word, index) => [word, index]));
      scatter.inks = ["accent", "faint"];
      scatter.setPoints(map.words, [map.x, map.y]);
      scatter.order = map.order;
      refresh();
      showWord();
    },
  );
  const loadColours = follow(
    ({ by, ...asked }) => map && loadGroups(by, map, asked),
    (answer) => {
      groups = answer;
      showGroups();
    },
  );
  const loadWord = follow(
    (asked) => (asked.word ? loadNeighbours(asked) : null),
    (answer) => {
      found = answer;
      showWord();
      if (shouldReveal) reveal(wordPanel.firstChild);
      shouldReveal = false;
    },
  );

  function refresh() {
    if (isShown) projector.show(map, projection, question);
    loadColours({ ...question, by });
    aim();
  }

  function showGroups() {
    if (!groups || (painted?.groups === groups && painted.group === chosen())) return;
    painted = { groups, group: chosen() };
    const onChoose = (group) => state.set({ group, word: null, at: null });
    // Above a long legend, the word's panel would change out of sight.
    const onPick = (word) => {
      shouldReveal = true;
      choose(word);
    };
    fill(legendPanel, legend(scatter, groups, chosen(), { noun: "word", onChoose, onPick }));
    if (!groups.error) paint(scatter, groups, chosen());
    aim();
  }

  function showWord() {
    if (!map) return;
    const onHover = (word) => scatter.hover(places.get(word) ?? -1);
    fill(wordPanel, neighbourPanel(found, model, places, { onChoose: choose, onHover }));
    scatter.marks = (found?.neighbours ? [found, ...found.onMap] : [])
      .map(({ word }, rank) => ({ index: places.get(word), kind: rank ? "marked" : "chosen" }))
      .filter(({ index }) => index !== undefined);
    aim();
  }

  function aim() {
    const marked = scatter.marks.map(({ index }) => index);
    if (marked.length) scatter.aim(scatter.closeUp(marked));
    else scatter.aim(chosen() < 0 ? null : scatter.framing(membersOf(scatter, groups, chosen())));
  }

  scatter.decorate = (context) => {
    const [first, ...others] = scatter.marks;
    for (const { index } of first?.kind === "chosen" ? others : []) {
      line(context, scatter.at(first.index), scatter.at(index), { ink: "muted", opacity: 0.3 });
    }
  };

  function leave() {
    isShown = false;
    projector.stop();
  }

  function update(shown) {
    [model, isShown] = [shown, true];
    const limit = (size) => Math.min(size, model.words, overview.max_map_words);
    const typed = isExport ? 0 : Math.floor(state.get("size"));
    const size = limit(typed > 0 ? typed : overview.map_words);
    const offered = new Set([...SIZES, overview.map_words, size].map(limit).sort((a, b) => a - b));
    const hasTsne = size >= overview.min_tsne_words && !model.lacksTsne;
    const ways = PROJECTIONS.slice(hasTsne ? 0 : 1);
    const paints = [
      ["label", "Label"],
      ["cluster", "Cluster"],
      ["frequency", model.counted ? "Frequency" : "Order in the file"],
    ].slice(model.labelled ? 0 : 1);
    projections.update(ways, (projection = state.option("projection", ways)));
    colours.update(paints, (by = state.option("colour", paints)));
    sizes.update(
      [...offered].map((count) => [count, whole(count)]),
      size,
    );
    search.update(model.name, state.get("word"));

    if (question?.model !== model.name || question.size !== size) {
      projector.stop();
      [question, map, groups] = [{ model: model.name, size }, null, null];
      fill(scatter.status, `Placing ${counted(size, "word")}…`);
      fill(legendPanel);
      loadColours({});
      loadMap(question);
    }
    loadWord({ ...question, word: state.get("word") });
    if (map) refresh();
    showGroups();
  }

  const toolbar = [
    search.node,
    projections.node,
    labelled("Colour", colours),
    !isExport && labelled("Words", sizes),
  ];
  const body = box("split", scatter.node, element("aside", {}, wordPanel, legendPanel));
  return { node: box("view", box("toolbar", toolbar), body), update, leave };
}

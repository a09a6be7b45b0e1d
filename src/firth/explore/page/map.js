// The map of a model's words.

import { ask, follow, isExport } from "./api.js";
import { HOME, cameraText, parseCamera } from "./camera.js";
import { legend, loadGroups, paint } from "./colouring.js";
import { labelled, menu, segments } from "./controls.js";
import { box, element, fill } from "./dom.js";
import { counted, percent, whole } from "./format.js";
import { problem } from "./lists.js";
import { loadNeighbours, neighbourPanel } from "./neighbours.js";
import { Scatter } from "./scatter.js";
import { line } from "./shapes.js";
import * as state from "./state.js";
import { followTsne } from "./tsne.js";
import { wordbox } from "./wordbox.js";

const SIZES = [100, 1000, 3000, 10_000, 30_000, 100_000];
const PROJECTIONS = [
  ["tsne", "t-SNE"],
  ["pca", "PCA"],
  ["pca3", "PCA 3D"],
];
const COLOURS = [
  ["label", "Label"],
  ["cluster", "Cluster"],
  ["frequency", "Frequency"],
];

export function mapView(overview) {
  const choose = (word) => state.set({ word: word || null, at: null });
  const scatter = new Scatter("Map of words", {
    onPick: (word) => state.set({ word, at: cameraText(scatter.goal) }),
    onMove: (camera) => state.set({ at: cameraText(camera) }, { replace: true }),
  });
  const search = wordbox("Search words", choose);
  const projections = segments("Projection", (projection) => state.set({ projection, at: null }));
  const colours = menu("Colour", (colour) => state.set({ colour, group: null }));
  const sizes = menu("Words", (size) => state.set({ size, at: null, group: null }));
  const [wordPanel, legendPanel] = [
    element("section", { "aria-live": "polite" }),
    element("section"),
  ];

  // What the URL asks for, and what has arrived of it.
  let model, question, projection, by;
  let map = null,
    places = new Map(),
    found = null,
    groups = null,
    stopTsne = null,
    following = null;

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
    },
  );

  function refresh() {
    if (following !== projection) showProjection();
    loadColours({ ...question, by });
    aim();
  }

  function showProjection() {
    leave();
    following = projection;
    const columns = [map.x, map.y, map.z].slice(0, projection === "pca3" ? 3 : 2);
    const kept = percent(map.shares.slice(0, columns.length).reduce((sum, share) => sum + share));
    const words = counted(map.words.length, "word");
    if (projection !== "tsne" || scatter.words !== map.words || scatter.isSolid) {
      scatter.setPoints(map.words, columns);
    }
    const hint = projection === "pca3" ? ". Drag to turn, with Shift to move" : "";
    fill(scatter.status, `PCA of ${words}, with ${kept} of their variance${hint}`);
    if (projection === "tsne") stopTsne = followTsne(question, (report) => showTsne(report, words));
  }

  function showTsne({ error, state: stage, progress, x, y }, words) {
    if (x) scatter.setPoints(map.words, [x, y]);
    aim();
    if (error) fill(scatter.status, `Showing PCA: ${error}`);
    else if (stage === "done") fill(scatter.status, `t-SNE of ${words}`);
    else if (stage === "waiting") fill(scatter.status, "Showing PCA until another t-SNE ends");
    else
      fill(
        scatter.status,
        "Running t-SNE",
        element("progress", { value: progress }),
        percent(progress),
      );
  }

  function showGroups() {
    if (!groups) return;
    const chosen = groups.names?.findIndex((_, place) => String(place) === state.get("group"));
    fill(
      legendPanel,
      legend(by, groups, chosen, (group) => state.set({ group })),
    );
    if (!groups.error) paint(scatter, groups, chosen);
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
    scatter.flyTo(parseCamera(state.get("at")) ?? (marked.length ? scatter.closeUp(marked) : HOME));
  }

  scatter.decorate = (context) => {
    const [first, ...others] = scatter.marks;
    for (const { index } of first?.kind === "chosen" ? others : []) {
      line(context, scatter.at(first.index), scatter.at(index), { ink: "muted", opacity: 0.3 });
    }
  };

  function leave() {
    stopTsne?.();
    following = null;
  }

  function update(shown) {
    model = shown;
    const limit = (size) => Math.min(size, model.words, overview.max_map_words);
    const typed = isExport ? 0 : Math.floor(state.get("size"));
    const size = limit(typed > 0 ? typed : overview.map_words);
    const offered = new Set([...SIZES, overview.map_words, size].map(limit).sort((a, b) => a - b));
    const hasTsne = size >= overview.min_tsne_words && !model.lacksTsne;
    const [ways, paints] = [
      PROJECTIONS.slice(hasTsne ? 0 : 1),
      COLOURS.slice(model.labelled ? 0 : 1),
    ];
    projection = state.choice(
      "projection",
      ways.map(([name]) => name),
    );
    by = state.choice(
      "colour",
      paints.map(([name]) => name),
    );
    projections.update(ways, projection);
    colours.update(paints, by);
    sizes.update(
      [...offered].map((count) => [count, whole(count)]),
      size,
    );
    search.update(model.name, state.get("word"));

    if (question?.model !== model.name || question.size !== size) {
      leave();
      [question, map, groups] = [{ model: model.name, size }, null, null];
      fill(scatter.status, `Placing ${counted(size, "word")}…`);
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

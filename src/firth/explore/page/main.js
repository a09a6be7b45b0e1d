// Starts the page, and shows the view that the URL names.

import { aboutView } from "./about.js";
import { analogyView } from "./analogy.js";
import { ask, isExport } from "./api.js";
import { axesView } from "./axes.js";
import { classifierView } from "./classifier.js";
import { compareView } from "./compare.js";
import { menu } from "./controls.js";
import { documentsView } from "./documents.js";
import { box, card, element, fill, note } from "./dom.js";
import { notLoaded, problem } from "./lists.js";
import { mapView } from "./map.js";
import * as state from "./state.js";
import { toggleTheme } from "./theme.js";
import { tokenizersView } from "./tokenizers.js";

/** What in the address means nothing for another subject. */
const OUTDATED = {
  model: ["at", "axesAt", "analogyAt", "group"],
  index: ["doc", "cluster", "documentsAt"],
  classifier: ["label"],
};

const main = document.querySelector("main");
const overview = await ask("overview");
if (overview.error) fill(main, box("sheet", problem(overview)));
else start();

/**
 * A view has a `node`, an `update(subject)` that follows the state, and perhaps a `leave()`.
 * Its subject is the model, index or classifier that the address names.
 */
function start() {
  const { models, indexes, classifiers, tokenizers } = overview;
  const subjects = { model: models, index: indexes, classifier: classifiers };
  const [hasModels, isLive] = [models.length > 0, !isExport];
  const views = [
    ["documents", "Documents", documentsView, "index", indexes.length > 0],
    ["map", "Map", mapView, "model", hasModels],
    ["analogy", "Analogies", analogyView, "model", hasModels && isLive],
    ["axes", "Axes", axesView, "model", hasModels && isLive],
    ["compare", "Compare", compareView, "model", hasModels && isLive],
    ["classifier", "Classifier", classifierView, "classifier", classifiers.length > 0],
    [
      "tokenizers",
      "Tokenizers",
      tokenizersView,
      null,
      tokenizers.length > 0 || (hasModels && isLive),
    ],
    ["about", "About", aboutView, "model", hasModels],
  ]
    .filter((view) => view.at(-1))
    .map(([name, title, make, kind]) => ({
      name,
      title,
      make,
      kind,
      tab: element("a", {}, title),
    }));
  fill(
    document.querySelector("nav"),
    views.map(({ tab }) => tab),
  );

  const pickers = Object.fromEntries(
    Object.entries(subjects).map(([kind, loaded]) => [kind, picker(kind, loaded)]),
  );
  fill(
    document.getElementById("model"),
    Object.values(pickers).map(({ node }) => node),
  );
  const lacking = { make: lackingView };
  let shown;
  state.watch(() => {
    const current = views.find(({ name }) => name === state.get("view", views[0].name)) ?? lacking;
    for (const { name, tab } of views) {
      tab.href = state.link({ view: name });
      tab.ariaCurrent = name === current.name ? "page" : null;
    }
    for (const kind in pickers) pickers[kind].node.hidden = kind !== current.kind;
    const own = pickers[current.kind];
    const subject = own?.update();
    document.title = [current.title, subject?.name, "firth"].filter(Boolean).join(" · ");
    const view = own && !subject ? own.absentView : (current.view ??= current.make(overview));
    if (view !== shown) {
      shown?.leave?.();
      shown = view;
      main.replaceChildren(shown.node);
    }
    shown.update(subject);
  });
}

/** For an address that was made while other files were loaded. */
function lackingView() {
  const node = box("sheet");
  function update() {
    const error = `this address names the view ${state.get("view")}, for which nothing is loaded`;
    fill(node, card(problem({ error }), note("Choose another view above.")));
  }
  return { node, update };
}

/** The header's menu of the subjects of one kind. `update` returns the one that the address names. */
function picker(kind, loaded) {
  const names = loaded.map(({ name }) => name);
  const forgotten = Object.fromEntries(OUTDATED[kind].map((name) => [name, null]));
  const title = kind[0].toUpperCase() + kind.slice(1);
  const choices = menu(title, (name) => state.set({ [kind]: name, ...forgotten }));
  const sheet = box("sheet");
  return {
    node: element("span", {}, names.length > 1 ? choices.node : names),
    absentView: { node: sheet, update: () => fill(sheet, notLoaded(kind, names)) },
    update() {
      const subject = loaded[names.indexOf(state.get(kind, names[0]))];
      choices.update(
        names.map((name) => [name, name]),
        subject?.name,
      );
      return subject;
    },
  };
}

document.getElementById("theme").addEventListener("click", toggleTheme);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea")) return;
  event.preventDefault();
  main.querySelector("input, textarea")?.select();
});

// Starts the page, and shows the view that the URL names.

import { aboutView } from "./about.js";
import { analogyView } from "./analogy.js";
import { ask, isExport } from "./api.js";
import { axesView } from "./axes.js";
import { compareView } from "./compare.js";
import { menu } from "./controls.js";
import { box, element, fill } from "./dom.js";
import { notLoaded, problem } from "./lists.js";
import { mapView } from "./map.js";
import * as state from "./state.js";
import { toggleTheme } from "./theme.js";
import { tokenizersView } from "./tokenizers.js";

const main = document.querySelector("main");
const overview = await ask("overview");
if (overview.error) fill(main, box("sheet", problem(overview)));
else start();

/** A view has a `node`, an `update(model)` that follows the state, and perhaps a `leave()`. */
function start() {
  const hasModels = overview.models.length > 0;
  const views = [
    ["map", "Map", mapView, hasModels],
    ["analogy", "Analogies", analogyView, hasModels && !isExport],
    ["axes", "Axes", axesView, hasModels && !isExport],
    ["compare", "Compare", compareView, hasModels && !isExport],
    ["tokenizers", "Tokenizers", tokenizersView, !isExport],
    ["about", "About", aboutView, hasModels],
  ]
    .filter(([, , , isOffered]) => isOffered)
    .map(([name, title, make]) => ({
      name,
      title,
      make,
      needsModel: name !== "tokenizers",
      tab: element("a", {}, title),
    }));
  fill(
    document.querySelector("nav"),
    views.map(({ tab }) => tab),
  );

  const names = overview.models.map(({ name }) => name);
  const models = menu("Model", (model) =>
    state.set({ model, at: null, axesAt: null, analogyAt: null, group: null }),
  );
  fill(document.getElementById("model"), names.length > 1 ? models.node : names);

  const absentView = {
    node: box("sheet"),
    update: () => fill(absentView.node, notLoaded("model", names)),
  };
  let shown;
  state.watch(() => {
    const current = views.find(({ name }) => name === state.get("view")) ?? views[0];
    const model = overview.models[names.indexOf(state.get("model", names[0]))];
    for (const { name, tab } of views) {
      tab.href = state.link({ view: name });
      tab.ariaCurrent = name === current.name ? "page" : null;
    }
    models.update(
      names.map((name) => [name, name]),
      model?.name,
    );
    document.title = [current.title, model?.name, "firth"].filter(Boolean).join(" · ");
    const view =
      current.needsModel && !model ? absentView : (current.view ??= current.make(overview));
    if (view !== shown) {
      shown?.leave?.();
      shown = view;
      main.replaceChildren(shown.node);
    }
    shown.update(model);
  });
}

document.getElementById("theme").addEventListener("click", toggleTheme);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea")) return;
  event.preventDefault();
  main.querySelector("input, textarea")?.select();
});

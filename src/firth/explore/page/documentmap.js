// The map of an index's documents, with its clusters' names and the hits on it.

import { ask, follow } from "./api.js";
import { cameraText } from "./camera.js";
import { chosenGroup, inked, keys, legend, membersOf, paint } from "./colouring.js";
import { element, fill, note, reveal } from "./dom.js";
import { counted, whole } from "./format.js";
import { Projector } from "./projection.js";
import { Scatter } from "./scatter.js";
import * as state from "./state.js";

/** So many of a cluster's documents tell where its name belongs. */
const CENTRE_SAMPLE = 101;

export function documentMap({ min_tsne_words }) {
  const open = (doc, documentsAt) => state.set({ doc: doc ?? null, hits: null, documentsAt });
  const scatter = new Scatter("Map of documents", {
    cameraName: "documentsAt",
    onPick: (_, place) => {
      const hit = marks.find(({ index }) => index === place);
      open(hit?.id ?? map?.ids[place], cameraText(scatter.goal));
    },
    describe: () => ({
      title: `Documents of ${index.name}`,
      axes: projector.axes,
      legend: keys(groups, chosen()),
    }),
  });
  scatter.identity = { columns: ["id", "title"], of: (i) => [map.ids[i], map.titles[i]] };
  const projector = new Projector(scatter, "document", "document_tsne", aim);
  const panel = element("section");
  let index, map, groups, painted, isShown;
  let located = [],
    marks = [];
  const chosen = () => chosenGroup(groups, state.get("cluster"));

  const loadMap = follow(
    (asked) => {
      [map, groups, marks] = [null, null, []];
      projector.stop();
      scatter.setPoints([], [[], []]);
      fill(scatter.status, "Placing the documents…");
      fill(panel);
      return ask("document_map", asked);
    },
    async (answer, asked) => {
      if (answer.error) return fill(scatter.status, answer.error);
      const loaded = (map = { ...answer, words: answer.titles });
      scatter.inks = ["accent", "faint"];
      scatter.setPoints(map.words, [map.x, map.y]);
      refresh();
      const clusters = await ask("document_groups", asked);
      if (map !== loaded) return;
      groups = inked(clusters, "Clusters");
      refresh();
    },
  );
  const loadPlaces = follow(
    ({ index, documents }) =>
      documents.length ? ask("document_places", { index, ids: documents.map(({ id }) => id) }) : {},
    ({ places = [] }, { documents }) => {
      located = places
        .map((index, i) => ({ ...documents[i], index }))
        .filter(({ index }) => index !== null);
      // Hits that are not on the map may share the dot that stands for them.
      const byPlace = Map.groupBy(located, ({ index }) => index);
      scatter.hover(-1);
      marks = [...byPlace.values()].map((hits) => ({
        ...hits[0],
        kind: hits[0].rank ? "marked" : "chosen",
        ink: "text",
        label: hits.map(({ rank }) => rank || "this").join(", "),
      }));
      refresh();
    },
  );

  function refresh() {
    if (!map) return;
    scatter.marks = marks;
    // t-SNE would hold up the clusters, which are wanted first.
    const projection = groups && map.ids.length >= min_tsne_words ? "tsne" : "pca";
    if (isShown) projector.show(map, projection, { index: index.name });
    if (groups && (painted?.groups !== groups || painted.group !== chosen())) showGroups();
    aim();
  }

  function showGroups() {
    painted = { groups, group: chosen() };
    const onChoose = (cluster) => state.set({ cluster, documentsAt: null });
    const onPick = (_, place) => open(map.ids[place], null);
    fill(
      panel,
      legend(scatter, groups, chosen(), { noun: "document", onChoose, onPick }),
      map.ids.length < index.documents &&
        note(
          `The map and its clusters have ${whole(map.ids.length)} of the ${counted(index.documents, "document")}. `,
          "A hit that is not among them is marked at the one most like it.",
        ),
    );
    if (groups.error) return;
    paint(scatter, groups, chosen());
    const region = (name, group) => ({
      name,
      members: membersOf(scatter, groups, group).slice(0, CENTRE_SAMPLE),
      onPick() {
        onChoose(String(group));
        reveal(panel.querySelector("[aria-pressed=true]"));
      },
    });
    scatter.regions = chosen() < 0 ? groups.names.map(region) : [];
  }

  function aim() {
    scatter.aim(chosen() < 0 ? null : scatter.framing(membersOf(scatter, groups, chosen())));
  }

  return {
    node: scatter.node,
    panel,
    update(shown) {
      [index, isShown] = [shown, true];
      loadMap({ index: index.name });
      refresh();
    },
    /** Number these hits, and point out the document that is open, if any. */
    mark(hits, opened) {
      const documents = [opened, ...hits].flatMap((hit, rank) =>
        hit ? { id: hit.id, title: hit.title || hit.snippet || hit.id, rank } : [],
      );
      loadPlaces({ index: index.name, documents });
    },
    hover(id) {
      const hit = located.find((each) => each.id === id);
      scatter.hover(hit?.index ?? -1, hit?.title);
    },
    leave() {
      isShown = false;
      projector.stop();
    },
  };
}

// Search in an index of documents.

import { ask, follow } from "./api.js";
import { field } from "./controls.js";
import { documentMap } from "./documentmap.js";
import { box, element, fill, note, reveal } from "./dom.js";
import { conditions, filters } from "./filters.js";
import { counted } from "./format.js";
import { hitList, openDocument } from "./hits.js";
import * as state from "./state.js";

const [FIRST_HITS, MOST_HITS] = [10, 640];

export function documentsView(overview) {
  const search = field("input", (text) => ({ query: text || null, doc: null, hits: null }), {
    type: "text",
    class: "query",
    placeholder: "Search documents",
    "aria-label": "Search documents",
  });
  const [narrowing, map] = [filters(), documentMap(overview)];
  const results = element("section", { "aria-live": "polite" });
  const body = box("split documents", element("aside", {}, results, map.panel), map.node);
  let index,
    opened = "";

  const load = follow(async ({ query, id, ...asked }) => {
    if (!id) {
      const isListed = query || asked.where.length > 0 || !index.dim;
      return [isListed && (await ask("search", { ...asked, query }))];
    }
    const canCompare = index.dim > 0 || index.keeps_texts;
    return Promise.all([
      canCompare && ask("similar", { ...asked, id }),
      ask("document", { ...asked, id }),
    ]);
  }, show);

  function show([found, open], { query, id, k }) {
    const hits = found?.hits ?? [];
    const isOpen = Boolean(open && !open.error);
    if (index.dim) map.mark(hits, isOpen && open);
    const more = () => state.set({ hits: String(2 * k) }, { replace: true });
    const [title, name] = id
      ? ["More like this", `documents like ${id}`]
      : query
        ? ["Best matches", `hits for ${query}`]
        : ["In the order of the index", "documents"];
    const back = { class: "link back", href: state.link({ doc: null, hits: null }) };
    fill(
      results,
      open && [
        element("a", back, query ? "← Back to the hits" : "← Close"),
        openDocument(open, index),
      ],
      !open && !query && introduction(index),
      found &&
        (isOpen || !open) &&
        hitList(found, index, {
          title,
          name,
          isRanked: Boolean(id || query),
          onOpen: (doc) => state.set({ doc, hits: null }),
          onHover: map.hover,
          onMore: hits.length === k && k < MOST_HITS && more,
        }),
    );
    if (opened !== (opened = id)) reveal(results.firstChild);
  }

  function update(shown) {
    index = shown;
    map.node.hidden = map.panel.hidden = !index.dim;
    body.classList.toggle("unmapped", !index.dim);
    if (index.dim) map.update(index);
    else map.leave();
    search.update(state.get("query"));
    narrowing.update(index);
    load({
      index: index.name,
      query: state.get("query").trim(),
      id: state.get("doc"),
      where: conditions(index),
      k: Math.min(Math.max(Math.floor(state.get("hits")) || 0, FIRST_HITS), MOST_HITS),
    });
  }

  const toolbar = box("toolbar", search.node, narrowing.node);
  return { node: box("view", toolbar, body), update, leave: map.leave };
}

function introduction({ documents, dim, has_encoder, keeps_texts, fields }) {
  const advice = (what, option) =>
    note(`For ${what}, build the index with `, element("code", {}, option), ".");
  return [
    element("h1", {}, counted(documents, "document")),
    note("Type a query", dim ? ", or click a document on the map." : "."),
    dim > 0 &&
      !has_encoder &&
      note("The index holds no encoder, so a query matches only by words."),
    !keeps_texts && note("The index keeps no texts, so hits have no snippets."),
    !fields.length && advice("filters", "--keep FIELD"),
    !dim && advice("a map", "--vectors MODEL"),
  ];
}

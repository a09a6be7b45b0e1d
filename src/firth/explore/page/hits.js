// Documents that were found, and one that is open.

import { box, element, highlighted, note } from "./dom.js";
import { decimal, shortened, whole } from "./format.js";
import { caption, figure, problem } from "./lists.js";

const LONGEST_VALUE = 100;

function facts({ id, fields }, index) {
  const shown = Object.entries(fields)
    .filter(([name, value]) => name !== index.title_field && value)
    .map(([name, value]) => `${name}: ${shortened(value, LONGEST_VALUE)}`);
  return [`id: ${id}`, ...shown].map((text, place) => [
    place > 0 && " · ",
    element("bdi", {}, text),
  ]);
}

/** A title that also starts the snippet is shown once, with its matches. */
function passage({ title, snippet, matches }) {
  const isRepeated = title && `${snippet ?? ""} `.startsWith(`${title} `);
  const cut = isRepeated ? [...title].length + 1 : 0;
  const text = [...(snippet ?? "")].slice(cut).join("");
  const inTitle = matches.filter(([, end]) => end < cut);
  const inText = matches.map((span) => span.map((place) => place - cut));
  return [
    title && element("h2", { dir: "auto" }, highlighted(title, inTitle)),
    text && element("p", { dir: "auto" }, highlighted(text, inText)),
  ];
}

/** `onMore` asks for more hits, if there may be any. */
export function hitList(
  { error, hits },
  index,
  { title, name, isRanked, onOpen, onHover, onMore },
) {
  if (error) return problem({ error });
  if (!hits.length) return note("No document matches.");
  const action = index.keeps_texts ? "Open, and more like this" : index.dim > 0 && "More like this";
  const entry = (hit, rank) =>
    element(
      "li",
      { onpointerenter: () => onHover(hit.id), onpointerleave: () => onHover(null) },
      figure(String(rank + 1)),
      element(
        "div",
        {},
        passage(hit),
        note(facts(hit, index), isRanked && ` · score: ${decimal(hit.score, 3)}`),
        action &&
          element(
            "button",
            { class: "link", title: `Document ${hit.id}`, onclick: () => onOpen(hit.id) },
            action,
          ),
      ),
    );
  const rows = () => [
    ["id", "score", ...index.fields, "snippet"],
    ...hits.map(({ id, score, fields, snippet }) => [
      id,
      isRanked ? score : null,
      ...index.fields.map((field) => fields[field]),
      snippet,
    ]),
  ];
  const isByMeaning =
    isRanked && index.dim > 0 && index.keeps_texts && !hits.some(({ matches }) => matches.length);
  return [
    caption(title, name, rows),
    isByMeaning && note("None of these has the same words. They are the nearest by their vectors."),
    element("ol", { class: "hits" }, hits.map(entry)),
    onMore && element("button", { class: "link more", onclick: onMore }, "More documents"),
  ];
}

export function openDocument(answer, index) {
  if (answer.error) return problem(answer);
  const { title, id, text, length } = answer;
  const cut = length - [...text].length;
  return [
    element("h1", { dir: "auto" }, title || `Document ${id}`),
    note(facts(answer, index)),
    text &&
      box(
        "document",
        element("p", { dir: "auto", tabindex: 0 }, text),
        cut > 0 && note(`${whole(cut)} more characters are not shown.`),
      ),
  ];
}

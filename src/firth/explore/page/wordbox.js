// A field for a word, or for `several`, that completes from the model's vocabulary.

import { ask } from "./api.js";
import { box, element, fill } from "./dom.js";
import { LIST_SEPARATORS, entriesOf, visible } from "./format.js";

const LAST_WORD = new RegExp(`[^\\s${LIST_SEPARATORS}]*$`);

let boxes = 0,
  isPressing = false;
// A menu opens on the press, and keeps the release to itself.
addEventListener("mousedown", ({ target }) => (isPressing = !target.closest("select")), true);
addEventListener("mouseup", () => (isPressing = false), true);
addEventListener("keydown", () => (isPressing = false), true);

/** Not between a press and its click, which would be lost if what was pressed were redrawn. */
function outsidePress(act) {
  if (!isPressing) return act();
  const waiting = new AbortController();
  const run = () => {
    if (waiting.signal.aborted) return;
    waiting.abort();
    act();
  };
  const options = { capture: true, signal: waiting.signal };
  addEventListener("click", run, options);
  addEventListener("mouseup", () => setTimeout(run), options);
}

export function wordbox(name, onEnter, { placeholder = name, several = false } = {}) {
  const id = `words-${++boxes}`;
  const list = element("ul", {
    id,
    role: "listbox",
    hidden: "",
    tabindex: -1,
    onmousedown: (e) => e.preventDefault(),
  });
  const input = element("input", {
    type: "text",
    role: "combobox",
    placeholder,
    dir: "auto",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    "aria-label": name,
    "aria-controls": id,
    "aria-autocomplete": "list",
    "aria-expanded": "false",
    oninput: suggest,
    onkeydown: press,
    onblur: () => {
      close();
      outsidePress(enterEdits);
    },
    onpaste: paste,
  });
  let model,
    entered,
    words = [],
    active = -1,
    requests = 0,
    isEdited = false;

  const lastWord = () => (several ? input.value.match(LAST_WORD)[0] : input.value.trimStart());

  async function suggest() {
    isEdited = true;
    const [text, request] = [lastWord(), ++requests];
    const answer = text ? await ask("complete", { model, text, k: 8 }) : {};
    if (request === requests) show(answer.words ?? [], -1);
  }

  function show(found, index) {
    [words, active] = [found, index];
    const option = (word, i) =>
      element(
        "li",
        {
          id: `${id}-${i}`,
          role: "option",
          "aria-selected": i === active,
          onclick: () => accept(word),
        },
        visible(word),
      );
    fill(list, words.map(option));
    list.hidden = !words.length;
    input.ariaExpanded = String(!list.hidden);
    input.setAttribute("aria-activedescendant", active < 0 ? "" : `${id}-${active}`);
  }

  function close() {
    requests++;
    show([], -1);
  }

  function accept(word) {
    const before = several ? input.value.slice(0, input.value.length - lastWord().length) : "";
    enter(/\s/.test(word) ? [...entriesOf(before), word].join(", ") : before + word);
  }

  /** A field would join the rows of a pasted column with spaces, as if they were a phrase. */
  function paste(event) {
    const text = event.clipboardData.getData("text");
    if (!several || !/[\r\n]/.test(text)) return;
    event.preventDefault();
    input.setRangeText(entriesOf(text).join(", "), input.selectionStart, input.selectionEnd, "end");
    isEdited = true;
  }

  function enterEdits() {
    if (isEdited) enter(input.value.trim());
  }

  function enter(text) {
    close();
    isEdited = false;
    onEnter((input.value = text));
  }

  function press(event) {
    if (event.isComposing) return;
    if (event.key === "Tab") return enterEdits(); // While the focus is still here.
    if (event.key === "ArrowDown") show(words, active + 1 < words.length ? active + 1 : -1);
    else if (event.key === "ArrowUp") show(words, (active < 0 ? words.length : active) - 1);
    else if (event.key === "Enter") active < 0 ? enter(input.value.trim()) : accept(words[active]);
    else if (event.key === "Escape") list.hidden ? enter("") : close();
    else return;
    event.preventDefault();
  }

  return {
    node: box("wordbox", input, list),
    update(modelName, text) {
      model = modelName;
      if (text !== entered || !isEdited) input.value = entered = text;
    },
  };
}

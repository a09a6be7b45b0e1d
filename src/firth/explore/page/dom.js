// Elements from code. Strings only ever become text nodes, so no word can turn into markup.

export function element(tag, properties = {}, ...children) {
  return built(document.createElement(tag), properties, children);
}

export function svg(tag, properties = {}, ...children) {
  return built(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
}

/** Replace a node's children. They may be nested in arrays, and falsy ones are left out. */
export function fill(node, ...children) {
  const focused = node.contains(document.activeElement) && document.activeElement;
  const place = focused ? controlsIn(node).indexOf(focused) : -1;
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  // Otherwise a keyboard user would start again from the top of the page.
  if (place >= 0) {
    const controls = controlsIn(node);
    const same = controls.find(
      ({ textContent, title }) => textContent === focused.textContent && title === focused.title,
    );
    (same ?? controls[place] ?? controls.at(-1))?.focus({ preventScroll: true });
  }
  return node;
}

const controlsIn = (node) => [...node.querySelectorAll("a, button:not([hidden])")];

/** Scroll as little as brings a node into sight. */
export const reveal = (node) => node?.scrollIntoView({ block: "nearest" });

/** A text in which each [start, end] of characters, in rising order, is wrapped by `wrap`. */
export function highlighted(text, spans, wrap = (part) => element("mark", {}, part)) {
  const [characters, parts] = [[...text], []];
  const between = (start, end) => characters.slice(start, end).join("");
  let done = 0;
  spans.forEach(([start, end], place) => {
    if (start < done) return;
    parts.push(between(done, start), wrap(between(start, end), place));
    done = end;
  });
  return [parts, between(done)];
}

export const note = (...children) => element("p", { class: "note" }, children);
export const card = (...children) => element("section", { class: "card" }, children);
export const box = (name, ...children) => element("div", { class: name }, children);

function built(node, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") Object.assign(node.style, value);
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null) node.setAttribute(name, value);
  }
  return fill(node, children);
}

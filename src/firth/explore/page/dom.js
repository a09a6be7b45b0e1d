// Elements from code. Strings only ever become text nodes, so no word can turn into markup.

export function element(tag, properties = {}, ...children) {
  return built(document.createElement(tag), properties, children);
}

export function svg(tag, properties = {}, ...children) {
  return built(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
}

/** Replace a node's children. They may be nested in arrays, and falsy ones are left out. */
export function fill(node, ...children) {
  const hadFocus = node !== document.activeElement && node.contains(document.activeElement);
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  // Otherwise a keyboard user would start again from the top of the page.
  if (hadFocus) {
    (
      node.querySelector("[aria-pressed=true], [aria-current]") ?? node.querySelector("button")
    )?.focus();
  }
  return node;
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

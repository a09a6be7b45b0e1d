// What is on show. It lives in the URL's fragment, so that links, Back and reloading all work.

const listeners = [];
let values = read();

export const get = (name, fallback = "") => values[name] ?? fallback;

/** The value if it is one of the choices, and otherwise the first of them. */
export const choice = (name, choices) =>
  choices.includes(values[name]) ? values[name] : choices[0];

/** As `choice`, among [value, label] pairs. */
export const option = (name, options) =>
  choice(
    name,
    options.map(([value]) => value),
  );

export const link = (changes) => `#${new URLSearchParams(changed(changes))}`;

/** A null removes a value. Pass `replace` for small steps that Back should skip. */
export function set(changes, { replace = false } = {}) {
  const url = new URL(link(changes), location.href);
  values = changed(changes);
  if (url.href !== location.href) history[replace ? "replaceState" : "pushState"](null, "", url);
  listeners.forEach((listener) => listener());
}

export function watch(listener) {
  listeners.push(listener);
  listener();
}

addEventListener("popstate", () => {
  values = read();
  listeners.forEach((listener) => listener());
});

function read() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

function changed(changes) {
  return Object.fromEntries(
    Object.entries({ ...values, ...changes }).filter(([, v]) => v !== null),
  );
}

// Questions to the server or, in an exported file, to the answers saved in it.

import { savedAnswers } from "./saved.js";

const saved = document.getElementById("saved");
export const isExport = saved !== null;

/** Resolves to the answer, which has `error` if there is none to be had. */
export const ask = isExport ? savedAnswers(JSON.parse(saved.textContent)) : askServer;

async function askServer(endpoint, parameters = {}) {
  try {
    const headers = { "Content-Type": "application/json", "Firth-Status": "200" };
    const body = JSON.stringify(parameters);
    return await (await fetch(`api/${endpoint}`, { method: "POST", headers, body })).json();
  } catch {
    return { error: "the explorer does not answer: start it again, and reload this page" };
  }
}

/**
 * A function that calls `load` whenever its argument changes, and passes the result to `show`
 * unless a newer call has overtaken it.
 */
export function follow(load, show) {
  let latest;
  return async (question) => {
    const text = JSON.stringify(question);
    if (text === latest?.text) return;
    const call = (latest = { text });
    const answer = await load(question);
    if (call === latest) show(answer, question);
  };
}

// Lists and figures as files, and on the clipboard.

import { box, element } from "./dom.js";

// As `spreadsheet_cell` in core/escapes.py.
const FORMULA = /^[\s\x1c-\x1f\x85"]*[-=+@－＝＋＠]/;
const NUMBER = /^[-+][0-9]+([.,][0-9]+)*$/;
const CONFIRMED_MS = 1500;

export const smallButton = (text, title, onclick) =>
  element("button", { class: "link", title, "aria-label": title, onclick }, text);

/** Buttons that copy and download `rows()`, the first of which is a header. */
export function takeAway(name, rows) {
  const copier = smallButton("Copy", `Copy ${name}`, async () => {
    // Spreadsheets split pasted text at tabs, and not at commas.
    copier.textContent = (await copy(table(rows(), "\t"))) ? "Copied" : "Not allowed";
    setTimeout(() => (copier.textContent = "Copy"), CONFIRMED_MS);
  });
  return box(
    "takeaway",
    copier,
    smallButton("CSV", `Download ${name} as CSV`, () => saveTable(name, rows())),
  );
}

/** Excel reads UTF-8 only after a byte order mark. */
export const saveTable = (name, rows) =>
  download(new Blob(["\ufeff", table(rows, ",")], { type: "text/csv" }), name, "csv");

export function download(blob, name, suffix) {
  const stem = [...name.replace(/[^\p{L}\p{M}\p{N}]+/gu, "-")].slice(0, 60).join("");
  const href = URL.createObjectURL(blob);
  element("a", { href, download: `${stem.replace(/^-|-$/g, "")}.${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function table(rows, separator) {
  const cell = (value) => {
    if (typeof value === "number") return String(+value.toFixed(6));
    const text = String(value ?? "");
    const safe = FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text;
    return /[",;\t\r\n]|^ | $/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
  };
  return rows.map((row) => `${row.map(cell).join(separator)}\r\n`).join("");
}

/** The newer `navigator.clipboard` is missing over plain HTTP, and refuses a notebook's frame. */
async function copy(text) {
  const supply = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", supply);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", supply);
  return (
    isCopied ||
    navigator.clipboard?.writeText(text).then(
      () => true,
      () => false,
    )
  );
}

// Numbers and words as the page shows them.

const compactFormat = new Intl.NumberFormat("en", {
  notation: "compact",
  maximumFractionDigits: 1,
});

export const whole = (number) => number.toLocaleString("en");
export const compact = (number) => compactFormat.format(number);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const decimal = (number, digits) => number.toFixed(digits).replace("-", "−");
export const signed = (number) => String(+number.toPrecision(6)).replace("-", "−");
export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

const SIGNS = { "\n": "\\n", "\r": "\\r", "\t": "\\t", " ": "␣" };
const UNSEEN = /^ | $|[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\u200b\u202a-\u202e\u2066-\u2069\ufeff]/gu;

/** The word on one line, with signs for what would be invisible or would reorder its neighbours. */
export function visible(word) {
  const sign = (c) => SIGNS[c] ?? `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return word.replace(UNSEEN, sign) || '""';
}

export function shortened(text, longest) {
  const characters = [...text];
  return characters.length > longest ? `${characters.slice(0, longest - 1).join("")}…` : text;
}

export const LIST_SEPARATORS = ",;，；、،\t\r\n";
const BETWEEN_ENTRIES = new RegExp(`[${LIST_SEPARATORS}]`);

/** The server takes an entry with spaces for a phrase if the model has it, and else for words. */
export const entriesOf = (text) =>
  text
    .split(BETWEEN_ENTRIES)
    .map((entry) => entry.trim())
    .filter(Boolean);

export const withWordReplaced = (text, old, word) =>
  text.replace(new RegExp(`[^\\s${LIST_SEPARATORS}]+`, "g"), (typed) =>
    typed === old ? word : typed,
  );

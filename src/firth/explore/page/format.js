// Numbers and words as the page shows them.

const compactFormat = new Intl.NumberFormat("en", {
  notation: "compact",
  maximumFractionDigits: 1,
});

export const whole = (number) => number.toLocaleString("en");
export const compact = (number) => compactFormat.format(number);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

const SIGNS = { "\n": "\\n", "\r": "\\r", "\t": "\\t", " ": "␣" };
const UNSEEN = /^ | $|[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\u200b\u202a-\u202e\u2066-\u2069\ufeff]/gu;

/** The word on one line, with signs for what would be invisible or would reorder its neighbours. */
export function visible(word) {
  const sign = (c) => SIGNS[c] ?? `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return word.replace(UNSEEN, sign) || '""';
}

/** Words separated by commas or spaces. */
export const wordsOf = (text) => text.split(/[\s,]+/).filter(Boolean);

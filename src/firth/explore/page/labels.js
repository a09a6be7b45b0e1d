// Labels that never overlap: each takes the first free place near its dot, or is left out.
// Only the chosen word's is never left out, however wide the font or narrow the window.

import { shortened, visible } from "./format.js";
import { font, line, write } from "./shapes.js";

const MOST_TRIED = 2500;
const LONGEST = 32;
const MARGIN = 2;
const SIDES = [
  [1, 0],
  [-1, 0],
  [0, -1],
  [0, 1],
  [0.8, -0.8],
  [0.8, 0.8],
  [-0.8, -0.8],
  [-0.8, 0.8],
];
const around = (gaps) => gaps.flatMap((gap) => SIDES.map(([x, y]) => [x, y, gap]));
const CROWDED = { spacing: 11, places: [[0, -1, 4]] };
const ROOMY = { spacing: 4, places: around([6]).slice(0, 4) };
const CHOSEN = {
  size: 16,
  weight: 700,
  spacing: 3,
  places: around([10, 26, 46]),
  isRequired: true,
};
const STYLES = {
  plain: { size: 12, weight: 400 },
  quiet: { size: 12, weight: 400, ink: "muted" },
  marked: { size: 13, weight: 550, spacing: 2, places: around([7, 22, 40, 60]) },
  beside: { size: 12, weight: 400, spacing: 2, places: around([7, 22, 40, 60]) },
  chosen: CHOSEN,
  region: { size: 13, weight: 650, spacing: 3, places: [[0, 0, 0], ...around([6, 18])] },
  hovered: { ...CHOSEN, size: 13, weight: 550, ink: "accent", places: around([8]) },
  // At the tail of an arrow, which points to the right.
  tail: { ...CHOSEN, places: CHOSEN.places.filter(([x]) => x <= 0) },
};
const widths = new Map();

export class Labels {
  /** The box and the style of each label, by the index of its dot. */
  #placed = new Map();

  /** `taken` has boxes to keep clear, as [left, top, right, bottom]. Where few dots are in sight it
   * `isRoomy`, and every label may try each side of its dot. */
  constructor(context, { width, height }, taken, isRoomy) {
    Object.assign(this, { context, width, height, taken, isRoomy, tried: 0 });
  }

  get isFull() {
    return this.tried > MOST_TRIED;
  }

  keepClear(x, y, radius) {
    this.taken.push([x - radius, y - radius, x + radius, y + radius]);
  }

  keepBox(area) {
    this.taken.push(area);
  }

  /** The index of the dot whose label is at this pixel, or -1. */
  at(x, y) {
    for (const [index, { area }] of this.#placed) {
      if (x >= area[0] - 1 && x <= area[2] + 1 && y >= area[1] - 1 && y <= area[3] + 1)
        return index;
    }
    return -1;
  }

  /** No label moves for this, so that the one under the pointer stays there to be clicked. */
  highlight(index, word, x, y) {
    if (this.#placed.get(index)?.word !== word) {
      const passing = new Labels(this.context, this, [], true);
      return passing.add(index, word, x, y, "hovered");
    }
    const { area, style } = this.#placed.get(index);
    const centre = [(area[0] + area[2]) / 2, (area[1] + area[3]) / 2];
    this.#write(word, centre, { ...style, ink: "accent" });
  }

  add(index, word, x, y, kind) {
    if (x < 0 || y < 0 || x > this.width || y > this.height) return;
    this.tried++;
    const style = { ...(this.isRoomy ? ROOMY : CROWDED), ...STYLES[kind] };
    const width = Math.min(this.#measure(word, kind), this.width - 2 * MARGIN);
    const [halfWidth, halfHeight] = [width / 2, style.size * 0.6];
    const boxAt = (centreX, centreY) => [
      centreX - halfWidth,
      centreY - halfHeight,
      centreX + halfWidth,
      centreY + halfHeight,
    ];
    const draw = (centreX, centreY) => {
      const area = boxAt(centreX, centreY);
      this.taken.push(area);
      this.#placed.set(index, { word, area, style });
      this.#write(word, [centreX, centreY], style);
    };
    const centreOf = ([sideX, sideY, gap]) => [
      x + sideX * gap + Math.sign(sideX) * halfWidth,
      y + sideY * gap + Math.sign(sideY) * halfHeight,
    ];
    for (const place of style.places) {
      const area = boxAt(...centreOf(place));
      if (!this.#isInside(area) || !this.#isClear(area, style.spacing)) continue;
      const [sideX, sideY, gap] = place;
      const end = [x + sideX * (gap - 2), y + sideY * (gap - 2)];
      if (gap > 20) line(this.context, [x, y], end, { ink: "muted", width: 0.6 });
      return draw(...centreOf(place));
    }
    if (!style.isRequired) return;
    // Slide it in from the edge, above or below its dot. It covers something only if it must.
    const centres = style.places
      .filter(([sideX]) => sideX === 0)
      .map(centreOf)
      .map(([centreX, centreY]) => [
        within(centreX, halfWidth, this.width),
        within(centreY, halfHeight, this.height),
      ]);
    draw(...(centres.find((centre) => this.#isClear(boxAt(...centre), 0)) ?? centres[0]));
  }

  #isInside([left, top, right, bottom]) {
    return Math.min(left, top, this.width - right, this.height - bottom) >= MARGIN;
  }

  #isClear([left, top, right, bottom], spacing) {
    return !this.taken.some(
      (other) =>
        left < other[2] + spacing &&
        right > other[0] - spacing &&
        top < other[3] + spacing &&
        bottom > other[1] - spacing,
    );
  }

  #measure(word, kind) {
    const key = kind + word;
    if (!widths.has(key)) {
      this.context.font = font(STYLES[kind]);
      widths.set(key, this.context.measureText(textOf(word)).width);
    }
    return widths.get(key);
  }

  #write(word, centre, style) {
    const placing = { align: "center", widest: this.width - 2 * MARGIN };
    write(this.context, textOf(word), centre, { ink: "text", ...style, ...placing });
  }
}

/** The nearest centre at which something of this half-size lies between the margins. */
const within = (centre, half, size) =>
  Math.min(Math.max(centre, MARGIN + half), size - MARGIN - half);

const textOf = (word) => shortened(visible(word), LONGEST);

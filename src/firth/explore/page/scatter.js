// Labelled dots that can be panned, zoomed, turned and saved. Every plot of points is one.

import {
  HOME,
  between,
  cameraText,
  clampZoom,
  closeUp,
  fitted,
  framing,
  parseCamera,
  project,
} from "./camera.js";
import { roundNumbers } from "./chart.js";
import { box, element } from "./dom.js";
import { drawDots, spacingOf } from "./dots.js";
import { saveFigure } from "./figure.js";
import { attachGestures } from "./gestures.js";
import { Labels } from "./labels.js";
import { ring } from "./shapes.js";
import * as state from "./state.js";
import { saveTable } from "./takeaway.js";
import { channels, themeEvents } from "./theme.js";

const GLIDE_MS = 70;
const MORPH_MS = 220;
const ROOMY_SPACING = 40;
const CLOSE_SPACING = 26;
const TICK_SPACING = 70;
/** Among faded dots, this many others or fewer are drawn large and named like marks. */
const FEW = 300;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

export class Scatter {
  words = [];
  /** Each dot's place in `inks`. Dots of the last ink are faded, and lie underneath. */
  shades = new Uint8Array();
  inks = ["accent", "faint"];
  /** Whether faded dots get labels too, after the others. */
  namesFaded = true;
  /**
   * Dots that stand out, as { index, kind, ink, label, title }, in the order in which they get
   * labels. The title shows under the pointer.
   */
  marks = [];
  /** The order in which the others get labels, if not that of `words`. */
  order = null;
  /**
   * Names for parts of the plot, as { name, members, onPick }, whose indices follow the dots'.
   * Dots then get labels only from close by.
   */
  regions = [];
  /** What tells a dot from the others in a table: the names of the columns, and its cells. */
  identity = { columns: ["word"], of: (index) => [this.words[index]] };
  /** Draws over the dots and under the labels. Takes the context, the labels, and `isFigure`. */
  decorate = () => {};
  /** Where the camera is heading. */
  goal = HOME;

  #camera = HOME;
  #columns = [];
  #target = fitted([[]]);
  #points = new Float32Array();
  #screen = new Float32Array();
  #labels = null;
  #hovered = { index: -1 };
  #frame = null;
  #settling = null;

  /**
   * The address holds the camera under `cameraName`. `describe` gives what `saveFigure` takes, and
   * perhaps names for the `columns` of coordinates.
   */
  constructor(name, { cameraName, onPick, describe, stretch = false, margin = 28 }) {
    Object.assign(this, { cameraName, onPick, describe, stretch, margin });
    const label = `${name}. Arrow keys move, plus and minus zoom, and Enter picks the middle dot.`;
    this.canvas = element("canvas", { tabindex: 0, role: "application", "aria-label": label });
    this.status = element("div", { class: "status", role: "status" });
    const button = (text, title, onclick) =>
      element("button", { class: "icon", title, "aria-label": title, onclick }, text);
    const buttons = box(
      "zoom",
      button("+", "Zoom in", () => this.zoom(1.8)),
      button("−", "Zoom out", () => this.zoom(1 / 1.8)),
      button("⌂", "Show everything", () => this.reset()),
      button("PNG", "Save as a figure", () => this.#saveFigure()),
      button("CSV", "Download the points as CSV", () => this.#savePoints()),
    );
    this.node = box("stage", this.canvas, buttons, this.status);
    /** Elements that lie over the canvas, and that labels avoid. */
    this.overlays = [buttons, this.status];
    attachGestures(this.canvas, this);
    const resizing = new ResizeObserver(() => this.redraw());
    [this.canvas, this.status].forEach((node) => resizing.observe(node));
    themeEvents.addEventListener("change", () => this.redraw());
  }

  /** Columns of x, y and perhaps z. If the words are the same array, their dots glide there. */
  setPoints(words, columns, isCentred) {
    this.#columns = columns;
    this.#target = fitted(columns, this.stretch, isCentred);
    this.isSolid = columns.length === 3;
    if (words !== this.words) {
      Object.assign(this, {
        words,
        shades: new Uint8Array(words.length),
        marks: [],
        order: null,
        regions: [],
      });
      this.#points = this.#target.points.slice();
      this.#screen = new Float32Array(this.#points.length);
      [this.#hovered, this.#labels] = [{ index: -1 }, null];
    }
    this.redraw();
  }

  at(index) {
    return [this.#screen[3 * index], this.#screen[3 * index + 1]];
  }

  /** Where the coordinates are zero, in pixels. */
  get origin() {
    const place = [];
    project([...this.#target.origin, 0].slice(0, 3), place, this.#camera, this.#viewport());
    return place;
  }

  /** The round coordinates in sight along an axis, as { value, pixel }. */
  ticks(axis) {
    const { width, height, scaleX, scaleY } = this.#viewport();
    const [size, zero] = [[width, height][axis], this.origin[axis]];
    const unit = ([scaleX, -scaleY][axis] * this.#camera.zoom) / this.#target.units[axis];
    const [low, high] = [-zero / unit, (size - zero) / unit].sort((a, b) => a - b);
    const values = roundNumbers(low, high, TICK_SPACING / Math.abs(unit));
    return values.map((value) => ({ value, pixel: zero + value * unit }));
  }

  /** The dot whose label is at this pixel, or else one that is near it, or -1. */
  under(x, y) {
    const labelled = this.#labels?.at(x, y) ?? -1;
    return labelled < 0 ? this.nearest(x, y) : labelled;
  }

  nearest(x, y, reach = 14) {
    let [best, least] = [-1, reach ** 2];
    for (let i = 0; i < this.words.length; i++) {
      const square = (this.#screen[3 * i] - x) ** 2 + (this.#screen[3 * i + 1] - y) ** 2;
      if (square < least) [best, least] = [i, square];
    }
    return best;
  }

  pick(index) {
    const region = this.regions[index - this.words.length];
    if (region) region.onPick();
    else this.onPick(this.words[index] ?? null, index);
  }

  hover(index, title = this.marks.find((mark) => mark.index === index)?.title) {
    if (index === this.#hovered.index && title === this.#hovered.title) return;
    this.#hovered = { index, title };
    this.canvas.style.cursor = index < 0 ? "" : "pointer";
    this.redraw();
  }

  /** In three dimensions, a drag turns the points unless it `isFlat`. */
  drag(dx, dy, { isFlat, glide }) {
    const { x, y, zoom, yaw, pitch } = this.goal;
    const { scaleX, scaleY } = this.#viewport();
    this.#steer(
      this.isSolid && !isFlat
        ? { yaw: yaw + dx / 200, pitch: Math.min(Math.max(pitch + dy / 200, -1.5), 1.5) }
        : { x: x - dx / (scaleX * zoom), y: y + dy / (scaleY * zoom) },
    );
    if (!glide) this.#camera = this.goal;
  }

  /** The point under the given pixel, by default the middle one, stays where it is. */
  zoom(factor, pixelX = this.canvas.clientWidth / 2, pixelY = this.canvas.clientHeight / 2) {
    const { width, height, scaleX, scaleY } = this.#viewport();
    const zoom = clampZoom(this.goal.zoom * factor);
    const closer = 1 / this.goal.zoom - 1 / zoom;
    const x = this.goal.x + ((pixelX - width / 2) / scaleX) * closer;
    this.#steer({ x, y: this.goal.y - ((pixelY - height / 2) / scaleY) * closer, zoom });
  }

  reset() {
    this.#steer(HOME);
  }

  /** Go where the address says, or else to this camera, unless the user is steering. */
  aim(camera) {
    if (this.#settling === null) {
      this.goal = parseCamera(state.get(this.cameraName)) ?? camera ?? HOME;
    }
    this.redraw();
  }

  /** A camera on the first of these dots and its surroundings. */
  closeUp(indices) {
    return this.#cameraFor(closeUp, indices);
  }

  /** A camera on all these dots. */
  framing(indices) {
    return indices.length ? this.#cameraFor(framing, indices) : HOME;
  }

  /** What is in sight, on a canvas of its own with `ratio` pixels for each of the page's. */
  picture(ratio) {
    const canvas = element("canvas");
    this.#draw(canvas, ratio, true);
    return canvas;
  }

  redraw(since = performance.now()) {
    this.#frame ??= requestAnimationFrame((now) => {
      this.#frame = null;
      if (this.#advance(Math.max(now - since, 8))) this.redraw(now);
      if (this.canvas.clientWidth && this.canvas.clientHeight) {
        this.#labels = this.#draw(this.canvas, Math.min(devicePixelRatio, 2), false);
      }
    });
  }

  #cameraFor(choose, indices) {
    const viewport = this.#viewport();
    const rows = indices.flatMap((i) => [...this.#target.points.subarray(3 * i, 3 * i + 3)]);
    const screen = [];
    project(rows, screen, { ...this.goal, x: 0, y: 0, zoom: 1 }, viewport);
    const pixels = indices.map((_, i) => screen.slice(3 * i, 3 * i + 2));
    return { ...this.goal, ...choose(pixels, viewport, Math.sqrt(this.words.length) / 14) };
  }

  #saveFigure() {
    if (this.words.length)
      saveFigure(this, { caption: this.status.textContent, ...this.describe() });
  }

  #savePoints() {
    if (!this.words.length) return;
    const { identity } = this;
    const { title, columns = [..."xyz"].slice(0, this.#columns.length) } = this.describe();
    const row = (_, i) => [...identity.of(i), ...columns.map((_, axis) => this.#columns[axis][i])];
    saveTable(title, [[...identity.columns, ...columns], ...this.words.map(row)]);
  }

  #steer(changes) {
    this.goal = { ...this.goal, ...changes };
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => {
      this.#settling = null;
      state.set({ [this.cameraName]: cameraText(this.goal) }, { replace: true });
    }, 250);
    this.redraw();
  }

  #viewport() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const [extentX, extentY] = this.isSolid ? [1, 0.9] : this.#target.extent;
    const room = (size) => Math.max(size / 2 - Math.min(this.margin, size / 5), 1);
    const scales = [room(width) / extentX, room(height) / extentY];
    const [scaleX, scaleY] = this.stretch ? scales : scales.map(() => Math.min(...scales));
    return { width, height, scaleX, scaleY, isSolid: this.isSolid };
  }

  /** Move the camera and the dots towards their goals, and say whether they have further to go. */
  #advance(elapsed) {
    const share = (time) => (stillness.matches ? 1 : 1 - Math.exp(-elapsed / time));
    const [points, targets, step] = [this.#points, this.#target.points, share(MORPH_MS)];
    let gap = 0;
    for (let i = 0; i < points.length; i++) {
      points[i] += (targets[i] - points[i]) * step;
      gap = Math.max(gap, Math.abs(targets[i] - points[i]));
    }
    const camera = (this.#camera = between(this.#camera, this.goal, share(GLIDE_MS)));
    const gaps = ["x", "y", "yaw", "pitch"].map((name) => Math.abs(camera[name] - this.goal[name]));
    const zoomGap = Math.abs(camera.zoom / this.goal.zoom - 1);
    if (Math.max(gap, ...gaps) * camera.zoom + zoomGap > 2e-3) return true;
    this.#camera = this.goal;
    points.set(targets);
    return false;
  }

  #draw(canvas, ratio, isFigure) {
    const { shades, inks, marks } = this;
    const viewport = this.#viewport();
    const [width, height] = [viewport.width, viewport.height].map((size) =>
      Math.round(size * ratio),
    );
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    const context = canvas.getContext("2d");
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    project(this.#points, this.#screen, this.#camera, viewport);
    const paints = { palette: inks.map(channels), background: channels("stage") };
    const spacing = spacingOf(this.#screen, viewport.width, viewport.height);
    let unfaded = 0;
    for (let i = 0; i < shades.length; i++) if (shades[i] !== inks.length - 1) unfaded++;
    const isMinority = 4 * unfaded < shades.length;
    drawDots(context, this.#screen, {
      shades,
      ratio,
      spacing,
      opacity: marks.length ? 0.5 : 0.75,
      boldness: isMinority ? (unfaded <= FEW ? 4.5 : 2.2) : 0,
      ...paints,
    });

    const overlays = isFigure ? [] : this.overlays.map(area);
    const labels = new Labels(context, viewport, overlays, spacing > ROOMY_SPACING);
    this.decorate(context, labels, isFigure);
    this.#drawMarks(context, labels);
    const isClose = spacing >= CLOSE_SPACING;
    if (!isClose || this.#camera.zoom <= HOME.zoom) this.#nameRegions(labels);
    if (isClose || !this.regions.length) this.#nameDots(labels, isMinority && unfaded <= FEW);
    const { index, title = this.words[index] } = this.#hovered;
    if (index in this.words && !isFigure) {
      ring(context, this.at(index), 5, inks[shades[index]], "text");
      labels.highlight(index, title, ...this.at(index));
    }
    return labels;
  }

  #drawMarks(context, labels) {
    const { shades, inks, marks, words } = this;
    const inkOf = (index) => (shades[index] === inks.length - 1 ? "muted" : inks[shades[index]]);
    for (const { index, kind, ink = inkOf(index) } of marks.toReversed()) {
      const isPlain = kind === "marked";
      ring(context, this.at(index), isPlain ? 5 : 6.5, ink, isPlain ? "stage" : "text");
      labels.keepClear(...this.at(index), 3);
    }
    for (const { index, kind, label = words[index] } of marks)
      labels.add(index, label, ...this.at(index), kind);
  }

  #nameRegions(labels) {
    for (const [place, { name, members }] of this.regions.entries()) {
      const median = (axis) =>
        members.map((i) => this.at(i)[axis]).sort((a, b) => a - b)[members.length >> 1];
      labels.add(this.words.length + place, name, median(0), median(1), "region");
    }
  }

  #nameDots(labels, areFew) {
    const { shades, inks, marks, words } = this;
    if (areFew) {
      shades.forEach((shade, i) => shade === inks.length - 1 || labels.keepClear(...this.at(i), 2));
    }

    const labelled = new Set(marks.map(({ index }) => index));
    for (const isFaded of this.namesFaded ? [false, true] : [false]) {
      const [ofFew, ofMany] = marks.length ? ["beside", "quiet"] : ["marked", "plain"];
      const kind = isFaded ? "quiet" : areFew ? ofFew : ofMany;
      for (let place = 0; place < words.length && !labels.isFull; place++) {
        const i = this.order?.[place] ?? place;
        if ((shades[i] === inks.length - 1) !== isFaded || labelled.has(i)) continue;
        labels.add(i, words[i], this.#screen[3 * i], this.#screen[3 * i + 1], kind);
      }
    }
  }
}

function area({ offsetLeft, offsetTop, offsetWidth, offsetHeight }) {
  return [offsetLeft, offsetTop, offsetLeft + offsetWidth, offsetTop + offsetHeight];
}

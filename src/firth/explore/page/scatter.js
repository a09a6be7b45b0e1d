// Labelled dots that can be panned, zoomed and turned. The map, analogies and axes all use one.

import { HOME, between, clampZoom, fitted, project } from "./camera.js";
import { box, element } from "./dom.js";
import { drawDots, spacingOf } from "./dots.js";
import { attachGestures } from "./gestures.js";
import { Labels } from "./labels.js";
import { ring } from "./shapes.js";
import { channels, themeEvents } from "./theme.js";

const GLIDE_MS = 70;
const MORPH_MS = 220;
const ROOMY_SPACING = 40;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

export class Scatter {
  words = [];
  /** Each dot's place in `inks`. Dots of the last ink are faded, and lie underneath. */
  shades = new Uint8Array();
  inks = ["accent", "faint"];
  /** Whether faded dots get labels too, after the others. */
  namesFaded = true;
  /** Dots that stand out, as { index, kind, ink }, in the order in which they get labels. */
  marks = [];
  /** The order in which the others get labels, if not that of `words`. */
  order = null;
  /** Draws over the dots and under the labels. */
  decorate = () => {};
  /** Where the camera is heading. */
  goal = HOME;

  #camera = HOME;
  #target = fitted([[]]);
  #points = new Float32Array();
  #screen = new Float32Array();
  #hovered = -1;
  #frame = null;
  #settling = null;

  constructor(name, { onPick, onMove, stretch = false, margin = 28 }) {
    Object.assign(this, { onPick, onMove, stretch, margin });
    const label = `${name}. Arrow keys move, plus and minus zoom, and Enter picks the middle word.`;
    this.canvas = element("canvas", { tabindex: 0, role: "application", "aria-label": label });
    this.status = element("div", { class: "status", role: "status" });
    const button = (text, title, onclick) =>
      element("button", { class: "icon", title, "aria-label": title, onclick }, text);
    const buttons = box(
      "zoom",
      button("+", "Zoom in", () => this.zoom(1.8)),
      button("−", "Zoom out", () => this.zoom(1 / 1.8)),
      button("⌂", "Show everything", () => this.reset()),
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
  setPoints(words, columns) {
    this.#target = fitted(columns, this.stretch);
    this.isSolid = columns.length === 3;
    if (words !== this.words) {
      Object.assign(this, { words, shades: new Uint8Array(words.length), marks: [], order: null });
      this.#points = this.#target.points.slice();
      this.#screen = new Float32Array(this.#points.length);
      this.#hovered = -1;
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

  nearest(x, y, reach = 14) {
    let [best, least] = [-1, reach ** 2];
    for (let i = 0; i < this.words.length; i++) {
      const square = (this.#screen[3 * i] - x) ** 2 + (this.#screen[3 * i + 1] - y) ** 2;
      if (square < least) [best, least] = [i, square];
    }
    return best;
  }

  pick(index) {
    this.onPick(this.words[index] ?? null);
  }

  hover(index) {
    if (index === this.#hovered) return;
    this.#hovered = index;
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

  /** Go somewhere, unless the user is steering. */
  flyTo(camera) {
    if (this.#settling === null) this.goal = camera;
    this.redraw();
  }

  /** A camera on the first of these dots, close enough to tell most of the others apart. */
  closeUp(indices) {
    const viewport = this.#viewport();
    const rows = indices.flatMap((i) => [...this.#target.points.subarray(3 * i, 3 * i + 3)]);
    const pixels = [];
    project(rows, pixels, { ...this.goal, x: 0, y: 0, zoom: 1 }, viewport);
    const [x, y] = pixels;
    const gaps = indices.map((_, i) => Math.hypot(pixels[3 * i] - x, pixels[3 * i + 1] - y));
    const usual = gaps.sort((a, b) => a - b)[Math.floor(gaps.length * 0.6)];
    const { width, height, scaleX, scaleY } = viewport;
    const closest = Math.max(1, Math.sqrt(this.words.length) / 14);
    const zoom = Math.min(Math.max(Math.min(width, height) / 6 / usual, 1), closest);
    if (zoom === 1) return { ...this.goal, x: 0, y: 0, zoom };
    return { ...this.goal, x: (x - width / 2) / scaleX, y: (height / 2 - y) / scaleY, zoom };
  }

  redraw(since = performance.now()) {
    this.#frame ??= requestAnimationFrame((now) => {
      this.#frame = null;
      if (this.#advance(Math.max(now - since, 8))) this.redraw(now);
      if (this.canvas.clientWidth && this.canvas.clientHeight) this.#draw();
    });
  }

  #steer(changes) {
    this.goal = { ...this.goal, ...changes };
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => {
      this.#settling = null;
      this.onMove?.(this.goal);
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

  #draw() {
    const { canvas, shades, inks, marks } = this;
    const [viewport, ratio] = [this.#viewport(), Math.min(devicePixelRatio, 2)];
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
    drawDots(context, this.#screen, {
      shades,
      ratio,
      spacing,
      opacity: marks.length ? 0.5 : 0.75,
      ...paints,
    });

    this.decorate(context);
    const labels = new Labels(context, viewport, this.overlays.map(area), spacing > ROOMY_SPACING);
    this.#drawWords(context, labels);
  }

  #drawWords(context, labels) {
    const { shades, inks, marks, words } = this;
    const hovered = this.#hovered < 0 ? [] : [{ index: this.#hovered, kind: "marked" }];
    const standing = [
      ...marks,
      ...hovered.filter(({ index }) => !marks.some((mark) => mark.index === index)),
    ];
    for (const { index, kind, ink = inks[shades[index]] } of standing.toReversed()) {
      const isRinged = kind !== "marked" || index === this.#hovered;
      ring(context, this.at(index), kind === "marked" ? 5 : 6.5, ink, isRinged ? "text" : "stage");
      labels.keepClear(...this.at(index), 3);
    }
    for (const { index, kind } of standing) labels.add(words[index], ...this.at(index), kind);

    const labelled = new Set(standing.map(({ index }) => index));
    for (const isFaded of this.namesFaded ? [false, true] : [false]) {
      const kind = isFaded || marks.length ? "quiet" : "plain";
      for (let place = 0; place < words.length && !labels.isFull; place++) {
        const i = this.order?.[place] ?? place;
        if ((shades[i] === inks.length - 1) !== isFaded || labelled.has(i)) continue;
        labels.add(words[i], this.#screen[3 * i], this.#screen[3 * i + 1], kind);
      }
    }
  }
}

function area({ offsetLeft, offsetTop, offsetWidth, offsetHeight }) {
  return [offsetLeft, offsetTop, offsetLeft + offsetWidth, offsetTop + offsetHeight];
}

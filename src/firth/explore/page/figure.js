// A scatter as a PNG file, with the title, axes and legend that the page has around it.

import { element } from "./dom.js";
import { signed, visible } from "./format.js";
import { line, ring, write } from "./shapes.js";
import { download } from "./takeaway.js";
import { colour } from "./theme.js";

const RATIO = 3;
const [LEFT, RIGHT, TOP, BOTTOM] = [66, 18, 62, 54];
const [KEY_WIDTH, KEY_HEIGHT] = [250, 20];

/** `axes` are { title, hasScale } for x and y, and `legend` has { name, ink }. */
export function saveFigure(scatter, { title, caption, axes = [], legend = [] }) {
  const picture = scatter.picture(RATIO);
  const [width, height] = [picture.width / RATIO, picture.height / RATIO];
  const keysInRow = Math.max(1, Math.floor(width / KEY_WIDTH));
  const keysHeight = KEY_HEIGHT * Math.ceil(legend.length / keysInRow);
  const canvas = element("canvas", {
    width: RATIO * (LEFT + width + RIGHT),
    height: RATIO * (TOP + height + BOTTOM + keysHeight + 8),
  });
  const context = canvas.getContext("2d");
  context.fillStyle = colour("stage");
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.setTransform(RATIO, 0, 0, RATIO, RATIO * LEFT, RATIO * TOP);
  context.drawImage(picture, 0, 0, width, height);
  context.strokeStyle = colour("line");
  context.strokeRect(0, 0, width, height);

  write(context, title, [0, -40], { size: 16, weight: 650, ink: "text", widest: width });
  write(context, caption, [0, -18], { widest: width });
  drawAxes(context, scatter, axes, width, height);
  legend.forEach(({ name, ink }, place) => {
    const x = 5 + (place % keysInRow) * (width / keysInRow);
    const y = height + BOTTOM + KEY_HEIGHT * (Math.floor(place / keysInRow) + 0.5);
    ring(context, [x, y], 5.5, ink);
    write(context, visible(name), [x + 12, y], { ink: "text", widest: width / keysInRow - 26 });
  });
  canvas.toBlob((blob) => download(blob, title, "png"));
}

function drawAxes(context, scatter, [x, y], width, height) {
  const style = { ink: "muted" };
  for (const { value, pixel } of x?.hasScale ? scatter.ticks(0) : []) {
    line(context, [pixel, height], [pixel, height + 4], style);
    write(context, signed(value), [pixel, height + 14], { align: "center" });
  }
  for (const { value, pixel } of y?.hasScale ? scatter.ticks(1) : []) {
    line(context, [-4, pixel], [0, pixel], style);
    write(context, signed(value), [-7, pixel], { align: "right" });
  }
  const titles = { align: "center", size: 13, ink: "text" };
  if (x) write(context, x.title, [width / 2, height + 36], { ...titles, widest: width });
  context.save();
  context.rotate(-Math.PI / 2);
  if (y) write(context, y.title, [-height / 2, 13 - LEFT], { ...titles, widest: height });
  context.restore();
}

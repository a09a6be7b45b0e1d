// Lines, arrows, rings and text on a canvas. Points are [x, y], and inks are the theme's names.

import { colour } from "./theme.js";

const family = getComputedStyle(document.documentElement).fontFamily;

export const font = ({ weight = 400, size = 12 }) => `${weight} ${size}px ${family}`;

/** Text with a rim of the background. Returns its box, as [left, top, right, bottom]. */
export function write(context, text, [x, y], style) {
  const { align = "left", ink = "muted", size = 12, widest = 1e4 } = style;
  Object.assign(context, { font: font(style), textAlign: align, textBaseline: "middle" });
  Object.assign(context, { lineWidth: 3.5, lineJoin: "round" });
  Object.assign(context, { strokeStyle: colour("stage"), fillStyle: colour(ink) });
  context.strokeText(text, x, y, widest);
  context.fillText(text, x, y, widest);
  const width = Math.min(context.measureText(text).width, widest);
  const left = x - width * { left: 0, center: 0.5, right: 1 }[align];
  return [left, y - 0.6 * size, left + width, y + 0.6 * size];
}

export function line(context, from, to, { ink, width = 1, dashes = [], opacity = 1 }) {
  context.save();
  Object.assign(context, { strokeStyle: colour(ink), lineWidth: width, globalAlpha: opacity });
  context.setLineDash(dashes);
  context.stroke(new Path2D(`M${from}L${to}`));
  context.restore();
}

/** It stops short of both points, to leave their dots in sight. */
export function arrow(context, from, to, style) {
  const length = Math.hypot(to[0] - from[0], to[1] - from[1]);
  if (length < 28) return;
  const [dx, dy] = [(to[0] - from[0]) / length, (to[1] - from[1]) / length];
  const at = (along, across = 0) => [
    from[0] + dx * along - dy * across,
    from[1] + dy * along + dx * across,
  ];
  line(context, at(9), at(length - 17), { width: 2, ...style });
  context.fillStyle = colour(style.ink);
  context.fill(new Path2D(`M${at(length - 8)}L${at(length - 20, 5)}L${at(length - 20, -5)}`));
}

export function ring(context, [x, y], radius, ink, rim = "stage") {
  Object.assign(context, { fillStyle: colour(ink), strokeStyle: colour(rim), lineWidth: 1.5 });
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
  context.stroke();
}

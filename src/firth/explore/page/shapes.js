// Lines, arrows and rings on a canvas. Points are [x, y], and inks are the theme's names.

import { colour } from "./theme.js";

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

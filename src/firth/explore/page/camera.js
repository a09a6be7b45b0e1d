// From points in the cube [-1, 1]³ to pixels. A camera is { x, y, zoom, yaw, pitch }.

export const HOME = { x: 0, y: 0, zoom: 1, yaw: 0.5, pitch: 0.35 };
const NAMES = Object.keys(HOME);

export const clampZoom = (zoom) => Math.min(Math.max(zoom, 0.4), 1000);
export const cameraText = (camera) => NAMES.map((name) => +camera[name].toFixed(4)).join("_");

export function parseCamera(text) {
  const numbers = text.split("_").map(Number);
  if (numbers.length !== NAMES.length || !numbers.every(Number.isFinite)) return null;
  const camera = Object.fromEntries(NAMES.map((name, i) => [name, numbers[i]]));
  return { ...camera, zoom: clampZoom(camera.zoom) };
}

/** Part of the way between two cameras, along which a point that stays in place does not drift. */
export function between(from, to, share) {
  const mix = (a, b) => a + (b - a) * share;
  const camera = Object.fromEntries(NAMES.map((name) => [name, mix(from[name], to[name])]));
  return { ...camera, zoom: 1 / mix(1 / from.zoom, 1 / to.zoom) };
}

/**
 * Columns of coordinates as rows in the cube, with its `origin` and the `extent` of each axis.
 * `units` are the coordinates' measure of half its side. With `stretch`, every axis fills it, and
 * an axis that `isCentred` has zero in the middle.
 */
export function fitted(columns, stretch, isCentred = []) {
  const ranges = columns.map((column, axis) => {
    const [low, high] = range(column);
    const reach = Math.max(-low, high);
    return isCentred[axis] ? [-reach, reach] : [low, high];
  });
  const radii = ranges.map(([low, high]) => (high - low) / 2);
  const points = new Float32Array(3 * columns[0].length);
  const [origin, extent, units] = [[], [], []];
  columns.forEach((column, axis) => {
    const centre = ranges[axis][0] + radii[axis];
    const radius = (stretch ? radii[axis] : Math.max(...radii)) || 1;
    column.forEach((value, i) => (points[3 * i + axis] = (value - centre) / radius));
    origin.push(-centre / radius);
    units.push(radius);
    extent.push(Math.max(radii[axis] / radius, 0.01));
  });
  return { points, origin, extent, units };
}

const range = (values) =>
  values.reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity]);

/** A camera on the first of these pixels, close enough to tell most of the others apart. */
export function closeUp(pixels, viewport, closest) {
  const [[x, y]] = pixels;
  const gaps = pixels.map((pixel) => Math.hypot(pixel[0] - x, pixel[1] - y));
  const usual = gaps.sort((a, b) => a - b)[Math.floor(gaps.length * 0.6)];
  return cameraOn(x, y, Math.min(viewport.width, viewport.height) / 6 / usual, viewport, closest);
}

/** A camera that shows these pixels, but for the outliers among many. */
export function framing(pixels, viewport, closest) {
  const skipped = Math.floor(pixels.length / 40);
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
    const sorted = Float32Array.from(pixels, (pixel) => pixel[axis]).sort();
    return [sorted[skipped], sorted.at(-1 - skipped)];
  });
  const zoom = 0.7 * Math.min(viewport.width / (right - left), viewport.height / (bottom - top));
  return cameraOn((left + right) / 2, (top + bottom) / 2, zoom, viewport, closest);
}

function cameraOn(x, y, wanted, { width, height, scaleX, scaleY }, closest) {
  const zoom = Math.min(wanted, closest);
  if (!(zoom > 1)) return { x: 0, y: 0, zoom: 1 };
  return { x: (x - width / 2) / scaleX, y: (height / 2 - y) / scaleY, zoom };
}

/** Fill `screen` with each point's x and y in pixels, and its nearness from -1 to 1. */
export function project(points, screen, camera, { width, height, scaleX, scaleY, isSolid }) {
  const [yaw, pitch] = isSolid ? [camera.yaw, camera.pitch] : [0, 0];
  const [cosYaw, sinYaw] = [Math.cos(yaw), Math.sin(yaw)];
  const [cosPitch, sinPitch] = [Math.cos(pitch), Math.sin(pitch)];
  const [unitX, unitY] = [scaleX * camera.zoom, scaleY * camera.zoom];
  for (let i = 0; i < points.length; i += 3) {
    const across = points[i] * cosYaw + points[i + 2] * sinYaw;
    const depth = points[i + 2] * cosYaw - points[i] * sinYaw;
    const up = points[i + 1] * cosPitch - depth * sinPitch;
    const near = points[i + 1] * sinPitch + depth * cosPitch;
    const perspective = isSolid ? 3.6 / (4 - near) : 1;
    screen[i] = width / 2 + (across * perspective - camera.x) * unitX;
    screen[i + 1] = height / 2 - (up * perspective - camera.y) * unitY;
    screen[i + 2] = near;
  }
}

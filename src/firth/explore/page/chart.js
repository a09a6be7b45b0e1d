// A line chart in SVG.

import { svg } from "./dom.js";
import { compact } from "./format.js";
import { download } from "./takeaway.js";
import { colour } from "./theme.js";

const HEIGHT = 270;
const [LEFT, RIGHT, TOP, BOTTOM] = [66, 16, 12, 44];
const HEADING = 52;
const STYLES = ["fill", "stroke", "stroke-width", "stroke-dasharray", "font-family", "font-size"];

/** `guide` is a dashed line through two points, and `marks` are [index, text] on the line. */
export function lineChart(width, { x, y, name, xTitle, yTitle, isLog = false, guide, marks = [] }) {
  const across = scale(x, [LEFT, width - RIGHT], isLog, 1);
  const up = scale(y, [HEIGHT - BOTTOM, TOP], isLog, 0);
  const path = (xs, ys) =>
    `M${xs.map((value, i) => `${across.at(value)} ${up.at(ys[i])}`).join("L")}`;
  const dot = (i) =>
    svg(
      "circle",
      { cx: across.at(x[i]), cy: up.at(y[i]), r: 3.2 },
      svg("title", {}, `${x[i]}: ${y[i]}`),
    );
  const text = (left, top, anchor, content, name) =>
    svg("text", { x: left, y: top, "text-anchor": anchor, class: name }, content);
  const mark = ([i, word]) => {
    const [left, top] = [across.at(x[i]), up.at(y[i])];
    const fits = left + 8 * word.length < width;
    return [
      dot(i),
      fits
        ? text(left + 7, top - 5, "start", word, "mark")
        : text(left - 7, top + 15, "end", word, "mark"),
    ];
  };
  const label = (tick) => (tick >= 1000 ? compact(tick) : String(+tick.toPrecision(6)));
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": name },
    up.ticks.map((tick) => [
      svg("path", { class: "grid", d: `M${LEFT} ${up.at(tick)}H${width - RIGHT}` }),
      text(LEFT - 8, up.at(tick) + 4, "end", label(tick)),
    ]),
    across.ticks.map((tick) => text(across.at(tick), HEIGHT - BOTTOM + 18, "middle", label(tick))),
    text((LEFT + width - RIGHT) / 2, HEIGHT - 4, "middle", xTitle),
    svg(
      "text",
      {
        transform: `translate(14 ${(TOP + HEIGHT - BOTTOM) / 2}) rotate(-90)`,
        "text-anchor": "middle",
      },
      yTitle,
    ),
    guide && svg("path", { class: "guide", d: path(...guide) }),
    svg("path", { class: "line", d: path(x, y) }),
    !isLog && x.length <= 50 && x.map((_, i) => dot(i)),
    marks.map(mark),
  );
}

/** Ticks are round numbers at least `leastStep` apart, or powers of ten. */
function scale(values, [start, end], isLog, leastStep) {
  const warp = isLog ? Math.log10 : (value) => value;
  const [least, most] = [Math.min(...values), Math.max(...values)].map(warp);
  const padding = (most - least || 1) * (leastStep ? 0.02 : 0.08);
  const [low, high] = [least - padding, most + padding];
  const rough = Math.max((high - low) / 7, leastStep, isLog ? 1 : 0);
  const ticks = roundNumbers(low, high, rough).map((tick) => (isLog ? 10 ** tick : tick));
  return { ticks, at: (value) => start + ((warp(value) - low) / (high - low)) * (end - start) };
}

/** Those in a range, at least `leastStep` apart. */
export function roundNumbers(low, high, leastStep) {
  const step = [1, 2, 5, 10]
    .map((m) => m * 10 ** Math.floor(Math.log10(leastStep)))
    .find((s) => s >= leastStep);
  const numbers = [];
  for (let n = Math.ceil(low / step); n * step <= high; n++) numbers.push(n * step);
  return numbers;
}

/** A chart on the page as a file, with a title and a caption above it. Its styles go with it. */
export function saveChart(chart, title, caption) {
  const copy = chart.cloneNode(true);
  const [originals, copies] = [chart, copy].map((root) => [root, ...root.querySelectorAll("*")]);
  originals.forEach((original, i) => {
    const style = getComputedStyle(original);
    for (const name of STYLES) copies[i].setAttribute(name, style.getPropertyValue(name));
  });
  const [width, height] = [chart.viewBox.baseVal.width, HEIGHT + HEADING + 8];
  const area = { y: -HEADING, width, height };
  copy.prepend(
    svg("rect", { ...area, fill: colour("surface") }),
    svg("text", { x: 8, y: 22 - HEADING, fill: colour("text"), "font-size": 15 }, title),
    svg("text", { x: 8, y: 42 - HEADING, "font-size": Math.min(12, width / 40) }, caption),
  );
  const size = { width, height, viewBox: `0 ${-HEADING} ${width} ${height}` };
  for (const name in size) copy.setAttribute(name, size[name]);
  const text = new XMLSerializer().serializeToString(copy);
  download(new Blob([text], { type: "image/svg+xml" }), title, "svg");
}

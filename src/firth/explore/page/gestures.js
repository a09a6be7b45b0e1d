// Mouse, touch and keys on a scatter's canvas.

const CLICK_SLACK = 5;
const KEY_STEP = 70;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ZOOMS = { "+": 1.6, "=": 1.6, "-": 1 / 1.6 };

export function attachGestures(canvas, scatter) {
  const pointers = new Map();
  const place = (event) => [event.offsetX, event.offsetY];
  let travelled = 0;

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    travelled = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, place(event));
  });

  canvas.addEventListener("pointermove", (event) => {
    const [x, y] = place(event);
    if (!pointers.has(event.pointerId)) return scatter.hover(scatter.under(x, y));
    const [oldX, oldY] = pointers.get(event.pointerId);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    pointers.set(event.pointerId, [x, y]);
    travelled += Math.hypot(x - oldX, y - oldY);
    if (travelled < CLICK_SLACK) return;
    if (!other) return scatter.drag(x - oldX, y - oldY, { isFlat: event.shiftKey });
    const spread = (fromX, fromY) => Math.hypot(fromX - other[0], fromY - other[1]) || 1;
    scatter.drag((x - oldX) / 2, (y - oldY) / 2, { isFlat: true });
    scatter.zoom(spread(x, y) / spread(oldX, oldY), (x + other[0]) / 2, (y + other[1]) / 2);
  });

  for (const name of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(name, (event) => pointers.delete(event.pointerId));
  }
  canvas.addEventListener("click", (event) => {
    if (travelled < CLICK_SLACK) scatter.pick(scatter.under(...place(event)));
  });
  canvas.addEventListener("pointerleave", () => scatter.hover(-1));

  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      // A wheel may count in lines, and a pinch on a trackpad comes as small steps with Ctrl.
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
      scatter.zoom(Math.exp(-0.0025 * Math.min(Math.max(pixels, -200), 200)), ...place(event));
    },
    { passive: false },
  );

  canvas.addEventListener("keydown", (event) => {
    const { key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in ARROWS) {
      scatter.drag(...ARROWS[key].map((sign) => sign * KEY_STEP), {
        isFlat: event.shiftKey,
        glide: true,
      });
    } else if (key in ZOOMS) scatter.zoom(ZOOMS[key]);
    else if (key === "0") scatter.reset();
    else if (key === "Enter")
      scatter.pick(scatter.nearest(canvas.clientWidth / 2, canvas.clientHeight / 2, Infinity));
    else if (key === "Escape") scatter.pick(-1);
    else return;
    event.preventDefault();
  });
}

// Dots blended straight into pixels. This is fast enough for 100,000, and needs no WebGL, which
// remote desktops and virtual machines often lack.

let image;

/**
 * `shades[i]` is a dot's place in `palette`, which has [r, g, b] colours. Those of the last colour
 * are drawn underneath, and earlier dots over later ones. They grow with their `spacing`, and those
 * on top have a radius of at least `boldness`.
 */
export function drawDots(
  context,
  screen,
  { shades, palette, background, opacity, ratio, spacing, boldness },
) {
  const { width, height } = context.canvas;
  if (image?.width !== width || image.height !== height) image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer).fill(packed(background) | 0xff000000);
  const usual = Math.min(Math.max(0.19 * spacing, 0.8), 4);
  const colours = palette.map(packed);
  const last = palette.length - 1;
  for (const isUnder of [true, false]) {
    const isBold = !isUnder && boldness > 0;
    const size = ratio * (isBold ? Math.max(usual, boldness) : usual);
    const stamps = [0.6, 0.8, 1, 1.2, 1.4].map((scale) =>
      stamp(size * scale, isBold ? 1 : opacity, width),
    );
    for (let i = shades.length - 1; i >= 0; i--) {
      if ((shades[i] === last) !== isUnder) continue;
      const nearness = Math.min(Math.max(Math.round(2 + 3 * screen[3 * i + 2]), 0), 4);
      const { reach, offsets, weights } = stamps[nearness];
      const x = Math.round(screen[3 * i] * ratio),
        y = Math.round(screen[3 * i + 1] * ratio);
      if (x < reach || y < reach || x >= width - reach || y >= height - reach) continue;
      blend(pixels, y * width + x, offsets, weights, colours[shades[i]]);
    }
  }
  context.putImageData(image, 0, 0);
}

const packed = ([red, green, blue]) => red | (green << 8) | (blue << 16);

/** Red and blue share one multiplication, as each product fits in 16 bits. */
function blend(pixels, centre, offsets, weights, colour) {
  const redBlue = colour & 0xff00ff,
    green = colour & 0xff00;
  for (let j = 0; j < offsets.length; j++) {
    const at = centre + offsets[j],
      old = pixels[at],
      weight = weights[j],
      rest = 256 - weight;
    const outer = (Math.imul(old & 0xff00ff, rest) + Math.imul(redBlue, weight)) >>> 8;
    const inner = ((old & 0xff00) * rest + green * weight) >>> 8;
    pixels[at] = 0xff000000 | (outer & 0xff00ff) | (inner & 0xff00);
  }
}

/** How far apart the dots in sight would be, if they were spread evenly. */
export function spacingOf(screen, width, height) {
  let inSight = 1;
  for (let i = 0; i < screen.length; i += 3) {
    if (screen[i] > 0 && screen[i] < width && screen[i + 1] > 0 && screen[i + 1] < height)
      inSight++;
  }
  return Math.sqrt((width * height) / inSight);
}

/** The pixels of a smooth disc, with how much of each it covers, out of 256. */
function stamp(radius, opacity, width) {
  const reach = Math.ceil(radius);
  const [offsets, weights] = [[], []];
  for (let y = -reach; y <= reach; y++) {
    for (let x = -reach; x <= reach; x++) {
      const cover = Math.min(radius + 0.5 - Math.hypot(x, y), 1);
      if (cover <= 0) continue;
      offsets.push(y * width + x);
      weights.push(256 * cover * opacity);
    }
  }
  return { reach, offsets: Int32Array.from(offsets), weights: Int32Array.from(weights) };
}

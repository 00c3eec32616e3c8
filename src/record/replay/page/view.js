// The part of the ground that the map shows, the colours of clips, and helpers for drawing.

const INK = "#22262b";
const PAPER = "#fafafa";

const canvas = element("map");
// The point of the ground plan at the middle of the canvas, and the pixels to a metre.
const view = { x: 0, z: 0, zoom: 1, width: 1, height: 1, fitted: true };

const screenX = (x) => (x - view.x) * view.zoom + view.width / 2;
const screenY = (z) => (z - view.z) * view.zoom + view.height / 2;

function moveView(changes) {
  Object.assign(view, { fitted: false }, changes);
  state.stale = true;
}

function fit() {
  const [[left, top], [right, bottom]] = run.bounds;
  const zoom = 0.94 * Math.min(view.width / (right - left + 2), view.height / (bottom - top + 2));
  state.following = false;
  moveView({ x: (left + right) / 2, z: (top + bottom) / 2, zoom, fitted: true });
}

// Slides the ground by some pixels.
function pan(dx, dy) {
  state.following = false;
  moveView({ x: view.x - dx / view.zoom, z: view.z - dy / view.zoom });
}

// Zooms about a pixel, which keeps its place on the ground.
function zoomBy(factor, x = view.width / 2, y = view.height / 2) {
  const zoom = Math.min(1e4, Math.max(1e-6, view.zoom * factor));
  const shrink = 1 / view.zoom - 1 / zoom;
  moveView({ x: view.x + (x - view.width / 2) * shrink, z: view.z + (y - view.height / 2) * shrink, zoom });
}

// Gives a canvas as many pixels as it covers, and returns its size on the page.
function sharpen(target) {
  const [width, height] = [Math.max(1, target.clientWidth), Math.max(1, target.clientHeight)];
  const pixels = { width: Math.ceil(width * devicePixelRatio), height: Math.ceil(height * devicePixelRatio) };
  if (target.width !== pixels.width || target.height !== pixels.height) Object.assign(target, pixels);
  return { width, height };
}

function resize() {
  Object.assign(view, sharpen(canvas));
  if (view.fitted) fit();
  state.stale = true;
}

// Strokes a line through pixels, given as x, y, x, y and so on.
function strokeThrough(pen, ...points) {
  pen.beginPath();
  for (let i = 0; i < points.length; i += 2) pen.lineTo(points[i], points[i + 1]);
  pen.stroke();
}

// The palette, and then again and again the colour that is least like any so far.
function distinctColours(count) {
  const partsOf = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  const gap = ([r, g, b], other) => 3 * (r - other[0]) ** 2 + 4 * (g - other[1]) ** 2 + 2 * (b - other[2]) ** 2;
  const colours = run.palette.slice(0, count);
  const candidates = [];
  for (let code = 0; code < 4096 && count > colours.length; code++) {
    const parts = [code >> 8, (code >> 4) & 15, code & 15].map((digit) => 17 * digit);
    const lightness = 0.3 * parts[0] + 0.59 * parts[1] + 0.11 * parts[2];
    if (lightness > 45 && lightness < 160 && parts[1] <= 204) candidates.push({ parts, gap: Infinity });
  }
  const keepAwayFrom = (colour) => {
    const parts = partsOf(colour);
    for (const candidate of candidates) candidate.gap = Math.min(candidate.gap, gap(candidate.parts, parts));
  };
  [INK, ...colours].forEach(keepAwayFrom);
  while (colours.length < Math.min(count, candidates.length)) {
    const { parts } = candidates.reduce((best, candidate) => (candidate.gap > best.gap ? candidate : best));
    colours.push(`#${parts.map((part) => part.toString(16).padStart(2, "0")).join("")}`);
    keepAwayFrom(colours.at(-1));
  }
  return colours;
}

// By a clip's index. One that only ever plays under a heavier clip has none.
const clipColours = [];
{
  const colours = distinctColours(run.clipsByUse.length);
  run.clipsByUse.forEach((clip, rank) => (clipColours[clip] = colours[rank % colours.length]));
}

function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

// What lies under the agents: terrain, walls and the scenario's targets. It is drawn again only when it changes.

const TARGET_COLOUR = "#d11a2a";
const EDGE_STYLE = { strokeStyle: "#8d7f62", lineWidth: 1, dashes: [2, 4] };
const WALL_OFF_STYLE = { strokeStyle: "#9aa3ad", lineWidth: 1.5, dashes: [4, 4] };

function setStyle(pen, { dashes = [], ...style }) {
  Object.assign(pen, style);
  pen.setLineDash(dashes);
}

// Red, green and blue, from 0 at the lowest ground to 1 at the highest.
const groundColour = (level) => [52, 62, 92].map((fall) => 250 - fall * level);

const terrainPictures = run.terrain?.pictures ?? [];
const lowestGround = Math.min(...terrainPictures.map((picture) => picture.lowest));
const highestGround = Math.max(...terrainPictures.map((picture) => picture.highest));

function paintTerrain({ columns, levels, lowest, highest }) {
  const bytes = bytesOf(levels);
  const height = (byte) => lowest + ((highest - lowest) * byte) / 255;
  const shade = (_, byte) => [...groundColour((height(byte) - lowestGround) / (highestGround - lowestGround)), 255];
  const shades = Array.from({ length: 256 }, shade);
  const image = new ImageData(columns, bytes.length / columns);
  bytes.forEach((byte, i) => image.data.set(shades[byte], 4 * i));
  const tile = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
  tile.getContext("2d").putImageData(image, 0, 0);
  return tile;
}

const terrainTiles = terrainPictures.map(paintTerrain);

// Along one axis, the stretches of a tile and of the screen that they cover: before the tile, the tile, and after it.
function stretches(start, texels, side, screen) {
  const [first, last] = [Math.round(start), Math.round(start + texels * side)];
  return [
    { from: 0, texels: 1, to: 0, pixels: Math.min(screen, first + 1) },
    { from: texels - 1, texels: 1, to: Math.max(0, last - 1), pixels: screen - Math.max(0, last - 1) },
    { from: 0, texels, to: first, pixels: last - first },
  ];
}

function drawTerrain(pen) {
  terrainPictures.forEach(({ origin, cell }, level) => {
    const tile = terrainTiles[level];
    // The ground keeps the height of its edge for ever, so the outermost texels of the whole are stretched outward.
    const wanted = level === 0 ? 0 : 2;
    const across = stretches(screenX(origin[0] - cell / 2), tile.width, cell * view.zoom, view.width).slice(wanted);
    const down = stretches(screenY(origin[1] - cell / 2), tile.height, cell * view.zoom, view.height).slice(wanted);
    for (const x of across.filter((stretch) => stretch.pixels > 0)) {
      for (const y of down.filter((stretch) => stretch.pixels > 0)) {
        pen.drawImage(tile, x.from, y.from, x.texels, y.texels, x.to, y.to, x.pixels, y.pixels);
      }
    }
  });
  const within = (pixel, size) => Math.min(size + 2, Math.max(-2, pixel));
  const corner = ([x, z]) => [within(screenX(x), view.width), within(screenY(z), view.height)];
  const [[left, top], [right, bottom]] = run.terrain.edges.map(corner);
  setStyle(pen, EDGE_STYLE);
  pen.strokeRect(left, top, right - left, bottom - top);
}

const wallWidth = () => Math.min(4, Math.max(1, 0.12 * view.zoom));

function strokeWall(pen, wall) {
  const [start, end] = run.walls[wall];
  const [x0, y0, x1, y1] = [screenX(start[0]), screenY(start[1]), screenX(end[0]), screenY(end[1])];
  const isAside = Math.max(x0, x1) < -4 || Math.min(x0, x1) > view.width + 4;
  if (!isAside && Math.max(y0, y1) > -4 && Math.min(y0, y1) < view.height + 4) strokeThrough(pen, x0, y0, x1, y1);
}

function drawWalls(pen, off = []) {
  const isOff = new Set(off);
  setStyle(pen, { strokeStyle: INK, lineCap: "round", lineWidth: wallWidth() });
  run.walls.forEach((_, wall) => isOff.has(wall) || strokeWall(pen, wall));
  setStyle(pen, WALL_OFF_STYLE);
  off.forEach((wall) => strokeWall(pen, wall));
}

function drawCross(pen, x, y) {
  setStyle(pen, { strokeStyle: TARGET_COLOUR, lineWidth: 2 });
  strokeThrough(pen, x - 4, y - 4, x + 4, y + 4);
  strokeThrough(pen, x - 4, y + 4, x + 4, y - 4);
}

function showScale() {
  const rough = 70 / view.zoom;
  const power = 10 ** Math.floor(Math.log10(rough));
  const metres = [1, 2, 5, 10].map((digit) => digit * power).find((length) => length >= rough);
  element("scale").textContent = `${+metres.toPrecision(1)} m`;
  element("scale").style.width = `${metres * view.zoom}px`;
}

const backdrop = { canvas: document.createElement("canvas"), shows: [] };

function freshBackdrop() {
  const off = wallsOffAt(state.index);
  const shows = [view.x, view.z, view.zoom, canvas.width, canvas.height, off];
  if (shows.every((part, i) => part === backdrop.shows[i])) return backdrop.canvas;
  if (view.zoom !== backdrop.shows[2]) showScale();
  backdrop.shows = shows;
  if (backdrop.canvas.width !== canvas.width || backdrop.canvas.height !== canvas.height) {
    Object.assign(backdrop.canvas, { width: canvas.width, height: canvas.height });
  }
  const pen = backdrop.canvas.getContext("2d", { alpha: false });
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.fillStyle = PAPER;
  pen.fillRect(0, 0, view.width + 1, view.height + 1);
  if (run.terrain) drawTerrain(pen);
  drawWalls(pen, off);
  for (const [x, z] of run.targets) drawCross(pen, screenX(x), screenY(z));
  return backdrop.canvas;
}

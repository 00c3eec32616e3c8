// The agents on the map, with their targets and links, and the chosen one's trail.

const AGENT_RADIUS = 0.3;
// With more agents than these in view, it draws squares for arrows; no links; and only the chosen agent's targets.
const MOST_ARROWS = 2500;
const MOST_LINKED = 400;
const MOST_MARKED = 50;

const pen = canvas.getContext("2d", { alpha: false });

function drawArrow(pen, x, y, heading, radius) {
  const dx = Math.sin(heading) * radius;
  const dy = Math.cos(heading) * radius;
  pen.beginPath();
  pen.moveTo(x + 1.3 * dx, y + 1.3 * dy);
  pen.lineTo(x - 0.8 * dx + 0.8 * dy, y - 0.8 * dy - 0.8 * dx);
  pen.lineTo(x - 0.8 * dx - 0.8 * dy, y - 0.8 * dy + 0.8 * dx);
  pen.closePath();
  pen.fill();
}

function drawRing(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.stroke();
}

// A line that ends in a shape. A long one is cut short off the screen, where its dashes would be dear.
function drawLeader(pen, [x0, y0], [x1, y1], style, drawEnd) {
  const share = Math.min(1, (2 * (view.width + view.height)) / Math.hypot(x1 - x0, y1 - y0));
  setStyle(pen, style);
  strokeThrough(pen, x0, y0, x0 + share * (x1 - x0), y0 + share * (y1 - y0));
  pen.setLineDash([]);
  pen.fillStyle = style.strokeStyle;
  drawEnd(x1, y1);
}

// How each kind of cause is drawn, from an agent's pixel to another, and what the legend calls it.
const MARKS = {
  steer: {
    label: "Where it is steered: a point, or a second at the wanted velocity",
    draw: (pen, from, to) =>
      drawLeader(pen, from, to, { strokeStyle: "#0b7a4b", lineWidth: 1.5, dashes: [6, 4] }, (x, y) => {
        drawRing(pen, x, y, 4.5);
      }),
  },
  warp: {
    label: "The target of its warp",
    draw: (pen, from, to) =>
      drawLeader(pen, from, to, { strokeStyle: "#b5179e", lineWidth: 1.5, dashes: [2, 3] }, (x, y) => {
        strokeThrough(pen, x - 6, y, x, y - 6, x + 6, y, x, y + 6, x - 6, y);
      }),
  },
  link: {
    label: "From a rider, drawn smaller and on top, to its driver",
    draw: (pen, from, to) =>
      drawLeader(pen, from, to, { strokeStyle: INK, lineWidth: 1.5 }, (x, y) => pen.fillRect(x - 2, y - 2, 4, 4)),
  },
  wall: {
    label: "Where a wall holds it",
    draw: (pen, from, to) =>
      drawLeader(pen, from, to, { strokeStyle: TARGET_COLOUR, lineWidth: 2.5 }, (x, y) => drawRing(pen, x, y, 1.5)),
  },
  offset: {
    label: "Where its visual offset shows it",
    draw: (pen, from, to) =>
      drawLeader(pen, from, to, { strokeStyle: "#6b7580", lineWidth: 1 }, (x, y) => drawRing(pen, x, y, 6)),
  },
  reach: {
    label: "The point that it reaches for",
    draw: (pen, from, to) =>
      drawLeader(pen, from, to, { strokeStyle: "#c25e00", lineWidth: 1.5 }, (x, y) => drawRing(pen, x, y, 3)),
  },
};

const pixelOf = (row) => [screenX(now.x[row]), screenY(now.z[row])];

// The row of `now` that holds the agent a cause names, or -1.
function rowNamedBy(cause) {
  const slot = slotsById.get(String(cause.agent));
  return slot === undefined ? -1 : rowOf(state.index, slot);
}

// The pixel that a cause points to, if it has one.
function pointOf(cause, row) {
  const [x, y] = pixelOf(row);
  const beside = (dx = 0, dz = 0) => [x + dx * view.zoom, y + dz * view.zoom];
  if (cause.kind === "link" && rowNamedBy(cause) >= 0) return pixelOf(rowNamedBy(cause));
  if (cause.kind === "link" || cause.kind === "wall") {
    // These go along with the agent from one kept frame to the next.
    const { reals } = samplesAt(state.index);
    return beside(cause.x - reals[row * WORDS + X], cause.z - reals[row * WORDS + Z]);
  }
  if (cause.x !== undefined) return [screenX(cause.x), screenY(cause.z)];
  if (cause.kind === "steer" && (cause.vx || cause.vz)) return beside(cause.vx, cause.vz);
  const isPlain = cause.kind === "offset" && Math.hypot(cause.dx ?? 0, cause.dz ?? 0) * view.zoom > 3;
  return isPlain ? beside(cause.dx, cause.dz) : null;
}

function drawMarks(row, isWanted = () => true) {
  for (const cause of causesAt(state.index, row)) {
    const to = MARKS[cause.kind] && isWanted(cause) && pointOf(cause, row);
    if (to) MARKS[cause.kind].draw(pen, pixelOf(row), to);
  }
}

// How many agents lie under one, as far as drawing them smaller is any use.
function riderDepth(row) {
  let depth = 0;
  for (let link; row >= 0 && depth < 3 && (link = causeOf(causesAt(state.index, row), "link")); depth++) {
    row = rowNamedBy(link);
  }
  return depth;
}

function rowsInView() {
  const rows = [];
  for (let row = 0; row < now.count; row++) {
    const x = screenX(now.x[row]);
    const y = screenY(now.z[row]);
    if (x > -20 && y > -20 && x < view.width + 20 && y < view.height + 20) rows.push(row);
  }
  return rows;
}

const agentRadius = (least) => Math.max(least, Math.min(AGENT_RADIUS * view.zoom, 14));

// Changing colour is dear, so a crowd is drawn clip by clip.
function drawMany(rows) {
  const byClip = [];
  for (const row of rows) (byClip[now.clip[row]] ??= []).push(row);
  const radius = agentRadius(3.5);
  const side = Math.round(1.5 * agentRadius(1.3));
  byClip.forEach((own, clip) => {
    pen.fillStyle = clipColours[clip];
    for (const row of own) {
      const x = screenX(now.x[row]);
      const y = screenY(now.z[row]);
      if (rows.length <= MOST_ARROWS) drawArrow(pen, x, y, now.heading[row], radius);
      else pen.fillRect(Math.round(x - side / 2), Math.round(y - side / 2), side, side);
    }
  });
}

// A few agents are drawn from the ground up, so that none hides its rider.
function drawFew(rows) {
  const radius = agentRadius(rows.length <= MOST_MARKED && view.width > 600 ? 8 : 5);
  const agents = rows.map((row) => ({ row, depth: riderDepth(row) }));
  agents.sort((a, b) => a.depth - b.depth || now.y[a.row] - now.y[b.row]);
  pen.globalAlpha = 0.45;
  for (const row of rows) drawMarks(row, (cause) => rows.length <= MOST_MARKED || cause.kind === "link");
  pen.globalAlpha = 1;
  setStyle(pen, { strokeStyle: "#fff", lineWidth: 1, lineJoin: "round" });
  for (const { row, depth } of agents) {
    pen.fillStyle = clipColours[now.clip[row]];
    drawArrow(pen, ...pixelOf(row), now.heading[row], radius * (depth ? 0.7 - 0.1 * depth : 1));
    if (depth) pen.stroke();
  }
}

// The chosen agent in each kept frame, as far as has been needed.
const trail = { slot: -1, samples: [] };

function drawTrail(row) {
  if (trail.slot !== state.chosen) Object.assign(trail, { slot: state.chosen, samples: [] });
  while (trail.samples.length <= state.index) trail.samples.push(sampleOf(trail.samples.length, trail.slot));
  setStyle(pen, { lineWidth: 2.5, lineCap: "round", lineJoin: "round" });
  const points = trail.samples.slice(0, state.index + 1);
  if (row >= 0) points.push({ x: now.x[row], z: now.z[row] });
  let clip;
  pen.beginPath();
  for (const point of points) {
    if (point) pen.lineTo(screenX(point.x), screenY(point.z));
    if (point?.clip === clip) continue;
    pen.stroke();
    pen.beginPath();
    clip = point?.clip;
    pen.strokeStyle = clipColours[clip] ?? INK;
    if (point) pen.moveTo(screenX(point.x), screenY(point.z));
  }
  pen.stroke();
}

function drawMap() {
  const row = chosenRow();
  if (state.following && row >= 0) Object.assign(view, { x: now.x[row], z: now.z[row], fitted: false });
  pen.resetTransform();
  pen.drawImage(freshBackdrop(), 0, 0);
  pen.scale(devicePixelRatio, devicePixelRatio);
  if (state.chosen >= 0) drawTrail(row);
  if (row >= 0) drawMarks(row);
  const rows = rowsInView();
  if (rows.length <= MOST_LINKED) drawFew(rows);
  else drawMany(rows);
  if (row < 0) return;
  setStyle(pen, { strokeStyle: INK, lineWidth: 2 });
  drawRing(pen, ...pixelOf(row), 1.3 * agentRadius(6) + 5);
}

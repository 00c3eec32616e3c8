// Drawing the chosen agent's figure, from a camera that keeps with it.

const SIDE_COLOURS = { left: "#3366cc", right: "#d6336c" };
// The camera looks down by this angle.
const TILT = 0.25;

// `turn` is from the agent's front toward its left. `height` is the metres that the picture must hold.
const camera = { turn: 0.9, slot: -1, height: 0 };

// Gives the pixel of a point in the agent's frame, and how near that is.
function projection(points, { width, height }) {
  const range = [0, 1, 2].map((axis) => {
    const parts = points.filter((_, i) => i % 3 === axis);
    return { low: parts.reduce((a, b) => Math.min(a, b)), high: parts.reduce((a, b) => Math.max(a, b)) };
  });
  const floor = Math.min(0, range[1].low);
  if (camera.slot !== state.chosen) Object.assign(camera, { slot: state.chosen, height: 1e-3 });
  const breadth = Math.max(range[0].high - range[0].low, range[2].high - range[2].low);
  camera.height = Math.max(camera.height, range[1].high - floor, (breadth * height) / width);
  // A figure that travels in its pose is kept in the picture.
  const leeway = camera.height / 2;
  const beyondLeeway = (middle) => middle - Math.min(leeway, Math.max(-leeway, middle));
  const [aimX, , aimZ] = range.map(({ low, high }) => beyondLeeway((low + high) / 2));
  const zoom = (0.8 * height) / camera.height;
  const [sin, cos] = [Math.sin(camera.turn), Math.cos(camera.turn)];
  return (x, y, z) => {
    const across = (x - aimX) * cos - (z - aimZ) * sin;
    const near = (x - aimX) * sin + (z - aimZ) * cos;
    const up = (y - floor) * Math.cos(TILT) - near * Math.sin(TILT);
    return [width / 2 + across * zoom, 0.86 * height - up * zoom, near];
  };
}

// Gives a point of the world in the frame of the agent's visible root.
function visibleFrame(agent, row) {
  const { dx = 0, dz = 0, heading = 0 } = agent.cause("offset") ?? {};
  const root = { x: now.x[row] + dx, y: now.y[row] + (agent.cause("height")?.dy ?? 0), z: now.z[row] + dz };
  const angle = now.heading[row] + (heading * Math.PI) / 180;
  const [sin, cos] = [Math.sin(angle), Math.cos(angle)];
  return (x, y, z) => [(x - root.x) * cos - (z - root.z) * sin, y - root.y, (x - root.x) * sin + (z - root.z) * cos];
}

// A grid that is fixed in the world, so that a sliding foot shows.
function drawFloor(pen, pixel, row) {
  const gap = 2 ** Math.round(Math.log2(camera.height / 4));
  const [x, y, z] = [Math.round(now.x[row] / gap) * gap, now.y[row], Math.round(now.z[row] / gap) * gap];
  const end = 10 * gap;
  setStyle(pen, { strokeStyle: "#d5d9df", lineWidth: 1 });
  for (let line = -10; line <= 10; line++) {
    strokeThrough(pen, ...pixel(x + line * gap, y, z - end), ...pixel(x + line * gap, y, z + end));
    strokeThrough(pen, ...pixel(x - end, y, z + line * gap), ...pixel(x + end, y, z + line * gap));
  }
}

function drawBones(pen, { outline, points }, project) {
  const pixels = outline.parents.map((_, point) => project(...points.subarray(3 * point, 3 * point + 3)));
  const farFirst = [...pixels.keys()].sort((a, b) => pixels[a][2] - pixels[b][2]);
  setStyle(pen, { lineWidth: pixels.length > 40 ? 2 : 3, lineCap: "round" });
  const hasBone = (point) => outline.parents[point] !== null || pixels.length === 1;
  for (const point of farFirst.filter(hasBone)) {
    const [[x0, y0], [x1, y1]] = [pixels[outline.parents[point] ?? point], pixels[point]];
    pen.strokeStyle = SIDE_COLOURS[outline.sides[point]] ?? INK;
    strokeThrough(pen, x0, y0, x1 + 0.01, y1);
  }
}

function drawFigure(agent, row) {
  const pose = poseOf(agent, state.chosen);
  const target = element("figure");
  const sides = when(pose.outline?.sides.some(Boolean), "Its left is blue, and its right red.");
  setText(element("caption"), pose.caption || sides);
  target.hidden = !pose.points;
  if (!pose.points) return;
  const size = sharpen(target);
  const pen = target.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, size.width, size.height);
  const project = projection(pose.points, size);
  const local = visibleFrame(agent, row);
  const pixel = (x, y, z) => project(...local(x, y, z)).slice(0, 2);
  drawFloor(pen, pixel, row);
  drawBones(pen, pose, project);
  setStyle(pen, { strokeStyle: "#c25e00", lineWidth: 1.5 });
  for (const { kind, x, y = now.y[row], z } of agent.causes) {
    if ((kind === "reach" || kind === "foot") && x !== undefined) drawRing(pen, ...pixel(x, y, z), 4);
  }
}

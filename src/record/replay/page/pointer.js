// The mouse and the fingers: choosing, panning and zooming the map, and turning the figure.

// In pixels: how near a click must be, how far apart the agents of one stack may be, and how far a click may slip.
const PICK_RADIUS = 22;
const STACK_RADIUS = 10;
const SLIP = 5;
const MOST_STACKED = 12;

// Chooses the agent nearest a pixel. Of several in one place it is the top one, and the rest are offered.
function chooseAt(x, y, radius) {
  const distance = (row) => Math.hypot(screenX(now.x[row]) - x, screenY(now.z[row]) - y);
  const rows = Array.from({ length: now.count }, (_, row) => row).filter((row) => distance(row) < radius);
  if (!rows.length) return choose(-1);
  rows.sort((a, b) => distance(a) - distance(b));
  const stack = rows.filter((row) => distance(row) < distance(rows[0]) + STACK_RADIUS).slice(0, MOST_STACKED);
  stack.sort((a, b) => now.y[b] - now.y[a] || riderDepth(b) - riderDepth(a));
  const top = stack.find((row) => distance(row) < distance(rows[0]) + 1);
  const slots = stack.map((row) => now.slot[row]);
  choose(now.slot[top], slots);
  document.querySelector("aside").scrollTop = 0;
}

// The middle of the fingers, and how far apart they are.
function gripOf(fingers) {
  const [a, b = a] = fingers.values();
  return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, spread: Math.hypot(a.x - b.x, a.y - b.y) };
}

function listenToMap() {
  const fingers = new Map();
  let isClick = false;
  const pixel = (event) => ({ x: event.offsetX, y: event.offsetY });
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    fingers.set(event.pointerId, pixel(event));
    isClick = fingers.size === 1;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!fingers.has(event.pointerId)) return;
    const from = gripOf(fingers);
    isClick &&= Math.hypot(event.offsetX - from.x, event.offsetY - from.y) < SLIP;
    if (isClick) return;
    fingers.set(event.pointerId, pixel(event));
    const to = gripOf(fingers);
    if (fingers.size === 1 || !state.following) pan(to.x - from.x, to.y - from.y);
    if (from.spread > 0 && to.spread > 0) zoomBy(to.spread / from.spread, to.x, to.y);
  });
  canvas.addEventListener("pointerup", (event) => {
    if (fingers.delete(event.pointerId) && isClick) chooseAt(event.offsetX, event.offsetY, PICK_RADIUS);
  });
  canvas.addEventListener("pointercancel", (event) => fingers.delete(event.pointerId));
  const wheel = (event) => {
    event.preventDefault();
    // A pinch on a trackpad comes as small turns of the wheel, with Ctrl.
    const perDoubling = event.deltaMode ? 10 : event.ctrlKey && Math.abs(event.deltaY) < 50 ? 70 : 300;
    zoomBy(2 ** (-event.deltaY / perDoubling), event.offsetX, event.offsetY);
  };
  canvas.addEventListener("wheel", wheel, { passive: false });
}

function listenToFigure() {
  const target = element("figure");
  let lastX = 0;
  target.addEventListener("pointerdown", (event) => {
    lastX = event.clientX;
    target.setPointerCapture(event.pointerId);
  });
  target.addEventListener("pointermove", (event) => {
    if (!target.hasPointerCapture(event.pointerId)) return;
    camera.turn -= (event.clientX - lastX) / 60;
    lastX = event.clientX;
    state.stale = true;
  });
}

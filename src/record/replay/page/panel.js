// The text beside the map: the chosen agent's details, and the legend. Names from the run are only ever text nodes.

const MOST_LEGEND_ROWS = 200;

function make(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// Changes only what differs, so that a button can be pressed, and text selected, while the replay plays.
function update(parent, children) {
  children.forEach((child, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(child);
    else if (!old.cloneNode().isEqualNode(child.cloneNode())) old.replaceWith(child);
    else update(old, [...child.childNodes]);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

// A button that chooses an agent.
function agentButton(slot, text) {
  const button = make("button", text);
  button.dataset.slot = slot;
  return button;
}

function phraseNodes(phrase) {
  return phrase.filter(Boolean).map((part) => {
    if (typeof part === "string") return new Text(part);
    const slot = slotsById.get(String(part.agent));
    const name = `agent ${part.agent}`;
    return slot === undefined ? new Text(`${name} (not in this page)`) : agentButton(slot, name);
  });
}

function listNodes(rows) {
  return rows.flatMap(([label, ...phrase]) => [make("dt", label), make("dd", ...phraseNodes(phrase))]);
}

function clipLabel(tag, clip) {
  const label = Object.assign(make(tag, run.clipNames[clip]), { className: "clip" });
  label.style.setProperty("--colour", clipColours[clip] ?? "transparent");
  return label;
}

function layerRow({ clip, role, weight, rate, time }) {
  const name = make("td", clipLabel("span", clip), ...(role ? [make("small", role)] : []));
  const cells = [fixed(weight, 2), rate === undefined ? "synced" : fixed(rate, 2), `${fixed(time, 3)} s`];
  return make("tr", name, ...cells.map((cell) => make("td", cell)));
}

function showStack() {
  const buttons = state.stack.flatMap((slot) => {
    const button = agentButton(slot, run.ids[slot]);
    button.setAttribute("aria-pressed", slot === state.chosen);
    return [new Text(" "), button];
  });
  update(element("stack"), state.stack.length > 1 ? [new Text("In that spot, top first:"), ...buttons] : []);
}

function showAgent(agent) {
  element("hint").hidden = state.chosen >= 0;
  element("agent").hidden = state.chosen < 0;
  for (const part of document.querySelectorAll("#agent > :not(#why)")) part.hidden = !agent;
  const absent = [`It is not in the crowd at frame ${frameNumbers[state.index]}.`];
  update(element("why"), phraseNodes(agent ? headline(agent) : absent));
  if (!agent) return;
  update(element("causes"), listNodes(explain(agent)));
  update(element("layers").tBodies[0], agent.layers.map(layerRow));
  update(element("details"), listNodes(factsOf(agent)));
}

// What the panel was last made for.
const panel = { index: -1, chosen: null, stack: null };

function showPanel() {
  const agent = state.chosen < 0 ? null : agentAt(state.index, state.chosen);
  if (panel.chosen !== state.chosen) element("id").value = run.ids[state.chosen] ?? "";
  if (Object.keys(panel).some((key) => panel[key] !== state[key])) {
    showStack();
    showAgent(agent);
    Object.keys(panel).forEach((key) => (panel[key] = state[key]));
  }
  if (agent) drawFigure(agent, chosenRow());
}

function drawGroundKey(pen) {
  const shades = pen.createLinearGradient(0, 0, 30, 0);
  [0, 1].forEach((level) => shades.addColorStop(level, `rgb(${groundColour(level)})`));
  pen.fillStyle = shades;
  pen.fillRect(0, 2, 30, 14);
}

// What the map of this run can show: a label for each, and how to draw its key.
function mapKeys() {
  const line = (style) => (pen) => {
    setStyle(pen, style);
    strokeThrough(pen, 2, 9, 28, 9);
  };
  const heights = [lowestGround, highestGround].map((height) => fixed(height, 2));
  const marks = Object.entries(MARKS).filter(([kind]) => run.dictionary.includes(kind));
  return [
    ["An agent, pointing where it faces, in its clip's colour", (pen) => drawArrow(pen, 14, 9, Math.PI / 2, 7)],
    ["The chosen agent's trail, by clip", line({ strokeStyle: run.palette[0], lineWidth: 2.5 })],
    ...marks.map(([, { label, draw }]) => [label, (pen) => draw(pen, [1, 9], [22, 9])]),
    run.targets.length && ["A target that the scenario names", (pen) => drawCross(pen, 15, 9)],
    run.walls.length && ["A wall, at any height", line({ strokeStyle: INK, lineWidth: 3 })],
    run.wallsOff.length && ["A wall that is switched off", line(WALL_OFF_STYLE)],
    run.terrain && [`Terrain, from ${heights[0]} m (light) to ${heights[1]} m (dark)`, drawGroundKey],
    run.terrain && ["The terrain's edge. The ground keeps its height beyond.", line(EDGE_STYLE)],
    ["Axes: +x is right, +z is down and +y is toward you. A heading of 0° faces +z, and 90° faces +x.", () => {}],
  ].filter(Boolean);
}

function showLegend() {
  for (const [label, draw] of mapKeys()) {
    const key = Object.assign(make("canvas"), { width: 60, height: 36 });
    const pen = key.getContext("2d");
    pen.scale(2, 2);
    pen.fillStyle = run.palette[0];
    draw(pen);
    element("marks").append(make("li", key, label));
  }
  element("legend").append(...run.clipsByUse.slice(0, MOST_LEGEND_ROWS).map((clip) => clipLabel("li", clip)));
  const unlisted = run.clipsByUse.length - MOST_LEGEND_ROWS;
  if (unlisted > 0) element("legend").append(make("li", `and ${unlisted} more`));
}

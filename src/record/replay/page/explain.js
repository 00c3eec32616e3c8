// Putting an agent's causes into words. A phrase is a list of texts and of agents, given as `{ agent: id }`.

// No sign is shown on a number that rounds to zero.
const fixed = (value, digits) => (value ?? 0).toFixed(digits).replace(/^-(?=[0.]+$)/, "");
const metres = (value) => `${fixed(value, 3)} m`;
const seconds = (value) => `${fixed(value, 2)} s`;
const speed = (value) => `${fixed(value, 2)} m/s`;
const degrees = (value) => `${fixed(value, 1)}°`;
const vector = (...parts) => `(${parts.map((part) => fixed(part, 2)).join(", ")})`;
const clipName = (clip) => `“${run.clipNames[clip]}”`;
const limbName = (limb) => limb.replace("-", " ");
const listed = (items) => new Intl.ListFormat("en-GB").format(items);
const when = (condition, text) => (condition ? text : "");

// A cause's point, in the world.
function place({ x, y, z }) {
  const height = y === undefined ? "" : `y ${fixed(y + run.origin[1], 2)}, `;
  return `x ${fixed(x + run.origin[0], 2)}, ${height}z ${fixed(z + run.origin[2], 2)}`;
}

const away = (point, agent) => `${fixed(Math.hypot(point.x - agent.x, point.z - agent.z), 2)} m away`;
const facing = (cause) => when(cause.heading !== undefined, `, facing ${degrees(cause.heading)}`);

function course({ vx = 0, vz = 0 }) {
  return `${speed(Math.hypot(vx, vz))} on a course of ${degrees((Math.atan2(vx, vz) * 180) / Math.PI)}`;
}

function steering(cause, agent) {
  const moves = cause.vx || cause.vz;
  if (cause.x === undefined) return moves ? `To go at ${course(cause)}` : "To stand still";
  const point = `${place(cause)} (${away(cause, agent)})`;
  if (!cause.follows) return `Toward ${point}, at up to ${speed(cause.speed)}`;
  return `To keep with a point at ${point}, which ${moves ? `goes at ${course(cause)}` : "stands still"}`;
}

function warping(cause, agent) {
  const target = cause.x === undefined ? "a heading" : `${place(cause)} (${away(cause, agent)})`;
  const span = `from ${fixed(cause.from, 2)} to ${seconds(cause.to)} of ${clipName(cause.clip)}`;
  return `Onto ${target}${facing(cause)}, ${span}`;
}

function riding(cause) {
  const ways = [
    when(cause.sync, ", in step with it"),
    when(cause.free, ", walking about on it"),
    when(cause.drives, ", and moves it"),
    when(cause.left, `, easing in for ${seconds(cause.left)} more`),
  ];
  return [{ agent: cause.agent }, ` at ${vector(cause.dx, cause.dy, cause.dz)} m in its frame${ways.join("")}`];
}

const EXTRACTIONS = {
  off: "Off: the root's travel stays in the pose",
  ignore: "Ignore: the root's travel is dropped",
  "montages-only": "Montages only: other clips' travel is dropped",
};

const MOVEMENTS = {
  falling: (cause) => `Falling at ${speed(cause.speed)}`,
  flying: () => "Flying: its clips give its height",
  free: () => "Free: no gravity, ground or walls",
};

// For each kind of cause that causes.rs writes, its label and its phrase.
const EXPLANATIONS = {
  fade: (cause) => [
    "Fade",
    `${seconds(cause.left)} left of ${seconds(cause.length)}${when(cause.pose_only, ", of the pose alone")}`,
  ],
  inertia: (cause) => [
    "Inertialization",
    `${speed(cause.speed)} of the last switch is left, halving every ${seconds(cause.half_life)}`,
  ],
  queue: (cause) => ["Next", clipName(cause.clip)],
  warp: (cause, agent) => ["Warp", warping(cause, agent)],
  anchor: (cause) => ["Target moves with", { agent: cause.agent }],
  miss: (cause) => ["Last warp", `Missed by ${metres(cause.distance)} and ${degrees(Math.abs(cause.heading))}`],
  steer: (cause, agent) => ["Steered", steering(cause, agent) + facing(cause)],
  approach: (cause) => [
    "Approach",
    `Strides at ${fixed(100 * cause.stretch, 0)}%, to end with ${clipName(cause.left)} or ${clipName(cause.right)}`,
  ],
  link: (cause) => ["Rides on", ...riding(cause)],
  jump: (cause) => ["Moved", `${metres(Math.hypot(cause.dx, cause.dz))} by a command, besides its step`],
  held: (cause, agent) => ["Held back", `From ${speed(cause.speed)} to ${speed(agent.speed)}`],
  wall: (cause) => ["Wall", `Number ${cause.index}, at ${place(cause)}; the agent's radius is ${fixed(cause.radius, 2)} m`],
  code: (cause) => [
    "Code adds",
    `${vector(cause.vx, cause.vy, cause.vz)} m/s${when(cause.turn, ` and ${degrees(cause.turn)} a second`)}`,
  ],
  extraction: (cause) => ["Extraction", EXTRACTIONS[cause.mode]],
  controller: () => ["Controller", "Its deltas are published, and not applied"],
  movement: (cause) => ["Movement", MOVEMENTS[cause.mode](cause)],
  scale: (cause) => ["Scale", `${fixed(cause.factor, 2)} times its clips' size and travel`],
  time_scale: (cause) => ["Time scale", `${fixed(cause.factor, 2)} times every rate`],
  ground: (cause) => ["Ground", `A plane of its own, with slope ${vector(cause.dx, cause.dz)}`],
  offset: (cause) => [
    "Visual offset",
    `x ${metres(cause.dx)}, z ${metres(cause.dz)}, ${degrees(cause.heading)} (${cause.mode ?? "its driver's"})`,
  ],
  height: (cause) => ["Smoothed height", `Shown ${metres(Math.abs(cause.dy))} ${cause.dy < 0 ? "lower" : "higher"}`],
  foot: (cause) => [
    cause.limb === "left-foot" ? "Left foot" : "Right foot",
    cause.x !== undefined ? `Planted at ${place(cause)}` : cause.stepping ? "Steps back under the body" : "Not planted",
  ],
  reach: (cause) => [
    "Reach",
    `Its ${limbName(cause.limb)} ${cause.released ? "lets go of" : "to"} ${place(cause)}`,
    `, weight ${fixed(cause.weight, 2)}`,
    when(cause.distance !== undefined, `, ${metres(cause.distance)} short`),
  ],
};

// What its clips do, as the subject of a sentence.
function clipsOf(agent) {
  const named = (role) => agent.layers.filter((layer) => layer.role === role).map((layer) => clipName(layer.clip));
  const [playing, leaving] = [named(undefined), named("fading out")];
  if (leaving.length) return `A fade from ${listed(leaving)} to ${listed(playing)}`;
  return playing.length > 1 ? `A blend of ${listed(playing)}` : `The clip ${playing[0]}`;
}

function chiefCause(agent) {
  const link = agent.cause("link");
  const extraction = agent.cause("extraction")?.mode;
  const montage = agent.layers.find((layer) => layer.role === "montage");
  const steered = agent.cause("steer");
  if (link) return ["It rides on ", { agent: link.agent }, link.free ? " and walks about on it." : "."];
  if (agent.cause("time_scale")?.factor === 0) return ["Its time is stopped."];
  if (agent.cause("controller")) return ["It goes only where its controller puts it."];
  const warped = when(agent.cause("warp"), ", warped onto a target");
  if (montage && (!extraction || extraction === "montages-only")) {
    return [`The montage ${clipName(montage.clip)} moves it${warped}.`];
  }
  if (extraction) {
    const mover = steered && extraction !== "off" ? "Steering moves it, and its" : "Its";
    return [`${mover} clips do not move it.`];
  }
  const aim = agent.cause("approach") ? "up to a point" : steered?.x === undefined ? "to a velocity" : "toward a point";
  const verb = agent.speed < 0.005 && !agent.cause("held") ? "gives it no travel" : "moves it";
  return [`${clipsOf(agent)} ${verb}${warped}${when(steered, `, steered ${aim}`)}.`];
}

// A sentence or two on why it moves as it does.
function headline(agent) {
  const isHeld = agent.cause("held") && !agent.cause("controller");
  return [
    ...chiefCause(agent),
    when(agent.cause("code"), " Code adds to its motion."),
    when(agent.cause("wall"), isHeld ? " A wall holds it back." : " It touches a wall."),
    when(isHeld && !agent.cause("wall"), " Steep ground holds it back."),
    when(agent.cause("movement")?.mode === "falling", " It is falling."),
    when(agent.cause("jump"), " A command has just moved it."),
  ];
}

// Rows of a label and a phrase.
function explain(agent) {
  const rows = agent.causes.map((cause) => EXPLANATIONS[cause.kind]?.(cause, agent)).filter(Boolean);
  const montage = agent.layers.find((layer) => layer.role === "montage" || layer.role === "gesture");
  if (montage) {
    const { duration } = clipAt(state.index, montage.clip);
    const gesture = when(montage.role === "gesture", ". It is a gesture, and leaves the moving to the clips under it.");
    rows.unshift(["Montage", `${clipName(montage.clip)}, ${fixed(montage.time, 2)} of ${seconds(duration)}${gesture}`]);
  }
  return rows;
}

function factsOf(agent) {
  return [
    ["Frame", `${frameNumbers[state.index]}, at ${fixed(times[state.index], 3)} s`],
    ["Speed", Number.isNaN(agent.speed) ? "Not known: no time has passed" : speed(agent.speed)],
    ["Heading", degrees((agent.heading * 180) / Math.PI)],
    ...["x", "y", "z"].map((name, axis) => [name, metres(agent[name] + run.origin[axis])]),
  ];
}

// Posing an agent's figure. A pose is the x, y and z of each point of an outline, from the agent's visible root.

// Own poses that lie further apart than this many seconds are too far apart to play.
const LONGEST_GAP = 0.07;

// Points as `pack` in figures.rs writes them.
function unpack(bytes, unit) {
  return Float32Array.from(new Int16Array(bytes.slice().buffer), (part) => part * unit);
}

function addPose(sum, points, weight) {
  for (let i = 0; i < sum.length; i++) sum[i] += weight * points[i];
}

function addClipPose(sum, clip, time, weight) {
  const all = (clip.unpacked ??= unpack(bytesOf(clip.poses.points), clip.poses.unit));
  const intervals = all.length / sum.length - 1;
  const place = clip.duration > 0 ? Math.min(1, Math.max(0, time / clip.duration)) * intervals : 0;
  const first = Math.min(intervals - 1, Math.floor(place));
  addPose(sum, all.subarray(first * sum.length), weight * (first + 1 - place));
  addPose(sum, all.subarray((first + 1) * sum.length), weight * (place - first));
}

// A layer's time at the present, which may lie between two kept frames.
function playedOn(layer, clip, agent) {
  // A clip time does not say which way a ping-pong is going.
  const rate = clip.playback === "ping-pong" ? 0 : (layer.rate ?? 0) * (agent.cause("time_scale")?.factor ?? 1);
  const time = layer.time + rate * state.since;
  const wraps = state.since > 0 && clip.playback === "loop" && clip.duration > 0 && !/montage|gesture/.test(layer.role);
  return wraps ? time - Math.floor(time / clip.duration) * clip.duration : time;
}

// What a mix of the clips' poses leaves out. `is_posed_by_one_clip` in figures.rs asks the same.
function leftOutOfMix(agent) {
  const moves = agent.cause("extraction")?.mode === "off" || /flying|free/.test(agent.cause("movement")?.mode);
  return [
    when(agent.cause("inertia"), "inertialization"),
    when(agent.cause("foot"), "planted feet"),
    when(agent.cause("reach"), "the reach"),
    when(moves, "its mode's effect on the root"),
  ].filter(Boolean);
}

function mixedPose(agent) {
  const layers = agent.layers.filter((layer) => layer.weight > 0);
  const clips = layers.map((layer) => clipAt(state.index, layer.clip));
  const lacking = clips.findIndex((clip) => !clip.poses?.points);
  if (lacking >= 0) {
    const why = clips[lacking].poses ? "was left out, to keep the page small" : "has no skeleton here";
    return { caption: `No figure: ${clipName(layers[lacking].clip)} ${why}.` };
  }
  const { figure } = clips[0].poses;
  if (clips.some((clip) => clip.poses.figure !== figure)) return { caption: "No figure: its clips' skeletons differ." };
  const outline = run.figures.outlines[figure];
  const points = new Float32Array(3 * outline.parents.length);
  const scale = agent.cause("scale")?.factor ?? 1;
  layers.forEach((layer, i) => addClipPose(points, clips[i], playedOn(layer, clips[i], agent), layer.weight * scale));
  const leftOut = leftOutOfMix(agent);
  const isExact = layers.length === 1 && !leftOut.length;
  const caption = `Approximate: mixed from its clips${when(leftOut.length, `, without ${listed(leftOut)}`)}.`;
  return { outline, points, caption: when(!isExact, caption) };
}

// The pose that the crowd gave it, if the page holds that.
function ownPose(agent, slot) {
  const own = agent.cause("pose");
  if (!own) return null;
  const pose = { outline: run.figures.outlines[own.figure], points: unpack(own.bytes, own.unit), caption: "" };
  if (state.since === 0) return pose;
  if (times[state.index + 1] - times[state.index] > LONGEST_GAP) return null;
  const next = agentAt(state.index + 1, slot)?.cause("pose");
  if (next?.figure === own.figure) {
    pose.points = pose.points.map((part) => part * (1 - presentShare()));
    addPose(pose.points, unpack(next.bytes, next.unit), presentShare());
  }
  return pose;
}

// An agent's `outline` and `points` at the present, if it has a figure, and a `caption` on what is missing.
const poseOf = (agent, slot) => ownPose(agent, slot) ?? mixedPose(agent);

// The present moment, the chosen agent, and where everyone is.

const state = {
  // The kept frame at or before the present, and the seconds since. A paused replay is always on a kept frame.
  index: 0,
  since: 0,
  playing: false,
  // The chosen agent's slot, or -1; and those that were under the pointer with it.
  chosen: -1,
  stack: [],
  following: false,
  // Whether the page must be drawn again.
  stale: true,
};

// The agents at the present time, in the rows of the frame `state.index`.
const now = { count: 0, slot: new Uint32Array(run.ids.length), clip: new Uint32Array(run.ids.length) };
for (const column of ["x", "y", "z", "heading"]) now[column] = new Float32Array(run.ids.length);

const presentTime = () => times[state.index] + state.since;
// How far the present is from one kept frame to the next, from 0 to 1.
const presentShare = () => (state.since > 0 ? state.since / (times[state.index + 1] - times[state.index]) : 0);

function interpolate() {
  const share = presentShare();
  const from = samplesAt(state.index);
  const next = share > 0 ? samplesAt(state.index + 1) : from;
  now.count = from.count;
  for (let row = 0, i = 0, j = 0; row < now.count; row++, i += WORDS) {
    const slot = from.words[i + SLOT_AND_HEADING] & 0xffff;
    while (j < next.words.length && (next.words[j + SLOT_AND_HEADING] & 0xffff) < slot) j += WORDS;
    const stays = j < next.words.length && (next.words[j + SLOT_AND_HEADING] & 0xffff) === slot;
    const to = stays ? next : from;
    const k = stays ? j : i;
    const heading = from.words[i + SLOT_AND_HEADING] >> 16;
    const shortestTurn = (((to.words[k + SLOT_AND_HEADING] >> 16) - heading) << 16) >> 16;
    now.x[row] = from.reals[i + X] + share * (to.reals[k + X] - from.reals[i + X]);
    now.y[row] = from.reals[i + Y] + share * (to.reals[k + Y] - from.reals[i + Y]);
    now.z[row] = from.reals[i + Z] + share * (to.reals[k + Z] - from.reals[i + Z]);
    now.heading[row] = (heading + share * shortestTurn) * RADIANS_PER_STEP;
    now.clip[row] = from.words[i + CLIP];
    now.slot[row] = slot;
  }
}

// Lets time pass. After the last frame comes the first.
function advance(seconds) {
  if (state.index === lastIndex) return void Object.assign(state, { index: 0, since: 0 });
  const time = presentTime() + seconds;
  while (state.index < lastIndex && times[state.index + 1] <= time) state.index++;
  state.since = state.index < lastIndex ? time - times[state.index] : 0;
}

function setPlaying(playing) {
  state.playing = playing && times[lastIndex] > times[0];
  if (!state.playing) state.since = 0;
  state.stale = true;
}

function seek(index) {
  setPlaying(false);
  state.index = Math.min(lastIndex, Math.max(0, index));
}

// The index of the nearest of some rising values.
function nearestIndex(values, wanted) {
  const after = values.findIndex((value) => value >= wanted);
  if (after < 0) return values.length - 1;
  return after > 0 && wanted - values[after - 1] < values[after] - wanted ? after - 1 : after;
}

function choose(slot, stack = []) {
  Object.assign(state, { chosen: slot, stack, following: state.following && slot >= 0, stale: true });
}

// The chosen agent's row of `now`, or -1.
const chosenRow = () => (state.chosen < 0 ? -1 : rowOf(state.index, state.chosen));

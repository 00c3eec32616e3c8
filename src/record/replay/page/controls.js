// The buttons, the typed id and time, and the keyboard.

const PAN_PIXELS = 60;
// Following, or finding, zooms in to at least this many pixels a metre.
const CLOSE_ZOOM = 16;
const NOTE_MILLISECONDS = 6000;

let noteTimer;

function showNote(text) {
  element("note").textContent = text;
  clearTimeout(noteTimer);
  noteTimer = setTimeout(() => (element("note").textContent = ""), NOTE_MILLISECONDS);
}

function showControls() {
  setText(element("play"), state.playing ? "Pause" : "Play");
  setText(element("clock"), `frame ${frameNumbers[state.index]}`);
  if (document.activeElement !== element("time")) element("time").value = fixed(presentTime(), 3);
  element("scrub").value = state.index;
  if (!state.playing) element("scrub").ariaValueText = seconds(presentTime());
  element("follow").disabled = state.chosen < 0;
  element("follow").ariaPressed = state.following;
}

// Brings the chosen agent to the middle, if it is out of sight or too small to tell from its neighbours.
function reveal() {
  const agent = sampleOf(state.index, state.chosen);
  const [x, y] = [screenX(agent.x), screenY(agent.z)];
  const isLost = view.zoom < CLOSE_ZOOM && rowsInView().length > MOST_LINKED;
  if (isLost || x < 0 || y < 0 || x > view.width || y > view.height) {
    moveView({ x: agent.x, z: agent.z, zoom: isLost ? CLOSE_ZOOM : view.zoom });
  }
}

function toggleFollowing() {
  state.following = !state.following && state.chosen >= 0;
  if (state.following) moveView({ zoom: Math.max(view.zoom, CLOSE_ZOOM) });
  state.stale = true;
}

function chooseNext(step) {
  const { words, count } = samplesAt(state.index);
  if (!count) return;
  const row = chosenRow() < 0 ? (step > 0 ? 0 : count - 1) : (chosenRow() + step + count) % count;
  choose(words[row * WORDS + SLOT_AND_HEADING] & 0xffff);
  reveal();
}

// Chooses the agent with a typed id, and says whether there is one.
function findAgent(text) {
  const id = text.replace(/[\s,]/g, "").replace(/^0+(?=\d)/, "");
  const slot = slotsById.get(id);
  if (slot === undefined) {
    const gap = (other) => (other === null ? Infinity : Math.abs(other - id));
    const nearest = /^\d+$/.test(id) && run.ids.reduce((best, other) => (gap(other) < gap(best) ? other : best), null);
    showNote(nearest ? `This page holds no agent ${id}. The nearest id is ${nearest}.` : "Type an id, such as 0.");
    return false;
  }
  choose(slot);
  if (chosenRow() < 0) {
    seek(times.findIndex((_, index) => rowOf(index, slot) >= 0));
    showNote(`Agent ${id} was not in the crowd then. This is its first frame.`);
  }
  if (chosenRow() >= 0) reveal();
  return true;
}

// Goes to typed seconds, minutes and seconds, or a frame, and says whether that could be read.
function goTo(text) {
  const frame = /^\s*f(?:rame)?\s*(\d+)\s*$/i.exec(text);
  const time = /^\s*(?:(\d+):)?(-?(?:\d+[.,]?\d*|[.,]\d+))\s*s?\s*$/.exec(text);
  if (!frame && !time) {
    showNote("Type seconds, such as 1.5 or 2:30, or a frame, such as f90.");
    return false;
  }
  const values = frame ? frameNumbers : times;
  const wanted = frame ? Number(frame[1]) : 60 * (time[1] ?? 0) + Number(time[2].replace(",", "."));
  seek(nearestIndex(values, wanted));
  if (Math.abs(values[state.index] - wanted) > 5e-4) {
    const isOutside = wanted < values[0] || wanted > values[lastIndex];
    const why = isOutside ? "That is outside the run" : "This page holds no frame there";
    showNote(`${why}. The nearest is frame ${frameNumbers[state.index]}, at ${fixed(times[state.index], 3)} s.`);
  }
  return true;
}

const KEYS = {
  " ": () => setPlaying(!state.playing),
  ArrowLeft: () => seek(state.index - 1),
  ArrowRight: () => seek(state.index + 1),
  "Shift+ArrowLeft": () => pan(PAN_PIXELS, 0),
  "Shift+ArrowRight": () => pan(-PAN_PIXELS, 0),
  "Shift+ArrowUp": () => pan(0, PAN_PIXELS),
  "Shift+ArrowDown": () => pan(0, -PAN_PIXELS),
  "+": () => zoomBy(2),
  "=": () => zoomBy(2),
  "-": () => zoomBy(0.5),
  0: fit,
  Enter: () => chooseAt(view.width / 2, view.height / 2, Infinity),
  Escape: () => choose(-1),
  n: () => chooseNext(1),
  p: () => chooseNext(-1),
  f: toggleFollowing,
  "/": () => element("id").focus(),
  t: () => element("time").focus(),
};

function onKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.target.matches("#id, #time")) {
    if (event.key === "Escape") canvas.focus();
    return;
  }
  // A control that was reached with Tab keeps the keys that work it.
  if (event.target.matches("button") && event.key === " ") return;
  if (event.target.matches("button, select") && event.key === "Enter") return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : when(event.shiftKey, "Shift+") + event.key;
  if (!Object.hasOwn(KEYS, key)) return;
  event.preventDefault();
  KEYS[key]();
}

function listenToField(form, field, act) {
  element(field).addEventListener("focus", (event) => event.target.select());
  element(field).addEventListener("blur", () => (state.stale = true));
  element(form).addEventListener("submit", (event) => {
    event.preventDefault();
    showNote("");
    if (act(element(field).value)) canvas.focus();
  });
}

function listenToControls() {
  element("play").onclick = KEYS[" "];
  element("back").onclick = KEYS.ArrowLeft;
  element("forward").onclick = KEYS.ArrowRight;
  element("zoom-in").onclick = KEYS["+"];
  element("zoom-out").onclick = KEYS["-"];
  element("fit").onclick = fit;
  element("follow").onclick = toggleFollowing;
  element("scrub").max = lastIndex;
  element("scrub").oninput = (event) => seek(event.target.valueAsNumber);
  listenToField("find", "id", findAgent);
  listenToField("go", "time", goTo);
  addEventListener("keydown", onKey);
  addEventListener("click", ({ target, detail }) => {
    if (target.dataset?.slot) choose(Number(target.dataset.slot), target.closest("#stack") ? state.stack : []);
    // A button that was clicked would otherwise take Space from now on.
    if (detail > 0 && target.closest("button")) canvas.focus({ focusVisible: false });
  });
}

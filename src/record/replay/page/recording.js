// Reading the recording: the run's description, and each kept frame's samples and causes.

const element = (id) => document.getElementById(id);
const run = JSON.parse(element("run").textContent);
const frameNumbers = run.frames.map(([number]) => number);
const times = run.frames.map(([, time]) => time);
const lastIndex = times.length - 1;
// The page knows an agent by its slot: its place among those that it holds.
const slotsById = new Map(run.ids.map((id, slot) => [id, slot]));

// A sample is seven 32-bit words, laid out as `Sample` in history.rs. The last has the slot, and above it the heading.
const [X, Y, Z, CLIP_TIME, SPEED, CLIP, SLOT_AND_HEADING, WORDS] = Array(8).keys();
const RADIANS_PER_STEP = Math.PI / 32768;

function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

const encodedSamples = document.querySelectorAll("script.samples");
const decodedSamples = [];

function samplesAt(index) {
  if (!decodedSamples[index]) {
    const { buffer } = bytesOf(encodedSamples[index].textContent);
    const words = new Uint32Array(buffer);
    decodedSamples[index] = { reals: new Float32Array(buffer), words, count: words.length / WORDS };
  }
  return decodedSamples[index];
}

// An agent's place among a frame's samples, which are in order of slot, or -1 if it is not there.
function rowOf(index, slot) {
  const { words, count } = samplesAt(index);
  for (let low = 0, high = count; low < high; ) {
    const middle = (low + high) >> 1;
    const found = words[middle * WORDS + SLOT_AND_HEADING] & 0xffff;
    if (found === slot) return middle;
    if (found < slot) low = middle + 1;
    else high = middle;
  }
  return -1;
}

// An agent in a kept frame, or null. Its position is from `run.origin`.
function sampleOf(index, slot) {
  const at = rowOf(index, slot) * WORDS;
  if (at < 0) return null;
  const { reals, words } = samplesAt(index);
  return {
    x: reals[at + X],
    y: reals[at + Y],
    z: reals[at + Z],
    heading: (words[at + SLOT_AND_HEADING] >> 16) * RADIANS_PER_STEP,
    speed: reals[at + SPEED],
    clip: words[at + CLIP],
    clipTime: reals[at + CLIP_TIME],
  };
}

// Reads what `Encoder` in encoding.rs writes.
class CauseReader {
  static KIND = 0;
  static WORD = 1;
  static SINGLE = 2;

  constructor(bytes) {
    this.bytes = bytes;
    this.numbers = new DataView(bytes.buffer);
    this.at = 0;
    // Where the causes of each row begin.
    this.starts = [];
    while (this.at < bytes.length) {
      const key = this.whole();
      if (key % 4 !== CauseReader.KIND) this.value(key);
      else if (run.dictionary[key >> 2] === "agent") this.starts.push(this.at);
    }
    this.rows = new Map();
  }

  whole() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }

  value(key) {
    if (key % 4 === CauseReader.SINGLE) return this.numbers.getFloat32((this.at += 4) - 4, true);
    const whole = this.whole();
    if (key % 4 === CauseReader.WORD) return run.dictionary[whole];
    return run.dictionary[key >> 2] === "bytes" ? this.bytes.subarray(this.at, (this.at += whole)) : whole;
  }

  causes(row) {
    if (this.rows.has(row)) return this.rows.get(row);
    const causes = [];
    for (this.at = this.starts[row]; this.at < this.bytes.length; ) {
      const key = this.whole();
      const name = run.dictionary[key >> 2];
      if (key % 4 !== CauseReader.KIND) causes.at(-1)[name] = this.value(key);
      else if (name === "agent") break;
      else causes.push({ kind: name });
    }
    this.rows.set(row, causes);
    return causes;
  }
}

const encodedCauses = document.querySelectorAll("script.causes");
// Only the frames around the present are needed.
const causeReaders = new Map();

function causesAt(index, row) {
  if (!causeReaders.has(index)) {
    if (causeReaders.size >= 4) causeReaders.delete(causeReaders.keys().next().value);
    causeReaders.set(index, new CauseReader(bytesOf(encodedCauses[index].textContent)));
  }
  return causeReaders.get(index).causes(row);
}

const causeOf = (causes, kind) => causes.find((cause) => cause.kind === kind);

// All that a kept frame holds of an agent, or null.
function agentAt(index, slot) {
  const sample = sampleOf(index, slot);
  if (!sample) return null;
  const causes = causesAt(index, rowOf(index, slot));
  const only = { clip: sample.clip, time: sample.clipTime, weight: 1 };
  const layers = causes.filter((cause) => cause.kind === "layer").map((layer) => ({ ...only, ...layer }));
  return { ...sample, causes, layers, cause: (kind) => causeOf(causes, kind) };
}

const wallsOffAt = (index) => run.wallsOff.findLast(([frame]) => frame <= frameNumbers[index])?.[1];

// A clip's `duration`, `playback` and `poses`, in the bank that the crowd had at a kept frame.
const clipAt = (index, clip) => run.figures.banks.findLast((bank) => bank.frame <= frameNumbers[index]).clips[clip];

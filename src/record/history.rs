//! A run's frames held in bounded memory, for the formats that are drawn at its end.

use bytemuck::{Pod, Zeroable};

use super::row::Row;
use super::{Frame, Header, Selection};
use crate::wording::{counted, grouped};

/// The most frames that are kept, however few agents they hold.
const MOST_FRAMES: usize = 4096;

/// An agent in a kept frame. The replay's script reads these bytes as they are.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Sample {
    /// From the history's origin.
    pub position: [f32; 3],
    pub clip_time: f32,
    /// Over the ground, in metres a second. It is NaN until it is known.
    pub speed: f32,
    pub clip: u32,
    /// The agent's place among those selected.
    pub slot: u16,
    /// A fraction of a turn.
    pub heading: u16,
}

pub(super) struct KeptFrame {
    pub number: u64,
    pub time: f64,
    /// In order of slot.
    pub samples: Vec<Sample>,
    /// What the replay says of each sample in turn.
    pub causes: Vec<u8>,
}

impl KeptFrame {
    fn bytes(&self) -> usize {
        size_of_val(&self.samples[..]) + self.causes.len()
    }
}

/// Keeps every frame that it is offered until it is full, then every second, every fourth and so on.
pub(super) struct History {
    pub frames: Vec<KeptFrame>,
    /// Where the first agent started, to the metre, so that f32 holds a far crowd well.
    pub origin: [f64; 3],
    /// The id in each slot, once it has been seen.
    pub ids: Vec<Option<u64>>,
    selection: Selection,
    /// Between the first frame and the last, it holds those whose number is a multiple of this.
    pub every: u64,
    bytes: usize,
    most_bytes: usize,
}

impl History {
    /// `selection` may hold at most 2¹⁶ agents. Causes take the room of samples.
    pub(super) fn new(selection: Selection, every: u64, most_samples: usize) -> Self {
        let ids = vec![None; selection.kept as usize];
        let most_bytes = most_samples * size_of::<Sample>();
        Self { frames: Vec::new(), origin: [0.0; 3], ids, selection, every, bytes: 0, most_bytes }
    }

    /// Opens the frame if it is to be kept. The first and the last always are.
    pub(super) fn open(&mut self, Frame { number, time, last }: Frame) -> bool {
        while self.frames.len() > 2 && (self.bytes > self.most_bytes || self.frames.len() > MOST_FRAMES) {
            self.thin();
        }
        let wanted = self.frames.is_empty() || last || self.will_keep(number);
        if wanted {
            self.frames.push(KeptFrame { number, time, samples: Vec::new(), causes: Vec::new() });
        }
        wanted
    }

    /// Whether it would keep a frame of this number, unless it fills up first.
    pub(super) fn will_keep(&self, number: u64) -> bool {
        number.is_multiple_of(self.every)
    }

    fn thin(&mut self) {
        self.every = self.every.saturating_mul(2);
        let first = self.frames[0].number;
        self.frames.retain(|frame| frame.number == first || frame.number.is_multiple_of(self.every));
        self.bytes = self.frames.iter().map(KeptFrame::bytes).sum();
    }

    pub(super) fn add(&mut self, row: &Row) {
        let (Some(frame), Some(slot)) = (self.frames.last_mut(), self.selection.slot(row.number)) else { return };
        if self.bytes == 0 {
            self.origin = row.position.map(f64::round);
        }
        self.ids[slot as usize] = Some(row.id);
        self.bytes += size_of::<Sample>();
        frame.samples.push(Sample {
            position: std::array::from_fn(|axis| (row.position[axis] - self.origin[axis]) as f32),
            clip_time: row.clip_time as f32,
            speed: f32::NAN,
            clip: row.clip,
            slot: slot as u16,
            heading: (row.heading_deg / 360.0 * 65536.0).round() as i64 as u16,
        });
    }

    /// Gives the agent that was added last its speed and its causes.
    pub(super) fn explain(&mut self, speed: f32, causes: &[u8]) {
        let Some(frame) = self.frames.last_mut() else { return };
        if let Some(sample) = frame.samples.last_mut() {
            sample.speed = speed;
            frame.causes.extend(causes);
            self.bytes += causes.len();
        }
    }

    pub(super) fn all_samples(&self) -> impl Iterator<Item = &Sample> {
        self.frames.iter().flat_map(|frame| &frame.samples)
    }

    /// The clips that were played, the most played first.
    pub(super) fn clips_by_use(&self, header: &Header) -> Vec<u32> {
        let mut uses = vec![0_u32; header.clips.len()];
        self.all_samples().for_each(|sample| uses[sample.clip as usize] += 1);
        let mut clips: Vec<u32> = (0..uses.len() as u32).filter(|&clip| uses[clip as usize] > 0).collect();
        clips.sort_by_key(|&clip| std::cmp::Reverse(uses[clip as usize]));
        clips
    }

    /// Says what is shown, and whether that is all there was.
    pub(super) fn summary(&self) -> String {
        let (shown, total) = (self.ids.iter().flatten().count() as u64, self.selection.total);
        let all = counted(total, "agent");
        let agents = if shown < total { format!("{} of {all}", grouped(shown)) } else { all };
        let frames = if self.every > 1 { format!(", one frame in {}", grouped(self.every)) } else { String::new() };
        format!("Shows {agents}{frames}")
    }

    /// The least and greatest x and z of the agents and their targets, from the origin.
    pub(super) fn bounds(&self, header: &Header) -> [[f64; 2]; 2] {
        let agents = self.all_samples().map(|sample| [sample.position[0].into(), sample.position[2].into()]);
        let tight = enclose(agents.chain(header.targets.iter().map(|&target| self.local(target))));
        // Walls are taken in too, unless they reach so far that the paths would be lost.
        let ends = header.world.walls().iter().flat_map(|&[x0, z0, x1, z1]| [[x0, z0], [x1, z1]]);
        let wide = enclose(ends.map(|end| self.local(end)).chain(tight));
        let size = |[low, high]: [[f64; 2]; 2]| (high[0] - low[0]).max(high[1] - low[1]);
        if size(wide) <= 3.0 * size(tight) + 10.0 { wide } else { tight }
    }

    /// A point of the ground plan, from the origin.
    pub(super) fn local(&self, [x, z]: [f64; 2]) -> [f64; 2] {
        [x - self.origin[0], z - self.origin[2]]
    }
}

fn enclose(points: impl Iterator<Item = [f64; 2]>) -> [[f64; 2]; 2] {
    points
        .filter(|[x, z]| x.is_finite() && z.is_finite())
        .map(|point| [point, point])
        .reduce(|[low, high], [[x, z], _]| [[low[0].min(x), low[1].min(z)], [high[0].max(x), high[1].max(z)]])
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_is_thinned_evenly_and_keeps_both_ends() {
        let mut history = History::new(Selection::new(10, 10), 1, 100);
        for frame in 3..=1001 {
            if history.open(Frame { number: frame, time: 0.0, last: frame == 1001 }) {
                (0..10).for_each(|number| history.add(&Row { number, ..Row::default() }));
            }
        }
        let kept: Vec<_> = history.frames.iter().map(|frame| frame.number).collect();
        assert_eq!(kept, [3, 128, 256, 384, 512, 640, 768, 896, 1001]);
        assert_eq!(history.summary(), "Shows 10 agents, one frame in 128");
    }
}

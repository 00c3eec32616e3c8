//! The layout of a bank file, which `docs/reference/formats.md` describes.

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::tables::{Key, MARGIN, Mark};
use crate::clip::Playback;
use crate::file_header::{FileHeader, HEADER};

pub(super) const BANK: FileHeader =
    FileHeader { magic: *b"ROOTBANK", version: 2, noun: "bank", remedy: "bake it again" };

/// The checksum of a bank whose bytes up to the end of its extras are `motion`.
///
/// It is what the header of a version 1 file holds, since snapshots of every version name their banks by it.
pub(super) fn motion_checksum(motion: &[u8]) -> u64 {
    xxh3_64_with_seed(&motion[HEADER..], 1)
}

pub(super) const MAX_CLIPS: usize = 1_000_000;
pub(super) const MAX_KEYS: usize = 1 << 21;
/// Rows of keys in a bank, so that their offsets fit 32 bits.
pub(super) const MAX_ROWS: usize = 1 << 28;
pub(super) const MAX_KEYS_PER_SECOND: f64 = 1e7;
/// Metres from a clip's start.
pub(super) const MAX_REACH: f64 = 1e7;
pub(super) const UNIT_EXPONENTS: std::ops::RangeInclusive<i32> = -40..=0;
/// Key rows begin on a cache line.
pub(super) const ALIGNMENT: usize = 64;
pub(super) const PLAYBACKS: [Playback; 3] = [Playback::Loop, Playback::Once, Playback::PingPong];

const _: () = assert!(size_of::<Key>() == 32 && cfg!(target_endian = "little"));

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Counts {
    pub clips: u64,
    pub markers: u64,
    pub text_bytes: u64,
    pub rows: u64,
}

/// One clip. Its markers, text and keys follow those of the clip before, so it holds no offsets.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ClipRecord {
    pub duration: f64,
    pub metres_per_unit: f64,
    /// The motion of the whole clip, which the keys hold less precisely.
    pub x: f64,
    pub z: f64,
    pub keys: u32,
    pub playback: u32,
    pub unit_exponent: i32,
    /// 2 if the clip has a second run of keys, for when extraction is off; otherwise 1.
    pub runs: u32,
    pub markers: u32,
    pub name_bytes: u32,
    pub root_bytes: u32,
    pub spare: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct MarkerRecord {
    pub time: f64,
    pub name_bytes: u64,
}

impl ClipRecord {
    pub(super) fn playback(&self) -> Playback {
        PLAYBACKS[self.playback as usize % PLAYBACKS.len()]
    }

    /// Keys from the clip's start to its end. A still pose has two keys alike.
    pub(super) fn span(&self) -> usize {
        (self.keys as usize).max(2) - 1
    }

    pub(super) fn cycle(&self) -> usize {
        self.span() * if self.playback() == Playback::PingPong && self.keys > 1 { 2 } else { 1 }
    }

    pub(super) fn margin(&self) -> usize {
        self.cycle().min(MARGIN as usize)
    }

    /// Rows in one run. Each seam has two rows, since the pose may jump there.
    pub(super) fn rows(&self) -> usize {
        self.cycle() + 1 + 2 * (self.margin() + 1)
    }

    /// The clock at `time` on the way out.
    pub(super) fn clock(&self, time: f64) -> f64 {
        let share = if self.duration > 0.0 { time / self.duration } else { 1.0 };
        share * self.span() as f64
    }

    /// The seams and markers of a cycle, in order.
    pub(super) fn marks(&self, times: impl Iterator<Item = f64>) -> Vec<Mark> {
        let mut marks = vec![Mark { clock: 0.0, marker: None }];
        marks.extend(times.zip(0..).map(|(time, index)| Mark { clock: self.clock(time), marker: Some(index) }));
        if self.cycle() > self.span() {
            let span = self.span() as f64;
            let inside = marks.iter().filter(|mark| mark.clock > 0.0 && mark.clock < span);
            let back: Vec<_> = inside.rev().map(|mark| Mark { clock: 2.0 * span - mark.clock, ..*mark }).collect();
            marks.push(Mark { clock: span, marker: None });
            marks.extend(back);
        }
        marks
    }
}

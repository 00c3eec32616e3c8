//! One clip of a bank: what it is, and queries on its motion.

use std::sync::Arc;

use super::figures::JointEntry;
use super::index::Entry;
use super::tables::{Cycle, INSTANT, Stride, Track};
use super::{Bank, ClipId};
use crate::clip::{BakedKey, Clip, ClipSource, Marker, Playback};
use crate::error::{Error, Result};
use crate::range::{self, MAX_SECONDS};
use crate::simd::RADIANS_PER_UNIT;
use crate::skeleton::{Figure, JointKeys, Limb};

/// A movement over some time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Delta {
    /// Metres along x, y and z.
    pub translation: [f64; 3],
    /// Radians about +Y, from −π to π.
    pub yaw: f64,
}

/// Turns (x, z) about +Y.
pub(crate) fn turn([x, z]: [f64; 2], radians: f64) -> [f64; 2] {
    let (sin, cos) = libm::sincos(radians);
    [x * cos + z * sin, z * cos - x * sin]
}

impl Delta {
    /// This movement, then `next` from where it ends.
    fn then(self, next: Self) -> Self {
        let ([x, y, z], [next_x, next_y, next_z]) = (self.translation, next.translation);
        let [dx, dz] = turn([next_x, next_z], self.yaw);
        Self {
            translation: [x + dx, y + next_y, z + dz],
            yaw: libm::remainder(self.yaw + next.yaw, std::f64::consts::TAU),
        }
    }

    fn inverse(self) -> Self {
        let [x, y, z] = self.translation;
        let [x, z] = turn([-x, -z], -self.yaw);
        Self { translation: [x, -y, z], yaw: -self.yaw }
    }

    fn repeated(self, times: i64) -> Self {
        let (mut total, mut power) = (Self::default(), if times < 0 { self.inverse() } else { self });
        let mut left = times.unsigned_abs();
        while left > 0 {
            if left & 1 == 1 {
                total = total.then(power);
            }
            (power, left) = (power.then(power), left >> 1);
        }
        total
    }
}

/// A clip in a [`Bank`]. Its queries change nothing.
#[derive(Clone, Copy, Debug)]
pub struct ClipView<'a> {
    pub(super) bank: &'a Bank,
    pub(super) id: ClipId,
}

impl<'a> ClipView<'a> {
    fn entry(&self) -> &'a Entry {
        &self.bank.index().entries[self.id.index() as usize]
    }

    /// Its id.
    pub fn id(&self) -> ClipId {
        self.id
    }

    /// Its name.
    pub fn name(&self) -> &'a str {
        &self.entry().name
    }

    /// Seconds from its first key to its last.
    pub fn duration(&self) -> f64 {
        self.entry().record.duration
    }

    /// What it does at its ends.
    pub fn playback(&self) -> Playback {
        self.entry().record.playback()
    }

    /// Its markers, in order of time.
    pub fn markers(&self) -> &'a [Marker] {
        &self.entry().markers
    }

    /// Where it came from. A version 1 bank does not say.
    pub fn source(&self) -> Option<&'a ClipSource> {
        self.entry().source.as_ref()
    }

    /// Its skeleton, if that was kept. Clips that share one give the same address.
    pub fn figure(&self) -> Option<&'a Figure> {
        self.joint_entry().map(|entry| &*self.bank.figures()[entry.figure])
    }

    /// When a foot is planted, as pairs of times. There are none for a hand, or for a clip with no [`Figure`].
    ///
    /// One that spans the seam of a loop is given as two.
    pub fn contacts(&self, foot: Limb) -> &'a [[f64; 2]] {
        let footing = self.joint_entry().and_then(|entry| entry.footing.as_ref());
        footing.and_then(|footing| footing.contacts.get(foot as usize)).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn require_figure(&self) -> Result<&'a Figure> {
        self.figure().ok_or_else(|| {
            let help = match self.entry().root.is_empty() {
                true => "it is only a root's path; use BVH, glTF or FBX clips, or the built-in bank with its figure",
                false => "import or bake it with the setting `skeleton`",
            };
            Error::argument(format!("{:?} has no skeleton", self.name())).with_help(help)
        })
    }

    pub(crate) fn require_limb(&self, limb: Limb) -> Result<()> {
        self.require_figure()?.chain(limb).map(drop).ok_or_else(|| {
            Error::argument(format!("no limb {limb} was found in the skeleton of {:?}", self.name()))
                .with_help("name its joints with the key `limbs`, or with --limb")
        })
    }

    fn joint_entry(&self) -> Option<&'a JointEntry> {
        self.bank.index().figures.entries.get(self.id.index() as usize)?.as_ref()
    }

    /// Every joint relative to its parent, at each key. Empty if it has no skeleton.
    #[cfg(feature = "cli")]
    pub(crate) fn key_poses(&self) -> Vec<Vec<crate::skeleton::Rigid>> {
        let keys = self.joint_entry().map(|entry| self.joint_keys(entry));
        keys.iter().flat_map(|keys| (0..keys.count).map(|key| keys.pose(key))).collect()
    }

    fn joint_keys(&self, entry: &JointEntry) -> JointKeys {
        let tables = self.bank.joint_tables();
        let figure = Arc::clone(&self.bank.figures()[entry.figure]);
        let rows = &tables.rows[tables.tracks[self.id.index() as usize].first as usize..][..figure.len()];
        let channels = rows.iter().flat_map(|rows| rows.channels(entry.keys));
        let channels = channels.map(|rows| rows.map(|row| bytemuck::cast(tables.keys[row])).collect()).collect();
        JointKeys { figure, count: entry.keys, channels }
    }

    /// The movement from one time to another, in the frame of an agent at the first. Its y is what a flying agent
    /// would gain.
    ///
    /// A time outside the clip is reached by playing on, over as many loops as that takes.
    pub fn delta(&self, from: f64, to: f64) -> Result<Delta> {
        range::within("the time", from, MAX_SECONDS)?;
        range::within("the time", to, MAX_SECONDS)?;
        let keys_per_second = self.track().keys_per_second;
        Ok(self.travel(from * keys_per_second, to * keys_per_second))
    }

    /// Metres along the root's path from `time` to the end.
    pub fn distance_left(&self, time: f64) -> Result<f64> {
        let record = &self.entry().record;
        Ok(self.path(record.span() as f64) - self.path(record.clock(self.inside(time)?)))
    }

    /// The earliest time at which at most `distance` metres of the root's path are left.
    pub fn time_with_distance_left(&self, distance: f64) -> Result<f64> {
        range::between("the distance", distance, 0.0, f64::MAX)?;
        let (span, first) = (self.entry().record.span(), self.track().first as usize);
        let extras = &self.bank.tables().extras[first..=first + span];
        let wanted = f64::from(extras[span].path) - distance;
        let clock = match extras.partition_point(|extra| f64::from(extra.path) < wanted).min(span) {
            0 => 0.0,
            after => {
                let [low, high] = [after - 1, after].map(|index| f64::from(extras[index].path));
                (after - 1) as f64 + (wanted - low) / (high - low)
            }
        };
        Ok(clock / span as f64 * self.duration())
    }

    /// A copy of the clip, to measure, check or put in another bank.
    pub fn to_clip(&self) -> Clip {
        let Entry { record, name, root, markers, source, .. } = self.entry();
        let (first, unextracted) = (self.track().first, self.cycle().unextracted);
        Clip {
            name: name.clone(),
            playback: record.playback(),
            duration: record.duration,
            keys: self.baked_keys(first),
            unextracted: (unextracted != first).then(|| self.baked_keys(unextracted)),
            markers: markers.clone(),
            root: root.clone(),
            metres_per_unit: record.metres_per_unit,
            warnings: Vec::new(),
            source: source.clone(),
            joints: self.joint_entry().map(|entry| Arc::new(self.joint_keys(entry))),
            footing: self.joint_entry().and_then(|entry| entry.footing.clone()),
        }
    }

    fn baked_keys(&self, first: i32) -> Vec<BakedKey> {
        let (tables, unit) = (self.bank.tables(), self.track().unit());
        let rows = tables.keys.iter().zip(tables.extras).skip(first as usize).take(self.entry().record.keys as usize);
        let mut yaw = 0i64;
        rows.map(|(key, extra)| {
            yaw += i64::from(key.yaw.wrapping_sub(yaw as i32));
            BakedKey {
                x: f64::from(key.x) * unit,
                z: f64::from(key.z) * unit,
                yaw: yaw as f64 * RADIANS_PER_UNIT,
                rise: extra.rise.into(),
                pose_position: [extra.pose_x, key.height, extra.pose_z].map(f64::from),
                pose_rotation: [key.qx, key.qy, key.qz, key.qw].map(f64::from),
                flying_height: extra.flying_height.into(),
            }
        })
        .collect()
    }

    pub(crate) fn track(&self) -> &'a Track {
        &self.bank.index().tracks[self.id.index() as usize]
    }

    pub(crate) fn cycle(&self) -> &'a Cycle {
        &self.bank.index().cycles[self.id.index() as usize]
    }

    /// Keys from the clip's start to its end.
    pub(crate) fn span(&self) -> i32 {
        self.entry().record.span() as i32
    }

    /// Whether it travels, turns or rises at all.
    pub(crate) fn has_root_motion(&self) -> bool {
        self.entry().has_root_motion
    }

    /// Horizontal metres from the start of its cycle to the end.
    pub(crate) fn reach(&self) -> f64 {
        let [x, _, z] = self.travel(0.0, self.track().length()).translation;
        libm::hypot(x, z)
    }

    pub(crate) fn has_footfalls(&self) -> bool {
        self.entry().footfalls > 0
    }

    /// The strides between its footfalls, which it must have, or the one that spans its cycle.
    pub(crate) fn strides(&self, by_footfalls: bool) -> &'a [Stride] {
        let rest = &self.bank.index().strides[self.cycle().stride as usize..];
        if by_footfalls { &rest[1..=self.entry().footfalls] } else { &rest[..1] }
    }

    /// Checks that a time lies in the clip, give or take rounding.
    pub(crate) fn inside(&self, time: f64) -> Result<f64> {
        let duration = self.duration();
        if (-1e-6..=duration + 1e-6).contains(&time) {
            return Ok(range::flushed(time).clamp(0.0, duration));
        }
        Err(Error::argument(format!("clip time {time} is outside {:?}, which lasts {duration} s", self.name())))
    }

    /// The clock at a time in the clip, with the end of a loop kept apart from its start.
    pub(crate) fn unwrapped_clock(&self, time: f64) -> Result<f64> {
        Ok(self.entry().record.clock(self.inside(time)?))
    }

    /// The clock of an agent at a time in the clip.
    pub(crate) fn clock(&self, time: f64) -> Result<f64> {
        Ok(self.settled(self.unwrapped_clock(time)?))
    }

    /// The clock at time zero. A still pose is at its end from the start.
    pub(crate) fn start(&self) -> f64 {
        self.entry().record.clock(0.0)
    }

    /// A clock within the cycle, with the end of a loop taken as its start.
    pub(crate) fn settled(&self, clock: f64) -> f64 {
        let track = self.track();
        if !track.once() && clock >= track.length() - INSTANT * track.keys_per_second { 0.0 } else { clock }
    }

    /// The clock that has come as far from the start as `clock`, which may be on a ping-pong's way back.
    pub(crate) fn outward(&self, clock: f64) -> f64 {
        let span = self.entry().record.span() as f64;
        if clock > span { 2.0 * span - clock } else { clock }
    }

    pub(crate) fn time(&self, clock: f64) -> f64 {
        self.outward(clock) / self.entry().record.span() as f64 * self.duration()
    }

    /// M(a)⁻¹ · Lⁿ · M(b), between clocks that may lie outside the cycle.
    pub(crate) fn travel(&self, from: f64, to: f64) -> Delta {
        let (track, cycle) = (self.track(), self.cycle());
        let split = |clock: f64| {
            let laps = if track.once() { 0.0 } else { (clock / track.length()).floor() };
            (laps as i64, self.motion((clock - laps * track.length()).clamp(0.0, track.length())))
        };
        let ((from_laps, a), (to_laps, b)) = (split(from), split(to));
        let whole =
            Delta { translation: [cycle.x, cycle.rise.into(), cycle.z], yaw: f64::from(cycle.yaw) * RADIANS_PER_UNIT };
        a.inverse().then(whole.repeated(to_laps - from_laps)).then(b)
    }

    /// The row at or before a clock in the cycle, and the way from there to the next.
    fn locate(&self, clock: f64) -> (usize, f64) {
        (self.track().first as usize + clock as usize, clock.fract())
    }

    fn motion(&self, clock: f64) -> Delta {
        let (tables, unit, (row, share)) = (self.bank.tables(), self.track().unit(), self.locate(clock));
        let (a, b) = (&tables.keys[row], &tables.keys[row + 1]);
        let between = |a: i32, b: i32| f64::from(a) + f64::from(b.wrapping_sub(a)) * share;
        let [low, high] = [row, row + 1].map(|row| f64::from(tables.extras[row].rise));
        Delta {
            translation: [between(a.x, b.x) * unit, low + (high - low) * share, between(a.z, b.z) * unit],
            yaw: between(a.yaw, b.yaw) * RADIANS_PER_UNIT,
        }
    }

    fn path(&self, clock: f64) -> f64 {
        let (row, share) = self.locate(clock);
        let [low, high] = [row, row + 1].map(|row| f64::from(self.bank.tables().extras[row].path));
        low + (high - low) * share
    }
}

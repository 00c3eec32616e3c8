//! A clip, read from its baked keys. Places in it are *phases*: shares of its cycle, which for a ping-pong is there
//! and back.

use glam::{DQuat, DVec3, DVec4};

use super::motion::{Motion, Pose, about_y, turned};
use super::rounding::SINGLE;
use crate::clip::{BakedKey, Playback};

/// Times this close to a boundary, in seconds, are on it.
pub(super) const INSTANT: f64 = 1e-9;
/// The engine holds a loop's turn as a 32-bit fraction of a turn.
pub(super) const ANGLE_GRAIN: f64 = 3e-9;

/// Metres and radians of the motion, and the change in any number of the pose.
pub(super) struct Pace {
    pub metres: f64,
    pub radians: f64,
    pub pose: f64,
}

pub(super) struct Clip {
    keys: Vec<BakedKey>,
    unextracted: Vec<BakedKey>,
    /// Metres travelled and radians turned, either way, up to each key.
    progress: Vec<[f64; 2]>,
    /// Seconds.
    pub cycle: f64,
    /// The phase of the last key.
    pub end: f64,
    pub once: bool,
    /// The phase and index of each marker, as often as a cycle meets it.
    pub markers: Vec<(f64, u32)>,
    /// Rising phases, from a left footfall. There are none unless left and right take turns.
    footfalls: Vec<f64>,
    /// How finely a bank holds the motion, in metres and in radians.
    pub grain: f64,
    pub yaw_grain: f64,
    /// The same for height. Both ends of a movement are placed between two keys to 24 bits.
    pub rise_grain: f64,
    /// The same for each part of `progress`.
    pub progress_grain: [f64; 2],
    /// The fastest that it changes, for each cycle that it plays.
    pub fastest: Pace,
}

impl Clip {
    pub(super) fn new(source: &crate::Clip) -> Self {
        let (keys, still) = (source.keys.clone(), source.keys.len() == 1);
        let end = if source.playback == Playback::PingPong && !still { 0.5 } else { 1.0 };
        let cycle = source.duration / end;

        let strides = || keys.windows(2).map(|pair| (motion(&pair[0]), motion(&pair[1])));
        let strides = || strides().map(|(a, b)| [(b.by - a.by).with_y(0.0).length(), (b.yaw - a.yaw).abs()]);
        let mut progress = vec![[0.0; 2]];
        progress.extend(strides().scan([0.0; 2], |sum, [path, turn]| {
            *sum = [sum[0] + path, sum[1] + turn];
            Some(*sum)
        }));
        let [longest, sharpest] = [0, 1].map(|part| strides().map(|stride| stride[part]).fold(0.0, f64::max));
        let steepest = keys.windows(2).map(|pair| (pair[1].rise - pair[0].rise).abs()).fold(0.0, f64::max);
        let reach = keys.iter().map(|key| motion(key).by.with_y(0.0).length()).fold(0.0, f64::max);

        let phase = |time: f64| if still { 1.0 } else { time / cycle };
        let mut markers: Vec<_> = source.markers.iter().map(|marker| phase(marker.time)).zip(0..).collect();
        let met_again = markers.iter().filter(|&&(phase, _)| end < 1.0 && phase > 0.0 && phase < end);
        markers.extend(met_again.map(|&(phase, index)| (1.0 - phase, index)).collect::<Vec<_>>());
        let unextracted = source.unextracted.clone().unwrap_or_else(|| keys.clone());
        let spans = (keys.len() - 1) as f64 / end;
        let pose = keys.windows(2).chain(unextracted.windows(2)).map(pose_change).fold(0.0, f64::max);
        Self {
            fastest: Pace { metres: (longest + steepest) * spans, radians: sharpest * spans, pose: pose * spans },
            unextracted,
            footfalls: footfalls(source, &markers),
            once: still || source.playback == Playback::Once,
            grain: 3e-8 * reach + SINGLE * longest,
            yaw_grain: 2.0 * ANGLE_GRAIN + SINGLE * sharpest,
            rise_grain: f64::from(f32::EPSILON) * steepest,
            progress_grain: [longest, sharpest].map(|stride| stride * f64::from(f32::EPSILON) / 4.0),
            keys,
            progress,
            cycle,
            end,
            markers,
        }
    }

    /// Whether it travels, turns or rises at any key.
    pub(super) fn has_root_motion(&self) -> bool {
        self.keys.iter().map(motion).any(|motion| motion.by != DVec3::ZERO || motion.yaw != 0.0)
    }

    /// The phase that some seconds of the clip cover. A still pose never moves on.
    pub(super) fn phases(&self, seconds: f64) -> f64 {
        if self.cycle > 0.0 { seconds / self.cycle } else { 0.0 }
    }

    /// The phase on the way out that shows the same as this one.
    pub(super) fn outward(&self, phase: f64) -> f64 {
        if phase > self.end { 1.0 - phase } else { phase }
    }

    /// Interpolates what `read` gives for the keys on either side of a phase.
    fn sample<const N: usize>(&self, phase: f64, read: impl Fn(usize) -> [f64; N]) -> [f64; N] {
        let last = self.keys.len() - 1;
        let place = self.outward(phase) / self.end * last as f64;
        let index = (place as usize).min(last);
        let (a, b, share) = (read(index), read(last.min(index + 1)), place - index as f64);
        std::array::from_fn(|part| a[part] * (1.0 - share) + b[part] * share)
    }

    fn motion_among(&self, keys: &[BakedKey], phase: f64) -> Motion {
        let [x, y, z, yaw] = self.sample(phase, |at| [keys[at].x, keys[at].rise, keys[at].z, keys[at].yaw]);
        Motion { by: DVec3::new(x, y, z), yaw }
    }

    /// M, with the height that a flying agent gains.
    pub(super) fn motion(&self, phase: f64) -> Motion {
        self.motion_among(&self.keys, phase)
    }

    /// Metres travelled and radians turned since the first key.
    pub(super) fn progress(&self, phase: f64) -> [f64; 2] {
        self.sample(phase, |at| self.progress[at])
    }

    /// The whole cycles and the phase that playing up to `target` comes to.
    pub(super) fn settle(&self, target: f64, once: bool) -> (f64, f64) {
        if once {
            return (0.0, target.clamp(0.0, 1.0));
        }
        let reached = target + self.phases(INSTANT);
        let loops = if (0.0..1.0).contains(&reached) { 0.0 } else { reached.floor() };
        (loops, (target - loops).max(0.0))
    }

    /// Δ = M(a)⁻¹ · Lⁿ · M(b), where L turns `further` than it should.
    pub(super) fn delta(&self, from: f64, loops: f64, to: f64, further: f64) -> Motion {
        if loops == 0.0 {
            return self.motion(from).until(self.motion(to));
        }
        let whole = self.motion(1.0);
        let whole = Motion { yaw: whole.yaw + further, ..whole };
        self.motion(from).until(whole.power(loops as i64).then(self.motion(to)))
    }

    /// G, or M·G if the motion is not `extracted`.
    pub(super) fn pose(&self, phase: f64, extracted: bool, flying: bool) -> Pose {
        let keys = if extracted { &self.keys } else { &self.unextracted };
        let mut position = DVec3::from_array(self.sample(phase, |at| keys[at].pose_position));
        let rotation = DQuat::from_vec4(DVec4::from_array(self.sample(phase, |at| keys[at].pose_rotation)).normalize());
        if !extracted {
            let Motion { by, yaw } = self.motion_among(keys, phase);
            return Pose { position: by.with_y(0.0) + turned(position, yaw), rotation: about_y(yaw) * rotation };
        }
        if flying {
            [position.y] = self.sample(phase, |at| [keys[at].flying_height]);
        }
        Pose { position, rotation }
    }

    /// How many strides a cycle has.
    pub(super) fn strides(&self, by_footfalls: bool) -> i64 {
        if by_footfalls { self.footfalls.len().max(1) as i64 } else { 1 }
    }

    /// The phase at which a stride begins. Strides are numbered on through later and earlier cycles.
    pub(super) fn stride_start(&self, by_footfalls: bool, stride: i64) -> f64 {
        let count = self.strides(by_footfalls);
        let within = if count > 1 { self.footfalls[stride.rem_euclid(count) as usize] } else { 0.0 };
        stride.div_euclid(count) as f64 + within
    }

    /// The share of a cycle that a stride takes.
    pub(super) fn stride_length(&self, by_footfalls: bool, stride: i64) -> f64 {
        let stride = stride.rem_euclid(self.strides(by_footfalls));
        self.stride_start(by_footfalls, stride + 1) - self.stride_start(by_footfalls, stride)
    }
}

fn motion(key: &BakedKey) -> Motion {
    Motion { by: DVec3::new(key.x, key.rise, key.z), yaw: key.yaw }
}

/// The most that any number of a pose, with or without the motion in it, changes between two keys.
fn pose_change(keys: &[BakedKey]) -> f64 {
    let (a, b) = (&keys[0], &keys[1]);
    let position = DVec3::from(a.pose_position);
    let own = position.distance(b.pose_position.into()) + DVec4::from(a.pose_rotation).distance(b.pose_rotation.into());
    let carried = motion(a).by.distance(motion(b).by) + (b.yaw - a.yaw).abs() * (1.0 + position.length());
    own + carried + (b.flying_height - a.flying_height).abs()
}

fn footfalls(source: &crate::Clip, markers: &[(f64, u32)]) -> Vec<f64> {
    let of = |foot: &str| {
        let named = markers.iter().filter(|&&(_, index)| source.markers[index as usize].name == foot);
        let mut phases: Vec<_> = named.map(|(phase, _)| phase.fract()).collect();
        phases.sort_by(f64::total_cmp);
        phases.dedup();
        phases
    };
    let (left, mut right) = (of("left"), of("right"));
    if left.is_empty() || left.len() != right.len() {
        return Vec::new();
    }
    if right[0] < left[0] {
        right[0] += 1.0;
        right.rotate_left(1);
    }
    let both: Vec<_> = left.iter().zip(right).flat_map(|(&left, right)| [left, right]).collect();
    let take_turns = both.iter().chain([&(left[0] + 1.0)]).is_sorted_by(|a, b| a < b);
    if take_turns { both } else { Vec::new() }
}

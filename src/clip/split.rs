//! R(t) = S · M(t) · G(t) at any time, with every setting that shapes M and G.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DQuat, DVec3};

use super::check::DELIBERATE_DEG;
use super::math::{about_y, bearing, flat, lerp, rotation_of, turn_between, turned};
use super::take::Take;
use super::track::Source;
use super::yaw::Yaw;
use super::{BakedKey, ClipSettings, Forward, MotionSource, Playback, RootLock, Share};
use crate::error::{Error, Result};
use crate::skeleton::Rigid;

/// Net travel and turn below these have no direction to scale or to face.
const LEAST_DISTANCE: f64 = 1e-3;
const LEAST_TURN_DEG: f64 = 0.1;
/// A clip that turns back by more than this share of its net turn is mostly swinging, and scaling would distort it.
const SWING_SHARE: f64 = 0.25;
/// The most by which scaling a loop's turn may change how far it turns back.
const MOST_LOST_SWING_DEG: f64 = 1.0;

/// A placement on the ground; the position's height is what a flying agent gains.
#[derive(Clone, Copy, Default)]
struct Motion {
    position: DVec3,
    yaw: f64,
}

/// The rotation is relative to rest.
#[derive(Clone, Copy)]
struct Pose {
    position: DVec3,
    rotation: DQuat,
}

/// A part of a take, and the constants that its settings need.
pub(super) struct Split<'a> {
    take: &'a Take,
    yaw: &'a Yaw,
    pub settings: &'a ClipSettings,
    pub from: f64,
    pub to: f64,
    /// S: where the root starts, and its twist there.
    start: Motion,
    /// The bearing that the figure faces when it has no twist.
    pub facing: f64,
    /// The root's rotation at rest, in the agent's frame.
    pub rest_rotation: DQuat,
    /// The whole of the authored motion, before any is left in the pose.
    net: Motion,
    travel_scale: DVec3,
    turn_scale: f64,
    /// Radians added evenly over the clip.
    turn_ramp: f64,
    /// What `close_loop` adds to the last pose: a position, and an axis times angle.
    closing: Option<(DVec3, DVec3)>,
    lock: Option<(DVec3, DQuat)>,
}

impl<'a> Split<'a> {
    pub(super) fn new(
        (take, yaw): (&'a Take, &'a Yaw),
        source: &Source,
        settings: &'a ClipSettings,
        (from, to): (f64, f64),
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let start = match source.keeps_start {
            true => Motion { position: DVec3::Y * take.position(from).y, yaw: 0.0 },
            false => Motion { position: take.position(from), yaw: yaw.at(from, take.rotation(from)) },
        };
        let facing = facing(settings.forward, turned(take.position(to) - start.position, -start.yaw), warnings);
        // A skeleton that faces another way is turned to face +Z. A bare track has only its axes renamed.
        let rest_rotation = about_y(if source.root.is_empty() { 0.0 } else { -facing }) * take.rest_rotation;
        let mut split = Self {
            take,
            yaw,
            settings,
            from,
            to,
            start,
            facing,
            rest_rotation,
            net: Motion::default(),
            travel_scale: DVec3::ONE,
            turn_scale: 1.0,
            turn_ramp: 0.0,
            closing: None,
            lock: None,
        };
        split.net = split.authored(1.0).0;
        if settings.lateral != Share::Full && split.net.yaw.abs() > 30_f64.to_radians() {
            warnings.push(format!(
                "lateral is {}, but the clip turns {:.0}°, and sideways means x in its starting frame",
                settings.lateral,
                split.net.yaw.to_degrees()
            ));
        }
        split.calibrate(source, warnings)?;
        split.settle_pose();
        Ok(split)
    }

    /// The track's time at which the take begins.
    pub(super) fn origin(&self) -> f64 {
        self.take.origin
    }

    /// Whether the rest pose has a place in the world.
    pub(super) fn has_rest_position(&self) -> bool {
        self.take.rest_position.is_some()
    }

    /// A key's grounded pose, with any mirroring undone.
    pub(super) fn unmirrored_pose(&self, key: &BakedKey) -> Rigid {
        let rest = Rigid { position: DVec3::ZERO, rotation: self.rest_rotation };
        let pose = Rigid { position: key.position(), rotation: key.rotation() };
        if self.settings.mirror { (pose * rest.inverse()).reflected() * rest } else { pose }
    }

    /// Applies the root lock, if there is one, and returns the keys to show while an agent's extraction is off.
    pub(super) fn lock(&self, keys: &mut [BakedKey]) -> Option<Vec<BakedKey>> {
        let (position, rotation) = self.lock?;
        let (pose_position, pose_rotation) = (position.to_array(), rotation.normalize().to_array());
        let held =
            BakedKey { x: 0.0, z: 0.0, yaw: 0.0, rise: 0.0, pose_position, pose_rotation, flying_height: position.y };
        let unextracted = if self.settings.force_root_lock { vec![held; keys.len()] } else { keys.to_vec() };
        for key in keys {
            *key = BakedKey { x: key.x, z: key.z, yaw: key.yaw, rise: key.rise, ..held };
        }
        Some(unextracted)
    }

    /// The key at a fraction `u` of the way through the clip, before any root lock.
    pub(super) fn key(&self, u: f64) -> BakedKey {
        let (mut motion, mut pose) = self.shared(u);
        let mut flying_height = self.start.position.y;
        motion.position *= self.travel_scale;
        motion.yaw = motion.yaw * self.turn_scale + self.turn_ramp * u;
        if let Some((shift, turn)) = self.closing {
            pose = Pose { position: pose.position + shift * u, rotation: rotation_of(turn * u) * pose.rotation };
        }
        if !self.settings.root_motion {
            let position = flat(motion.position) + turned(pose.position, motion.yaw);
            pose = Pose { position, rotation: about_y(motion.yaw) * pose.rotation };
            (motion, flying_height) = (Motion::default(), position.y);
        }
        let (position, rotation) = (pose.position, pose.rotation * self.rest_rotation);
        // Adding zero turns −0 into 0, so that equal clips have equal bytes.
        BakedKey {
            x: motion.position.x + 0.0,
            z: motion.position.z + 0.0,
            yaw: motion.yaw + 0.0,
            rise: motion.position.y + 0.0,
            pose_position: position.to_array().map(|part| part + 0.0),
            pose_rotation: rotation.normalize().to_array().map(|part| part + 0.0),
            flying_height: flying_height + 0.0,
        }
    }

    /// S⁻¹·R, mirrored if asked, with all of its motion extracted: that motion, and the tilt that remains.
    fn authored(&self, u: f64) -> (Motion, DQuat) {
        let time = lerp(self.from, self.to, u);
        let rotation = self.take.rotation(time);
        let yaw = self.yaw.at(time, rotation);
        let position = turned(self.take.position(time) - self.start.position, -self.start.yaw - self.facing);
        let tilt = about_y(-yaw - self.facing) * rotation * about_y(self.facing);
        let yaw = yaw - self.start.yaw;
        if self.settings.mirror {
            let tilt = DQuat::from_xyzw(tilt.x, -tilt.y, -tilt.z, tilt.w);
            (Motion { position: position.with_x(-position.x), yaw: -yaw }, tilt)
        } else {
            (Motion { position, yaw }, tilt)
        }
    }

    /// M and G, once `motion`, `lateral` and `yaw` have shared the movement between them.
    fn shared(&self, u: f64) -> (Motion, Pose) {
        let (mut whole, tilt) = self.authored(u);
        let (mut motion, mut net) = (whole, self.net);
        if let MotionSource::Velocity(velocity) = self.settings.motion {
            // The root's sway about its own net movement stays in the pose.
            net = Motion { position: DVec3::from_array(velocity) * (self.to - self.from), yaw: 0.0 };
            motion = Motion { position: net.position * u, yaw: 0.0 };
            whole.position += motion.position - flat(self.net.position) * u;
            whole.yaw -= self.net.yaw * u;
            motion.position.y = whole.position.y;
        }
        motion.position.x = self.settings.lateral.of(motion.position.x, net.position.x * u);
        motion.yaw = self.settings.yaw.of(motion.yaw, net.yaw * u);
        let left = turned(whole.position - motion.position, -motion.yaw);
        let position = left.with_y(self.start.position.y + whole.position.y);
        (motion, Pose { position, rotation: about_y(whole.yaw - motion.yaw) * tilt })
    }

    /// Finds the factors for `normalize_scale`, `distance` and `turn`.
    fn calibrate(&mut self, source: &Source, warnings: &mut Vec<String>) -> Result<()> {
        if !self.settings.normalize_scale {
            let along = |axis: DVec3| {
                (DVec3::from_array(source.first_scale) * (self.rest_rotation.conjugate() * axis)).length()
            };
            self.travel_scale = DVec3::from_array(DVec3::AXES.map(along));
        }
        let net = self.shared(1.0).0;
        if let Some(wanted) = self.settings.distance {
            let distance = flat(net.position * self.travel_scale).length();
            if distance < LEAST_DISTANCE {
                return Err(Error::argument("distance cannot scale a clip whose net travel is under 1 mm")
                    .with_help("check the root joint, or take the travel from the feet or from a velocity"));
            }
            let factor = wanted / distance;
            self.travel_scale *= DVec3::splat(factor).with_y(1.0);
            if factor > 2.0 {
                let reaches = self.motions().map(|motion| flat(motion.position * self.travel_scale).length());
                let reach = reaches.fold(0.0, f64::max);
                if reach > 2.0 * wanted {
                    warnings.push(format!(
                        "distance scales the sway {factor:.0} times too, so the clip strays {reach:.2} m; \
                         if it was animated in place, set motion = \"feet\", or give it a velocity"
                    ));
                }
            }
        }
        self.settings.turn.map_or(Ok(()), |wanted| self.calibrate_turn(net.yaw, wanted))
    }

    /// Chooses between a ramp and a factor to bring the net turn to `wanted`.
    fn calibrate_turn(&mut self, net: f64, wanted: f64) -> Result<()> {
        let least = LEAST_TURN_DEG.to_radians();
        let removes_drift = wanted == 0.0 && net.abs() < DELIBERATE_DEG.to_radians();
        let swing = self.turning_back(net);
        // A one-shot's timing matters more than a small overshoot does, but a loop's swing is its gait.
        let is_loop = self.settings.playback != Some(Playback::Once);
        let spoils_gait =
            is_loop && swing > least && (wanted / net - 1.0).abs() * swing > MOST_LOST_SWING_DEG.to_radians();
        if removes_drift || spoils_gait || swing > least.max(SWING_SHARE * net.abs()) {
            self.turn_ramp = wanted - net;
        } else if net.abs() >= least {
            self.turn_scale = wanted / net;
        } else {
            return Err(Error::argument("turn_deg cannot scale a clip whose net turn is under 0.1°")
                .with_help("check the root joint and the yaw setting, or remove turn_deg"));
        }
        Ok(())
    }

    /// M, before any scaling, at each key between the clip's ends.
    fn motions(&self) -> impl Iterator<Item = Motion> {
        let inside = self.yaw.times.iter().filter(|&&time| time > self.from && time < self.to);
        inside.map(|time| self.shared((time - self.from) / (self.to - self.from)).0)
    }

    /// The radians that the motion turns, in all, against the direction of its `net` turn.
    fn turning_back(&self, net: f64) -> f64 {
        let yaws = self.motions().map(|motion| motion.yaw);
        let mut before = 0.0;
        let turning: f64 = yaws.chain([net]).map(|yaw| (yaw - std::mem::replace(&mut before, yaw)).abs()).sum();
        (turning - net.abs()) / 2.0
    }

    /// Finds the constants for `close_loop` and the root lock.
    fn settle_pose(&mut self) {
        let settings = self.settings;
        let (first, last) = (self.shared(0.0).1, self.shared(1.0).1);
        if settings.closes_loop() {
            self.closing = Some((first.position - last.position, turn_between(last.rotation, first.rotation)));
        }
        let lock = match settings.force_root_lock {
            true => settings.root_lock.or(Some(RootLock::Rest)),
            false => settings.root_lock.filter(|_| settings.root_motion),
        };
        let rest = self.take.rest_position.map_or(DVec3::Y * self.start.position.y, |rest| turned(rest, -self.facing));
        self.lock = lock.map(|lock| match lock {
            RootLock::Rest => (rest, self.rest_rotation),
            RootLock::FirstFrame => (first.position, first.rotation * self.rest_rotation),
            RootLock::Zero => (DVec3::ZERO, DQuat::IDENTITY),
        });
    }
}

impl Share {
    fn of(self, full: f64, linear: f64) -> f64 {
        match self {
            Self::Full => full,
            Self::Linear => linear,
            Self::None => 0.0,
        }
    }
}

impl Forward {
    /// The yaw that turns +Z toward this axis; none for the way of travel.
    pub(super) fn bearing(self) -> Option<f64> {
        match self {
            Self::PlusZ => Some(0.0),
            Self::MinusZ => Some(PI),
            Self::PlusX => Some(FRAC_PI_2),
            Self::MinusX => Some(-FRAC_PI_2),
            Self::Travel => None,
        }
    }
}

/// The bearing of `forward`, for a clip with this net travel in its starting frame.
fn facing(forward: Forward, travel: DVec3, warnings: &mut Vec<String>) -> f64 {
    match forward.bearing() {
        Some(bearing) => bearing,
        None if flat(travel).length() >= LEAST_DISTANCE => bearing(travel),
        None => {
            warnings.push("forward is travel, but the clip travels under 1 mm, so +z was taken".into());
            0.0
        }
    }
}

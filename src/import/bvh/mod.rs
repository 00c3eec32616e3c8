//! BVH, in which units, the up axis and the meaning of the root's OFFSET all have to be worked out.

mod columns;
mod hierarchy;
mod rows;

use std::borrow::Cow;

use glam::{DQuat, DVec3};

use self::hierarchy::{Channel, Channels, Hierarchy, Words};
use self::rows::Rows;
use super::anatomy::Body;
use super::pose::{Placed, Rig, Take, Transform, slerp};
use super::sample::too_many_keys;
use super::scene::Scene;
use super::skeleton::Skeleton;
use super::stance::{Stance, quantile};
use super::{extract, rest_frame, root, twin_limbs};
use crate::clip::{ClipSettings, MAX_KEYS, RootTrack, Up};
use crate::error::{Error, Result};

pub(super) struct Bvh {
    skeleton: Skeleton,
    channels: Vec<Channels>,
    /// A row of `width` values for each of `times`.
    values: Vec<f64>,
    width: usize,
    /// For each joint, whether any of its channels ever changes.
    varies: Vec<bool>,
    times: Vec<f64>,
    frame_time: f64,
    /// For each joint, whether its position channels add to its OFFSET, in place of replacing it.
    adds_offset: Vec<bool>,
    /// For each joint, the first of its numbers that was not finite.
    damage: Vec<Option<Error>>,
    warnings: Vec<String>,
}

/// The part of the file that shows how it is meant.
#[derive(Clone, Copy)]
struct Subject {
    /// The highest joint that moves. One that stays behind at the origin is no part of the figure.
    top: usize,
    /// The time of the first real frame.
    start: f64,
    /// How far the figure moves if the root's OFFSET is added to its position channels.
    lift: DVec3,
}

impl Bvh {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let mut words = Words { rest: text, line: 1 };
        let head = Hierarchy::parse(&mut words).and_then(|hierarchy| Ok((hierarchy, words.timing()?)));
        let at_line = |error: Error| error.at(format_args!("line {}", words.line));
        let (Hierarchy { joints, channels, width }, (stated, frame_time)) = head.map_err(at_line)?;
        if stated > MAX_KEYS as f64 {
            return Err(too_many_keys().at(format_args!("Frames: {stated}")));
        }
        if width == 0 {
            return Err(Error::data("no joint has any channels").with_help("export it again with its animation"));
        }
        let Rows { values, damage } = rows::parse(words.rest, words.line, width, stated)?;
        let frames = values.len() / width;
        if frames == 0 {
            return Err(Error::data("there are no frames").with_help("export it again with its animation"));
        }
        if frames > 1 && !(1e-5..=1e6).contains(&frame_time) {
            let error = Error::data(format!("Frame Time is {frame_time}"));
            return Err(at_line(error.with_help("give the seconds in one frame, such as 0.0333333")));
        }
        let mut warnings = Vec::new();
        if frames as f64 != stated {
            warnings.push(format!("the header says {stated} frames, but there are {frames} rows; used the rows"));
        }
        if frames > 1 && frame_time > 5.0 {
            warnings.push(format!("Frame Time is {frame_time} s; if that is a frame rate, write its inverse"));
        }
        let times = (0..frames).map(|frame| frame as f64 * frame_time).collect();
        let skeleton = Skeleton::new(joints)?;
        let mut bvh = Self {
            skeleton,
            channels,
            varies: Vec::new(),
            values,
            width,
            times,
            frame_time,
            adds_offset: Vec::new(),
            damage: Vec::new(),
            warnings,
        };
        bvh.damage = (0..bvh.channels.len()).map(|joint| bvh.mend(joint, &damage)).collect();
        bvh.varies = varying(&bvh.channels, &bvh.values, width);
        bvh.settle_lower_offsets();
        Ok(bvh)
    }

    fn at_frame(&self, joint: usize, frame: usize) -> Transform {
        let (rest, Channels { first, kinds }) = (self.skeleton.joints[joint].rest, &self.channels[joint]);
        let adds = self.adds_offset[joint];
        let mut local = rest;
        for (&channel, &value) in kinds.iter().zip(&self.values[frame * self.width + first..]) {
            match channel {
                Channel::Position(axis) if adds => local.translation[axis] += value,
                Channel::Position(axis) => local.translation[axis] = value,
                Channel::Scale(axis) => local.scale[axis] = value,
                Channel::Rotation(_) if value == 0.0 => {}
                Channel::Rotation(axis) => {
                    let (sin, cos) = libm::sincos(value.to_radians() / 2.0);
                    local.rotation *= DQuat::from_vec4((DVec3::AXES[axis] * sin).extend(cos));
                }
            }
        }
        local
    }

    /// Shows `look` the figure in a world with this basis.
    fn observe<T>(&self, basis: Transform, subject: Subject, look: impl FnOnce(&Stance) -> T) -> T {
        let rig = Rig { skeleton: &self.skeleton, take: self, basis };
        let figure = Body::named(&self.skeleton, self.skeleton.subtree(subject.top));
        look(&Stance { figure: &figure, probes: &rig.probes(subject.start), rest: &rig.rest() })
    }

    fn subject(&self) -> Subject {
        let rig = Rig { skeleton: &self.skeleton, take: self, basis: Transform::IDENTITY };
        let start = rest_frame::find(&rig).unwrap_or(0.0);
        let top = root::find(&rig, &rig.probes(start)).unwrap_or(0);
        let root = self.skeleton.lineage(top).last().unwrap_or(top);
        Subject { top, start, lift: self.keyed_offset(root) }
    }

    /// Settles the reading of the file, and gives its unit and up axis.
    fn interpret(&mut self, settings: &ClipSettings) -> (f64, Up) {
        let mut subject = self.subject();
        let guess_up = |stance: &Stance| {
            let figure = &twin_limbs::with_legs(stance, &self.skeleton);
            // This may be a handstand, so it is left as it is, for `check` to report.
            let is_upside_down = Stance { figure, ..*stance }.is_upside_down();
            if is_upside_down { Up::Y } else { stance.up(subject.lift) }
        };
        let up = settings.up.unwrap_or_else(|| self.observe(Transform::IDENTITY, subject, guess_up));
        if settings.up.is_none() && up == Up::Z {
            self.warnings.push("assumed that Z is up, since the figure stands along it; set `up` to override".into());
        }
        let upright = extract::basis(1.0, up);
        if let Some(factor) = self.observe(upright, subject, offset_factor) {
            self.skeleton.joints.iter_mut().for_each(|joint| joint.rest.translation *= factor);
            subject.lift *= factor;
            self.warnings.push(format!("scaled the OFFSETs by {factor} to fit the root's positions"));
        }
        let floor = self.observe(upright, subject, |stance| {
            quantile(stance.probes.iter().map(|pose| stance.lowest(pose, DVec3::Y)), 0.1)
        });
        let adds = (floor + (upright.rotation * subject.lift).y).abs() < 0.9 * floor.abs();
        for root in (0..self.channels.len()).filter(|&joint| self.skeleton.joints[joint].parent.is_none()) {
            self.adds_offset[root] = adds;
        }
        let unit = settings.unit.unwrap_or_else(|| {
            let (unit, reason) = self.observe(upright, subject, |stance| stance.unit());
            self.warnings.push(format!("BVH declares no unit: {reason}; set `unit` to override"));
            unit
        });
        (unit, up)
    }
}

fn varying(channels: &[Channels], values: &[f64], width: usize) -> Vec<bool> {
    let mut varies = vec![false; channels.len()];
    let columns = |joint: usize| channels[joint].first..channels[joint].first + channels[joint].kinds.len();
    let mut still: Vec<usize> = (0..channels.len()).filter(|&joint| !columns(joint).is_empty()).collect();
    for row in values.chunks_exact(width) {
        still.retain(|&joint| {
            varies[joint] = row[columns(joint)] != values[columns(joint)];
            !varies[joint]
        });
    }
    varies
}

/// The power of ten by which the OFFSETs are out, against the root's positions.
///
/// Both the root's height and its bobbing must fit the legs at that scale: a root that is merely low does not bob less.
/// A figure that is not on its feet shows neither.
fn offset_factor(stance: &Stance) -> Option<f64> {
    let hips = stance.figure.feet.and(stance.figure.hips).filter(|_| stance.mean_upright().y > 0.3)?;
    let height = |pose: &[Placed]| pose[hips].position().y;
    let level_and_swing = |measure: &dyn Fn(&[Placed]) -> f64| {
        let at = |share| quantile(stance.probes.iter().map(|pose| measure(pose)), share);
        (at(0.5), at(0.9) - at(0.1))
    };
    let (root, legs) =
        (level_and_swing(&height), level_and_swing(&|pose| height(pose) - stance.lowest(pose, DVec3::Y)));
    [0.01, 0.1, 10.0, 100.0].into_iter().find(|factor| {
        (0.75..1.5).contains(&(root.0 / legs.0 / factor)) && (0.25..4.0).contains(&(root.1 / legs.1 / factor))
    })
}

impl Take for Bvh {
    fn span(&self) -> (f64, f64) {
        (0.0, self.times[self.times.len() - 1])
    }

    fn key_times(&self, joint: usize) -> Cow<'_, [f64]> {
        Cow::Borrowed(if self.varies[joint] { &self.times } else { &[] })
    }

    fn is_linear(&self, _: usize) -> bool {
        true
    }

    fn damage(&self, joint: usize) -> Option<&Error> {
        self.damage[joint].as_ref()
    }

    fn local(&self, joint: usize, time: f64) -> Transform {
        let last = self.times.len() - 1;
        let place = if self.varies[joint] { time / self.frame_time } else { 0.0 };
        let frame = ((place + 1e-7) as usize).min(last);
        let (from, share) = (self.at_frame(joint, frame), place - frame as f64);
        if frame == last || share < 1e-7 {
            return from;
        }
        let to = self.at_frame(joint, frame + 1);
        Transform {
            translation: from.translation.lerp(to.translation, share),
            rotation: slerp(from.rotation, to.rotation, share),
            scale: from.scale.lerp(to.scale, share),
        }
    }
}

impl Scene for Bvh {
    fn track(&mut self, _: usize, settings: &ClipSettings) -> Result<RootTrack> {
        let (unit, up) = self.interpret(settings);
        let rig = Rig { skeleton: &self.skeleton, take: self, basis: extract::basis(unit, up) };
        let mut track = extract::track(&rig, &settings.clone().up(up), &|_| None)?;
        // An OFFSET is no place in the world.
        track.source.rest_position = None;
        track.source.warnings.splice(..0, self.warnings.drain(..));
        Ok(track)
    }

    fn into_skeleton(self: Box<Self>) -> Skeleton {
        self.skeleton
    }
}

//! A prepared clip as BVH, in metres with Y up.
//!
//! BVH has no rotations at rest, so every joint is given the world's axes in the figure's rest pose.

use std::f64::consts::{PI, TAU};

use glam::{DMat3, DVec3, Vec3};

use super::clips::{Placement, key_times, motion};
use super::names::Names;
use super::signature::BVH_ROOT_OFFSET;
use crate::clip::{BakedKey, Clip};
use crate::skeleton::{JointKeys, MAX_JOINT_KEYS, Rigid};

/// A joint that strays no further than this from its offset, in metres, needs no position channels.
const STILL: f64 = 2e-5;
/// Frames are added until a root bone strays no further than this from the motion.
const TOLERANCE_METRES: f64 = 1e-3;
const TOLERANCE_RADIANS: f64 = 0.2_f64.to_radians();
/// Readers take the shorter way round from one frame to the next.
const MOST_TURN: f64 = 0.75 * PI;
/// The frame time of a still pose.
const USUAL_FRAME_TIME: f64 = 1.0 / 30.0;

struct BvhJoint {
    name: String,
    depth: usize,
    offset: DVec3,
    /// Where it ends, if it has no child.
    tip: DVec3,
    /// Relative to its parent.
    frames: Vec<Rigid>,
}

impl BvhJoint {
    fn has_position(&self) -> bool {
        self.depth == 0 || self.frames.iter().any(|frame| frame.position.distance(self.offset) > STILL)
    }
}

pub(crate) fn clip_as_bvh(clip: &Clip, keys: &JointKeys, placement: Placement) -> String {
    let parts = if placement == Placement::RootBone { parts_for_motion(clip, keys) } else { 1 };
    let frames = (keys.count - 1) * parts + 1;
    let joints = joints(clip, keys, parts, placement);
    let frame_time = if frames > 1 { clip.duration() / (frames - 1) as f64 } else { USUAL_FRAME_TIME };
    let mut text = hierarchy(&joints);
    text += &format!("MOTION\nFrames: {frames}\nFrame Time: {frame_time:.10}\n");
    let has_position: Vec<bool> = joints.iter().map(BvhJoint::has_position).collect();
    let mut angles = vec![DVec3::ZERO; joints.len()];
    for frame in 0..frames {
        let mut row = Vec::new();
        for ((joint, &has_position), angles) in joints.iter().zip(&has_position).zip(&mut angles) {
            let Rigid { position, rotation } = joint.frames[frame];
            *angles = euler_zxy(DMat3::from_quat(rotation), *angles);
            row.extend(has_position.then(|| numbers(position)));
            row.push(numbers(angles.map(f64::to_degrees)));
        }
        text.extend([&row.join(" "), "\n"]);
    }
    text
}

/// Into how many frames each interval of the joints' keys must be cut to hold the motion, which has keys of its own.
fn parts_for_motion(clip: &Clip, keys: &JointKeys) -> usize {
    let strays = |intervals: usize| {
        let at_frame = |frame: f64| clip.key_at(clip.duration() * frame / intervals as f64);
        clip.keys.iter().zip(key_times(clip, clip.keys.len())).any(|(key, time)| {
            let place = time / clip.duration() * intervals as f64;
            let [from, to] = [place.floor(), place.floor() + 1.0].map(at_frame);
            let miss = |part: fn(&BakedKey) -> f64| part(&from) + (part(&to) - part(&from)) * place.fract() - part(key);
            libm::hypot(miss(|key| key.x), miss(|key| key.z)) > TOLERANCE_METRES
                || miss(|key| key.yaw).abs() > TOLERANCE_RADIANS
                || (to.yaw - from.yaw).abs() > MOST_TURN
        })
    };
    let intervals = keys.count - 1;
    let most = (clip.keys.len() - 1).min(MAX_JOINT_KEYS / keys.figure.len());
    let mut parts = 1;
    while (1..most).contains(&(intervals * parts)) && strays(intervals * parts) {
        parts *= 2;
    }
    parts
}

/// The file's joints, depth first, with `parts` frames from each key to the next.
fn joints(clip: &Clip, keys: &JointKeys, parts: usize, placement: Placement) -> Vec<BvhJoint> {
    let figure = &keys.figure;
    let rest = figure.rest_in_model();
    // Most readers take only one ROOT.
    let has_root_bone = placement == Placement::RootBone || figure.parents().filter(Option::is_none).count() > 1;
    let mut names = Names::default();
    let mut joints: Vec<BvhJoint> = Vec::new();
    for (joint, bone) in figure.bones.iter().enumerate() {
        let offset = rest[joint].position - bone.parent().map_or(DVec3::ZERO, |parent| rest[parent].position);
        // Where a bone's end is not known, it carries on a little the way that it came.
        let tip =
            if bone.tip == [0.0; 3] { offset * 0.25 } else { rest[joint].rotation * Vec3::from(bone.tip).as_dvec3() };
        let depth = usize::from(figure.depths[joint]) + usize::from(has_root_bone);
        joints.push(BvhJoint {
            name: names.take(&as_word(&figure.names[joint])),
            depth,
            offset,
            tip,
            frames: Vec::new(),
        });
    }
    let frames = (keys.count - 1) * parts + 1;
    for frame in 0..frames {
        let share = (frame % parts) as f64 / parts as f64;
        let pairs = keys.pose(frame / parts).into_iter().zip(keys.pose(frame / parts + 1));
        let mut model = figure.in_model(pairs.map(|(from, to)| from.lerp(to, share)));
        model.iter_mut().zip(&rest).for_each(|(joint, rest)| joint.rotation *= rest.rotation.conjugate());
        joints.iter_mut().enumerate().for_each(|(place, joint)| joint.frames.push(figure.local(&model, place)));
    }
    for joint in &mut joints {
        // Some readers take positions that stay near zero for changes from the offset.
        if joint.frames.iter().all(|frame| frame.position.length() < 0.25 * joint.offset.length()) {
            joint.offset = joint.frames[0].position;
        }
    }
    if has_root_bone {
        let place = |time: f64| match placement {
            Placement::RootBone => motion(&clip.key_at(time)),
            Placement::InPlace => Rigid::default(),
        };
        let frames = key_times(clip, frames).into_iter().map(place).collect();
        joints.insert(0, BvhJoint { name: names.take_root(), depth: 0, offset: DVec3::ZERO, tip: DVec3::ZERO, frames });
    }
    joints
}

/// A name that every reader takes for one word.
fn as_word(name: &str) -> String {
    name.replace(|letter: char| letter.is_whitespace() || letter.is_control() || "{}\"".contains(letter), "_")
}

fn hierarchy(joints: &[BvhJoint]) -> String {
    let mut text = "HIERARCHY\n".to_owned();
    let mut line = |depth: usize, words: &str| text.extend([&"\t".repeat(depth), words, "\n"]);
    for (place, joint) in joints.iter().enumerate() {
        let depth = joint.depth;
        line(depth, &format!("{} {}", if depth == 0 { "ROOT" } else { "JOINT" }, joint.name));
        line(depth, "{");
        // Readers disagree on whether a root's positions add to its offset. With none, it makes no difference.
        line(depth + 1, &if depth == 0 { BVH_ROOT_OFFSET.into() } else { format!("OFFSET {}", numbers(joint.offset)) });
        let positions = if joint.has_position() { "6 Xposition Yposition Zposition" } else { "3" };
        line(depth + 1, &format!("CHANNELS {positions} Zrotation Xrotation Yrotation"));
        let next_depth = joints.get(place + 1).map_or(0, |next| next.depth);
        if next_depth <= depth {
            line(depth + 1, "End Site");
            line(depth + 1, "{");
            line(depth + 2, &format!("OFFSET {}", numbers(joint.tip)));
            line(depth + 1, "}");
        }
        (next_depth..=depth).rev().for_each(|level| line(level, "}"));
    }
    text
}

fn numbers(vector: DVec3) -> String {
    // Adding zero turns −0 into 0.
    let DVec3 { x, y, z } = (vector * 1e6).round() / 1e6 + 0.0;
    format!("{x:.6} {y:.6} {z:.6}")
}

/// The angles about Z, X and Y, in that order, for which `rotation` is Rz · Rx · Ry, and that lie nearest to `near`.
fn euler_zxy(rotation: DMat3, near: DVec3) -> DVec3 {
    let DMat3 { x_axis, y_axis, z_axis } = rotation;
    // With a quarter turn about X, any angle about Z will do.
    let about_z = if y_axis.truncate().length() > 1e-7 { libm::atan2(-y_axis.x, y_axis.y) } else { near.x };
    let (sin, cos) = libm::sincos(about_z);
    let about_x = libm::atan2(y_axis.z, cos * y_axis.y - sin * y_axis.x);
    let about_y = libm::atan2(cos * z_axis.x + sin * z_axis.y, cos * x_axis.x + sin * x_axis.y);
    let [one, other] = [DVec3::new(about_z, about_x, about_y), DVec3::new(about_z + PI, PI - about_x, about_y + PI)]
        .map(|angles| angles + ((near - angles) / TAU).round() * TAU);
    if one.distance(near) <= other.distance(near) { one } else { other }
}

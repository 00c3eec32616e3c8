//! A simple figure for the built-in clips. Its feet are put down along each root track, and its legs bend to reach them.

use std::f64::consts::PI;

use glam::{DQuat, DVec3};

use super::steps::{Step, steps};
use crate::clip::joints::{Basis, JointTake};
use crate::clip::math::{about, about_y, flat, lerp};
use crate::clip::take::Take;
use crate::clip::{ClipSettings, Feet, RootTrack};
use crate::error::Result;
use crate::skeleton::{Bone, Figure, LimbJoints, Rigid};

const THIGH: f64 = 0.43;
const SHIN: f64 = 0.415;
/// From the ankle to the ball of the foot.
const FOOT: DVec3 = DVec3::new(0.0, -0.055, 0.14);
/// The ball of a foot that is on the ground is this high.
const TOE_HEIGHT: f64 = 0.025;
const HEIGHT: f64 = 1.75;

/// Each joint's name, its parent, and where it is on that parent.
const JOINTS: [(&str, i32, [f64; 3]); 19] = [
    ("Hips", -1, [0.0, 0.975, 0.0]),
    ("Spine", 0, [0.0, 0.1, 0.0]),
    ("Chest", 1, [0.0, 0.2, 0.0]),
    ("Neck", 2, [0.0, 0.21, 0.0]),
    ("Head", 3, [0.0, 0.07, 0.0]),
    ("LeftArm", 2, [0.19, 0.16, 0.0]),
    ("LeftForeArm", 5, [0.0, -0.29, 0.0]),
    ("LeftHand", 6, [0.0, -0.26, 0.0]),
    ("RightArm", 2, [-0.19, 0.16, 0.0]),
    ("RightForeArm", 8, [0.0, -0.29, 0.0]),
    ("RightHand", 9, [0.0, -0.26, 0.0]),
    ("LeftUpLeg", 0, [0.09, -0.05, 0.0]),
    ("LeftLeg", 11, [0.0, -THIGH, 0.0]),
    ("LeftFoot", 12, [0.0, -SHIN, 0.0]),
    ("LeftToeBase", 13, FOOT.to_array()),
    ("RightUpLeg", 0, [-0.09, -0.05, 0.0]),
    ("RightLeg", 15, [0.0, -THIGH, 0.0]),
    ("RightFoot", 16, [0.0, -SHIN, 0.0]),
    ("RightToeBase", 17, FOOT.to_array()),
];
const HEAD: usize = 4;
/// The first joint of the left limb, and of the right.
const ARMS: [usize; 2] = [5, 8];
const LEGS: [usize; 2] = [11, 15];

fn figure() -> Result<Figure> {
    let bone = |(joint, &(_, parent, offset)): (usize, &(&str, i32, [f64; 3]))| Bone {
        rest: Rigid { position: offset.into(), ..Rigid::default() }.into(),
        inverse_bind: Default::default(),
        tip: match joint {
            HEAD => [0.0, 0.2, 0.0],
            _ if ARMS.iter().any(|arm| joint == arm + 2) => [0.0, -0.14, 0.0],
            _ if LEGS.iter().any(|leg| joint == leg + 3) => [0.0, -TOE_HEIGHT as f32, 0.07],
            _ => [0.0; 3],
        },
        parent,
    };
    let limb = |first: usize, toe: usize| {
        Some(LimbJoints { bones: [0, 1, 2].map(|bone| (first + bone) as u32), toe: (first + toe) as u32 })
    };
    let limbs = [limb(LEGS[0], 3), limb(LEGS[1], 3), limb(ARMS[0], 2), limb(ARMS[1], 2)];
    let names = JOINTS.iter().map(|&(name, ..)| name.to_owned()).collect();
    Figure::new(names, JOINTS.iter().enumerate().map(bone).collect(), limbs)
}

/// Gives a built-in track its figure.
pub(super) fn add(track: &mut RootTrack, name: &str) -> Result<()> {
    let figure = figure()?;
    let take = Take::new(track, &ClipSettings::new());
    let steps = steps(name, track, &take);
    let mut frames = Vec::new();
    let mut paths: [Vec<[f64; 3]>; 6] = Default::default();
    for &time in &track.times {
        let root = Rigid { position: take.position(time), rotation: take.rotation(time) };
        let mut locals = pose(root, [0, 1].map(|side| foot(&steps[side], time, root)));
        let world = figure.in_model(locals.iter().copied());
        let followed = [LEGS[0] + 2, LEGS[1] + 2, LEGS[0] + 3, LEGS[1] + 3, ARMS[0] + 2, ARMS[1] + 2];
        paths.iter_mut().zip(followed).for_each(|(path, joint)| path.push(world[joint].position.to_array()));
        locals[0] = Rigid::default();
        frames.extend(locals.into_iter().map(crate::skeleton::Joint::from));
    }
    let [left, right, left_toe, right_toe, left_hand, right_hand] = paths;
    let (toes, hands) = (Some([left_toe, right_toe]), Some([left_hand, right_hand]));
    track.source.feet = Some(Feet { times: track.times.clone(), left, right, toes, hands });
    track.source.figure_height = Some(HEIGHT);
    track.source.joints = Some(JointTake {
        bases: figure.parents().map(|parent| parent.map_or(Basis::Root, |_| Basis::Parent)).collect(),
        figure,
        is_bound: false,
        root_rest: DQuat::IDENTITY,
        span: [0.0, track.duration()],
        frames: frames.into(),
    });
    Ok(())
}

/// Where a foot is wanted.
#[derive(Clone, Copy)]
struct Foot {
    toe: DVec3,
    yaw: f64,
    /// Radians by which its heel is raised.
    pitch: f64,
}

/// A foot on the ground, or on its way from one step to the next.
fn foot(steps: &[Step], time: f64, root: Rigid) -> Foot {
    let toe = |step: &Step| step.ankle + about_y(step.yaw) * flat(FOOT) + DVec3::Y * TOE_HEIGHT;
    let next = steps.partition_point(|step| step.landing <= time).max(1);
    let last = &steps[next - 1];
    let Some(next) = steps.get(next).filter(|next| time > next.lift) else {
        return Foot { toe: toe(last), yaw: last.yaw, pitch: 0.0 };
    };
    let share = (time - next.lift) / (next.landing - next.lift);
    // A long step leaves the ground fast, or the leg would be left behind.
    let length = toe(last).distance(toe(next));
    let eased = lerp(share * share * (3.0 - 2.0 * share), share, (0.25 * length).min(0.85));
    let arc = libm::sin(PI * share);
    let jump = (root.position.y - JOINTS[0].2[1]).max(0.0);
    let clearance = (0.03 + 0.025 * length + 0.015 * length * length) * arc * (1.5 - share) + jump * arc.sqrt();
    Foot {
        toe: toe(last).lerp(toe(next), eased) + DVec3::Y * clearance,
        yaw: lerp(last.yaw, next.yaw, eased),
        pitch: 0.9 * length.min(1.5) * arc * arc.sqrt() * (1.0 - share),
    }
}

/// Every joint relative to its parent, and the hips in the world.
fn pose(root: Rigid, feet: [Foot; 2]) -> Vec<Rigid> {
    let mut locals: Vec<Rigid> =
        JOINTS.iter().map(|joint| Rigid { position: joint.2.into(), ..Rigid::default() }).collect();
    locals[0] = root;
    for (side, foot) in feet.into_iter().enumerate() {
        let hip = root.point(locals[LEGS[side]].position);
        let mut above = root.rotation;
        for (local, rotation) in locals[LEGS[side]..].iter_mut().zip(leg(hip, foot)) {
            local.rotation = above.conjugate() * rotation;
            above = rotation;
        }
        // Each arm swings with the other leg, and bends as the feet leave the ground.
        let lead = (root.rotation.conjugate() * (feet[1 - side].toe - foot.toe)).z;
        let effort = 2.5 * (feet[0].toe.y + feet[1].toe.y - 2.0 * TOE_HEIGHT) + 0.3 * lead.abs();
        let outward = about(DVec3::Z, if side == 0 { 0.1 } else { -0.1 });
        locals[ARMS[side]].rotation = outward * about(DVec3::X, 0.1 - 0.5 * lead);
        locals[ARMS[side] + 1].rotation = about(DVec3::X, -0.3 - effort.min(1.2));
    }
    locals
}

/// The rotations in the world of a thigh, shin, foot and toe. The heel rises as far as it must for the leg to reach.
fn leg(hip: DVec3, foot: Foot) -> [DQuat; 4] {
    const LONGEST: f64 = 0.99 * (THIGH + SHIN);
    let facing = about_y(foot.yaw);
    let sole = |pitch: f64| facing * about(DVec3::X, pitch);
    let to_ankle = |pitch: f64| foot.toe - sole(pitch) * FOOT - hip;
    let pitches = (0..=240).map(|step| foot.pitch + f64::from(step) * 0.005);
    let excess = |pitch: &f64| to_ankle(*pitch).length().max(LONGEST);
    let pitch = pitches.min_by(|a, b| excess(a).total_cmp(&excess(b))).unwrap_or_default();

    let ankle = to_ankle(pitch).clamp_length_max(LONGEST);
    let (along, distance) = ankle.normalize_and_length();
    let down = (THIGH * THIGH - SHIN * SHIN + distance * distance) / (2.0 * distance);
    let forward = (facing * DVec3::Z).reject_from_normalized(along).normalize();
    let knee = along * down + forward * (THIGH * THIGH - down * down).max(0.0).sqrt();
    let pointing = |bone: DVec3| facing * DQuat::from_rotation_arc(DVec3::NEG_Y, facing.conjugate() * bone.normalize());
    [pointing(knee), pointing(ankle - knee), sole(pitch), sole((pitch - 0.7).max(0.0))]
}

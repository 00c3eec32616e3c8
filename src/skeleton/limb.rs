//! A figure's legs and arms.

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::{Figure, Rigid};
use crate::error::{Error, Result};

/// A leg or an arm, named for its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limb {
    /// The left leg.
    LeftFoot,
    /// The right leg.
    RightFoot,
    /// The left arm.
    LeftHand,
    /// The right arm.
    RightHand,
}

crate::spelling::spelled!(
    Limb,
    "a limb",
    LeftFoot = "left-foot",
    RightFoot = "right-foot",
    LeftHand = "left-hand",
    RightHand = "right-hand"
);

impl Limb {
    pub(crate) const ALL: [Self; 4] = [Self::LeftFoot, Self::RightFoot, Self::LeftHand, Self::RightHand];

    pub(crate) fn is_leg(self) -> bool {
        matches!(self, Self::LeftFoot | Self::RightFoot)
    }
}

/// The joints of a limb. Each lies below the one before, though not always directly.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LimbJoints {
    /// Hip, knee and ankle, or shoulder, elbow and wrist.
    pub bones: [u32; 3],
    /// The joint that is held on the ground: the ball of the foot if there is one, and otherwise the limb's end.
    pub toe: u32,
}

/// A limb, with what IK needs to know of it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Chain {
    pub joints: LimbJoints,
    /// The joints from the top of the figure down to the toe.
    pub path: Vec<usize>,
    /// Both bones together, at rest.
    pub length: f32,
    /// The way that a straight limb bends, in its upper joint's frame.
    pub bend: [f32; 3],
    /// The figure's left, in the end joint's frame.
    pub left: [f32; 3],
    /// How far the sole reaches behind the toe, and ahead of it.
    pub sole: [f32; 2],
}

impl Chain {
    /// `rest` is the figure's rest pose in model space.
    pub(super) fn new(figure: &Figure, rest: &[Rigid], limb: Limb, joints: LimbJoints) -> Result<Self> {
        let [upper, middle, end] = joints.bones.map(|joint| joint as usize);
        let toe = joints.toe as usize;
        let mut path: Vec<usize> = if toe < figure.len() { figure.lineage(toe).collect() } else { Vec::new() };
        path.reverse();
        if !(upper < middle && middle < end && [upper, middle, end].iter().all(|joint| path.contains(joint))) {
            return Err(Error::argument(format!("the joints of the limb {limb} do not lie one below another"))
                .with_help("give the hip, knee and ankle, or the shoulder, elbow and wrist, in that order"));
        }
        let apart = |a: usize, b: usize| rest[a].position.distance(rest[b].position);
        let length = apart(upper, middle) + apart(middle, end);
        let in_frame = |joint: usize, axis: DVec3| (rest[joint].rotation.conjugate() * axis).as_vec3().to_array();
        // A heel and toes are each about this long. With no ball of the foot, the whole foot lies ahead of the ankle.
        let overhang = 0.07 * length;
        let ahead = if toe == end { 3.0 * overhang } else { overhang };
        Ok(Self {
            joints,
            path,
            length: length as f32,
            bend: in_frame(upper, if limb.is_leg() { DVec3::Z } else { DVec3::NEG_Z }),
            left: in_frame(end, DVec3::X),
            sole: [apart(end, toe) + overhang, ahead].map(|metres| metres as f32),
        })
    }
}

//! The skeleton of a clip: its joints, its limbs, and when its feet are planted.

use std::iter::once;

use rootstep::{ClipView, Figure, Joint, Limb};

use crate::bank::RootstepBank;
use crate::pointers::{Growing, RootstepText, buffer, fill, give};
use crate::status::{RootstepStatus, call, invalid};
use crate::words::{ROOTSTEP_NONE, Word};

/// One joint of a pose. It scales, then rotates, then translates.
#[repr(C)]
pub struct RootstepJoint {
    /// Metres.
    pub position: [f32; 3],
    /// The same along every axis.
    pub scale: f32,
    /// A unit quaternion (x, y, z, w).
    pub rotation: [f32; 4],
}

const _: () = assert!(size_of::<RootstepJoint>() == size_of::<Joint>());

impl From<Joint> for RootstepJoint {
    fn from(Joint { position, scale, rotation }: Joint) -> Self {
        Self { position, scale, rotation }
    }
}

/// A skeleton that clips share.
#[repr(C)]
pub struct RootstepFigure {
    /// How many joints it has, or 0 if the clip has no skeleton.
    pub joint_count: u32,
    /// The bank's first clip of this figure, or ROOTSTEP_NONE. Agents can be posed together if this is the same.
    pub first_clip: u32,
}

impl Growing for RootstepFigure {}

/// Describes a clip's skeleton. An agent's is that of the `clip` in its RootstepAgent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_clip_figure(
    bank: RootstepBank,
    clip: u32,
    figure: *mut RootstepFigure,
    size: usize,
) -> RootstepStatus {
    call(|| {
        let bank = bank.get()?;
        let own = bank.clip(rootstep::ClipId::from_index(clip))?.figure();
        let is_shared = |other: ClipView<'_>| own.zip(other.figure()).is_some_and(|(a, b)| std::ptr::eq(a, b));
        let found = RootstepFigure {
            joint_count: joint_count(own) as u32,
            first_clip: bank.clips().position(is_shared).map_or(ROOTSTEP_NONE, |index| index as u32),
        };
        fill("figure", figure, size, once(found))
    })
}

fn joint_count(figure: Option<&Figure>) -> usize {
    figure.map_or(0, |figure| figure.names().len())
}

/// What a figure holds for one joint.
#[repr(C)]
pub struct RootstepJointInfo {
    /// As in the source. No two are alike. Valid until the bank is freed.
    pub name: RootstepText,
    /// The joint at rest, relative to its parent.
    pub rest: RootstepJoint,
    /// The index of its parent, which comes before it, or ROOTSTEP_NONE.
    pub parent: u32,
    /// Zero.
    pub reserved: u32,
}

impl Growing for RootstepJointInfo {}

fn describe_joint(figure: &Figure, index: usize) -> Option<RootstepJointInfo> {
    Some(RootstepJointInfo {
        name: figure.names().get(index)?.as_str().into(),
        rest: figure.rest().nth(index)?.into(),
        parent: figure.parents().nth(index)?.map_or(ROOTSTEP_NONE, |parent| parent as u32),
        reserved: 0,
    })
}

/// One joint of a clip's skeleton. They are depth first, as in a pose.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_clip_joint(
    bank: RootstepBank,
    clip: u32,
    index: u32,
    joint: *mut RootstepJointInfo,
    size: usize,
) -> RootstepStatus {
    let describe = |clip: ClipView<'_>| {
        let figure = clip.figure();
        let found = figure.and_then(|figure| describe_joint(figure, index as usize));
        found.ok_or_else(|| invalid(format!("`{}` has no joint {index}: it has {}", clip.name(), joint_count(figure))))
    };
    call(|| fill("joint", joint, size, once(bank.clip(clip, describe)?)))
}

/// Writes the three joints of a limb: hip, knee and ankle, or shoulder, elbow and wrist.
///
/// `limb` is a ROOTSTEP_LIMB_ value. All three are ROOTSTEP_NONE if the clip has no such limb.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_clip_limb(
    bank: RootstepBank,
    clip: u32,
    limb: u32,
    joints: *mut u32,
) -> RootstepStatus {
    let find = |clip: ClipView<'_>| {
        let limb = Limb::from_code(limb)?;
        let found = clip.figure().and_then(|figure| figure.limb(limb));
        Ok(found.map_or([ROOTSTEP_NONE; 3], |joints| joints.map(|joint| joint as u32)))
    };
    call(|| give("joints", joints.cast(), || bank.clip(clip, find)))
}

/// A stretch of a clip in which a foot is planted. One that spans a loop's seam is given as two.
#[repr(C)]
pub struct RootstepContact {
    /// The clip time at which the foot lands.
    pub start: f64,
    /// The clip time at which it lifts.
    pub end: f64,
}

/// Copies up to `capacity` of a foot's contacts, and says how many there are in all.
///
/// `foot` is a ROOTSTEP_LIMB_ value. A hand has no contacts, and nor has a clip with no skeleton.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_clip_contacts(
    bank: RootstepBank,
    clip: u32,
    foot: u32,
    contacts: *mut RootstepContact,
    capacity: usize,
    total: *mut usize,
) -> RootstepStatus {
    let copy = |clip: ClipView<'_>| {
        let all = clip.contacts(Limb::from_code(foot)?);
        for (place, &[start, end]) in buffer("contacts", contacts, capacity.min(all.len()))?.iter_mut().zip(all) {
            *place = RootstepContact { start, end };
        }
        Ok(all.len())
    };
    call(|| give("total", total, || bank.clip(clip, copy)))
}

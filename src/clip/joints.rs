//! Baking a whole figure: its joints follow the root's grounded pose, so every setting that shapes the root shapes them.

use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::BakedKey;
use super::footing::Footing;
use super::math::{lerp, rotation_of, turn_between};
use super::mirror::Mirror;
use super::split::Split;
use crate::error::{Error, Result};
use crate::skeleton::{Figure, Joint, JointKeys, Rigid};

/// No joint may lie further than this many metres from its parent.
const FARTHEST_JOINT: f32 = 1e7;

/// What a joint of a [`JointTake`] is given relative to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Basis {
    Parent,
    /// The joint that the motion comes from, which need not be one of the figure's.
    Root,
    /// It lies above the root, and so stays at rest in the agent's frame.
    #[cfg_attr(not(feature = "import"), expect(dead_code))]
    Agent,
}

/// A figure's joints as they were authored, at evenly spaced times.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct JointTake {
    /// Its topmost joints rest in the file's world, in metres with Y up.
    pub figure: Figure,
    /// Whether the file gave the figure's inverse bind matrices.
    pub is_bound: bool,
    /// The root's rotation in that rest pose.
    pub root_rest: DQuat,
    pub bases: Vec<Basis>,
    /// The times of the first frame and the last, on the track's clock.
    pub span: [f64; 2],
    /// Every joint of each frame, one frame after another.
    pub frames: Arc<[Joint]>,
}

impl JointTake {
    fn intervals(&self) -> usize {
        self.frames.len() / self.figure.len() - 1
    }

    /// A time on the track's clock, counted in frames.
    fn place(&self, time: f64) -> f64 {
        let [start, end] = self.span;
        if end > start { ((time - start) / (end - start)).clamp(0.0, 1.0) * self.intervals() as f64 } else { 0.0 }
    }

    fn at(&self, place: f64) -> Vec<Rigid> {
        let joints = self.figure.len();
        let frame = |index: usize| self.frames[index.min(self.intervals()) * joints..][..joints].iter().copied();
        let pairs = frame(place as usize).zip(frame(place as usize + 1));
        pairs.map(|(from, to)| Rigid::from(from).lerp(to.into(), place.fract())).collect()
    }

    /// The figure at rest over the agent's origin, turned as the root is turned at rest.
    fn placed_figure(&self, split: &Split) -> Result<Figure> {
        let turn = Rigid { position: DVec3::ZERO, rotation: split.rest_rotation * self.root_rest.conjugate() };
        let mut rest: Vec<Rigid> = self.figure.rest_in_model().into_iter().map(|joint| turn * joint).collect();
        let tip = |(joint, bone): (&Rigid, &crate::skeleton::Bone)| joint.point(glam::Vec3::from(bone.tip).as_dvec3());
        let lowest = rest.iter().zip(&self.figure.bones).map(tip).fold(f64::INFINITY, |low, tip| low.min(tip.y));
        let shift = rest[0].position.with_y(if split.has_rest_position() { 0.0 } else { lowest });
        rest.iter_mut().for_each(|joint| joint.position -= shift);

        let mut bones = self.figure.bones.clone();
        for (bone, &joint) in bones.iter_mut().zip(&rest) {
            if bone.parent().is_none() {
                bone.rest = joint.into();
            }
            if !self.is_bound {
                bone.inverse_bind = joint.inverse().rows();
            }
        }
        Figure::new(self.figure.names.clone(), bones, self.figure.limb_joints())
    }

    /// The joints' keys for a clip whose root has the keys `root_keys`.
    pub(super) fn bake(&self, split: &Split, root_keys: &[BakedKey], footing: Option<&Footing>) -> Result<JointKeys> {
        let figure = Arc::new(self.placed_figure(split)?);
        let rest = figure.rest_in_model();
        let mirror = split.settings.mirror.then(|| Mirror::new(&figure, &rest, split.facing));
        let [first, last] = [split.from, split.to].map(|time| self.place(split.origin() + time));
        let duration = split.to - split.from;
        // A range that was copied from a report has been rounded, and is still taken to lie on the frames.
        let intervals = if duration > 0.0 { (last - first - 0.05).ceil().max(1.0) } else { 0.0 };
        let closing = split.settings.closes_loop().then(|| closing(&self.at(first), &self.at(last)));

        let pose = |key: usize| {
            let share = key as f64 / intervals.max(1.0);
            let mut given = self.at(lerp(first, last, share));
            for (joint, &(shift, turn)) in given.iter_mut().zip(closing.iter().flatten()) {
                joint.position += shift * share;
                joint.rotation = rotation_of(turn * share) * joint.rotation;
            }
            let root = split.unmirrored_pose(&BakedKey::among(root_keys, share));
            let mut model: Vec<Rigid> = Vec::with_capacity(given.len());
            for (joint, parent) in figure.parents().enumerate() {
                model.push(match (self.bases[joint], parent) {
                    (Basis::Parent, Some(parent)) => model[parent] * given[joint],
                    (Basis::Agent, _) => rest[joint],
                    _ => root * given[joint],
                });
            }
            let model = mirror.as_ref().map_or_else(|| model.clone(), |mirror| mirror.apply(&model));
            (0..figure.len()).map(|joint| figure.local(&model, joint)).collect()
        };
        let toes = figure.legs().map(|legs| legs.map(|leg| leg.joints.toe as usize));
        let is_planted = |key: usize, joint: usize| {
            let side = toes.and_then(|toes| toes.iter().position(|&toe| toe == joint));
            let time = duration * key as f64 / intervals.max(1.0);
            side.zip(footing).is_some_and(|(side, footing)| footing.is_planted(side, time))
        };
        let keys = JointKeys::new(Arc::clone(&figure), (0..intervals as usize + 1).map(pose), is_planted);
        if !keys.channels.iter().flatten().flatten().all(|part| part.abs() <= FARTHEST_JOINT) {
            return Err(Error::limit("a joint lies over 10,000 km from its parent").with_help("check the unit"));
        }
        Ok(keys)
    }
}

/// What to add to each joint's last key to make it the first: a position, and an axis times angle.
fn closing(first: &[Rigid], last: &[Rigid]) -> Vec<(DVec3, DVec3)> {
    let gap =
        |(first, last): (&Rigid, &Rigid)| (first.position - last.position, turn_between(last.rotation, first.rotation));
    first.iter().zip(last).map(gap).collect()
}

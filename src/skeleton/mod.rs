//! Skeletons as data: a figure's joints and limbs, and the keys of its joints in a clip.

mod keys;
mod limb;
mod rigid;

#[cfg(feature = "import")]
pub(crate) use keys::too_many_joint_keys;
pub(crate) use keys::{JointKeys, MAX_JOINT_KEYS};
pub use limb::Limb;
pub(crate) use limb::{Chain, LimbJoints};
pub use rigid::Joint;
pub(crate) use rigid::Rigid;

use bytemuck::{Pod, Zeroable};

use crate::error::{Error, Result};

/// The most levels of joints. Posing keeps a transform for each level on the stack.
pub(crate) const MAX_DEPTH: usize = 128;

/// What a figure holds for one joint, besides its name.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Bone {
    /// Relative to its parent.
    pub rest: Joint,
    /// Three rows that take a vertex of the mesh into the joint's frame.
    pub inverse_bind: [[f32; 4]; 3],
    /// Where a bone with no child ends, in its own frame; zero if that is not known.
    pub tip: [f32; 3],
    /// −1 if it has none.
    pub parent: i32,
}

impl Bone {
    pub(crate) fn parent(&self) -> Option<usize> {
        usize::try_from(self.parent).ok()
    }
}

/// A skeleton that clips share: its joints, depth first, and its limbs.
///
/// ```
/// use rootstep::{Bank, Limb};
///
/// let bank = Bank::builtin_with_figure();
/// let figure = bank.clip(bank.find("walk")?)?.figure().unwrap();
/// let [_, knee, ankle] = figure.limb(Limb::LeftFoot).unwrap();
/// assert_eq!(figure.names()[ankle], "LeftFoot");
/// assert_eq!(figure.parents().nth(ankle), Some(Some(knee)));
/// # Ok::<(), rootstep::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    pub(crate) names: Vec<String>,
    pub(crate) bones: Vec<Bone>,
    /// How many joints lie above each.
    pub(crate) depths: Vec<u8>,
    /// In the order of [`Limb::ALL`].
    pub(crate) limbs: [Option<Chain>; 4],
}

impl Figure {
    /// Joints must be in depth-first order, and every number finite.
    pub(crate) fn new(names: Vec<String>, bones: Vec<Bone>, limbs: [Option<LimbJoints>; 4]) -> Result<Self> {
        let mut depths = Vec::with_capacity(bones.len());
        let mut ancestors: Vec<usize> = Vec::new();
        for (joint, bone) in bones.iter().enumerate() {
            let above = bone.parent().map(|parent| ancestors.iter().position(|&ancestor| ancestor == parent));
            let depth = match above {
                None => 0,
                Some(Some(level)) => level + 1,
                Some(None) => return Err(Error::data("the joints are out of order")),
            };
            if depth >= MAX_DEPTH {
                let message = format!("the skeleton is more than {MAX_DEPTH} joints deep, which is the limit");
                return Err(Error::limit(message).with_help("shorten the chain"));
            }
            ancestors.truncate(depth);
            ancestors.push(joint);
            depths.push(depth as u8);
        }
        let mut figure = Self { names, bones, depths, limbs: Default::default() };
        let rest = figure.rest_in_model();
        for (limb, joints) in Limb::ALL.into_iter().zip(limbs) {
            figure.limbs[limb as usize] = joints.map(|joints| Chain::new(&figure, &rest, limb, joints)).transpose()?;
        }
        Ok(figure)
    }

    /// Each joint's name, as in the source. No two are alike.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Each joint's parent, which comes before it.
    pub fn parents(&self) -> impl ExactSizeIterator<Item = Option<usize>> + Clone {
        self.bones.iter().map(Bone::parent)
    }

    /// Each joint at rest, relative to its parent, in metres with Y up.
    pub fn rest(&self) -> impl ExactSizeIterator<Item = Joint> + Clone {
        self.bones.iter().map(|bone| bone.rest)
    }

    /// The three joints of a limb, if it has that limb: hip, knee and ankle, or shoulder, elbow and wrist.
    pub fn limb(&self, limb: Limb) -> Option<[usize; 3]> {
        self.chain(limb).map(|chain| chain.joints.bones.map(|joint| joint as usize))
    }

    pub(crate) fn chain(&self, limb: Limb) -> Option<&Chain> {
        self.limbs[limb as usize].as_ref()
    }

    /// The left leg and the right, if it has both.
    pub(crate) fn legs(&self) -> Option<[&Chain; 2]> {
        Some([self.chain(Limb::LeftFoot)?, self.chain(Limb::RightFoot)?])
    }

    pub(crate) fn limb_joints(&self) -> [Option<LimbJoints>; 4] {
        self.limbs.each_ref().map(|chain| chain.as_ref().map(|chain| chain.joints))
    }

    pub(crate) fn len(&self) -> usize {
        self.bones.len()
    }

    /// A joint and its ancestors, from it upward.
    pub(crate) fn lineage(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |&joint| self.bones[joint].parent())
    }

    /// Joints that are each relative to their parent, in the frame that the topmost are in.
    pub(crate) fn in_model(&self, locals: impl IntoIterator<Item = Rigid>) -> Vec<Rigid> {
        let mut model: Vec<Rigid> = Vec::with_capacity(self.len());
        for (parent, local) in self.parents().zip(locals) {
            model.push(parent.map_or(local, |parent| model[parent] * local));
        }
        model
    }

    /// One joint of a pose in model space, relative to its parent.
    pub(crate) fn local(&self, model: &[Rigid], joint: usize) -> Rigid {
        self.bones[joint].parent().map_or(model[joint], |parent| model[parent].inverse() * model[joint])
    }

    pub(crate) fn rest_in_model(&self) -> Vec<Rigid> {
        self.in_model(self.rest().map(Rigid::from))
    }

    /// Each joint's name with its parent's, sorted. Figures for which these are equal are one and the same.
    pub(crate) fn signature(&self) -> Vec<(&str, Option<&str>)> {
        let name = |joint: usize| self.names[joint].as_str();
        let mut pairs: Vec<_> =
            self.parents().enumerate().map(|(joint, above)| (name(joint), above.map(name))).collect();
        pairs.sort_unstable();
        pairs
    }
}

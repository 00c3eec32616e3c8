//! Matching a glTF file's nodes with a figure's joints, which have no scale and may have been turned and moved.

use glam::{DAffine3, DVec3};

use crate::error::{Error, Result};
use crate::import::RestNode;
use crate::skeleton::{Figure, Rigid};

/// Bones that point further apart than the angle of this cosine are given in other axes.
const SAME_AXES: f64 = 0.85;

pub(super) struct SourceRig {
    pub nodes: Vec<RestNode>,
    /// For each node, the joint that it is.
    joints: Vec<Option<usize>>,
    /// Each joint in the pose that the model's vertices are given in.
    pub bind_pose: Vec<Rigid>,
}

/// A joint, and what takes a mesh's vertices to their places in the bind pose if that joint alone moves them.
#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub joint: usize,
    pub to_model: DAffine3,
}

pub(super) fn affine(rigid: Rigid) -> DAffine3 {
    DAffine3::from_rotation_translation(rigid.rotation, rigid.position)
}

impl SourceRig {
    /// `root` is the node that the clip's motion came from, which tells apart characters whose joints share names.
    pub(super) fn new(
        nodes: Vec<RestNode>,
        figure: &Figure,
        root: Option<usize>,
        skins: &[Vec<(usize, DAffine3)>],
    ) -> Result<Self> {
        let mut rig = Self { joints: vec![None; nodes.len()], nodes, bind_pose: Vec::new() };
        let near_root: Vec<usize> = root.into_iter().flat_map(|root| rig.lineage(root)).collect();
        let mut matched: Vec<usize> = Vec::new();
        for (joint, (name, parent)) in figure.names.iter().zip(figure.parents()).enumerate() {
            let fits = |&node: &usize| {
                let own = &rig.nodes[node];
                let is_named = name.strip_prefix(&own.name).is_some_and(|rest| {
                    rest.is_empty() || rest.starts_with('#') && rest.rsplit('#').next() == Some(&node.to_string())
                });
                is_named
                    && rig.joints[node].is_none()
                    && parent.is_none_or(|parent| own.parent == Some(matched[parent]))
            };
            let rank = |&node: &usize| {
                let shared = rig.lineage(node).filter(|above| near_root.contains(above)).count();
                (std::cmp::Reverse(shared), !rig.nodes[node].is_bone)
            };
            let node = (0..rig.nodes.len()).filter(fits).min_by_key(rank);
            let node = node.ok_or_else(|| Error::data(format!("it has no joint {name:?}, which its clips have")))?;
            rig.joints[node] = Some(joint);
            matched.push(node);
        }
        rig.check_axes(figure, &matched)?;
        rig.bind_pose = rig.find_bind_pose(figure, skins);
        Ok(rig)
    }

    /// How a node moves vertices that `to_node` takes into its frame. It does not, if it lies under none of the joints.
    pub(super) fn binding(&self, node: usize, to_node: DAffine3) -> Option<Binding> {
        let (joint, to_joint) = self.to_joint(node)?;
        Some(Binding { joint, to_model: affine(self.bind_pose[joint]) * to_joint * to_node })
    }

    pub(super) fn is_shown(&self) -> bool {
        self.nodes.iter().zip(&self.joints).any(|(node, joint)| node.is_shown && joint.is_some())
    }

    fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent)
    }

    /// The nearest joint at or above a node, and what takes the node's frame into that joint's.
    fn to_joint(&self, node: usize) -> Option<(usize, DAffine3)> {
        let (carrier, joint) = self.lineage(node).find_map(|above| Some((above, self.joints[above]?)))?;
        Some((joint, affine(self.nodes[carrier].rigid.inverse()) * self.nodes[node].matrix))
    }

    /// A bank gives a figure the axes of its first clip, which may have come from another file.
    fn check_axes(&self, figure: &Figure, matched: &[usize]) -> Result<()> {
        let own_rest: Vec<Rigid> = matched.iter().map(|&node| self.nodes[node].rigid).collect();
        let cosine = |joint: usize| {
            let own = figure.local(&own_rest, joint).position.try_normalize()?;
            Some(own.dot(Rigid::from(figure.bones[joint].rest).position.try_normalize()?))
        };
        let cosines = (0..figure.len()).filter(|&joint| figure.depths[joint] > 0).filter_map(cosine);
        let (alike, unlike): (Vec<f64>, Vec<f64>) = cosines.partition(|&cosine| cosine > SAME_AXES);
        if alike.len() < unlike.len() {
            return Err(Error::data("its joints have other axes than those of the first clip; name this file first"));
        }
        Ok(())
    }

    /// The pose that the largest skin was bound in, with its topmost joint where the figure has that at rest.
    ///
    /// Posing the vertices at rest and binding them again would be simpler, but would change how they bend.
    fn find_bind_pose(&self, figure: &Figure, skins: &[Vec<(usize, DAffine3)>]) -> Vec<Rigid> {
        let own_joints =
            |skin: &&Vec<(usize, _)>| skin.iter().filter(|&&(node, _)| self.joints[node].is_some()).count();
        let mut from_mesh: Vec<Option<DAffine3>> = vec![None; figure.len()];
        for &(node, inverse_bind) in skins.iter().rev().max_by_key(own_joints).into_iter().flatten() {
            if let Some((joint, to_joint)) = self.joints[node].and(self.to_joint(node)) {
                from_mesh[joint] = Some(to_joint * inverse_bind);
            }
        }
        let rest = figure.rest_in_model();
        let mesh_to_model = from_mesh.iter().zip(&rest).find_map(|(&matrix, &rest)| Some(affine(rest) * matrix?));
        let mut pose: Vec<Rigid> = Vec::with_capacity(figure.len());
        for (joint, bone) in figure.bones.iter().enumerate() {
            let bound = mesh_to_model.zip(from_mesh[joint]).and_then(|(outer, inner)| rigid(outer * inner.inverse()));
            pose.push(bound.unwrap_or(bone.parent().map_or(rest[joint], |parent| pose[parent] * bone.rest.into())));
        }
        pose
    }
}

/// A matrix without its scale, unless it is flat or enormous.
fn rigid(matrix: DAffine3) -> Option<Rigid> {
    let x = matrix.matrix3.x_axis.try_normalize()?;
    let y = matrix.matrix3.y_axis.reject_from_normalized(x).try_normalize()?;
    let rotation = glam::DQuat::from_mat3(&glam::DMat3::from_cols(x, y, x.cross(y))).normalize();
    let is_near = matrix.translation.abs().cmplt(DVec3::splat(1e12)).all();
    is_near.then_some(Rigid { position: matrix.translation, rotation })
}

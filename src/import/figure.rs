//! Keeping a file's whole skeleton: which nodes are the figure's joints, and their frames.

use std::collections::HashSet;

use glam::{DAffine3, DVec3};

use super::anatomy::Body;
use super::limbs;
use super::pose::{Placed, Rig, Transform, angle_between};
use super::skeleton::Kind;
use crate::clip::{Basis, ClipSettings, JointTake, exact_grid};
use crate::error::Result;
use crate::skeleton::{Bone, Figure, Joint, LimbJoints, MAX_JOINT_KEYS, Rigid, too_many_joint_keys};

/// Frames are added between a file's keys until joints stray no further than this from it, or come this often.
const TOLERANCE_METRES: f64 = 5e-4;
const TOLERANCE_RADIANS: f64 = 0.2_f64.to_radians();
const MOST_FRAMES_PER_SECOND: f64 = 125.0;
/// Where an interval is compared with the file. Normalised interpolation is exact halfway, and worst near the other.
const TRIALS: [f64; 2] = [0.21, 0.5];

/// The joints of the figure that `root` carries. `bind` is as for [`super::extract::track`].
pub(super) fn joint_take(
    rig: &Rig,
    root: usize,
    body: &Body,
    settings: &ClipSettings,
    bind: &dyn Fn(usize) -> Option<Transform>,
    warnings: &mut Vec<String>,
) -> Result<JointTake> {
    let members = Members::new(rig, root);
    let world = Placed::ORIGIN.child(&rig.basis);
    let mut rest = rig.rest();
    if members.nodes.iter().chain([&root]).all(|&node| bind(node).is_some()) {
        for &node in members.nodes.iter().chain([&root]) {
            rest[node] = bind(node).map_or(rest[node], |bound| world.child(&bound));
        }
    }
    let from_skin = |node: usize| rig.take.skins().iter().flatten().find(|(bone, _)| *bone == node).map(|&(_, it)| it);
    let from_file = |node: usize| from_skin(node).or_else(|| Some(Placed::ORIGIN.child(&bind(node)?).matrix.inverse()));
    let bone = |(&node, &parent): (&usize, &Option<usize>)| {
        let own = rest[node].rigid();
        let to_node = from_file(node).unwrap_or_else(|| rest[node].matrix.inverse() * world.matrix);
        let tip = rig.skeleton.subtree(node).get(1).filter(|&&child| rig.skeleton.joints[child].kind == Kind::Tip);
        let tip = tip.map_or(DVec3::ZERO, |&tip| own.inverse().point(rest[tip].position()));
        Bone {
            rest: parent.map_or(own, |parent| rest[members.nodes[parent]].rigid().inverse() * own).into(),
            inverse_bind: inverse_bind(own, rest[node].matrix * to_node),
            tip: tip.as_vec3().to_array(),
            parent: parent.map_or(-1, |parent| parent as i32),
        }
    };
    let bones = members.nodes.iter().zip(&members.parents).map(bone).collect();
    let joint = |node: usize| members.nodes.iter().position(|&member| member == node).map(|joint| joint as u32);
    let limb = |[upper, middle, end, toe]: [usize; 4]| {
        let end = joint(end)?;
        Some(LimbJoints { bones: [joint(upper)?, joint(middle)?, end], toe: joint(toe).unwrap_or(end) })
    };
    let limbs = limbs::find(rig.skeleton, body, &rest, settings)?.map(|nodes| nodes.and_then(limb));
    if members.changes_scale() {
        warnings
            .push("its joints change their scale; they keep their places, but a skinned mesh will not stretch".into());
    }
    Ok(JointTake {
        figure: Figure::new(members.names(), bones, limbs)?,
        is_bound: members.nodes.iter().any(|&node| from_file(node).is_some()),
        root_rest: rest[root].rotation,
        span: rig.take.span().into(),
        frames: members.frames()?.into(),
        bases: members.bases,
    })
}

/// The rows that take a vertex into a joint's frame, where `skinning` takes it into the world at rest.
fn inverse_bind(rest: Rigid, skinning: DAffine3) -> [[f32; 4]; 3] {
    let to_joint = rest.inverse();
    let matrix = DAffine3::from_rotation_translation(to_joint.rotation, to_joint.position) * skinning;
    let rows = [0, 1, 2].map(|row| matrix.to_cols_array_2d().map(|column| column[row] as f32));
    // A joint that is scaled to nothing has no inverse.
    if rows.as_flattened().iter().all(|part| part.abs() < 1e12) { rows } else { to_joint.rows() }
}

/// The nodes of a file that make up one figure.
struct Members<'a> {
    rig: &'a Rig<'a>,
    root: usize,
    /// Depth first.
    nodes: Vec<usize>,
    /// Places in `nodes`.
    parents: Vec<Option<usize>>,
    bases: Vec<Basis>,
}

impl<'a> Members<'a> {
    /// Every bone of the root's skeleton, whichever of them the root is, so that a file's animations share a figure.
    fn new(rig: &'a Rig<'a>, root: usize) -> Self {
        let skeleton = rig.skeleton;
        let is_bone = |node: &usize| skeleton.joints[*node].kind == Kind::Bone;
        let top = skeleton.lineage(root).filter(is_bone).last().unwrap_or(root);
        let skins = rig.take.skins().iter().filter(|skin| skin.iter().any(|&(bone, _)| bone == top));
        let bones = skeleton.subtree(top).iter().copied().filter(is_bone).chain(skins.flatten().map(|&(bone, _)| bone));
        let mut wanted = HashSet::new();
        for bone in bones {
            // A plain node between two bones is a joint too.
            let above: Vec<usize> = skeleton.lineage(bone).collect();
            wanted.extend(above.iter().take(above.iter().rposition(is_bone).unwrap_or(0) + 1).copied());
        }
        if wanted.is_empty() {
            let objects = skeleton.subtree(root).iter().filter(|&&node| skeleton.joints[node].kind == Kind::Object);
            wanted.extend(objects.flat_map(|&node| skeleton.lineage(node).take_while(|&above| above != root)));
            wanted.insert(root);
        }
        let nodes: Vec<usize> = skeleton.order.iter().copied().filter(|node| wanted.contains(node)).collect();
        let mut places = vec![None; skeleton.joints.len()];
        nodes.iter().enumerate().for_each(|(place, &node)| places[node] = Some(place));
        let parents: Vec<_> = nodes.iter().map(|&node| places[skeleton.joints[node].parent?]).collect();
        let is_above_root = |node: usize| node != root && skeleton.is_within(root, node);
        let basis = |(&node, parent): (&usize, &Option<usize>)| match parent {
            _ if is_above_root(node) => Basis::Agent,
            Some(parent) if !is_above_root(nodes[*parent]) => Basis::Parent,
            _ => Basis::Root,
        };
        let bases = nodes.iter().zip(&parents).map(basis).collect();
        Self { rig, root, nodes, parents, bases }
    }

    /// A joint with no name, or with one that is taken, gets its node's index.
    fn names(&self) -> Vec<String> {
        let mut taken = HashSet::from([String::new()]);
        let name = |&node: &usize| {
            let mut name = self.rig.skeleton.joints[node].name.clone();
            while !taken.insert(name.clone()) {
                name = format!("{name}#{node}");
            }
            name
        };
        self.nodes.iter().map(name).collect()
    }

    fn changes_scale(&self) -> bool {
        let (start, end) = self.rig.take.span();
        let scale = |node: usize, share: f64| self.rig.take.own_scale(node, start + (end - start) * share);
        let changes =
            |node: usize, share: f64| scale(node, share).distance(scale(node, 0.0)) > 0.02 * scale(node, 0.0).length();
        self.nodes.iter().any(|&node| [0.17, 0.31, 0.53, 0.71, 0.89].into_iter().any(|share| changes(node, share)))
    }

    /// Every joint at evenly spaced times: the file's own if those are even, with more between them where need be.
    fn frames(&self) -> Result<Vec<Joint>> {
        let chains = self.rig.skeleton.chains(&[&self.nodes[..], &[self.root]].concat());
        let (start, end) = self.rig.take.span();
        let duration = end - start;
        let most = MAX_JOINT_KEYS / self.nodes.len() - 1;
        let times = self.rig.key_times(&chains);
        let finest = ((duration * MOST_FRAMES_PER_SECOND) as usize).max(times.len() - 1).min(most);
        let fractions: Vec<f64> = times.iter().map(|time| (time - start) / duration).collect();
        let mut intervals = match times.len() {
            1 => 0,
            _ => exact_grid(&fractions, duration, finest).unwrap_or((duration * 30.0).round().max(1.0) as usize),
        };
        if intervals.max(times.len() - 1) > most {
            return Err(too_many_joint_keys());
        }

        let mut pose = self.rig.blank();
        let mut frame = |place: f64, intervals: usize| -> Vec<Rigid> {
            self.rig.place(&chains, start + duration * place / intervals.max(1) as f64, &mut pose);
            let relative = |joint: usize| match (self.bases[joint], self.parents[joint]) {
                (Basis::Parent, Some(parent)) => self.nodes[parent],
                _ => self.root,
            };
            let given = |(joint, &node): (usize, &usize)| pose[relative(joint)].rigid().inverse() * pose[node].rigid();
            self.nodes.iter().enumerate().map(given).collect()
        };
        loop {
            let mut frames: Vec<Joint> = Vec::new();
            (0..=intervals)
                .for_each(|index| frames.extend(frame(index as f64, intervals).into_iter().map(Joint::from)));
            let joints = self.nodes.len();
            let mut strays = |index: usize, share: f64| {
                let between = |joint: usize| {
                    Rigid::from(frames[index * joints + joint]).lerp(frames[(index + 1) * joints + joint].into(), share)
                };
                frame(index as f64 + share, intervals).into_iter().enumerate().any(|(joint, authored)| {
                    authored.position.distance(between(joint).position) > TOLERANCE_METRES
                        || angle_between(authored.rotation, between(joint).rotation) > TOLERANCE_RADIANS
                })
            };
            if 2 * intervals > finest
                || !(0..intervals).any(|index| TRIALS.into_iter().any(|share| strays(index, share)))
            {
                return Ok(frames);
            }
            intervals *= 2;
        }
    }
}

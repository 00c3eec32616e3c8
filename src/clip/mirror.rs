//! Mirroring a figure's pose: each joint takes the reflected place of its *twin* on the other side.

use glam::{DQuat, DVec3};

use crate::skeleton::{Figure, Rigid};

/// What sets the names of twins apart.
const SIDES: [[&str; 2]; 6] =
    [["Left", "Right"], ["left", "right"], ["LEFT", "RIGHT"], ["L", "R"], ["l", "r"], ["左", "右"]];

pub(super) struct Mirror<'a> {
    figure: &'a Figure,
    /// Each joint's twin, and the turn from that twin's reflected axes to its own. One on the spine is its own twin.
    twins: Vec<Option<(usize, DQuat)>>,
}

impl<'a> Mirror<'a> {
    /// `rest` is the figure's rest pose in model space, facing +Z.
    pub(super) fn new(figure: &'a Figure, rest: &[Rigid]) -> Self {
        let children = |parent: Option<usize>| {
            figure.parents().zip(0..).filter(move |&(above, _)| above == parent).map(|(_, child)| child)
        };
        // The mean place of a joint and all below it tells apart unnamed limbs that begin at one point.
        let mut sums: Vec<(DVec3, f64)> = rest.iter().map(|joint| (joint.position, 1.0)).collect();
        for joint in (0..figure.len()).rev() {
            if let Some(parent) = figure.bones[joint].parent() {
                sums[parent] = (sums[parent].0 + sums[joint].0, sums[parent].1 + sums[joint].1);
            }
        }
        let centre = |joint: usize| sums[joint].0 / sums[joint].1;

        let mut twins: Vec<Option<usize>> = Vec::with_capacity(figure.len());
        for (joint, parent) in figure.parents().enumerate() {
            let Some(opposite) = parent.map_or(Some(None), |parent| twins[parent].map(Some)) else {
                twins.push(None);
                continue;
            };
            let names = other_sides(&figure.names[joint]);
            let named = children(opposite).find(|&other: &usize| names.contains(&figure.names[other]));
            let miss = |other: &usize| centre(*other).distance(centre(joint) * DVec3::new(-1.0, 1.0, 1.0));
            let alike = children(opposite).filter(|&other: &usize| sums[other].1 == sums[joint].1);
            twins.push(named.or_else(|| alike.min_by(|a, b| miss(a).total_cmp(&miss(b)))));
        }

        let axes = |joint: usize, twin: usize| {
            let turn = rest[twin].reflected().rotation.conjugate() * rest[joint].rotation;
            // A rest pose is seldom quite symmetric, so a limb's bone is then lined up with its twin's.
            let correction = || {
                let child = children(Some(joint)).next().filter(|_| children(Some(joint)).count() == 1)?;
                let own = figure.local(rest, child).position.try_normalize()?;
                let twins = figure.local(rest, twins[child]?).reflected().position.try_normalize()?;
                Some(DQuat::from_rotation_arc(own, turn.conjugate() * twins)).filter(|_| twin != joint)
            };
            turn * correction().unwrap_or_default()
        };
        let twins = twins.iter().enumerate().map(|(joint, twin)| twin.map(|twin| (twin, axes(joint, twin)))).collect();
        Self { figure, twins }
    }

    /// Mirrors a pose in model space. A joint with no twin keeps its place on its parent.
    pub(super) fn apply(&self, model: &[Rigid]) -> Vec<Rigid> {
        let mut mirrored: Vec<Rigid> = Vec::with_capacity(model.len());
        for (joint, parent) in self.figure.parents().enumerate() {
            mirrored.push(match self.twins[joint] {
                Some((twin, rotation)) => model[twin].reflected() * Rigid { position: DVec3::ZERO, rotation },
                None => parent.map_or_else(Rigid::default, |parent| mirrored[parent]) * self.figure.local(model, joint),
            });
        }
        mirrored
    }
}

/// The names that a joint's twin may have.
fn other_sides(name: &str) -> Vec<String> {
    let mut names = Vec::new();
    for (from, to) in SIDES.iter().flat_map(|&[left, right]| [(left, right), (right, left)]) {
        let places = name.match_indices(from).take(8);
        names.extend(places.map(|(at, _)| format!("{}{to}{}", &name[..at], &name[at + from.len()..])));
    }
    names
}

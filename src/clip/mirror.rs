//! Mirroring a figure's pose: each joint takes the reflected place of its *twin* on the other side.

use std::f64::consts::FRAC_PI_2;

use glam::{DQuat, DVec3};

use super::math::about_y;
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
    /// `rest` is the figure's rest pose in model space, where it has been turned back by `facing` from the file's axes.
    pub(super) fn new(figure: &'a Figure, rest: &[Rigid], facing: f64) -> Self {
        let rest = &squared_up(figure, rest, facing)[..];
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

/// The rest pose, turned so that its sides lie along X. Twins are reflections of each other only then.
fn squared_up(figure: &Figure, rest: &[Rigid], facing: f64) -> Vec<Rigid> {
    let hips = figure.legs().map(|legs| legs.map(|leg| leg.joints.bones[0] as usize));
    let named = figure.names.iter().enumerate().filter_map(|(joint, name)| {
        let names = other_sides(name);
        Some([joint, figure.names.iter().position(|other| names.contains(other))?])
    });
    let mut gaps = hips.into_iter().chain(named).map(|[one, other]| rest[one].position - rest[other].position);
    let Some(across) = gaps.find(|gap| gap.with_y(0.0).length() > 1e-4) else { return rest.to_vec() };
    // A figure is built along one of its file's axes, and a half turn changes no reflection.
    let quarter_turns = ((libm::atan2(-across.z, across.x) + facing) / FRAC_PI_2).round().rem_euclid(2.0);
    let turn = Rigid { position: DVec3::ZERO, rotation: about_y(facing - quarter_turns * FRAC_PI_2) };
    rest.iter().map(|&joint| turn * joint).collect()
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

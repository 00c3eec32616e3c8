//! A simple mesh for a figure that came with none.
//!
//! A humanoid is built round its limbs, so its helper, twist and face joints add nothing. Lengths are in metres for an
//! adult, and are scaled to the figure. Any other skeleton gets a capsule for each bone.

use glam::{DVec3, Vec3};

use super::loft::{Ball, Ring};
use super::model::{Influences, Mesh, Model, Primitive};
use crate::skeleton::{Chain, Figure, Limb, Rigid};

/// From an adult's ankles to the shoulders.
const ADULT_SPAN: f64 = 1.35;
/// The radius of a limb at its three joints.
const LEG_RADII: [f64; 3] = [0.082, 0.056, 0.036];
const ARM_RADII: [f64; 3] = [0.05, 0.039, 0.028];
/// No part of a hand lies further from the wrist. A joint that does holds a prop.
const HAND_REACH: f64 = 0.25;
/// How many clips are tried for a pose that stands.
const MOST_POSES: usize = 8;

/// One ring of the trunk.
struct Section {
    /// From 0 at the hip joints to 1 at the shoulders.
    level: f64,
    /// As a share of the width of the hips, or higher up of the chest.
    width: f64,
    /// Half the way from back to front.
    depth: f64,
}

const TRUNK: [Section; 9] = [
    Section { level: -0.13, width: 0.55, depth: 0.06 },
    Section { level: -0.03, width: 0.95, depth: 0.1 },
    Section { level: 0.12, width: 0.97, depth: 0.105 },
    Section { level: 0.33, width: 0.8, depth: 0.09 },
    Section { level: 0.52, width: 0.87, depth: 0.1 },
    Section { level: 0.72, width: 0.98, depth: 0.115 },
    Section { level: 0.9, width: 1.0, depth: 0.1 },
    Section { level: 1.03, width: 0.85, depth: 0.07 },
    Section { level: 1.1, width: 0.35, depth: 0.045 },
];

/// Some skeletons rest with their bones in a heap. Those are dressed in the first of `poses` that stands.
pub(super) fn mannequin(figure: &Figure, poses: impl Iterator<Item = Vec<Rigid>>) -> Model {
    let dress = |pose: Vec<Rigid>| Some((Humanoid::new(figure, &pose)?.surface(), pose));
    let rest = figure.rest_in_model();
    let humanoid = dress(rest.clone()).or_else(|| poses.take(MOST_POSES).find_map(dress));
    let (surface, bind_pose) = humanoid.unwrap_or_else(|| (bones(figure, &rest), rest));
    let mut model = Model { bind_pose, ..Model::default() };
    let material = Some(model.add_matte("Mannequin", [0.72, 0.42, 0.2]));
    model.meshes.push(Mesh { name: "Mannequin".into(), primitives: vec![Primitive { material, ..surface }] });
    model
}

/// Every bone, as the joint that moves it and the place where it ends.
fn bone_ends(figure: &Figure, pose: &[Rigid]) -> Vec<(usize, DVec3)> {
    let to_children = figure.parents().zip(pose).filter_map(|(parent, child)| Some((parent?, child.position)));
    let tips = figure.bones.iter().enumerate().filter(|(_, bone)| bone.tip != [0.0; 3]);
    to_children.chain(tips.map(|(joint, bone)| (joint, pose[joint].point(Vec3::from(bone.tip).as_dvec3())))).collect()
}

/// A capsule for each bone, or a ball if there is none.
fn bones(figure: &Figure, pose: &[Rigid]) -> Primitive {
    let ends = bone_ends(figure, pose);
    let size = ends.iter().map(|(_, end)| end.distance(pose[0].position)).fold(0.0, f64::max);
    let mut surface = Primitive::default();
    for &(joint, end) in &ends {
        let start = pose[joint].position;
        let length = start.distance(end);
        // A rig's root lies on the floor under the body, and is no part of it.
        let is_rig_root = start.length() < 0.01 * size && ends.len() > 4;
        if length > 0.005 * size && !is_rig_root {
            let radius = (0.25 * length).min(0.06 * size);
            surface.add_capsule(Ball { centre: start, radius }, Ball { centre: end, radius: 0.7 * radius }, joint);
        }
    }
    if surface.triangles.is_empty() {
        let centre = pose[0].position;
        surface.add_capsule(Ball { centre, radius: 0.2 }, Ball { centre: centre + DVec3::Z * 0.2, radius: 0.05 }, 0);
    }
    surface
}

/// A figure that stands on two legs and has two arms.
struct Humanoid<'a> {
    figure: &'a Figure,
    pose: &'a [Rigid],
    legs: [&'a Chain; 2],
    arms: [&'a Chain; 2],
    /// Halfway between the hip joints, and between the shoulders.
    hips: DVec3,
    shoulders: DVec3,
    up: DVec3,
    left: DVec3,
    forward: DVec3,
    /// Its size, beside an adult's.
    scale: f64,
}

fn joints_of(limb: &Chain) -> [usize; 3] {
    limb.joints.bones.map(|joint| joint as usize)
}

impl<'a> Humanoid<'a> {
    fn new(figure: &'a Figure, pose: &'a [Rigid]) -> Option<Self> {
        let legs = figure.legs()?;
        let arms = [figure.chain(Limb::LeftHand)?, figure.chain(Limb::RightHand)?];
        let pair = |limbs: [&Chain; 2], bone: usize| limbs.map(|limb| pose[joints_of(limb)[bone]].position);
        let middle = |[left, right]: [DVec3; 2]| left.midpoint(right);
        let across = |[left, right]: [DVec3; 2]| left - right;
        let hips = middle(pair(legs, 0));
        let shoulders = middle(pair(arms, 0));
        let up = (shoulders - hips).try_normalize()?;
        let left = (across(pair(legs, 0)) + across(pair(arms, 0))).reject_from_normalized(up).try_normalize()?;
        let leg_length = f64::from(legs[0].length);
        let stands = (hips - middle(pair(legs, 2))).dot(up) > 0.6 * leg_length;
        let scale = (leg_length + hips.distance(shoulders)) / ADULT_SPAN;
        stands.then_some(Self { figure, pose, legs, arms, hips, shoulders, up, left, forward: left.cross(up), scale })
    }

    fn surface(&self) -> Primitive {
        let mut surface = Primitive::default();
        self.add_trunk(&mut surface);
        self.add_head(&mut surface);
        for leg in self.legs {
            self.add_limb(&mut surface, leg, LEG_RADII);
            self.add_foot(&mut surface, leg);
        }
        for arm in self.arms {
            let [shoulder, ..] = joints_of(arm);
            let collar = self.figure.bones[shoulder].parent().unwrap_or(shoulder);
            surface.add_capsule(self.ball(self.shoulders, 0.05), self.ball(self.at(shoulder), 0.048), collar);
            self.add_limb(&mut surface, arm, ARM_RADII);
            self.add_hand(&mut surface, arm);
        }
        surface
    }

    fn at(&self, joint: usize) -> DVec3 {
        self.pose[joint].position
    }

    fn ball(&self, centre: DVec3, radius: f64) -> Ball {
        Ball { centre, radius: radius * self.scale }
    }

    fn is_within(&self, joint: usize, top: usize) -> bool {
        self.figure.lineage(joint).any(|above| above == top)
    }

    /// The lowest joint that carries both of a pair of limbs.
    fn fork(&self, [left, right]: [&Chain; 2]) -> usize {
        left.path.iter().copied().rfind(|joint| right.path.contains(joint)).unwrap_or(left.path[0])
    }

    /// The bones at and below a joint.
    fn ends_below(&self, top: usize) -> Vec<(usize, DVec3)> {
        bone_ends(self.figure, self.pose).into_iter().filter(|&(joint, _)| self.is_within(joint, top)).collect()
    }

    fn add_trunk(&self, surface: &mut Primitive) {
        let pelvis = self.fork(self.legs);
        let spine: Vec<usize> =
            self.figure.lineage(self.fork(self.arms)).take_while(|&joint| !self.is_within(pelvis, joint)).collect();
        let length = self.hips.distance(self.shoulders);
        let owner = |level: f64| {
            let is_below = |joint: &usize| (self.at(*joint) - self.hips).dot(self.up) <= level * length;
            spine.iter().copied().find(is_below).filter(|_| level > 0.1).unwrap_or(pelvis)
        };
        let half_span = |limb: &Chain, middle: DVec3| self.at(joints_of(limb)[0]).distance(middle);
        let hip_width = half_span(self.legs[0], self.hips) + 0.08 * self.scale;
        let chest_width = (0.88 * half_span(self.arms[0], self.shoulders)).clamp(0.14 * self.scale, 0.2 * self.scale);
        let centre = |level: f64| self.hips.lerp(self.shoulders, level);
        let ring = |&Section { level, width, depth }: &Section| {
            let half_width = width * (hip_width + (chest_width - hip_width) * (2.0 * level).clamp(0.0, 1.0));
            Ring {
                centre: centre(level),
                radii: [self.forward * depth * self.scale, self.left * half_width],
                influences: Influences::heaviest([-0.1, 0.0, 0.1].map(|nearby| (owner(level + nearby), 1.0))),
            }
        };
        surface.add_loft(&TRUNK.each_ref().map(ring), [centre(-0.16), centre(1.11)]);
    }

    /// The joint named as the head, or else the highest above the shoulders that is in neither arm.
    fn head(&self) -> Option<usize> {
        let height = |joint: usize| (self.at(joint) - self.shoulders).dot(self.up);
        let is_in_arm = |joint: usize| {
            self.arms.iter().any(|arm| arm.path.contains(&joint) || self.is_within(joint, joints_of(arm)[0]))
        };
        let above = (0..self.figure.len()).filter(|&joint| height(joint) > -0.05 * self.scale && !is_in_arm(joint));
        let named = above.clone().find(|&joint| self.figure.names[joint].to_lowercase().contains("head"));
        named.or_else(|| {
            above.filter(|&joint| height(joint) < 0.3 * self.scale).max_by(|&a, &b| height(a).total_cmp(&height(b)))
        })
    }

    fn add_head(&self, surface: &mut Primitive) {
        let head = self.head();
        let joint = head.unwrap_or(self.fork(self.arms));
        let base = head.map_or(self.shoulders, |head| self.at(head));
        // Rigs put the joint anywhere from the foot of the neck to the middle of the skull.
        let height = (base - self.shoulders).dot(self.up) / self.scale;
        let centre = base + (self.up * (0.215 - height).clamp(0.02, 0.2) + self.forward * 0.01) * self.scale;
        let offset = |up: f64, forward: f64| centre + (self.up * up + self.forward * forward) * self.scale;
        let neck = head.and_then(|head| self.figure.bones[head].parent()).unwrap_or(joint);
        surface.add_capsule(self.ball(self.shoulders, 0.05), self.ball(offset(-0.05, -0.01), 0.042), neck);
        surface.add_capsule(self.ball(offset(-0.045, 0.02), 0.066), self.ball(offset(0.025, 0.0), 0.09), joint);
        // A nose shows which way it faces.
        surface.add_capsule(self.ball(offset(0.01, 0.08), 0.01), self.ball(offset(-0.02, 0.092), 0.014), joint);
    }

    fn add_limb(&self, surface: &mut Primitive, limb: &Chain, radii: [f64; 3]) {
        let joints = joints_of(limb);
        for bone in 0..2 {
            let [from, to] = [bone, bone + 1].map(|end| self.ball(self.at(joints[end]), radii[end]));
            surface.add_capsule(from, to, joints[bone]);
        }
    }

    fn add_foot(&self, surface: &mut Primitive, leg: &Chain) {
        let [_, knee, ankle] = joints_of(leg);
        let toe = leg.joints.toe as usize;
        let down = (self.at(ankle) - self.at(knee)).normalize_or(-self.up);
        let farthest = self.ends_below(ankle).into_iter().map(|(_, end)| end - self.at(ankle));
        let farthest =
            farthest.max_by(|a, b| a.length().total_cmp(&b.length())).filter(|end| end.length() > 0.05 * self.scale);
        let to_ball = match farthest {
            _ if toe != ankle => self.at(toe) - self.at(ankle),
            Some(end) => end.clamp_length_max(0.14 * self.scale),
            None => (self.forward * 0.13 + down * 0.05) * self.scale,
        };
        let ahead = to_ball.reject_from_normalized(down).normalize_or(self.forward);
        let ball = self.at(ankle) + to_ball - down * 0.012 * self.scale;
        let heel =
            self.at(ankle) + down * (0.55 * to_ball.dot(down)).min(0.05 * self.scale) - ahead * 0.015 * self.scale;
        surface.add_capsule(self.ball(heel, 0.043), self.ball(ball, 0.034), ankle);
        surface.add_capsule(self.ball(ball, 0.034), self.ball(ball + ahead * 0.045 * self.scale, 0.027), toe);
    }

    /// Fingers if the skeleton has them, and otherwise a mitten.
    fn add_hand(&self, surface: &mut Primitive, arm: &Chain) {
        let [_, elbow, wrist] = joints_of(arm);
        let mut ends = self.ends_below(wrist);
        ends.retain(|(_, end)| (0.01..HAND_REACH).contains(&(end.distance(self.at(wrist)) / self.scale)));
        if ends.len() < 10 {
            let along = (self.at(wrist) - self.at(elbow)).normalize_or(-self.up) * self.scale;
            let [from, to] = [0.025, 0.1].map(|metres| self.at(wrist) + along * metres);
            return surface.add_capsule(self.ball(from, 0.031), self.ball(to, 0.033), wrist);
        }
        for (joint, end) in ends {
            // It thins from the palm to the fingertips.
            let ball = |centre: DVec3| {
                self.ball(centre, (0.027 - 0.15 * centre.distance(self.at(wrist)) / self.scale).max(0.009))
            };
            surface.add_capsule(ball(self.at(joint)), ball(end), joint);
        }
    }
}

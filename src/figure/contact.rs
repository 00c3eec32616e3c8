//! Bending the limbs of a vector of figures to the ground and to their targets.

use bytemuck::Zeroable;

use super::feet::Feet;
use super::ground::{Frame, Ground, LEAST_SCALE};
use super::ik;
use super::sample::{Agents, AnimatedLimb, Sampler};
use super::vector::{Quat, Vec3, across, lanes_where, smoothstep};
use crate::bank::JointTables;
use crate::feature::PlantedFoot;
use crate::simd::{F, Lanes, M, Vec2, vectorised};
use crate::skeleton::{Chain, Figure, Limb};
use crate::world::World;

/// The hips come down before a leg is straighter than this, unless its clips have it straighter.
const STRAIGHTEST: f32 = 0.985;
/// They come down by at most this many leg lengths.
const MOST_DROP: f32 = 0.5;
/// A foot that steps back under the body rises by this share of the step's length.
const STEP_HEIGHT: f32 = 0.25;

/// The new rotations of a limb's three joints, in model space.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct BentLimb<L: Lanes> {
    /// The agents to which they apply.
    pub lanes: M<L>,
    pub rotations: [Quat<L>; 3],
    /// Where the limb's end then is.
    pub end: Vec3<L>,
}

/// What planting and reaching do to each figure.
#[derive(Zeroable)]
pub(super) struct Contacts<L: Lanes> {
    /// How far the whole figure is lowered.
    pub drop: F<L>,
    /// In the order of [`Limb::ALL`].
    pub limbs: [BentLimb<L>; 4],
}

/// Where a limb's end is wanted, in model space.
#[derive(Clone, Copy)]
pub(super) struct Goal<L: Lanes> {
    limb: AnimatedLimb<L>,
    /// The agents whose foot this is, planted.
    planted: M<L>,
    position: Vec3<L>,
    /// What turns a planted foot from where its clips have it.
    turn: Quat<L>,
    /// How far the hips must come down for it to get there.
    pub drop: F<L>,
}

/// All that a vector of figures is posed from.
pub(super) struct Scene<'a, L: Lanes> {
    pub agents: &'a Agents<'a>,
    pub figure: &'a Figure,
    pub tables: &'a JointTables<'a>,
    pub sampler: &'a Sampler<L>,
    pub frame: &'a Frame<L>,
    pub world: &'a World,
}

impl<L: Lanes> Scene<'_, L> {
    /// None if no agent plants its feet or reaches.
    pub(super) fn contacts(&self) -> Option<Contacts<L>> {
        let agents = &self.agents[..L::N];
        let plants = self.figure.legs().is_some() && agents.iter().any(|agent| agent.feet.is_some());
        if !plants && agents.iter().all(|agent| agent.targets.is_none()) {
            return None;
        }
        let goals = Limb::ALL.map(|limb| {
            let plants = plants && limb.is_leg();
            let reaches = (0..L::N).any(|lane| self.weight(lane, limb) > 0.0);
            let chain = self.figure.chain(limb).filter(|_| plants || reaches)?;
            Some((chain, self.goal(limb, chain, plants)))
        });
        let goals = &goals;
        let mut contacts = Contacts::zeroed();
        contacts.drop = vectorised!(L, |goals| {
            let mut drop = F::<L>::zero();
            for (_, goal) in goals.iter().flatten() {
                drop = drop.max(goal.drop);
            }
            drop
        });
        for (limb, goal) in Limb::ALL.into_iter().zip(goals) {
            if let Some((chain, goal)) = goal {
                contacts.limbs[limb as usize] = self.bend(limb, chain, goal, &contacts.drop);
            }
        }
        Some(contacts)
    }

    /// How far an agent's reach with a limb has faded in.
    #[inline(always)]
    fn weight(&self, lane: usize, limb: Limb) -> f32 {
        self.agents[lane].targets.as_ref().map_or(0.0, |targets| targets[limb as usize].weight)
    }

    /// Where the limb's end would be, but for any reach.
    pub(super) fn goal(&self, which: Limb, leg: &Chain, plants: bool) -> Goal<L> {
        let scene = self;
        let limb = &self.sampler.limb(self.tables, leg);
        vectorised!(L, |scene, limb, which, leg, plants| {
            let ankle = limb.bones[2].position;
            let animated =
                Goal { limb: *limb, planted: false.into(), position: ankle, turn: Quat::identity(), drop: F::zero() };
            if !plants {
                return animated;
            }
            let Scene { agents, frame, world, .. } = *scene;
            let feet = Feet::of(agents, which as usize);
            let gap = feet.gap(limb, leg, frame);
            let shift = frame.vector_in_model(gap.shift);
            let toe = limb.toe.plan() + shift;
            let support = Ground::of(agents, frame, world).support(leg, &toe, smoothstep(feet.grip));
            let arc = (shift.length() * (F::from(1.0) - feet.release) * (4.0 * STEP_HEIGHT))
                .only(feet.state.eq(PlantedFoot::STEPPING));
            let turn = support.tilt * Quat { axis: Vec3::up(gap.turn), w: 1.0.into() }.normalised();
            let position =
                Vec3 { x: toe.x, y: limb.toe.y + support.lift + arc, z: toe.z } + turn.rotate(ankle - limb.toe);

            let planted = lanes_where(|lane| agents[lane].feet.is_some()) & frame.scale.gt(LEAST_SCALE);
            let standing = F::from(1.0) - smoothstep(across(|lane| scene.weight(lane, which)));
            // The hips rise slowly once a foot has been let go, however fast the foot itself does.
            let drop = drop(limb, position).min(MOST_DROP * leg.length).max(feet.drop * smoothstep(feet.release));
            Goal {
                planted,
                position: planted.select(position, ankle),
                turn: planted.select(turn, Quat::identity()),
                drop: (drop * standing).only(planted),
                ..animated
            }
        })
    }

    /// Bends a limb whose figure has been lowered by `drop`.
    fn bend(&self, which: Limb, chain: &Chain, goal: &Goal<L>, drop: &F<L>) -> BentLimb<L> {
        let scene = self;
        vectorised!(L, |scene, which, chain, goal, drop| {
            let mut bones = goal.limb.bones;
            for bone in &mut bones {
                bone.position = bone.position - Vec3::up(*drop);
            }
            let point =
                |lane: usize| scene.agents[lane].targets.as_ref().map_or([0.0; 3], |all| all[which as usize].point());
            let plan = Vec2 { x: across(|lane| point(lane)[0]), z: across(|lane| point(lane)[2]) };
            let wanted = scene.frame.point_in_model(plan, across(|lane| point(lane)[1])) - bones[0].position;
            // A far target is first brought within reach, or the limb would be straight for nearly all of the fade.
            let reach =
                (bones[1].position - bones[0].position).length() + (bones[2].position - bones[1].position).length();
            let target = bones[0].position + wanted * (reach * 1.001 / wanted.length().max(1e-6)).min(1.0);

            let weight = smoothstep(across(|lane| scene.weight(lane, which))).only(scene.frame.scale.gt(LEAST_SCALE));
            let start = goal.planted.select(goal.position, bones[2].position);
            let bent = ik::solve(&bones, chain.bend, &weight.gt(0.0).select(start.lerp(target, weight), start));
            // A hand turns with its forearm, and a foot stays as it lies.
            let end = if which.is_leg() { goal.turn } else { bent.lower };
            BentLimb {
                lanes: goal.planted | weight.gt(0.0),
                rotations: [bent.upper * bones[0].rotation, bent.lower * bones[1].rotation, end * bones[2].rotation],
                end: bent.end,
            }
        })
    }
}

/// How far a hip must come down for its leg to reach `ankle`.
#[inline(always)]
fn drop<L: Lanes>(limb: &AnimatedLimb<L>, ankle: Vec3<L>) -> F<L> {
    let [hip, knee, animated] = [limb.bones[0].position, limb.bones[1].position, limb.bones[2].position];
    let length = (knee - hip).length() + (animated - knee).length();
    let reach = (length * STRAIGHTEST).max((animated - hip).length());
    // Lowering does little for a leg that points out sideways, as in a kick.
    let sideways = (ankle - hip).plan().length().min((reach * 0.8).max((animated - hip).plan().length()));
    (hip.y - ankle.y - (reach * reach - sideways * sideways).max(0.0).sqrt()).max(0.0)
}

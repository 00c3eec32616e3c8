//! Planted feet over lanes, and how far each is from where its clips have it.

use super::ground::Frame;
use super::sample::{Agents, AnimatedLimb};
use super::vector::{Vec3, across, smoothstep};
use crate::feature::PlantedFoot;
use crate::simd::{D, F, I, Lanes, MAX_LANES, Value, Vec2};
use crate::skeleton::Chain;

/// A held foot takes a step once its clips have it this many leg lengths away, or turned by twice this angle's tangent.
pub(super) const MOST_GAP: f32 = 0.3;
pub(super) const MOST_TURN: f32 = 0.414;
/// It is never further from its clips than this many times those.
const MOST_STRAIN: f32 = 1.5;

/// A [`PlantedFoot`] for each lane.
pub(super) struct Feet<L: Lanes> {
    pub anchor: Vec2<D<L>>,
    pub left: Vec2<F<L>>,
    pub gap: Gap<L>,
    pub drop: F<L>,
    pub release: F<L>,
    pub grip: F<L>,
    pub state: I<L>,
}

/// Where a foot is shown, from where its clips have it.
#[derive(Clone, Copy)]
pub(super) struct Gap<L: Lanes> {
    /// In world axes.
    pub shift: Vec2<F<L>>,
    /// The tangent of half the angle about +Y.
    pub turn: F<L>,
}

/// The way that a foot's left side faces, in world axes.
#[inline(always)]
pub(super) fn leftward<L: Lanes>(limb: &AnimatedLimb<L>, leg: &Chain, frame: &Frame<L>) -> Vec2<F<L>> {
    let left = limb.bones[2].rotation.rotate(Vec3::splat(leg.left));
    Vec3 { y: F::zero(), ..left }.unit_or(Vec3::splat([1.0, 0.0, 0.0])).plan().turned(frame.rotor)
}

impl<L: Lanes> Feet<L> {
    /// Each agent's left foot, or its right.
    #[inline(always)]
    pub(super) fn of(agents: &Agents<'_>, side: usize) -> Self {
        let foot = |lane: usize| agents[lane].feet.map_or_else(PlantedFoot::default, |feet| feet[side]);
        Self {
            anchor: Vec2 { x: across(|lane| foot(lane).x), z: across(|lane| foot(lane).z) },
            left: Vec2 { x: across(|lane| foot(lane).left_x), z: across(|lane| foot(lane).left_z) },
            gap: Gap {
                shift: Vec2 { x: across(|lane| foot(lane).gap_x), z: across(|lane| foot(lane).gap_z) },
                turn: across(|lane| foot(lane).gap_turn),
            },
            drop: across(|lane| foot(lane).drop),
            release: across(|lane| foot(lane).release),
            grip: across(|lane| foot(lane).grip),
            state: across(|lane| foot(lane).state),
        }
    }

    #[inline(always)]
    pub(super) fn rows(&self) -> [PlantedFoot; MAX_LANES] {
        let [x, z] = [self.anchor.x.to_array(), self.anchor.z.to_array()];
        let [left_x, left_z] = [self.left.x.to_array(), self.left.z.to_array()];
        let [gap_x, gap_z] = [self.gap.shift.x.to_array(), self.gap.shift.z.to_array()];
        let gap_turn = self.gap.turn.to_array();
        let [release, grip] = [self.release.to_array(), self.grip.to_array()];
        let drop = self.drop.to_array();
        let state = self.state.to_array();
        std::array::from_fn(|lane| PlantedFoot {
            x: x[lane],
            z: z[lane],
            left_x: left_x[lane],
            left_z: left_z[lane],
            gap_x: gap_x[lane],
            gap_z: gap_z[lane],
            gap_turn: gap_turn[lane],
            drop: drop[lane],
            release: release[lane],
            grip: grip[lane],
            state: state[lane],
        })
    }

    /// For a held foot, the way back to where it landed. For any other, what is left of that.
    #[inline(always)]
    pub(super) fn gap(&self, limb: &AnimatedLimb<L>, leg: &Chain, frame: &Frame<L>) -> Gap<L> {
        let shift = (self.anchor - frame.in_world(limb.toe.plan())).narrow();
        let now = leftward(limb, leg, frame);
        let turn = (self.left.x * now.z - self.left.z * now.x) / (self.left.dot(now) + 1.0).max(1e-3);
        let is_held = self.state.eq(PlantedFoot::HELD);
        let left = smoothstep(self.release);
        Gap {
            shift: is_held
                .select(shift, self.gap.shift * left)
                .limited(frame.scale * (MOST_STRAIN * MOST_GAP * leg.length)),
            turn: is_held.select(turn, self.gap.turn * left).clamp(-MOST_STRAIN * MOST_TURN, MOST_STRAIN * MOST_TURN),
        }
    }
}

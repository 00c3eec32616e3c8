//! Holding feet where they land, and letting them go.

use bytemuck::Zeroable;

use super::ground::Frame;
use super::sample::{Agents, AnimatedLimb, Sampler};
use super::shown::{Shown, Stand};
use super::vector::{Vec3, across, smoothstep};
use crate::bank::Bank;
use crate::feature::{Block, PlantedFoot};
use crate::range::MAX_SECONDS;
use crate::simd::{D, F, I, Lanes, MAX_LANES, Value, Vec2, vectorised};
use crate::skeleton::{Chain, Figure};
use crate::store::Mask;

/// A foot takes this long to rejoin its clips, and this long to settle on the ground or to leave it.
const RELEASE_SECONDS: f32 = 0.2;
const GRIP_SECONDS: f32 = 0.08;
/// A held foot takes a step once its clips have it this many leg lengths away, or turned by twice this angle's tangent.
const MOST_GAP: f32 = 0.3;
const MOST_TURN: f32 = 0.414;
/// It is never further from its clips than this many times those.
const MOST_STRAIN: f32 = 1.5;

/// A [`PlantedFoot`] for each lane.
pub(super) struct Feet<L: Lanes> {
    anchor: Vec2<D<L>>,
    left: Vec2<F<L>>,
    gap: Gap<L>,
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
fn leftward<L: Lanes>(limb: &AnimatedLimb<L>, leg: &Chain, frame: &Frame<L>) -> Vec2<F<L>> {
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
            release: across(|lane| foot(lane).release),
            grip: across(|lane| foot(lane).grip),
            state: across(|lane| foot(lane).state),
        }
    }

    #[inline(always)]
    fn rows(&self) -> [PlantedFoot; MAX_LANES] {
        let [x, z] = [self.anchor.x.to_array(), self.anchor.z.to_array()];
        let [left_x, left_z] = [self.left.x.to_array(), self.left.z.to_array()];
        let [gap_x, gap_z] = [self.gap.shift.x.to_array(), self.gap.shift.z.to_array()];
        let gap_turn = self.gap.turn.to_array();
        let [release, grip] = [self.release.to_array(), self.grip.to_array()];
        let state = self.state.to_array();
        std::array::from_fn(|lane| PlantedFoot {
            x: x[lane],
            z: z[lane],
            left_x: left_x[lane],
            left_z: left_z[lane],
            gap_x: gap_x[lane],
            gap_z: gap_z[lane],
            gap_turn: gap_turn[lane],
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

    /// Moves on by `dt`, to a pose in which the leg is `limb`.
    #[inline(always)]
    fn update(&mut self, limb: &AnimatedLimb<L>, leg: &Chain, frame: &Frame<L>, dt: F<L>) {
        let was_held = self.state.eq(PlantedFoot::HELD);
        self.release = (self.release - dt / RELEASE_SECONDS).max(0.0).snapped();
        let gap = self.gap(limb, leg, frame);
        let is_strained = gap.shift.length().gt(frame.scale * (MOST_GAP * leg.length)) | gap.turn.abs().gt(MOST_TURN);
        let lets_go = was_held & (is_strained | !limb.is_planted);
        let steps = (lets_go & limb.is_planted) | (self.state.eq(PlantedFoot::STEPPING) & self.release.gt(0.0));
        let lands = !was_held & !steps & limb.is_planted;
        let is_held = lands | (was_held & !lets_go);

        // It lands where it is shown, which is not yet where its clips have it if it was let go a moment ago.
        let square = gap.turn * gap.turn;
        let per_length = F::from(1.0) / (square + 1.0);
        let turn = crate::simd::Rotor { sin: gap.turn * 2.0 * per_length, cos: (F::from(1.0) - square) * per_length };
        self.anchor = lands.select(frame.in_world(limb.toe.plan()) + gap.shift.wide(), self.anchor);
        self.left = lands.select(leftward(limb, leg, frame).turned(turn), self.left);

        self.gap.shift = lets_go.select(Vec2 { x: gap.shift.x.snapped(), z: gap.shift.z.snapped() }, self.gap.shift);
        self.gap.turn = lets_go.select(gap.turn.snapped(), self.gap.turn);
        self.release = lets_go.select(1.0.into(), self.release.only(!is_held));
        self.grip = (self.grip + is_held.select(dt, -dt) / GRIP_SECONDS).clamp(0.0, 1.0).snapped();
        self.state = I::from(PlantedFoot::HELD).only(is_held) | I::from(PlantedFoot::STEPPING).only(steps);
    }
}

/// Brings the planted feet of a block up to date, after a step of `dt`.
#[inline(never)]
pub(crate) fn plant_feet<L: Lanes>(block: &mut Block<'_>, bank: &Bank, dt: f64) {
    let mut shown: [Shown; MAX_LANES] = Default::default();
    let sampler = &mut Sampler::<L>::zeroed();
    let mut waiting = block.features.left_foot.mask();
    // One vector holds agents of one figure, so the others wait for a later turn.
    while waiting.any() {
        let mut figure: Option<&Figure> = None;
        let mut indices = [0; MAX_LANES];
        let mut count = 0;
        for index in std::mem::replace(&mut waiting, Mask::NONE).indices() {
            let columns = &block.columns;
            let position = [columns.x[index], columns.y[index], columns.z[index]];
            let heading = columns.heading[index];
            let stand =
                Stand { clip: columns.clip[index], clock: columns.clock[index], position, heading, floor: position[1] };
            shown[count].read(bank, block.features, index, stand.with_offset(block.features, index));
            match shown[count].figure(bank).filter(|own| own.legs().is_some() && shown[count].feet.is_some()) {
                None => block.features.free_feet(index),
                Some(own) if !std::ptr::eq(own, *figure.get_or_insert(own)) => waiting.set(index, true),
                Some(own) => {
                    indices[count] = index;
                    count = (count + 1) % L::N;
                    if count == 0 {
                        update(sampler, block, bank, own, &shown, &indices[..L::N], dt);
                    }
                }
            }
        }
        if let Some(figure) = figure.filter(|_| count > 0) {
            update(sampler, block, bank, figure, &shown, &indices[..count], dt);
        }
    }
}

/// Updates one vector: the agents at `indices`, which are the first of `shown`.
fn update<L: Lanes>(
    sampler: &mut Sampler<L>,
    block: &mut Block<'_>,
    bank: &Bank,
    figure: &Figure,
    shown: &[Shown],
    indices: &[usize],
    dt: f64,
) {
    let Some(legs) = figure.legs() else { return };
    let agents: &Agents<'_> = &std::array::from_fn(|lane| &shown[lane.min(indices.len() - 1)]);
    sampler.load(bank, agents);
    let frame = &Frame::<L>::of(agents);
    let [left, right] = [0, 1].map(|side: usize| {
        let leg = legs[side];
        let limb = &sampler.limb(&bank.joint_tables(), leg);
        vectorised!(L, |agents, limb, leg, frame, side| {
            let own_dt = across(|lane| (dt * f64::from(agents[lane].settings.time_scale)).min(MAX_SECONDS) as f32);
            let mut feet = Feet::<L>::of(agents, side);
            feet.update(limb, leg, frame, own_dt);
            feet.rows()
        })
    });
    for (lane, &index) in indices.iter().enumerate() {
        block.features.set_feet(index, Some([left[lane], right[lane]]));
    }
}

//! Holding feet where they land, and letting them go.

use bytemuck::Zeroable;

use super::contact::Scene;
use super::feet::{Feet, MOST_GAP, MOST_TURN, leftward};
use super::ground::Frame;
use super::sample::{Agents, Sampler};
use super::shown::{Shown, Stand};
use super::vector::across;
use crate::bank::Bank;
use crate::feature::{Block, Context, PlantedFoot};
use crate::range::MAX_SECONDS;
use crate::simd::{F, I, Lanes, MAX_LANES, Rotor, Vec2, vectorised};
use crate::skeleton::{Chain, Figure, Limb};
use crate::store::Mask;

/// A foot takes this long to rejoin its clips once it has been let go.
const RELEASE_SECONDS: f32 = 0.25;
/// It takes this long to settle on a stair, and this long to rise clear of the next.
const SETTLE_SECONDS: f32 = 0.1;
const CLEAR_SECONDS: f32 = 0.15;

impl<L: Lanes> Feet<L> {
    /// Moves on by `dt`, to the pose that the scene's agents now have.
    #[inline(always)]
    fn update(&mut self, scene: &Scene<'_, L>, which: Limb, leg: &Chain, dt: F<L>) {
        let frame = scene.frame;
        let limb = &scene.sampler.limb(scene.tables, leg);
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
        let turn = Rotor { sin: gap.turn * 2.0 * per_length, cos: (F::from(1.0) - square) * per_length };
        self.anchor = lands.select(frame.in_world(limb.toe.plan()) + gap.shift.wide(), self.anchor);
        self.left = lands.select(leftward(limb, leg, frame).turned(turn), self.left);

        self.gap.shift = lets_go.select(Vec2 { x: gap.shift.x.snapped(), z: gap.shift.z.snapped() }, self.gap.shift);
        self.gap.turn = lets_go.select(gap.turn.snapped(), self.gap.turn);
        if lets_go.any() {
            self.drop = lets_go.select(scene.goal(which, leg, true).drop.snapped(), self.drop);
        }
        self.release = lets_go.select(1.0.into(), self.release.only(!is_held));
        self.grip = (self.grip + is_held.select(dt / SETTLE_SECONDS, -dt / CLEAR_SECONDS)).clamp(0.0, 1.0).snapped();
        self.state = I::from(PlantedFoot::HELD).only(is_held) | I::from(PlantedFoot::STEPPING).only(steps);
    }
}

/// Brings the planted feet of a block up to date, after a step.
#[inline(never)]
pub(crate) fn plant_feet<L: Lanes>(block: &mut Block<'_>, bank: &Bank, context: &Context<'_>) {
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
                        update(sampler, block, bank, own, &shown, &indices[..L::N], context);
                    }
                }
            }
        }
        if let Some(figure) = figure.filter(|_| count > 0) {
            update(sampler, block, bank, figure, &shown, &indices[..count], context);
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
    context: &Context<'_>,
) {
    let Some(legs) = figure.legs() else { return };
    let agents: &Agents<'_> = &std::array::from_fn(|lane| &shown[lane.min(indices.len() - 1)]);
    sampler.load(bank, agents);
    let tables = &bank.joint_tables();
    let scene = &Scene { agents, figure, tables, sampler, frame: &Frame::of(agents), world: context.world };
    let dt = context.dt;
    let [left, right] = [Limb::LeftFoot, Limb::RightFoot].map(|which| {
        let leg = legs[which as usize];
        vectorised!(L, |scene, which, leg, dt| {
            let own_dt = |lane: usize| (dt * f64::from(scene.agents[lane].settings.time_scale)).min(MAX_SECONDS) as f32;
            let mut feet = Feet::<L>::of(scene.agents, which as usize);
            feet.update(scene, which, leg, across(own_dt));
            feet.rows()
        })
    });
    for (lane, &index) in indices.iter().enumerate() {
        // An agent may be farther out than a foot can be held.
        let feet = [left[lane], right[lane]].map(|foot| if foot.is_in_range() { foot } else { PlantedFoot::default() });
        block.features.set_feet(index, Some(feet));
    }
}

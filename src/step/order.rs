//! The order of stages. This is the only place that has it.
//!
//! A long step is cut into equal *parts* for agents whose motion only converges. A part is cut into *substeps* for an
//! agent that meets a boundary in it. The other agents of its block are not held up by either.

use super::apply::{self, Plan};
use super::{Scratch, ground, lead, parts, set};
use crate::feature::{Block, Context, FeatureSet, OffsetRow, Part, Phase, Roles, Stage, Substep};
use crate::simd::Lanes;
use crate::store::Mask;

/// A part has few boundaries, and each is passed once.
const MAX_SUBSTEPS: usize = 16;

/// Decides what a substep's agents do in the part that it begins.
pub(crate) type Decide<'a> = &'a dyn Fn(&mut Block<'_>, &Substep);

/// Steps a whole block, except the agents that wait for their drivers or anchors.
pub(crate) fn step_block<L: Lanes>(
    scratch: &mut Scratch,
    block: &mut Block<'_>,
    context: &Context<'_>,
    decide: Option<Decide<'_>>,
) {
    block.features.choose_layouts(block.next);
    if !block.status.outputs_are_flat && !context.bank.shifted {
        ground::flatten(block);
    }
    let family = &block.features.family;
    let agents = Mask::first(block.len) & !(family.locked | (family.late & !block.features.link.mask()));
    step::<L>(scratch, block, context, agents, decide);
}

/// Steps some agents of a block, and writes their poses.
pub(crate) fn step<L: Lanes>(
    scratch: &mut Scratch,
    block: &mut Block<'_>,
    context: &Context<'_>,
    agents: Mask,
    decide: Option<Decide<'_>>,
) {
    let mut going = agents;
    scratch.substep.located = Mask::NONE;
    for done in 0.. {
        scratch.substep.agents = going;
        let staying = parts::begin::<L>(&mut scratch.substep, block.features, context, done);
        let decide = |block: &mut Block<'_>| decide.iter().for_each(|decide| decide(block, &scratch.substep));
        match context.timer {
            Some(timer) => timer.begin_part(block, Part { done, agents: going, staying }, &decide),
            None => decide(block),
        }

        let features = FeatureSet::of(block.features, context.world);
        if done == 0 && !staying.any() && agents == Mask::first(block.len) {
            if features == FeatureSet(set::NONE) {
                return step_at_once::<L, { set::NONE }>(scratch, block, context, features);
            } else if FeatureSet(set::OPEN).covers(features) {
                return step_at_once::<L, { set::OPEN }>(scratch, block, context, features);
            }
        }
        substep::<L, { set::ALL }>(scratch, block, context, features, staying, done > 0);
        for _ in 1..MAX_SUBSTEPS {
            if !scratch.substep.go_on() {
                break;
            }
            let features = FeatureSet::of(block.features, context.world);
            substep::<L, { set::ALL }>(scratch, block, context, features, staying, true);
        }
        going = staying;
        if !going.any() {
            break;
        }
    }
    scratch.borrowed.give_back(&mut block.columns);
    prepare_and_pose::<L>(scratch, block, context, agents);
}

/// A step of a whole block that is one substep.
#[inline(always)]
fn step_at_once<L: Lanes, const SET: u32>(
    scratch: &mut Scratch,
    block: &mut Block<'_>,
    context: &Context<'_>,
    features: FeatureSet,
) {
    substep::<L, SET>(scratch, block, context, features, Mask::NONE, false);
    if block.columns.poses.is_some() {
        ground::ground::<L, SET>(scratch, block, context);
        lap::<SET>(context, Stage::Ground);
        FeatureSet(features.0 & SET).run::<L>(Phase::Pose, &mut scratch.substep, block, context);
    }
    if SET == set::NONE {
        context.lap(Stage::Plain);
    }
}

/// Takes each agent to its next boundary. Those that are `staying` have another part to come.
fn substep<L: Lanes, const SET: u32>(
    scratch: &mut Scratch,
    block: &mut Block<'_>,
    context: &Context<'_>,
    features: FeatureSet,
    staying: Mask,
    is_later: bool,
) {
    let features = FeatureSet(features.0 & SET);
    let lap = |stage| lap::<SET>(context, stage);

    prepare::<L>(scratch, block, context, features);
    features.run::<L>(Phase::Cut, &mut scratch.substep, block, context);
    let substep = &scratch.substep;
    let unfinished = staying | substep.cut | block.features.warp.mask();
    scratch.borrowed.add(substep.agents & unfinished & !substep.roles.free, &block.columns);

    let alone = substep.agents & !substep.roles.mixed;
    if context.events.is_some() {
        lead::raise_events::<L>(scratch, block, context, alone);
        context.lap(Stage::Events);
    }
    // In a block's first substep, the lead stages may skip their masks. That gives wrong clocks and deltas to the
    // agents that mix, but the mix stage then overwrites both.
    let is_whole = SET == set::ALL && !is_later && scratch.substep.agents == Mask::first(block.len);
    if is_whole && 2 * alone.count() > block.len {
        play_leads::<L, { set::OPEN }>(scratch, block, context, alone);
    } else {
        play_leads::<L, SET>(scratch, block, context, alone);
    }
    features.run::<L>(Phase::Animate, &mut scratch.substep, block, context);
    features.run::<L>(Phase::Adjust, &mut scratch.substep, block, context);

    let collides = features.acts::<L>(Phase::Collide);
    let plan = Plan { is_later, keeps_shift: collides || features.acts::<L>(Phase::Settle), moves: !collides };
    if is_whole && FeatureSet(set::OPEN | set::LAYERS).covers(features) {
        apply::apply::<L, { set::OPEN }>(scratch, block, context, plan);
    } else {
        apply::apply::<L, SET>(scratch, block, context, plan);
    }
    lap(Stage::Apply);
    if collides {
        collide_and_move::<L>(scratch, block, context, features);
    }
    features.run::<L>(Phase::Settle, &mut scratch.substep, block, context);
    features.run::<L>(Phase::Boundary, &mut scratch.substep, block, context);
}

#[inline(always)]
fn play_leads<L: Lanes, const SET: u32>(
    scratch: &mut Scratch,
    block: &mut Block<'_>,
    context: &Context<'_>,
    agents: Mask,
) {
    lead::begin::<L>(scratch, block, context, agents);
    lead::advance::<L, SET>(scratch, block, context, agents);
    lap::<SET>(context, Stage::Advance);
    lead::extract::<L, SET>(scratch, block, context, agents);
    lap::<SET>(context, Stage::Extract);
}

/// A block with no feature is timed as one stage.
#[inline(always)]
fn lap<const SET: u32>(context: &Context<'_>, stage: Stage) {
    if SET != set::NONE {
        context.lap(stage);
    }
}

/// Finds out how each agent is to be treated.
#[inline(always)]
fn prepare<L: Lanes>(scratch: &mut Scratch, block: &mut Block<'_>, context: &Context<'_>, features: FeatureSet) {
    let substep = &mut scratch.substep;
    substep.roles = Roles::default();
    substep.cut = Mask::NONE;
    features.run::<L>(Phase::Prepare, substep, block, context);
    let roles = &mut substep.roles;
    roles.free = substep.agents & !(roles.controlled | roles.carried);
    roles.rising = roles.flying | roles.falling;
    if (roles.rising | roles.unextracted).any() || context.bank.shifted {
        block.status.outputs_are_flat = false;
    }
}

fn collide_and_move<L: Lanes>(
    scratch: &mut Scratch,
    block: &mut Block<'_>,
    context: &Context<'_>,
    features: FeatureSet,
) {
    features.run::<L>(Phase::Collide, &mut scratch.substep, block, context);
    apply::move_agents::<L>(scratch, block);
    context.lap(Stage::Apply);
}

fn prepare_and_pose<L: Lanes>(scratch: &mut Scratch, block: &mut Block<'_>, context: &Context<'_>, agents: Mask) {
    if block.columns.poses.is_some() {
        let features = FeatureSet::of(block.features, context.world);
        scratch.substep.agents = agents;
        prepare::<L>(scratch, block, context, features);
        if (agents & !scratch.substep.roles.mixed) == Mask::first(block.len) {
            ground::ground::<L, { set::OPEN }>(scratch, block, context);
        } else {
            ground::ground::<L, { set::ALL }>(scratch, block, context);
        }
        context.lap(Stage::Ground);
        features.run::<L>(Phase::Pose, &mut scratch.substep, block, context);
    }
}

/// Writes the poses of some agents, and changes nothing else.
pub(crate) fn write_poses<L: Lanes>(scratch: &mut Scratch, block: &mut Block<'_>, context: &Context<'_>, agents: Mask) {
    scratch.substep.located = Mask::NONE;
    prepare_and_pose::<L>(scratch, block, context, agents);
}

/// What a command's movement stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// Gameplay moves the agent.
    Move,
    /// Its clip moves it.
    Advance,
    /// The host has already decided where it is, and only the visual offset is still to be told.
    WriteBack,
}

/// Moves some agents by `Substep::shift` in no time, through walls, terrain and the visual offset.
pub(crate) fn push<L: Lanes>(
    scratch: &mut Scratch,
    block: &mut Block<'_>,
    context: &Context<'_>,
    agents: Mask,
    cause: Cause,
) {
    let features = FeatureSet::of(block.features, context.world);
    scratch.substep.agents = agents & !block.features.link.mask();
    prepare::<L>(scratch, block, context, features);
    let substep = &mut scratch.substep;
    // A command moves a controller too, and can lift a walker.
    substep.roles.free = substep.agents;
    substep.roles.rising = Mask::NONE;
    substep.set_dt(0.0);
    for index in substep.agents.indices() {
        let shift = &substep.shift;
        let is_authored = cause == Cause::Advance && !substep.roles.unextracted.has(index);
        substep.roles.rising.set(index, shift.lift[index] != 0.0);
        substep.roles.lifted.set(index, shift.lift[index] > 0.0);
        substep.root.x[index] = if is_authored { shift.x[index] as f32 } else { 0.0 };
        substep.root.z[index] = if is_authored { shift.z[index] as f32 } else { 0.0 };
        substep.root.yaw[index] = if is_authored { shift.yaw[index] } else { 0 };
    }
    if cause == Cause::WriteBack {
        return OffsetRow::write_back::<L>(substep, block);
    }
    collide_and_move::<L>(scratch, block, context, features);
    features.run::<L>(Phase::Settle, &mut scratch.substep, block, context);
}

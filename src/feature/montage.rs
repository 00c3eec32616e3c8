//! A montage: a clip played once over whatever runs, which alone moves the agent unless it is a *gesture*.

use super::check::{bounded, not_negative};
use super::list::StageFn;
use super::{Block, Checked, Context, Fault, Feature, Phase, Stage, Substep, require};
use crate::bank::{ClipId, INSTANT, Tables};
use crate::playback::{EventKind, Playing, Pose, Reporter, Span};
use crate::simd::{D, F, I, Lanes, M, Scalar, Value, vectorised};
use crate::store::{BLOCK, Group, Mask, Run, Table, Tabled, row};

row! {
    struct MontageRow, MontageColumns {
        clock: f64,
        /// Keys a second.
        speed: f64,
        clip: i32,
        /// The clip's length and its two fades, in keys.
        length: i32,
        fade_in: f32,
        fade_out: f32,
        /// 1 if its clip has no root motion, and so leaves the moving to what runs under it.
        is_gesture: i32,
    }
}

impl MontageRow {
    /// Its share of the pose.
    pub(crate) fn weight(&self) -> f32 {
        let left = f64::from(self.length) - self.clock;
        share::<Scalar>(self.clock.into(), left.into(), self.fade_in.into(), self.fade_out.into()).to_array()[0]
    }
}

impl Table<MontageRow> {
    /// The agents that a montage moves.
    #[inline]
    pub(crate) fn moving(&self) -> Mask {
        let mut moving = self.mask();
        if self.varying(|columns| &columns.is_gesture).is_some() {
            self.mask().indices().for_each(|index| moving.set(index, self.moves(index)));
        }
        moving
    }

    #[inline]
    pub(crate) fn moves(&self, index: usize) -> bool {
        self.get(index).is_some_and(|montage| montage.is_gesture == 0)
    }
}

impl Tabled for MontageRow {
    type Item = ();
    const PACKS: bool = true;
}

impl Feature for MontageRow {
    const TIMED_AS: Stage = Stage::Mix;

    fn stage<L: Lanes>(phase: Phase) -> Option<StageFn> {
        match phase {
            Phase::Prepare => Some(prepare),
            Phase::Cut => Some(cut::<L>),
            Phase::Animate => Some(play::<L>),
            Phase::Boundary => Some(end::<L>),
            Phase::Pose => Some(show::<L>),
            _ => None,
        }
    }

    fn check(&self, agent: &Checked<'_>) -> Result<(), Fault> {
        agent.playhead(self.clip, self.clock)?;
        let span = agent.bank.view(ClipId(self.clip)).span();
        require(self.length == span, "a montage's length", self.length, "its clip's")?;
        bounded("a montage's speed", &[self.speed as f32], 1e30)?;
        not_negative("a montage's speed or fade", &[self.speed as f32, self.fade_in, self.fade_out])
    }
}

/// Raises an event that no clip's time does, in the name of the clip that shows.
pub(super) fn raise(block: &mut Block<'_>, context: &Context<'_>, index: usize, kind: EventKind) {
    let Some(sink) = context.events else { return };
    let clip = block.features.montage.get(index).map_or(block.columns.clip[index], |montage| montage.clip);
    Reporter::new(sink, &block.columns, block.status).raise(index, clip, (kind, None), 1);
}

fn prepare(substep: &mut Substep, block: &mut Block<'_>, _: &Context<'_>) {
    substep.roles.in_montage = block.features.montage.moving();
    substep.roles.interrupted |= substep.roles.in_montage;
}

/// Those of a run that are not paused. A still pose has no speed either, but cannot be paused.
#[inline(always)]
fn unpaused<L: Lanes>(montages: &MontageColumns, run: Run<L>, bank: &Tables<'_>) -> M<L> {
    let has_speed = run.get(&montages.speed).gt(0.0);
    if !run.only(!has_speed).any() {
        return has_speed;
    }
    has_speed | !Playing::new(bank, run.get(&montages.clip)).keys_per_second.gt(0.0)
}

fn cut<L: Lanes>(substep: &mut Substep, block: &mut Block<'_>, context: &Context<'_>) {
    let Some(table) = block.features.montage.used() else { return };
    vectorised!(L, |substep, table, context| {
        for run in table.layout.runs::<L>(substep.agents) {
            let agents = table.layout.agents(run).only(unpaused(&table.columns, run, &context.bank));
            let keys = run.get(&table.columns.length).to_f64() - run.get(&table.columns.clock);
            substep.cut_at(agents, (keys / run.get(&table.columns.speed)).max(0.0));
        }
    });
}

fn play<L: Lanes>(substep: &mut Substep, block: &mut Block<'_>, context: &Context<'_>) {
    substep.far &= !substep.roles.in_montage;
    vectorised!(L, |substep, block, context| {
        let Some(table) = block.features.montage.used_mut() else { return };
        for run in table.layout.runs::<L>(substep.agents) {
            block.next.montage.prefetch(run);
            let agents = table.layout.agents(run);
            let columns = &mut table.columns;
            let playing = Playing { once: true.into(), ..Playing::new(&context.bank, run.get(&columns.clip)) };
            // A ping-pong's cycle goes on past the clip's end.
            let length = run.get(&columns.length);
            let from = run.get(&columns.clock);
            let to = (from + run.get(&columns.speed) * substep.seconds(agents)).min(length.to_f64());
            if let Some(sink) = context.events {
                let span = Span { playing: Playing { length, ..playing }, from, to };
                Reporter::new(sink, &block.columns, block.status).crossed(&context.bank, &span, agents);
            }
            let flying = agents.within(&substep.roles.flying);
            let played = Span { playing, from, to }.play_once(&context.bank, flying);
            run.set(&mut columns.clock, played.clock);
            substep.local.set(agents.only(run.get(&columns.is_gesture).eq(0)), &played.delta, flying);
        }
    });
}

fn end<L: Lanes>(substep: &mut Substep, block: &mut Block<'_>, context: &Context<'_>) {
    let Some(table) = block.features.montage.used() else { return };
    let ended = vectorised!(L, |substep, table, context| {
        let mut ended = Mask::NONE;
        for run in table.layout.runs::<L>(substep.agents) {
            let reached = run.get(&table.columns.clock) + run.get(&table.columns.speed) * INSTANT;
            let agents = table.layout.agents(run).only(unpaused(&table.columns, run, &context.bank));
            agents.only(!reached.lt(run.get(&table.columns.length).to_f64())).add_to(&mut ended);
        }
        ended
    });
    for index in ended.indices() {
        if let Some((sink, row)) = context.events.zip(block.features.montage.get(index)) {
            let length = row.length.into();
            let mut reporter = Reporter::new(sink, &block.columns, block.status);
            reporter.finish(&context.bank, index, row.clip, [row.clock, length], length);
        }
        block.features.montage.remove(index);
    }
}

/// A montage's share of the pose, with some keys `played` and some `left`.
#[inline(always)]
fn share<L: Lanes>(played: D<L>, left: D<L>, fade_in: F<L>, fade_out: F<L>) -> F<L> {
    // A fade of no length gives infinity or NaN, and either gives way to the other operand.
    (played.narrow() / fade_in).min((left.narrow() / fade_out).min(1.0))
}

/// A clip that shows over the pose so far.
pub(super) struct Overlay<L: Lanes> {
    pub clip: I<L>,
    pub clock: D<L>,
    pub weight: F<L>,
}

impl<L: Lanes> Overlay<L> {
    #[inline(always)]
    pub(super) fn show(
        &self,
        agents: Group<L>,
        poses: &mut [&mut [f32; BLOCK]; 7],
        is_flat: bool,
        substep: &Substep,
        context: &Context<'_>,
    ) {
        let over = Pose::of_clip(&context.bank, self.clip, self.clock, substep.roles.pose_modes(agents));
        Pose::read(agents, poses, is_flat).under(&over, self.weight).write(agents, poses, is_flat);
    }
}

fn show<L: Lanes>(substep: &mut Substep, block: &mut Block<'_>, context: &Context<'_>) {
    let Some((table, poses)) = block.features.montage.used().zip(block.columns.poses.as_mut()) else { return };
    let is_flat = block.status.outputs_are_flat;
    vectorised!(L, |substep, table, poses, context, is_flat| {
        for run in table.layout.runs::<L>(substep.agents) {
            let columns = &table.columns;
            let clock = run.get(&columns.clock);
            let left = run.get(&columns.length).to_f64() - clock;
            let weight = share(clock, left, run.get(&columns.fade_in), run.get(&columns.fade_out));
            let shown = Overlay { clip: run.get(&columns.clip), clock, weight };
            shown.show(table.layout.agents(run), poses, is_flat, substep, context);
        }
    });
}

//! A queued clip, which takes over when the playing one-shot ends.

use super::list::StageFn;
use super::{Block, Checked, Context, Fault, Feature, Phase, Substep};
use crate::bank::Track;
use crate::playback::{Playing, Reporter};
use crate::simd::{Lanes, vectorised};
use crate::store::{Mask, Tabled, row};

row! {
    struct Queue, QueueColumns {
        clip: i32,
    }
}

impl Tabled for Queue {
    type Item = ();
    const PACKS: bool = true;
}

impl Feature for Queue {
    fn stage<L: Lanes>(phase: Phase) -> Option<StageFn> {
        match phase {
            Phase::Cut => Some(cut::<L>),
            Phase::Boundary => Some(hand_over::<L>),
            _ => None,
        }
    }

    fn check(&self, agent: &Checked<'_>) -> Result<(), Fault> {
        agent.playhead(self.clip, 0.0)
    }
}

/// Cuts at the end that the one-shot is heading for.
fn cut<L: Lanes>(substep: &mut Substep, block: &mut Block<'_>, context: &Context<'_>) {
    vectorised!(L, |substep, block, context| {
        let Some(table) = block.features.queue.used() else { return };
        for run in table.layout.runs::<L>(substep.agents) {
            let agents = table.layout.agents(run);
            let playing = Playing::new(&context.bank, agents.get(block.columns.clip));
            let rate = agents.get(block.columns.rate);
            let keys = playing.length.to_f64().only(!rate.lt(0.0)) - agents.get(block.columns.clock);
            // A still pose is at both its ends at once.
            let seconds = (keys / (rate * playing.keys_per_second)).max(0.0).only(playing.keys_per_second.gt(0.0));
            substep.cut_at(agents.only(rate.lt(0.0) | rate.gt(0.0)), seconds);
        }
    });
}

fn hand_over<L: Lanes>(substep: &mut Substep, block: &mut Block<'_>, context: &Context<'_>) {
    let ended = vectorised!(L, |substep, block, context| {
        let mut ended = Mask::NONE;
        let Some(table) = block.features.queue.used() else { return ended };
        for run in table.layout.runs::<L>(substep.agents) {
            let agents = table.layout.agents(run);
            let playing = Playing::new(&context.bank, agents.get(block.columns.clip));
            let rate = agents.get(block.columns.rate);
            let clock = agents.get(block.columns.clock);
            let instant = playing.instant() * rate.max(rate * -1.0).max(1.0);
            let at_end = !rate.lt(0.0) & !(clock + instant).lt(playing.length.to_f64());
            let at_start = rate.lt(0.0) & !clock.gt(instant);
            agents.only(at_end | at_start | !playing.keys_per_second.gt(0.0)).add_to(&mut ended);
        }
        ended
    });
    substep.located &= !ended;
    ended.indices().for_each(|index| start_queued(block, context, index));
}

fn start_queued(block: &mut Block<'_>, context: &Context<'_>, index: usize) {
    let Some(Queue { clip }) = block.features.queue.get(index) else { return };
    let Some(track) = context.bank.tracks.get(clip as usize) else { return };
    let lead = block.columns.clip[index];
    if let Some((sink, length)) = context.events.zip(context.bank.tracks.get(lead as usize).map(Track::length)) {
        let clocks = [block.columns.clock[index], if block.columns.rate[index] < 0.0 { 0.0 } else { length }];
        Reporter::new(sink, &block.columns, block.status).finish(&context.bank, index, lead, clocks, length);
    }
    let from_end = track.once() && (block.columns.rate[index] < 0.0 || track.keys_per_second == 0.0);
    super::mix::set_lead(block, index, clip, if from_end { track.length() } else { 0.0 });
    block.features.queue.remove(index);
    block.features.end_lead_warp(index);
}

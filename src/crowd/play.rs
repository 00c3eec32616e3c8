//! Playing a clip, and moving about in it.

use super::transition::Smoothing;
use super::{Crowd, paired};
use crate::bank::{Bank, ClipId, ClipView};
use crate::error::{Error, Result};
use crate::feature::{Block, Fade, FeatureTables, Inertia, MAX_LAYERS, Mixer, Queue, leave_locomotion};
use crate::range::{self, MAX_SECONDS};
use crate::store::AgentId;

/// A clip to switch to, for [`Crowd::play`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Play {
    clip: ClipId,
    clip_time: f64,
    then: Option<ClipId>,
    fade: Fade,
    half_life: f64,
}

impl Play {
    /// Switches to the start of `clip` at once.
    pub fn new(clip: ClipId) -> Self {
        Self { clip, clip_time: 0.0, then: None, fade: Fade::default(), half_life: 0.0 }
    }

    /// Seconds into the clip.
    pub fn clip_time(self, clip_time: f64) -> Self {
        Self { clip_time, ..self }
    }

    /// A clip to follow this one, which must play once. It gets the time that is left of the step.
    pub fn then(self, next: ClipId) -> Self {
        Self { then: Some(next), ..self }
    }

    /// Crossfades for this many seconds, from whatever mix is playing.
    pub fn fade(self, seconds: f64) -> Self {
        Self { fade: Fade { seconds, ..self.fade }, ..self }
    }

    /// Whether only the pose fades: the old clips then give no more motion, and the new one all of its own.
    pub fn drop_outgoing(self, drop_outgoing: bool) -> Self {
        Self { fade: Fade { drop_outgoing, ..self.fade }, ..self }
    }

    /// In place of a fade, plays the new clip alone, and lets the jump in velocity and pose decay with this half-life.
    pub fn inertialize(self, half_life: f64) -> Self {
        Self { half_life, ..self }
    }

    fn check(&self, bank: &Bank) -> Result<()> {
        let clip = bank.clip(self.clip)?;
        clip.inside(self.clip_time)?;
        range::between("the fade", self.fade.seconds, 0.0, MAX_SECONDS)?;
        range::between("the half-life", self.half_life, 0.0, MAX_SECONDS)?;
        if self.fade.seconds > 0.0 && self.half_life > 0.0 {
            return Err(Error::argument("a transition cannot both fade and inertialize").with_help("choose one"));
        }
        if self.then.map(|next| bank.clip(next)).transpose()?.is_some() && !clip.track().once() {
            return Err(Error::argument(format!("no clip can follow {:?}, since it never ends", clip.name()))
                .with_help("bake it with playback \"once\", or play it as a montage"));
        }
        Ok(())
    }

    /// How to smooth over the jump that this may make in an agent that has `layers`.
    fn smoothing(&self, layers: usize) -> Option<Smoothing> {
        let inertialized = Smoothing::new(self.half_life, true);
        inertialized.or_else(|| Smoothing::of_crowded(self.fade).filter(|_| layers + 1 > MAX_LAYERS))
    }

    /// Says whether there was a jump to smooth over.
    fn start(&self, bank: &Bank, block: &mut Block<'_>, index: usize) -> bool {
        let mut mixer = Mixer::read(bank, block, index);
        mixer.play(self.clip, bank.view(self.clip).clock(self.clip_time).unwrap_or_default());
        mixer.pace_outgoing(leave_locomotion(block, index));
        let dropped = mixer.write(block, index, self.fade);
        leave_clip(block, index, self.fade);
        block.features.queue.set(index, self.then.map(|next| Queue { clip: next.0 }));
        dropped || self.half_life > 0.0
    }
}

/// Ends what belonged to the clip that an agent has left.
pub(super) fn leave_clip(block: &mut Block<'_>, index: usize, fade: Fade) {
    let tables = &mut *block.features;
    tables.queue.remove(index);
    tables.end_lead_warp(index);
    if fade.is_instant() {
        tables.inertia.remove(index);
        tables.outgoing.remove(index);
    } else if fade.drop_outgoing {
        tables.inertia.update(index, |left| {
            *left = Inertia { velocity_x: 0.0, velocity_y: 0.0, velocity_z: 0.0, turn_rate: 0.0, ..*left };
        });
    }
}

/// Makes room for an agent to mix `more` clips and, if those are too many, for the jump that dropping one leaves.
pub(super) fn reserve_layers(tables: &mut FeatureTables, index: usize, more: usize) -> Result<()> {
    let layers = tables.mix.item_count(index).max(1) + more;
    tables.inertia.reserve_if(layers > MAX_LAYERS)?;
    tables.mix.reserve(layers)
}

/// The clock at `time`, going the way that `clock` goes.
pub(super) fn clock_at(clip: ClipView<'_>, clock: f64, time: f64) -> f64 {
    let outward = clip.unwrapped_clock(time).unwrap_or_default();
    clip.settled(if clip.outward(clock) < clock { clip.track().length() - outward } else { outward })
}

impl Crowd {
    /// Switches agents to a clip. It ends any steering, and any blend, queued clip or warp of the old one,
    /// but not a montage.
    pub fn play(&mut self, ids: &[AgentId], plays: &[Play]) -> Result<()> {
        self.check_each(ids, plays, |_, play| play.check(&self.bank))?;
        self.reserve_each(ids, plays, |tables, index, play| {
            tables.queue.reserve_if(play.then.is_some())?;
            tables.inertia.reserve_if(play.half_life > 0.0)?;
            if play.fade.is_instant() { Ok(()) } else { reserve_layers(tables, index, 1) }
        })?;
        self.transition(paired(ids, plays), |play, agent| play.smoothing(agent.layer_count()), Play::start)
    }

    /// Sets the time of the clip that [`Crowd::clips`] gives, with no travel. Synced clips keep in step with it.
    pub fn seek(&mut self, ids: &[AgentId], clip_times: &[f64]) -> Result<()> {
        self.check_each(ids, clip_times, |row, &time| self.lead(row).inside(time).map(drop))?;
        self.apply_each(ids, clip_times, |bank, block, index, &time| {
            let clock = clock_at(bank.view(ClipId(block.columns.clip[index])), block.columns.clock[index], time);
            Mixer::seek(bank, block, index, clock);
        });
        Ok(())
    }
}

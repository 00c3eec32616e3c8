//! What is measured of the agents as they go.

use glam::DVec2;

use super::read::Sample;
use super::slide::{Seen, Slide};
use crate::crowd::{Agent, Crowd, FootTravel, Footprint};
use crate::error::Result;
use crate::skeleton::Joint;
use crate::store::AgentId;

/// Rates are counted in hundredths, up to this many.
const RATE_BINS: usize = 1000;
/// A gait that is played slower than this looks like slow motion.
const SLOW_MOTION: f64 = 0.49;
/// Slide and turning are compared between agents over spells of this many seconds.
const SPELL: f64 = 2.0;

/// The highest of some measure, and its time.
#[derive(Clone, Copy, Default)]
pub(super) struct Peak {
    pub value: f64,
    pub time: f64,
}

impl Peak {
    fn raise(&mut self, value: f64, time: f64) {
        if value > self.value {
            *self = Self { value, time };
        }
    }
}

/// One person's worst moments, in metres and radians, and their turning in all.
#[derive(Clone, Copy, Default)]
pub(super) struct Peaks {
    pub error: Peak,
    /// Within one spell.
    pub slid: Peak,
    pub turned: Peak,
    pub turned_in_all: f64,
}

/// Sums over all agents. Times are in agent-seconds.
#[derive(Default)]
pub(super) struct Tally {
    /// The distance from each sample to its agent.
    pub errors: Vec<f32>,
    /// By number.
    pub peaks: Vec<Peaks>,
    pub switches: u64,
    pub seconds: f64,
    pub slide: Slide,
    pub feet: FootTravel,
    /// The time for which each clip led, and for which each rate was played.
    pub clip_seconds: Vec<f64>,
    pub rate_seconds: Vec<f64>,
    pub slow_seconds: f64,
    /// The time for which the path was faster than the agent's clips, and for which code pushed it.
    pub outrun_seconds: f64,
    pub pushed_seconds: f64,
    /// The room in which an agent is looked at.
    spare: Seen,
    pose: Vec<Joint>,
}

/// What is kept of an agent from one step to the next.
pub(super) struct Watch {
    id: AgentId,
    number: usize,
    pub seen: Seen,
    /// Only with a figure, and boxed so that crowds without one stay small.
    footprint: Option<Box<Footprint>>,
    /// The row of the table of gaits that it was last in.
    gait: Option<i32>,
    /// How many of its visit's samples have been passed.
    passed: usize,
    /// The spell that is under way: when it began, and its sums.
    spell_start: f64,
    spell: Slide,
}

impl Watch {
    /// Reads the next samples, which brings them into the cache.
    pub(super) fn touch(&self, samples: &[Sample]) -> f64 {
        samples[self.passed..].iter().take(2).map(|sample| sample.time + sample.position[2]).sum()
    }
}

impl Tally {
    pub(super) fn new(people: usize, clips: usize) -> Self {
        Self {
            peaks: vec![Peaks::default(); people],
            clip_seconds: vec![0.0; clips],
            rate_seconds: vec![0.0; RATE_BINS + 1],
            ..Self::default()
        }
    }

    /// Begins to watch an agent that has just entered.
    pub(super) fn enter(&mut self, agent: Agent<'_>, samples: &[Sample], time: f64) -> Watch {
        let mut watch = Watch {
            id: agent.id(),
            number: agent.number() as usize,
            seen: Seen::default(),
            footprint: Footprint::of(agent, &mut self.pose).map(Box::new),
            gait: None,
            passed: samples.partition_point(|sample| sample.time < time - 1e-6),
            spell_start: time,
            spell: Slide::default(),
        };
        watch.seen.look(agent);
        let position = watch.seen.ground();
        self.compare(&mut watch, samples, position, time, 1.0);
        watch
    }

    /// Adds an agent's step of `dt`, which ended at `time`.
    pub(super) fn add(
        &mut self,
        watch: &mut Watch,
        crowd: &Crowd,
        samples: &[Sample],
        time: f64,
        dt: f64,
    ) -> Result<()> {
        let agent = crowd.agent(watch.id)?;
        std::mem::swap(&mut watch.seen, &mut self.spare);
        watch.seen.look(agent);
        let (before, after) = (&mut self.spare, &watch.seen);
        let from = before.ground();

        // The table has several rows for one clip, and a move between them does not show.
        let keeps_clip = matches!((&before.layers[..], &after.layers[..]), ([old], [new]) if old.clip == new.clip);
        let (tables, index) = agent.features();
        let gait = tables.steer.get(index).map(|steer| steer.gait);
        self.switches += u64::from(watch.gait.is_some() && watch.gait != gait && !keeps_clip);
        watch.gait = gait;

        let rate = agent.rate();
        let mut slide = Slide::between(crowd.bank(), before, after, rate * dt, agent.scale());
        self.slide.add(slide);
        if let Some(before) = &mut watch.footprint
            && let Some(now) = Footprint::of(agent, &mut self.pose)
        {
            slide.slid = self.feet.add(std::mem::replace(before, now), now);
        }
        self.seconds += dt;
        self.clip_seconds[agent.clip().index() as usize] += dt;
        self.rate_seconds[((rate * 100.0 + 0.5) as usize).min(RATE_BINS)] += dt;
        self.slow_seconds += if rate < SLOW_MOTION { dt } else { 0.0 };
        self.add_to_spell(watch, slide, time);
        self.compare(watch, samples, from, time, dt);
        Ok(())
    }

    fn add_to_spell(&mut self, watch: &mut Watch, slide: Slide, time: f64) {
        let peaks = &mut self.peaks[watch.number];
        watch.spell.add(slide);
        peaks.turned_in_all += slide.yawed;
        peaks.slid.raise(watch.spell.slid, watch.spell_start);
        peaks.turned.raise(watch.spell.yawed, watch.spell_start);
        if time - watch.spell_start >= SPELL - 1e-6 {
            watch.spell_start = time;
            watch.spell = Slide::default();
        }
    }

    /// Measures against the file's own samples, up to the `time` at which a step of `dt` from `from` ended.
    fn compare(&mut self, watch: &mut Watch, samples: &[Sample], from: DVec2, time: f64, dt: f64) {
        for sample in samples[watch.passed..].iter().take_while(|sample| sample.time <= time + 1e-6) {
            let error = watch.seen.ground().lerp(from, (time - sample.time) / dt).distance(sample.ground());
            self.errors.push(error as f32);
            self.peaks[watch.number].error.raise(error, sample.time);
            watch.passed += 1;
        }
    }
}

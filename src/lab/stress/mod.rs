//! Seeded, awkward runs, checked against the crowd's invariants, the reference, and twins that are run other ways.
//!
//! A run is a series of rounds. Each is made from its own seed alone, so a violation an hour into a soak comes back in
//! the first round of a run that starts from that seed.

mod caller;
mod controls;
mod document;
mod figures;
mod order;
mod pending;
mod refusals;
mod round;
mod setup;
mod shrink;
mod stage;
mod twins;

use std::fmt::Display;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

pub use self::figures::figures;
use self::round::{Round, Twins};
pub use self::shrink::{Shrunk, shrink};
pub use self::stage::{random_clips, random_world};
use super::random::Random;
use super::reference::{Mismatch, Tally};
use crate::{Bank, Error, Options, Result, Scenario, Scene};

/// The share of what is compared that may be borderline, unless a run is told otherwise.
pub const MOST_BORDERLINE: f64 = 0.02;
/// A run that compares fewer may have as many borderline as one that compares this many: one agent can stay at a threshold.
const FEW_COMPARED: u64 = 100_000;

/// What is stressed. By default that is random clips, worlds and commands.
#[derive(Clone, Debug, Default)]
pub struct Subject(Source);

#[derive(Clone, Debug, Default)]
enum Source {
    #[default]
    Random,
    Bank(Bank),
    Scene(Scene),
    File(Arc<File>),
}

#[derive(Debug)]
struct File {
    scenario: Scenario,
    document: toml::Table,
    agents: usize,
    frames: u64,
}

impl Subject {
    /// Random worlds and commands, on these clips.
    pub fn bank(bank: Bank) -> Self {
        Self(Source::Bank(bank))
    }

    /// A built-in scene, with awkward frame times.
    pub fn scene(scene: Scene) -> Self {
        Self(Source::Scene(scene))
    }

    /// A scenario that was read from `path`. Seed 0 runs it as it is written, and other seeds with awkward frame times.
    pub fn file(scenario: Scenario, path: &Path) -> Result<Self> {
        Self::of_document(scenario, document::read(path)?)
    }

    fn of_document(scenario: Scenario, document: toml::Table) -> Result<Self> {
        let (agents, frames) = scenario.size()?;
        let agents = usize::try_from(agents).unwrap_or(usize::MAX);
        Ok(Self(Source::File(Arc::new(File { scenario, document, agents, frames }))))
    }

    /// How many agents its scenario has, if it has one.
    pub fn agents(&self) -> Option<usize> {
        if let Source::File(file) = &self.0 { Some(file.agents) } else { None }
    }
}

/// One random round in this many begins with a short run of figures.
const WITH_FIGURES: u64 = 8;

/// What to run.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The first round's seed.
    pub seed: u64,
    /// What is stressed.
    pub subject: Subject,
    /// The crowd's size, in place of an awkward one for each round.
    pub agents: Option<usize>,
    /// The frames to stop after, in all rounds together.
    pub frames: Option<u64>,
    /// How many rounds are run at once, besides the one on the calling thread.
    pub more_threads: usize,
    /// How the crowd that is held to the reference is run.
    pub options: Options,
}

impl Plan {
    fn is_as_written(&self, seed: u64) -> bool {
        seed == 0 && matches!(self.subject.0, Source::File(_))
    }
}

/// What a run did and found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// Rounds begun.
    pub rounds: u64,
    /// Frames in all of them.
    pub frames: u64,
    /// Agents stepped, not counting the twins'.
    pub agent_steps: u64,
    /// Commands given.
    pub commands: u64,
    /// Bad commands that were refused.
    pub refusals: u64,
    /// Agents' steps that were compared with the same at another frame rate.
    pub at_two_rates: u64,
    /// What the reference compared.
    pub tally: Tally,
    /// What ended the run, if anything did.
    pub violation: Option<Violation>,
}

impl Report {
    /// Makes it a violation of the run from `seed` if more than a `share` of what was compared was borderline.
    pub fn limit_borderline(&mut self, share: f64, seed: u64) {
        let Tally { compared, borderline, .. } = self.tally;
        let most = (share * compared.max(FEW_COMPARED) as f64) as u64;
        if borderline > most && self.violation.is_none() {
            let finding =
                Finding::of_crowd("borderline share", "borderline", format_args!("at most {most}"), borderline);
            self.violation = Some(Violation { seed, frame: self.frames, finding: finding.after("the whole run") });
        }
    }

    fn add(&mut self, round: &Self) {
        self.rounds += round.rounds;
        self.frames += round.frames;
        self.agent_steps += round.agent_steps;
        self.commands += round.commands;
        self.refusals += round.refusals;
        self.at_two_rates += round.at_two_rates;
        self.tally.add(&round.tally);
    }
}

/// The first thing that was wrong, and when.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The seed of its round.
    pub seed: u64,
    /// The step of that round, from 1.
    pub frame: u64,
    /// What was wrong.
    pub finding: Finding,
}

/// A value that is not what a check says that it should be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The check: the invariants, the reference, a refusal or a twin.
    pub check: Box<str>,
    /// The step or command that came just before.
    pub after: Box<str>,
    /// The agent's stable number, unless it concerns the whole crowd.
    pub agent: Option<u64>,
    /// The field's name.
    pub field: Box<str>,
    /// The right value.
    pub expected: Box<str>,
    /// The crowd's.
    pub actual: Box<str>,
}

impl Finding {
    fn new(check: impl Display, mismatch: Mismatch) -> Self {
        let Mismatch { agent, field, expected, actual } = mismatch;
        let [check, field, expected, actual] = [check.to_string(), field, expected, actual].map(Box::from);
        Self { check, after: Box::default(), agent: Some(agent), field, expected, actual }
    }

    fn of_crowd(check: impl Display, field: impl Display, expected: impl Display, actual: impl Display) -> Self {
        Self { agent: None, ..Self::new(check, Mismatch::new(0, field, expected, actual)) }
    }

    fn refused(command: &str, error: &Error) -> Self {
        Self::of_crowd("sound commands", "result", "accepted", error).after(command)
    }

    /// From what [`Crowd::check`](crate::Crowd::check) says, which begins with the agent where there is one.
    fn unsound(error: &Error) -> Self {
        let named = error.message().strip_prefix("agent ").and_then(|rest| rest.split_once(": "));
        let (agent, fault) = named.map_or((None, error.message()), |(number, fault)| (number.parse().ok(), fault));
        Self { agent, ..Self::of_crowd("invariants", "state", "sound", fault) }
    }

    fn after(self, what: impl Display) -> Self {
        Self { after: what.to_string().into(), ..self }
    }
}

/// The rounds that threads take in turn, and what has come of them.
struct Rounds {
    /// The next one's index and seed, and the frames that are left for it and the rest.
    index: u64,
    seed: u64,
    frames_left: u64,
    report: Report,
    error: Option<Error>,
}

/// Runs rounds until there is a violation, the plan's frames are done, or `go_on` says to stop.
///
/// Each thread asks that between frames, with how many there have been. Of several violations, the earliest round's is kept.
///
/// # Errors
/// If the plan's options or size are refused, or a command of a scenario that is run as it is written.
pub fn run(plan: &Plan, go_on: &(dyn Fn(u64) -> bool + Sync)) -> Result<Report> {
    let frames_left = plan.frames.unwrap_or(u64::MAX);
    let rounds = Mutex::new(Rounds { index: 0, seed: plan.seed, frames_left, report: Report::default(), error: None });
    let lock = || rounds.lock().unwrap_or_else(PoisonError::into_inner);
    let (frames_done, failed_round) = (AtomicU64::new(0), AtomicU64::new(u64::MAX));
    let take = || {
        let mut rounds = lock();
        let Rounds { index, seed, .. } = *rounds;
        let frames = setup::Shape::of(plan, seed).frames.min(rounds.frames_left);
        rounds.index += 1;
        // Short enough to type, and to pass through any JSON reader.
        rounds.seed = Random::new(!seed).bits() >> 16;
        rounds.frames_left -= frames;
        let is_wanted = index == 0 || go_on(frames_done.load(Ordering::Relaxed));
        (frames > 0 && is_wanted && index < failed_round.load(Ordering::Relaxed)).then_some((index, seed, frames))
    };
    let work = || {
        while let Some((index, seed, frames)) = take() {
            let go_on =
                || go_on(frames_done.fetch_add(1, Ordering::Relaxed)) && index < failed_round.load(Ordering::Relaxed);
            let mut report = Report::default();
            let error = run_round(plan, seed, frames, &mut report, &go_on).err();
            let mut rounds = lock();
            rounds.report.add(&report);
            if (report.violation.is_some() || error.is_some())
                && index < failed_round.fetch_min(index, Ordering::Relaxed)
            {
                (rounds.report.violation, rounds.error) = (report.violation, error);
            }
        }
    };
    std::thread::scope(|scope| {
        // A thread that cannot start leaves its rounds to the others.
        for _ in (0..plan.more_threads).take_while(|_| crate::memory::ensure_threads(1).is_ok()) {
            _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    let Rounds { report, error, .. } = rounds.into_inner().unwrap_or_else(PoisonError::into_inner);
    error.map_or(Ok(report), Err)
}

/// Runs the round of one seed, for at most `frames`.
fn run_round(plan: &Plan, seed: u64, frames: u64, report: &mut Report, go_on: &dyn Fn() -> bool) -> Result<()> {
    let twins = if plan.is_as_written(seed) { Twins::All } else { Twins::Sampled };
    let mut round = Round::new(plan, seed, twins, false)?;
    if matches!(plan.subject.0, Source::Random) && seed.is_multiple_of(WITH_FIGURES) {
        report.violation = figures(seed, plan.options)?;
    }
    if report.violation.is_none() {
        round.run(frames, report, go_on);
    }
    // At other frame times, a command may come when it no longer makes sense.
    round.refused.filter(|_| twins == Twins::All).map_or(Ok(()), Err)
}

//! One round: a bank, a world and a crowd, all made from one seed, and the checks on each of their frames.

use std::panic::{AssertUnwindSafe, catch_unwind};

use toml::{Table, Value};

use super::caller::{Caller, Kind};
use super::document::{self, Log};
use super::order::{Keys, Order};
use super::pending::Pending;
use super::setup::{self, Made, Setup};
use super::twins::{Host, Twin, Way};
use super::{Finding, Plan, Report, Violation, refusals};
use crate::lab::random::Random;
use crate::lab::reference::{Reference, State};
use crate::{AgentId, Crowd, Error, Result};

/// With sampled twins, hashes and invariants are checked at one frame in this many, and at the last.
const SAMPLED: u64 = 20;
/// A sampled twin runs for this many frames.
const TWINNED: u64 = 160;

/// Which twins a round has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Twins {
    None,
    Sampled,
    All,
}

pub(super) struct Round {
    seed: u64,
    setup: Setup,
    /// For made-up commands, and for refusals, which must not depend on each other.
    random: Random,
    refusing: Random,
    reference: Reference,
    state: State,
    first: Host,
    twins: Vec<Twin>,
    checks_every_frame: bool,
    /// The keys of a scenario's commands, in the order of its file.
    commands: Vec<Keys>,
    log: Option<Log>,
    time: f64,
    /// A scenario's own command that the crowd has refused, which ends the round.
    pub refused: Option<Error>,
}

impl Round {
    pub(super) fn new(plan: &Plan, seed: u64, twins: Twins, is_logged: bool) -> Result<Self> {
        let setup = Setup::new(plan, seed)?;
        let first = setup.host(setup.options)?;
        let ways = Way::choose(twins, setup.is_small, first.crowd().backend(), &mut Random::new(seed ^ 1 << 63));
        let twin = |way: Way| Ok(Twin::new(way, setup.host(way.options(setup.options))?, seed, &setup, twins));
        let commands = document::list(&setup.document, "at").iter().filter_map(Value::as_table);
        Ok(Self {
            seed,
            random: Random::new(seed ^ 1 << 62),
            refusing: Random::new(seed ^ 1 << 61),
            reference: setup.reference(first.crowd()),
            state: State::default(),
            twins: ways.into_iter().map(twin).collect::<Result<_>>()?,
            checks_every_frame: twins != Twins::Sampled,
            commands: commands.cloned().map(Keys).collect(),
            log: is_logged.then(Log::default),
            time: 0.0,
            refused: None,
            first,
            setup,
        })
    }

    /// Runs until a violation, which it leaves in the report, or for `frames`, or while `go_on` says to.
    pub(super) fn run(&mut self, frames: u64, report: &mut Report, go_on: &dyn Fn() -> bool) {
        for frame in (0..frames).take_while(|&frame| frame == 0 || go_on()) {
            report.rounds += u64::from(frame == 0);
            report.frames += 1;
            let every = if frame < TWINNED { SAMPLED } else { 5 * SAMPLED };
            let is_thorough = self.checks_every_frame || frame % every == every - 1 || frame + 1 == frames;
            let checked = catch_unwind(AssertUnwindSafe(|| self.frame(frame, is_thorough, report)));
            let panicked = || Finding::of_crowd("invariants", "panicked", false, true).after("a command or a step");
            if let Err(finding) = checked.unwrap_or_else(|_| Err(panicked())) {
                report.violation = Some(Violation { seed: self.seed, frame: frame + 1, finding });
            }
            if report.violation.is_some() || self.refused.is_some() {
                return;
            }
        }
    }

    /// How many agents it has spawned, or will.
    pub(super) fn total_agents(&self) -> u64 {
        match &self.first {
            Host::Scenario(simulation) => simulation.total_agents(),
            Host::MadeUp(_) => self.log.as_ref().map_or(0, |log| log.groups.len() as u64),
        }
    }

    /// Its first `frames` as a scenario. Made-up commands are there only if it has been logged, and run so far.
    pub(super) fn document(self, frames: u64) -> Table {
        let dts = Vec::from_iter((0..frames).map(|frame| self.setup.dt(frame)));
        let mut document = Keys(self.setup.written()).with("dt", dts).with("frames", frames as i64);
        document.0.remove("seconds");
        if let (Host::MadeUp(_), Some(log)) = (&self.first, self.log) {
            document = document.with("group", log.groups).with("at", log.commands);
        }
        document.0
    }

    /// Gives a frame's commands, steps every crowd, and checks them.
    fn frame(&mut self, frame: u64, is_thorough: bool, report: &mut Report) -> Result<(), Finding> {
        self.make_up_commands(frame, report)?;
        if self.refusing.chance(if self.checks_every_frame { 0.3 } else { self.setup.refusals })
            && !self.first.crowd().is_empty()
        {
            self.refuse()?;
            report.refusals += 1;
        }
        if frame == TWINNED && !self.checks_every_frame {
            self.twins.clear();
        }
        let dt = self.setup.dt(frame);
        self.time += dt;
        if !self.step(dt, report)? {
            return Ok(());
        }
        let crowd = self.first.crowd();
        let after = |finding: Finding| finding.after(format_args!("a step of {dt} s"));
        report.agent_steps += crowd.len() as u64;
        let checked = self.reference.check_step(&self.state, crowd, &mut report.tally);
        if is_thorough || checked.is_err() {
            crowd.check().map_err(|error| after(Finding::unsound(&error)))?;
        }
        checked.map_err(|mismatch| after(Finding::new("reference", mismatch)))?;

        let hash = (is_thorough && !self.twins.is_empty()).then(|| crowd.hash());
        for twin in &mut self.twins {
            twin.step(dt).map_err(|error| Finding::refused("step", &error).after(twin.way))?;
            twin.compare(crowd, hash, &self.reference, &self.state, report).map_err(after)?;
        }
        Ok(())
    }

    /// Steps the first crowd, after any commands of its scenario. Says whether it took those.
    fn step(&mut self, dt: f64, report: &mut Report) -> Result<bool, Finding> {
        let Self { first, reference, twins, commands, state, refused, .. } = self;
        if let Host::Scenario(simulation) = first {
            let (mut pending, mut checked) = (None, Ok(()));
            let given = simulation.give_commands(&mut |crowd, places, ids| {
                let keys = Vec::from_iter(places.iter().filter_map(|&place| commands.get(place).cloned()));
                let word = keys.first().and_then(|keys| keys.word::<String>("do")).unwrap_or_default();
                let Some(before) = pending.take() else {
                    twins.iter_mut().for_each(|twin| twin.note(&word, ids));
                    // Several that attach are given as one, and the ids do not say which is whose.
                    pending = Some(Pending::new(reference, crowd, &word, if keys.len() == 1 { ids } else { &[] }));
                    return;
                };
                report.commands += keys.len() as u64;
                let result = before.check(reference, crowd, &word, &keys, &mut report.tally);
                checked = checked.clone().and(result);
            });
            checked?;
            if let Err(error) = given {
                *refused = Some(error);
                return Ok(false);
            }
        }
        let stepped = first.frame(|crowd| reference.step(crowd, dt, state));
        stepped.map(|()| true).map_err(|error| Finding::refused("step", &error))
    }

    fn make_up_commands(&mut self, frame: u64, report: &mut Report) -> Result<(), Finding> {
        let Some(Made { kinds, pace, .. }) = &self.setup.made else { return Ok(()) };
        let mut orders: Vec<Kind> = Vec::new();
        if frame == 0 {
            orders.push(|caller| caller.spawn(caller.size));
            orders.extend((0..3 * kinds.len()).map(|_| self.random.pick(kinds)));
        } else if self.random.chance(*pace) {
            orders.push(|caller| caller.write_back());
            orders.extend(self.random.chance(0.2).then_some::<Kind>(|caller| caller.round_up()));
            orders.extend((0..self.random.below(1 + kinds.len().min(4))).map(|_| self.random.pick(kinds)));
        }
        orders.into_iter().try_for_each(|kind| self.give(kind, report))
    }

    /// Makes up a command, and gives it to every crowd.
    fn give(&mut self, kind: Kind, report: &mut Report) -> Result<(), Finding> {
        let Some(Made { bank, middle, shape, .. }) = &self.setup.made else { return Ok(()) };
        let crowd = self.first.crowd_mut();
        let order: Order = kind(&mut Caller {
            random: &mut self.random,
            crowd,
            middle: *middle,
            size: shape.size,
            spacing: shape.spacing,
        });
        if order.keys.is_empty() {
            return Ok(());
        }
        let give = |crowd: &mut Crowd| {
            order.give(crowd, &setup::ids(crowd, &order.agents), &setup::ids(crowd, &order.partners), bank)
        };
        let ids: Vec<AgentId> = setup::ids(crowd, &order.agents);
        let is_watched = order.doubtful && self.refusing.chance(self.setup.refusals);
        let hash = is_watched.then(|| crowd.hash());
        let pending = Pending::new(&self.reference, crowd, order.word, &ids);
        // One that panics is part of what shows the violation.
        let logged = self.log.as_mut().map(|log| {
            let lengths = (log.groups.len(), log.commands.len());
            log.add(&order, self.time);
            lengths
        });
        let result = give(crowd);
        match &result {
            Ok(()) => pending.check(&mut self.reference, crowd, order.word, &order.keys, &mut report.tally)?,
            Err(error) if !order.doubtful => return Err(Finding::refused(order.word, error)),
            Err(_) => {
                hash.map_or(Ok(()), |hash| check_unchanged(crowd, order.word, hash))?;
                if let Some((log, (groups, commands))) = self.log.as_mut().zip(logged) {
                    log.groups.truncate(groups);
                    log.commands.truncate(commands);
                }
            }
        }
        for twin in &mut self.twins {
            twin.note(order.word, &ids);
            let is_accepted = give(twin.host.crowd_mut()).is_ok();
            if is_accepted != result.is_ok() && !twin.may_differ() {
                return Err(Finding::of_crowd(twin.way, "accepted", result.is_ok(), is_accepted).after(order.word));
            }
        }
        report.commands += 1;
        Ok(())
    }

    fn refuse(&mut self) -> Result<(), Finding> {
        let crowd = self.first.crowd_mut();
        let hash = crowd.hash();
        match refusals::attempt(&mut self.refusing, crowd) {
            (name, Ok(())) => Err(Finding::of_crowd("refusal", "accepted", false, true).after(name)),
            (name, Err(_)) => check_unchanged(crowd, name, hash),
        }
    }
}

fn check_unchanged(crowd: &Crowd, command: &str, hash: u64) -> Result<(), Finding> {
    let [before, after] = [hash, crowd.hash()].map(|hash| format!("{hash:016x}"));
    if before == after { Ok(()) } else { Err(Finding::of_crowd("refusal", "hash", before, after).after(command)) }
}

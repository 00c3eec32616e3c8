//! `rootstep run`: steps a crowd, records it, and reports its speed, distance and state hash.

mod args;
mod expectations;
mod odometer;
mod report;
mod treadmill;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub(super) use self::args::{Args, ScenarioFlags, is_scenario, read_input};
use self::expectations::Expectations;
use self::odometer::Odometer;
use self::report::Report;
use self::treadmill::TreadmillWatch;
use super::file_kind::FileKind;
use super::interrupt::Interrupt;
use super::{Outcome, console, paths, replay_figures};
use crate::bank::Bank;
use crate::error::Result;
use crate::export::ModelFiles;
use crate::output::Output;
use crate::record::{EventLog, Frame, Header, LimbMeter, Recorder};
use crate::scenario::Simulation;
use crate::snapshot::Snapshot;

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    check_paths(args, &args.inputs)?;
    let Setup { title, mut simulation, sources, skeletons } = set_up(args)?;
    let interrupt = Interrupt::catch();
    let mut files = Files::create(args, &title, &simulation, sources, skeletons)?;
    let tally = play(&mut simulation, &mut files, &interrupt)?;
    let events_lost = files.events.as_ref().map(EventLog::lost);
    let report = Report::new(title, &simulation, &tally, events_lost);
    if let Some(lost @ 1..) = events_lost {
        console::warn(format_args!(
            "{} found no room in the buffer; shorten dt, or set `events` under [outputs] in a scenario",
            console::counted(lost, "event")
        ));
    }
    files.commit(&simulation)?;
    if args.json { console::print_json(&report) } else { console::print(&report) }?;
    if !tally.expectations.report() {
        return Ok(Outcome::Failed);
    }
    if simulation.frames_left() == 0 {
        return Ok(Outcome::Success);
    }
    console::note(format_args!("interrupted at frame {}; the files hold the run up to there", simulation.frame()));
    Ok(Outcome::Interrupted)
}

fn check_paths(args: &Args, inputs: &[PathBuf]) -> Result<()> {
    let mut outputs = args.recording.paths()?;
    outputs.extend(args.events.as_deref().map(|path| (path, FileKind::Unread)));
    // Only the next snapshot may take the place of the one that is resumed.
    paths::check_outputs(&outputs, args.resume.as_deref().as_slice())?;
    outputs.extend(args.save.as_deref().map(|path| (path, FileKind::Snapshot)));
    paths::check_outputs(&outputs, &inputs.iter().map(PathBuf::as_path).collect::<Vec<&Path>>())
}

/// A run at its first frame.
struct Setup {
    title: String,
    simulation: Simulation,
    /// The files that were read for it.
    sources: Vec<PathBuf>,
    /// For its replay.
    skeletons: Option<Bank>,
}

fn set_up(args: &Args) -> Result<Setup> {
    let snapshot = args.resume.as_ref().map(Snapshot::read).transpose()?;
    let scenario = args.scenario(snapshot.as_ref())?;
    check_paths(args, &scenario.sources)?;
    let mut simulation = match snapshot.zip(args.resume.as_ref()) {
        Some((snapshot, path)) => {
            scenario.resume(&snapshot, args.options()).map_err(|error| error.at(path.display()))?
        }
        None => scenario.start(args.options())?,
    };
    if args.events.is_some() && !scenario.has_events() {
        let capacity = EventLog::capacity(simulation.own_agents());
        let crowd = simulation.crowd_mut();
        crowd.set_options(crowd.options().events(capacity))?;
    }
    let read_skeletons =
        || replay_figures::read(&args.inputs, &scenario.sources, &args.clips, simulation.crowd().bank());
    let skeletons = args.recording.has_replay().then(read_skeletons).flatten();
    Ok(Setup { title: scenario.name, simulation, sources: scenario.sources, skeletons })
}

/// What was measured along the way.
struct Tally {
    frames: u64,
    seconds: f64,
    agent_steps: u64,
    /// In the crowd's steps alone.
    stepping: Duration,
    /// In the scenario's commands.
    commanding: Duration,
    odometer: Odometer,
    limbs: LimbMeter,
    expectations: Expectations,
}

fn play(simulation: &mut Simulation, files: &mut Files, interrupt: &Interrupt) -> Result<Tally> {
    let odometer = Odometer::new(simulation.crowd());
    let mut tally = Tally {
        frames: 0,
        seconds: 0.0,
        agent_steps: 0,
        stepping: Duration::ZERO,
        commanding: Duration::ZERO,
        odometer,
        limbs: LimbMeter::new(simulation.total_agents()),
        expectations: Expectations::default(),
    };
    let mut treadmill = TreadmillWatch::default();
    let (bar, start) = (console::progress(simulation.frames_left(), "frames"), simulation.time());
    loop {
        let last = simulation.frames_left() == 0 || interrupt.asked();
        files.record(Frame { number: simulation.frame(), time: simulation.time(), last }, simulation)?;
        tally.limbs.watch(simulation.crowd());
        treadmill.watch(simulation.crowd());
        tally.expectations.check(simulation);
        if last {
            tally.expectations.finish(simulation, start);
            return Ok(Tally { seconds: simulation.time() - start, ..tally });
        }
        let frame_began = Instant::now();
        simulation.step_with(|crowd, dt| {
            tally.commanding += frame_began.elapsed();
            tally.odometer.before_step(crowd);
            let began = Instant::now();
            crowd.step(dt)?;
            tally.stepping += began.elapsed();
            tally.odometer.after_step(crowd);
            tally.agent_steps += crowd.len() as u64;
            Ok(())
        })?;
        tally.frames += 1;
        bar.inc(1);
    }
}

/// Everything that the run writes.
struct Files {
    recorder: Recorder,
    events: Option<EventLog>,
    snapshot: Option<Output>,
}

impl Files {
    fn create(
        args: &Args,
        title: &str,
        simulation: &Simulation,
        sources: Vec<PathBuf>,
        skeletons: Option<Bank>,
    ) -> Result<Self> {
        // Pictures get passed on, and should not say where their maker keeps files.
        let title = title.rsplit(std::path::is_separator).find(|part| !part.is_empty()).unwrap_or(title);
        let mut header = Header::new(title, simulation.crowd(), simulation.dt_list(), simulation.total_agents());
        (header.extras.offsets, header.targets) = (simulation.has_offsets(), simulation.targets());
        header.skeletons = skeletons;
        let [_, shards] = simulation.shard();
        header.frames_per_agent = (simulation.frames_left() as f64 + 1.0) / shards as f64;
        header.model_files = ModelFiles { opened: sources, outside_buffers: args.clips.outside_buffers };
        Ok(Self {
            recorder: args.recording.create(header)?,
            events: args.events.as_deref().map(|path| EventLog::create(path, simulation.crowd().bank())).transpose()?,
            snapshot: args.save.as_deref().map(Output::create).transpose()?,
        })
    }

    fn record(&mut self, frame: Frame, simulation: &Simulation) -> Result<()> {
        self.events.iter_mut().try_for_each(|events| events.record(frame, simulation.crowd()))?;
        self.recorder.record(frame, simulation.crowd())
    }

    /// Replaces no old file until every new one has been written out.
    fn commit(self, simulation: &Simulation) -> Result<()> {
        let mut outputs = self.recorder.finish()?;
        outputs.extend(self.events.map(EventLog::finish).transpose()?);
        if let Some(mut out) = self.snapshot {
            out.write(&simulation.snapshot()?.try_to_bytes()?)?;
            outputs.push(out);
        }
        outputs.into_iter().try_for_each(Output::commit)
    }
}

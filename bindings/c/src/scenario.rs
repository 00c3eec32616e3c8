//! Built-in scenes and scenario files: crowds that come with their own agents, world and commands.

use std::ffi::c_char;
use std::iter::once;

use rootstep::{Scenario, Simulation};

use crate::crowd::{RootstepCrowd, RootstepOptions, read_options};
use crate::handles::Handle;
use crate::pointers::{self, Growing, fill, give, given, settings, text};
use crate::snapshot::RootstepSnapshot;
use crate::status::{Result, RootstepStatus, call, invalid};
use crate::step::Owner;

/// What to run: either a scene or a file. Null leaves the others as that has them.
#[repr(C)]
pub struct RootstepScenario {
    /// A built-in scene's name, such as "plain" or "city".
    pub scene: *const c_char,
    /// A scenario file.
    pub path: *const c_char,
    /// How many agents there are, in all shards together.
    pub agents: *const u64,
    /// The seed of every random choice.
    pub seed: *const u64,
    /// How many frames it lasts.
    pub frames: *const u64,
    /// How long it lasts, in place of `frames`.
    pub seconds: *const f64,
    /// The seconds in each frame.
    pub dt: *const f64,
    /// Two numbers: which part to run, from 0, and of how many.
    pub shard: *const u64,
    /// A snapshot from rootstep_scenario_snapshot() to go on from, or the null handle.
    pub resume: RootstepSnapshot,
}

impl Growing for RootstepScenario {}

impl RootstepScenario {
    unsafe fn build(&self) -> Result<Scenario> {
        let mut scenario = match (self.scene.is_null(), self.path.is_null()) {
            (false, true) => Scenario::scene(text("scene", self.scene)?.parse()?),
            (true, false) => Scenario::read(pointers::path(self.path)?)?,
            _ => return Err(invalid("a scenario needs either `scene` or `path`")),
        };
        scenario = given("agents", self.agents)?.into_iter().fold(scenario, Scenario::agents);
        scenario = given("seed", self.seed)?.into_iter().fold(scenario, Scenario::seed);
        scenario = given("frames", self.frames)?.into_iter().fold(scenario, Scenario::frames);
        scenario = given("seconds", self.seconds)?.into_iter().fold(scenario, Scenario::seconds);
        scenario = given("dt", self.dt)?.into_iter().fold(scenario, |scenario, dt| scenario.dt(&[dt]));
        let shard = given::<[u64; 2]>("shard", self.shard.cast())?;
        Ok(shard.into_iter().fold(scenario, |scenario, [index, count]| scenario.shard(index, count)))
    }
}

/// A scenario's crowd at its first frame. It is a crowd like any other, which rootstep_scenario_step() can also step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_scenario_start(
    scenario: *const RootstepScenario,
    scenario_size: usize,
    options: *const RootstepOptions,
    size: usize,
    crowd: *mut RootstepCrowd,
) -> RootstepStatus {
    let start = || {
        let (given, options) = (settings("scenario", scenario, scenario_size)?, read_options(options, size)?);
        let simulation = match (given.build()?, given.resume) {
            (scenario, RootstepSnapshot { id: 0 }) => scenario.start(options)?,
            (scenario, snapshot) => snapshot.read(|snapshot| Ok(scenario.resume(snapshot, options)?))?,
        };
        Ok(RootstepCrowd::issue(Owner::Scenario(simulation.into()).into()))
    };
    call(|| give("crowd", crowd, start))
}

impl RootstepCrowd {
    fn simulate<T>(self, work: impl FnOnce(&mut Simulation) -> rootstep::Result<T>) -> Result<T> {
        self.write(|stepper| match stepper.owner_mut()? {
            Owner::Scenario(simulation) => Ok(work(simulation)?),
            Owner::Host(_) => Err(invalid("the crowd is not a scenario's")),
        })
    }
}

/// Gives the scenario's commands that are due, and steps one frame. It may go on past the scenario's end.
#[unsafe(no_mangle)]
pub extern "C" fn rootstep_scenario_step(crowd: RootstepCrowd) -> RootstepStatus {
    call(|| crowd.simulate(Simulation::step))
}

/// Steps to the scenario's end.
#[unsafe(no_mangle)]
pub extern "C" fn rootstep_scenario_run(crowd: RootstepCrowd) -> RootstepStatus {
    call(|| crowd.simulate(|simulation| simulation.run().map(|_| ())))
}

/// How far a scenario has come.
#[repr(C)]
pub struct RootstepProgress {
    /// How many steps have been taken.
    pub frame: u64,
    /// How many there are to its end.
    pub frames_left: u64,
    /// Seconds since it began.
    pub time: f64,
}

impl Growing for RootstepProgress {}

/// Says how far a scenario has come.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_scenario_progress(
    crowd: RootstepCrowd,
    progress: *mut RootstepProgress,
    size: usize,
) -> RootstepStatus {
    let read = |run: &mut Simulation| {
        Ok(RootstepProgress { frame: run.frame(), frames_left: run.frames_left(), time: run.time() })
    };
    call(|| fill("progress", progress, size, once(crowd.simulate(read)?)))
}

/// A snapshot that also holds the scenario's frame, to resume from.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_scenario_snapshot(
    crowd: RootstepCrowd,
    snapshot: *mut RootstepSnapshot,
) -> RootstepStatus {
    call(|| give("snapshot", snapshot, || crowd.simulate(|run| run.snapshot()).map(RootstepSnapshot::issue)))
}

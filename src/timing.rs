//! Recording which thread was in which stage when. Without a recorder, a stage pays one untaken branch.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use crate::crowd::Crowd;
use crate::error::{Error, ErrorKind, Result};
use crate::feature::{Stage, Timer};
use crate::scenario::Simulation;

/// The name of the time that a scenario's commands take.
pub(crate) const COMMANDS: &str = "commands";
/// The name of the time in a step when no chunk is running.
pub(crate) const OTHER: &str = "other";

impl Crowd {
    /// As [`Crowd::step`], to the same bits, and gives the wall time of each stage that ran.
    ///
    /// The names are those that `rootstep bench` prints, and later versions may divide a step differently. The last is
    /// `other`: starting the step, waking threads and finishing it. Threads overlap, so the stages share out the time in
    /// which any was at work. The timer slows the step and allocates; its cost is left out of the times.
    ///
    /// ```
    /// use rootstep::{Bank, Crowd, Play, Spawn};
    ///
    /// let bank = Bank::builtin();
    /// let mut crowd = Crowd::new(bank.clone());
    /// let ids = crowd.spawn(vec![Spawn::new(bank.find("walk")?); 1000])?.to_vec();
    /// crowd.play(&ids, &[Play::new(bank.find("run")?).fade(0.25)])?;
    /// let stages = crowd.step_timed(1.0 / 60.0)?;
    /// assert!(stages.iter().any(|&(name, _)| name == "mix"));
    /// # Ok::<(), rootstep::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Crowd::step`], and on `wasm32-unknown-unknown`, which has no clock.
    pub fn step_timed(&mut self, dt: f64) -> Result<Vec<(&'static str, Duration)>> {
        let mut stages = Recording::of_step(self, dt)?.durations();
        stages.retain(|&(name, _)| name != COMMANDS);
        Ok(stages)
    }
}

impl Simulation {
    /// As [`Simulation::step`], and gives the wall time of `commands` and then that of each stage, as
    /// [`Crowd::step_timed`] does.
    pub fn step_timed(&mut self) -> Result<Vec<(&'static str, Duration)>> {
        Ok(Recording::of_frame(self)?.durations())
    }
}

/// A frame that was timed. Times are nanoseconds since the first recording.
#[derive(Debug)]
pub(crate) struct Recording {
    pub(crate) start: u64,
    /// When the commands ended and the step began.
    pub(crate) step: u64,
    pub(crate) end: u64,
    /// In order of their starts.
    pub(crate) chunks: Vec<Chunk>,
}

/// A run of blocks on one thread.
#[derive(Clone, Debug, Default)]
pub(crate) struct Chunk {
    /// 0 for the thread that called the step, and from 1 for a pool's.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub thread: usize,
    pub start: u64,
    pub end: u64,
    /// Each stage, and when it ended.
    pub laps: Vec<(Stage, u64)>,
}

impl Chunk {
    /// Each stage, with its start and end.
    pub(crate) fn spans(&self) -> impl Iterator<Item = (Stage, u64, u64)> {
        self.laps.iter().scan(self.start, |start, &(stage, end)| Some((stage, std::mem::replace(start, end), end)))
    }
}

/// A stage as reports spell it.
pub(crate) fn name(stage: Stage) -> &'static str {
    match stage {
        Stage::Decide => "decide",
        Stage::Plain => "plain",
        Stage::Schedule => "schedule",
        Stage::Advance => "advance",
        Stage::Events => "events",
        Stage::Extract => "extract",
        Stage::Mix => "mix",
        Stage::Warp => "warp",
        Stage::Apply => "apply",
        Stage::Walls => "walls",
        Stage::Terrain => "terrain",
        Stage::Offset => "offset",
        Stage::Ground => "ground",
        Stage::Attach => "attach",
    }
}

fn check_clock() -> Result<()> {
    if cfg!(all(target_family = "wasm", target_os = "unknown")) {
        return Err(Error::new(ErrorKind::Unsupported, "this target has no clock to time a step with"));
    }
    Ok(())
}

fn now() -> u64 {
    static EPOCH: OnceLock<Instant> = OnceLock::new();
    EPOCH.get_or_init(Instant::now).elapsed().as_nanos() as u64
}

thread_local! {
    static OPEN: RefCell<Chunk> = RefCell::default();
}

#[derive(Default)]
struct Recorder(Mutex<Vec<Chunk>>);

impl Recorder {
    fn take(&self) -> Vec<Chunk> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Timer for Recorder {
    fn begin_chunk(&self) {
        OPEN.with_borrow_mut(|chunk| {
            chunk.laps.clear();
            chunk.thread = rayon::current_thread_index().map_or(0, |index| index + 1);
            chunk.start = now();
        });
    }

    fn lap(&self, stage: Stage) {
        OPEN.with_borrow_mut(|chunk| chunk.laps.push((stage, now())));
    }

    fn end_chunk(&self) {
        let end = now();
        let chunk = OPEN.with_borrow(|chunk| Chunk { end, ..chunk.clone() });
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(chunk);
    }
}

/// The nanoseconds that recording adds to each lap.
fn lap_cost() -> f64 {
    static COST: OnceLock<f64> = OnceLock::new();
    *COST.get_or_init(|| {
        let recorder = Recorder::default();
        recorder.begin_chunk();
        (0..1000).for_each(|_| recorder.lap(Stage::Schedule));
        let mut laps: Vec<_> = OPEN.with_borrow(|chunk| chunk.spans().map(|(_, from, to)| to - from).collect());
        laps.sort_unstable();
        laps[laps.len() / 2] as f64
    })
}

impl Recording {
    /// Steps with a recorder, and takes the recorder off again.
    fn of_step(crowd: &mut Crowd, dt: f64) -> Result<Self> {
        check_clock()?;
        let recorder = Arc::new(Recorder::default());
        crowd.timer = Some(recorder.clone());
        let step = now();
        let stepped = crowd.step(dt);
        let end = now();
        crowd.timer = None;
        stepped?;
        let mut chunks = recorder.take();
        chunks.sort_by_key(|chunk| chunk.start);
        Ok(Self { start: step, step, end, chunks })
    }

    /// Runs a simulation's next frame, commands included.
    pub(crate) fn of_frame(simulation: &mut Simulation) -> Result<Self> {
        check_clock()?;
        let start = now();
        Ok(Self { start, ..simulation.step_with(Self::of_step)? })
    }

    fn durations(&self) -> Vec<(&'static str, Duration)> {
        self.stages().into_iter().map(|(name, time)| (name, Duration::from_nanos(time as u64))).collect()
    }

    /// Nanoseconds of wall time in the commands, in each stage that ran, and in the rest of the step.
    pub(crate) fn stages(&self) -> Vec<(&'static str, f64)> {
        self.stages_less(lap_cost())
    }

    /// Threads overlap, so the time in which any was at work is shared out among the stages.
    fn stages_less(&self, lap_cost: f64) -> Vec<(&'static str, f64)> {
        let (mut totals, mut worked, mut covered, mut reached) = (BTreeMap::new(), 0, 0, self.step);
        for chunk in &self.chunks {
            worked += chunk.end - chunk.start;
            covered += chunk.end.saturating_sub(reached.max(chunk.start));
            reached = reached.max(chunk.end);
            for (stage, start, end) in chunk.spans() {
                totals.entry(stage as usize).or_insert((stage, 0.0)).1 += (end - start) as f64 - lap_cost;
            }
        }
        let share = covered as f64 / worked.max(1) as f64;
        let mut stages = vec![(COMMANDS, (self.step - self.start) as f64)];
        stages.extend(totals.into_values().map(|(stage, total)| (name(stage), total.max(0.0) * share)));
        stages.push((OTHER, (self.end - self.step).saturating_sub(covered) as f64));
        stages
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Options, Scenario, Scene};

    #[test]
    fn overlapping_threads_share_the_wall_time() {
        let chunks = vec![
            Chunk { thread: 1, start: 110, end: 210, laps: vec![(Stage::Mix, 150), (Stage::Advance, 210)] },
            Chunk { thread: 2, start: 130, end: 190, laps: vec![(Stage::Mix, 190)] },
        ];
        // 160 ns of work took 100 ns, and each lap cost 4 ns to record.
        let expected = [(COMMANDS, 100.0), ("advance", 35.0), ("mix", 57.5), (OTHER, 30.0)];
        let stages = Recording { start: 0, step: 100, end: 230, chunks }.stages_less(4.0);
        assert_eq!(stages, expected);
    }

    #[test]
    fn recording_changes_no_agent_and_leaves_no_timer() {
        let scenario = Scenario::scene(Scene::City).agents(700).frames(1);
        let mut recorded = scenario.start(Options::new().threads(2).chunk(256)).unwrap();
        assert!(Recording::of_frame(&mut recorded).unwrap().chunks.len() >= 3);
        assert!(recorded.crowd().timer.is_none());
        assert_eq!(recorded.crowd().hash(), scenario.start(Options::new()).unwrap().run().unwrap().hash());
    }
}

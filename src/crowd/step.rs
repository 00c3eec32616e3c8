//! The step: on rayon's threads, or in chunks on the host's.

use std::fmt;
use std::mem::ManuallyDrop;

use super::Crowd;
use super::events::EventBuffer;
use super::families::Families;
use super::options::{Threads, callers_pool_runs};
use super::work::StepBlocks;
use crate::bank::Bank;
use crate::error::Result;
use crate::feature::{Blocks, Context, Store, Timer};
use crate::locomotion::Gaits;
use crate::range::{self, MAX_SECONDS};
use crate::simd::Detected;
use crate::store::Slots;
use crate::world::World;

/// What every chunk of a step needs.
#[derive(Clone, Copy)]
pub(super) struct Shared<'a> {
    pub backend: Detected,
    pub bank: &'a Bank,
    pub world: &'a World,
    pub gaits: Option<&'a Gaits>,
    pub events: &'a EventBuffer,
    pub timer: Option<&'a dyn Timer>,
    pub dt: f64,
    pub is_coarse: bool,
    pub agents: usize,
}

impl Shared<'_> {
    /// Runs `work` with this thread's context.
    pub(super) fn enter(&self, work: impl FnOnce(Context<'_>)) {
        self.timer.inspect(|timer| timer.begin_chunk());
        self.events.collect(|events| {
            let Self { bank, world, dt, is_coarse, agents, timer, .. } = *self;
            work(Context { bank: bank.tables(), world, dt, is_coarse, agents, events, timer });
        });
        self.timer.inspect(|timer| timer.end_chunk());
    }
}

/// A share of a [`Step`], which any thread can run.
#[must_use = "a chunk that is not run is left to `Step::finish`"]
pub struct Chunk<'a> {
    blocks: Blocks<'a>,
    shared: Shared<'a>,
}

impl Chunk<'_> {
    /// Steps its agents.
    pub fn run(self) {
        let Shared { backend, bank, gaits, .. } = self.shared;
        self.shared.enter(|context| backend.run(StepBlocks { blocks: self.blocks, context, bank, gaits }));
    }

    fn take(&mut self, blocks: usize) -> Self {
        Self { blocks: self.blocks.take(blocks), shared: self.shared }
    }

    /// Halves itself down to chunks of `size` blocks. Unlike a parallel iterator, this needs no list of them.
    fn run_in_parallel(mut self, size: usize) {
        match self.blocks.count().div_ceil(size) {
            0 | 1 => self.run(),
            chunks => {
                let front = self.take(chunks / 2 * size);
                rayon::join(|| front.run_in_parallel(size), || self.run_in_parallel(size));
            }
        }
    }
}

/// A step that the host's own threads carry out. [`Crowd::begin`] starts one.
///
/// ```
/// # let bank = rootstep::Bank::builtin();
/// # let mut crowd = rootstep::Crowd::new(bank.clone());
/// # crowd.spawn(vec![rootstep::Spawn::new(bank.find("walk")?); 10_000])?;
/// let mut step = crowd.begin(1.0 / 60.0)?;
/// std::thread::scope(|scope| {
///     for chunk in step.chunks() {
///         scope.spawn(|| chunk.run());
///     }
/// });
/// step.finish();
/// # Ok::<(), rootstep::Error>(())
/// ```
#[must_use = "dropping a step finishes it on this thread"]
pub struct Step<'a> {
    crowd: &'a mut Crowd,
    dt: f64,
}

impl Step<'_> {
    /// The chunks, which may be run in any order. No agent is stepped twice, however often this is called.
    pub fn chunks(&mut self) -> impl ExactSizeIterator<Item = Chunk<'_>> + Send {
        let size = self.crowd.options.blocks_per_chunk();
        let mut whole = self.whole();
        (0..whole.blocks.count().div_ceil(size)).map(move |_| whole.take(size))
    }

    /// Runs any chunk that has not been run, then moves attached agents and sorts the events.
    ///
    /// So does dropping it, unless the thread is panicking: a second panic would abort the process.
    pub fn finish(self) {
        ManuallyDrop::new(self).run_the_rest();
    }

    fn run_the_rest(&mut self) {
        if self.crowd.store.statuses.iter().any(|status| !status.stepped) {
            self.whole().run();
        }
        if self.crowd.families.have_work() {
            let (shared, store, families, slots) = self.parts();
            shared.enter(|context| families.finish(store, slots, &shared, context));
        }
        self.crowd.events.finish();
    }

    fn parts(&mut self) -> (Shared<'_>, &mut Store, &Families, &Slots) {
        let Crowd { backend, bank, world, events, timer, store, gaits, families, slots, options, .. } = self.crowd;
        let shared = Shared {
            backend: *backend,
            bank,
            world,
            gaits: gaits.as_deref(),
            events,
            timer: timer.as_deref(),
            dt: self.dt,
            is_coarse: options.coarse,
            agents: store.len(),
        };
        (shared, store, families, slots)
    }

    fn whole(&mut self) -> Chunk<'_> {
        let (shared, store, ..) = self.parts();
        Chunk { blocks: store.blocks(), shared }
    }
}

impl Drop for Step<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.run_the_rest();
        }
    }
}

impl Crowd {
    /// Moves every agent on by `dt` seconds, which may be zero or many loops long. Its stages allocate nothing.
    pub fn step(&mut self, dt: f64) -> Result<()> {
        let (options, threads) = (self.options, self.threads.clone());
        let mut step = self.begin(dt)?;
        let (whole, size) = (step.whole(), options.blocks_per_chunk());
        match threads {
            Threads::Callers if options.is_parallel(whole.blocks.count()) && callers_pool_runs() => {
                whole.run_in_parallel(size)
            }
            Threads::Own(pool) if options.is_parallel(whole.blocks.count()) => {
                pool.install(|| whole.run_in_parallel(size))
            }
            _ => whole.run(),
        }
        step.finish();
        Ok(())
    }

    /// Starts a step of `dt` seconds for the host's own threads to run. The result is the same as [`Crowd::step`]'s.
    pub fn begin(&mut self, dt: f64) -> Result<Step<'_>> {
        let dt = range::flushed(range::between("dt", dt, 0.0, MAX_SECONDS)?);
        self.begin_families();
        self.events.clear();
        for status in &mut self.store.statuses {
            status.stepped = false;
            status.events_raised = 0;
        }
        Ok(Step { crowd: self, dt })
    }
}

impl fmt::Debug for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Step({} s)", self.dt)
    }
}

impl fmt::Debug for Chunk<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Chunk({} blocks)", self.blocks.count())
    }
}

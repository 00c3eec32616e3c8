//! Running the step's stages over blocks, on the crowd's back end.

use bytemuck::Zeroable;

use super::Crowd;
use crate::bank::Bank;
use crate::feature::{Block, Blocks, Context, Stage, Store, Substep};
use crate::figure::plant_feet;
use crate::locomotion::{self, Gaits};
use crate::simd::{Detected, Kernel, Lanes, finish_streaming};
use crate::step::{self, Cause, Decide, Scratch};
use crate::store::{BLOCK, Mask};

/// Steps every agent of some blocks, except followers that wait for their drivers.
pub(super) struct StepBlocks<'a, 'b> {
    pub blocks: Blocks<'a>,
    pub context: Context<'b>,
    pub bank: &'b Bank,
    pub gaits: Option<&'b Gaits>,
}

impl Kernel for StepBlocks<'_, '_> {
    type Output = ();

    fn run<L: Lanes>(mut self) {
        let context = &self.context;
        let scratch = &mut Scratch::zeroed();
        let decide = self.gaits.map(|gaits| decider::<L>(context, gaits));
        for index in 0..self.blocks.count() {
            let mut block = self.blocks.get(index);
            if !std::mem::replace(&mut block.status.stepped, true) {
                step::step_block::<L>(scratch, &mut block, context, decide.as_ref().map(|decide| decide as Decide<'_>));
                if block.features.left_foot.used().is_some() {
                    plant_feet::<L>(&mut block, self.bank, context);
                    context.lap(Stage::Ground);
                }
            }
        }
        finish_streaming();
    }
}

fn decider<L: Lanes>(context: &Context<'_>, gaits: &Gaits) -> impl Fn(&mut Block<'_>, &Substep) {
    move |block, substep| locomotion::decide::<L>(block, context, gaits, substep)
}

/// What to do with some agents of a block.
#[derive(Clone, Copy)]
pub(super) enum Task<'a> {
    /// With the gaits to decide by, if any.
    Step(Option<&'a Gaits>),
    Ground,
    Push(Cause),
}

/// Runs tasks for some agents of a block at a time, on the calling thread.
pub(super) struct Runner<'a> {
    pub backend: Detected,
    pub context: Context<'a>,
    pub scratch: &'a mut Scratch,
}

impl Runner<'_> {
    pub(super) fn run(&mut self, store: &mut Store, block: usize, agents: Mask, task: Task<'_>) {
        if agents.any() {
            let block = store.block(block);
            self.backend.run(Job { scratch: self.scratch, block, context: &self.context, agents, task });
        }
    }
}

struct Job<'a, 'b> {
    scratch: &'a mut Scratch,
    block: Block<'a>,
    context: &'a Context<'b>,
    agents: Mask,
    task: Task<'a>,
}

impl Kernel for Job<'_, '_> {
    type Output = ();

    fn run<L: Lanes>(self) {
        let Self { scratch, mut block, context, agents, task } = self;
        match task {
            Task::Step(gaits) => {
                let decide = gaits.map(|gaits| decider::<L>(context, gaits));
                step::step::<L>(
                    scratch,
                    &mut block,
                    context,
                    agents,
                    decide.as_ref().map(|decide| decide as Decide<'_>),
                );
            }
            Task::Ground => step::write_poses::<L>(scratch, &mut block, context, agents),
            Task::Push(cause) => step::push::<L>(scratch, &mut block, context, agents, cause),
        }
    }
}

impl Crowd {
    /// Runs a task for a command, so with no time passing and no events.
    pub(super) fn run_now(&mut self, scratch: &mut Scratch, block: usize, agents: Mask, task: Task<'_>) {
        let context = Context {
            bank: self.bank.tables(),
            world: &self.world,
            dt: 0.0,
            is_coarse: false,
            agents: self.store.len(),
            events: None,
            timer: None,
        };
        Runner { backend: self.backend, context, scratch }.run(&mut self.store, block, agents, task);
    }

    /// Brings the poses of some rows up to date.
    pub(crate) fn ground(&mut self, rows: impl IntoIterator<Item = usize>) {
        let mut rows = rows.into_iter().peekable();
        if self.store.columns.poses.is_none() || rows.peek().is_none() {
            return;
        }
        let scratch = &mut Scratch::zeroed();
        while let Some(block) = rows.peek().map(|row| row / BLOCK) {
            let mut agents = Mask::NONE;
            while let Some(row) = rows.next_if(|row| row / BLOCK == block) {
                agents.set(row % BLOCK, true);
            }
            self.run_now(scratch, block, agents, Task::Ground);
        }
    }
}

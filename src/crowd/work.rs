//! Running the kernels over blocks, on the crowd's back end.

use super::Crowd;
use crate::kernel::general::{Cause, Scratch};
use crate::kernel::{Context, Push, direct, parts};
use crate::locomotion::{self, Gaits};
use crate::simd::{Kernel, Lanes};
use crate::store::{BLOCK, Block, Blocks, Mask};

/// Steps every agent of some blocks, except followers that wait for their drivers.
pub(super) struct StepBlocks<'a, 'b> {
    pub blocks: Blocks<'a>,
    pub context: Context<'b>,
    pub gaits: Option<&'b Gaits>,
}

impl Kernel for StepBlocks<'_, '_> {
    type Output = ();

    fn run<L: Lanes>(mut self) {
        let (context, mut direct, mut general) = (&self.context, direct::Scratch::<L>::new(), None);
        let in_parts = parts(context.dt) > 1;
        for index in 0..self.blocks.count() {
            let mut block = self.blocks.get(index);
            if std::mem::replace(&mut block.side.stepped, true) {
                continue;
            }
            let steered = block.side.steer.mask() & !block.side.locked;
            let gaits = self.gaits.filter(|_| !steered.is_empty());
            if let Some(gaits) = gaits.filter(|_| !in_parts) {
                locomotion::decide::<L>(&mut block, context, gaits, steered);
            }
            let mut left = direct.step(&mut block, context) & !block.side.locked;
            if let Some(gaits) = gaits.filter(|_| in_parts) {
                let general = general.get_or_insert_with(Scratch::<L>::new);
                locomotion::step_in_parts(general, &mut block, context, gaits, steered);
                left = left & !steered;
            }
            if !left.is_empty() {
                general.get_or_insert_with(Scratch::<L>::new).step(&mut block, context, left);
            }
        }
    }
}

/// What to do with some agents of a block.
#[derive(Clone, Copy)]
pub(super) enum Task<'a> {
    Step,
    Ground,
    Push(&'a Push, Cause),
}

/// One task for some agents of one block.
pub(super) struct Job<'a, 'b> {
    pub block: Block<'a>,
    pub context: Context<'b>,
    pub mask: Mask,
    pub task: Task<'b>,
}

impl Kernel for Job<'_, '_> {
    type Output = ();

    fn run<L: Lanes>(mut self) {
        let (block, context) = (&mut self.block, &self.context);
        match self.task {
            Task::Step => Scratch::<L>::new().step(block, context, self.mask),
            Task::Ground => Scratch::<L>::new().ground(block, context, self.mask),
            // A command often moves one agent of a block, and clearing a whole batch would cost more than moving it.
            Task::Push(push, cause) => Scratch::<L, 1>::new().push(block, context, self.mask, push, cause),
        }
    }
}

impl Crowd {
    /// Runs a task for a command, so with no time passing and no events.
    pub(super) fn run_now(&mut self, block: usize, mask: Mask, task: Task<'_>) {
        let context = Context {
            bank: self.bank.tables(),
            world: &self.world,
            dt: 0.0,
            agents: self.store.len(),
            events: None,
            timer: None,
        };
        self.backend.run(Job { block: self.store.block(block), context, mask, task });
    }

    /// Brings the poses of some rows up to date.
    pub(super) fn ground(&mut self, rows: impl IntoIterator<Item = usize>) {
        if self.store.columns.poses.is_none() {
            return;
        }
        let mut rows = rows.into_iter().peekable();
        while let Some(block) = rows.peek().map(|row| row / BLOCK) {
            let mut mask = Mask::default();
            while let Some(row) = rows.next_if(|row| row / BLOCK == block) {
                mask.set(row % BLOCK, true);
            }
            self.run_now(block, mask, Task::Ground);
        }
    }
}

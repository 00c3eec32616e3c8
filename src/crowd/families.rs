//! Finishing a step for attached agents, drivers first.
//!
//! Drivers and most followers have been stepped in their own blocks by then. What is left depends on more than one
//! agent: followers that keep a driver's phase, owners that a follower moves, and where each follower ends up.

use bytemuck::Zeroable;

use super::Crowd;
use super::moves::Pushes;
use super::slots::Slots;
use super::step::Shared;
use super::work::{Job, Task};
use crate::bank::{Bank, ClipId, turn};
use crate::kernel::follow::{Followers, GROUP};
use crate::kernel::general::Cause;
use crate::kernel::{Context, Stage};
use crate::simd::Detected;
use crate::store::{AgentId, BLOCK, Drive, Heading, Link, Mask, Mixer, Store};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Member {
    depth: u32,
    row: u32,
    driver: u32,
}

/// The order that the links give, worked out again whenever links or rows have changed.
#[derive(Default)]
pub(super) struct Families {
    /// Every follower, each after its driver.
    members: Vec<Member>,
    /// The row of each owner that is driven, with the number and row of the follower that drives it.
    driven: Vec<(u32, u64, u32)>,
    stale: bool,
}

fn link(store: &Store, row: usize) -> Option<&Link> {
    let (side, seat) = store.side(row);
    side.link.get(seat)
}

fn link_mut(store: &mut Store, row: usize) -> Option<&mut Link> {
    let (side, seat) = store.side_mut(row);
    side.link.get_mut(seat)
}

impl Families {
    /// Notes that links have gone or rows have moved.
    pub(super) fn invalidate(&mut self) {
        self.stale |= !self.members.is_empty();
    }

    /// Notes that links may have been added, and makes the room that sorting them will need.
    pub(super) fn make_room(&mut self, store: &Store) {
        let links: usize = store.sides.iter().map(|side| side.link.len()).sum();
        // Even with no links, a snapshot may bring masks that were made for some.
        self.stale = true;
        self.members.clear();
        self.driven.clear();
        self.members.reserve(links);
        self.driven.reserve(links);
    }

    pub(super) fn memory(&self) -> usize {
        self.members.capacity() * size_of::<Member>() + self.driven.capacity() * size_of::<(u32, u64, u32)>()
    }

    pub(super) fn refresh(&mut self, store: &mut Store, slots: &Slots) {
        if !std::mem::take(&mut self.stale) {
            return;
        }
        self.members.clear();
        self.driven.clear();
        for (block, side) in store.sides.iter_mut().enumerate() {
            (side.drivers, side.held, side.locked) = Default::default();
            for seat in side.link.mask().seats() {
                let Some(link) = side.link.get_mut(seat) else { continue };
                link.depth = 0;
                side.locked.set(seat, link.flags & Link::SYNC != 0);
                let (row, driver) = ((block * BLOCK + seat) as u32, slots.checked_row(link.driver()) as u32);
                self.members.push(Member { depth: 0, row, driver });
            }
        }
        for member in &mut self.members {
            let row = member.row as usize;
            member.depth = depth(store, slots, row);
            let (side, seat) = store.side_mut(member.driver as usize);
            side.drivers.set(seat, true);
            if link(store, row).is_some_and(|link| link.flags & Link::DRIVES_OWNER != 0) {
                let owner = chain(store, slots, row).last().unwrap_or(row);
                let (side, seat) = store.side_mut(owner);
                side.held.set(seat, true);
                self.driven.push((owner as u32, store.columns.number[row], member.row));
            }
        }
        self.members.sort_unstable();
        self.driven.sort_unstable();
        self.driven.dedup_by_key(|(owner, ..)| *owner);
    }
}

/// A row, then its driver's, and so on up to its owner's.
pub(super) fn chain<'a>(store: &'a Store, slots: &'a Slots, row: usize) -> impl Iterator<Item = usize> + 'a {
    std::iter::successors(Some(row), |&row| link(store, row).map(|link| slots.checked_row(link.driver())))
}

/// How many drivers are above a row. Each link remembers its answer, so that a long chain is walked once.
fn depth(store: &mut Store, slots: &Slots, row: usize) -> u32 {
    let known = |(steps, row): (usize, usize)| match link(store, row) {
        Some(link) => (link.depth > 0).then_some((steps, link.depth)),
        None => Some((steps, 0)),
    };
    let (steps, above) = chain(store, slots, row).enumerate().find_map(known).unwrap_or_default();
    let mut at = row;
    for depth in (1..=steps as i32).rev() {
        if let Some(link) = link_mut(store, at) {
            link.depth = above + depth;
            at = slots.checked_row(link.driver());
        }
    }
    above as u32 + steps as u32
}

impl Crowd {
    /// Sorts the followers, and has those that keep a driver's phase catch up with any command that has changed it.
    pub(super) fn begin_families(&mut self) {
        let Self { bank, store, families, slots, .. } = self;
        families.refresh(store, slots);
        for (row, driver) in families.members.iter().map(|member| (member.row as usize, member.driver as usize)) {
            if store.sides[row / BLOCK].locked.has(row % BLOCK) {
                take_phase(store, bank, row, driver);
                let before = phase(store, bank, driver);
                link_mut(store, row).into_iter().for_each(|link| link.rate = before);
            }
        }
    }

    pub(super) fn finish_families(&mut self, dt: f64) {
        let Self { backend, bank, world, events, timer, store, families, .. } = self;
        if families.members.is_empty() {
            return;
        }
        Shared {
            backend: *backend,
            bank,
            world,
            gaits: None,
            events,
            timer: timer.as_deref(),
            dt,
            agents: store.len(),
        }
        .enter(|context| {
            for run in
                families.members.chunk_by(|a, b| a.depth == b.depth && a.row / BLOCK as u32 == b.row / BLOCK as u32)
            {
                step_locked(store, bank, *backend, context, run);
            }
            drive_owners(store, *backend, context, &families.driven);
            place(store, *backend, &families.members, true);
            context.lap(Stage::Attach);
        });
    }

    /// Puts every follower at its offset, outside a step.
    pub(super) fn place_followers(&mut self) {
        self.families.refresh(&mut self.store, &self.slots);
        place(&mut self.store, self.backend, &self.families.members, false);
    }

    /// Puts followers that have none of their own at their offsets, with no need to sort the rest.
    pub(super) fn place_leaves(&mut self, followers: &[AgentId]) {
        let member = |&id: &AgentId| {
            let row = self.slots.checked_row(id);
            let driver = self.slots.checked_row(link(&self.store, row)?.driver());
            Some(Member { depth: 1, row: row as u32, driver: driver as u32 })
        };
        let members: Vec<_> = followers.iter().filter_map(member).collect();
        place(&mut self.store, self.backend, &members, false);
    }
}

/// Steps those followers of one block and depth that keep their drivers' phases, each at the rate that does so.
fn step_locked(store: &mut Store, bank: &Bank, backend: Detected, context: Context<'_>, run: &[Member]) {
    let (block, mut mask) = (run[0].row as usize / BLOCK, Mask::default());
    for member in run {
        let (row, driver) = (member.row as usize, member.driver as usize);
        if store.sides[block].locked.has(row % BLOCK) {
            let before = link(store, row).map_or(0.0, |link| link.rate);
            let rate = locked_rate(store, bank, [row, driver], before, context.dt);
            link_mut(store, row).into_iter().for_each(|link| link.rate = rate);
            mask.set(row % BLOCK, true);
        }
    }
    if !mask.is_empty() {
        backend.run(Job { block: store.block(block), context, mask, task: Task::Step });
    }
}

/// How far a row is through its lead clip's cycle, from 0 to 1.
fn phase(store: &Store, bank: &Bank, row: usize) -> f64 {
    store.columns.clock[row] / bank.view(ClipId(store.columns.clip[row])).track().length()
}

/// The cycles that a row's lead clip plays in a second at a rate of 1, and whether it loops.
fn tempo(store: &Store, bank: &Bank, row: usize) -> (f64, bool) {
    let (columns, (side, seat)) = (&store.columns, store.side(row));
    let track = bank.view(ClipId(columns.clip[row])).track();
    let pace = side
        .mix
        .get(seat)
        .and_then(|_| Mixer::new(bank, columns.clip[row], columns.clock[row], side, seat).synced_pace());
    (track.keys_per_second / track.length() * pace.map_or(1.0, f64::from), pace.is_some() || !track.once())
}

/// Puts a follower at its driver's phase, with no travel.
pub(super) fn take_phase(store: &mut Store, bank: &Bank, row: usize, driver: usize) {
    let clip = bank.view(ClipId(store.columns.clip[row]));
    if clip.duration() > 0.0 {
        let clock = clip.settled(phase(store, bank, driver) * clip.track().length());
        Mixer::seek(bank, &mut store.block(row / BLOCK), row % BLOCK, clock);
    }
}

/// The rate that takes a follower through as many cycles as its driver, whose phase was `before` when the step began.
fn locked_rate(store: &Store, bank: &Bank, [row, driver]: [usize; 2], before: f64, dt: f64) -> f64 {
    let (now, (drivers_tempo, loops)) = (phase(store, bank, driver), tempo(store, bank, driver));
    let locked = link(store, driver).filter(|link| link.flags & Link::SYNC != 0);
    let rate = locked.map_or(store.columns.rate[driver], |link| link.rate);
    // The phases say nothing of whole cycles, but the driver's rate does.
    let laps = if loops { libm::round(rate * dt * drivers_tempo - (now - before)) } else { 0.0 };
    let rate = (now - before + laps) / (tempo(store, bank, row).0 * dt);
    if rate.abs() < 1e12 { rate } else { 0.0 }
}

/// Moves each driven owner so that its follower makes the delta that it asked for.
fn drive_owners(store: &mut Store, backend: Detected, context: Context<'_>, driven: &[(u32, u64, u32)]) {
    let context = Context { dt: 0.0, ..context };
    for run in driven.chunk_by(|a, b| a.0 / BLOCK as u32 == b.0 / BLOCK as u32) {
        let mut pushes = Pushes::new();
        for &(owner, _, follower) in run {
            let (owner, follower, columns) = (owner as usize, follower as usize, &store.columns);
            let link = link(store, follower).copied().unwrap_or_default();
            let (arm, yaw) = (
                [columns.x[follower] - columns.x[owner], columns.z[follower] - columns.z[owner]],
                Heading(link.dyaw).radians(),
            );
            let turned = turn(arm, yaw);
            let by = [f64::from(link.dx) + arm[0] - turned[0], link.dy.into(), f64::from(link.dz) + arm[1] - turned[1]];
            for (column, part) in store.columns.deltas.iter_mut().flatten().zip([by[0], by[1], by[2], yaw]) {
                column[owner] += part as f32;
            }
            let (side, seat) = store.side_mut(owner);
            let modes = side.drive.get(seat).map_or(0, |drive| drive.modes);
            if modes & Drive::CONTROLLER == 0 {
                pushes.add(owner, by, link.dyaw);
            } else if let Some(sum) = side.pending.get_mut(seat).filter(|_| modes & Drive::OFF == 0) {
                (sum.x, sum.z, sum.yaw) = (sum.x + by[0] as f32, sum.z + by[2] as f32, sum.yaw.wrapping_add(link.dyaw));
            }
        }
        if !pushes.mask.is_empty() {
            let task = Task::Push(&pushes.push, Cause::Advance);
            backend.run(Job { block: store.block(pushes.block), context, mask: pushes.mask, task });
        }
    }
}

/// Puts followers at their offsets. In a step, the movement that they are carried through is published.
fn place(store: &mut Store, backend: Detected, members: &[Member], publish: bool) {
    let mut group = Followers::zeroed();
    for members in members.chunk_by(|a, b| a.depth == b.depth).flat_map(|level| level.chunks(GROUP)) {
        group.len = members.len();
        for (lane, member) in members.iter().enumerate() {
            if let Some(link) = link_mut(store, member.row as usize) {
                [group.offset[0][lane], group.offset[1][lane], group.offset[2][lane]] = [link.x, link.y, link.z];
                group.offset_yaw[lane] = link.yaw;
                (link.dx, link.dy, link.dz, link.dyaw) = (0.0, 0.0, 0.0, 0);
            }
            let (columns, driver) = (&store.columns, member.driver as usize);
            for (to, from) in group.position.iter_mut().zip([&columns.x, &columns.y, &columns.z]) {
                to[lane] = from[driver];
            }
            group.heading[lane] = columns.heading[driver];
        }
        backend.run(&mut group);
        let columns = &mut store.columns;
        for (lane, row) in members.iter().map(|member| member.row as usize).enumerate() {
            let ([x, y, z], heading) = (group.position.each_ref().map(|column| column[lane]), group.heading[lane]);
            let yaw = Heading(heading.wrapping_sub(columns.heading[row])).radians();
            let moved = [x - columns.x[row], y - columns.y[row], z - columns.z[row], yaw];
            for (column, part) in columns.deltas.iter_mut().filter(|_| publish).flatten().zip(moved) {
                column[row] = part as f32 + 0.0;
            }
            (columns.x[row], columns.y[row], columns.z[row], columns.heading[row]) = (x, y, z, heading);
        }
    }
}

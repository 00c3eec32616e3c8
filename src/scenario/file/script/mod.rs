//! Running a scenario file: which agents each shard has, and giving them their commands.

mod rehearsal;

use std::ops::Range;
use std::sync::Arc;

use super::actions::{Action, Command, Names};
use super::document::{Line, Table, Value};
use super::expectations::{Expectation, Size, nominal_end};
use super::groups::{self, Group};
use super::steering;
use super::world::WorldTable;
use crate::bank::Bank;
use crate::crowd::{Attach, Crowd, Settings};
use crate::error::{Error, Result};
use crate::locomotion::Locomotion;
use crate::scenario::clock::GRACE;
use crate::scenario::random::Random;
use crate::scenario::roster::Roster;
use crate::scenario::{Cast, Director, Script, Shard, Witness};
use crate::store::AgentId;
use crate::world::World;

/// The most times that one command is repeated before one step.
const MOST_REPEATS: u64 = 100_000;

#[derive(Debug)]
pub(super) struct FileScript {
    /// The file, for errors.
    name: String,
    digest: u64,
    world: World,
    locomotion: Option<Locomotion>,
    groups: Vec<Group>,
    /// In order of time.
    actions: Vec<Action>,
    /// The indices of the actions that repeat, and of the groups that are not all there at the start.
    repeated: Vec<usize>,
    late: Vec<usize>,
    expectations: Vec<Expectation>,
    /// The file's `agents`.
    total: Option<u64>,
}

impl FileScript {
    pub(super) fn read(name: String, root: Table, bank: &Bank, world: WorldTable) -> Result<Self> {
        let groups = root.tables("group")?.into_iter().map(|table| Group::read(table, bank));
        let groups = groups.collect::<Result<Vec<_>>>()?;
        let mut names = Names::new(bank, &world, &groups)?;
        let locomotion = root.optional("locomotion", |value| steering::locomotion(value.table()?, &names))?;
        let actions = Action::read_all(root.tables("at")?, &mut names)?;
        let expectations = root.tables("expect")?.into_iter().map(|table| Expectation::read(table, &names));
        let expectations = expectations.collect::<Result<_>>()?;
        if groups.is_empty() {
            return Err(
                Error::argument("the scenario has no agents").with_help("add a [[group]] with a name and a clip")
            );
        }
        let parts = ["group", "at", "world", "locomotion"].map(|key| root.get(key).map_or(0, Value::digest));
        let digest = parts.into_iter().fold(0, |sum: u64, part| sum.rotate_left(17) ^ part) ^ world.files_digest;
        let digest = digest ^ root.get("only").map_or(0, Value::digest);
        let total = root.optional("agents", groups::count)?;
        let repeated = (0..actions.len()).filter(|&index| actions[index].repeat.is_some()).collect();
        let late = (0..groups.len()).filter(|&index| groups[index].times[1] > 0.0).collect();
        Ok(Self { name, digest, world: world.world, locomotion, groups, actions, repeated, late, expectations, total })
    }

    /// Refuses an expectation that a run to `end` would never check.
    pub(super) fn check_expectations_end_by(&self, since: Option<f64>, end: f64) -> Result<()> {
        let latest = nominal_end(since, end) + GRACE;
        let is_too_late = |expectation: &&Expectation| expectation.times.is_some_and(|[time, _]| time > latest);
        self.expectations.iter().find(is_too_late).map_or(Ok(()), |expectation| {
            Err(Error::argument(format!("the run ends at {end} s, before this is expected"))
                .at(expectation.line)
                .with_help("raise the file's `seconds` or `frames`, or leave `time` out to check its end"))
        })
    }

    /// A warning for each group whose last agent comes too late for a run to `end`.
    pub(super) fn late_groups(&self, end: f64) -> impl Iterator<Item = String> {
        let late = self.late.iter().map(|&group| &self.groups[group]).filter(move |group| group.times[1] > end + GRACE);
        late.map(move |group| {
            format!("{}, {}: the file's run ends at {end} s, before all this group is spawned", self.name, group.line)
        })
    }

    pub(super) fn warning(&self, bank: &Bank) -> Option<String> {
        let warning = steering::facing_warning(&self.actions, bank, self.locomotion.as_ref())?;
        Some(format!("{}, {warning}", self.name))
    }

    pub(super) fn agents(&self) -> u64 {
        self.groups.iter().map(|group| group.count).sum()
    }

    /// Each group that a command pairs off, with its partners' group.
    fn pairings(&self) -> impl Iterator<Item = (usize, usize)> {
        self.actions.iter().filter_map(|action| action.group.zip(action.command.partners()))
    }

    /// Whether one partner serves a whole group.
    fn serves_all(&self, group: usize, partners: usize) -> bool {
        self.groups[group].count > self.groups[partners].count
    }

    /// The commands that have been given by the step that begins at `time`.
    fn due_by(&self, time: f64) -> &[Action] {
        &self.actions[..self.actions.partition_point(|action| action.time <= time + GRACE)]
    }

    /// For each group, the first of the groups that are ever paired off with it, directly or not.
    fn families(&self) -> Vec<usize> {
        let mut family: Vec<usize> = (0..self.groups.len()).collect();
        let first = |family: &mut [usize], mut group: usize| {
            while family[group] != group {
                family[group] = family[family[group]];
                group = family[group];
            }
            group
        };
        for (group, partners) in self.pairings() {
            let (a, b) = (first(&mut family, group), first(&mut family, partners));
            family[a.max(b)] = a.min(b);
        }
        (0..family.len()).map(|group| first(&mut family, group)).collect()
    }
}

impl Script for FileScript {
    fn identity(&self) -> String {
        format!("a file whose groups, commands and world have the checksum {:016x}", self.digest)
    }

    fn bank_by(&self, time: f64) -> Option<&Bank> {
        self.due_by(time).iter().rev().find_map(|action| match &action.command {
            Command::Bank(bank) => Some(bank),
            _ => None,
        })
    }

    fn direct(self: Arc<Self>, _: &Bank, cast: Cast) -> Result<Box<dyn Director>> {
        if self.agents() == 0 && cast.agents > 0 {
            return Err(Error::argument("every group has a count of 0, so there are none to scale up").at(&self.name));
        }
        Ok(Box::new(FileRun::new(self, cast)))
    }
}

/// A group's agents in one run.
#[derive(Debug)]
struct Place {
    /// The number of its first agent.
    first: u64,
    count: u64,
    /// Which of them, counting from 0, this shard has.
    own: Range<u64>,
}

impl Place {
    fn numbers(&self) -> Range<u64> {
        self.first + self.own.start..self.first + self.own.end
    }
}

#[derive(Debug)]
struct FileRun {
    script: Arc<FileScript>,
    random: Random,
    places: Vec<Place>,
    size: Size,
}

impl FileRun {
    fn new(script: Arc<FileScript>, cast: Cast) -> Self {
        let total = u128::from(script.agents().max(1));
        let scaled = |written: u64| ((u128::from(written) * u128::from(cast.agents) + total / 2) / total) as u64;
        let mut written = 0;
        let place = |group: &Group| {
            let first = scaled(written);
            written += group.count;
            Place { first, count: scaled(written) - first, own: 0..0 }
        };
        let mut places: Vec<_> = script.groups.iter().map(place).collect();
        share_out(&script, &mut places, cast.shard);
        let size = match cast.agents == script.total.unwrap_or(script.agents()) {
            _ if cast.shard != Shard::WHOLE => Size::Partial,
            true => Size::AsWritten,
            false => Size::Scaled,
        };
        Self { script, random: cast.random(), places, size }
    }

    /// Adds the agents that are there at the start.
    fn spawn_groups(&self, crowd: &mut Crowd) -> Result<()> {
        (0..self.places.len()).try_for_each(|group| self.spawn_some(group, self.spawned_by(group, 0.0), crowd))
    }

    /// The numbers of a group's agents in this shard that have been spawned for the step that begins at `time`.
    fn spawned_by(&self, group: usize, time: f64) -> Range<u64> {
        let place = &self.places[group];
        let count = self.script.groups[group].spawned_by(time, place.count);
        place.first + place.own.start..place.first + count.clamp(place.own.start, place.own.end)
    }

    fn spawn_some(&self, group: usize, numbers: Range<u64>, crowd: &mut Crowd) -> Result<()> {
        let group = &self.script.groups[group];
        let spawn = || {
            let ids = crowd.spawn(numbers.map(|number| group.agent(self.random, number)))?;
            if group.settings == Settings::new() {
                return Ok(());
            }
            let ids = ids.to_vec();
            crowd.set(&ids, &[group.settings])
        };
        spawn().map_err(|error| error.at(group.line))
    }

    /// The agents of a group that are in the crowd.
    fn ids(&self, group: Option<usize>, crowd: &Crowd, roster: &Roster) -> Vec<AgentId> {
        let numbers = group.map_or(0..0, |group| self.places[group].numbers());
        numbers.filter_map(|number| roster.find(crowd, number)).collect()
    }

    /// The commands that fall after `since` and no later than `now`, in the order to give them.
    fn due(&self, since: Option<f64>, now: f64) -> Result<Vec<&Action>> {
        let given = since.map_or(0, |since| self.script.due_by(since).len());
        let mut due: Vec<_> = self.script.due_by(now).iter().skip(given).collect();
        for action in self.script.repeated.iter().map(|&index| &self.script.actions[index]) {
            let repeats = action.repeats_by(now).saturating_sub(since.map_or(0, |since| action.repeats_by(since)));
            if repeats > MOST_REPEATS {
                let message =
                    format!("the command is due {repeats} times in one step, and the limit is {MOST_REPEATS}");
                return Err(Error::limit(message).at(action.line).with_help("lengthen `every`, or shorten dt"));
            }
            due.extend(std::iter::repeat_n(action, repeats as usize));
        }
        // Each bank has the changes of those that are earlier in time, which may be later in the file.
        let is_bank = |action: &Action| matches!(action.command, Command::Bank(_));
        let last_bank = due.iter().rfind(|action| is_bank(action)).map(|action| action.order);
        due.retain(|action| !is_bank(action) || Some(action.order) == last_bank);
        due.sort_by_key(|action| action.order);
        Ok(due)
    }

    /// Hands `give` each batch of the commands that are due.
    fn each_batch(&self, since: Option<f64>, now: f64, give: impl FnMut(&[&Action]) -> Result<()>) -> Result<()> {
        let given = self.due(since, now).and_then(|due| due.chunk_by(|a, b| both_attach(a, b)).try_for_each(give));
        given.map_err(|error| error.at(&self.script.name))
    }

    /// Gives one action, or several that attach. Those go as one command, since each command walks the chains that it
    /// adds to.
    fn give_batch(&self, batch: &[&Action], crowd: &mut Crowd, roster: &Roster) -> Result<()> {
        if let [action] = batch {
            return self.give(action, crowd, roster);
        }
        // A refused command changes nothing, so halving the batch finds the line at fault.
        self.attach(batch, crowd, roster).or_else(|_| {
            batch.chunks(batch.len().div_ceil(2)).try_for_each(|half| self.give_batch(half, crowd, roster))
        })
    }

    fn give(&self, action: &Action, crowd: &mut Crowd, roster: &Roster) -> Result<()> {
        let ids = self.ids(action.group, crowd, roster);
        let given = match &action.command {
            Command::Set(settings) => crowd.set(&ids, &[*settings]),
            Command::Play(play) => crowd.play(&ids, &[*play]),
            Command::Seek(time) => crowd.seek(&ids, &[*time]),
            Command::Advance(time) => crowd.advance(&ids, &[*time]),
            Command::Move(by) => crowd.move_by(&ids, &[*by]),
            Command::Teleport(to) => crowd.teleport(&ids, &[*to]),
            Command::WriteBack(to) => crowd.write_back(&ids, &[*to]),
            Command::Blend(blend) => crowd.blend(&ids, &[*blend]),
            Command::Montage(montage) => crowd.montage(&ids, &[*montage]),
            Command::StopMontage(fade_out) => crowd.stop_montage(&ids, &[*fade_out]),
            Command::SetMontage(change) => crowd.set_montage(&ids, &[*change]),
            Command::Ground(ground) => crowd.set_ground(&ids, &[*ground]),
            Command::Reach(reach) => crowd.reach(&ids, &[*reach]),
            Command::Offset(offset) => crowd.offset(&ids, &[*offset]),
            Command::Warp(warp, None) => crowd.warp(&ids, &[*warp]),
            Command::Warp(warp, Some(_)) => {
                let pairs = self.pair_off(action, crowd, roster).into_iter();
                let (ids, warps): (Vec<_>, Vec<_>) = pairs.map(|(id, anchor)| (id, warp.relative_to(anchor))).unzip();
                crowd.warp(&ids, &warps)
            }
            Command::Steer(steer) => crowd.steer(&ids, &[*steer]),
            Command::StopSteering => crowd.stop_steering(&ids),
            Command::Approach(approach) => crowd.approach(&ids, &[*approach]),
            Command::Attach(_) => self.attach(&[action], crowd, roster),
            Command::Detach => crowd.detach(&ids),
            Command::Despawn => crowd.despawn(&ids),
            Command::SwitchWalls { walls, on } => crowd.switch_walls(walls, &[*on]),
            Command::Bank(bank) => crowd.set_bank(bank.clone()),
        };
        given.map_err(|error| error.at(action.line))
    }

    /// Each agent of an action's group, with its partner.
    fn pair_off(&self, action: &Action, crowd: &Crowd, roster: &Roster) -> Vec<(AgentId, AgentId)> {
        let Some((group, partners)) = action.group.zip(action.command.partners()) else { return Vec::new() };
        let shared = self.script.serves_all(group, partners);
        let agents = &self.places[group];
        let partners = &self.places[partners];
        let pair = |index: u64| {
            let place = if shared { index.checked_rem(partners.count)? } else { index };
            let partner = roster.find(crowd, partners.first + place).filter(|_| place < partners.count)?;
            Some((roster.find(crowd, agents.first + index)?, partner))
        };
        agents.own.clone().filter_map(pair).collect()
    }

    /// Gives actions that attach as one command.
    fn attach(&self, actions: &[&Action], crowd: &mut Crowd, roster: &Roster) -> Result<()> {
        let mut followers = Vec::new();
        let mut attachments = Vec::new();
        for action in actions {
            let Command::Attach(link) = &action.command else { continue };
            for (follower, driver) in self.pair_off(action, crowd, roster) {
                let attach = Attach::new(driver).offset(link.offset).angle(link.angle).fade(link.fade);
                followers.push(follower);
                attachments.push(attach.sync(link.sync).drives_owner(link.drives_owner).free(link.free));
            }
        }
        crowd.attach(&followers, &attachments)
    }
}

fn both_attach(a: &Action, b: &Action) -> bool {
    matches!((&a.command, &b.command), (Command::Attach(_), Command::Attach(_)))
}

/// Cuts the groups of a family at the same indices, so that agents that pair off stay together.
fn share_out(script: &FileScript, places: &mut [Place], shard: Shard) {
    let families = script.families();
    let (mut longest, mut whole) = (vec![0; places.len()], vec![false; places.len()]);
    places.iter().zip(&families).for_each(|(place, &family)| longest[family] = place.count.max(longest[family]));
    script.pairings().for_each(|(group, partners)| whole[families[group]] |= script.serves_all(group, partners));
    for (place, family) in places.iter_mut().zip(families) {
        // Each family starts at another shard, or single agents would all go to the same one.
        let turned =
            Shard { index: ((u128::from(shard.index) + family as u128) % u128::from(shard.count)) as u64, ..shard };
        let own = match turned.index {
            0 if whole[family] => 0..place.count,
            _ if whole[family] => 0..0,
            _ => turned.share(longest[family]),
        };
        place.own = own.start.min(place.count)..own.end.min(place.count);
    }
}

impl Director for FileRun {
    fn prepare(&self, crowd: &mut Crowd) -> Result<()> {
        crowd.set_world(self.script.world.clone());
        self.script.locomotion.iter().try_for_each(|locomotion| crowd.set_locomotion(locomotion))
    }

    fn numbers(&self) -> Vec<Range<u64>> {
        self.places.iter().map(Place::numbers).collect()
    }

    fn needs_roster(&self) -> bool {
        !(self.script.actions.is_empty() && self.script.late.is_empty() && self.script.expectations.is_empty())
    }

    fn spawn(&self, crowd: &mut Crowd) -> Result<()> {
        self.spawn_groups(crowd).map_err(|error| error.at(&self.script.name))
    }

    fn command(&self, crowd: &mut Crowd, roster: &Roster, since: Option<f64>, now: f64) -> Result<()> {
        self.each_batch(since, now, |batch| self.give_batch(batch, crowd, roster))
    }

    fn show_commands(
        &self,
        crowd: &mut Crowd,
        roster: &Roster,
        (since, now): (Option<f64>, f64),
        witness: Witness<'_>,
    ) -> Result<()> {
        self.each_batch(since, now, |batch| {
            let places: Vec<_> = batch.iter().map(|action| action.order).collect();
            let ids: Vec<_> = batch.iter().flat_map(|action| self.ids(action.group, crowd, roster)).collect();
            witness(crowd, &places, &ids);
            self.give_batch(batch, crowd, roster)?;
            witness(crowd, &places, &ids);
            Ok(())
        })
    }

    fn spawn_late(&self, crowd: &mut Crowd, roster: &Roster, since: f64, now: f64) -> Result<()> {
        for &group in &self.script.late {
            let numbers = self.spawned_by(group, since).end..self.spawned_by(group, now).end;
            // A step that was refused may be tried again.
            if !numbers.is_empty() && roster.find(crowd, numbers.start).is_none() {
                self.spawn_some(group, numbers, crowd).map_err(|error| error.at(&self.script.name))?;
            }
        }
        Ok(())
    }

    fn unmet(
        &self,
        crowd: &Crowd,
        roster: &Roster,
        since: Option<f64>,
        now: f64,
        is_last: bool,
    ) -> Vec<(usize, String)> {
        let fault = |(index, expectation): (usize, &Expectation)| {
            let ids = self.ids(Some(expectation.group), crowd, roster);
            let agents: Vec<_> = ids.into_iter().filter_map(|id| crowd.agent(id).ok()).collect();
            let is_scaled_away = self.size == Size::Scaled && self.places[expectation.group].count == 0;
            let size = if is_scaled_away { Size::Partial } else { self.size };
            let fault = expectation.fault(&agents, size, |agent| crowd.bank().view(agent.clip()).name().to_owned())?;
            let time = (now * 1e6).round() / 1e6;
            Some((index, format!("{}, {}: at {time} s, {fault}", self.script.name, expectation.line)))
        };
        let expectations = self.script.expectations.iter().enumerate();
        expectations.filter(|(_, expectation)| expectation.is_due(since, now, is_last)).filter_map(fault).collect()
    }

    fn unchecked(&self, start: f64, since: Option<f64>, now: f64) -> Vec<String> {
        let left_out = |expectation: &Expectation| {
            let reason = expectation.left_out([start, nominal_end(since, now)], self.size)?;
            Some(format!("{}, {}: {reason}", self.script.name, expectation.line))
        };
        self.script.expectations.iter().filter_map(left_out).collect()
    }

    fn describe(&self, since: Option<f64>, now: f64) -> Vec<String> {
        let describe = |word: &str, group: Option<usize>, line: Line| match group
            .and_then(|group| self.script.groups[group].name.as_deref())
        {
            Some(group) => format!("{word} `{group}` ({line})"),
            None => format!("{word} ({line})"),
        };
        let is_spawning = |&group: &usize| self.spawned_by(group, since.unwrap_or(0.0)) != self.spawned_by(group, now);
        let spawning = self.script.late.iter().copied().filter(is_spawning);
        let spawns = spawning.map(|group| describe("spawn", Some(group), self.script.groups[group].line));
        let mut due = self.due(since, now).unwrap_or_default();
        due.dedup_by_key(|action| action.order);
        spawns.chain(due.into_iter().map(|action| describe(&action.word, action.group, action.line))).collect()
    }

    fn has_offsets(&self) -> bool {
        self.script.actions.iter().any(|action| matches!(action.command, Command::Offset(_)))
    }

    fn targets(&self) -> Vec<[f64; 2]> {
        self.script.actions.iter().filter_map(|action| action.target).collect()
    }
}

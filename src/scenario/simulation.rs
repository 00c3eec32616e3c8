//! A scenario being run, frame by frame.

use std::sync::Arc;

use super::clock::Clock;
use super::note::Note;
use super::roster::Roster;
use super::{Director, Scenario, Witness};
use crate::bank::Bank;
use crate::crowd::{Crowd, Options};
use crate::error::{Error, Result};
use crate::snapshot::Snapshot;

/// A [`Scenario`] under way: its crowd, and the frame that it has reached.
///
/// ```
/// use rootstep::{Options, Scenario, Scene};
///
/// let scenario = Scenario::scene(Scene::Fading).agents(100).frames(30);
/// let mut unbroken = scenario.start(Options::new())?;
/// unbroken.step()?;
/// let mut resumed = scenario.frames(29).resume(&unbroken.snapshot()?, Options::new())?;
/// assert_eq!(resumed.run()?.hash(), unbroken.run()?.hash());
/// # Ok::<(), rootstep::Error>(())
/// ```
#[derive(Debug)]
pub struct Simulation {
    crowd: Crowd,
    director: Box<dyn Director>,
    roster: Roster,
    /// The bank whose clips the commands name by index. A host may give the crowd another.
    bank: Bank,
    /// Where the run stands.
    note: Note,
    end: u64,
    /// The numbers of the only agents to keep, in rising order.
    only: Option<Arc<[u64]>>,
    /// Whether the commands before the next step have been given.
    has_commanded: bool,
}

impl Scenario {
    /// Spawns the crowd, at frame 0. Outputs that the scenario turns off stay off, whatever `options` say.
    ///
    /// # Errors
    /// If a setting is out of range, or there is no memory for the crowd.
    pub fn start(&self, options: Options) -> Result<Simulation> {
        let clock = Clock::new(self.given.dt.as_ref().unwrap_or(&self.usual.dt))?;
        let cast = self.cast(self.usual_cast())?;
        let mut run = self.stage(
            Note { script: self.script.identity(), cast, clock, frame: 0, is_coarse: false, since: None },
            options,
        )?;
        let agents = run.director.numbers().iter().map(|run| (run.end - run.start) as usize).sum();
        self.check_memory(agents, options)?;
        run.crowd.reserve(agents)?;
        run.director.spawn(&mut run.crowd)?;
        run.drop_unlisted(0)?;
        run.call_the_roll()?;
        Ok(run)
    }

    /// Goes on from a [`Simulation::snapshot`], whose agents, seed, shard and `dt` stand in for those not given.
    ///
    /// If no length was given, it runs to the scenario's own end or, having reached that, for as long again.
    ///
    /// # Errors
    /// If the snapshot is damaged, or is of another bank, scenario, size, seed or shard.
    pub fn resume(&self, snapshot: &Snapshot, options: Options) -> Result<Simulation> {
        let note = Note::read(snapshot);
        let bank = note.as_ref().map_or(&self.bank, |note| self.bank_at(note));
        if snapshot.bank_checksum() != bank.checksum() {
            // The crowd's own refusal says more than that the scenario is another.
            Crowd::new(bank.clone()).restore(snapshot)?;
        }
        let mut note = note?;
        note.check_is(&self.script.identity(), note.cast)?;
        note.check_is(&note.script, self.cast(note.cast)?)?;
        if let Some(dt) = self.given.dt.as_ref().filter(|&dt| dt != note.clock.list()) {
            let origin = (note.frame, note.clock.time(note.frame));
            note.clock = Clock::new(dt)?;
            note.clock.origin = origin;
        }
        let mut run = self.stage(note, options)?;
        run.crowd.restore(snapshot)?;
        run.call_the_roll()?;
        Ok(run)
    }

    /// A crowd reserves only its columns, so what a large one's features will take is judged from a small one.
    fn check_memory(&self, agents: usize, options: Options) -> Result<()> {
        const SMALL: usize = 4096;
        if agents < 256 * SMALL {
            return Ok(());
        }
        let mut small = self.clone().agents(SMALL as u64).shard(0, 1);
        small.usual.events = None;
        let mut small = small.start(options.events(0).threads(1))?;
        small.step_with(|_, _| Ok(()))?;
        crate::memory::ensure((small.crowd.memory() / SMALL).saturating_mul(agents), format_args!("{agents} agents"))
    }

    /// The bank that a run has, where it stands.
    fn bank_at(&self, note: &Note) -> &Bank {
        note.since.and_then(|time| self.script.bank_by(time)).unwrap_or(&self.bank)
    }

    /// A run with its world, but no agents yet.
    fn stage(&self, mut note: Note, mut options: Options) -> Result<Simulation> {
        let end = self.end(&note.clock, note.frame)?;
        note.is_coarse |= self.usual.coarse || options.coarse;
        options = options.coarse(note.is_coarse);
        options = if self.usual.deltas { options } else { options.deltas(false) };
        options = if self.usual.poses { options } else { options.poses(false) };
        options = self.usual.events.map_or(options, |capacity| options.events(capacity));
        let mut crowd = Crowd::with_options(self.bank_at(&note).clone(), options)?;
        let director = Arc::clone(&self.script).direct(&self.bank, note.cast)?;
        director.prepare(&mut crowd)?;
        let (roster, only) = (Roster::default(), self.usual.only.clone());
        Ok(Simulation { bank: crowd.bank().clone(), crowd, director, roster, note, end, only, has_commanded: false })
    }
}

impl Simulation {
    fn call_the_roll(&mut self) -> Result<()> {
        if self.director.needs_roster() {
            self.roster = Roster::new(self.director.numbers(), &self.crowd)?;
        }
        Ok(())
    }

    /// Removes the agents from row `first` on that the scenario leaves out.
    fn drop_unlisted(&mut self, first: usize) -> Result<()> {
        let Some(only) = &self.only else { return Ok(()) };
        let agents = self.crowd.numbers().iter().zip(self.crowd.ids()).skip(first);
        let unlisted: Vec<_> =
            agents.filter(|(number, _)| only.binary_search(number).is_err()).map(|(_, &id)| id).collect();
        self.crowd.despawn(&unlisted)
    }

    /// Spawns the agents and gives the commands that are due before the next step.
    fn command(&mut self, witness: Option<Witness<'_>>) -> Result<()> {
        let (since, now) = (self.note.since, self.time());
        self.check_bank()?;
        let first = self.crowd.len();
        let spawned = self.director.spawn_late(&mut self.crowd, &self.roster, since.unwrap_or(0.0), now);
        if self.crowd.len() > first {
            self.drop_unlisted(first)?;
            self.roster.add(&self.crowd, first);
        }
        spawned?;
        let checksum = self.crowd.bank().checksum();
        let given = match witness {
            Some(witness) => self.director.show_commands(&mut self.crowd, &self.roster, (since, now), witness),
            None => self.director.command(&mut self.crowd, &self.roster, since, now),
        };
        if self.crowd.bank().checksum() != checksum {
            self.bank = self.crowd.bank().clone();
        }
        given
    }

    /// Refuses a bank of the host's in which the commands would find other clips than they mean.
    fn check_bank(&self) -> Result<()> {
        let bank = self.crowd.bank();
        if !self.director.needs_roster() || bank.checksum() == self.bank.checksum() {
            return Ok(());
        }
        match self.bank.clips().find(|clip| bank.find(clip.name()).ok() != Some(clip.id())) {
            Some(clip) => Err(Error::argument(format!("the crowd's new bank has moved or dropped {:?}", clip.name()))
                .with_help("a scenario's commands know clips by their places, so add new ones at the end")),
            None => Ok(()),
        }
    }

    /// The crowd as it stands.
    pub fn crowd(&self) -> &Crowd {
        &self.crowd
    }

    /// The crowd, to command or to give other options. The scenario passes over agents that have been despawned.
    pub fn crowd_mut(&mut self) -> &mut Crowd {
        &mut self.crowd
    }

    /// How many steps have been taken since the scenario began.
    pub fn frame(&self) -> u64 {
        self.note.frame
    }

    /// Seconds since the scenario began.
    pub fn time(&self) -> f64 {
        self.note.clock.time(self.note.frame)
    }

    /// How many steps [`Simulation::run`] would take.
    pub fn frames_left(&self) -> u64 {
        self.end.saturating_sub(self.note.frame)
    }

    /// Gives the commands that are due, and steps the crowd one frame. It may go on past the scenario's end.
    ///
    /// # Errors
    /// If the crowd refuses one of the commands. Those before it have been given, and no step is taken.
    pub fn step(&mut self) -> Result<()> {
        self.step_with(Crowd::step)
    }

    /// As [`Simulation::step`], but `step` is handed the crowd and `dt`: to time the step alone, or run its chunks.
    pub fn step_with<T>(&mut self, step: impl FnOnce(&mut Crowd, f64) -> Result<T>) -> Result<T> {
        if !std::mem::take(&mut self.has_commanded) {
            self.command(None)?;
        }
        self.note.since = Some(self.time());
        let result = step(&mut self.crowd, self.note.clock.dt(self.note.frame))?;
        self.note.frame += 1;
        Ok(result)
    }

    /// Steps to the scenario's end.
    pub fn run(&mut self) -> Result<&Crowd> {
        while self.frames_left() > 0 {
            self.step()?;
        }
        Ok(&self.crowd)
    }

    /// A sentence for each of a file's `[[expect]]` tables that is due at this frame and does not hold.
    ///
    /// Ask at every frame: stepping does not check them.
    pub fn unmet_expectations(&self) -> Vec<String> {
        self.unmet_by_place().into_iter().map(|(_, sentence)| sentence).collect()
    }

    /// The same, each with its table's place in the file.
    pub(crate) fn unmet_by_place(&self) -> Vec<(usize, String)> {
        self.director.unmet(&self.crowd, &self.roster, self.note.since, self.time(), self.note.frame == self.end)
    }

    /// The crowd's snapshot, with the scenario and the frame in its note, for [`Scenario::resume`].
    pub fn snapshot(&self) -> Result<Snapshot> {
        let mut snapshot = self.crowd.snapshot()?;
        snapshot.set_note(self.note.to_string());
        Ok(snapshot)
    }
}

/// What the binary's reports and recordings need.
#[cfg(feature = "cli")]
impl Simulation {
    /// In all shards together, before any were despawned.
    pub(crate) fn total_agents(&self) -> u64 {
        self.note.cast.agents
    }

    /// In this shard, with those that are yet to be spawned.
    pub(crate) fn own_agents(&self) -> usize {
        self.director.numbers().iter().map(|run| (run.end - run.start) as usize).sum()
    }

    /// Gives the commands of the next step before a witness, and leaves the step itself for later.
    pub(crate) fn give_commands(&mut self, witness: Witness<'_>) -> Result<()> {
        self.command(Some(witness))?;
        self.has_commanded = true;
        Ok(())
    }

    /// The expectations that a run from `start` has not wholly checked, each with the reason.
    pub(crate) fn unchecked_expectations(&self, start: f64) -> Vec<String> {
        self.director.unchecked(start, self.note.since, self.time())
    }

    pub(crate) fn seed(&self) -> u64 {
        self.note.cast.seed
    }

    /// Its index and their count.
    pub(crate) fn shard(&self) -> [u64; 2] {
        let shard = self.note.cast.shard;
        [shard.index, shard.count]
    }

    pub(crate) fn dt_list(&self) -> &[f64] {
        self.note.clock.list()
    }

    /// The commands that the next frame will give, in words.
    pub(crate) fn commands_due(&self) -> Vec<String> {
        self.director.describe(self.note.since, self.time())
    }

    pub(crate) fn has_offsets(&self) -> bool {
        self.director.has_offsets()
    }

    pub(crate) fn targets(&self) -> Vec<[f64; 2]> {
        self.director.targets()
    }
}

#[cfg(feature = "cli")]
impl Scenario {
    pub(crate) fn frame_times(&self) -> &[f64] {
        self.given.dt.as_ref().unwrap_or(&self.usual.dt)
    }

    /// Its agents and its frames.
    pub(crate) fn size(&self) -> Result<(u64, u64)> {
        Ok((self.cast(self.usual_cast())?.agents, self.end(&Clock::new(self.frame_times())?, 0)?))
    }

    /// Whether it makes its own room for events.
    pub(crate) fn has_events(&self) -> bool {
        self.usual.events.is_some_and(|capacity| capacity > 0)
    }
}

#[cfg(feature = "cli")]
impl super::Scene {
    /// The scene that a snapshot was taken from, if it was taken from one.
    pub(crate) fn of(snapshot: &Snapshot) -> Option<Self> {
        Note::read(snapshot).ok()?.script.strip_prefix("scene ")?.parse().ok()
    }
}

//! Crowds that are given the same commands as the first, are run another way, and must give the same bits.

use std::collections::HashMap;
use std::fmt;

use super::round::Twins;
use super::setup::Setup;
use super::{Finding, Report};
use crate::lab::random::Random;
use crate::lab::reference::{Mismatch, Promises, Reference, State};
use crate::store::{AnyTable, BlockTables, Kind, Part};
use crate::{
    AgentId, Backend, Bank, ClipSettings, Crowd, Move, Options, Play, Playback, Result, RootTrack, Simulation,
    Snapshot, Spawn,
};

/// After this many frames, the twin at another frame rate is made the same as the first crowd again.
const FRAMES_APART: u32 = 48;

/// A crowd that takes made-up commands, or one that follows a scenario.
pub(super) enum Host {
    MadeUp(Box<Crowd>),
    Scenario(Box<Simulation>),
}

impl Host {
    pub(super) fn crowd(&self) -> &Crowd {
        match self {
            Self::MadeUp(crowd) => crowd,
            Self::Scenario(simulation) => simulation.crowd(),
        }
    }

    pub(super) fn crowd_mut(&mut self) -> &mut Crowd {
        match self {
            Self::MadeUp(crowd) => crowd,
            Self::Scenario(simulation) => simulation.crowd_mut(),
        }
    }

    /// Hands the crowd to `step`, once a scenario has given its commands.
    pub(super) fn frame<T>(&mut self, step: impl FnOnce(&mut Crowd) -> Result<T>) -> Result<T> {
        match self {
            Self::MadeUp(crowd) => step(crowd),
            Self::Scenario(simulation) => simulation.step_with(|crowd, _| step(crowd)),
        }
    }
}

/// The one way in which a twin differs from the first crowd.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    Backend(Backend),
    /// How many, and the agents in a chunk.
    Threads(usize, usize),
    HostChunks,
    RowOrder,
    Restored,
    Updated,
    ClipOrder,
    NoOutputs,
    /// It takes this many steps for each of the first's, and need only keep near.
    FrameRate(u32),
    /// It is no longer compared.
    Stopped,
}

impl fmt::Display for Way {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Backend(backend) => write!(f, "back end {backend}"),
            Self::Threads(threads, chunk) => write!(f, "{threads} threads with chunks of {chunk}"),
            Self::HostChunks => f.write_str("host-driven chunks"),
            Self::RowOrder => f.write_str("another row order"),
            Self::Restored => f.write_str("snapshot and restore"),
            Self::Updated => f.write_str("export and update"),
            Self::ClipOrder => f.write_str("another bank and back"),
            Self::NoOutputs => f.write_str("no outputs"),
            Self::FrameRate(times) => write!(f, "{times} times the frame rate"),
            Self::Stopped => f.write_str("stopped"),
        }
    }
}

impl Way {
    pub(super) fn choose(twins: Twins, is_small: bool, first: Backend, random: &mut Random) -> Vec<Self> {
        let threads = Self::Threads(random.pick(&[2, 3]), random.pick(&[1, 256, 500]));
        let frame_rate = Self::FrameRate(random.pick(&[2, 3, 8]));
        let backends: Vec<_> = Backend::available().filter(|&backend| backend != first).map(Self::Backend).collect();
        let others = [
            threads,
            Self::HostChunks,
            Self::RowOrder,
            Self::Restored,
            Self::Updated,
            Self::ClipOrder,
            Self::NoOutputs,
        ];
        match twins {
            Twins::None => Vec::new(),
            Twins::All => [&backends[..], &others, &[2, 3, 8].map(Self::FrameRate)].concat(),
            Twins::Sampled if is_small => {
                let some = others.into_iter().chain([frame_rate]).filter(|_| random.chance(0.3)).collect::<Vec<_>>();
                [some, vec![random.pick(&backends)]].concat()
            }
            Twins::Sampled => vec![match random.below(5) {
                0 => frame_rate,
                1 => random.pick(&backends),
                _ => random.pick(&others),
            }],
        }
    }

    pub(super) fn options(self, first: Options) -> Options {
        let alone = first.threads(1);
        match self {
            Self::Backend(backend) => alone.backend(backend),
            Self::Threads(threads, chunk) => first.threads(threads).chunk(chunk),
            Self::HostChunks => alone.chunk(256),
            Self::NoOutputs => alone.deltas(false).poses(false).events(0),
            _ => alone,
        }
    }
}

pub(super) struct Twin {
    pub way: Way,
    pub host: Host,
    /// Its own choices, so that the commands do not depend on which twins there are.
    random: Random,
    /// The share of frames in which it does what its way is.
    chance: f64,
    /// Whether locomotion chooses among all the bank's loops, and so takes the first of several that fit equally.
    loop_order_matters: bool,
    /// At another frame rate: what is promised of its agents, and the frames since it was the same as the first.
    /// It has `None` of those once it has refused a command that the first took, or the reverse.
    promises: Promises,
    frames_apart: Option<u32>,
}

impl Twin {
    pub(super) fn new(way: Way, host: Host, seed: u64, setup: &Setup, twins: Twins) -> Self {
        Self {
            way,
            host,
            random: Random::new(!seed),
            chance: if twins == Twins::All { 1.0 } else { setup.refusals.max(0.03) },
            loop_order_matters: setup.made.as_ref().is_none_or(|made| made.gaits.is_none()),
            promises: Promises::default(),
            frames_apart: Some(0),
        }
    }

    /// Notes a command for the first crowd's agents.
    pub(super) fn note(&mut self, word: &str, ids: &[AgentId]) {
        if word == "bank" && self.way == Way::ClipOrder {
            // Some clips are now copies of others, and locomotion takes the first of those that fit equally.
            self.chance = 0.0;
        }
        if word == "bank" {
            // A warp is promised only its end, and a new clip may bring that about at once.
            let warping = self.host.crowd().agents().filter(|agent| agent.is_warping());
            self.promises.void(&Vec::from_iter(warping.map(|agent| agent.id())));
        }
        let world = self.host.crowd().world();
        let has_obstacles = world.terrain().is_some() || !world.walls().is_empty();
        if ["attach", "advance", "write_back"].contains(&word) || (word == "move" && has_obstacles) {
            self.promises.void(ids);
        }
    }

    /// Whether it may take a command that the first refuses, or the reverse. It has then just done so.
    pub(super) fn may_differ(&mut self) -> bool {
        self.frames_apart = None;
        matches!(self.way, Way::FrameRate(_))
    }

    pub(super) fn step(&mut self, dt: f64) -> Result<()> {
        let (way, random, keep_ids) = (self.way, &mut self.random, matches!(self.host, Host::Scenario(_)));
        let acts = random.chance(self.chance);
        let stepped = self.host.frame(|crowd| {
            match way {
                Way::HostChunks => return step_in_chunks(crowd, dt, random),
                Way::FrameRate(times) => return (0..times).try_for_each(|_| crowd.step(dt / f64::from(times))),
                _ if !acts || crowd.is_empty() => {}
                Way::RowOrder if keep_ids || random.chance(0.5) => crowd.sort_by_clip()?,
                Way::RowOrder => shuffle_rows(crowd, random)?,
                Way::Restored => stray_and_restore(crowd, random)?,
                Way::Updated => stray_and_update(crowd, random)?,
                Way::ClipOrder if random.chance(0.1) => reorder_clips_and_back(crowd, self.loop_order_matters)?,
                _ => {}
            }
            crowd.step(dt)
        });
        if stepped.is_err() && matches!(way, Way::FrameRate(_)) {
            // Its scenario has stopped at a command, and it can go no further.
            self.way = Way::Stopped;
            return Ok(());
        }
        stepped.or_else(|error| if way == Way::Stopped { Ok(()) } else { Err(error) })
    }

    /// Compares its outputs and events with the first crowd's, and its state too if given that crowd's `hash`.
    pub(super) fn compare(
        &mut self,
        first: &Crowd,
        hash: Option<u64>,
        reference: &Reference,
        state: &State,
        report: &mut Report,
    ) -> Result<(), Finding> {
        let crowd = self.host.crowd();
        let is_same = match self.way {
            Way::Stopped => true,
            Way::FrameRate(_) => return self.keep_promises(first, reference, state, report),
            Way::RowOrder if hash.is_none() => true,
            way => {
                hash.is_none_or(|hash| crowd.hash() == hash) && (way == Way::NoOutputs || same_outputs(first, crowd))
            }
        };
        if is_same {
            return Ok(());
        }
        Err(match reference.difference(first, crowd).or_else(|| other_state(first, crowd)) {
            Some(mismatch) => Finding::new(self.way, mismatch),
            None => Finding::of_crowd(self.way, "hash and outputs", first.hash(), crowd.hash()),
        })
    }

    fn keep_promises(
        &mut self,
        first: &Crowd,
        reference: &Reference,
        state: &State,
        report: &mut Report,
    ) -> Result<(), Finding> {
        if self.frames_apart.is_some() {
            let held = self.promises.check(reference, state, [first, self.host.crowd()]);
            report.at_two_rates += held.map_err(|mismatch| Finding::new(self.way, mismatch))?;
        }
        self.frames_apart = self.frames_apart.map(|frames| frames + 1).filter(|&frames| frames < FRAMES_APART);
        if self.frames_apart.is_none() {
            let crowd = self.host.crowd_mut();
            // It may have refused a bank that the first took.
            let ids = crowd.ids().to_vec();
            let mut restore = || {
                if crowd.bank().checksum() != first.bank().checksum() {
                    crowd.despawn(&ids)?;
                    crowd.set_bank(first.bank().clone())?;
                }
                crowd.restore(&first.snapshot()?)
            };
            restore().map_err(|error| Finding::refused("restore", &error))?;
            self.promises = Promises::default();
            self.frames_apart = Some(0);
        }
        Ok(())
    }
}

/// Runs some chunks on threads of their own, in any order, and leaves the rest to `finish`.
fn step_in_chunks(crowd: &mut Crowd, dt: f64, random: &mut Random) -> Result<()> {
    let mut step = crowd.begin(dt)?;
    let mut chunks: Vec<_> = step.chunks().filter(|_| random.chance(0.8)).collect();
    random.shuffle(&mut chunks);
    let others = chunks.split_off(chunks.len().div_ceil(2));
    std::thread::scope(|scope| {
        if !others.is_empty() && crate::memory::ensure_threads(1).is_ok() {
            // If the thread cannot start, its chunks are left to `finish` too.
            let _ =
                std::thread::Builder::new().spawn_scoped(scope, || others.into_iter().for_each(|chunk| chunk.run()));
        }
        chunks.into_iter().for_each(|chunk| chunk.run());
    });
    step.finish();
    Ok(())
}

fn shuffle_rows(crowd: &mut Crowd, random: &mut Random) -> Result<()> {
    let mut ids = crowd.ids().to_vec();
    random.shuffle(&mut ids);
    let agents = crowd.export(&ids)?;
    crowd.despawn(&ids)?;
    crowd.import(&agents).map(drop)
}

/// Takes a snapshot, goes another way, and comes back: from memory, or through the bytes of a file.
fn stray_and_restore(crowd: &mut Crowd, random: &mut Random) -> Result<()> {
    let mut snapshot = crowd.snapshot()?;
    if random.chance(0.5) {
        snapshot = Snapshot::from_bytes(&snapshot.to_bytes())?;
    }
    let doomed: Vec<_> = crowd.ids().iter().copied().filter(|_| random.chance(0.3)).collect();
    crowd.despawn(&doomed)?;
    crowd.spawn(vec![Spawn::new(crate::ClipId::from_index(0)); random.below(doomed.len() * 2 + 2)])?;
    let walls: Vec<_> = (0..crowd.world().walls().len()).filter(|_| random.chance(0.3)).collect();
    crowd.switch_walls(&walls, &[random.chance(0.5)])?;
    crowd.step(0.03)?;
    crowd.restore(&snapshot)
}

/// Exports everyone, disturbs some, and brings them all back through the bytes of the export.
fn stray_and_update(crowd: &mut Crowd, random: &mut Random) -> Result<()> {
    let mut ids = crowd.ids().to_vec();
    random.shuffle(&mut ids);
    let bytes = crowd.export(&ids)?.to_bytes();
    let disturbed = &ids[..ids.len() / 2];
    crowd.detach(disturbed)?;
    crowd.play(disturbed, &[Play::new(crate::ClipId::from_index(0)).fade(0.2)])?;
    crowd.move_by(disturbed, &[Move::new().turn(1.0)])?;
    crowd.step(0.03)?;
    crowd.update(&ids, &Snapshot::from_bytes(&bytes)?)
}

/// Goes to a bank in which the clips have other ids, and back.
fn reorder_clips_and_back(crowd: &mut Crowd, keep_loop_order: bool) -> Result<()> {
    let bank = crowd.bank().clone();
    let (mut views, kept): (Vec<_>, Vec<_>) = bank.clips().partition(|clip| !keep_loop_order || clip.track().once());
    views.reverse();
    // It must be no gait, or it could take the place of one that an agent has.
    let climb = RootTrack::from_velocity([0.0, 1.0, 0.0], 1.0)?;
    let mut clips = vec![climb.bake("one more", &ClipSettings::new().playback(Playback::Once))?];
    clips.extend(views.iter().chain(&kept).map(|clip| clip.to_clip()));
    crowd.set_bank(Bank::new(&clips)?)?;
    crowd.set_bank(bank)
}

fn same_outputs(first: &Crowd, second: &Crowd) -> bool {
    let event = |event: &crate::Event| (event.number, event.kind, event.clip, event.marker, event.count);
    if first.events_lost() != second.events_lost()
        || !first.events().iter().map(event).eq(second.events().iter().map(event))
    {
        return false;
    }
    if first.numbers() == second.numbers() {
        let columns =
            |crowd| Crowd::deltas(crowd).into_iter().flatten().chain(Crowd::poses(crowd).into_iter().flatten());
        let bits = bytemuck::cast_slice::<f32, u32>;
        return first.positions() == second.positions() && columns(first).map(bits).eq(columns(second).map(bits));
    }
    let outputs = |crowd: &Crowd| {
        let bits = |agent: crate::Agent<'_>| {
            let (delta, pose) = (agent.delta_row().unwrap_or_default(), agent.pose().unwrap_or_default());
            (agent.number(), delta.map(f32::to_bits), pose.map(f32::to_bits))
        };
        let mut rows: Vec<_> = crowd.agents().map(bits).collect();
        rows.sort_unstable_by_key(|row| row.0);
        rows
    };
    outputs(first) == outputs(second)
}

/// The first agent whose features differ in something that the reference does not read.
fn other_state(first: &Crowd, second: &Crowd) -> Option<Mismatch> {
    let rows = |agent: crate::Agent<'_>| {
        let (tables, index) = agent.features();
        let state = |table: &dyn AnyTable| -> Vec<u64> {
            let parts = Part::all().take_while(|&part| table.agents(part).has(index));
            let fields = parts.flat_map(|part| table.fields(part).iter().zip(table.read(index, part)));
            let own = fields.filter(|(field, _)| !field.is_scratch && field.kind != Kind::Agent);
            own.map(|(field, bits)| field.kind.real(bits).map_or(bits, |real| (real + 0.0).to_bits())).collect()
        };
        tables.each().map(|(name, table)| (name, state(table))).collect::<Vec<_>>()
    };
    let others: HashMap<_, _> = second.agents().map(|agent| (agent.number(), agent)).collect();
    first.agents().find_map(|agent| {
        let mut tables = rows(agent).into_iter().zip(rows(*others.get(&agent.number())?));
        let ((table, own), (_, other)) = tables.find(|(own, other)| own != other)?;
        let field = format_args!("{table} row");
        Some(Mismatch::new(agent.number(), field, format_args!("{own:x?}"), format_args!("{other:x?}")))
    })
}

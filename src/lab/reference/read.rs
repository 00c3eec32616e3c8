//! Reading an agent out of a crowd. This is the only file of the reference that knows how the engine stores one.

use std::f64::consts::{LN_2, TAU};

use glam::{DQuat, DVec3, DVec4};

use super::events::Occurrence;
use super::motion::{Motion, Pose};
use super::state::{
    Agent, Anchor, Decision, HeightOffset, Inertia, Layer, Link, Mix, Montage, Offset, Plane, Stopped, Stride, Warp,
};
use crate::feature::{self, AgentSettings, Block, FeatureTables, OffsetRow, WarpRow};
use crate::store::{BLOCK, BlockTables, Mask, Part};
use crate::{AgentId, Bank, ClipId, Crowd, Event, Extraction, Heading, OffsetMode};

fn vector(x: f32, y: f32, z: f32) -> DVec3 {
    DVec3::new(x.into(), y.into(), z.into())
}

fn motion(x: f32, y: f32, z: f32, yaw: i32) -> Motion {
    Motion { by: vector(x, y, z), yaw: Heading(yaw).radians() }
}

fn limit(value: f32) -> Option<f64> {
    (value < f32::MAX).then_some(value.into())
}

fn phase(bank: &Bank, clip: i32, clock: f64) -> f64 {
    clock / bank.view(ClipId(clip)).track().length()
}

/// What the columns hold of an agent.
struct Core {
    id: u64,
    number: u64,
    position: [f64; 3],
    heading: i32,
    clip: i32,
    clock: f64,
    rate: f64,
}

macro_rules! core_of {
    ($columns:expr, $at:expr) => {
        Core {
            id: $columns.id[$at],
            number: $columns.number[$at],
            position: [$columns.x[$at], $columns.y[$at], $columns.z[$at]],
            heading: $columns.heading[$at],
            clip: $columns.clip[$at],
            clock: $columns.clock[$at],
            rate: $columns.rate[$at],
        }
    };
}

/// Reads agents between steps.
pub(super) struct Reader<'a> {
    crowd: &'a Crowd,
    /// In each block, the agents that use any feature.
    featured: Vec<Mask>,
    has_events: bool,
}

impl<'a> Reader<'a> {
    pub(super) fn new(crowd: &'a Crowd) -> Self {
        let featured =
            |tables: &FeatureTables| tables.each().fold(Mask::NONE, |all, (_, table)| all | table.agents(Part::Row));
        Self { crowd, featured: crowd.store.features.iter().map(featured).collect(), has_events: has_events(crowd) }
    }

    /// An agent, without the outputs of the last step.
    pub(super) fn state(&self, agent: &mut Agent, row: usize) {
        let crowd = self.crowd;
        let (tables, index) = crowd.store.features_of(row);
        let core = core_of!(crowd.store.columns, row);
        let is_plain = !self.featured[row / BLOCK].has(index);
        core_state(agent, crowd.bank(), &core, tables, index);
        agent.coarse = crowd.options().coarse;
        // An agent's features take ten times the room of the rest, so they are left alone where they stay unused.
        if !(is_plain && agent.is_plain) {
            features(agent, crowd.bank(), &core, tables, index);
            find_partners(agent, crowd, tables, index);
            agent.is_plain = is_plain;
        }
    }

    /// An agent, with what the last step gave.
    pub(super) fn state_and_outputs(&self, agent: &mut Agent, row: usize) {
        self.state(agent, row);
        let read = self.crowd.at(row);
        agent.delta = read.delta().map(|delta| Motion { by: delta.translation.into(), yaw: delta.yaw });
        agent.pose = read.pose().map(|pose| Pose {
            position: vector(pose[0], pose[1], pose[2]),
            rotation: DQuat::from_xyzw(pose[3].into(), pose[4].into(), pose[5].into(), pose[6].into()),
        });
        agent.events = if self.has_events { events(self.crowd, agent) } else { None };
    }
}

/// Fills in the rows and numbers of an agent's driver and anchor.
fn find_partners(agent: &mut Agent, crowd: &Crowd, tables: &FeatureTables, index: usize) {
    if let Some((link, row)) = agent.link.as_mut().zip(tables.link.get(index)) {
        link.driver_row = crowd.slots.checked_row(row.driver);
        link.driver = crowd.numbers()[link.driver_row];
    }
    if let Some((anchor, row)) = agent.warp.as_mut().and_then(|warp| warp.anchor.as_mut()).zip(tables.anchor.get(index))
    {
        anchor.row = crowd.slots.checked_row(row.agent);
        anchor.agent = crowd.numbers()[anchor.row];
        anchor.path = [transform(crowd, anchor.row); 2];
    }
}

/// Reads an agent between two parts of a step. A block knows no other agent, and a link changes only as the step ends.
pub(super) fn in_step(agent: &mut Agent, bank: &Bank, block: &Block<'_>, index: usize) {
    let core = core_of!(block.columns, index);
    core_state(agent, bank, &core, block.features, index);
    features(agent, bank, &core, block.features, index);
    agent.coarse = false;
    agent.is_plain = false;
    if let Some(link) = &mut agent.link {
        (link.walked, link.fade) = (None, None);
    }
}

/// The sum of what an agent has asked for in a step's parts, if the crowd writes that.
pub(super) fn delta_so_far(block: &Block<'_>, index: usize) -> Option<Motion> {
    let [x, y, z, yaw] = block.columns.deltas.as_ref()?.each_ref().map(|column| column[index]);
    (!block.features.link.has(index)).then(|| Motion { by: vector(x, y, z), yaw: yaw.into() })
}

pub(super) fn transform(crowd: &Crowd, row: usize) -> Motion {
    let agent = crowd.at(row);
    Motion { by: agent.position().into(), yaw: agent.heading().radians() }
}

/// What every agent has.
#[inline(always)]
fn core_state(agent: &mut Agent, bank: &Bank, core: &Core, tables: &FeatureTables, index: usize) {
    agent.slot = AgentId::from_bits(core.id).slot() as usize;
    agent.number = core.number;
    agent.position = core.position.into();
    agent.heading = Heading(core.heading).radians();
    agent.rate = core.rate;
    layers(&mut agent.layers, bank, core, tables, index);
    (agent.delta, agent.pose, agent.events) = (None, None, None);
}

fn features(agent: &mut Agent, bank: &Bank, core: &Core, tables: &FeatureTables, index: usize) {
    let settings = tables.settings.get(index).unwrap_or_default();
    let has_mode = |mode: i32| settings.modes & mode != 0;
    let extractions = [
        (AgentSettings::OFF, Extraction::Off),
        (AgentSettings::IGNORE, Extraction::Ignore),
        (AgentSettings::MONTAGES_ONLY, Extraction::MontagesOnly),
    ];
    let montage = tables.montage.get(index).map(|row| montage(bank, row));
    let warped = montage.filter(|montage| !montage.is_gesture).map_or(core.clip, |montage| montage.clip as i32);
    let fall = tables.fall.get(index).map(|fall| fall.speed);
    agent.time_scale = settings.time_scale.into();
    agent.mix = tables.mix.get(index).map(mix);
    agent.queued = tables.queue.get(index).map(|queue| queue.clip as usize);
    agent.scale = settings.scale.into();
    agent.velocity = vector(settings.velocity_x, settings.velocity_y, settings.velocity_z);
    agent.turn_rate = settings.turn_rate.into();
    agent.extraction =
        extractions.iter().find(|(mode, _)| has_mode(*mode)).map_or(Extraction::Everything, |found| found.1);
    agent.controlled = has_mode(AgentSettings::CONTROLLER);
    agent.flying = fall.is_none() && has_mode(AgentSettings::FLYING);
    agent.free = fall.is_none() && has_mode(AgentSettings::FREE);
    agent.fall = fall;
    agent.radius = settings.radius.into();
    agent.step_height = settings.step_height.into();
    agent.plane =
        tables.ground.get(index).map(|row| Plane { level: row.level, slope: vector(row.slope_x, 0.0, row.slope_z) });
    agent.inertia = tables.inertia.get(index).map(inertia);
    agent.montage = montage;
    agent.stopped = tables.stopped.get(index).map(|row| stopped(bank, row));
    agent.offset = tables.offset.get(index).map(|row| offset(row, tables, index));
    agent.height = tables.height.get(index).map(height);
    agent.warp = (tables.warp.get(index))
        .map(|row| warp(row, tables.anchor.get(index).map(anchor), |clock| phase(bank, warped, clock)));
    agent.miss = tables.miss.get(index).map(|miss| motion(miss.x, miss.y, miss.z, miss.yaw));
    agent.link = tables.link.get(index).map(link);
    agent.steered = tables.steer.has(index);
    agent.facing = tables.facing.has(index);
    agent.approaching = tables.approach.has(index);
    agent.decision = tables.steer.get(index).map_or_else(Decision::default, |row| Decision {
        turn_rate: row.turn_rate.into(),
        velocity: vector(row.code_x, 0.0, row.code_z),
        slip: tables.facing.get(index).map_or(0.0, |facing| Heading(facing.slip).radians()),
        stretch: tables.approach.get(index).map_or(0.0, |approach| f64::from(approach.stretch) - 1.0),
    });
}

pub(super) fn has_events(crowd: &Crowd) -> bool {
    crowd.options() != crowd.options().events(0)
}

/// An agent's events, unless some of them may have been lost.
fn events(crowd: &Crowd, &Agent { slot, number, .. }: &Agent) -> Option<Vec<Occurrence>> {
    let all = crowd.events();
    let complete = crowd.events_lost() == 0 || all.last().is_some_and(|last| last.number > number);
    let own = all[all.partition_point(|event| event.number < number)..].iter();
    let own = own.take_while(|event| event.number == number).filter(|event| event.agent.slot() as usize == slot);
    let occurrence = |event: &Event| Occurrence {
        what: (event.kind, event.clip.index() as usize, event.marker),
        count: event.count as f64,
        tied: false,
    };
    complete.then(|| own.map(occurrence).collect())
}

#[inline(always)]
fn layers(all: &mut Vec<Layer>, bank: &Bank, core: &Core, tables: &FeatureTables, index: usize) {
    let layer = |row: feature::Layer| Layer {
        clip: row.clip as usize,
        phase: phase(bank, row.clip, row.clock),
        pace: row.pace.into(),
        rate: row.rate.into(),
        stride: usize::try_from(row.stride)
            .ok()
            .and_then(|stride| bank.tables().strides.get(stride))
            .map(|stride| Stride { by_footfalls: stride.count > 1, number: stride.ordinal.into() }),
        pose_from: row.from.into(),
        motion_from: row.motion_from.into(),
        to: row.to.into(),
    };
    all.clear();
    if tables.mix.has(index) {
        all.extend(tables.mix.items(index).map(layer));
    } else {
        all.push(layer(feature::Layer::alone(core.clip, core.clock)));
    }
}

fn mix(row: feature::Mix) -> Mix {
    Mix {
        fade: (row.fade_rate > 0.0).then(|| [1.0 / f64::from(row.fade_rate), row.fade_left]),
        through: row.phase,
        keep: [row.keep_from.into(), row.keep_to.into()],
        wanted: row.staying as usize + 1,
    }
}

fn inertia(row: feature::Inertia) -> Inertia {
    let rotation = [[row.qx, row.qy, row.qz, row.qw], [row.dqx, row.dqy, row.dqz, row.dqw]];
    Inertia {
        half_life: row.half_life.into(),
        velocity: vector(row.velocity_x, row.velocity_y, row.velocity_z),
        turn_rate: row.turn_rate.into(),
        position: [vector(row.x, row.y, row.z), vector(row.dx, row.dy, row.dz)],
        rotation: rotation.map(|parts| DVec4::from_array(parts.map(f64::from))),
    }
}

fn rate(bank: &Bank, clip: i32, speed: f64) -> f64 {
    let keys_per_second = bank.view(ClipId(clip)).track().keys_per_second;
    if keys_per_second > 0.0 { speed / keys_per_second } else { 1.0 }
}

fn montage(bank: &Bank, row: feature::MontageRow) -> Montage {
    Montage {
        clip: row.clip as usize,
        phase: phase(bank, row.clip, row.clock),
        rate: rate(bank, row.clip, row.speed),
        fade_in: phase(bank, row.clip, row.fade_in.into()),
        fade_out: phase(bank, row.clip, row.fade_out.into()),
        is_gesture: row.is_gesture != 0,
    }
}

fn stopped(bank: &Bank, row: feature::StoppedMontage) -> Stopped {
    Stopped {
        clip: row.clip as usize,
        phase: phase(bank, row.clip, row.clock),
        rate: rate(bank, row.clip, row.speed),
        weight: row.weight,
        fade_rate: row.fade_rate,
    }
}

fn height(row: feature::HeightOffset) -> HeightOffset {
    HeightOffset { now: row.y.into(), half_life: LN_2 / f64::from(row.decay), max: row.max.into() }
}

/// Its path is the one that the engine has noted, which holds only within a step.
fn anchor(row: feature::Anchor) -> Anchor {
    let start = Motion { by: DVec3::new(row.from_x, row.from_y, row.from_z), yaw: Heading(row.from_heading).radians() };
    let moved = Motion { by: DVec3::new(row.by_x, row.by_y, row.by_z), yaw: Heading(row.by_heading).radians() };
    let target = Motion { by: DVec3::new(row.x, row.y, row.z), yaw: Heading(row.heading).radians() };
    Anchor { agent: 0, row: 0, target, path: [start, start.plus(moved)] }
}

fn offset(row: OffsetRow, tables: &FeatureTables, index: usize) -> Offset {
    let [translation, rotation] = [row.modes, row.modes >> OffsetRow::ROTATION].map(OffsetMode::from_bits);
    let pending = tables.pending.get(index).unwrap_or_default();
    Offset {
        now: motion(row.x, 0.0, row.z, row.yaw),
        translation,
        rotation,
        half_life: LN_2 / f64::from(row.decay),
        rotation_half_life: LN_2 / f64::from(row.rotation_decay),
        max_distance: row.max_distance.into(),
        max_angle: f64::from(row.max_yaw) * TAU / (1_u64 << 32) as f64,
        max_speed_ratio: limit(row.max_speed_ratio),
        pending: (motion(pending.x, 0.0, pending.z, pending.yaw), pending.seconds.into()),
    }
}

fn warp(row: WarpRow, anchor: Option<Anchor>, phase: impl Fn(f64) -> f64) -> Warp {
    let has = |flag: i32| row.flags & flag != 0;
    Warp {
        window: [phase(row.from), phase(row.to)],
        position: has(WarpRow::POSITION).then_some(DVec3::new(row.x, row.y, row.z)),
        heading: has(WarpRow::HEADING).then_some(Heading(row.heading).radians()),
        point: vector(row.point_x, row.point_y, row.point_z),
        max_stretch: limit(row.max_stretch),
        frame: has(WarpRow::BEGUN).then_some(Heading(row.frame).radians()),
        anchor,
    }
}

fn link(row: feature::Link) -> Link {
    let walked =
        Motion { by: DVec3::new(row.walked_x, row.walked_y, row.walked_z), yaw: Heading(row.walked_yaw).radians() };
    Link {
        driver: 0,
        driver_row: 0,
        offset: motion(row.x, row.y, row.z, row.yaw),
        sync: row.flags & feature::Link::SYNC != 0,
        drives_owner: row.flags & feature::Link::DRIVES_OWNER != 0,
        walked: (row.flags & feature::Link::FREE != 0).then_some(walked),
        gap: motion(row.gap_x, row.gap_y, row.gap_z, row.gap_yaw),
        fade: (row.fade_left > 0.0).then(|| [1.0 / f64::from(row.fade_rate), row.fade_left]),
    }
}

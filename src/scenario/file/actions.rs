//! A scenario's `[[at]]` tables: the keys of each command, and what they become.

use std::collections::HashMap;

use super::document::{Line, Table, Value, spells, suggest};
use super::groups::{self, Group};
use super::world::WorldTable;
use super::{expectations, misplaced, steering};
use crate::bank::{Bank, ClipId};
use crate::crowd::{
    Approach, Blend, Ground, Montage, MontageChange, Move, Offset, Play, Reach, Settings, Steer, Teleport, Transform,
    Warp,
};
use crate::error::{Error, Result};
use crate::scenario::clock::GRACE;
use crate::skeleton::Limb;

/// A command at a time.
#[derive(Debug)]
pub(super) struct Action {
    pub line: Line,
    /// Its place among the file's commands.
    pub order: usize,
    /// Its `do`, as written.
    pub word: String,
    pub time: f64,
    pub repeat: Option<Repeat>,
    /// Every command has one, unless it is for walls or the bank.
    pub group: Option<usize>,
    pub command: Command,
    /// The x and z of the point that it sends agents to.
    pub target: Option<[f64; 2]>,
}

/// The seconds between the times that a command is given, and the last time at which it may be.
#[derive(Clone, Copy, Debug)]
pub(super) struct Repeat {
    every: f64,
    until: f64,
}

#[derive(Debug)]
pub(super) enum Command {
    Set(Settings),
    Play(Play),
    Seek(f64),
    Advance(f64),
    Move(Move),
    Teleport(Teleport),
    WriteBack(Transform),
    Blend(Blend),
    Montage(Montage),
    StopMontage(f64),
    SetMontage(MontageChange),
    Ground(Ground),
    Reach(Reach),
    Offset(Offset),
    /// With the group in whose agents' frames the target is given, if any.
    Warp(Warp, Option<usize>),
    Steer(Steer),
    StopSteering,
    Approach(Approach),
    Attach(Link),
    Detach,
    Despawn,
    SwitchWalls {
        walls: Vec<usize>,
        on: bool,
    },
    Bank(Bank),
}

impl Command {
    /// The group that it pairs its own off with.
    pub(super) fn partners(&self) -> Option<usize> {
        match self {
            Self::Attach(link) => Some(link.to),
            Self::Warp(_, anchors) => *anchors,
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(super) struct Link {
    /// The drivers' group.
    pub to: usize,
    pub offset: [f64; 3],
    pub angle: f64,
    pub sync: bool,
    pub drives_owner: bool,
    pub free: bool,
    pub fade: f64,
}

/// What a command may refer to by name.
pub(super) struct Names<'a> {
    /// As it is at the command's time.
    pub bank: Bank,
    first_bank: &'a Bank,
    world: &'a WorldTable,
    groups: &'a [Group],
    by_name: HashMap<&'a str, usize>,
}

type Reader = fn(Table, &Names) -> Result<Command>;

/// Each word for `do`, with its own keys and its reader.
const COMMANDS: &[(&str, (&[&str], Reader))] = &[
    ("set", (groups::SETTINGS_KEYS, set)),
    ("play", (&["clip", "clip_time", "then", "fade", "drop_outgoing", "inertialize"], play)),
    ("seek", (&["clip_time"], |table, _| table.require("clip_time")?.real().map(Command::Seek))),
    ("advance", (&["clip_time"], |table, _| table.require("clip_time")?.real().map(Command::Advance))),
    ("move", (&["by", "turn_deg"], move_by)),
    ("teleport", (&["position", "heading_deg"], teleport)),
    ("write_back", (&["position", "heading_deg"], write_back)),
    ("blend", (&["clips", "weights", "rates", "sync", "keep_speed", "fade"], blend)),
    ("blend_space", (&["clips", "speed", "velocity", "turn_rate_deg", "sync", "fade"], steering::blend_space)),
    ("steer", (&["velocity", "position", "speed", "heading_deg"], steering::steer)),
    ("stop_steering", (&[], |_, _| Ok(Command::StopSteering))),
    ("approach", (&["position", "heading_deg", "left", "right", "speed"], steering::approach)),
    ("montage", (&["clip", "rate", "fade_in", "fade_out"], montage)),
    ("stop_montage", (&["fade_out"], stop_montage)),
    ("set_montage", (&["rate", "clip_time"], set_montage)),
    ("ground", (&["point", "slope"], ground)),
    ("reach", (&["joint", "position", "fade_in", "fade_out"], reach)),
    ("offset", (OFFSET_KEYS, offset)),
    ("warp", (&["position", "heading_deg", "window", "point", "max_stretch", "relative_to"], warp)),
    ("attach", (&["to", "offset", "offset_deg", "sync", "drives_owner", "free", "fade"], attach)),
    ("detach", (&[], |_, _| Ok(Command::Detach))),
    ("despawn", (&[], |_, _| Ok(Command::Despawn))),
    ("switch_walls", (&["walls", "on"], switch_walls)),
    ("bank", (&["replace"], bank)),
];
const COMMON_KEYS: [&str; 5] = ["time", "group", "do", "every", "until"];
const OFFSET_KEYS: &[&str] = &[
    "translation",
    "rotation",
    "half_life",
    "rotation_half_life",
    "max_distance",
    "max_deg",
    "max_speed_ratio",
    "height_half_life",
    "max_height",
];

/// Each word for `do`, with its own keys.
pub(super) fn commands() -> impl Iterator<Item = (&'static str, &'static [&'static str])> {
    COMMANDS.iter().map(|&(word, (keys, _))| (word, keys))
}

impl<'a> Names<'a> {
    pub(super) fn new(bank: &'a Bank, world: &'a WorldTable, groups: &'a [Group]) -> Result<Self> {
        let mut by_name = HashMap::new();
        for (index, group) in groups.iter().enumerate() {
            let Some(name) = group.name.as_deref() else { continue };
            if let Some(first) = by_name.insert(name, index) {
                let message = format!("there is already a group named `{name}`, on {}", groups[first].line);
                return Err(Error::argument(message).at(group.line).with_help("give each group its own name"));
            }
        }
        Ok(Self { bank: bank.clone(), first_bank: bank, world, groups, by_name })
    }

    pub(super) fn group(&self, value: Value) -> Result<usize> {
        let name = value.text()?;
        self.by_name.get(name).copied().ok_or_else(|| {
            let help = suggest(name, "groups", self.groups.iter().filter_map(|group| group.name.as_deref()));
            value.error(format!("no group is named `{name}`")).with_help(help)
        })
    }

    /// The group that `value` names, which must have a partner for each agent of the command's own.
    fn partners(&self, table: Table, value: Value) -> Result<usize> {
        let group = self.group(value)?;
        let partners = self.groups[group].count;
        let agents = self.groups[self.group(table.require("group")?)?].count;
        if agents > partners && partners != 1 {
            return Err(value
                .error(format!("{agents} agents cannot pair off with the {partners} agents of `{}`", value.text()?))
                .with_help("give that group as many agents, or a single one to serve them all"));
        }
        Ok(group)
    }

    pub(super) fn clip(&self, value: Value) -> Result<ClipId> {
        groups::clip(value, self.first_bank)
    }

    pub(super) fn clips(&self, value: Value) -> Result<Vec<ClipId>> {
        value.list()?.into_iter().map(|name| self.clip(name)).collect()
    }
}

impl Action {
    /// Reads them in order of time, so that each sees the bank that it will be given in.
    pub(super) fn read_all(tables: Vec<Table>, names: &mut Names) -> Result<Vec<Self>> {
        let time = |table: &Table| table.get("time").and_then(|time| time.real().ok()).unwrap_or_default() + 0.0;
        let mut tables: Vec<_> =
            tables.into_iter().enumerate().map(|(order, table)| (time(&table), order, table)).collect();
        tables.sort_by(|a, b| a.0.total_cmp(&b.0));
        let read = |(_, order, table)| {
            let action = Self::read(order, table, names)?;
            if let Command::Bank(bank) = &action.command {
                names.bank = bank.clone();
            }
            Ok(action)
        };
        tables.into_iter().map(read).collect()
    }

    fn read(order: usize, table: Table, names: &Names) -> Result<Self> {
        if table.get("do").is_none() {
            // A misspelt `do` is better reported as that than as a missing one.
            let mut keys: Vec<_> = commands().flat_map(|(_, keys)| keys).chain(&COMMON_KEYS).copied().collect();
            keys.sort_unstable();
            keys.dedup();
            table.allow("[[at]]", &keys, misplaced)?;
        }
        let word = table.require("do")?;
        let (keys, read) = word.word(COMMANDS)?;
        table.allow(&format!("do = \"{}\"", word.text()?), &[keys, &COMMON_KEYS].concat(), misplaced)?;
        let time = table.require("time")?.not_negative()?;
        let command = read(table, names)?;
        let group = match command {
            Command::SwitchWalls { .. } | Command::Bank(_) => None,
            _ => Some(names.group(table.require("group")?)?),
        };
        let repeat = repeat(table, time, &command)?;
        let is_fixed_target =
            !matches!(command, Command::Teleport(_) | Command::WriteBack(_) | Command::Warp(_, Some(_)));
        let position = table.optional("position", Value::vector)?.filter(|_| is_fixed_target);
        let word = word.text()?.to_owned();
        Ok(Self {
            line: table.line,
            order,
            word,
            time,
            repeat,
            group,
            command,
            target: position.map(|[x, _, z]| [x, z]),
        })
    }

    /// How often it has been repeated by the step that begins at `time`.
    pub(super) fn repeats_by(&self, time: f64) -> u64 {
        self.repeat.map_or(0, |Repeat { every, until }| ((time.min(until) + GRACE - self.time) / every) as u64)
    }

    /// When it was last repeated, by the step that begins at `time`.
    pub(super) fn last_repeat_by(&self, time: f64) -> Option<f64> {
        let repeats = Some(self.repeats_by(time)).filter(|&repeats| repeats > 0)?;
        let last = self.time + repeats as f64 * self.repeat?.every;
        Some(if last + GRACE < time { last } else { time })
    }

    /// The last time at which it may be given.
    pub(super) fn last_time(&self) -> f64 {
        self.repeat.map_or(self.time, |repeat| repeat.until)
    }
}

fn repeat(table: Table, time: f64, command: &Command) -> Result<Option<Repeat>> {
    table.only_with("until", &["every"])?;
    let Some(value) = table.get("every") else { return Ok(None) };
    if matches!(command, Command::Bank(_)) {
        return Err(value.error("a change of bank cannot be repeated").with_help("remove `every`"));
    }
    let fraction = value.text().ok().and_then(|text| super::parse_dt(text).ok());
    let every = fraction.map_or_else(|| value.real(), Ok)?;
    if every < 1e-4 {
        return Err(value.error(format!("`every` is {every}, but must be at least 0.0001 seconds")));
    }
    Ok(Some(Repeat { every, until: expectations::until(table, time)?.unwrap_or(f64::INFINITY) }))
}

fn set(table: Table, _: &Names) -> Result<Command> {
    table.at_least_one(groups::SETTINGS_KEYS)?;
    table.build(groups::settings(table)?).with("rate", Value::real, Settings::rate)?.done().map(Command::Set)
}

fn play(table: Table, names: &Names) -> Result<Command> {
    table.at_most_one(&["fade", "inertialize"])?;
    table.only_with("drop_outgoing", &["fade"])?;
    table
        .build(Play::new(names.clip(table.require("clip")?)?))
        .with("clip_time", Value::real, Play::clip_time)?
        .with("then", |value| names.clip(value), Play::then)?
        .with("fade", Value::not_negative, Play::fade)?
        .with("drop_outgoing", Value::flag, Play::drop_outgoing)?
        .with("inertialize", Value::not_negative, Play::inertialize)?
        .done()
        .map(Command::Play)
}

fn move_by(table: Table, _: &Names) -> Result<Command> {
    table.at_least_one(&["by", "turn_deg"])?;
    let building = table.build(Move::new()).with("by", Value::vector, Move::by)?;
    building.with("turn_deg", Value::angle, Move::turn)?.done().map(Command::Move)
}

fn teleport(table: Table, _: &Names) -> Result<Command> {
    table.at_least_one(&["position", "heading_deg"])?;
    let building = table.build(Teleport::new()).with("position", Value::vector, Teleport::position)?;
    building.with("heading_deg", Value::angle, Teleport::heading)?.done().map(Command::Teleport)
}

fn write_back(table: Table, _: &Names) -> Result<Command> {
    let position = table.require("position")?.vector()?;
    Ok(Command::WriteBack(Transform { position, heading: table.require("heading_deg")?.angle()? }))
}

/// A list with a number for each clip of a blend.
fn for_each_clip(value: Value, clips: &[ClipId], noun: &str) -> Result<Vec<(ClipId, f64)>> {
    let numbers = value.reals()?;
    if numbers.len() != clips.len() {
        let message = format!("there are {} {noun}s for {} clips", numbers.len(), clips.len());
        return Err(value.error(message).with_help(format!("give one {noun} for each clip")));
    }
    Ok(clips.iter().copied().zip(numbers).collect())
}

fn blend(table: Table, names: &Names) -> Result<Command> {
    let clips = names.clips(table.require("clips")?)?;
    let weights = table.require("weights")?;
    let mut blend = weights.blame(Blend::new(&for_each_clip(weights, &clips, "weight")?))?;
    if let Some(value) = table.get("rates") {
        let rates = for_each_clip(value, &clips, "rate")?;
        for &(clip, rate) in &rates {
            if rates.iter().any(|&(other, others_rate)| other == clip && others_rate != rate) {
                let message = format!("`{}` is given two rates", names.bank.view(clip).name());
                return Err(value.error(message).with_help("a blend plays each clip once; add a copy as a [[clip]]"));
            }
            blend = blend.rate(clip, rate);
        }
    }
    table
        .build(blend)
        .with("sync", Value::flag, Blend::sync)?
        .with("keep_speed", Value::flag, Blend::keep_speed)?
        .with("fade", Value::not_negative, Blend::fade)?
        .done()
        .map(Command::Blend)
}

fn montage(table: Table, names: &Names) -> Result<Command> {
    table
        .build(Montage::new(names.clip(table.require("clip")?)?))
        .with("rate", Value::real, Montage::rate)?
        .with("fade_in", Value::not_negative, Montage::fade_in)?
        .with("fade_out", Value::not_negative, Montage::fade_out)?
        .done()
        .map(Command::Montage)
}

fn stop_montage(table: Table, _: &Names) -> Result<Command> {
    Ok(Command::StopMontage(table.optional("fade_out", Value::not_negative)?.unwrap_or_default()))
}

fn set_montage(table: Table, _: &Names) -> Result<Command> {
    table.at_least_one(&["rate", "clip_time"])?;
    table
        .build(MontageChange::new())
        .with("rate", Value::not_negative, MontageChange::rate)?
        .with("clip_time", Value::not_negative, MontageChange::clip_time)?
        .done()
        .map(Command::SetMontage)
}

fn ground(table: Table, _: &Names) -> Result<Command> {
    table.only_with("slope", &["point"])?;
    let slope = table.optional("slope", |slope| slope.parts(["dy/dx", "dy/dz"]))?.unwrap_or_default();
    let point = table.optional("point", Value::vector)?;
    Ok(Command::Ground(point.map_or(Ground::terrain(), |point| Ground::plane(point, slope))))
}

fn reach(table: Table, names: &Names) -> Result<Command> {
    table.at_most_one(&["fade_in", "fade_out"])?;
    table.at_most_one(&["position", "fade_out"])?;
    let limb = limb(table.require("joint")?, &names.bank)?;
    let reach = table.optional("position", Value::vector)?.map_or(Reach::release(limb), |point| Reach::to(limb, point));
    let building = table.build(reach).with("fade_in", Value::not_negative, Reach::fade)?;
    building.with("fade_out", Value::not_negative, Reach::fade)?.done().map(Command::Reach)
}

/// The limb that ends in a joint of this name, or that is itself so named.
fn limb(joint: Value, bank: &Bank) -> Result<Limb> {
    let name = joint.text()?;
    let ends = bank.figures().iter().flat_map(|figure| {
        Limb::ALL.into_iter().filter_map(|limb| Some((figure.names()[figure.limb(limb)?[2]].as_str(), limb)))
    });
    let is_named = |end: &str| spells(name, end) || end.rsplit(':').next().is_some_and(|bare| spells(name, bare));
    let found = ends.clone().find(|(end, _)| is_named(end)).map(|(_, limb)| limb);
    found.or(name.parse().ok()).ok_or_else(|| {
        let help = suggest(name, "ends of limbs", ends.map(|(end, _)| end));
        joint.error(format!("no limb ends in a joint `{name}`")).with_help(help)
    })
}

fn offset(table: Table, _: &Names) -> Result<Command> {
    table
        .build(Offset::new())
        .with("translation", Value::parsed, Offset::translation)?
        .with("rotation", Value::parsed, Offset::rotation)?
        .with("half_life", Value::not_negative, Offset::half_life)?
        .with("rotation_half_life", Value::not_negative, Offset::rotation_half_life)?
        .with("max_distance", Value::limit, Offset::max_distance)?
        .with("max_deg", |value| value.limit().map(f64::to_radians), Offset::max_angle)?
        .with("max_speed_ratio", Value::limit, Offset::max_speed_ratio)?
        .with("height_half_life", Value::not_negative, Offset::height_half_life)?
        .with("max_height", Value::limit, Offset::max_height)?
        .done()
        .map(Command::Offset)
}

fn warp(table: Table, names: &Names) -> Result<Command> {
    table.at_least_one(&["position", "heading_deg"])?;
    table.only_with("point", &["position"])?;
    let anchors = table.optional("relative_to", |value| names.partners(table, value))?;
    table
        .build(Warp::new())
        .with("position", Value::vector, Warp::position)?
        .with("heading_deg", Value::angle, Warp::heading)?
        .with("window", |value| value.parts(["from", "to"]), |warp, [from, to]| warp.window(from, to))?
        .with("point", Value::vector, Warp::point)?
        .with("max_stretch", Value::limit, Warp::max_stretch)?
        .done()
        .map(|warp| Command::Warp(warp, anchors))
}

fn attach(table: Table, names: &Names) -> Result<Command> {
    Ok(Command::Attach(Link {
        to: names.partners(table, table.require("to")?)?,
        offset: table.optional("offset", Value::vector)?.unwrap_or_default(),
        angle: table.optional("offset_deg", Value::angle)?.unwrap_or_default(),
        sync: table.optional("sync", Value::flag)?.unwrap_or_default(),
        drives_owner: table.optional("drives_owner", Value::flag)?.unwrap_or_default(),
        free: table.optional("free", Value::flag)?.unwrap_or_default(),
        fade: table.optional("fade", Value::not_negative)?.unwrap_or_default(),
    }))
}

fn refuse_group(table: Table, reason: &str) -> Result<()> {
    table.get("group").map_or(Ok(()), |group| Err(group.error(reason).with_help("remove `group`")))
}

/// Names and ids stay as they are, so that the other commands and recordings still mean the same clips.
fn bank(table: Table, names: &Names) -> Result<Command> {
    refuse_group(table, "the bank is changed for every group at once")?;
    let mut clips: Vec<_> = names.bank.clips().map(|clip| clip.to_clip()).collect();
    let replace = table.require("replace")?;
    for entry in replace.table()?.entries() {
        let old = entry.blame(names.bank.find(entry.key))?;
        clips[old.index() as usize] = names.first_bank.view(names.clip(entry)?).to_clip().renamed(entry.key);
    }
    replace.blame(Bank::new(&clips)).map(Command::Bank)
}

fn switch_walls(table: Table, names: &Names) -> Result<Command> {
    refuse_group(table, "walls are switched for every group at once")?;
    let walls = names.world.wall_names.find(table.require("walls")?, &names.world.world)?;
    Ok(Command::SwitchWalls { walls, on: table.require("on")?.flag()? })
}

//! A scenario's `[[group]]` tables.

use super::document::{Line, Table, Value};
use super::misplaced;
use crate::bank::{Bank, ClipId};
use crate::crowd::{Settings, Spawn};
use crate::error::{Error, Result};
use crate::scenario::MOST_AGENTS;
use crate::scenario::clock::GRACE;
use crate::scenario::random::{Purpose, Random};

pub(super) const KEYS: &[&str] = &[
    "name",
    "time",
    "count",
    "clip",
    "clip_time",
    "phase",
    "position",
    "area",
    "heading_deg",
    "rate",
    "scale",
    "velocity",
    "turn_rate_deg",
    "extraction",
    "apply",
    "movement",
    "radius",
    "step_height",
    "time_scale",
    "plant_feet",
];
/// The keys that `do = "set"` shares with a group.
pub(super) const SETTINGS_KEYS: &[&str] = KEYS.split_at(9).1;

#[derive(Debug)]
pub(super) struct Group {
    pub line: Line,
    pub name: Option<String>,
    pub count: u64,
    /// When its first agent and its last are spawned.
    pub times: [f64; 2],
    /// All but the rate, which is drawn for each agent.
    pub settings: Settings,
    /// Each clip that may be picked, with the clip times that it may start at.
    clips: Vec<(ClipId, [f64; 2])>,
    position: [f64; 3],
    area: [f64; 2],
    heading: [f64; 2],
    rate: [f64; 2],
}

impl Group {
    pub(super) fn read(table: Table, bank: &Bank) -> Result<Self> {
        table.allow("[[group]]", KEYS, misplaced)?;
        table.at_most_one(&["clip_time", "phase"])?;
        let clips = table.require("clip")?;
        if clips.one_or_more().is_empty() {
            return Err(clips.error("`clip` is an empty list").with_help("name at least one clip"));
        }
        Ok(Self {
            line: table.line,
            name: table.optional("name", Value::text)?.map(str::to_owned),
            count: table.optional("count", count)?.unwrap_or(1),
            times: table.optional("time", times)?.unwrap_or_default(),
            settings: settings(table)?,
            clips: clips.one_or_more().into_iter().map(|name| start(table, name, bank)).collect::<Result<_>>()?,
            position: table.optional("position", Value::vector)?.unwrap_or_default(),
            area: table.optional("area", area)?.unwrap_or_default(),
            heading: table.optional("heading_deg", Value::range)?.unwrap_or_default().map(f64::to_radians),
            rate: table.optional("rate", Value::range)?.unwrap_or([1.0; 2]),
        })
    }

    /// How many of its agents, if it has `count`, have been spawned for the step that begins at `time`.
    pub(super) fn spawned_by(&self, time: f64, count: u64) -> u64 {
        let ([first, last], time) = (self.times, time + GRACE);
        match time {
            _ if time < first => 0,
            _ if time >= last => count,
            _ => count.min(((time - first) / (last - first) * count.saturating_sub(1) as f64) as u64 + 1),
        }
    }

    pub(super) fn agent(&self, random: Random, number: u64) -> Spawn {
        let (clip, times) = random.pick(number, Purpose::Clip, &self.clips);
        let scatter = |purpose, side: f64| random.between(number, purpose, [-side / 2.0, side / 2.0]);
        let [x, y, z] = self.position;
        Spawn::new(clip)
            .number(number)
            .clip_time(random.between(number, Purpose::ClipTime, times))
            .rate(random.between(number, Purpose::Rate, self.rate))
            .heading(random.between(number, Purpose::Heading, self.heading))
            .position([x + scatter(Purpose::X, self.area[0]), y, z + scatter(Purpose::Z, self.area[1])])
    }
}

pub(super) fn count(value: Value) -> Result<u64> {
    match value.count()? {
        count @ ..=MOST_AGENTS => Ok(count),
        count => {
            value.blame(Err(Error::limit(format!("the group has {count} agents, and the limit is {MOST_AGENTS}"))))
        }
    }
}

fn times(value: Value) -> Result<[f64; 2]> {
    value.one_or_more().into_iter().try_for_each(|time| time.not_negative().map(drop))?;
    value.range()
}

fn area(value: Value) -> Result<[f64; 2]> {
    value.one_or_more().into_iter().try_for_each(|side| side.not_negative().map(drop))?;
    value.parts(["width", "depth"])
}

pub(super) fn clip(name: Value, bank: &Bank) -> Result<ClipId> {
    let text = name.text()?;
    name.blame(bank.find(text).map_err(|error| match Bank::builtin().find(text) {
        Ok(_) if bank.clips().all(|clip| crate::error::nearest(text, [clip.name()]).is_none()) => {
            error.with_help("add a [[clip]] of that name or, for the built-in one, builtin_clips = true at the top")
        }
        _ => error,
    }))
}

/// A clip, and the part of the group's `clip_time` or `phase` that lies in it.
fn start(table: Table, name: Value, bank: &Bank) -> Result<(ClipId, [f64; 2])> {
    let clip = bank.view(clip(name, bank)?);
    let times = if let Some(value) = table.get("clip_time") {
        let [low, high] = value.range()?;
        [value.blame(clip.inside(low))?, high.min(clip.duration())]
    } else if let Some(value) = table.get("phase") {
        let shares = value.range()?;
        shares
            .iter()
            .try_for_each(|&share| value.blame(crate::range::between("the phase", share, 0.0, 1.0)).map(drop))?;
        shares.map(|share| share * clip.duration())
    } else {
        [0.0; 2]
    };
    Ok((clip.id(), times))
}

/// Every one of [`SETTINGS_KEYS`] but the rate.
pub(super) fn settings(table: Table) -> Result<Settings> {
    table
        .build(Settings::new())
        .with("scale", Value::not_negative, Settings::scale)?
        .with("velocity", Value::vector, Settings::velocity)?
        .with("turn_rate_deg", Value::angle, Settings::turn_rate)?
        .with("extraction", Value::parsed, Settings::extraction)?
        .with("apply", Value::parsed, Settings::apply)?
        .with("movement", Value::parsed, Settings::movement)?
        .with("radius", Value::not_negative, Settings::radius)?
        .with("step_height", Value::not_negative, Settings::step_height)?
        .with("time_scale", Value::not_negative, Settings::time_scale)?
        .with("plant_feet", Value::flag, Settings::plant_feet)?
        .done()
}

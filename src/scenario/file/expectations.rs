//! A scenario's `[[expect]]` tables: what must be true of a group at a time.

use super::actions::Names;
use super::document::{Line, Table, Value};
use super::misplaced;
use crate::crowd::{Agent, Movement};
use crate::error::Result;
use crate::scenario::clock::GRACE;

pub(super) const KEYS: &[&str] = &[
    "time",
    "until",
    "group",
    "within",
    "within_deg",
    "count",
    "position",
    "x",
    "y",
    "z",
    "heading_deg",
    "clip",
    "clip_time",
    "movement",
];
const AXES: [&str; 3] = ["x", "y", "z"];

/// How much of a group a run has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Size {
    AsWritten,
    /// All of it, at another size than the file's.
    Scaled,
    /// A shard's share, which may be nobody.
    Partial,
}

#[derive(Debug)]
pub(super) struct Expectation {
    pub line: Line,
    pub group: usize,
    /// The first and last times at which it must hold. With none, that is the run's end.
    pub times: Option<[f64; 2]>,
    count: Option<[f64; 2]>,
    position: [Option<[f64; 2]>; 3],
    heading_deg: Option<[f64; 2]>,
    clip: Option<String>,
    clip_time: Option<[f64; 2]>,
    movement: Option<Movement>,
    /// In metres or seconds, and in degrees.
    within: f64,
    within_deg: f64,
}

impl Expectation {
    pub(super) fn read(table: Table, names: &Names) -> Result<Self> {
        table.allow("[[expect]]", KEYS, misplaced)?;
        table.at_least_one(KEYS.split_at(5).1)?;
        table.only_with("until", &["time"])?;
        let point = table.optional("position", Value::vector)?;
        let mut position = [None; 3];
        for (axis, key) in AXES.into_iter().enumerate() {
            table.at_most_one(&["position", key])?;
            position[axis] = table.optional(key, open_range)?.or(point.map(|point| [point[axis]; 2]));
        }
        let times = |time: Value| {
            let time = time.not_negative()?;
            Ok([time, until(table, time)?.unwrap_or(time)])
        };
        let clip = |value: Value| names.clip(value).and(value.text()).map(str::to_owned);
        Ok(Self {
            line: table.line,
            group: names.group(table.require("group")?)?,
            times: table.optional("time", times)?,
            count: table.optional("count", open_range)?,
            position,
            heading_deg: table.optional("heading_deg", Value::range)?,
            clip: table.optional("clip", clip)?,
            clip_time: table.optional("clip_time", open_range)?,
            movement: table.optional("movement", Value::parsed)?,
            within: table.optional("within", Value::not_negative)?.unwrap_or(1e-3),
            within_deg: table.optional("within_deg", Value::not_negative)?.unwrap_or(0.02),
        })
    }

    /// Whether it must hold at the frame at `now`. The frame before was at `since`.
    pub(super) fn is_due(&self, since: Option<f64>, now: f64, is_last: bool) -> bool {
        let Some([first, last]) = self.times else { return is_last };
        let is_reached = |time: f64| first <= time + GRACE;
        if is_last && !is_reached(now) {
            return is_reached(nominal_end(since, now));
        }
        is_reached(now) && (now <= last + GRACE || !since.is_some_and(is_reached))
    }

    /// What a run from `start` to `end` has left out of it, if anything.
    pub(super) fn left_out(&self, [start, end]: [f64; 2], size: Size) -> Option<String> {
        match self.times {
            Some([first, _]) if first > end + GRACE => Some(format!("the run ends before {first} s")),
            Some([_, last]) if last.is_finite() && last > end + GRACE => Some(format!("the run ends before {last} s")),
            Some([first, _]) if first + GRACE < start => Some(format!("the run begins after {first} s")),
            _ if self.count.is_some() && size != Size::AsWritten => {
                Some("`count` is for the whole crowd, as the file has it".to_owned())
            }
            _ => None,
        }
    }

    /// What is wrong with the group's agents, if anything.
    pub(super) fn fault(
        &self,
        agents: &[Agent<'_>],
        size: Size,
        clip_name: impl Fn(&Agent<'_>) -> String,
    ) -> Option<String> {
        match self.count {
            Some(count) if size == Size::AsWritten && !is_inside(agents.len() as f64, count, 0.0) => {
                return Some(format!("the group's count is {}, but should be {}", agents.len(), written(count)));
            }
            None if size != Size::Partial && agents.is_empty() => {
                return Some(
                    "the group has no agents; those of a `time` are spawned after its expectations".to_owned(),
                );
            }
            _ => {}
        }
        let mut faults = agents.iter().filter_map(|agent| Some((agent.number(), self.fault_of(agent, &clip_name)?)));
        let (number, fault) = faults.next()?;
        Some(match faults.count() {
            0 => format!("agent {number}'s {fault}"),
            more => format!("agent {number}'s {fault} ({} of {} agents fail)", more + 1, agents.len()),
        })
    }

    fn fault_of(&self, agent: &Agent<'_>, clip_name: impl Fn(&Agent<'_>) -> String) -> Option<String> {
        let number = |name: &str, value: f64, range: Option<[f64; 2]>, within: f64| {
            let range = range.filter(|&range| !is_inside(value, range, within))?;
            Some(format!("{name} is {value}, but should be {}", written(range)))
        };
        let position =
            || (0..3).find_map(|axis| number(AXES[axis], agent.position()[axis], self.position[axis], self.within));
        let heading = || {
            let [low, high] = self.heading_deg?;
            let degrees = agent.heading().radians().to_degrees();
            let turns = ((low.midpoint(high) - degrees) / 360.0).round();
            number("heading_deg", degrees + 360.0 * turns, self.heading_deg, self.within_deg)
        };
        let clip = || {
            let (wanted, playing) = (self.clip.as_ref()?, clip_name(agent));
            (*wanted != playing).then(|| format!("clip is `{playing}`, but should be `{wanted}`"))
        };
        let clip_time = || number("clip_time", agent.clip_time(), self.clip_time, self.within);
        let movement = || {
            let wanted = self.movement.filter(|&wanted| wanted != agent.movement())?;
            Some(format!("movement is {}, but should be {wanted}", agent.movement()))
        };
        position().or_else(heading).or_else(clip).or_else(clip_time).or_else(movement)
    }
}

/// The latest time that a run's last frame stands for, since a length in seconds is rounded to the nearest frame.
pub(super) fn nominal_end(since: Option<f64>, now: f64) -> f64 {
    now + since.map_or(0.0, |since| (now - since) / 2.0)
}

/// A number or a range, which may be open at either end.
fn open_range(value: Value) -> Result<[f64; 2]> {
    let ends = value.list().and_then(|list| list.into_iter().map(Value::limit).collect::<Result<Vec<_>>>());
    match ends.as_deref() {
        Ok(&[low, high]) if low < high => Ok([low, high]),
        _ => value.range(),
    }
}

/// A table's `until`, which may not be before its `time`.
pub(super) fn until(table: Table, time: f64) -> Result<Option<f64>> {
    table.optional("until", |value| match value.limit()? {
        until if until < time => Err(value.error(format!("`until` is {until}, which is before the `time` of {time}"))),
        until => Ok(until),
    })
}

fn is_inside(value: f64, [low, high]: [f64; 2], within: f64) -> bool {
    (low - within..=high + within).contains(&value)
}

fn written([low, high]: [f64; 2]) -> String {
    if low == high { low.to_string() } else { format!("from {low} to {high}") }
}

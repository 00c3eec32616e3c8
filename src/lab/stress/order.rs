//! Commands in the words and keys of a scenario file, so that any round can be written out as one.

use std::str::FromStr;

use toml::{Table, Value};

use crate::lab::reference::Effect;
use crate::{
    Agent, AgentId, Approach, Attach, Bank, Blend, ClipId, Crowd, Error, Extraction, Ground, Montage, MontageChange,
    Move, Offset, Play, Result, Settings, Spawn, Steer, Teleport, Transform, Warp,
};

/// The keys of a scenario's table.
#[derive(Clone, Debug, Default)]
pub(super) struct Keys(pub Table);

pub(super) fn keys() -> Keys {
    Keys::default()
}

/// A number, in any of the ways that a file may write one.
pub(super) fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Float(number) => Some(*number),
        Value::Integer(number) => Some(*number as f64),
        _ => value.as_str()?.trim().parse().ok(),
    }
}

impl Keys {
    pub(super) fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0.insert(key.to_owned(), value.into());
        self
    }

    pub(super) fn with_list<const N: usize>(self, key: &str, numbers: [f64; N]) -> Self {
        self.with(key, numbers.to_vec())
    }

    /// With a choice, or a clip's name.
    pub(super) fn with_word(self, key: &str, word: impl ToString) -> Self {
        self.with(key, word.to_string())
    }

    pub(super) fn number(&self, key: &str) -> Option<f64> {
        number(self.0.get(key)?)
    }

    fn angle(&self, key: &str) -> Option<f64> {
        self.number(key).map(f64::to_radians)
    }

    fn numbers(&self, key: &str) -> Option<Vec<f64>> {
        self.0.get(key)?.as_array()?.iter().map(number).collect()
    }

    fn list<const N: usize>(&self, key: &str) -> Option<[f64; N]> {
        self.numbers(key)?.try_into().ok()
    }

    pub(super) fn flag(&self, key: &str) -> Option<bool> {
        self.0.get(key)?.as_bool()
    }

    pub(super) fn word<T: FromStr>(&self, key: &str) -> Option<T> {
        self.0.get(key)?.as_str()?.parse().ok()
    }

    fn clip(&self, key: &str, bank: &Bank) -> Option<ClipId> {
        bank.find(self.0.get(key)?.as_str()?).ok()
    }

    /// The indices of `walls`, unless it names any.
    pub(super) fn walls(&self) -> Option<Vec<usize>> {
        self.0.get("walls")?.as_array()?.iter().map(|wall| usize::try_from(wall.as_integer()?).ok()).collect()
    }

    fn transform(&self) -> Option<Transform> {
        Some(Transform { position: self.list("position")?, heading: self.angle("heading_deg")? })
    }

    fn plane(&self) -> Option<([f64; 3], [f64; 2])> {
        Some((self.list("point")?, self.list("slope").unwrap_or_default()))
    }

    /// What a command with these keys was to do to an agent, where the reference can say. The bank was `old`.
    pub(super) fn effect(&self, word: &str, agent: Agent<'_>, old: &Bank) -> Option<Effect> {
        let takes_time = |key| self.number(key).is_some_and(|seconds| seconds > 1e-6);
        // A still pose has no phase, and a ping-pong's counts the way back.
        let kind =
            |clip: crate::ClipView<'_>| (clip.duration() > 0.0).then(|| clip.playback() == crate::Playback::PingPong);
        let keeps_phase =
            |clip| kind(old.view(clip)).is_some() && kind(old.view(clip)) == kind(agent.bank().view(clip));
        Some(match word {
            // A pose that holds the motion may face any way, and those do not mix smoothly.
            "play" | "blend" | "blend_space"
                if (takes_time("fade") || takes_time("inertialize")) && agent.extraction() != Extraction::Off =>
            {
                Effect::Smooth
            }
            "bank" if agent.layers().all(|layer| keeps_phase(layer.clip)) => Effect::KeepPhases,
            "attach" if takes_time("fade") => Effect::EaseIn,
            "attach" | "teleport" | "despawn" | "spawn" => return None,
            "montage" => Effect::Montage,
            "seek" => Effect::Seek(self.number("clip_time")?),
            "advance" => Effect::Advance(self.number("clip_time")?),
            "move" => {
                Effect::Move { by: self.list("by").unwrap_or_default(), turn: self.angle("turn_deg").unwrap_or(0.0) }
            }
            "write_back" => Effect::WriteBack(self.transform()?),
            "stop_montage" => Effect::StopMontage(self.number("fade_out").unwrap_or(0.0)),
            "set_montage" => Effect::SetMontage { rate: self.number("rate"), clip_time: self.number("clip_time") },
            "ground" => Effect::Ground(self.plane()),
            _ => Effect::Stay,
        })
    }
}

/// Hands a builder the values that are there.
trait Maybe: Sized {
    fn and<T>(self, value: Option<T>, set: impl FnMut(Self, T) -> Self) -> Self {
        value.into_iter().fold(self, set)
    }
}

impl<B> Maybe for B {}

/// An agent as every twin knows it: by its stable number. Its row in the first crowd is a hint.
#[derive(Clone, Copy)]
pub(super) struct Named {
    pub number: u64,
    pub row: usize,
}

/// One command, for some agents.
pub(super) struct Order {
    /// What a scenario's `do` calls it, or `spawn`.
    pub word: &'static str,
    pub agents: Vec<Named>,
    /// Each one's driver or anchor, if it has one.
    pub partners: Vec<Named>,
    /// For each agent or, if there are none, for the whole.
    pub keys: Vec<Keys>,
    /// Whether the engine may have a reason to refuse it.
    pub doubtful: bool,
}

impl Order {
    /// Gives it to a crowd, in which its agents and their partners have these ids. The round began with `first_bank`.
    pub(super) fn give(
        &self,
        crowd: &mut Crowd,
        ids: &[AgentId],
        partners: &[AgentId],
        first_bank: &Bank,
    ) -> Result<()> {
        let bank = first_bank;
        match self.word {
            "spawn" => crowd.spawn(self.each(|keys, _| spawn(keys, bank))?).map(drop),
            "despawn" => crowd.despawn(ids),
            "set" => crowd.set(ids, &self.each(|keys, _| Some(settings(keys)))?),
            "play" => crowd.play(ids, &self.each(|keys, _| play(keys, bank))?),
            "seek" => crowd.seek(ids, &self.each(|keys, _| keys.number("clip_time"))?),
            "advance" => crowd.advance(ids, &self.each(|keys, _| keys.number("clip_time"))?),
            "move" => {
                let push = |keys: &Keys, _| Some(Move::new().by(keys.list("by")?).turn(keys.angle("turn_deg")?));
                crowd.move_by(ids, &self.each(push)?)
            }
            "teleport" => {
                let teleport = |to: Transform| Teleport::new().position(to.position).heading(to.heading);
                crowd.teleport(ids, &self.each(|keys, _| keys.transform().map(teleport))?)
            }
            "write_back" => crowd.write_back(ids, &self.each(|keys, _| keys.transform())?),
            "blend" => crowd.blend(ids, &self.each(|keys, _| blend(keys, bank))?),
            "montage" => crowd.montage(ids, &self.each(|keys, _| montage(keys, bank))?),
            "stop_montage" => crowd.stop_montage(ids, &self.each(|keys, _| keys.number("fade_out"))?),
            "set_montage" => crowd.set_montage(ids, &self.each(|keys, _| Some(montage_change(keys)))?),
            "ground" => set_ground(crowd, ids, &self.each(|keys, _| Some(keys.plane()))?),
            "offset" => crowd.offset(ids, &self.each(|keys, _| Some(offset(keys)))?),
            "warp" => crowd.warp(ids, &self.each(|keys, index| Some(warp(keys, partners.get(index).copied())))?),
            "steer" => crowd.steer(ids, &self.each(|keys, _| Some(steer(keys)))?),
            "stop_steering" => crowd.stop_steering(ids),
            "approach" => crowd.approach(ids, &self.each(|keys, _| approach(keys, bank))?),
            "attach" => crowd.attach(ids, &self.each(|keys, index| Some(attach(keys, partners[index])))?),
            "detach" => crowd.detach(ids),
            "switch_walls" => {
                let switches = self.each(|keys, _| keys.walls().zip(keys.flag("on")))?;
                switches.iter().try_for_each(|(walls, on)| crowd.switch_walls(walls, &[*on]))
            }
            "bank" => {
                let banks = self.each(|keys, _| replaced(keys, crowd.bank(), first_bank))?;
                banks.into_iter().try_for_each(|bank| crowd.set_bank(bank))
            }
            word => Err(Error::argument(format!("stress cannot give the command `{word}`"))),
        }
    }

    /// The engine's argument for each agent.
    fn each<C>(&self, build: impl Fn(&Keys, usize) -> Option<C>) -> Result<Vec<C>> {
        let built: Option<_> = self.keys.iter().zip(0..).map(|(keys, index)| build(keys, index)).collect();
        built.ok_or_else(|| Error::argument(format!("stress made up a `{}` that lacks a key", self.word)))
    }
}

fn spawn(keys: &Keys, bank: &Bank) -> Option<Spawn> {
    let Transform { position, heading } = keys.transform()?;
    let spawn = Spawn::new(keys.clip("clip", bank)?).position(position).heading(heading);
    Some(spawn.clip_time(keys.number("clip_time")?).rate(keys.number("rate")?))
}

fn settings(keys: &Keys) -> Settings {
    Settings::new()
        .and(keys.number("rate"), Settings::rate)
        .and(keys.number("scale"), Settings::scale)
        .and(keys.list("velocity"), Settings::velocity)
        .and(keys.angle("turn_rate_deg"), Settings::turn_rate)
        .and(keys.word("extraction"), Settings::extraction)
        .and(keys.word("apply"), Settings::apply)
        .and(keys.word("movement"), Settings::movement)
        .and(keys.number("radius"), Settings::radius)
        .and(keys.number("step_height"), Settings::step_height)
        .and(keys.number("time_scale"), Settings::time_scale)
}

fn play(keys: &Keys, bank: &Bank) -> Option<Play> {
    let play = Play::new(keys.clip("clip", bank)?)
        .and(keys.number("clip_time"), Play::clip_time)
        .and(keys.clip("then", bank), Play::then)
        .and(keys.number("fade"), Play::fade)
        .and(keys.flag("drop_outgoing"), Play::drop_outgoing)
        .and(keys.number("inertialize"), Play::inertialize);
    Some(play)
}

fn blend(keys: &Keys, bank: &Bank) -> Option<Blend> {
    let names = keys.0.get("clips")?.as_array()?.iter();
    let clips: Vec<_> = names.map(|name| bank.find(name.as_str()?).ok()).collect::<Option<_>>()?;
    let weights: Vec<_> = clips.iter().copied().zip(keys.numbers("weights")?).collect();
    let rates = clips.iter().zip(keys.numbers("rates").unwrap_or_default());
    let blend = rates
        .fold(Blend::new(&weights).ok()?, |blend, (&clip, rate)| blend.rate(clip, rate))
        .and(keys.flag("sync"), Blend::sync)
        .and(keys.flag("keep_speed"), Blend::keep_speed)
        .and(keys.number("fade"), Blend::fade);
    Some(blend)
}

fn montage(keys: &Keys, bank: &Bank) -> Option<Montage> {
    let montage = Montage::new(keys.clip("clip", bank)?)
        .and(keys.number("rate"), Montage::rate)
        .and(keys.number("fade_in"), Montage::fade_in)
        .and(keys.number("fade_out"), Montage::fade_out);
    Some(montage)
}

fn montage_change(keys: &Keys) -> MontageChange {
    MontageChange::new()
        .and(keys.number("rate"), MontageChange::rate)
        .and(keys.number("clip_time"), MontageChange::clip_time)
}

/// A point and a slope.
type Plane = ([f64; 3], [f64; 2]);

/// Planes for a whole crowd go by columns.
fn set_ground(crowd: &mut Crowd, ids: &[AgentId], planes: &[Option<Plane>]) -> Result<()> {
    if ids.len() < crowd.len() || planes.contains(&None) {
        let ground =
            |plane: &Option<Plane>| plane.map_or(Ground::terrain(), |(point, slope)| Ground::plane(point, slope));
        return crowd.set_ground(ids, &Vec::from_iter(planes.iter().map(ground)));
    }
    let mut by_row = vec![Plane::default(); ids.len()];
    for (&id, &plane) in ids.iter().zip(planes.iter().flatten()) {
        by_row[crowd.row(id)?] = plane;
    }
    let points = [0, 1, 2].map(|axis| Vec::from_iter(by_row.iter().map(|(point, _)| point[axis])));
    let slopes = [0, 1].map(|axis| Vec::from_iter(by_row.iter().map(|(_, slope)| slope[axis])));
    crowd.set_ground_planes(points.each_ref().map(Vec::as_slice), slopes.each_ref().map(Vec::as_slice))
}

fn offset(keys: &Keys) -> Offset {
    Offset::new()
        .and(keys.word("translation"), Offset::translation)
        .and(keys.word("rotation"), Offset::rotation)
        .and(keys.number("half_life"), Offset::half_life)
        .and(keys.number("rotation_half_life"), Offset::rotation_half_life)
        .and(keys.number("max_distance"), Offset::max_distance)
        .and(keys.angle("max_deg"), Offset::max_angle)
        .and(keys.number("max_speed_ratio"), Offset::max_speed_ratio)
        .and(keys.number("height_half_life"), Offset::height_half_life)
        .and(keys.number("max_height"), Offset::max_height)
}

fn warp(keys: &Keys, anchor: Option<AgentId>) -> Warp {
    Warp::new()
        .and(keys.list("position"), Warp::position)
        .and(keys.angle("heading_deg"), Warp::heading)
        .and(keys.list("window"), |warp, [from, to]| warp.window(from, to))
        .and(keys.list("point"), Warp::point)
        .and(keys.number("max_stretch"), Warp::max_stretch)
        .and(anchor, Warp::relative_to)
}

fn steer(keys: &Keys) -> Steer {
    let steer = match (keys.list("position"), keys.list("velocity")) {
        (Some(position), Some(velocity)) => Steer::follow(position, velocity),
        (Some(position), None) => Steer::to(position),
        (None, velocity) => Steer::velocity(velocity.unwrap_or_default()),
    };
    steer.and(keys.number("speed"), Steer::speed).and(keys.angle("heading_deg"), Steer::heading)
}

fn approach(keys: &Keys, bank: &Bank) -> Option<Approach> {
    let approach = Approach::new(keys.list("position")?, keys.clip("left", bank)?, keys.clip("right", bank)?);
    Some(approach.and(keys.angle("heading_deg"), Approach::heading))
}

fn attach(keys: &Keys, driver: AgentId) -> Attach {
    Attach::new(driver)
        .and(keys.list("offset"), Attach::offset)
        .and(keys.angle("offset_deg"), Attach::angle)
        .and(keys.flag("sync"), Attach::sync)
        .and(keys.flag("drives_owner"), Attach::drives_owner)
        .and(keys.flag("free"), Attach::free)
        .and(keys.number("fade"), Attach::fade)
}

/// A bank in which some names have the keys that others had in the `first`.
fn replaced(keys: &Keys, bank: &Bank, first: &Bank) -> Option<Bank> {
    let mut clips: Vec<_> = bank.clips().map(|clip| clip.to_clip()).collect();
    for (name, source) in keys.0.get("replace")?.as_table()? {
        let source = first.view(first.find(source.as_str()?).ok()?);
        clips[bank.find(name).ok()?.index() as usize] = source.to_clip().renamed(name.as_str());
    }
    Bank::new(&clips).ok()
}

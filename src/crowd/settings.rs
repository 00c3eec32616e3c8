//! What gameplay decides about each agent: rate, scale, code-driven movement and modes.

use super::{Crowd, paired};
use crate::bank::ClipView;
use crate::error::Result;
use crate::feature::{AgentSettings, Block};
use crate::range::{self, MAX_FACTOR, MAX_SPEED};
use crate::skeleton::Limb;
use crate::spelling::spelled;
use crate::store::AgentId;

/// Which root motion is taken out of the pose, and which moves the agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Extraction {
    /// It stays in the pose, and the agent stays put.
    Off,
    /// It is taken out of the pose and dropped.
    Ignore,
    /// It is taken out of the pose and moves the agent.
    #[default]
    Everything,
    /// It is taken out of the pose, but only a montage's moves the agent.
    MontagesOnly,
}

/// Who applies an agent's delta.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Apply {
    /// The step moves the agent.
    #[default]
    Owner,
    /// The step only publishes the delta. The host resolves it, and calls [`Crowd::write_back`]. Walls, terrain and
    /// landing are then the host's to decide.
    Controller,
}

/// How an agent's height is decided.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Movement {
    /// It follows the terrain, or keeps its height if there is none.
    #[default]
    Walking,
    /// Gravity acts until it lands, on the terrain or at y = 0. Then it walks.
    Falling,
    /// The clip's change in height moves it.
    Flying,
    /// The clip moves it along every axis, and it meets neither walls nor ground.
    Free,
}

spelled!(
    Extraction,
    "an extraction mode",
    Off = "off",
    Ignore = "ignore",
    Everything = "everything",
    MontagesOnly = "montages-only"
);
spelled!(Apply, "a way to apply deltas", Owner = "owner", Controller = "controller");
spelled!(Movement, "a movement mode", Walking = "walking", Falling = "falling", Flying = "flying", Free = "free");

impl Extraction {
    const BITS: [(Self, i32); 3] = [
        (Self::Off, AgentSettings::OFF),
        (Self::Ignore, AgentSettings::IGNORE),
        (Self::MontagesOnly, AgentSettings::MONTAGES_ONLY),
    ];

    pub(super) fn from_modes(modes: i32) -> Self {
        Self::BITS.iter().find(|(_, bit)| modes & bit != 0).map_or(Self::Everything, |&(extraction, _)| extraction)
    }
}

/// Changes to an agent's settings, for [`Crowd::set`]. What is left out keeps its value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Settings {
    rate: Option<f64>,
    scale: Option<f64>,
    velocity: Option<[f64; 3]>,
    turn_rate: Option<f64>,
    extraction: Option<Extraction>,
    apply: Option<Apply>,
    movement: Option<Movement>,
    radius: Option<f64>,
    step_height: Option<f64>,
    time_scale: Option<f64>,
    plant_feet: Option<bool>,
}

impl Settings {
    /// Changes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Seconds of clip for each second of a step. It may be zero or negative.
    pub fn rate(self, rate: f64) -> Self {
        Self { rate: Some(rate), ..self }
    }

    /// Multiplies travel and the pose's position, but not turning. An agent starts with 1.
    pub fn scale(self, scale: f64) -> Self {
        Self { scale: Some(scale), ..self }
    }

    /// Metres a second in world axes, added to root motion. It waits during a montage or a warp's window, and its y
    /// does not lift a walker.
    pub fn velocity(self, velocity: [f64; 3]) -> Self {
        Self { velocity: Some(velocity), ..self }
    }

    /// Radians a second, added to root motion. It waits during a montage or a warp's window.
    pub fn turn_rate(self, turn_rate: f64) -> Self {
        Self { turn_rate: Some(turn_rate), ..self }
    }

    /// Which root motion moves the agent.
    pub fn extraction(self, extraction: Extraction) -> Self {
        Self { extraction: Some(extraction), ..self }
    }

    /// Who applies its delta.
    pub fn apply(self, apply: Apply) -> Self {
        Self { apply: Some(apply), ..self }
    }

    /// How its height is decided. A fall starts from rest, and one under way goes on.
    pub fn movement(self, movement: Movement) -> Self {
        Self { movement: Some(movement), ..self }
    }

    /// How far it keeps from walls, in metres. An agent starts with 0, and passes through them.
    pub fn radius(self, radius: f64) -> Self {
        Self { radius: Some(radius), ..self }
    }

    /// The tallest steep ground that it walks over, in metres. An agent starts with 0.3.
    pub fn step_height(self, step_height: f64) -> Self {
        Self { step_height: Some(step_height), ..self }
    }

    /// Multiplies the seconds of each step, for its clips, fades, montages, steering, code-driven movement and gravity
    /// alike. An agent starts with 1, and 0 stops it.
    pub fn time_scale(self, time_scale: f64) -> Self {
        Self { time_scale: Some(time_scale), ..self }
    }

    /// Whether a walker's feet are held where they land, and set on the ground. Its clips need a skeleton with legs.
    pub fn plant_feet(self, plant_feet: bool) -> Self {
        Self { plant_feet: Some(plant_feet), ..self }
    }

    fn check(&self, lead: ClipView<'_>) -> Result<()> {
        if self.plant_feet == Some(true) {
            lead.require_limb(Limb::LeftFoot).and(lead.require_limb(Limb::RightFoot))?;
        }
        range::within("the rate", self.rate.unwrap_or(0.0), MAX_FACTOR)?;
        range::between("the time scale", self.time_scale.unwrap_or(0.0), 0.0, MAX_FACTOR)?;
        range::between("the scale", self.scale.unwrap_or(0.0), 0.0, MAX_FACTOR)?;
        range::all_within("the velocity", self.velocity.unwrap_or_default(), MAX_SPEED)?;
        range::within("the turn rate", self.turn_rate.unwrap_or(0.0), MAX_SPEED)?;
        range::between("the radius", self.radius.unwrap_or(0.0), 0.0, MAX_FACTOR)?;
        range::between("the step height", self.step_height.unwrap_or(0.0), 0.0, MAX_SPEED).map(drop)
    }

    fn change(&self, block: &mut Block<'_>, index: usize) {
        let tables = &mut *block.features;
        block.columns.rate[index] = self.rate.map_or(block.columns.rate[index], range::flushed);
        let mut row = tables.settings.get(index).unwrap_or_default();
        for (field, value) in [
            (&mut row.velocity_x, self.velocity.map(|velocity| velocity[0])),
            (&mut row.velocity_y, self.velocity.map(|velocity| velocity[1])),
            (&mut row.velocity_z, self.velocity.map(|velocity| velocity[2])),
            (&mut row.turn_rate, self.turn_rate),
            (&mut row.scale, self.scale),
            (&mut row.time_scale, self.time_scale),
            (&mut row.radius, self.radius),
            (&mut row.step_height, self.step_height),
        ] {
            *field = value.map_or(*field, |value| range::flushed(value) as f32);
        }
        let mut switch = |bit: i32, on: Option<bool>| match on {
            Some(true) => row.modes |= bit,
            Some(false) => row.modes &= !bit,
            None => {}
        };
        Extraction::BITS.into_iter().for_each(|(mode, bit)| switch(bit, self.extraction.map(|new| new == mode)));
        switch(AgentSettings::CONTROLLER, self.apply.map(|apply| apply == Apply::Controller));
        switch(
            AgentSettings::FLYING,
            self.movement.map(|movement| matches!(movement, Movement::Flying | Movement::Free)),
        );
        switch(AgentSettings::FREE, self.movement.map(|movement| movement == Movement::Free));
        tables.settings.set(index, Some(row).filter(|row| *row != AgentSettings::default()));

        if let Some(movement) = self.movement {
            tables.fall.set(index, (movement == Movement::Falling).then(|| tables.fall.get(index).unwrap_or_default()));
        }
        if let Some(plants) = self.plant_feet {
            tables.set_feet(index, plants.then(|| tables.feet(index).unwrap_or_default()));
        }
        if self.apply == Some(Apply::Owner) {
            tables.pending.remove(index);
        }
    }
}

impl Crowd {
    /// Changes agents' settings. No change moves an agent, and one that affects the pose shows in it at once.
    pub fn set(&mut self, ids: &[AgentId], settings: &[Settings]) -> Result<()> {
        self.check_each(ids, settings, |row, settings| settings.check(self.lead(row)))?;
        self.reserve_each(ids, settings, |tables, _, settings| {
            tables.settings.reserve_if(Settings { rate: None, plant_feet: None, ..*settings } != Settings::new())?;
            tables.left_foot.reserve_if(settings.plant_feet == Some(true))?;
            tables.right_foot.reserve_if(settings.plant_feet == Some(true))?;
            tables.fall.reserve_if(settings.movement == Some(Movement::Falling))
        })?;
        self.apply_each(ids, settings, |_, block, index, settings| settings.change(block, index));
        let shows = |settings: &Settings| {
            settings.scale.is_some() || settings.extraction.is_some() || settings.movement.is_some()
        };
        let changed = paired(ids, settings).filter(|(_, settings)| shows(settings));
        let rows: Vec<_> = changed.map(|(&id, _)| self.slots.checked_row(id) as u32).collect();
        self.ground(rows.into_iter().map(|row| row as usize));
        Ok(())
    }
}

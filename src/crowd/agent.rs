//! Reading one agent.

use std::f64::consts::PI;

use super::{Apply, Crowd, Extraction, Movement, OffsetMode, Transform};
use crate::bank::{ClipId, Delta, turn};
use crate::feature::{AgentSettings, FeatureTables, MAX_LAYERS, Mixer, OffsetRow};
use crate::store::{AgentId, Heading};

/// One agent of a [`Crowd`], to read.
#[derive(Clone, Copy, Debug)]
pub struct Agent<'a> {
    pub(super) crowd: &'a Crowd,
    pub(super) row: usize,
}

/// A clip that an agent is playing, and its share of the pose.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Weighted {
    /// The clip.
    pub clip: ClipId,
    /// Seconds into it.
    pub clip_time: f64,
    /// From 0 to 1. An agent's weights add up to 1.
    pub weight: f64,
}

impl<'a> Agent<'a> {
    /// The tables of its block, and its index there.
    pub(crate) fn features(&self) -> (&'a FeatureTables, usize) {
        self.crowd.store.features_of(self.row)
    }

    /// The bank of its crowd.
    #[cfg(feature = "follow")]
    pub(crate) fn bank(&self) -> &'a crate::bank::Bank {
        &self.crowd.bank
    }

    #[inline]
    fn settings(&self) -> AgentSettings {
        let (tables, index) = self.features();
        tables.settings.get(index).unwrap_or_default()
    }

    /// Its id.
    pub fn id(&self) -> AgentId {
        self.crowd.ids()[self.row]
    }

    /// Its stable number.
    pub fn number(&self) -> u64 {
        self.crowd.store.columns.number[self.row]
    }

    /// The host's number for it.
    pub fn user_data(&self) -> u64 {
        self.crowd.store.columns.user_data[self.row]
    }

    /// Where it is, in metres.
    pub fn position(&self) -> [f64; 3] {
        let columns = &self.crowd.store.columns;
        [columns.x[self.row], columns.y[self.row], columns.z[self.row]]
    }

    /// The way that it faces.
    pub fn heading(&self) -> Heading {
        Heading(self.crowd.store.columns.heading[self.row])
    }

    /// Its position and heading together.
    pub fn transform(&self) -> Transform {
        Transform { position: self.position(), heading: self.heading().radians() }
    }

    /// The clip and clock that are showing: a montage's while one plays.
    pub(super) fn showing(&self) -> (ClipId, f64) {
        let (tables, index) = self.features();
        let columns = &self.crowd.store.columns;
        let lead = (ClipId(columns.clip[self.row]), columns.clock[self.row]);
        tables.montage.get(index).map_or(lead, |montage| (ClipId(montage.clip), montage.clock))
    }

    /// Its montage while one plays, and otherwise the clip that [`Crowd::clips`] gives.
    pub fn clip(&self) -> ClipId {
        self.showing().0
    }

    /// Seconds into [`Agent::clip`].
    pub fn clip_time(&self) -> f64 {
        let (clip, clock) = self.showing();
        self.crowd.bank.view(clip).time(clock)
    }

    /// Every clip that makes up its pose: those of a fade or blend, any stopped montage that is fading out, and then
    /// any montage.
    pub fn layers(&self) -> impl Iterator<Item = Weighted> + use<> {
        let (tables, index) = self.features();
        let columns = &self.crowd.store.columns;
        let bank = &self.crowd.bank;
        let weighted = |clip, clock, weight: f32| {
            Some(Weighted { clip: ClipId(clip), clip_time: bank.view(ClipId(clip)).time(clock), weight: weight.into() })
        };
        let mut all = [None; MAX_LAYERS + 2];
        let mut rest = 1.0;
        if let Some(montage) = tables.montage.get(index) {
            all[MAX_LAYERS + 1] = weighted(montage.clip, montage.clock, montage.weight());
            rest -= montage.weight();
        }
        if let Some(stopped) = tables.stopped.get(index) {
            all[MAX_LAYERS] = weighted(stopped.clip, stopped.clock, stopped.weight as f32 * rest);
            rest *= 1.0 - stopped.weight as f32;
        }
        let mixer = Mixer::new(bank, columns.clip[self.row], columns.clock[self.row], &tables.mix, index);
        for (place, layer) in all.iter_mut().zip(mixer.layers()) {
            *place = weighted(layer.clip, layer.clock, layer.from * rest);
        }
        all.into_iter().flatten()
    }

    /// Whether a montage is playing.
    pub fn is_in_montage(&self) -> bool {
        let (tables, index) = self.features();
        tables.montage.has(index)
    }

    /// The clip that is queued to follow.
    pub fn queued(&self) -> Option<ClipId> {
        let (tables, index) = self.features();
        tables.queue.get(index).map(|queue| ClipId(queue.clip))
    }

    /// What the last step asked of it, in world axes: its row of [`Crowd::deltas`], if they are written.
    pub fn delta(&self) -> Option<Delta> {
        let [x, y, z, yaw] = self.delta_row()?.map(f64::from);
        // Half a turn in `f32` is a little more than π.
        Some(Delta { translation: [x, y, z], yaw: yaw.clamp(-PI, PI) })
    }

    /// Its row of [`Crowd::deltas`], as it is stored.
    pub(crate) fn delta_row(&self) -> Option<[f32; 4]> {
        self.crowd.deltas().map(|columns| columns.map(|column| column[self.row]))
    }

    /// Its row of [`Crowd::poses`], if they are written.
    pub fn pose(&self) -> Option<[f32; 7]> {
        self.crowd.poses().map(|columns| columns.map(|column| column[self.row]))
    }

    /// Seconds of clip for each second of a step.
    pub fn rate(&self) -> f64 {
        self.crowd.store.columns.rate[self.row]
    }

    /// What its travel and its pose's position are multiplied by.
    pub fn scale(&self) -> f64 {
        self.settings().scale.into()
    }

    /// What each step's seconds are multiplied by, for it.
    pub fn time_scale(&self) -> f64 {
        self.settings().time_scale.into()
    }

    /// Its code-driven velocity, in world axes.
    pub fn velocity(&self) -> [f64; 3] {
        let settings = self.settings();
        [settings.velocity_x, settings.velocity_y, settings.velocity_z].map(f64::from)
    }

    /// Its code-driven turning, in radians a second.
    pub fn turn_rate(&self) -> f64 {
        self.settings().turn_rate.into()
    }

    /// Which root motion moves it.
    pub fn extraction(&self) -> Extraction {
        Extraction::from_modes(self.settings().modes)
    }

    /// Who applies its delta.
    pub fn apply(&self) -> Apply {
        if self.settings().modes & AgentSettings::CONTROLLER == 0 { Apply::Owner } else { Apply::Controller }
    }

    /// How its height is decided. Ledges and landings change this.
    pub fn movement(&self) -> Movement {
        let (tables, index) = self.features();
        match tables.fall.get(index) {
            Some(_) => Movement::Falling,
            None if self.settings().modes & AgentSettings::FREE != 0 => Movement::Free,
            None if self.settings().modes & AgentSettings::FLYING != 0 => Movement::Flying,
            None => Movement::Walking,
        }
    }

    /// How far it keeps from walls. With zero it passes through them.
    pub fn radius(&self) -> f64 {
        self.settings().radius.into()
    }

    /// The tallest steep ground that it walks over.
    pub fn step_height(&self) -> f64 {
        self.settings().step_height.into()
    }

    /// Whether it plants its feet.
    pub fn plants_feet(&self) -> bool {
        let (tables, index) = self.features();
        tables.left_foot.has(index)
    }

    /// The agent that it is attached to.
    pub fn driver(&self) -> Option<AgentId> {
        let (tables, index) = self.features();
        tables.link.get(index).map(|link| link.driver)
    }

    /// The topmost agent of its chain, which may be itself.
    pub(super) fn owner(&self) -> Self {
        let mut agent = *self;
        while let Some(driver) = agent.driver() {
            agent.row = self.crowd.slots.checked_row(driver);
        }
        agent
    }

    /// The visible root minus the agent, in world axes. A follower's keeps it in place on its driver's visible root.
    pub fn offset(&self) -> Delta {
        let owner = self.owner();
        let (tables, index) = owner.features();
        let y = tables.height.get(index).map_or(0.0, |height| height.y.into());
        let offset = tables.offset.get(index).unwrap_or_default();
        let (mut x, mut z, yaw) = (f64::from(offset.x), f64::from(offset.z), Heading(offset.yaw).radians());
        if owner.row != self.row && offset.yaw != 0 {
            let (own, owners) = (self.position(), owner.position());
            let arm = [own[0] - owners[0], own[2] - owners[2]];
            let turned = turn(arm, yaw);
            (x, z) = (x + turned[0] - arm[0], z + turned[1] - arm[1]);
        }
        Delta { translation: [x, y, z], yaw }
    }

    /// The modes of its own offset's translation and rotation.
    pub fn offset_modes(&self) -> [OffsetMode; 2] {
        let (tables, index) = self.features();
        let modes = tables.offset.get(index).map_or(0, |offset| offset.modes);
        [modes, modes >> OffsetRow::ROTATION].map(OffsetMode::from_bits)
    }

    /// Its transform plus its visual offset: where to draw it.
    pub fn visible(&self) -> Transform {
        let ([x, y, z], offset) = (self.position(), self.offset());
        let heading = if offset.yaw == 0.0 {
            self.heading()
        } else {
            Heading::from_radians(self.heading().radians() + offset.yaw)
        };
        Transform {
            position: [x + offset.translation[0], y + offset.translation[1], z + offset.translation[2]],
            heading: heading.radians(),
        }
    }

    /// Whether a warp's window is still to end.
    pub fn is_warping(&self) -> bool {
        let (tables, index) = self.features();
        tables.warp.has(index)
    }

    /// The target minus what was reached, in world axes, when its last warp ended: what is left for the host's IK.
    pub fn warp_miss(&self) -> Option<Delta> {
        let (tables, index) = self.features();
        let miss = tables.miss.get(index)?;
        Some(Delta { translation: [miss.x, miss.y, miss.z].map(f64::from), yaw: Heading(miss.yaw).radians() })
    }
}

//! Why an agent moves as it does, read from its state. `page/explain.js` puts each kind of cause into words.
//!
//! Points are from the history's origin, angles in degrees and times in seconds.

use glam::DVec3;

use super::encoding::Encoder;
use super::pace::Pace;
use crate::bank::ClipId;
use crate::crowd::{Agent, Apply, Extraction, LayerRole, Movement};
use crate::feature::{FeatureTables, Link, PlantedFoot, SteerRow, WarpRow};
use crate::skeleton::Limb;
use crate::store::{AgentId, Heading};

/// An agent this many metres beyond its radius still touches a wall.
const TOUCH: f64 = 2e-3;
/// A corner has two.
const MOST_WALLS: usize = 2;

/// Writes the causes of one agent.
pub(super) struct Causes<'a> {
    out: &'a mut Encoder,
    agent: Agent<'a>,
    tables: &'a FeatureTables,
    index: usize,
    origin: [f64; 3],
}

impl<'a> Causes<'a> {
    pub(super) fn write(out: &'a mut Encoder, agent: Agent<'a>, pace: Pace, origin: [f64; 3]) {
        let (tables, index) = agent.features();
        let mut causes = Self { out, agent, tables, index, origin };
        causes.layers();
        causes.transitions();
        causes.warp();
        causes.steering();
        causes.link();
        causes.obstacles(pace);
        causes.settings();
        causes.offset();
        causes.limbs();
    }

    /// Gives the open cause a point of the ground plan.
    fn point(&mut self, x: f64, z: f64) -> &mut Encoder {
        self.out.number("x", x - self.origin[0]).number("z", z - self.origin[2])
    }

    /// Names another agent, and says where it is, since the page may not hold it.
    fn other(&mut self, id: AgentId) {
        if let Ok(other) = self.agent.crowd().agent(id) {
            let [x, _, z] = other.position();
            self.out.whole("agent", other.number());
            self.point(x, z);
        }
    }

    fn layers(&mut self) {
        let playbacks = self.agent.layer_playbacks();
        for (layer, playback) in self.agent.layers().zip(&playbacks) {
            self.out.cause("layer").maybe("rate", playback.rate);
            // An only clip is in the agent's sample.
            if playbacks.len() > 1 {
                self.out.whole("clip", layer.clip.index().into());
                self.out.number("time", layer.clip_time).number("weight", layer.weight);
            }
            let role = match playback.role {
                LayerRole::Playing => continue,
                LayerRole::FadingOut => "fading out",
                LayerRole::StoppedMontage => "stopped montage",
                LayerRole::Montage => "montage",
                LayerRole::Gesture => "gesture",
            };
            self.out.word("role", role);
        }
    }

    fn transitions(&mut self) {
        if let Some(mix) = self.tables.mix.get(self.index).filter(|mix| mix.fade_left > 0.0) {
            let drops_motion = self.tables.mix.items(self.index).any(|layer| layer.motion_from != layer.from);
            self.out.cause("fade").number("left", mix.fade_left).number("length", 1.0 / mix.fade_rate);
            self.out.flag("pose_only", drops_motion);
        }
        if let Some(left) = self.agent.inertialization() {
            let speed = DVec3::from(left.velocity).length() * self.agent.scale();
            self.out.cause("inertia").number("half_life", left.half_life).number("speed", speed);
        }
        if let Some(clip) = self.agent.queued() {
            self.out.cause("queue").whole("clip", clip.index().into());
        }
    }

    fn warp(&mut self) {
        if let Some(miss) = self.agent.warp_miss() {
            self.out.cause("miss").number("distance", DVec3::from(miss.translation).length());
            self.out.number("heading", miss.yaw.to_degrees());
        }
        let Some(warp) = self.tables.warp.get(self.index) else { return };
        let has = |flag: i32| warp.flags & flag != 0;
        let montage = self.tables.montage.get(self.index).filter(|_| has(WarpRow::MONTAGE));
        let lead = self.agent.layers().next().map_or(self.agent.clip(), |lead| lead.clip);
        let clip = self.agent.bank().view(montage.map_or(lead, |montage| ClipId(montage.clip)));
        self.out.cause("warp").whole("clip", clip.id().index().into());
        self.out.number("from", clip.time(warp.from)).number("to", clip.time(warp.to));
        self.out.maybe("heading", has(WarpRow::HEADING).then(|| Heading(warp.heading).degrees()));
        if has(WarpRow::POSITION) {
            let y = warp.y - self.origin[1];
            self.point(warp.x, warp.z).number("y", y);
        }
        if let Some(anchor) = self.tables.anchor.get(self.index) {
            self.out.cause("anchor");
            self.other(anchor.agent);
        }
    }

    fn steering(&mut self) {
        let Some(steer) = self.tables.steer.get(self.index) else { return };
        self.out.cause("steer").nonzero("vx", steer.velocity_x).nonzero("vz", steer.velocity_z);
        if steer.mode != SteerRow::VELOCITY {
            self.point(steer.x, steer.z).number("speed", steer.speed).flag("follows", steer.mode == SteerRow::FOLLOW);
        }
        self.out.maybe("heading", self.tables.facing.get(self.index).map(|facing| Heading(facing.heading).degrees()));
        if let Some(approach) = self.tables.approach.get(self.index) {
            self.out.cause("approach").whole("left", approach.left as u64).whole("right", approach.right as u64);
            self.out.number("stretch", approach.stretch);
        }
    }

    fn link(&mut self) {
        let Some(link) = self.tables.link.get(self.index) else { return };
        self.out.cause("link");
        self.other(link.driver);
        for (name, flag) in [("sync", Link::SYNC), ("drives", Link::DRIVES_OWNER), ("free", Link::FREE)] {
            self.out.flag(name, link.flags & flag != 0);
        }
        let ([x, y, z], _) = link.drifted();
        self.out.nonzero("dx", x).nonzero("dy", y).nonzero("dz", z).nonzero("left", link.fade_left.max(0.0));
    }

    fn obstacles(&mut self, pace: Pace) {
        if let Some([x, z]) = pace.jump {
            self.out.cause("jump").number("dx", x).number("dz", z);
        }
        if let Some(asked) = pace.asked {
            self.out.cause("held").number("speed", asked);
        }
        let radius = self.agent.radius();
        let meets_walls = radius > 0.0 && self.agent.driver().is_none() && self.agent.movement() != Movement::Free;
        // Without deltas, a wall that holds an agent cannot be told from one that it only touches.
        if !meets_walls || pace.asked.is_none() && self.agent.delta_row().is_some() {
            return;
        }
        let near = self.agent.crowd().world().walls_near(self.agent.position(), radius + pace.stride + TOUCH);
        // It may have slid off the end of the nearest within the step.
        let touching = near.iter().take_while(|wall| wall.distance <= radius + TOUCH).count();
        for wall in near.iter().take(touching.clamp(1, MOST_WALLS)) {
            self.out.cause("wall").whole("index", wall.index as u64).number("radius", radius);
            self.point(wall.point[0], wall.point[1]);
        }
    }

    /// Those that are not the usual ones.
    fn settings(&mut self) {
        let (agent, out) = (self.agent, &mut *self.out);
        if agent.velocity() != [0.0; 3] || agent.turn_rate() != 0.0 {
            let [x, y, z] = agent.velocity();
            out.cause("code").nonzero("vx", x).nonzero("vy", y).nonzero("vz", z);
            out.nonzero("turn", agent.turn_rate().to_degrees());
        }
        if agent.extraction() != Extraction::Everything {
            out.cause("extraction").word("mode", agent.extraction());
        }
        if agent.apply() == Apply::Controller {
            out.cause("controller");
        }
        if agent.movement() != Movement::Walking {
            out.cause("movement").word("mode", agent.movement());
            out.maybe("speed", self.tables.fall.get(self.index).map(|fall| fall.speed));
        }
        if agent.scale() != 1.0 {
            out.cause("scale").number("factor", agent.scale());
        }
        if agent.time_scale() != 1.0 {
            out.cause("time_scale").number("factor", agent.time_scale());
        }
        if let Some((_, [x, z])) = agent.ground() {
            out.cause("ground").nonzero("dx", x).nonzero("dz", z);
        }
    }

    fn offset(&mut self) {
        let offset = self.agent.offset();
        let [x, y, z] = offset.translation;
        let degrees = offset.yaw.to_degrees();
        // Less than the page can show.
        if x.abs().max(z.abs()) >= 5e-4 || degrees.abs() >= 0.05 {
            self.out.cause("offset").nonzero("dx", x).nonzero("dz", z).nonzero("heading", degrees);
            if self.agent.driver().is_none() {
                self.out.word("mode", self.agent.offset_modes()[0]);
            }
        }
        if y.abs() >= 5e-4 {
            self.out.cause("height").number("dy", y);
        }
    }

    fn limbs(&mut self) {
        for (foot, limb) in self.tables.feet(self.index).into_iter().flatten().zip(Limb::ALL) {
            self.out.cause("foot").word("limb", limb).flag("stepping", foot.state == PlantedFoot::STEPPING);
            if foot.state == PlantedFoot::HELD {
                self.point(foot.x, foot.z);
            }
        }
        for (target, limb) in self.tables.reach.items(self.index).zip(Limb::ALL) {
            let is_held = self.agent.reach_target(limb).is_some();
            if is_held || target.weight > 0.0 {
                self.out.cause("reach").word("limb", limb).number("weight", target.weight).flag("released", !is_held);
                self.out.maybe("distance", self.agent.reach_miss(limb).map(|miss| DVec3::from(miss).length()));
                let y = target.y - self.origin[1];
                self.point(target.x, target.z).number("y", y);
            }
        }
    }
}

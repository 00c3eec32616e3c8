//! Noticing agents that plant their feet in a walk that is in place. Their feet are held, and their roots go nowhere.

use std::collections::HashSet;

use glam::DVec3;

use crate::bank::{ClipId, ClipView};
use crate::cli::console;
use crate::crowd::{Agent, Crowd};
use crate::skeleton::Limb;

/// After the first frame, about this many agents are looked at in each, in turn.
const AGENTS_PER_FRAME: usize = 256;
/// In leg lengths a second, planted toes that keep going one way faster than this are striding.
const STRIDING: f64 = 0.3;
/// A root that makes up for less than this share of their stride is in place.
const IN_PLACE: f64 = 0.25;

#[derive(Default)]
pub(super) struct TreadmillWatch {
    frames: usize,
    /// The clips that have been judged.
    judged: HashSet<ClipId>,
}

impl TreadmillWatch {
    /// Takes in a frame, and warns once of each such clip.
    pub(super) fn watch(&mut self, crowd: &Crowd) {
        if crowd.bank().figures().is_empty() {
            return;
        }
        let stride = if self.frames == 0 { 1 } else { crowd.len() / AGENTS_PER_FRAME + 1 };
        let agents = (self.frames % stride..crowd.len()).step_by(stride).map(|row| crowd.at(row));
        self.frames += 1;
        for agent in agents.filter(relies_on_its_clips) {
            let clip = crowd.bank().view(agent.clip());
            if self.judged.insert(clip.id()) && strides_in_place(clip).unwrap_or(false) {
                console::warn(format_args!(
                    "{:?} walks in place, so plant_feet holds its feet while its root stands still; \
                     set motion = \"feet\" for the clip, or give its agents a velocity",
                    clip.name()
                ));
            }
        }
    }
}

/// Whether it plants its feet, and nothing else moves it.
fn relies_on_its_clips(agent: &Agent<'_>) -> bool {
    agent.plants_feet() && agent.velocity() == [0.0; 3] && agent.driver().is_none()
}

/// None if the clip has no legs or no contacts.
fn strides_in_place(view: ClipView<'_>) -> Option<bool> {
    let clip = view.to_clip();
    let joints = clip.joints.as_ref()?;
    let legs = joints.figure.legs()?;
    let keys_per_second = (joints.count - 1) as f64 / clip.duration();
    let mut stride = DVec3::ZERO;
    let mut keys = 0;
    for (foot, leg) in [Limb::LeftFoot, Limb::RightFoot].into_iter().zip(legs) {
        let toe = |key: usize| joints.figure.in_model(joints.pose(key))[leg.joints.toe as usize].position;
        for contact in view.contacts(foot) {
            let [first, last] = contact.map(|time| ((time * keys_per_second).round() as usize).min(joints.count - 1));
            stride += (toe(last) - toe(first)).with_y(0.0);
            keys += last.saturating_sub(first);
        }
    }
    let toe_speed = (keys > 0).then(|| stride.length() * keys_per_second / keys as f64)?;
    let root_speed = DVec3::from(clip.travel()).with_y(0.0).length() / clip.duration();
    // A loop round a circle travels, though it ends where it began.
    let turns = clip.turn().abs() > 1.0;
    Some(toe_speed > STRIDING * f64::from(legs[0].length) && root_speed < IN_PLACE * toe_speed && !turns)
}

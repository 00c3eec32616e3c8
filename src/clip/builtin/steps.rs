//! Where and when the built-in figure puts its feet down. They land on each track's own footfall markers.

use glam::DVec3;

use crate::clip::math::{flat, turned};
use crate::clip::take::Take;
use crate::clip::yaw::Yaw;
use crate::clip::{Playback, RootTrack};

/// How far each foot is from the middle of the body.
const HALF_WIDTH: f64 = 0.09;
/// The furthest that the hips travel over a planted foot, and the share of that for which the foot is still ahead.
const LONGEST_STANCE: f64 = 0.82;
const AHEAD: f64 = 0.36;

/// One step of one foot.
#[derive(Clone, Copy)]
pub(super) struct Step {
    /// When the foot leaves the step before, and when it comes down.
    pub lift: f64,
    pub landing: f64,
    /// The point on the ground that is under its ankle then.
    pub ankle: DVec3,
    pub yaw: f64,
}

/// A step of a one-shot: when it lifts and lands, the time at which the hips are over it, and metres on from there.
type Planned = [f64; 4];

/// A foot that is on the ground from the start, some metres ahead of the hips.
const fn standing(ahead: f64) -> Planned {
    [-2.0, -1.0, 0.0, ahead]
}

/// Where the walk has its two feet as one of them lands.
const WALK_FRONT: f64 = AHEAD * LONGEST_STANCE;
const WALK_BACK: f64 = WALK_FRONT - 0.735;

/// The steps of the left foot and of the right.
fn plan(name: &str) -> [Vec<Planned>; 2] {
    let still = standing(0.0);
    let (front, back) = (standing(WALK_FRONT), standing(WALK_BACK));
    let mut feet = match name {
        _ if name.starts_with("dodge") => [vec![still, [0.15, 0.5, 0.7, 0.0]], vec![still, [0.2, 0.625, 0.8, 0.0]]],
        _ if name.starts_with("sit") => {
            [vec![front, [0.55, 0.95, 1.15, 0.0]], vec![back, [0.05, 0.5, 0.7, 0.0], [1.0, 1.25, 1.15, 0.0]]]
        }
        "jump" => [vec![still, [0.35, 0.95, 1.15, 0.0]], vec![still, [0.35, 0.975, 1.15, 0.0]]],
        "start_walk" => [vec![still, [0.58, 1.05, 1.05, WALK_FRONT]], vec![still, [0.1, 0.525, 1.05, WALK_BACK]]],
        "stop_walk" => [vec![front, [0.6, 1.0, 1.05, 0.0]], vec![back, [0.05, 0.525, 1.05, 0.0]]],
        "turn_180" => [vec![still, [0.1, 0.4, 0.55, 0.0], [0.82, 1.1, 1.2, 0.0]], vec![still, [0.42, 0.8, 1.0, 0.0]]],
        _ => [vec![still], vec![still]],
    };
    if name.ends_with("_right") {
        feet.reverse();
    }
    feet
}

/// The steps of the left foot and of the right, in order.
pub(super) fn steps(name: &str, track: &RootTrack, take: &Take) -> [Vec<Step>; 2] {
    let duration = take.duration();
    let yaws = Yaw::new(take).ok();
    let yaw = |time: f64| yaws.as_ref().map_or(0.0, |yaws| yaws.at(time, take.rotation(time)));
    let travel = flat(take.position(duration) - take.position(0.0));
    let is_gait = track.source.playback == Playback::Loop && !track.markers.is_empty();
    // Side-steps need the feet further apart, so that they do not cross.
    let sideways = if is_gait && yaw(duration).abs() < 1e-6 { travel.x.abs() } else { 0.0 };
    let step = |side: usize, [lift, landing, over, ahead]: Planned| {
        let width = (HALF_WIDTH + 0.17 * sideways) * if side == 0 { 1.0 } else { -1.0 };
        let ankle = flat(take.position(over)) + turned(DVec3::new(width, 0.0, ahead), yaw(over));
        Step { lift, landing, ankle, yaw: yaw(over) }
    };
    if !is_gait {
        let plan = plan(name);
        return [0, 1].map(|side| plan[side].iter().map(|&planned| step(side, planned)).collect());
    }

    let longest = if sideways > 0.0 { 0.5 } else { 0.6 };
    let stance = duration * (LONGEST_STANCE / travel.length()).min(longest);
    let ahead = if travel.z > 0.0 { AHEAD } else { 0.5 };
    [0, 1].map(|side| {
        let landing = duration * side as f64 / 2.0;
        let own = step(side, [landing + stance - duration, landing, landing + ahead * stance, 0.0]);
        let turn = yaw(duration);
        let shifted = |laps: f64, ankle: DVec3| Step {
            lift: own.lift + laps * duration,
            landing: own.landing + laps * duration,
            ankle,
            yaw: own.yaw + laps * turn,
        };
        vec![shifted(-1.0, turned(own.ankle - travel, -turn)), own, shifted(1.0, travel + turned(own.ankle, turn))]
    })
}

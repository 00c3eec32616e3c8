//! Making an idle from a raw clip: the whole of it, or a stretch in which the figure stands.

use glam::DVec3;

use super::choice::{Choice, Raw, Role, Verdict, speed};
use crate::clip::{ClipRange, ClipSettings, MotionSource, Playback};

/// The seconds that a stretch of standing must last, and the most that are taken.
const SHORTEST: f64 = 0.4;
const LONGEST: f64 = 6.0;
/// Shares of the figure's height: how far a standing foot and the root may stray, and how far apart the feet may be.
const FOOT_STRAY: f64 = 0.012;
const ROOT_STRAY: f64 = 0.025;
const WIDEST_STANCE: f64 = 0.3;
const UNEVEN_FEET: f64 = 0.03;
/// The least share of its height in a walk at which the root of a standing figure is.
const UPRIGHT: f64 = 0.95;

/// Its sway stays in the pose, and it neither travels nor turns.
fn held(raw: Raw<'_>) -> ClipSettings {
    let settings = raw.origin.settings.clone().playback(Playback::Loop).close_loop(true);
    let settings = raw.origin.track.source.built_facing.into_iter().fold(settings, ClipSettings::forward);
    settings.motion(MotionSource::Velocity([0.0; 3]))
}

/// The whole of a clip that is named as an idle.
pub(super) fn whole(raw: Raw<'_>, reason: &str) -> Verdict {
    let measured = raw.clip.measure();
    if measured.distance > 0.15 * raw.stature() && speed(raw.clip) > 0.05 || measured.yaw.abs() > 0.5 {
        return Err("it does not stay where it is".into());
    }
    raw.bake(Role::Idle, held(raw), vec![reason.into()])
}

/// The longest stretch in which the figure stands on both feet. `walking_height` is that of its root in a walk.
pub(super) fn stillest(raw: Raw<'_>, walking_height: f64) -> Option<Choice> {
    let track = &raw.origin.track;
    let feet = track.source.feet.as_ref().filter(|_| track.source.other_up.is_none())?;
    let stature = raw.stature();
    let origin = raw.clip.source()?.start;
    let pose = |index: usize| {
        let key = track.times.partition_point(|&time| time < feet.times[index]).min(track.times.len() - 1);
        [feet.left[index], feet.right[index], track.positions[key]].map(DVec3::from)
    };
    let stands = |[left, right, root]: [DVec3; 3]| {
        let is_level = (left.y - right.y).abs() < UNEVEN_FEET * stature;
        is_level && left.distance(right) < WIDEST_STANCE * stature && root.y >= UPRIGHT * walking_height
    };
    let stretch = |first: usize| {
        let start = pose(first);
        let stays = |&index: &usize| {
            let strays = pose(index).into_iter().zip(start).map(|(now, then)| now.distance(then) / stature);
            let is_near = strays.zip([FOOT_STRAY, FOOT_STRAY, ROOT_STRAY]).all(|(stray, most)| stray < most);
            is_near && feet.times[index] - feet.times[first] <= LONGEST
        };
        let last = (first..feet.times.len()).take_while(stays).last().unwrap_or(first);
        [first, last].map(|index| feet.times[index] - origin)
    };
    let firsts = (0..feet.times.len()).step_by(feet.times.len() / 2000 + 1);
    let firsts = firsts.filter(|&index| feet.times[index] >= origin && stands(pose(index)));
    let [from, to] = firsts.map(stretch).max_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])))?;
    let reason = format!("stands still from {from:.2} to {to:.2} s, and no clip is named as an idle");
    (to - from >= SHORTEST)
        .then(|| raw.bake(Role::Idle, held(raw).range(ClipRange::Seconds(from, to)), vec![reason]).ok())?
}

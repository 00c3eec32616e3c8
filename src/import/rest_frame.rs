//! Spotting a T-pose that a converter has put before the first real frame.

use super::anatomy::Body;
use super::pose::{Rig, STEP_SECONDS, angle_between};

/// How many frames after the first show the take's own pace.
const FRAMES: usize = 9;
/// A smoothing filter smears the jump over up to this many frames.
const SMEAR: usize = 6;
/// Between keys further apart than this, a change of pose is animation.
const LONGEST_FRAME_SECONDS: f64 = 0.11;
/// How many times faster than the frames after it the skeleton must leave the first one.
const JUMP_RATIO: f64 = 4.0;

/// The time of the second frame, if the first is a rest pose that the skeleton snaps out of.
pub(super) fn find(rig: &Rig) -> Option<f64> {
    let (joints, times) = opening(rig);
    if times.len() < 3 || times[1] - times[0] > LONGEST_FRAME_SECONDS {
        return None;
    }
    let frames: Vec<Vec<_>> =
        times.iter().map(|&time| joints.iter().map(|&joint| rig.take.local(joint, time).rotation).collect()).collect();
    let changes = |frame: usize| frames[frame].iter().zip(&frames[frame + 1]).map(|(&a, &b)| angle_between(a, b));
    let pace = |frame: usize| changes(frame).sum::<f64>() / (times[frame + 1] - times[frame]);
    let limb_jumps = changes(0).skip(1).any(|change| change > 10_f64.to_radians());
    let outpaces =
        |mut later: std::ops::Range<usize>| !later.is_empty() && later.all(|frame| JUMP_RATIO * pace(frame) < pace(0));
    let gaps = times.len() - 1;
    let is_smeared = || outpaces(SMEAR..gaps) && pace(1) <= pace(0) && root_jumps(rig, &joints, &times);
    if !(limb_jumps && (outpaces(1..gaps.min(SMEAR)) || is_smeared())) {
        return None;
    }
    // A hit reaction snaps too, but from a pose of its own.
    let from_rest =
        |frame: usize, at: usize| angle_between(rig.skeleton.joints[joints[at]].rest.rotation, frames[frame][at]);
    let posed: Vec<usize> = (0..joints.len()).filter(|&at| from_rest(1, at) > 2_f64.to_radians()).collect();
    let resting = posed.iter().filter(|&&at| from_rest(0, at) < 0.5_f64.to_radians()).count();
    (resting > 0 && 2 * resting >= posed.len() || has_arms_out(rig, times[0])).then_some(times[1])
}

/// Whether the highest joint that moves leaves the first frame at a speed or a rate of turn that it does not keep.
///
/// This tells a T-pose whose limbs alone were smoothed from a quick gesture that starts at rest.
fn root_jumps(rig: &Rig, joints: &[usize], times: &[f64]) -> bool {
    let jumps = |&joint: &usize| {
        let at = [0, 1, 2, 3, 4].map(|frame| rig.take.local(joint, times[frame]));
        let seconds = |frame: usize| times[frame + 1] - times[frame];
        let velocity = |frame: usize| (at[frame + 1].translation - at[frame].translation) / seconds(frame);
        let jolt = |frame: usize| velocity(frame).distance(velocity(frame + 1));
        let turn = |frame: usize| angle_between(at[frame].rotation, at[frame + 1].rotation) / seconds(frame);
        (at[0] != at[1]).then(|| jolt(0) > 2.0 * jolt(1).max(jolt(2)) || turn(0) > JUMP_RATIO * turn(1).max(turn(2)))
    };
    joints.iter().find_map(jumps) == Some(true)
}

/// The animated joints, parents first, and the take's first few frames.
fn opening(rig: &Rig) -> (Vec<usize>, Vec<f64>) {
    let (start, end) = rig.take.span();
    let (mut joints, mut times) = (Vec::new(), vec![start]);
    for &joint in &rig.skeleton.order {
        let keys = rig.take.key_times(joint);
        joints.extend((!keys.is_empty()).then_some(joint));
        times.extend(keys.iter().filter(|&&time| time > start && time <= end).take(2 * FRAMES));
    }
    times.sort_by(f64::total_cmp);
    // Of the two keys of a jump, the later is the frame.
    times.reverse();
    times.dedup_by(|earlier, kept| *kept - *earlier < 100.0 * STEP_SECONDS);
    times.reverse();
    times.truncate(FRAMES + 1);
    (joints, times)
}

/// Whether the hands are level, and about as far apart as the figure is tall. Not every file's rest pose is its T-pose.
fn has_arms_out(rig: &Rig, time: f64) -> bool {
    let figure = Body::named(rig.skeleton, &rig.skeleton.order);
    let (Some(hands), Some(feet), Some(head)) = (figure.hands, figure.feet, figure.head) else { return false };
    let pose = rig.pose(time);
    let [hands, feet] = [hands, feet].map(|pair| pair.map(|joint| pose[joint].position()));
    let ground = feet[0].midpoint(feet[1]);
    let upright = pose[head].position() - ground;
    let levels = hands.map(|hand| (hand - ground).dot(upright) / upright.length_squared());
    hands[0].distance(hands[1]) > 0.7 * upright.length() && levels[0] > 0.75 && (levels[0] - levels[1]).abs() < 0.03
}

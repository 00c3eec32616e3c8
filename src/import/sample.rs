//! The root's keys in the world, close enough together that straight lines between them will do.

use glam::{DQuat, DVec3};

use super::pose::{Rig, STEP_SECONDS, angle_between, slerp};
use crate::clip::MAX_KEYS;
use crate::error::{Error, Result};

/// Half of what baking allows itself.
const TOLERANCE_METRES: f64 = 5e-5;
const TOLERANCE_RADIANS: f64 = 0.005_f64.to_radians();
/// Where a stretch is compared with its chord. Uneven, or a whole number of turns could pass for none.
const TRIALS: [f64; 3] = [0.5, 0.211_324_865, 0.765_366_865];

#[derive(Clone, Copy)]
pub(super) struct Key {
    pub time: f64,
    pub position: DVec3,
    pub rotation: DQuat,
}

pub(super) fn too_many_keys() -> Error {
    Error::limit("a clip may have at most a million keys").with_help("split the take, or thin its keys")
}

/// The joint at each key of itself and its ancestors, and between them wherever its path bends.
pub(super) fn keys(rig: &Rig, joint: usize, warnings: &mut Vec<String>) -> Result<Vec<Key>> {
    let chain = rig.skeleton.chains(&[joint]);
    let times = rig.key_times(&chain);
    if times.len() > MAX_KEYS {
        return Err(too_many_keys());
    }
    let mut pose = rig.blank();
    let mut key_at = |time: f64| {
        rig.place(&chain, time, &mut pose);
        Key { time, position: pose[joint].position(), rotation: pose[joint].rotation }
    };
    let authored: Vec<Key> = times.into_iter().map(&mut key_at).collect();
    // A child that runs straight under a parent that turns does not run straight in the world.
    let only_it_moves = chain.iter().all(|&link| link == joint || rig.take.key_times(link).is_empty());
    if only_it_moves && rig.take.is_linear(joint) {
        return Ok(authored);
    }
    let budget = (16 * authored.len() + (1 << 15)).min(MAX_KEYS);
    for slack in [1.0, 16.0, 256.0] {
        if let Some(refined) = refine(&authored, &mut key_at, slack, budget) {
            if slack > 1.0 {
                let (mm, degrees) = (slack * TOLERANCE_METRES * 1000.0, (slack * TOLERANCE_RADIANS).to_degrees());
                warnings.push(format!(
                    "the root's curves are followed only to {mm:.1} mm and {degrees:.2}°; split the take"
                ));
            }
            return Ok(refined);
        }
    }
    warnings.push("the root's curves bend too much to follow between its keys; bake them on export".into());
    Ok(authored)
}

/// Halves each stretch until it is straight to within `slack` times the tolerance. None if that takes over `budget` keys.
fn refine(authored: &[Key], key_at: &mut impl FnMut(f64) -> Key, slack: f64, budget: usize) -> Option<Vec<Key>> {
    let mut from = authored[0];
    let mut keys = vec![from];
    let mut pending: Vec<Key> = authored[1..].iter().rev().copied().collect();
    while let Some(&to) = pending.last() {
        let length = to.time - from.time;
        let strays = |share: f64| {
            let key = key_at(from.time + share * length);
            key.position.distance(from.position.lerp(to.position, share)) > slack * TOLERANCE_METRES
                || angle_between(key.rotation, slerp(from.rotation, to.rotation, share)) > slack * TOLERANCE_RADIANS
        };
        if length > 8.0 * STEP_SECONDS.max(to.time.abs() * f64::EPSILON) && TRIALS.into_iter().any(strays) {
            pending.push(key_at(from.time + length / 2.0));
        } else {
            keys.extend(pending.pop());
            from = to;
        }
        if keys.len() + pending.len() > budget {
            return None;
        }
    }
    Some(keys)
}

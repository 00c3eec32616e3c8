//! Finding the legs of a skeleton whose names say nothing, without knowing which way is up.

use glam::DVec3;

use super::anatomy::Body;
use super::pose::Placed;
use super::skeleton::Skeleton;
use super::stance::{Stance, quantile};

/// Two legs differ in length by less than this share.
const MISMATCH: f64 = 0.1;
/// The least shares of a biped's size that lie below its hips, and above them.
const BELOW_HIPS: f64 = 0.3;
const ABOVE_HIPS: f64 = 0.2;

/// The longest chain of bones that leads through a joint, from its parent.
#[derive(Clone, Copy)]
struct Limb {
    length: f64,
    bones: usize,
    end: usize,
}

/// The figure, with the twin limbs nearest its top for legs if it has no named feet and is shaped like a biped.
///
/// Left and right are in no particular order.
pub(super) fn with_legs(stance: &Stance, skeleton: &Skeleton) -> Body {
    let mut figure = stance.figure.clone();
    if figure.feet.is_none()
        && let Some((hips, feet)) = twins(stance, skeleton).filter(|&(hips, feet)| is_biped(stance, hips, feet))
    {
        figure.hips = Some(hips);
        figure.feet = Some(feet);
    }
    figure
}

/// The joint at which two long limbs of the same shape part, and their ends.
fn twins(stance: &Stance, skeleton: &Skeleton) -> Option<(usize, [usize; 2])> {
    let pose = &stance.probes[0];
    let mut limbs_below: Vec<Vec<Limb>> = vec![Vec::new(); skeleton.joints.len()];
    for &joint in stance.figure.nodes.iter().rev() {
        let Some(parent) = skeleton.joints[joint].parent else { continue };
        let longest = limbs_below[joint].iter().copied().max_by(|a, b| a.length.total_cmp(&b.length));
        let below = longest.unwrap_or(Limb { length: 0.0, bones: 0, end: joint });
        let length = below.length + pose[joint].position().distance(pose[parent].position());
        limbs_below[parent].push(Limb { length, bones: below.bones + 1, end: below.end });
    }
    let shortest = BELOW_HIPS * stance.size();
    let twins_at = |fork: usize| {
        let mut limbs: Vec<Limb> = limbs_below[fork].iter().copied().filter(|limb| limb.length > shortest).collect();
        limbs.sort_by(|a, b| a.bones.cmp(&b.bones).then(a.length.total_cmp(&b.length)));
        let mismatch = |pair: &[Limb]| 1.0 - pair[0].length / pair[1].length;
        let alike = limbs.windows(2).filter(|pair| pair[0].bones == pair[1].bones && mismatch(pair) < MISMATCH);
        let pair = alike.min_by(|a, b| mismatch(a).total_cmp(&mismatch(b)))?;
        Some((fork, [pair[0].end, pair[1].end]))
    };
    let forks = skeleton.order.iter().copied().filter_map(twins_at);
    forks.min_by_key(|&(fork, _)| skeleton.lineage(fork).count())
}

/// Whether the limbs usually reach far one way from `hips`, and the rest of the body the other way.
fn is_biped(stance: &Stance, hips: usize, [one, other]: [usize; 2]) -> bool {
    let rise = |pose: &[Placed]| pose[hips].position() - pose[one].position().midpoint(pose[other].position());
    let above = |pose: &[Placed]| {
        let up: DVec3 = rise(pose).normalize_or_zero();
        let heights = stance.figure.nodes.iter().map(|&joint| (pose[joint].position() - pose[hips].position()).dot(up));
        heights.fold(0.0, f64::max)
    };
    let usual = |measure: &dyn Fn(&[Placed]) -> f64| quantile(stance.probes.iter().map(|pose| measure(pose)), 0.5);
    usual(&|pose| rise(pose).length()) > BELOW_HIPS * stance.size() && usual(&above) > ABOVE_HIPS * stance.size()
}

//! Finding the joints of each leg and arm: as the settings name them, or up from the foot or the hand.

use super::anatomy::Body;
use super::pose::Placed;
use super::skeleton::Skeleton;
use super::text::quoted;
use crate::clip::ClipSettings;
use crate::error::{Error, Result};
use crate::skeleton::Limb;

/// The joints that the settings name for a limb, which end with its ankle or wrist.
fn named(skeleton: &Skeleton, settings: &ClipSettings, limb: Limb) -> Result<Vec<usize>> {
    let find = |name: &String| skeleton.find(name).map_err(|error| error.at(format_args!("limb {limb}")));
    settings.limbs[limb as usize].iter().map(find).collect()
}

/// Puts the feet and hands that the settings name in place of those that were found.
pub(super) fn apply_names(body: &mut Body, skeleton: &Skeleton, settings: &ClipSettings) -> Result<()> {
    let pair = |found: Option<[usize; 2]>, limbs: [Limb; 2]| {
        let ends = [named(skeleton, settings, limbs[0])?.pop(), named(skeleton, settings, limbs[1])?.pop()];
        let [left, right] = [0, 1].map(|side| ends[side].or(found.map(|found| found[side])));
        if left.is_some() != right.is_some() {
            let message = format!("only one of {} and {} is named, and the other was not found", limbs[0], limbs[1]);
            return Err(Error::argument(message).with_help("name both"));
        }
        Ok(left.zip(right).map(<[usize; 2]>::from))
    };
    let feet = pair(body.feet, [Limb::LeftFoot, Limb::RightFoot])?;
    body.hands = pair(body.hands, [Limb::LeftHand, Limb::RightHand])?;
    if feet != body.feet {
        body.set_feet(skeleton, feet);
    }
    Ok(())
}

/// For each limb, its upper, middle and end joints, and its toe.
pub(super) fn find(
    skeleton: &Skeleton,
    body: &Body,
    rest: &[Placed],
    settings: &ClipSettings,
) -> Result<[Option<[usize; 4]>; 4]> {
    let mut limbs = [None; 4];
    for limb in Limb::ALL {
        let side = limb as usize % 2;
        let Some(ends) = (if limb.is_leg() { body.feet } else { body.hands }) else { continue };
        let end = ends[side];
        let toe = body.toes.filter(|_| limb.is_leg()).map_or(end, |toes| toes[side]);
        let named = named(skeleton, settings, limb)?;
        limbs[limb as usize] = match (&named[..], hinges(skeleton, rest, end, ends[1 - side])) {
            (&[upper, middle, _], _) | (_, Some([upper, middle])) => Some([upper, middle, end, toe]),
            ([], None) => None,
            (_, None) => {
                let message = format!("{} has no two bones above it", quoted(&skeleton.label(end)));
                return Err(Error::argument(message)
                    .at(format_args!("limb {limb}"))
                    .with_help("name an ankle or a wrist"));
            }
        };
    }
    Ok(limbs)
}

/// The hip and knee above an ankle, or the shoulder and elbow above a wrist. `twin` is the end on the other side.
fn hinges(skeleton: &Skeleton, rest: &[Placed], end: usize, twin: usize) -> Option<[usize; 2]> {
    let own = skeleton.lineage(end).skip(1).take_while(|&joint| !skeleton.is_within(twin, joint));
    let mut below = end;
    let mut hinges = own.filter(|&joint| {
        let is_hinge =
            !continues_bone(skeleton, joint) && rest[joint].position().distance(rest[below].position()) > 1e-4;
        below = if is_hinge { joint } else { below };
        is_hinge
    });
    let middle = hinges.next()?;
    Some([hinges.next()?, middle])
}

/// Whether a joint lies partway along its parent's bone, as `forearm_twist` and `DEF-shin.L.001` do.
fn continues_bone(skeleton: &Skeleton, joint: usize) -> bool {
    let node = &skeleton.joints[joint];
    let name = node.name.to_lowercase();
    let suffix =
        node.parent.and_then(|parent| node.name.strip_prefix(&skeleton.joints[parent].name)?.strip_prefix(".0"));
    name.contains("twist") || name.contains("roll") || suffix.is_some()
}

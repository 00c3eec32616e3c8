//! What a baked clip's limbs do: when its feet are planted, how far they slide then, and how its loop closes.

use glam::DVec3;

use super::BakedKey;
use super::feet::Footwork;
use super::math::{flat, path_at, turned};
use super::split::Split;
use super::take::Take;

/// A root that covers fewer metres than this while feet are planted has no travel to measure slide against.
pub(crate) const LEAST_TRAVEL: f64 = 0.05;
/// A clip whose root stays within this many metres of its start plays in place, and has no slide.
const SWAY: f64 = 0.15;

/// The feet and hands of a baked clip.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Footing {
    /// For the left foot and the right, when each contact begins and ends, in seconds of the clip.
    pub contacts: [Vec<[f64; 2]>; 2],
    /// How far planted feet travel, over how far the root does meanwhile. None if the root stays where it is.
    pub slide: Option<f64>,
    /// How far a foot or a hand ends from where it began on the root, before any `close_loop`.
    pub limb_gap: f64,
    /// Whether `close_loop` has spread that over the clip.
    pub is_closed: bool,
}

impl Footing {
    /// `take` is as it was authored, with no travel added from the feet.
    pub(super) fn new(footwork: &Footwork, take: &Take, split: &Split, keys: &[BakedKey]) -> Self {
        let (from, to) = (split.from, split.to);
        let duration = to - from;
        let on_root = |path: &[DVec3], time: f64| {
            let rotation = take.rotation(time) * take.rest_rotation;
            rotation.conjugate() * (path_at(&footwork.times, path, time) - take.position(time))
        };
        let gap = |path: &[DVec3]| on_root(path, from) - on_root(path, to);
        let limbs = footwork.feet.iter().flatten().chain(&footwork.hands);
        let limb_gap = limbs.map(|path| gap(path).length()).fold(0.0, f64::max);
        let is_closed = split.settings.closes_loop();

        // Where a toe and the agent are, in the clip's starting frame.
        let places = |toe: &[DVec3], time: f64| {
            let share = if duration > 0.0 { time / duration } else { 0.0 };
            let key = BakedKey::among(keys, share);
            let closing = if is_closed { gap(toe) * share } else { DVec3::ZERO };
            let mut point = split.unmirrored_pose(&key).point(on_root(toe, from + time) + closing);
            point.x *= if split.settings.mirror { -1.0 } else { 1.0 };
            [flat(key.travel() + turned(point, key.yaw)), key.travel()]
        };
        let mut travel = [0.0; 2];
        let whole = footwork.contacts();
        let mut contacts = [0, 1].map(|side| {
            let cut = |[begin, end]: [f64; 2]| [begin, end].map(|time| time.clamp(from, to) - from);
            let within: Vec<_> = whole[side].iter().copied().map(cut).filter(|[begin, end]| begin < end).collect();
            for &[begin, end] in &within {
                let steps = ((end - begin) / footwork.step()).ceil();
                let at = |step: usize| places(footwork.toe(side), begin + (end - begin) * step as f64 / steps);
                let path: Vec<[DVec3; 2]> = (0..=steps as usize).map(at).collect();
                for (part, sum) in travel.iter_mut().enumerate() {
                    *sum += path.windows(2).map(|pair| pair[0][part].distance(pair[1][part])).sum::<f64>();
                }
            }
            within
        });
        if split.settings.mirror {
            contacts.reverse();
        }
        let [feet, root] = travel;
        let travels = keys.iter().any(|key| flat(key.travel()).length() > SWAY);
        Self { contacts, slide: (travels && root >= LEAST_TRAVEL).then(|| feet / root), limb_gap, is_closed }
    }

    pub(super) fn is_planted(&self, side: usize, time: f64) -> bool {
        const ROUNDING: f64 = 1e-6;
        let contacts = &self.contacts[side];
        let next = contacts.partition_point(|&[_, end]| end + ROUNDING < time);
        contacts.get(next).is_some_and(|&[begin, _]| begin - ROUNDING <= time)
    }
}

//! Whether a figure stands and faces as the settings say. Directions are in the world that the settings gave.

use glam::{DQuat, DVec3};

use super::pose::Placed;
use super::skeleton::Skeleton;
use super::stance::{Stance, nearest_axis, quantile};
use crate::clip::{Forward, OtherUp, Up};

/// A direction whose part along an axis is more than this points along that axis.
const ALIGNED: f64 = 0.75;
/// The share of a figure's size within which it touches a floor.
const NEAR_FLOOR: f64 = 0.15;

/// Where the root takes +Y to, on average, if it stands upright at `rest`.
pub(super) fn carried_up(probes: &[Vec<Placed>], root: usize, rest: DQuat) -> DVec3 {
    probes.iter().map(|pose| pose[root].rotation * rest.conjugate() * DVec3::Y).sum::<DVec3>() / probes.len() as f64
}

/// The setting that would turn `axis` to +Y. `basis` is the turn that the file has been given already.
pub(super) fn setting_for(axis: DVec3, basis: DQuat) -> Option<OtherUp> {
    let in_file = (basis.conjugate() * axis).to_array();
    let all = [Up::X, Up::Y, Up::Z, Up::MinusX, Up::MinusY, Up::MinusZ];
    let found = all.into_iter().find(|up| up.y_up(in_file)[1] > ALIGNED)?;
    Some(OtherUp { axis: found, is_upside_down: axis == DVec3::NEG_Y })
}

impl Stance<'_> {
    /// The axis other than +Y that the figure stands along throughout, unless it is meant to lie or stand on its hands.
    ///
    /// `carried_up` stands in for the legs of a figure that has none.
    pub(super) fn standing_axis(&self, carried_up: DVec3) -> Option<DVec3> {
        let has_legs = self.figure.feet.and(self.figure.hips).is_some();
        let posed = self.feet_to_head().unwrap_or(carried_up);
        let axis = nearest_axis(posed);
        if axis == DVec3::Y || posed.dot(axis) < ALIGNED {
            return None;
        }
        if axis == DVec3::NEG_Y {
            return (!self.stands_on_hands()).then_some(axis);
        }
        let is_built_so = has_legs && self.upright(self.rest).dot(axis) > ALIGNED;
        // A swimmer or a flier lies along its way too, but has no floor under its feet.
        let feet_level = quantile(self.probes.iter().map(|pose| self.lowest(pose, axis).abs()), 0.5);
        let has_floor = has_legs && feet_level < NEAR_FLOOR / 2.0 * self.size();
        let stands = match self.stays_on_floor() {
            true => has_floor && self.travel_across(axis) > 0.5 * self.size(),
            false => has_floor || is_built_so,
        };
        stands.then_some(axis)
    }

    /// Whether the figure hangs along −Y, and is not one that is built with Z up and crawls that way.
    pub(super) fn is_upside_down(&self) -> bool {
        self.feet_to_head().is_some_and(|posed| posed.y < -ALIGNED) && self.upright(self.rest).z < ALIGNED
    }

    /// The mean direction from the feet to the head, or else to the hips.
    fn feet_to_head(&self) -> Option<DVec3> {
        let [left, right] = self.figure.feet?;
        let top = self.figure.head.or(self.figure.hips)?;
        let rise = |pose: &Vec<Placed>| pose[top].position() - pose[left].position().midpoint(pose[right].position());
        Some(self.probes.iter().map(|pose| rise(pose).normalize_or_zero()).sum::<DVec3>() / self.probes.len() as f64)
    }

    /// Whether the body rests on y = 0 nearly throughout. The joints of a stout one that lies there are well above it.
    fn stays_on_floor(&self) -> bool {
        // Named parts are trusted over a rig's controls, which may be anywhere.
        let joints = match self.figure.hands.zip(self.figure.feet) {
            Some((hands, feet)) => hands.into_iter().chain(feet).chain(self.figure.hips).collect(),
            None => self.figure.nodes.clone(),
        };
        let level = |pose: &Vec<Placed>| joints.iter().map(|&joint| pose[joint].position().y).fold(f64::MAX, f64::min);
        let lowest = |share| quantile(self.probes.iter().map(level), share) / self.size();
        lowest(0.1) > -NEAR_FLOOR / 3.0 && lowest(0.9) < 2.0 * NEAR_FLOOR
    }

    fn stands_on_hands(&self) -> bool {
        let Some([left, right]) = self.figure.hands else { return false };
        let higher_hand = |pose: &Vec<Placed>| pose[left].position().y.max(pose[right].position().y);
        self.stays_on_floor() && quantile(self.probes.iter().map(higher_hand), 0.5) < NEAR_FLOOR * self.size()
    }

    /// How far the hips get from their start, at right angles to `axis`.
    fn travel_across(&self, axis: DVec3) -> f64 {
        let Some(hips) = self.figure.hips else { return 0.0 };
        let moved = |pose: &Vec<Placed>| pose[hips].position() - self.probes[0][hips].position();
        self.probes.iter().map(|pose| moved(pose).reject_from_normalized(axis).length()).fold(0.0, f64::max)
    }

    /// The rotation `rest` of `root` without `basis`, if the rig is built with Y up and only its keys turn it otherwise.
    pub(super) fn unturned_rest(&self, root: usize, rest: DQuat, basis: DQuat) -> Option<DQuat> {
        let unturned = basis.conjugate() * rest;
        let is_stood_up = |in_root: DVec3| (rest * in_root).y < 0.5 && (unturned * in_root).y > ALIGNED;
        let in_root = |pose: &[Placed], direction: DVec3| pose[root].rotation.conjugate() * direction;
        let mean = |direction: &dyn Fn(&[Placed]) -> DVec3| {
            self.probes.iter().map(|pose| in_root(pose, direction(pose))).sum::<DVec3>() / self.probes.len() as f64
        };
        let is_built_so = match self.feet_to_head() {
            None => is_stood_up(mean(&|_| DVec3::Y)),
            Some(posed) if posed.y > ALIGNED => is_stood_up(mean(&|_| DVec3::Y).normalize_or_zero()),
            // It tumbles or lies, perhaps on an upright root. The rest pose decides, unless the take speaks against it.
            Some(_) => {
                let posed = mean(&|pose| self.upright(pose));
                is_stood_up(in_root(self.rest, self.upright(self.rest))) && (unturned * posed).y > (rest * posed).y
            }
        };
        is_built_so.then_some(unturned)
    }

    /// The way that the figure faces while `root` has the rotation `rest`, if the rest pose and the take agree on it.
    ///
    /// The toes point that way. If `has_sides`, names tell left from right, which shows it too.
    pub(super) fn built_facing(
        &self,
        skeleton: &Skeleton,
        root: usize,
        rest: DQuat,
        has_sides: bool,
    ) -> Option<Forward> {
        let feet = self.figure.feet?;
        let least = 0.02 * self.size();
        let way = |direction: &dyn Fn(&[Placed]) -> DVec3| {
            let at_rest = |pose: &[Placed]| rest * pose[root].rotation.conjugate() * direction(pose);
            let posed = self.probes.iter().map(|pose| at_rest(pose)).sum::<DVec3>() / self.probes.len() as f64;
            let axis = level_axis(posed, least)?;
            // A rest pose that only lines the bones up shows nothing.
            level_axis(at_rest(self.rest), least).is_none_or(|resting| resting == axis).then_some(axis)
        };
        let foot = |pose: &[Placed], ankle: usize| {
            let joints = skeleton.subtree(ankle);
            joints.iter().map(|&joint| pose[joint].position() - pose[ankle].position()).sum::<DVec3>()
        };
        let by_toes = way(&|pose| foot(pose, feet[0]) + foot(pose, feet[1]));
        let by_sides =
            way(&|pose| self.leftward(skeleton, pose)).filter(|_| has_sides).map(|left| left.cross(DVec3::Y));
        let axis = by_sides.or(by_toes).filter(|&axis| by_toes.is_none_or(|toes| toes == axis))?;
        let ways = [
            (DVec3::Z, Forward::PlusZ),
            (DVec3::NEG_Z, Forward::MinusZ),
            (DVec3::X, Forward::PlusX),
            (DVec3::NEG_X, Forward::MinusX),
        ];
        ways.into_iter().find(|&(known, _)| known == axis).map(|(_, forward)| forward)
    }
}

/// The horizontal axis that `direction` points along, if it reaches further than `least` that way.
fn level_axis(direction: DVec3, least: f64) -> Option<DVec3> {
    let level = direction.with_y(0.0);
    let axis = nearest_axis(level);
    (level.dot(axis) > least.max(ALIGNED * level.length())).then_some(axis)
}

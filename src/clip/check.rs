//! The checks that need only a baked clip.

use std::f64::consts::FRAC_PI_2;

use glam::DVec3;

use super::math::{bearing, quantile};
use super::measure::{Jump, SPEED_WINDOW};
use super::{CheckSettings, Clip, Fault, Finding, Measurements, Playback};
use crate::error::Result;

/// Words in a clip's name which show that it is meant to stay where it is, or to travel.
const STILL_WORDS: [&str; 2] = ["idle", "pose"];
const GAIT_WORDS: [&str; 5] = ["walk", "run", "jog", "sprint", "strafe"];
/// A loop that turns or slants by more than this is taken to mean it.
pub(super) const DELIBERATE_DEG: f64 = 20.0;

/// Metres, decimetres, CMU's unit, inches, centimetres, millimetres, and CMU's unit exported as if it were metres.
const COMMON_UNITS: [f64; 7] = [1.0, 0.1, 0.056444, 0.0254, 0.01, 0.001, 0.00056444];

/// What the clip's source adds to the checks.
#[derive(Default)]
pub(super) struct Context {
    /// The speed at which planted feet slide, if there are feet.
    pub foot_slide: Option<f64>,
    /// Whether the figure's own height has been checked.
    pub has_figure: bool,
    /// Whether the settings ask for no motion.
    pub held: bool,
}

impl Clip {
    /// Looks for faults that show in the baked clip. [`RootTrack::check`](super::RootTrack::check) finds more.
    ///
    /// # Errors
    /// If a wanted distance, speed or tolerance is negative or not finite.
    pub fn check(&self, checks: &CheckSettings) -> Result<Vec<Finding>> {
        self.check_with(checks, &Context::default(), Vec::new())
    }

    /// Looks for a jump in pose or speed if `next` starts where this clip ends, with no fade.
    pub fn check_transition(&self, next: &Self) -> Vec<Finding> {
        let place =
            format!("from the end of `{}` to the start of `{}`", self.name.escape_debug(), next.name.escape_debug());
        let fix = "cut one of them with range to where they match, or fade or inertialize between them";
        self.jumps(next, Fault::Transition, &place, [fix, fix])
    }

    pub(super) fn check_with(
        &self,
        checks: &CheckSettings,
        context: &Context,
        mut found: Vec<Finding>,
    ) -> Result<Vec<Finding>> {
        checks.validate()?;
        let measured = self.measure();
        if !context.has_figure {
            found.extend(self.size(&measured));
        }
        if self.playback == Playback::Loop {
            let fixes = [
                "set close_loop, or range = \"cycle\" on a longer take; set playback = \"once\" if it is no loop",
                "cut it with range to where the speeds match, or range = \"cycle\"; if it was animated in place, set \
                 motion to a velocity; set playback = \"once\" if it is no loop",
            ];
            found.extend(self.jumps(self, Fault::Seam, "at the loop seam", fixes));
            found.extend(self.limb_seam());
            found.extend(self.drift(&measured));
        }
        found.extend(self.spikes());
        found.extend(self.no_travel(&measured, context));
        found.extend(wanted(checks, &measured));
        found.retain(|finding| !checks.allowed.contains(&finding.fault));
        Ok(found)
    }

    /// How many times a person's size the root's height suggests, so that a giant is not held to a person's centimetre.
    pub(super) fn stature(&self) -> f64 {
        self.keys[0].pose_position[1].max(1.0)
    }

    fn jumps(&self, next: &Self, fault: Fault, place: &str, [pose_fix, speed_fix]: [&str; 2]) -> Vec<Finding> {
        let Jump { distance, angle, speed } = self.jump_to(next);
        let (degrees, mut found) = (angle.to_degrees(), Vec::new());
        if distance > 0.01 * self.stature() || degrees > 2.0 {
            let figure = if distance > 0.01 * self.stature() { (distance, "m") } else { (degrees, "deg") };
            let message = format!("the pose jumps by {distance:.3} m and {degrees:.1}° {place}");
            found.push(Finding::new(fault, figure, message, pose_fix));
        }
        if speed > self.unnoticed_speed_change().max(next.unnoticed_speed_change()) {
            let message = format!("the speed jumps by {speed:.2} m/s {place}");
            found.push(Finding::new(fault, (speed, "m/s"), message, speed_fix));
        }
        found
    }

    /// A foot or a hand that jumps at the seam, or that `close_loop` has to drag far to keep it from jumping.
    fn limb_seam(&self) -> Option<Finding> {
        let footing = self.footing.as_ref()?;
        let gap = footing.limb_gap;
        let (allowed, message, fix) = match footing.is_closed {
            true => (
                0.1,
                format!("a foot or a hand ends {gap:.3} m from where it began, and close_loop drags it back"),
                "give range two times at which the limbs match, or use a take with more steady strides",
            ),
            false => (
                0.03,
                format!("a foot or a hand jumps by {gap:.3} m at the loop seam"),
                "set close_loop, or range = \"cycle\" on a longer take; set playback = \"once\" if it is no loop",
            ),
        };
        (gap > allowed * self.stature()).then(|| Finding::new(Fault::Seam, (gap, "m"), message, fix))
    }

    /// A change of velocity that is small for this clip's pace, or no more than it often makes from frame to frame.
    fn unnoticed_speed_change(&self) -> f64 {
        let windows = ((self.duration / SPEED_WINDOW) as usize).min(10_000);
        let velocity =
            |index: usize| self.local_velocity(index as f64 * SPEED_WINDOW, (index + 1) as f64 * SPEED_WINDOW);
        let velocities: Vec<DVec3> = (0..windows).map(velocity).collect();
        let usual = quantile(velocities.windows(2).map(|pair| pair[0].distance(pair[1])), 0.9);
        let pace = quantile(velocities.iter().map(|velocity| velocity.length()), 0.5);
        (0.2 * self.stature()).max(0.15 * pace).max(2.0 * usual)
    }

    fn drift(&self, measured: &Measurements) -> Vec<Finding> {
        let (yaw, mut found) = (measured.yaw.to_degrees(), Vec::new());
        if yaw.abs() >= DELIBERATE_DEG {
            return found;
        }
        // The slant from the nearest axis, less what the turn accounts for if that makes it smaller.
        let off_axis = |angle: f64| angle - FRAC_PI_2 * (angle / FRAC_PI_2).round();
        let direction = bearing(self.last_key().travel());
        let slant = off_axis(direction).abs().min(off_axis(direction - measured.yaw / 2.0).abs());
        let sideways = measured.distance * libm::sin(off_axis(direction));
        if (2.0..DELIBERATE_DEG).contains(&slant.to_degrees()) && sideways.abs() > 0.02 * self.stature() {
            let message = format!("each loop drifts {:.3} m sideways in {:.2} m", sideways.abs(), measured.distance);
            let fix = "if it should go straight ahead, set forward = \"travel\", or lateral = \"none\" with close_loop";
            found.push(Finding::new(Fault::Drift, (sideways.abs(), "m"), message, fix));
        }
        if yaw.abs() > 1.0 {
            let message = format!("each loop drifts {yaw:.1}° in yaw, so an agent goes round in a circle");
            let fix = "set turn_deg = 0, or yaw = \"none\" with close_loop; set playback = \"once\" if it is no loop";
            found.push(Finding::new(Fault::Drift, (yaw, "deg"), message, fix));
        }
        found
    }

    fn no_travel(&self, measured: &Measurements, context: &Context) -> Option<Finding> {
        let reach = self.keys.iter().map(|key| key.travel().length()).fold(0.0, f64::max);
        let moves = measured.distance > 0.02 * self.stature()
            || reach > 0.3 * self.stature()
            || measured.yaw.abs().to_degrees() >= DELIBERATE_DEG
            || self.last_key().rise.abs() > 0.1 * self.stature();
        if moves || context.held {
            return None;
        }
        let message = format!("the clip has no travel ({:.3} m net)", measured.distance);
        let (message, fix) = match context.foot_slide {
            Some(slide) if slide > 0.0 => (
                format!("{message}, but its planted feet slide at {slide:.2} m/s"),
                "it was animated in place: set motion = \"feet\", or give it a velocity",
            ),
            Some(_) if !self.is_called(&GAIT_WORDS) => return None,
            _ if self.duration == 0.0 || self.is_called(&STILL_WORDS) => return None,
            _ => (message, "name the joint that moves with root, or give it a velocity; if it is an idle, name it so"),
        };
        Some(Finding::new(Fault::NoTravel, (measured.distance, "m"), message, fix))
    }

    /// Whether a word of the name starts with one of these, as in `Walking_A` or `heroWalk`.
    fn is_called(&self, words: &[&str]) -> bool {
        let (lower, bytes) = (self.name.to_ascii_lowercase(), self.name.as_bytes());
        let starts_word = |at: usize| at == 0 || bytes[at].is_ascii_uppercase() || !bytes[at - 1].is_ascii_alphabetic();
        words.iter().any(|word| lower.match_indices(word).any(|(at, _)| starts_word(at)))
    }

    /// With no figure to measure, the root's height and speed must do.
    fn size(&self, measured: &Measurements) -> Option<Finding> {
        let (height, speed) = (measured.height_range[0], measured.mean_speed);
        if height > 5.0 {
            let message = format!("the root is never under {height:.1} m high, an implausible size");
            Some(Finding::new(Fault::Size, (height, "m"), message, self.unit_fix(0.95 / height)))
        } else if speed > 30.0 {
            let message = format!("the root travels at {speed:.0} m/s, an implausible size");
            Some(Finding::new(Fault::Size, (speed, "m/s"), message, self.unit_fix(2.0 / speed)))
        } else {
            None
        }
    }

    /// Suggests the unit that would scale the clip by about `factor`, preferring a common one.
    pub(super) fn unit_fix(&self, factor: f64) -> String {
        let ideal = self.metres_per_unit * factor;
        let off = |unit: &f64| (unit / ideal).max(ideal / unit);
        let common = COMMON_UNITS.into_iter().min_by(|a, b| off(a).total_cmp(&off(b)));
        let rounded = format!("{ideal:.1e}").parse().unwrap_or(ideal);
        let unit = common.filter(|unit| off(unit) < 1.3).unwrap_or(rounded);
        format!("set unit to the metres in one of the file's units; unit = {unit} would suit a person")
    }
}

fn wanted(checks: &CheckSettings, measured: &Measurements) -> Vec<Finding> {
    let miss = |fault, what: &str, wanted: f64, (figure, unit): (f64, &'static str), factor: f64| {
        let percent = (checks.tolerance * 1e6).round() / 1e4;
        let message = format!("the {what} is {figure:.3} {unit}, not within {percent}% of {wanted} {unit}");
        let fix = match factor.is_finite() && measured.distance >= 1e-3 {
            true => format!("set distance = {:.3}", measured.distance * factor),
            false => "check the root joint, or give the clip a velocity".into(),
        };
        // A millimetre is allowed besides, so that zero can be asked for.
        ((figure - wanted).abs() > (checks.tolerance * wanted).max(1e-3))
            .then(|| Finding::new(fault, (figure, unit), message, fix))
    };
    let Measurements { distance, mean_speed, .. } = *measured;
    let far = checks.distance.and_then(|to| miss(Fault::Distance, "distance", to, (distance, "m"), to / distance));
    let fast = checks.speed.and_then(|to| miss(Fault::Speed, "mean speed", to, (mean_speed, "m/s"), to / mean_speed));
    far.into_iter().chain(fast).collect()
}

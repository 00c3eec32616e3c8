//! The checks that need the root as authored, and what its importer saw.

use std::ops::RangeInclusive;

use super::check::Context;
use super::feet::Footwork;
use super::math::{flat, unwound};
use super::take::Take;
use super::yaw::Yaw;
use super::{CheckSettings, Clip, ClipSettings, Fault, Finding, Forward, MotionSource, RootTrack};
use crate::error::Result;

const PERSON_HEIGHT: f64 = 1.75;
const PLAUSIBLE_HEIGHTS: RangeInclusive<f64> = 0.25..=5.0;

impl RootTrack {
    /// Looks for faults in this track and in `clip`, which was baked from it with `settings`.
    ///
    /// It finds all that [`Clip::check`] does, and those that baking hides: where the take starts, its size and axes.
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn check(&self, clip: &Clip, settings: &ClipSettings, checks: &CheckSettings) -> Result<Vec<Finding>> {
        settings.validate()?;
        self.retimed(settings.speed).check_retimed(clip, settings, checks)
    }

    fn check_retimed(&self, clip: &Clip, settings: &ClipSettings, checks: &CheckSettings) -> Result<Vec<Finding>> {
        let take = Take::new(self, settings);
        let mut found: Vec<Finding> = self.figure(clip).into_iter().collect();
        if self.source.other_up.is_none() {
            found.extend(self.built_facing(settings.forward));
            // A range starts wherever the take has got to.
            if settings.range.is_none() {
                found.extend(self.origin(&take));
                found.extend(facing(&take, settings)?);
            }
        }
        found.extend(self.hips());
        let footwork = self.source.feet.as_ref().and_then(|feet| Footwork::new(feet, &take, self.source.figure_height));
        let context = Context {
            foot_slide: footwork.map(|footwork| footwork.slide()),
            has_figure: self.source.figure_height.is_some(),
            held: !settings.root_motion || matches!(settings.motion, MotionSource::Velocity(_)),
        };
        clip.check_with(checks, &context, found)
    }

    fn figure(&self, clip: &Clip) -> Option<Finding> {
        if let Some(other) = self.source.other_up {
            let degrees = if other.is_upside_down { 180.0 } else { 90.0 };
            let fix = format!("set up = \"{}\"", other.axis);
            return Some(Finding::new(Fault::Up, (degrees, "deg"), other.describe(), fix));
        }
        let height = self.source.figure_height.filter(|height| *height > 0.0 && !PLAUSIBLE_HEIGHTS.contains(height))?;
        let message = format!("the figure is {height:.2} m tall, an implausible size");
        Some(Finding::new(Fault::Size, (height, "m"), message, clip.unit_fix(PERSON_HEIGHT / height)))
    }

    fn built_facing(&self, forward: Forward) -> Option<Finding> {
        let built = self.source.built_facing.filter(|&built| built != forward)?;
        let degrees = unwound(built.bearing()? - forward.bearing()?, 0.0).to_degrees().abs();
        let message = format!("the figure is built facing {built}, {degrees:.0}° from forward, which is {forward}");
        Some(Finding::new(Fault::Facing, (degrees, "deg"), message, format!("set forward = \"{built}\"")))
    }

    fn origin(&self, take: &Take) -> Option<Finding> {
        // Hips stand a little off the origin in any pose.
        let allowed = self.source.figure_height.map_or(0.0, |height| 0.15 * height).max(0.1);
        let distance = flat(take.positions[0]).length();
        let message = format!("the root starts {distance:.2} m from the origin");
        let fix =
            "baking starts the clip where the agent stands; move the take to the origin so that other tools agree";
        (distance > allowed).then(|| Finding::new(Fault::Origin, (distance, "m"), message, fix))
    }

    fn hips(&self) -> Option<Finding> {
        let hips = self.source.hips.as_ref()?;
        let allowed = 0.06 * self.source.figure_height.unwrap_or(PERSON_HEIGHT);
        let (name, distance, degrees) = (hips.name.escape_debug(), hips.distance, hips.yaw.to_degrees());
        let whole = degrees.round() + 0.0;
        let figure = if distance > allowed { (distance, "m") } else { (degrees, "deg") };
        let message = format!("the hips, `{name}`, still travel {distance:.2} m and turn {whole}° on top of the root");
        let fix = format!("set root = \"{name}\" to extract that too, or move it onto the root in the source");
        (distance > allowed || degrees.abs() > 20.0).then(|| Finding::new(Fault::Hips, figure, message, fix))
    }
}

fn facing(take: &Take, settings: &ClipSettings) -> Result<Option<Finding>> {
    let degrees = unwound(Yaw::new(take)?.at(0.0, take.rotation(0.0)), 0.0).to_degrees();
    let message = format!("the root starts turned {degrees:.0}° from its rest rotation");
    let fix =
        "baking takes that as straight ahead; if it is not, name a joint above it as root, or set forward = \"travel\"";
    let turned = degrees.abs() > 20.0 && settings.forward != Forward::Travel;
    Ok(turned.then(|| Finding::new(Fault::Facing, (degrees, "deg"), message, fix)))
}

//! Telling which of a file's axes is up, and what its heights are of.

use std::ops::RangeInclusive;

use glam::DVec3;

use super::filter::quantile;
use super::read::{Person, Sample};
use super::{GroundAxes, Heights};
use crate::error::{Error, Result};

/// Paths are looked at in stretches of this many metres, over which a tracker's jitter counts for little.
const STRETCH: f64 = 0.3;
/// Rise over run: a floor is under the first, a ramp or a stair over the second, and no stair over the third.
const LEVEL: f64 = 0.01;
const RAMP: f64 = 0.05;
const STEEPEST: f64 = 1.2;
/// An axis that varies this many times less than the other is the height.
const CLEARLY: f64 = 3.0;
/// The metres above the floor at which people are tracked, from the hips to a tall head.
const TRACKED: RangeInclusive<f64> = 0.8..=2.3;
const USUAL_STATURE: f64 = 1.7;
/// A head that keeps within this many metres only bobs and ducks.
const BOBBING: f64 = 0.35;

/// How an axis varies along people's paths, in metres.
#[derive(Default)]
struct Variation {
    travel: f64,
    /// The parts of that travel at a stair's slope, and at a steeper one.
    sloping: f64,
    steep: f64,
    /// The length of the paths, and of their level parts.
    run: f64,
    level_run: f64,
    /// From its lowest value in the whole file to its highest.
    spread: f64,
}

impl Variation {
    fn of(people: &[Person], axis: usize) -> Self {
        let mut variation = Self::default();
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        for person in people {
            let mut from = None;
            for place in person.samples.iter().map(|sample| DVec3::from(sample.position)).filter(|at| !at.is_nan()) {
                (low, high) = (low.min(place[axis]), high.max(place[axis]));
                let step = place - *from.get_or_insert(place);
                if step.length() >= STRETCH {
                    variation.add(step[axis].abs(), libm::hypot(step.x, step[3 - axis]));
                    from = Some(place);
                }
            }
        }
        // An axis with no values at all is no ground.
        Self { spread: (high - low).max(0.0), ..variation }
    }

    fn add(&mut self, rise: f64, run: f64) {
        self.travel += rise;
        self.run += run;
        match rise / run {
            ..LEVEL => self.level_run += run,
            RAMP..STEEPEST => self.sloping += rise,
            STEEPEST.. => self.steep += rise,
            _ => {}
        }
    }

    fn is_too_steep(&self) -> bool {
        self.steep > 0.3 * self.travel
    }

    /// Whether it is level, then climbs, as floors and stairs do.
    fn has_flights(&self) -> bool {
        self.level_run > 0.15 * self.run && self.sloping > 0.8 * self.travel
    }
}

/// The ground plane of a file that has both y and z, by how each varies within each person.
pub(super) fn ground_axes(people: &[Person], warnings: &mut Vec<String>) -> Result<GroundAxes> {
    let [y, z] = [1, 2].map(|axis| Variation::of(people, axis));
    let has_values =
        |axis: usize| people.iter().flat_map(|person| &person.samples).any(|at| !at.position[axis].is_nan());
    let mut doubtful = |ground: GroundAxes| {
        let (up, other) = if ground == GroundAxes::Xy { ("z", "xz") } else { ("y", "xy") };
        warnings
            .push(format!("either of y and z could be the height; {up} is taken, unless you give --ground {other}"));
        Ok(ground)
    };
    match () {
        () if !has_values(2) => Ok(GroundAxes::Xy),
        () if !has_values(1) => Ok(GroundAxes::Xz),
        () if y.travel + z.travel == 0.0 => {
            let ground = if y.spread < z.spread { GroundAxes::Xz } else { GroundAxes::Xy };
            if y.spread.min(z.spread) > 0.0 { doubtful(ground) } else { Ok(ground) }
        }
        () if CLEARLY * z.travel <= y.travel && !(y.has_flights() && z.travel > 0.0 && !z.has_flights()) => {
            Ok(GroundAxes::Xy)
        }
        () if z.has_flights() && !y.has_flights() && CLEARLY * y.travel <= z.travel => doubtful(GroundAxes::Xy),
        () if z.has_flights() && !y.has_flights() => Ok(GroundAxes::Xy),
        // Straight lanes up a ramp look just like storeys on which people drift aside.
        () if CLEARLY * y.travel <= z.travel && y.spread > TRACKED.end() - TRACKED.start() && !z.is_too_steep() => {
            doubtful(if z.spread < y.spread { GroundAxes::Xy } else { GroundAxes::Xz })
        }
        () if CLEARLY * y.travel <= z.travel => Ok(GroundAxes::Xz),
        () if y.is_too_steep() && !z.is_too_steep() => Ok(GroundAxes::Xy),
        () if z.is_too_steep() && !y.is_too_steep() => Ok(GroundAxes::Xz),
        () => Err(Error::data("people move along both y and z, so it is not clear which is the height")
            .with_help("give --ground xy if z is up, or --ground xz if y is")),
    }
}

/// Makes every height that of the floor, and says what they were taken to be of.
pub(super) fn settle(people: &mut [Vec<Sample>], stated: Option<Heights>) -> Heights {
    // A tracker writes a height of zero where it has none.
    let band = |samples: &Vec<Sample>| {
        let heights = || samples.iter().step_by(samples.len() / 200 + 1).map(|sample| sample.position[1]);
        [0.05, 0.95].map(|share| quantile(heights().filter(|&height| height != 0.0).collect(), share).unwrap_or(0.0))
    };
    let bands: Vec<_> = people.iter().map(band).collect();
    let lows = || bands.iter().map(|[low, _]| *low).filter(|&low| low != 0.0);
    let samples = || people.iter().flatten();
    let has_few_zeros = 4 * samples().filter(|sample| sample.position[1] == 0.0).count() < samples().count();
    let is_tracked = has_few_zeros && quantile(lows().collect(), 0.05).is_some_and(|lowest| TRACKED.contains(&lowest));
    let heights = stated.unwrap_or(if is_tracked { Heights::Head } else { Heights::Floor });
    let usual = quantile(lows().filter(|low| TRACKED.contains(low)).collect(), 0.5).unwrap_or(USUAL_STATURE);
    for (samples, &[low, high]) in people.iter_mut().zip(&bands) {
        // Someone who is never on the lowest floor is taken to be of the usual stature.
        let stature = if low <= *TRACKED.end() { low } else { usual };
        for sample in samples {
            sample.position[1] = match heights {
                Heights::Floor => sample.position[1],
                Heights::Head if high - low < BOBBING => low - stature,
                Heights::Head => sample.position[1].max(low) - stature,
                Heights::Ignore => 0.0,
            };
        }
    }
    heights
}

//! Telling which of a file's axes is up.

use glam::DVec3;

use self::Verdict::{Doubtful, Sure};
use super::GroundAxes::{self, Xy, Xz};
use super::heights::{BOBBING, TRACKED};
use super::read::Person;
use crate::error::{Error, Result};

/// Paths are looked at in stretches of this many metres, over which a tracker's jitter counts for little.
const STRETCH: f64 = 0.3;
/// Rise over run: a floor is under the first, a ramp or a stair over the second, and no stair over the third.
const LEVEL: f64 = 0.01;
const RAMP: f64 = 0.05;
const STEEPEST: f64 = 1.2;
/// An axis that varies this many times less than the other is the height.
const CLEARLY: f64 = 3.0;
/// People sway by this many metres or more, where a floor keeps still.
const SWAY: f64 = 0.02;
/// The most metres by which the heads of one crowd differ in height.
const STATURES: f64 = 0.8;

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
    /// Its lowest and highest value but for zeros, which a tracker writes where it has no height.
    bounds: Option<[f64; 2]>,
    /// Whether nobody does more along it than sway or bob.
    is_level: bool,
}

impl Variation {
    fn of(people: &[Person], axis: usize) -> Self {
        let mut variation = Self { is_level: true, ..Self::default() };
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        for person in people {
            let values = person.samples.iter().map(|sample| sample.position[axis]);
            let own = values.filter(|value| value.abs() > 0.0).fold(None, widened);
            variation.is_level &= own.is_none_or(|[low, high]| high - low < BOBBING);
            variation.bounds = own.into_iter().flatten().fold(variation.bounds, widened);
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

    /// Whether it holds the heights of people's heads or hips over one floor.
    fn has_statures(&self) -> bool {
        let are_statures =
            |[low, high]: [f64; 2]| TRACKED.contains(&low) && TRACKED.contains(&high) && high - low < STATURES;
        self.is_level && self.bounds.is_some_and(are_statures)
    }

    fn is_too_steep(&self) -> bool {
        self.steep > 0.3 * self.travel
    }

    /// Whether it is level, then climbs, as floors and stairs do.
    fn has_flights(&self) -> bool {
        self.level_run > 0.15 * self.run && self.sloping > 0.8 * self.travel
    }
}

fn widened(bounds: Option<[f64; 2]>, value: f64) -> Option<[f64; 2]> {
    let [low, high] = bounds.unwrap_or([value; 2]);
    Some([low.min(value), high.max(value)])
}

/// The ground plane of a file that has both y and z, by how each varies within each person.
pub(super) fn axes(people: &[Person], has_pedpy_columns: bool, warnings: &mut Vec<String>) -> Result<GroundAxes> {
    let [y, z] = [1, 2].map(|axis| Variation::of(people, axis));
    let has_values =
        |axis: usize| people.iter().flat_map(|person| &person.samples).any(|at| !at.position[axis].is_nan());
    let verdict = match () {
        () if !has_values(2) => Sure(Xy),
        () if !has_values(1) => Sure(Xz),
        () if has_pedpy_columns && z.has_statures() && y.bounds.is_some() && !y.has_flights() => Sure(Xy),
        () if y.is_level && z.is_level || y.travel + z.travel == 0.0 => by_values(&y, &z),
        () => by_travel(&y, &z).ok_or_else(|| {
            Error::data("people move along both y and z, so it is not clear which is the height")
                .with_help("give --ground xy if z is up, or --ground xz if y is")
        })?,
    };
    match verdict {
        Sure(ground) => Ok(ground),
        Doubtful(ground) => {
            let (up, other) = if ground == Xy { ("z", "xz") } else { ("y", "xy") };
            let warning =
                format!("either of y and z could be the height; {up} is taken, unless you give --ground {other}");
            warnings.push(warning);
            Ok(ground)
        }
    }
}

enum Verdict {
    Sure(GroundAxes),
    Doubtful(GroundAxes),
}

/// For people who stand, or who walk along x. A sway and a bob are alike, so only where they lie tells them apart.
fn by_values(y: &Variation, z: &Variation) -> Verdict {
    match (y.has_statures(), z.has_statures()) {
        (false, true) if y.bounds.is_some() => return Sure(Xy),
        (true, false) if z.bounds.is_some() && y.spread <= CLEARLY * z.spread => return Sure(Xz),
        (true, false) if z.spread >= SWAY => return Doubtful(Xz),
        _ => {}
    }
    let is_constant = y.spread.min(z.spread) == 0.0;
    // Statures in both axes leave only the usual convention, in which z is up.
    let margin = if z.has_statures() { CLEARLY } else { 1.0 };
    let ground = if margin * y.spread < z.spread { Xz } else { Xy };
    if is_constant { Sure(ground) } else { Doubtful(ground) }
}

/// For people who go along y or z. None if they go along both alike.
fn by_travel(y: &Variation, z: &Variation) -> Option<Verdict> {
    let narrower = if z.spread < y.spread { Xy } else { Xz };
    let is_y_flatter = CLEARLY * y.travel <= z.travel;
    Some(match () {
        () if CLEARLY * z.travel <= y.travel && !(y.has_flights() && z.travel > 0.0 && !z.has_flights()) => Sure(Xy),
        () if z.has_flights() && !y.has_flights() && is_y_flatter => Doubtful(Xy),
        () if z.has_flights() && !y.has_flights() => Sure(Xy),
        () if z.has_statures() && !y.has_flights() => Sure(Xy),
        // Straight lanes up a ramp look just like storeys on which people drift aside.
        () if is_y_flatter && y.spread > TRACKED.end() - TRACKED.start() && !z.is_too_steep() => Doubtful(narrower),
        () if is_y_flatter => Sure(Xz),
        () if y.is_too_steep() && !z.is_too_steep() => Sure(Xy),
        () if z.is_too_steep() && !y.is_too_steep() => Sure(Xz),
        () if y.has_statures() => Sure(Xz),
        () if y.is_level || z.is_level || CLEARLY * y.spread.min(z.spread) < y.spread.max(z.spread) => {
            Doubtful(narrower)
        }
        () => return None,
    })
}

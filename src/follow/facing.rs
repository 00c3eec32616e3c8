//! The way that someone faces at each time of a visit: from the file's headings, or from the whole path.
//!
//! People face along their *course*: the line from where they were a stride ago to where they will be a stride on.
//! A move that is shorter than a stride hardly changes it, and so becomes a side-step or a back-step.

use std::f64::consts::{PI, TAU};

use glam::DVec2;

use super::filter::{blurred, means, peaks, ramp};
use super::path::{Grid, Path};
use super::read::Sample;

/// In metres.
const STRIDE: f64 = 0.6;
/// The course is worked out once in this many metres of path, and looks at no more than this many such places.
const SPACING: f64 = 0.05;
const MOST_LOOKED_AT: usize = 100;
/// A velocity is a walk, and not a short move, as its speed and its cosine with the course pass these.
const WALKING_SPEED: [f64; 2] = [0.25, 0.5];
const ALONG_COURSE: [f64; 2] = [0.6, 0.85];
/// Nobody turns while slower than this, in metres a second. Above it, they turn at most so many radians a metre.
const STANDING: f64 = 0.04;
const TURN_PER_METRE: f64 = 25.0;
/// A mean of directions says nothing while it is shorter than the first of these, and is believed above the second.
const CLEAR_DIRECTION: [f64; 2] = [0.3, 0.8];
/// The seconds by which a turn may come before the move that it is for, and over which it is eased.
const ANTICIPATION: f64 = 0.3;
const EASING: f64 = 0.2;

pub(super) struct Facing {
    /// In radians, with no jump of a whole turn.
    pub headings: Vec<f64>,
    /// From 0 for someone who stands or makes a short move, to 1 for someone who walks on.
    pub walking: Vec<f64>,
}

impl Facing {
    /// `stated` are the samples that have a heading to be used, if any.
    pub(super) fn new(path: &Path, grid: Grid, stated: &[Sample], window: f64) -> Self {
        let courses = courses(&path.positions);
        let walking: Vec<_> = courses.iter().zip(&path.velocities).map(|(course, &at)| course.walking(at)).collect();
        let walking = means(&walking, grid.steps(EASING / 2.0));
        let headings = match stated {
            [] => inferred(path, grid, &courses, &walking),
            _ => from_samples(stated, grid, window),
        };
        Self { headings, walking }
    }
}

/// The directions from a stride back and to a stride on. Each is shorter than 1 where the path ends sooner.
#[derive(Clone, Copy)]
struct Course {
    behind: DVec2,
    ahead: DVec2,
}

impl Course {
    fn walking(&self, velocity: DVec2) -> f64 {
        let speed = velocity.length();
        let cosine = velocity.dot(self.ahead).max(velocity.dot(self.behind)) / speed.max(1e-9);
        ramp(speed, WALKING_SPEED) * ramp(cosine, ALONG_COURSE)
    }
}

fn courses(positions: &[DVec2]) -> Vec<Course> {
    let mut places = vec![positions[0]];
    let mut nearest = Vec::with_capacity(positions.len());
    for &position in positions {
        if position.distance_squared(places[places.len() - 1]) >= SPACING * SPACING {
            places.push(position);
        }
        nearest.push(places.len() - 1);
    }
    let course = |index: usize| Course {
        behind: -a_stride_from(places[index], places[..index].iter().rev()),
        ahead: a_stride_from(places[index], places[index + 1..].iter()),
    };
    let at_places: Vec<_> = (0..places.len()).map(course).collect();
    nearest.into_iter().map(|index| at_places[index]).collect()
}

/// The way to the first of `places` that is a stride away, or else to the last, in strides.
fn a_stride_from<'a>(here: DVec2, places: impl Iterator<Item = &'a DVec2>) -> DVec2 {
    let mut way = DVec2::ZERO;
    for &place in places.take(MOST_LOOKED_AT) {
        way = (place - here) / STRIDE;
        if way.length_squared() >= 1.0 {
            return way.normalize();
        }
    }
    way
}

/// Turns toward the velocity of a walk, and otherwise toward the course, as fast as the movement warrants.
fn inferred(path: &Path, grid: Grid, courses: &[Course], walking: &[f64]) -> Vec<f64> {
    let way = |index: usize| {
        let Course { behind, ahead } = courses[index];
        (behind + ahead).clamp_length_max(1.0).lerp(path.velocities[index].normalize_or_zero(), walking[index])
    };
    let speeds: Vec<_> = path.velocities.iter().map(|velocity| velocity.length()).collect();
    let mut heading = bearing(way(0));
    let turn = |(index, speed): (usize, f64)| {
        let way = way(index);
        // Where the path doubles back the course is short, and says little.
        let most = TURN_PER_METRE * (speed - STANDING).max(0.0) * grid.step * ramp(way.length(), CLEAR_DIRECTION);
        if most > 0.0 {
            heading += wrapped(bearing(way) - heading).clamp(-most, most);
        }
        heading
    };
    let headings: Vec<_> = peaks(&speeds, grid.steps(ANTICIPATION)).into_iter().enumerate().map(turn).collect();
    blurred(&headings, grid.steps(EASING))
}

fn from_samples(samples: &[Sample], grid: Grid, window: f64) -> Vec<f64> {
    let mut heading = f64::from(samples[0].heading);
    let unwound = |sample: &Sample| {
        heading += wrapped(f64::from(sample.heading) - heading);
        heading
    };
    let unwound: Vec<_> = samples.iter().map(unwound).collect();
    let direction = |index: usize, share: f64| {
        let next = unwound.get(index + 1).unwrap_or(&unwound[index]);
        DVec2::from(libm::sincos(unwound[index] + (next - unwound[index]) * share))
    };
    // As vectors, a simulator's headings that flip to and fro cancel, where as angles they would add up to a spin.
    let directions = means(&grid.resample(samples, direction), grid.steps(window / 2.0));
    let mut heading = bearing(directions[0]);
    let turn = |direction: DVec2| {
        heading += wrapped(bearing(direction) - heading) * ramp(direction.length(), CLEAR_DIRECTION);
        heading
    };
    blurred(&directions.into_iter().map(turn).collect::<Vec<_>>(), grid.steps(window / 4.0))
}

/// The heading of a vector along x and z.
pub(super) fn bearing(way: DVec2) -> f64 {
    libm::atan2(way.x, way.y)
}

/// The same angle, within half a turn of zero.
pub(super) fn wrapped(radians: f64) -> f64 {
    if radians.abs() <= PI { radians } else { libm::remainder(radians, TAU) }
}

//! Refusing a reading that cannot be of people on foot, by its likeliest cause.

use std::ops::RangeInclusive;

use glam::DVec2;

use super::filter::quantile;
use super::read::{Sample, Sightings};
use super::trajectory::LONGEST_INTERVAL;
use super::{Trajectory, TrajectorySettings};
use crate::error::{Error, Result};
use crate::import::text::{listed, quoted};
use crate::range::{self, MAX_SECONDS};

const TIME_HELP: &str = "check the frame rate, or name the time column's unit, as in time_ms";
/// The speeds at which a crowd may usually move, in metres a second.
const HUMAN: RangeInclusive<f64> = 0.05..=12.0;
/// In degrees a second, this is about 50 m/s.
const FASTEST_IN_DEGREES: f64 = 5e-4;
/// A crowd that keeps within this many metres, and never walks, may have been read in too small a unit.
const SMALLEST_SCENE: f64 = 3.0;
/// The most pairs of samples that are looked at.
const MOST_PAIRS: usize = 200_000;

/// What is usual between two samples of one person.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub interval: f64,
    /// Of those who move.
    pub speed: f64,
}

/// Refuses times that cannot be in seconds, and places that are in degrees.
pub(super) fn pace(people: &[Vec<Sample>], file: &Sightings, settings: &TrajectorySettings) -> Result<Pace> {
    let stride = people.iter().map(Vec::len).sum::<usize>().div_ceil(MOST_PAIRS).max(1);
    let usual = |share: f64, value: fn(&Sample, &Sample) -> f64| {
        let pairs = people.iter().flat_map(|samples| samples.windows(2)).step_by(stride);
        quantile(pairs.map(|pair| value(&pair[0], &pair[1])).filter(|&value| value > 0.0).collect(), share)
    };
    let speed = |share: f64| usual(share, |a, b| a.distance(b) / (b.time - a.time)).unwrap_or(0.0);
    let Some(interval) = usual(0.5, |a, b| b.time - a.time) else {
        return Err(Error::data("no agent is seen twice, so there is no path to follow")
            .with_help("check that the first column is the id and the second the frame, or name them with --columns"));
    };
    let pace = Pace { interval, speed: speed(0.5) };
    if !file.by_frames && !file.has_time_unit {
        check_seconds(pace)?;
    }
    let seconds = people.iter().filter_map(|samples| samples.last()).fold(0.0, |last, sample| sample.time.max(last));
    range::between("the time that it covers", seconds, 0.0, MAX_SECONDS).map_err(|error| error.with_help(TIME_HELP))?;
    if interval > LONGEST_INTERVAL {
        return Err(Error::data(format!("its samples are {interval} s apart")).with_help(TIME_HELP));
    }
    if settings.unit.or(file.unit).is_none() && are_degrees(people, speed(0.95)) {
        return Err(Error::data("x and y look like degrees of longitude and latitude")
            .with_help("name them lon and lat, in the header or with --columns; if they are metres, give --unit m"));
    }
    Ok(pace)
}

fn check_seconds(pace: Pace) -> Result<()> {
    let in_full = "convert them to seconds";
    let units = [
        (1e3, "milliseconds", "name the column time_ms, in the header or with --columns"),
        (1e6, "microseconds", in_full),
        (1e9, "nanoseconds", in_full),
    ];
    let fits = |per_second: f64| pace.interval >= 0.004 * per_second && HUMAN.contains(&(pace.speed * per_second));
    match units.into_iter().find(|&(per_second, ..)| fits(per_second)).filter(|_| pace.speed < 0.02) {
        Some((_, unit, help)) => {
            Err(Error::data(format!("its times look like {unit}: samples are {} apart", pace.interval))
                .with_help(format!("{help}; if they are seconds, name it time_s")))
        }
        None => Ok(()),
    }
}

fn are_degrees(people: &[Vec<Sample>], top_speed: f64) -> bool {
    let mut places = people.iter().flatten().map(Sample::ground);
    let Some(first) = places.next() else { return false };
    let is_on_earth = first.abs().max_element() <= 180.0 && first.abs().min_element() <= 90.0 && first.length() > 0.5;
    is_on_earth && top_speed > 0.0 && top_speed < FASTEST_IN_DEGREES && places.all(|place| place.distance(first) < 1.0)
}

/// A warning for people who barely move in the `unit` of a comment, and would walk in metres. They may just be standing.
pub(super) fn too_small(people: &[Vec<Sample>], pace: Pace, unit: f64, comment: &str) -> Option<String> {
    if pace.speed >= *HUMAN.start() || !HUMAN.contains(&(pace.speed / unit)) {
        return None;
    }
    let places = || people.iter().flatten().map(Sample::ground);
    let size = (places().fold(DVec2::MIN, DVec2::max) - places().fold(DVec2::MAX, DVec2::min)).max_element();
    (size < SMALLEST_SCENE).then(|| {
        format!(
            "the comment {} sets the unit, so people move at {:.4} m/s within {size:.3} m; \
             if positions are in metres, give --unit m",
            quoted(comment),
            pace.speed
        )
    })
}

/// What to do if a file with no known column of ids has other columns.
pub(super) fn id_help(other_headings: &[String]) -> Option<String> {
    let names = listed(other_headings.iter().map(|heading| quoted(heading)));
    let help = format!("no column is named id, and {names} went unread; if the id is there, name it with --columns");
    (!other_headings.is_empty()).then_some(help)
}

/// Refuses a trajectory that is far faster than the clips, whose fastest goes at `top_speed`.
pub(super) fn check_speed(trajectory: &Trajectory, top_speed: f64) -> Result<()> {
    let speed = trajectory.pace.speed;
    if speed <= 2.0 * top_speed.max(5.0) {
        return Ok(());
    }
    let help = match &trajectory.id_help {
        Some(help) => help,
        None if goes_to_and_fro(&trajectory.people) => {
            "rows of one id jump to and fro, so they may be several people's; name the right id with --columns"
        }
        None if trajectory.unit != 1.0 => "check its unit and its frame rate",
        None if speed < 400.0 => "if the file is in centimetres give --unit cm, or else check its frame rate",
        None if speed < 4000.0 => "if the file is in millimetres give --unit mm, or else check its frame rate",
        None => "check that its times are in seconds, not in days, and name its columns with --columns",
    };
    let message = format!("its agents usually move at {speed:.0} m/s, and the clips reach {top_speed:.1} m/s");
    let source =
        trajectory.unit_comment.iter().map(|comment| format!("; the comment {} sets the unit", quoted(comment)));
    Err(Error::data(message + &source.collect::<String>()).with_help(help))
}

/// Whether paths are many times longer sample by sample than over a dozen samples at once. No unit mends that.
fn goes_to_and_fro(people: &[Vec<Sample>]) -> bool {
    let length = |stride: usize| -> f64 {
        let steps = people.iter().flat_map(|samples| samples.iter().zip(samples.iter().skip(stride)));
        let (sum, count) = steps.fold((0.0, 0.0), |(sum, count), (a, b)| (sum + a.distance(b), count + 1.0));
        sum / count / stride as f64
    };
    length(1) > 6.0 * length(12)
}

//! Everyone's path, in metres and seconds and in our axes.

use std::fmt;
use std::fs::File;
use std::path::Path;

use super::filter::quantile;
use super::read::{self, Person, Sample, Sightings};
use super::{GroundAxes, Heights, TrajectorySettings, ground, heights, plausible};
use crate::error::{Error, Result};
use crate::import::text::quoted;
use crate::range::{self, MAX_METRES};

/// Samples further apart than this, in seconds, are no path to animate.
pub(super) const LONGEST_INTERVAL: f64 = 60.0;
/// The seconds in a frame of a file of footsteps, which has no frames of its own.
const FOOTSTEP_FRAME: f64 = 0.04;

/// Where people were over time, as a crowd simulator or a tracker gave it. A
/// [`TrajectoryPlayer`](super::TrajectoryPlayer) animates it.
///
/// Errors and warnings name each setting by its flag, such as `--columns`.
pub struct Trajectory {
    pub(super) name: String,
    /// Each person's samples in order of time, which counts from the first of all. A person's index is their number.
    pub(super) people: Vec<Vec<Sample>>,
    pub(super) ids: Vec<u64>,
    pub(super) first_frame: u64,
    pub(super) first_time: f64,
    pub(crate) frame_time: f64,
    /// The usual seconds between two samples, and the usual speed.
    pub(super) pace: plausible::Pace,
    pub(super) has_footsteps: bool,
    pub(super) format: &'static str,
    pub(super) unit: f64,
    /// The comment that gave the unit, if one did.
    pub(super) unit_comment: Option<String>,
    pub(super) ground: GroundAxes,
    pub(super) heights: Heights,
    /// Whether everyone stands at a height of zero.
    pub(super) is_flat: bool,
    /// What to advise if people turn out to be in two places at once, or too fast.
    pub(super) id_help: Option<String>,
    pub(super) warnings: Vec<String>,
}

impl Trajectory {
    /// Reads PedPy text, a table with a header, or the output of Vadere, Viswalk, SUMO or JuPedSim. Text may be gzipped.
    ///
    /// # Errors
    /// If the file cannot be read, is malformed, or makes no sense as it would be read.
    pub fn read(path: impl AsRef<Path>, settings: &TrajectorySettings) -> Result<Self> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|cause| Error::io(path, &cause))?;
        Self::named(&path.display().to_string(), read::read(file, Some(path), settings), settings)
    }

    /// As [`Trajectory::read`], from the bytes of any format but SQLite. `name` stands for the file's name.
    pub fn from_bytes(name: &str, bytes: &[u8], settings: &TrajectorySettings) -> Result<Self> {
        Self::named(name, read::read(bytes, None, settings), settings)
    }

    /// Takes a table that is in memory: an id for each row, and columns under the headings that a file would give them.
    ///
    /// ```
    /// use rootstep::{Trajectory, TrajectorySettings};
    ///
    /// let columns: [(&str, &[f64]); 3] = [("time", &[0.0, 1.0]), ("x_cm", &[0.0, 120.0]), ("y_cm", &[0.0, 0.0])];
    /// let trajectory = Trajectory::from_columns(&[7, 7], &columns, &TrajectorySettings::new())?;
    /// assert_eq!(trajectory.ids(), [7]);
    /// # Ok::<(), rootstep::Error>(())
    /// ```
    pub fn from_columns(ids: &[u64], columns: &[(&str, &[f64])], settings: &TrajectorySettings) -> Result<Self> {
        Self::named("trajectory", read::from_columns(ids, columns, settings), settings)
    }

    /// Each person's id, in order. An id's index here is the [stable number](crate::Agent::number) of its agent.
    ///
    /// If the file's ids are not all whole numbers, they count from 0 in the order that people first appear.
    pub fn ids(&self) -> &[u64] {
        &self.ids
    }

    /// The speed that a person keeps below for nearly all of the time, over stretches of about half a second.
    pub(super) fn top_speed_of(&self, number: usize) -> f64 {
        let samples = &self.people[number];
        let stride = ((0.5 / self.pace.interval) as usize).max(samples.len() / 200).max(1);
        let pairs = samples.iter().step_by(stride).zip(samples.iter().step_by(stride).skip(1));
        quantile(pairs.map(|(a, b)| a.distance(b) / (b.time - a.time)).collect(), 0.95).unwrap_or(self.pace.speed)
    }

    fn named(name: &str, file: Result<Sightings>, settings: &TrajectorySettings) -> Result<Self> {
        file.and_then(|file| Self::new(name, file, settings)).map_err(|error| error.at(name))
    }

    fn new(name: &str, mut file: Sightings, settings: &TrajectorySettings) -> Result<Self> {
        let unit = range::between("the unit", settings.unit.or(file.unit).unwrap_or(1.0), 1e-9, 1e9)?;
        let ids = number_people(&mut file)?;
        let frame_rate = file.by_frames.then(|| frame_rate(&file, settings)).transpose()?;
        let [first_time, last_time] = order_in_time(&mut file.people, frame_rate, unit);
        if !(last_time - first_time).is_finite() {
            return Err(Error::data("the time that it covers is not a finite number"));
        }
        let ground = match settings.ground.or(file.ground) {
            Some(ground) => ground,
            None => ground::axes(&file.people, file.has_pedpy_columns(), &mut file.warnings)?,
        };
        let id_help = plausible::id_help(&file.possible_ids);
        for person in &mut file.people {
            file.blanks += turn_upright(&mut person.samples, ground);
            let checked = check_samples(&mut person.samples, file.has_footsteps, first_time, id_help.as_deref());
            checked.map_err(|error| error.at(format_args!("id {}", quoted(&person.name))))?;
        }
        let mut people: Vec<_> = file.people.drain(..).map(|person| person.samples).collect();
        let pace = plausible::pace(&people, &file, settings)?;
        let too_small = file.unit_comment.as_deref().and_then(|it| plausible::too_small(&people, pace, unit, it));
        file.warnings.extend(too_small);
        let heights = heights::settle(&mut people, settings.heights.or(file.heights));
        let is_flat = people.iter().flatten().all(|sample| sample.position[1] == 0.0);

        let [first_frame, last_frame] = file.frames.unwrap_or([0.0; 2]);
        let by_frames = (last_time - first_time) / (last_frame - first_frame);
        let by_frames = Some(by_frames).filter(|time| (1e-3..=LONGEST_INTERVAL).contains(time));
        let frame_time = frame_rate.map(f64::recip).or(by_frames);
        if file.blanks > 0 {
            let rows = if file.blanks == 1 { "row" } else { "rows" };
            file.warnings.push(format!("skipped {} {rows} with no position", file.blanks));
        }
        file.warnings.extend(id_help.iter().map(|help| format!("all rows are read as one person's: {help}")));
        Ok(Self {
            name: name.to_owned(),
            people,
            ids,
            first_frame: if frame_time.is_some() && last_frame < 1e15 { first_frame as u64 } else { 0 },
            first_time: if file.has_dates && !file.by_frames { 0.0 } else { first_time },
            frame_time: frame_time.unwrap_or(if file.has_footsteps { FOOTSTEP_FRAME } else { pace.interval.max(1e-3) }),
            pace,
            has_footsteps: file.has_footsteps,
            format: file.format,
            unit,
            unit_comment: file.unit_comment,
            ground,
            heights: if heights == Heights::Floor && is_flat { Heights::Ignore } else { heights },
            is_flat,
            id_help,
            warnings: file.warnings,
        })
    }
}

impl fmt::Debug for Trajectory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Trajectory({} people of {:?})", self.ids.len(), self.name)
    }
}

fn frame_rate(file: &Sightings, settings: &TrajectorySettings) -> Result<f64> {
    let Some(rate) = settings.fps.or(file.frame_rate) else {
        return Err(Error::data("the file counts frames, but gives no frame rate")
            .with_help("give --fps, or start the file with a line such as `# framerate: 25`"));
    };
    range::between("the frame rate", rate, 1.0 / LONGEST_INTERVAL, 1e4)
}

/// Sorts people by id, and gives the ids. Names that are not all whole numbers are replaced.
fn number_people(file: &mut Sightings) -> Result<Vec<u64>> {
    file.people.retain(|person| !person.samples.is_empty());
    // Among numbered people, a lone row with a word for its id sums them up.
    let is_summary = |person: &Person| person.id.is_none() && person.samples.len() == 1;
    if file.people.iter().all(|person| person.id.is_some() || is_summary(person))
        && file.people.iter().any(|person| person.id.is_some())
    {
        let summaries = file.people.extract_if(.., |person| is_summary(person));
        let skipped = summaries.map(|person| format!("skipped the row {}, as one of totals", quoted(&person.name)));
        file.warnings.extend(skipped.collect::<Vec<_>>().into_iter().take(5));
    }
    if file.people.is_empty() {
        let error = read::no_positions();
        return Err(if file.blanks > 0 { error.with_help("x or y is empty in every row") } else { error });
    }
    if file.people.iter().all(|person| person.id.is_some()) {
        file.people.sort_by_key(|person| person.id);
        return Ok(file.people.iter().filter_map(|person| person.id).collect());
    }
    if file.people.iter().any(|person| !person.name.is_empty()) {
        let warning = "the ids are not all whole numbers, so agents are numbered from 0 as they first appear";
        file.warnings.push(warning.into());
    }
    Ok((0..file.people.len() as u64).collect())
}

/// Sorts samples, and converts them to metres and to seconds from the first. Gives the first and the last time.
fn order_in_time(people: &mut [Person], frame_rate: Option<f64>, unit: f64) -> [f64; 2] {
    let seconds = |time: f64| frame_rate.map_or(time, |rate| time / rate);
    let (mut first, mut last) = (f64::INFINITY, f64::NEG_INFINITY);
    for Person { samples, .. } in people.iter_mut() {
        samples.sort_by(|a, b| a.time.total_cmp(&b.time));
        first = first.min(seconds(samples[0].time));
        last = last.max(seconds(samples[samples.len() - 1].time));
    }
    for sample in people.iter_mut().flat_map(|person| &mut person.samples) {
        sample.time = seconds(sample.time) - first;
        sample.position = sample.position.map(|part| part * unit);
    }
    [first, last]
}

/// Converts samples to our axes. Drops and counts those that turn out to lack a place on the ground.
fn turn_upright(samples: &mut Vec<Sample>, ground: GroundAxes) -> u64 {
    if ground == GroundAxes::Xy {
        for sample in samples.iter_mut() {
            let [x, y, z] = sample.position;
            sample.position = [x, z, 0.0 - y];
        }
    }
    let count = samples.len();
    samples.retain(|sample| !sample.ground().is_nan());
    // A height that is missing stays as it last was.
    let mut height = samples.iter().map(|sample| sample.position[1]).find(|height| !height.is_nan()).unwrap_or(0.0);
    for sample in samples.iter_mut() {
        height = if sample.position[1].is_nan() { height } else { sample.position[1] };
        sample.position[1] = height;
    }
    (count - samples.len()) as u64
}

/// Drops rows that are repeated, and refuses two that disagree. One footstep ends as the next begins, so they may.
fn check_samples(samples: &mut Vec<Sample>, are_footsteps: bool, first_time: f64, id_help: Option<&str>) -> Result<()> {
    samples.iter().try_for_each(|sample| range::all_within("a position", sample.position, MAX_METRES).map(drop))?;
    let together = |a: &Sample, b: &Sample| (a.time - b.time).abs() < 1e-6;
    samples.dedup_by(|a, b| together(a, b) && (are_footsteps || a.ground() == b.ground()));
    let Some(pair) = samples.windows(2).find(|pair| together(&pair[0], &pair[1])) else { return Ok(()) };
    let help = "give each agent its own id, in a column named id, and each of its rows its own time";
    Err(Error::data(format!("it is in two places at {:.3} s", first_time + pair[0].time))
        .with_help(id_help.unwrap_or(help)))
}

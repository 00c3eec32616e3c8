//! A file's rows, gathered by person, and what the file says of them.

use std::collections::HashMap;
use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::DVec2;

use super::columns::*;
use crate::error::{Error, Result};
use crate::follow::{GroundAxes, Heights, TrajectorySettings};
use crate::range;

/// The WGS 84 ellipsoid: its radius at the equator in metres, and the square of its eccentricity.
const EARTH_RADIUS: f64 = 6_378_137.0;
const EARTH_ECCENTRICITY_SQUARED: f64 = 6.694_379_99e-3;
/// Memory is asked for once in this many rows.
const ROWS_PER_CHECK: u64 = 1 << 20;

/// Where someone was seen. A reader gives the file's frame or time and its axes, which are then converted in place.
#[derive(Clone, Copy)]
pub(in crate::follow) struct Sample {
    pub time: f64,
    pub position: [f64; 3],
    /// In radians, or NaN.
    pub heading: f32,
}

impl Sample {
    /// Its x and z.
    pub(in crate::follow) fn ground(&self) -> DVec2 {
        DVec2::new(self.position[0], self.position[2])
    }

    pub(in crate::follow) fn distance(&self, other: &Self) -> f64 {
        self.ground().distance(other.ground())
    }
}

pub(in crate::follow) struct Person {
    pub name: String,
    /// The name, if it is a whole number.
    pub id: Option<u64>,
    pub samples: Vec<Sample>,
}

#[derive(Default)]
pub(in crate::follow) struct Sightings {
    /// In the order that they first appear.
    pub people: Vec<Person>,
    by_id: HashMap<u64, usize>,
    by_name: HashMap<String, usize>,
    /// The person with an id who was last asked for.
    last: usize,
    layout: Layout,
    /// The longitude and latitude that become the origin, and the metres in a degree of each there.
    projection: Option<[DVec2; 2]>,
    rows: u64,
    /// Whether samples hold frames in place of times.
    pub by_frames: bool,
    /// The lowest and highest frame, if there is a column of them.
    pub frames: Option<[f64; 2]>,
    /// Whether times are known to be in seconds.
    pub has_time_unit: bool,
    pub has_dates: bool,
    /// Whether rows were footsteps, between which people wait unseen.
    pub has_footsteps: bool,
    /// The headings that could be those of ids, if no column is known to be.
    pub possible_ids: Vec<String>,
    pub format: &'static str,
    pub frame_rate: Option<f64>,
    /// Metres in one of the units of a position.
    pub unit: Option<f64>,
    /// The comment that gave that unit, if one did and no setting overrides it.
    pub unit_comment: Option<String>,
    pub ground: Option<GroundAxes>,
    pub heights: Option<Heights>,
    /// Rows that had no position.
    pub blanks: u64,
    pub warnings: Vec<String>,
}

impl Sightings {
    pub(super) fn new(layout: Layout, settings: &TrajectorySettings) -> Result<Self> {
        let lacks = |what: &str| {
            Error::data(format!("no column {what}"))
                .with_help("the header needs id, time or frame, x and y; --columns names them in its place")
        };
        let has = |column| layout.has(column);
        if !has(FRAME) && !has(TIME) {
            return Err(lacks("time or frame"));
        }
        let ground = match (has(X), has(Y), has(Z)) {
            (false, ..) if has(POINT) || has(LONGITUDE) && has(LATITUDE) => Some(GroundAxes::Xy),
            (false, ..) => return Err(lacks("x, or lon and lat")),
            (true, false, false) => return Err(lacks("y or z")),
            (true, true, false) => Some(GroundAxes::Xy),
            (true, y, true) => (!y || has(CLIP_TIME)).then_some(GroundAxes::Xz),
        };
        if settings.fps.is_some() && !has(FRAME) {
            return Err(Error::argument("the file has times, not frames, so --fps means nothing for it")
                .with_help("leave it out; --dt sets the frames that are recorded"));
        }
        let mut sightings = Self {
            by_frames: !has(TIME) || settings.fps.is_some(),
            has_time_unit: layout.unit(TIME).is_some(),
            has_footsteps: [END_TIME, END_X, END_Y].into_iter().all(has),
            possible_ids: if has(ID) { Vec::new() } else { layout.others.clone() },
            format: "table",
            // The first unit that a heading names is taken as the whole file's.
            unit: if has(X) { [X, Y, Z].into_iter().find_map(|axis| layout.unit(axis)) } else { Some(1.0) },
            ground,
            heights: has(CLIP_TIME).then_some(Heights::Floor),
            ..Self::default()
        };
        sightings.warn_of_unread_headings(&layout);
        Ok(Self { layout, ..sightings })
    }

    fn warn_of_unread_headings(&mut self, layout: &Layout) {
        let is_heading = |name: &&String| ["heading", "angle", "orientation", "yaw"].contains(&&*name.to_lowercase());
        if let Some(name) = layout.others.iter().find(is_heading) {
            self.warnings.push(format!(
                "column {name} is not read, since its unit and zero are not known; \
                 name it heading_deg, compass_deg or polar_deg"
            ));
        }
    }

    /// Whether its columns are PedPy's, in which z is up.
    pub(in crate::follow) fn has_pedpy_columns(&self) -> bool {
        [ID, FRAME].into_iter().all(|column| self.layout.has(column)) && !self.layout.has(TIME)
    }

    /// For a format that is always in seconds and metres, on a map with the floor's height as z.
    pub(super) fn simulated_by(&mut self, format: &'static str) {
        self.format = format;
        self.has_time_unit = true;
        self.ground = Some(GroundAxes::Xy);
        self.heights = Some(Heights::Floor);
    }

    /// The index of the person with this id.
    pub(super) fn numbered(&mut self, id: u64) -> usize {
        // Rows mostly come person by person, or with the same people in the same order in each frame.
        let is_theirs = |&index: &usize| self.people.get(index).is_some_and(|person| person.id == Some(id));
        self.last = [self.last + 1, self.last].into_iter().find(is_theirs).unwrap_or_else(|| self.look_up(id));
        self.last
    }

    fn look_up(&mut self, id: u64) -> usize {
        *self.by_id.entry(id).or_insert_with(|| {
            self.people.push(Person { name: id.to_string(), id: Some(id), samples: Vec::new() });
            self.people.len() - 1
        })
    }

    /// The index of the person with this name.
    pub(super) fn named(&mut self, name: &str) -> usize {
        // Arrays of numbers are saved with ids such as 7.0 and 7.000e+00.
        let whole = || {
            let id: f64 = name.contains('.').then(|| name.parse().ok())??;
            (id.fract() == 0.0 && (0.0..9e15).contains(&id)).then_some(id as u64)
        };
        if let Some(id) = name.parse().ok().or_else(whole) {
            return self.numbered(id);
        }
        self.by_name.get(name).copied().unwrap_or_else(|| {
            self.by_name.insert(name.to_owned(), self.people.len());
            self.people.push(Person { name: name.to_owned(), id: None, samples: Vec::new() });
            self.people.len() - 1
        })
    }

    pub(super) fn add(&mut self, person: usize, values: &Values) -> Result<()> {
        let Some(position) = self.position(values)? else {
            self.blanks += 1;
            return Ok(());
        };
        let clock = if self.by_frames { FRAME } else { TIME };
        let time = values[clock];
        if !time.is_finite() {
            let name = self.layout.heading(clock);
            return Err(Error::data(format!("column {name} is empty")).with_help("fill it in, or delete the row"));
        }
        let frame = values[FRAME];
        if frame.is_finite() {
            let [low, high] = self.frames.unwrap_or([frame; 2]);
            self.frames = Some([low.min(frame), high.max(frame)]);
        }
        self.push(person, Sample { time, position, heading: heading(values) })?;
        if self.has_footsteps && values[END_TIME] > time {
            let position = [values[END_X], values[END_Y], position[2]];
            self.push(person, Sample { time: values[END_TIME], position, heading: f32::NAN })?;
        }
        Ok(())
    }

    /// In the file's axes and unit. A height that is missing is NaN.
    fn position(&mut self, values: &Values) -> Result<Option<[f64; 3]>> {
        let has = |column| self.layout.has(column);
        if !has(X) && !has(POINT) {
            return self.projected(values);
        }
        let length = |axis: usize| match has(axis) || has(POINT) {
            true => values[axis] / self.layout.unit(axis).and(self.unit).unwrap_or(1.0),
            false => 0.0,
        };
        let [x, y, z] = [X, Y, Z].map(length);
        let is_blank = x.is_nan() || (y.is_nan() && (z.is_nan() || !has(Z))) || (z.is_nan() && has(Z) && !has(Y));
        Ok((!is_blank).then_some([x, y, z]))
    }

    /// Metres east and north of the first row, on the plane that touches the Earth there.
    fn projected(&mut self, values: &Values) -> Result<Option<[f64; 3]>> {
        let degrees = DVec2::new(values[LONGITUDE], values[LATITUDE]);
        if degrees.is_nan() {
            return Ok(None);
        }
        range::within("the longitude", degrees.x, 360.0)?;
        range::within("the latitude", degrees.y, 90.0)?;
        let [origin, metres_per_degree] = *self.projection.get_or_insert_with(|| {
            let (sin, cos) = libm::sincos(degrees.y.to_radians());
            let squeeze = 1.0 - EARTH_ECCENTRICITY_SQUARED * sin * sin;
            let across = EARTH_RADIUS / squeeze.sqrt();
            let along = across * (1.0 - EARTH_ECCENTRICITY_SQUARED) / squeeze;
            [degrees, DVec2::new(across * cos, along) * (PI / 180.0)]
        });
        let offset = DVec2::new(libm::remainder(degrees.x - origin.x, 360.0), degrees.y - origin.y) * metres_per_degree;
        Ok(Some([offset.x, offset.y, if self.layout.has(Z) { values[Z] } else { 0.0 }]))
    }

    fn push(&mut self, person: usize, sample: Sample) -> Result<()> {
        self.rows += 1;
        if self.rows.is_multiple_of(ROWS_PER_CHECK) {
            crate::memory::ensure(2 * ROWS_PER_CHECK as usize * size_of::<Sample>(), format_args!("further rows"))?;
        }
        let samples = &mut self.people[person].samples;
        if samples.len() == samples.capacity() {
            // Doubling would leave a large file's memory a third empty.
            let grown = samples.try_reserve_exact(samples.len() / 4 + 4);
            grown.map_err(|_| Error::limit(format!("no memory for more than {} rows", self.rows)))?;
        }
        samples.push(sample);
        Ok(())
    }
}

/// From +Z toward +X. A map's x is our x, and its y our −z.
fn heading(values: &Values) -> f32 {
    let facing = DVec2::new(values[FACING_X], values[FACING_Y]);
    let conventions = [
        values[HEADING_DEG].to_radians(),
        values[HEADING_RAD],
        PI - values[COMPASS_DEG].to_radians(),
        FRAC_PI_2 + values[POLAR_DEG].to_radians(),
        if facing.length_squared() > 0.0 { libm::atan2(facing.x, -facing.y) } else { f64::NAN },
    ];
    conventions.into_iter().find(|radians| radians.is_finite()).map_or(f32::NAN, |radians| (radians % TAU) as f32)
}

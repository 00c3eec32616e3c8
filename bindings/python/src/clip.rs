//! Clips from files and tracks.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping, PyString};
use rootstep::{CheckSettings, ClipRange, ClipSettings, Finding, Importer, MotionSource, RootTrack};

use crate::arguments::Keyword;
use crate::arrays::{Array, Object};
use crate::errors::{Result, invalid, wrong_type};

fn with_setting(settings: ClipSettings, key: &str, value: &Object<'_>) -> Result<ClipSettings> {
    let word = || value.extract::<&str>();
    Ok(match key {
        "playback" => settings.playback(word()?.parse()?),
        "root" => settings.root(value.str()?.to_str()?),
        "animation" => settings.animation(value.str()?.to_str()?),
        "unit" => settings.unit(value.extract()?),
        "up" => settings.up(word()?.parse()?),
        "forward" => settings.forward(word()?.parse()?),
        "motion" if word().is_ok() => settings.motion(word()?.parse()?),
        "motion" => settings.motion(MotionSource::Velocity(value.extract()?)),
        "range" if word().is_ok() => settings.range(word()?.parse()?),
        "range" => settings.range(value.extract().map(|[from, to]: [f64; 2]| ClipRange::Seconds(from, to))?),
        "keep_rest_frame" => settings.keep_rest_frame(value.extract()?),
        "mirror" => settings.mirror(value.extract()?),
        "lateral" => settings.lateral(word()?.parse()?),
        "yaw" => settings.yaw(word()?.parse()?),
        "distance" => settings.distance(value.extract()?),
        "turn" => settings.turn(value.extract()?),
        "close_loop" => settings.close_loop(value.extract()?),
        "root_motion" => settings.root_motion(value.extract()?),
        "root_lock" => settings.root_lock(word()?.parse()?),
        "force_root_lock" => settings.force_root_lock(value.extract()?),
        "normalize_scale" => settings.normalize_scale(value.extract()?),
        "speed" => settings.speed(value.extract()?),
        "skeleton" => settings.skeleton(value.extract()?),
        "limbs" => with_limbs(settings, value)?,
        "markers" => {
            let markers: Vec<(String, f64)> = value.extract()?;
            markers.into_iter().fold(settings, |settings, (name, time)| settings.marker(name, time))
        }
        _ => return Err(wrong_type(format!("`{key}` is not a clip setting"))),
    })
}

/// `limbs` maps a limb to one joint, or to a list of them. A joint is a name or an index.
fn with_limbs(mut settings: ClipSettings, limbs: &Object<'_>) -> Result<ClipSettings> {
    for item in limbs.cast::<PyMapping>().map_err(PyErr::from)?.items()? {
        let (limb, given): (String, Object<'_>) = item.extract()?;
        let is_one = given.is_instance_of::<PyString>() || given.extract::<usize>().is_ok();
        let joints: Vec<Object<'_>> = if is_one { vec![given] } else { given.extract()? };
        let names = joints.iter().map(|joint| joint.str()?.extract()).collect::<PyResult<Vec<String>>>()?;
        settings = settings.limb(limb.parse()?, names);
    }
    Ok(settings)
}

fn clip_settings(keywords: Option<&Bound<'_, PyDict>>) -> PyResult<ClipSettings> {
    let mut given = keywords.into_iter().flatten().filter(|(_, value)| !value.is_none());
    given.try_fold(ClipSettings::new(), |settings, (key, value)| {
        with_setting(settings, key.extract()?, &value).map_err(|failure| {
            let error = PyErr::from(failure);
            error.add_note(key.py(), format!("in the clip setting `{key}`")).err().unwrap_or(error)
        })
    })
}

/// Reads a BVH, glTF, GLB, FBX or CSV file: a clip for each animation, or for the one that `animation` names.
///
/// With `data`, those bytes are read, and `path` only gives their name and format. `outside_buffers` lets a glTF
/// file's buffers lie outside its folder. The other keywords are the clip settings.
#[pyfunction]
#[pyo3(signature = (path, *, data=None, outside_buffers=false, **settings))]
pub fn read_clips(
    py: Python<'_>,
    path: PathBuf,
    data: Option<&[u8]>,
    outside_buffers: bool,
    settings: Option<&Bound<'_, PyDict>>,
) -> Result<Vec<Clip>> {
    let (importer, settings) = (Importer::new().outside_buffers(outside_buffers), clip_settings(settings)?);
    let clips = py.detach(|| match data {
        Some(data) => importer.read_bytes(&path.to_string_lossy(), data, &settings),
        None => importer.read(&path, &settings),
    })?;
    Ok(clips.into_iter().map(Clip).collect())
}

/// A baked clip, ready for a `Bank`.
#[pyclass(module = "rootstep", frozen)]
pub struct Clip(pub rootstep::Clip);

fn keys<const N: usize>(
    times: &Object<'_>,
    positions: &Object<'_>,
    rotations: Vec<[f64; N]>,
) -> Result<impl Iterator<Item = (f64, [f64; 3], [f64; N])> + use<N>> {
    let (times, positions) =
        (Array::new("times", times)?.of(&[])?.reals()?, Array::new("positions", positions)?.vectors()?);
    let counts = [times.len(), positions.len(), rotations.len()];
    if counts != [times.len(); 3] {
        return Err(invalid(format!("the counts of times, positions and rotations differ: {counts:?}")));
    }
    Ok(times.into_iter().zip(positions).zip(rotations).map(|((time, at), rotation)| (time, at, rotation)))
}

fn findings(py: Python<'_>, findings: Vec<Finding>) -> Result<Vec<Bound<'_, PyDict>>> {
    let describe = |finding: Finding| {
        let Finding { fault, figure, unit, message, fix, .. } = finding;
        Ok(dict!(py; fault: fault.to_string(), figure: figure, unit: unit, message: message, fix: fix))
    };
    findings.into_iter().map(describe).collect()
}

macro_rules! dict {
    ($py:expr; $($key:ident: $value:expr),+ $(,)?) => {{
        let dict = pyo3::types::PyDict::new($py);
        $(dict.set_item(stringify!($key), $value)?;)+
        dict
    }};
}
pub(crate) use dict;

#[pymethods]
impl Clip {
    /// Bakes a root joint's keys: n `times`, (n, 3) `positions`, and either (n, 3) `angles` or (n, 4) `quaternions`.
    ///
    /// Angles are cumulative yaw, pitch and roll; quaternions are x, y, z, w. With neither, the root does not turn.
    /// The other keywords are the clip settings.
    #[staticmethod]
    #[pyo3(signature = (name, times, positions, *, angles=None, quaternions=None, **settings))]
    fn from_track(
        name: &str,
        times: &Object<'_>,
        positions: &Object<'_>,
        angles: Keyword<'_, '_>,
        quaternions: Keyword<'_, '_>,
        settings: Option<&Bound<'_, PyDict>>,
    ) -> Result<Self> {
        let track = match (angles, quaternions) {
            (None, None) => RootTrack::from_angles(keys(times, positions, vec![[0.0; 3]; times.len()?])?),
            (Some(angles), None) => {
                RootTrack::from_angles(keys(times, positions, Array::new("angles", angles)?.vectors()?)?)
            }
            (None, Some(turns)) => {
                RootTrack::from_quaternions(keys(times, positions, Array::new("quaternions", turns)?.vectors()?)?)
            }
            (Some(_), Some(_)) => return Err(invalid("give `angles` or `quaternions`, not both")),
        };
        Ok(Self(track?.bake(name, &clip_settings(settings)?)?))
    }

    /// Bakes a clip that travels at a constant velocity, without turning. The keywords are the clip settings.
    #[staticmethod]
    #[pyo3(signature = (name, velocity, duration, **settings))]
    fn from_velocity(
        name: &str,
        velocity: [f64; 3],
        duration: f64,
        settings: Option<&Bound<'_, PyDict>>,
    ) -> Result<Self> {
        Ok(Self(RootTrack::from_velocity(velocity, duration)?.bake(name, &clip_settings(settings)?)?))
    }

    /// The name that a bank knows it by.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// What it does at its ends: "loop", "once" or "ping-pong".
    #[getter]
    fn playback(&self) -> String {
        self.0.playback().to_string()
    }

    /// Its length in seconds.
    #[getter]
    fn duration(&self) -> f64 {
        self.0.duration()
    }

    /// Where one play takes an agent, in the frame that it starts in.
    #[getter]
    fn travel(&self) -> (f64, f64, f64) {
        self.0.travel().into()
    }

    /// How far one play turns an agent.
    #[getter]
    fn turn(&self) -> f64 {
        self.0.turn()
    }

    /// The names and times of its markers, in order of time.
    #[getter]
    fn markers(&self) -> Vec<(&str, f64)> {
        self.0.markers().iter().map(|marker| (marker.name.as_str(), marker.time)).collect()
    }

    /// The joint that the motion came from; empty for a track with no skeleton.
    #[getter]
    fn root(&self) -> &str {
        self.0.root()
    }

    /// The metres in one unit of its source.
    #[getter]
    fn metres_per_unit(&self) -> f64 {
        self.0.metres_per_unit()
    }

    /// What importing and baking assumed, dropped or could not do exactly.
    #[getter]
    fn warnings(&self) -> &[String] {
        self.0.warnings()
    }

    /// Where it came from, or `None` for a clip of a version 1 bank.
    ///
    /// The keys are `file`, `animation`, `animation_index`, `start`, `range`, `mirrored` and `speed`. A time in the
    /// clip shows the source animation at `start` plus `speed` times that time.
    #[getter]
    fn source<'py>(&self, py: Python<'py>) -> Result<Option<Bound<'py, PyDict>>> {
        let Some(source) = self.0.source() else { return Ok(None) };
        Ok(Some(dict!(py;
            file: &source.file, animation: &source.animation, animation_index: source.animation_index,
            start: source.start, range: <(f64, f64)>::from(source.range), mirrored: source.mirrored,
            speed: source.speed,
        )))
    }

    /// The same clip under another name, to take that name's place in a new bank.
    fn renamed(&self, name: &str) -> Self {
        Self(self.0.clone().renamed(name))
    }

    /// What it does in one play: its distance, speeds, turn and loop mismatch.
    ///
    /// `foot_slide` is how far planted feet travel, over how far the root does; `None` without feet or travel.
    fn measure<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        let found = self.0.measure();
        Ok(dict!(py;
            duration: found.duration, distance: found.distance, path_length: found.path_length,
            mean_speed: found.mean_speed, top_speed: found.top_speed, yaw: found.yaw,
            height_range: <(f64, f64)>::from(found.height_range),
            seam_distance: found.seam_distance, seam_angle: found.seam_angle, seam_speed: found.seam_speed,
            foot_slide: found.foot_slide,
        ))
    }

    /// The faults that show in the baked clip, each with its figure and its fix.
    ///
    /// `distance` and `speed` are what it should have, to within the share `tolerance`.
    #[pyo3(signature = (*, distance=None, speed=None, tolerance=None))]
    fn check<'py>(
        &self,
        py: Python<'py>,
        distance: Option<f64>,
        speed: Option<f64>,
        tolerance: Option<f64>,
    ) -> Result<Vec<Bound<'py, PyDict>>> {
        let checks = distance.into_iter().fold(CheckSettings::new(), CheckSettings::distance);
        let checks = speed.into_iter().fold(checks, CheckSettings::speed);
        findings(py, self.0.check(&tolerance.into_iter().fold(checks, CheckSettings::tolerance))?)
    }

    /// The jumps in pose or speed if `next` starts where this clip ends, with no fade.
    fn check_transition<'py>(&self, py: Python<'py>, next: &Self) -> Result<Vec<Bound<'py, PyDict>>> {
        findings(py, self.0.check_transition(&next.0))
    }

    fn __repr__(&self) -> String {
        format!("<Clip {:?}: {} s, {}>", self.0.name(), self.0.duration(), self.0.playback())
    }
}

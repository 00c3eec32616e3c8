//! Following a trajectory to its end. `rootstep.follow` prepares the arguments, and is plain Python.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use rootstep::{FollowSettings, Trajectory, TrajectoryPlayer, TrajectorySettings};

use crate::arrays::{Array, Object, column};
use crate::bank::Bank;
use crate::errors::{Result, invalid, past_limit};
use crate::fork::with_threads;

/// The keywords of `rootstep.follow`, which gives all of them.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Keywords {
    fps: Option<f64>,
    unit: Option<f64>,
    columns: Option<String>,
    ground: Option<String>,
    heights: Option<String>,
    dt: Option<f64>,
    smoothing: Option<f64>,
    max_gap: Option<f64>,
    infer_facing: bool,
    seed: u64,
    size_spread: Option<f64>,
    styles: Vec<Vec<String>>,
    record: bool,
}

impl Keywords {
    fn reading(&self) -> Result<TrajectorySettings> {
        let mut settings = self.fps.into_iter().fold(TrajectorySettings::new(), TrajectorySettings::fps);
        settings = self.unit.into_iter().fold(settings, TrajectorySettings::unit);
        settings = self.columns.iter().fold(settings, TrajectorySettings::columns);
        let ground = self.ground.as_deref().map(str::parse).transpose()?;
        let heights = self.heights.as_deref().map(str::parse).transpose()?;
        settings = ground.into_iter().fold(settings, TrajectorySettings::ground);
        Ok(heights.into_iter().fold(settings, TrajectorySettings::heights))
    }

    fn following(&self, bank: &rootstep::Bank) -> Result<FollowSettings> {
        let mut settings = FollowSettings::new().infer_facing(self.infer_facing).seed(self.seed);
        settings = self.dt.into_iter().fold(settings, FollowSettings::dt);
        settings = self.smoothing.into_iter().fold(settings, FollowSettings::smoothing);
        settings = self.max_gap.into_iter().fold(settings, FollowSettings::max_gap);
        settings = self.size_spread.into_iter().fold(settings, FollowSettings::size_spread);
        for names in &self.styles {
            let clips = names.iter().map(|name| bank.find(name)).collect::<rootstep::Result<Vec<_>>>()?;
            settings = settings.style(FollowSettings::locomotion().clips(&clips));
        }
        Ok(settings)
    }
}

/// A path, or else ids and a list of named columns.
fn read(source: &Object<'_>, settings: &TrajectorySettings) -> Result<Trajectory> {
    let py = source.py();
    if let Ok(path) = source.extract::<PathBuf>() {
        return Ok(py.detach(|| Trajectory::read(path, settings))?);
    }
    let (ids, named): (Object<'_>, Vec<(String, Object<'_>)>) =
        source.extract().map_err(|_| invalid("the trajectory must be a path, or ids and columns"))?;
    let ids = Array::new("id", &ids)?.integers()?;
    let arrays = named.iter().map(|(_, array)| Array::new("a column", array)?.reals()).collect::<Result<Vec<_>>>()?;
    let columns: Vec<_> = named.iter().zip(&arrays).map(|((name, _), array)| (name.as_str(), &array[..])).collect();
    Ok(py.detach(|| Trajectory::from_columns(&ids, &columns, settings))?)
}

const COUNTS: [&str; 3] = ["frame", "id", "clip"];
const REALS: [&str; 7] = ["time", "clip_time", "x", "y", "z", "heading_deg", "scale"];

/// Every agent of every frame, in the columns that [`COUNTS`] and [`REALS`] name.
#[derive(Default)]
struct Rows {
    counts: [Vec<u64>; COUNTS.len()],
    reals: [Vec<f64>; REALS.len()],
}

impl Rows {
    fn add(&mut self, player: &TrajectoryPlayer) -> Result {
        let mut agents: Vec<_> = player.crowd().agents().collect();
        agents.sort_by_key(rootstep::Agent::number);
        let counts = self.counts.iter_mut().try_for_each(|column| column.try_reserve(agents.len()));
        counts
            .and_then(|()| self.reals.iter_mut().try_for_each(|column| column.try_reserve(agents.len())))
            .map_err(|_| past_limit("no memory for the rows; pass record=False, or a longer dt"))?;
        for agent in agents {
            let [x, y, z] = agent.position();
            let id = player.trajectory().ids()[agent.number() as usize];
            let counts = [player.frame(), id, agent.clip().index().into()];
            let reals = [player.time(), agent.clip_time(), x, y, z, agent.heading().degrees(), agent.scale()];
            self.counts.iter_mut().zip(counts).for_each(|(column, value)| column.push(value));
            self.reals.iter_mut().zip(reals).for_each(|(column, value)| column.push(value));
        }
        Ok(())
    }
}

/// The report as JSON, the bank's clip names, and the rows.
#[pyfunction(name = "_follow")]
pub fn follow<'py>(
    source: &Object<'py>,
    bank: &Bank,
    keywords: Keywords,
) -> Result<(String, Vec<String>, Bound<'py, PyDict>)> {
    let py = source.py();
    let settings = keywords.following(&bank.0)?;
    let trajectory = read(source, &keywords.reading()?)?;
    let mut player =
        py.detach(|| with_threads(|| Ok(TrajectoryPlayer::new(trajectory, bank.0.clone(), &settings)?)))?;
    let mut rows = Rows::default();
    loop {
        if keywords.record {
            rows.add(&player)?;
        }
        if player.frames_left() == 0 {
            break;
        }
        py.detach(|| with_threads(|| Ok(player.step()?)))?;
        py.check_signals()?;
    }
    let columns = PyDict::new(py);
    COUNTS.into_iter().zip(rows.counts).try_for_each(|(name, values)| columns.set_item(name, column(py, values)))?;
    REALS.into_iter().zip(rows.reals).try_for_each(|(name, values)| columns.set_item(name, column(py, values)))?;
    Ok((player.report().to_json(), bank.0.clips().map(|clip| clip.name().to_owned()).collect(), columns))
}

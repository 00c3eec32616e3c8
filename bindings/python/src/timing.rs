//! Steps that are timed by stage.

use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::crowd::Crowd;
use crate::errors::Result;
use crate::fork::with_threads;
use crate::simulation::Simulation;

fn seconds_by_name<'py>(py: Python<'py>, stages: Vec<(&str, Duration)>) -> Result<Bound<'py, PyDict>> {
    Ok(stages.into_iter().map(|(name, time)| (name, time.as_secs_f64())).into_py_dict(py)?)
}

#[pymethods]
impl Crowd {
    /// As `step`, to the same bits, and returns the seconds of wall time in each stage that ran.
    ///
    /// The names are those that `rootstep bench` prints, and later versions may divide a step differently. The last is
    /// "other": starting the step, waking threads and finishing it.
    fn step_timed<'py>(&self, py: Python<'py>, dt: f64) -> Result<Bound<'py, PyDict>> {
        seconds_by_name(py, self.change(py, |crowd| with_threads(|| Ok(crowd.step_timed(dt)?)))?)
    }
}

#[pymethods]
impl Simulation {
    /// As `step`, and returns the seconds of "commands" and then those of each stage, as `Crowd.step_timed` does.
    fn step_timed<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        seconds_by_name(py, self.with(py, rootstep::Simulation::step_timed)?)
    }
}

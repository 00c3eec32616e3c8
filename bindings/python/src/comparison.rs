//! Steps that are compared with the reference, and with what a scenario expects.

use std::sync::RwLock;

use pyo3::prelude::*;

use crate::crowd::Crowd;
use crate::errors::Result;
use crate::fork::with_threads;
use crate::simulation::Simulation;

/// A field of an agent that does not have the value that it should.
#[pyclass(module = "rootstep", frozen, get_all)]
pub struct Mismatch {
    /// The agent's stable number.
    agent: u64,
    /// The field's name.
    field: String,
    /// The right value, as text.
    expected: String,
    /// The crowd's.
    actual: String,
}

impl From<rootstep::Mismatch> for Mismatch {
    fn from(rootstep::Mismatch { agent, field, expected, actual, .. }: rootstep::Mismatch) -> Self {
        Self { agent, field, expected, actual }
    }
}

#[pymethods]
impl Mismatch {
    fn __repr__(&self) -> String {
        format!(
            "<Mismatch of agent {}: {} is {}, but should be {}>",
            self.agent, self.field, self.actual, self.expected
        )
    }
}

/// Steps a crowd, and compares each agent's step with a plain double-precision model of the engine.
///
/// Every step is compared from the crowd's own state, so commands may be given in between. Locomotion's decisions are
/// taken as given, and the motion that follows is compared.
#[pyclass(module = "rootstep", frozen)]
pub struct Comparison(RwLock<rootstep::Comparison>);

#[pymethods]
impl Comparison {
    #[new]
    fn new() -> Self {
        Self(RwLock::default())
    }

    /// As `Crowd.step`, to the same bits. Returns the first field that is not what it should be, or None.
    fn step(&self, py: Python<'_>, crowd: &Crowd, dt: f64) -> Result<Option<Mismatch>> {
        let found = crowd.change(py, |crowd| {
            let comparison = &mut *self.0.write()?;
            with_threads(|| Ok(comparison.step(crowd, dt)?))
        })?;
        Ok(found.map(Mismatch::from))
    }

    /// The same for `Simulation.step`.
    fn step_simulation(&self, py: Python<'_>, simulation: &Simulation) -> Result<Option<Mismatch>> {
        // An error here is a lock that a panic has poisoned.
        let found = simulation.with(py, |simulation| match self.0.write() {
            Ok(mut comparison) => simulation.step_with(|crowd, dt| comparison.step(crowd, dt)).map(Ok),
            Err(poisoned) => Ok(Result::Err(poisoned.into())),
        })??;
        Ok(found.map(Mismatch::from))
    }

    /// How many agents' steps have matched.
    #[getter]
    fn compared(&self, py: Python<'_>) -> Result<u64> {
        py.detach(|| Ok(self.0.read()?.compared()))
    }

    /// How many of those matched only on the far side of a threshold, or with an error that the step magnifies.
    #[getter]
    fn borderline(&self, py: Python<'_>) -> Result<u64> {
        py.detach(|| Ok(self.0.read()?.borderline()))
    }
}

#[pymethods]
impl Simulation {
    /// A sentence for each of a file's `[[expect]]` tables that is due at this frame and does not hold.
    ///
    /// Ask at every frame: stepping does not check them.
    fn unmet_expectations(&self, py: Python<'_>) -> Result<Vec<String>> {
        self.with(py, |simulation| Ok(simulation.unmet_expectations()))
    }
}

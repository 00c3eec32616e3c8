//! A scenario under way. `rootstep.Scenario` describes it, and is plain Python so that it pickles.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use rootstep::{Options, Scenario, Scene};

use crate::arrays::{Array, Object};
use crate::bank::Bank;
use crate::crowd::{Crowd, Owner, with_options};
use crate::errors::{Result, invalid};
use crate::fork::with_threads;
use crate::snapshot::Snapshot;

/// The names of the built-in scenes, from the simplest.
#[pyfunction]
pub fn scenes() -> Vec<String> {
    Scene::ALL.iter().map(Scene::to_string).collect()
}

fn field<'py, T: FromPyObjectOwned<'py>>(scenario: &Object<'py>, name: &str, what: &str) -> Result<Option<T>> {
    let value = scenario.getattr(name)?;
    value.extract().map_err(|_| invalid(format!("`{name}` must be {what}, not {value:?}")))
}

fn source(given: &Object<'_>) -> Result<Scenario> {
    let scene = field::<String>(given, "scene", "a name")?;
    let (file, bank) = (field::<PathBuf>(given, "file", "a path")?, field::<Py<Bank>>(given, "bank", "a Bank")?);
    match (scene, file, bank) {
        (Some(scene), None, None) => Ok(Scenario::scene(scene.parse()?)),
        (None, Some(file), None) => Ok(given.py().detach(|| Scenario::read(file))?),
        (None, None, Some(bank)) => Ok(Scenario::from_bank(bank.get().0.clone())),
        _ => Err(invalid("a scenario needs one of `scene`, `file` and `bank`")),
    }
}

fn scenario(given: &Object<'_>) -> Result<Scenario> {
    let count = |name| field(given, name, "a whole number from 0");
    let mut scenario = count("agents")?.into_iter().fold(source(given)?, Scenario::agents);
    scenario = count("seed")?.into_iter().fold(scenario, Scenario::seed);
    scenario = count("walls")?.into_iter().fold(scenario, Scenario::walls);
    scenario = match (count("frames")?, field(given, "seconds", "a number")?) {
        (Some(_), Some(_)) => return Err(invalid("give `frames` or `seconds`, not both")),
        (Some(frames), None) => scenario.frames(frames),
        (None, seconds) => seconds.into_iter().fold(scenario, Scenario::seconds),
    };
    if let Some(dt) = field::<Object<'_>>(given, "dt", "a number")? {
        scenario = scenario.dt(&Array::new("dt", &dt)?.of(&[])?.reals()?);
    }
    let shard = field::<[u64; 2]>(given, "shard", "an index and a count")?;
    Ok(shard.into_iter().fold(scenario, |scenario, [index, count]| scenario.shard(index, count)))
}

/// A `Scenario` under way: its crowd, and the frame that it has reached. The keywords are a crowd's options.
///
/// With `resume`, it goes on from a `Simulation.snapshot`, and the scenario's length counts from there.
#[pyclass(module = "rootstep", frozen)]
pub struct Simulation {
    /// The crowd, to read or to command.
    #[pyo3(get)]
    crowd: Py<Crowd>,
    /// What importing and baking its clips assumed, dropped or could not do exactly.
    #[pyo3(get)]
    warnings: Vec<String>,
}

impl Simulation {
    pub fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut rootstep::Simulation) -> rootstep::Result<T> + Send,
    ) -> Result<T> {
        py.detach(|| match &mut *self.crowd.get().owner.write()? {
            Owner::Scenario(simulation) => with_threads(|| Ok(work(simulation)?)),
            Owner::Host(_) => unreachable!("a simulation makes its own crowd"),
        })
    }
}

#[pymethods]
impl Simulation {
    #[new]
    #[pyo3(signature = (scenario, *, resume=None, **options))]
    fn new(scenario: &Object<'_>, resume: Option<&Snapshot>, options: Option<&Bound<'_, PyDict>>) -> Result<Self> {
        let (py, scenario, options) =
            (scenario.py(), self::scenario(scenario)?, with_options(Options::new(), options)?);
        let simulation = py.detach(|| match resume {
            Some(snapshot) => Result::Ok(scenario.resume(&*snapshot.0.read()?, options)?),
            None => Ok(scenario.start(options)?),
        })?;
        let crowd = Crowd { owner: Owner::Scenario(simulation.into()).into() };
        Ok(Self { crowd: Py::new(py, crowd)?, warnings: scenario.warnings().to_vec() })
    }

    /// How many steps have been taken since the scenario began.
    #[getter]
    fn frame(&self, py: Python<'_>) -> Result<u64> {
        self.with(py, |simulation| Ok(simulation.frame()))
    }

    /// Seconds since the scenario began.
    #[getter]
    fn time(&self, py: Python<'_>) -> Result<f64> {
        self.with(py, |simulation| Ok(simulation.time()))
    }

    /// How many steps there are to the scenario's end.
    #[getter]
    fn frames_left(&self, py: Python<'_>) -> Result<u64> {
        self.with(py, |simulation| Ok(simulation.frames_left()))
    }

    /// Gives the commands that are due, and steps the crowd one frame. It may go on past the scenario's end.
    fn step(&self, py: Python<'_>) -> Result {
        self.with(py, rootstep::Simulation::step)
    }

    /// Steps to the scenario's end. Ctrl-C stops it between frames.
    fn run(&self, py: Python<'_>) -> Result {
        for _ in 0..self.frames_left(py)? {
            self.step(py)?;
            py.check_signals()?;
        }
        Ok(())
    }

    /// A snapshot that also holds the scenario's frame, to resume from.
    fn snapshot(&self, py: Python<'_>) -> Result<Snapshot> {
        Ok(Snapshot(self.with(py, |simulation| simulation.snapshot())?.into()))
    }
}

//! What a case runs: a built-in scene, or the user's scenario, bank or clips.

use std::path::PathBuf;
use std::rc::Rc;

use super::report::Settings;
use crate::crowd::Options;
use crate::error::{Error, Result};
use crate::scenario::{Scenario, Simulation};
use crate::snapshot::Snapshot;

pub(super) struct Source {
    pub name: String,
    pub scenario: Scenario,
    /// The snapshot to start from, with its path.
    pub snapshot: Option<(Rc<Snapshot>, PathBuf)>,
    /// Whether it is a scenario file, whose load changes over time. Otherwise the load is steady.
    pub is_timeline: bool,
    /// Whether it is the scene `plain`, on any clips.
    pub is_plain: bool,
    pub is_coarse: bool,
}

impl Source {
    /// A scene's name, or an input's without its folders, so that a saved result compares in another checkout.
    pub(super) fn name_of(scenario: &Scenario, is_builtin: bool) -> String {
        let name = &*scenario.name;
        let short = match is_builtin {
            true => name.strip_prefix("scene "),
            false => name.rsplit(std::path::is_separator).find(|part| !part.is_empty()),
        };
        short.unwrap_or(name).to_owned()
    }

    pub(super) fn has_own_size(&self) -> bool {
        self.is_timeline || self.snapshot.is_some()
    }

    /// A run at its first frame. Every one goes the same way.
    pub(super) fn start(&self, agents: Option<u64>, options: Options) -> Result<Simulation> {
        let scenario = agents.into_iter().fold(self.scenario.clone(), Scenario::agents);
        let options = options.coarse(self.is_coarse);
        match &self.snapshot {
            Some((snapshot, path)) => scenario.resume(snapshot, options).map_err(|error| error.at(path.display())),
            None => scenario.start(options),
        }
    }

    /// Refuses it if it will not start. Otherwise fills in the settings that it decides, and gives its size.
    pub(super) fn check(&self, agents: Option<u64>, settings: &mut Settings) -> Result<u64> {
        // A scene starts alike at any size, and the memory for each size has been asked about.
        let simulation = self.start(if self.has_own_size() { agents } else { Some(1) }, Options::new().threads(1))?;
        if self.is_timeline && simulation.frames_left() == 0 {
            return Err(self.nothing_to_time("frames").with_help("give --frames 1 or more"));
        }
        let dt = simulation.dt_list();
        settings.dt = dt.iter().sum::<f64>() / dt.len() as f64;
        settings.dt_list = if dt.len() > 1 { dt.to_vec() } else { Vec::new() };
        settings.seed = simulation.seed();
        settings.shard = simulation.shard();
        settings.first_frame = simulation.frame();
        settings.hash_frames = simulation.frame() + simulation.frames_left();
        Ok(agents.unwrap_or(simulation.total_agents()))
    }

    pub(super) fn nothing_to_time(&self, what: &str) -> Error {
        Error::argument(format!("there are no {what} to time")).at(&self.scenario.name)
    }
}

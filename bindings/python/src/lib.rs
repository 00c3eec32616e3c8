//! The compiled half of the Python package. Doc comments on classes and methods become their docstrings.
// Keyword arguments are how the Python interface stays open to growth.
#![allow(clippy::too_many_arguments)]

mod agents;
mod arguments;
mod arrays;
mod bank;
mod clip;
mod commands;
mod comparison;
mod crowd;
mod errors;
mod figure;
mod follow;
mod fork;
mod ground;
mod joints;
mod locomotion;
mod montage;
mod reach;
mod simulation;
mod snapshot;
mod timing;
mod world;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        bank::Bank,
        clip::{Clip, read_clips},
        comparison::{Comparison, Mismatch},
        crowd::{Crowd, backends},
        figure::Figure,
        follow::follow,
        locomotion::BlendSpace,
        simulation::{Simulation, scenes},
        snapshot::Snapshot,
        world::World,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

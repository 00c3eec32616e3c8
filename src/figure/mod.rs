//! Posing whole figures, with a lane for each agent: sampling and mixing joints, planting feet and reaching.
//!
//! It reads what the step has left, and changes nothing that the step reads.

mod contact;
mod feet;
mod ground;
mod ik;
mod plant;
mod pose;
mod probe;
mod root;
mod sample;
mod shown;
mod vector;

pub(crate) use plant::plant_feet;
pub use pose::Space;
pub(crate) use pose::{Buffer, PoseAgents};
pub(crate) use shown::{Shown, Stand, outgoing_clips};

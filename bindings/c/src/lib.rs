//! The C interface. `include/rootstep.h` is generated from this crate, doc comments included.
//!
//! # Safety
//! Every exported function has the one contract that opens the header: a pointer that is not null is valid for the
//! call, for as many items as the call is told of. Their only unsafe operations are calls to [`pointers`] and
//! [`fields`], which rest on that contract.
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]

pub mod agent;
pub mod bank;
pub mod checks;
pub mod clips;
pub mod commands;
pub mod crowd;
pub mod fields;
pub mod figure;
pub mod ground;
pub mod handles;
pub mod joints;
pub mod locomotion;
pub mod montage;
pub mod pointers;
pub mod reach;
pub mod read;
pub mod scenario;
pub mod snapshot;
pub mod status;
pub mod step;
pub mod words;
pub mod world;

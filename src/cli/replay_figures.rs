//! Skeletons for a replay, where the run itself keeps none.
//!
//! The clips are read a second time, apart from the crowd's. So a skeleton that cannot be kept costs the replay a figure,
//! and the run nothing.

use std::path::PathBuf;

use super::clip_files::{Inputs, is_bank, is_source_name};
use super::clip_flags::ClipFlags;
use super::console;
use super::run::is_scenario;
use crate::bank::{Bank, ClipView};
use crate::error::Error;

/// The clips of the `inputs` with their skeletons. `sources` are all the files that the run's `bank` was read from.
pub(super) fn read(inputs: &[PathBuf], sources: &[PathBuf], flags: &ClipFlags, bank: &Bank) -> Option<Bank> {
    let may_have_one =
        |clip: ClipView<'_>| clip.figure().is_none() && clip.source().is_some_and(|it| it.file.is_some());
    // A pipe cannot be read twice.
    if !bank.clips().any(may_have_one) || !sources.iter().all(|path| path.is_file()) {
        return None;
    }
    let holds_clips = |path: &&PathBuf| (is_source_name(path) || inputs.contains(path)) && !is_bank(path);
    let paths: Vec<PathBuf> = match inputs {
        [path] if is_scenario(path) => vec![path.clone()],
        _ => sources.iter().filter(holds_clips).cloned().collect(),
    };
    let again = Inputs::read(&paths, false, &flags.with_skeleton(true)).ok()?;
    // With every file read, the only error is that a scenario has no clips of its own.
    again.errors.iter().filter(|_| again.files.len() < paths.len()).for_each(warn_of);
    let clips = again.clips().map(|(_, clip)| clip.clone());
    Bank::new(&clips.collect::<Vec<_>>()).ok()
}

/// Says why a skeleton could not be kept.
pub(super) fn warn_of(error: &Error) {
    let place = error.place().map_or(String::new(), |place| format!("{place}: "));
    console::warn(format_args!("{place}the replay has no figure, since {}", error.message()));
}

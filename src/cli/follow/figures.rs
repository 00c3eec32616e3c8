//! Skeletons for a replay, where the crowd keeps none.

use std::path::PathBuf;

use super::cast::Cast;
use super::choice::Choice;
use crate::bank::Bank;
use crate::cli::clip_flags::ClipFlags;
use crate::cli::replay_figures;
use crate::clip::Clip;
use crate::import::Importer;

/// The cast's clips with their skeletons. `sources` are all the files that were read for the `inputs`.
pub(super) fn read(cast: &Cast, inputs: &[PathBuf], sources: &[PathBuf]) -> Option<Bank> {
    if cast.choices.is_empty() {
        return replay_figures::read(inputs, sources, &ClipFlags::default(), &cast.bank);
    }
    let clips: Vec<Clip> = cast.choices.iter().filter_map(with_skeleton).collect();
    Bank::new(&clips).ok()
}

/// Makes a loop again as it was made. None if it has its skeleton already, or can have none.
fn with_skeleton(choice: &Choice) -> Option<Clip> {
    // A pipe cannot be read twice.
    if choice.settings.skeleton || choice.clip.root().is_empty() || !choice.file.is_file() {
        return None;
    }
    let settings = choice.settings.clone().skeleton(true);
    let settings = choice.animation.iter().fold(settings, |settings, index| settings.animation(index.to_string()));
    let clips = Importer::new().read(&choice.file, &settings).inspect_err(replay_figures::warn_of);
    Some(clips.ok()?.pop()?.renamed(choice.clip.name()))
}

//! Finding a model for each of a bank's figures: in the files that its clips came from, or else a mannequin.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::mannequin::mannequin;
use super::{Model, source};
use crate::bank::{Bank, ClipView};
use crate::error::{Error, Result};
use crate::import::GltfContents;
use crate::skeleton::Figure;

/// What a command knows of its clips' files. A bank holds only their names, as they were written.
#[derive(Default)]
pub(crate) struct ModelFiles {
    /// Every file that was read for the clips, scenarios and banks included.
    pub opened: Vec<PathBuf>,
    /// Whether a glTF's buffers and images may lie outside its folder.
    pub outside_buffers: bool,
}

impl ModelFiles {
    /// One for each of the bank's figures.
    pub(crate) fn models(&self, bank: &Bank, warnings: &mut Vec<String>) -> Vec<Model> {
        bank.figures().iter().map(|figure| self.model(bank, figure, warnings)).collect()
    }

    /// The meshes of the first of the figure's clips that has any.
    fn model(&self, bank: &Bank, figure: &Figure, warnings: &mut Vec<String>) -> Model {
        let clips = bank.clips().filter(|clip| clip.figure().is_some_and(|own| std::ptr::eq(own, figure)));
        let mut tried = HashSet::new();
        let mut failure = None;
        for clip in clips.clone() {
            let Some(file) = clip.source().and_then(|source| source.file.as_deref()) else { continue };
            if has_extension(Path::new(file), &["bvh", "fbx"]) || !tried.insert(file) {
                continue;
            }
            match self.read(file, figure, clip) {
                Ok(Some((model, notes))) => {
                    warnings.extend(notes.iter().map(|note| format!("{file}: {note}")));
                    return model;
                }
                Ok(None) => {}
                Err(error) => {
                    failure.get_or_insert(format!("{file}: a mannequin stands in for its mesh: {}", one_line(&error)));
                }
            }
        }
        warnings.extend(failure);
        let first_poses = clips.filter_map(|clip| Some(figure.in_model(clip.to_clip().joints?.pose(0))));
        mannequin(figure, first_poses)
    }

    fn read(&self, file: &str, figure: &Figure, clip: ClipView<'_>) -> Result<Option<(Model, Vec<String>)>> {
        let contents = GltfContents::open(&self.locate(file)?, self.outside_buffers, &self.opened)?;
        contents.map_or(Ok(None), |contents| source::read(contents, figure, &clip.to_clip()))
    }

    /// A name is relative to the scenario that it was written in. A bank's is tried beside the bank, and then here.
    fn locate(&self, file: &str) -> Result<PathBuf> {
        let lists = self.opened.iter().filter(|path| has_extension(path, &["toml", "bank"]));
        let folders = lists.filter_map(|path| path.parent()).chain([Path::new("")]);
        let found: Vec<PathBuf> = folders.map(|folder| folder.join(file)).filter(|path| path.is_file()).collect();
        let best = found.iter().find(|path| self.opened.contains(path)).or(found.first());
        best.cloned().ok_or_else(|| Error::data("there is no such file"))
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|end| extensions.iter().any(|known| end.eq_ignore_ascii_case(known)))
}

/// An error as part of a warning.
pub(super) fn one_line(error: &Error) -> String {
    error.place().map_or(error.message().to_owned(), |place| format!("{place}: {}", error.message()))
}

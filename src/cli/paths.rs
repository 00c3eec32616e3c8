//! Output files, checked before the work starts and written whole after it.

use std::fs;
use std::path::{Path, PathBuf};

use super::file_kind::FileKind;
use super::interrupt;
use crate::error::{Error, Result};
use crate::output::Output;

/// Refuses an output that cannot be written, that is named twice, or that would replace an input or a file of another
/// kind that could be one.
pub(super) fn check_outputs(outputs: &[(&Path, FileKind)], inputs: &[&Path]) -> Result<()> {
    let inputs: Vec<_> = inputs.iter().map(|input| resolved(input)).collect();
    let mut earlier = Vec::new();
    // Opening a pipe only to close it again would tell its reader that the data had ended.
    for &(output, kind) in outputs.iter().filter(|(output, _)| !is_stream(output)) {
        interrupt::postponed(|| Output::create(output).map(drop))?;
        let file = resolved(output);
        let refuse = |message: &str| Error::argument(message).at(output.display()).with_help("choose another name");
        if inputs.contains(&file) {
            return Err(refuse("this is an input, and writing would replace it"));
        }
        if earlier.contains(&file) {
            return Err(refuse("two outputs would be written to this one file"));
        }
        let found = output.is_file().then(|| FileKind::of(&file).or_else(|| FileKind::of(output))).flatten();
        if let Some(found) = found.filter(|&found| found != kind && found != FileKind::Unread) {
            return Err(refuse(&format!("this is an input file ({}), and writing would replace it", found.noun()))
                .with_help("give the output a name of its own, or delete this file first"));
        }
        earlier.push(file);
    }
    Ok(())
}

/// Refuses a plot whose name promises another format.
pub(super) fn check_svg(plot: &Path) -> Result<()> {
    if plot.extension().is_none_or(|extension| extension.eq_ignore_ascii_case("svg")) {
        return Ok(());
    }
    Err(Error::argument("plots are SVG").at(plot.display()).with_help("end the name in .svg"))
}

/// Writes a whole file. A signal that comes meanwhile waits, so that no temporary file is left.
pub(super) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || Output::create(path)?.finish_with(bytes);
    // A pipe has no temporary file, and may wait for its reader for ever.
    if is_stream(path) { write() } else { interrupt::postponed(write) }
}

/// Whether it is a pipe or a device, which is written directly.
fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// One spelling for each file, whether or not it exists yet.
pub(super) fn resolved(path: &Path) -> PathBuf {
    let through_folder = || {
        let absolute = std::path::absolute(path).ok()?;
        Some(fs::canonicalize(absolute.parent()?).ok()?.join(absolute.file_name()?))
    };
    fs::canonicalize(path).ok().or_else(through_folder).unwrap_or_else(|| path.to_owned())
}

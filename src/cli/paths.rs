//! Output files, checked before the work starts and put in place together after it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::output::Output;

/// Refuses an output that cannot be written, that is named twice, or that would replace an input.
pub(super) fn check_outputs(outputs: &[&Path], inputs: &[&Path]) -> Result<()> {
    let inputs: Vec<_> = inputs.iter().map(|input| resolved(input)).collect();
    let mut earlier = Vec::new();
    for &output in outputs {
        // Opening a pipe only to close it again would tell its reader that the data had ended.
        if fs::metadata(output).is_ok_and(|found| !found.is_file() && !found.is_dir()) {
            continue;
        }
        Output::create(output)?;
        let file = resolved(output);
        let refuse = |message| Error::argument(message).at(output.display()).with_help("choose another name");
        if inputs.contains(&file) {
            return Err(refuse("this is an input, and writing would replace it"));
        }
        if earlier.contains(&file) {
            return Err(refuse("two outputs would be written to this one file"));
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

/// Replaces no old file until every new one has been written out.
pub(super) fn commit(mut outputs: Vec<Output>) -> Result<()> {
    for output in &mut outputs {
        output.flush().map_err(|cause| output.error(&cause))?;
    }
    outputs.into_iter().try_for_each(Output::commit)
}

/// One spelling for each file, whether or not it exists yet.
fn resolved(path: &Path) -> PathBuf {
    let through_folder = || {
        let absolute = std::path::absolute(path).ok()?;
        Some(fs::canonicalize(absolute.parent()?).ok()?.join(absolute.file_name()?))
    };
    fs::canonicalize(path).ok().or_else(through_folder).unwrap_or_else(|| path.to_owned())
}

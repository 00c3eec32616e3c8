//! Files that are replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use crate::error::{Error, ErrorKind, Result};

/// A file being written beside its destination. Dropping it before [`Output::commit`] leaves the old file whole.
///
/// A destination that is a device or a pipe cannot be replaced, and is written directly.
#[derive(Debug)]
pub(crate) struct Output {
    path: PathBuf,
    /// The temporary file, and the file that it will replace.
    rename: Option<(PathBuf, PathBuf)>,
    writer: BufWriter<File>,
}

impl Output {
    /// Opens the temporary file, so that a bad path fails before any work is done.
    pub(crate) fn create(path: &Path) -> Result<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let failed = |cause| Error::io(path, &cause).with_help("check that its folder exists and can be written");
        // Through a link, the file that it points to is the one to replace.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let existing = fs::metadata(&target).ok();
        let names_folder = path.as_os_str().to_string_lossy().ends_with(std::path::is_separator);
        if names_folder || target.file_name().is_none() || existing.as_ref().is_some_and(fs::Metadata::is_dir) {
            return Err(Error::new(ErrorKind::Io, "this is a folder").at(path.display()).with_help("name a file"));
        }
        let rename = existing.as_ref().is_none_or(fs::Metadata::is_file).then(|| {
            let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
            (target.with_file_name(format!(".rootstep-{}-{serial}.tmp", std::process::id())), target.clone())
        });
        let file = File::create(rename.as_ref().map_or(&target, |(temporary, _)| temporary)).map_err(failed)?;
        let output = Self { path: path.to_owned(), rename, writer: BufWriter::with_capacity(1 << 16, file) };
        if let Some(old) = existing.filter(fs::Metadata::is_file) {
            output.writer.get_ref().set_permissions(old.permissions()).map_err(failed)?;
        }
        Ok(output)
    }

    /// Names this file in a failure to write it.
    pub(crate) fn error(&self, cause: &io::Error) -> Error {
        let error = Error::io(&self.path, cause);
        match cause.kind() {
            io::ErrorKind::StorageFull => error.with_help("the disk is full; free some space or write elsewhere"),
            _ => error,
        }
    }

    /// Puts the finished file in place.
    pub(crate) fn commit(mut self) -> Result<()> {
        self.writer.flush().map_err(|cause| self.error(&cause))?;
        if let Some((temporary, target)) = &self.rename {
            let placed = self.writer.get_ref().sync_all().and_then(|()| fs::rename(temporary, target));
            placed.map_err(|cause| self.error(&cause))?;
        }
        self.rename = None;
        Ok(())
    }

    /// Writes `bytes` as the whole file and puts it in place.
    pub(crate) fn finish_with(mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes).map_err(|cause| self.error(&cause))?;
        self.commit()
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

impl Seek for Output {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.writer.seek(to)
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        if let Some((temporary, _)) = &self.rename {
            // Nothing more can be done about a temporary file that will not go.
            let _ = fs::remove_file(temporary);
        }
    }
}

//! The flags that ask for recordings and plots.

use std::path::{Path, PathBuf};

use super::console;
use super::file_kind::FileKind;
use crate::error::{Error, Result};
use crate::record::{Header, Recorder, RecordingKind, Request, extension};

/// The flags of every command that can record a crowd.
#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Recording")]
pub(super) struct RecordArgs {
    /// Record every agent's state, as .csv, .npy, .txt (PedPy) or .html (a replay), or its animated figure, as .glb
    /// or .usda; may be repeated
    #[arg(long, value_name = "FILE")]
    record: Vec<PathBuf>,
    /// Record every clip of each agent's pose, with its weight, source file and source time, and any inertialization
    #[arg(long, value_name = "FILE.csv")]
    layers: Option<PathBuf>,
    /// Record every joint of each agent's figure, in the world
    #[arg(long, value_name = "FILE.csv")]
    joints: Option<PathBuf>,
    /// Record only the frames whose number is a multiple of N
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    record_every: u64,
    /// Record and plot only N agents, spread evenly over the crowd
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    record_agents: Option<u64>,
    /// Draw paths, walls and targets from above
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
}

impl RecordArgs {
    /// The files to be written, for [`check_outputs`](super::paths::check_outputs). Refuses an unknown format.
    pub(super) fn paths(&self) -> Result<Vec<(&Path, FileKind)>> {
        let file_kind = |kind| match kind {
            RecordingKind::Csv | RecordingKind::Npy | RecordingKind::Pedpy => FileKind::Recording,
            RecordingKind::Glb | RecordingKind::Usd => FileKind::Recording,
            RecordingKind::Replay | RecordingKind::Plot | RecordingKind::Layers | RecordingKind::Joints => {
                FileKind::Unread
            }
        };
        Ok(self.files()?.into_iter().map(|(path, kind)| (path, file_kind(kind))).collect())
    }

    /// Whether any file shows whole figures.
    pub(super) fn needs_skeletons(&self) -> bool {
        self.files().is_ok_and(|files| files.iter().any(|(_, kind)| kind.needs_skeletons()))
    }

    /// Whether any file is for a renderer.
    pub(super) fn has_models(&self) -> bool {
        self.files().is_ok_and(|files| files.iter().any(|(_, kind)| kind.needs_models()))
    }

    pub(super) fn has_replay(&self) -> bool {
        self.files().is_ok_and(|files| files.iter().any(|(_, kind)| matches!(kind, RecordingKind::Replay)))
    }

    /// The recorder of these files, after any warnings about them have been printed.
    pub(super) fn create(&self, header: Header) -> Result<Recorder> {
        let request = Request { files: self.files()?, every: self.record_every, agents: self.record_agents };
        let recorder = Recorder::create(&request, header)?;
        recorder.warnings().iter().for_each(console::warn);
        Ok(recorder)
    }

    fn files(&self) -> Result<Vec<(&Path, RecordingKind)>> {
        let unknown = |path: &Path, help: &str| {
            Error::argument("the file's extension names no format for this flag").at(path.display()).with_help(help)
        };
        let records = self.record.iter().map(|path| match &*extension(path) {
            "csv" => Ok((&**path, RecordingKind::Csv)),
            "npy" => Ok((&**path, RecordingKind::Npy)),
            "txt" => Ok((&**path, RecordingKind::Pedpy)),
            "html" | "htm" => Ok((&**path, RecordingKind::Replay)),
            "glb" => Ok((&**path, RecordingKind::Glb)),
            "usda" => Ok((&**path, RecordingKind::Usd)),
            _ => Err(unknown(
                path,
                "--record writes .csv, .npy, .txt (PedPy), .html, .glb or .usda, and --plot writes .svg",
            )),
        });
        let plots = self.plot.iter().map(|path| match &*extension(path) {
            "svg" => Ok((&**path, RecordingKind::Plot)),
            _ => Err(unknown(path, "--plot writes .svg")),
        });
        let tables =
            [("--layers", &self.layers, RecordingKind::Layers), ("--joints", &self.joints, RecordingKind::Joints)];
        let tables = tables.into_iter().filter_map(|(flag, path, kind)| {
            path.as_deref().map(|path| match &*extension(path) {
                "csv" => Ok((path, kind)),
                _ => Err(unknown(path, &format!("{flag} writes .csv"))),
            })
        });
        records.chain(plots).chain(tables).collect()
    }
}

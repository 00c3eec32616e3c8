//! Recordings and pictures of a run: one file per format, all fed the same rows.

mod csv;
mod events;
mod history;
mod npy;
mod pedpy;
mod plot;
mod relief;
mod replay;
mod row;
mod rows;

use std::io;
use std::path::{Path, PathBuf};

pub(super) use events::EventLog;
use row::{Extras, Row};

use super::console;
use crate::crowd::Crowd;
use crate::error::{Error, Result};
use crate::output::Output;
use crate::world::World;

/// The flags of every command that can record a crowd.
#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Recording")]
pub(super) struct RecordArgs {
    /// Record every agent's state, as .csv, .npy, .txt (PedPy) or .html (a replay); may be repeated
    #[arg(long, value_name = "FILE")]
    record: Vec<PathBuf>,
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

#[derive(Clone, Copy)]
enum Kind {
    Csv,
    Npy,
    Pedpy,
    Replay,
    Plot,
}

impl RecordArgs {
    /// The files to be written, for [`check_outputs`](super::paths::check_outputs). Refuses an unknown format.
    pub(super) fn paths(&self) -> Result<Vec<&Path>> {
        Ok(self.files()?.into_iter().map(|(path, _)| path).collect())
    }

    fn files(&self) -> Result<Vec<(&Path, Kind)>> {
        let unknown = |path: &Path, help: &str| {
            Error::argument("the file's extension names no format for this flag").at(path.display()).with_help(help)
        };
        let records = self.record.iter().map(|path| match &*extension(path) {
            "csv" => Ok((&**path, Kind::Csv)),
            "npy" => Ok((&**path, Kind::Npy)),
            "txt" => Ok((&**path, Kind::Pedpy)),
            "html" | "htm" => Ok((&**path, Kind::Replay)),
            _ => Err(unknown(path, "--record writes .csv, .npy, .txt (PedPy) or .html, and --plot writes .svg")),
        });
        let plots = self.plot.iter().map(|path| match &*extension(path) {
            "svg" => Ok((&**path, Kind::Plot)),
            _ => Err(unknown(path, "--plot writes .svg")),
        });
        records.chain(plots).collect()
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// What the formats need to know of a run before its first frame.
pub(super) struct Header {
    title: String,
    /// The bank's clip names, in order.
    clips: Vec<String>,
    dt: Vec<f64>,
    agents: u64,
    world: World,
    /// The id to record for each stable number. If there are none, the number is the id.
    pub ids: Vec<u64>,
    pub extras: Extras,
    /// The x and z of the points that agents are sent to.
    pub targets: Vec<[f64; 2]>,
}

impl Header {
    /// `dt` is a list that repeats. The stable numbers of all the agents that the run will ever have lie below `agents`.
    pub(super) fn new(title: &str, crowd: &Crowd, dt: &[f64], agents: u64) -> Self {
        Self {
            title: title.to_owned(),
            clips: crowd.bank().clips().map(|clip| clip.name().to_owned()).collect(),
            dt: dt.to_vec(),
            agents,
            world: crowd.world().clone(),
            ids: Vec::new(),
            extras: Extras { deltas: crowd.deltas().is_some(), poses: crowd.poses().is_some(), offsets: false },
            targets: Vec::new(),
        }
    }
}

/// A frame's number and time, and whether the run ends with it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    pub number: u64,
    pub time: f64,
    pub last: bool,
}

/// `kept` of `total` agents, evenly spread over their numbers, so that shards choose as the whole run does.
#[derive(Clone, Copy, Debug)]
struct Selection {
    kept: u64,
    total: u64,
}

impl Selection {
    fn new(most: u64, total: u64) -> Self {
        Self { kept: most.min(total), total }
    }

    /// The agent's place among those kept.
    fn slot(self, number: u64) -> Option<u64> {
        match number {
            _ if number >= self.total => None,
            _ if self.kept == self.total => Some(number),
            _ => (number * self.kept % self.total < self.kept).then(|| number * self.kept / self.total),
        }
    }
}

/// A file format. Rows come frame by frame, in order of agent number.
trait Format {
    fn begin(&mut self, _out: &mut Output) -> io::Result<()> {
        Ok(())
    }

    /// Whether this frame's rows are wanted, when one frame in `every` was asked for.
    fn open_frame(&mut self, frame: Frame, every: u64) -> bool {
        frame.number.is_multiple_of(every)
    }

    fn row(&mut self, out: &mut Output, row: &Row) -> io::Result<()>;

    fn end(&mut self, _out: &mut Output, _header: &Header) -> io::Result<()> {
        Ok(())
    }
}

struct Recording {
    format: Box<dyn Format>,
    selection: Selection,
    out: Output,
}

/// Writes the files that [`RecordArgs`] name. Dropping it unfinished leaves any old files whole.
pub(super) struct Recorder {
    header: Header,
    every: u64,
    recordings: Vec<Recording>,
}

impl Recorder {
    pub(super) fn create(args: &RecordArgs, header: Header) -> Result<Self> {
        let open = |(path, kind)| Recording::create(path, kind, args, &header);
        let recordings = args.files()?.into_iter().map(open).collect::<Result<_>>()?;
        Ok(Self { header, every: args.record_every, recordings })
    }

    /// Offers a frame to each file. Call it for every frame, from the state before the first step.
    pub(super) fn record(&mut self, frame: Frame, crowd: &Crowd) -> Result<()> {
        for Recording { format, selection, out } in &mut self.recordings {
            if format.open_frame(frame, self.every) {
                let written = rows::for_each(crowd, &self.header, frame, *selection, |row| format.row(out, row));
                written.map_err(|cause| out.error(&cause))?;
            }
        }
        Ok(())
    }

    /// Completes every file, and returns them to be put in place together by [`commit`](super::paths::commit).
    pub(super) fn finish(self) -> Result<Vec<Output>> {
        let end = |Recording { mut format, mut out, .. }| match format.end(&mut out, &self.header) {
            Ok(()) => Ok(out),
            Err(cause) => Err(out.error(&cause)),
        };
        self.recordings.into_iter().map(end).collect()
    }
}

impl Recording {
    fn create(path: &Path, kind: Kind, args: &RecordArgs, header: &Header) -> Result<Self> {
        let (usual, most) = match kind {
            Kind::Replay => (replay::USUAL_AGENTS, replay::MOST_AGENTS),
            Kind::Plot => (plot::USUAL_AGENTS, plot::MOST_AGENTS),
            Kind::Csv | Kind::Npy | Kind::Pedpy => (u64::MAX, u64::MAX),
        };
        if args.record_agents.is_some_and(|asked| asked.min(header.agents) > most) {
            console::warn(format_args!("{} can show at most {}", path.display(), console::counted(most, "agent")));
        }
        let selection = Selection::new(args.record_agents.unwrap_or(usual).min(most), header.agents);
        let mut format: Box<dyn Format> = match kind {
            Kind::Csv => Box::new(csv::Csv::new(header)),
            Kind::Npy => Box::new(npy::Npy::new(header)),
            Kind::Pedpy => Box::new(pedpy::Pedpy::new(header, args.record_every).map_err(|e| e.at(path.display()))?),
            Kind::Replay => Box::new(replay::Replay::new(selection, args.record_every)),
            Kind::Plot => Box::new(plot::Plot::new(selection)),
        };
        let mut out = Output::create(path)?;
        format.begin(&mut out).map_err(|cause| out.error(&cause))?;
        Ok(Self { format, selection, out })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selection_fills_each_slot_once_and_in_order() {
        for (most, total) in (1..30).flat_map(|most| (0..30).map(move |total| (most, total))) {
            let slots = (0..40).filter_map(|number| Selection::new(most, total).slot(number));
            assert!(slots.eq(0..most.min(total)), "{most} of {total}");
        }
    }
}

//! Recordings and pictures of a run: one file per format, all fed the same rows.

mod csv;
mod events;
mod figure_tracks;
mod glb;
mod history;
mod joints;
mod layers;
mod limb_meter;
mod npy;
mod pedpy;
mod plot;
mod relief;
mod replay;
mod row;
mod rows;
mod spool;
pub(crate) mod svg;
mod usd;

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

pub(crate) use events::EventLog;
pub(crate) use limb_meter::LimbMeter;
use row::{Extras, Row};

use crate::bank::Bank;
use crate::crowd::{Agent, Crowd};
use crate::error::{Error, Result};
use crate::export::{Model, ModelFiles};
use crate::output::Output;
use crate::wording::counted;
use crate::world::World;

/// The formats in which a run can be recorded or drawn.
#[derive(Clone, Copy)]
pub(crate) enum RecordingKind {
    Csv,
    Npy,
    Pedpy,
    Replay,
    Plot,
    Layers,
    Joints,
    Glb,
    Usd,
}

impl RecordingKind {
    /// Whether it shows whole figures, and so needs the clips' skeletons.
    pub(crate) fn needs_skeletons(self) -> bool {
        matches!(self, Self::Joints) || self.needs_models()
    }

    pub(crate) fn needs_models(self) -> bool {
        matches!(self, Self::Glb | Self::Usd)
    }
}

/// How much of a file is gathered before it is written.
const BUFFER_BYTES: usize = 1 << 16;

fn buffered(file: File) -> BufWriter<File> {
    BufWriter::with_capacity(BUFFER_BYTES, file)
}

/// Which files to write, and how much of the run they hold.
pub(crate) struct Request<'a> {
    pub files: Vec<(&'a Path, RecordingKind)>,
    /// Only frames whose number is a multiple of this are recorded.
    pub every: u64,
    /// The most agents to record. With none, each format has its usual number.
    pub agents: Option<u64>,
}

/// In lower case, and empty if there is none.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// What the formats need to know of a run before its first frame.
pub(crate) struct Header {
    title: String,
    /// The bank's clip names, in order.
    clips: Vec<String>,
    bank: Bank,
    dt: Vec<f64>,
    agents: u64,
    world: World,
    /// The id to record for each stable number. If there are none, the number is the id.
    pub ids: Vec<u64>,
    pub extras: Extras,
    /// The x and z of the points that agents are sent to.
    pub targets: Vec<[f64; 2]>,
    /// The same clips with the skeletons that the crowd's lack, for a replay to draw.
    pub skeletons: Option<Bank>,
    /// The frames that each agent will be in, on average, so that a file that would be too large is refused at once.
    pub frames_per_agent: f64,
    /// The parts into which a GLB or USD file divides each frame. See [`Recorder::record_part`].
    pub parts_per_frame: u64,
    /// Where the clips' meshes are looked for.
    pub model_files: ModelFiles,
    /// One for each of the bank's figures, if any file shows them.
    models: Vec<Model>,
}

impl Header {
    /// `dt` is a list that repeats. The stable numbers of all the agents that the run will ever have lie below `agents`.
    pub(crate) fn new(title: &str, crowd: &Crowd, dt: &[f64], agents: u64) -> Self {
        Self {
            title: title.to_owned(),
            clips: crowd.bank().clips().map(|clip| clip.name().to_owned()).collect(),
            bank: crowd.bank().clone(),
            dt: dt.to_vec(),
            agents,
            world: crowd.world().clone(),
            ids: Vec::new(),
            extras: Extras { deltas: crowd.deltas().is_some(), poses: crowd.poses().is_some(), offsets: false },
            targets: Vec::new(),
            skeletons: None,
            frames_per_agent: 1.0,
            parts_per_frame: 1,
            model_files: ModelFiles::default(),
            models: Vec::new(),
        }
    }

    /// The keys that each agent will have in a GLB or USD file, on average, if one part in `every` is kept.
    fn keys_per_agent(&self, every: u64) -> f64 {
        self.frames_per_agent * self.parts_per_frame as f64 / every as f64
    }
}

/// A frame's number and time, and whether the run ends with it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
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
    /// Whether this frame's rows are wanted, when one frame in `every` was asked for.
    fn open_frame(&mut self, frame: Frame, every: u64) -> bool {
        frame.number.is_multiple_of(every)
    }

    fn row(&mut self, row: &Row, agent: Agent<'_>) -> io::Result<()>;

    /// Completes the file, and flushes it.
    fn end(self: Box<Self>, header: &Header) -> io::Result<()>;
}

struct Recording {
    kind: RecordingKind,
    format: Box<dyn Format>,
    selection: Selection,
    out: Output,
}

/// Writes the files that a [`Request`] names. Dropping it unfinished leaves any old files whole.
pub(crate) struct Recorder {
    header: Header,
    every: u64,
    recordings: Vec<Recording>,
    warnings: Vec<String>,
}

impl Recorder {
    pub(crate) fn create(request: &Request<'_>, mut header: Header) -> Result<Self> {
        let mut warnings = Vec::new();
        if request.files.iter().any(|(_, kind)| kind.needs_models()) {
            header.models = header.model_files.models(&header.bank, &mut warnings);
        }
        let open = |&(path, kind)| Recording::create(path, kind, request, &header, &mut warnings);
        let recordings = request.files.iter().map(open).collect::<Result<_>>()?;
        Ok(Self { header, every: request.every, recordings, warnings })
    }

    /// Where a file will hold less than was asked for.
    pub(crate) fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Offers a frame to each file. Call it for every frame, from the state before the first step.
    pub(crate) fn record(&mut self, frame: Frame, crowd: &Crowd) -> Result<()> {
        self.record_part(frame, 0, crowd)
    }

    /// Offers the crowd as it is `part` of [`Header::parts_per_frame`] after a frame. Only renderers' files take that.
    pub(crate) fn record_part(&mut self, frame: Frame, part: u64, crowd: &Crowd) -> Result<()> {
        let parts = self.header.parts_per_frame;
        let divided = Frame {
            number: frame.number * parts + part,
            time: frame.time + self.header.dt[0] * part as f64 / parts as f64,
            ..frame
        };
        for Recording { kind, format, selection, out } in &mut self.recordings {
            let own = if kind.needs_models() { divided } else { frame };
            if (part == 0 || kind.needs_models()) && format.open_frame(own, self.every) {
                let written = rows::for_each(crowd, &self.header, own, *selection, |row, agent| format.row(row, agent));
                // An agent that cannot be posed is no fault of the file's.
                let at_frame = |error: Error| error.at(format_args!("frame {}", frame.number));
                written.map_err(|cause| cause.downcast().map_or_else(|cause| out.error(&cause), at_frame))?;
            }
        }
        Ok(())
    }

    /// Completes every file, and returns them to be put in place together.
    pub(crate) fn finish(self) -> Result<Vec<Output>> {
        let end = |Recording { format, out, .. }| match format.end(&self.header) {
            Ok(()) => Ok(out),
            Err(cause) => Err(out.error(&cause)),
        };
        self.recordings.into_iter().map(end).collect()
    }
}

impl Recording {
    fn create(
        path: &Path,
        kind: RecordingKind,
        request: &Request<'_>,
        header: &Header,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let (usual, most) = match kind {
            RecordingKind::Replay => (replay::USUAL_AGENTS, replay::MOST_AGENTS),
            RecordingKind::Plot => (plot::USUAL_AGENTS, plot::MOST_AGENTS),
            _ => (u64::MAX, u64::MAX),
        };
        if request.agents.is_some_and(|asked| asked.min(header.agents) > most) {
            warnings.push(format!("{} can show at most {}", path.display(), counted(most, "agent")));
        }
        let selection = Selection::new(request.agents.unwrap_or(usual).min(most), header.agents);
        let out = Output::create(path)?;
        let file = out.file()?;
        let failed = |cause| out.error(&cause);
        let format: Box<dyn Format> = match kind {
            RecordingKind::Csv => Box::new(csv::Csv::new(file, header).map_err(failed)?),
            RecordingKind::Npy => Box::new(npy::Npy::new(file, header).map_err(failed)?),
            RecordingKind::Pedpy => {
                let rate = pedpy::frame_rate(header, request.every, warnings).map_err(|e| e.at(path.display()))?;
                Box::new(pedpy::Pedpy::new(file, rate, request.every).map_err(failed)?)
            }
            RecordingKind::Replay => Box::new(replay::Replay::new(file, selection, request.every)),
            RecordingKind::Layers => Box::new(layers::Layers::new(file, &header.bank).map_err(failed)?),
            RecordingKind::Joints => Box::new(joints::Joints::new(file, &header.bank).map_err(failed)?),
            RecordingKind::Glb => {
                let budget = glb::Budget::new(header, selection, request.every).map_err(|e| e.at(path.display()))?;
                Box::new(glb::CrowdGlb::new(file, path, budget).map_err(failed)?)
            }
            RecordingKind::Usd => {
                warnings.extend(usd::size_warning(path, header, selection, request.every));
                Box::new(usd::CrowdUsd::new(file, path, request.every).map_err(failed)?)
            }
            RecordingKind::Plot => Box::new(plot::Plot::new(file, selection)),
        };
        Ok(Self { kind, format, selection, out })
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

//! A run's events as CSV.

use std::io::Write;
use std::path::Path;

use super::Frame;
use super::csv::cell;
use crate::cli::console::{self, counted};
use crate::crowd::Crowd;
use crate::error::{Error, Result};
use crate::output::Output;

pub(in crate::cli) struct EventLog {
    out: Output,
    lost: u64,
}

impl EventLog {
    /// Room for the events of one step: several for each agent, within 200 MB or so.
    pub(in crate::cli) fn capacity(agents: usize) -> usize {
        agents.saturating_mul(8).clamp(1 << 16, 1 << 21)
    }

    /// Refuses a name that promises another format.
    pub(in crate::cli) fn check_name(path: &Path) -> Result<()> {
        let others = ["json", "jsonl", "ndjson", "npy", "html", "svg", "toml"];
        if path.extension().is_some_and(|end| others.iter().any(|other| end.eq_ignore_ascii_case(other))) {
            return Err(Error::argument("events are written as CSV").at(path.display()).with_help("name a .csv file"));
        }
        Ok(())
    }

    pub(in crate::cli) fn create(path: &Path) -> Result<Self> {
        let mut out = Output::create(path)?;
        writeln!(out, "frame,time,id,kind,clip,marker,count").map_err(|cause| out.error(&cause))?;
        Ok(Self { out, lost: 0 })
    }

    /// Writes the events of the step that ended at `frame`.
    pub(in crate::cli) fn record(&mut self, Frame { number, time, .. }: Frame, crowd: &Crowd) -> Result<()> {
        self.lost = self.lost.saturating_add(crowd.events_lost());
        for event in crowd.events() {
            let clip = crowd.bank().view(event.clip);
            let marker = event.marker.map(|index| cell(&clip.markers()[index as usize].name)).unwrap_or_default();
            let (id, kind, clip, count) = (event.number, event.kind, cell(clip.name()), event.count);
            let written = writeln!(self.out, "{number},{time:?},{id},{kind},{clip},{marker},{count}");
            written.map_err(|cause| self.out.error(&cause))?;
        }
        Ok(())
    }

    /// How many events there was no room for.
    pub(in crate::cli) fn lost(&self) -> u64 {
        self.lost
    }

    pub(in crate::cli) fn finish(self) -> Output {
        if self.lost > 0 {
            console::warn(format_args!(
                "{} found no room in the buffer; shorten dt, or set `events` under [outputs] in a scenario",
                counted(self.lost, "event")
            ));
        }
        self.out
    }
}

//! A run as one self-contained web page, which plays it from above and says why each agent moves.

mod causes;
mod encoding;
mod figures;
mod pace;
mod page;

use std::fs::File;
use std::io;

use self::causes::Causes;
use self::encoding::Encoder;
use self::figures::Figures;
use self::pace::Speedometer;
use super::history::History;
use super::row::Row;
use super::{Format, Frame, Header, Selection};
use crate::crowd::Agent;

/// As many agents as a browser draws smoothly without a graphics card, unless more are asked for.
pub(super) const USUAL_AGENTS: u64 = 10_000;
pub(super) const MOST_AGENTS: u64 = 50_000;
/// The frames take the room of at most this many samples, causes and all: 52 MB of the page.
const MOST_SAMPLES: usize = 1_400_000;

pub(super) struct Replay {
    file: File,
    history: History,
    selection: Selection,
    speedometer: Speedometer,
    encoder: Encoder,
    figures: Figures,
    /// Each kept frame at which the walls that are off changed, and those that then were.
    walls_off: Vec<(u64, Vec<usize>)>,
    /// How many frames the run has had, and whether the last of them is kept.
    frames: u64,
    is_kept: bool,
}

impl Replay {
    pub(super) fn new(file: File, selection: Selection, every: u64) -> Self {
        let slots = selection.kept as usize;
        Self {
            file,
            history: History::new(selection, every, MOST_SAMPLES),
            selection,
            speedometer: Speedometer::new(slots),
            encoder: Encoder::default(),
            figures: Figures::new(slots),
            walls_off: Vec::new(),
            frames: 0,
            is_kept: false,
        }
    }

    /// The first frame has no step behind it, and takes its speeds from the step ahead.
    fn give_first_speed(&mut self, slot: u16, speed: f32) {
        let samples = &mut self.history.frames[0].samples;
        if let Ok(place) = samples.binary_search_by_key(&slot, |sample| sample.slot) {
            samples[place].speed = speed;
        }
    }

    fn note_switches(&mut self, frame: u64, agent: Agent<'_>) {
        let off = agent.crowd().world().walls_off();
        if self.walls_off.last().map_or(&[][..], |(_, before)| before) != off {
            self.walls_off.push((frame, off));
        }
    }
}

impl Format for Replay {
    /// A speed is measured over one step, so the frame before each that is kept is looked at too.
    fn open_frame(&mut self, frame: Frame, _: u64) -> bool {
        self.frames += 1;
        self.speedometer.open(frame);
        self.is_kept = self.history.open(frame);
        self.is_kept || self.frames == 2 || self.history.will_keep(frame.number + 1)
    }

    fn row(&mut self, row: &Row, agent: Agent<'_>) -> io::Result<()> {
        let Some(slot) = self.selection.slot(row.number) else { return Ok(()) };
        let pace = self.speedometer.measure(slot as usize, agent);
        let speed = pace.speed.map_or(f32::NAN, |speed| speed as f32);
        if self.frames == 2 {
            self.give_first_speed(slot as u16, speed);
        }
        if !self.is_kept {
            return Ok(());
        }
        if self.history.frames.last().is_some_and(|frame| frame.samples.is_empty()) {
            self.note_switches(row.frame, agent);
        }
        self.history.add(row);
        self.encoder.bytes.clear();
        Causes::write(self.encoder.cause("agent"), agent, pace, self.history.origin);
        self.figures.add(&mut self.encoder, row.frame, slot as usize, agent);
        self.history.explain(speed, &self.encoder.bytes);
        Ok(())
    }

    fn end(self: Box<Self>, header: &Header) -> io::Result<()> {
        page::write(*self, header)
    }
}

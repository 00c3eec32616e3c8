//! Every agent's poses over a run, kept on disk until a GLB or a USD file is made of them.

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::io;
use std::path::Path;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};
use glam::DVec3;

use super::Frame;
use super::row::Row;
use super::spool::{Spool, Stream};
use crate::crowd::{Agent, Space};
use crate::export::{Bounds, Model, scenery};
use crate::skeleton::Joint;
use crate::world::World;

/// A crowd further than this many metres from the origin is given relative to a multiple of it, to stay precise.
const ORIGIN_GRID: f64 = 1000.0;

/// An agent's visible root in one frame.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Root {
    /// Seconds from the first recorded frame.
    pub time: f64,
    /// Counted from the first recorded frame, in steps of `--record-every`.
    frame: u64,
    /// Relative to [`FigureTracks::origin`].
    pub position: [f64; 3],
    /// In radians.
    pub heading: f64,
    scale: f64,
}

/// One agent, in the frames in which it is of one figure.
pub(super) struct Track {
    /// Its place among the bank's.
    pub figure: usize,
    stream: Stream,
}

pub(super) struct FigureTracks {
    spool: Spool,
    /// By the id that is recorded. An agent has a track for each figure that it is ever of.
    pub agents: BTreeMap<u64, Vec<Track>>,
    /// The time of the first recorded frame, on the run's clock.
    pub start: f64,
    /// From then to the last.
    pub duration: f64,
    /// The open frame, as [`Root::frame`] counts.
    frame: u64,
    /// The run's own number for the last frame that was due to be recorded.
    offered: Option<u64>,
    shortest_interval: f64,
    /// Where the agents have been.
    visited: Option<Bounds>,
    pub origin: DVec3,
    pose: Vec<Joint>,
}

impl FigureTracks {
    pub(super) fn new(output: &Path) -> io::Result<Self> {
        Ok(Self {
            spool: Spool::beside(output)?,
            agents: BTreeMap::new(),
            start: 0.0,
            duration: 0.0,
            frame: 0,
            offered: None,
            shortest_interval: f64::INFINITY,
            visited: None,
            origin: DVec3::ZERO,
            pose: Vec::new(),
        })
    }

    /// Whether the frame is kept. One that is no later than the last has no place on a timeline.
    pub(super) fn open_frame(&mut self, frame: Frame, every: u64) -> bool {
        if !frame.number.is_multiple_of(every) {
            return false;
        }
        let Some(before) = self.offered.replace(frame.number) else {
            self.start = frame.time;
            return true;
        };
        let interval = frame.time - self.start - self.duration;
        if interval <= 0.0 {
            return false;
        }
        // `follow` passes over the frames in which nobody is present.
        let frames = (frame.number - before) / every;
        self.shortest_interval = self.shortest_interval.min(interval / frames as f64);
        self.duration = frame.time - self.start;
        self.frame += frames;
        true
    }

    /// Adds an agent to the open frame. Gives its figure's place in the bank, and whether that begins a track.
    pub(super) fn add(&mut self, row: &Row, agent: Agent<'_>) -> io::Result<(usize, bool)> {
        let posed = agent.pose_into(Space::Local, &mut self.pose).map_err(io::Error::other)?;
        let figure = agent.bank().figures().iter().position(|own| std::ptr::eq(&**own, posed)).unwrap_or_default();
        // The agent's scale moves from its topmost joints to its root.
        let scale = self.pose[0].scale;
        for (joint, _) in
            self.pose.iter_mut().zip(posed.parents()).filter(|(_, parent)| parent.is_none() && scale > 0.0)
        {
            joint.position = joint.position.map(|part| part / scale);
        }
        let visible = agent.visible();
        let position = DVec3::from(visible.position);
        if self.visited.is_none() {
            self.origin = (position / ORIGIN_GRID).trunc() * ORIGIN_GRID + 0.0;
        }
        self.visited = Some(self.visited.unwrap_or(Bounds::round(position)).with(position));
        let root = Root {
            time: self.duration,
            frame: self.frame,
            position: (position - self.origin).into(),
            heading: visible.heading,
            scale: scale.into(),
        };
        let record = [bytes_of(&root), cast_slice(&self.pose)].concat();
        let tracks = self.agents.entry(row.id).or_default();
        let known = tracks.iter().position(|track| track.figure == figure);
        let place = known.unwrap_or_else(|| {
            tracks.push(Track { figure, stream: Stream::new(record.len()) });
            tracks.len() - 1
        });
        self.spool.push(&mut tracks[place].stream, &record).map(|()| (figure, known.is_none()))
    }

    /// Gives a track's frames in order, with each joint relative to its parent and without the agent's scale.
    ///
    /// Each heading lies within half a turn of the one before.
    pub(super) fn read(
        &self,
        track: &Track,
        mut take: impl FnMut(&Root, &[Joint]) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut pose = Vec::new();
        let mut heading = 0.0;
        self.spool.read(&track.stream, |record| {
            let (root, joints) = record.split_at(size_of::<Root>());
            pose.resize(joints.len() / size_of::<Joint>(), Joint::default());
            cast_slice_mut(&mut pose).copy_from_slice(joints);
            let root: Root = pod_read_unaligned(root);
            heading = root.heading + TAU * ((heading - root.heading) / TAU).round();
            take(&Root { heading, ..root }, &pose)
        })
    }

    /// Gives a track's scale at time 0, and then each time and new scale. It is 0 while the agent is not there.
    ///
    /// Changes fall between frames, so that rounding in a renderer's clock cannot move them by a frame.
    pub(super) fn read_scales(
        &self,
        track: &Track,
        mut take: impl FnMut(f64, f32) -> io::Result<()>,
    ) -> io::Result<()> {
        let margin = self.shortest_interval / 2.0;
        let mut before: Option<Root> = None;
        self.read(track, |&root, _| {
            match before.replace(root) {
                None if root.frame == 0 => return take(0.0, root.scale as f32),
                None => take(0.0, 0.0)?,
                Some(before) if before.frame + 1 < root.frame => take(before.time + margin, 0.0)?,
                Some(before) if before.scale == root.scale => return Ok(()),
                Some(_) => {}
            }
            take(root.time - margin, root.scale as f32)
        })?;
        before.filter(|last| last.frame < self.frame).map_or(Ok(()), |last| take(last.time + margin, 0.0))
    }

    pub(super) fn scenery(&self, world: &World) -> Model {
        scenery(world, self.visited.unwrap_or(Bounds::round(DVec3::ZERO)), self.origin)
    }
}

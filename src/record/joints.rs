//! A CSV file of every joint of each agent, in the world.

use std::fs::File;
use std::io;

use csv::Writer;

use super::csv::{as_text, io_error, writer};
use super::row::Row;
use super::{Format, Header};
use crate::bank::Bank;
use crate::crowd::{Agent, Space};
use crate::skeleton::Joint;

const COLUMNS: [&str; 11] = ["frame", "time", "id", "joint", "x", "y", "z", "qx", "qy", "qz", "qw"];

pub(super) struct Joints {
    writer: Writer<File>,
    pose: Vec<Joint>,
}

impl Joints {
    pub(super) fn new(file: File, bank: &Bank) -> io::Result<Self> {
        let mut writer = writer(file, bank.figures().iter().flat_map(|figure| figure.names()).map(String::as_str));
        writer.write_record(COLUMNS).map_err(io_error)?;
        Ok(Self { writer, pose: Vec::new() })
    }
}

impl Format for Joints {
    fn row(&mut self, row: &Row, agent: Agent<'_>) -> io::Result<()> {
        // Joints are found from the agent's own place, so that they are as precise far from the origin as near it.
        let figure = agent.pose_into(Space::World(row.position), &mut self.pose).map_err(io::Error::other)?;
        for (name, joint) in figure.names().iter().zip(&self.pose) {
            let micrometres = |axis: usize| ((row.position[axis] + f64::from(joint.position[axis])) * 1e6).round();
            let position = [0, 1, 2].map(|axis| micrometres(axis) / 1e6 + 0.0);
            self.writer
                .serialize((row.frame, row.time, row.id, as_text(name), position, joint.rotation))
                .map_err(io_error)?;
        }
        Ok(())
    }

    fn end(mut self: Box<Self>, _: &Header) -> io::Result<()> {
        self.writer.flush()
    }
}

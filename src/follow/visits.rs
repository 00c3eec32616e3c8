//! Cutting people's samples into visits: unbroken stretches of one path.

use std::ops::Range;

use super::Trajectory;
use super::read::Sample;

/// A move between two samples is a jump if it is longer than this, and faster than twice the agents' top speed.
const JUMP: f64 = 2.0;

/// One agent, from when it enters to when it leaves.
pub(super) struct Visit {
    /// The person's index in the trajectory, which is the agent's stable number.
    pub number: usize,
    pub samples: Range<usize>,
    /// The first and last frames that show it.
    pub frames: [u64; 2],
}

pub(super) struct Schedule {
    /// The next to enter is last.
    pub coming: Vec<Visit>,
    /// Visits that are too short to be in any frame count here too.
    pub visits: u64,
    pub jumps: u64,
}

impl Schedule {
    /// Cuts at long gaps, and at jumps such as those of a corridor that wraps round.
    pub(super) fn new(trajectory: &Trajectory, max_gap: Option<f64>, top_speed: f64, dt: f64) -> Self {
        let interval = trajectory.pace.interval;
        let usual_gap = if trajectory.has_footsteps { f64::INFINITY } else { (3.0 * interval).max(2.0) };
        let max_gap = max_gap.unwrap_or(usual_gap).max(1.5 * interval);
        let mut schedule = Self { coming: Vec::new(), visits: 0, jumps: 0 };
        for (number, samples) in trajectory.people.iter().enumerate() {
            let unbroken = |a: &Sample, b: &Sample| {
                let jumped = a.distance(b) > JUMP.max(2.0 * top_speed.max(5.0) * (b.time - a.time));
                schedule.jumps += u64::from(jumped);
                !jumped && b.time - a.time <= max_gap
            };
            let (mut start, mut first_free) = (0, 0);
            for part in samples.chunk_by(unbroken) {
                let [first, last] = [part[0], part[part.len() - 1]].map(|sample| (sample.time / dt).round() as u64);
                let frames = [first.max(first_free), last];
                if frames[0] <= last {
                    schedule.coming.push(Visit { number, samples: start..start + part.len(), frames });
                    first_free = last + 1;
                }
                start += part.len();
                schedule.visits += 1;
            }
        }
        schedule.coming.sort_by_key(|visit| std::cmp::Reverse((visit.frames[0], visit.number)));
        schedule
    }
}

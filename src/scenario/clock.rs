//! Frame times, and the time at which each frame starts.

use crate::error::{Error, Result};
use crate::range::{self, MAX_SECONDS};

/// A command is due at a frame that starts this little before its time.
pub(super) const GRACE: f64 = 1e-6;

/// A list of frame times that repeats. Times come from a product, not a running sum, so they do not drift.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Clock {
    dt: Vec<f64>,
    /// The start of each frame of one round, and then the round's length.
    starts: Vec<f64>,
    /// The frame at which the list began, and its time.
    pub origin: (u64, f64),
}

impl Clock {
    pub(super) fn new(dt: &[f64]) -> Result<Self> {
        if dt.is_empty() {
            return Err(Error::argument("dt is an empty list").with_help("give at least one frame time"));
        }
        dt.iter().try_for_each(|&dt| range::between("dt", dt, 0.0, MAX_SECONDS).map(drop))?;
        let sums = dt.iter().scan(0.0, |sum, dt| {
            *sum += dt;
            Some(*sum)
        });
        Ok(Self { dt: dt.to_vec(), starts: [0.0].into_iter().chain(sums).collect(), origin: (0, 0.0) })
    }

    pub(super) fn list(&self) -> &[f64] {
        &self.dt
    }

    /// The length of the step that follows `frame`.
    pub(super) fn dt(&self, frame: u64) -> f64 {
        self.dt[((frame - self.origin.0) % self.dt.len() as u64) as usize]
    }

    pub(super) fn time(&self, frame: u64) -> f64 {
        let (frames, count) = (frame - self.origin.0, self.dt.len() as u64);
        self.origin.1 + (frames / count) as f64 * self.starts[self.dt.len()] + self.starts[(frames % count) as usize]
    }

    /// How many frames from `frame` on come nearest to lasting `seconds`.
    pub(super) fn frames_in(&self, frame: u64, seconds: f64) -> Result<u64> {
        check_seconds("seconds", seconds)?;
        if seconds == 0.0 {
            return Ok(0);
        }
        let round = self.starts[self.dt.len()];
        if round == 0.0 {
            return Err(Error::argument(format!("with a dt of 0, the run never reaches {seconds} s"))
                .with_help("give a number of frames in place of seconds"));
        }
        let rounds = (seconds / round).floor();
        if rounds * self.dt.len() as f64 > MOST_FRAMES as f64 {
            return Err(too_many_frames());
        }
        let mut frames = rounds as u64 * self.dt.len() as u64;
        let mut left = seconds / round - rounds;
        while left > 0.0 && left >= self.dt(frame + frames) / round / 2.0 {
            left -= self.dt(frame + frames) / round;
            frames += 1;
        }
        Ok(frames)
    }
}

/// Past this, f64 no longer tells one frame from the next.
pub(super) const MOST_FRAMES: u64 = 1 << 53;

pub(super) fn too_many_frames() -> Error {
    Error::limit("a run may have at most 2^53 frames").with_help("shorten the run, or lengthen dt")
}

pub(super) fn check_seconds(what: &str, seconds: f64) -> Result<()> {
    if seconds >= 0.0 && seconds.is_finite() {
        return Ok(());
    }
    Err(Error::argument(format!("{what} is {seconds}, but must be a finite number of seconds, zero or more")))
}

/// Reads a frame time such as `0.02` or `1/60`.
#[cfg(feature = "scenario")]
pub(crate) fn parse_dt(text: &str) -> Result<f64> {
    let (above, below) = text.split_once('/').unwrap_or((text, "1"));
    let (Ok(above), Ok(below)) = (above.trim().parse::<f64>(), below.trim().parse::<f64>()) else {
        return Err(Error::argument(format!("`{}` is not a frame time", text.escape_debug()))
            .with_help("give seconds, such as 0.02 or 1/60"));
    };
    range::between("dt", above / below, 0.0, MAX_SECONDS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seconds_round_to_the_nearest_frame() {
        let even = Clock::new(&[0.25]).unwrap();
        assert_eq!([1.1, 1.125, 1.2].map(|seconds| even.frames_in(0, seconds).unwrap()), [4, 5, 5]);
        assert_eq!(Clock::new(&[1.0 / 60.0]).unwrap().frames_in(7, 3600.0).unwrap(), 216_000);
        // These frames end at 0.1, 0.2, 1.2, 1.3, 1.4 and 2.4 s.
        let uneven = Clock::new(&[0.1, 0.1, 1.0]).unwrap();
        assert_eq!([0.6, 0.8, 1.31, 2.4].map(|seconds| uneven.frames_in(0, seconds).unwrap()), [2, 3, 4, 6]);
        assert_eq!(uneven.frames_in(2, 1.1).unwrap(), 2);
    }
}

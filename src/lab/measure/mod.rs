//! Timing several things in short turns, so that a busy machine slows them alike.

pub mod bandwidth;
pub mod figures;
pub mod pairs;
pub mod traffic;

use std::cell::Cell;
use std::time::{Duration, Instant};

use rayon::ThreadPool;

use super::baseline::{Animation, Baked, Baseline, Raw};
use super::streaming::stream;
use crate::crowd::{Crowd, start_pool};
use crate::error::Result;

/// How long each contender runs before the next: less than a scheduler's time slice.
const TURN: Duration = Duration::from_millis(2);
/// Long turns are interrupted more often than short ones, so the yardsticks' are as long as a frame, up to this.
const LONGEST_TURN: Duration = Duration::from_millis(100);
const FEWEST_ROUNDS: usize = 9;
/// The baselines are bound by their maths, so a larger copy of the crowd would cost memory and show nothing new.
const BASELINE_AGENTS: usize = 1_000_000;
/// Agents that a baseline steps on each thread between looks at the clock.
const BASELINE_PIECE: usize = 8192;
/// Up to here, waking threads costs a yardstick more than it gains.
const SMALL_CROWD: usize = 16_384;

/// The middle of some timings, and how far they scatter.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    /// The median.
    pub value: f64,
    /// Half the distance between the quartiles, as a share of the median.
    pub noise: f64,
}

impl Estimate {
    /// Sums up some timings.
    pub fn of(samples: &[f64]) -> Self {
        let mut sorted = samples.to_vec();
        sorted.sort_by(f64::total_cmp);
        let quantile = |share: f64| {
            let place = share * sorted.len().saturating_sub(1) as f64;
            let [low, high] = [place.floor(), place.ceil()].map(|at| sorted.get(at as usize).copied().unwrap_or(0.0));
            low + (high - low) * place.fract()
        };
        let value = quantile(0.5);
        Self { value, noise: if value > 0.0 { (quantile(0.75) - quantile(0.25)) / 2.0 / value } else { 0.0 } }
    }
}

/// Something to time. Each call takes one turn on the subject, and gives the nanoseconds that a unit of work took.
pub type Contender<'a, S> = &'a mut dyn FnMut(&mut S) -> Result<f64>;

/// Calls `take_turn` for each of `count` contenders in every round, for about `time` in all.
pub fn rounds(count: usize, time: Duration, mut take_turn: impl FnMut(usize) -> Result<f64>) -> Result<Vec<Estimate>> {
    let (start, mut samples) = (Instant::now(), vec![Vec::new(); count]);
    for _ in (0..).take_while(|&round| round < FEWEST_ROUNDS || start.elapsed() < time) {
        for (contender, samples) in samples.iter_mut().enumerate() {
            samples.push(take_turn(contender)?);
        }
    }
    Ok(samples.iter().map(|samples| Estimate::of(samples)).collect())
}

/// Gives each contender a turn in every round, for about `time` in all.
pub fn interleave<S, const N: usize>(
    subject: &mut S,
    time: Duration,
    mut contenders: [Contender<'_, S>; N],
) -> Result<[Estimate; N]> {
    let estimates = rounds(N, time, |contender| contenders[contender](subject))?;
    Ok(std::array::from_fn(|contender| estimates[contender]))
}

/// Repeats `work`, which says how many units it did, for one turn. Gives the nanoseconds that a unit took.
///
/// The first call wins back the caches and wakes the threads, so it is not counted.
pub fn turn(work: impl FnMut() -> Result<usize>) -> Result<f64> {
    turn_of(TURN, work, |_| {})
}

/// A [`turn`] that tells `watch` how long each counted call took.
pub fn watched_turn(work: impl FnMut() -> Result<usize>, watch: impl FnMut(Duration)) -> Result<f64> {
    turn_of(TURN, work, watch)
}

fn turn_of(length: Duration, mut work: impl FnMut() -> Result<usize>, mut watch: impl FnMut(Duration)) -> Result<f64> {
    work()?;
    let (start, mut elapsed, mut units) = (Instant::now(), Duration::ZERO, 0);
    while elapsed < length {
        units += work()?;
        let before = std::mem::replace(&mut elapsed, start.elapsed());
        watch(elapsed - before);
    }
    Ok(elapsed.as_nanos() as f64 / units.max(1) as f64)
}

/// What a crowd's step is measured against, with its outputs and on as many threads.
pub struct Yardsticks {
    per_entity: Walk<Raw>,
    baked: Walk<Baked>,
    pool: Option<ThreadPool>,
}

/// A baseline, and the row that it has got to.
struct Walk<A: Animation>(Baseline<A>, usize);

impl<A: Animation> Walk<A> {
    fn turn(&mut self, pool: Option<&ThreadPool>, dt: f64, length: Duration) -> Result<f64> {
        let Self(baseline, next) = self;
        let piece = BASELINE_PIECE * pool.map_or(1, ThreadPool::current_num_threads);
        let step = || {
            let rows = *next..baseline.agents().min(*next + piece);
            *next = if rows.end == baseline.agents() { 0 } else { rows.end };
            match pool {
                Some(pool) => pool.install(|| baseline.step_in_parallel(rows.clone(), dt)),
                None => baseline.step(rows.clone(), dt),
            }
            Ok(rows.len())
        };
        turn_of(length, step, |_| {})
    }
}

/// Nanoseconds for an agent's frame.
#[derive(Clone, Copy, Debug)]
pub struct Costs {
    /// In the crowd.
    pub engine: Estimate,
    /// In the per-entity loop.
    pub per_entity: Estimate,
    /// In the per-entity baked loop.
    pub per_entity_baked: Estimate,
    /// Only reading and writing the plain kernel's columns.
    pub streaming: Estimate,
}

/// How many threads a yardstick for this crowd runs on.
pub fn useful_threads(crowd: &Crowd) -> usize {
    if crowd.len() > SMALL_CROWD { crowd.threads() } else { 1 }
}

fn streaming_turn(crowd: &mut Crowd, pool: Option<&ThreadPool>, length: Duration) -> Result<f64> {
    let step = || {
        match pool {
            Some(pool) => pool.install(|| stream(crowd, true))?,
            None => stream(crowd, false)?,
        }
        Ok(crowd.len())
    };
    turn_of(length, step, |_| {})
}

impl Yardsticks {
    /// Copies the crowd into both baselines.
    pub fn new(crowd: &Crowd) -> Result<Self> {
        let threads = useful_threads(crowd);
        Ok(Self {
            per_entity: Walk(Baseline::new(crowd, BASELINE_AGENTS)?, 0),
            baked: Walk(Baseline::new(crowd, BASELINE_AGENTS)?, 0),
            pool: (threads > 1).then(|| start_pool(threads)).transpose()?,
        })
    }

    /// Gives a turn to the per-entity loop, to the baked loop and to the streaming limit, which spoils the crowd's outputs.
    pub fn round(&mut self, crowd: &mut Crowd, dt: f64) -> Result<[f64; 3]> {
        let pool = self.pool.as_ref();
        Ok([
            self.per_entity.turn(pool, dt, TURN)?,
            self.baked.turn(pool, dt, TURN)?,
            streaming_turn(crowd, pool, TURN)?,
        ])
    }

    /// Times `engine` in turns with the yardsticks. `crowd` finds the crowd in the subject.
    pub fn against<S>(
        &mut self,
        subject: &mut S,
        crowd: fn(&mut S) -> &mut Crowd,
        engine: Contender<'_, S>,
        dt: f64,
        time: Duration,
    ) -> Result<Costs> {
        let (pool, length) = (self.pool.as_ref(), Cell::new(TURN));
        let mut streaming = |subject: &mut S| streaming_turn(crowd(subject), pool, length.get());
        let mut engine = |subject: &mut S| {
            let ns = engine(subject)?;
            length.set(Duration::from_nanos((ns * crowd(subject).len() as f64) as u64).clamp(TURN, LONGEST_TURN));
            Ok(ns)
        };
        let mut per_entity = |_: &mut S| self.per_entity.turn(pool, dt, length.get());
        let mut baked = |_: &mut S| self.baked.turn(pool, dt, length.get());
        // The engine goes last, so that the crowd is left with true outputs.
        let [per_entity, per_entity_baked, streaming, engine] =
            interleave(subject, time, [&mut per_entity, &mut baked, &mut streaming, &mut engine])?;
        Ok(Costs { engine, per_entity, per_entity_baked, streaming })
    }
}

/// Steps a crowd by `dt` for about `time`, in turns with both baselines and the streaming limit.
pub fn measure(crowd: &mut Crowd, dt: f64, time: Duration) -> Result<Costs> {
    let mut engine = |crowd: &mut Crowd| turn(|| crowd.step(dt).map(|()| crowd.len()));
    Yardsticks::new(crowd)?.against(crowd, |crowd| crowd, &mut engine, dt, time)
}

/// Nanoseconds for an agent's frame with no outputs, with deltas, and with deltas and poses, which are left on.
///
/// The plain kernel is timed whole, so this is the only way to see its parts.
pub fn cost_of_outputs(crowd: &mut Crowd, dt: f64, time: Duration) -> Result<[Estimate; 3]> {
    let with = |deltas, poses| {
        move |crowd: &mut Crowd| {
            crowd.set_options(crowd.options().deltas(deltas).poses(poses))?;
            turn(|| crowd.step(dt).map(|()| crowd.len()))
        }
    };
    interleave(crowd, time, [&mut with(false, false), &mut with(true, false), &mut with(true, true)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_moves_neither_the_estimate_nor_its_noise() {
        assert_eq!(Estimate::of(&[11.0, 900.0, 9.0, 10.0, 8.0]), Estimate { value: 10.0, noise: 0.1 });
        assert_eq!(Estimate::of(&[]), Estimate::default());
    }

    #[test]
    fn contenders_alternate_and_keep_their_own_timings() {
        let take = |name, cost| {
            move |order: &mut String| {
                order.push(name);
                Ok(cost)
            }
        };
        let mut order = String::new();
        let [a, b] = interleave(&mut order, Duration::ZERO, [&mut take('a', 1.0), &mut take('b', 2.0)]).unwrap();
        assert_eq!((order, a.value, b.value), ("ab".repeat(FEWEST_ROUNDS), 1.0, 2.0));
    }
}

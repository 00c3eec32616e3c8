//! How far the engine's rounding may take it from the reference, and which thresholds it may take it across.

use std::f64::consts::{PI, TAU};

use super::motion::wrapped;

/// What a few operations in `f32` lose, as a share of the value.
pub(super) const SINGLE: f64 = 4e-7;
/// The same in `f64`.
pub(super) const DOUBLE: f64 = 1e-15;

/// The error that a step may have gathered.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Slack {
    pub metres: f64,
    pub height: f64,
    /// Of the visible root above the agent.
    pub height_offset: f64,
    pub radians: f64,
    /// Of clip time.
    pub seconds: f64,
    /// A share of what is left of a transition, which the engine rounds to `f32` after every pass.
    pub decayed: f64,

    /// The rest are zero unless something magnifies rounding. These two are in strides, and in the lead clip's cycles.
    pub strides: f64,
    pub cycles: f64,
    /// Of each number of the pose, and of each that is left of a transition.
    pub pose: f64,
    pub inertia: f64,
    /// Of a fall's speed.
    pub fall: f64,
    /// The passes over steep ground, in each of which it may have hopped and landed with nothing to show but an event.
    pub hops: f64,
}

impl Slack {
    /// Adds the errors in another movement.
    pub(super) fn add_movement(&mut self, other: &Self) {
        self.metres += other.metres;
        self.height += other.height;
        self.radians += other.radians;
        self.cycles += other.cycles;
        self.hops += other.hops;
    }
}

/// A place where rounding decides: the how-manieth that an agent has come to in a run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Threshold {
    pub agent: u64,
    ordinal: usize,
}

/// The side to take at some thresholds. At the rest it is side 0, which exact arithmetic gives.
pub(super) type Sides = Vec<(Threshold, usize)>;

/// What one run of the reference makes of rounding.
///
/// A step's first run is exact, and nearly always agrees with the engine. If not, the later runs are *in doubt*: they
/// report the thresholds that they come near, take the sides that they are told to, and allow for magnified error.
#[derive(Default)]
pub(super) struct Rounding {
    /// The number of the agent that is being worked on.
    pub agent: u64,
    sides: Option<Sides>,
    /// Each threshold that was near, with how many sides it has.
    pub near: Vec<(Threshold, usize)>,
}

impl Rounding {
    pub(super) fn exact() -> Self {
        Self::default()
    }

    pub(super) fn taking(sides: Sides) -> Self {
        Self { sides: Some(sides), ..Self::default() }
    }

    pub(super) fn is_in_doubt(&self) -> bool {
        self.sides.is_some()
    }

    /// Reports a threshold with `count` sides, and gives the one to take.
    pub(super) fn side(&mut self, count: usize) -> usize {
        let Some(sides) = self.sides.as_ref().filter(|_| count > 1) else { return 0 };
        let earlier = self.near.iter().rfind(|(threshold, _)| threshold.agent == self.agent);
        let ordinal = earlier.map_or(0, |(threshold, _)| threshold.ordinal + 1);
        let threshold = Threshold { agent: self.agent, ordinal };
        self.near.push((threshold, count));
        sides.iter().find(|(other, _)| *other == threshold).map_or(0, |&(_, side)| side.min(count - 1))
    }

    /// Whether a margin that is known to within `error` is over zero.
    pub(super) fn is_positive(&mut self, margin: f64, error: f64) -> bool {
        (margin > 0.0) != (margin.abs() <= error && self.side(2) == 1)
    }

    /// A value, or either end of its `error`. One of those is across any threshold that lies so near.
    pub(super) fn either_end(&mut self, value: f64, error: f64) -> f64 {
        if error > 0.0 { [value, value - error, value + error][self.side(3)] } else { value }
    }

    /// The same turn, the shorter way. Within `error` of half a turn, that may be either.
    pub(super) fn wrapped(&mut self, angle: f64, error: f64) -> f64 {
        let angle = wrapped(angle);
        if PI - angle.abs() <= error && self.side(2) == 1 { angle - TAU.copysign(angle) } else { angle }
    }

    /// Does `work` whose inputs are each known only to within an error, by that share of which it is told to move them.
    ///
    /// Where moving one input gives an outcome that is not `on_the_same_side`, there is a threshold. This gives the
    /// outcome on the side to take and, in doubt, the outcomes of moving each input from there.
    pub(super) fn explore<const N: usize, T>(
        &mut self,
        work: impl Fn([f64; N]) -> T,
        on_the_same_side: impl Fn(&T, &T) -> bool,
    ) -> (T, Vec<T>) {
        let mut shares = [0.0; N];
        let mut outcome = work(shares);
        while self.is_in_doubt() {
            let mut neighbours = Vec::new();
            let mut beyond = Vec::<(usize, [f64; N])>::new();
            for input in 0..N {
                let is_moved = shares[input] != 0.0;
                for share in if is_moved { [shares[input] / 2.0, shares[input] / 16.0] } else { [-1.0, 1.0] } {
                    let mut moved = shares;
                    moved[input] = share;
                    let other = work(moved);
                    let known = beyond.iter().map(|&(index, _)| &neighbours[index]).chain([&outcome]);
                    if !known.into_iter().any(|known| on_the_same_side(known, &other)) {
                        beyond.push((neighbours.len(), moved));
                    }
                    neighbours.push(other);
                }
            }
            let Some(side) = self.side(1 + beyond.len()).checked_sub(1) else { return (outcome, neighbours) };
            outcome = neighbours.swap_remove(beyond[side].0);
            shares = beyond[side].1;
        }
        (outcome, Vec::new())
    }
}

/// Tells apart the ways through some work, by the turns that each took.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Route(u64);

impl Route {
    pub(super) fn take(&mut self, turn: usize) {
        self.0 = self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(turn as u64 + 1);
    }
}

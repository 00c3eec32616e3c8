//! Holding the engine to the reference.
//!
//! Nearly always the two agree within the error that rounding explains. Where they do not, the reference runs again
//! with its rounding shaken. If those runs spread as far as the engine strays, the step is *borderline*: it met a
//! threshold, or something that magnifies error. If they do not, the engine is wrong.

use super::fields::{Field, Name};
use super::motion::wrapped;
use super::rounding::Jitter;
use super::state::Agent;
use super::{Mismatch, Reference};

/// Enough to take both sides of several thresholds in one step, or to cross one in just one pass of ten.
/// The runs stop once they explain the step.
const SHAKEN_RUNS: u64 = 2048;

fn value_of(fields: &[Field], name: Name) -> f64 {
    fields.iter().find(|field| field.name == name).map_or(0.0, |field| field.value)
}

/// Each field of either list, as the first has it, with its value in the second.
pub(super) fn paired(first: &[Field], second: &[Field]) -> Vec<(Field, f64)> {
    if first.len() == second.len() && first.iter().zip(second).all(|(a, b)| a.name == b.name) {
        return first.iter().zip(second).map(|(&a, b)| (a, b.value)).collect();
    }
    let extra = second.iter().filter(|field| first.iter().all(|other| other.name != field.name));
    let extra = extra.map(|&field| (Field { value: 0.0, ..field }, field.value));
    first.iter().map(|&field| (field, value_of(second, field.name))).chain(extra).collect()
}

/// A field on which the engine and the reference differ.
struct Doubt {
    member: usize,
    expected: Field,
    actual: f64,
    /// The least and the most that shaken runs have differed from the first.
    spread: [f64; 2],
}

impl Doubt {
    fn stray(&self, value: f64) -> f64 {
        if self.expected.is_angle { wrapped(value - self.expected.value) } else { value - self.expected.value }
    }

    fn widen(&mut self, value: f64) {
        let difference = self.stray(value);
        self.spread = [self.spread[0].min(difference), self.spread[1].max(difference)];
    }

    /// A few runs only sample the spread, so it counts as reaching as far again on each side.
    fn is_explained(&self) -> bool {
        let [low, high] = self.spread;
        let reach = high - low + self.expected.tolerance;
        (low - reach..=high + reach).contains(&self.stray(self.actual))
    }
}

impl Reference {
    /// Compares agents with what `expect` works out for them, and says whether that was borderline.
    pub(super) fn judge(
        &self,
        actual: &[&Agent],
        expect: impl Fn(&mut Jitter) -> Vec<Agent>,
    ) -> Result<bool, Mismatch> {
        let mut doubts = Vec::new();
        for (member, (expected, actual)) in expect(&mut { Jitter::NONE }).iter().zip(actual).enumerate() {
            let (wanted, found) = (self.fields(expected, actual), self.fields(actual, actual));
            let all = paired(&wanted, &found).into_iter();
            let all = all.map(|(expected, actual)| Doubt { member, expected, actual, spread: [0.0; 2] });
            doubts.extend(all.filter(|doubt| !doubt.is_explained()));
        }
        if doubts.is_empty() {
            return Ok(false);
        }
        for run in 0..SHAKEN_RUNS {
            let shaken = expect(&mut Jitter::new(run));
            for doubts in doubts.chunk_by_mut(|a, b| a.member == b.member) {
                let fields = self.fields(&shaken[doubts[0].member], actual[doubts[0].member]);
                doubts.iter_mut().for_each(|doubt| doubt.widen(value_of(&fields, doubt.expected.name)));
            }
            doubts.retain(|doubt| !doubt.is_explained());
            if doubts.is_empty() {
                return Ok(true);
            }
        }
        let Doubt { member, expected, actual: value, .. } = &doubts[0];
        Err(Mismatch::new(actual[*member].number, expected.name, expected.value, value))
    }
}

//! Holding the engine to the reference.
//!
//! Nearly always the two agree within the error that rounding explains. Where they do not, the reference reports the
//! thresholds that it came near, and is run on each side of those. If one such outcome matches the engine's in every
//! field, the step is *borderline*. If none does, the engine is wrong.

use std::collections::{HashSet, VecDeque};

use super::fields::{Difference, Strictness};
use super::rounding::{Rounding, Sides};
use super::state::Agent;
use super::{Mismatch, Reference};

/// Enough for every pair of sides of the thresholds that a few agents meet. The runs stop at the first match.
const MOST_RUNS: usize = 4096;

impl Reference {
    /// Compares agents with what `expect` works out for them, and says whether that was borderline.
    ///
    /// `expect` is given copies of the agents `before`, made in `room`. The outcome that matched is left there.
    pub(super) fn judge(
        &self,
        before: &[&Agent],
        actual: &[Agent],
        room: &mut Vec<Agent>,
        expect: impl Fn(&mut [Agent], &mut Rounding),
    ) -> Result<bool, Mismatch> {
        let expected = super::first_of(room, before.len());
        // Gives the first difference, with its agent's number, and how many fields matched in all the agents.
        let mut run = |rounding: &mut Rounding| {
            expected.iter_mut().zip(before).for_each(|(agent, before)| agent.copy_state(before));
            expect(expected, rounding);
            let mut first: Option<(u64, Difference)> = None;
            let mut matched = 0;
            for (expected, actual) in expected.iter().zip(actual) {
                let result = self.compare(expected, actual, Strictness::Rounded, &mut matched);
                first = first.or(result.err().map(|difference| (actual.number, difference)));
            }
            (first, matched)
        };
        let (Some(mut nearest), mut most_matched) = run(&mut Rounding::exact()) else { return Ok(false) };

        let mut untried = VecDeque::from([Sides::new()]);
        let mut seen = HashSet::new();
        for _ in 0..MOST_RUNS {
            let Some(sides) = untried.pop_front() else { break };
            let mut rounding = Rounding::taking(sides.clone());
            let (Some(difference), matched) = run(&mut rounding) else { return Ok(true) };
            // Sides that explain more of the step than any before are followed up first.
            let is_nearer = matched > most_matched;
            if is_nearer {
                (nearest, most_matched) = (difference, matched);
            } else if untried.len() > MOST_RUNS {
                continue;
            }
            let open = rounding.near.iter().filter(|(threshold, _)| sides.iter().all(|(taken, _)| taken != threshold));
            for choice in open.flat_map(|&(threshold, count)| (1..count).map(move |side| (threshold, side))) {
                let mut more = [&sides[..], &[choice]].concat();
                more.sort_unstable();
                match seen.insert(more.clone()) {
                    _ if is_nearer => untried.push_front(more),
                    true => untried.push_back(more),
                    false => {}
                }
            }
        }
        Err(nearest.1.of(nearest.0))
    }
}

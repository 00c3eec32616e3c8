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
        let (Some(difference), matched) = run(&mut Rounding::exact()) else { return Ok(false) };

        // A large family meets too many thresholds to combine, so those of the agent that differs are tried first.
        let mut nearest = Nearest { difference, matched };
        let is_explained = (before.len() > 1 && search(&mut run, &mut { nearest }, Scope::OwnThresholds))
            || search(&mut run, &mut nearest, Scope::AllThresholds);
        let (number, difference) = nearest.difference;
        if is_explained { Ok(true) } else { Err(difference.of(number)) }
    }
}

/// The first difference of a run, with its agent's number, and how many fields matched.
type Outcome = (Option<(u64, Difference)>, usize);

/// The run that has explained the most.
#[derive(Clone, Copy)]
struct Nearest {
    difference: (u64, Difference),
    matched: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    OwnThresholds,
    AllThresholds,
}

/// Tries the sides of thresholds, singly and then together, and says whether an outcome matched.
fn search(run: &mut impl FnMut(&mut Rounding) -> Outcome, nearest: &mut Nearest, scope: Scope) -> bool {
    let mut untried = VecDeque::from([Sides::new()]);
    let mut seen = HashSet::new();
    for _ in 0..MOST_RUNS {
        let Some(sides) = untried.pop_front() else { break };
        let mut rounding = Rounding::taking(sides.clone());
        let (Some(difference), matched) = run(&mut rounding) else { return true };
        // Sides that explain more of the step than any before are followed up first.
        let is_nearer = matched > nearest.matched;
        if is_nearer {
            *nearest = Nearest { difference, matched };
        } else if untried.len() > MOST_RUNS {
            continue;
        }
        let open = rounding.near.iter().filter(|(threshold, _)| {
            let is_in_scope = scope == Scope::AllThresholds || threshold.agent == difference.0;
            is_in_scope && sides.iter().all(|(taken, _)| taken != threshold)
        });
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
    false
}

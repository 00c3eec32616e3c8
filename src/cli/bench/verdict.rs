//! The arithmetic by which a comparison passes, fails or stays undecided.

use serde::Serialize;

/// Without `--strict`, a slowdown counts once it is this many times the two runs' noise.
const CERTAINTY: f64 = 3.0;
/// The most slowdown that is then put down to noise, so that a busy machine cannot hide everything.
const MOST_NOISE: f64 = 1.0;
/// The most slowdown that is put down to the machine, when the yardsticks have slowed too.
const MOST_DRIFT: f64 = 1.5;
/// Two standard errors of the median of n normal samples, in units of half their interquartile range over √n.
const TWO_ERRORS: f64 = 3.7;
/// The growth that is allowed in p99, which scatters far more than a median does.
const TAIL_TOLERANCE: f64 = 1.0;
/// The growth that is allowed in memory, which has no noise.
const MEMORY_TOLERANCE: f64 = 0.01;

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    Passed,
    Undecided,
    Failed,
}

/// A case's speed now, against its saved speed.
pub(super) struct Speed {
    /// The time now over the saved time.
    pub ratio: f64,
    /// Of each run.
    pub noise: [f64; 2],
    pub rounds: [usize; 2],
    /// The same ratio for the per-entity loop and for the streaming limit.
    pub yardsticks: [f64; 2],
}

impl Speed {
    /// The change in the machine's times that both yardsticks show, and the most slowing that either does.
    ///
    /// The first may be under one: a machine that has become faster would otherwise hide a regression.
    fn drift(&self) -> [f64; 2] {
        let [a, b] = self.yardsticks.map(|ratio| ratio.clamp(1.0 / MOST_DRIFT, MOST_DRIFT));
        [1.0_f64.max(a.min(b)).min(a.max(b)), a.max(b).max(1.0)]
    }

    /// The share by which `ratio` may be out. It falls as more rounds are timed.
    pub(super) fn error(&self) -> f64 {
        let variance = |run: usize| self.noise[run] * self.noise[run] / self.rounds[run].max(1) as f64;
        TWO_ERRORS * (variance(0) + variance(1)).sqrt()
    }

    /// Passes whatever noise and drift could account for. Gives the slowdown at which it would fail, too.
    pub(super) fn leniently(&self, tolerance: f64) -> (Verdict, f64) {
        let [before, now] = self.noise;
        let noise = (CERTAINTY * (before * before + now * now).sqrt()).min(MOST_NOISE);
        let [_, most_drift] = self.drift();
        let limit = (1.0 + tolerance.max(noise)) * most_drift;
        (if self.ratio > limit { Verdict::Failed } else { Verdict::Passed }, limit - 1.0)
    }

    /// Passes or fails only if noise and drift could not account for that. Gives the slowdown at which it would fail, too.
    pub(super) fn strictly(&self, tolerance: f64) -> (Verdict, f64) {
        let [agreed_drift, most_drift] = self.drift();
        let passes_up_to = (1.0 + tolerance) * agreed_drift / (1.0 + self.error());
        let fails_above = (1.0 + tolerance) * most_drift * (1.0 + self.error());
        let verdict = match self.ratio {
            ratio if ratio <= passes_up_to => Verdict::Passed,
            ratio if ratio > fails_above => Verdict::Failed,
            _ => Verdict::Undecided,
        };
        (verdict, fails_above - 1.0)
    }

    /// Judges p99 over the saved p99, as it was `timed` and as it was once the slowest frames had been `replayed`.
    pub(super) fn tail(&self, timed: f64, replayed: f64, tolerance: f64) -> Verdict {
        let [agreed_drift, most_drift] = self.drift();
        let limit = 1.0 + tolerance.max(TAIL_TOLERANCE);
        match () {
            () if timed <= limit * agreed_drift => Verdict::Passed,
            () if replayed > limit * most_drift => Verdict::Failed,
            () => Verdict::Undecided,
        }
    }
}

/// Judges memory over the saved memory.
pub(super) fn memory(ratio: f64) -> Verdict {
    if ratio > 1.0 + MEMORY_TOLERANCE { Verdict::Failed } else { Verdict::Passed }
}

#[cfg(test)]
mod tests {
    use super::Verdict::{Failed, Passed, Undecided};
    use super::*;

    fn speed(ratio: f64, noise: [f64; 2], rounds: usize, yardsticks: [f64; 2]) -> Speed {
        Speed { ratio, noise, rounds: [rounds; 2], yardsticks }
    }

    #[test]
    fn noise_and_a_slower_machine_widen_the_lenient_allowance() {
        let percent = |noise, drift| (speed(1.0, noise, 9, [drift, 0.5]).leniently(0.1).1 * 100.0).round();
        assert_eq!(percent([0.01, 0.01], 1.0), 10.0);
        assert_eq!(percent([0.06, 0.08], 1.0), 30.0);
        assert_eq!(percent([3.0, 4.0], 1.0), 100.0);
        assert_eq!(percent([0.0, 0.0], 1.2), 32.0);
        assert_eq!(percent([0.0, 0.0], 0.5), 10.0);
        assert_eq!(percent([0.0, 0.0], 10.0), 65.0);
    }

    #[test]
    fn noise_never_lets_a_slowdown_of_three_tenths_pass_and_more_rounds_settle_it() {
        let verdict = |ratio, noise, rounds| speed(ratio, [noise; 2], rounds, [1.0; 2]).strictly(0.1).0;
        assert_eq!(speed(1.3, [0.15; 2], 9, [1.0; 2]).leniently(0.1).0, Passed);
        assert_eq!([0.0, 0.05, 0.15, 5.0].map(|noise| verdict(1.3, noise, 9)), [Failed, Failed, Undecided, Undecided]);
        assert_eq!([9, 100].map(|rounds| verdict(1.3, 0.15, rounds)), [Undecided, Failed]);
        assert_eq!([9, 100].map(|rounds| verdict(1.0, 0.15, rounds)), [Undecided, Passed]);
    }

    #[test]
    fn a_slowdown_is_put_down_to_the_machine_only_if_both_yardsticks_show_it() {
        let verdict = |yardsticks| speed(1.3, [0.0; 2], 9, yardsticks).strictly(0.1).0;
        assert_eq!([[1.0, 1.0], [1.0, 1.3], [1.3, 1.3]].map(verdict), [Failed, Undecided, Passed]);
    }

    #[test]
    fn a_faster_machine_does_not_hide_a_slowdown() {
        let verdict = |ratio, yardsticks| speed(ratio, [0.0; 2], 9, yardsticks).strictly(0.1).0;
        assert_eq!([0.8, 0.8 * 1.3].map(|ratio| verdict(ratio, [0.7, 0.8])), [Passed, Undecided]);
        assert_eq!(verdict(1.0, [0.7, 1.0]), Passed);
    }

    #[test]
    fn a_longer_tail_fails_only_if_a_replay_has_it_too() {
        let tail = |[timed, replayed]: [f64; 2]| speed(1.0, [0.0; 2], 9, [1.0; 2]).tail(timed, replayed, 0.1);
        assert_eq!([[1.9, 1.9], [10.0, 1.0], [10.0, 10.0]].map(tail), [Passed, Undecided, Failed]);
    }
}

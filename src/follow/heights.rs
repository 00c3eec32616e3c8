//! Telling what a file's heights are of.

use std::ops::RangeInclusive;

use super::Heights;
use super::filter::quantile;
use super::read::Sample;

/// The metres above the floor at which people are tracked, from the hips to a tall head.
pub(super) const TRACKED: RangeInclusive<f64> = 0.8..=2.3;
const USUAL_STATURE: f64 = 1.7;
/// A head that keeps within this many metres only bobs and ducks.
pub(super) const BOBBING: f64 = 0.35;

/// Makes every height that of the floor, and says what they were taken to be of.
pub(super) fn settle(people: &mut [Vec<Sample>], stated: Option<Heights>) -> Heights {
    // A tracker writes a height of zero where it has none.
    let band = |samples: &Vec<Sample>| {
        let heights = || samples.iter().step_by(samples.len() / 200 + 1).map(|sample| sample.position[1]);
        [0.05, 0.95].map(|share| quantile(heights().filter(|&height| height != 0.0).collect(), share).unwrap_or(0.0))
    };
    let bands: Vec<_> = people.iter().map(band).collect();
    let lows = || bands.iter().map(|[low, _]| *low).filter(|&low| low != 0.0);
    let samples = || people.iter().flatten();
    let has_few_zeros = 4 * samples().filter(|sample| sample.position[1] == 0.0).count() < samples().count();
    let is_tracked = has_few_zeros && quantile(lows().collect(), 0.05).is_some_and(|lowest| TRACKED.contains(&lowest));
    let heights = stated.unwrap_or(if is_tracked { Heights::Head } else { Heights::Floor });
    let usual = quantile(lows().filter(|low| TRACKED.contains(low)).collect(), 0.5).unwrap_or(USUAL_STATURE);
    for (samples, &[low, high]) in people.iter_mut().zip(&bands) {
        // Someone who is never on the lowest floor is taken to be of the usual stature.
        let stature = if low <= *TRACKED.end() { low } else { usual };
        for sample in samples {
            sample.position[1] = match heights {
                Heights::Floor => sample.position[1],
                Heights::Head if high - low < BOBBING => low - stature,
                Heights::Head => sample.position[1].max(low) - stature,
                Heights::Ignore => 0.0,
            };
        }
    }
    heights
}

//! Noticing that rows with no header are not `id frame x y`.

use std::collections::HashMap;

use glam::DVec2;

use crate::error::{Error, Result};
use crate::follow::filter::quantile;

const ROWS_LOOKED_AT: usize = 50_000;

/// Refuses rows that make better sense in another order. The ETH and UCY data sets put the frame first.
pub(super) fn check(text: &str, has_comments: bool) -> Result<()> {
    let numbers = |line: &str| line.split_whitespace().map_while(|word| word.parse().ok()).collect::<Vec<f64>>();
    let rows = text.lines().map(numbers).filter(|row| row.len() >= 4 && row.iter().all(|value| value.is_finite()));
    let rows: Vec<_> = rows.take(ROWS_LOOKED_AT).collect();
    let is_constant = |place: usize| rows.windows(2).all(|pair| pair[0].get(place) == pair[1].get(place));
    // ETH's eight columns have a height of zero before y, and then a velocity.
    let has_height_first = !has_comments && rows.first().is_some_and(|row| row.len() == 8 && row[3] == 0.0);
    let y = if has_height_first && is_constant(3) && !is_constant(4) { 4 } else { 3 };

    let (as_read, swapped) = (steps(&rows, 0, y), steps(&rows, 1, y));
    let has_paths = 2 * swapped.len() >= as_read.len();
    let is_swapped = match (quantile(as_read, 0.5), quantile(swapped, 0.5)) {
        (Some(as_read), Some(swapped)) => has_paths && swapped < 0.5 * as_read,
        (None, swapped) => swapped.is_some(),
        (_, None) => false,
    };
    let cause = match (is_swapped, y) {
        (true, _) => "the first column looks like the frame, and the second like the id",
        (false, 4) => "the fourth column looks like a height, and the fifth like y",
        (false, _) => return Ok(()),
    };
    let first = if is_swapped { "frame,id" } else { "id,frame" };
    let rest = if y == 4 { "x,-,y" } else { "x,y" };
    Err(Error::data(cause).with_help(format!("give --columns {first},{rest}, or --columns id,frame,x,y if it is not")))
}

/// How far each row is from the one before it that has the same value in column `id`.
fn steps(rows: &[Vec<f64>], id: usize, y: usize) -> Vec<f64> {
    let mut last = HashMap::new();
    let step = |row: &Vec<f64>| {
        let place = DVec2::new(row[2], *row.get(y)?);
        last.insert(row[id].to_bits(), place).map(|before| before.distance(place))
    };
    rows.iter().filter_map(step).collect()
}

//! Terrain thinned for drawing.

use crate::world::Terrain;

/// A grid of heights, each standing for the square of side `cell` around it.
pub(super) struct Relief {
    /// The x and z of the first height.
    pub origin: [f64; 2],
    pub cell: f64,
    pub columns: usize,
    /// Row after row, from 0 at the lowest to 255 at the highest.
    pub levels: Vec<u8>,
    pub lowest: f64,
    pub highest: f64,
}

impl Relief {
    /// The part of `terrain` that lies within `bounds`, in at most `most` heights a side. Flat ground has none.
    pub(super) fn new(terrain: &Terrain, [low, high]: [[f64; 2]; 2], most: usize) -> Option<Self> {
        let cell = (high[0] - low[0]).max(high[1] - low[1]) / most as f64;
        let [columns, rows] = [0, 1].map(|axis| (((high[axis] - low[axis]) / cell).ceil() as usize).clamp(1, most));
        let origin = low.map(|edge| edge + cell / 2.0);
        let at =
            |index: usize| [origin[0] + (index % columns) as f64 * cell, origin[1] + (index / columns) as f64 * cell];
        let heights: Vec<f64> = (0..columns * rows).map(at).map(|[x, z]| terrain.height(x, z)).collect();
        let lowest = heights.iter().copied().fold(f64::INFINITY, f64::min);
        let highest = heights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let levels = heights.iter().map(|height| (255.0 * (height - lowest) / (highest - lowest)) as u8).collect();
        (highest - lowest > 1e-3).then_some(Self { origin, cell, columns, levels, lowest, highest })
    }
}

//! Bringing figures that were exported in a wrong unit to a person's size.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use crate::cli::clip_files::{ClipFile, Inputs};
use crate::cli::console;
use crate::error::Result;
use crate::import::{Budget, Importer};

/// In metres.
const PLAUSIBLE: RangeInclusive<f64> = 0.25..=5.0;
const PERSON: f64 = 1.75;

/// Reads each such file again in the unit that makes its figure a person's height. Files of one skeleton share a unit.
pub(super) fn resize_figures(inputs: &mut Inputs) -> Result<()> {
    let mut units = HashMap::new();
    for file in &mut inputs.files {
        let sources =
            file.origins.iter().filter(|origin| origin.animation.is_some()).map(|origin| &origin.track.source);
        let sizes = sources.filter(|source| source.feet.is_some());
        let sizes = sizes.filter_map(|source| Some((source.figure_height?, source.metres_per_unit)));
        let tallest = sizes.max_by(|a, b| a.0.total_cmp(&b.0));
        let Some((height, unit)) = tallest.filter(|(height, _)| *height > 0.0 && !PLAUSIBLE.contains(height)) else {
            continue;
        };
        let joints: Vec<_> = file.skeleton.outline().map(|(.., name)| name.to_owned()).collect();
        let unit = *units.entry((joints, unit.to_bits())).or_insert(unit * PERSON / height);
        let path = file.path.display();
        console::warn(format_args!("{path}: the figure is {height:.2} m tall, so its unit is taken as {unit:.3e} m"));
        read_again(file, unit)?;
    }
    Ok(())
}

fn read_again(file: &mut ClipFile, unit: f64) -> Result<()> {
    let settings = file.origins[0].settings.clone().unit(unit);
    let budget = Budget::default();
    let allowance = &mut budget.allowance();
    let imported = Importer::new().import(&file.path, &settings, allowance)?;
    for ((named, origin), clip) in imported.tracks.into_iter().zip(&mut file.origins).zip(&mut file.clips) {
        *clip = allowance.bake(&named.track, clip.name(), &settings).map_err(|error| error.at(file.path.display()))?;
        origin.track = named.track;
        origin.settings = settings.clone();
    }
    Ok(())
}

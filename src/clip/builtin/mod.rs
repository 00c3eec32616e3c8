//! The clips that are compiled into the library.

mod figure;
mod generator;
mod steps;

use super::{Clip, ClipSettings, Playback, RootTrack};
use crate::error::Result;

/// Every built-in clip: the loops first, then the one-shots.
pub(crate) fn builtin(with_figure: bool) -> Result<Vec<Clip>> {
    let bake = |made: &generator::Track| {
        let mut track = track(made)?;
        if with_figure {
            figure::add(&mut track, made.name)?;
        }
        track.bake(made.name, &ClipSettings::new())
    };
    generator::tracks().iter().map(bake).collect()
}

fn track(made: &generator::Track) -> Result<RootTrack> {
    let key =
        |&[time, x, y, z, yaw, pitch, roll]: &[f64; 7]| (time, [x, y, z], [yaw, pitch, roll].map(f64::to_radians));
    let mut track = RootTrack::from_angles(made.rows.iter().map(key))?;
    track.source.playback = if made.loops { Playback::Loop } else { Playback::Once };
    made.markers.iter().try_fold(track, |track, &(name, time)| track.with_marker(name, time))
}

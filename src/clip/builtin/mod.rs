//! The clips that are compiled into the library.

mod generator;

use super::{Clip, ClipSettings, Playback, RootTrack};
use crate::error::Result;

/// Every built-in clip: the loops first, then the one-shots.
pub(crate) fn builtin() -> Result<Vec<Clip>> {
    generator::tracks().iter().map(|made| track(made)?.bake(made.name, &ClipSettings::new())).collect()
}

fn track(made: &generator::Track) -> Result<RootTrack> {
    let key =
        |&[time, x, y, z, yaw, pitch, roll]: &[f64; 7]| (time, [x, y, z], [yaw, pitch, roll].map(f64::to_radians));
    let mut track = RootTrack::from_angles(made.rows.iter().map(key))?;
    track.source.playback = if made.loops { Playback::Loop } else { Playback::Once };
    made.markers.iter().try_fold(track, |track, &(name, time)| track.with_marker(name, time))
}

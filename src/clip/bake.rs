//! The order in which settings turn a root track into a clip.

use std::sync::Arc;

use super::cycle::{best_cycle, mend_footfalls};
use super::feet::Footwork;
use super::footing::Footing;
use super::resample::resample;
use super::split::Split;
use super::take::Take;
use super::track::in_bounds;
use super::yaw::Yaw;
use super::{BakedKey, Clip, ClipRange, ClipSettings, ClipSource, Marker, MotionSource, Playback, RootTrack};
use crate::error::{Error, Result};

/// Past this many metres, a bank's fixed-point motion keys are coarser than 1 mm.
const FARTHEST_MOTION: f64 = 250_000.0;
/// The same for its poses, which are in single precision.
const FARTHEST_POSE: f64 = 8192.0;
const SHORTEST_CLIP: f64 = 1e-6;

impl RootTrack {
    /// Splits the track into motion and grounded pose, on evenly spaced keys.
    ///
    /// Settings apply in this order: speed, unit, up, forward, range, mirror, lateral and yaw, distance and turn,
    /// close_loop, root_lock. The same track and settings give the same bits on every platform.
    ///
    /// # Errors
    /// If a setting is out of range or does not suit the track: a `range` past its end, a `distance` for a clip that
    /// does not travel, travel from the feet of a track that has none.
    pub fn bake(&self, name: impl Into<String>, settings: &ClipSettings) -> Result<Clip> {
        let name = name.into();
        let baked = settings.validate().and_then(|()| self.retimed(settings.speed).bake_as(&name, settings));
        baked.map_err(|error| error.at(format_args!("clip `{}`", name.escape_debug())))
    }

    fn bake_as(&self, name: &str, settings: &ClipSettings) -> Result<Clip> {
        let mut warnings = self.source.warnings.clone();
        let mut take = Take::new(self, settings);
        if take.origin > self.times[0] {
            warnings.push("dropped the T-pose that opens the take; keep_rest_frame keeps it".into());
        }
        let playback = settings.playback.unwrap_or(self.source.playback);
        let footwork = self.source.feet.as_ref().and_then(|feet| Footwork::new(feet, &take, self.source.figure_height));
        let mut markers = self.markers_of(&take, footwork.as_ref(), playback == Playback::Loop);
        let yaw = Yaw::new(&take)?;
        let range = match settings.range {
            None => (0.0, take.duration()),
            Some(ClipRange::Seconds(from, to)) => within(&take, from, to)?,
            Some(ClipRange::Cycle) => best_cycle(&take, &yaw, footwork.as_ref(), &markers, &mut warnings)?,
        };
        if matches!(settings.range, Some(ClipRange::Cycle)) {
            mend_footfalls(&mut markers, range);
        }
        let duration = range.1 - range.0;
        if duration < SHORTEST_CLIP && take.times.len() > 1 {
            return Err(Error::argument(format!("the clip lasts {duration:e} s, under the limit of a microsecond"))
                .with_help("check that its times are in seconds; a still pose needs only one key"));
        }
        match (settings.motion, &footwork) {
            (MotionSource::Feet, Some(footwork)) => take.displace(&footwork.times, &footwork.travel()),
            (MotionSource::Feet, None) if self.source.feet.is_none() => return Err(no_feet()),
            (MotionSource::Feet, None) => warnings.push("the feet have too few frames to give any travel".into()),
            _ => {}
        }
        let split = Split::new((&take, &yaw), &self.source, settings, range, &mut warnings)?;
        let mut corners = [&yaw.times[..], &take.times].concat();
        corners.sort_by(f64::total_cmp);
        corners.dedup();
        let mut keys = resample(&split, &take.times, &corners, &mut warnings)?;
        check_reach(&keys, &mut warnings)?;
        let unextracted = split.lock(&mut keys);
        let markers = place_markers(markers, range, playback, settings)?;
        let footing = footwork.map(|footwork| Footing::new(&footwork, &Take::new(self, settings), &split, &keys));
        let joints = self.source.joints.as_ref().map(|joints| joints.bake(&split, &keys, footing.as_ref()));
        Ok(Clip {
            joints: joints.transpose()?.map(Arc::new),
            footing,
            name: name.into(),
            playback,
            duration,
            keys,
            unextracted,
            markers,
            root: self.source.root.clone(),
            metres_per_unit: take.metres_per_unit,
            warnings,
            source: Some(ClipSource {
                start: (take.origin + range.0) * settings.speed,
                speed: settings.speed,
                range: range.into(),
                mirrored: settings.mirror,
                ..self.source.animation.clone()
            }),
        })
    }

    /// The track's own markers on the take's clock, with footfalls from its feet if it marks none itself.
    fn markers_of(&self, take: &Take, footwork: Option<&Footwork>, loops: bool) -> Vec<Marker> {
        let shifted = |marker: &Marker| Marker { name: marker.name.clone(), time: marker.time - take.origin };
        let mut markers: Vec<Marker> = self.markers.iter().map(shifted).collect();
        if let Some(footwork) = footwork.filter(|_| !markers.iter().any(Marker::is_footfall)) {
            markers.extend(footwork.footfalls(take, loops));
        }
        markers.sort_by(|a, b| a.time.total_cmp(&b.time));
        markers
    }
}

fn no_feet() -> Error {
    Error::argument("travel cannot come from the feet, since no left and right foot were found")
        .with_help("it needs a skeleton with two legs; otherwise give the clip a velocity")
}

fn within(take: &Take, from: f64, to: f64) -> Result<(f64, f64)> {
    // A duration copied from a report has been rounded.
    const SLACK: f64 = 1e-3;
    let duration = take.duration();
    if to > duration + SLACK || from >= duration {
        return Err(Error::argument(format!("range runs from {from} to {to} s, but the take lasts {duration:.3} s"))
            .with_help("times count from the take's first key"));
    }
    Ok((from, to.min(duration)))
}

fn check_reach(keys: &[BakedKey], warnings: &mut Vec<String>) -> Result<()> {
    let mut too_far = 0_f64;
    for key in keys {
        let [x, y, z] = key.pose_position;
        let lengths = [key.x, key.z, key.rise, x, y, z, key.flying_height];
        in_bounds("a baked position", &lengths)?;
        in_bounds("a baked rotation", &key.pose_rotation)?;
        for (part, length) in lengths.map(f64::abs).into_iter().enumerate() {
            if length > if part < 3 { FARTHEST_MOTION } else { FARTHEST_POSE } {
                too_far = too_far.max(length);
            }
        }
    }
    if too_far > 0.0 {
        warnings.push(format!(
            "the clip travels {too_far:.0} m, so far that its keys cannot hold 1 mm; check its unit, or cut it with range"
        ));
    }
    Ok(())
}

/// Cuts the take's markers to the range, mirrors them, and adds those of the settings.
fn place_markers(
    mut markers: Vec<Marker>,
    (from, to): (f64, f64),
    playback: Playback,
    settings: &ClipSettings,
) -> Result<Vec<Marker>> {
    const SAME_TIME: f64 = 1e-6;
    let duration = to - from;
    let replaced = settings.markers.iter().any(Marker::is_footfall);
    markers.retain(|marker| (from - SAME_TIME..=to + SAME_TIME).contains(&marker.time));
    markers.retain(|marker| !(replaced && marker.is_footfall()));
    for marker in &mut markers {
        marker.time -= from;
        match marker.name.as_str() {
            "left" if settings.mirror => marker.name = "right".into(),
            "right" if settings.mirror => marker.name = "left".into(),
            _ => {}
        }
    }
    for marker in &settings.markers {
        marker.validate(0.0, duration)?;
        markers.push(marker.clone());
    }
    for marker in &mut markers {
        // A loop's end is its start, and what happens there happens once.
        let at_start = marker.time < SAME_TIME || (playback == Playback::Loop && marker.time > duration - SAME_TIME);
        marker.time = if at_start { 0.0 } else { marker.time.min(duration) };
    }
    markers.sort_by(|a, b| a.time.total_cmp(&b.time).then_with(|| a.name.cmp(&b.name)));
    markers.dedup();
    Ok(markers)
}

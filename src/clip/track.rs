//! A root joint's movement as it was authored.

use std::borrow::Cow;

use super::joints::JointTake;
use super::{ClipSource, Forward, Marker, Playback, Up};
use crate::error::{Error, Result};

/// The most keys that a track or a clip may have.
pub(crate) const MAX_KEYS: usize = 1_000_000;
/// No position, time or angle may be larger: past this, sums overflow the bank's single-precision keys.
pub(crate) const MAX_MAGNITUDE: f64 = 1e12;

/// A root joint's transform over time, in its file's world, before it is split into motion and grounded pose.
///
/// Positions run linearly between keys. So do angles given as angles; quaternions turn the shorter way at an even rate.
///
/// ```
/// use rootstep::{ClipSettings, RootTrack};
///
/// let track = RootTrack::from_angles([(0.0, [0.0, 0.9, 0.0], [0.0; 3]), (1.0, [0.0, 0.9, 1.4], [0.0; 3])])?;
/// let clip = track.with_marker("left", 0.25)?.bake("walk", &ClipSettings::new())?;
/// assert_eq!(clip.travel(), [0.0, 0.0, 1.4]);
/// # Ok::<(), rootstep::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct RootTrack {
    /// At least one; strictly increasing, from any start.
    pub(crate) times: Vec<f64>,
    pub(crate) positions: Vec<[f64; 3]>,
    pub(crate) rotations: Rotations,
    /// On the same clock as `times`.
    pub(crate) markers: Vec<Marker>,
    pub(crate) source: Source,
}

/// One rotation for each key.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Rotations {
    /// Unit quaternions (x, y, z, w).
    Quaternions(Vec<[f64; 4]>),
    /// Cumulative yaw, pitch and roll in radians, composed as Ry·Rx·Rz.
    Angles(Vec<[f64; 3]>),
}

/// What an importer knows beyond the root's keys. Every field may be left at its default.
///
/// An importer resolves `root`, `animation`, `unit` and `up`, sets `converted`, and hands over everything in world
/// space, in metres with Y up. It samples curved channels finely enough that straight lines between its keys will do,
/// and drops no frame. [`RootTrack::bake`] applies every other setting, and `unit` and `up` if `converted` is false.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Source {
    /// Whether `unit` and `up` have been applied already.
    pub converted: bool,
    /// The root joint's name or path; empty for a track with no skeleton.
    pub root: String,
    /// The factor that was applied, for reports only.
    pub metres_per_unit: f64,
    /// The root's world position in the rest pose. Without one, the first key's height over the origin stands in.
    pub rest_position: Option<[f64; 3]>,
    /// The root's world rotation in the rest pose (x, y, z, w). Yaw is the twist of rotation · rest⁻¹.
    pub rest_rotation: [f64; 4],
    /// The root joint's own scale in the first frame, which multiplies travel when `normalize_scale` is false.
    pub first_scale: [f64; 3],
    /// If the take opens with a T-pose: the time of the first real frame, on the keys' clock. Baking drops what is before.
    pub rest_frame_until: Option<f64>,
    /// The skeleton's feet, if it has any.
    pub feet: Option<Feet>,
    /// The whole skeleton, if it is to be kept.
    pub joints: Option<JointTake>,
    /// How tall the posed figure is, in metres.
    pub figure_height: Option<f64>,
    /// How the figure stands, if not along the axis that was taken as up.
    pub other_up: Option<OtherUp>,
    /// The way that the figure is built facing, if its legs and feet show it.
    pub built_facing: Option<Forward>,
    /// The hips, if they are a joint below the root.
    pub hips: Option<Hips>,
    /// Whether a clip starts where the file has it, and not at the origin facing +Z. Only for a clip with no motion.
    pub keeps_start: bool,
    /// What the file asks for; the settings override it.
    pub playback: Playback,
    /// The file and the animation. Baking adds which part of it the clip is.
    pub animation: ClipSource,
    /// Copied into the clip.
    pub warnings: Vec<String>,
}

/// A figure that does not stand upright.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct OtherUp {
    /// The setting that would stand it up.
    pub axis: Up,
    /// If false, it lies on its side, its back or its face.
    pub is_upside_down: bool,
}

impl OtherUp {
    pub(crate) fn describe(self) -> String {
        let posture = if self.is_upside_down { "is upside down" } else { "lies 90° from upright" };
        format!("the figure {posture}, as if {} were up", self.axis.to_string().to_uppercase())
    }
}

/// World positions of both feet, one of each for every time.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Feet {
    /// Strictly increasing, on the keys' clock; 30 or more a second serve best.
    pub times: Vec<f64>,
    /// The ankles.
    pub left: Vec<[f64; 3]>,
    pub right: Vec<[f64; 3]>,
    /// The toes or balls of the feet, left then right, if the skeleton has them.
    pub toes: Option<[Vec<[f64; 3]>; 2]>,
    /// The wrists, likewise.
    pub hands: Option<[Vec<[f64; 3]>; 2]>,
}

/// What the hips do, from first frame to last, on top of the root's own movement.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Hips {
    pub name: String,
    /// Net horizontal metres, in the root's frame.
    pub distance: f64,
    /// Net radians about +Y.
    pub yaw: f64,
}

impl Default for Source {
    fn default() -> Self {
        Self {
            converted: false,
            root: String::new(),
            metres_per_unit: 1.0,
            rest_position: None,
            rest_rotation: [0.0, 0.0, 0.0, 1.0],
            first_scale: [1.0; 3],
            rest_frame_until: None,
            feet: None,
            joints: None,
            figure_height: None,
            other_up: None,
            built_facing: None,
            hips: None,
            keeps_start: false,
            playback: Playback::Loop,
            animation: ClipSource::default(),
            warnings: Vec::new(),
        }
    }
}

impl RootTrack {
    /// Builds a track from keys of time, position and quaternion (x, y, z, w), which need not be normalised.
    ///
    /// # Errors
    /// If there are no keys or more than a million, a number is not finite, time does not increase, or a quaternion is zero.
    pub fn from_quaternions(keys: impl IntoIterator<Item = (f64, [f64; 3], [f64; 4])>) -> Result<Self> {
        let (times, positions, mut rotations) = columns(keys)?;
        for (index, rotation) in rotations.iter_mut().enumerate() {
            let length = rotation.iter().map(|part| part * part).sum::<f64>().sqrt();
            if length < 1e-9 {
                let error = Error::argument("the quaternion is zero").with_help("no rotation is written 0, 0, 0, 1");
                return Err(error.at(format_args!("key {}", index + 1)));
            }
            *rotation = rotation.map(|part| part / length);
        }
        Ok(Self::of(times, positions, Rotations::Quaternions(rotations)))
    }

    /// Builds a track from keys of time, position and `[yaw, pitch, roll]` in radians, composed as Ry·Rx·Rz.
    ///
    /// The angles are cumulative, so two keys may be any number of turns apart.
    ///
    /// # Errors
    /// If there are no keys or more than a million, a number is not finite, or time does not increase.
    pub fn from_angles(keys: impl IntoIterator<Item = (f64, [f64; 3], [f64; 3])>) -> Result<Self> {
        let (times, positions, angles) = columns(keys)?;
        Ok(Self::of(times, positions, Rotations::Angles(angles)))
    }

    /// Builds a track that leaves the origin at a constant velocity, without turning.
    ///
    /// # Errors
    /// If a number is not finite, or `duration` is not above zero.
    pub fn from_velocity(velocity: [f64; 3], duration: f64) -> Result<Self> {
        if !(duration > 0.0 && duration.is_finite()) {
            return Err(Error::argument(format!("duration is {duration}, but must be a number of seconds above zero")));
        }
        in_bounds("velocity", &velocity)?;
        Self::from_angles([(0.0, [0.0; 3], [0.0; 3]), (duration, velocity.map(|speed| speed * duration), [0.0; 3])])
    }

    /// Adds a marker, at a time on the keys' own clock.
    ///
    /// # Errors
    /// If the name is empty, or the time lies outside the keys.
    pub fn with_marker(mut self, name: impl Into<String>, time: f64) -> Result<Self> {
        let marker = Marker { name: name.into(), time };
        marker.validate(self.times[0], self.times[self.times.len() - 1])?;
        self.markers.push(marker);
        Ok(self)
    }

    /// Seconds from the first key to the last.
    pub fn duration(&self) -> f64 {
        self.times[self.times.len() - 1] - self.times[0]
    }

    /// The track as it would be had it been authored `speed` times as fast.
    pub(super) fn retimed(&self, speed: f64) -> Cow<'_, Self> {
        if speed == 1.0 {
            return Cow::Borrowed(self);
        }
        let mut track = self.clone();
        let Source { rest_frame_until, feet, joints, .. } = &mut track.source;
        let times = track.times.iter_mut().chain(track.markers.iter_mut().map(|marker| &mut marker.time));
        let times = times.chain(rest_frame_until).chain(feet.iter_mut().flat_map(|feet| &mut feet.times));
        times.chain(joints.iter_mut().flat_map(|joints| &mut joints.span)).for_each(|time| *time /= speed);
        Cow::Owned(track)
    }

    fn of(times: Vec<f64>, positions: Vec<[f64; 3]>, rotations: Rotations) -> Self {
        Self { times, positions, rotations, markers: Vec::new(), source: Source::default() }
    }
}

impl Up {
    /// A vector of a world with this axis up, in one with Y up.
    pub(crate) fn y_up(self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        match self {
            Self::Y => [x, y, z],
            Self::Z => [x, z, -y],
            Self::X => [-y, x, z],
            Self::MinusX => [y, -x, z],
            Self::MinusY => [x, -y, -z],
            Self::MinusZ => [x, -z, y],
        }
    }

    /// The quaternion (x, y, z, w) that turns a world with this axis up into one with Y up.
    #[cfg(feature = "import")]
    pub(crate) fn to_y_up(self) -> [f64; 4] {
        use std::f64::consts::FRAC_1_SQRT_2;
        match self {
            Self::Y => [0.0, 0.0, 0.0, 1.0],
            Self::Z => [-FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2],
            Self::X => [0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2],
            Self::MinusX => [0.0, 0.0, -FRAC_1_SQRT_2, FRAC_1_SQRT_2],
            Self::MinusY => [1.0, 0.0, 0.0, 0.0],
            Self::MinusZ => [FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2],
        }
    }
}

type Columns<const N: usize> = (Vec<f64>, Vec<[f64; 3]>, Vec<[f64; N]>);

fn columns<const N: usize>(keys: impl IntoIterator<Item = (f64, [f64; 3], [f64; N])>) -> Result<Columns<N>> {
    let too_many =
        || Error::limit("a clip may have at most a million keys").with_help("split the take, or thin its keys");
    let keys = keys.into_iter();
    if keys.size_hint().0 > MAX_KEYS {
        return Err(too_many());
    }
    let (mut times, mut positions, mut rotations) = (Vec::new(), Vec::new(), Vec::new());
    for (time, position, rotation) in keys {
        if times.len() == MAX_KEYS {
            return Err(too_many());
        }
        validate_key(times.last().copied(), time, &position, &rotation)
            .map_err(|error| error.at(format_args!("key {}", times.len() + 1)))?;
        times.push(time);
        positions.push(position);
        rotations.push(rotation);
    }
    if times.is_empty() {
        return Err(
            Error::argument("the clip has no keys").with_help("give at least one; a single key is a still pose")
        );
    }
    Ok((times, positions, rotations))
}

fn validate_key(previous: Option<f64>, time: f64, position: &[f64], rotation: &[f64]) -> Result<()> {
    in_bounds("time", &[time])?;
    in_bounds("position", position)?;
    in_bounds("rotation", rotation)?;
    match previous {
        Some(previous) if time <= previous => {
            Err(Error::argument(format!("its time, {time} s, is not after that of the key before, {previous} s"))
                .with_help("sort the keys by time, and remove repeats"))
        }
        _ => Ok(()),
    }
}

/// Refuses numbers that are not finite, or are absurdly large.
pub(super) fn in_bounds(what: &str, values: &[f64]) -> Result<()> {
    match values.iter().find(|value| value.is_nan() || value.abs() > MAX_MAGNITUDE) {
        Some(value) if value.is_finite() => Err(Error::limit(format!("{what} is {value:e}, past the limit of 1e12"))),
        Some(value) => Err(Error::argument(format!("{what} is {value}, but must be a finite number"))),
        None => Ok(()),
    }
}

//! Every clip setting as a flag, for the commands that read clip files.

use clap::Args;

use crate::clip::{ClipRange, ClipSettings, Forward, MotionSource, Playback, RootLock, Share, Up, parse_unit};
use crate::error::{Error, Result};
use crate::import::Importer;
use crate::skeleton::Limb;

/// They apply to every clip file on the command line.
#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(next_help_heading = "Clip settings", about = None, long_about = None)]
pub(super) struct ClipFlags {
    /// One of a file's animations: a name, or an index from 0 [default: all]
    #[arg(long, value_name = "NAME")]
    animation: Option<String>,
    /// The root joint: a name, a path or an index [default: the highest joint that moves]
    #[arg(long, value_name = "JOINT")]
    root: Option<String>,
    /// Metres in one of the file's units, or m, cm, mm, inch, foot or cmu
    #[arg(long, value_parser = parse_unit, allow_negative_numbers = true)]
    unit: Option<f64>,
    /// The file's up axis: x, y, z, -x, -y or -z
    #[arg(long, value_name = "AXIS", allow_hyphen_values = true)]
    up: Option<Up>,
    /// The way the figure faces at rest: +z, -z, +x, -x or travel
    #[arg(long, value_name = "AXIS", allow_hyphen_values = true)]
    forward: Option<Forward>,
    /// What a clip does at its ends: loop, once or ping-pong
    #[arg(long, value_name = "MODE")]
    playback: Option<Playback>,
    /// Where travel comes from: root, feet, or a velocity X,Y,Z in m/s
    #[arg(long, visible_alias = "velocity", value_name = "SOURCE", allow_hyphen_values = true)]
    motion: Option<MotionSource>,
    /// The part of the take to use: FROM,TO in seconds, or cycle
    #[arg(long, allow_hyphen_values = true)]
    range: Option<ClipRange>,
    /// Keep a T-pose that opens the take
    #[arg(long)]
    keep_rest_frame: bool,
    /// Swap left and right
    #[arg(long)]
    mirror: bool,
    /// How much sideways movement moves the agent: full, linear or none
    #[arg(long, value_name = "SHARE")]
    lateral: Option<Share>,
    /// How much turning turns the agent: full, linear or none
    #[arg(long, value_name = "SHARE")]
    yaw: Option<Share>,
    /// Scale the travel to exactly this net distance
    #[arg(long, value_name = "METRES", allow_negative_numbers = true)]
    distance: Option<f64>,
    /// Correct the turning to exactly this net angle
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true)]
    turn_deg: Option<f64>,
    /// Spread the pose's mismatch at the seam over the clip [default: only with --range cycle]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    close_loop: Option<bool>,
    /// With false, the agent stays still and the motion stays in the pose
    #[arg(long, value_name = "BOOL")]
    pub(super) root_motion: Option<bool>,
    /// Hold the pose while motion is extracted: rest, first-frame or zero
    #[arg(long, value_name = "POSE")]
    root_lock: Option<RootLock>,
    /// Hold the pose even when motion is not extracted
    #[arg(long)]
    force_root_lock: bool,
    /// With false, the root joint's own scale multiplies the travel
    #[arg(long, value_name = "BOOL")]
    normalize_scale: Option<bool>,
    /// Add a marker; may be repeated
    #[arg(long, value_name = "NAME=SECONDS", value_parser = parse_marker)]
    marker: Vec<(String, f64)>,
    /// Play the take this many times as fast, for a file with a wrong frame time
    #[arg(long, value_name = "FACTOR", allow_negative_numbers = true)]
    speed: Option<f64>,
    /// Keep the whole skeleton, and not only the root
    #[arg(long)]
    pub(super) skeleton: bool,
    /// Name a limb, as left-foot=Ankle or right-hand=Shoulder,Elbow,Wrist; may be repeated
    #[arg(long, value_name = "LIMB=JOINTS", value_parser = parse_limb)]
    limb: Vec<(Limb, Vec<String>)>,
    /// Let a glTF file's buffers lie outside its folder
    #[arg(long)]
    pub(super) outside_buffers: bool,
}

impl ClipFlags {
    /// The settings that the flags give, validated.
    pub(super) fn settings(&self) -> Result<ClipSettings> {
        fn set<T>(
            settings: ClipSettings,
            flag: Option<T>,
            setter: fn(ClipSettings, T) -> ClipSettings,
        ) -> ClipSettings {
            flag.into_iter().fold(settings, setter)
        }
        let mut settings = ClipSettings::new()
            .keep_rest_frame(self.keep_rest_frame)
            .mirror(self.mirror)
            .skeleton(self.skeleton)
            .force_root_lock(self.force_root_lock);
        settings = set(settings, self.animation.clone(), ClipSettings::animation);
        settings = set(settings, self.root.clone(), ClipSettings::root);
        settings = set(settings, self.unit, ClipSettings::unit);
        settings = set(settings, self.up, ClipSettings::up);
        settings = set(settings, self.forward, ClipSettings::forward);
        settings = set(settings, self.playback, ClipSettings::playback);
        settings = set(settings, self.motion, ClipSettings::motion);
        settings = set(settings, self.range, ClipSettings::range);
        settings = set(settings, self.lateral, ClipSettings::lateral);
        settings = set(settings, self.yaw, ClipSettings::yaw);
        settings = set(settings, self.distance, ClipSettings::distance);
        settings = set(settings, self.turn_deg.map(f64::to_radians), ClipSettings::turn);
        settings = set(settings, self.close_loop, ClipSettings::close_loop);
        settings = set(settings, self.root_motion, ClipSettings::root_motion);
        settings = set(settings, self.root_lock, ClipSettings::root_lock);
        settings = set(settings, self.normalize_scale, ClipSettings::normalize_scale);
        settings = self.marker.iter().fold(settings, |settings, (name, time)| settings.marker(name, *time));
        settings = set(settings, self.speed, ClipSettings::speed);
        settings = self.limb.iter().fold(settings, |settings, (limb, joints)| settings.limb(*limb, joints));
        settings.validate()?;
        Ok(settings)
    }

    /// The same flags, which also keep skeletons if those are `needed`.
    pub(super) fn with_skeleton(&self, needed: bool) -> Self {
        Self { skeleton: self.skeleton || needed, ..self.clone() }
    }

    pub(super) fn importer(&self) -> Importer {
        Importer::new().outside_buffers(self.outside_buffers)
    }

    /// Refuses clip flags, which would otherwise be ignored, for clips that are baked already or have settings of their own.
    pub(super) fn refuse_for(&self, what: &str) -> Result<()> {
        if *self == Self::default().with_skeleton(self.skeleton) {
            return Ok(());
        }
        Err(Error::argument(format!("clip settings cannot be given as flags for {what}"))
            .with_help("they apply to clip files; a scenario takes them in its [[clip]] tables"))
    }
}

fn parse_marker(text: &str) -> Result<(String, f64)> {
    let marker =
        text.rsplit_once('=').and_then(|(name, time)| Some((name.trim().to_owned(), time.trim().parse().ok()?)));
    marker.ok_or_else(|| Error::argument("a marker is a name and a time, such as left=0.25"))
}

fn parse_limb(text: &str) -> Result<(Limb, Vec<String>)> {
    let (limb, joints) =
        text.split_once('=').ok_or_else(|| Error::argument("give a limb and its joint, such as left-foot=Ankle_L"))?;
    Ok((limb.parse()?, joints.split(',').map(|joint| joint.trim().to_owned()).collect()))
}

//! The flags of `rootstep follow`.

use std::path::PathBuf;

use crate::cli::record_flags::RecordArgs;
use crate::error::Result;
use crate::follow::{FollowSettings, GroundAxes, Heights, TrajectorySettings};
use crate::locomotion::Locomotion;
use crate::scenario::parse_dt;

#[derive(clap::Args, Debug)]
#[command(allow_negative_numbers = true)]
pub(in crate::cli) struct Args {
    /// PedPy text, a table with the columns id, time, x and y, or the output of Vadere, Viswalk, SUMO or JuPedSim
    pub(super) trajectory: PathBuf,
    /// Seconds in a recorded frame, such as 0.02 or 1/60 [default: the file's own frames]
    #[arg(long, value_name = "SECONDS", value_parser = parse_dt)]
    pub(super) dt: Option<f64>,
    /// The stretch of time over which paths are smoothed; more for a noisy tracker
    #[arg(long, value_name = "SECONDS", default_value_t = 0.6)]
    smoothing: f64,
    /// Print one JSON object
    #[arg(long)]
    pub(super) json: bool,
    #[command(flatten)]
    pub(super) reading: ReadingArgs,
    #[command(flatten)]
    pub(super) clips: ClipArgs,
    #[command(flatten)]
    pub(super) locomotion: LocomotionArgs,
    #[command(flatten)]
    pub(super) recording: RecordArgs,
}

impl Args {
    /// All but the styles.
    pub(super) fn settings(&self) -> Result<FollowSettings> {
        let mut settings = FollowSettings::new()
            .smoothing(self.smoothing)
            .infer_facing(self.reading.infer_facing)
            .plant_feet(!self.clips.no_planting)
            .seed(self.clips.seed);
        settings = self.dt.into_iter().fold(settings, FollowSettings::dt);
        settings = self.reading.max_gap.into_iter().fold(settings, FollowSettings::max_gap);
        settings = self.clips.size_spread.into_iter().fold(settings, FollowSettings::size_spread);
        settings.check().map(|()| settings)
    }
}

/// How to read a file, where it does not say or is wrong.
#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Trajectory")]
pub(super) struct ReadingArgs {
    /// The columns in order, from id, frame, time, x, y, z, lon, lat and heading_deg; - skips one
    #[arg(long, value_name = "NAMES", allow_hyphen_values = true)]
    columns: Option<String>,
    /// The file's frames in a second [default: its `# framerate:` comment, or its times]
    #[arg(long, visible_alias = "framerate", value_name = "N")]
    fps: Option<f64>,
    /// Metres in one of the file's units, or m, cm, mm, inch or foot [default: what it says, or m]
    #[arg(long, value_parser = crate::clip::parse_unit)]
    unit: Option<f64>,
    /// The file's axes that lie on the ground: xy or xz [default: xy, unless y looks like height]
    #[arg(long, value_name = "AXES")]
    ground: Option<GroundAxes>,
    /// What the file's heights are of: floor, head or ignore [default: head if the lowest are from 0.8 to 2.3 m]
    #[arg(long, value_name = "KIND")]
    heights: Option<Heights>,
    /// Work out the way that people face from their paths, even if the file has headings
    #[arg(long)]
    infer_facing: bool,
    /// An agent unseen for longer leaves, and enters again [default: 2, or three of the file's intervals]
    #[arg(long, value_name = "SECONDS")]
    max_gap: Option<f64>,
}

impl ReadingArgs {
    pub(super) fn settings(&self) -> TrajectorySettings {
        let mut settings = self.fps.into_iter().fold(TrajectorySettings::new(), TrajectorySettings::fps);
        settings = self.unit.into_iter().fold(settings, TrajectorySettings::unit);
        settings = self.columns.iter().fold(settings, TrajectorySettings::columns);
        settings = self.ground.into_iter().fold(settings, TrajectorySettings::ground);
        self.heights.into_iter().fold(settings, TrajectorySettings::heights)
    }
}

#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Clips")]
pub(super) struct ClipArgs {
    /// Takes, an asset pack or a folder of them to choose from, or a bank or scenario; may be repeated [default: built in]
    #[arg(long, visible_alias = "bank", value_name = "PATH")]
    pub clips: Vec<PathBuf>,
    /// A clip to walk or run with; may be repeated [default: those that are gaits]
    #[arg(long, value_name = "CLIP")]
    pub gait: Vec<String>,
    /// The clip to stand in [default: those named idle, or the stillest]
    #[arg(long, value_name = "CLIP")]
    pub idle: Option<String>,
    /// Save the choice of clips as a scenario, to edit and to give to --clips
    #[arg(long, value_name = "FILE.toml", requires = "clips")]
    pub save_clips: Option<PathBuf>,
    /// Keep whole skeletons, to measure slide at the feet; a recording of figures does so anyway
    #[arg(long)]
    pub skeleton: bool,
    /// Leave figures' feet where the clips have them, and let them slide
    #[arg(long)]
    no_planting: bool,
    /// Picks each agent's style, phase and size
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The most by which an agent's scale differs from 1 [default: 0.05]
    #[arg(long, value_name = "SHARE")]
    size_spread: Option<f64>,
}

#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Locomotion")]
pub(super) struct LocomotionArgs {
    /// The slowest and fastest that a gait is played [default: 0.5 1.6]
    #[arg(long, num_args = 2, value_names = ["LOW", "HIGH"], action = clap::ArgAction::Set)]
    rates: Vec<f64>,
    /// How far past the border between two gaits an agent keeps its own, in m/s [default: 0.3]
    #[arg(long, value_name = "SPEED")]
    hysteresis: Option<f64>,
    /// The fastest turn, in degrees a second [default: 540]
    #[arg(long, value_name = "RATE")]
    max_turn_rate_deg: Option<f64>,
    /// How long a change of gait takes [default: 0.15]
    #[arg(long, value_name = "SECONDS")]
    fade: Option<f64>,
    /// The m/s added for each metre that an agent is off its path [default: 3]
    #[arg(long, value_name = "GAIN")]
    feedback: Option<f64>,
}

impl LocomotionArgs {
    pub(super) fn settings(&self) -> Locomotion {
        let mut settings = FollowSettings::locomotion();
        if let [lowest, highest] = self.rates[..] {
            settings = settings.rates(lowest, highest);
        }
        settings = self.hysteresis.into_iter().fold(settings, Locomotion::hysteresis);
        settings = self.max_turn_rate_deg.map(f64::to_radians).into_iter().fold(settings, Locomotion::max_turn_rate);
        settings = self.fade.into_iter().fold(settings, Locomotion::fade);
        self.feedback.into_iter().fold(settings, Locomotion::feedback)
    }
}

//! How well the agents kept to their paths, and what a viewer would notice.

use serde::Serialize;

use super::TrajectoryPlayer;
use super::styles::Style;
use super::tally::{Peak, Peaks};

/// How many agents are listed as the worst by each measure.
const LISTED: usize = 3;
/// No crowd turns by more than this many degrees an agent-second.
const RESTLESS_DEG: f64 = 45.0;

/// What was measured over the frames so far, from [`TrajectoryPlayer::report`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FollowReport {
    pub(crate) trajectory: String,
    pub(crate) agents: u64,
    /// Each time that an agent enters is one.
    visits: u64,
    pub(crate) samples: u64,
    pub(crate) seconds: f64,
    dt: f64,
    pub(crate) format: &'static str,
    pub(crate) metres_per_unit: f64,
    pub(crate) ground: String,
    pub(crate) heights: String,
    pub(crate) facing: &'static str,
    pub(crate) error_mean_m: f64,
    /// The distance from its agent that 95% of the file's positions are within.
    pub error_p95_m: f64,
    pub(crate) error_max_m: f64,
    pub(crate) error_max_id: u64,
    pub(crate) error_max_time_s: f64,
    pub(crate) switches_per_agent_s: f64,
    /// The shares of the distance moved, and of the angle turned, that did not come from a clip.
    pub(crate) foot_slide: f64,
    pub(crate) steered_turning: f64,
    /// Planted feet's travel over the roots', if the clips have legs.
    pub(crate) slide_at_feet: Option<f64>,
    pub(crate) turning_deg_per_agent_s: f64,
    pub(crate) turned_max_deg: f64,
    pub(crate) rate_p5: f64,
    pub(crate) rate_median: f64,
    pub(crate) rate_p95: f64,
    /// Shares of the time.
    pub(crate) slow_motion: f64,
    too_fast: f64,
    pushed: f64,
    styles: usize,
    pub(crate) clips: Vec<ClipShare>,
    pub(crate) worst: Worst,
    /// What was skipped or assumed in reading, and what the clips could not do.
    pub warnings: Vec<String>,
}

/// The share of the time for which a clip led.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct ClipShare {
    pub name: String,
    pub share: f64,
}

/// The worst agents by each measure, the worst first.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Worst {
    pub error_m: Vec<Moment>,
    pub slide_m: Vec<Moment>,
    pub turning_deg: Vec<Moment>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Moment {
    pub id: u64,
    pub time_s: f64,
    pub value: f64,
}

impl FollowReport {
    /// Every figure, under the keys of `rootstep follow --json`.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

impl TrajectoryPlayer {
    /// Sums up the frames so far.
    pub fn report(&self) -> FollowReport {
        let (trajectory, tally) = (&self.trajectory, &self.tally);
        let worst = Worst {
            error_m: self.worst(|peaks| peaks.error, 1.0),
            slide_m: self.worst(|peaks| peaks.slid, 1.0),
            turning_deg: self.worst(|peaks| peaks.turned, 1_f64.to_degrees()),
        };
        let nobody = Moment { id: trajectory.ids[0], time_s: trajectory.first_time, value: 0.0 };
        let farthest = worst.error_m.first().copied().unwrap_or(nobody);
        let has_headings = trajectory.people.iter().flatten().any(|sample| !sample.heading.is_nan());
        let name = std::path::Path::new(&trajectory.name).file_name().unwrap_or_default();
        let mut report = FollowReport {
            trajectory: name.to_string_lossy().into_owned(),
            agents: trajectory.ids.len() as u64,
            visits: self.schedule.visits,
            samples: tally.errors.len() as u64,
            seconds: self.elapsed(),
            dt: self.dt,
            format: trajectory.format,
            metres_per_unit: trajectory.unit,
            ground: trajectory.ground.to_string(),
            heights: trajectory.heights.to_string(),
            facing: if has_headings && !self.settings.infer_facing { "file" } else { "path" },
            error_mean_m: ratio(tally.errors.iter().copied().map(f64::from).sum(), tally.errors.len() as f64),
            error_p95_m: self.error_p95(),
            error_max_m: farthest.value,
            error_max_id: farthest.id,
            error_max_time_s: farthest.time_s,
            switches_per_agent_s: ratio(tally.switches as f64, tally.seconds),
            foot_slide: ratio(tally.slide.slid, tally.slide.moved),
            steered_turning: ratio(tally.slide.twisted, tally.slide.turned),
            slide_at_feet: tally.feet.slide(),
            turning_deg_per_agent_s: ratio(tally.slide.yawed, tally.seconds).to_degrees(),
            turned_max_deg: tally.peaks.iter().map(|peaks| peaks.turned_in_all).fold(0.0, f64::max).to_degrees(),
            rate_p5: self.rate_at(0.05),
            rate_median: self.rate_at(0.5),
            rate_p95: self.rate_at(0.95),
            slow_motion: ratio(tally.slow_seconds, tally.seconds),
            too_fast: ratio(tally.outrun_seconds, tally.seconds),
            pushed: ratio(tally.pushed_seconds, tally.seconds),
            styles: self.styles.len(),
            clips: self.clip_shares(),
            worst,
            warnings: self.reading_warnings(),
        };
        report.warnings.extend(self.shortfalls(&report));
        report
    }

    /// Those that are known before the first step. They open the report's.
    pub(crate) fn reading_warnings(&self) -> Vec<String> {
        let jumps = self.schedule.jumps;
        let noun = if jumps == 1 { "jump" } else { "jumps" };
        let cut = (jumps > 0).then(|| format!("agents leave and enter again at {jumps} {noun} too long to walk"));
        self.trajectory.warnings.iter().cloned().chain(cut).collect()
    }

    /// Where the clips do not cover what the file asks for.
    fn shortfalls(&self, report: &FollowReport) -> Vec<String> {
        let top_speed = self.styles.iter().map(Style::top_speed).fold(0.0, f64::max);
        let lacking = if self.styles.iter().all(Style::has_idle) { "a slower walk" } else { "an idle" };
        let [slow, fast, pushed] = [report.slow_motion, report.too_fast, report.pushed].map(|share| 100.0 * share);
        let warnings = [
            (slow > 5.0, format!("{slow:.0}% of frames play in slow motion, at under half speed: add {lacking}")),
            (
                fast > 2.0,
                format!(
                    "{fast:.0}% of frames are faster than the clips, which reach {top_speed:.1} m/s: add a faster gait"
                ),
            ),
            (
                pushed > 5.0,
                format!(
                    "in {pushed:.0}% of frames agents slide aside or back, where no clip goes: add side-steps and a back-step"
                ),
            ),
            (
                report.facing == "file" && report.turning_deg_per_agent_s > RESTLESS_DEG,
                "the file's headings swing to and fro; --infer-facing may give calmer bodies".into(),
            ),
            (
                report.facing == "file" && report.error_p95_m > 0.08,
                "agents stray as they face the file's headings; if those are placeholders, give --infer-facing".into(),
            ),
            (report.error_p95_m > 0.5, "the agents did not keep to their paths: check the unit and frame rate".into()),
        ];
        warnings.into_iter().filter_map(|(applies, warning)| applies.then_some(warning)).collect()
    }

    fn error_p95(&self) -> f64 {
        let mut errors = self.tally.errors.clone();
        let place = (errors.len() * 95).div_ceil(100).checked_sub(1);
        place.map_or(0.0, |place| (*errors.select_nth_unstable_by(place, f32::total_cmp).1).into())
    }

    /// The rate that `share` of the time is played at or below.
    fn rate_at(&self, share: f64) -> f64 {
        let mut seconds = 0.0;
        let reaches = |&more: &f64| {
            seconds += more;
            seconds >= share * self.tally.seconds
        };
        self.tally.rate_seconds.iter().position(reaches).unwrap_or(0) as f64 / 100.0
    }

    fn clip_shares(&self) -> Vec<ClipShare> {
        let led = self.crowd().bank().clips().zip(&self.tally.clip_seconds).filter(|&(_, &seconds)| seconds > 0.0);
        let mut clips: Vec<_> = led
            .map(|(clip, seconds)| ClipShare { name: clip.name().to_owned(), share: seconds / self.tally.seconds })
            .collect();
        clips.sort_by(|a, b| b.share.total_cmp(&a.share));
        clips
    }

    fn worst(&self, measure: fn(&Peaks) -> Peak, factor: f64) -> Vec<Moment> {
        let moment = |(peak, &id): (Peak, &u64)| Moment {
            id,
            time_s: self.trajectory.first_time + peak.time,
            value: peak.value * factor,
        };
        let peaks = self.tally.peaks.iter().map(measure).zip(&self.trajectory.ids);
        let mut moments: Vec<_> = peaks.filter(|(peak, _)| peak.value > 0.0).map(moment).collect();
        moments.sort_by(|a, b| b.value.total_cmp(&a.value));
        moments.truncate(LISTED);
        moments
    }
}

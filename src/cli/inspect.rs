//! `rootstep inspect`: each clip's root joint, units and measurements.

use std::path::PathBuf;

use serde::Serialize;

use super::clip_files::{ClipFile, Inputs};
use super::clip_flags::ClipFlags;
use super::file_kind::FileKind;
use super::{Outcome, clip_plot, console, paths};
use crate::clip::{Clip, ClipSource};
use crate::error::Result;
use crate::wording::printable;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Clip files (BVH, glTF, GLB, FBX, CSV), folders of them, banks or scenario files
    #[arg(value_name = "FILE", required_unless_present = "builtin")]
    files: Vec<PathBuf>,
    /// Take the built-in clips too
    #[arg(long)]
    builtin: bool,
    /// List each file's joints, with the indices that --root takes
    #[arg(long)]
    joints: bool,
    /// Draw each clip's path, speed and yaw
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    clip: ClipFlags,
}

#[derive(Serialize)]
struct Report<'a> {
    clips: Vec<ClipReport<'a>>,
}

#[derive(Serialize)]
struct ClipReport<'a> {
    name: &'a str,
    file: String,
    /// Its index in a clip file.
    animation: Option<usize>,
    source: Option<SourceReport<'a>>,
    root: &'a str,
    metres_per_unit: f64,
    playback: String,
    keys: usize,
    duration_s: f64,
    distance_m: f64,
    path_length_m: f64,
    travel_m: [f64; 3],
    mean_speed_m_s: f64,
    top_speed_m_s: f64,
    yaw_deg: f64,
    height_range_m: [f64; 2],
    loop_mismatch_m: f64,
    loop_mismatch_deg: f64,
    loop_mismatch_m_s: f64,
    /// These three only if it has feet.
    loop_mismatch_limbs_m: Option<f64>,
    foot_slide: Option<f64>,
    contacts_s: Option<ContactsReport<'a>>,
    markers: Vec<MarkerReport<'a>>,
    warnings: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    joints: Option<Vec<JointReport<'a>>>,
}

/// What a clip was baked from, which for a bank or a scenario is not the file that was inspected.
#[derive(Serialize)]
struct SourceReport<'a> {
    file: Option<&'a str>,
    animation: Option<&'a str>,
    animation_index: Option<u32>,
    start_s: f64,
    range_s: [f64; 2],
    mirrored: bool,
    speed: f64,
}

impl<'a> SourceReport<'a> {
    fn new(source: &'a ClipSource) -> Self {
        Self {
            file: source.file.as_deref(),
            animation: source.animation.as_deref(),
            animation_index: source.animation_index,
            start_s: source.start,
            range_s: source.range,
            mirrored: source.mirrored,
            speed: source.speed,
        }
    }

    /// Empty if it would say no more than that the clip is all of the `inspected` file.
    fn text(&self, inspected: &str) -> String {
        let file = self.file.filter(|&file| file != inspected).map(str::to_owned);
        let start = (self.start_s != 0.0).then(|| format!("from {} s", fixed(self.start_s, 3)));
        let mirrored = self.mirrored.then(|| "mirrored".to_owned());
        [file, start, mirrored].into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

#[derive(Serialize)]
struct ContactsReport<'a> {
    left: &'a [[f64; 2]],
    right: &'a [[f64; 2]],
}

#[derive(Serialize)]
struct MarkerReport<'a> {
    name: &'a str,
    time_s: f64,
}

#[derive(Serialize)]
struct JointReport<'a> {
    index: usize,
    depth: usize,
    name: &'a str,
}

/// Reports the sound files even when others are bad, but then draws nothing.
pub(super) fn execute(args: &Args) -> Result<Outcome> {
    if let Some(plot) = &args.plot {
        paths::check_svg(plot)?;
        paths::check_outputs(
            &[(plot, FileKind::Unread)],
            &args.files.iter().map(PathBuf::as_path).collect::<Vec<_>>(),
        )?;
    }
    let inputs = Inputs::read(&args.files, args.builtin, &args.clip)?;
    inputs.print_warnings();
    if !args.json {
        inputs.files.iter().try_for_each(|file| print_file(file, args.joints))?;
    } else if !inputs.files.is_empty() {
        let clips = inputs.files.iter().flat_map(|file| reports(file, args.joints)).collect();
        console::print_json(&Report { clips })?;
    }
    inputs.refuse_errors()?;
    if let Some(plot) = &args.plot {
        paths::check_outputs(&[(plot, FileKind::Unread)], &inputs.sources())?;
        let clips: Vec<&Clip> = inputs.clips().map(|(_, clip)| clip).collect();
        paths::write(plot, clip_plot::draw(&clips).as_bytes())?;
    }
    Ok(Outcome::Success)
}

fn joints(file: &ClipFile) -> Vec<JointReport<'_>> {
    file.skeleton.outline().map(|(index, depth, name)| JointReport { index, depth, name }).collect()
}

fn reports(file: &ClipFile, with_joints: bool) -> impl Iterator<Item = ClipReport<'_>> {
    file.clips.iter().enumerate().map(move |(at, clip)| {
        let measured = clip.measure();
        ClipReport {
            name: clip.name(),
            file: file.path.display().to_string(),
            animation: file.origins.get(at).and_then(|origin| origin.animation),
            source: clip.source().map(SourceReport::new),
            root: clip.root(),
            metres_per_unit: clip.metres_per_unit(),
            playback: clip.playback().to_string(),
            keys: clip.key_count(),
            duration_s: measured.duration,
            distance_m: measured.distance,
            path_length_m: measured.path_length,
            travel_m: clip.travel(),
            mean_speed_m_s: measured.mean_speed,
            top_speed_m_s: measured.top_speed,
            yaw_deg: measured.yaw.to_degrees(),
            height_range_m: measured.height_range,
            loop_mismatch_m: measured.seam_distance,
            loop_mismatch_deg: measured.seam_angle.to_degrees(),
            loop_mismatch_m_s: measured.seam_speed,
            loop_mismatch_limbs_m: clip.footing.as_ref().map(|footing| footing.limb_gap),
            foot_slide: measured.foot_slide,
            contacts_s: clip
                .footing
                .as_ref()
                .map(|it| ContactsReport { left: &it.contacts[0], right: &it.contacts[1] }),
            markers: clip
                .markers()
                .iter()
                .map(|marker| MarkerReport { name: &marker.name, time_s: marker.time })
                .collect(),
            warnings: clip.warnings(),
            joints: with_joints.then(|| joints(file)),
        }
    })
}

fn print_file(file: &ClipFile, with_joints: bool) -> Result<()> {
    reports(file, false).try_for_each(|report| console::print(report.text(file.clips.len() > 1)))?;
    if with_joints {
        let line = |joint: &JointReport| {
            let name = if joint.name.is_empty() { "(no name)" } else { joint.name };
            format!("{:>6}  {}{}\n", joint.index, "  ".repeat(joint.depth), name.escape_debug())
        };
        let lines: String = joints(file).iter().map(line).collect();
        console::print(format_args!(
            "joints of {}{}\n{lines}",
            printable(file.path.display()),
            if lines.is_empty() { ": none" } else { "" }
        ))?;
    }
    Ok(())
}

/// Keeps a figure that rounds to zero from showing a minus sign.
fn fixed(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$}");
    if text.parse() == Ok(0.0) { text.replace('-', "") } else { text }
}

/// The first few of a foot's contacts.
fn intervals(contacts: &[[f64; 2]]) -> String {
    const MOST: usize = 4;
    let shown = contacts.iter().take(MOST).map(|[from, to]| format!("{from:.2} to {to:.2} s"));
    let more = (contacts.len() > MOST).then(|| format!("and {} more", contacts.len() - MOST));
    if contacts.is_empty() { "never".to_owned() } else { shown.chain(more).collect::<Vec<_>>().join(", ") }
}

impl ClipReport<'_> {
    fn text(&self, with_index: bool) -> String {
        const MOST_MARKERS: usize = 8;
        let [x, y, z] = self.travel_m.map(|part| fixed(part, 3));
        let [low, high] = self.height_range_m.map(|height| fixed(height, 3));
        let markers =
            self.markers.iter().take(MOST_MARKERS).map(|marker| format!("{} {:.3} s", marker.name, marker.time_s));
        let more =
            (self.markers.len() > MOST_MARKERS).then(|| format!("and {} more", self.markers.len() - MOST_MARKERS));
        let (metres, degrees, speed) = (self.loop_mismatch_m, self.loop_mismatch_deg, self.loop_mismatch_m_s);
        let limbs = self.loop_mismatch_limbs_m.map(|metres| format!("; limbs {metres:.3} m"));
        let rows = [
            ("source", self.source.as_ref().map(|source| source.text(&self.file)).unwrap_or_default()),
            ("root", self.root.to_owned()),
            ("unit", format!("{} m", self.metres_per_unit)),
            (
                "duration",
                format!("{:.3} s, {}, {}", self.duration_s, console::counted(self.keys as u64, "key"), self.playback),
            ),
            (
                "distance",
                format!("{:.3} m net (x {x}, y {y}, z {z}), {:.3} m of path", self.distance_m, self.path_length_m),
            ),
            ("speed", format!("{:.2} m/s mean, {:.2} m/s top", self.mean_speed_m_s, self.top_speed_m_s)),
            ("yaw", format!("{}° net", fixed(self.yaw_deg, 1))),
            ("height", format!("{low} to {high} m")),
            ("loop mismatch", format!("{metres:.3} m, {degrees:.1}°, {speed:.2} m/s{}", limbs.unwrap_or_default())),
            ("left planted", self.contacts_s.as_ref().map(|contacts| intervals(contacts.left)).unwrap_or_default()),
            ("right planted", self.contacts_s.as_ref().map(|contacts| intervals(contacts.right)).unwrap_or_default()),
            (
                "foot slide",
                self.foot_slide.map(|slide| format!("{:.1}% of the travel", 100.0 * slide)).unwrap_or_default(),
            ),
            ("markers", markers.chain(more).collect::<Vec<_>>().join(", ")),
        ];
        let index =
            self.animation.filter(|_| with_index).map(|index| format!(", animation {index}")).unwrap_or_default();
        let rows = rows
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(label, value)| format!("  {label:<15}{}\n", printable(value)));
        format!("{} ({}{index})\n{}", printable(self.name), printable(&self.file), rows.collect::<String>())
    }
}

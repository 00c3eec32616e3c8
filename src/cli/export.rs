//! `rootstep export`: clips as they were prepared, for an engine or an animation tool.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::clip_files::Inputs;
use super::clip_flags::ClipFlags;
use super::file_kind::FileKind;
use super::{Outcome, console, in_place, paths};
use crate::bank::Bank;
use crate::clip::Clip;
use crate::error::{Error, Result};
use crate::export::{ModelFiles, Placement, clip_as_bvh, clips_as_glb};
use crate::record::extension;
use crate::skeleton::{Figure, JointKeys};
use crate::wording::printable;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Clip files (BVH, glTF, GLB, FBX), folders of them, scenario files, or banks that hold skeletons
    #[arg(value_name = "FILE", required_unless_present = "builtin")]
    files: Vec<PathBuf>,
    /// The file to write: .glb for any number of clips of one figure, or .bvh for one clip
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Put the motion on a new bone on the ground [default: leave it out, so that the clips play in place]
    #[arg(long)]
    root_bone: bool,
    /// Write only the clip of this name; may be repeated
    #[arg(long = "clip", value_name = "NAME")]
    chosen: Vec<String>,
    /// Write a GLB with only the skeleton and its animations
    #[arg(long)]
    no_mesh: bool,
    /// Take the built-in clips too
    #[arg(long)]
    builtin: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    settings: ClipFlags,
}

#[derive(Serialize)]
struct Report<'a> {
    file: String,
    bytes: usize,
    joints: usize,
    root_bone: bool,
    clips: Vec<&'a str>,
}

/// Writes nothing unless every input is sound.
pub(super) fn execute(args: &Args) -> Result<Outcome> {
    let output = [(args.output.as_path(), FileKind::Export)];
    let is_bvh = is_bvh(&args.output)?;
    paths::check_outputs(&output, &args.files.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
    let mut inputs = Inputs::read(&args.files, args.builtin, &args.settings.with_skeleton(true))?;
    inputs.print_warnings();
    inputs.refuse_errors()?;
    paths::check_outputs(&output, &inputs.sources())?;
    let takes_sway_out = args.settings.root_motion == Some(true);
    let kept = if takes_sway_out { Vec::new() } else { in_place::keep_as_authored(&mut inputs)? };

    // A bank gives all the clips of a figure the same joints, in the same order and axes.
    let bank = bank_of(&inputs, &args.chosen)?;
    let figure = shared_figure(&bank)?;
    in_place::report(&bank, &kept);
    let clips: Vec<Clip> = bank.clips().map(|clip| clip.to_clip()).collect();
    let clips: Vec<(&Clip, &JointKeys)> =
        clips.iter().filter_map(|clip| Some((clip, clip.joints.as_deref()?))).collect();
    let placement = if args.root_bone { Placement::RootBone } else { Placement::InPlace };
    let bytes = match clips[..] {
        [(clip, joints)] if is_bvh => clip_as_bvh(clip, joints, placement).into_bytes(),
        _ if is_bvh => {
            return Err(Error::argument(format!("a BVH file holds one clip, but there are {}", clips.len()))
                .at(args.output.display())
                .with_help(format!("choose one, as with --clip {:?}, or write a .glb", clips[0].0.name())));
        }
        _ => {
            let opened = inputs.sources().into_iter().map(Path::to_owned).collect();
            let files = ModelFiles { opened, outside_buffers: args.settings.outside_buffers };
            let mut warnings = Vec::new();
            let models = if args.no_mesh { Vec::new() } else { files.models(&bank, &mut warnings) };
            warnings.iter().for_each(console::warn);
            clips_as_glb(figure, &clips, models.first(), placement).map_err(|cause| Error::io(&args.output, &cause))?
        }
    };
    paths::write(&args.output, &bytes)?;

    let report = Report {
        file: args.output.display().to_string(),
        bytes: bytes.len(),
        joints: figure.len(),
        root_bone: args.root_bone,
        clips: clips.iter().map(|(clip, _)| clip.name()).collect(),
    };
    if args.json { console::print_json(&report) } else { console::print(&report) }?;
    Ok(Outcome::Success)
}

fn is_bvh(output: &Path) -> Result<bool> {
    match &*extension(output) {
        "bvh" => Ok(true),
        "glb" => Ok(false),
        _ => Err(Error::argument("the file's extension names no format for this command")
            .at(output.display())
            .with_help("export writes .glb or .bvh")),
    }
}

/// The clips that are named, in the order of the inputs; or all of them, if none is.
fn bank_of(inputs: &Inputs, names: &[String]) -> Result<Bank> {
    let mut clips: Vec<Clip> = inputs.clips().map(|(_, clip)| clip.clone()).collect();
    let all = Bank::new(&clips)?;
    if names.is_empty() {
        return Ok(all);
    }
    names.iter().try_for_each(|name| all.find(name).map(drop))?;
    clips.retain(|clip| names.iter().any(|name| name == clip.name()));
    Bank::new(&clips)
}

fn shared_figure(bank: &Bank) -> Result<&Figure> {
    let first = bank.view(crate::bank::ClipId::from_index(0));
    let figure = first.require_figure()?;
    for clip in bank.clips() {
        if !std::ptr::eq(clip.require_figure()?, figure) {
            return Err(Error::argument(format!(
                "{:?} and {:?} are clips of different figures",
                first.name(),
                clip.name()
            ))
            .with_help("export each figure's clips to a file of its own; --clip chooses among them"));
        }
    }
    Ok(figure)
}

impl std::fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "wrote {} of {} to {}, {} ({})",
            console::counted(self.clips.len() as u64, "clip"),
            console::counted(self.joints as u64, "joint"),
            printable(&self.file),
            if self.root_bone { "with the motion on a root bone" } else { "in place" },
            console::counted(self.bytes as u64, "byte"),
        )
    }
}

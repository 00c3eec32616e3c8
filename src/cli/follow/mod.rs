//! `rootstep follow`: animates a crowd simulator's trajectory file, and reports how well the clips kept to it.

mod args;
mod cast;
mod choice;
mod figures;
mod gait;
mod idle;
mod names;
mod root_tracks;
mod saved;
mod size;
mod skeleton;
mod summary;

use std::path::{Path, PathBuf};

pub(super) use self::args::Args;
use self::cast::Cast;
use super::clip_files::Inputs;
use super::clip_flags::ClipFlags;
use super::file_kind::FileKind;
use super::interrupt::Interrupt;
use super::{Outcome, console, paths};
use crate::bank::Bank;
use crate::crowd::Crowd;
use crate::error::Result;
use crate::follow::{FollowSettings, Trajectory, TrajectoryPlayer};
use crate::output::Output;
use crate::record::{Frame, Header, Recorder};

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    let mut settings = args.settings()?;
    let (cast, clip_files) = read_clips(args)?;
    settings = cast.locomotions(&args.locomotion.settings())?.into_iter().fold(settings, FollowSettings::style);
    let trajectory = Trajectory::read(&args.trajectory, &args.reading.settings())?;
    let mut player = TrajectoryPlayer::new(trajectory, cast.bank.clone(), &settings)?;
    let early_warnings = player.reading_warnings();
    early_warnings.iter().for_each(console::warn);

    let title = args.trajectory.file_name().unwrap_or_default().to_string_lossy();
    let ids = player.trajectory().ids();
    let mut header = Header::new(&title, player.crowd(), &[player.dt], ids.len() as u64);
    header.ids = ids.to_vec();
    header.frames_per_agent = player.frames_per_person();
    // A renderer draws straight lines between keys, so it gets every step of a long frame.
    let divides_frames = args.recording.has_models() && args.dt.is_none();
    header.parts_per_frame = if divides_frames { player.steps_per_frame() } else { 1 };
    if args.recording.has_replay() {
        header.skeletons = figures::read(&cast, &args.clips.clips, &clip_files);
    }
    header.model_files.opened = clip_files;
    let interrupt = Interrupt::catch();
    let mut recorder = args.recording.create(header)?;
    let saved = args.clips.save_clips.as_deref().map(|path| saved::write(path, &cast)).transpose()?;
    play(&mut player, &mut recorder, divides_frames, &interrupt)?;
    recorder.finish()?.into_iter().chain(saved).try_for_each(Output::commit)?;

    let report = player.report();
    summary::print(&report, &cast, args.json)?;
    report.warnings[early_warnings.len()..].iter().for_each(console::warn);
    if player.frames_left() > 0 {
        console::note("interrupted; the report and the files hold the frames up to there");
        return Ok(Outcome::Interrupted);
    }
    Ok(Outcome::Success)
}

/// Reads the clips and chooses among them, and checks that no output would replace an input.
/// Also gives the files that were read.
fn read_clips(args: &Args) -> Result<(Cast, Vec<PathBuf>)> {
    let mut outputs = args.recording.paths()?;
    // A saved choice is there to be edited, so a new one may not replace it.
    outputs.extend(args.clips.save_clips.as_deref().map(|path| (path, FileKind::Unread)));
    let mut sources = vec![Path::new(&args.trajectory)];
    paths::check_outputs(&outputs, &sources)?;
    let needs_skeletons = args.clips.skeleton || args.recording.needs_skeletons();
    if args.clips.clips.is_empty() {
        return Ok((
            Cast::of_bank(if needs_skeletons { Bank::builtin_with_figure() } else { Bank::builtin() }, &args.clips)?,
            Vec::new(),
        ));
    }
    let mut inputs = Inputs::read(&args.clips.clips, false, &ClipFlags::default().with_skeleton(needs_skeletons))?;
    inputs.refuse_errors()?;
    size::resize_figures(&mut inputs)?;
    sources.extend(inputs.sources());
    paths::check_outputs(&outputs, &sources)?;
    Ok((Cast::new(&inputs, &args.clips, needs_skeletons)?, inputs.sources().into_iter().map(Path::to_owned).collect()))
}

fn play(
    player: &mut TrajectoryPlayer,
    recorder: &mut Recorder,
    divides_frames: bool,
    interrupt: &Interrupt,
) -> Result<()> {
    let frames = player.frames_left();
    let bar = console::progress(frames, "frames");
    loop {
        let last = player.frames_left() == 0 || interrupt.asked();
        let frame = Frame { number: player.frame(), time: player.time(), last };
        recorder.record(frame, player.crowd())?;
        if last {
            return Ok(());
        }
        let mut record_part = |part: u64, crowd: &Crowd| recorder.record_part(frame, part, crowd);
        player.step_in_parts(if divides_frames { Some(&mut record_part) } else { None })?;
        bar.set_position(frames - player.frames_left());
    }
}

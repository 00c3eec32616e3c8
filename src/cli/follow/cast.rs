//! Choosing the clips that a crowd walks with, and sorting them into styles.

use super::args::ClipArgs;
use super::choice::{Choice, Role, is_straight_gait, is_travelling_loop, speed};
use super::root_tracks::RootTracks;
use super::saved;
use super::skeleton::{self, Group};
use crate::bank::Bank;
use crate::cli::clip_files::{Inputs, is_scenario};
use crate::cli::console;
use crate::clip::Clip;
use crate::error::{Error, Result};
use crate::locomotion::Locomotion;

/// Gaits whose speeds are within this ratio are styles of one gait.
const LIKE_SPEED: f64 = 1.2;
/// Of one skeleton.
const MOST_STYLES: usize = 8;

/// The clips that were chosen, and those that were not.
pub(super) struct Cast {
    pub bank: Bank,
    /// What was made from raw clips. Those of a bank or a scenario are not listed.
    pub choices: Vec<Choice>,
    /// The names of the clips of each style.
    pub styles: Vec<Vec<String>>,
    /// The clip that the user gave to stand in.
    idle: Option<String>,
    /// Each clip that is not used, and why.
    pub passed_over: Vec<(String, String)>,
    /// How many skeletons the styles are of.
    pub skeletons: usize,
}

impl Cast {
    pub(super) fn of_bank(bank: Bank, args: &ClipArgs) -> Result<Self> {
        let clips: Vec<_> = bank.clips().map(|clip| clip.to_clip()).collect();
        Self::prepared(bank, &clips, args)
    }

    pub(super) fn new(inputs: &Inputs, args: &ClipArgs, needs_skeletons: bool) -> Result<Self> {
        let clips: Vec<_> = inputs.clips().map(|(_, clip)| clip.clone()).collect();
        let bank = Bank::new(&clips)?;
        args.gait.iter().chain(&args.idle).try_for_each(|name| bank.find(name).map(drop))?;
        let groups = Group::all(inputs);
        let is_raw = inputs.files.iter().all(|file| !file.origins.is_empty() && !is_scenario(&file.path));
        if is_raw && groups.iter().any(Group::has_feet) {
            return Self::chosen(groups, args, needs_skeletons);
        }
        inputs.print_warnings();
        let mut cast = Self::prepared(bank, &clips, args)?;
        if is_raw {
            cast.choices = groups.iter().flat_map(Group::as_given).collect();
        }
        let scenarios = inputs.files.iter().filter(|file| is_scenario(&file.path));
        let stated = scenarios.map(|file| saved::read_styles(&file.path)).collect::<Result<Vec<_>>>()?.concat();
        if !stated.is_empty() {
            if !args.gait.is_empty() || args.idle.is_some() {
                let error = Error::argument("the scenario states its styles, so --gait and --idle cannot change them");
                return Err(error.with_help("edit the clips of its [[group]] tables"));
            }
            cast.styles = stated;
        }
        Ok(cast)
    }

    /// Clips that are used as they are.
    fn prepared(bank: Bank, clips: &[Clip], args: &ClipArgs) -> Result<Self> {
        let named = args.gait.iter().map(|name| bank.find(name)).collect::<Result<Vec<_>>>()?;
        let is_wanted = |clip: &&Clip| {
            named.is_empty() || !is_travelling_loop(clip) || bank.find(clip.name()).is_ok_and(|id| named.contains(&id))
        };
        let (gaits, rest): (Vec<_>, Vec<_>) = clips.iter().filter(is_wanted).partition(|clip| is_straight_gait(clip));
        let styles = styles(gaits, &[], &rest);
        Ok(Self { bank, choices: Vec::new(), styles, idle: args.idle.clone(), passed_over: Vec::new(), skeletons: 1 })
    }

    /// Loops that are made from raw clips, skeleton by skeleton.
    fn chosen(mut groups: Vec<Group<'_>>, args: &ClipArgs, needs_skeletons: bool) -> Result<Self> {
        let tracks = RootTracks::take(&mut groups, args, needs_skeletons);
        groups.iter_mut().try_for_each(|group| group.choose(args, tracks.travel()))?;
        skeleton::keep_the_best(&mut groups, args);
        let mut passed_over: Vec<_> = groups.iter().flat_map(Group::passed_over).collect();
        passed_over.extend_from_slice(&tracks.passed_over);
        groups.retain(|group| !group.choices.is_empty());
        if groups.is_empty() && !tracks.travel() {
            passed_over.iter().take(40).for_each(|(name, why)| console::note(format_args!("  {name}: {why}")));
            return Err(Error::argument("none of the clips is a walk or a run").with_help(
                "name one with --gait, or prepare it in a scenario's [[clip]] table and give that to --clips",
            ));
        }
        let mut styles: Vec<_> = groups.iter().flat_map(|group| styles_of(&group.choices, &tracks.choices)).collect();
        if groups.is_empty() {
            styles = styles_of(&[], &tracks.choices);
        }
        let skeletons = groups.len();
        let has_tracks = !tracks.choices.is_empty();
        let choices: Vec<_> = groups.into_iter().flat_map(|group| group.choices).chain(tracks.choices).collect();
        if let Some(idle) = args.idle.as_ref().filter(|_| choices.iter().all(|choice| choice.role != Role::Idle)) {
            return Err(Error::argument(format!("--idle names {idle:?}, whose skeleton is not that of any gait"))
                .with_help("retarget it to their skeleton, or name another"));
        }
        warn_of(&choices, args);
        // A root track may be stiller than the idle that the user named.
        let idle = args.idle.as_ref().filter(|_| has_tracks).and_then(|name| {
            let names = [name.clone(), format!("{name} (idle)")];
            let idles = choices.iter().filter(|choice| choice.role == Role::Idle);
            idles.map(|choice| choice.clip.name().to_owned()).find(|own| names.contains(own))
        });
        let bank = Bank::new(&choices.iter().map(|choice| choice.clip.clone()).collect::<Vec<_>>())?;
        Ok(Self { bank, choices, styles, idle, passed_over, skeletons })
    }

    /// `usual`, for the clips of each style.
    pub(super) fn locomotions(&self, usual: &Locomotion) -> Result<Vec<Locomotion>> {
        let idle = self.idle.as_deref().map(|name| self.bank.find(name)).transpose()?;
        let of_style = |names: &Vec<String>| {
            let clips = names.iter().map(|name| self.bank.find(name)).collect::<Result<Vec<_>>>()?;
            Ok(idle.into_iter().fold(usual.clone().clips(&clips), Locomotion::idle))
        };
        self.styles.iter().map(of_style).collect()
    }
}

fn warn_of(choices: &[Choice], args: &ClipArgs) {
    let is_news =
        |warning: &&String| !["took the cycle", "dropped the T-pose"].iter().any(|told| warning.starts_with(told));
    for Choice { clip, .. } in choices {
        clip.warnings().iter().filter(is_news).for_each(|text| console::warn(format_args!("{}: {text}", clip.name())));
    }
    if args.gait.is_empty() && !choices.iter().any(Choice::is_walk) {
        console::warn("none of the clips is a walk, so slow agents play a run that is slowed or faded: add a walk");
    }
}

/// The styles of one skeleton's loops, together with the root tracks.
fn styles_of(own: &[Choice], tracks: &[Choice]) -> Vec<Vec<String>> {
    let with = |roles: &[Role]| -> Vec<&Clip> {
        own.iter().chain(tracks).filter(|choice| roles.contains(&choice.role)).map(|choice| &choice.clip).collect()
    };
    styles(with(&[Role::Gait]), &with(&[Role::Idle]), &with(&[Role::Step, Role::Curve, Role::AsGiven]))
}

/// Each style has one gait of each speed, one of the idles, and all of the `shared` clips.
fn styles(mut gaits: Vec<&Clip>, idles: &[&Clip], shared: &[&Clip]) -> Vec<Vec<String>> {
    gaits.sort_by(|a, b| speed(a).total_cmp(&speed(b)));
    let mut bands: Vec<Vec<&Clip>> = Vec::new();
    for gait in gaits {
        match bands.last_mut().filter(|band| speed(gait) < LIKE_SPEED * speed(band[0])) {
            Some(band) => band.push(gait),
            None => bands.push(vec![gait]),
        }
    }
    bands.extend((!idles.is_empty()).then(|| idles.to_vec()));
    let count = bands.iter().map(Vec::len).max().unwrap_or(1).min(MOST_STYLES);
    let style = |index: usize| {
        let own = bands.iter().map(|band| band[index % band.len()]);
        own.chain(shared.iter().copied()).map(|clip| clip.name().to_owned()).collect()
    };
    (0..count).map(style).collect()
}

//! Clips that are only a root's path, beside clips with legs. They are used as they are, in every style.

use super::args::ClipArgs;
use super::choice::{Choice, Role, is_straight_gait, is_travelling_loop};
use super::skeleton::Group;

#[derive(Default)]
pub(super) struct RootTracks {
    pub choices: Vec<Choice>,
    /// Each that is not used, and why.
    pub passed_over: Vec<(String, String)>,
}

impl RootTracks {
    /// Takes them out of `groups`. None is used if `needs_skeletons`, since they cannot be posed.
    pub(super) fn take(groups: &mut Vec<Group<'_>>, args: &ClipArgs, needs_skeletons: bool) -> Self {
        let mut tracks = Self::default();
        for choice in groups.extract_if(.., |group| !group.has_figure()).flat_map(|group| group.as_given()) {
            let name = choice.clip.name().to_owned();
            let is_idle = args.idle.as_ref() == Some(&name);
            let is_named = is_idle || args.gait.contains(&name);
            if needs_skeletons && !is_named {
                tracks.passed_over.push((name, "it is only a root's path, and figures are asked for".into()));
            } else if !is_named && !args.gait.is_empty() && is_travelling_loop(&choice.clip) {
                tracks.passed_over.push((name, "--gait names others".into()));
            } else {
                let role = match () {
                    () if is_idle => Role::Idle,
                    () if is_straight_gait(&choice.clip) => Role::Gait,
                    () => Role::AsGiven,
                };
                tracks.choices.push(Choice { role, reasons: vec!["only a root's path".into()], ..choice });
            }
        }
        tracks
    }

    /// Whether any can carry an agent along.
    pub(super) fn travel(&self) -> bool {
        self.choices.iter().any(|choice| is_travelling_loop(&choice.clip))
    }
}

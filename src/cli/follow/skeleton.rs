//! The raw clips of one skeleton, which are all that one agent can mix, and the loops that are made from them.

use std::collections::HashMap;

use super::args::ClipArgs;
use super::choice::{Choice, Raw, Role, speed};
use super::names::Words;
use super::{gait, idle};
use crate::cli::clip_files::Inputs;
use crate::error::{Error, Result};

pub(super) struct Group<'a> {
    raws: Vec<Raw<'a>>,
    pub choices: Vec<Choice>,
    /// Why a clip gave no loop, by name.
    faults: HashMap<&'a str, String>,
}

impl<'a> Group<'a> {
    /// Two files have the same skeleton if their joints have the same names and nest alike.
    pub(super) fn all(inputs: &'a Inputs) -> Vec<Self> {
        let mut groups: Vec<(Vec<(usize, &str)>, Self)> = Vec::new();
        for file in &inputs.files {
            let joints: Vec<_> = file.skeleton.outline().map(|(_, depth, name)| (depth, name)).collect();
            let raws = file.clips.iter().zip(&file.origins).map(|(clip, origin)| Raw { file, clip, origin });
            match groups.iter_mut().find(|(known, _)| *known == joints) {
                Some((_, group)) => group.raws.extend(raws),
                None => {
                    groups.push((joints, Self { raws: raws.collect(), choices: Vec::new(), faults: HashMap::new() }))
                }
            }
        }
        groups.into_iter().map(|(_, group)| group).collect()
    }

    pub(super) fn has_feet(&self) -> bool {
        self.raws.iter().any(Raw::has_feet)
    }

    /// Whether its clips move a body, and not only a root.
    pub(super) fn has_figure(&self) -> bool {
        self.has_feet() || self.raws.iter().any(|raw| raw.origin.track.source.figure_height.is_some())
    }

    pub(super) fn as_given(&self) -> Vec<Choice> {
        self.raws.iter().map(Raw::as_given).collect()
    }

    /// Idles are looked for if it has gaits of its own, or `has_other_gaits` to go with them.
    pub(super) fn choose(&mut self, args: &ClipArgs, has_other_gaits: bool) -> Result<()> {
        let gaits = self.gaits(args)?;
        let all: Vec<_> = gaits.iter().map(|(_, choice)| choice).collect();
        let mirrors: Vec<_> =
            gaits.iter().filter_map(|(raw, choice)| gait::missing_mirror(*raw, choice, &all)).collect();
        self.choices = gaits.into_iter().map(|(_, choice)| choice).chain(mirrors).collect();
        self.choices.sort_by(|a, b| speed(&a.clip).total_cmp(&speed(&b.clip)));
        if has_other_gaits || !self.choices.is_empty() {
            let idles = self.idles(args)?;
            self.choices.splice(..0, idles);
        }
        Ok(())
    }

    /// Those that the user names. Failing that, those that are named as gaits, or else any that measure as one.
    fn gaits(&mut self, args: &ClipArgs) -> Result<Vec<(Raw<'a>, Choice)>> {
        let mut gaits = Vec::new();
        // The one walk that the user gave is taken, whatever else its name says.
        let is_alone = self.raws.len() == 1 && matches!(&args.clips[..], [path] if path.is_file());
        let has_named = self
            .raws
            .iter()
            .map(|raw| Words::of(raw.clip.name()))
            .any(|words| words.is_gait() && words.action().is_none());
        for &raw in &self.raws {
            let name = raw.clip.name();
            let words = Words::of(name);
            let insists = args.gait.iter().any(|wanted| wanted == name);
            // Numbered takes say nothing by their names, even beside one that does.
            let is_numbered = name.matches(char::is_numeric).count() >= 2;
            let verdict = match words.action() {
                _ if insists && !raw.has_feet() => Ok(raw.as_given()),
                _ if insists => Ok(gait::gait(raw, true).map_err(|why| refused("--gait", name, &why))?),
                _ if !args.gait.is_empty() => Err("--gait names others".to_owned()),
                _ if !raw.has_feet() => Err("it has no legs".to_owned()),
                _ if is_alone && words.is_gait() => gait::gait(raw, false),
                Some(_) => Err("it is named as some other action".to_owned()),
                None if !words.is_gait() && (words.is_idle() || has_named && !is_numbered) => {
                    Err("it is not named as a gait".to_owned())
                }
                None => gait::gait(raw, false),
            };
            match verdict {
                Ok(choice) => gaits.push((raw, choice)),
                Err(why) => _ = self.faults.insert(name, why),
            }
        }
        Ok(gaits)
    }

    /// The one that the user names, those that are named as idles, or else the longest stand in any take.
    fn idles(&mut self, args: &ClipArgs) -> Result<Vec<Choice>> {
        let lowest = |choice: &Choice| choice.clip.measure().height_range[0];
        let walking_height = self.choices.iter().map(lowest).fold(f64::INFINITY, f64::min);
        if let Some(&raw) = self.raws.iter().find(|raw| Some(raw.clip.name()) == args.idle.as_deref()) {
            let idle =
                idle::whole(raw, "given by --idle").or_else(|why| idle::stillest(raw, walking_height).ok_or(why));
            return idle.map(|idle| vec![self.apart(idle)]).map_err(|why| refused("--idle", raw.clip.name(), &why));
        }
        let mut named: Vec<_> = self.raws.iter().map(|&raw| (Words::of(raw.clip.name()), raw)).collect();
        named.retain(|(words, raw)| words.is_idle() && !words.is_gait() && words.action().is_none() && raw.has_feet());
        named.sort_by_key(|(words, _)| words.count());
        let mut idles = Vec::new();
        for (_, raw) in named {
            match idle::whole(raw, "named as an idle") {
                Ok(idle) => idles.push(idle),
                Err(why) => _ = self.faults.insert(raw.clip.name(), why),
            }
        }
        if idles.is_empty() {
            // A short clip of an action holds a pose of that action, where a long take has pauses between.
            let may_stand = |raw: &&Raw<'_>| raw.clip.duration() > 5.0 || Words::of(raw.clip.name()).action().is_none();
            let stands = self.raws.iter().filter(may_stand).filter_map(|&raw| idle::stillest(raw, walking_height));
            idles.extend(
                stands.max_by(|a, b| a.clip.duration().total_cmp(&b.clip.duration())).map(|idle| self.apart(idle)),
            );
        }
        Ok(idles)
    }

    /// Renames an idle that comes from the same take as a gait.
    fn apart(&self, mut idle: Choice) -> Choice {
        if self.choices.iter().any(|choice| choice.clip.name() == idle.clip.name()) {
            let name = format!("{} (idle)", idle.clip.name());
            idle.clip = idle.clip.renamed(name);
        }
        idle
    }

    /// Each clip that gave no loop, and why.
    pub(super) fn passed_over(&self) -> Vec<(String, String)> {
        let names = self.raws.iter().map(|raw| raw.clip.name());
        let unused = names.filter(|&name| self.choices.iter().all(|choice| choice.clip.name() != name));
        unused.filter_map(|name| Some((name.to_owned(), self.faults.get(name)?.clone()))).collect()
    }

    fn drop_choices(&mut self, why: &str) {
        for choice in std::mem::take(&mut self.choices) {
            let raw = self.raws.iter().find(|raw| raw.clip.name() == choice.clip.name());
            self.faults.extend(raw.map(|raw| (raw.clip.name(), why.to_owned())));
        }
    }
}

fn refused(flag: &str, name: &str, why: &str) -> Error {
    Error::argument(format!("{flag} names `{}`, but {why}", name.escape_debug()))
        .with_help("name another, or prepare it in a scenario's [[clip]] table and give that to --clips")
}

/// Drops the skeletons that lack something which a pedestrian needs, and which another skeleton has.
pub(super) fn keep_the_best(groups: &mut [Group<'_>], args: &ClipArgs) {
    type Need = fn(&Choice) -> bool;
    let needs: [(Need, &str); 3] = [
        (|choice| choice.role == Role::Gait, "its skeleton has no gait that goes straight ahead"),
        (Choice::is_walk, "its skeleton has no walk"),
        (|choice| choice.role == Role::Idle, "its skeleton has no idle"),
    ];
    for (need, why) in needs.into_iter().filter(|_| args.gait.is_empty()) {
        let has = |group: &Group<'_>| group.choices.iter().any(need);
        if groups.iter().any(has) {
            groups.iter_mut().filter(|group| !has(group)).for_each(|group| group.drop_choices(why));
        }
    }
}

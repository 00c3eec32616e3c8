//! What every format's reader gives, and the choice among a file's animations.

use std::collections::HashSet;
use std::path::PathBuf;

use super::skeleton::Skeleton;
use super::text::{listed, quoted};
use crate::clip::{ClipSettings, RootTrack};
use crate::error::{Error, Result, nearest};

/// The most animations in a file, which is the most clips in a bank.
const MAX_ANIMATIONS: usize = 1_000_000;

/// The message for a sound file that holds only a model.
pub(crate) const NO_ANIMATION: &str = "the file has no animation that keys a joint";

/// An opened file.
pub(super) trait Scene {
    /// Every animation in file order, empty ones included.
    fn animations(&self) -> Vec<Animation> {
        vec![Animation { name: String::new(), is_empty: false }]
    }

    /// The root of one animation, with `root`, `unit` and `up` resolved.
    fn track(&mut self, animation: usize, settings: &ClipSettings) -> Result<RootTrack>;

    /// The other files that this one refers to.
    fn buffers(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn into_skeleton(self: Box<Self>) -> Skeleton;
}

pub(super) struct Animation {
    pub name: String,
    /// Whether it has no key on any joint.
    pub is_empty: bool,
}

/// An animation to import, and its clip's name.
pub(super) struct Chosen {
    pub index: usize,
    pub name: String,
}

/// The animation that `wanted` names, or else all that are not empty. A clip's name does not depend on `wanted`.
pub(super) fn choose(animations: &[Animation], wanted: Option<&str>, stem: &str) -> Result<Vec<Chosen>> {
    if animations.len() > MAX_ANIMATIONS {
        return Err(Error::limit("a file may have at most a million animations"));
    }
    let usable: Vec<usize> = (0..animations.len()).filter(|&index| !animations[index].is_empty).collect();
    if usable.is_empty() {
        return Err(Error::data(NO_ANIMATION)
            .with_help("export it again with animation turned on, and baked if constraints drive it"));
    }
    let mut taken = HashSet::new();
    let named = usable.iter().map(|&index| {
        let mut name = match short_name(&animations[index].name) {
            _ if usable.len() == 1 => stem.to_owned(),
            "" => format!("{stem}-{index}"),
            name => name.to_owned(),
        };
        while !taken.insert(name.clone()) {
            name = format!("{name}-{index}");
        }
        Chosen { index, name }
    });
    let mut chosen: Vec<Chosen> = named.collect();
    if let Some(wanted) = wanted {
        let index = find(animations, &chosen, wanted)?;
        chosen.retain(|one| one.index == index);
    }
    Ok(chosen)
}

/// Blender's FBX takes are named `Armature|Walk`, and those that it imported `Armature|Walk|BaseLayer`.
fn short_name(name: &str) -> &str {
    let is_layer = |part: &str| {
        let letters: String = part.chars().filter(char::is_ascii_alphabetic).collect();
        ["Layer", "BaseLayer", "AnimLayer", "BaseAnimation"].iter().any(|layer| layer.eq_ignore_ascii_case(&letters))
    };
    let take = name.rsplit_once('|').filter(|(take, last)| take.contains('|') && is_layer(last));
    take.map_or(name, |(take, _)| take).rsplit('|').next().unwrap_or(name).trim()
}

fn find(animations: &[Animation], usable: &[Chosen], wanted: &str) -> Result<usize> {
    let choices = |some: &mut dyn Iterator<Item = &Chosen>| {
        listed(some.map(|one| format!("{} {}", one.index, quoted(&one.name))))
    };
    let all = || format!("give one of these, by index or by name: {}", choices(&mut usable.iter()));
    let index = wanted.parse::<usize>().ok().filter(|index| *index < animations.len() && index.to_string() == wanted);
    let tests: [&dyn Fn(&Chosen) -> bool; 4] = [
        &|one| Some(one.index) == index,
        &|one| index.is_none() && animations[one.index].name == wanted,
        &|one| index.is_none() && one.name == wanted,
        &|one| index.is_none() && short_name(&animations[one.index].name).eq_ignore_ascii_case(wanted.trim()),
    ];
    for test in tests {
        match usable.iter().filter(|one| test(one)).collect::<Vec<_>>()[..] {
            [] => {}
            [one] => return Ok(one.index),
            ref several => {
                return Err(Error::argument(format!("{} animations are named {}", several.len(), quoted(wanted)))
                    .with_help(format!("give an index: {}", choices(&mut several.iter().copied()))));
            }
        }
    }
    if index.is_some() || animations.iter().any(|animation| animation.name == wanted) {
        return Err(Error::argument(format!("animation {} is empty", quoted(wanted))).with_help(all()));
    }
    let near = nearest(wanted, usable.iter().map(|one| one.name.as_str()));
    let help = near.map_or_else(all, |near| format!("did you mean {}? Or {}", quoted(near), all()));
    Err(Error::argument(format!("no animation {}", quoted(wanted))).with_help(help))
}

//! Scenario files, which `docs/reference/scenarios.md` describes.

mod actions;
mod clips;
mod document;
mod expectations;
mod groups;
mod heights;
mod script;
mod steering;
mod walls;
mod world;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use self::clips::ClipTable;
use self::document::{Document, Table, Value, spells};
use self::script::FileScript;
use super::clock::{Clock, parse_dt};
use super::{Length, Scenario, Usual};
use crate::bank::Bank;
use crate::clip::Clip;
use crate::error::{Error, ErrorKind, Result};
use crate::import::text;

const VERSION: u64 = 1;
const KEYS: &[&str] = &[
    "version",
    "dt",
    "seconds",
    "frames",
    "seed",
    "coarse",
    "bank",
    "builtin_clips",
    "skeletons",
    "clip",
    "group",
    "at",
    "world",
    "locomotion",
    "outputs",
    "expect",
    "scene",
    "agents",
    "only",
];
/// The keys that say what a built-in scene says for itself.
const OWN_CROWD_KEYS: [&str; 8] = ["bank", "builtin_clips", "clip", "group", "at", "world", "locomotion", "expect"];
const OUTPUT_KEYS: &[&str] = &["deltas", "poses", "events"];

impl Scenario {
    /// Reads a scenario file, bakes its clips, and checks every command.
    ///
    /// # Errors
    /// If the file or one of its clips cannot be read, or anything in it is wrong. The error gives the line.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_keeping(path.as_ref(), false)
    }

    /// As [`Scenario::read`]. With `skeletons`, it keeps them whether or not the file needs them.
    pub(crate) fn read_keeping(path: &Path, skeletons: bool) -> Result<Self> {
        let mut scenario = read(path.display().to_string(), &read_text(path)?, folder_of(path), skeletons)?;
        scenario.sources.push(path.to_owned());
        Ok(scenario)
    }

    /// As [`Scenario::read`], from a file's text. The files that it names are looked for from `folder`.
    ///
    /// ```
    /// use rootstep::{Options, Scenario};
    ///
    /// let scenario = Scenario::parse("seconds = 2\n[[group]]\nname = 'one'\nclip = 'walk'", ".")?;
    /// let mut simulation = scenario.start(Options::new())?;
    /// let [_, _, z] = simulation.run()?.positions();
    /// assert!((z[0] - 2.8).abs() < 0.1);
    /// # Ok::<(), rootstep::Error>(())
    /// ```
    pub fn parse(text: &str, folder: impl AsRef<Path>) -> Result<Self> {
        read("scenario".to_owned(), &text::decode(text.into())?, folder.as_ref(), false)
    }
}

/// The `[[clip]]` tables of a scenario file, which need have nothing else.
#[cfg(feature = "cli")]
pub(crate) fn read_clips(path: &Path, skeletons: bool) -> Result<Vec<ClipTable>> {
    let read = |text: &str| {
        let document = Document::parse(text)?;
        let root = top_level(&document)?;
        let tables = root.tables("clip")?;
        if tables.is_empty() {
            return Err(Error::argument("the scenario has no [[clip]] tables"));
        }
        clips::read(&tables, folder_of(path), skeletons || needs_skeletons(root)?)
    };
    read(&read_text(path)?).map_err(|error| error.at(path.display()))
}

/// Refuses a file that is too long before reading any of it.
fn read_text(path: &Path) -> Result<String> {
    let bytes = path.metadata().map_or(0, |metadata| metadata.len());
    Document::check_length(bytes).map_err(|error| error.at(path.display()))?;
    text::read_text(path)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

fn read(name: String, text: &str, folder: &Path, skeletons: bool) -> Result<Scenario> {
    let read = || {
        let document = Document::parse(text)?;
        let root = top_level(&document)?;
        let skeletons = skeletons || needs_skeletons(root)?;
        if let Some(scene) = root.get("scene") {
            OWN_CROWD_KEYS.iter().try_for_each(|key| root.at_most_one(&["scene", key]))?;
            let mut scenario = Scenario::scene(scene.parsed()?);
            if skeletons {
                scenario.bank = Bank::builtin_with_figure();
            }
            return Ok(Scenario { name: name.clone(), usual: usual(root, scenario.usual.clone())?, ..scenario });
        }
        let usual = usual(root, Usual::default())?;
        let tables = clips::read(&root.tables("clip")?, folder, skeletons)?;
        let warnings = tables.iter().flat_map(|ClipTable { clip, .. }| {
            clip.warnings().iter().map(|warning| format!("{name}, clip `{}`: {warning}", clip.name()))
        });
        let mut warnings: Vec<_> = warnings.collect();
        let mut sources = tables.iter().flat_map(|table| table.files.clone()).collect();
        let bank = bank(root, tables.into_iter().map(|table| table.clip).collect(), folder, skeletons, &mut sources)?;
        let mut world = root.optional("world", |value| world::read(value.table()?, folder))?.unwrap_or_default();
        sources.append(&mut world.files);
        let script = Arc::new(FileScript::read(name.clone(), root, &bank, world)?);
        script.rehearse(&bank, usual.seed)?;
        warnings.extend(script.warning(&bank));
        let usual =
            Usual { agents: if root.get("agents").is_some() { usual.agents } else { script.agents() }, ..usual };
        if let Some((value, &last)) = root.get("only").zip(usual.only.as_ref().and_then(|only| only.last()))
            && last >= usual.agents
        {
            return Err(value.error(format!("there is no agent {last}: the {} are numbered from 0", usual.agents)));
        }
        let mut scenario = Scenario { warnings, sources, ..Scenario::new(name.clone(), bank, script.clone(), usual) };
        let clock = Clock::new(&scenario.usual.dt)?;
        // A length that is refused may yet be overridden.
        if let Ok(end) = scenario.end(&clock, 0) {
            script.check_expectations_end_by(end.checked_sub(1).map(|frame| clock.time(frame)), clock.time(end))?;
            scenario.warnings.extend(script.late_groups(clock.time(end)));
        }
        Ok(scenario)
    };
    read().map_err(|error: Error| error.at(&name))
}

fn top_level<'a>(document: &'a Document) -> Result<Table<'a>> {
    let root = document.root();
    // A newer file's keys would be called unknown, so its version is looked at first.
    if let Some(value) = root.get("version") {
        match value.count()? {
            0 => return Err(value.error("there is no version 0").with_help("write version = 1, or leave it out")),
            1..=VERSION => {}
            newer => {
                let message = format!("the scenario is version {newer}, and this build reads up to {VERSION}");
                return Err(Error::new(ErrorKind::Unsupported, message)
                    .at(value.line())
                    .with_help("use a newer rootstep"));
            }
        }
    }
    root.allow("a scenario", KEYS, misplaced).map(|()| root)
}

/// Whether the file asks for skeletons, or has an agent plant its feet or reach.
fn needs_skeletons(root: Table) -> Result<bool> {
    let plants = |table: &Table| table.get("plant_feet").is_some_and(|value| value.flag().unwrap_or(false));
    let reaches =
        |table: &Table| table.get("do").is_some_and(|word| word.text().is_ok_and(|word| spells(word, "reach")));
    let is_used = root.tables("group")?.iter().chain(&root.tables("at")?).any(|table| plants(table) || reaches(table));
    Ok(root.optional("skeletons", Value::flag)?.unwrap_or(false) || is_used)
}

/// Where a key belongs, if it is a key at all.
fn misplaced(key: &str) -> Option<String> {
    let holds = |keys: &[&str]| keys.iter().any(|known| spells(key, known));
    let tables = [
        ("[[clip]]", clips::KEYS),
        ("[[group]]", groups::KEYS),
        ("[[expect]]", expectations::KEYS),
        ("[world]", world::KEYS),
        ("[locomotion]", steering::KEYS),
        ("[outputs]", OUTPUT_KEYS),
    ];
    let tables = tables.into_iter().filter(|(_, keys)| holds(keys)).map(|(table, _)| table.to_owned());
    let commands = actions::commands().filter(|(_, keys)| holds(keys)).map(|(word, _)| format!("do = \"{word}\""));
    let homes: Vec<_> = tables.chain(commands).collect();
    match &homes[..] {
        [] => holds(KEYS).then(|| "it belongs at the top of the file, before any table".to_owned()),
        homes => Some(format!("it is a key of {}", homes.join(", "))),
    }
}

fn usual(root: Table, mut usual: Usual) -> Result<Usual> {
    root.at_most_one(&["seconds", "frames"])?;
    if let Some(value) = root.get("dt") {
        let one = |dt: Value| if dt.is_text() { dt.blame(parse_dt(dt.text()?)) } else { dt.real() };
        usual.dt = value.one_or_more().into_iter().map(one).collect::<Result<_>>()?;
        value.blame(Clock::new(&usual.dt))?;
    }
    let seconds = root.optional("seconds", Value::not_negative)?.map(Length::Seconds);
    usual.length = seconds.or(root.optional("frames", Value::count)?.map(Length::Frames)).unwrap_or(usual.length);
    usual.seed = root.optional("seed", Value::count)?.unwrap_or(usual.seed);
    usual.agents = root.optional("agents", groups::count)?.unwrap_or(usual.agents);
    if let Some(value) = root.get("only") {
        let mut numbers = value.list()?.into_iter().map(Value::count).collect::<Result<Vec<_>>>()?;
        numbers.sort_unstable();
        usual.only = Some(numbers.into());
    }
    usual.coarse = root.optional("coarse", Value::flag)?.unwrap_or_default();
    if let Some(outputs) = root.optional("outputs", Value::table)? {
        outputs.allow("[outputs]", OUTPUT_KEYS, misplaced)?;
        usual.deltas = outputs.optional("deltas", Value::flag)?.unwrap_or(usual.deltas);
        usual.poses = outputs.optional("poses", Value::flag)?.unwrap_or(usual.poses);
        usual.events = outputs.optional("events", Value::count)?.map(|room| room.try_into().unwrap_or(usize::MAX));
    }
    Ok(usual)
}

/// The file's own clips, then those of its `bank`, then the built-in ones. The first of a name hides the others.
fn bank(root: Table, mut clips: Vec<Clip>, folder: &Path, skeletons: bool, sources: &mut Vec<PathBuf>) -> Result<Bank> {
    let mut banks = Vec::new();
    if let Some(value) = root.get("bank") {
        let path = value.path(folder)?;
        banks.push(value.blame(Bank::read(&path))?);
        sources.push(path);
    }
    if root.optional("builtin_clips", Value::flag)?.unwrap_or(clips.is_empty() && banks.is_empty()) {
        banks.push(if skeletons { Bank::builtin_with_figure() } else { Bank::builtin() });
    }
    if let ([], [only]) = (&clips[..], &banks[..]) {
        return Ok(only.clone());
    }
    let mut names: HashSet<_> = clips.iter().map(|clip| clip.name().to_owned()).collect();
    let others = banks.iter().flat_map(Bank::clips).filter(|clip| names.insert(clip.name().to_owned()));
    clips.extend(others.map(|clip| clip.to_clip()));
    Bank::new(&clips)
}

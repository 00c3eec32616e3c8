//! From the files and folders on a command line to uniquely named clips.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::clip_flags::ClipFlags;
use super::console;
use super::file_kind::FileKind;
use crate::bank::Bank;
use crate::clip::{CheckSettings, Clip, ClipSettings, Fault, Finding, RootTrack};
use crate::crowd::callers_pool_runs;
use crate::error::{Error, Result};
use crate::import::{Budget, NO_ANIMATION, NamedTrack, Skeleton};
use crate::scenario::{ClipTable, read_clips};

/// The files that a folder is searched for.
const EXTENSIONS: [&str; 5] = ["bvh", "gltf", "glb", "fbx", "csv"];

/// The clips of one input.
#[derive(Default)]
pub(super) struct ClipFile {
    pub path: PathBuf,
    pub clips: Vec<Clip>,
    /// One for each clip; none for clips that came baked.
    pub origins: Vec<Origin>,
    pub skeleton: Skeleton,
    /// The other files that it refers to.
    referred: Vec<PathBuf>,
}

/// What a clip was baked from.
pub(super) struct Origin {
    pub track: RootTrack,
    pub settings: ClipSettings,
    /// Its index in a clip file.
    pub animation: Option<usize>,
}

/// What could be read, in the order given, and what could not.
#[derive(Default)]
pub(super) struct Inputs {
    pub files: Vec<ClipFile>,
    pub errors: Vec<Error>,
}

impl Inputs {
    /// Reads in parallel. Only a bad flag is an `Err`.
    pub(super) fn read(paths: &[PathBuf], builtin: bool, flags: &ClipFlags) -> Result<Self> {
        let settings = flags.settings()?;
        let mut files = Vec::new();
        if builtin {
            flags.refuse_for("the built-in clips")?;
            files.push(ClipFile {
                path: "built in".into(),
                clips: crate::clip::builtin(flags.skeleton)?,
                ..ClipFile::default()
            });
        }
        let (mut found, errors) = find_files(paths);
        // A crowd's GLB would pass for a clip.
        found.retain(|path| paths.contains(path) || !has_extension(path, &["glb"]) || !skips_as_output(path));
        let bar = console::progress(found.len() as u64, "files");
        let budget = Budget::default();
        let read = |path: &PathBuf| {
            let file = ClipFile::read(path, flags, &settings, &budget);
            bar.inc(1);
            file
        };
        let results: Vec<_> =
            if callers_pool_runs() { found.par_iter().map(read).collect() } else { found.iter().map(read).collect() };
        drop(bar);
        let mut inputs = Self { files, errors };
        for (path, result) in found.iter().zip(results) {
            match result {
                Ok(file) => inputs.files.push(file),
                // A pack of clips usually comes with its character's model.
                Err(error) if error.message() == NO_ANIMATION && !paths.contains(path) => {
                    console::warn(format_args!("{}: skipped, since {NO_ANIMATION}", path.display()));
                }
                Err(_) if !paths.contains(path) && skips_as_output(path) => {}
                Err(error) if Budget::caused(&error) && inputs.errors.iter().any(Budget::caused) => {}
                Err(error) => inputs.errors.push(error),
            }
        }
        if inputs.errors.is_empty() && inputs.clips().next().is_none() {
            inputs.errors.push(Error::argument("the inputs hold no clips").with_help("give a file with an animation"));
        }
        rename_clashes(&mut inputs.files);
        Ok(inputs)
    }

    pub(super) fn clips(&self) -> impl Iterator<Item = (&ClipFile, &Clip)> {
        self.files.iter().flat_map(|file| file.clips.iter().map(move |clip| (file, clip)))
    }

    /// Every file that was read, which no output may replace.
    pub(super) fn sources(&self) -> Vec<&Path> {
        self.files.iter().flat_map(|file| file.referred.iter().chain([&file.path])).map(PathBuf::as_path).collect()
    }

    /// The only error, or else their count once each has been reported.
    pub(super) fn refuse_errors(&self) -> Result<()> {
        match &self.errors[..] {
            [] => Ok(()),
            [error] => Err(error.clone()),
            errors => {
                errors.iter().for_each(console::report);
                Err(Error::data(format!("{} of {} inputs are bad", errors.len(), errors.len() + self.files.len())))
            }
        }
    }

    /// Warns of the faults that spoil a whole crowd: giants, and clips of which none goes anywhere.
    pub(super) fn warn_of_gross_faults(&self) {
        let is_still = self.clips().all(|(_, clip)| clip.measure().distance < 0.02);
        let is_gross =
            |finding: &Finding| finding.fault == Fault::Size || (is_still && finding.fault == Fault::NoTravel);
        for file in self.files.iter().filter(|file| !file.origins.is_empty()) {
            let findings = file.clips.iter().flat_map(|clip| clip.check(&CheckSettings::new()).unwrap_or_default());
            if let Some(finding) = findings.into_iter().find(is_gross) {
                let path = file.path.display();
                console::warn(format_args!("{path}: {}; `rootstep check` gives the fix", finding.message));
            }
        }
    }

    pub(super) fn print_warnings(&self) {
        for (file, clip) in self.clips() {
            let place = match file.clips.len() {
                1 => file.path.display().to_string(),
                _ => format!("{}, clip `{}`", file.path.display(), clip.name()),
            };
            clip.warnings().iter().for_each(|warning| console::warn(format_args!("{place}: {warning}")));
        }
    }
}

impl ClipFile {
    fn read(path: &Path, flags: &ClipFlags, settings: &ClipSettings, budget: &Budget) -> Result<Self> {
        let allowance = &mut budget.allowance();
        let in_file = |error: Error| error.at(path.display());
        let mut file = Self { path: path.to_owned(), ..Self::default() };
        if is_bank(path) {
            flags.refuse_for("a bank").map_err(in_file)?;
            file.clips = Bank::read(path)?.clips().map(|clip| clip.to_clip()).collect();
        } else if is_scenario(path) {
            flags.refuse_for("a scenario").map_err(in_file)?;
            for ClipTable { clip, track, settings, files } in read_clips(path, flags.skeleton)? {
                for source in files.iter().map(PathBuf::as_path).chain([path]) {
                    allowance.grant_file(source, source.metadata().map_or(0, |metadata| metadata.len()));
                }
                allowance.spend_keys(clip.key_count()).map_err(in_file)?;
                file.clips.push(clip);
                file.origins.push(Origin { track, settings, animation: None });
                file.referred.extend(files);
            }
        } else {
            let imported = flags.importer().import(path, settings, allowance)?;
            let among_several = |error: Error| match imported.tracks.len() {
                ..2 => error,
                count => {
                    let own = error.help().map(|help| format!(". For this one, {help}")).unwrap_or_default();
                    error.with_help(format!("the file has {count} animations: choose one with --animation NAME{own}"))
                }
            };
            file.clips = imported.bake(settings, allowance).map_err(among_several).map_err(in_file)?;
            for NamedTrack { track, animation, .. } in imported.tracks {
                file.origins.push(Origin { track, settings: settings.clone(), animation: Some(animation) });
            }
            (file.skeleton, file.referred) = (imported.skeleton, imported.buffers);
        }
        Ok(file)
    }
}

/// Whether a file that was found in a folder is a recording of ours. If so, it says that the file is skipped.
fn skips_as_output(path: &Path) -> bool {
    let is_output = matches!(FileKind::of(path), Some(FileKind::Recording | FileKind::Unread));
    if is_output {
        console::warn(format_args!("{}: skipped, since it is a recording", path.display()));
    }
    is_output
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|end| extensions.iter().any(|known| end.eq_ignore_ascii_case(known)))
}

/// Whether the name is that of a clip file or a scenario.
pub(super) fn is_source_name(path: &Path) -> bool {
    has_extension(path, &EXTENSIONS) || is_scenario(path)
}

pub(super) fn is_scenario(path: &Path) -> bool {
    has_extension(path, &["toml"])
}

/// Whether the file is named as a bank or starts as one. A pipe is not peeked at, since that would use up its start.
pub(super) fn is_bank(path: &Path) -> bool {
    let mut start = [0; 8];
    has_extension(path, &["bank"])
        || path.is_file()
            && fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start == *b"ROOTBANK"
}

/// Each file once, with every folder replaced by the clip files in and below it, sorted by name.
fn find_files(paths: &[PathBuf]) -> (Vec<PathBuf>, Vec<Error>) {
    let (mut files, mut errors, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for given in paths {
        let (mut pending, mut has_clips) = (vec![given.clone()], false);
        while let Some(path) = pending.pop() {
            let is_new = seen.insert(fs::canonicalize(&path).unwrap_or_else(|_| path.clone()));
            has_clips |= !is_new || !path.is_dir();
            if is_new && path.is_dir() {
                match entries(&path) {
                    Ok(entries) => pending.extend(entries.into_iter().rev()),
                    Err(cause) => errors.push(Error::io(&path, &cause)),
                }
            } else if is_new {
                files.push(path);
            }
        }
        if !has_clips {
            let error = Error::argument("this folder has no clip files").at(given.display());
            errors.push(error.with_help(format!("they end in .{}", EXTENSIONS.join(", ."))));
        }
    }
    (files, errors)
}

/// Hidden entries are left out: macOS writes a `._walk.fbx` beside each `walk.fbx`.
fn entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let (path, hidden) =
            entry.map(|entry| (entry.path(), entry.file_name().as_encoded_bytes().starts_with(b".")))?;
        let is_clip = has_extension(&path, &EXTENSIONS);
        // Opening a pipe that happens to lie in the folder would wait for ever.
        if !hidden && (path.is_dir() || is_clip && (path.is_file() || !path.exists())) {
            entries.push(path);
        }
    }
    entries.sort();
    Ok(entries)
}

/// Gives clips that share a name as much of their file's path as sets them apart, or else numbers.
fn rename_clashes(files: &mut [ClipFile]) {
    let mut by_name: BTreeMap<String, Vec<(&Path, &mut Clip)>> = BTreeMap::new();
    for file in files {
        for clip in &mut file.clips {
            by_name.entry(clip.name.clone()).or_default().push((&file.path, clip));
        }
    }
    let mut taken: HashSet<String> = by_name.keys().cloned().collect();
    for (name, clips) in by_name.into_iter().filter(|(_, clips)| clips.len() > 1) {
        let spelled =
            |(folder, extension)| clips.iter().map(|(path, _)| qualified(&name, path, folder, extension)).collect();
        let is_apart = |names: &Vec<String>| {
            names.iter().filter(|new| **new == name || !taken.contains(*new)).collect::<HashSet<_>>().len()
                == names.len()
        };
        let by_path =
            [(false, false), (false, true), (true, false), (true, true)].into_iter().map(spelled).find(is_apart);
        let numbered = (1..).map(|number| format!("{name}-{number}")).filter(|new| !taken.contains(new));
        let names = by_path.unwrap_or_else(|| numbered.take(clips.len()).collect());
        for ((_, clip), new) in clips.into_iter().zip(names) {
            taken.insert(new.clone());
            clip.name = new;
        }
    }
}

/// `folder/file.ext/name`, less the parts not asked for, and less a name that only repeats the file's.
fn qualified(name: &str, path: &Path, with_folder: bool, with_extension: bool) -> String {
    // The real folder, so that the name does not depend on where the command was run.
    let folder = std::path::absolute(path).ok().and_then(|path| fs::canonicalize(path.parent()?).ok());
    let folder = folder.as_deref().and_then(Path::file_name).filter(|_| with_folder);
    let file = if with_extension { path.file_name() } else { path.file_stem() };
    let own = Some(name.as_ref()).filter(|&name| path.file_stem() != Some(name));
    [folder, file, own].into_iter().flatten().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

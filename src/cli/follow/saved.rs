//! A choice of clips as a scenario: a `[[clip]]` for each loop, and a `[[group]]` named `style N` for each style.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Value;

use super::cast::Cast;
use super::choice::Choice;
use crate::clip::{ClipRange, Forward, MotionSource, Share};
use crate::error::{Error, Result};
use crate::import::text::read_text;
use crate::output::Output;
use crate::record::extension;

const STYLE: &str = "style";

/// Writes the file, and returns it to be put in place.
pub(super) fn write(path: &Path, cast: &Cast) -> Result<Output> {
    if extension(path) != "toml" {
        return Err(Error::argument("--save-clips writes a scenario")
            .at(path.display())
            .with_help("end the name in .toml"));
    }
    if cast.choices.is_empty() {
        return Err(Error::argument(
            "the clips of a bank or a scenario are used as they are, so there is no choice to save",
        )
        .with_help("leave out --save-clips"));
    }
    let folder = std::path::absolute(path).ok().and_then(|path| path.parent()?.canonicalize().ok()).unwrap_or_default();
    let mut lines =
        vec!["# The clips that `rootstep follow` chose. Edit this file, and give it to --clips.".to_owned()];
    cast.choices.iter().for_each(|choice| lines.extend(clip_table(choice, &folder)));
    lines.push(format!("\n# Each agent keeps to the clips of one group whose name starts with \"{STYLE}\"."));
    for (names, number) in cast.styles.iter().zip(1..) {
        lines.push(format!("[[group]]\nname = \"{STYLE} {number}\"\nclip = {}\n", Value::from(names.clone())));
    }
    let mut output = Output::create(path)?;
    output.write(lines.join("\n").as_bytes())?;
    Ok(output)
}

fn clip_table(choice: &Choice, folder: &Path) -> Vec<String> {
    let settings = &choice.settings;
    let word = |word: &dyn ToString| Value::from(word.to_string());
    let range = |range| match range {
        ClipRange::Seconds(from, to) => Value::from(vec![from, to]),
        _ => Value::from("cycle"),
    };
    let keys = [
        ("name", Some(choice.clip.name().into())),
        ("file", Some(word(&from_folder(&choice.file, folder).display()))),
        ("animation", choice.animation.map(|index| Value::from(index as i64))),
        ("unit", settings.unit.map(Value::from)),
        ("playback", settings.playback.map(|playback| word(&playback))),
        ("range", settings.range.map(range)),
        ("close_loop", settings.close_loop.map(Value::from)),
        ("motion", (settings.motion == MotionSource::Feet).then(|| "feet".into())),
        ("velocity", if let MotionSource::Velocity(at) = settings.motion { Some(at.to_vec().into()) } else { None }),
        ("forward", (settings.forward != Forward::PlusZ).then(|| word(&settings.forward))),
        ("lateral", (settings.lateral != Share::Full).then(|| word(&settings.lateral))),
        ("yaw", (settings.yaw != Share::Full).then(|| word(&settings.yaw))),
        ("turn_deg", settings.turn.map(|radians| radians.to_degrees().into())),
        ("mirror", settings.mirror.then(|| true.into())),
    ];
    let comment = crate::wording::printable(super::summary::describe(choice));
    let keys = keys.into_iter().filter_map(|(key, value): (_, Option<Value>)| Some(format!("{key} = {}", value?)));
    [format!("\n# {comment}\n[[clip]]")].into_iter().chain(keys).collect()
}

/// Relative if the file lies in or below the folder, so that the two can be moved together.
fn from_folder(file: &Path, folder: &Path) -> PathBuf {
    let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    file.strip_prefix(folder).unwrap_or(&file).to_owned()
}

#[derive(Deserialize)]
struct Groups {
    group: Option<Value>,
}

/// The names of the clips of each style that a scenario states.
pub(super) fn read_styles(path: &Path) -> Result<Vec<Vec<String>>> {
    let failed = |message: &str| Error::data(message).at(path.display());
    let groups: Groups = toml::from_str(&read_text(path)?).map_err(|cause| failed(cause.message()))?;
    let one_or_more = |value: Option<&Value>| match value {
        Some(Value::Array(values)) => values.clone(),
        value => value.cloned().into_iter().collect(),
    };
    let is_style =
        |group: &&Value| group.get("name").and_then(Value::as_str).is_some_and(|name| name.starts_with(STYLE));
    let names = |group: &Value| {
        let names = one_or_more(group.get("clip")).into_iter().map(|name| name.as_str().map(str::to_owned));
        names.collect::<Option<Vec<_>>>().filter(|names| !names.is_empty()).ok_or_else(|| {
            failed("a style must name its clips").with_help("write clip = [\"idle\", \"walk\"] in its [[group]]")
        })
    };
    one_or_more(groups.group.as_ref()).iter().filter(is_style).map(names).collect()
}

//! PedPy text, and other rows of numbers between spaces that have no header.

use super::columns::{COLUMNS, FRAME, ID, Layout, NO_VALUES, TIME, Values, X, Y, Z, is_blank};
use super::pieces::Pieces;
use super::{Sightings, order};
use crate::error::{Error, Result};
use crate::follow::{GroundAxes, Heights, TrajectorySettings};
use crate::import::text::quoted;

/// PedPy's columns, whatever the comments call them.
const USUAL: [&str; 4] = ["id", "frame", "x", "y"];

pub(super) fn read(first: String, mut pieces: Pieces<'_>, settings: &TrajectorySettings) -> Result<Sightings> {
    let comments = comments(&first);
    let stated = comments.iter().rev().find_map(|comment| stated_names(comment));
    let mut doubt = None;
    let layout = match (settings.column_names(), &stated) {
        (Some(names), _) => Layout::given(&names)?,
        (None, Some(names)) => Layout::named(names)?,
        (None, None) if settings.ground == Some(GroundAxes::Xz) => Layout::given(&[&USUAL[..], &["z"]].concat())?,
        (None, None) => {
            // People who walk closely abreast look like swapped columns, so PedPy's own comment settles it.
            match order::check(&first, !comments.is_empty()) {
                Err(error) if comments.iter().any(|comment| comment.contains("framerate")) => doubt = Some(error),
                checked => checked?,
            }
            Layout::named(&USUAL)?
        }
    };
    let mut sightings = Sightings::new(layout.clone(), settings)?;
    sightings.format = "PedPy text";
    sightings.warnings.extend(doubt.map(|error| format!("{}; if so, give --columns", error.message())));
    if settings.columns.is_none() {
        sightings.ground = Some(GroundAxes::Xy);
        if let Some(names) = stated.filter(|names| names[..4] != USUAL) {
            let names = names[..4].join(" ");
            sightings.warnings.push(format!("the columns are read as a comment names them, {names}; PedPy would not"));
        }
    }
    if comments.first() == Some(&"# rootstep") {
        sightings.heights = Some(Heights::Floor);
    }
    read_comments(&comments, &mut sightings, settings)?;

    let is_strict = settings.columns.is_some();
    let mut piece = Some(first);
    let mut line = 0_u64;
    while let Some(text) = piece {
        let mut words = Vec::new();
        let has_comments = text.contains('#');
        for content in text.lines() {
            line += 1;
            words.clear();
            let row = if has_comments { content.split('#').next().unwrap_or(content) } else { content };
            words.extend(row.split_ascii_whitespace());
            if !words.is_empty() {
                let added = add(&mut sightings, &layout, &words, is_strict);
                added.map_err(|error| error.at(format_args!("line {line}")))?;
            }
        }
        piece = pieces.next_piece()?;
    }
    Ok(sightings)
}

/// Unless it `is_strict`, it takes no offence at what follows the four columns that PedPy reads.
fn add(sightings: &mut Sightings, layout: &Layout, words: &[&str], is_strict: bool) -> Result<()> {
    let mut values: Values = NO_VALUES;
    let mut name = "";
    for (column, place) in layout.places() {
        let is_needed = is_strict || place < USUAL.len();
        match words.get(place) {
            Some(word) if column == ID => name = word,
            Some(word) => match word.parse::<f64>() {
                Ok(value) if value.is_finite() => values[column] = value * layout.scale(column),
                _ if is_needed && !is_blank(word) => return Err(not_a_number(word, layout.heading(column))),
                _ => {}
            },
            None if is_needed => {
                let needs = if is_strict { "--columns names more" } else { "a row needs `id frame x y`" };
                let error = Error::data(format!("{} values, but {needs}", words.len()));
                return Err(error.with_help("the file may be cut short"));
            }
            None => {}
        }
    }
    let person = sightings.named(name);
    sightings.add(person, &values)
}

fn not_a_number(word: &str, heading: &str) -> Error {
    let help = if word.contains(',') { "write decimals with a point" } else { "correct it, or delete the row" };
    Error::data(format!("{} in column {heading} is not a finite number", quoted(word))).with_help(help)
}

/// Those that open the file.
pub(super) fn comments(text: &str) -> Vec<&str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).take_while(|line| line.starts_with('#')).collect()
}

/// The columns of a comment such as `# id frame x/m y/m z/m`, if it names them beyond doubt.
fn stated_names(comment: &str) -> Option<Vec<&'static str>> {
    let lower = comment.trim_start_matches('#').to_lowercase();
    let outside_brackets: Vec<_> = lower.split(['[', ']', '(', ')']).step_by(2).collect();
    let words = outside_brackets.into_iter().flat_map(str::split_whitespace);
    let words: Vec<_> = words.map(|word| word.split_once('/').map_or(word, |(name, _)| name)).collect();
    let known = |word: &str| {
        let column = [ID, FRAME, TIME, X, Y, Z].into_iter().find(|&column| COLUMNS[column].names.contains(&word));
        column.map(|column| COLUMNS[column].names[0])
    };
    // JuPedSim's text ends in `A B ANGLE COLOR`: an ellipse, and the way that it is turned.
    let has_ellipse = words.get(5..8) == Some(&["a", "b", "angle"]);
    let mut names: Vec<_> = words.iter().map_while(|word| known(word)).take(5).collect();
    let has_all = |names: &[&str]| {
        let has = |name| names.iter().take(4).any(|known| *known == name);
        has("id") && has("x") && has("y") && (has("frame") || has("time"))
    };
    if !has_all(&names) {
        // Whatever comes first is called, a z after x and y is the fifth column.
        return words.ends_with(&["x", "y", "z"]).then(|| [&USUAL[..], &["z"]].concat()).filter(|_| words.len() > 4);
    }
    // A z in another unit than x is a stature, and no place.
    let is_stature = lower.contains("x/m ") && (lower.contains("z/cm") || lower.contains("z/mm"));
    if names.get(4) != Some(&"z") || is_stature {
        names.truncate(4);
    } else if has_ellipse {
        names.extend(["-", "-", "polar_deg"]);
    }
    Some(names)
}

/// Takes the frame rate and the unit from the comments, where they are needed.
pub(super) fn read_comments(comments: &[&str], file: &mut Sightings, settings: &TrajectorySettings) -> Result<()> {
    let stated = comments.iter().rev().find_map(|&comment| Some((unit(&comment.to_lowercase())?, comment)));
    if let Some((unit, comment)) = stated.filter(|_| file.unit.is_none() && settings.unit.is_none()) {
        file.unit = Some(unit);
        file.unit_comment = Some(comment.to_owned());
    }
    if !file.by_frames || settings.fps.is_some() {
        return Ok(());
    }
    // PedPy takes the first word that is a number from the first comment that has `framerate` and such a word.
    let mut as_pedpy = comments.iter().filter(|comment| comment.contains("framerate"));
    let as_pedpy = as_pedpy.find_map(|comment| comment.split_whitespace().find_map(|word| word.parse().ok()));
    let mut mentions: Vec<_> = comments.iter().filter_map(|comment| frame_rate(&comment.to_lowercase())).collect();
    mentions.sort_by_key(|&(opens_comment, _)| !opens_comment);
    file.frame_rate = match (as_pedpy, mentions.first()) {
        (None, Some((_, rate))) => Some(rate.clone()?),
        (rate, _) => rate,
    };
    let mut rates = mentions.iter().filter_map(|(_, rate)| rate.clone().ok());
    if let Some((taken, other)) = file.frame_rate.and_then(|taken| Some((taken, rates.find(|&rate| rate != taken)?))) {
        file.warnings.push(format!("the comments give frame rates of {taken} and {other}; {taken} is used, or --fps"));
    }
    Ok(())
}

pub(super) fn mention_frame_rate(comments: &[&str]) -> bool {
    comments.iter().any(|comment| frame_rate(&comment.to_lowercase()).is_some())
}

/// From a comment such as `# frame rate = 29,97`, and whether the comment opens with those words.
fn frame_rate(comment: &str) -> Option<(bool, Result<f64>)> {
    let text = comment.trim_start_matches(['#', ' ', '\t']);
    let mention = ["framerate", "frame rate", "frame_rate"].into_iter().find_map(|key| text.split_once(key));
    let (before, rest) = mention.or_else(|| Some(("", text.strip_prefix("fps")?)))?;
    let from = rest.find(|c: char| c.is_ascii_digit() || c == '-')?;
    let number = rest[from..].split(|c: char| !c.is_ascii_digit() && !".,-+e/".contains(c)).next()?;
    let number = number.trim_end_matches([',', '.', '/']).replace(',', ".");
    let (above, below) = number.split_once('/').unwrap_or((&number, "1"));
    let rate = above.parse::<f64>().and_then(|above| Ok(above / below.parse::<f64>()?));
    Some((before.is_empty(), rate.map_err(|_| Error::data(format!("{} is not a frame rate", quoted(comment))))))
}

/// From a comment such as `# id frame x/cm y/cm` or `# coordinates (in metres)`. As in PedPy, metres win.
fn unit(comment: &str) -> Option<f64> {
    let words: Vec<_> = comment.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let named = words.windows(2).filter(|pair| ["x", "in", "unit", "units"].contains(&pair[0]));
    let sizes = named.filter_map(|pair| match pair[1] {
        "m" | "metres" | "meters" | "metre" | "meter" => Some(1.0),
        "cm" | "centimetres" | "centimeters" => Some(0.01),
        "mm" | "millimetres" | "millimeters" => Some(0.001),
        "ft" if pair[0] == "x" => Some(0.3048),
        _ => None,
    });
    sizes.reduce(f64::max)
}

//! Choices that are one of a few words, spelled as in scenario files and flags.

use crate::error::{Error, Result, nearest};

pub(crate) fn parse<T: Copy>(what: &str, text: &str, words: &[(&'static str, T)]) -> Result<T> {
    let word = text.trim().to_lowercase().replace(['_', ' '], "-").replace('−', "-");
    words.iter().find(|(known, _)| *known == word).map(|&(_, value)| value).ok_or_else(|| {
        let known = || words.iter().map(|&(known, _)| known);
        let list = known().collect::<Vec<_>>().join(", ");
        let help = match nearest(&word, known()) {
            Some(near) => format!("did you mean `{near}`? The choices are {list}"),
            None => format!("the choices are {list}"),
        };
        Error::argument(format!("`{}` is not {what}", text.escape_debug())).with_help(help)
    })
}

/// Implements `FromStr` and `Display` from one list. Words after `|` are read but never written.
macro_rules! spelled {
    ($type:ty, $what:literal, $($variant:ident = $word:literal $(| $alias:literal)*),+) => {
        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                $($(if text.trim().eq_ignore_ascii_case($alias) {
                    return Ok(Self::$variant);
                })*)+
                $crate::spelling::parse($what, text, &[$(($word, Self::$variant)),+])
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $word),+ })
            }
        }
    };
}
pub(crate) use spelled;

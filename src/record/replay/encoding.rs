//! The compact form in which causes are kept, which `page/recording.js` reads.
//!
//! A cause is its kind and then its named fields. Each begins with a key: a place in the dictionary, times four, plus a
//! [`Type`]. Keys and whole numbers take seven bits a byte, lowest first, so a field that is left out costs nothing.

use std::fmt::{Display, Write};

#[derive(Clone, Copy)]
enum Type {
    /// It opens a cause, and has no value.
    Kind = 0,
    /// A place in the dictionary.
    Word = 1,
    Single = 2,
    Whole = 3,
}

#[derive(Default)]
pub(super) struct Encoder {
    /// Every kind, field name and word that has been written. None is a user's text.
    pub dictionary: Vec<String>,
    pub bytes: Vec<u8>,
    /// Where a word is spelled out, to be looked up.
    spelling: String,
}

impl Encoder {
    /// Opens a cause. The fields that follow are its own.
    pub(super) fn cause(&mut self, kind: &str) -> &mut Self {
        self.key(kind, Type::Kind)
    }

    pub(super) fn number(&mut self, name: &str, value: impl Into<f64>) -> &mut Self {
        let value: f64 = value.into();
        if (0.0..128.0).contains(&value) && value == value.trunc() {
            return self.whole(name, value as u64);
        }
        self.key(name, Type::Single).bytes.extend((value as f32).to_le_bytes());
        self
    }

    /// A number, if there is one.
    pub(super) fn maybe(&mut self, name: &str, value: Option<impl Into<f64>>) -> &mut Self {
        match value {
            Some(value) => self.number(name, value),
            None => self,
        }
    }

    /// A number, unless it is zero.
    pub(super) fn nonzero(&mut self, name: &str, value: impl Into<f64>) -> &mut Self {
        self.maybe(name, Some(value.into()).filter(|&value| value != 0.0))
    }

    pub(super) fn whole(&mut self, name: &str, value: u64) -> &mut Self {
        self.key(name, Type::Whole).digits(value)
    }

    /// A field that is there only if it is set.
    pub(super) fn flag(&mut self, name: &str, is_set: bool) -> &mut Self {
        self.nonzero(name, u8::from(is_set))
    }

    pub(super) fn word(&mut self, name: &str, word: impl Display) -> &mut Self {
        let mut spelling = std::mem::take(&mut self.spelling);
        spelling.clear();
        // Writing to a string cannot fail.
        let _ = write!(spelling, "{word}");
        let place = self.place(&spelling);
        self.spelling = spelling;
        self.key(name, Type::Word).digits(place)
    }

    /// The field `bytes`, which alone is followed by as many as it says.
    pub(super) fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.whole("bytes", bytes.len() as u64).bytes.extend(bytes);
        self
    }

    fn key(&mut self, name: &str, of_type: Type) -> &mut Self {
        let place = self.place(name);
        self.digits(4 * place + of_type as u64)
    }

    fn place(&mut self, word: &str) -> u64 {
        let place = self.dictionary.iter().position(|known| known == word).unwrap_or_else(|| {
            self.dictionary.push(word.to_owned());
            self.dictionary.len() - 1
        });
        place as u64
    }

    fn digits(&mut self, mut value: u64) -> &mut Self {
        while value >= 0x80 {
            self.bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.bytes.push(value as u8);
        self
    }
}

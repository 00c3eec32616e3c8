//! Counts, as every command's flags spell them.

use crate::error::{Error, Result};

/// Reads `1000000`, `1_000_000`, `1e6`, `1000k` or `1M`.
pub(super) fn parse_count(text: &str) -> Result<u64> {
    let text = text.trim().replace('_', "");
    let suffixed = |suffixes: [char; 2], unit| text.strip_suffix(suffixes).map(|digits| (digits, unit));
    let (digits, unit) = suffixed(['k', 'K'], 1000).or(suffixed(['m', 'M'], 1_000_000)).unwrap_or((&text, 1));
    let whole = |number: &f64| number.fract() == 0.0 && (0.0..1.8e19).contains(number);
    let real = || digits.parse().ok().map(|number: f64| number * unit as f64).filter(whole).map(|number| number as u64);
    let count = digits.parse().ok().and_then(|count: u64| count.checked_mul(unit)).or_else(real);
    count.ok_or_else(|| Error::argument("give a whole number, zero or more, such as 5000, 100k or 1e6"))
}

/// As [`parse_count`], but not zero.
pub(super) fn parse_positive(text: &str) -> Result<u64> {
    Some(parse_count(text)?).filter(|&count| count > 0).ok_or_else(|| Error::argument("give at least 1"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_count_gives_the_same_number() {
        for text in ["1500000", "1_500_000", "1.5e6", "1500k", "1.5M"] {
            assert_eq!(parse_count(text), Ok(1_500_000), "{text}");
        }
        assert!(["", "k", "1.5", "-1", "1e30", "nan"].iter().all(|text| parse_count(text).is_err()));
        assert!(parse_positive("0k").is_err());
    }
}

//! Numbers as spreadsheets write them in any locale.

/// A cell's number, whose decimal mark may not be known yet.
pub(super) struct Numeral(String);

impl Numeral {
    /// Spells signs, digits and spaces in ASCII.
    pub(super) fn new(cell: &str) -> Self {
        let plain: String = cell
            .trim_start_matches('\'')
            .chars()
            .map(|c| match c {
                '\u{2212}' | '\u{2010}'..='\u{2013}' => '-',
                '\u{ff01}'..='\u{ff5e}' => char::from((u32::from(c) - 0xfee0) as u8),
                '\'' | '’' => ' ',
                _ if c.is_whitespace() => ' ',
                _ => c,
            })
            .collect();
        let bracketed = plain.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        match bracketed.or_else(|| plain.strip_suffix('-')) {
            Some(size) => Self(format!("-{size}")),
            None => Self(plain),
        }
    }

    /// The value, if this is a finite number whose decimal mark is `mark`. Other marks must group thousands.
    pub(super) fn value(&self, mark: char) -> Option<f64> {
        let (whole, fraction) = self.0.split_once(mark).unwrap_or((&self.0, ""));
        let is_grouping = |c: char| matches!(c, '.' | ',' | ' ');
        if whole.contains(is_grouping) {
            let mut groups = whole.trim_start_matches(['-', '+']).split(is_grouping);
            let leads = groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'));
            if !leads || !groups.all(|group| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit())) {
                return None;
            }
        }
        let point = if whole.len() < self.0.len() { "." } else { "" };
        format!("{}{point}{fraction}", whole.replace(is_grouping, "")).parse().ok().filter(|x: &f64| x.is_finite())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_has_its_value_under_each_mark() {
        for (cell, with_point, with_comma) in [
            ("0.25", Some(0.25), None),
            ("0,250", None, Some(0.25)),
            ("1,250", Some(1250.0), Some(1.25)),
            ("-1.250,5", None, Some(-1250.5)),
            ("1\u{a0}250,5", None, Some(1250.5)),
            ("(0.25)", Some(-0.25), None),
            ("0.25-", Some(-0.25), None),
            ("\u{2212}２", Some(-2.0), Some(-2.0)),
            ("1,5E-02", None, Some(0.015)),
            ("1 2", None, None),
            ("(-1)", None, None),
            ("inf", None, None),
            ("", None, None),
        ] {
            let numeral = Numeral::new(cell);
            assert_eq!((numeral.value('.'), numeral.value(',')), (with_point, with_comma), "{cell}");
        }
    }
}

//! Numbers, with the separators and units that spreadsheets and Grafana add.

/// `value` continued by the digits that a cell starts with, and how many there are. Beyond 19 in all, it wraps.
#[inline(always)]
pub fn leading_digits(cell: &[u8], mut value: u64) -> (u64, usize) {
    let mut length = 0;
    while let Some(digit @ 0..10) = cell.get(length).map(|byte| byte.wrapping_sub(b'0')) {
        value = value.wrapping_mul(10).wrapping_add(digit.into());
        length += 1;
    }
    (value, length)
}

/// An unsigned integer of at most 19 digits and nothing else.
#[inline(always)]
pub fn digits(cell: &[u8]) -> Option<u64> {
    let (value, length) = leading_digits(cell, 0);
    (length == cell.len() && (1..20).contains(&length)).then_some(value)
}

#[inline(always)]
pub fn number(cell: &[u8], decimal_comma: bool) -> Option<f64> {
    plain(cell, if decimal_comma { b',' } else { b'.' }).or_else(|| decorated(cell, decimal_comma))
}

/// Up to 15 digits around one mark. Both operands of the division are exact, so it rounds correctly.
#[inline(always)]
fn plain(cell: &[u8], mark: u8) -> Option<f64> {
    const POWERS: [f64; 15] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
    if !(1..16).contains(&cell.len()) {
        return None;
    }
    let (whole, length) = leading_digits(cell, 0);
    let Some((&after, fraction)) = cell[length..].split_first() else { return Some(whole as i64 as f64) };
    let (mantissa, decimals) = leading_digits(fraction, whole);
    (after == mark && decimals == fraction.len() && decimals > 0).then(|| mantissa as i64 as f64 / POWERS[decimals])
}

#[cold]
fn decorated(cell: &[u8], decimal_comma: bool) -> Option<f64> {
    // Prometheus writes 17 digits, and gaps are blank: neither is rare.
    let is_bare = !decimal_comma && cell.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'-'));
    if is_bare || cell.is_empty() {
        return str::from_utf8(cell).ok()?.parse().ok().filter(|value: &f64| value.is_finite());
    }
    let text = crate::bytes::decode(cell).replace('\u{2212}', "-");
    let text = text.trim().trim_start_matches('\'');
    let mark = match (text.rfind(','), text.rfind('.')) {
        (Some(comma), Some(point)) if comma > point => ',',
        (Some(_), None) if decimal_comma || !is_grouped(text) => ',',
        (None, Some(_)) if decimal_comma && is_grouped(text) => ',',
        _ => '.',
    };
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let whole = if is_grouped(whole) { whole.replace(is_separator, "") } else { whole.to_owned() };
    let joined = if fraction.is_empty() { whole } else { format!("{whole}.{fraction}") };
    joined.parse().ok().filter(|value: &f64| value.is_finite())
}

fn is_separator(c: char) -> bool {
    matches!(c, ',' | '.' | ' ' | '\'' | '’' | '\u{a0}' | '\u{202f}')
}

/// `62,000` or `1 234 567`, but not `0,780`.
fn is_grouped(text: &str) -> bool {
    let groups: Vec<_> = text.trim_start_matches('-').split(is_separator).collect();
    let has_digits =
        |group: &str, least: usize| (least..=3).contains(&group.len()) && digits(group.as_bytes()).is_some();
    groups.len() > 1
        && has_digits(groups[0], 1)
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| has_digits(group, 3))
}

/// A number and the unit after it: `60.5 GiB`.
pub fn quantity(cell: &[u8], decimal_comma: bool) -> Option<(f64, String)> {
    let split = cell.iter().rposition(u8::is_ascii_digit)? + 1;
    Some((number(&cell[..split], decimal_comma)?, crate::bytes::decode(&cell[split..]).trim().to_owned()))
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum CommaRole {
    Decimal,
    Thousands,
    Either,
}

/// What one cell shows about the meaning of a comma in its file.
pub fn comma_role(cell: &[u8]) -> Option<CommaRole> {
    let text = std::str::from_utf8(&cell[..=cell.iter().rposition(u8::is_ascii_digit)?]).ok()?;
    match (text.rfind(','), text.rfind('.')) {
        (Some(comma), Some(point)) => Some(if comma > point { CommaRole::Decimal } else { CommaRole::Thousands }),
        (Some(_), None) => Some(if is_grouped(text) { CommaRole::Either } else { CommaRole::Decimal }),
        (None, Some(_)) if !is_grouped(text) => Some(CommaRole::Thousands),
        _ => None,
    }
}

/// The number that two ASCII digits spell.
#[inline(always)]
pub fn two_digits(tens: u8, ones: u8) -> Option<u32> {
    let (tens, ones) = (u32::from(tens ^ b'0'), u32::from(ones ^ b'0'));
    (tens < 10 && ones < 10).then_some(tens * 10 + ones)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{digits, number};

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_fast_paths_agree_with_the_standard_library(text in "[0-9]{0,19}|[0-9]{0,9}[.:/][0-9]{1,9}x?") {
            prop_assert_eq!(number(text.as_bytes(), false), text.parse().ok());
            prop_assert_eq!(digits(text.as_bytes()), text.parse().ok());
        }
    }

    #[test]
    fn reads_separators_by_the_files_convention() {
        let cases = [
            ("0.78", false, 0.78),
            ("0,78", true, 0.78),
            ("62,000", false, 62000.0),
            ("62,000", true, 62.0),
            ("62.000", true, 62000.0),
            ("40,960.5", true, 40960.5),
            ("1 234,5", true, 1234.5),
            ("9e-3", false, 0.009),
        ];
        for (text, decimal_comma, value) in cases {
            assert_eq!(number(text.as_bytes(), decimal_comma), Some(value), "{text}");
        }
        for text in ["", "inf", "NaN", "1,2,3", "1.2.3", "."] {
            assert_eq!(number(text.as_bytes(), false), None, "{text}");
        }
    }
}

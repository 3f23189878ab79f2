//! Numbers and text as people read them.

/// What stands for an unknown value.
pub const MISSING: &str = "–";

/// Fixed decimals with thousands separators.
pub fn decimal(value: f64, decimals: usize) -> String {
    if !value.is_finite() {
        return MISSING.to_owned();
    }
    let digits = format!("{:.decimals$}", value.abs());
    let whole = digits.find('.').unwrap_or(digits.len());
    let is_negative = value < 0.0 && digits.bytes().any(|digit| (b'1'..=b'9').contains(&digit));
    let mut text = String::from(if is_negative { "-" } else { "" });
    for (position, digit) in digits.char_indices() {
        if position > 0 && position < whole && (whole - position) % 3 == 0 {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// A whole number, as in `1,200`.
pub fn count(value: f64) -> String {
    decimal(value, 0)
}

/// Fixed decimals, except that something small is never shown as nothing.
pub fn nonzero(value: f64, decimals: usize) -> String {
    let smallest = 0.1_f64.powi(decimals as i32);
    if value > 0.0 && value < smallest / 2.0 {
        format!("<{}", decimal(smallest, decimals))
    } else {
        decimal(value, decimals)
    }
}

/// About three significant digits, for sentences.
pub fn amount(value: f64) -> String {
    let decimals = if value.abs() >= 100.0 { 0 } else { 1 + usize::from(value.abs() < 1.0) };
    let text = nonzero(value, decimals);
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

/// Whole percent, never rounding a part up to all or down to nothing.
pub fn percent(ratio: f64) -> String {
    match ratio {
        _ if !ratio.is_finite() => MISSING.to_owned(),
        _ if ratio > 0.995 && ratio < 1.0 - 1e-6 => ">99%".to_owned(),
        _ => nonzero(ratio * 100.0, 0) + "%",
    }
}

/// The text of a value, with `+` before it if that is above zero.
pub fn signed(text: String, value: f64) -> String {
    if value > 0.0 { format!("+{text}") } else { text }
}

/// With its currency, and with cents only below 100.
pub fn money(value: f64, currency: &str) -> String {
    let digits = if value.abs() < 100.0 && value.fract() != 0.0 { nonzero(value, 2) } else { count(value) };
    match currency {
        _ if !value.is_finite() => digits,
        "USD" => format!("${digits}"),
        "EUR" => format!("€{digits}"),
        "GBP" => format!("£{digits}"),
        _ => format!("{digits} {currency}"),
    }
}

/// The two largest units: `2 d 4 h`, `5 min 3 s`.
pub fn duration(seconds: f64) -> String {
    if !seconds.is_finite() {
        return MISSING.to_owned();
    }
    if seconds < 59.5 {
        return format!("{} s", amount(seconds));
    }
    let whole = seconds.round() as u64;
    let (large, large_unit, small, small_unit) = match whole {
        0..3600 => (whole / 60, "min", whole % 60, "s"),
        3600..86_400 => (whole / 3600, "h", whole % 3600 / 60, "min"),
        _ => (whole / 86_400, "d", whole % 86_400 / 3600, "h"),
    };
    if small == 0 { format!("{large} {large_unit}") } else { format!("{large} {large_unit} {small} {small_unit}") }
}

/// Slurm's `[D-]HH:MM:SS`.
pub fn slurm_duration(seconds: u64) -> String {
    let clock = format!("{:02}:{:02}:{:02}", seconds % 86_400 / 3600, seconds % 3600 / 60, seconds % 60);
    if seconds < 86_400 { clock } else { format!("{}-{clock}", seconds / 86_400) }
}

/// In MiB, GiB or TiB.
pub fn memory(mib: f64) -> String {
    match mib {
        _ if !mib.is_finite() => MISSING.to_owned(),
        _ if mib >= 1_048_576.0 => format!("{} TiB", amount(mib / 1_048_576.0)),
        _ if mib >= 1024.0 => format!("{} GiB", amount(mib / 1024.0)),
        _ => format!("{} MiB", amount(mib)),
    }
}

/// The size of a file, in kB, MB or GB.
pub fn bytes(size: f64) -> String {
    match size {
        _ if size >= 1e9 => format!("{} GB", amount(size / 1e9)),
        _ if size >= 1e6 => format!("{} MB", amount(size / 1e6)),
        _ => format!("{} kB", amount(size / 1e3)),
    }
}

/// `1 job`, `1,200 jobs`.
pub fn plural(number: f64, noun: &str) -> String {
    format!("{} {noun}{}", amount(number), if amount(number) == "1" { "" } else { "s" })
}

/// Ends in `…` if it had to be cut.
pub fn shorten(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        None => text.to_owned(),
        Some(_) => text.chars().take(max_chars.saturating_sub(1)).chain(['…']).collect(),
    }
}

/// One line without control characters, which could steer a terminal or break a header.
pub fn printable(text: &str) -> String {
    let is_control = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{fffe}' | '\u{ffff}');
    text.chars().map(|c| if is_control(c) { ' ' } else { c }).collect()
}

/// With its first letter in upper case.
pub fn capitalize(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().map(|first| first.to_uppercase().chain(chars).collect()).unwrap_or_default()
}

/// One argument of a POSIX shell command.
pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-+.,:/=".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", printable(text).replace('\'', r"'\''")) }
}

/// A file name without separators, leading dots or anything a shell would read.
pub fn file_name(text: &str) -> String {
    safe_name(&String::from_iter(text.chars().take(50)))
}

/// The same for a whole name, which keeps its extension and stays within what file systems allow.
pub fn download_name(text: &str) -> String {
    let (stem, extension) = text.split_at(text.rfind('.').filter(|&dot| text.len() - dot < 12).unwrap_or(text.len()));
    safe_name(&(stem[..stem.floor_char_boundary(220)].to_owned() + extension))
}

fn safe_name(text: &str) -> String {
    let name: String = text.chars().map(|c| if c.is_alphanumeric() || "-_.".contains(c) { c } else { '_' }).collect();
    let name = name.trim_start_matches(['.', '-']).replace("..", "_");
    if name.is_empty() { "_".to_owned() } else { name }
}

/// Rewrites the words of a text, and what stands between them.
pub(crate) fn map_words(text: &str, mut word: impl FnMut(&str) -> String, between: impl Fn(char) -> char) -> String {
    let mut mapped = String::new();
    for piece in text.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let letters = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        if !letters.is_empty() {
            mapped += &word(letters);
        }
        mapped.extend(piece[letters.len()..].chars().map(&between));
    }
    mapped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_and_missing_values_do_not_look_like_zero() {
        assert_eq!(amount(0.001), "<0.01");
        assert_eq!(percent(0.002), "<1%");
        assert_eq!(percent(0.998), ">99%");
        assert_eq!(amount(f64::NAN), MISSING);
        assert_eq!(amount(0.0), "0");
    }

    #[test]
    fn groups_thousands() {
        assert_eq!(decimal(-1234567.891, 1), "-1,234,567.9");
        assert_eq!(amount(100.0), "100");
        assert_eq!(money(14300.4, "USD"), "$14,300");
    }

    #[test]
    fn names_stay_text_in_commands_and_paths() {
        assert_eq!(shell_word("a'; rm x"), r"'a'\''; rm x'");
        assert_eq!(file_name("../../etc/passwd"), "___etc_passwd");
    }
}

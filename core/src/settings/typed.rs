//! Values as people type them into a form. Files are stricter, and their errors name keys.

use super::{ALERT_PREFIX, CAPACITY_PREFIX, Change, FIELDS, PRICE_PREFIX, Settings, ValueKind};
use crate::format::shorten;

pub(crate) fn price_label(model: &str) -> String {
    format!("GPU-hour: {model}")
}

pub(crate) fn capacity_label(pool: &str) -> String {
    format!("GPUs: {pool}")
}

/// `Sender must be a mail address, not “me”`
pub(crate) fn must_be(name: &str, expected: &str, text: &str) -> String {
    format!("{name} must be {expected}, not “{}”", shorten(text, 40))
}

/// `90`, `1m`, `5 min` or `1h30m`, in seconds.
pub(crate) fn seconds(text: &str) -> Option<f64> {
    let text = text.trim().to_lowercase();
    let spoken = || {
        let total = jiff::SpanTotal::from(jiff::Unit::Second).days_are_24_hours();
        // A comma may as well be one of thousands.
        text.parse::<jiff::Span>().ok().filter(|_| !text.contains(','))?.total(total).ok()
    };
    plain_number(&text).ok()?.parse().ok().or_else(spoken)
}

/// With a point for a decimal comma, and without separators of thousands. Any other text is left as it is.
/// The error is why it could be two numbers.
fn plain_number(text: &str) -> Result<String, String> {
    const SPACES: [char; 3] = [' ', '\u{a0}', '\u{202f}'];
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let ungrouped = |whole: &str, marks: &[char]| {
        let groups: Vec<&str> = whole.split(marks).collect();
        let is_grouped =
            groups[0].len() <= 3 && !whole.starts_with('0') && groups[1..].iter().all(|own| own.len() == 3);
        (groups.iter().all(|own| is_digits(own)) && (groups.len() == 1 || is_grouped)).then(|| groups.concat())
    };
    let reading = |decimal: char, thousands: char| {
        let (whole, fraction) = text.rsplit_once(decimal).map_or((text, None), |(whole, own)| (whole, Some(own)));
        let whole = ungrouped(whole, &[thousands]).or_else(|| ungrouped(whole, &SPACES))?;
        fraction.map_or(Some(whole.clone()), |fraction| is_digits(fraction).then(|| format!("{whole}.{fraction}")))
    };
    match (reading('.', ','), reading(',', '.').filter(|_| text.contains(','))) {
        (Some(a), Some(b)) => Err(format!("“{text}” could be {a} or {b}; write one of those")),
        (a, b) => Ok(a.or(b).unwrap_or(text.to_owned())),
    }
}

impl Settings {
    /// The label and the kind of the field that sets a key.
    fn field(&self, key: &str) -> Option<(String, ValueKind)> {
        let (label, kind) = if let Some(model) = key.strip_prefix(PRICE_PREFIX) {
            return Some((price_label(model), ValueKind::Amount));
        } else if let Some(pool) = key.strip_prefix(CAPACITY_PREFIX) {
            return Some((capacity_label(pool), ValueKind::Amount));
        } else if let Some((name, parameter)) = key.strip_prefix(ALERT_PREFIX).and_then(|rest| rest.split_once('.')) {
            let rule = self.alerts.iter().find(|rule| rule.name.to_lowercase() == name.to_lowercase())?;
            rule.kind.parameter(parameter).map(|own| (own.label, own.kind))?
        } else {
            FIELDS.iter().find(|field| field.key == key).map(|field| (field.label, field.kind))?
        };
        // What a blank means is no part of its name.
        Some((label.split(" (blank").next().unwrap_or(label).to_owned(), kind))
    }

    /// Applies a change from a form, and gives it back as a file would spell it. An error names the field's label.
    pub(crate) fn enter(&mut self, mut change: Change) -> Result<Change, String> {
        let Some((label, kind)) = self.field(&change.key) else { return self.apply(&change).map(|()| change) };
        let typed = change.value.trim().to_owned();
        if matches!(kind, ValueKind::Ratio | ValueKind::Percent | ValueKind::Amount) {
            change.value = plain_number(&typed).map_err(|why| format!("{label}: {why}"))?;
        }
        let parameter = change.key.strip_prefix(ALERT_PREFIX).and_then(|rest| rest.split_once('.'));
        if let Some((name, key)) = parameter.filter(|_| typed.is_empty()) {
            let rule = self.alerts.iter().find(|rule| rule.name.to_lowercase() == name.to_lowercase());
            rule.and_then(|rule| rule.starting_value(key)).unwrap_or_default().clone_into(&mut change.value);
        }
        if let Some(step) = seconds(&typed).filter(|_| change.key == "step_seconds") {
            change.value = step.to_string();
        }
        self.apply_with(&change, &|_, expected| must_be(&label, &expected, &typed)).map(|()| change)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_number_is_read_only_where_it_can_be_one_number() {
        let read = [
            ("1,50", "1.50"),
            ("0,125", "0.125"),
            ("1500,125", "1500.125"),
            ("1.500", "1.500"),
            ("1,500.5", "1500.5"),
            ("1.500,5", "1500.5"),
            ("1,500,000", "1500000"),
            ("12 000,5", "12000.5"),
            ("1e3", "1e3"),
            ("1,5,0", "1,5,0"),
            ("1 5", "1 5"),
            ("", ""),
        ];
        for (typed, plain) in read {
            assert_eq!(super::plain_number(typed).as_deref(), Ok(plain));
        }
        assert!(super::plain_number("1,500").is_err() && super::plain_number("999,999").is_err());
    }
}

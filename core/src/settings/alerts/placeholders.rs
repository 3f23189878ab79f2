//! The `<PLACEHOLDERS>` of subjects and templates.

use super::Rule;
use crate::diagnostic::{Code, Diagnostic};
use crate::format::shorten;

/// Those that every kind fills.
const SHARED: [&str; 16] = [
    "GREETING",
    "NAME",
    "DAYS",
    "PERIOD",
    "START",
    "END",
    "CLUSTER",
    "PARTITIONS",
    "NUM-JOBS",
    "JOBS",
    "NUM-JOBS-DISPLAY",
    "CASE",
    "TABLE",
    "JOBSTATS",
    "SBATCH",
    "SCANCEL",
];

/// One pass, so that a name which looks like a placeholder stays a name. Unknown ones stay as they are.
pub fn fill(template: &str, tags: &[(&str, String)]) -> String {
    let mut parts = template.split('<');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let known =
            part.split_once('>').and_then(|(name, rest)| Some([&tags.iter().find(|tag| tag.0 == name)?.1, rest]));
        text.extend(known.unwrap_or(["<", part]));
    }
    text
}

/// A warning if the rule's wording has placeholders that its kind does not fill.
pub fn unknown(rule: &Rule, template: &str) -> Option<Diagnostic> {
    // Addresses and links stand in angle brackets too.
    let is_placeholder = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_uppercase())
            && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || "-_".contains(c))
    };
    let parts = [rule.text("email_subject"), template].into_iter().flat_map(|text| text.split('<').skip(1));
    let unknown: std::collections::BTreeSet<_> = parts
        .filter_map(|part| Some(part.split_once('>')?.0))
        .filter(|name| is_placeholder(name) && !SHARED.contains(name) && !rule.kind.placeholders.contains(name))
        .map(|name| format!("<{name}>"))
        .collect();
    (!unknown.is_empty()).then(|| {
        let names = shorten(&Vec::from_iter(unknown).join(", "), 400);
        Diagnostic::new(Code::UnknownPlaceholder, &format!("{names} in {}", rule.name))
    })
}

#[cfg(test)]
mod tests {
    use super::fill;

    #[test]
    fn values_are_not_read_as_placeholders() {
        let tags = [("A", "<B>".to_owned()), ("B", "b".to_owned())];
        assert_eq!(fill("<A> <<B>> 1 < 2 <C>", &tags), "<B> <b> 1 < 2 <C>");
    }
}

//! Looks up what a bundle's recipient has named, and the other way round.

use super::Builder;
use crate::contract::{Input, Table, Unit, ViewOption};
use crate::import::bundle::{Category, Keyring};
use crate::sorting::Order;

const JOB_NOTE: &str = "Job IDs are worked out from the key, whether or not such a job exists. They do not apply to a \
    bundle that kept its job IDs.";

/// One name with its alias.
struct Pair {
    kind: &'static str,
    alias: String,
    original: String,
}

/// Nothing without a key.
pub fn lookup(page: &mut Builder) {
    let keys = page.scope.workspace.keyring();
    if keys.is_empty() {
        return;
    }
    page.section("share-lookup", "Look up an alias");
    let typed = page.input(ViewOption::AliasSearch, "An alias, a real name or a job ID", "", Input::Text(Vec::new()));
    let Some(text) = Some(typed.trim().to_lowercase()).filter(|text| !text.is_empty()) else { return };
    let mut pairs = job_numbers(&keys, &text);
    let note = if pairs.is_empty() { "" } else { JOB_NOTE };
    pairs.extend(names(&keys, &text));
    if pairs.is_empty() {
        page.text("The loaded key has no such alias or name. If the key was reused, load its latest file.");
    }
    let table = Table::of("aliases", "", &pairs)
        .column("kind", "Kind", Unit::Text, |pair| pair.kind)
        .column("alias", "In the bundle", Unit::Text, |pair| pair.alias.as_str())
        .column("original", "At the site", Unit::Text, |pair| pair.original.as_str())
        .note(note)
        .first_rows(10)
        .done();
    page.table(table);
}

fn names(keys: &Keyring, text: &str) -> Vec<Pair> {
    let mut found: Vec<_> = keys
        .pairs()
        .filter(|(alias, original)| alias.contains(text) || original.to_lowercase().contains(text))
        .collect();
    // The key files of one key overlap.
    found.order();
    found.dedup();
    let pair = |(alias, original): (&str, &str)| Pair {
        kind: Category::of_alias(alias).map_or("", Category::label),
        alias: alias.to_owned(),
        original: original.to_owned(),
    };
    found.into_iter().map(pair).collect()
}

/// A key turns any number both ways, and cannot tell which way is meant. An array's task keeps its index.
fn job_numbers(keys: &Keyring, text: &str) -> Vec<Pair> {
    let (digits, rest) = text.split_at(text.find(['_', '+', '.']).unwrap_or(text.len()));
    let Ok(number) = digits.parse::<u32>() else { return Vec::new() };
    let pair = |kind, [alias, original]: [u32; 2]| Pair {
        kind,
        alias: format!("{alias}{rest}"),
        original: format!("{original}{rest}"),
    };
    let restored = keys.restored(number).map(|original| pair("job ID from a bundle", [number, original]));
    restored.chain(keys.renumbered(number).map(|alias| pair("job ID from the site", [alias, number]))).collect()
}

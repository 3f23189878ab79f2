//! Tells the format's own words from the site's, and finds the site's identifiers in text.

use super::{Category, Claim, Manifest, aggregates, jobs, requests, samples};
use crate::import::bundle::{Context, inventory};
use crate::import::sacct::{SHARDS_PER_CARD, VOUCHED};
use crate::model::{Map, Metric, Set, State, hardware};
use crate::settings::FIELDS;

const OTHER_WORDS: &str = "unknown row withheld none x cpu gres gpu gpuutil shard mps mem node nodes gpus cpus utilization used total memory \
    time null true false key value default currency example hour kwh userlimit accountlimit qoslimit pbs torque other";
/// Identifiers are indexed by this many bytes. Shorter ones count only as whole words.
const PREFIX: usize = 4;
/// An identifier is known by this much of its start, which bounds the lengths to try.
const LONGEST: usize = 63;

fn is_of_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_of_word(byte)).filter(|word| !word.is_empty())
}

/// An IPv4 address is the one identifier that is made of digits.
pub fn may_be_address(text: &[u8]) -> bool {
    let is_address = |run: &[u8]| run.split(|&byte| byte == b'.').filter(|part| !part.is_empty()).count() >= 4;
    text.split(|&byte| !byte.is_ascii_digit() && byte != b'.').any(is_address)
}

pub struct Hit {
    pub identifier: String,
    /// A user's name, standing as a word of its own.
    pub is_user: bool,
}

/// All text is in lower case.
pub struct Vocabulary<'a> {
    own: Set<Vec<u8>>,
    /// Each with whether it is a user's name.
    identifiers: Map<&'a [u8], bool>,
    /// For each prefix, a bit for every length that an identifier with it has. It costs a fraction of an automaton.
    lengths: Map<&'a [u8], u64>,
}

impl<'a> Vocabulary<'a> {
    pub fn new(claim: &'a Claim) -> Self {
        let manifest = Manifest { written_by: crate::VERSION.to_owned(), ..Manifest::default() };
        let manifest = manifest.to_json(&Context { key_id: Some(claim.key_id.clone()), ..Context::default() });
        let texts = [
            OTHER_WORDS,
            inventory::WORDS,
            crate::fleet::AMBIGUOUS_LABEL,
            jobs::NO_NODES,
            aggregates::TOTAL,
            aggregates::OTHER,
            &manifest,
            &claim.currency,
        ]
        .into_iter();
        let texts = texts
            .chain(jobs::COLUMNS.map(|column| column.0.name()))
            .chain(jobs::STEP_NAMES)
            .chain([SHARDS_PER_CARD, VOUCHED])
            .chain(
                samples::LABELS
                    .into_iter()
                    .chain(requests::LABELS)
                    .chain(aggregates::LABELS)
                    .map(|label| label as &str),
            )
            .chain(aggregates::SUMS.map(|sum| sum.0))
            .chain(Metric::ALL.map(Metric::column))
            .chain(State::ALL.iter().map(|state| state.name() as &str))
            .chain(Category::ALL.iter().map(|category| category.key() as &str))
            .chain(FIELDS.iter().map(|field| field.key as &str).filter(|key| Manifest::may_set(key)))
            .chain(claim.aliases.iter().map(String::as_str));
        let own = texts.flat_map(|text| words(text.as_bytes())).map(<[u8]>::to_ascii_lowercase).collect();
        let (mut identifiers, mut lengths) = (Map::<&[u8], bool>::default(), Map::<&[u8], u64>::default());
        for (identifier, is_user) in &claim.identifiers {
            let start = &identifier.as_bytes()[..identifier.len().min(LONGEST)];
            *identifiers.entry(start).or_default() |= is_user;
            if let Some(prefix) = start.get(..PREFIX) {
                *lengths.entry(prefix).or_default() |= 1 << start.len();
            }
        }
        Vocabulary { own, identifiers, lengths }
    }

    fn is_own(&self, word: &[u8]) -> bool {
        // Numbers, also with a unit or an exponent, and the pieces of a time.
        let is_number = word[0].is_ascii_digit()
            && word.iter().filter(|byte| !byte.is_ascii_digit()).count() <= 1
            && word.iter().all(|byte| byte.is_ascii_digit() || b"kmetz".contains(byte));
        is_number || self.own.contains(word) || std::str::from_utf8(word).is_ok_and(hardware::is_hardware_word)
    }

    /// The first word that the writer cannot have made up itself.
    pub fn foreign_word<'t>(&self, text: &'t [u8]) -> Option<&'t [u8]> {
        words(text).find(|word| !self.is_own(word))
    }

    /// An identifier in the text, a user's name before any other.
    pub fn find(&self, text: &[u8]) -> Option<Hit> {
        let mut best = None;
        for start in 0..text.len() {
            let long =
                text.get(start..start + PREFIX).and_then(|prefix| self.lengths.get(prefix)).copied().unwrap_or(0);
            let starts_word = start == 0 || !is_of_word(text[start - 1]);
            let mut lengths = long | if starts_word { (1 << PREFIX) - 2 } else { 0 };
            while let Some(piece) = text.get(start..start + lengths.trailing_zeros() as usize).filter(|_| lengths != 0)
            {
                lengths &= lengths - 1;
                let end = start + piece.len();
                let is_whole = starts_word && text.get(end).is_none_or(|&next| !is_of_word(next));
                let Some(&is_user) = self.identifiers.get(piece).filter(|_| is_whole || piece.len() >= PREFIX) else {
                    continue;
                };
                // A partition called gpu is not leaked by gres/gpu, nor a user called mike by an alias that spells it.
                let before = text[..start].iter().rev().take_while(|&&byte| is_of_word(byte)).count();
                let after = text[end..].iter().take_while(|&&byte| is_of_word(byte)).count();
                if self.foreign_word(&text[start - before..end + after]).is_none() && !may_be_address(piece) {
                    continue;
                }
                let hit = Hit { identifier: String::from_utf8_lossy(piece).into_owned(), is_user: is_user && is_whole };
                if hit.is_user {
                    return Some(hit);
                }
                best = best.or(Some(hit));
            }
        }
        best
    }
}

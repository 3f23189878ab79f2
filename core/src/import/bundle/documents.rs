//! The two JSON files: the manifest inside a bundle, and the key file that stays behind.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Context, Key, Policy};
use crate::bytes::hex;
use crate::diagnostic::{Code, Refusal};
use crate::import::{Document, FileReport, Format};
use crate::settings::{Change, Settings};
use crate::time::{Period, Zone};

const VERSION: u64 = 1;
const BUNDLE_FORMAT: &str = "idletally-bundle";
const KEY_FORMAT: &str = "idletally-key";

/// What a bundle says about itself.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    /// The version of idletally that wrote it.
    pub written_by: String,
    /// What the bundle was written under.
    pub policy: Policy,
    /// The period that was asked for, as two times. Records that overlap it reach further.
    pub period: Option<[String; 2]>,
    /// What the recipient needs to arrive at the same figures.
    pub settings: Vec<Change>,
}

/// What the maker of a bundle keeps, to turn its aliases back into names.
#[derive(Clone, Serialize, Deserialize)]
pub struct KeyFile {
    pub(crate) key: [u8; 32],
    /// The original of each alias.
    pub(crate) aliases: BTreeMap<String, String>,
}

impl std::fmt::Debug for KeyFile {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("KeyFile").field("aliases", &self.aliases.len()).finish_non_exhaustive()
    }
}

#[derive(Serialize, Deserialize)]
struct WrittenKey<A> {
    /// For a person who looks for a bundle's key among several files. It follows from `key`.
    #[serde(skip_deserializing)]
    key_id: String,
    key: String,
    aliases: A,
}

/// The format comes first, as that is what the importer looks for.
fn to_json(format: &str, content: impl Serialize) -> String {
    #[derive(Serialize)]
    struct Versioned<'a, T> {
        format: &'a str,
        version: u64,
        #[serde(flatten)]
        content: T,
    }
    serde_json::to_string_pretty(&Versioned { format, version: VERSION, content }).unwrap_or_default() + "\n"
}

impl Manifest {
    pub(crate) fn to_json(&self, context: &Context) -> String {
        #[derive(Serialize)]
        struct Whole<'a> {
            #[serde(flatten)]
            manifest: &'a Manifest,
            #[serde(flatten)]
            context: &'a Context,
        }
        to_json(BUNDLE_FORMAT, Whole { manifest: self, context })
    }

    pub(crate) fn selected_period(&self) -> Option<Period> {
        let [from, to] = self.period.as_ref()?.each_ref().map(|time| Zone::default().parse(time));
        Some(Period { from: from?, to: to? }).filter(|period| period.seconds() > 0)
    }

    /// A bundle comes from outside, and may set nothing but how its own samples are classed.
    pub(crate) fn may_set(key: &str) -> bool {
        key.starts_with("thresholds.") || matches!(key, "step_seconds" | "labels_as_allocation")
    }
}

impl KeyFile {
    /// Names the key without giving it away. Every bundle that is made with it says the same.
    pub(crate) fn id(&self) -> String {
        hex(&Key::new(&self.key).digest("key id", "")[..4])
    }

    pub(crate) fn to_json(&self) -> String {
        to_json(KEY_FORMAT, WrittenKey { key_id: self.id(), key: hex(&self.key), aliases: &self.aliases })
    }
}

/// Whether a file that starts with these bytes is a key file.
pub fn is_key_file(head: &[u8]) -> bool {
    let head: String = String::from_utf8_lossy(head).split_whitespace().collect();
    head.contains(&format!("\"format\":\"{KEY_FORMAT}\""))
}

fn parse_key(text: &str) -> Option<[u8; 32]> {
    let digits: Vec<u32> = text.chars().map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
    (digits.len() == 64).then(|| std::array::from_fn(|index| (digits[2 * index] * 16 + digits[2 * index + 1]) as u8))
}

/// Reads a manifest or a key file into the report.
pub fn read_document(text: &str, report: &mut FileReport) -> Result<(), Refusal> {
    #[derive(Deserialize)]
    struct Head {
        format: String,
        version: u64,
    }
    let broken = |error: serde_json::Error| {
        Code::InvalidJson.refuse_at(error.line() as u64, &crate::format::shorten(&error.to_string(), 160))
    };
    let head: Head = serde_json::from_str(text).map_err(broken)?;
    report.format = match head.format.as_str() {
        BUNDLE_FORMAT => Format::Manifest,
        KEY_FORMAT => Format::Key,
        _ => return Err(Code::UnknownFormat.refuse("it is neither a bundle's manifest nor its key")),
    };
    if head.version > VERSION {
        return Err(Code::NewerFormat.refuse(report.format.label()));
    }
    report.document = Some(if report.format == Format::Key {
        let WrittenKey { key, aliases, .. } = serde_json::from_str(text).map_err(broken)?;
        let key = parse_key(&key).ok_or_else(|| Code::InvalidJson.refuse("the key is not 64 hexadecimal digits"))?;
        Document::Key(KeyFile { key, aliases })
    } else {
        let mut manifest: Manifest = serde_json::from_str(text).map_err(broken)?;
        manifest.settings.retain(|change| Manifest::may_set(&change.key));
        let mut trial = Settings::default();
        for change in &manifest.settings {
            trial.apply(change).map_err(|why| Code::InvalidSettings.refuse(&why))?;
        }
        if manifest.period.is_some() && manifest.selected_period().is_none() {
            return Err(Code::InvalidJson.refuse("the period is not a start and a later end"));
        }
        report.context = serde_json::from_str(text).map_err(broken)?;
        let unknown = || Code::InvalidJson.refuse("a limit is of no known kind");
        report.inventory = report.context.inventory().ok_or_else(unknown)?;
        Document::Manifest(manifest)
    });
    Ok(())
}

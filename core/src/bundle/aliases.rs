//! Turns identifiers and times into what the bundle says in their place.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Category, KeyFile, Policy};
use crate::Scope;
use crate::fleet::workload;
use crate::format::map_words;
use crate::import::bundle::{Key, LONGEST_SHIFT};
use crate::import::cell;
use crate::model::{IdKind, JobId, Map, Name, Set, hardware, hostlist};
use crate::time::{WEEK, civil};

/// Stands for those who share a selected GPU and are not selected themselves.
pub const WITHHELD: &str = "withheld";
const SHORTEST_SYLLABLES: usize = 4;

pub struct Aliases<'a> {
    scope: &'a Scope<'a>,
    policy: &'a Policy,
    key: Key,
    /// With the aliases of earlier bundles, so that collisions are settled the same way again.
    pub file: KeyFile,
    written: Map<(Category, Name), Rc<str>>,
    job_numbers: Set<u32>,
    /// Added to every time, in seconds.
    shift: i64,
}

/// Kept text, made unable to break a row or to run in a spreadsheet.
pub fn harmless(text: &str) -> String {
    let text = crate::format::printable(text).trim().replace(['|', '"'], "_");
    // The job records have no quotes, so there a comma starts a cell too.
    crate::render::csv::guarded(&text, '_', |c| c == ',')
}

fn syllables(digest: &[u8; 32], count: usize) -> String {
    let pairs = digest.chunks(2).cycle().take(count);
    let letters =
        pairs.flat_map(|pair| [b"bdfghjklmnprstvz"[usize::from(pair[0] % 16)], b"aeiou"[usize::from(pair[1] % 5)]]);
    letters.map(char::from).collect()
}

impl<'a> Aliases<'a> {
    pub fn new(scope: &'a Scope<'a>, policy: &'a Policy, file: KeyFile) -> Self {
        let key = Key::new(&file.key);
        // Logs without timestamps start in 1970, and can only move forward.
        let can_go_back = scope.extent().is_none_or(|extent| extent.from > LONGEST_SHIFT + WEEK);
        let shift = i64::from(policy.shifts_times) * if can_go_back { -key.shift() } else { key.shift() };
        Aliases { scope, policy, key, file, written: Map::default(), job_numbers: Set::default(), shift }
    }

    /// What stands in the bundle for a name.
    pub fn name(&mut self, category: Category, name: Name) -> Rc<str> {
        if let Some(text) = self.written.get(&(category, name)) {
            return text.clone();
        }
        let text: Rc<str> = self.text(category, self.scope.text(name)).into();
        self.written.insert((category, name), text.clone());
        text
    }

    pub fn text(&mut self, category: Category, text: &str) -> String {
        // A log that names no host has its file for a node, and file names never leave.
        let is_file = || self.scope.workspace().sources().iter().any(|source| source.is_named(text));
        if text.is_empty() || (self.policy.keeps(category) && !(category == Category::Node && is_file())) {
            return harmless(text);
        }
        match category {
            Category::Node => {
                let hosts = hostlist::expand(text).unwrap_or_else(|| vec![text.to_owned()]);
                hosts.iter().map(|host| self.host(host)).collect::<Vec<_>>().join(",")
            }
            Category::Partition => text.split(',').map(|part| self.alias(category, part)).collect::<Vec<_>>().join(","),
            Category::Pod => self.pod(text),
            Category::Model => self.model(text),
            Category::JobId => self.job_label(text),
            _ => self.alias(category, text),
        }
    }

    /// An alias, whatever the policy.
    pub fn alias(&mut self, category: Category, text: &str) -> String {
        self.with_prefix(category.prefix(), text)
    }

    /// The same for what no policy can keep.
    pub fn with_prefix(&mut self, prefix: &str, text: &str) -> String {
        let digest = self.key.digest(prefix, text);
        self.first_free(text, |extra| prefix.to_owned() + &syllables(&digest, SHORTEST_SYLLABLES + extra))
    }

    /// What [`Aliases::name`] gave for it, if it was asked.
    pub fn given(&self, category: Category, name: Name) -> Option<Rc<str>> {
        self.written.get(&(category, name)).cloned()
    }

    fn first_free(&mut self, original: &str, candidate: impl Fn(usize) -> String) -> String {
        let taken: &mut BTreeMap<_, _> = &mut self.file.aliases;
        let is_free = |alias: &String| taken.get(alias).is_none_or(|owner| owner == original);
        let alias = (0..).map(candidate).find(is_free).unwrap_or_default();
        taken.entry(alias.clone()).or_insert_with(|| original.to_owned());
        alias
    }

    /// By the short name, which is what joins Slurm's nodes with Prometheus's.
    fn host(&mut self, host: &str) -> String {
        let short = hostlist::short_name(host);
        self.alias(Category::Node, if short.is_empty() { host } else { &short })
    }

    /// The pods of one workload share a stem, so that they still roll up.
    fn pod(&mut self, pod: &str) -> String {
        let stem = self.alias(Category::Pod, workload(pod));
        if workload(pod) == pod {
            return stem;
        }
        let digest = self.key.digest("pod suffix", pod);
        let digits = || digest.iter().cycle().map(|byte| char::from(b'0' + byte % 10));
        self.first_free(pod, |extra| format!("{stem}-{}", digits().take(4 + extra).collect::<String>()))
    }

    fn model(&mut self, model: &str) -> String {
        let parts = hardware::mix_parts(model);
        if parts.len() > 1 {
            let parts: Vec<_> = parts.into_iter().map(|(part, count)| (self.model(part), count)).collect();
            return hardware::mix_name(&parts);
        }
        let word = |word: &str| match word.to_lowercase() {
            lower if hardware::is_hardware_word(&lower) => word.to_owned(),
            lower => self.alias(Category::Model, &lower),
        };
        harmless(&map_words(model, word, |between| if " -.+".contains(between) { between } else { '_' }))
    }

    pub fn job_number(&mut self, number: u32) -> u32 {
        if self.policy.keeps(Category::JobId) {
            return number;
        }
        self.job_numbers.insert(number);
        self.key.renumber(number)
    }

    pub fn job_id(&mut self, id: JobId) -> String {
        match id.kind {
            IdKind::Absent => String::new(),
            IdKind::Text if self.policy.keeps(Category::JobId) => harmless(self.scope.text(Name(id.part))),
            IdKind::Text => self.alias(Category::JobId, self.scope.text(Name(id.part))),
            IdKind::Range => {
                let is_of_range = |c: &char| c.is_ascii_digit() || "[]-,%:".contains(*c);
                let tasks: String = self.scope.text(Name(id.part)).chars().filter(is_of_range).collect();
                format!("{}_{tasks}", self.job_number(id.number))
            }
            _ => JobId { number: self.job_number(id.number), ..id }.text(self.scope.names()),
        }
    }

    /// A sample's job label, which must come out as the job's own ID does.
    fn job_label(&mut self, label: &str) -> String {
        match cell::job_id(label.as_bytes()) {
            cell::WrittenId {
                number,
                kind: kind @ (IdKind::Plain | IdKind::Task | IdKind::Component),
                part,
                step: None,
                ..
            } => self.job_id(JobId { number, kind, part }),
            _ => self.alias(Category::JobId, label),
        }
    }

    /// RFC 3339 in UTC, so that the recipient's zone does not matter and the site's is not named.
    pub fn time(&self, millis: i64) -> String {
        let clock = civil(millis.div_euclid(1000) + self.shift);
        match millis.rem_euclid(1000) {
            0 => format!("{clock}Z"),
            fraction => format!("{clock}.{fraction:03}Z"),
        }
    }

    /// What the files of the bundle are called. A reused key file grows, so each state of it gets a name of its own.
    pub fn stem(&self) -> String {
        let edition = || format!("-{}", crate::bytes::hex(&self.key.digest("edition", &self.file.to_json())[..2]));
        format!("bundle-{}{}", self.file.id(), self.policy.reuses_key.then(edition).unwrap_or_default())
    }

    /// Every alias with its original, as CSV.
    pub fn table(&self) -> String {
        let mut table = String::from("kind,alias,original\n");
        for (alias, original) in &self.file.aliases {
            let category = Category::of_alias(alias);
            let original = super::writer::quoted(&crate::render::csv::neutral(original));
            table += &format!(
                "{},{},{original}\n",
                category.map_or("organization", |category| category.key()),
                super::writer::quoted(&harmless(alias))
            );
        }
        let mut numbers: Vec<_> = self.job_numbers.iter().copied().collect();
        numbers.sort_unstable();
        for number in numbers {
            table += &format!("{},{},{number}\n", Category::JobId.key(), self.key.renumber(number));
        }
        if self.shift != 0 {
            table += &format!("weeks-shifted,{},0\n", self.shift / WEEK);
        }
        table
    }
}

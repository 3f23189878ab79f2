//! The first check: nothing of the site's is in the written bytes.

use std::io::{self, BufRead, BufReader, Read};

use super::aliases::WITHHELD;
use super::columns::{self, Kind};
use super::vocabulary::{Vocabulary, may_be_address};
use super::writer::{AGGREGATES, JOBS, MANIFEST, NODES, ORGANIZATION, PRICING};
use super::{Category, Claim, jobs};
use crate::Dimension;
use crate::format::shorten;
use crate::import::sacct::jobstats;
use crate::import::{Format, Seekable};
use crate::model::Set;

const MOST_FINDINGS: usize = 20;
const PREVIEW_LINES: usize = 6;

pub struct Member {
    pub name: String,
    pub bytes: u64,
    pub lines: u64,
    pub preview: String,
}

#[derive(Default)]
pub struct Scan {
    pub members: Vec<Member>,
    pub summaries: u64,
    /// The first few; any of them fails the check.
    pub leaks: Vec<String>,
    /// Replaced names that a kept column happens to contain.
    pub echoes: Vec<String>,
}

/// What a column may hold.
#[derive(Clone, Copy, PartialEq)]
enum Rule {
    /// Numbers, aliases and the format's own words.
    Own,
    Aliases(Category),
    /// The site's own text, by choice.
    Kept,
    Summaries,
}

struct Scanner<'a> {
    claim: &'a Claim,
    vocabulary: Vocabulary<'a>,
    aliases: Set<&'a [u8]>,
    decoder: jobstats::Decoder,
    scan: Scan,
}

/// A member, a line and a column.
type Place<'a> = (&'a str, u64, &'a str);

fn note(findings: &mut Vec<String>, (member, line, column): Place, what: String) {
    let column = if column.is_empty() { String::new() } else { format!(", column {column}") };
    if findings.len() < MOST_FINDINGS && !findings.iter().any(|known| known.ends_with(&what)) {
        findings.push(format!("{member}, line {line}{column}: {what}"));
    }
}

fn excerpt(bytes: &[u8]) -> String {
    shorten(&String::from_utf8_lossy(bytes), 40)
}

pub fn scan(input: &mut dyn Seekable, claim: &Claim) -> io::Result<Scan> {
    let aliases = claim.aliases.iter().map(String::as_bytes).collect();
    let mut scanner = Scanner {
        claim,
        vocabulary: Vocabulary::new(claim),
        aliases,
        decoder: Default::default(),
        scan: Scan::default(),
    };
    let mut archive = zip::ZipArchive::new(input)?;
    let names: Vec<String> =
        archive.file_names().map(|name| name.map(|name| name.into_owned()).unwrap_or_default()).collect();
    if names != claim.members || !archive.comment().is_empty() {
        scanner.scan.leaks.push(format!("The zip should hold {}, and nothing else.", claim.members.join(", ")));
    }
    for (index, name) in names.iter().enumerate() {
        let mut reader = Previewed { inner: archive.by_index(index)?, head: Vec::new(), bytes: 0 };
        let is_table = is_piped(name) || name.ends_with(".csv");
        let lines = if is_table { scanner.table(name, &mut reader)? } else { scanner.document(name, &mut reader)? };
        let head = String::from_utf8_lossy(&reader.head);
        let shown = head.lines().take(if is_table { PREVIEW_LINES } else { usize::MAX });
        let preview = shown.map(|line| shorten(line, 600)).collect::<Vec<_>>().join("\n");
        scanner.scan.members.push(Member { name: name.clone(), bytes: reader.bytes, lines, preview });
    }
    Ok(scanner.scan)
}

impl Scanner<'_> {
    fn unless_kept(&self, category: Category, rule: Rule) -> Rule {
        if self.claim.policy.keeps(category) { Rule::Kept } else { rule }
    }

    fn rule_of(&self, category: Category) -> Rule {
        let has_own_words = matches!(category, Category::JobId | Category::Model);
        self.unless_kept(category, if has_own_words { Rule::Own } else { Rule::Aliases(category) })
    }

    fn rule(&self, member: &str, column: &str) -> Rule {
        match columns::kind(if is_piped(member) { Format::Sacct } else { Format::Utilization }, column) {
            _ if member == AGGREGATES && column == "group" && !self.claim.policy.kept.is_empty() => Rule::Kept,
            _ if member == ORGANIZATION => match (column, Dimension::named(column).and_then(Category::of)) {
                ("from" | "to", _) => Rule::Own,
                (_, Some(category)) => self.rule_of(category),
                // Any category without stock words would do.
                _ => Rule::Aliases(Category::Account),
            },
            _ if member == NODES && column == "GRES" => self.rule_of(Category::Model),
            Kind::Identifier(category) => self.rule_of(category),
            Kind::Resources => self.unless_kept(Category::Model, Rule::Own),
            Kind::Summary => Rule::Summaries,
            _ => Rule::Own,
        }
    }

    fn document(&mut self, member: &str, input: &mut dyn Read) -> io::Result<u64> {
        let rule = if member == PRICING { self.unless_kept(Category::Model, Rule::Own) } else { Rule::Own };
        let mut count = 0;
        for line in BufReader::new(input).split(b'\n') {
            count += 1;
            let line = line?;
            match named_value(&line).filter(|_| member == MANIFEST) {
                Some((key, category, value)) => {
                    self.cell(value.as_bytes(), self.rule_of(category), (member, count, key))
                }
                None => self.cell(&line, rule, (member, count, "")),
            }
        }
        Ok(count)
    }

    fn table(&mut self, member: &str, input: &mut dyn Read) -> io::Result<u64> {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).quoting(!is_piped(member));
        builder.delimiter(if is_piped(member) { b'|' } else { b',' });
        let (mut reader, mut count) = (builder.from_reader(input), 0);
        let (mut row, mut previous, mut columns) =
            (csv::ByteRecord::new(), csv::ByteRecord::new(), Vec::<(String, Rule)>::new());
        while reader.read_byte_record(&mut row)? {
            count += 1;
            // Most labels repeat the row above, which has been checked.
            for (position, cell) in
                row.iter().enumerate().filter(|cell| count <= 2 || previous.get(cell.0) != Some(cell.1))
            {
                if count == 1 && member == ORGANIZATION && super::organization::is_own_column(&excerpt(cell)) {
                    continue;
                }
                let (column, rule) = columns.get(position).map_or(("", Rule::Own), |column| (&column.0, column.1));
                self.cell(cell, rule, (member, count, column));
            }
            if count == 1 {
                columns = row.iter().map(excerpt).map(|name| (name.clone(), self.rule(member, &name))).collect();
            }
            std::mem::swap(&mut row, &mut previous);
        }
        Ok(count)
    }

    fn cell(&mut self, cell: &[u8], rule: Rule, place: Place) {
        match rule {
            _ if cell.is_empty() => {}
            Rule::Aliases(category) if self.holds_aliases(cell, category) => {}
            Rule::Aliases(_) => {
                let hit = self.vocabulary.find(&cell.to_ascii_lowercase());
                let what = hit
                    .map_or_else(|| format!("“{}” is not an alias.", excerpt(cell)), |hit| original(&hit.identifier));
                note(&mut self.scan.leaks, place, what);
            }
            Rule::Summaries => self.summary(cell, place),
            Rule::Kept => match self.vocabulary.find(&cell.to_ascii_lowercase()) {
                Some(hit) if hit.is_user => {
                    let what = format!(
                        "the user name “{}” shows in a column that is kept. Replace that column too.",
                        hit.identifier
                    );
                    note(&mut self.scan.leaks, place, what);
                }
                Some(hit) => note(
                    &mut self.scan.echoes,
                    place,
                    format!("“{}” is replaced elsewhere and shows here.", hit.identifier),
                ),
                None => {}
            },
            Rule::Own
                if cell.iter().all(|byte| byte.is_ascii_digit() || b":-TZ".contains(byte))
                    && cell[0].is_ascii_digit() => {}
            Rule::Own => {
                let text = cell.to_ascii_lowercase();
                let foreign = self.vocabulary.foreign_word(&text);
                if foreign.is_some() || may_be_address(&text) {
                    let unexplained = || {
                        foreign.map(|word| format!("“{}” is neither an alias nor a word of the format.", excerpt(word)))
                    };
                    let what = self.vocabulary.find(&text).map(|hit| original(&hit.identifier)).or_else(unexplained);
                    what.into_iter().for_each(|what| note(&mut self.scan.leaks, place, what));
                }
            }
        }
    }

    fn holds_aliases(&self, cell: &[u8], category: Category) -> bool {
        let is_stock = match category {
            Category::Node => cell == jobs::NO_NODES.as_bytes(),
            Category::JobName => jobs::STEP_NAMES.iter().any(|name| name.as_bytes() == cell),
            Category::Namespace | Category::Pod => cell
                .strip_prefix(WITHHELD.as_bytes())
                .is_some_and(|rest| rest.iter().all(|&byte| byte.is_ascii_digit() || byte == b'-')),
            _ => false,
        };
        is_stock || cell.split(|&byte| byte == b',').all(|item| self.aliases.contains(item))
    }

    fn summary(&mut self, cell: &[u8], place: Place) {
        let Some(json) = jobstats::payload(cell).and_then(|payload| self.decoder.json(payload)).map(<[u8]>::to_vec)
        else {
            self.cell(cell, Rule::Own, place);
            return note(&mut self.scan.leaks, place, "this is not a Jobstats summary that can be decoded.".to_owned());
        };
        self.scan.summaries += 1;
        self.cell(&json, self.unless_kept(Category::Node, Rule::Own), place);
        // A host may be called like one of the format's words.
        let rule = self.unless_kept(Category::Node, Rule::Aliases(Category::Node));
        for (host, _) in serde_json::from_slice::<jobstats::Summary>(&json).iter().flat_map(|summary| &summary.nodes.0)
        {
            self.cell(host.as_bytes(), rule, place);
        }
    }
}

fn is_piped(member: &str) -> bool {
    [JOBS, NODES].contains(&member)
}

/// A line of the manifest such as `"user": "user-bakodimu",`.
fn named_value(line: &[u8]) -> Option<(&str, Category, String)> {
    let (key, value) = std::str::from_utf8(line).ok()?.trim().strip_prefix('"')?.split_once("\":")?;
    let category = match key {
        "nodes" => Category::Node,
        "qos" => Category::Qos,
        _ => Category::of(Dimension::named(key)?)?,
    };
    Some((key, category, serde_json::from_str(value.trim_end_matches(',')).ok()?))
}

fn original(identifier: &str) -> String {
    format!("the original “{identifier}” is there.")
}

/// Keeps the start of what passes through, and counts the rest.
struct Previewed<R> {
    inner: R,
    head: Vec<u8>,
    bytes: u64,
}

impl<R: Read> Read for Previewed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        const HEAD_BYTES: usize = 16 << 10;
        let count = self.inner.read(buffer)?;
        self.head.extend(&buffer[..count.min(HEAD_BYTES - self.head.len())]);
        self.bytes += count as u64;
        Ok(count)
    }
}

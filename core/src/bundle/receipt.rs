//! Runs both checks on a written bundle, and reports them for a person to approve.

use std::io;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::labels::label;
use super::scan::{Scan, scan};
use super::totals::{Compared, compare};
use super::{Claim, STATEMENT};
use crate::bytes::hex;
use crate::contract::{Action, Block, Button, Download, Notice, Prepared, Section, Table, Unit};
use crate::diagnostic::Severity;
use crate::format::{self, plural};
use crate::import::Seekable;
use crate::sorting::Order;

/// The result of reading a bundle back and checking it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    /// Whether every check passed.
    pub is_passed: bool,
    /// The checks, for a reader.
    pub sections: Vec<Section>,
}

impl Receipt {
    /// Why it did not pass.
    pub fn failures(&self) -> impl Iterator<Item = &str> {
        self.sections.iter().flat_map(|section| &section.blocks).filter_map(|block| match block {
            Block::Notice(notice) if notice.severity == Severity::Error => Some(notice.text.as_str()),
            _ => None,
        })
    }

    /// As an HTML file, if it passed.
    pub fn printable(&self) -> Option<&str> {
        let buttons = self
            .sections
            .first()?
            .blocks
            .iter()
            .filter_map(|block| if let Block::Buttons(row) = block { Some(row) } else { None });
        buttons.flatten().find_map(|button| match &button.action {
            Action::Download(Download::Text { content, .. }) => Some(content.as_str()),
            _ => None,
        })
    }
}

fn section(id: &str, title: &str, blocks: Vec<Block>) -> Section {
    Section { id: format!("bundle-{id}"), title: title.to_owned(), is_half: false, blocks }
}

fn notice(severity: Severity, text: impl Into<String>) -> Block {
    Block::Notice(Notice { severity, text: text.into(), remedy: String::new(), buttons: Vec::new() })
}

/// The SHA-256 and the size.
fn digest(input: &mut dyn Seekable) -> io::Result<(String, u64)> {
    let (mut hasher, mut buffer, mut size) = (Sha256::new(), vec![0; 1 << 16], 0);
    input.rewind()?;
    while let count @ 1.. = input.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
        size += count as u64;
    }
    Ok((hex(&hasher.finalize()), size))
}

/// Tests the claim on the bytes that would be handed over.
pub fn verify(input: &mut dyn Seekable, claim: &Claim) -> Receipt {
    let mut read = || {
        let (digest, scan) = (digest(input)?, scan(input, claim)?);
        input.rewind()?;
        io::Result::Ok((digest, scan, compare(input, claim)))
    };
    let ((sha256, size), scan, compared) = match read() {
        Ok(results) => results,
        Err(error) => {
            let blocks = vec![notice(Severity::Error, format!("The bundle cannot be read back: {error}."))];
            return Receipt { is_passed: false, sections: vec![section("result", "The bundle", blocks)] };
        }
    };
    let mut receipt =
        Receipt { is_passed: false, sections: vec![scan_section(&scan, claim), totals_section(compared)] };
    receipt.is_passed = receipt.failures().count() == 0;
    let answer = match receipt.is_passed {
        true => format!("Both checks passed. The bundle is {}.", format::bytes(size as f64)),
        false => "A check failed, so the bundle is withheld.".to_owned(),
    };
    let result = vec![Block::Answer(answer), Block::Text(format!("SHA-256: {sha256}"))];
    receipt.sections.insert(0, section("result", "The bundle", result));
    receipt.sections.extend([policy_section(claim), risks_section(claim), preview_section(&scan)]);
    if receipt.is_passed {
        let buttons = downloads(&receipt.sections, claim);
        let warning = "Send only the bundle. The key and the alias table turn its aliases back into names.";
        receipt.sections[0].blocks.extend([Block::Buttons(buttons), Block::Text(warning.to_owned())]);
    }
    receipt
}

fn downloads(sections: &[Section], claim: &Claim) -> Vec<Button> {
    let mut printed = sections.to_vec();
    printed.push(section("columns", "Columns", vec![Block::Table(claim.columns.clone())]));
    let content = crate::render::html::document("Bundle receipt", &printed);
    let prepared = |what: Prepared| Action::Download(Download::Prepared(what));
    vec![
        Button::primary("Download the bundle", prepared(Prepared::Bundle)),
        Button::new("Download the key", prepared(Prepared::Key)),
        Button::new("Download the alias table", prepared(Prepared::Aliases)),
        Button::new(
            "Download the receipt",
            Action::Download(Download::Text { name: format!("{}.receipt.html", claim.stem), content }),
        ),
    ]
}

fn scan_section(scan: &Scan, claim: &Claim) -> Section {
    let searched = format!(
        "{} of output, with {} decoded, were searched for {}",
        format::bytes(scan.members.iter().map(|member| member.bytes as f64).sum()),
        plural(scan.summaries as f64, "Jobstats blob"),
        plural(claim.identifiers.len() as f64, "original identifier"),
    );
    let verdict = match (scan.leaks.is_empty(), scan.echoes.is_empty()) {
        (true, true) => format!("Passed. {searched}. None was found, and replaced columns hold only aliases."),
        (true, false) => {
            format!("Passed. {searched}. Replaced columns hold only aliases, but see the kept ones below.")
        }
        (false, _) => format!("Failed. {searched}."),
    };
    let mut blocks = vec![Block::Text(verdict)];
    blocks.extend(scan.leaks.iter().map(|leak| notice(Severity::Error, leak)));
    blocks.extend(scan.echoes.iter().take(5).map(|echo| notice(Severity::Warning, echo)));
    section("scan", "Check 1: no original identifiers", blocks)
}

fn totals_section(compared: Result<Vec<Compared>, String>) -> Section {
    const TITLE: &str = "Check 2: the same figures after re-import";
    let mut rows = match compared {
        Ok(rows) => rows,
        Err(why) => return section("totals", TITLE, vec![notice(Severity::Error, why)]),
    };
    rows.order_by_key(|row| (row.is_equal, row.may_differ && !row.is_equal));
    let show = |value: Option<f64>| {
        let text = format::nonzero(value.unwrap_or(f64::NAN), 3);
        text.strip_suffix(".000").unwrap_or(&text).to_owned()
    };
    let faults: Vec<_> = rows.iter().filter(|row| !row.is_equal && !row.may_differ).collect();
    let equal = rows.iter().filter(|row| row.is_equal).count();
    let verdict = if faults.is_empty() { "Passed" } else { "Failed" };
    let mut blocks = vec![Block::Text(format!(
        "{verdict}. The bundle was opened as a recipient would open it, and {equal} of {} equal the original's to within 0.01%.",
        plural(rows.len() as f64, "figure")
    ))];
    blocks.extend(faults.iter().take(5).map(|row| {
        let (original, bundle) = (show(Some(row.original)), show(row.bundle));
        notice(
            Severity::Error,
            format!("{} is {original} in the original and {bundle} in the bundle.", label(&row.path)),
        )
    }));
    if equal + faults.len() < rows.len() {
        let text = "The figures marked “differs” rest on records that the filter leaves out. Clear the filter to share them exactly.";
        blocks.push(notice(Severity::Warning, text));
    }
    let table = Table::of("bundle_totals", "Figures compared", &rows)
        .column("figure", "Figure", Unit::Text, |row| label(&row.path))
        .column("original", "Original", Unit::Text, |row| show(Some(row.original)))
        .column("bundle", "Bundle", Unit::Text, |row| show(row.bundle))
        .column("result", "Result", Unit::Text, |row| match (row.is_equal, row.may_differ) {
            (true, _) => "equal",
            (false, true) => "differs",
            (false, false) => "wrong",
        })
        .first_rows((rows.len() - equal).max(6))
        .done();
    blocks.push(Block::Table(table));
    section("totals", TITLE, blocks)
}

fn policy_section(claim: &Claim) -> Section {
    // The filter's values are left out, so that the receipt can travel with the bundle.
    let selection = match claim.filtered_by.join(", ") {
        by if by.is_empty() => "all loaded data".to_owned(),
        by if claim.policy.is_aggregates_only => format!("filtered by {by}"),
        by => format!("filtered by {by}; the bundle opens on this selection"),
    };
    let mut rows = claim.policy.describe();
    rows.extend([("Key ID", claim.key_id.clone()), ("Selection", selection)]);
    rows.push(("Written by", format!("idletally {}", crate::VERSION)));
    let table = Table::of("bundle_policy", "", &rows)
        .column("subject", "Subject", Unit::Text, |row| row.0)
        .column("decision", "Decision", Unit::Prose, |row| row.1.as_str())
        .done();
    section("policy", "Policy", vec![Block::Table(table)])
}

fn risks_section(claim: &Claim) -> Section {
    let risks = [STATEMENT.to_owned()].into_iter().chain(claim.risks.iter().cloned());
    section("risks", "Remaining risks", risks.map(Block::Text).collect())
}

fn preview_section(scan: &Scan) -> Section {
    let blocks = scan.members.iter().flat_map(|member| {
        let caption =
            format!("{}: {}, {}", member.name, plural(member.lines as f64, "line"), format::bytes(member.bytes as f64));
        // The manifest is shown whole, and would otherwise take a screen.
        let is_json = member.name == super::writer::MANIFEST;
        let text = if is_json {
            member.preview.lines().map(str::trim).collect::<Vec<_>>().join(" ")
        } else {
            member.preview.clone()
        };
        [Block::Text(caption), Block::Code(text)]
    });
    section("preview", "Preview of the real output", blocks.collect())
}

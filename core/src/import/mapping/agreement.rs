//! Whether the first rows of a table bear an assignment out.

use super::spec::{Kind, Spec, Target};
use super::values::{Mapping, bare_numbers, unit_wanted};
use crate::import::cell::{self, DateOrder, Notation};
use crate::import::job_writer::EARLIEST_DATE;
use crate::import::table::{Cells, Row};
use crate::time::LAST_INSTANT;

/// Why an assignment would give wrong numbers.
pub enum Doubt {
    /// Nothing can be read without a unit.
    Unit(String),
    Disagreement(&'static str),
}

/// Whether a column holds bare numbers that could be in more than one unit.
pub fn lacks_unit(target: Target, rows: &[Cells], position: usize) -> bool {
    let (numbers, cells) = (bare_numbers(rows, position), || rows.iter().map(|cells| cells.row(0).cell(position)));
    let all = |from: f64, to: f64| numbers.iter().all(|number| (from..to).contains(number));
    match target.kind() {
        Kind::Span | Kind::Size | Kind::State => !numbers.is_empty(),
        Kind::Share => !all(0.0, 1.000_001),
        Kind::Time => {
            let is_epoch = [1.0, 1e3, 1e6, 1e9].iter().any(|per| all(EARLIEST_DATE * per, LAST_INSTANT as f64 * per));
            // A spreadsheet's count of days, or a date without separators.
            !(is_epoch || all(36_526.0, 73_050.0) || all(2e7, 2.1e7) || all(2e13, 2.1e13))
        }
        // Slurm numbers what a site adds, such as GPUs, from 1001.
        Kind::Tres => cells().flat_map(numbered_entries).any(|(id, _)| id > 1000),
        Kind::Text | Kind::Count => false,
    }
}

/// The entries of a list such as `1=8,2=64000,1001=2`.
pub fn numbered_entries(list: &[u8]) -> impl Iterator<Item = (u64, f64)> {
    list.split(|&byte| byte == b',').filter_map(|entry| {
        let (id, count) = entry.split_at(memchr::memchr(b'=', entry)?);
        Some((cell::digits(id)?, cell::digits(&count[1..])? as f64))
    })
}

/// Whether a table with sacct's names holds what sacct never writes, so that its hours would be lost or wrong.
pub fn needs_units(names: &[String], rows: &[Cells]) -> bool {
    let targets: Vec<_> = names.iter().map(|name| Spec { name, unit: "", origin: "" }.target()).collect();
    let has = |target: Target, unit: &str| targets.contains(&Some((target, unit)));
    let has_other_run = has(Target::Elapsed, "s") || has(Target::Start, "") && has(Target::End, "");
    targets.iter().enumerate().any(|(position, target)| match *target {
        Some((Target::Elapsed, "")) => !has_other_run && lacks_unit(Target::Elapsed, rows, position),
        Some((own @ (Target::Start | Target::End), _)) => lacks_unit(own, rows, position),
        Some((Target::Gpus, _)) => bare_numbers(rows, position).iter().any(|gpus| gpus.fract() != 0.0),
        Some((Target::AllocTres, _)) => {
            rows.iter().any(|own| numbered_entries(own.row(0).cell(position)).next().is_some())
        }
        _ => false,
    })
}

/// Reads dates in whichever order they can be read.
pub fn lenient(rows: &[Cells]) -> Notation {
    let cells = || rows.iter().flat_map(|cells| cells.row(0).cells());
    let date_order = cells().find_map(cell::day_and_month).or(Some(DateOrder::DayFirst));
    Notation { date_order, ..Notation::default() }
}

/// Whether nearly all of the rows that a test applies to pass it. Jobs are suspended, and clocks change.
/// Each row has its index for its line.
pub fn mostly(rows: &[Cells], test: &dyn Fn(Row) -> Option<bool>) -> Option<bool> {
    let verdicts: Vec<bool> = rows.iter().zip(0..).filter_map(|(cells, index)| test(cells.row(index))).collect();
    (!verdicts.is_empty()).then(|| verdicts.iter().filter(|&&passes| !passes).count() * 10 <= verdicts.len())
}

/// Whether a length of time is the one between two times, as far as the rounding of both allows.
pub fn is_between(seconds: f64, [from, to]: [f64; 2], unit: f64) -> bool {
    let is_to_the_minute = from % 60.0 == 0.0 && to % 60.0 == 0.0;
    (to - from - seconds).abs() <= unit.min(60.0) + (to - from) / 100.0 + if is_to_the_minute { 60.0 } else { 5.0 }
}

/// What speaks against an assignment. With `is_sacct`, sizes and limits are as sacct writes them.
pub fn doubt(mapping: &Mapping, specs: &[String], rows: &[Cells], is_sacct: bool, notation: Notation) -> Option<Doubt> {
    for (position, text) in specs.iter().enumerate() {
        let spec = Spec::of(text);
        let bare = spec.target().filter(|own| own.1.is_empty() && spec.origin.is_empty()).map(|own| own.0);
        let matters =
            |own: &Target| !is_sacct || matches!(own.kind(), Kind::Time | Kind::Tres) || *own == Target::Elapsed;
        if let Some(target) = bare.filter(matters).filter(|&own| lacks_unit(own, rows, position)) {
            return Some(Doubt::Unit(unit_wanted(target, "holds bare numbers, and needs a unit")));
        }
    }
    use Target::*;
    let value = |row: Row, target: Target| Some(mapping.value(row, target, notation)?.0);
    let fails = |test: &dyn Fn(Row) -> Option<bool>| mostly(rows, test) == Some(false);
    let is_out_of_order = |first, second| fails(&|row| Some(value(row, first)? <= value(row, second)? + 60.0));
    let is_not_between = |length: Target, first, second| {
        let unit = mapping.column(length).and_then(|own| own.scale).unwrap_or(1.0);
        fails(&|row| Some(is_between(value(row, length)?, [value(row, first)?, value(row, second)?], unit)))
    };
    let is_past_limit =
        || fails(&|row| Some(value(row, Elapsed)? <= value(row, Limit).filter(|&own| own > 0.0)? * 2.0 + 600.0));
    Some(Doubt::Disagreement(match () {
        _ if is_out_of_order(Start, End) => "jobs end before they start",
        _ if is_out_of_order(Submit, Start) => "jobs start before they are submitted",
        _ if is_not_between(Elapsed, Start, End) => "End minus Start is not Elapsed",
        _ if is_not_between(Wait, Submit, Start) => "Start minus Submit is not Wait",
        _ if fails(&|row| Some(value(row, Elapsed)? <= (value(row, End)? - value(row, Submit)?) * 1.01 + 120.0)) => {
            "jobs run for longer than from Submit to End"
        }
        _ if is_past_limit() => "jobs run far past their time limits",
        _ => return None,
    }))
}

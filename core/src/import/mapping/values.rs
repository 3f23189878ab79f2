//! Where each thing stands in a table, and its cells as seconds, counts and MiB.

use super::spec::{Kind, Spec, Target, UNKNOWN_UNIT};
use crate::import::cell::{self, Notation};
use crate::import::job_writer::{ASSUMED_ORIGIN, EARLIEST_DATE};
use crate::import::sacct::FieldSet;
use crate::import::table::{Cells, Row, Shape};
use crate::model::State;

/// The states of Slurm's database, by their numbers.
const STATE_CODES: [State; 12] = {
    use State::*;
    [
        Pending,
        Running,
        Suspended,
        Completed,
        Cancelled,
        Failed,
        Timeout,
        NodeFail,
        Preempted,
        BootFail,
        Deadline,
        OutOfMemory,
    ]
};
/// What other schedulers and published traces call the states.
const STATE_WORDS: [(&str, State); 7] = [
    ("succeeded success successful done pass passed finished complete terminated", State::Completed),
    ("canceled killed removed deleted aborted", State::Cancelled),
    ("fail failure exit error", State::Failed),
    ("timedout", State::Timeout),
    ("run", State::Running),
    ("pend queued waiting idle held", State::Pending),
    ("oomkilled", State::OutOfMemory),
];

/// A state under any of its names.
pub fn state_named(text: &[u8]) -> Option<State> {
    let is_among = |words: &str| words.split(' ').any(|word| word.as_bytes().eq_ignore_ascii_case(text));
    State::parse(text).or_else(|| Some(STATE_WORDS.iter().find(|own| is_among(own.0))?.1))
}

/// How one column is read.
#[derive(Clone)]
pub struct Column {
    pub position: usize,
    /// The size of its unit, if its cells are bare numbers.
    pub scale: Option<f64>,
    origin: f64,
    /// In a TRES list, the numbers of the GPUs' entries.
    pub gpu_ids: Option<Vec<u64>>,
}

/// An assignment that has been checked.
#[derive(Clone)]
pub struct Mapping {
    columns: Vec<Option<Column>>,
    /// Whether times count from a start that nobody gave.
    pub assumes_origin: bool,
    /// The names in the file's own header, if it has one.
    pub header: Vec<String>,
}

/// The positive numbers in a column, if it has nothing else.
pub fn bare_numbers(rows: &[Cells], position: usize) -> Vec<f64> {
    let cells = rows.iter().map(|cells| cells.row(0).cell(position)).filter(|cell| !cell::is_blank(cell));
    let numbers: Option<Vec<f64>> = cells.map(|cell| cell::number(cell, false)).collect();
    numbers.unwrap_or_default().into_iter().filter(|&number| number > 0.0).collect()
}

impl Mapping {
    /// `rows` are the first of the table. The error says which entry is wrong, and what it may be.
    pub fn new(specs: &[String], rows: &[Cells]) -> Result<Mapping, String> {
        let mut mapping = Mapping { columns: vec![None; Target::COUNT], assumes_origin: false, header: Vec::new() };
        let all = || specs.iter().map(|text| Spec::of(text));
        // One origin holds for all the times of a table.
        let origin = all().map(|spec| spec.origin).find(|origin| !origin.is_empty());
        let origin = origin.map(|text| {
            let stamp = cell::timestamp(text.as_bytes(), None).map(|stamp| (stamp.millis / 1000) as f64);
            stamp.ok_or_else(|| format!("the origin {text} is not a time such as 2026-03-01 or 2026-03-01T00:00+01:00"))
        });
        let origin = origin.transpose()?;
        for (position, spec) in all().enumerate() {
            let Some((target, unit)) = spec.target() else { continue };
            if mapping.has(target) {
                return Err(format!("two columns are given as {}", target.name()));
            }
            let mut column = Column { position, scale: None, origin: 0.0, gpu_ids: None };
            let (kind, unit) = (target.kind(), if unit.is_empty() && !spec.origin.is_empty() { "s" } else { unit });
            let wrong = || {
                unit_wanted(
                    target,
                    &if unit == UNKNOWN_UNIT { "needs a unit".to_owned() } else { format!("has no unit {unit}") },
                )
            };
            match (kind, unit) {
                (_, "") => {}
                (Kind::Tres, "none") => column.gpu_ids = Some(Vec::new()),
                (Kind::Tres, ids) => {
                    let ids = ids.split('+').map(|id| id.trim().parse().ok()).collect::<Option<_>>();
                    column.gpu_ids = Some(ids.ok_or_else(wrong)?);
                }
                _ => {
                    let mut units = kind.units().iter();
                    column.scale = Some(units.find(|own| own.0.eq_ignore_ascii_case(unit)).ok_or_else(wrong)?.2);
                }
            }
            if let Some(scale) = column.scale.filter(|_| kind == Kind::Time) {
                let is_epoch = bare_numbers(rows, position).iter().any(|number| number * scale >= EARLIEST_DATE);
                mapping.assumes_origin |= origin.is_none() && !is_epoch;
                column.origin = if is_epoch { 0.0 } else { origin.unwrap_or(ASSUMED_ORIGIN as f64) };
            }
            mapping.columns[target as usize] = Some(column);
        }
        Ok(mapping)
    }

    #[inline]
    pub fn column(&self, target: Target) -> Option<&Column> {
        self.columns[target as usize].as_ref()
    }

    pub fn has(&self, target: Target) -> bool {
        self.column(target).is_some()
    }

    /// Empty where the table has no such column.
    #[inline]
    pub fn cell<'a>(&self, row: Row<'a>, target: Target) -> &'a [u8] {
        self.column(target).map_or(&[], |column| row.cell(column.position))
    }

    /// In seconds, epoch seconds, MiB or wholes, with whether it is a time without a zone. A negative number is unknown.
    pub fn value(&self, row: Row, target: Target, notation: Notation) -> Option<(f64, bool)> {
        let (column, text) = (self.column(target)?, self.cell(row, target));
        let number = |text| cell::number(text, notation.decimal_comma).filter(|&number| number >= 0.0);
        let value = match (column.scale, target.kind()) {
            // LSF writes its unit beside the number.
            (Some(scale), _) => number(text.strip_suffix(b" second(s)").unwrap_or(text))? * scale + column.origin,
            (None, Kind::Time) => {
                let stamp = notation.timestamp(text, row.line).ok()??;
                // Zero means that it has not come.
                return (stamp.millis > crate::time::DAY * 1000)
                    .then_some(((stamp.millis / 1000) as f64, stamp.is_wall_clock));
            }
            (None, Kind::Span) => cell::duration(text).or(number(text).filter(|&number| number == 0.0))?,
            (None, Kind::Size) => {
                crate::import::pbs::size_mib(text).filter(|&mib| mib == 0.0 || number(text).is_none())?
            }
            _ => number(text)?,
        };
        (target.kind() != Kind::Time || value > 0.0).then_some((value, false))
    }

    pub fn state(&self, row: Row) -> Option<State> {
        let text = self.cell(row, Target::State);
        match self.column(Target::State)?.scale {
            // The higher bits are flags.
            Some(_) => STATE_CODES.get((cell::count(text, false)? & 0xff) as usize).copied(),
            None => state_named(text),
        }
    }

    /// The columns of sacct that the table's stand in for.
    pub fn fields(specs: &[String]) -> FieldSet {
        let targets = specs.iter().filter_map(|text| Spec::of(text).target());
        targets.fold(FieldSet::default(), |all, (target, _)| all.with(target.field()))
    }

    /// What the cells of a column look like, where that is not as under sacct.
    pub fn reshape(&self, spec: &str, position: usize, rows: &[Cells], shape: Shape) -> Shape {
        let fits = || rows.iter().all(|cells| shape.fits(cells.row(0).cell(position)));
        let Some((target, _)) = Spec::of(spec).target() else { return Shape::Any };
        match target.kind() {
            _ if self.column(target).is_some_and(|own| own.scale.is_some()) => Shape::Number,
            Kind::Count | Kind::Share => Shape::Number,
            Kind::Span => Shape::Duration,
            Kind::Time => Shape::Time,
            _ if target != Target::GpuType && fits() => shape,
            _ => Shape::Any,
        }
    }
}

/// `Elapsed needs a unit: write Elapsed:s, …`
pub fn unit_wanted(target: Target, fault: &str) -> String {
    let units: Vec<String> = target.kind().units().iter().map(|unit| target.with_unit(unit.0)).collect();
    let remedy = match (target.kind(), &units[..]) {
        (Kind::Tres, _) => {
            format!("; give the numbers that stand for GPUs, as in {}, or none", target.with_unit("1001+1002"))
        }
        (_, []) => String::new(),
        _ => format!("; write {}", units.join(" or ")),
    };
    format!("{} {fault}{remedy}", target.name())
}

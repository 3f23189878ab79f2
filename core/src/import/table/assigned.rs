//! Reads a table by a person's word on its columns: with the reader of sacct if it is sacct's, else as a table of jobs.

use super::guess::{grid, is_header};
use super::header::Header;
use super::split::Cells;
use crate::diagnostic::{Code, Refusal};
use crate::import::cell::Notation;
use crate::import::mapping::{self, Doubt, Mapping, OR, SKIP, Spec, Target};
use crate::import::{FileReport, sacct, telemetry};

/// What was said of a table's columns.
pub struct Assignment {
    /// One for each column, with units.
    pub specs: Vec<String>,
    /// The names in its header, if it has one.
    own_names: Vec<String>,
}

fn refusal(why: &str) -> Refusal {
    Code::NeedsColumns.refuse(why)
}

/// The header that the given names make, passing over a header of other names.
pub fn header(head: &[u8], entries: &[String], report: &mut FileReport) -> Result<(Header, Assignment), Refusal> {
    let (grid, mut specs) = if mapping::is_by_name(entries) {
        let grid = grid(head, None).filter(|grid| is_header(&grid.rows[0]));
        let grid = grid.ok_or_else(|| refusal("columns are given by name, and the table has no header"))?;
        let all = entries.split(|entry| entry == OR).map(|own| mapping::in_order(own, &grid.rows[0]));
        let specs = all.reduce(Result::or).unwrap_or(Err(String::new())).map_err(|why| refusal(&why))?;
        (Some(grid), specs)
    } else {
        (grid(head, Some(entries.len())), entries.to_vec())
    };
    let is_known = |name: &str| {
        name.is_empty()
            || name == SKIP
            || sacct::is_column(name)
            || telemetry::is_column(name)
            || Target::named(name).is_some()
    };
    let name_of =
        |spec: &String| if telemetry::is_column(spec) { spec.clone() } else { Spec::of(spec).name.to_owned() };
    if let Some(unknown) = specs.iter().map(name_of).find(|name| !is_known(name)) {
        return Err(refusal(&format!("{unknown} is not the name of a column of jobs or of telemetry")));
    }
    let Some(mut grid) = grid else {
        let found = super::guess::grid(head, None).map_or(1, |grid| grid.rows[0].len());
        return Err(refusal(&format!("{} names were given, and the rows have {found} cells", specs.len())));
    };
    let own_names = if is_header(&grid.rows[0]) { grid.rows[0].clone() } else { Vec::new() };
    report.assignment = if own_names.is_empty() { specs.clone() } else { mapping::by_name(&specs, &own_names) };
    if grid.rows[0].len() == specs.len() + 1 && grid.rows.drain(..).all(|row| row[specs.len()].is_empty()) {
        specs.push(String::new());
    }
    let header = Header { names: specs.iter().map(name_of).collect(), ..Header::delimited(grid.first, grid.delimiter) };
    let header = if own_names.is_empty() { Header { data_offset: 0, lines_before_data: 0, ..header } } else { header };
    Ok((header, Assignment { specs, own_names }))
}

impl Assignment {
    /// A column of sacct that only its reader takes.
    fn only_of_sacct(&self) -> Option<&str> {
        let is_read = |name: &str| sacct::is_column(name) && sacct::suggestion(name, false).is_some();
        self.specs
            .iter()
            .map(|text| Spec::of(text))
            .find(|own| own.target().is_none() && is_read(own.name))
            .map(|own| own.name)
    }

    /// Whether the table is sacct's: in its own units, and with its lists, its steps or its delimiter.
    fn is_sacct(&self, header: &Header, rows: &[Cells]) -> bool {
        let specs = || self.specs.iter().map(|text| Spec::of(text));
        let position = |target: Target| specs().position(|own| own.target().is_some_and(|own| own.0 == target));
        let any_cell = |target: Target, test: &dyn Fn(&[u8]) -> bool| {
            position(target).is_some_and(|column| rows.iter().any(|cells| test(cells.row(0).cell(column))))
        };
        let has_numbered_lists = || {
            [Target::AllocTres, Target::ReqTres]
                .into_iter()
                .any(|own| any_cell(own, &|list| list.first().is_some_and(u8::is_ascii_digit)))
        };
        let has_signs = self.only_of_sacct().is_some()
            || position(Target::AllocTres).or(position(Target::ReqTres)).is_some()
            || any_cell(Target::Id, &|id| id.ends_with(b".batch") || id.ends_with(b".extern"))
            || header.delimiter == b"|" && self.own_names.is_empty() && position(Target::Gpus).is_none();
        has_signs && specs().all(Spec::is_plain) && !has_numbered_lists()
    }

    /// How to read it as a table of jobs, or `None` if it is sacct's. `rows` are its first.
    pub fn mapping(&self, header: &Header, rows: &[Cells]) -> Result<Option<Mapping>, Refusal> {
        if self.is_sacct(header, rows) {
            return Ok(None);
        } else if let Some(name) = self.only_of_sacct() {
            return Err(refusal(&format!("{name} is read only from sacct's own output, where no column has a unit")));
        }
        let mut mapping = Mapping::new(&self.specs, rows).map_err(|why| refusal(&why))?;
        mapping.header.clone_from(&self.own_names);
        Ok(Some(mapping))
    }

    /// Refuses numbers without a unit, and warns of columns that contradict each other.
    pub fn check(
        &self,
        own: Option<&Mapping>,
        rows: &[Cells],
        notation: Notation,
        report: &mut FileReport,
    ) -> Result<(), Refusal> {
        // sacct may have one thing twice, as Elapsed and ElapsedRaw.
        let of_sacct = own.is_none().then(|| Mapping::new(&self.specs, rows).ok()).flatten();
        let Some(mapping) = own.or(of_sacct.as_ref()) else { return Ok(()) };
        match mapping::doubt(mapping, &self.specs, rows, own.is_none(), notation) {
            Some(Doubt::Unit(why)) => return Err(refusal(&why)),
            Some(Doubt::Disagreement(why)) => report.diagnostics.state(Code::ColumnsDisagree, why),
            None => {}
        }
        if mapping.assumes_origin {
            report.diagnostics.state(Code::OriginAssumed, "");
        }
        if !self.own_names.is_empty() {
            let used = self.own_names.iter().zip(&self.specs).filter(|(_, spec)| !spec.is_empty() && *spec != SKIP);
            let used: Vec<String> = used.map(|(name, spec)| format!("{name}={spec}")).collect();
            report.diagnostics.state(Code::ColumnsAssigned, &crate::format::shorten(&used.join(", "), 600));
        }
        Ok(())
    }
}

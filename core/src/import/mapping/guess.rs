//! Guesses what the columns of a table of jobs hold. A guess that could give a wrong number is left open.

use super::agreement::{doubt, is_between, lacks_unit, lenient, mostly};
use super::names::meaning;
use super::spec::{Kind, Spec, Target, UNKNOWN_UNIT};
use super::values::{Mapping, bare_numbers, state_named};
use super::{Doubt, SKIP};
use crate::import::cell::{self, Notation, normalize};
use crate::import::sacct;
use crate::import::table::{Cells, Row, Shape};

/// The search for times that agree is cubic in the columns.
const MOST_TIMES: usize = 8;
const MOST_LENGTHS: usize = 40;
/// No table of jobs is wider.
pub const MOST_GUESSED: usize = 400;

struct Guesser<'a> {
    guesses: Vec<String>,
    rows: &'a [Cells],
    notation: Notation,
}

/// Adds to the guesses from shapes those from names and from the agreement of values. All are `-` if the table does not
/// look like one of jobs. With them comes what speaks against them, if anything does.
pub fn complete(
    by_shape: Vec<String>,
    header: Option<&[String]>,
    rows: &[Cells],
) -> (Vec<String>, Option<&'static str>) {
    let mut own = Guesser { guesses: vec![SKIP.to_owned(); by_shape.len()], rows, notation: lenient(rows) };
    if by_shape.len() > MOST_GUESSED {
        return (own.guesses, None);
    }
    header.into_iter().for_each(|names| own.take_names(names));
    for (column, guess) in by_shape.into_iter().enumerate() {
        let is_taken = Spec::of(&guess).target().is_some_and(|(target, _)| own.position(target).is_some());
        // A column without a name is the index that pandas or R adds.
        let is_index = header.is_some_and(|names| names[column].is_empty());
        if own.guesses[column] == SKIP && !is_taken && !is_index {
            own.guesses[column] = guess;
        }
    }
    own.find_times(header.is_some());
    if !own.is_of_jobs(header) {
        return (vec![SKIP.to_owned(); own.guesses.len()], None);
    }
    let is_open = |guess: &String| Spec::of(guess).unit == UNKNOWN_UNIT;
    let settled: Vec<String> =
        own.guesses.iter().map(|guess| if is_open(guess) { SKIP } else { guess }.to_owned()).collect();
    let against =
        Mapping::new(&settled, rows).ok().and_then(|mapping| doubt(&mapping, &settled, rows, true, own.notation));
    (own.guesses, if let Some(Doubt::Disagreement(why)) = against { Some(why) } else { None })
}

impl Guesser<'_> {
    fn position(&self, target: Target) -> Option<usize> {
        self.guesses.iter().position(|guess| Spec::of(guess).target().is_some_and(|own| own.0 == target))
    }

    fn cells(&self, column: usize) -> impl Iterator<Item = &[u8]> {
        self.rows.iter().map(move |cells| cells.row(0).cell(column)).filter(|cell| !cell::is_blank(cell))
    }

    fn all(&self, column: usize, test: &dyn Fn(&[u8]) -> bool) -> bool {
        self.cells(column).next().is_some() && self.cells(column).all(test)
    }

    fn suits(&self, column: usize, target: Target, unit: &str) -> bool {
        let is_number = |cell: &[u8]| cell::number(cell.strip_suffix(b" second(s)").unwrap_or(cell), false).is_some();
        let is = |shape: Shape| self.all(column, &|cell| is_number(cell) || shape.fits(cell));
        match target.kind() {
            Kind::Text => self.cells(column).next().is_some(),
            // Cores are kept whole.
            Kind::Count if unit == "milli" => bare_numbers(self.rows, column).iter().all(|own| own % 1000.0 == 0.0),
            Kind::Count | Kind::Share => self.all(column, &is_number),
            Kind::State => self.cells(column).any(|cell| state_named(cell).is_some()),
            Kind::Time => is(Shape::Time),
            Kind::Span => is(Shape::Duration),
            Kind::Size => self.all(column, &|cell| crate::import::pbs::size_mib(cell).is_some()),
            Kind::Tres => is(Shape::Tres),
        }
    }

    fn take_names(&mut self, names: &[String]) {
        let is_run = |name: &String| meaning(name).is_some_and(|own| own.0 == Target::Elapsed);
        let has_two_runs = names.iter().filter(|name| is_run(name)).count() > 1;
        for (column, name) in names.iter().enumerate() {
            let known = sacct::suggestion(name, false).filter(|own| normalize(own) == normalize(name));
            let (target, unit) = match (known, meaning(name)) {
                (Some(own), _) if Target::named(own).is_none() => {
                    let is_taken = Spec::of(own).target().is_some_and(|own| self.position(own.0).is_some());
                    self.guesses[column] = if is_taken { SKIP } else { own }.to_owned();
                    continue;
                }
                // It is the time taken in some tables, and the time asked for in others.
                (_, Some((Target::Elapsed, unit))) if normalize(name).starts_with("walltime") => match has_two_runs {
                    true => (Target::Limit, unit),
                    false => continue,
                },
                (_, Some(own)) => own,
                _ => continue,
            };
            if self.position(target).is_none() && self.suits(column, target, unit) {
                let is_spelled = target.kind() == Kind::Span && self.all(column, &|cell| cell.ends_with(b" second(s)"));
                let unit = if is_spelled { "s" } else { unit };
                let is_open = unit.is_empty() && lacks_unit(target, self.rows, column);
                self.guesses[column] = target.with_unit(if is_open { UNKNOWN_UNIT } else { unit });
            }
        }
    }

    /// A column's times in seconds, if they can be read.
    fn times(&self, column: usize) -> Option<Vec<Option<f64>>> {
        let is_dated = |cell: &[u8]| cell.len() >= 10 && Shape::Time.fits(cell);
        let unit = match Spec::of(&self.guesses[column]).target() {
            Some((target, unit)) if target.kind() == Kind::Time => unit,
            None if self.guesses[column] == SKIP && self.all(column, &is_dated) => "",
            _ => return None,
        };
        let mut specs = vec![SKIP.to_owned(); column];
        specs.push(Target::Start.with_unit(unit));
        let mapping = Mapping::new(&specs, self.rows).ok()?;
        let read = |cells: &Cells| Some(mapping.value(cells.row(0), Target::Start, self.notation)?.0);
        (!unit.is_empty() || !lacks_unit(Target::Start, self.rows, column))
            .then(|| self.rows.iter().map(read).collect())
    }

    /// The unit in which a column is the time between two others.
    fn unit_between(&self, column: usize, from: &[Option<f64>], to: &[Option<f64>]) -> Option<&'static str> {
        let mut units = [("", "", 1.0)].iter().chain(Kind::Span.units());
        let agrees = |&&(unit, _, scale): &&(&str, &str, f64)| {
            let verdict = |row: Row| {
                let (ends, text) = ([from[row.line as usize]?, to[row.line as usize]?], row.cell(column));
                let seconds = if unit.is_empty() { cell::duration(text) } else { cell::number(text, false) };
                // A run that is as good as none agrees with any column of zeros.
                (!is_between(0.0, ends, scale)).then(|| seconds.is_some_and(|own| is_between(own * scale, ends, scale)))
            };
            mostly(self.rows, &verdict) == Some(true)
        };
        units.find(agrees).map(|unit| unit.0)
    }

    /// Finds a start, an end and a run time that agree, among the columns that are named so or are still free.
    fn find_times(&mut self, has_header: bool) {
        let times: Vec<_> =
            (0..self.guesses.len()).filter_map(|at| Some((at, self.times(at)?))).take(MOST_TIMES).collect();
        let may_be = |column: usize, target: Target| {
            self.position(target).map_or(self.guesses[column] == SKIP, |own| own == column)
        };
        let is_length = |cell: &[u8]| cell::duration(cell).is_some() || cell::number(cell, false).is_some();
        let lengths = (0..self.guesses.len()).filter(|&at| may_be(at, Target::Elapsed) && self.all(at, &is_length));
        let lengths: Vec<usize> = lengths.take(MOST_LENGTHS).collect();
        let mut found = Vec::new();
        for (start, end) in times.iter().flat_map(|start| times.iter().map(move |end| (start, end))) {
            if start.0 != end.0 && may_be(start.0, Target::Start) && may_be(end.0, Target::End) {
                let agreeing = lengths.iter().find_map(|&at| Some((at, self.unit_between(at, &start.1, &end.1)?)));
                found.extend(agreeing.map(|(length, unit)| (start, end, length, unit)));
            }
        }
        // A wait is also the time between two columns. The run is the later one, and the shorter if they end alike.
        let sum = |own: &[Option<f64>], other: &[Option<f64>]| -> f64 {
            own.iter().zip(other).filter_map(|(own, other)| Some((*own)? - (*other)?)).sum()
        };
        let is_later = |a: &[Option<f64>], b: &[Option<f64>]| sum(a, b) > 0.0;
        let run = found.into_iter().reduce(|best, own| {
            if is_later(&own.1.1, &best.1.1) || own.1.0 == best.1.0 && is_later(&own.0.1, &best.0.1) {
                own
            } else {
                best
            }
        });
        let is_named = self.position(Target::Elapsed).is_some();
        let run = run.filter(|run| is_named || !times.iter().any(|other| is_later(&other.1, &run.1.1)));
        let Some((start, end, length, unit)) = run else {
            let clocks: Vec<usize> = lengths.into_iter().filter(|&at| self.is_clock(at)).collect();
            if let ([only], true) = (&clocks[..], !has_header && times.len() < 2) {
                self.guesses[*only] = Target::Elapsed.with_unit("");
            }
            return;
        };
        let mut assign = |column: usize, guess: String| {
            if self.guesses[column] == SKIP || Spec::of(&self.guesses[column]).unit == UNKNOWN_UNIT {
                self.guesses[column] = guess;
            }
        };
        assign(length, if unit == "s" { "ElapsedRaw".to_owned() } else { Target::Elapsed.with_unit(unit) });
        assign(start.0, Target::Start.with_unit(""));
        assign(end.0, Target::End.with_unit(""));
        let is_before = |own: &&(usize, Vec<Option<f64>>)| {
            let verdict = |row: Row| Some(own.1[row.line as usize]? <= start.1[row.line as usize]?);
            self.guesses[own.0] == SKIP && mostly(self.rows, &verdict) == Some(true)
        };
        let earlier: Vec<_> = times.iter().filter(is_before).collect();
        let ordered = match earlier[..] {
            _ if self.position(Target::Submit).is_some() || self.position(Target::Eligible).is_some() => Vec::new(),
            [first, second] if is_later(&first.1, &second.1) => vec![second, first],
            [_] | [_, _] => earlier,
            _ => Vec::new(),
        };
        for (own, target) in ordered.into_iter().zip([Target::Submit, Target::Eligible]) {
            self.guesses[own.0] = target.with_unit("");
        }
    }

    fn is_clock(&self, column: usize) -> bool {
        self.all(column, &|cell| cell.len() > 5 && cell::duration(cell).is_some())
    }

    /// Expenses and bookings have IDs, states and dates too.
    fn is_of_jobs(&self, header: Option<&[String]>) -> bool {
        use Target::*;
        let has = |target: Target| self.position(target).is_some();
        let has_resources =
            [Cpus, ReqCpus, Gpus, ReqGpus, GpuShare, GpusPerNode, AllocTres, ReqTres].into_iter().any(has);
        let is_run = has(Elapsed) || has(Start) && has(End);
        match (self.position(Id), header) {
            _ if has_resources => true,
            (Some(column), Some(names)) => is_run && normalize(&names[column]).contains("job"),
            (Some(_), None) => has(State) && has(Elapsed),
            _ => false,
        }
    }
}

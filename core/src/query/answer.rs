//! A question as plain data, and its answer as a table.

use serde::{Deserialize, Serialize};

use super::measure::Rule;
use super::parse::{Error, find};
use super::piece::Facts;
use super::{By, Condition, JobColumn, JobList, Measure, Row, Scope};
use crate::contract::{JobQuery, Table, TableBuilder, Unit};

/// Measures by dimensions, under conditions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Query {
    /// With none, [`By::Job`] alone gives the whole job table, and anything else the wasted, allocated and measured hours.
    pub measures: Vec<Measure>,
    /// With none, the answer has one row.
    pub by: Vec<By>,
    /// They narrow the scope's own filter.
    pub conditions: Vec<Condition>,
    /// The key of a column: a measure, largest first, or a dimension, in its own order. By default the first measure,
    /// within each period if a dimension is one of time.
    pub sort: Option<String>,
    /// Only the first rows. The total is of all.
    pub top: Option<usize>,
}

/// What [`run`] gives.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// A column for each dimension, then one for each measure. `row_count` is that of all rows.
    pub table: Table,
    /// Each measure over all rows; `None` where it is unknown.
    pub totals: Vec<(Measure, Option<f64>)>,
}

impl Answer {
    /// One measure over all rows.
    pub fn total(&self, measure: Measure) -> Option<f64> {
        self.totals.iter().find(|(own, _)| *own == measure).and_then(|(_, total)| *total)
    }
}

const MOST_LINKED_ROWS: usize = 10_000;
const USUAL: [Measure; 3] = [Measure::WasteGpuHours, Measure::AllocatedGpuHours, Measure::MeasuredGpuHours];

impl Query {
    /// Without conditions, in the default order.
    pub fn new(measures: &[Measure], by: &[By]) -> Query {
        Query { measures: measures.to_vec(), by: by.to_vec(), ..Query::default() }
    }

    fn is_job_table(&self) -> bool {
        self.measures.is_empty() && self.by == [By::Job] && !self.is_of_causes()
    }

    fn asked(&self) -> &[Measure] {
        match self.measures[..] {
            [] if self.is_of_causes() => &[Measure::WaitingGpuHours],
            [] => &USUAL,
            _ => &self.measures,
        }
    }

    pub(super) fn dimensions(&self) -> impl Iterator<Item = By> {
        self.by.iter().copied().chain(self.conditions.iter().filter_map(Condition::dimension))
    }

    /// Whether it divides or selects by [`By::WaitCause`].
    pub(crate) fn is_of_causes(&self) -> bool {
        self.dimensions().any(|by| by == By::WaitCause)
    }

    /// Whether it has a meaning, which takes no data to tell.
    pub fn check(&self) -> Result<(), Error> {
        let mut keys: Vec<&str> =
            self.by.iter().map(|by| by.key()).chain(self.asked().iter().map(|own| own.key())).collect();
        if let Some(twice) = (1..keys.len()).find(|&index| keys[..index].contains(&keys[index])) {
            return Err(Error(format!("{} is asked for twice; name it once", keys[twice])));
        }
        if let Some(other) = self.asked().iter().find(|&&own| own != Measure::WaitingGpuHours && self.is_of_causes()) {
            let key = other.key();
            return Err(Error(format!(
                "{key} has no wait_cause; the nearest measure by wait_cause is waiting_gpu_hours"
            )));
        }
        if let Some(by) = self.dimensions().find(|by| by.is_of_gpu_time())
            && let Some(measure) = self.asked().iter().find(|measure| measure.is_of_whole_jobs())
        {
            let nearest = match measure.unit() {
                Unit::Money => Measure::GpuCost,
                Unit::Ratio => Measure::GpuUtilization,
                _ => Measure::AllocatedGpuHours,
            };
            let (key, by, nearest) = (measure.key(), by.key(), nearest.key());
            return Err(Error(format!(
                "{key} is of whole jobs, and only GPU time has a {by}; the nearest measure by {by} is {nearest}"
            )));
        }
        if self.is_job_table() {
            keys = JobColumn::ALL.iter().map(|column| column.key()).chain([By::Job.key()]).collect();
        }
        self.sort.iter().try_for_each(|key| find(key, "a column of this answer", &keys, |key| key).map(drop))
    }

    fn sorts_by(&self, key: &'static str) -> bool {
        self.sort.as_deref().is_some_and(|sort| find(sort, "", &[key], |key| key).is_ok())
    }
}

impl Measure {
    /// Whether it rests on the records or the waits of jobs, which have no class.
    pub(super) fn is_of_whole_jobs(self) -> bool {
        match self.rule(None, true) {
            Rule::Base(base) => !matches!(base.facts, Facts::Ledger | Facts::Samples),
            Rule::Derived(inputs, _) => inputs.iter().any(|input| input.is_of_whole_jobs()),
        }
    }

    pub(crate) fn heading(self, scope: &Scope, title: &str) -> String {
        if self.unit() == Unit::Money { scope.settings().pricing.title(title) } else { title.to_owned() }
    }
}

impl TableBuilder<'_, Row> {
    /// A measure under its own key and title.
    pub(crate) fn measure(&mut self, scope: &Scope, measure: Measure) -> &mut Self {
        self.figure(measure.key(), &measure.heading(scope, measure.title()), measure.unit(), measure)
    }

    /// A measure under the key and title that a released table gives it.
    pub(crate) fn figure(&mut self, key: &str, title: &str, unit: Unit, measure: Measure) -> &mut Self {
        self.origins(Row::origin).column(key, title, unit, |row| row.get(measure)).summing(measure)
    }

    /// The first dimension, for a reader. A click opens its page, or selects it.
    pub(crate) fn named(&mut self, scope: &Scope, key: &str, title: &str) -> &mut Self {
        self.column(key, title, Unit::Text, |row| row.value().name(scope)).link(Row::link).origins(Row::origin)
    }
}

/// Answers a query over what a scope selects.
pub fn run(scope: &Scope, query: &Query) -> Result<Answer, Error> {
    run_grouped(scope, query).map(|(answer, _)| answer)
}

/// The rows of an answer in their order: all of them, unless the first make its chart too. The job table has none.
#[derive(Default)]
pub(crate) struct Grouping {
    pub rows: Vec<Row>,
    /// In the order of the rows' values.
    pub by: Vec<By>,
}

/// The same with its rows, so that a chart needs no pass of its own.
pub(crate) fn run_grouped(scope: &Scope, query: &Query) -> Result<(Answer, Grouping), Error> {
    query.check()?;
    super::causes::check_size(scope, query)?;
    for by in query.by.iter().copied().chain(query.conditions.iter().filter_map(Condition::dimension)) {
        By::parse_among(by.key(), &scope.org_dimensions())?;
    }
    let scope = scope.narrowed(&query.conditions);
    let measures = if query.is_job_table() {
        &[Measure::AllocatedGpuHours, Measure::WasteGpuHours, Measure::WasteCost]
    } else {
        query.asked()
    };
    let total = scope.total(measures);
    let (mut table, grouping) = if query.is_job_table() {
        (job_table(&scope, query), Grouping::default())
    } else {
        grouped(&scope, query, &total)
    };
    table.name = "query".to_owned();
    if query.is_of_causes() {
        table.notes.extend(super::causes::notes(&scope));
    }
    Ok((Answer { table, totals: measures.iter().map(|&measure| (measure, total.get(measure))).collect() }, grouping))
}

fn job_table(scope: &Scope, query: &Query) -> Table {
    let usual = if query.sort.is_some() { JobColumn::Id } else { JobColumn::usual_order(scope) };
    let sort = JobColumn::ALL.iter().copied().find(|column| query.sorts_by(column.key())).unwrap_or(usual);
    let columns = JobColumn::ALL.iter().map(|column| column.key().to_owned()).collect();
    let list = JobQuery {
        sort: sort.key().to_owned(),
        is_descending: sort.unit().is_numeric(),
        columns,
        ..JobQuery::default()
    };
    JobList::new(scope, &list).rows(scope, 0, query.top.unwrap_or(usize::MAX))
}

fn grouped(scope: &Scope, query: &Query, total: &Row) -> (Table, Grouping) {
    let measures = query.asked();
    let leads = |by: By| if query.sort.is_some() { query.sorts_by(by.key()) } else { by.is_of_time() };
    // The dimensions that order the rows are the first to divide them.
    let (mut order, others): (Vec<usize>, Vec<usize>) = (0..query.by.len()).partition(|&index| leads(query.by[index]));
    let leading = order.len();
    order.extend(others);
    let question = order.iter().fold(scope.ask(), |question, &index| question.and(query.by[index]));
    let rank = measures.iter().find(|own| query.sorts_by(own.key())).unwrap_or(&measures[0]);
    let mut rows = match leading {
        _ if query.by.is_empty() => vec![total.clone()],
        // A chart of one such dimension, too, takes only the first rows.
        0 if let (Some(top), [by]) = (query.top, &query.by[..])
            && !by.is_ordered() =>
        {
            question.ranked(std::slice::from_ref(rank)).first(top.max(1)).rows(measures)
        }
        0 => question.ranked(std::slice::from_ref(rank)).rows(measures),
        _ => question.rows(measures),
    };
    if (1..order.len()).contains(&leading) {
        let is_tied = |a: &Row, b: &Row| (0..leading).all(|split| a.value_in(split) == b.value_in(split));
        rows.chunk_by_mut(is_tied).for_each(|tied| super::rank_by(tied, |row| row.get(*rank).unwrap_or(f64::NAN)));
    }
    let row_count = rows.first().map_or(0, Row::group_count).max(rows.len());
    let shown = &rows[..query.top.map_or(row_count, |top| top.min(row_count))];
    let mut table = Table::of("", "", shown);
    // Nobody clicks through more, and a download of a million rows should not pay for links.
    let is_linked = shown.len() <= MOST_LINKED_ROWS;
    table.origins(|row| is_linked.then(|| row.origin()).flatten());
    for (index, by) in query.by.iter().enumerate() {
        let split = order.iter().take_while(|&&own| own != index).count();
        let unit = if matches!(by, By::Gpus | By::Year | By::HourOfDay) { Unit::Ordinal } else { Unit::Text };
        table.column(by.key(), by.title(), unit, |row| row.value_in(split).cell(scope));
        if is_linked {
            table.leading(|row, _| row.value_in(split).page(Some(*by)));
        }
    }
    measures.iter().for_each(|&measure| _ = table.measure(scope, measure));
    let table = Table { row_count, ..table.done() };
    (table, Grouping { rows, by: order.iter().map(|&index| query.by[index]).collect() })
}

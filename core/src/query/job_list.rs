//! All selected jobs, searched and sorted, served a screenful at a time.

use super::job_columns::{Source, job_table};
use super::job_search::Search;
use super::{JobColumn, Measure, Row, Scope, Split};
use crate::contract::{Action, Cell, JobQuery, Page, Table, Unit};
use crate::groups::Groups;
use crate::model::{IdKind, JobRef, Map, Name, PAGE_ROWS, apart, in_stretches};

/// A job, with a key that orders like its value in the sorted column.
#[derive(Clone, Copy)]
struct Entry {
    key: u32,
    place: JobRef,
}

/// Zero is "unknown".
#[inline]
fn number_key(value: f64, unit: Unit) -> u32 {
    match unit {
        _ if value.is_nan() || value < 0.0 => 0,
        Unit::Amount | Unit::Ratio | Unit::Money | Unit::Mib => (value as f32 + 0.0).to_bits() + 1,
        _ => (value as u32).saturating_add(1),
    }
}

/// The selected jobs in the order that a [`JobQuery`] asks for.
pub struct JobList {
    entries: Vec<Entry>,
    /// Only this part of `entries` is in its final order. Sorting a million rows to show forty would be slow.
    sorted: std::ops::Range<usize>,
    /// The tasks of each collapsed array, by the task that stands for it.
    arrays: Map<JobRef, Vec<JobRef>>,
    columns: Vec<JobColumn>,
}

impl JobList {
    /// Searches and sorts the jobs of a scope.
    pub fn new(scope: &Scope, query: &JobQuery) -> JobList {
        let jobs = scope.jobs();
        let search = Search::new(scope, &query.search);
        let (mut entries, mut arrays) =
            (Vec::with_capacity(scope.selected.len()), Groups::<(Name, u32), Vec<JobRef>>::default());
        in_stretches(&scope.selected, |places| {
            for &place in places {
                if search.as_ref().is_some_and(|search| !search.matches(&jobs.get(place))) {
                    continue;
                }
                if query.collapses_arrays && matches!(jobs.get(place).id_kind, IdKind::Task | IdKind::Range) {
                    let tasks = arrays.entry((jobs.get(place).cluster, jobs.get(place).id_number));
                    tasks.push(place);
                    if tasks.len() > 1 {
                        continue;
                    }
                }
                entries.push(Entry { key: 1, place });
            }
        });
        let arrays =
            arrays.list.into_iter().filter(|array| array.1.len() > 1).map(|array| (array.1[0], array.1)).collect();
        let mut list = JobList {
            entries,
            sorted: 0..0,
            arrays,
            columns: query.columns.iter().filter_map(|key| JobColumn::named(key)).collect(),
        };
        if let Some(column) = JobColumn::named(&query.sort) {
            list.set_keys(scope, column);
        }
        // Unknown values go last either way.
        list.entries
            .iter_mut()
            .for_each(|entry| entry.key = if query.is_descending { !entry.key } else { entry.key.wrapping_sub(1) });
        list
    }

    /// How many rows it has.
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    fn set_keys(&mut self, scope: &Scope, column: JobColumn) {
        let (mut places, mut numbers) = (Vec::new(), [0.0; PAGE_ROWS]);
        for entries in self.entries.chunks_mut(PAGE_ROWS) {
            apart(|| {
                places.clear();
                places.extend(entries.iter().map(|entry| entry.place));
                column.numbers(scope, &places, &mut numbers);
                let unit = column.unit();
                entries.iter_mut().zip(&numbers).for_each(|(entry, &number)| entry.key = number_key(number, unit));
            });
        }
        if let Source::Name(_) = column.source() {
            let mut ranks = vec![0; scope.names().bound()];
            self.entries.iter().for_each(|entry| ranks[entry.key as usize - 1] = 1);
            let mut used: Vec<Name> =
                (1..ranks.len()).filter(|&index| ranks[index] == 1).map(|index| Name(index as u32)).collect();
            used.sort_unstable_by_key(|&name| scope.text(name));
            ranks[0] = 0;
            used.iter().zip(1..).for_each(|(name, rank)| ranks[name.index()] = rank);
            self.entries.iter_mut().for_each(|entry| entry.key = ranks[entry.key as usize - 1]);
        }
        let Some(measure) = column.of_several() else { return };
        let firsts: Vec<JobRef> = self.arrays.keys().copied().collect();
        for (first, row) in self.of_arrays(scope, column, measure, &firsts) {
            let index = self.entries.partition_point(|entry| entry.place < first);
            self.entries[index].key = number_key(row.get(measure).unwrap_or(f64::NAN), column.unit());
        }
    }

    /// A column's figure for each of some arrays, by the task that stands for it.
    fn of_arrays(&self, scope: &Scope, column: JobColumn, measure: Measure, firsts: &[JobRef]) -> Vec<(JobRef, Row)> {
        let tasks =
            firsts.iter().zip(0..).flat_map(|(first, index)| self.arrays[first].iter().map(move |&task| (task, index)));
        let array_of: Map<JobRef, u32> = tasks.collect();
        let mut tasks: Vec<JobRef> = array_of.keys().copied().collect();
        tasks.sort_unstable();
        let whole = Scope::everything(scope.workspace);
        let scope = if let Source::Ledger(_) = column.source() { scope } else { &whole };
        let rows = scope.by(Split::Band(&|task| array_of.get(&task).copied())).among(&tasks).rows(&[measure]);
        rows.into_iter().filter_map(|row| Some((firsts[row.value().index()?], row))).collect()
    }

    /// Some of its rows, as a table whose `row_count` is that of all.
    pub fn rows(&mut self, scope: &Scope, offset: usize, count: usize) -> Table {
        let range = offset.min(self.count())..offset.saturating_add(count).min(self.count());
        self.sort_around(range.clone());
        let places: Vec<JobRef> = self.entries[range].iter().map(|entry| entry.place).collect();
        let mut table =
            Table { row_count: self.count(), ..job_table(scope, "jobs", "Jobs", &places, &self.columns).done() };
        let firsts: Vec<JobRef> = places.iter().copied().filter(|place| self.arrays.contains_key(place)).collect();
        for (index, &column) in self.columns.iter().enumerate().filter(|_| !firsts.is_empty()) {
            let figures = column
                .of_several()
                .map(|measure| (measure, Map::from_iter(self.of_arrays(scope, column, measure, &firsts))));
            for (row, tasks) in
                table.rows.iter_mut().zip(&places).filter_map(|(row, place)| Some((row, self.arrays.get(place)?)))
            {
                row.cells[index] = match &figures {
                    Some((measure, rows)) => rows.get(&tasks[0]).and_then(|row| row.get(*measure)).into(),
                    None => shared_cell(scope, column, tasks),
                };
                row.action = Some(Action::Open(Page::Array(tasks[0])));
            }
        }
        table
    }

    fn sort_around(&mut self, range: std::ops::Range<usize>) {
        const MARGIN: usize = 4000;
        let key = |entry: &Entry| u64::from(entry.key) << 32 | u64::from(entry.place);
        if range.is_empty() || (self.sorted.start <= range.start && range.end <= self.sorted.end) {
            return;
        }
        // Someone who reads on, as a download does, gets it all sorted at once.
        let is_reading_on = self.sorted.contains(&range.start) && range.len() > 500;
        self.sorted = if is_reading_on {
            0..self.count()
        } else {
            range.start.saturating_sub(MARGIN)..(range.end + MARGIN).min(self.count())
        };
        self.entries.select_nth_unstable_by_key(self.sorted.end - 1, key);
        self.entries[..self.sorted.end].select_nth_unstable_by_key(self.sorted.start, key);
        self.entries[self.sorted.clone()].sort_unstable_by_key(key);
    }
}

/// The value that all tasks of an array share.
fn shared_cell(scope: &Scope, column: JobColumn, tasks: &[JobRef]) -> Cell {
    let first = column.cell(scope, tasks[0]);
    match column {
        JobColumn::Id => {
            let count: u64 = tasks.iter().map(|&task| scope.jobs().get(task).id().tasks(scope.names()).0).sum();
            format!("{}_* ×{count}", scope.jobs().get(tasks[0]).id_number).into()
        }
        _ if column.unit() == Unit::Time || tasks.iter().all(|&task| column.cell(scope, task) == first) => first,
        _ => "varies".into(),
    }
}

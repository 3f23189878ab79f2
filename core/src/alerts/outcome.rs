//! A rule applied to the data.

use std::collections::BTreeSet;

use super::kinds::Finder;
use super::run::{Run, window};
use super::{Rule, history, running};
use crate::contract::{Action, Cell, Column, Page, Row, SubjectKind, Table, Unit, View, ViewOption};
use crate::format::{count, plural, printable, shorten};
use crate::model::{Job, JobRef, Name, Set};
use crate::query::{AlertFigure, By, Key, Need, Quantity, Value};
use crate::settings::alerts::Audience;
use crate::{Dimension, Scope};

/// One user or namespace that an alert found.
#[derive(Default)]
pub struct Case {
    pub who: String,
    /// In the order of the export.
    pub jobs: Vec<JobRef>,
    pub is_reported: bool,
    /// Past the thresholds for a notice.
    pub is_over: bool,
    /// Held and not used, where the kind is about that. It ranks people across alerts.
    pub unused_gpu_hours: Option<f64>,
    /// Values for the kind's own placeholders.
    pub tags: Vec<(&'static str, String)>,
    /// Those of its jobs that the rule would have cancelled.
    pub to_cancel: Vec<JobRef>,
    /// Whether its notice goes without the rule's Bcc.
    pub has_no_copies: bool,
}

/// What a kind finds: `table` has a row for each of `cases`.
#[derive(Default)]
pub struct Found {
    pub table: Table,
    pub cases: Vec<Case>,
    /// Whether anything was measured. If not, an empty table clears nobody.
    pub has_evidence: bool,
    /// What makes one job worse than another, if the table lists IDs.
    pub loss: Option<Loss>,
    /// By the key of a column that is a sum over a case's jobs, what each adds.
    pub sums: Vec<(String, Summand)>,
    /// A row for each job of the cases, where the kind judges jobs one by one.
    pub job_table: Option<Table>,
    /// A parameter without which it cannot be checked.
    pub unset: Option<String>,
}

pub type Summand = Box<dyn Fn(JobRef, &Job) -> Option<f64>>;

/// An entry of [`Found::sums`].
pub fn summed(key: &str, summand: impl Fn(&Job) -> Option<f64> + 'static) -> (String, Summand) {
    (key.to_owned(), Box::new(move |_, job| summand(job)))
}

pub type Loss = fn(&Job) -> Option<f64>;

/// The column of example IDs. In the released JSON and text they are the first of the export.
pub const ID_COLUMN: &str = "first_job_ids";
/// The column that counts a case's jobs.
const JOBS_COLUMN: &str = "jobs";
const NOTICE_COLUMN: &str = "notice";

/// What a kind adds to a notice.
pub struct Details {
    pub table: Table,
    /// The case's jobs, the worst first.
    pub jobs: Vec<JobRef>,
    pub advice: Option<String>,
}

pub struct Outcome<'a> {
    pub run: Run<'a>,
    pub lacks: Option<Need>,
    pub has_evidence: bool,
    /// A row for each case that is reported.
    pub table: Table,
    pub cases: Vec<Case>,
    pub job_table: Option<Table>,
    unset: Option<String>,
    loss: Option<Loss>,
    sums: Vec<(String, Summand)>,
}

/// Choosing a user must not make them one of the largest users, so they are ranked among everyone.
fn find(run: &Run) -> Found {
    let kind = run.rule.kind;
    let mut found = (Finder::of(kind).find)(run);
    if let Some(everyone) = kind.parameter("num_top_users").and_then(|_| run.without(&[Dimension::User])) {
        let Found { table, cases, .. } = (Finder::of(kind).find)(&everyone);
        let users: Set<&str> = run.pool.iter().map(|&place| run.scope.text(run.scope.jobs().get(place).user)).collect();
        let chosen = table.rows.into_iter().zip(cases).filter(|(_, case)| users.contains(case.who.as_str()));
        (found.table.rows, found.cases) = chosen.unzip();
        found.job_table.take_if(|_| found.cases.is_empty());
    }
    found
}

impl<'a> Outcome<'a> {
    /// Of the rules that are enabled and have to do with this kind of data.
    pub fn all(scope: &Scope<'a>) -> Vec<Outcome<'a>> {
        Outcome::of_rules(scope, |rule| rule.is_on("enabled") && rule.kind.audience.is_in(scope))
    }

    pub fn named(scope: &Scope<'a>, alert: &str) -> Result<Outcome<'a>, String> {
        Outcome::of_rules(scope, |rule| rule.name == alert)
            .pop()
            .ok_or_else(|| format!("There is no alert named {alert}."))
    }

    fn of_rules(scope: &Scope<'a>, is_wanted: impl Fn(&Rule) -> bool) -> Vec<Outcome<'a>> {
        let window = window(scope);
        let in_window = scope.within(window.or(scope.filter.period));
        let undated = if window.is_some() { scope.facets().undated } else { 0 };
        let rules = scope.settings().alerts.iter().filter(|rule| is_wanted(rule));
        rules.map(|rule| Outcome::new(Run::new(&in_window, rule, window), undated)).collect()
    }

    fn new(run: Run<'a>, undated: u64) -> Outcome<'a> {
        let (rule, is_of_jobs) = (run.rule, run.rule.kind.audience == Audience::Users);
        let mut needs = Finder::of(rule.kind).needs.iter().copied().chain(is_of_jobs.then_some(Need::Users));
        let lacks = needs.find(|need| !need.is_met(&run.scope));
        let Found { mut table, cases, has_evidence, loss, sums, job_table, unset } =
            if lacks.is_none() { find(&run) } else { Found::default() };
        (table.name, table.title, table.first_rows) =
            (format!("alert_{}", rule.name.replace('-', "_")), rule.title(), 10);
        let named = |own: Table| Table {
            name: format!("{}_jobs", table.name),
            title: "Their jobs".to_owned(),
            first_rows: 10,
            ..own
        };
        let job_table = job_table.filter(|own| !own.rows.is_empty()).map(named);
        let mut outcome =
            Outcome { run, lacks, has_evidence, table: Table::default(), cases, job_table, unset, loss, sums };

        if !outcome.run.scope.settings().contacts.is_empty() {
            outcome.add_emails(&mut table);
        }
        table.columns.push(Column { key: NOTICE_COLUMN.to_owned(), title: "Notice".to_owned(), unit: Unit::Text });
        let rows = table.rows.drain(..).zip(&outcome.cases).filter(|row| row.1.is_reported).map(|(mut row, case)| {
            row.cells.push(
                if outcome.is_due(case) {
                    outcome.history(case).status().key()
                } else if case.who.is_empty() {
                    "no user"
                } else if case.is_over && outcome.is_held() {
                    "stopped"
                } else if case.is_over {
                    "excluded"
                } else {
                    "not due"
                }
                .into(),
            );
            row.leads().own = Some(Action::Open(Page::Notice { alert: rule.name.clone(), who: case.who.clone() }));
            row
        });
        table.rows = rows.collect();
        table.row_count = table.rows.len();
        let unreported = outcome.due().filter(|case| !case.is_reported).count() as f64;
        if unreported > 0.0 {
            table.notes.push(format!(
                "Due a notice, but below the report's threshold: {}.",
                plural(unreported, rule.kind.audience.noun())
            ));
        }
        if outcome.is_held() {
            table.notes.push(format!("Its drafts are stopped by {}.", rule.text("held_by")));
        }
        if is_of_jobs {
            table.notes.extend(outcome.mismatch().filter(|_| !outcome.run.pool.is_empty()));
            table.notes.extend(outcome.assumptions(undated));
        }
        outcome.table = table;
        outcome
    }

    /// How often each was written to about this alert, and how long ago.
    fn add_emails(&self, table: &mut Table) {
        let columns = [("emails", "Emails"), ("days_since_email", "Days ago")];
        table.columns.extend(columns.map(|(key, title)| Column {
            key: key.to_owned(),
            title: title.to_owned(),
            unit: Unit::Count,
        }));
        for (row, case) in table.rows.iter_mut().zip(&self.cases) {
            let history = self.history(case);
            let days = history.days(Some(self.rule()));
            let ago = history.today.zip(days.last()).map(|(today, &last)| f64::from((today - last).get_days()));
            row.cells.extend([Cell::from(days.len() as f64), ago.into()]);
        }
    }

    fn assumptions(&self, undated: u64) -> Vec<String> {
        let Run { rule, pool, .. } = &self.run;
        let unnamed = |key: &str, noun: &str, name: fn(&Job) -> Name| {
            let is_assumed =
                !["", "*"].contains(&rule.text(key)) && pool.iter().any(|&place| name(&self.run.job(place)).is_none());
            is_assumed.then(|| format!("Jobs whose {noun} was not exported are taken to be in {}.", rule.text(key)))
        };
        let undated = (undated > 0).then(|| format!("Records without a date are left out: {}.", count(undated as f64)));
        [
            unnamed("cluster", "cluster", |job| job.cluster),
            unnamed("partitions", "partition", |job| job.partition),
            undated,
            running::caveat(&self.run.scope).map(str::to_owned),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    pub fn rule(&self) -> &'a Rule {
        self.run.rule
    }

    /// For a reader, to whom the first jobs of the export mean nothing. `scope` is what the alert was applied to.
    pub fn table_to_read(&self, scope: &Scope) -> Table {
        let mut table = self.table.clone();
        if let Some((column, loss)) = table.columns.iter().position(|own| own.key == ID_COLUMN).zip(self.loss) {
            "Worst jobs".clone_into(&mut table.columns[column].title);
            for (row, case) in table.rows.iter_mut().zip(self.reported()) {
                row.cells[column] = self.run.first_ids(&self.run.worst_first(case, loss)).into();
            }
        }
        for (row, case) in table.rows.iter_mut().zip(self.reported()) {
            let link = |(column, cell): (&Column, &Cell)| {
                Some((column.key.clone(), self.link(scope, row, case, column, cell)?))
            };
            row.leads().links = table.columns.iter().zip(&row.cells).filter_map(link).collect();
        }
        table
    }

    fn reported(&self) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(|case| case.is_reported)
    }

    fn link(&self, scope: &Scope, row: &Row, case: &Case, column: &Column, cell: &Cell) -> Option<Action> {
        match (column.key.as_str(), cell) {
            (NOTICE_COLUMN, _) => row.own_action().cloned(),
            ("user", Cell::Text(name)) => Some(SubjectKind::User.open(name)),
            ("namespace", Cell::Text(name)) => Some(SubjectKind::Namespace.open(name)),
            (ID_COLUMN, Cell::Text(ids)) => {
                Some(Action::show(View::Jobs, None, &[(ViewOption::JobSearch, ids.trim_end_matches('+'))]))
            }
            (key, &Cell::Number(number)) if number != 0.0 && (key == JOBS_COLUMN || self.summand(key).is_some()) => {
                let figure =
                    AlertFigure { alert: self.rule().name.clone(), who: case.who.clone(), column: key.to_owned() };
                let origin = scope.origin(&[(Key::By(By::User), Value::term(Dimension::User, &case.who))]);
                let title = format!("{} ({})", column.title, self.table.title);
                Some(origin.open(&title, column.unit, Quantity::Alert(figure)))
            }
            _ => None,
        }
    }

    fn summand(&self, column: &str) -> Option<&Summand> {
        self.sums.iter().find(|(key, _)| key == column).map(|(_, summand)| summand)
    }

    /// What each job adds to one figure. `None` if the alert no longer has it.
    pub fn parts_of(scope: &Scope, figure: &AlertFigure) -> Option<Vec<(JobRef, f64)>> {
        if figure.alert.starts_with(super::reports::PREFIX) {
            return super::reports::parts_of(scope, figure);
        }
        let outcome = Outcome::named(scope, &figure.alert).ok()?;
        let jobs = &outcome.case(&figure.who).ok()?.jobs;
        if figure.column == JOBS_COLUMN {
            return Some(outcome.run.whole_jobs(jobs).into_iter().map(|place| (place, 1.0)).collect());
        }
        let summand = outcome.summand(&figure.column)?;
        Some(jobs.iter().filter_map(|&place| Some((place, summand(place, &outcome.run.job(place))?))).collect())
    }

    pub fn is_due(&self, case: &Case) -> bool {
        let is_excluded = ["excluded_users", "excluded_namespaces"]
            .iter()
            .any(|key| self.rule().list(key).contains(&case.who.as_str()));
        case.is_over && !is_excluded && !self.is_held() && !case.who.is_empty()
    }

    /// Whether its settings have something that may have spared people, and that cannot be followed.
    pub fn is_held(&self) -> bool {
        self.rule().is_set("held_by")
    }

    /// The lines that would cancel the jobs of those who are due.
    pub fn scancel(&self) -> String {
        running::scancel(&self.run.scope, &Vec::from_iter(self.due().flat_map(|case| case.to_cancel.iter().copied())))
    }

    /// A sentence, if the rule names a cluster or a partition that no loaded job has.
    fn mismatch(&self) -> Option<String> {
        let (run, cluster) = (&self.run, Some(self.rule().text("cluster")).filter(|own| !own.is_empty()));
        let mismatch = |dimension: Dimension, mut wanted: Vec<&str>| {
            let names = run.scope.facets().job_names[dimension as usize]
                .iter()
                .flat_map(|&name| run.scope.text(name).split_terminator(','));
            let known: BTreeSet<&str> =
                names.map(|name| if dimension == Dimension::Partition { run.renamed(name) } else { name }).collect();
            wanted.retain(|name| *name != "*" && !known.is_empty() && !known.contains(name));
            let (noun, known) = (dimension.key(), shorten(&Vec::from_iter(known).join(", "), 200));
            (!wanted.is_empty()).then(|| {
                printable(&format!("No job matches the {noun} “{}”. The data has: {known}.", wanted.join("”, “")))
            })
        };
        mismatch(Dimension::Cluster, Vec::from_iter(cluster))
            .or_else(|| mismatch(Dimension::Partition, self.rule().list("partitions")))
    }

    pub fn due(&self) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(|case| self.is_due(case))
    }

    /// Those who are due, and neither paused nor excused.
    pub fn notified(&self) -> impl Iterator<Item = &Case> {
        self.due().filter(|case| self.obstacle(case).is_none() && self.history(case).status() == history::Status::Due)
    }

    pub fn case(&self, who: &str) -> Result<&Case, String> {
        self.cases
            .iter()
            .find(|case| case.who == who)
            .ok_or_else(|| format!("{} has nothing about {who} in this window.", self.table.title))
    }

    /// Why the report has no rows.
    pub fn silence(&self) -> String {
        match self.lacks.map(|need| need.missing(&self.run.scope)) {
            Some(columns) => format!("Not checked: it needs {columns}."),
            None if let Some(key) = &self.unset => format!("Not checked: set its {key}."),
            None if self.run.pool.is_empty() && self.rule().kind.audience == Audience::Users => {
                format!("Not checked. {}", self.mismatch().unwrap_or("No job matches it in this window.".to_owned()))
            }
            None if self.has_evidence => "Nobody is past its thresholds.".to_owned(),
            None => "Not checked: nothing that it covers was measured in this window.".to_owned(),
        }
    }
}

//! The words and the recipients of a notice or a report.

use super::{Case, Outcome, running};
use crate::Dimension;
use crate::contract::Table;
use crate::format::{count, printable};
use crate::model::{Job, JobRef};
use crate::query::describe::describe;
use crate::query::{By, Condition};
use crate::render::text;
use crate::settings::alerts::Audience;
use crate::settings::alerts::placeholders::fill;
use crate::time::DAY;

const TIME_LAYOUT: &str = "%a %d %b %Y, %H:%M";
const PEOPLE: [By; 3] = [By::User, By::Namespace, By::Owner];
/// A condition on one of these may name the work of others.
const WORK: [By; 7] = [By::Job, By::JobName, By::SubmitLine, By::Application, By::Workload, By::Pod, By::Container];

pub struct Draft {
    /// Empty where no address is known.
    pub to: Vec<String>,
    pub cc: Vec<String>,
    pub bcc: Vec<String>,
    pub subject: String,
    pub body: String,
}

impl Draft {
    pub fn notice(outcome: &Outcome, case: &Case) -> Draft {
        let (rule, tags) = (outcome.rule(), outcome.tags(case));
        let subject = printable(&fill(rule.text("email_subject"), &tags));
        Draft {
            to: outcome.recipients(case).unwrap_or_default(),
            cc: outcome.copied(case),
            bcc: if case.has_no_copies { Vec::new() } else { owned(rule.list("user_emails_bcc")) },
            subject,
            body: tidied(fill(&outcome.run.scope.settings().template(rule).replace("\r\n", "\n"), &tags)),
        }
    }

    /// For the administrators. Those in Bcc get it if nobody else is named.
    pub fn report(outcome: &Outcome) -> Draft {
        let to = Some(outcome.rule().list("report_emails")).filter(|to| !to.is_empty());
        let to = owned(to.unwrap_or_else(|| outcome.rule().list("user_emails_bcc")));
        Draft { to, cc: Vec::new(), bcc: Vec::new(), subject: outcome.table.title.clone(), body: outcome.report() }
    }
}

/// A placeholder with nothing to say leaves no gap.
pub fn tidied(mut body: String) -> String {
    while body.contains("\n\n\n") {
        body = body.replace("\n\n\n", "\n\n");
    }
    body.trim().to_owned() + "\n"
}

fn owned(texts: Vec<&str>) -> Vec<String> {
    texts.into_iter().map(str::to_owned).collect()
}

pub fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

impl<'a> Outcome<'a> {
    /// The administrators' report as aligned plain text.
    pub fn report(&self) -> String {
        let mut report = format!("{}\n\n", self.table.title);
        if self.table.rows.is_empty() {
            report.extend([&self.silence()].into_iter().chain(&self.table.notes).map(|line| printable(line) + "\n"));
        } else {
            report += &text::table(&self.table);
        }
        report.extend(self.job_table.iter().map(|jobs| format!("\n{}", text::table(&jobs.excerpt(usize::MAX)))));
        let cancel = self.scancel();
        if !cancel.is_empty() {
            report += &format!("\nPast the limit when the export was taken. Check before you cancel:\n{cancel}\n");
        }
        report.truncate(report.trim_end().len());
        report += "\n\n";
        for (label, value) in self.coverage() {
            report += &format!("{label:>10}: {value}\n");
        }
        report
    }

    /// Where and when the report looked.
    pub fn coverage(&self) -> Vec<(&'static str, String)> {
        let (pool, zone) = (&self.run.pool, self.run.scope.zone());
        let mut lines = Vec::new();
        if self.rule().kind.audience == Audience::Users {
            lines.push(("Cluster", self.cluster(pool).unwrap_or("all".to_owned())));
            lines.push(("Partitions", self.partitions()));
        }
        lines.extend(self.run.scope.describe().map(|filter| ("Filter", filter)));
        let time = |instant| format!("{} {}", zone.format(instant, TIME_LAYOUT), zone.name());
        lines.extend(
            self.run.window.into_iter().flat_map(|window| [("Start", time(window.from)), ("End", time(window.to))]),
        );
        lines
    }

    fn names(&self, jobs: &[JobRef], name: impl Fn(&Job) -> &'a str) -> Option<String> {
        let names = jobs.iter().map(|&place| name(&self.run.job(place)));
        let names: std::collections::BTreeSet<&str> = names.filter(|name| !name.is_empty()).collect();
        (!names.is_empty()).then(|| printable(&Vec::from_iter(names).join(", ")))
    }

    fn cluster(&self, jobs: &[JobRef]) -> Option<String> {
        Some(printable(self.rule().text("cluster")))
            .filter(|name| !name.is_empty())
            .or_else(|| self.names(jobs, |job| self.run.scope.text(job.cluster)))
    }

    /// Those that both the rule and the filter let through.
    fn partitions(&self) -> String {
        let (filter, listed) = (&self.run.scope.filter, self.rule().list("partitions"));
        let excluded = self.rule().list("excluded_partitions");
        let mut names = match listed.is_empty() || listed.contains(&"*") {
            true if filter.uses(Dimension::Partition) => {
                filter.values(Dimension::Partition).map(|name| self.run.renamed(name)).collect()
            }
            true if excluded.is_empty() => return "all".to_owned(),
            true => return printable(&format!("all except {}", excluded.join(", "))),
            false => listed,
        };
        let is_renamed = |name: &str| filter.values(Dimension::Partition).any(|own| self.run.renamed(own) == name);
        names
            .retain(|name| (filter.admits(Dimension::Partition, name) || is_renamed(name)) && !excluded.contains(name));
        if names.is_empty() { "none".to_owned() } else { printable(&names.join(", ")) }
    }

    /// What the reader of a notice must know of its table.
    fn caveats(&self, case: &Case) -> Vec<String> {
        let scope = &self.run.scope;
        // Other people's names stay out of a notice, and its own is no news.
        let filter = scope.filter.without(&[Dimension::User, Dimension::Namespace]).describe(scope.zone());
        let is_of = |condition: &Condition, all: &[By]| condition.dimension().is_some_and(|by| all.contains(&by));
        let conditions = scope.added_conditions().iter().filter(|own| !is_of(own, &PEOPLE)).cloned();
        let (naming, plain): (Vec<_>, Vec<_>) = conditions.partition(|own| is_of(own, &WORK));
        let unnamed = naming.iter().filter_map(Condition::dimension).map(|by| format!("{}: only some", by.title()));
        let filter = describe(filter, &plain).into_iter().chain(unnamed).reduce(|all, own| format!("{all}; {own}"));
        let filter = filter.map(|filter| format!("Only part of your work was looked at ({filter})."));
        let renumbered = running::caveat(scope).filter(|_| !case.jobs.is_empty());
        filter.into_iter().chain(renumbered.map(str::to_owned)).collect()
    }

    /// Every placeholder with its value.
    pub fn tags(&self, case: &Case) -> Vec<(&'static str, String)> {
        self.tags_listing(case, usize::MAX)
    }

    /// The same, with so many jobs in the table at most.
    pub fn tags_listing(&self, case: &Case, most: usize) -> Vec<(&'static str, String)> {
        let (run, who) = (&self.run, printable(&case.who));
        let details = (super::kinds::Finder::of(self.rule().kind).details)(run, case);
        let (all, shown) = (details.jobs.len().max(details.table.row_count), details.table.rows.len().min(most));
        let day = |instant: Option<i64>| {
            instant.map_or("an unknown date".to_owned(), |instant| run.scope.zone().format(instant, "%-d %b %Y"))
        };
        let days = run.window.map(|window| count((window.seconds() as f64 / DAY as f64).round().max(1.0)));
        let period = run.window.map_or("the period we looked at".to_owned(), |window| window.label(run.scope.zone()));
        let worst = details.jobs.first().and_then(|&place| running::look_at(&run.scope, place));
        let table = text::table(&Table { row_count: all, notes: self.caveats(case), ..details.table.excerpt(shown) });
        let mut tags = case.tags.clone();
        tags.extend([
            ("GREETING", format!("Hello {},", self.addressee(case))),
            ("NAME", who),
            ("DAYS", days.unwrap_or("few".to_owned())),
            ("PERIOD", period),
            ("START", day(run.window.map(|window| window.from))),
            ("END", day(run.window.map(|window| window.to - 1))),
            ("CLUSTER", self.cluster(&case.jobs).unwrap_or("the cluster".to_owned())),
            ("PARTITIONS", self.names(&case.jobs, |job| run.partition(job)).unwrap_or("all".to_owned())),
            ("NUM-JOBS", count(run.job_count(case))),
            ("JOBS", crate::format::plural(run.job_count(case), "job")),
            ("NUM-JOBS-DISPLAY", count(shown as f64)),
            ("CASE", if all > shown { format!("{shown} of your {all} jobs") } else { "your jobs".to_owned() }),
            ("TABLE", indented(&table)),
            ("JOBSTATS", worst.unwrap_or_default()),
            ("SBATCH", details.advice.unwrap_or_default()),
            ("SCANCEL", running::offer_to_cancel(&run.scope, &case.jobs)),
        ]);
        tags
    }
}

//! The words and the recipients of a notice or a report.

use super::kind::Audience;
use super::{Case, Outcome, running};
use crate::export::{mail::is_address, text};
use crate::format::{count, printable, shell_word};
use crate::model::{Job, JobRef, Name};
use crate::report::Table;
use crate::time::DAY;

const TIME_LAYOUT: &str = "%a %d %b %Y, %H:%M";

pub struct Draft {
    /// Empty where no address is known.
    pub to: Vec<String>,
    pub bcc: Vec<String>,
    pub subject: String,
    pub body: String,
}

impl Draft {
    pub fn notice(outcome: &Outcome, case: &Case) -> Draft {
        let (rule, tags) = (outcome.rule(), outcome.tags(case));
        let mut body = fill(&rule.text("email_template").replace("\r\n", "\n"), &tags);
        // A placeholder with nothing to say leaves no gap.
        while body.contains("\n\n\n") {
            body = body.replace("\n\n\n", "\n\n");
        }
        let subject = printable(&fill(rule.text("email_subject"), &tags));
        Draft {
            to: outcome.addresses(case),
            bcc: owned(rule.list("user_emails_bcc")),
            subject,
            body: body.trim().to_owned() + "\n",
        }
    }

    /// For the administrators. Those in Bcc get it if nobody else is named.
    pub fn report(outcome: &Outcome) -> Draft {
        let to = Some(outcome.rule().list("report_emails")).filter(|to| !to.is_empty());
        let to = owned(to.unwrap_or_else(|| outcome.rule().list("user_emails_bcc")));
        Draft { to, bcc: Vec::new(), subject: outcome.table.title.clone(), body: outcome.report() }
    }
}

fn owned(texts: Vec<&str>) -> Vec<String> {
    texts.into_iter().map(str::to_owned).collect()
}

/// One pass, so that a name which looks like a placeholder stays a name. Unknown ones stay as they are.
fn fill(template: &str, tags: &[(&str, String)]) -> String {
    let mut parts = template.split('<');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let known =
            part.split_once('>').and_then(|(name, rest)| Some([&tags.iter().find(|tag| tag.0 == name)?.1, rest]));
        text.extend(known.unwrap_or(["<", part]));
    }
    text
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

impl Outcome<'_> {
    /// The administrators' report as aligned plain text.
    pub fn report(&self) -> String {
        let mut report = format!("{}\n\n", self.table.title);
        if self.table.rows.is_empty() {
            report.extend([&self.silence()].into_iter().chain(&self.table.notes).map(|line| printable(line) + "\n"));
        } else {
            report += &text::table(&self.table);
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
            let partitions =
                Some(self.rule().list("partitions").join(", ")).filter(|list| !["", "*"].contains(&list.as_str()));
            lines.push(("Cluster", self.cluster(pool).unwrap_or("all".to_owned())));
            lines.push(("Partitions", printable(partitions.as_deref().unwrap_or("all"))));
        }
        let time = |instant| format!("{} {}", zone.format(instant, TIME_LAYOUT), zone.name());
        lines.extend(
            self.run.window.into_iter().flat_map(|window| [("Start", time(window.from)), ("End", time(window.to))]),
        );
        lines
    }

    fn names(&self, jobs: &[JobRef], name: fn(&Job) -> Name) -> Option<String> {
        let names = jobs.iter().map(|&place| self.run.scope.text(name(&self.run.job(place))));
        let names: std::collections::BTreeSet<&str> = names.filter(|name| !name.is_empty()).collect();
        (!names.is_empty()).then(|| printable(&Vec::from_iter(names).join(", ")))
    }

    fn cluster(&self, jobs: &[JobRef]) -> Option<String> {
        Some(printable(self.rule().text("cluster")))
            .filter(|name| !name.is_empty())
            .or_else(|| self.names(jobs, |job| job.cluster))
    }

    fn addresses(&self, case: &Case) -> Vec<String> {
        let domain = self.run.scope.settings().mail_domain.trim_start_matches('@');
        let mut addresses = match self.rule().kind.audience {
            Audience::Users if case.who.contains('@') => vec![case.who.clone()],
            Audience::Users => vec![format!("{}@{domain}", case.who)],
            // A namespace is no mailbox, so its address is never guessed.
            Audience::Namespaces => {
                let pairs = self.rule().list("namespace_emails").into_iter().filter_map(|pair| pair.split_once('='));
                pairs.filter(|pair| pair.0.trim() == case.who).map(|pair| pair.1.trim().to_owned()).collect()
            }
        };
        addresses.retain(|address| is_address(address));
        addresses
    }

    /// Every placeholder with its value.
    pub fn tags(&self, case: &Case) -> Vec<(&'static str, String)> {
        let (run, who) = (&self.run, printable(&case.who));
        let details = (self.rule().kind.details)(run, case);
        let (all, shown) = (details.jobs.len().max(details.table.row_count), details.table.rows.len());
        let day = |instant: Option<i64>| {
            instant.map_or("an unknown date".to_owned(), |instant| run.scope.zone().format(instant, "%-d %b %Y"))
        };
        let days = run.window.map(|window| count((window.seconds() as f64 / DAY as f64).round().max(1.0)));
        let period = run.window.map_or("the period we looked at".to_owned(), |window| window.label(run.scope.zone()));
        let worst = details.jobs.first().map(|&place| shell_word(&run.id(place)));
        let cancel = running::scancel(&run.scope, &running::at_zero(&run.scope, &case.jobs));
        let table = text::table(&Table { row_count: all, ..details.table.excerpt(shown) });
        let mut tags = case.tags.clone();
        tags.extend([
            ("GREETING", format!("Hello {who},")),
            ("NAME", who),
            ("DAYS", days.unwrap_or("few".to_owned())),
            ("PERIOD", period),
            ("START", day(run.window.map(|window| window.from))),
            ("END", day(run.window.map(|window| window.to - 1))),
            ("CLUSTER", self.cluster(&case.jobs).unwrap_or("the cluster".to_owned())),
            ("PARTITIONS", self.names(&case.jobs, |job| job.partition).unwrap_or("all".to_owned())),
            ("NUM-JOBS", count(run.job_count(case))),
            ("JOBS", crate::format::plural(run.job_count(case), "job")),
            ("NUM-JOBS-DISPLAY", count(shown as f64)),
            ("CASE", if all > shown { format!("{shown} of your {all} jobs") } else { "your jobs".to_owned() }),
            ("TABLE", indented(&table)),
            ("JOBSTATS", worst.map(|id| format!("    $ jobstats {id}")).unwrap_or_default()),
            ("SBATCH", details.advice.unwrap_or_default()),
            (
                "SCANCEL",
                if cancel.is_empty() {
                    cancel
                } else {
                    format!("To end the jobs that were still running with no GPU in use:\n\n{}", indented(&cancel))
                },
            ),
        ]);
        tags
    }
}

#[cfg(test)]
mod tests {
    use super::fill;

    #[test]
    fn values_are_not_read_as_placeholders() {
        let tags = [("A", "<B>".to_owned()), ("B", "b".to_owned())];
        assert_eq!(fill("<A> <<B>> 1 < 2 <C>", &tags), "<B> <b> 1 < 2 <C>");
    }
}

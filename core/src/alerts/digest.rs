//! One message to a person about all that the alerts found.

use super::draft::{Draft, tidied};
use super::people::Person;
use super::{Case, Outcome, request, running};
use crate::format::{amount, count, printable};
use crate::query::Measure::AllocatedGpuHours;
use crate::settings::alerts::Audience;
use crate::settings::alerts::placeholders::fill;
use crate::sorting::Order;

const JOBS_LISTED: usize = 5;

impl Draft {
    /// The error says why nothing may be drafted.
    pub fn digest(person: &Person) -> Result<Draft, String> {
        let matters: Vec<&(&Outcome, &Case)> = person.drafted().collect();
        let Some(&&(first, case)) = matters.first() else {
            return Err(person.matters[0].0.obstacle(person.matters[0].1).unwrap_or_default());
        };
        let tags: Vec<_> = matters.iter().map(|(outcome, case)| outcome.tags_listing(case, JOBS_LISTED)).collect();
        let tag = |matter: usize, name: &str| fill(&format!("<{name}>"), &tags[matter]);
        let mut parts = vec![tag(0, "GREETING"), opening(person, matters.len(), &tag(0, "PERIOD"))];
        for (index, (outcome, _)) in matters.iter().enumerate() {
            let kind = outcome.rule().kind;
            parts.extend((matters.len() > 1).then(|| format!("{}. {}", index + 1, kind.title)));
            // A site's own template is a whole letter. Of ours, the finding and its evidence come before any advice.
            let finding = kind.template.trim_start_matches("<GREETING>").split_inclusive("<TABLE>").next();
            let source = if kind.template.contains("<EVIDENCE>") { "\n\nThis comes from <EVIDENCE>." } else { "" };
            parts.push(fill(&format!("{}{source}", finding.unwrap_or_default()), &tags[index]));
        }
        // Two corrected requests could undo each other: fewer cores need more time.
        let advice: Vec<String> = (0..matters.len()).map(|matter| tag(matter, "SBATCH")).collect();
        let in_words = advice.first().filter(|own| !own.is_empty() && !request::is_in(own));
        let advice: Vec<&String> = in_words.into_iter().chain(advice.iter().find(|own| request::is_in(own))).collect();
        parts.extend((!advice.is_empty()).then(|| "What could help".to_owned()));
        parts.extend(advice.into_iter().cloned());
        let mut jobs: Vec<_> = matters.iter().flat_map(|(_, case)| case.jobs.iter().copied()).collect();
        jobs.order();
        jobs.dedup();
        parts.push(running::offer_to_cancel(&first.run.scope, &jobs));
        parts.push(
            "If this is expected, or you would like a hand, please reply to this message.\n\nThank you.".to_owned(),
        );

        let mut bcc: Vec<&str> = matters
            .iter()
            .filter(|(_, case)| !case.has_no_copies)
            .flat_map(|(outcome, _)| outcome.rule().list("user_emails_bcc"))
            .collect();
        bcc.order();
        bcc.dedup();
        let subject = match (matters.len(), person.audience()) {
            (1, _) => fill(first.rule().kind.subject, &tags[0]),
            (_, Audience::Users) => format!("Your jobs on {}", tag(0, "CLUSTER")),
            (_, Audience::Namespaces) => format!("GPUs in the namespace {}", tag(0, "NAME")),
        };
        Ok(Draft {
            to: first.recipients(case).unwrap_or_default(),
            cc: first.copied(case),
            bcc: bcc.into_iter().map(str::to_owned).collect(),
            subject: printable(&subject),
            body: tidied(parts.join("\n\n")),
        })
    }
}

fn opening(person: &Person, matters: usize, period: &str) -> String {
    let things = if matters == 1 { "one thing".to_owned() } else { format!("{} things", count(matters as f64)) };
    let mut lines = vec![format!("We looked at {period}, and found {things} that may be worth a few minutes.")];
    let held = person.totals.as_ref().and_then(|row| row.get(AllocatedGpuHours));
    if let Some((wasted, held)) = person.waste().filter(|&hours| hours > 0.0).zip(held) {
        let holders = if person.audience() == Audience::Users { "your jobs" } else { "its pods" };
        lines.push(format!(
            "Of the {} GPU-hours that {holders} held within that time, {} did no work.",
            amount(held),
            amount(wasted)
        ));
    }
    lines.extend(person.contacted.last().map(|day| format!("We last wrote on {}.", day.strftime("%-d %b %Y"))));
    lines.join("\n")
}

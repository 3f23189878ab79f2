//! One message to a person about all that the alerts found.

use super::draft::{Draft, tidied};
use super::people::Person;
use super::run::early_end;
use super::{Case, Outcome, request, running};
use crate::Dimension;
use crate::format::{amount, count, printable};
use crate::model::{JobRef, Set};
use crate::query::Measure::AllocatedGpuHours;
use crate::settings::alerts::placeholders::fill;
use crate::settings::alerts::{Audience, KindId};
use crate::sorting::Order;

const JOBS_LISTED: usize = 5;

impl Draft {
    /// The error says why nothing may be drafted.
    pub fn digest(person: &Person) -> Result<Draft, String> {
        let matters = without_repeats(person.drafted().collect());
        let Some(&&(first, case)) = matters.first() else {
            return Err(person.matters[0].0.obstacle(person.matters[0].1).unwrap_or_default());
        };
        let tags: Vec<_> = matters.iter().map(|(outcome, case)| outcome.tags_listing(case, JOBS_LISTED)).collect();
        let tag = |matter: usize, name: &str| fill(&format!("<{name}>"), &tags[matter]);
        let mut parts = vec![tag(0, "GREETING"), opening(person, &matters, &tag(0, "PERIOD"))];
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
        let causes = |(outcome, _): &Matter| {
            outcome.rule().kind.template.split("\n\n").find(|own| own.starts_with("Common causes"))
        };
        let unadvised = matters.iter().zip(&advice).filter(|(_, own)| own.is_empty()).map(|(matter, _)| matter);
        let in_words = Some(&*advice[0]).filter(|own| !own.is_empty() && !request::is_in(own));
        let in_words = in_words.or_else(|| unadvised.filter_map(causes).next());
        let corrected = advice.iter().map(String::as_str).find(|own| request::is_in(own));
        let advice: Vec<&str> = in_words.into_iter().chain(corrected).collect();
        parts.extend((!advice.is_empty()).then(|| "What could help".to_owned()));
        parts.extend(advice.into_iter().map(str::to_owned));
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

type Matter<'a> = &'a (&'a Outcome<'a>, &'a Case);

fn kind((outcome, _): &Matter) -> KindId {
    outcome.rule().kind.id
}

/// Where all the jobs that wasted anything had GPUs at 0% throughout, one section says it.
fn without_repeats(mut matters: Vec<Matter>) -> Vec<Matter> {
    let of_zeros = matters.iter().filter(|own| kind(own) == KindId::ZeroGpu);
    let told: Set<JobRef> = of_zeros.flat_map(|(_, case)| case.jobs.iter().copied()).collect();
    matters.retain(|own| kind(own) != KindId::Wasted || !own.1.jobs.iter().all(|job| told.contains(job)));
    matters
}

fn opening(person: &Person, matters: &[Matter], period: &str) -> String {
    let scope = &matters[0].0.run.scope;
    let things = match matters.len() {
        1 => "one thing".to_owned(),
        more => format!("{} things", count(more as f64)),
    };
    let mut lines = vec![format!("We looked at {period}, and found {things} that may be worth a few minutes.")];
    lines.extend(early_end(scope, matters[0].0.run.window).map(|day| format!("Our records end on {day}.")));
    // The figure would puzzle a reader who is then shown none of the jobs behind it.
    let is_of_waste = |own: &Matter| {
        matches!(kind(own), KindId::ZeroGpu | KindId::Wasted | KindId::IdleNamespaces | KindId::CancelZeroGpu)
    };
    let wasted = person.waste().filter(|&hours| hours > 0.0 && matters.iter().any(is_of_waste));
    if let Some((wasted, held)) = wasted.zip(person.totals.as_ref().and_then(|row| row.get(AllocatedGpuHours))) {
        let is_whole = scope.is_only_by(&[Dimension::User, Dimension::Namespace]);
        let holders = match (person.audience(), is_whole) {
            (Audience::Users, true) => "your jobs",
            (Audience::Users, false) => "the jobs that we looked at",
            (Audience::Namespaces, true) => "its pods",
            (Audience::Namespaces, false) => "the pods that we looked at",
        };
        lines.push(format!(
            "Of the {} GPU-hours that {holders} held within that time, {} did no work.",
            amount(held),
            amount(wasted)
        ));
    }
    lines.extend(person.contacted.last().map(|day| format!("We last wrote on {}.", day.strftime("%-d %b %Y"))));
    lines.join("\n")
}

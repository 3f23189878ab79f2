//! What the views say alike of the causes of waiting, and when they work them out.

use super::Builder;
use super::charts::{Shade, known};
use crate::contract::{Action, Block, Button, Ink, Purpose, Table, Unit, ViewOption};
use crate::engine::waits::{Basis, Cause, Effort, Unfinished};
use crate::format::{amount, capitalize, duration, percent, plural};
use crate::model::JobRef;
use crate::query::Measure::*;
use crate::query::job_wait::{self, JobWait};
use crate::query::{By, Key, Row, Scope, Value, inventory};

/// Up to so many records, the work is too quick to ask about.
const FEW_RECORDS: usize = 20_000;
/// About a quarter of a second.
const SLICES_IN_A_SCREEN: usize = 30;

pub fn shade(cause: Cause) -> Shade {
    let (label, ink) = match cause {
        Cause::NotEligible => ("Not eligible", Ink::Unallocated),
        Cause::OwnerLimit | Cause::InferredLimit => ("Owner's limit", Ink::Nth(2)),
        Cause::PoolFull => ("Pool full", Ink::Nth(6)),
        Cause::Stranded => ("Stranded", Ink::Nth(7)),
        Cause::BehindOthers => ("Behind others", Ink::Nth(4)),
        Cause::Unexplained => ("Unexplained", Ink::Unmeasured),
    };
    Shade { label, ink }
}

/// Goes on from "it waited because".
fn meaning(cause: Cause) -> &'static str {
    match cause {
        Cause::NotEligible => "it was held, or waited for another job or for its begin time",
        Cause::OwnerLimit | Cause::InferredLimit => "its user, account or QOS was at a limit",
        Cause::PoolFull => "too few GPUs were free",
        Cause::Stranded => "the free GPUs were scattered, or on nodes whose cores or memory were taken",
        Cause::BehindOthers => "an earlier job was waiting for more than was free",
        Cause::Unexplained => "it had room, and the data does not say why it did not start",
    }
}

pub fn glossary(causes: impl Iterator<Item = Cause>) -> String {
    causes.map(|cause| format!("{}: {}.", shade(cause).label, meaning(cause))).collect::<Vec<_>>().join(" ")
}

/// `24 GPUs by sinfo`
pub fn counted(gpus: f64, basis: Basis) -> String {
    match basis {
        Basis::Peaks => format!("{}, inferred from its peaks", plural(gpus, "GPU")),
        Basis::Settings => format!("{} by the settings", plural(gpus, "GPU")),
        _ => format!("{} by {}", plural(gpus, "GPU"), basis.key()),
    }
}

impl Builder<'_> {
    /// Does work that rests on the causes. With many jobs it waits to be asked, and the screen gets a part at a time.
    pub fn with_causes<T>(&mut self, work: impl FnOnce(&mut Effort) -> Result<T, Unfinished>) -> Option<T> {
        let (records, is_asked) =
            (inventory::records(self.scope), self.option(ViewOption::ExplainWaits) == Some("true"));
        let is_wanted = is_asked || records <= FEW_RECORDS;
        let mut effort = match self.purpose {
            Purpose::Screen if records > FEW_RECORDS => Effort::of(if is_asked { SLICES_IN_A_SCREEN } else { 0 }),
            Purpose::Screen | Purpose::Report if is_wanted => Effort::any(),
            _ => return None,
        };
        let outcome =
            if is_wanted || self.scope.workspace.knows_causes() { work(&mut effort) } else { Err(Unfinished(0.0)) };
        let ask = |is_wanted: bool| Action::Choose(vec![ViewOption::ExplainWaits.set(is_wanted.to_string())]);
        match outcome {
            Ok(done) => return Some(done),
            Err(Unfinished(share)) if is_asked => {
                self.in_progress(share);
                self.text(format!("Working out why jobs waited: {:.0}%.", (share * 100.0).floor()));
                self.buttons([Button::new("Cancel", ask(false))]);
            }
            Err(_) => {
                self.text(format!(
                    "To tell why jobs waited takes a pass through the history of all {}, which may last some seconds.",
                    plural(records as f64, "record")
                ));
                self.buttons([Button::primary("Work it out", ask(true))]);
            }
        }
        None
    }
}

/// A job's wait: a sentence, a bar, and who held its pool.
pub fn of_job(page: &mut Builder, place: JobRef) {
    let scope = page.scope;
    if !job_wait::has_wait(scope, place) {
        return;
    }
    page.section("wait", "Why it waited");
    let Some(wait) = page.with_causes(|effort| job_wait::of(scope, place, effort)).flatten() else { return };
    page.text(sentence(&wait));
    let mut parts = Vec::new();
    for (cause, seconds, row) in &wait.causes {
        let Shade { label, ink } = shade(*cause);
        parts.extend(known(label, row.get(WaitingGpuHours), amount, duration(*seconds)).map(|own| (ink, own)));
        let pins = [(Key::By(By::Job), Value::Job(place)), (Key::By(By::WaitCause), row.value_in(1).clone())];
        let origin = Scope::everything(scope.workspace).origin(&pins);
        page.link_figure(label, origin.open("GPU-hours waited", Unit::Amount, WaitingGpuHours));
    }
    page.add(Block::Split(parts));
    page.text(format!(
        "In GPU-hours waited for, and as time. {}",
        glossary(wait.causes.iter().map(|(cause, ..)| *cause))
    ));
    let gpus = wait.gpus.map(|(gpus, basis)| format!(" Its pool had {}.", counted(gpus, basis))).unwrap_or_default();
    let name = |row: &Row| if row.is_rest() { "(all others)".to_owned() } else { row.value().name(scope) };
    let mut table = Table::of("pool_holders", &format!("Who held {} meanwhile", wait.pool), &wait.holders);
    table
        .column("who", "Who", Unit::Text, name)
        .link(Row::link)
        .measure(scope, AllocatedGpuHours)
        .measure(scope, WasteGpuHours);
    page.table(
        table
            .note(format!("From when it was eligible: {}.{gpus}", wait.period.label(scope.zone())))
            .first_rows(5)
            .done(),
    );
}

fn sentence(wait: &JobWait) -> String {
    let Some((cause, seconds, _)) = wait.causes.iter().max_by(|a, b| a.1.total_cmp(&b.1)) else { return String::new() };
    let inferred =
        if wait.is_limit_inferred { " The limit is inferred from how its user's jobs took turns." } else { "" };
    let part = match wait.causes.len() {
        1 => "All that time".to_owned(),
        _ => format!("For {} of that ({})", duration(*seconds), percent(seconds / wait.seconds)),
    };
    capitalize(&format!("it waited {}. {part}, {}.{inferred}", duration(wait.seconds), meaning(*cause)))
}

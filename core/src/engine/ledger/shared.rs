//! Telemetry on a shared node that is of one of its jobs, with no telling which.
//!
//! The hours stay with the jobs. Each job without better evidence takes the classes in proportion, marked as in doubt,
//! and a query gives what is marked to a row of its own.

use super::sweep::{DUST, Joiner, Stretch, sweep};
use super::{Class, Doubt, Entry, NO_SPAN};
use crate::engine::Workspace;
use crate::model::Evidence;
use crate::sorting::Order;

/// What is to be matched on one node.
#[derive(Default)]
pub struct SharedNode {
    /// The jobs' time on it that telemetry does not speak for yet.
    pub open: Vec<Entry>,
    /// The spans, as entries of whoever they name.
    pub doubtful: Vec<Entry>,
    /// Whether the spans bear the IDs of jobs, which the export knows by other IDs or not at all.
    pub is_labelled: bool,
}

/// Takes cards from the entries in turn, and tells `took` which and how many.
fn take<'a>(left: impl Iterator<Item = (usize, &'a mut f64)>, mut cards: f64, mut took: impl FnMut(usize, f64)) {
    for (index, own) in left {
        let taken = own.min(cards);
        (*own, cards) = (*own - taken, cards - taken);
        if taken > DUST {
            took(index, taken);
        }
    }
}

impl SharedNode {
    pub fn settle(mut self, workspace: &Workspace, entries: &mut Vec<Entry>) {
        // Busiest first, so that waste is claimed only where it holds under every assignment.
        self.doubtful.order_by_key(|entry| (entry.class, !entry.activity.to_bits()));
        let all = self.open.iter().chain(&self.doubtful);
        let stretches: Vec<Stretch> = all.map(|entry| Stretch { from: entry.from, to: entry.to }).collect();
        let mut out = Joiner::new(entries);
        sweep(&stretches, |Stretch { from, to }, active| {
            let (open, spans) = active.split_at(active.partition_point(|&index| index < self.open.len()));
            let span = |at: usize| &self.doubtful[spans[at] - self.open.len()];
            let mut left: Vec<f64> = (0..spans.len()).map(|at| span(at).cards()).collect();
            let knows_its_own = |index: &usize| {
                self.open[*index].evidence == Evidence::Jobstats || self.open[*index].class == Class::Idle
            };
            let (known, takers): (Vec<usize>, Vec<usize>) = open.iter().copied().partition(knows_its_own);
            for (index, own) in known.into_iter().map(|index| (index, self.open[index])) {
                match own.class {
                    Class::Idle => take(left.iter_mut().enumerate().rev(), own.cards(), |_, _| {}),
                    Class::Low => {
                        // Its own span first, or its low use would be counted again as a neighbour's.
                        let (low, others): (Vec<_>, Vec<_>) =
                            left.iter_mut().enumerate().partition(|(at, _)| span(*at).class == Class::Low);
                        take(low.into_iter().chain(others), own.cards(), |_, _| {});
                    }
                    _ => take(left.iter_mut().enumerate(), own.cards(), |_, _| {}),
                }
                out.add([index as u32, NO_SPAN], own.during(from, to, own.cards()));
            }
            let pool = |index: &usize| {
                let job = workspace.jobs.get(self.open[*index].holder.0);
                (job.cluster, job.partition)
            };
            let doubt = if takers.iter().all(|own| pool(own) == pool(&takers[0])) { Doubt::Job } else { Doubt::Pool };
            let (wanted, mut given) = (takers.iter().map(|&index| self.open[index].cards()).sum::<f64>(), 0.0);
            take(left.iter_mut().enumerate(), wanted, |at, cards| {
                given += cards;
                let Entry { span, activity, class, evidence, .. } = *span(at);
                for (index, own) in takers.iter().map(|&index| (index, self.open[index])) {
                    let part = own.during(from, to, cards * own.cards() / wanted);
                    out.add([index as u32, span], Entry { span, activity, class, evidence, doubt, ..part });
                }
            });
            for (index, own) in takers.iter().map(|&index| (index, self.open[index])) {
                out.add([index as u32, NO_SPAN], own.during(from, to, own.cards() * (1.0 - given / wanted)));
            }
            // What no job in the export has room for is held by the job that it names.
            for (at, &cards) in left.iter().enumerate().filter(|_| self.is_labelled) {
                out.add([spans[at] as u32, NO_SPAN], span(at).during(from, to, cards));
            }
        });
    }
}

//! Which jobs go into a bundle, and which of the sender's conclusions go in place of what stays behind.

use crate::engine::ledger::Doubt;
use crate::fleet::{Party, Span};
use crate::model::{Flags, IdKind, JobId, JobRef, Map, Set, State};
use crate::{Dimension, Scope};

pub struct Excerpt {
    /// In order.
    pub jobs: Vec<JobRef>,
    /// The IDs given to jobs whose own does not tell them apart.
    pub stand_ins: Map<JobRef, String>,
    /// Whether the filter selects some holders of a GPU and not others.
    pub selects_owners: bool,
    /// Whose GPU is whose follows from all the jobs that ever ran on its node. With some of them left out, the recipient
    /// could not work it out again, so the samples are labelled with the holders that the sender found.
    pub states_holders: bool,
    ambiguous_spans: Set<u32>,
}

impl Excerpt {
    pub fn of(scope: &Scope) -> Excerpt {
        let jobs = jobs(scope);
        Excerpt {
            stand_ins: stand_ins(scope, &jobs),
            jobs,
            selects_owners: !scope.is_only_by(&[Dimension::GpuModel, Dimension::Node]),
            states_holders: scope.fleet().rests_on_context
                || scope.filter.period.is_some()
                || !scope.is_only_by(&[Dimension::Node]),
            ambiguous_spans: ambiguous_spans(scope),
        }
    }

    /// Whether the filter selects a span's time, whoever else shares it.
    pub fn selects(&self, scope: &Scope, span: u32) -> bool {
        let members = scope.fleet().parties.members(scope.fleet().spans[span as usize].holder);
        members.iter().any(|&party| scope.selected_parties()[party as usize]) || self.shares(span)
    }

    /// Whether a span is of one of the selected jobs, with no telling which.
    pub fn shares(&self, span: u32) -> bool {
        self.ambiguous_spans.contains(&span)
    }

    pub fn has_job(&self, place: JobRef) -> bool {
        self.jobs.binary_search(&place).is_ok()
    }
}

/// The selected jobs, and those that ended just before the period while their last sample reaches into it. Without
/// its record, that sample would count as the time of an unknown job.
fn jobs(scope: &Scope) -> Vec<JobRef> {
    let (fleet, period) = (scope.fleet(), scope.period());
    let is_selected = |span: &&Span| {
        scope.selected_devices()[span.device as usize] && span.start < period.to * 1000 && span.end > period.from * 1000
    };
    let parties = fleet.spans.iter().filter(is_selected).flat_map(|span| fleet.parties.members(span.holder));
    let holders = parties.filter_map(|&party| match fleet.parties.all[party as usize] {
        Party::Job(place) if scope.selected_parties()[party as usize] => Some(place),
        _ => None,
    });
    let mut jobs: Vec<JobRef> = scope.selected.iter().copied().chain(holders).collect();
    jobs.sort_unstable();
    jobs.dedup();
    jobs
}

fn stand_ins(scope: &Scope, jobs: &[JobRef]) -> Map<JobRef, String> {
    let (mut stand_ins, mut loose) = (Map::default(), Set::<JobId>::default());
    for &place in jobs {
        let job = scope.jobs().get(place);
        // The importer takes a row with a word for its ID, and nothing else of a job, for a note.
        let is_bare = job.user.is_none() && job.state == State::Unknown && !job.submit.or(job.start).is_known();
        let is_repeated = job.flags.has(Flags::LOOSE_ID) && !loose.insert(job.id());
        if job.id_kind == IdKind::Absent || (job.id_kind == IdKind::Text && is_bare) || is_repeated {
            stand_ins.insert(place, format!("{}-row", stand_ins.len() + 1));
        }
    }
    stand_ins
}

/// Such time counts for a cluster and a partition, and for no user or account. All of a node's goes together, as the
/// jobs that know their own use take their pick of it first.
fn ambiguous_spans(scope: &Scope) -> Set<u32> {
    use Dimension::*;
    if !scope.ledger().has_doubt || !scope.is_only_by(&[Cluster, Partition, GpuModel, Node]) {
        return Set::default();
    }
    let fleet = scope.fleet();
    let host = |span: &Span| fleet.devices[span.device as usize].host.as_str();
    let is_selected = |place: JobRef| scope.selected.binary_search(&place).is_ok();
    // For each host, as (from, to), with `to` the latest so far.
    let mut in_doubt = Map::<&str, Vec<(i64, i64)>>::default();
    for entry in scope.ledger().entries.iter().filter(|entry| entry.doubt == Doubt::Job) {
        if entry.holder.job().is_some_and(is_selected) {
            in_doubt.entry(host(&fleet.spans[entry.span as usize])).or_default().push((entry.from, entry.to));
        }
    }
    for times in in_doubt.values_mut() {
        times.sort_unstable();
        (1..times.len()).for_each(|index| times[index].1 = times[index].1.max(times[index - 1].1));
    }
    let is_in_doubt = |span: &Span| {
        let times = in_doubt.get(host(span)).map_or(&[][..], Vec::as_slice);
        times[..times.partition_point(|time| time.0 < span.end)].last().is_some_and(|time| time.1 > span.start)
    };
    let is_ambiguous = |span: &Span| fleet.parties.of(span.holder).any(|party| party == Party::Ambiguous);
    fleet.spans.iter().zip(0..).filter(|(span, _)| is_ambiguous(span) && is_in_doubt(span)).map(|own| own.1).collect()
}

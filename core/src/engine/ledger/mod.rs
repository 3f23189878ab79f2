//! The ledger: every allocated GPU-second in exactly one entry, with the best evidence for that GPU and moment.

mod entry;
mod job;
mod shared;
mod sweep;

use std::collections::BTreeMap;

pub use entry::{Class, Doubt, Entry, Holder, NO_SPAN, Place, UNDATED};
use job::{JobEntries, Sighting};
use shared::SharedNode;

use super::{NodeId, Workspace};
use crate::fleet::{Party, Standing};
use crate::model::{Evidence, Job, JobRef, Map, Name, PAGE_ROWS, apart, in_stretches};

/// The entries, and who they can name.
#[derive(Default)]
pub struct Ledger {
    /// Ordered by holder.
    pub entries: Vec<Entry>,
    /// The fleet's parties under their own indexes, then the owners of its requests.
    pub others: Vec<Party>,
    /// For each of the fleet's requests.
    pub requesters: Vec<Holder>,
    /// Whether any entry is measured.
    pub has_evidence: bool,
    /// Whether any is measured by a job's own record.
    pub has_record_evidence: bool,
    pub has_doubt: bool,
    /// How many entries are waste.
    pub waste_entries: usize,
}

/// Whether sacct says what a job held. If not, the samples that name it do.
#[inline(always)]
fn is_allocated(job: &Job) -> bool {
    job.gpu_hours().is_some_and(|hours| hours > 0.0) || job.shard_cards().is_some() && job.elapsed.get() > Some(0)
}

/// The share of a device that each of its holders has: what it asked for, and otherwise an even part.
fn share(party: Party, members: &[u32], all: &[Party], fractions: &Map<(Name, Name), f64>) -> f64 {
    let own = |party: Party| match party {
        Party::Labelled(owner) if let Some(&asked) = fractions.get(&(owner.namespace, owner.pod)) => asked,
        _ => 1.0 / members.len() as f64,
    };
    let together = || members.iter().map(|&member| own(all[member as usize])).sum::<f64>();
    if fractions.is_empty() { own(party) } else { own(party) / together().max(1.0) }
}

impl Ledger {
    /// The jobs must bear the evidence of their own records, and not yet that of telemetry.
    pub fn build(workspace: &Workspace) -> Ledger {
        let mut ledger = Ledger { others: workspace.fleet.parties.all.clone(), ..Ledger::default() };
        for requests in workspace.fleet.requests.list.chunk_by(|a, b| a.owner == b.owner) {
            ledger.requesters.extend(requests.iter().map(|_| Holder::of_other(ledger.others.len())));
            ledger.others.push(Party::Labelled(requests[0].owner));
        }
        let mut shared = BTreeMap::new();
        let (sightings, of_samples) = ledger.read_spans(workspace, &mut shared);
        ledger.entries.reserve_exact(job::expected_entries(workspace) + sightings.len() + of_samples.len());
        ledger.add_jobs(workspace, &sightings, &mut shared);
        let is_in_order = of_samples.is_empty() && shared.is_empty();
        ledger.entries.extend(of_samples);
        shared.into_values().for_each(|node| node.settle(workspace, &mut ledger.entries));
        if !is_in_order && !ledger.entries.is_sorted_by_key(|entry| entry.holder) {
            ledger.entries.sort_unstable_by_key(|entry| (entry.holder, entry.from, entry.span));
        }
        ledger.entries.shrink_to_fit();
        for stretch in ledger.entries.chunks(PAGE_ROWS) {
            apart(|| {
                for entry in stretch {
                    ledger.has_evidence |= entry.evidence != Evidence::Unmeasured;
                    ledger.has_record_evidence |= matches!(entry.evidence, Evidence::Jobstats | Evidence::Peak);
                    ledger.waste_entries += usize::from(entry.class.is_waste());
                    ledger.has_doubt |= entry.doubt != Doubt::None;
                }
            });
        }
        ledger
    }

    /// Whether any entry is held by something other than a job record.
    pub fn has_pods(&self) -> bool {
        self.entries.last().is_some_and(|entry| entry.holder.job().is_none())
    }

    /// The entries of one holder, as a range of `entries`.
    pub fn range_of(&self, holder: Holder) -> std::ops::Range<usize> {
        let first = self.entries.partition_point(|entry| entry.holder < holder);
        first..first + self.entries[first..].partition_point(|entry| entry.holder == holder)
    }

    /// The entries of some jobs, which are in order, as indexes into `entries`.
    pub fn rows_of(&self, places: &[JobRef]) -> Vec<u32> {
        let (entries, mut rows, mut next) = (&self.entries, Vec::new(), 0);
        in_stretches(places, |places| {
            for holder in places.iter().map(|&place| Holder::of_job(place)) {
                let is_before = |row: usize| entries.get(row).is_some_and(|entry| entry.holder < holder);
                // Strides that double find a near row at once, and a far one soon.
                while is_before(next) {
                    let mut stride = 1;
                    while is_before(next + 2 * stride) {
                        stride *= 2;
                    }
                    next += stride;
                }
                while entries.get(next).is_some_and(|entry| entry.holder == holder) {
                    rows.push(next as u32);
                    next += 1;
                }
            }
        });
        rows
    }

    /// The holder that stands for one of the fleet's parties.
    #[inline]
    pub fn holder_of(&self, party: u32) -> Holder {
        match self.others[party as usize] {
            Party::Job(place) => Holder::of_job(place),
            _ => Holder::of_other(party as usize),
        }
    }

    pub fn party(&self, holder: Holder) -> Party {
        holder.job().map_or_else(|| self.others.get(holder.other()).copied().unwrap_or(Party::Nobody), Party::Job)
    }

    /// The spans of jobs, in the order of the jobs; and the entries of those whom only the samples know.
    fn read_spans(
        &self,
        workspace: &Workspace,
        shared: &mut BTreeMap<NodeId, SharedNode>,
    ) -> (Vec<Sighting>, Vec<Entry>) {
        let (fleet, mut sightings, mut entries) = (&workspace.fleet, Vec::new(), Vec::new());
        let fractions = fleet.requests.fractions_by_pod();
        for (span, index) in fleet.spans.iter().zip(0..).filter(|(span, _)| span.standing != Standing::Unevidenced) {
            let (device, members) = (&fleet.devices[span.device as usize], fleet.parties.members(span.holder));
            let is_seen = Class::of_span(span, false) != Class::Unmeasured;
            for &party in members {
                let entry = || {
                    let share = share(self.others[party as usize], members, &self.others, &fractions);
                    let hours = span.hours() * device.weight * share;
                    let (place, spelling) =
                        (Place::of_list(device.labels.node), workspace.models.named(device.labels.model));
                    let held =
                        Entry { hours, place, spelling, ..unmeasured(self.holder_of(party), span.start, span.end) };
                    held.seen_in(index, span, false)
                };
                let mut doubt = |is_labelled: bool| {
                    let node = shared.entry(workspace.nodes().first(device.labels.node)).or_default();
                    node.is_labelled = is_labelled;
                    node.doubtful.push(entry());
                };
                match self.others[party as usize] {
                    Party::Nobody => {}
                    Party::Job(job) if is_allocated(&workspace.jobs.get(job)) => sightings
                        .extend(is_seen.then_some(Sighting { job, span: index, sharers: members.len() as u32 })),
                    Party::Ambiguous if is_seen => doubt(false),
                    Party::Ambiguous => {}
                    // Without JobIDRaw, an array task goes by one ID in the export and by another in the samples.
                    Party::Labelled(owner) if owner.hpc_job.is_some() && workspace.facets.lacks_raw_ids => doubt(true),
                    _ => entries.push(entry()),
                }
            }
        }
        sightings.sort_unstable_by_key(|sighting| (sighting.job, sighting.span));
        (sightings, entries)
    }

    fn add_jobs(
        &mut self,
        workspace: &Workspace,
        mut sightings: &[Sighting],
        shared: &mut BTreeMap<NodeId, SharedNode>,
    ) {
        let mut builder = JobEntries::new(workspace);
        let sampled = workspace.fleet.sampled();
        let has_samples = !sightings.is_empty() || !shared.is_empty();
        let mut add_measured = |place: JobRef, whole: Entry, entries: &mut Vec<Entry>| {
            let (job, own) = (workspace.jobs.get(place), take_sightings(&mut sightings, place));
            let may_share =
                |node: &NodeId| shared.get(node).is_some_and(|node| !(node.is_labelled && job.raw_id.is_known()));
            let is_on_shared = !shared.is_empty()
                && job.run().zip(sampled).is_some_and(|(run, sampled)| run.intersect(sampled).seconds() > 0)
                && workspace.nodes().of(job.node_list).iter().any(may_share);
            if job.evidence == Evidence::Unmeasured && own.is_empty() && !is_on_shared {
                return entries.push(whole);
            }
            let first = entries.len();
            builder.add(&job, whole, own, is_on_shared, entries);
            if is_on_shared {
                for entry in entries.split_off(first) {
                    let node = entry.place.node().ok().filter(|_| entry.evidence != Evidence::Telemetry);
                    node.and_then(|node| shared.get_mut(&node))
                        .map_or(&mut *entries, |node| &mut node.open)
                        .push(entry);
                }
            }
        };
        // This loop reads only the columns that it needs, as long as no call takes the whole job.
        workspace.jobs.each(|place, job| match is_allocated(job).then(|| whole(workspace, place, job)) {
            Some(whole) if has_samples || job.evidence != Evidence::Unmeasured => {
                apart(|| add_measured(place, whole, &mut self.entries))
            }
            Some(whole) => self.entries.push(whole),
            None => {}
        });
    }
}

fn take_sightings<'a>(sightings: &mut &'a [Sighting], job: JobRef) -> &'a [Sighting] {
    let own;
    (own, *sightings) = sightings.split_at(sightings.iter().take_while(|sighting| sighting.job == job).count());
    own
}

#[inline(always)]
fn unmeasured(holder: Holder, from: i64, to: i64) -> Entry {
    Entry {
        from,
        to,
        hours: 0.0,
        holder,
        place: Place::of_node(0),
        spelling: 0,
        span: NO_SPAN,
        activity: f32::NAN,
        class: Class::Unmeasured,
        evidence: Evidence::Unmeasured,
        doubt: Doubt::None,
    }
}

/// All that a job was allocated, before any evidence.
#[inline(always)]
fn whole(workspace: &Workspace, place: JobRef, job: &Job) -> Entry {
    let (from, to) = job.place_in_time().map_or((UNDATED, UNDATED), |run| (run.from * 1000, run.to * 1000));
    let spelling = workspace.models.of_job(job);
    let of_shards = job.shard_cards().zip(job.elapsed.real()).map(|(cards, seconds)| cards * seconds / 3600.0);
    let hours = of_shards.or(job.gpu_hours()).unwrap_or(0.0) * workspace.models.spelling(spelling).cards;
    Entry { hours, place: Place::of_list(job.node_list), spelling, ..unmeasured(Holder::of_job(place), from, to) }
}

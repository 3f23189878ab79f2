//! What a filter selects, with the sums that several views need. The latest few are kept.

use std::sync::{Arc, Mutex, OnceLock};

use super::tally::Tally;
use super::usage::Usage;
use super::{Dimension, Filter};
use crate::Workspace;
use crate::fleet::Party;
use crate::model::{JobRef, PAGE_ROWS, State, apart};
use crate::time::Period;

pub struct Selection {
    pub(crate) filter: Filter,
    /// Jobs that match the filter's terms, whenever they ran.
    pub(crate) matching: Arc<Vec<JobRef>>,
    /// Those of them that are in the period.
    pub(crate) selected: Arc<Vec<JobRef>>,
    pub(crate) has_party: Arc<[bool]>,
    pub(crate) has_device: Arc<[bool]>,
    /// Those of `selected` that held a GPU.
    pub(super) with_gpus: OnceLock<Arc<Vec<JobRef>>>,
    pub(super) tallies: [OnceLock<Vec<(u64, Tally)>>; Dimension::ALL.len()],
    pub(super) usage: OnceLock<Usage>,
}

/// The most recently used is last.
#[derive(Default)]
pub struct Recent(Mutex<Vec<Arc<Selection>>>);

impl Recent {
    /// A view takes its own, the whole time, and two periods to compare.
    const KEPT: usize = 5;

    pub fn get(&self, filter: &Filter, make: impl FnOnce() -> Selection) -> Arc<Selection> {
        let kept = || self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let known = kept().extract_if(.., |kept| kept.filter == *filter).next();
        let selection = known.unwrap_or_else(|| Arc::new(make()));
        let mut kept = kept();
        if kept.len() == Self::KEPT {
            kept.remove(0);
        }
        kept.push(selection.clone());
        selection
    }
}

#[inline(always)]
pub(super) fn those<'a>(
    stretches: impl Iterator<Item = &'a [JobRef]>,
    test: impl Fn(JobRef) -> bool,
) -> Arc<Vec<JobRef>> {
    let mut passed = Vec::new();
    for stretch in stretches {
        apart(|| {
            // Writing each and counting only those that pass spares a branch that cannot be predicted.
            let (mut kept, mut count) = ([0; PAGE_ROWS], 0);
            for &place in stretch {
                kept[count % PAGE_ROWS] = place;
                count += usize::from(test(place));
            }
            passed.extend_from_slice(&kept[..count]);
        });
    }
    passed.shrink_to_fit();
    Arc::new(passed)
}

#[inline(always)]
fn overlaps(own: Period, period: Period) -> bool {
    own.from < period.to && (own.to > period.from || own.from >= period.from)
}

impl Selection {
    /// By the filter's terms alone, over all time.
    pub(super) fn new(workspace: &Workspace, terms: Vec<(Dimension, String)>) -> Selection {
        let filter = Filter { period: None, terms };
        let (names, jobs, fleet) = (workspace.names(), &workspace.jobs, &workspace.fleet);
        let admitted = |dimension: Dimension| {
            let mut is_admitted = vec![false; names.bound()];
            for &name in &workspace.facets.job_names[dimension as usize] {
                is_admitted[name.index()] = filter.admits(dimension, names.text(name));
            }
            (dimension, is_admitted)
        };
        let by_name: Vec<_> = Dimension::ALL
            .into_iter()
            .filter(|&dimension| filter.uses(dimension) && dimension != Dimension::State)
            .map(admitted)
            .collect();
        let states: Vec<bool> = State::ALL.iter().map(|state| filter.admits(Dimension::State, state.name())).collect();
        let is_match = |place: JobRef| {
            states[jobs.get(place).state as usize]
                && by_name.iter().all(|(dimension, is_admitted)| is_admitted[jobs.name(place, *dimension).index()])
        };
        let all = &workspace.facets.counted;
        let matching = if filter.terms.is_empty() { all.clone() } else { those(all.chunks(PAGE_ROWS), is_match) };

        let is_of_jobs = |dimension: &Dimension| *dimension <= Dimension::State;
        let has_party = fleet.parties.all.iter().map(|party| match *party {
            Party::Job(place) => {
                let job = jobs.get(place);
                let mut named = by_name.iter().filter(|named| is_of_jobs(&named.0) || named.0 == Dimension::Namespace);
                states[job.state as usize]
                    && named.all(|(dimension, is_admitted)| is_admitted[dimension.of(&job).index()])
            }
            _ if filter.terms.iter().any(|term| is_of_jobs(&term.0)) => false,
            Party::Labelled(owner) => filter.admits(Dimension::Namespace, names.text(owner.namespace)),
            _ => !filter.uses(Dimension::Namespace),
        });
        let has_device = fleet.devices.iter().map(|device| {
            filter.admits(Dimension::GpuModel, names.text(device.labels.model))
                && filter.admits(Dimension::Node, names.text(device.labels.node))
        });
        let (has_party, has_device, (with_gpus, tallies, usage)) =
            (has_party.collect(), has_device.collect(), Default::default());
        Selection { filter, selected: matching.clone(), matching, has_party, has_device, with_gpus, tallies, usage }
    }

    pub(super) fn within(&self, period: Option<Period>, workspace: &Workspace) -> Selection {
        // Exports are in order of time, so a period leaves out most pages whole.
        let selected = period.map(|period| {
            let may_overlap = |stretch: &&[JobRef]| {
                let pages = stretch[0] as usize / PAGE_ROWS..=stretch[stretch.len() - 1] as usize / PAGE_ROWS;
                workspace.facets.page_extents[pages].iter().any(|own| own.from < period.to && own.to >= period.from)
            };
            those(
                self.matching.chunks(PAGE_ROWS).filter(may_overlap),
                |place| matches!(workspace.jobs.get(place).place_in_time(), Some(own) if overlaps(own, period)),
            )
        });
        Selection {
            filter: Filter { period, terms: self.filter.terms.clone() },
            matching: self.matching.clone(),
            selected: selected.unwrap_or_else(|| self.matching.clone()),
            has_party: self.has_party.clone(),
            has_device: self.has_device.clone(),
            with_gpus: OnceLock::new(),
            tallies: Default::default(),
            usage: OnceLock::new(),
        }
    }
}

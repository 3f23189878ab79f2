//! The jobs that a filter selects, and the figures of them that are kept.

use std::sync::{Arc, Mutex, OnceLock};

use super::piece::Facts;
use super::rows::Figures;
use super::scan::Scan;
use super::{Condition, Measure, Scope};
use crate::contract::Filter;
use crate::engine::Workspace;
use crate::model::{JobRef, Map, PAGE_ROWS, apart};
use crate::time::Period;

/// One measure of each job that has it, in the order of the export.
pub(super) struct PerJob {
    pub places: Vec<JobRef>,
    pub figures: Vec<f64>,
}

/// What a [`Scope`] selects.
pub struct Selection {
    /// As it was given, with the period that holds all of `periods`.
    pub(crate) filter: Filter,
    /// The filter's terms, and any that narrow it further.
    pub(super) conditions: Vec<Condition>,
    /// `None` is all time, with the records that have no dates.
    pub(super) periods: Option<Vec<Period>>,
    /// Jobs that meet the conditions, whenever they ran.
    pub(super) matching: Arc<Vec<JobRef>>,
    /// Their rows of the ledger, once a scan has wanted them.
    pub(super) matching_entries: Arc<OnceLock<Vec<u32>>>,
    /// Those of the jobs that are in the period.
    pub(crate) selected: Arc<Vec<JobRef>>,
    pub(super) totals: Mutex<Map<Measure, f64>>,
    /// By the wording of their questions, the latest first.
    pub(super) groupings: Mutex<Vec<(String, Arc<Figures>)>>,
    pub(super) per_job: Mutex<Map<Measure, Arc<PerJob>>>,
    pub(super) devices: OnceLock<Vec<bool>>,
    pub(super) parties: OnceLock<Vec<bool>>,
}

#[inline(always)]
pub(super) fn those<'a>(stretches: impl Iterator<Item = &'a [JobRef]>, test: impl Fn(JobRef) -> bool) -> Vec<JobRef> {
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
    passed
}

#[inline(always)]
fn overlaps(own: Period, period: Period) -> bool {
    own.from < period.to && (own.to > period.from || own.from >= period.from)
}

/// Exports are in order of time, so a period takes or leaves most pages whole.
fn during(workspace: &Workspace, places: &[JobRef], period: Period) -> Vec<JobRef> {
    let (facets, mut passed) = (&workspace.facets, Vec::new());
    let test = |place| matches!(workspace.jobs.get(place).place_in_time(), Some(own) if overlaps(own, period));
    for stretch in places.chunks(PAGE_ROWS) {
        let pages =
            &facets.page_extents[stretch[0] as usize / PAGE_ROWS..=stretch[stretch.len() - 1] as usize / PAGE_ROWS];
        if facets.undated == 0 && pages.iter().all(|own| own.from >= period.from && own.to < period.to) {
            passed.extend_from_slice(stretch);
        } else if pages.iter().any(|own| own.from < period.to && own.to >= period.from) {
            passed.extend(those([stretch].into_iter(), test));
        }
    }
    passed.shrink_to_fit();
    passed
}

/// The jobs of which any part meets the conditions.
fn matching(all: &Scope, conditions: &[Condition]) -> Vec<JobRef> {
    let is_of_gpu_time = conditions.iter().filter_map(Condition::dimension).any(|by| by.is_of_gpu_time());
    let mut places = Vec::new();
    let facts = match () {
        _ if conditions.iter().any(|own| own.dimension() == Some(super::By::WaitCause)) => Facts::Waits,
        _ if is_of_gpu_time => Facts::Ledger,
        _ => Facts::Jobs,
    };
    Scan::under(all, facts, &Vec::from_iter(conditions)).run(&mut |pieces| {
        for place in pieces.iter().filter_map(|piece| piece.holder.job()) {
            places.extend((places.last() != Some(&place)).then_some(place));
        }
    });
    places.shrink_to_fit();
    places
}

impl Selection {
    /// Over all time.
    pub(super) fn new(workspace: &Workspace, filter: Filter, conditions: Vec<Condition>) -> Selection {
        let matching = match conditions.is_empty() {
            true => workspace.facets.counted.clone(),
            false => Arc::new(matching(&Scope::everything(workspace), &conditions)),
        };
        let (totals, groupings, per_job, devices, parties) = Default::default();
        Selection {
            filter,
            conditions,
            periods: None,
            selected: matching.clone(),
            matching_entries: Arc::default(),
            matching,
            totals,
            groupings,
            per_job,
            devices,
            parties,
        }
    }

    pub(super) fn within(&self, filter: Filter, periods: Option<Vec<Period>>, workspace: &Workspace) -> Selection {
        let selected = filter.period.map(|period| during(workspace, &self.matching, period));
        let (matching, (totals, groupings, per_job, devices, parties)) = (self.matching.clone(), Default::default());
        let selected = selected.filter(|own| own.len() < matching.len()).map_or_else(|| matching.clone(), Arc::new);
        Selection {
            filter,
            conditions: self.conditions.clone(),
            periods,
            matching,
            matching_entries: self.matching_entries.clone(),
            selected,
            totals,
            groupings,
            per_job,
            devices,
            parties,
        }
    }
}

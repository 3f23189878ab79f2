//! Why one job waited, and who held its pool meanwhile.

use super::Measure::{AllocatedGpuHours, InferredLimitHours, WaitingGpuHours, WasteGpuHours};
use super::{By, Condition, Row, Scope, Split};
use crate::engine::waits::{Basis, Cause, Effort, GPU, Unfinished, wait_of};
use crate::model::JobRef;
use crate::time::Period;

const MOST_HOLDERS: usize = 50;

pub struct JobWait {
    pub seconds: f64,
    /// Each with its seconds, and its row of the hours waited for.
    pub causes: Vec<(Cause, f64, Row)>,
    pub is_limit_inferred: bool,
    pub pool: String,
    pub gpus: Option<(f64, Basis)>,
    /// From Eligible.
    pub period: Period,
    /// By owner, with the hours allocated and wasted in the pool during that time.
    pub holders: Vec<Row>,
}

/// Whether the job waited for a GPU.
pub fn has_wait(scope: &Scope, place: JobRef) -> bool {
    wait_of(&scope.jobs().get(place), || scope.usual().map(|usual| usual.to))
        .is_some_and(|(_, wait)| wait.seconds() > 0)
}

/// Of the whole job, whatever the filter.
pub fn of(scope: &Scope, place: JobRef, effort: &mut Effort) -> Result<Option<JobWait>, Unfinished> {
    let (findings, all) = (scope.workspace.findings(effort)?, Scope::everything(scope.workspace));
    let (queue, site) = (&findings.queue, &findings.queue.site);
    let Some(ask) = queue.asks.get(queue.of_jobs[place as usize] as usize) else { return Ok(None) };
    let Some(pool) = queue.shape(ask).pool.map(|pool| &site.pools[pool as usize]) else { return Ok(None) };
    let rows = all.by(By::Job).and(By::WaitCause).among(&[place]).rows(&[WaitingGpuHours, InferredLimitHours]);
    let timed = |row: &Row| {
        let seconds = row.or_zero(WaitingGpuHours) * 3600.0 / f64::from(ask.weight);
        Some((row.value_in(1).cause()?, seconds.round(), row.clone()))
    };
    let period = Period { from: ask.eligible.into(), to: ask.until.into() };
    let cells = || pool.cells.iter().map(|&cell| &site.cells[cell as usize]);
    let mut conditions = match pool.is_placed {
        true => {
            let slots = site.slots.iter().filter(|slot| pool.cells.contains(&slot.cell));
            vec![Condition::AnyOf(By::Node, slots.map(|slot| site.names[slot.host as usize].clone()).collect())]
        }
        false => vec![Condition::AnyOf(By::Partition, cells().flat_map(|cell| cell.partitions.clone()).collect())],
    };
    if !pool.name.cluster.is_empty() {
        conditions.push(Condition::AnyOf(By::Cluster, vec![pool.name.cluster.clone()]));
    }
    if !pool.name.kind.is_empty()
        && cells().all(|cell| !cell.kind.is_empty())
        && site.cells.iter().any(|cell| cell.kind != pool.name.kind)
    {
        conditions.push(Condition::AnyOf(By::GpuModel, vec![pool.name.kind.clone()]));
    }
    let meanwhile = all.narrowed(&conditions).within(Some(period));
    let question = meanwhile.by(Split::Explained(By::Owner)).ranked(&[AllocatedGpuHours]).top(MOST_HOLDERS).with_rest();
    let mut holders = question.rows(&[WasteGpuHours]);
    holders.retain(|row| row.has(AllocatedGpuHours));
    Ok(Some(JobWait {
        seconds: f64::from(ask.until - ask.submit),
        causes: rows.iter().filter_map(timed).collect(),
        is_limit_inferred: rows.iter().any(|row| row.has(InferredLimitHours)),
        pool: super::whatif::pool_label(&pool.name.partitions),
        gpus: cells().map(|cell| cell.basis).max().map(|basis| (pool.gpus as f64 / GPU as f64, basis)),
        period,
        holders,
    }))
}

//! One job: the answer, what to change, its record and steps, and how each figure was computed.

mod formulas;
mod summary;

use super::Builder;
use super::charts::figure;
use crate::Scope;
use crate::contract::{Block, Cell, Dimension, Table, Unit};
use crate::format::count;
use crate::model::{Job, JobRef};
use crate::query::curves::JobCurves;
use crate::query::{By, JobColumn, Measure, Value};

const MOST_CURVES: usize = 8;
const MOST_NODES: usize = 32;
pub const GONE: &str = "This job is no longer loaded.";

pub fn panel(page: &mut Builder, place: JobRef) {
    let scope = page.scope;
    let Some(job) = scope.jobs().try_get(place) else { return page.text(GONE) };
    page.section("job", format!("Job {} {}", job.id().text(scope.names()), scope.text(job.name)).trim());
    summary::show(page, place, &job);
    super::causes::of_job(page, place);
    page.section("record", "Its record");
    record(page, place, &job);
    let curves = JobCurves::of(scope, place, MOST_CURVES);
    let has_sm = curves.as_ref().is_some_and(|curves| curves.has_sm);
    page.chart(|| super::gpu::job_timeline(scope, curves?, "telemetry"));
    page.table(formulas::table(scope, place, &job));
    page.table(steps(scope, place));
    page.table(readings(scope, place, has_sm));
}

/// What the export says of it, with links to its user, account and nodes.
fn record(page: &mut Builder, place: JobRef, job: &Job) {
    use JobColumn::*;
    let scope = page.scope;
    let facts = [
        User, Account, Partition, Cluster, State, ExitCode, Submit, Start, End, Wait, Elapsed, TimeLimit, Cpus, Gpus,
        GpuModel, Memory, NodeList,
    ];
    let facts =
        facts.into_iter().map(|column| (column, column.cell(scope, place))).filter(|(_, cell)| *cell != Cell::Missing);
    page.add(Block::Figures(
        facts.map(|(column, cell)| figure(column.title(), cell.show(column.unit()), "")).collect(),
    ));
    page.link_figure(User.title(), Value::term(Dimension::User, scope.text(job.user)).link());
    page.link_figure(Account.title(), Value::term(Dimension::Account, scope.text(job.account)).link());
    let mut nodes = Scope::everything(scope.workspace).by(By::Node).among(&[place]).rows(&[Measure::Jobs]);
    nodes.retain(|node| node.link().is_some());
    if let [only] = &nodes[..] {
        page.link_figure(NodeList.title(), only.link());
    } else if !nodes.is_empty() {
        let names: Vec<String> = nodes.iter().take(MOST_NODES).map(|node| node.value().label(scope)).collect();
        names.iter().zip(&nodes).for_each(|(name, node)| page.mention(name, node.link()));
        let more = Some(nodes.len() - names.len()).filter(|&more| more > 0);
        let more = more.map(|more| format!(" and {} more", count(more as f64))).unwrap_or_default();
        page.text(format!("Its nodes: {}{more}.", names.join(", ")));
    }
    super::timeline::button(scope, place).into_iter().for_each(|button| page.buttons([button]));
    if job.submit_line.is_some() {
        page.add(Block::Code(scope.text(job.submit_line).to_owned()));
    }
}

fn steps(scope: &Scope, place: JobRef) -> Table {
    Table::of("job_steps", "Steps", scope.jobs().steps(place))
        .column("step", "Step", Unit::Text, |step| scope.text(step.id))
        .column("name", "Name", Unit::Text, |step| scope.text(step.name))
        .column("state", "State", Unit::Text, |step| step.state.name())
        .column("elapsed_seconds", "Elapsed", Unit::Seconds, |step| step.elapsed.real())
        .column("tasks", "Tasks", Unit::Count, |step| step.tasks.real())
        .column("cpu_seconds", "CPU time", Unit::Seconds, |step| step.cpu_seconds_used.real())
        .column("peak_memory_mib", "Peak memory", Unit::Mib, |step| step.peak_memory.real())
        .column("gpu_peak", "GPU peak, all GPUs added", Unit::Ratio, |step| {
            step.gpu_peak.real().map(|peak| peak / 100.0)
        })
        .done()
}

fn readings(scope: &Scope, place: JobRef, has_sm: bool) -> Table {
    let source = crate::model::Evidence::Jobstats.name(scope.workspace.scheduler_of(place));
    Table::of("job_gpus", &format!("GPUs, by {source}"), scope.jobs().readings(place))
        .column("node", "Node", Unit::Text, |gpu| scope.text(gpu.node))
        .column("gpu", "GPU", Unit::Ordinal, |gpu| f64::from(gpu.index))
        .column("utilization", "Time with a kernel", Unit::Ratio, |gpu| gpu.utilization.real().map(|percent| percent / 100.0))
        .column("peak_memory_mib", "Peak memory", Unit::Mib, |gpu| gpu.peak_memory.real())
        .column("total_memory_mib", "Of", Unit::Mib, |gpu| gpu.total_memory.real())
        .note(if has_sm {
            "These means count the time in which a kernel was resident. Telemetry's figure is SM activity, the work that the kernel did. A hung job is high by the first and low by the second."
        } else {
            ""
        })
        .done()
}

//! `sinfo`: each node's partitions, GPUs, cores and memory.

use super::MOST_NODES;
use super::small_table::{Header, count, is_named};
use crate::diagnostic::{Code, Refusal};
use crate::import::capacity::SharedCards;
use crate::import::damage::Ending;
use crate::import::{Document, FileReport, NodeCapacity, cell};
use crate::model::inventory::NodeSize;
use crate::model::{Set, hostlist};

/// As in the command that "Get the data" gives.
pub const COLUMNS: [&str; 5] = ["NODELIST", "PARTITION", "CPUS", "MEMORY", "GRES"];

fn is_header(names: &[String]) -> bool {
    // In another case, and beside other columns, these are the names of a table of jobs.
    let is_ours = |name: &String| name.is_empty() || COLUMNS.iter().any(|known| is_named(name, known));
    let takes_any_case = names.iter().all(is_ours);
    let has = |known: &str| names.iter().any(|name| name == known || takes_any_case && is_named(name, known));
    (has("NODELIST") || has("HOSTNAMES")) && (has("GRES") || has("AVAIL"))
}

pub fn is_sinfo(head: &str) -> bool {
    Header::find(head, is_header).is_some()
}

pub fn ending(row: &str, above: &str) -> Ending {
    Header::find(above, is_header).map_or(Ending::Doubtful, |header| header.ending(row, above, |last| last == "(null)"))
}

pub fn read(text: &str, report: &mut FileReport) -> Result<Document, Refusal> {
    let header = Header::find(text, is_header).ok_or_else(|| Code::HeaderOnly.refuse_at(1, ""))?;
    let lacks_gres = "it is sinfo output without GRES (run sinfo -N -o '%N|%P|%c|%m|%G')";
    let columns = header.column("NODELIST").or(header.column("HOSTNAMES")).zip(header.column("GRES"));
    let (hosts, gres) = columns.ok_or_else(|| Code::UnknownFormat.refuse_at(header.line, lacks_gres))?;
    let [partition, cpus, cpu_states, memory] =
        ["PARTITION", "CPUS", "CPUS(A/I/O/T)", "MEMORY"].map(|name| header.column(name));
    let (mut nodes, mut sized) = (Vec::new(), Set::default());
    header.each_row(text, report, |cells, line, report| {
        let hosts = hostlist::expand(&cells[hosts]).filter(|hosts| !hosts.is_empty());
        let hosts = hosts.ok_or("its node list cannot be read")?;
        if cells[gres].is_empty() {
            return Err("its GRES is blank, where sinfo prints (null) for none");
        } else if nodes.len() + hosts.len() > MOST_NODES {
            return Err("the file lists more than a million nodes");
        }
        let mut size = |text: Option<&str>, what: &str| each_node_has(text?, what, line, report);
        // The states are sums over the line, whose nodes may differ.
        let total = cpu_states.filter(|_| hosts.len() == 1).and_then(|column| cells[column].rsplit('/').next());
        let cpus = size(cpus.map(|column| &*cells[column]), "CPUS").or_else(|| size(total, "CPUS"));
        let cpus = cpus.and_then(|cpus| u32::try_from(cpus).ok()).filter(|&cpus| cpus > 0);
        // RealMemory is 1 where slurm.conf does not give it.
        let memory_mib = size(memory.map(|column| &*cells[column]), "MEMORY").filter(|&mib| mib > 1);
        if cpus.is_some() || memory_mib.is_some() {
            let new = hosts.iter().filter(|&node| sized.insert(node.clone()));
            report.inventory.sizes.extend(new.map(|node| NodeSize { node: node.clone(), cpus, memory_mib }));
        }

        let partition = partition.map_or("", |column| cells[column].trim_end_matches('*'));
        let entries = |name: &'static str| cells[gres].split(',').filter_map(move |entry| gres_entry(entry, name));
        let total = |name| entries(name).fold(0, |sum: u32, (_, count)| sum.saturating_add(count));
        for name in ["shard", "mps"].into_iter().filter(|name| total(name) > 0 && total("gpu") > 0) {
            let (is_mps, per_card) = (name == "mps", total(name).div_ceil(total("gpu")));
            report.shared_cards.extend(hosts.iter().map(|node| SharedCards { node: node.clone(), is_mps, per_card }));
        }
        let gpus: Vec<_> = entries("gpu").take(16).collect();
        let member = |node| NodeCapacity { node, partition: partition.to_owned(), gpus: gpus.clone() };
        nodes.extend(hosts.into_iter().map(member));
        Ok(())
    });
    Ok(Document::Nodes(nodes))
}

/// For nodes that differ, sinfo prints the least with `+`, or a range.
fn each_node_has(text: &str, what: &str, line: u64, report: &mut FileReport) -> Option<u64> {
    if count(text).is_none() && !cell::is_blank(text.as_bytes()) {
        let is_least = text.split_once(['+', '-']).is_some_and(|(least, _)| count(least).is_some());
        report.diagnostics.note(if is_least { Code::UnevenNodes } else { Code::InvalidValue }, what, line, text);
    }
    count(text)
}

/// `gpu:a100:4(S:0-1)` or `gpu:4`.
fn gres_entry(entry: &str, name: &str) -> Option<(String, u32)> {
    let entry = entry.split('(').next()?.strip_prefix(name)?.strip_prefix(':')?;
    let (model, count) = entry.rsplit_once(':').unwrap_or(("", entry));
    Some((model.to_owned(), count.parse().ok()?))
}

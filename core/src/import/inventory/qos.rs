//! `sacctmgr show qos -P`: the limits on what may run at once.

use super::small_table::{Header, count, is_named};
use super::{gpu_type, no_nodes};
use crate::diagnostic::{Code, Diagnostics, Refusal};
use crate::import::damage::Ending;
use crate::import::{Document, FileReport, cell};
use crate::model::Set;
use crate::model::inventory::{Counted, Limited, QosLimit};
use crate::sorting::Order;

/// What a column's cells hold.
enum Holds {
    Tres,
    Count(Counted),
}

/// Each column under its headers, sacctmgr's own first. The first six are those of its default output.
const LIMITS: [(&str, Limited, Holds); 11] = [
    ("MaxTRESPU MaxTRESPerUser", Limited::User, Holds::Tres),
    // In a QOS, sacctmgr prints the same number under MaxJobs.
    ("MaxJobsPU MaxJobsPerUser MaxJobs", Limited::User, Holds::Count(Counted::Jobs)),
    ("MaxTRESPA MaxTRESPerAccount", Limited::Account, Holds::Tres),
    ("MaxJobsPA MaxJobsPerAccount", Limited::Account, Holds::Count(Counted::Jobs)),
    ("GrpTRES", Limited::Qos, Holds::Tres),
    ("GrpJobs", Limited::Qos, Holds::Count(Counted::Jobs)),
    ("MaxCPUsPU MaxCPUsPerUser", Limited::User, Holds::Count(Counted::Cpus)),
    ("MaxNodesPU MaxNodesPerUser", Limited::User, Holds::Count(Counted::Nodes)),
    ("GrpCPUs", Limited::Qos, Holds::Count(Counted::Cpus)),
    ("GrpNodes", Limited::Qos, Holds::Count(Counted::Nodes)),
    ("GrpMem GrpMemory", Limited::Qos, Holds::Count(Counted::MemoryMib)),
];
const USUAL_LIMITS: usize = 6;

fn is_limit(name: &str) -> bool {
    LIMITS.iter().any(|limit| limit.0.split(' ').any(|known| is_named(name, known)))
}

/// Associations have limits too, and no Name.
fn is_header(names: &[String]) -> bool {
    names.iter().any(|name| is_named(name, "Name")) && names.iter().any(|name| is_limit(name))
}

pub fn is_qos_list(head: &str) -> bool {
    Header::find(head, is_header).is_some()
}

pub fn ending(row: &str, above: &str) -> Ending {
    let Some(header) = Header::find(above, is_header) else { return Ending::Doubtful };
    let is_read = |name: &String| is_limit(name) || is_named(name, "Name") || is_named(name, "Flags");
    header.ending(row, above, |_| !header.names.last().is_some_and(is_read))
}

pub fn read(text: &str, report: &mut FileReport) -> Result<Document, Refusal> {
    let header = Header::find(text, is_header).ok_or_else(|| Code::HeaderOnly.refuse_at(1, ""))?;
    if header.is_padded() {
        let why = "it is sacctmgr's padded output, which cuts limits short (run sacctmgr show qos -P)";
        return Err(Code::UnknownFormat.refuse_at(header.line, why));
    }
    let columns = LIMITS.each_ref().map(|limit| limit.0.split(' ').find_map(|name| header.column(name)));
    let lacking = LIMITS.iter().zip(columns).take(USUAL_LIMITS).filter(|own| own.1.is_none());
    let lacking: Vec<_> = lacking.filter_map(|own| own.0.0.split(' ').next()).collect();
    if !lacking.is_empty() {
        report.diagnostics.state(Code::LimitsNotListed, &lacking.join(", "));
    }
    let (name, flags, mut seen) = (header.column("Name"), header.column("Flags"), Set::default());
    header.each_row(text, report, |cells, line, report| {
        let qos = name.map(|column| &cells[column]).filter(|name| !name.is_empty()).ok_or("it names no QOS")?;
        if !seen.insert(qos.clone()) {
            return Err("its QOS is listed above");
        }
        let mut flags = flags.into_iter().flat_map(|column| cells[column].split(','));
        let is_relative = flags.clone().any(|flag| flag.eq_ignore_ascii_case("Relative"));
        let FileReport { inventory, diagnostics, .. } = report;
        inventory.qos_names.push(qos.clone());
        inventory
            .over_partition
            .extend(flags.any(|flag| flag.eq_ignore_ascii_case("OverPartQOS")).then(|| qos.clone()));
        let mut limits = Vec::new();
        for ((_, of, holds), column) in LIMITS.iter().zip(columns).filter_map(|own| Some((own.0, own.1?))) {
            let amounts = amounts(&cells[column], holds, (&header.names[column], line), diagnostics);
            limits.extend(amounts.into_iter().map(|(counted, most)| QosLimit {
                qos: qos.clone(),
                of: *of,
                counted,
                most,
            }));
        }
        if is_relative && !limits.is_empty() {
            diagnostics.note(Code::LimitNotUsed, "in percent (the flag Relative)", line, qos);
            return Ok(());
        }
        // MaxCPUsPU repeats a part of MaxTRESPU.
        limits.order();
        limits.dedup();
        inventory.limits.append(&mut limits);
        Ok(())
    });
    if report.rows_read == 0 {
        return Err(if report.rows_skipped == 0 { Code::HeaderOnly } else { Code::NoUsableRows }.refuse(""));
    }
    Ok(no_nodes())
}

/// Blank is no limit.
fn amounts(text: &str, holds: &Holds, (column, line): (&str, u64), notes: &mut Diagnostics) -> Vec<(Counted, u64)> {
    let entries: Vec<(Option<Counted>, &str)> = match holds {
        _ if cell::is_blank(text.as_bytes()) => Vec::new(),
        Holds::Count(counted) => vec![(Some(counted.clone()), text)],
        Holds::Tres => {
            let entries = text.split(',').map(|entry| entry.split_once('=').unwrap_or((entry, "")));
            entries.map(|(tres, value)| (counted(tres), value)).collect()
        }
    };
    let mut amounts = Vec::new();
    for (counted, value) in entries {
        let most = match counted {
            Some(Counted::MemoryMib) => cell::size_mib(value.as_bytes(), 1.0).map(|mib| mib.round() as u64),
            _ => count(value),
        };
        match (counted, most) {
            (Some(counted), Some(most)) => amounts.push((counted, most)),
            (None, _) if !value.is_empty() => notes.note(Code::LimitNotUsed, "on another resource", line, text),
            _ => notes.note(Code::InvalidValue, column, line, text),
        }
    }
    amounts
}

fn counted(tres: &str) -> Option<Counted> {
    match tres {
        "cpu" => Some(Counted::Cpus),
        "mem" => Some(Counted::MemoryMib),
        "node" => Some(Counted::Nodes),
        _ => gpu_type(tres).map(|model| Counted::Gpus(model.to_owned())),
    }
}

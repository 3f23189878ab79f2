//! `scontrol show partition`, with or without `-o`: `Key=value` words, of which `PartitionName` starts a record.

use super::{MOST_NODES, gpu_type, no_nodes};
use crate::diagnostic::{Code, Refusal};
use crate::import::stream::{Line, Stream};
use crate::import::{Document, FileReport, cell};
use crate::limits::RECORD_BYTES;
use crate::model::hostlist;
use crate::model::inventory::Partition;

/// The keys that are read.
const KEYS: [&str; 5] = ["PartitionName", "QoS", "Nodes", "TotalNodes", "TRES"];

struct Record {
    line: u64,
    /// For each of [`KEYS`].
    values: [Option<String>; KEYS.len()],
}

fn pieces(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| c.is_whitespace() || "\",;".contains(c)).filter(|piece| !piece.is_empty())
}

/// A spreadsheet cuts lists into cells at their commas. Only keys start with a capital, so the lists can be joined again.
fn words(line: &str) -> Vec<String> {
    let mut words = Vec::<String>::new();
    for piece in pieces(line) {
        match words.last_mut().filter(|_| !(piece.starts_with(char::is_uppercase) && piece.contains('='))) {
            Some(list) => list.extend([",", piece]),
            None => words.push(piece.to_owned()),
        }
    }
    words
}

fn starts_record(line: &str) -> bool {
    pieces(line).next().is_some_and(|word| word.starts_with("PartitionName="))
}

/// slurm.conf has such lines too, but there `Nodes` may be `ALL` or the name of a set, and there is no total.
pub fn is_partition_list(head: &str) -> bool {
    head.lines().take(10).any(starts_record) && head.contains("TotalCPUs=")
}

pub fn read(stream: &mut Stream, report: &mut FileReport) -> Result<Document, Refusal> {
    let (mut records, mut is_open, mut bytes) = (Vec::<Record>::new(), false, 0);
    stream.each_line(report, |Line { text, number, is_unended, follows_damage }, report| {
        bytes += text.len();
        if bytes > RECORD_BYTES {
            return Err(Code::LimitExceeded.refuse(&format!("a partition list is over {} MiB", RECORD_BYTES >> 20)));
        }
        let line = cell::decode(text);
        // The lost lines may have begun another partition.
        is_open = starts_record(&line) || is_open && !follows_damage;
        records.extend(starts_record(&line).then(|| Record { line: number, values: Default::default() }));
        let mut words = words(&line);
        match records.last_mut().filter(|_| is_open && line.contains('=')) {
            Some(record) => {
                if is_unended && words.pop().is_some_and(|last| read_pair(&last).is_some()) {
                    report.doubt_last_line("its last value counts as unknown", number, text);
                }
                for (key, value) in words.iter().filter_map(|word| read_pair(word)) {
                    record.values[key].get_or_insert(value.to_owned());
                }
            }
            None if words.is_empty() => {}
            None => report.diagnostics.note(Code::LinesIgnored, "text outside a partition", number, text),
        }
        Ok(())
    })?;
    let has_gpus = |tres: &String| tres.split(',').any(|entry| entry.starts_with("gres/gpu="));
    let tracks_gpus = records.iter().any(|Record { values: [.., tres], .. }| tres.as_ref().is_some_and(has_gpus));
    let mut room = MOST_NODES;
    for record in &records {
        match partition(record, tracks_gpus, room, report) {
            Ok(partition) => {
                (room, report.rows_read) = (room - partition.nodes.len(), report.rows_read + 1);
                report.inventory.partitions.push(partition);
            }
            Err(why) => report.skip_listed_row(why, record.line, record.values[0].as_deref().unwrap_or_default()),
        }
    }
    if report.rows_read == 0 { Err(Code::NoUsableRows.refuse("")) } else { Ok(no_nodes()) }
}

/// The index of its key, and its value.
fn read_pair(word: &str) -> Option<(usize, &str)> {
    let (key, value) = word.split_once('=')?;
    Some((KEYS.iter().position(|known| *known == key)?, value))
}

fn partition(
    record: &Record,
    tracks_gpus: bool,
    room: usize,
    report: &mut FileReport,
) -> Result<Partition, &'static str> {
    let is_set = |value: &&str| !matches!(*value, "" | "(null)" | "N/A");
    let [name, qos, nodes, total, tres] = record.values.each_ref().map(|value| value.as_deref());
    let name = name.filter(|name| !name.is_empty()).ok_or("it names no partition")?;
    let nodes = Some(nodes.ok_or("it ends before its Nodes")?).filter(is_set);
    let nodes = nodes.map_or(Some(Vec::new()), hostlist::expand).ok_or("its node list cannot be read")?;
    if total.is_some_and(|total| total.parse() != Ok(nodes.len())) {
        return Err("its Nodes do not come to its TotalNodes");
    } else if nodes.len() > room {
        return Err("the file lists more than a million nodes");
    }
    let tres = tres.filter(is_set);
    // A list without GPUs proves that there are none only where Slurm tracks them.
    let (mut gpus, mut typed_gpus) = (tres.filter(|_| tracks_gpus).map(|_| 0), Vec::new());
    for entry in tres.into_iter().flat_map(|tres| tres.split(',')) {
        let (key, value) = entry.split_once('=').unwrap_or((entry, ""));
        let Some(model) = gpu_type(key) else { continue };
        let count = cell::count(value.as_bytes(), false).and_then(|count| u32::try_from(count).ok());
        if count.is_none() {
            report.diagnostics.note(Code::InvalidValue, "TRES", record.line, entry);
        }
        match model {
            "" => gpus = count,
            _ => typed_gpus.extend(count.map(|count| (model.to_owned(), count))),
        }
    }
    Ok(Partition { name: name.to_owned(), nodes, gpus, typed_gpus, qos: qos.filter(is_set).map(str::to_owned) })
}

//! The same data, cut otherwise: tables of samples as Prometheus replies, and an export as many small files.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;

/// The columns of a table that become labels, and then those that become metrics.
struct Table {
    file: &'static str,
    labels: &'static [&'static str],
    metrics: &'static [&'static str],
}

const TABLES: [Table; 2] = [
    Table {
        file: "utilization.csv",
        labels: &["UUID", "Hostname", "modelName", "namespace", "pod", "container"],
        metrics: &[
            "DCGM_FI_PROF_SM_ACTIVE",
            "DCGM_FI_PROF_GR_ENGINE_ACTIVE",
            "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE",
            "DCGM_FI_DEV_FB_USED",
            "DCGM_FI_DEV_FB_TOTAL",
            "DCGM_FI_DEV_POWER_USAGE",
        ],
    },
    Table {
        file: "allocation.csv",
        labels: &["namespace", "pod", "container", "node"],
        metrics: &[
            "kube_pod_container_resource_requests",
            "kube_pod_container_resource_limits",
            "kube_pod_container_status_restarts_total",
        ],
    },
];

/// Replaces the tables in a folder by a range reply for each metric, as the export script saves them.
pub fn into_replies(folder: &Path) -> io::Result<()> {
    for Table { file, labels, metrics } in TABLES {
        let mut series = BTreeMap::<String, Vec<String>>::new();
        for line in BufReader::new(File::open(folder.join(file))?).lines().skip(1) {
            let line = line?;
            let cells: Vec<&str> = line.split(',').collect();
            let time = cells[0].parse::<jiff::Timestamp>().map_err(io::Error::other)?.as_second();
            let (own, values) = cells[1..].split_at(labels.len());
            let all = series.entry(own.join(",")).or_insert_with(|| vec![String::new(); metrics.len()]);
            all.iter_mut().zip(values).for_each(|(samples, value)| _ = write!(samples, ",[{time},\"{value}\"]"));
        }
        for (column, metric) in metrics.iter().enumerate() {
            let mut out = BufWriter::new(File::create(folder.join(format!("{metric}.json")))?);
            write!(out, r#"{{"status":"success","data":{{"resultType":"matrix","result":["#)?;
            for (index, (own, samples)) in series.iter().enumerate() {
                let pairs = labels.iter().zip(own.split(',')).filter(|pair| !pair.1.is_empty());
                let pairs: String = pairs.map(|(name, value)| format!(r#","{name}":"{value}""#)).collect();
                let (comma, samples) = (if index == 0 { "" } else { "," }, &samples[column][1..]);
                write!(out, r#"{comma}{{"metric":{{"__name__":"{metric}"{pairs}}},"values":[{samples}]}}"#)?;
            }
            out.write_all(b"]}}")?;
            out.flush()?;
        }
        fs::remove_file(folder.join(file))?;
    }
    Ok(())
}

/// Replaces sacct.txt by files of so many jobs, each of which has three rows.
pub fn into_pieces(folder: &Path, jobs: usize) -> io::Result<()> {
    let whole = fs::read_to_string(folder.join("sacct.txt"))?;
    let lines: Vec<&str> = whole.split_inclusive('\n').collect();
    for (number, rows) in lines[1..].chunks(3 * jobs).enumerate() {
        fs::write(folder.join(format!("sacct-{number:06}.txt")), lines[0].to_owned() + &rows.concat())?;
    }
    fs::remove_file(folder.join("sacct.txt"))
}

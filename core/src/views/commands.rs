//! The commands that export what idletally reads.

use crate::format::shell_word;
use crate::import::telemetry::METRIC_CHOICES;
use crate::time::Period;

/// The releases whose `sacct` commands differ.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum SlurmVersion {
    /// Before 18.08: no TRESUsage columns.
    Oldest,
    /// Before 21.08: no SubmitLine.
    Older,
    Current,
}

/// Typed columns stand between the free-text ones, so that a row with a stray delimiter can be realigned.
/// Epoch times leave no doubt about the zone.
pub fn sacct(from: &str, to: &str, version: SlurmVersion) -> String {
    let usage = if version > SlurmVersion::Oldest { "TRESUsageInTot," } else { "" };
    let submit_line = if version == SlurmVersion::Current { ",SubmitLine" } else { "" };
    format!(
        "SLURM_TIME_FORMAT=%s sacct -a -P -D --noconvert -S {} -E {} -o \\\n\
         JobID,JobIDRaw,Cluster,User,Account,Partition,QOS,Submit,Eligible,Start,End,Elapsed,Suspended,Timelimit,\\\n\
         NNodes,NTasks,AllocCPUS,ReqMem,ReqTRES,AllocTRES,TotalCPU,MaxRSS,{usage}NodeList,AdminComment,State,\\\n\
         JobName,ExitCode{submit_line} > sacct.txt",
        shell_word(from),
        shell_word(to)
    )
}

/// A POSIX shell script that saves every query's replies, in ranges below Prometheus's 11,000 points.
pub fn prometheus(url: &str, period: Period, step_seconds: u32) -> String {
    let (device, pod) = METRIC_CHOICES.split_at(7);
    let gpu_only = |name: &&str| {
        format!("{name}{}", if name.contains("resource") { r#"{resource=~".*_(gpu|mig_.*)"}"# } else { "" })
    };
    let queries = device.iter().map(|&name| name.to_owned()).chain(pod.iter().map(gpu_only));
    let queries: Vec<_> = queries
        .chain([r#"kube_pod_status_phase{phase=~"Succeeded|Failed"} == 1"#.to_owned()])
        .map(|query| shell_word(&query))
        .collect();
    format!(
        r#"#!/bin/sh
set -eu
url={url}
start={from} end={to} step={step_seconds}
mkdir -p gpu-export
for query in \
  {queries}
do
  from=$start
  while [ "$from" -lt "$end" ]; do
    to=$((from + step * 10000))
    [ "$to" -le "$end" ] || to=$end
    curl -sS -G "$url/api/v1/query_range" --data-urlencode "query=$query" \
      -d "start=$from" -d "end=$((to - 1))" -d "step=$step" -o "gpu-export/${{query%%[{{ ]*}}-$from.json"
    from=$to
  done
done
"#,
        url = shell_word(url.trim_end_matches('/')),
        from = period.from,
        to = period.to,
        queries = queries.join(" \\\n  "),
    )
}

//! The commands that export what idletally reads.

use crate::format::shell_word;
use crate::time::Period;

/// The releases whose `sacct` commands differ.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum SlurmVersion {
    /// Before 18.08: no TRESUsage columns.
    Oldest,
    /// Before 21.08: no SubmitLine, and not always Reason.
    Older,
    /// 21.08 and later.
    Current,
}

/// Typed columns stand between the free-text ones, so that a row with a stray delimiter can be realigned.
fn columns(version: SlurmVersion) -> String {
    let usage = if version > SlurmVersion::Oldest { "TRESUsageInTot," } else { "" };
    let (reason, submit_line) = if version == SlurmVersion::Current { ("Reason,", ",SubmitLine") } else { ("", "") };
    format!(
        "JobID,JobIDRaw,Cluster,User,Account,Partition,QOS,Submit,Eligible,Start,End,Elapsed,Suspended,Timelimit,\\\n\
         NNodes,NTasks,AllocCPUS,ReqMem,ReqTRES,AllocTRES,TotalCPU,MaxRSS,{usage}{reason}NodeList,AdminComment,State,\\\n\
         JobName,ExitCode{submit_line}"
    )
}

/// Epoch times leave no doubt about the zone.
const SACCT: &str = "SLURM_TIME_FORMAT=%s sacct -a -P -D --noconvert";

/// One command. Of a job that crosses an end of the period, it gives only the steps that reach into the period.
pub fn sacct(from: &str, to: &str, version: SlurmVersion) -> String {
    format!("{SACCT} -S {} -E {} -o \\\n{} > sacct.txt", shell_word(from), shell_word(to), columns(version))
}

/// Like [`sacct`], and then adds the jobs that ran at either end again, by ID, which gives all their steps.
pub fn sacct_with_all_steps(from: &str, to: &str, version: SlurmVersion) -> String {
    // An ID also brings the job's other runs and its namesakes. awk keeps those whose ID and Submit the first
    // command gave, or the export would seem to cover a longer time than it does.
    format!(
        r#"records() {{ {SACCT} "$@" -o \
{columns}; }}
records -S {from} -E {to} > sacct.txt
for edge in {from} {to}; do sacct -a -P -D -X -n -s R,S -S "$edge" -E "$edge" -o JobID; done |
  sort -u | xargs -r -n 2000 | tr ' ' , | while read -r ids; do records -n -j "$ids"; done |
  awk -F'|' '$1 ~ /^[0-9_+]+$/ && NF > 8 {{ if (NR == FNR) known[$1, $8]; keep = ($1, $8) in known }}
    NR > FNR && keep' sacct.txt - >> sacct.txt"#,
        columns = columns(version),
        from = shell_word(from),
        to = shell_word(to),
    )
}

/// The nodes, partitions and limits as they are now, which explain why jobs waited.
pub fn inventories() -> String {
    "sinfo -N -o '%N|%P|%c|%m|%G' > sinfo.txt
scontrol show partition -o > partitions.txt
sacctmgr show qos -P > qos.txt"
        .to_owned()
}

/// Commands that log the GPUs of one host every ten seconds, in the background.
pub(crate) const LOGS: [&str; 2] = [
    "nvidia-smi --query-gpu=timestamp,index,name,utilization.gpu,memory.used,memory.total,power.draw \\\n  \
     --format=csv -l 10 > \"$(hostname -s).csv\" &",
    "amd-smi monitor -p -u -v --csv -w 10 > \"$(hostname -s).csv\" &",
];

/// A POSIX shell script that saves every query's replies. A login within `url` is left out of it.
pub fn prometheus(url: &str, period: Period, step_seconds: u32) -> String {
    let url = shell_word(&without_login(url.trim().trim_end_matches('/')));
    let filled = |line: &str| match line.split_once('=') {
        Some(("url", _)) => format!("url={url}\n"),
        Some(("start", _)) => format!("start={} end={} step={step_seconds}\n", period.from, period.to),
        _ => format!("{line}\n"),
    };
    include_str!("prometheus-export.sh").lines().map(filled).collect()
}

fn without_login(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |colon| colon + 3));
    let authority = rest.split('/').next().unwrap_or(rest);
    format!("{scheme}{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}

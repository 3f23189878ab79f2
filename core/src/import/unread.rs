//! The files of schedulers that have no reader, known well enough to say so.

use super::FileReport;
use crate::diagnostic::{Code, Diagnostic, Refusal};

const LSF: (&str, &str) = (
    "IBM LSF",
    "Make a table of it, as bjobs -a -u all -o \"jobid user queue stat start_time finish_time nalloc_slot \
     delimiter=','\" does, and assign its columns.",
);
const GRID_ENGINE: (&str, &str) = (
    "Grid Engine",
    "Make a CSV with a row for each job and a header, such as of job_number, owner, start_time, end_time and slots, \
     and assign its columns.",
);
const CONDOR: (&str, &str) = (
    "HTCondor",
    "Make a CSV with a row for each job and a header, such as of ClusterId, Owner, JobCurrentStartDate, \
     CompletionDate and RequestGpus, and assign its columns.",
);
const PBS: (&str, &str) =
    ("qstat or of PBS's server log", "Give the accounting logs, from server_priv/accounting on the PBS server.");

fn scheduler(line: &str) -> Option<(&'static str, &'static str)> {
    let words: Vec<&str> = line.split_whitespace().take(5).collect();
    let cells = || line.split(':');
    let is_time = |cell: &str| matches!(cell.len(), 1 | 10 | 13 | 16) && cell.bytes().all(|byte| byte.is_ascii_digit());
    let is_record = cells().count() >= 43 && cells().skip(8).take(3).all(is_time);
    Some(match words[..] {
        ["\"JOB_FINISH\"" | "\"JOB_FINISH2\"" | "\"JOB_NEW\"", ..] | ["JOBID", "USER", "STAT", "QUEUE", ..] => LSF,
        ["Job", id, "User" | "Job", ..] if id.starts_with('<') => LSF,
        ["qname" | "jobnumber", _] | ["job-ID", "prior", ..] => GRID_ENGINE,
        _ if is_record || line.starts_with("{\"job_number\"") => GRID_ENGINE,
        ["ClusterId" | "GlobalJobId", "=", _] | ["\"ClusterId\":", _] | ["ID", "OWNER", "SUBMITTED", ..] => CONDOR,
        ["000", id, ..] if id.starts_with('(') => CONDOR,
        ["Job", "Id:", _] | ["Job", "id" | "ID", "Name" | "Username", ..] | ["\"pbs_version\":", _] => PBS,
        _ if line.contains(";Server@") || line.contains("PBS_Server") && line.contains(';') => PBS,
        _ => return None,
    })
}

/// A better refusal for a file that no reader knew, if it is another scheduler's.
pub fn explain(refusal: Refusal, head: &[u8], report: &mut FileReport) -> Refusal {
    let is_unknown = matches!(refusal.code, Code::UnknownFormat | Code::NeedsColumns | Code::InvalidJson);
    let head = String::from_utf8_lossy(if is_unknown { head } else { &[] });
    let found = (1..).zip(head.lines()).find_map(|(number, line)| Some((number, scheduler(line)?)));
    let Some((line, (name, remedy))) = found else { return refusal };
    (report.preview, report.trial) = Default::default();
    Box::new(Diagnostic { remedy: remedy.to_owned(), ..Diagnostic::new(Code::OtherScheduler, name).at_line(line) })
}

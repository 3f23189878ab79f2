//! Whose limit sacct's Reason names. The words are those of Slurm's `src/common/job_state_reason.c`.

use crate::model::inventory::Limited;

/// Slurm spells some both ways.
const RESOURCES: [&str; 11] =
    ["cpu", "gres", "jobs", "mem", "memory", "node", "billing", "license", "energy", "bb", "unknown"];

/// What stands before and after the resource.
const FORMS: [(&str, &str, Limited); 5] = [
    ("qosmax", "peruser", Limited::User),
    ("max", "peruser", Limited::User),
    ("max", "peraccount", Limited::Account),
    // The association may also be the user's own. Reason does not say.
    ("assocgrp", "", Limited::Account),
    ("qosgrp", "", Limited::Qos),
];

/// A bundle keeps whose limit it was, and not on what.
pub fn in_bundle(limited: Option<Limited>) -> &'static str {
    match limited {
        Some(Limited::User) => "UserLimit",
        Some(Limited::Account) => "AccountLimit",
        Some(Limited::Qos) => "QOSLimit",
        None => "None",
    }
}

/// Only limits on what may run at once, which the end of another job lifts. That leaves out those on one job's size, on
/// submissions, and on the minutes used so far; `RunMinutes` count only the running jobs.
#[inline(never)]
pub fn limited(reason: &[u8]) -> Option<Limited> {
    let mut lower = [0; 48];
    let lower = lower.get_mut(..reason.len())?;
    lower.copy_from_slice(reason);
    lower.make_ascii_lowercase();
    let reason = std::str::from_utf8(lower).ok()?;
    match reason {
        "jobarraytasklimit" | "assocmaxjobslimit" | "associationjoblimit" | "userlimit" => return Some(Limited::User),
        "accountlimit" => return Some(Limited::Account),
        "qosjoblimit" | "qoslimit" => return Some(Limited::Qos),
        _ => {}
    }
    let reason = reason.strip_suffix("limit").unwrap_or(reason);
    FORMS.into_iter().find_map(|(before, after, limited)| {
        let resource = reason.strip_prefix(before)?.strip_suffix(after)?;
        let resource = resource.strip_suffix("runminutes").or(resource.strip_suffix("runmins")).unwrap_or(resource);
        RESOURCES.contains(&resource).then_some(limited)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Filter, Workspace};

    /// For each record that counts.
    fn limits(workspace: &mut Workspace) -> Vec<Option<Limited>> {
        let mut all = Vec::new();
        workspace.scope(&Filter::default()).jobs().each(|_, job| all.push(Limited::in_flags(job.flags)));
        all
    }

    #[test]
    fn only_limits_on_what_runs_at_once_count() {
        let user = "QOSMaxGRESPerUser QOSMaxJobsPerUserLimit QOSMaxCpuPerUserLimit QOSMaxMemoryPerUser \
            MaxGRESRunMinsPerUser AssocMaxJobsLimit JobArrayTaskLimit";
        let account = "MaxGRESPerAccount MaxJobsPerAccount AssocGrpGRES AssocGrpCpuLimit AssocGrpCPURunMinutesLimit";
        let qos = "QOSGrpGRES QOSGrpJobsLimit QOSGrpMemLimit QOSGrpBillingRunMinutes QOSJobLimit";
        let none = "None Priority Dependency QOSMaxGRESPerJob QOSMaxGRESPerNode QOSMaxSubmitJobPerUserLimit \
            MaxSubmitJobsPerAccount AssocGrpSubmitJobsLimit AssocGrpGRESMinutes QOSGrpCPUMinutesLimit QOSGrpWallLimit \
            QOSMinGRES MaxMemPerLimit PartitionTimeLimit";
        let kinds =
            [(user, Some(Limited::User)), (account, Some(Limited::Account)), (qos, Some(Limited::Qos)), (none, None)];
        for (reasons, expected) in kinds {
            reasons.split_whitespace().for_each(|reason| assert_eq!(limited(reason.as_bytes()), expected, "{reason}"));
            assert_eq!(limited(in_bundle(expected).as_bytes()), expected);
        }
    }

    #[test]
    fn the_marked_jobs_are_those_that_squeue_showed_at_the_limit() {
        let mut workspace = Workspace::default();
        workspace.load("jobs", include_bytes!("../../../tests/fixtures/real-waits/seed1-base/sacct.txt"));
        let squeue = include_str!("../../../tests/fixtures/real-waits/seed1-base/squeue.txt");
        let was_limited = |job: &str| squeue.lines().any(|row| row.starts_with(job) && row.ends_with("PerUser"));
        let expected = (0..120).map(|job| was_limited(&format!("j{job:03}")).then_some(Limited::User));
        assert_eq!(limits(&mut workspace), Vec::from_iter(expected));
    }

    #[test]
    fn a_better_copy_keeps_the_limit_while_the_other_is_loaded() {
        let early = r#"{"jobs":[{"job_id":7,"time":{"submission":1772409600},"state":{"current":"PENDING","reason":"QOSGrpGRES"}}]}"#;
        let late = "JobID|Submit|Elapsed|State\n7|1772409600|01:00:00|COMPLETED\n";
        for files in [[early, late], [late, early]] {
            let mut workspace = Workspace::default();
            files.iter().for_each(|text| workspace.load("jobs", text.as_bytes()));
            assert_eq!(limits(&mut workspace), [Some(Limited::Qos)]);
            workspace.remove(workspace.sources()[usize::from(files[1] == early)].id);
            assert_eq!(limits(&mut workspace), [None]);
        }
    }
}

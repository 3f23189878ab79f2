//! Writes accounting logs as a PBS server two hours east of Greenwich would.

use std::collections::BTreeMap;

use idletally::time::civil;

use crate::HOUR;

pub const OFFSET: i64 = 2 * HOUR;

/// A record with the time at which it is written.
pub type Line = (i64, String);

pub fn line(time: i64, kind: char, id: &str, attributes: &str) -> Line {
    (time, format!("{};{kind};{id}.head;{attributes}\n", civil(time + OFFSET).strftime("%m/%d/%Y %T")))
}

/// One run of a job on one node, with 8 cores, 64 GiB and a limit of two days.
#[derive(Clone)]
pub struct Run {
    pub id: String,
    pub user: &'static str,
    pub submit: i64,
    pub start: i64,
    pub end: i64,
    pub gpus: i64,
    /// What its last record has after `end`.
    pub outcome: String,
}

impl Run {
    pub fn new(id: impl ToString, start: i64, hours: i64, gpus: i64) -> Run {
        let outcome = "Exit_status=0".to_owned();
        Run { id: id.to_string(), user: "ann", submit: start - 600, start, end: start + hours * HOUR, gpus, outcome }
    }

    pub fn with(self, outcome: &str) -> Run {
        Run { outcome: outcome.to_owned(), ..self }
    }

    /// `Q`, `S`, or a record that ends the run.
    pub fn record(&self, kind: char) -> Line {
        let Run { id, user, submit, start, end, gpus, outcome } = self;
        let who = format!(
            "user={user} group=g account=\"deep sea\" project=_pbs_project_default jobname=train queue=gpu \
             ctime={submit} qtime={submit} etime={submit}"
        );
        let placed = format!("start={start} exec_host=n1/0*8 exec_vnode=(n1[0]:ncpus=8:ngpus={gpus})");
        let asked = format!(
            "Resource_List.mem=64gb Resource_List.ncpus=8 Resource_List.ngpus={gpus} Resource_List.nodect=1 \
             Resource_List.select=1:ncpus=8:ngpus={gpus}:mem=64gb Resource_List.walltime=48:00:00"
        );
        match kind {
            'Q' => line(*submit, kind, id, &format!("{who} {asked}")),
            'S' => line(*start, kind, id, &format!("{who} {placed} {asked}")),
            _ => line(*end, kind, id, &format!("{who} {placed} {asked} end={end} {outcome} run_count=1")),
        }
    }

    pub fn records(&self, kinds: &str) -> Vec<Line> {
        kinds.chars().map(|kind| self.record(kind)).collect()
    }
}

/// A file for each of the server's days, under its name.
pub fn by_day(mut lines: Vec<Line>) -> BTreeMap<String, String> {
    lines.sort_by_key(|line| line.0);
    let mut days = BTreeMap::<String, String>::new();
    for (time, text) in lines {
        *days.entry(civil(time + OFFSET).strftime("%Y%m%d").to_string()).or_default() += &text;
    }
    days
}

pub fn text(lines: Vec<Line>) -> String {
    by_day(lines).into_values().collect()
}

/// The DCGM hook's attribute for the GPUs of the node.
pub fn hook(name: &str, values: &[&str]) -> String {
    let gpus: Vec<String> = values.iter().enumerate().map(|(index, value)| format!("gpu{index}:{value}")).collect();
    format!("resources_used.GPU_{name}_per_node_gpu=n1:({})", gpus.join("+"))
}

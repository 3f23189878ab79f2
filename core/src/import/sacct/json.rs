//! `sacct --json`, 21.08 and later. Each job is rewritten as the rows that `sacct -P` would print.

use serde_json::Value;

use super::{JobColumns, JobReader};
use crate::diagnostic::{Code, Refusal};
use crate::import::cell::Notation;
use crate::import::profile::Profiler;
use crate::import::table::{Cells, RowSink};
use crate::import::{FileReport, Format, ReadOptions, Sink};

/// The last four are not read; they are here so that inspecting a file shows them.
const COLUMNS: [&str; 31] = [
    "JobID",
    "JobIDRaw",
    "JobName",
    "State",
    "ElapsedRaw",
    "TotalCPU",
    "NTasks",
    "TRESUsageInTot",
    "TRESUsageInMax",
    "User",
    "Account",
    "Partition",
    "Cluster",
    "QOS",
    "ExitCode",
    "Submit",
    "Eligible",
    "Start",
    "End",
    "Suspended",
    "TimelimitRaw",
    "NodeList",
    "AllocTRES",
    "ReqTRES",
    "AdminComment",
    "SubmitLine",
    "Reason",
    "Group",
    "WorkDir",
    "Comment",
    "WCKey",
];

pub struct JsonJobs<'a> {
    reader: JobReader<'a>,
    profiler: Profiler,
}

impl<'a> JsonJobs<'a> {
    pub fn new(options: &ReadOptions, report: &mut FileReport, sink: Sink<'a>) -> Option<Self> {
        let names = COLUMNS.map(String::from);
        let columns = JobColumns::from_names(&names, true, false)?;
        (report.format, report.fields) = (Format::SacctJson, columns.fields);
        Some(JsonJobs {
            reader: JobReader::new(columns, Notation::default(), sink),
            profiler: Profiler::new(&names, options),
        })
    }

    pub fn job(&mut self, job: &Value, report: &mut FileReport) -> Result<(), Refusal> {
        let Some(raw_id) = number(&job["job_id"]) else {
            report.skip_row("it has no job_id", 0, job.to_string().as_bytes());
            return Ok(());
        };
        if job.get("job_state").is_some() && job.get("time").is_none() {
            return Err(Code::UnknownFormat.refuse("it is the JSON of squeue or scontrol, which holds no accounting"));
        }
        let id = display_id(job, raw_id);
        self.row(job_cells(job, &id, raw_id), report)?;
        for step in job["steps"].as_array().into_iter().flatten() {
            self.row(step_cells(step, &id), report)?;
        }
        Ok(())
    }

    pub fn finish(self, report: &mut FileReport) {
        self.reader.finish(report);
        self.profiler.finish(report);
    }

    fn row(&mut self, cells: Cells, report: &mut FileReport) -> Result<(), Refusal> {
        if self.profiler.takes_row() {
            cells.row(0).cells().enumerate().for_each(|(column, cell)| self.profiler.see(column, cell));
        }
        self.reader.row(cells.row(0), report)
    }
}

/// From 23.02 some numbers are `{set, infinite, number}`. Negative numbers and NO_VAL mean unset.
fn number(value: &Value) -> Option<u64> {
    const NO_VAL: u64 = 0xffff_fffe;
    let is_set = value["set"] != false && value["infinite"] != true;
    value
        .as_u64()
        .or(value["number"].as_u64().filter(|_| is_set))
        .filter(|&number| number != NO_VAL && number != NO_VAL + 1)
}

/// From 23.11 a state is a list: the base state, then its flags. A flag wins, as it does in sacct's text.
fn state(value: &Value) -> String {
    const FLAGS: [&str; 8] =
        ["COMPLETING", "CONFIGURING", "RESIZING", "REQUEUED", "REQUEUE_HOLD", "SPECIAL_EXIT", "STOPPED", "REVOKED"];
    let has = |flag: &&str| value.as_array().is_some_and(|list| list.iter().any(|own| own == flag));
    let flag = FLAGS.into_iter().find(has).or(has(&"REQUEUE_FED").then_some("REQUEUED"));
    flag.map_or_else(|| text(value), str::to_owned)
}

fn instant(value: &Value) -> String {
    number(value).filter(|&seconds| seconds > 0).map(|seconds| seconds.to_string()).unwrap_or_default()
}

fn text(value: &Value) -> String {
    let value = value.get(0).unwrap_or(value);
    value.as_str().map(str::to_owned).or(number(value).map(|number| number.to_string())).unwrap_or_default()
}

fn display_id(job: &Value, raw_id: u64) -> String {
    let (array, het) = (&job["array"], &job["het"]);
    let parent = |group: &Value| number(&group["job_id"]).filter(|&id| id > 0);
    match (parent(array), number(&array["task_id"]), parent(het).zip(number(&het["job_offset"]))) {
        (Some(parent), Some(task), _) => format!("{parent}_{task}"),
        (Some(parent), None, _) => {
            let throttle = number(&array["limits"]["max"]["running"]["tasks"]).filter(|&tasks| tasks > 0);
            format!(
                "{parent}_[{}{}]",
                task_list(&text(&array["task"])),
                throttle.map(|tasks| format!("%{tasks}")).unwrap_or_default()
            )
        }
        (_, _, Some((parent, offset))) => format!("{parent}+{offset}"),
        _ => raw_id.to_string(),
    }
}

/// Waiting tasks may come as a bit mask: `0x3F8` is 3-9.
fn task_list(tasks: &str) -> String {
    let Some(hex) = tasks.strip_prefix("0x") else { return tasks.to_owned() };
    let nibbles = hex.chars().rev().map(|digit| digit.to_digit(16).unwrap_or(0));
    let set: Vec<usize> = nibbles
        .enumerate()
        .flat_map(|(index, nibble)| (0..4).filter(move |bit| nibble >> bit & 1 == 1).map(move |bit| index * 4 + bit))
        .collect();
    let runs = set.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(",")
}

fn tres(list: &Value) -> String {
    let entries = list.as_array().into_iter().flatten().filter_map(|entry| {
        let (kind, name) = (text(&entry["type"]), text(&entry["name"]));
        Some(format!("{kind}{}{name}={}", if name.is_empty() { "" } else { "/" }, number(&entry["count"])?))
    });
    entries.collect::<Vec<_>>().join(",")
}

/// In a step's usage, `cpu` counts milliseconds.
fn usage_list(list: &Value) -> String {
    let spelled = |entry: &str| match entry.strip_prefix("cpu=").and_then(|millis| millis.parse::<u64>().ok()) {
        Some(millis) => format!("cpu={}", crate::format::slurm_duration(millis / 1000)),
        None => entry.to_owned(),
    };
    tres(list).split(',').map(spelled).collect::<Vec<_>>().join(",")
}

fn cpu_time(time: &Value) -> String {
    let part =
        |name: &str| Some(number(&time[name]["seconds"])? as f64 + number(&time[name]["microseconds"])? as f64 / 1e6);
    let seconds = part("user").zip(part("system")).map(|(user, system)| user + system).filter(|&seconds| seconds > 0.0);
    seconds
        .or(part("total"))
        .map(|seconds| format!("{}:{:09.6}", (seconds / 60.0) as u64, seconds % 60.0))
        .unwrap_or_default()
}

fn exit_code(job: &Value) -> String {
    let exit = &job["exit_code"];
    let signal = number(&exit["signal"]["signal_id"]).or(number(&exit["signal"]["id"])).unwrap_or(0);
    match number(&exit["return_code"]).unwrap_or(0) {
        // 22.05 prints SUCCESS for every job that was not killed by a signal.
        0 if signal == 0 && text(&job["state"]["current"]) == "FAILED" => String::new(),
        code if code > 255 => format!("{}:{signal}", code >> 8 & 255),
        code => format!("{code}:{signal}"),
    }
}

fn job_cells(job: &Value, id: &str, raw_id: u64) -> Cells {
    let time = &job["time"];
    let instant = |name: &str| instant(&time[name]);
    let has_steps = job["steps"].get(0).is_some();
    let cells: [String; COLUMNS.len()] = [
        id.to_owned(),
        raw_id.to_string(),
        text(&job["name"]),
        state(&job["state"]["current"]),
        text(&time["elapsed"]),
        // Some versions leave the job's own total at zero.
        if has_steps { String::new() } else { cpu_time(time) },
        String::new(),
        String::new(),
        String::new(),
        text(&job["user"]),
        text(&job["account"]),
        text(&job["partition"]),
        text(&job["cluster"]),
        text(&job["qos"]),
        exit_code(job),
        instant("submission"),
        instant("eligible"),
        instant("start"),
        instant("end"),
        number(&time["suspended"]).map(crate::format::slurm_duration).unwrap_or_default(),
        text(&time["limit"]),
        text(&job["nodes"]),
        tres(&job["tres"]["allocated"]),
        tres(&job["tres"]["requested"]),
        text(&job["comment"]["administrator"]),
        text(&job["submit_line"]),
        text(&job["state"]["reason"]),
        text(&job["group"]),
        text(&job["working_directory"]),
        text(&job["comment"]["job"]),
        text(&job["wckey"]["wckey"]),
    ];
    cells.into_iter().collect()
}

fn step_cells(step: &Value, job_id: &str) -> Cells {
    let id = &step["step"]["id"];
    let id = text(id.get("step_id").unwrap_or(id));
    // What a step used is filed under "requested".
    let usage = &step["tres"]["requested"];
    let cells = [
        format!("{job_id}.{}", id.rsplit('.').next().unwrap_or_default()),
        String::new(),
        text(&step["step"]["name"]),
        state(&step["state"]),
        text(&step["time"]["elapsed"]),
        cpu_time(&step["time"]),
        text(&step["tasks"]["count"]),
        usage_list(&usage["total"]),
        usage_list(&usage["max"]),
    ];
    let blanks = COLUMNS[cells.len()..].iter().take_while(|name| **name != "Start").map(|_| String::new());
    cells.into_iter().chain(blanks).chain([instant(&step["time"]["start"])]).collect()
}

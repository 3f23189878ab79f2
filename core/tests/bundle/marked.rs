//! Small exports with a marker in every text field. Each has two jobs, or two GPUs, over two hours: the first does
//! nothing and the second works.

use std::io::Write;

use base64::Engine;
use serde_json::{Value, json};

use super::Files;
use super::exporters::{self, FORMS, Form};

pub const MARKER: &str = "zqx";
/// 2026-03-02T00:00:00Z.
pub const START: i64 = 1_772_409_600;

pub fn file(name: &str, text: String) -> (String, String) {
    (format!("zqxfolder/zqx{name}"), text)
}

pub fn each_of_two(row: impl Fn(i64) -> String) -> String {
    row(0) + &row(1)
}

/// Every ten minutes.
fn each_sample(row: impl Fn(i64, i64) -> String) -> String {
    (0..12).map(|index| each_of_two(|gpu| row(START + index * 600, gpu))).collect()
}

fn clock(time: i64, layout: &str) -> String {
    idletally::time::Zone::default().format(time, layout)
}

pub fn summary(json: &Value) -> String {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(json.to_string().as_bytes()).unwrap();
    format!("JS1:{}", base64::engine::general_purpose::STANDARD.encode(gzip.finish().unwrap()))
}

pub fn sacct() -> Files {
    let header = "JobID|JobIDRaw|JobName|User|Group|Account|Partition|QOS|Cluster|NodeList|State|Start|End|Elapsed|AllocTRES|\
        TotalCPU|MaxRSS|WorkDir|SubmitLine|Comment|AdminComment|zqxheader\n";
    let times = "2026-03-02T00:00:00|2026-03-02T02:00:00|02:00:00";
    let rows = each_of_two(|n| {
        let node = json!({ "gpu_utilization": { "0": n * 50, "1": 80 }, "zqxkey": "zqxvalue" });
        let blob = summary(&json!({ "nodes": { format!("zqxnode{n}"): node }, "gpus": 2 }));
        format!(
            "7654321_{n}|765432{}|zqxname{n}|zqxuser{n}|zqxgroup|zqxaccount{n}|zqxpart|zqxqos|zqxcluster|zqxnode[{n}-2]|\
             CANCELLED by 7654321|{times}|cpu=8,gres/gpu:a100_zqxlab=2,gres/gpu=2,license/zqxlicense=1,mem=4G|04:00:00||\
             /home/zqxdir|sbatch zqxscript|zqxcomment|{blob}|zqxcell\n\
             7654321_{n}.zqxstep||zqxstepname||||||zqxcluster||COMPLETED|{times}||04:00:00|1G|||||\n",
            n + 1
        )
    });
    vec![file("jobs.txt", header.to_owned() + &rows)]
}

/// The jobs, and lists that also name what no job used.
pub fn with_inventories() -> Files {
    let sinfo = "NODELIST|PARTITION|CPUS|MEMORY|GRES|REASON\n\
        zqxnode[0-2]|zqxpart*|8|4096|gpu:a100_zqxlab:2(S:0),zqxgres:1|zqxreason\nzqxspare|zqxidle|8|4096|gpu:zqxcard:1|none\n";
    let partitions = "PartitionName=zqxpart AllowGroups=zqxgroup QoS=zqxcapped Nodes=zqxnode[0-2] TotalCPUs=24 \
        TRES=gres/gpu=6,gres/gpu:a100_zqxlab=6,license/zqxlicense=1\nPartitionName=zqxhidden Nodes=zqxfar TotalCPUs=8\n";
    let qos = "Name|Descr|Flags|MaxTRESPU\nzqxqos|zqxtext|OverPartQOS|gres/gpu:zqxtype=2,license/zqxlicense=1\nzqxunused|||\n";
    let reasons =
        "JobID|Reason|Elapsed|AllocTRES\n7654329|zqxreason|01:00:00|cpu=1\n7654330|QOSGrpGRES|01:00:00|cpu=1\n";
    let lists = [("sinfo.txt", sinfo), ("partitions.txt", partitions), ("qos.txt", qos), ("reasons.txt", reasons)];
    sacct().into_iter().chain(lists.map(|(name, text)| file(name, text.to_owned()))).collect()
}

/// The jobs, and their people. The first moves after half an hour.
pub fn with_organization() -> Files {
    let table = "user,group,zqxcolumn,name,email,manager_email,budget_gpu_hours,from,to\n\
        zqxuser0,zqxold,zqxfloor,Zqxperson Nil,zqxa@zqx.org,zqxb@zqx.org,98765,2019-01-01,2026-03-02 00:30\n\
        zqxuser0,zqxnew,zqxfloor,Zqxperson Nil,zqxa@zqx.org,zqxc@zqx.org,,2026-03-02 00:30,\n\
        zqxuser1,zqxteam,zqxfloor,Zqxperson One,,,,,\nzqxabsent,zqxempty,,,,,,,\n";
    sacct().into_iter().chain([file("people.csv", table.to_owned())]).collect()
}

fn fixed_width() -> Files {
    let line = |cells: [&str; 5]| cells.map(|cell| format!("{cell:>12} ")).concat() + "\n";
    let rows = each_of_two(|n| line([&format!("765432{}", n + 1), "zqxname", &format!("zqxuser{n}"), "02:00:00", "8"]));
    vec![file(
        "fixed.txt",
        line(["JobID", "JobName", "User", "Elapsed", "AllocCPUS"]) + &line(["------------"; 5]) + &rows,
    )]
}

fn sacct_json() -> Files {
    let job = |n: i64| {
        json!({ "job_id": 7654321 + n, "name": "zqxname", "user": format!("zqxuser{n}"), "account": "zqxaccount", "nodes": "zqxnode0",
            "partition": "zqxpart", "cluster": "zqxcluster", "qos": "zqxqos", "working_directory": "/zqxdir",
            "state": { "current": ["COMPLETED"] }, "time": { "submission": START, "start": START, "end": START + 7200, "elapsed": 7200 },
            "tres": { "allocated": [{ "type": "cpu", "name": "", "count": 8 }] } })
    };
    vec![file("jobs.json", json!({ "jobs": [job(0), job(1)] }).to_string())]
}

fn allocation() -> (String, String) {
    let rows = each_sample(|time, n| format!("{time},zqxnode{n},zqxspace{n},zqxpod-{n},zqxbox,1\n"));
    file("allocation.csv", "timestamp,node,namespace,pod,container,gpu_requested\n".to_owned() + &rows)
}

pub fn kubernetes() -> Files {
    let header = "timestamp,node,gpu_uuid,gpu_model,namespace,pod,container,zqxlabel,sm_active,gr_engine_active\n";
    let rows = each_sample(|time, n| {
        format!("{time},zqxnode{n},GPU-zqx{n},NVIDIA A100 zqx,zqxspace{n},zqxpod-{n},zqxbox,zqxcell,{n},{n}\n")
    });
    vec![file("utilization.csv", header.to_owned() + &rows), allocation()]
}

fn labels(n: i64) -> Value {
    json!({ "UUID": format!("GPU-zqx{n}"), "Hostname": format!("zqxnode{n}.zqxdomain"), "instance": "10.9.8.7:9400", "gpu": "0",
        "namespace": format!("zqxspace{n}"), "pod": format!("zqxpod-{n}"), "container": "zqxbox", "zqxlabel": "zqxvalue" })
}

fn series_name(n: i64) -> String {
    let pairs: Vec<_> = labels(n).as_object().unwrap().iter().map(|(name, value)| format!("{name}={value}")).collect();
    format!("DCGM_FI_PROF_SM_ACTIVE{{{}}}", pairs.join(","))
}

fn prometheus() -> Files {
    let series = |n: i64| {
        let mut metric = labels(n);
        metric["__name__"] = json!("DCGM_FI_PROF_SM_ACTIVE");
        json!({ "metric": metric, "values": (0..12).map(|index| json!([START + index * 600, n.to_string()])).collect::<Vec<_>>() })
    };
    let reply = json!({ "status": "success", "data": { "resultType": "matrix", "result": [series(0), series(1)] } });
    vec![file("reply.json", reply.to_string()), allocation()]
}

fn prometheus_text() -> Files {
    vec![file("metrics.txt", each_sample(|time, n| format!("{} {n} {time}000\n", series_name(n)))), allocation()]
}

fn grafana() -> Files {
    let header = "Time".to_owned() + &each_of_two(|n| format!(",\"{}\"", series_name(n).replace('"', "\"\"")));
    let rows = each_sample(
        |time, n| if n == 0 { format!("\n{},0", clock(time, "%Y-%m-%d %H:%M:%S")) } else { ",1".to_owned() },
    );
    vec![file("grafana.csv", header + &rows + "\n"), allocation()]
}

fn nvidia_smi() -> Files {
    let rows = each_sample(|time, n| format!("{}, {n}, zqxcard, {} %\n", clock(time, "%Y/%m/%d %H:%M:%S.250"), n * 29));
    vec![file("smi.csv", "timestamp, index, name, utilization.gpu [%]\n".to_owned() + &rows)]
}

fn dmon() -> Files {
    vec![file(
        "dmon.log",
        "#Entity   SMACT   GRACT\nID\n".to_owned() + &each_sample(|_, n| format!("GPU {n}     {n}.000   {n}.000\n")),
    )]
}

fn logs() -> [Files; 3] {
    let screen = |time: i64, n: i64| {
        let top = format!("{}\n| NVIDIA-SMI 550 zqxdriver |\n", clock(time, "%a %b %e %T %Y"));
        let gpu =
            format!("| {n} zqxcard On | 00:0{n}.0 Off | 0 |\n| P0 99W / 350W | 9MiB / 99MiB | {}% Default |\n", n * 29);
        if n == 0 { top + &gpu } else { gpu + "| 0 N/A 7654321 C zqxprogram 9MiB |\n" }
    };
    let amd = each_sample(|time, n| format!("{time},{n},0,{},zqxcell\n", n * 29));
    let rocm = each_sample(|time, n| format!("zqxnode: {time} card{n},{},zqxcard,zqxid\n", n * 29));
    [
        ("table.log", each_sample(screen)),
        ("amd.csv", "timestamp,gpu,xcp,gfx,zqxheader\n".to_owned() + &amd),
        ("rocm.csv", "zqxnode: device,GPU use (%),Card Series,Unique ID\n".to_owned() + &rocm),
    ]
    .map(|(name, text)| vec![file(name, text)])
}

/// The planted day of another exporter, with the jobs.
fn exported(form: Form) -> Files {
    let samples = exporters::dump(&exporters::series(form, MARKER));
    vec![file("dump.txt", samples), file("jobs.txt", exporters::sacct(MARKER, true))]
}

/// Jobs with samples, joined by label or else by node and time.
pub fn joined(has_labels: bool) -> Files {
    let jobs = each_of_two(|n| {
        format!("765432{}|zqxuser{n}|zqxnode{n}|COMPLETED|{START}|{}|gres/gpu=1\n", n + 1, START + 7200)
    });
    let label = |n: i64| if has_labels { format!("765432{}", n + 1) } else { String::new() };
    let samples = each_sample(|time, n| format!("{time},ZQXnode{n}.zqxdomain,0,{},{n},{n}\n", label(n)));
    vec![
        file("jobs.txt", "JobID|User|NodeList|State|Start|End|AllocTRES\n".to_owned() + &jobs),
        file("samples.csv", "timestamp,Hostname,gpu,hpc_job,sm_active,gr_engine_active\n".to_owned() + &samples),
    ]
}

/// Each with the figures that follow from how it is made.
pub fn every_format() -> Vec<(Files, Vec<(&'static str, f64)>)> {
    let cpu_hours = ("/jobs/cpu_hours", 2.0 * 8.0 * 2.0);
    let usage = [("/jobs/zero_gpu_hours", 2.0), ("/jobs/cpu_efficiency", 0.25), ("/jobs/memory_efficiency", 0.25)];
    let waste = vec![("/telemetry/waste_gpu_hours", 2.0), ("/telemetry/gpu_hours/productive", 2.0)];
    let mut all = vec![
        (sacct(), [cpu_hours, ("/jobs/gpu_hours", 8.0)].into_iter().chain(usage).collect()),
        (with_inventories(), vec![("/jobs/gpu_hours", 8.0)]),
        (with_organization(), vec![("/jobs/gpu_hours", 8.0)]),
        (fixed_width(), vec![cpu_hours]),
        (sacct_json(), vec![cpu_hours]),
        (nvidia_smi(), vec![("/telemetry/gpu_hours/idle", 2.0)]),
        (dmon(), vec![("/telemetry/gpu_hours/idle", 12.0 / 3600.0)]),
    ];
    all.extend(
        [kubernetes(), prometheus(), prometheus_text(), grafana(), joined(true), joined(false)]
            .map(|files| (files, waste.clone())),
    );
    all.extend(logs().map(|files| (files, vec![("/telemetry/gpu_hours/idle", 2.0)])));
    let waste = |form: Form| if matches!(form, Form::Dcgm | Form::FineJobstats) { 16.0 } else { 12.0 };
    all.extend(FORMS.map(|form| (exported(form), vec![("/waste/gpu_hours", waste(form))])));
    all.extend(super::job_sources::marked());
    all
}

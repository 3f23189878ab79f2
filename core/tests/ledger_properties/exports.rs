//! Writes a cluster out as the files that its administrator would export.

use std::collections::BTreeMap;

use base64::Engine;
use fastrand::Rng;
use idletally::Workspace;
use serde_json::{Value, json};

use crate::cluster::{Activity, Cluster, Gpu, HORIZON, Model, ORIGIN, Role, Run, STEP, USERS};
use crate::common;

/// The names in the files, by the numbers in the cluster.
#[derive(Clone, Debug)]
pub struct Spelling {
    pub users: Vec<String>,
    pub nodes: Vec<String>,
    /// Four for each node.
    pub uuids: Vec<String>,
    /// Whether samples carry the GPU's index beside its UUID.
    pub has_index: bool,
}

impl Spelling {
    pub fn plain(cluster: &Cluster) -> Spelling {
        let numbered = |prefix: &str, count: usize| (0..count).map(|number| format!("{prefix}{number:02}")).collect();
        let nodes = cluster.nodes.len();
        Spelling {
            users: numbered("user", USERS),
            nodes: numbered("node", nodes),
            uuids: numbered("GPU-", 4 * nodes),
            has_index: true,
        }
    }

    /// Other names, which sort in another order.
    pub fn renamed(&self, random: &mut Rng) -> Spelling {
        let mut rename = |names: &[String]| {
            let mut names: Vec<String> = names.iter().map(|name| format!("{name}x")).collect();
            random.shuffle(&mut names);
            names
        };
        Spelling { users: rename(&self.users), nodes: rename(&self.nodes), uuids: rename(&self.uuids), ..*self }
    }
}

/// A file before it is written. An item is one or more lines that belong together.
#[derive(Clone, Debug)]
pub struct Export {
    header: &'static str,
    pub items: Vec<String>,
}

impl Export {
    pub fn text(&self) -> String {
        format!("{}\n{}", self.header, self.items.concat())
    }

    /// Three files, none so short that its step could not be told.
    pub fn cut(&self, random: &mut Rng) -> [String; 3] {
        let count = self.items.len();
        let bounds = [0, random.usize(count / 5..=count * 2 / 5), random.usize(count * 3 / 5..=count * 4 / 5), count];
        [0, 1, 2].map(|part| Export { items: self.items[bounds[part]..bounds[part + 1]].to_vec(), ..*self }.text())
    }
}

pub struct Exports {
    pub jobs: Export,
    pub samples: Export,
    pub requests: Export,
}

impl Exports {
    pub fn of(cluster: &Cluster, spelling: &Spelling) -> Exports {
        let writer = Writer { cluster, spelling };
        Exports { jobs: writer.jobs(), samples: writer.samples(), requests: writer.requests() }
    }

    pub fn files(&self) -> Vec<String> {
        vec![self.jobs.text(), self.samples.text(), self.requests.text(), prices()]
    }
}

pub fn load(cluster: &Cluster) -> Workspace {
    common::load(&Exports::of(cluster, &Spelling::plain(cluster)).files())
}

pub fn prices() -> String {
    format!("currency: USD\ngpu_hour:\n  A100: {}\n  H100: {}\n", Model::A100.price(), Model::H100.price())
}

pub fn namespace(run: &Run) -> String {
    format!("team{}", run.user)
}

pub fn pod(run: &Run) -> String {
    format!("serve-{}", run.id)
}

fn mig_profile(sevenths: u32) -> String {
    format!("{sevenths}g.{}gb", [10, 20, 40][sevenths as usize - 1])
}

struct Writer<'a> {
    cluster: &'a Cluster,
    spelling: &'a Spelling,
}

impl Writer<'_> {
    fn jobs(&self) -> Export {
        Export {
            header: "JobID|JobIDRaw|Cluster|User|Account|Partition|QOS|JobName|State|ExitCode|Submit|Start|End|\
                     ElapsedRaw|NNodes|AllocTRES|NodeList|TRESUsageInTot|AdminComment",
            items: self.cluster.runs.iter().filter_map(|run| self.job(run)).collect(),
        }
    }

    fn job(&self, run: &Run) -> Option<String> {
        let (id, state) = (run.id, run.record.as_ref()?.state);
        let (user, account) = (&self.spelling.users[run.user], ["physics", "biology"][run.user % 2]);
        let (partition, qos) = (["short", "long"][id % 2], ["normal", "high", ""][id % 3]);
        let name = ["train_1.sh", "train_2.sh", "jupyter", "md", "fold"][id % 5];
        let exit = if state == "FAILED" { "1:0" } else { "0:0" };
        let start = ORIGIN + run.span.start;
        let end = if state == "RUNNING" { "Unknown".to_owned() } else { (ORIGIN + run.span.end).to_string() };
        let mut nodes: Vec<&str> = run.nodes().iter().map(|&node| self.spelling.nodes[node].as_str()).collect();
        nodes.sort_unstable();
        let (seconds, tres) = (run.seconds(), self.tres(run));
        let shared =
            format!("{state}|{exit}|{start}|{start}|{end}|{seconds}|{}|{tres}|{}", nodes.len(), nodes.join(","));
        let summary = if run.has_jobstats() { self.jobstats(run) } else { String::new() };
        let mut lines = format!("{id}|{id}|alpha|{user}|{account}|{partition}|{qos}|{name}|{shared}||{summary}\n");
        if let Some(peak) = run.peak_percent() {
            lines += &format!("{id}.0|{id}.0|alpha||{account}|||step|{shared}|cpu=00:01:00,gres/gpuutil={peak}|\n");
        }
        Some(lines)
    }

    fn tres(&self, run: &Run) -> String {
        let model = self.cluster.first_node(run).model.slurm_name();
        let mut counts = BTreeMap::<String, usize>::new();
        for gpu in &run.gpus {
            let kind = match self.cluster.device(gpu).sevenths {
                7 => model.to_owned(),
                sevenths => format!("nvidia_{model}_{}", mig_profile(sevenths)),
            };
            *counts.entry(kind).or_default() += 1;
        }
        let typed: String = counts.iter().map(|(kind, count)| format!("gres/gpu:{kind}={count},")).collect();
        format!("cpu=12,{typed}gres/gpu={},mem=48G,node={}", run.gpus.len(), run.nodes().len())
    }

    fn jobstats(&self, run: &Run) -> String {
        let of_node = |node: usize| {
            let by_gpu = |value: &dyn Fn(&Gpu) -> Value| {
                let gpus = run.gpus.iter().filter(|gpu| gpu.node == node);
                Value::from_iter(gpus.map(|gpu| (gpu.device.to_string(), value(gpu))))
            };
            json!({
                "total_memory": 8_u64 << 30, "used_memory": 1 << 30, "total_time": run.seconds(), "cpus": 4,
                "gpu_utilization": by_gpu(&|gpu| json!(run.jobstats_percent(gpu))),
                "gpu_used_memory": by_gpu(&|_| json!(1 << 30)), "gpu_total_memory": by_gpu(&|_| json!(80_u64 << 30)),
            })
        };
        let nodes: BTreeMap<_, _> =
            run.nodes().iter().map(|&node| (&self.spelling.nodes[node], of_node(node))).collect();
        let summary = json!({ "gpus": run.gpus.len(), "nodes": nodes, "total_time": run.seconds() });
        format!(
            "JS1:{}",
            base64::engine::general_purpose::STANDARD.encode(common::gzip(summary.to_string().as_bytes()))
        )
    }

    fn samples(&self) -> Export {
        let at = |second: i64| {
            let devices = (0..self.cluster.nodes.len()).flat_map(|node| (0..4).map(move |device| (node, device)));
            devices.filter_map(|(node, device)| self.sample(second, node, device)).collect()
        };
        Export {
            header: "timestamp,node,gpu_uuid,gpu_index,mig_instance,mig_profile,gpu_model,hpc_job,namespace,pod,container,\
                     sm_active,gr_engine_active,fb_used_mib,fb_total_mib",
            items: (0..HORIZON).step_by(STEP as usize).map(at).collect(),
        }
    }

    fn sample(&self, second: i64, node: usize, device: usize) -> Option<String> {
        let host = &self.cluster.nodes[node];
        if !host.devices[device].is_sampled[(second / STEP) as usize] {
            return None;
        }
        let is_this = |gpu: &&Gpu| gpu.node == node && gpu.device == device;
        let run =
            self.cluster.runs.iter().find(|run| run.span.contains(&second) && run.gpus.iter().any(|gpu| is_this(&gpu)));
        let owner = match (run, host.role) {
            (None, _) | (_, Role::Shared) => ",,,".to_owned(),
            (Some(run), Role::Kubernetes) => format!(",{},{},main", namespace(run), pod(run)),
            (Some(run), _) => format!("{},,,", run.id),
        };
        let readings = match run.and_then(|run| run.gpus.iter().find(is_this)).map(|gpu| gpu.at(second)) {
            Some(Activity::Productive) => "0.7,0.8,8000,10000",
            Some(Activity::Low) => "0.1,0.1,4000,10000",
            Some(Activity::Ghost) => "0.02,0.98,4000,10000",
            Some(Activity::Parked) => "0,0,4000,10000",
            Some(Activity::Idle) | None => "0,0,0,10000",
        };
        let (card, slice) = match host.devices[device].sevenths {
            7 => (device, ",".to_owned()),
            sevenths => (0, format!("{},{}", device + 1, mig_profile(sevenths))),
        };
        let index = if self.spelling.has_index { card.to_string() } else { String::new() };
        let (name, uuid) = (&self.spelling.nodes[node], &self.spelling.uuids[4 * node + card]);
        Some(format!(
            "{},{name},{uuid},{index},{slice},{},{owner},{readings}\n",
            ORIGIN + second,
            host.model.dcgm_name()
        ))
    }

    fn requests(&self) -> Export {
        let at = |second: i64| {
            let line = |run: &Run| {
                let (node, gpus) = (&self.spelling.nodes[run.gpus[0].node], run.gpus.len());
                format!("{},{},{},main,{node},{gpus},{gpus},0\n", ORIGIN + second, namespace(run), pod(run))
            };
            self.cluster.runs_on(Role::Kubernetes).filter(|run| run.span.contains(&second)).map(line).collect()
        };
        let items = (0..HORIZON).step_by(STEP as usize).map(at).filter(|lines: &String| !lines.is_empty());
        Export {
            header: "timestamp,namespace,pod,container,node,gpu_requested,gpu_limit,restarts",
            items: items.collect(),
        }
    }
}

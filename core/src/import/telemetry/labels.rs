//! Which labels name the GPU and its owner.

use super::exporters::Exporter;
use crate::import::cell::normalize;
use crate::model::cards::Card;
use crate::model::{DeviceLabels, Metric, Name, Names, Owner, hardware, hostlist};
use crate::sorting::Order;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Label {
    Uuid,
    Hostname,
    Node,
    Instance,
    Index,
    Model,
    MigInstance,
    MigProfile,
    Namespace,
    Pod,
    Container,
    ExportedNamespace,
    ExportedPod,
    ExportedContainer,
    ExportedNode,
    HpcJob,
    Resource,
    Phase,
    MetricName,
    // Those that only some exporter has.
    PartNumber,
    Serial,
    Partition,
    PartitionMode,
    /// The job, pod or virtual machine, as its manager knows it.
    ComputeUnit,
    Manager,
}

/// The usual column name, then every normalized spelling.
pub const LABELS: [(Label, &str, &str); 19] = [
    (Label::Uuid, "gpu_uuid", "uuid gpuuuid"),
    (Label::Hostname, "hostname", "hostname host"),
    (Label::Node, "node", "node nodename kubernetesnode"),
    (Label::Instance, "instance", "instance"),
    (Label::Index, "gpu_index", "gpu gpuindex gpuid index minornumber"),
    (Label::Model, "gpu_model", "modelname gpumodel model gpuname name"),
    (Label::MigInstance, "mig_instance", "gpuiid miginstance"),
    (Label::MigProfile, "mig_profile", "gpuiprofile migprofile"),
    (Label::Namespace, "namespace", "namespace podnamespace"),
    (Label::Pod, "pod", "pod podname"),
    (Label::Container, "container", "container containername"),
    (Label::ExportedNamespace, "exported_namespace", "exportednamespace exportedpodnamespace"),
    (Label::ExportedPod, "exported_pod", "exportedpod exportedpodname"),
    (Label::ExportedContainer, "exported_container", "exportedcontainer exportedcontainername"),
    (Label::ExportedNode, "exported_node", "exportednode"),
    (Label::HpcJob, "hpc_job", "hpcjob jobid slurmjobid nvidiagpujobid"),
    (Label::Resource, "resource", "resource"),
    (Label::Phase, "phase", "phase"),
    (Label::MetricName, "metric", "metric metricname field fieldname series"),
];

impl Label {
    /// Its usual name as a column.
    pub fn column(self) -> &'static str {
        match (LABELS.get(self as usize), self) {
            (Some(label), _) => label.1,
            (_, Label::PartNumber) => "card_model",
            (_, Label::Partition) => "partition",
            (_, Label::PartitionMode) => "partition_mode",
            _ => "card",
        }
    }

    pub fn named(name: &str) -> Option<Label> {
        if name == "__name__" {
            return Some(Label::MetricName);
        }
        let name = normalize(name);
        Some(LABELS.iter().find(|entry| entry.2.split(' ').any(|known| known == name))?.0)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Labels {
    values: [String; Label::Manager as usize + 1],
    /// Whether `pod` is seen to be the scrape target.
    is_of_target: bool,
}

impl Labels {
    pub fn get(&self, label: Label) -> &str {
        &self.values[label as usize]
    }

    pub fn clear(&mut self, label: Label) {
        self.values[label as usize].clear();
    }

    /// A blank value changes nothing.
    pub fn set(&mut self, label: Label, value: &str) {
        if !crate::import::cell::is_blank(value.as_bytes()) {
            value.clone_into(&mut self.values[label as usize]);
        }
    }

    /// `unnamed` is the metric of a series that carries none.
    pub fn from_pairs<'a>(pairs: impl IntoIterator<Item = &'a (String, String)> + Clone, unnamed: &str) -> Labels {
        let mut labels = Labels::default();
        let named = pairs.clone().into_iter().find(|pair| pair.0 == "__name__");
        let exporter = Exporter::of(named.map_or(unnamed, |pair| &pair.1)).map(|found| found.0);
        for (name, value) in pairs.clone() {
            let label = exporter.map_or_else(|| Label::named(name), |exporter| exporter.label(name));
            label.into_iter().for_each(|label| labels.set(label, value));
        }
        exporter.into_iter().for_each(|exporter| labels.complete_uuid(exporter));
        labels.is_of_target = pairs.into_iter().any(|(name, value)| {
            // A DaemonSet's pods are named after it, and so is the service through which they are scraped.
            let suffix = labels.get(Label::Pod).strip_prefix(value.as_str()).and_then(|rest| rest.strip_prefix('-'));
            matches!(name.as_str(), "service" | "job") && suffix.is_some_and(|suffix| suffix.len() == 5)
        });
        labels
    }

    /// Logs of two hosts both have a GPU 0, and only their file names tell them apart.
    pub fn name_after(&mut self, file: &str) {
        if [Label::Uuid, Label::Hostname, Label::Node, Label::Instance].iter().all(|&label| self.get(label).is_empty())
        {
            self.set(Label::Hostname, file);
        }
    }

    /// So that a card is the same one to every exporter.
    pub fn complete_uuid(&mut self, exporter: &Exporter) {
        let uuid = &mut self.values[Label::Uuid as usize];
        if !uuid.is_empty() && !["GPU-", "MIG-"].iter().any(|prefix| uuid.starts_with(prefix)) {
            uuid.insert_str(0, exporter.uuid_prefix);
        }
    }

    /// What the node may be called, the likeliest first.
    fn nodes(&self, metric: Metric) -> Vec<&str> {
        // The instance of a request is where its exporter runs.
        let labels: &[Label] = match metric.is_of_device() {
            true => &[Label::Hostname, Label::ExportedNode, Label::Node, Label::Instance],
            false => &[Label::ExportedNode, Label::Node],
        };
        let mut nodes: Vec<&str> =
            labels.iter().map(|&label| self.get(label)).filter(|node| !node.is_empty()).collect();
        // Between names that say nothing, a port still tells two targets apart.
        let is_blank = |node: &str| hostlist::is_placeholder(node) || node == self.get(Label::Pod);
        nodes.order_by_key(|node| (is_blank(node), is_blank(node) && !node.contains(':')));
        let is_named = |host: &&str| !is_blank(host) && host.starts_with(|first: char| first.is_ascii_alphabetic());
        let without_port = |node| str::rsplit_once(node, ':').map(|(host, _)| host).filter(is_named).unwrap_or(node);
        nodes.into_iter().map(without_port).collect()
    }

    /// The next name that the node goes by, for when the first turns out to be that of many.
    pub fn target(&self, metric: Metric, names: &mut Names) -> Name {
        let nodes = self.nodes(metric);
        names.intern(nodes.iter().find(|node| **node != nodes[0]).unwrap_or(&""))
    }

    pub fn device(&self, metric: Metric, names: &mut Names) -> DeviceLabels {
        let node = names.intern(self.nodes(metric).first().unwrap_or(&""));
        if !metric.is_of_device() {
            let profile = [Label::Resource, Label::MigProfile].map(|label| hardware::mig_profile(self.get(label)));
            let mig_profile = names.intern(&profile.into_iter().flatten().next().unwrap_or_default());
            return DeviceLabels { node, mig_profile, ..DeviceLabels::default() };
        }
        let [mut uuid, mut index, mut model, mut instance, mut profile] =
            [Label::Uuid, Label::Index, Label::Model, Label::MigInstance, Label::MigProfile].map(|own| self.get(own));
        if model.is_empty() && Card::variants(self.get(Label::PartNumber)).next().is_some() {
            model = self.get(Label::PartNumber);
        }
        // NVML gives an instance a UUID of its own, and has its profile in its name.
        if uuid.starts_with("MIG-") && !index.is_empty() {
            (instance, uuid) = (if instance.is_empty() { short_instance(uuid) } else { instance }, "");
        } else if index.starts_with("MIG-") {
            (instance, uuid, index) = (short_instance(index), index, "");
        }
        if let Some((card, own)) = model.split_once(" MIG ").filter(|_| !instance.is_empty() && profile.is_empty()) {
            (model, profile) = (card, own);
        }
        let mode = self.get(Label::PartitionMode).to_ascii_lowercase();
        if !self.get(Label::Partition).is_empty() && mode != "spx" {
            profile = if hardware::partitions(&mode, model).is_some() { &mode } else { hardware::UNKNOWN_MODE };
            // The UUID is the partition's, and the serial number the card's.
            (uuid, instance) = (self.get(Label::Serial), self.get(Label::Partition));
        }
        let [uuid, index, model, mig_instance, mig_profile] =
            [uuid, index, model, instance, profile].map(|text| names.intern(text));
        DeviceLabels { node, uuid, index, model, mig_instance, mig_profile }
    }

    /// Whether `namespace`, `pod` and `container` are those of the exporter that was scraped.
    fn names_exporter(&self, metric: Metric) -> bool {
        let (pod, is_scraped) = (self.get(Label::Pod), !self.get(Label::Instance).is_empty());
        let is_unnamed = pod.is_empty() && (is_scraped || self.get(Label::Namespace).contains("gpu-operator"));
        [Label::Pod, Label::Container].iter().any(|&label| hostlist::is_exporter(self.get(label)))
            || metric.is_of_device()
                && (self.is_of_target || is_unnamed || !pod.is_empty() && pod == self.get(Label::Hostname))
    }

    /// Prometheus puts the exporter's own pod in `pod`, and moves the workload to `exported_pod`.
    pub fn owner(&self, metric: Metric, names: &mut Names) -> Owner {
        let [namespace, pod, container] = match () {
            _ if self.is_relabelled() => {
                [Label::ExportedNamespace, Label::ExportedPod, Label::ExportedContainer].map(|label| self.get(label))
            }
            _ if self.names_exporter(metric) => [""; 3],
            _ => [Label::Namespace, Label::Pod, Label::Container].map(|label| self.get(label)),
        };
        // pandas turns a numeric column with blanks into floats, and Jobstats writes 0 for no job.
        let (job, pod) = match (self.get(Label::ComputeUnit), self.get(Label::Manager)) {
            ("", _) => (self.get(Label::HpcJob), pod),
            (unit, "" | "slurm" | "lsf" | "pbs") => (unit, pod),
            (unit, _) => ("", unit),
        };
        let job = Some(job.strip_suffix(".0").unwrap_or(job)).filter(|&job| job != "0").unwrap_or_default();
        let [namespace, pod, container, hpc_job] = [namespace, pod, container, job].map(|text| names.intern(text));
        Owner { namespace, pod, container, hpc_job }
    }

    pub fn is_relabelled(&self) -> bool {
        !self.get(Label::ExportedPod).is_empty()
    }

    /// What a series of a metric measures, given its resource or phase; `None` if it is about something else.
    pub fn measured(&self, metric: Metric) -> Option<Metric> {
        let resource = hardware::words(self.get(Label::Resource));
        let has = |words: &[&str]| resource.iter().any(|word| words.contains(&word.as_str()));
        let ends_in = |words: [&str; 2]| resource.ends_with(&words.map(str::to_owned));
        match metric {
            Metric::Finished => matches!(self.get(Label::Phase), "" | "Succeeded" | "Failed").then_some(metric),
            Metric::Requested | Metric::Limit if !resource.is_empty() => match () {
                // HAMi's and Volcano's, beside a count of GPUs.
                _ if has(&["gpucores"]) || ends_in(["gpumem", "percentage"]) || ends_in(["vgpu", "cores"]) => {
                    Some(Metric::Percent)
                }
                // Such as aliyun.com/gpu-mem, which counts gigabytes.
                _ if has(&["mem", "memory", "core", "cores", "millicores", "tiles"]) => None,
                _ if has(&["gpu"]) || ends_in(["vgpu", "number"]) => Some(metric),
                _ => hardware::mig_slices(self.get(Label::Resource)).map(|_| metric),
            },
            _ => Some(metric),
        }
    }
}

/// The start of an instance's UUID, which is enough within one card.
fn short_instance(uuid: &str) -> &str {
    // Old drivers write MIG-GPU-card/instance/part.
    uuid.split('/').nth(1).or(uuid.get(4..12)).unwrap_or(uuid)
}

/// `name{a="x", b="y"}` as its labels (the name as `__name__`) and the text that follows.
pub fn parse_series(text: &str) -> Option<(Vec<(String, String)>, &str)> {
    let (name, mut rest) = text.split_once('{')?;
    let mut pairs = Vec::new();
    if !name.trim().is_empty() {
        pairs.push(("__name__".to_owned(), name.trim().to_owned()));
    }
    loop {
        rest = rest.trim_start_matches([',', ' ']);
        if let Some(after) = rest.strip_prefix('}') {
            return Some((pairs, after.trim()));
        }
        let (label, quoted) = rest.split_once("=\"")?;
        let (mut value, mut chars) = (String::new(), quoted.chars());
        loop {
            match chars.next()? {
                '"' => break,
                '\\' => value.push(chars.next().map(|escaped| if escaped == 'n' { '\n' } else { escaped })?),
                other => value.push(other),
            }
        }
        pairs.push((label.to_owned(), value));
        rest = chars.as_str();
    }
}

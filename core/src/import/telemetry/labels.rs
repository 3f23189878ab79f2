//! Which labels name the GPU and its owner.

use crate::import::cell::normalize;
use crate::model::{DeviceLabels, Metric, Names, Owner, hardware};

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
    (Label::HpcJob, "hpc_job", "hpcjob jobid slurmjobid"),
    (Label::Resource, "resource", "resource"),
    (Label::Phase, "phase", "phase"),
    (Label::MetricName, "metric", "metric metricname field fieldname series"),
];

impl Label {
    pub fn named(name: &str) -> Option<Label> {
        if name == "__name__" {
            return Some(Label::MetricName);
        }
        let name = normalize(name);
        Some(LABELS.iter().find(|entry| entry.2.split(' ').any(|known| known == name))?.0)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Labels([String; LABELS.len()]);

impl Labels {
    pub fn get(&self, label: Label) -> &str {
        &self.0[label as usize]
    }

    pub fn clear(&mut self, label: Label) {
        self.0[label as usize].clear();
    }

    /// A blank value changes nothing.
    pub fn set(&mut self, label: Label, value: &str) {
        if !crate::import::cell::is_blank(value.as_bytes()) {
            value.clone_into(&mut self.0[label as usize]);
        }
    }

    pub fn from_pairs<'a>(pairs: impl IntoIterator<Item = &'a (String, String)>) -> Labels {
        let mut labels = Labels::default();
        for (name, value) in pairs {
            Label::named(name).into_iter().for_each(|label| labels.set(label, value));
        }
        labels
    }

    pub fn device(&self, metric: Metric, names: &mut Names) -> DeviceLabels {
        // A Hostname may be the exporter's pod, and the instance of a request is where its exporter runs.
        let candidates: &[Label] = if metric.is_of_device() {
            &[Label::Hostname, Label::Node, Label::Instance]
        } else {
            &[Label::ExportedNode, Label::Node]
        };
        let nodes = || candidates.iter().map(|&label| self.get(label)).filter(|node| !node.is_empty());
        let node = names.intern(nodes().find(|node| !is_exporter(node)).or(nodes().next()).unwrap_or_default());
        let mut name = |label: Label| names.intern(if metric.is_of_device() { self.get(label) } else { "" });
        DeviceLabels {
            node,
            uuid: name(Label::Uuid),
            index: name(Label::Index),
            model: name(Label::Model),
            mig_instance: name(Label::MigInstance),
            mig_profile: name(Label::MigProfile),
        }
    }

    /// Prometheus puts the exporter's own pod in `pod`, and moves the workload to `exported_pod`.
    pub fn owner(&self, names: &mut Names) -> Owner {
        let [namespace, pod, container] = match () {
            _ if self.is_relabelled() => {
                [Label::ExportedNamespace, Label::ExportedPod, Label::ExportedContainer].map(|label| self.get(label))
            }
            _ if is_exporter(self.get(Label::Pod)) => [""; 3],
            _ => [Label::Namespace, Label::Pod, Label::Container].map(|label| self.get(label)),
        };
        // pandas turns a numeric column with blanks into floats, and Jobstats writes 0 for no job.
        let job = self.get(Label::HpcJob);
        let job = Some(job.strip_suffix(".0").unwrap_or(job)).filter(|&job| job != "0").unwrap_or_default();
        let [namespace, pod, container, hpc_job] = [namespace, pod, container, job].map(|text| names.intern(text));
        Owner { namespace, pod, container, hpc_job }
    }

    pub fn is_relabelled(&self) -> bool {
        !self.get(Label::ExportedPod).is_empty()
    }

    /// What one unit of this series is worth in whole GPUs; `None` if it is about something else.
    pub fn worth(&self, metric: Metric) -> Option<f64> {
        let resource = self.get(Label::Resource);
        match metric {
            Metric::Finished => matches!(self.get(Label::Phase), "" | "Succeeded" | "Failed").then_some(1.0),
            Metric::Requested | Metric::Limit if !resource.is_empty() => match hardware::mig_slices(resource) {
                Some(slices) => Some(f64::from(slices) / 7.0),
                None => hardware::contains_words(resource, "gpu").then_some(1.0),
            },
            _ => Some(1.0),
        }
    }
}

fn is_exporter(pod: &str) -> bool {
    pod.contains("dcgm-exporter")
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

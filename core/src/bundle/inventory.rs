//! The nodes, partitions and limits of all loaded files, which explain the waits of a bundle's jobs.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::aliases::Aliases;
use super::{Category, Policy};
use crate::Scope;
use crate::import::bundle::inventory::each_name;
use crate::import::inventory::sinfo;
use crate::import::{Document, NodeCapacity};
use crate::model::Map;
use crate::model::inventory::Inventory;
use crate::sorting::Order;

#[derive(Default)]
pub struct Cluster {
    pub nodes: Vec<NodeCapacity>,
    pub inventory: Inventory,
}

/// Beside only some of the jobs, the GPUs of the others would look free, and would show more than was selected.
pub fn travels(scope: &Scope, policy: &Policy) -> bool {
    !policy.is_aggregates_only && scope.filter.terms.is_empty()
}

impl Cluster {
    pub fn loaded(scope: &Scope) -> Cluster {
        let mut all = Cluster::default();
        let reports = scope.workspace.sources().iter().map(|source| &source.report);
        for report in reports.filter(|report| report.refusal.is_none()) {
            if let Some(Document::Nodes(nodes)) = &report.document {
                all.nodes.extend_from_slice(nodes);
            }
            let Inventory { sizes, partitions, limits, qos_names, over_partition } = report.inventory.clone();
            all.inventory.sizes.extend(sizes);
            all.inventory.partitions.extend(partitions);
            all.inventory.limits.extend(limits);
            all.inventory.qos_names.extend(qos_names);
            all.inventory.over_partition.extend(over_partition);
        }
        all
    }

    /// What leaves. It is in the order of the aliases, as the site's order would hint at the names.
    pub fn shared(scope: &Scope, policy: &Policy, aliases: &mut Aliases) -> Cluster {
        let mut all = if travels(scope, policy) { Cluster::loaded(scope) } else { Cluster::default() };
        all.each_name(|category, name| *name = aliases.text(category, name));
        let Inventory { partitions, limits, qos_names, .. } = &mut all.inventory;
        partitions.iter_mut().for_each(|partition| partition.nodes.order());
        partitions.order_by(|a, b| (&a.name, &a.nodes).cmp(&(&b.name, &b.nodes)));
        partitions.dedup();
        limits.order();
        limits.dedup();
        qos_names.order();
        qos_names.dedup();
        all
    }

    pub fn each_name(&mut self, visit: impl FnMut(Category, &mut String)) {
        each_name(&mut self.nodes, &mut self.inventory, visit);
    }

    /// As `sinfo` prints them.
    pub fn write_nodes(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut sizes = Map::<&str, (Option<u32>, Option<u64>)>::default();
        for size in &self.inventory.sizes {
            let known = sizes.entry(&size.node).or_default();
            *known = (known.0.max(size.cpus), known.1.max(size.memory_mib));
        }
        let row = |NodeCapacity { node, partition, gpus }: &NodeCapacity| {
            let (cpus, memory) = sizes.get(node.as_str()).copied().unwrap_or_default();
            let [cpus, memory] = [cpus.map(u64::from), memory].map(super::jobs::or_blank);
            let entry = |(model, count): &(String, u32)| match model.as_str() {
                "" => format!("gpu:{count}"),
                _ => format!("gpu:{model}:{count}"),
            };
            let gres = if gpus.is_empty() { "(null)".into() } else { Vec::from_iter(gpus.iter().map(entry)).join(",") };
            format!("{node}|{partition}|{cpus}|{memory}|{gres}")
        };
        writeln!(out, "{}", sinfo::COLUMNS.join("|"))?;
        BTreeSet::from_iter(self.nodes.iter().map(row)).iter().try_for_each(|row| writeln!(out, "{row}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::inventory::Limited;
    use crate::{Filter, Workspace};

    /// All that the waits rest on, with the names that are shown, in one order.
    fn facts(workspace: &mut Workspace) -> BTreeSet<String> {
        let scope = workspace.scope(&Filter::default());
        let Cluster { nodes, mut inventory } = Cluster::loaded(&scope);
        inventory.partitions.iter_mut().for_each(|partition| partition.nodes.order());
        let mut facts = BTreeSet::from_iter(nodes.iter().map(|node| format!("{node:?}")));
        facts.extend(inventory.sizes.iter().map(|size| format!("{size:?}")));
        facts.extend(inventory.partitions.iter().map(|partition| format!("{partition:?}")));
        facts.extend(inventory.limits.iter().map(|limit| format!("{limit:?}")));
        facts.extend(inventory.qos_names.iter().map(|qos| format!("{qos} {}", inventory.over_partition.contains(qos))));
        scope
            .jobs()
            .each(|_, job| _ = facts.insert(format!("{} {:?}", scope.text(job.name), Limited::in_flags(job.flags))));
        facts
    }

    #[test]
    fn a_bundle_and_its_key_give_back_the_inventories_and_the_reasons() {
        let (mut site, mut recipient, mut zip) = (Workspace::default(), Workspace::default(), Vec::new());
        site.load("a", include_bytes!("../../tests/fixtures/real-waits/seed2-base/sacct.txt"));
        site.load("b", include_bytes!("../../tests/fixtures/real-waits/seed2-base/sinfo.txt"));
        site.load("c", include_bytes!("../../tests/fixtures/real-waits/seed2-base/partitions.txt"));
        site.load("d", b"Name|Flags|MaxTRESPU|MaxJobsPA|GrpTRES\ncapped|OverPartQOS|gres/gpu:lab=4|3|cpu=1,mem=1G,node=2\nfree||||\n");
        let written =
            crate::bundle::write(&site.scope(&Filter::default()), &Policy::default(), [1; 32], &mut zip).unwrap();
        recipient.load("bundle.zip", &zip);
        let (original, aliased) = (facts(&mut site), facts(&mut recipient));
        assert!(
            original.len() == 5 + 5 + 2 + 5 + 2 + 120
                && aliased.len() == original.len()
                && aliased.is_disjoint(&original)
        );
        recipient.load("key.json", written.key_file.as_bytes());
        assert_eq!(facts(&mut recipient), original);
        recipient.remove(recipient.sources().last().unwrap().id);
        assert_eq!(facts(&mut recipient), aliased);
    }
}

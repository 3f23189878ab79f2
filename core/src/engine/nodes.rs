//! The nodes in the loaded data, each once however it is spelt, and the nodes of each host list.

use std::ops::Range;

use super::Workspace;
use crate::contract::Dimension;
use crate::limits::HOSTS_IN_ALL_LISTS;
use crate::model::{Map, Name, hostlist};

/// Indexes the nodes. Zero stands for no node.
pub type NodeId = u32;

/// Every node that a job, a sample or a request names.
pub struct Nodes {
    names: Vec<String>,
    lists: Map<Name, Range<usize>>,
    members: Vec<NodeId>,
}

impl Nodes {
    pub fn of_workspace(workspace: &Workspace) -> Nodes {
        let (names, fleet) = (workspace.names(), &workspace.fleet);
        let mut nodes = Nodes { names: vec![String::new()], lists: Map::default(), members: vec![0] };
        let mut ids: Map<String, NodeId> = Map::default();
        let mut add = |list: Name, is_list: bool| {
            if list.is_none() || nodes.lists.contains_key(&list) {
                return;
            }
            let (text, first) = (names.text(list), nodes.members.len());
            let hosts = (is_list && first < HOSTS_IN_ALL_LISTS).then(|| hostlist::expand(text)).flatten();
            for host in hosts.filter(|hosts| !hosts.is_empty()).unwrap_or_else(|| vec![text.to_owned()]) {
                let id = *ids.entry(hostlist::short_name(&host)).or_insert(nodes.names.len() as NodeId);
                match nodes.names.get_mut(id as usize) {
                    // The fullest spelling, whichever file came first.
                    Some(known) if (host.len(), &host) > (known.len(), known) => *known = host,
                    Some(_) => {}
                    None => nodes.names.push(host),
                }
                nodes.members.push(id);
            }
            nodes.lists.insert(list, first..nodes.members.len());
        };
        fleet.devices.iter().for_each(|device| add(device.labels.node, false));
        fleet.requests.list.iter().for_each(|request| add(request.node, false));
        workspace.facets.job_names[Dimension::Node as usize].iter().for_each(|&list| add(list, true));
        workspace.jobs.pages.iter().flat_map(|page| &page.readings).for_each(|gpu| add(gpu.node, false));
        nodes
    }

    pub fn count(&self) -> usize {
        self.names.len()
    }

    pub fn name(&self, node: NodeId) -> &str {
        &self.names[node as usize]
    }

    /// The nodes of a list. Never empty: no list is no node.
    #[inline]
    pub fn of(&self, list: Name) -> &[NodeId] {
        &self.members[self.lists.get(&list).cloned().unwrap_or(0..1)]
    }

    /// The node that a single name means.
    #[inline]
    pub fn first(&self, name: Name) -> NodeId {
        self.of(name)[0]
    }
}

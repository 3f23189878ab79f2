//! GPU time rolled up by its owners, beside what they requested.

use super::tally::Groups;
use super::usage::Usage;
use super::{Dimension, Scope, rank_by};
use crate::fleet::{Party, workload};
use crate::model::{Map, Name, Owner};
use crate::sorting::Order;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rollup {
    Namespace,
    Workload,
    Pod,
    Container,
    User,
    Job,
    Node,
    Model,
}

impl Rollup {
    pub fn key(self) -> &'static str {
        ["namespace", "workload", "pod", "container", "user", "job", "node", "model"][self as usize]
    }

    pub fn label(self) -> &'static str {
        ["Namespace", "Workload", "Pod", "Container", "User", "Job", "Node", "GPU model"][self as usize]
    }

    pub fn dimension(self) -> Option<Dimension> {
        match self {
            Rollup::Namespace => Some(Dimension::Namespace),
            Rollup::User => Some(Dimension::User),
            Rollup::Node => Some(Dimension::Node),
            Rollup::Model => Some(Dimension::GpuModel),
            _ => None,
        }
    }

    /// Those that the loaded samples can fill.
    pub fn available(scope: &Scope) -> Vec<Rollup> {
        use Rollup::*;
        let parties = &scope.fleet().parties.all;
        let has_pods = parties
            .iter()
            .any(|party| matches!(party, Party::Labelled(owner) if owner.pod.is_some() || owner.namespace.is_some()));
        let has_jobs = parties.iter().any(|party| matches!(party, Party::Job(_) | Party::Ambiguous));
        let has_job_labels =
            parties.iter().any(|party| matches!(party, Party::Labelled(owner) if owner.hpc_job.is_some()));
        let all = [
            (User, has_jobs),
            (Job, has_jobs || has_job_labels),
            (Namespace, has_pods),
            (Workload, has_pods),
            (Pod, has_pods),
            (Container, has_pods),
            (Node, true),
            (Model, true),
        ];
        all.into_iter().filter(|rollup| rollup.1).map(|rollup| rollup.0).collect()
    }

    /// A party's name at this level. Parentheses mark a row that is no owner of this kind.
    pub fn name(self, scope: &Scope, party: Party) -> String {
        let text = |name: Name| scope.text(name);
        match (party, self) {
            (Party::Nobody, _) => "(no owner)".to_owned(),
            (Party::Ambiguous, _) => "(ambiguous: shared node)".to_owned(),
            (Party::Node(node), _) => format!("(requests on {})", text(node)),
            (Party::Job(place), Rollup::User) => text(scope.jobs().get(place).user).to_owned(),
            (Party::Job(place), Rollup::Job) => scope.jobs().get(place).id().text(scope.names()),
            (Party::Labelled(owner), Rollup::Job) if owner.hpc_job.is_some() => text(owner.hpc_job).to_owned(),
            (Party::Labelled(owner), Rollup::User) if owner.hpc_job.is_some() => "(jobs not in the export)".to_owned(),
            (Party::Job(_), _) => "(Slurm jobs)".to_owned(),
            (Party::Labelled(owner), _) if owner.hpc_job.is_some() && owner.pod.is_none() => "(Slurm jobs)".to_owned(),
            (Party::Labelled(_), Rollup::User | Rollup::Job) => "(Kubernetes pods)".to_owned(),
            (Party::Labelled(owner), _) => {
                let parts = match self {
                    Rollup::Namespace => [text(owner.namespace), "", ""],
                    Rollup::Workload => [text(owner.namespace), workload(text(owner.pod)), ""],
                    Rollup::Container => [text(owner.namespace), text(owner.pod), text(owner.container)],
                    _ => [text(owner.namespace), text(owner.pod), ""],
                };
                parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/")
            }
        }
    }
}

/// The fullest plain name of a party.
pub fn party_name(scope: &Scope, party: Party) -> String {
    match party {
        Party::Job(_) => {
            format!("{} job {}", Rollup::User.name(scope, party), Rollup::Job.name(scope, party)).trim().to_owned()
        }
        Party::Labelled(owner) if owner.pod.is_none() && owner.hpc_job.is_some() => {
            format!("job {}", scope.text(owner.hpc_job))
        }
        _ => Rollup::Pod.name(scope, party),
    }
}

#[derive(Clone, Default)]
pub struct Asked {
    pub hours: f64,
    pub limit_hours: Option<f64>,
    pub unscheduled_hours: f64,
    pub finished_hours: f64,
    pub restarts: Option<f64>,
}

#[derive(Default)]
pub struct Holding {
    pub usage: Usage,
    pub asked: Option<Asked>,
}

impl Holding {
    /// Requested, and on no GPU.
    pub fn unmatched_hours(&self) -> Option<f64> {
        self.asked
            .as_ref()
            .map(|asked| asked.hours - self.usage.carried_hours)
            .map(|hours| if hours > 1e-6 { hours } else { 0.0 })
    }
}

/// Most waste first.
pub fn holdings(scope: &Scope, rollup: Rollup) -> Vec<(String, Holding)> {
    let mut groups = Groups::<String, Holding>::default();
    let mut places: Map<u32, usize> = Map::default();
    scope.each_share(&mut |share| {
        let labels = share.device.labels;
        let name = [(Rollup::Node, labels.node), (Rollup::Model, labels.model)]
            .into_iter()
            .find(|by| by.0 == rollup)
            .map(|by| by.1);
        let place = *places.entry(name.map_or(share.party, |name| name.0)).or_insert_with(|| {
            groups.place(
                name.map_or_else(|| rollup.name(scope, scope.party(share.party)), |name| scope.text(name).to_owned()),
            )
        });
        groups.list[place].1.usage.add(share, scope);
    });
    if !matches!(rollup, Rollup::Model | Rollup::User | Rollup::Job) {
        each_request(scope, &mut |owner, node, add| {
            let name = match rollup {
                Rollup::Node if node.is_none() => "(unscheduled)".to_owned(),
                Rollup::Node => scope.text(node).to_owned(),
                _ => rollup.name(scope, Party::Labelled(owner)),
            };
            add(groups.entry(name).asked.get_or_insert_default());
        });
    }
    groups.list.order_by(|a, b| a.0.cmp(&b.0));
    rank_by(&mut groups.list, |group| group.1.usage.total_hours());
    rank_by(&mut groups.list, |group| group.1.usage.waste_hours());
    groups.list
}

pub fn asked_in_all(scope: &Scope) -> Option<Asked> {
    let mut all = None;
    each_request(scope, &mut |_, _, add| add(all.get_or_insert_default()));
    all
}

/// Whether the filter selects the requests of a container on a node. Requests have no user and no GPU model of their own.
pub fn selects_request(scope: &Scope, owner: Owner, node: Name) -> bool {
    let filter = &scope.filter;
    let has_model = || {
        scope
            .fleet()
            .devices
            .iter()
            .zip(scope.has_device.iter())
            .any(|(device, &is_selected)| is_selected && device.labels.node == node)
    };
    filter.terms.iter().all(|term| term.0 > Dimension::State)
        && filter.admits(Dimension::Namespace, scope.text(owner.namespace))
        && filter.admits(Dimension::Node, scope.text(node))
        && (!filter.uses(Dimension::GpuModel) || has_model())
}

type AddRequests<'a> = &'a dyn Fn(&mut Asked);

fn each_request(scope: &Scope, visit: &mut dyn FnMut(Owner, Name, AddRequests)) {
    let period = scope.period();
    // The restart counter also covers pods without GPUs.
    let containers = scope
        .fleet()
        .requests
        .list
        .chunk_by(|a, b| a.owner == b.owner)
        .filter(|all| all.iter().any(|request| request.requested > 0.0));
    for all in containers {
        let usual_node = all.iter().map(|request| request.node).max().unwrap_or_default();
        let node = |request: &crate::fleet::Request| if request.requested.is_nan() { usual_node } else { request.node };
        for requests in all
            .chunk_by(|a, b| node(a) == node(b))
            .filter(|requests| selects_request(scope, all[0].owner, node(&requests[0])))
        {
            let in_period = || {
                requests.iter().filter(|request| request.start < period.to * 1000 && request.end > period.from * 1000)
            };
            let add = |asked: &mut Asked| {
                for request in in_period() {
                    let hours =
                        (request.end.min(period.to * 1000) - request.start.max(period.from * 1000)) as f64 / 3.6e6;
                    let requested = f64::from(request.requested.max(0.0)) * hours;
                    asked.hours += requested;
                    asked.unscheduled_hours +=
                        if request.is_unscheduled && !request.is_finished { requested } else { 0.0 };
                    asked.finished_hours += if request.is_finished { requested } else { 0.0 };
                    if !request.limit.is_nan() {
                        *asked.limit_hours.get_or_insert(0.0) += f64::from(request.limit) * hours;
                    }
                    if !request.restarts.is_nan() {
                        *asked.restarts.get_or_insert(0.0) +=
                            if request.start >= period.from * 1000 { request.new_restarts.into() } else { 0.0 };
                    }
                }
            };
            if in_period().next().is_some() {
                visit(all[0].owner, node(&requests[0]), &add);
            }
        }
    }
}

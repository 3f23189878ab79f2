//! Finds users, groups, accounts, namespaces, workloads, nodes, GPUs and jobs by what is typed.

use super::job_search::{Search, named_nodes};
use super::selection::those;
use super::{By, Measure, Scope, Split, Value, inventory};
use crate::contract::{Action, Dimension, Page, SubjectKind};
use crate::model::{IdKind, JobRef, PAGE_ROWS, Set};
use crate::sorting::Order;

/// Of each kind, beyond the exact matches.
const MOST_NAMES: usize = 50;
const MOST_EXACT_JOBS: usize = 1000;

/// One thing that was found.
pub struct Hit {
    pub kind: &'static str,
    pub name: String,
    pub detail: String,
    pub is_exact: bool,
    pub page: Action,
}

/// What a text finds.
#[derive(Default)]
pub struct Found {
    /// Exact matches first.
    pub hits: Vec<Hit>,
    /// With those that are not listed.
    pub count: usize,
    pub job_count: usize,
    /// Those of several typed job IDs that no record has.
    pub absent_ids: Vec<String>,
}

/// In all loaded data, whatever the scope selects.
pub fn find(scope: &Scope, typed: &str) -> Found {
    let (scope, mut found) = (&Scope::everything(scope.workspace), Found::default());
    let Some(search) = Search::new(scope, typed) else { return found };
    let (text, keys) = (typed.trim().to_lowercase(), scope.workspace.keyring());
    let revealed = keys.reveal(&text).to_lowercase();
    let originals: Set<&str> = keys.pairs().filter(|(alias, _)| alias.contains(&text)).map(|(_, own)| own).collect();
    // `Some(true)` for an exact match. A workload or a pod is also known without its namespace.
    let matches = |name: &str| {
        let lower = name.to_lowercase();
        let is_exact =
            [&*lower, lower.rsplit('/').next().unwrap_or("")].iter().any(|own| *own == text || *own == revealed);
        (is_exact || lower.contains(&text) || originals.contains(name)).then_some(is_exact)
    };
    let hit =
        |kind, name: &str, is_exact, page| Hit { kind, name: name.to_owned(), detail: String::new(), is_exact, page };
    for (dimension, kind) in [
        (Dimension::User, SubjectKind::User),
        (Dimension::Account, SubjectKind::Account),
        (Dimension::Namespace, SubjectKind::Namespace),
    ] {
        let names = scope.facets().choices[dimension as usize].iter();
        found.add(names.filter_map(|name| Some(hit(kind.label(), name, matches(name)?, kind.open(name)))));
    }
    found.add_organization(scope, &matches);
    if inventory::has_pods(scope) || inventory::has_requests(scope) {
        for by in [By::Workload, By::Pod] {
            let rows = scope.by(Split::By(by)).rows(&[Measure::SampledHours, Measure::RequestedHours]);
            found.add(rows.iter().filter_map(|row| {
                let name = row.value().label(scope);
                Some(hit(by.title(), &name, matches(&name)?, row.link()?))
            }));
        }
    }
    let (nodes, named) = (scope.workspace.nodes(), named_nodes(scope, &revealed));
    found.add((1..nodes.count() as u32).filter_map(|node| {
        let name = nodes.name(node);
        let is_exact = named.contains(&node).then_some(true).or_else(|| matches(name))?;
        Some(hit("Node", name, is_exact, SubjectKind::Node.open(name)))
    }));
    found.add(scope.fleet().devices.iter().zip(0..).filter_map(|(device, index)| {
        let name = device.name(scope.names());
        let is_exact = matches(&name).max(matches(scope.text(device.labels.uuid)))?;
        let detail = scope.text(device.labels.model).to_owned();
        Some(Hit { detail, ..hit("GPU", &name, is_exact, Value::Gpu(index).link()?) })
    }));
    found.add_jobs(scope, &search);
    found.hits.order_by_key(|hit| !hit.is_exact);
    found
}

impl Found {
    fn add(&mut self, hits: impl Iterator<Item = Hit>) {
        let (exact, others): (Vec<Hit>, Vec<Hit>) = hits.partition(|hit| hit.is_exact);
        self.count += exact.len() + others.len();
        self.hits.extend(exact.into_iter().chain(others.into_iter().take(MOST_NAMES)));
    }

    /// Groups, and holders by the names that the organization gives them.
    fn add_organization(&mut self, scope: &Scope, matches: &dyn Fn(&str) -> Option<bool>) {
        let hit = |kind: SubjectKind, name: &str, detail: &str, is_exact| Hit {
            kind: kind.label(),
            name: name.to_owned(),
            detail: detail.to_owned(),
            is_exact,
            page: kind.open(name),
        };
        for by in scope.org_dimensions() {
            let By::Org(column) = by else { continue };
            let names = scope.org_values(column).iter();
            self.add(names.filter_map(|name| Some(hit(SubjectKind::Group(column), name, "", matches(name)?))));
        }
        let members = scope.workspace.organization.members.iter().filter(|own| matches(&own.holder).is_none());
        self.add(members.filter_map(|own| {
            let kind = [SubjectKind::User, SubjectKind::Account, SubjectKind::Namespace][own.kind as usize];
            Some(hit(kind, &own.holder, &own.name, matches(&own.name)?))
        }));
    }

    fn add_jobs(&mut self, scope: &Scope, search: &Search) {
        let jobs = scope.jobs();
        let all = those(scope.selected.chunks(PAGE_ROWS), |place| search.matches(&jobs.get(place)));
        let exact = those(all.chunks(PAGE_ROWS), |place| search.is_exact(&jobs.get(place)));
        (self.count, self.job_count) = (self.count + all.len(), all.len());
        self.absent_ids = search.absent_ids(exact.iter().map(|&place| jobs.get(place)));
        let hit = |place: JobRef, is_exact| {
            let job = jobs.get(place);
            let facts = [scope.text(job.name), scope.text(job.user), job.state.name(), scope.text(job.node_list)];
            let detail = facts.into_iter().filter(|fact| !fact.is_empty()).collect::<Vec<_>>().join(" · ");
            Hit { kind: "Job", name: scope.job_id(place), detail, is_exact, page: Action::Open(Page::Job(place)) }
        };
        // Someone who types the number of an array means all of it.
        let mut arrays = Set::default();
        for &place in exact.iter().take(MOST_EXACT_JOBS) {
            let job = jobs.get(place);
            if matches!(job.id_kind, IdKind::Task | IdKind::Range)
                && search.names_array(&job)
                && arrays.insert((job.cluster, job.id_number))
            {
                let (name, detail) = (job.id_number.to_string(), scope.text(job.name).to_owned());
                self.hits.push(Hit {
                    kind: "Array",
                    name,
                    detail,
                    is_exact: true,
                    page: Action::Open(Page::Array(place)),
                });
                self.count += 1;
            }
            self.hits.push(hit(place, true));
        }
        let others = all.iter().rev().filter(|place| exact.binary_search(place).is_err());
        self.hits.extend(others.take(MOST_NAMES).map(|&place| hit(place, false)));
    }
}

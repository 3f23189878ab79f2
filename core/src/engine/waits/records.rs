//! Reads the queue from the jobs and the pods.

use std::collections::BTreeSet;

use super::limits::Stated;
use super::queue::{Ask, Fate, GPU, NO_ASK, Numbered, Owner, Queue, Shape, wait_of};
use super::site::{PoolName, Seat, Site};
use super::survey::Survey;
use crate::engine::Workspace;
use crate::engine::ledger::Holder;
use crate::fleet::Request;
use crate::model::inventory::Limited;
use crate::model::{Flags, Job, JobRef, Map, Name, PAGE_ROWS, hardware};
use crate::sorting::Order;

/// The pool of all pods, and the cluster that it is in.
pub const PODS: &str = "Kubernetes";
/// No job takes more, and sums of these cannot overflow.
const MOST_GPUS: f64 = 1e7;

struct Reader<'a> {
    workspace: &'a Workspace,
    survey: Survey<'a>,
    /// Whether cores and memory, and so jobs without GPUs, can stand in anybody's way.
    counts_others: bool,
    has_limits: bool,
    /// Each with what orders it among those of the same second.
    asks: Vec<(Ask, u64)>,
    of_requests: Vec<u32>,
    shapes: Numbered<Shape>,
    owners: Numbered<Owner>,
    pool_names: Numbered<PoolName>,
    pools: Map<[Name; 3], u32>,
    seats: Vec<Vec<Seat>>,
    seats_of: Map<([Name; 4], bool), u32>,
}

fn thousandths(gpus: f64) -> i64 {
    (gpus.min(MOST_GPUS) * GPU as f64).round() as i64
}

fn instant(seconds: i64) -> u32 {
    seconds.clamp(0, i64::from(u32::MAX) - 1) as u32
}

impl Queue {
    pub fn of(workspace: &Workspace) -> Queue {
        let (mut survey, stated) = (Survey::new(workspace), Stated::of(workspace));
        survey.read_inventories(&hosts_by_cluster(workspace));
        let (asks, shapes, owners, pool_names, pools, seats_of) = Default::default();
        let mut reader = Reader {
            workspace,
            counts_others: survey.knows_sizes() || !stated.is_empty(),
            has_limits: !stated.is_empty(),
            survey,
            asks,
            of_requests: vec![NO_ASK; workspace.fleet.requests.list.len()],
            shapes,
            owners,
            pool_names,
            pools,
            seats: vec![Vec::new()],
            seats_of,
        };
        workspace.jobs.each(|place, job| {
            if reader.counts_others || !job.has_no_gpu() || job.requested_gpus.get() > Some(0) {
                reader.add_job(place, job);
            }
        });
        reader.add_pods();
        let (mut queue, survey, names) = reader.finish();
        queue.site = survey.finish(&queue, names);
        queue.fit_shapes();
        stated.apply(&mut queue, workspace.names());
        queue
    }

    /// A job that never started does not say how many nodes it would have got.
    fn fit_shapes(&mut self) {
        let mut of_cells = vec![GPU; self.site.cells.len()];
        self.site
            .slots
            .iter()
            .for_each(|slot| of_cells[slot.cell as usize] = slot.gpus.max(of_cells[slot.cell as usize]));
        for shape in &mut self.shapes {
            let cells = shape.pool.iter().flat_map(|&pool| &self.site.pools[pool as usize].cells);
            let largest = cells.map(|&cell| of_cells[cell as usize]).max().unwrap_or(GPU);
            shape.nodes = shape.nodes.max((shape.gpus as u64).div_ceil(largest as u64) as u32).max(1);
        }
    }
}

/// An inventory names no cluster, so its nodes have to tell.
fn hosts_by_cluster(workspace: &Workspace) -> Vec<(&str, BTreeSet<String>)> {
    let clusters = &workspace.facets.job_names[crate::Dimension::Cluster as usize];
    let mut lists = Map::<Name, crate::model::Set<Name>>::default();
    if clusters.len() > 1 {
        workspace.jobs.each(|_, job| _ = lists.entry(job.cluster).or_default().insert(job.node_list));
    }
    let hosts = |cluster: &Name| {
        let nodes = lists.get(cluster).into_iter().flatten().flat_map(|&list| workspace.nodes().of(list));
        let hosts = nodes.map(|&node| crate::model::hostlist::short_name(workspace.nodes().name(node)));
        (workspace.names().text(*cluster), hosts.collect())
    };
    let mut all: Vec<_> = clusters.iter().map(hosts).collect();
    all.order();
    all
}

impl Reader<'_> {
    /// Empty for a mix of types.
    fn kind(&self, name: Name) -> String {
        let text = self.workspace.names().text(name);
        if hardware::mix_parts(text).len() > 1 { String::new() } else { text.to_lowercase() }
    }

    fn pool(&mut self, cluster: Name, partition: Name, kind: Name) -> u32 {
        if let Some(&known) = self.pools.get(&[cluster, partition, kind]) {
            return known;
        }
        let [cluster_text, partitions] = [cluster, partition].map(|name| self.workspace.names().text(name).to_owned());
        let pool = self.pool_names.number(PoolName { cluster: cluster_text, partitions, kind: self.kind(kind) });
        *self.pools.entry([cluster, partition, kind]).or_insert(pool)
    }

    fn seats(&mut self, owner: &Owner, list: Name, has_gpus: bool) -> u32 {
        let key = ([owner.cluster, owner.partition, owner.kind, list], has_gpus);
        if let Some(&known) = self.seats_of.get(&key) {
            return known;
        }
        let [cluster, partitions] = [owner.cluster, owner.partition].map(|name| self.workspace.names().text(name));
        let wanted =
            PoolName { cluster: cluster.to_owned(), partitions: partitions.to_owned(), kind: self.kind(owner.kind) };
        let seats = self.survey.seats(&wanted, list, has_gpus);
        *self.seats_of.entry(key).or_insert(Reader::keep(&mut self.seats, seats))
    }

    fn keep(seats: &mut Vec<Vec<Seat>>, own: Vec<Seat>) -> u32 {
        if own.is_empty() {
            return 0;
        }
        seats.push(own);
        seats.len() as u32 - 1
    }

    #[inline(never)]
    fn add_job(&mut self, place: JobRef, job: &Job) {
        let wait = wait_of(job, || self.workspace.window.usual.map(|usual| usual.to)).filter(|_| job.submit.is_known());
        let run = job.run();
        let held = job.shard_cards().or(job.gpus.real()).unwrap_or(0.0);
        let (fate, until) = match (wait, run) {
            (Some((_, wait)), None) => (Fate::Left, wait.to),
            (Some(_), Some(run)) => (Fate::Started, run.from),
            (None, Some(run)) if held > 0.0 || self.counts_others => (Fate::Fixed, run.from),
            _ => return,
        };
        let asked = wait.map_or(held, |(gpus, _)| gpus);
        let gpus = thousandths(if held > 0.0 { held } else { asked });
        let kind = if job.flags.has(Flags::MODEL_FROM_TELEMETRY) { Name::NONE } else { job.gpu_model };
        let Job { cluster, user, account, qos, partition, .. } = *job;
        let owner = Owner { cluster, user, account, qos, partition, kind };
        let seats = if run.is_some() { self.seats(&owner, job.node_list, gpus > 0) } else { 0 };
        if gpus == 0 && seats == 0 && !self.has_limits {
            return;
        }
        let asked_kind = if job.flags.has(Flags::ANY_MODEL) { Name::NONE } else { kind };
        let listed = self.seats[seats as usize].first().map(|seat| seat.nodes);
        let shape = Shape {
            pool: (gpus > 0).then(|| self.pool(cluster, partition, asked_kind)),
            asked: thousandths(asked).min(gpus),
            gpus,
            nodes: listed.or(job.nodes.get()).unwrap_or(1),
            cpus: job.cpus.get().filter(|_| self.counts_others).unwrap_or(0),
            memory_mib: job.memory.get().filter(|_| self.counts_others).unwrap_or(0.0) as u32,
        };
        let (until, submit) = (instant(until), instant(wait.map_or(until, |(_, wait)| wait.from)));
        let eligible = if job.flags.has(Flags::INELIGIBLE) { until } else { job.eligible.get().unwrap_or(submit) };
        let reasons = [
            (Flags::USER_LIMIT, Limited::User),
            (Flags::ACCOUNT_LIMIT, Limited::Account),
            (Flags::QOS_LIMIT, Limited::Qos),
        ];
        let ask = Ask {
            holder: Holder::of_job(place),
            submit,
            eligible: eligible.clamp(submit, until),
            until,
            end: run.map_or(until, |run| instant(run.to)),
            weight: wait.map_or(0.0, |(gpus, _)| gpus * job.id().tasks(self.workspace.names()).0 as f64) as f32,
            shape: self.shapes.number(shape),
            seats,
            owner: self.owners.number(owner),
            fate,
            reason: reasons.into_iter().find(|(flag, _)| job.flags.has(*flag)).map(|(_, limited)| limited),
        };
        let task = if job.id_kind == crate::model::IdKind::Task { job.id_part } else { u32::MAX };
        self.asks.push((ask, u64::from(job.id_number) << 32 | u64::from(task)));
    }

    /// A container's time without a node and its time on one make one ask, if the second follows the first.
    fn add_pods(&mut self) {
        let (requests, seconds) = (&self.workspace.fleet.requests.list, |millis: i64| instant((millis + 500) / 1000));
        let name = PoolName { cluster: PODS.to_owned(), partitions: PODS.to_owned(), kind: String::new() };
        let (mut last, mut seats_on) = (None::<&Request>, Map::<Name, u32>::default());
        let mut by_name: Vec<usize> =
            (0..requests.len()).filter(|&row| requests[row].requested > 0.0 && !requests[row].is_finished).collect();
        let text = |name: Name| self.workspace.names().text(name);
        by_name.order_by_key(|&row| {
            let owner = requests[row].owner;
            [owner.namespace, owner.pod, owner.container].map(text)
        });
        for row in by_name {
            let request = &requests[row];
            let (from, to, gpus) =
                (seconds(request.start), seconds(request.end), thousandths(request.requested.into()));
            let seats = *seats_on
                .entry(request.node)
                .or_insert_with(|| Reader::keep(&mut self.seats, self.survey.seats(&name, request.node, true)));
            let goes_on = last.replace(request).is_some_and(|last| {
                (last.owner, last.end, last.requested) == (request.owner, request.start, request.requested)
                    && (last.is_unscheduled || last.node == request.node)
            });
            if !goes_on {
                let pool = Some(self.pool_names.number(name.clone()));
                let ask = Ask {
                    holder: self.workspace.ledger.requesters[row],
                    submit: from,
                    eligible: from,
                    until: from,
                    end: from,
                    weight: request.requested,
                    shape: self.shapes.number(Shape { pool, asked: gpus, gpus, nodes: 1, ..Shape::default() }),
                    seats: 0,
                    owner: self.owners.number(Owner::default()),
                    fate: Fate::Left,
                    reason: None,
                };
                self.asks.push((ask, self.asks.len() as u64));
            }
            self.of_requests[row] = self.asks.len() as u32 - 1;
            let Some((ask, _)) = self.asks.last_mut() else { continue };
            match request.is_unscheduled {
                true => (ask.until, ask.end) = (to, to),
                false => (ask.end, ask.seats, ask.fate) = (to, seats, Fate::Started),
            }
        }
    }
}

impl<'a> Reader<'a> {
    fn finish(self) -> (Queue, Survey<'a>, Vec<PoolName>) {
        let Reader { workspace, survey, asks, mut of_requests, shapes, owners, pool_names, seats, .. } = self;
        let mut order: Vec<u32> = (0..asks.len() as u32).collect();
        radsort::sort_by_key(&mut order, |&index| asks[index as usize].0.eligible);
        for tied in order.chunk_by_mut(|&a, &b| asks[a as usize].0.eligible == asks[b as usize].0.eligible) {
            tied.order_by_key(|&index| {
                let (ask, id) = &asks[index as usize];
                (ask.submit, *id, ask.until, ask.end)
            });
        }
        let (mut places, mut of_jobs) = (vec![0; asks.len()], vec![NO_ASK; workspace.jobs.pages.len() * PAGE_ROWS]);
        for (&index, place) in order.iter().zip(0..) {
            places[index as usize] = place;
            asks[index as usize].0.holder.job().into_iter().for_each(|job| of_jobs[job as usize] = place);
        }
        of_requests.iter_mut().filter(|ask| **ask != NO_ASK).for_each(|ask| *ask = places[*ask as usize]);
        let asks: Vec<Ask> = order.into_iter().map(|index| asks[index as usize].0).collect();
        let by = |time: fn(&Ask) -> Option<u32>| {
            let mut timed: Vec<(u32, u32)> =
                asks.iter().zip(0..).filter_map(|(ask, index)| Some((time(ask)?, index))).collect();
            radsort::sort_by_key(&mut timed, |(time, _)| *time);
            timed.iter().map(|(_, index)| *index).collect()
        };
        let queue = Queue {
            by_until: by(|ask| Some(ask.until)),
            by_end: by(|ask| (ask.end > ask.until).then_some(ask.end)),
            asks,
            shapes: shapes.list,
            seats,
            owners: owners.list,
            site: Site::default(),
            limits: Default::default(),
            broken_limits: 0,
            of_jobs,
            of_requests,
        };
        (queue, survey, pool_names.list)
    }
}

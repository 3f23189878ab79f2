//! A small first-fit scheduler, so that waits and node lists follow from the load.

use super::MARCH;
use super::cast::Habit;
use super::cluster::Partition;
use crate::sorting::Order;
use crate::time::{HOUR, Period};

/// A job that has waited this long is no longer overtaken, or large jobs would starve.
const PATIENCE: i64 = 14 * HOUR;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Completed,
    /// With this exit code.
    Failed(u8),
    OutOfMemory,
    Cancelled,
    Timeout,
    Requeued,
}

#[derive(Clone)]
pub struct Job {
    pub habit: &'static Habit,
    pub id: u32,
    /// The array's ID and the task's index.
    pub array: Option<(u32, u32)>,
    pub submit: i64,
    pub eligible: i64,
    pub seconds: i64,
    pub limit: i64,
    pub outcome: Outcome,
    pub vigour: f64,
    /// `None` while pending.
    pub placement: Option<Placement>,
}

#[derive(Clone)]
pub struct Placement {
    /// Ends after the month for a job that is still running.
    pub run: Period,
    /// Each node, with one bit for each unit held on it.
    pub nodes: Vec<(usize, u64)>,
}

impl Job {
    pub fn node_count(&self) -> u32 {
        self.habit.units.div_ceil(self.habit.partition.units_per_node())
    }
}

impl Placement {
    /// (node, index on the node) of each unit, in rank order.
    pub fn units(&self) -> impl Iterator<Item = (usize, u32)> + '_ {
        let of_node =
            |&(node, held): &(usize, u64)| (0..64).filter(move |bit| held >> bit & 1 == 1).map(move |bit| (node, bit));
        self.nodes.iter().flat_map(of_node)
    }
}

/// Every record by ID: a requeued job has two.
pub fn schedule(submitted: Vec<Job>) -> Vec<Job> {
    let of = |partition| submitted.iter().filter(|job| job.habit.partition == partition).cloned().collect();
    let mut records: Vec<Job> =
        Partition::ALL.into_iter().flat_map(|partition| run(partition, of(partition))).collect();
    records.order_by_key(|job| (job.id, job.submit));
    records
}

fn run(partition: Partition, mut queue: Vec<Job>) -> Vec<Job> {
    queue.order_by_key(|job| job.eligible);
    let mut free = vec![u64::MAX >> (64 - partition.units_per_node()); partition.nodes()];
    let (mut started, mut running) = (Vec::new(), Vec::<(&str, Placement)>::new());
    let mut now = MARCH.from;
    while now < MARCH.to {
        for (_, ended) in running.extract_if(.., |(_, placement)| placement.run.to <= now) {
            ended.nodes.iter().for_each(|&(node, held)| free[node] |= held);
        }
        let mut position = 0;
        while let Some(job) = queue.get(position).filter(|job| job.eligible <= now) {
            let own = running.iter().filter(|(user, _)| *user == job.habit.user);
            if Some(own.count()) == partition.qos().1 {
                position += 1;
                continue;
            }
            let Some(nodes) = claim(&mut free, job) else {
                if now - job.eligible > PATIENCE {
                    break;
                }
                position += 1;
                continue;
            };
            let job = queue.remove(position);
            let placement = Placement { run: Period { from: now, to: now + job.seconds }, nodes };
            let end = placement.run.to;
            if job.outcome == Outcome::Requeued && end < MARCH.to {
                let again = Job { submit: end, eligible: end + 120, outcome: Outcome::Completed, ..job.clone() };
                queue.insert(queue.partition_point(|other| other.eligible <= again.eligible), again);
            }
            running.push((job.habit.user, placement.clone()));
            started.push(Job { placement: Some(placement), ..job });
        }
        let arrival = queue.iter().map(|job| job.eligible).find(|&time| time > now);
        let next = running.iter().map(|(_, placement)| placement.run.to).chain(arrival).min();
        // Slurm takes a moment to notice.
        now = next.unwrap_or(MARCH.to) + 2;
    }
    started.extend(queue);
    started
}

/// Takes the job's units from the fullest nodes that have room, which keeps whole nodes free.
fn claim(free: &mut [u64], job: &Job) -> Option<Vec<(usize, u64)>> {
    let (wanted, each) = (job.node_count() as usize, job.habit.units / job.node_count());
    let mut fitting: Vec<usize> = (0..free.len()).filter(|&node| free[node].count_ones() >= each).collect();
    fitting.order_by_key(|&node| free[node].count_ones());
    let take = |&node: &usize| {
        let before = free[node];
        (0..each).for_each(|_| free[node] &= free[node] - 1);
        (node, before ^ free[node])
    };
    Some(fitting.get(..wanted)?.iter().map(take).collect())
}

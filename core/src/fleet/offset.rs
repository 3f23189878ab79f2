//! Notices when jobs and samples are whole hours apart, as when sacct's local times were read in the wrong zone.

use super::classify::reading;
use super::slurm::Join;
use super::{AllSeries, Device, Parties, track};
use crate::diagnostic::Diagnostics;
use crate::model::Clock;
use crate::settings::Settings;
use crate::sorting::Order;
use crate::time::{HOUR, Period, Zone};

/// Enough to be sure, without reading a large cluster twice.
const MOST_DEVICES: usize = 256;

/// The hours to add to the jobs' times, and a zone that does so.
pub fn detect(join: &Join, devices: &[Device], all: &AllSeries, settings: &Settings) -> Option<(i64, String)> {
    // A job's start or end, with the moments at which telemetry saw something begin or end there.
    let mut evidence: Vec<(Vec<i64>, Vec<i64>, i64)> = Vec::new();
    // Each node's jobs, with the moments at which its GPUs were in use.
    let mut uses: Vec<(Vec<Period>, Vec<i64>)> = Vec::new();
    for node in devices
        .chunk_by(|a, b| a.host == b.host)
        .filter(|node| join.placements.contains_key(&node[0].host))
        .take(MOST_DEVICES / 8)
    {
        let placements = &join.placements[&node[0].host];
        let [starts, ends, in_use] = edges(node, all, settings);
        uses.push((placements.iter().map(|placement| placement.run).collect(), in_use));
        evidence.push((placements.iter().map(|placement| placement.run.from).collect(), starts, node[0].step));
        evidence.push((placements.iter().map(|placement| placement.run.to).collect(), ends, node[0].step));
    }
    let mut labelled: crate::model::Map<_, (Period, i64)> = Default::default();
    for series in all.iter().map(|series| &series.1).filter(|series| join.by_label.contains_key(&series.owner.hpc_job))
    {
        let seen = series
            .times
            .bounds()
            .map(|(first, last)| Period { from: first / 1000, to: (last + series.step) / 1000 })?;
        labelled
            .entry(series.owner.hpc_job)
            .and_modify(|known| known.0 = known.0.union(seen))
            .or_insert((seen, series.step));
    }
    for (label, (seen, step)) in labelled {
        let runs = || join.by_label[&label].iter().map(|run| run.1);
        evidence.push((runs().map(|run| run.from).collect(), vec![seen.from], step));
        evidence.push((runs().map(|run| run.to).collect(), vec![seen.to], step));
    }

    let score = |hours: i64| -> usize {
        let matches = evidence.iter().map(|(moments, edges, step)| {
            // Work begins a little after its job does.
            let tolerance = (step / 1000 + 300).min(HOUR / 2 - 1);
            let is_near = |moment: i64| {
                edges
                    .get(edges.partition_point(|&edge| edge < moment - tolerance))
                    .is_some_and(|&edge| edge <= moment + tolerance)
            };
            moments.iter().filter(|&&moment| is_near(moment + hours * HOUR)).count()
        });
        matches.sum()
    };
    let (best, hours) =
        (-14..=14).map(|hours: i64| (score(hours), hours)).max_by_key(|&(score, hours)| (score, -hours.abs()))?;
    let mut others: Vec<usize> = (-14..=14).map(score).collect();
    others.order();
    // On a busy node some edge is always near, so the margin is taken above what chance gives.
    let (chance, current) = (others[others.len() / 2], score(0));
    if best < 3
        || best < current + 2
        || best - chance < 2 * current.saturating_sub(chance).max(1)
        || (best - current).pow(2) < 9 * chance
    {
        return None;
    }
    // Jobs that all stop working after an hour line up under a shift too, but it leaves the work of others to nobody.
    let owned = |hours: i64| uses.iter_mut().map(|(runs, in_use)| covered(runs, in_use, hours * HOUR)).sum::<usize>();
    if let [now, shifted] = [0, hours].map(owned)
        && 10 * shifted < 7 * now
    {
        return None;
    }
    let at = devices.iter().find_map(|device| device.sampled)?.from;
    let are_samples_local = all.iter().any(|series| series.1.clock == Clock::Wall) && !join.has_local_times();
    let wanted = settings.zone.offset_at(at) + if are_samples_local { hours * HOUR } else { -hours * HOUR };
    Some((hours, Zone::fitting(&[(at, wanted)])))
}

/// How many of some moments, which are in order, lie within a run that is moved by so many seconds.
fn covered(runs: &mut [Period], moments: &[i64], shift: i64) -> usize {
    runs.order_by_key(|run| run.from);
    let (before, mut reached) = (|instant: i64| moments.partition_point(|&moment| moment < instant + shift), 0);
    let more = |run: &Period| {
        let from = before(run.from).max(reached);
        reached = before(run.to).max(from);
        reached - from
    };
    runs.iter().map(more).sum()
}

/// When a GPU of the node was taken into use, when one was let go, and when one was in use.
fn edges(node: &[Device], all: &AllSeries, settings: &Settings) -> [Vec<i64>; 3] {
    let (mut starts, mut ends, mut in_use) = (Vec::new(), Vec::new(), Vec::new());
    for device in node {
        let points = track(device, all, Period::ALL, &mut Parties::default(), &mut Diagnostics::default());
        let states = points.iter().map(|point| (point.start / 1000, reading(device, point, settings)));
        let states: Vec<_> = states
            .filter(|state| state.1.class != super::Class::NoData)
            .map(|(time, reading)| (time, !reading.is_quiet() || reading.is_loaded))
            .collect();
        in_use.extend(states.iter().filter(|state| state.1).map(|state| state.0));
        for pair in states.windows(2).filter(|pair| pair[0].1 != pair[1].1) {
            if pair[1].1 { starts.push(pair[1].0) } else { ends.push(pair[1].0) }
        }
    }
    let mut moments = [starts, ends, in_use];
    moments.iter_mut().for_each(|own| own.sort_unstable());
    moments
}

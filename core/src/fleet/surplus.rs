//! A job or a pod holds no more GPUs than it was allocated, whatever the labels say.

use super::parties::{Holder, NOBODY};
use super::{Class, Parties, Party, Point};
use crate::model::Map;
use crate::sorting::Order;

/// One device's time under one holder.
struct Stay {
    device: usize,
    /// Milliseconds.
    from: i64,
    to: i64,
    has_worked: bool,
}

fn works(point: &Point) -> bool {
    !point.reading.is_quiet() && point.reading.class != Class::NoData
}

fn stays(tracks: &[Vec<Point>]) -> Map<Holder, Vec<Stay>> {
    let mut stays: Map<Holder, Vec<Stay>> = Map::default();
    for (device, points) in tracks.iter().enumerate() {
        for run in points.chunk_by(|a, b| a.holder == b.holder).filter(|run| run[0].holder != NOBODY) {
            let (own, to) = (stays.entry(run[0].holder).or_default(), run[run.len() - 1].end);
            let has_worked = run.iter().any(works);
            match own.last_mut().filter(|last| last.device == device) {
                Some(last) => (last.to, last.has_worked) = (to, last.has_worked || has_worked),
                None => own.push(Stay { device, from: run[0].start, to, has_worked }),
            }
        }
    }
    stays
}

/// At each moment a holder keeps the busiest of the devices that bear its label, as many as `allocated` gives it.
/// Returns the parties that lost any.
pub fn release(
    tracks: &mut [Vec<Point>],
    parties: &mut Parties,
    allocated: impl Fn(Party) -> Option<usize>,
) -> Vec<Party> {
    let (mut changes, mut losers) = (Vec::new(), Vec::new());
    let mut holders: Vec<_> = stays(tracks).into_iter().collect();
    holders.order_by_key(|(holder, _)| *holder);
    for (holder, stays) in holders {
        let Some(counts) = parties.of(holder).map(&allocated).collect::<Option<Vec<usize>>>() else { continue };
        let (together, fewest) = (counts.iter().sum(), counts.iter().copied().min().unwrap_or(0));
        if stays.len() <= fewest {
            continue;
        }
        let are_jobs = parties.of(holder).all(|party| matches!(party, Party::Job(_)));
        let before = changes.len();
        for stay in &stays {
            for (index, point) in tracks[stay.device].iter().enumerate().filter(|(_, point)| point.holder == holder) {
                let ranks = ranks_at(point, &stays, tracks, are_jobs);
                let kept = &ranks[..ranks.len().min(together)];
                let is_mixed = kept.iter().any(|rank| rank.is_quiet != kept[0].is_quiet);
                if kept.iter().all(|rank| rank.device != stay.device) {
                    changes.push((stay.device, index, Party::Nobody));
                } else if counts.len() > 1 && kept.len() > fewest && is_mixed && are_jobs {
                    // Each job's label is on the others' GPUs too, so nothing tells whose the idle one is.
                    changes.push((stay.device, index, Party::Ambiguous));
                }
            }
        }
        losers.extend(parties.of(holder).filter(|_| changes.len() > before));
    }
    for (device, index, party) in changes {
        tracks[device][index].holder = parties.holder([party]);
    }
    losers
}

/// Orders devices from the likeliest to be the holder's own.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_quiet: bool,
    has_not_worked: bool,
    is_empty: bool,
    device: usize,
}

/// The devices that bear a point's label in its middle, or might. Slurm never moves a job, where a pod's name can return.
fn ranks_at(point: &Point, stays: &[Stay], tracks: &[Vec<Point>], is_fixed: bool) -> Vec<Rank> {
    let middle = point.start + point.millis() / 2;
    let rank = |stay: &Stay| {
        let (points, device, has_not_worked) = (&tracks[stay.device], stay.device, !stay.has_worked);
        let sample = points.get(points.partition_point(|own| own.end <= middle)).filter(|own| own.start <= middle);
        match sample {
            Some(own) if own.holder != point.holder => None,
            Some(own) if own.reading.class != Class::NoData => Some(Rank {
                is_quiet: own.reading.is_quiet(),
                has_not_worked,
                is_empty: !own.reading.is_loaded,
                device,
            }),
            // It may be at work unseen.
            _ => (is_fixed && stay.has_worked || (stay.from..stay.to).contains(&middle)).then_some(Rank {
                is_quiet: false,
                has_not_worked,
                is_empty: true,
                device,
            }),
        }
    };
    let mut ranks: Vec<Rank> = stays.iter().filter_map(rank).collect();
    ranks.order();
    ranks
}

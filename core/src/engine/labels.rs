//! The labels that only a whole file shows to be the scrape target's, and not the node's or the workload's.

use crate::model::{Map, Name, Owner, Series, Set};
use crate::sorting::Order;

/// `exporters` are the namespaces and containers that stand beside `exported_pod` somewhere in the file.
pub fn settle(all: &mut [Series], exporters: &[(Name, Name)]) {
    let names_pods = all.iter().any(|series| series.is_of_device() && series.owner.pod.is_some());
    let shared = shared_host_names(all);
    for series in all.iter_mut().filter(|series| series.is_of_device()) {
        let Owner { namespace, pod, container, hpc_job } = series.owner;
        // Only a pod can hold a GPU.
        if exporters.contains(&(namespace, container)) || names_pods && pod.is_none() {
            series.owner = Owner { hpc_job, ..Owner::default() };
        }
        if shared.contains(&series.device.node) {
            series.device.node = series.target.or(series.device.node);
        }
    }
}

/// The names, such as an image's default, under which two targets report different cards with one index at one time.
fn shared_host_names(all: &[Series]) -> Set<Name> {
    struct Report<'a> {
        first: i64,
        last: i64,
        series: &'a Series,
    }
    let mut places: Map<(Name, Name), Vec<Report>> = Map::default();
    for series in all.iter().filter(|series| series.target.is_some() && series.device.uuid.is_some()) {
        let place = places.entry((series.device.node, series.device.index)).or_default();
        let bounds = series.times.bounds().filter(|_| series.device.index.is_some());
        place.extend(bounds.map(|(first, last)| Report { first, last, series }));
    }
    let has_clash = |own: &mut Vec<Report>| {
        own.order_by_key(|report| (report.first, report.last));
        own.windows(2).any(|pair| {
            let (a, b) = (pair[0].series, pair[1].series);
            pair[1].first <= pair[0].last && a.device.uuid != b.device.uuid && a.target != b.target
        })
    };
    places.into_iter().filter_map(|((node, _), mut own)| has_clash(&mut own).then_some(node)).collect()
}

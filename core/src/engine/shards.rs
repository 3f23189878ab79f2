//! How many shards, or MPS units, make a card. A job's record gives only how many it held.

use super::Workspace;
use crate::diagnostic::Code;
use crate::model::{Flags, Job, JobRef, Map, Name, Set, hostlist};
use crate::sorting::Order;

/// What Slurm's manual and most sites give each GPU, so that a unit of `gres/mps` is a percent.
const USUAL_MPS_UNITS: u32 = 100;

/// Whether it is MPS, and the GRES type.
type Kind = (bool, Name);

fn kind(job: &Job) -> Kind {
    (job.flags.has(Flags::MPS), if job.flags.has(Flags::MODEL_FROM_TELEMETRY) { Name::NONE } else { job.gpu_model })
}

/// A job's shards on one of its nodes.
struct Holding {
    place: JobRef,
    host: String,
    shards: u32,
}

/// Sets `shards_per_card` of every job that holds shards: from sinfo, else the fewest that the jobs and samples allow.
pub fn weigh(workspace: &mut Workspace) {
    let holdings = holdings(workspace);
    if holdings.is_empty() {
        return;
    }
    let listed = workspace.sources.iter().flat_map(|source| &source.report.shared_cards);
    let given: Map<_, u32> = listed.map(|own| ((own.is_mps, hostlist::short_name(&own.node)), own.per_card)).collect();
    let inferred = infer(workspace, &holdings);
    for own in holdings.chunk_by(|a, b| a.place == b.place) {
        let job = workspace.jobs.get(own[0].place);
        let given = own.iter().filter_map(|holding| given.get(&(kind(&job).0, holding.host.clone()))).max();
        let per_card = given.or(inferred.get(&kind(&job))).map_or(0, |&count| count.min(u16::MAX.into()) as u16);
        workspace.jobs.update(own[0].place, |job| job.shards_per_card = per_card);
        let (gres, id) = (if kind(&job).0 { "gres/mps" } else { "gres/shard" }, job.id().text(&workspace.names));
        match (given, per_card) {
            (Some(_), _) => {}
            (None, 0) => workspace.notes.note(Code::UnknownShardShare, gres, 0, format!("job {id}")),
            (None, _) => workspace.notes.state(Code::ShardShareInferred, &format!("{per_card} of {gres}")),
        }
    }
}

fn holdings(workspace: &Workspace) -> Vec<Holding> {
    let mut holdings = Vec::new();
    workspace.jobs.each(|place, job| {
        if job.shards > 0 && !job.flags.has(Flags::SHARDS_PER_CARD_GIVEN) {
            let hosts = hostlist::expand(workspace.names.text(job.node_list)).filter(|hosts| !hosts.is_empty());
            let hosts = hosts.unwrap_or_else(|| vec![String::new()]);
            let shards = u32::from(job.shards).div_ceil(job.nodes.get().unwrap_or(1).max(hosts.len() as u32));
            holdings.extend(hosts.iter().map(|host| Holding { place, host: hostlist::short_name(host), shards }));
        }
    });
    holdings
}

/// A job's shards on a node fit one card, and all that are held at once fit the node's cards, which samples count.
fn infer(workspace: &Workspace, holdings: &[Holding]) -> Map<Kind, u32> {
    let mut cards: Map<&str, Set<u32>> = Map::default();
    workspace.fleet.devices.iter().for_each(|device| _ = cards.entry(&device.host).or_default().insert(device.card));
    let (mut largest, mut changes) = (Map::<Kind, u32>::default(), Map::<(Kind, &str), Vec<(i64, i64)>>::default());
    let mut sampled = Set::default();
    for Holding { place, host, shards } in holdings {
        let job = workspace.jobs.get(*place);
        let own = largest.entry(kind(&job)).or_default();
        *own = (*own).max(*shards);
        sampled.extend(workspace.fleet.joined.contains_key(place).then_some(kind(&job)));
        if let Some(run) = job.run().filter(|_| !host.is_empty() && cards.contains_key(host.as_str())) {
            let shards = i64::from(*shards);
            changes.entry((kind(&job), host)).or_default().extend([(run.from, shards), (run.to, -shards)]);
        }
    }
    for ((kind, host), mut changes) in changes {
        changes.order();
        let (_, most) =
            changes.iter().fold((0, 0), |(level, most), change| (level + change.1, most.max(level + change.1)));
        let own = largest.entry(kind).or_default();
        *own = (*own).max((most as u32).div_ceil(cards[host].len() as u32));
        sampled.insert(kind);
    }
    let per_card = |(kind, least): (Kind, u32)| match kind {
        (true, _) if least <= USUAL_MPS_UNITS => Some((kind, USUAL_MPS_UNITS)),
        _ => sampled.contains(&kind).then_some((kind, least)),
    };
    largest.into_iter().filter_map(per_card).collect()
}

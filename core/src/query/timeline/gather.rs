//! Reads the selected pieces of the ledger and of the samples as bars, by GPU where that is known and else by node.

use super::packing::{self, Real};
use super::{Bar, Basis, FULL, Group, Lane, OWNERS, Queue, Timeline};
use crate::contract::Dimension;
use crate::engine::NodeId;
use crate::engine::ledger::{Class, Doubt, Holder};
use crate::fleet::{Party, Standing};
use crate::model::{Map, Name};
use crate::query::coder::Cut;
use crate::query::piece::{Facts, Piece, Side};
use crate::query::scan::Scan;
use crate::query::{By, Measure, Scope, Value};
use crate::sorting::Order;
use crate::time::Period;

/// 320 MB. A job has a bar for each of its GPUs, so a large machine can pass this with few jobs.
const MOST_BARS: usize = 10_000_000;

/// A node, or else a partition.
type Home = (NodeId, Name);

#[derive(Default)]
struct Contents {
    real: Vec<Real>,
    loose: Vec<Bar>,
}

struct Gatherer<'a> {
    scope: &'a Scope<'a>,
    timeline: Timeline,
    /// For each of the fleet's devices.
    real: Vec<Option<Real>>,
    homes: Map<Home, Contents>,
    /// By a job's user, or by the index of another holder.
    owners: Map<(bool, usize), u8>,
    bar_count: usize,
}

pub fn timeline(scope: &Scope) -> Timeline {
    let ranked = scope.by(By::Owner).ranked(&[Measure::AllocatedGpuHours]).top(OWNERS + 2).rows(&[]);
    let named = ranked.iter().filter(|row| row.has(Measure::AllocatedGpuHours) && !row.value().is_aside());
    let owners = named.map(|row| row.value().clone()).take(OWNERS).collect();
    let mut gatherer = Gatherer {
        scope,
        timeline: Timeline { owners, ..Timeline::default() },
        real: scope.fleet().devices.iter().map(|_| None).collect(),
        homes: Map::default(),
        owners: Map::default(),
        bar_count: 0,
    };
    let mut held = Scan::new(scope, Facts::Ledger, None);
    held.cut(Some(Cut::Nodes));
    held.run(&mut |pieces| pieces.iter().for_each(|piece| gatherer.add_held(piece)));
    if gatherer.bar_count > MOST_BARS {
        return Timeline { is_too_large: true, ..Timeline::default() };
    }
    Scan::new(scope, Facts::Samples, None)
        .run(&mut |pieces| pieces.iter().for_each(|piece| gatherer.add_sampled(piece)));
    Timeline { queue: Queue::of(scope), ..gatherer.finish() }
}

fn bar(piece: &Piece, basis: Basis, cards: f64, owner: u8) -> Bar {
    let Piece { from, to, holder, class, .. } = *piece;
    Bar { from, to, holder, cards: cards as f32, copies: 1, class, owner, basis, top: 0, bottom: FULL }
}

impl Gatherer<'_> {
    fn add_held(&mut self, piece: &Piece) {
        if piece.side == Side::Evidence || self.bar_count > MOST_BARS {
            return;
        }
        if piece.from >= piece.to {
            self.timeline.undated_hours += piece.amount;
            return;
        }
        self.timeline.hours += piece.amount;
        let (scope, owner) = (self.scope, self.owner(piece.holder));
        let cards = piece.amount * 3.6e6 / (piece.to - piece.from) as f64;
        if let Some(span) = scope.fleet().spans.get(scope.ledger().entries[piece.row as usize].span as usize) {
            let basis = if piece.doubt == Doubt::None { Basis::Seen } else { Basis::InDoubt };
            return self.real(span.device).held.push(bar(piece, basis, cards, owner));
        }
        // A slice has a lane to itself. The margin is for sums of fractions.
        let size = scope.models().spelling(piece.spelling).cards.min(1.0);
        let gpus = ((cards / size - 1e-4).ceil() as usize).clamp(1, u16::MAX.into());
        self.bar_count += gpus;
        if self.bar_count <= MOST_BARS {
            let home = match (piece.place.node().unwrap_or(0), piece.holder.job()) {
                (0, Some(place)) => (0, scope.jobs().get(place).partition),
                (node, _) => (node, Name::NONE),
            };
            let bar = Bar { copies: gpus as u16, ..bar(piece, Basis::Arranged, cards / gpus as f64, owner) };
            self.homes.entry(home).or_default().loose.push(bar);
            self.timeline.has_arranged = true;
        }
    }

    fn add_sampled(&mut self, piece: &Piece) {
        let span = &self.scope.fleet().spans[piece.row as usize];
        self.timeline.most_watts = self.timeline.most_watts.max(span.watts);
        self.timeline.most_memory_mib = self.timeline.most_memory_mib.max(span.peak_memory);
        // What is left of a sample after its job's end is no part of the job, and stays blank.
        let is_unheld = span.standing == Standing::Unevidenced
            || matches!(piece.class, Class::Unattributed | Class::Unallocated)
            || self.scope.ledger().party(piece.holder) == Party::Nobody;
        let unheld = (is_unheld && piece.from < piece.to).then(|| bar(piece, Basis::Unheld, 0.0, OWNERS as u8));
        self.real(span.device).unheld.extend(unheld);
    }

    fn real(&mut self, index: u32) -> &mut Real {
        let device = &self.scope.fleet().devices[index as usize];
        self.real[index as usize].get_or_insert_with(|| Real::new(index, device))
    }

    fn owner(&mut self, holder: Holder) -> u8 {
        let (scope, owners) = (self.scope, &self.timeline.owners);
        let user = holder.job().map(|place| scope.jobs().get(place).user);
        *self.owners.entry((user.is_some(), user.map_or(holder.other(), Name::index))).or_insert_with(|| {
            let value = match (user, scope.ledger().party(holder)) {
                (Some(user), _) => Value::term(Dimension::User, scope.text(user)),
                (_, Party::Labelled(labels)) => crate::query::dimension::owner_of_labels(scope, labels),
                _ => Value::Blank,
            };
            owners.iter().position(|own| *own == value).unwrap_or(OWNERS) as u8
        })
    }

    fn finish(mut self) -> Timeline {
        let (scope, nodes, mut timeline) = (self.scope, self.scope.workspace.nodes(), self.timeline);
        for real in self.real.into_iter().flatten() {
            let node = nodes.first(scope.fleet().devices[real.device as usize].labels.node);
            self.homes.entry((node, Name::NONE)).or_default().real.push(real);
        }
        let named = |((node, partition), contents): (Home, Contents)| {
            let name = if node == 0 { scope.text(partition) } else { nodes.name(node) };
            let dimension = if node == 0 { Dimension::Partition } else { Dimension::Node };
            ((node == 0, in_natural_order(name)), Value::term(dimension, name), contents)
        };
        let mut homes: Vec<_> = self.homes.into_iter().map(named).collect();
        homes.order_by(|a, b| (&a.0, &a.1).cmp(&(&b.0, &b.1)));
        for ((has_no_node, _), value, Contents { real, loose }) in homes {
            let first = timeline.lanes.len();
            timeline.lanes.extend(packing::lanes(scope, real, loose));
            timeline.groups.push(Group { value, is_node: !has_no_node, lanes: first..timeline.lanes.len() });
        }
        let extent = |lane: &Lane| {
            Some(Period { from: lane.bars.first()?.from / 1000, to: (lane.bars.last()?.to + 999) / 1000 })
        };
        timeline.extent = timeline.lanes.iter().filter_map(extent).reduce(Period::union);
        timeline
    }
}

/// A key by which `gpu9` comes before `gpu10`.
fn in_natural_order(name: &str) -> Vec<u8> {
    let mut key = Vec::new();
    for run in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        key.extend(std::iter::repeat_n(
            b'0',
            if run[0].is_ascii_digit() { 12_usize.saturating_sub(run.len()) } else { 0 },
        ));
        key.extend(run);
    }
    key
}

//! Passes the selected facts through the cuts and conditions that a question needs, a batch at a time.

use super::causes::{Splitter, instants};
use super::coder::{Coder, Cut};
use super::condition::Sieve;
use super::dimension::Source;
use super::origin::keys_of;
use super::piece::{Facts, Filler, Piece, Side, Wanted};
use super::{By, Condition, Key, Pin, Scope, Value};
use crate::engine::ledger::{Class, Place, UNDATED};
use crate::model::{Evidence, JobRef, PAGE_ROWS, Set};
use crate::time::Period;

/// Takes a batch of pieces, and may change it.
pub(super) type Visit<'a> = &'a mut dyn FnMut(&mut Vec<Piece>);

enum Stage<'a> {
    Cut(Cut),
    /// What [`Cut::Causes`] becomes, once all the cuts in time are known.
    Causes(Option<Splitter>),
    Sieve(Box<Sieve<'a>>),
    /// Keeps the pieces that have one value.
    Pin(Box<Coder<'a>>, &'a Value),
    /// Drops those that have one of some lists of values.
    Except(Vec<Coder<'a>>, Set<Vec<&'a Value>>),
}

/// One pass over one table of facts.
pub(super) struct Scan<'a> {
    scope: &'a Scope<'a>,
    facts: Facts,
    periods: Option<&'a [Period]>,
    /// Only these jobs.
    among: Option<&'a [JobRef]>,
    wanted: Wanted,
    stages: Vec<Stage<'a>>,
}

impl<'a> Scan<'a> {
    /// Over what the scope selects.
    pub fn new(scope: &'a Scope<'a>, facts: Facts, among: Option<&'a [JobRef]>) -> Scan<'a> {
        // The selected jobs have passed. But of a job that can be divided, only a part may have.
        let still_applies = |sieve: &Sieve| match facts {
            Facts::Jobs | Facts::Submissions => !matches!(sieve.cut(), None | Some(Cut::Doubt(_))),
            _ => true,
        };
        let sieves = scope.conditions.iter().map(|condition| Sieve::new(scope, condition)).filter(still_applies);
        Scan { periods: scope.periods.as_deref(), among, ..Scan::through(scope, facts, sieves.collect()) }
    }

    /// Over all time, under other conditions.
    pub fn under(scope: &'a Scope<'a>, facts: Facts, conditions: &[&'a Condition]) -> Scan<'a> {
        Scan::through(scope, facts, conditions.iter().map(|condition| Sieve::new(scope, condition)).collect())
    }

    fn through(scope: &'a Scope<'a>, facts: Facts, sieves: Vec<Sieve<'a>>) -> Scan<'a> {
        let mut scan = Scan { scope, facts, periods: None, among: None, wanted: Wanted::default(), stages: Vec::new() };
        let sieves: Vec<(Option<Cut>, Sieve)> = sieves.into_iter().map(|sieve| (sieve.cut(), sieve)).collect();
        // What is in doubt is set apart before any condition, so that their order decides nothing.
        for doubt in sieves.iter().filter_map(|(cut, _)| cut.as_ref()?.doubt()) {
            scan.cut(Some(Cut::Doubt(doubt)));
        }
        for (cut, sieve) in sieves {
            scan.cut(cut.filter(|cut| !matches!(cut, Cut::Doubt(_))));
            scan.stages.push(Stage::Sieve(Box::new(sieve)));
        }
        scan
    }

    /// Keeps one row of a grouping. The pieces are cut as they were for that, so it has the same figures.
    pub fn pin(&mut self, pins: &'a [Pin]) {
        let scope = self.scope;
        let coder = |key: Key| Coder::new(scope, key.split());
        pins.iter().flat_map(keys_of).for_each(|key| self.cut(coder(key).cut));
        self.stages.extend(pins.iter().map(|pin| match pin {
            (_, Value::Except(rows)) => {
                let values = rows.iter().map(|row| row.iter().map(|(_, value)| value).collect());
                Stage::Except(keys_of(pin).map(coder).collect(), values.collect())
            }
            (key, value) => Stage::Pin(Box::new(coder(*key)), value),
        }));
    }

    pub fn cut(&mut self, cut: Option<Cut>) {
        let (scope, Some(cut)) = (self.scope, cut) else { return };
        if let Cut::Moves(_) = cut {
            self.cut(cut.doubt().map(Cut::Doubt));
        }
        self.wanted.times |= matches!(cut, Cut::Time(_) | Cut::Moves(_));
        self.wanted.hardware |= matches!(cut, Cut::Nodes | Cut::Models);
        let is_needed = match cut {
            Cut::Doubt(_) => self.facts == Facts::Ledger && scope.ledger().has_doubt,
            Cut::Moves(_) => true,
            Cut::Models => scope.models().spellings.iter().any(|spelling| !spelling.parts.is_empty()),
            Cut::Nodes | Cut::Time(_) => true,
            Cut::Causes => return self.stages.extend((self.facts == Facts::Waits).then_some(Stage::Causes(None))),
        };
        self.stages.extend(is_needed.then_some(Stage::Cut(cut)));
    }

    /// Passes given pieces in place of the facts.
    pub fn take(mut self, pieces: &mut Vec<Piece>, visit: Visit) {
        pass(self.scope, self.facts, &mut self.stages, pieces, visit);
    }

    pub fn run(mut self, visit: Visit) {
        let (scope, facts, among) = (self.scope, self.facts, self.among);
        // The ledger is searched by bisection, which would pass over jobs that came in another order.
        let sorted = among.filter(|places| !places.is_sorted()).map(|places| {
            let mut places = places.to_vec();
            places.sort_unstable();
            places
        });
        let among = sorted.as_deref().or(among);
        if let Some(first) = self.stages.iter().position(|stage| matches!(stage, Stage::Causes(_))) {
            let cuts =
                self.stages.iter().filter_map(|stage| if let Stage::Cut(cut) = stage { Some(cut) } else { None });
            self.stages[first] = Stage::Causes(Splitter::new(scope, &instants(self.periods, cuts)));
        }
        let mut filler =
            Filler { scope, periods: self.periods, wanted: self.wanted, pieces: Vec::with_capacity(PAGE_ROWS) };
        let mut flush = |pieces: &mut Vec<Piece>| pass(scope, facts, &mut self.stages, pieces, visit);
        let stretches = |rows: usize| (0..rows).step_by(PAGE_ROWS).map(move |first| first..rows.min(first + PAGE_ROWS));
        let mut read_listed = |rows: &[u32]| {
            for rows in rows.chunks(PAGE_ROWS) {
                filler.add_listed_entries(rows);
                flush(&mut filler.pieces);
            }
        };
        match (facts, among) {
            (Facts::Ledger, Some(places)) => read_listed(&scope.ledger().rows_of(places)),
            (Facts::Ledger, None) if let Some(rows) = few_entries(scope) => read_listed(rows),
            (Facts::Ledger, None) => stretches(scope.ledger().entries.len()).for_each(|rows| {
                filler.add_entries(rows);
                flush(&mut filler.pieces);
            }),
            (Facts::Samples, _) => stretches(scope.fleet().spans.len()).for_each(|rows| {
                filler.add_spans(rows);
                let is_among = |job: JobRef| among.is_some_and(|places| places.binary_search(&job).is_ok());
                filler.pieces.retain(|piece| among.is_none() || piece.holder.job().is_some_and(is_among));
                flush(&mut filler.pieces);
            }),
            (Facts::Requests, _) => {}
            _ => {
                let all = if facts == Facts::Jobs { &scope.selected } else { &scope.matching };
                for places in among.unwrap_or(all).chunks(PAGE_ROWS) {
                    filler.add_jobs(facts, places);
                    flush(&mut filler.pieces);
                }
            }
        }
        if matches!(facts, Facts::Requests | Facts::Waits | Facts::Backlog) && among.is_none() {
            filler.add_requests(facts, &mut flush);
        }
    }
}

/// The only entries that can meet the conditions, if they are those of a few of the jobs.
fn few_entries<'a>(scope: &'a Scope) -> Option<&'a [u32]> {
    let is_of_holders = |by: By| matches!(by.source(), Source::Holder { .. });
    let is_decided_by_job = scope.conditions.iter().filter_map(Condition::dimension).all(is_of_holders)
        && !scope.ledger().has_doubt
        && !scope.ledger().has_pods();
    (is_decided_by_job && scope.matching.len() < scope.facets().counted.len() / 4)
        .then(|| &scope.matching_entries.get_or_init(|| scope.ledger().rows_of(&scope.matching))[..])
}

/// Leaves `pieces` empty.
#[inline(never)]
fn pass(scope: &Scope, facts: Facts, stages: &mut [Stage], pieces: &mut Vec<Piece>, visit: Visit) {
    match stages {
        _ if pieces.is_empty() => {}
        [] => visit(pieces),
        [Stage::Sieve(sieve), rest @ ..] => {
            sieve.sift(facts, pieces);
            pass(scope, facts, rest, pieces, visit);
        }
        [Stage::Pin(coder, value), rest @ ..] => {
            let mut ids = Vec::new();
            coder.code(facts, pieces, &mut ids);
            let mut ids = ids.into_iter();
            pieces.retain(|_| ids.next().is_some_and(|id| coder.values[id as usize] == **value));
            pass(scope, facts, rest, pieces, visit);
        }
        [Stage::Except(coders, excepted), rest @ ..] => {
            let mut ids = vec![Vec::new(); coders.len()];
            coders.iter_mut().zip(&mut ids).for_each(|(coder, ids)| coder.code(facts, pieces, ids));
            let (mut index, mut values) = (0, Vec::new());
            pieces.retain(|_| {
                values.clear();
                values.extend(coders.iter().zip(&ids).map(|(coder, ids)| &coder.values[ids[index] as usize]));
                index += 1;
                !excepted.contains(&values)
            });
            pass(scope, facts, rest, pieces, visit);
        }
        [Stage::Causes(None), rest @ ..] => pass(scope, facts, rest, pieces, visit),
        [stage @ (Stage::Cut(_) | Stage::Causes(_)), rest @ ..] => {
            let mut parts = Vec::with_capacity(2 * PAGE_ROWS);
            for piece in pieces.iter() {
                match stage {
                    Stage::Cut(cut) => divide(scope, facts, cut, *piece, &mut parts),
                    Stage::Causes(Some(splitter)) => splitter.divide(*piece, &mut parts),
                    _ => {}
                }
                // A long job on many nodes makes very many pieces.
                if parts.len() >= PAGE_ROWS {
                    pass(scope, facts, rest, &mut parts, visit);
                }
            }
            pass(scope, facts, rest, &mut parts, visit);
        }
    }
    pieces.clear();
}

#[inline(always)]
fn divide(scope: &Scope, facts: Facts, cut: &Cut, piece: Piece, parts: &mut Vec<Piece>) {
    match cut {
        Cut::Doubt(doubt) if piece.doubt >= *doubt && piece.side == Side::Whole => parts.extend([
            Piece { side: Side::Allocation, class: Class::Unmeasured, evidence: Evidence::Unmeasured, ..piece },
            Piece { side: Side::Evidence, ..piece },
        ]),
        Cut::Moves(moves) => super::organization::divide(facts, moves, piece, parts),
        Cut::Nodes if let Err(list) = piece.place.node() => {
            let nodes = scope.workspace.nodes().of(list);
            let amount = piece.amount / nodes.len() as f64;
            parts.extend(nodes.iter().map(|&node| Piece { amount, place: Place::of_node(node), ..piece }));
        }
        Cut::Models if let types @ [_, ..] = &scope.models().spelling(piece.spelling).parts[..] => {
            parts.extend(types.iter().map(|own| Piece {
                amount: piece.amount * if facts == Facts::Ledger { own.share } else { own.gpu_share },
                spelling: own.spelling,
                ..piece
            }))
        }
        Cut::Time(buckets) if piece.from != UNDATED => {
            let (mut from, mut index) = (piece.from, buckets.index(piece.from / 1000));
            loop {
                let to =
                    if index + 1 == buckets.count() { piece.to } else { piece.to.min(buckets.period(index).to * 1000) };
                parts.push(piece.between(from, to));
                if to == piece.to {
                    break;
                }
                (from, index) = (to, index + 1);
            }
        }
        _ => parts.push(piece),
    }
}

//! The tables of facts, read as pieces that lie within the selected time.

use super::Scope;
use crate::engine::ledger::{Class, Doubt, Entry, Holder, Place, UNDATED};
use crate::engine::waits::{Cause, wait_of};
use crate::engine::{Models, SpellingId};
use crate::fleet::{Request, Span};
use crate::model::{Evidence, Flags, Job, JobRef, Name, PAGE_ROWS};
use crate::time::Period;

/// What a measure is taken over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Facts {
    /// Job records, over their runs.
    Jobs,
    /// The same, at the moment they were submitted.
    Submissions,
    Ledger,
    /// Telemetry's spans, allocated or not.
    Samples,
    /// What pods asked for.
    Requests,
    /// Jobs from Submit to Start, and pods without a node.
    Waits,
    /// The same from Eligible, and only the tasks of an array that may run at once.
    Backlog,
}

/// Which figures of an entry a piece carries. Where the evidence is in doubt, they go separate ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Whole,
    /// The hours and their cost, which stay with the job.
    Allocation,
    /// What was measured, which cannot be pinned on it.
    Evidence,
}

/// A row of facts, or the part of one that has a single value of each dimension in use.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// Milliseconds.
    pub from: i64,
    pub to: i64,
    /// GPU-hours; of a job record, its share.
    pub amount: f64,
    /// Indexes the table of facts.
    pub row: u32,
    pub holder: Holder,
    pub place: Place,
    pub spelling: SpellingId,
    pub group: u32,
    pub class: Class,
    pub evidence: Evidence,
    pub doubt: Doubt,
    pub side: Side,
    /// Of a wait that has been divided by its causes.
    pub cause: Option<Cause>,
    /// Whether it is its holder's first in its group, and so the one that counts the job.
    pub is_first: bool,
}

impl Piece {
    /// All of something that has no time, place or evidence yet.
    #[inline(always)]
    pub fn new(row: u32, holder: Holder) -> Piece {
        Piece {
            from: UNDATED,
            to: UNDATED,
            amount: 1.0,
            row,
            holder,
            place: Place::of_node(0),
            spelling: 0,
            group: 0,
            class: Class::Unmeasured,
            evidence: Evidence::Unmeasured,
            doubt: Doubt::None,
            side: Side::Whole,
            cause: None,
            is_first: true,
        }
    }

    /// The part of it between two instants within it.
    #[inline(always)]
    pub fn between(self, from: i64, to: i64) -> Piece {
        let share =
            if to - from < self.to - self.from { (to - from) as f64 / (self.to - self.from) as f64 } else { 1.0 };
        Piece { from, to, amount: self.amount * share, ..self }
    }

    /// To the nearest second.
    pub fn period(&self) -> Option<Period> {
        let seconds = |millis: i64| (millis + 500).div_euclid(1000);
        (self.from != UNDATED).then(|| Period { from: seconds(self.from), to: seconds(self.to) })
    }

    /// Its hours, unless they stay with another piece.
    #[inline(always)]
    pub fn allocated(&self) -> f64 {
        if self.side == Side::Evidence { 0.0 } else { self.amount }
    }

    /// If it is measured: its hours where `is_counted`, and otherwise a true zero.
    #[inline(always)]
    pub fn measured_if(&self, is_counted: bool) -> Option<f64> {
        (self.evidence != Evidence::Unmeasured).then_some(if is_counted { self.amount } else { 0.0 })
    }
}

/// Which fields of a job's piece are worth reading. The others are left blank.
#[derive(Clone, Copy, Default)]
pub struct Wanted {
    pub times: bool,
    pub hardware: bool,
}

/// Collects the pieces of some rows, cut to the selected time.
pub struct Filler<'a> {
    pub scope: &'a Scope<'a>,
    pub periods: Option<&'a [Period]>,
    pub wanted: Wanted,
    pub pieces: Vec<Piece>,
}

impl Filler<'_> {
    #[inline(always)]
    fn push(&mut self, piece: Piece) {
        let Some(periods) = self.periods else { return self.pieces.push(piece) };
        for period in periods {
            let (from, to) = (piece.from.max(period.from * 1000), piece.to.min(period.to * 1000));
            if from < to || from == to && piece.from == piece.to && from < period.to * 1000 {
                self.pieces.push(piece.between(from, to));
            }
        }
    }

    #[inline(always)]
    fn of_job(place: JobRef, job: &Job, time: Option<Period>, models: Option<&Models>) -> Piece {
        let mut piece = Piece::new(place, Holder::of_job(place));
        if let Some(time) = time {
            (piece.from, piece.to) = (time.from * 1000, time.to * 1000);
        }
        if let Some(models) = models {
            (piece.place, piece.spelling) = (Place::of_list(job.node_list), models.of_job(job));
        }
        piece
    }

    #[inline(never)]
    pub fn add_jobs(&mut self, facts: Facts, places: &[JobRef]) {
        let (scope, needs_times) = (self.scope, self.wanted.times || self.periods.is_some());
        let (jobs, models) = (scope.jobs(), self.wanted.hardware.then(|| scope.models()));
        match facts {
            Facts::Waits | Facts::Backlog => places.iter().for_each(|&place| self.add_wait(facts, place, models)),
            _ if !needs_times && models.is_none() => {
                self.pieces.extend(places.iter().map(|&place| Piece::new(place, Holder::of_job(place))))
            }
            _ => {
                for &place in places {
                    let job = jobs.get(place);
                    let submitted = job.submit.instant().filter(|_| facts == Facts::Submissions);
                    let time = submitted.map(|at| Period { from: at, to: at }).or(job.place_in_time());
                    self.push(Filler::of_job(place, &job, time, models));
                }
            }
        }
    }

    #[inline(always)]
    fn add_wait(&mut self, facts: Facts, place: JobRef, models: Option<&Models>) {
        let (scope, job) = (self.scope, self.scope.jobs().get(place));
        let Some((gpus, mut wait)) = wait_of(&job, || scope.usual().map(|usual| usual.to)) else { return };
        match facts {
            Facts::Waits if job.submit.is_known() => {}
            Facts::Backlog if !job.flags.has(Flags::INELIGIBLE) => {
                wait.from = job.eligible.instant().unwrap_or(wait.from).min(wait.to)
            }
            _ => return,
        }
        let (all, at_once) = job.id().tasks(scope.names());
        let tasks = if facts == Facts::Waits { all } else { at_once };
        let amount = gpus * tasks as f64 * wait.seconds() as f64 / 3600.0;
        self.push(Piece { amount, ..Filler::of_job(place, &job, Some(wait), models) });
    }

    #[inline(never)]
    pub fn add_entries(&mut self, rows: std::ops::Range<usize>) {
        let (entries, extents) = (&self.scope.ledger().entries[rows.clone()], &self.scope.facets().page_extents);
        // Without samples, the entries of a job lie within its run, so a period leaves out most stretches whole.
        let page = |entry: Option<&Entry>| Some(entry?.holder.job()? as usize / PAGE_ROWS);
        if let (Some(periods), Some(first), Some(last)) = (self.periods, page(entries.first()), page(entries.last())) {
            let touches = |own: &Period| periods.iter().any(|period| own.from <= period.to && own.to >= period.from);
            if self.scope.fleet().spans.is_empty() && !extents[first..=last].iter().any(touches) {
                return;
            }
        }
        let pieces = entries.iter().zip(rows).map(|(entry, row)| Filler::of_entry(entry, row));
        match self.periods {
            None => self.pieces.extend(pieces),
            Some(_) => pieces.for_each(|piece| self.push(piece)),
        }
    }

    #[inline(never)]
    pub fn add_listed_entries(&mut self, rows: &[u32]) {
        let entries = &self.scope.ledger().entries;
        rows.iter().for_each(|&row| self.push(Filler::of_entry(&entries[row as usize], row as usize)));
    }

    #[inline(always)]
    fn of_entry(entry: &Entry, row: usize) -> Piece {
        let Entry { from, to, hours, place, spelling, class, evidence, doubt, .. } = *entry;
        Piece {
            from,
            to,
            amount: hours,
            place,
            spelling,
            class,
            evidence,
            doubt,
            ..Piece::new(row as u32, entry.holder)
        }
    }

    /// A shared card is divided among those who share it.
    #[inline(never)]
    pub fn add_spans(&mut self, rows: std::ops::Range<usize>) {
        let (scope, fleet) = (self.scope, self.scope.fleet());
        for (span, row) in fleet.spans[rows.clone()].iter().zip(rows) {
            let (device, members) = (&fleet.devices[span.device as usize], fleet.parties.members(span.holder));
            let class = Class::of_span(span, false);
            for &party in members {
                self.push(Piece {
                    from: span.start,
                    to: span.end,
                    amount: span.hours() * device.weight / members.len() as f64,
                    place: Place::of_list(device.labels.node),
                    spelling: scope.models().named(device.labels.model),
                    class,
                    evidence: if class == Class::Unmeasured { Evidence::Unmeasured } else { Evidence::Telemetry },
                    ..Piece::new(row as u32, scope.ledger().holder_of(party))
                });
            }
        }
    }

    /// The amount of a request is its hours, and that of a wait its GPU-hours. `full` takes each batch.
    pub fn add_requests(&mut self, facts: Facts, full: &mut dyn FnMut(&mut Vec<Piece>)) {
        let (scope, fleet) = (self.scope, self.scope.fleet());
        let models: crate::model::Map<Name, Name> =
            fleet.devices.iter().map(|device| (device.labels.node, device.labels.model)).collect();
        // A pod without a node can only get a model that other pods have.
        let placed = fleet.requests.list.iter().filter_map(|request| models.get(&request.node));
        let spellings: crate::model::Set<_> = placed.map(|&model| scope.models().named(model)).collect();
        let only = spellings.iter().next().copied().filter(|_| spellings.len() == 1 && facts != Facts::Requests);
        let mut rows = 0..;
        for all in fleet.requests.list.chunk_by(|a, b| a.owner == b.owner) {
            // The restart counter names no node, and also covers pods without GPUs.
            let usual_node = all.iter().map(|request| request.node).max().unwrap_or_default();
            let has_gpus = all.iter().any(|request| request.requested > 0.0);
            for (request, row) in all.iter().zip(rows.by_ref()) {
                let is_waiting = request.is_unscheduled && !request.is_finished && request.requested > 0.0;
                let gpus = match facts {
                    Facts::Requests if has_gpus => 1.0,
                    _ if is_waiting => f64::from(request.requested),
                    _ => continue,
                };
                let node = if request.requested.is_nan() { usual_node } else { request.node };
                self.push(Piece {
                    from: request.start,
                    to: request.end,
                    amount: gpus * (request.end - request.start) as f64 / 3.6e6,
                    place: Place::of_list(node),
                    spelling: models.get(&node).map_or(only.unwrap_or(0), |&model| scope.models().named(model)),
                    ..Piece::new(row, scope.ledger().requesters[row as usize])
                });
            }
            if self.pieces.len() >= PAGE_ROWS {
                full(&mut self.pieces);
            }
        }
        full(&mut self.pieces);
    }
}

impl<'a> Scope<'a> {
    /// The span of telemetry behind a piece of the samples or of the ledger.
    #[inline(always)]
    pub(super) fn span_of(&self, facts: Facts, piece: &Piece) -> Option<&'a Span> {
        match facts {
            Facts::Samples => self.fleet().spans.get(piece.row as usize),
            Facts::Ledger if piece.evidence == Evidence::Telemetry || piece.holder.job().is_none() => {
                self.fleet().spans.get(self.ledger().entries[piece.row as usize].span as usize)
            }
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn request_of(&self, piece: &Piece) -> &'a Request {
        &self.fleet().requests.list[piece.row as usize]
    }
}

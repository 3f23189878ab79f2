//! Gives each piece the number of its value in one dimension. A value is worked out once, however many pieces have it.

use super::dimension::{Codes, EVIDENCE, JOB, POD, Source};
use super::piece::{Facts, Piece, Side};
use super::value::AMBIGUOUS;
use super::{Band, By, Scope, Value, organization};
use crate::contract::Dimension;
use crate::engine::ledger::{Doubt, UNDATED};
use crate::fleet::Party;
use crate::model::{JobRef, Map, PAGE_ROWS};
use crate::time::{Buckets, Period};

/// What to group by: a dimension, or one of the views' variations on one.
#[derive(Clone, Copy)]
pub enum Split<'a> {
    By(By),
    /// A holder that has no such value gets a row that says why.
    Explained(By),
    /// A partition, model or account. Pods have a model, and are otherwise a pool of their own.
    Pool(By),
    /// By index. The selection must lie within them.
    Buckets(&'a Buckets),
    /// Telemetry's own classes, in which brief runs are ghost, parked or idle.
    SampleClass,
    /// A small number for each job.
    Band(&'a dyn Fn(JobRef) -> Option<u32>),
    /// The same, where the figures are to open their rows.
    Named(Band),
    /// By the index of a GPU's spelling.
    Spelling,
}

impl From<By> for Split<'_> {
    fn from(by: By) -> Self {
        Split::By(by)
    }
}

impl From<Band> for Split<'_> {
    fn from(band: Band) -> Self {
        Split::Named(band)
    }
}

impl From<Dimension> for Split<'_> {
    fn from(dimension: Dimension) -> Self {
        Split::By(dimension.into())
    }
}

/// How pieces must be divided before each has one value.
#[derive(Clone)]
pub(super) enum Cut {
    Doubt(Doubt),
    /// At each instant at which somebody changes group, and by [`Doubt::Job`].
    Moves(std::sync::Arc<[i64]>),
    Nodes,
    Models,
    Causes,
    Time(Buckets),
}

impl Cut {
    /// From which doubt on it sets the evidence apart.
    pub fn doubt(&self) -> Option<Doubt> {
        match self {
            Cut::Doubt(doubt) => Some(*doubt),
            Cut::Moves(_) => Some(Doubt::Job),
            _ => None,
        }
    }
}

/// The codes from here on stand for holders that are no job, and the last for the ambiguous.
const OTHER: u32 = 1 << 31;
const UNSEEN: u32 = u32::MAX;

pub(super) struct Coder<'a> {
    scope: &'a Scope<'a>,
    split: Split<'a>,
    source: Option<Source>,
    pub cut: Option<Cut>,
    org_column: Option<&'a crate::engine::organization::Column>,
    /// By code, and by the index of a holder that is no job.
    ids: Vec<u32>,
    other_ids: Vec<u32>,
    lookup: Map<Value, u32>,
    /// By id, in order of first appearance.
    pub values: Vec<Value>,
}

impl<'a> Coder<'a> {
    pub fn new(scope: &'a Scope<'a>, split: Split<'a>) -> Coder<'a> {
        let source = match split {
            Split::By(by) | Split::Explained(by) | Split::Pool(by) => Some(by.source()),
            _ => None,
        };
        let org_column = if let Some(Source::Organization(column)) = source { scope.org_column(column) } else { None };
        let cut = match (split, source) {
            (_, Some(Source::Organization(_))) => Some(match org_column.filter(|own| !own.moves.is_empty()) {
                Some(column) => Cut::Moves(column.moves.clone()),
                None => Cut::Doubt(Doubt::Job),
            }),
            (_, Some(Source::Holder { doubt, .. })) => doubt.map(Cut::Doubt),
            (Split::Band(_) | Split::Named(_), _) => Some(Cut::Doubt(Doubt::Job)),
            (_, Some(Source::Node)) => Some(Cut::Nodes),
            (_, Some(Source::Cause)) => Some(Cut::Causes),
            (_, Some(Source::Model)) | (Split::Spelling, _) => Some(Cut::Models),
            (Split::Buckets(buckets), _) => Some(Cut::Time(buckets.clone())),
            (_, Some(Source::Time(grain, _))) => Some(Cut::Time(Buckets::calendar(
                scope.reach().unwrap_or(Period { from: 0, to: 1 }),
                grain,
                scope.zone(),
            ))),
            _ => None,
        };
        let (ids, other_ids, lookup, values) = Default::default();
        Coder { scope, split, source, cut, org_column, ids, other_ids, lookup, values }
    }

    pub fn is_of_gpu_time(&self) -> bool {
        matches!(self.source, Some(Source::Class | Source::Evidence | Source::Gpu))
    }

    /// Leaves in `ids` each piece's index into `values`.
    #[inline(never)]
    pub fn code(&mut self, facts: Facts, pieces: &[Piece], ids: &mut Vec<u32>) {
        ids.resize(pieces.len(), 0);
        self.write_codes(facts, pieces, ids);
        let is_by_job = matches!(self.split, Split::By(By::Job) | Split::Explained(By::Job));
        for (piece, id) in pieces.iter().zip(ids) {
            *id = match self.ids.get(*id as usize).copied().unwrap_or(UNSEEN) {
                UNSEEN if is_by_job && *id < OTHER => self.add_job(*id),
                UNSEEN => self.look_up(facts, piece, *id),
                known => known,
            };
        }
    }

    /// Each job has a code of its own, so there is no need to read and hash a million of them.
    #[inline(always)]
    fn add_job(&mut self, place: JobRef) -> u32 {
        if self.ids.len() <= place as usize {
            self.ids.resize(place as usize + PAGE_ROWS, UNSEEN);
        }
        self.ids[place as usize] = self.values.len() as u32;
        self.values.push(Value::Job(place));
        self.ids[place as usize]
    }

    fn write_codes(&self, facts: Facts, pieces: &[Piece], codes: &mut [u32]) {
        #[inline(always)]
        fn each(pieces: &[Piece], codes: &mut [u32], code: impl Fn(&Piece) -> u32) {
            pieces.iter().zip(codes).for_each(|(piece, own)| *own = code(piece));
        }
        let scope = self.scope;
        let of_holders = |codes: &mut [u32], of_jobs: Option<Codes>| {
            of_jobs.into_iter().for_each(|write| write(scope, pieces, codes));
            if matches!(facts, Facts::Jobs | Facts::Submissions) {
                return;
            }
            let doubt = self.cut.as_ref().and_then(Cut::doubt);
            for (piece, code) in pieces.iter().zip(codes) {
                if piece.holder.job().is_none() {
                    *code = piece.holder.0;
                } else if piece.side == Side::Evidence && doubt.is_some_and(|doubt| piece.doubt >= doubt) {
                    *code = UNSEEN;
                }
            }
        };
        match (self.split, self.source, &self.cut) {
            (_, Some(Source::Holder { codes: of_jobs, .. }), _) => of_holders(codes, Some(of_jobs)),
            (_, Some(Source::Organization(_)), _) => {
                codes.fill(0);
                of_holders(codes, None);
                for (piece, code) in pieces.iter().zip(codes).filter(|(_, code)| **code != UNSEEN) {
                    *code = organization::code(scope, self.org_column, facts, piece).unwrap_or(*code);
                }
            }
            (Split::Band(band), ..) => {
                each(pieces, codes, |piece| piece.holder.job().and_then(band).map_or(0, |band| band + 1));
                of_holders(codes, None);
            }
            (Split::Named(band), ..) => {
                let last = super::band::LastMonth::default();
                let code = |place| band.of(scope, place, &last).map_or(0, |band| band + 1);
                each(pieces, codes, |piece| piece.holder.job().map_or(0, code));
                of_holders(codes, None);
            }
            (.., Some(Cut::Models)) => each(pieces, codes, |piece| piece.spelling),
            (.., Some(Cut::Causes)) => each(pieces, codes, |piece| piece.cause.map_or(0, |cause| cause as u32 + 1)),
            (.., Some(Cut::Nodes)) => each(pieces, codes, |piece| piece.place.node().unwrap_or(0)),
            (.., Some(Cut::Time(buckets))) => each(pieces, codes, |piece| match piece.from {
                UNDATED => 0,
                from => buckets.index(from / 1000) as u32 + 1,
            }),
            (_, Some(Source::Class), _) => each(pieces, codes, |piece| piece.class as u32),
            (_, Some(Source::Evidence), _) => each(pieces, codes, |piece| piece.evidence as u32),
            (_, Some(_), _) => {
                each(pieces, codes, |piece| scope.span_of(facts, piece).map_or(0, |span| span.device + 1))
            }
            _ => each(pieces, codes, |piece| scope.span_of(facts, piece).map_or(0, |span| span.class as u32 + 1)),
        }
    }

    #[inline(never)]
    fn look_up(&mut self, facts: Facts, piece: &Piece, code: u32) -> u32 {
        // The ambiguous take the first place among the others.
        let (is_other, index) =
            (code >= OTHER, if code >= OTHER { code.wrapping_add(1) & !OTHER } else { code } as usize);
        if let Some(&known) = self.other_ids.get(index).filter(|&&known| is_other && known != UNSEEN) {
            return known;
        }
        let value = match code {
            UNSEEN => Value::aside(AMBIGUOUS),
            OTHER.. => self.of_other(self.scope.ledger().party(piece.holder)),
            _ => self.value(facts, piece, code),
        };
        let next = self.values.len() as u32;
        let id = *self.lookup.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            next
        });
        let ids = if is_other { &mut self.other_ids } else { &mut self.ids };
        if ids.len() <= index {
            ids.resize(index + 1, UNSEEN);
        }
        ids[index] = id;
        id
    }

    fn value(&self, facts: Facts, piece: &Piece, code: u32) -> Value {
        let (scope, numbered) = (self.scope, code.checked_sub(1));
        match (self.split, self.source) {
            (Split::Explained(by), _) if by.is_of_pods() => Value::aside(jobs_label(scope)),
            (Split::Explained(By::Node), _) if code == 0 && facts == Facts::Requests => Value::aside("(unscheduled)"),
            (_, Some(Source::Holder { of_job, .. })) => {
                of_job(scope, piece.holder.0, &scope.jobs().get(piece.holder.0))
            }
            (_, Some(Source::Organization(_))) => organization::value(self.org_column, code),
            (_, Some(Source::Node)) => Value::term(Dimension::Node, scope.workspace.nodes().name(code)),
            (_, Some(Source::Model)) => Value::term(Dimension::GpuModel, &scope.models().model(code).name),
            (_, Some(Source::Gpu)) => numbered.map_or(Value::Blank, Value::Gpu),
            (_, Some(Source::Cause)) => {
                piece.cause.map_or(Value::Blank, |own| Value::Ranked(own.as_listed() as i64, own.key().to_owned()))
            }
            (_, Some(Source::Class)) => Value::Class(piece.class),
            (_, Some(Source::Evidence)) => Value::Ranked(code.into(), EVIDENCE[code as usize].to_owned()),
            (_, Some(Source::Time(_, of_start))) => match (&self.cut, numbered) {
                (Some(Cut::Time(buckets)), Some(bucket)) => {
                    of_start(scope.zone(), buckets.period(bucket as usize).from)
                }
                _ => Value::Blank,
            },
            (Split::Spelling, _) => Value::Number(code),
            (Split::SampleClass, _) => {
                scope.span_of(facts, piece).map_or(Value::Blank, |span| Value::SampleClass(span.class))
            }
            _ => numbered.map_or(Value::Blank, Value::Number),
        }
    }

    fn of_other(&self, party: Party) -> Value {
        let (Split::By(by) | Split::Explained(by) | Split::Pool(by)) = self.split else { return Value::Blank };
        let own = match (party, self.source) {
            (Party::Ambiguous, _) if by == By::Holder => Value::text(JOB),
            (Party::Node(_), _) if by == By::Holder => Value::text(POD),
            (Party::Ambiguous, _) if !by.is_of_pods() => Value::aside(AMBIGUOUS),
            (Party::Labelled(owner), Some(Source::Holder { of_labels, .. })) => of_labels(self.scope, owner),
            _ => Value::Blank,
        };
        let is_of_job = matches!(party, Party::Labelled(owner) if owner.hpc_job.is_some() && self.scope.has_jobs());
        match (self.split, party) {
            _ if own != Value::Blank => own,
            (Split::By(_), _) if by != By::Owner => own,
            (_, Party::Labelled(_)) if is_of_job && !by.is_of_pods() => Value::aside("(jobs not in the export)"),
            (Split::Pool(_), _) if self.scope.fleet().requests.list.is_empty() => Value::aside("Labelled workloads"),
            (Split::Pool(_), _) => Value::aside(crate::engine::waits::PODS),
            (_, Party::Nobody | Party::Node(_)) => Value::aside(&self.scope.party_name(party)),
            (_, Party::Labelled(owner)) if owner.hpc_job.is_none() => Value::aside(PODS),
            _ => Value::aside(jobs_label(self.scope)),
        }
    }
}

fn jobs_label(scope: &Scope) -> &'static str {
    scope.scheduler().pick("(Slurm jobs)", "(PBS jobs)", "(jobs)")
}
const PODS: &str = "(Kubernetes pods)";

//! The organization's columns as dimensions.

use super::piece::{Facts, Piece};
use super::{By, Measure, Row, Scope, Value};
use crate::Workspace;
use crate::contract::OrgColumn;
use crate::engine::ledger::UNDATED;
use crate::engine::organization::{ASIDES, Column, Member, UNLISTED, ValueId};
use crate::fleet::Party;
use crate::settings::roster::HolderKind::{self, Account, Namespace, User};

pub const NOT_LISTED: &str = ASIDES[UNLISTED as usize];

/// A column called like a dimension, a measure or a figure that exists already gets `org_` before its name.
pub(super) fn dimension_of(column: &str) -> By {
    let is_taken = super::parse::is_key(column) || Measure::ALL.iter().any(|own| own.key() == column);
    By::Org(OrgColumn::named(&if is_taken { format!("org_{column}") } else { column.to_owned() }))
}

impl Workspace {
    /// The dimensions that the loaded organization files add to [`By::ALL`], `group` first.
    pub fn org_dimensions(&mut self) -> Vec<By> {
        self.prepare(None);
        Scope::everything(self).org_dimensions()
    }
}

impl<'a> Scope<'a> {
    /// Those of the organization, `group` first.
    pub fn org_dimensions(&self) -> Vec<By> {
        self.workspace.organization.columns.iter().map(|column| dimension_of(&column.name)).collect()
    }

    /// `None` once its file is removed, when nobody is listed.
    pub(super) fn org_column(&self, column: OrgColumn) -> Option<&'a Column> {
        self.workspace.organization.columns.iter().find(|own| dimension_of(&own.name) == By::Org(column))
    }

    /// Whether somebody's value in a dimension changes over time.
    pub(crate) fn has_moves(&self, by: By) -> bool {
        matches!(by, By::Org(column) if self.org_column(column).is_some_and(|own| !own.moves.is_empty()))
    }

    /// Every value that the files give a dimension, whether or not it has any hours.
    pub(crate) fn org_values(&self, column: OrgColumn) -> &'a [String] {
        self.org_column(column).map_or(&[], |own| &own.values[ASIDES.len()..])
    }

    /// What the files say of a user, an account or a namespace.
    pub(crate) fn member(&self, value: &Value) -> Option<&'a Member> {
        let (dimension, holder) = value.as_term()?;
        self.workspace
            .organization
            .member(HolderKind::ALL.into_iter().find(|own| own.dimension() == dimension)?, &holder)
    }

    /// Their addresses, by the value that each account has at the end of the selected time.
    pub(super) fn managers_of_accounts(&self, by: By) -> crate::model::Map<Value, Vec<String>> {
        let (mut all, end) = (crate::model::Map::<_, Vec<_>>::default(), self.covered().map(|own| own.to - 1));
        let column = if let By::Org(column) = by { self.org_column(column) } else { None };
        let members = self.workspace.organization.members.iter().enumerate();
        for (index, account) in members.filter(|(_, own)| own.kind == Account && own.has_one_manager) {
            let group = match column {
                Some(own) => value(column, own.timelines[index].at(end)),
                None if by == By::Account => Value::term(Account.dimension(), &account.holder),
                None => break,
            };
            all.entry(group).or_default().push(account.manager_email.clone());
        }
        all
    }

    pub(crate) fn full_name(&self, value: &Value) -> Option<&'a str> {
        Some(self.member(value)?.name.as_str()).filter(|name| !name.is_empty())
    }

    /// The users and namespaces that a dimension leaves out for any of the selected time, most hours first.
    pub(crate) fn unlisted(&self, by: By, measures: &[Measure]) -> Vec<Row> {
        let pins = [(super::Key::By(by), Value::aside(NOT_LISTED))];
        let mut rows = self.by(By::Owner).only(&pins).ranked(measures).rows(measures);
        rows.retain(|row| measures.iter().any(|&measure| row.has(measure)));
        rows
    }
}

/// A wait and a submission go with their job's start, as a filter selects jobs by their runs.
pub(super) fn is_cut_at_moves(facts: Facts, piece: &Piece) -> bool {
    let is_before_run = matches!(facts, Facts::Waits | Facts::Backlog | Facts::Submissions);
    piece.from != UNDATED && !(is_before_run && piece.holder.job().is_some())
}

/// `None` for a holder that is nobody in particular.
#[inline]
pub(super) fn code(scope: &Scope, column: Option<&Column>, facts: Facts, piece: &Piece) -> Option<ValueId> {
    let organization = &scope.workspace.organization;
    let at = is_cut_at_moves(facts, piece).then_some(piece.from.div_euclid(1000));
    let Some(place) = piece.holder.job() else {
        let Party::Labelled(owner) = scope.ledger().party(piece.holder) else { return None };
        let at = || at.or(scope.extent().map(|extent| extent.to - 1));
        return Some(column.map_or(UNLISTED, |own| organization.value_of(own, &[(Namespace, owner.namespace)], at())));
    };
    let (job, Some(column)) = (scope.jobs().get(place), column) else { return Some(UNLISTED) };
    let at = if column.moves.is_empty() { None } else { at.or_else(|| Some(job.place_in_time()?.from)) };
    Some(organization.value_of(column, &[(User, job.user), (Account, job.account)], at))
}

pub(super) fn value(column: Option<&Column>, code: ValueId) -> Value {
    match (ASIDES.get(code as usize), column) {
        (None, Some(column)) => Value::text(&column.values[code as usize]),
        (aside, _) => Value::aside(aside.unwrap_or(&NOT_LISTED)),
    }
}

/// Divides a piece at each move within it.
#[inline]
pub(super) fn divide(facts: Facts, moves: &[i64], piece: Piece, parts: &mut Vec<Piece>) {
    let mut from = piece.from;
    if is_cut_at_moves(facts, &piece) {
        let later = moves[moves.partition_point(|at| at * 1000 <= piece.from)..].iter().map(|at| at * 1000);
        for at in later.take_while(|&at| at < piece.to) {
            parts.push(piece.between(std::mem::replace(&mut from, at), at));
        }
    }
    parts.push(piece.between(from, piece.to));
}

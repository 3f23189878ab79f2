//! Waste, and what stands beside it.

mod classes;
mod findings;
mod lenses;
mod requests;

pub(super) use classes::by_class;

use super::{Builder, Choice, Part};
use crate::contract::ViewOption;
use crate::query::inventory;

/// A tab of the view.
#[derive(Clone, Copy)]
pub enum WastePart {
    Findings,
    Kinds,
    Owners,
    Failed,
    Unused,
}

impl WastePart {
    pub fn key(self) -> &'static str {
        self.choice().key
    }

    fn choice(self) -> Choice<'static, Part> {
        match self {
            WastePart::Findings => Choice::new(findings::part, "findings", "Findings"),
            WastePart::Kinds => Choice::new(kinds, "ledger", "By kind"),
            WastePart::Owners => Choice::new(owners, "classes", "By owner"),
            WastePart::Failed => Choice::new(lenses::failed, "failed", "Failed jobs"),
            WastePart::Unused => Choice::new(lenses::unused, "unused", "CPU and memory"),
        }
    }
}

fn kinds(page: &mut Builder) {
    if page.scope.ledger().has_evidence {
        classes::of_ledger(page);
    }
    if page.scope.has_jobs() {
        lenses::zero(page);
    }
}

fn owners(page: &mut Builder) {
    classes::of_owners(page);
    if inventory::has_requests(page.scope) {
        requests::part(page);
    }
}

pub fn view(page: &mut Builder) {
    let scope = page.scope;
    let is_measured = scope.ledger().has_evidence;
    let has_kinds = is_measured || scope.facets().has_gpu_evidence;
    let parts = [
        (is_measured || scope.fleet().has_allocation, WastePart::Findings),
        (has_kinds, WastePart::Kinds),
        (scope.has_samples(), WastePart::Owners),
        (scope.has_jobs(), WastePart::Failed),
        (scope.has_jobs(), WastePart::Unused),
        // Last, where all it can do is say what to export.
        (scope.has_jobs() && !has_kinds, WastePart::Kinds),
    ];
    let parts: Vec<_> =
        parts.into_iter().filter(|(is_offered, _)| *is_offered).map(|(_, part)| part.choice()).collect();
    page.parts(ViewOption::WastePart, &parts);
}

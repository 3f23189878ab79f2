//! Waste, and what stands beside it.

mod classes;
mod findings;
mod lenses;
mod requests;

use super::{Builder, Choice, Part};
use crate::contract::ViewOption;
use crate::query::inventory;

/// A tab of the view.
#[derive(Clone, Copy)]
pub enum WastePart {
    Findings,
    Classes,
    Owners,
    Requests,
    Zero,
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
            WastePart::Classes => Choice::new(classes::of_ledger, "ledger", "By class"),
            WastePart::Owners => Choice::new(classes::of_owners, "classes", "By owner"),
            WastePart::Requests => Choice::new(requests::part, "requests", "Requests"),
            WastePart::Zero => Choice::new(lenses::zero, "zero", "GPUs at 0%"),
            WastePart::Failed => Choice::new(lenses::failed, "failed", "Failed jobs"),
            WastePart::Unused => Choice::new(lenses::unused, "unused", "CPU, memory, time"),
        }
    }
}

pub fn view(page: &mut Builder) {
    let scope = page.scope;
    let (is_measured, has_means) = (scope.ledger().has_evidence, scope.facets().has_gpu_evidence);
    let parts = [
        (is_measured || scope.fleet().has_allocation, WastePart::Findings),
        (is_measured, WastePart::Classes),
        (scope.has_samples(), WastePart::Owners),
        (inventory::has_requests(scope) && scope.has_samples(), WastePart::Requests),
        (has_means, WastePart::Zero),
        (scope.has_jobs(), WastePart::Failed),
        (scope.has_jobs(), WastePart::Unused),
        // Last, where all it can do is say what to export.
        (scope.has_jobs() && !has_means, WastePart::Zero),
    ];
    let parts: Vec<_> =
        parts.into_iter().filter(|(is_offered, _)| *is_offered).map(|(_, part)| part.choice()).collect();
    page.parts(ViewOption::WastePart, &parts);
}

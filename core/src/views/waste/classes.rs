//! The hours by class, by evidence and by owner.

use crate::Scope;
use crate::contract::{Purpose, Table, Unit, ViewOption};
use crate::diagnostic::Code;
use crate::engine::ledger::Class;
use crate::fleet;
use crate::model::Map;
use crate::query::Measure::*;
use crate::query::figures::sampled_classes;
use crate::query::{By, Key, Row, Split, Value, inventory, ratio};
use crate::views::charts::{Shade, meaning};
use crate::views::{Builder, Choice, evidence_name, headline};

pub fn of_ledger(page: &mut Builder) {
    page.section("ledger", "By kind");
    if page.scope.figure(AllocatedGpuHours) <= Some(0.0) {
        return page.answer("No GPU-hours were allocated in this selection.");
    }
    if page.purpose == Purpose::Screen {
        page.answer(headline::of_waste(page.scope));
    }
    by_class(page, page.scope);
    by_evidence(page);
}

pub fn of_owners(page: &mut Builder) {
    let scope = page.scope;
    page.section("classes", "By owner");
    if page.purpose == Purpose::Screen && scope.figure(AllocatedGpuHours) > Some(0.0) {
        page.answer(headline::of_waste(scope));
    }
    scope.diagnostics().iter().filter(|own| own.code == Code::NoAllocation).for_each(|own| page.diagnostic(own));
    if page.purpose == Purpose::Data || !scope.fleet().has_allocation {
        samples_by_class(page);
    }
    let key = |by: By| if by == By::GpuModel { "model" } else { by.key() };
    let rollups: Vec<_> =
        inventory::rollups(scope).into_iter().map(|by| Choice::new(by, key(by), by.title())).collect();
    for by in page.groupings(ViewOption::WasteRollup, "Roll up by", &rollups) {
        by_owner(page, &format!("telemetry_by_{}", key(by)), by);
    }
}

fn class_of(row: &Row) -> Class {
    if let Value::Class(class) = row.value() { *class } else { Class::Unmeasured }
}

pub fn by_class(page: &mut Builder, scope: &Scope) {
    let is_for_programs = page.purpose == Purpose::Data;
    let (rows, all) =
        (scope.by(By::Class).rows(&[AllocatedGpuHours, GpuCost, WasteGpuHours]), scope.figure(AllocatedGpuHours));
    let table = Table::of("allocated_by_class", "", &rows)
        .column("class", "Class", Unit::Text, |row| {
            if is_for_programs { class_of(row).key() } else { Shade::of(class_of(row)).label }
        })
        .measure(scope, AllocatedGpuHours)
        .column("share", "Share", Unit::Ratio, |row| ratio(row.get(AllocatedGpuHours)?, all?))
        .measure(scope, GpuCost)
        .column(WasteGpuHours.key(), "Of which waste", Unit::Amount, |row| {
            row.get(WasteGpuHours).filter(|_| class_of(row).is_waste())
        })
        .summing(WasteGpuHours)
        .column("meaning", "Meaning", Unit::Prose, |row| meaning(class_of(row)))
        .done();
    page.table(table);
}

fn by_evidence(page: &mut Builder) {
    let (scope, is_for_programs) = (page.scope, page.purpose == Purpose::Data);
    let rows = scope.by(By::Evidence).rows(&[AllocatedGpuHours, WasteGpuHours, WasteShare, WasteCost]);
    let table = Table::of("allocated_by_evidence", "By evidence", &rows)
        .column("evidence", "Evidence", Unit::Text, |row| if is_for_programs { row.value().label(scope) } else { evidence_name(scope, row.value()).to_owned() })
        .measure(scope, AllocatedGpuHours)
        .measure(scope, WasteGpuHours)
        .measure(scope, WasteShare)
        .measure(scope, WasteCost)
        .note("Each GPU and moment takes the best that it has. Telemetry sees every long pause; a job's own record shows only a GPU that was never used.")
        .done();
    page.table(table);
}

fn samples_by_class(page: &mut Builder) {
    let (scope, is_for_programs) = (page.scope, page.purpose == Purpose::Data);
    let total = scope.total(&[SampledHours, GhostGpuHours, ParkedGpuHours, IdleGpuHours]);
    let waste = |class: fleet::Class| match class {
        fleet::Class::Ghost => total.get(GhostGpuHours),
        fleet::Class::Parked => total.get(ParkedGpuHours),
        fleet::Class::Idle => total.get(IdleGpuHours),
        _ => None,
    };
    let rows: Vec<_> = sampled_classes(scope)
        .into_iter()
        .filter(|own| own.hours > Some(0.0) || waste(own.class) > Some(0.0))
        .collect();
    let table = Table::of("telemetry_by_class", "The samples, allocated or not", &rows)
        .column("class", "Class", Unit::Text, |own| {
            if is_for_programs { own.class.key() } else { Shade::of(own.class.into()).label }
        })
        .column("gpu_hours", "GPU-hours", Unit::Amount, |own| own.hours)
        .origins(|own| Some(scope.origin(&[(Key::SampleClass, Value::SampleClass(own.class))])))
        .summing(SampledHours)
        .column("share", "Share", Unit::Ratio, |own| ratio(own.hours?, total.get(SampledHours)?))
        .column("cost", &scope.settings().pricing.title("Cost"), Unit::Money, |own| own.cost)
        .summing(SampledCost)
        .column(WasteGpuHours.key(), "Wasted GPU-hours, by all evidence", Unit::Amount, |own| waste(own.class))
        .column("meaning", "Meaning", Unit::Prose, |own| meaning(own.class.into()))
        .done();
    page.table(table);
}

fn by_owner(page: &mut Builder, name: &str, by: By) {
    let (scope, split) = (page.scope, Split::Explained(by));
    let has_requests = by.is_of_pods() || by == By::Node;
    let mut measures =
        vec![WasteCost, AllocatedGpuHours, MeasuredGpuHours, GhostGpuHours, ParkedGpuHours, IdleGpuHours, LowGpuHours];
    measures.extend([HeldHours, UsedHours, TensorActivity, EnergyKwh, WastedKwh]);
    measures.extend(super::requests::MEASURES.into_iter().filter(|_| has_requests));
    let mut rows = scope.by(split).ranked(&[WasteGpuHours, SampledHours]).rows(&measures);
    rows.retain(|row| by != By::Job || row.has(SampledHours) || row.has(WasteGpuHours));
    let asked = |row: &Row, measure| has_requests.then(|| row.get(measure)).flatten();
    let mut table = Table::of(name, "", &rows);
    table.named(scope, "name", by.title()).measure(scope, WasteGpuHours).measure(scope, WasteCost);
    if scope.fleet().has_allocation {
        let of_ledger = [GhostGpuHours, ParkedGpuHours, IdleGpuHours, LowGpuHours, AllocatedGpuHours, MeasuredGpuHours];
        of_ledger.into_iter().for_each(|measure| _ = table.measure(scope, measure));
    }
    table
        .column("requested_gpu_hours", "Requested", Unit::Amount, |row| asked(row, RequestedHours))
        .summing(RequestedHours);
    super::requests::add_unheld(&mut table, scope, has_requests);
    let shows_samples = page.purpose == Purpose::Data || !scope.fleet().has_allocation;
    if shows_samples {
        table.figure("held_gpu_hours", "Held in the samples", Unit::Amount, HeldHours).figure(
            "used_gpu_hours",
            "Used",
            Unit::Amount,
            UsedHours,
        );
        let by_class = scope.by(split).and(Split::SampleClass).rows(&[SampledHours]);
        let hours: Map<_, _> =
            by_class.iter().map(|row| ([row.value(), row.value_in(1)], row.or_zero(SampledHours))).collect();
        for own in
            sampled_classes(scope).into_iter().filter(|own| own.hours > Some(0.0) || page.purpose == Purpose::Data)
        {
            let class = Value::SampleClass(own.class);
            table.column(
                own.class.key(),
                &format!("Samples: {}", own.class.label().to_lowercase()),
                Unit::Amount,
                |row| own.hours.map(|_| hours.get(&[row.value(), &class]).copied().unwrap_or(0.0)),
            );
            if page.purpose == Purpose::Screen {
                table.leading(|row, column| {
                    let pins = [(Key::Explained(by), row.value().clone()), (Key::SampleClass, class.clone())];
                    Some(scope.origin(&pins).open(&column.title, column.unit, SampledHours))
                });
            }
        }
    }
    table
        .figure("tensor_activity", "Tensor use", Unit::Ratio, TensorActivity)
        .measure(scope, EnergyKwh)
        .figure("waste_energy_kwh", "kWh wasted", Unit::Amount, WastedKwh)
        .column("restarts", "Restarts", Unit::Count, |row| asked(row, Restarts))
        .summing(Restarts)
        .note(if has_requests && inventory::has_requests(scope) { "In GPU-hours. Requested includes pods that were pending or finished." } else { "In GPU-hours." })
        .note(if shows_samples { "Used is held time weighted by activity. The classes of the samples include brief runs, which are not waste." } else { "" });
    page.table(table.done());
}

//! Which work would fit a MIG slice or a smaller card.

use crate::Scope;
use crate::contract::{Dimension, Table, Unit};
use crate::format::percent;
use crate::query::sizing::{SLICES, by_model, has_profile, sliceable_share};
use crate::query::{By, Key, Quantity, Value};

pub fn table(scope: &Scope) -> Table {
    let models = by_model(scope);
    let title = match sliceable_share(&models) {
        Some(share) => format!("Right-sizing: {} of GPU-hours on cards with MIG would fit a slice", percent(share)),
        None => "Right-sizing".to_owned(),
    };
    let mut table = Table::of("right_sizing", &title, &models);
    table
        .column("gpu_model", "GPU model", Unit::Text, |own| Value::text(&own.model).name(scope))
        .column("gpu_hours", "GPU-hours judged", Unit::Amount, |own| own.measured)
        .leading(|own, column| {
            let origin = scope.origin(&[(Key::By(By::GpuModel), Value::term(Dimension::GpuModel, &own.model))]);
            Some(origin.open(&column.title, column.unit, Quantity::Judged { model: own.model.clone() }))
        })
        .column("unused", "Never used", Unit::Ratio, |own| own.share(own.unused));
    for (index, slices) in SLICES.into_iter().enumerate() {
        table.column(&format!("fits_{slices}g"), &format!("{slices}g slice"), Unit::Ratio, |own| {
            own.share(own.slices[index]).filter(|_| has_profile(&own.model, slices))
        });
    }
    table
        .column("needs_whole", "Whole card", Unit::Ratio, |own| own.share(own.whole))
        .column("fits_24gb", "24 GB card", Unit::Ratio, |own| own.share(own.small_card))
        .note("Of the hours on whole cards whose memory was measured, by peak memory with 20% headroom and mean activity while working. The last column overlaps the others. Cards without MIG have no slices; an unknown model is taken to have it.")
        .done()
}

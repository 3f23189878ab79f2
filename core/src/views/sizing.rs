//! Which work would fit a MIG slice or a smaller card.

use super::or_unnamed;
use crate::Scope;
use crate::contract::{Table, Unit};
use crate::format::percent;
use crate::model::Name;
use crate::query::ratio;
use crate::query::sizing::{SLICES, Sizing, by_model, may_have_mig};

pub fn table(scope: &Scope) -> Table {
    let models = by_model(scope);
    let has_mig = |model: &(Name, Sizing)| may_have_mig(scope.text(model.0));
    let sum = |hours: fn(&Sizing) -> f64| {
        models.iter().filter(|model| has_mig(model)).map(|model| hours(&model.1)).sum::<f64>()
    };
    let title = match ratio(sum(|own| own.slices.iter().sum()), sum(|own| own.measured)) {
        Some(share) => format!("Right-sizing: {} of GPU-hours on cards with MIG would fit a slice", percent(share)),
        None => "Right-sizing".to_owned(),
    };
    let mut table = Table::of("right_sizing", &title, &models);
    table
        .column("gpu_model", "GPU model", Unit::Text, |model| or_unnamed(scope.text(model.0)))
        .column("gpu_hours", "GPU-hours", Unit::Amount, |model| model.1.measured)
        .column("unused", "Never used", Unit::Ratio, |model| model.1.unused / model.1.measured);
    for (index, (slices, _)) in SLICES.into_iter().enumerate() {
        table.column(&format!("fits_{slices}g"), &format!("{slices}g slice"), Unit::Ratio, |model| {
            has_mig(model).then(|| model.1.slices[index] / model.1.measured)
        });
    }
    table
        .column("needs_whole", "Whole card", Unit::Ratio, |model| model.1.whole / model.1.measured)
        .column("fits_24gb", "24 GB card", Unit::Ratio, |model| model.1.small_card / model.1.measured)
        .note("By peak memory with 20% headroom, and mean activity while working. The last column overlaps the others. Cards without MIG have no slices; an unknown model is taken to have it.")
        .done()
}

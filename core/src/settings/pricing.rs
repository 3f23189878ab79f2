//! Prices. Where there is none, there is no money figure.

use crate::model::hardware;

/// What hours and energy cost.
#[derive(Clone, Debug, PartialEq)]
pub struct Pricing {
    /// A code such as `EUR`.
    pub currency: String,
    /// By words of the model name, and `default`.
    pub gpu_hour: Vec<(String, f64)>,
    /// Of one core for an hour.
    pub cpu_hour: Option<f64>,
    /// Of one kilowatt-hour.
    pub kwh: Option<f64>,
    /// Whether money figures are marked as resting on examples.
    pub is_example: bool,
}

impl Default for Pricing {
    fn default() -> Self {
        Pricing { currency: "USD".to_owned(), gpu_hour: Vec::new(), cpu_hour: None, kwh: None, is_example: false }
    }
}

impl Pricing {
    /// Round prices to try the money figures with.
    pub fn example() -> Pricing {
        let gpu_hour = [("default", 2.0), ("V100", 1.0), ("L40S", 1.2), ("A100", 2.0), ("H100", 4.0)];
        let gpu_hour = gpu_hour.map(|(model, price)| (model.to_owned(), price)).into();
        Pricing { gpu_hour, cpu_hour: Some(0.025), kwh: Some(0.15), is_example: true, ..Pricing::default() }
    }

    /// The price of one GPU-hour. The longest key whose words are in the model's name wins.
    pub fn of_gpu(&self, model: &str) -> Option<f64> {
        let price = |model: &str| {
            let of_card = || self.entry_of_card(&[model.to_owned()], false).or(self.default_entry());
            Some(self.entry_of_slice(model).or_else(of_card)?.1)
        };
        let parts = hardware::mix_parts(model);
        let total: Option<f64> = parts.iter().map(|&(model, count)| Some(price(model)? * f64::from(count))).sum();
        Some(total? / parts.iter().map(|part| f64::from(part.1)).sum::<f64>())
    }

    /// The longest entry that is in any of the names of a card. If they are `short`, a fuller name does too, unless
    /// there are several.
    pub(crate) fn entry_of_card(&self, names: &[String], is_short: bool) -> Option<&(String, f64)> {
        let of_cards = || self.gpu_hour.iter().filter(|(key, _)| hardware::mig_slices(key).is_none());
        let within = of_cards().filter(|(key, _)| names.iter().any(|name| hardware::contains_words(name, key)));
        let is_fuller = |key: &str, name: &str| {
            Some(hardware::card_words(name))
                .is_some_and(|own| !own.is_empty() && own.is_subset(&hardware::card_words(key)))
        };
        let mut fuller = of_cards().filter(|(key, _)| is_short && names.iter().any(|name| is_fuller(key, name)));
        longest(within).or_else(|| fuller.next().filter(|_| fuller.next().is_none()))
    }

    /// An entry that names a MIG profile is the price of an hour on that slice.
    pub(crate) fn entry_of_slice(&self, name: &str) -> Option<&(String, f64)> {
        let is_meant = |key: &str| hardware::mig_slices(key).is_some() && hardware::contains_words(name, key);
        longest(self.gpu_hour.iter().filter(|(key, _)| is_meant(key)))
    }

    pub(crate) fn default_entry(&self) -> Option<&(String, f64)> {
        self.gpu_hour.iter().find(|(key, _)| key.eq_ignore_ascii_case("default"))
    }

    /// An amount for a sentence.
    pub fn text(&self, amount: f64) -> String {
        crate::format::money(amount, &self.currency) + if self.is_example { " at example prices" } else { "" }
    }

    /// A column title with its unit.
    pub fn title(&self, noun: &str) -> String {
        format!("{noun} ({}{})", self.currency, if self.is_example { ", example" } else { "" })
    }
}

fn longest<'a>(entries: impl Iterator<Item = &'a (String, f64)>) -> Option<&'a (String, f64)> {
    entries.max_by_key(|(key, _)| (key.len(), key))
}

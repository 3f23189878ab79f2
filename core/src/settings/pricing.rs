//! Prices. Where there is none, there is no money figure.

use crate::model::hardware;

#[derive(Clone, Debug, PartialEq)]
pub struct Pricing {
    pub currency: String,
    /// By words of the model name, and `default`.
    pub gpu_hour: Vec<(String, f64)>,
    pub cpu_hour: Option<f64>,
    pub kwh: Option<f64>,
    pub is_example: bool,
}

impl Default for Pricing {
    fn default() -> Self {
        Pricing { currency: "USD".to_owned(), gpu_hour: Vec::new(), cpu_hour: None, kwh: None, is_example: false }
    }
}

impl Pricing {
    pub fn example() -> Pricing {
        let gpu_hour = [("default", 2.0), ("V100", 1.0), ("L40S", 1.2), ("A100", 2.0), ("H100", 4.0)];
        let gpu_hour = gpu_hour.map(|(model, price)| (model.to_owned(), price)).into();
        Pricing { gpu_hour, cpu_hour: Some(0.025), kwh: Some(0.15), is_example: true, ..Pricing::default() }
    }

    /// The price of one GPU-hour. The longest key whose words are in the model's name wins.
    pub fn of_gpu(&self, model: &str) -> Option<f64> {
        let price = |model: &str| {
            let matching = self.gpu_hour.iter().filter(|entry| hardware::contains_words(model, &entry.0));
            let default = || self.gpu_hour.iter().find(|entry| entry.0.eq_ignore_ascii_case("default"));
            Some(matching.max_by_key(|entry| (entry.0.len(), &entry.0)).or_else(default)?.1)
        };
        let parts = hardware::mix_parts(model);
        let total: Option<f64> = parts.iter().map(|&(model, count)| Some(price(model)? * f64::from(count))).sum();
        Some(total? / parts.iter().map(|part| f64::from(part.1)).sum::<f64>())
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

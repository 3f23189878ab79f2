//! The header of a table of samples: wide, long, Grafana's or nvidia-smi's.

use super::exporters::Exporter;
use super::labels::{LABELS, Label, Labels, parse_series};
use super::metrics::Measure;
use crate::diagnostic::{Code, Refusal};
use crate::import::cell::normalize;
use crate::import::table::Shape;
use crate::import::{FileReport, Format, ReadOptions};
use crate::model::{Metric, Set};

#[derive(Clone)]
pub enum Role {
    Time,
    /// The time of day, where the time column holds only the date.
    TimeOfDay,
    Label(Label),
    /// A metric of the series that the row's labels name.
    Measure(Measure),
    /// The value of the metric that the row names.
    Value,
    /// A whole series, named by its header, as Grafana writes them.
    Series(Box<Labels>),
    Unused,
}

pub struct SampleColumns {
    pub roles: Vec<Role>,
    pub names: Vec<String>,
    /// That of the metrics in the header.
    pub exporter: Option<&'static Exporter>,
    pub format: Format,
    has_bare_legends: bool,
    repeated: Option<String>,
}

fn is_time(name: &str) -> bool {
    matches!(&*normalize(name), "timestamp" | "time" | "ts" | "datetime" | "date" | "sampletime" | "timestamputc")
}

fn role(name: &str) -> Role {
    // What only says who holds a GPU is a label of the row.
    let measure = Measure::named(name).filter(|measure| measure.metric != Metric::Held);
    match (measure, Label::named(name), parse_series(name)) {
        _ if is_time(name) => Role::Time,
        (_, _, Some((pairs, _))) => Role::Series(Box::new(Labels::from_pairs(&pairs, ""))),
        (Some(measure), ..) => Role::Measure(measure),
        (_, Some(label), _) => Role::Label(label),
        _ if normalize(name) == "value" => Role::Value,
        _ => Role::Unused,
    }
}

pub fn is_of_nvidia_smi(name: &str) -> bool {
    let starts_with = |start: &str| name.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
    ["utilization.", "memory.", "power.draw"].into_iter().any(starts_with)
}

pub fn is_column(name: &str) -> bool {
    !matches!(role(name), Role::Unused)
}

/// The usual name of a column that goes by another.
pub fn canonical(name: &str) -> Option<&'static str> {
    match role(name) {
        Role::Time => Some("timestamp"),
        Role::Label(label) => Some(label.column()),
        Role::Measure(measure) => Some(measure.metric.column()),
        Role::Value => Some("value"),
        Role::TimeOfDay | Role::Series(_) | Role::Unused => None,
    }
}

pub fn column_names() -> Vec<&'static str> {
    let labels = LABELS.iter().map(|label| label.1).filter(|name| !name.starts_with("exported"));
    let metrics = Metric::ALL.into_iter().filter(|&metric| metric <= Metric::Percent).map(Metric::column);
    ["timestamp"].into_iter().chain(metrics).chain(labels).chain(["value"]).collect()
}

/// A legend such as `GPU 3` or `node-a GPU 3`, made unique if it repeats.
pub fn legend_labels(legend: &str, repeat: Option<usize>) -> Labels {
    let mut labels = Labels::default();
    match legend.split([' ', ',']).find(|word| word.starts_with("GPU-") && word.len() > 12) {
        Some(uuid) => labels.set(Label::Uuid, uuid),
        None => {
            labels.set(Label::Index, &repeat.map_or(legend.to_owned(), |column| format!("{legend} (column {column})")))
        }
    }
    labels
}

impl SampleColumns {
    /// `None` if this is no table of samples.
    pub fn from_names(names: &[String], options: &ReadOptions) -> Result<Option<SampleColumns>, Refusal> {
        let mut roles: Vec<Role> = names.iter().map(|name| role(name)).collect();
        let exporter = names.iter().find_map(|name| Some(Exporter::of(name)?.0));
        let is_long = roles.iter().any(|role| matches!(role, Role::Value));
        for (role, name) in roles.iter_mut().zip(names) {
            let label = match (&*role, exporter) {
                (Role::Unused, Some(exporter)) => exporter.label(name),
                (Role::Unused, None) if is_long => Exporter::label_of_any(name),
                (Role::Series(_), _)
                    if let Some((metric, (pairs, _))) = options.metric.as_ref().zip(parse_series(name)) =>
                {
                    *role = Role::Series(Box::new(Labels::from_pairs(&pairs, metric)));
                    None
                }
                _ => None,
            };
            label.into_iter().for_each(|label| *role = Role::Label(label));
        }
        let position = |wanted: &str| names.iter().position(|name| normalize(name) == wanted);
        if let Some((_, time)) = position("date").zip(position("time")) {
            roles[time] = Role::TimeOfDay;
        }
        // To pandas, `index` is the row's number; to nvidia-smi, the GPU's.
        let names_gpu = roles.iter().skip(1).any(|role| matches!(role, Role::Label(Label::Uuid | Label::Index)));
        if position("index") == Some(0) && names_gpu && !names.iter().any(|name| name.contains('.')) {
            roles[0] = Role::Unused;
        }
        let mut seen = Set::default();
        let mut repeated = None;
        for (role, name) in roles.iter_mut().zip(names) {
            let key = match role {
                Role::Time => "time",
                Role::Measure(measure) => measure.metric.column(),
                _ => continue,
            };
            if !seen.insert(key) {
                (*role, repeated) = (Role::Unused, Some(name.clone()));
            }
        }
        let has = |roles: &[Role], test: fn(&Role) -> bool| roles.iter().any(test);
        let has_time = has(&roles, |role| matches!(role, Role::Time));
        let has_labels = has(&roles, |role| matches!(role, Role::Label(_)));
        let is_grafana = names.iter().any(|name| name == "Time")
            && position("date").is_none()
            && (!has_labels || names[0] == "Series");
        let has_bare_legends = is_grafana
            && !has(&roles, |role| matches!(role, Role::Series(_) | Role::Value))
            && (repeated.is_some() || !has(&roles, |role| matches!(role, Role::Measure(_))));
        if has_bare_legends {
            let legends = || names.iter().filter(|name| !is_time(name) && !name.is_empty());
            if options.metric.is_none()
                && !legends().any(|legend| normalize(legend).contains("gpu") || Measure::named(legend).is_some())
            {
                return Err(Code::NoGpuMetric.refuse_at(1, &legends().take(3).cloned().collect::<Vec<_>>().join(", ")));
            }
            let mut seen = Set::default();
            for (column, name) in names.iter().enumerate().filter(|(_, name)| !is_time(name) && !name.is_empty()) {
                let mut labels = legend_labels(name, (!seen.insert(name)).then_some(column + 1));
                labels.set(Label::MetricName, if Measure::named(name).is_some() { name } else { "" });
                roles[column] = Role::Series(Box::new(labels));
            }
            repeated = None;
        }
        let format = match () {
            _ if has_time && has(&roles, |role| matches!(role, Role::Series(_))) => Format::Grafana,
            _ if names.iter().any(|name| is_of_nvidia_smi(name)) => Format::NvidiaSmi,
            _ if has(&roles, |role| matches!(role, Role::Measure(measure) if measure.metric.is_of_device())) => {
                Format::Utilization
            }
            _ if has_time
                && has(
                    &roles,
                    |role| matches!(role, Role::Measure(measure) if !matches!(measure.metric, Metric::Finished | Metric::Percent)),
                ) =>
            {
                Format::Allocation
            }
            _ if has_time && has(&roles, |role| matches!(role, Role::Value)) => {
                if is_grafana {
                    Format::Grafana
                } else {
                    Format::Utilization
                }
            }
            _ => return Ok(None),
        };
        // Only nvidia-smi logs come without times; elsewhere the time column has another name, and a person is asked.
        let has_values = has(&roles, |role| matches!(role, Role::Measure(_) | Role::Series(_) | Role::Value));
        let is_usable = has_values && (has_time || format == Format::NvidiaSmi || options.columns.is_some());
        Ok(is_usable.then_some(SampleColumns {
            roles,
            names: names.to_vec(),
            exporter,
            format,
            has_bare_legends,
            repeated,
        }))
    }

    pub fn is_divisible(&self) -> bool {
        matches!(self.format, Format::Utilization | Format::Allocation)
            && self.roles.iter().any(|role| matches!(role, Role::Time))
    }

    /// Enters the table in the report, and gives the shape of each column.
    pub fn describe(&self, report: &mut FileReport) -> Vec<Shape> {
        report.format = self.format;
        if let Some(name) = &self.repeated {
            report.diagnostics.state(Code::DuplicateColumn, name);
        }
        let series =
            || self.roles.iter().filter_map(|role| if let Role::Series(labels) = role { Some(labels) } else { None });
        if self.has_bare_legends && series().any(|labels| labels.get(Label::Uuid).is_empty()) {
            report.diagnostics.state(Code::UnidentifiedSeries, "");
        }
        if series().count() == 1 {
            report.diagnostics.state(Code::SingleSeries, "");
        }
        let shape = |role: &Role| match role {
            Role::Time => Shape::Time,
            Role::Measure(_) | Role::Value | Role::Series(_) => Shape::Number,
            Role::TimeOfDay | Role::Label(_) | Role::Unused => Shape::Any,
        };
        self.roles.iter().map(shape).collect()
    }
}

//! Streams the members into a zip.

use std::fmt::Write as _;
use std::io::{self, BufWriter, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::aliases::Aliases;
use super::excerpt::Excerpt;
use super::inventory::Cluster;
use super::samples::Samples;
use super::{Category, Claim, KeyFile, Policy, aggregates, jobs, manifest, requests, samples};
use crate::Scope;
use crate::import::Document;
pub use crate::import::bundle::{AGGREGATES, JOBS, MANIFEST, NODES, ORGANIZATION};

pub const PRICING: &str = "pricing.yaml";
/// Rows from which a member might pass 4 GiB. Below it the zip stays in the form that every tool reads.
const ZIP64_ROWS: usize = 1_000_000;

/// What stays at the site. All three hold original names.
pub struct Written {
    /// What the bundle is to be checked against.
    pub claim: Claim,
    /// The text of the key file.
    pub key_file: String,
    /// Each alias with its original, as CSV.
    pub alias_table: String,
}

/// Why a selection cannot be shared, and what to do. The recipient could not repeat it, and so would get other figures.
pub fn refusal(scope: &Scope) -> Option<(String, &'static str)> {
    let conditions = crate::format::printable(&crate::query::describe::terms(scope.added_conditions()));
    let remedy = "Remove that from the filter. A bundle can be narrowed by period, cluster, partition, account, user, \
                  state, GPU model, namespace and node.";
    (!conditions.is_empty()).then(|| (format!("A bundle cannot be narrowed by {conditions}."), remedy))
}

/// Writes the bundle. Nobody should get it before [`super::verify`] has passed it.
pub fn write(scope: &Scope, policy: &Policy, fresh_key: [u8; 32], out: &mut dyn Write) -> Result<Written, String> {
    if let Some((cause, remedy)) = refusal(scope) {
        return Err(format!("{cause} {remedy}"));
    }
    policy.fault().map_or(Ok(()), Err)?;
    let loaded = scope
        .workspace()
        .documents()
        .filter_map(|document| if let Document::Key(file) = document { Some(file) } else { None });
    let key_file = match policy.reuses_key {
        true => loaded.last().cloned().ok_or("There is no key to reuse. Load the key file of the earlier bundle.")?,
        false => KeyFile { key: fresh_key, aliases: Default::default() },
    };
    if scope.selected.is_empty() && samples::sampled_devices(scope).is_empty() {
        return Err("No jobs or GPU samples are selected, so there is nothing to share.".to_owned());
    }
    let mut aliases = Aliases::new(scope, policy, key_file);
    let members = write_members(scope, policy, &mut aliases, out)
        .map_err(|error| format!("The bundle could not be written: {error}."))?;
    let claim = Claim::new(scope, policy, &aliases, members);
    Ok(Written { claim, key_file: aliases.file.to_json(), alias_table: aliases.table() })
}

fn write_members<'a>(
    scope: &'a Scope<'a>,
    policy: &Policy,
    aliases: &mut Aliases<'a>,
    out: &mut dyn Write,
) -> io::Result<Vec<String>> {
    let rows = scope.selected.len() + scope.workspace.series.iter().map(|series| series.1.times.count()).sum::<usize>();
    // The default date is 1980, so the zip does not say when it was made.
    let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated).compression_level(Some(3));
    let (mut zip, mut members) = (ZipWriter::new_stream(out), Vec::new());
    let mut member = |name: &str, fill: &mut dyn FnMut(&mut dyn Write) -> io::Result<()>| {
        members.push(name.to_owned());
        zip.start_file(name, options.large_file(rows > ZIP64_ROWS))?;
        let mut buffered = BufWriter::with_capacity(1 << 16, &mut zip);
        fill(&mut buffered)?;
        buffered.into_inner().map(drop).map_err(io::IntoInnerError::into_error)
    };
    let numbered =
        |stem: &str, index: usize| if index == 0 { format!("{stem}.csv") } else { format!("{stem}-{}.csv", index + 1) };

    let excerpt = &Excerpt::of(scope);
    let (devices, requests) = (samples::by_step(scope, excerpt), requests::by_step(scope));
    let (cluster, steps) = (Cluster::shared(scope, policy, aliases), devices.keys().chain(requests.keys()).copied());
    let manifest = manifest::to_json(scope, policy, aliases, &cluster.inventory, steps.collect());
    member(MANIFEST, &mut |out| out.write_all(manifest.as_bytes()))?;
    if policy.is_aggregates_only {
        member(AGGREGATES, &mut |out| aggregates::write(scope, policy, aliases, out))?;
    } else {
        if !excerpt.jobs.is_empty() {
            member(JOBS, &mut |out| jobs::write(scope, aliases, excerpt, out))?;
        }
        if !cluster.nodes.is_empty() {
            member(NODES, &mut |out| cluster.write_nodes(out))?;
        }
        for (index, (&step, devices)) in devices.iter().enumerate() {
            member(&numbered("utilization", index), &mut |out| {
                Samples { scope, aliases, excerpt }.write(step, devices, out)
            })?;
        }
        for (index, (&step, rows)) in requests.iter().enumerate() {
            member(&numbered("allocation", index), &mut |out| requests::write(scope, aliases, step, rows, out))?;
        }
        if let Some(listing) = super::organization::Listing::of(scope, aliases) {
            member(ORGANIZATION, &mut |out| listing.write(out))?;
        }
    }
    if policy.includes_prices {
        member(PRICING, &mut |out| write_pricing(scope, aliases, out))?;
    }
    zip.finish()?.flush()?;
    Ok(members)
}

fn write_pricing(scope: &Scope, aliases: &mut Aliases, out: &mut dyn Write) -> io::Result<()> {
    let pricing = &scope.settings().pricing;
    let string = |text: &str| serde_json::Value::from(text).to_string();
    writeln!(out, "currency: {}\nexample: {}", string(&pricing.currency), pricing.is_example)?;
    for (key, price) in [("cpu_hour", pricing.cpu_hour), ("kwh", pricing.kwh)] {
        price.into_iter().try_for_each(|price| writeln!(out, "{key}: {price}"))?;
    }
    if !pricing.gpu_hour.is_empty() {
        writeln!(out, "gpu_hour:")?;
    }
    for (model, price) in &pricing.gpu_hour {
        let model = if model.eq_ignore_ascii_case("default") {
            "default".to_owned()
        } else {
            aliases.text(Category::Model, model)
        };
        writeln!(out, "  {}: {price}", string(&model))?;
    }
    Ok(())
}

/// One CSV cell.
pub fn quoted(text: &str) -> String {
    if text.contains([',', '"', '\n', '\r']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text.to_owned() }
}

/// Adds a comma and the value, or only the comma if it is unknown.
pub fn number(value: f32, row: &mut String) {
    row.push(',');
    if !value.is_nan() {
        let _ = write!(row, "{}", value + 0.0);
    }
}

//! What a workspace keeps of each file besides its jobs and samples.

use serde_json::Value;

use super::Fault;
use super::members::{Member, Members, misfit, object, objects, published};
use crate::contract::{Cell, Change, Format, Table};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Severity};
use crate::import::bundle::aggregates::{self, LABELS, SUMS, Sums};
use crate::import::bundle::{Context, Manifest};
use crate::import::capacity::SharedCards;
use crate::import::sacct::{Field, FieldSet};
use crate::import::{ColumnProfile, Document, FileReport, NodeCapacity, ReportedCapacity};
use crate::model::inventory::{Counted, Inventory, Limited, NodeSize, Partition, QosLimit};
use crate::settings::roster::{HolderKind, Listing, Roster};
use crate::time::Period;

objects! {
    // A file that was refused is not saved, and an assignment of columns is among the settings.
    FileReport {
        name "name",
        format "format",
        rows_read "rows_read",
        rows_merged "rows_merged",
        rows_skipped "rows_skipped",
        lines "lines",
        fields "sacct_columns",
        columns "profile",
        is_profile_partial "profile_is_partial",
        diagnostics "diagnostics",
        document "document",
        context "bundle",
        shared_cards "shared_cards",
        inventory "inventory",
        roster "organization",
    } - { refusal, preview, trial, assignment }
    ColumnProfile { name "name", filled "filled", distinct "distinct", examples "examples" }
    Diagnostic {
        code "code",
        severity "severity",
        file "file",
        line "line",
        count "count",
        example "example",
        message "message",
        remedy "remedy",
    }
    Change { key "key", value "value" }
    NodeCapacity { node "node", partition "partition", gpus "gpus" }
    SharedCards { node "node", is_mps "mps", per_card "per_card" }
    ReportedCapacity {
        cluster "cluster",
        gpu_model "gpu_model",
        period "period",
        gpu_seconds "gpu_seconds",
        down_gpu_seconds "down_gpu_seconds",
    }
    Inventory { sizes "nodes", partitions "partitions", limits "limits", qos_names "qos", over_partition "over_partition" }
    NodeSize { node "node", cpus "cpus", memory_mib "memory" }
    Partition { name "name", nodes "nodes", gpus "gpus", typed_gpus "typed_gpus", qos "qos" }
    QosLimit { qos "qos", of "of", counted "counts", most "most" }
    Roster { columns "columns", rows "rows" }
    Listing {
        line "line",
        holder "holder",
        values "values",
        name "name",
        email "email",
        manager_email "manager_email",
        budget_gpu_hours "budget_gpu_hours",
        from "from",
        to "to",
    }
}

published!(Format "format", Code "kind of diagnostic", Severity "severity");

impl Member for Period {
    fn write(&self) -> Value {
        (self.from, self.to).write()
    }

    fn read(value: Value) -> Result<Period, Fault> {
        let (from, to): (i64, i64) = Member::read(value)?;
        [from, to].iter().all(|end| end.abs() <= 2 * Period::ALL.to).then_some(Period { from, to }).ok_or_else(misfit)
    }
}

impl Member for Diagnostics {
    fn write(&self) -> Value {
        Vec::from_iter(self.with_subjects().map(|(subject, own)| (subject.clone(), own.clone()))).write()
    }

    fn read(value: Value) -> Result<Diagnostics, Fault> {
        let mut all = Diagnostics::default();
        Vec::<(String, Diagnostic)>::read(value)?.into_iter().for_each(|(subject, own)| all.push(&subject, own));
        Ok(all)
    }
}

/// By the names that sacct gives them.
impl Member for FieldSet {
    fn write(&self) -> Value {
        Vec::from_iter(Field::ALL.iter().filter(|&&own| self.has(own)).map(|own| own.name().to_owned())).write()
    }

    fn read(value: Value) -> Result<FieldSet, Fault> {
        Vec::<String>::read(value)?.iter().try_fold(FieldSet::default(), |all, name| {
            let field = Field::ALL.iter().find(|field| field.name() == name);
            Ok(all.with(*field.ok_or_else(|| Fault::unknown("sacct column", name))?))
        })
    }
}

impl Member for Limited {
    fn write(&self) -> Value {
        Value::from(match self {
            Limited::User => "user",
            Limited::Account => "account",
            Limited::Qos => "qos",
        })
    }

    fn read(value: Value) -> Result<Limited, Fault> {
        let known = [Limited::User, Limited::Account, Limited::Qos].into_iter().find(|own| own.write() == value);
        known.ok_or_else(|| Fault::unknown("owner of a limit", value))
    }
}

impl Member for HolderKind {
    fn write(&self) -> Value {
        self.key().into()
    }

    fn read(value: Value) -> Result<HolderKind, Fault> {
        let known = HolderKind::ALL.into_iter().find(|own| own.write() == value);
        known.ok_or_else(|| Fault::unknown("kind of holder", value))
    }
}

impl Member for Counted {
    fn write(&self) -> Value {
        match self {
            Counted::Gpus(model) => format!("gpus:{model}").into(),
            Counted::Jobs => "jobs".into(),
            Counted::Cpus => "cpus".into(),
            Counted::Nodes => "nodes".into(),
            Counted::MemoryMib => "memory".into(),
        }
    }

    fn read(value: Value) -> Result<Counted, Fault> {
        let gpus = value.as_str().and_then(|text| text.strip_prefix("gpus:")).map(|own| Counted::Gpus(own.to_owned()));
        let mut others = [Counted::Jobs, Counted::Cpus, Counted::Nodes, Counted::MemoryMib].into_iter();
        gpus.or_else(|| others.find(|own| own.write() == value)).ok_or_else(|| Fault::unknown("kind of limit", value))
    }
}

/// As in a bundle's manifest, which is a stored format of its own.
impl Member for Context {
    fn write(&self) -> Value {
        let text = |context: &Context| serde_json::to_string(context).unwrap_or_default();
        Some(text(self)).filter(|own| *own != text(&Context::default())).write()
    }

    fn read(value: Value) -> Result<Context, Fault> {
        let text = Option::<String>::read(value)?;
        text.map_or_else(|| Ok(Context::default()), |text| serde_json::from_str(&text).map_err(|_| misfit()))
    }
}

fn read_manifest(value: Value) -> Result<Manifest, Fault> {
    let mut report = FileReport::default();
    match (crate::import::bundle::read_document(&String::read(value)?, &mut report), report.document) {
        (Ok(()), Some(Document::Manifest(manifest))) => Ok(manifest),
        (Err(refusal), _) if refusal.code == Code::NewerFormat => Err(Fault::Unknown("a newer bundle".to_owned())),
        _ => Err(misfit()),
    }
}

fn write_aggregates(table: &Table) -> Value {
    let cell = |cell: &Cell| if *cell == Cell::Missing { Value::Null } else { cell.raw().into() };
    let keys = || table.columns.iter().map(|column| column.key.as_str());
    table.rows.iter().map(|row| object(keys().zip(row.cells.iter().map(cell)).collect())).collect()
}

fn read_aggregates(value: Value) -> Result<Table, Fault> {
    let mut rows = Vec::new();
    for row in super::members::items(value)? {
        let (mut members, mut labels, mut sums) = (Members::of(row)?, csv::StringRecord::new(), Sums::default());
        for label in LABELS {
            labels.push_field(&Option::<String>::read(members.take(label))?.unwrap_or_default());
        }
        for (sum, (key, _)) in sums.iter_mut().zip(SUMS) {
            *sum = Member::read(members.take(key))?;
        }
        members.finish()?;
        rows.push((labels, sums));
    }
    Ok(aggregates::table(&rows))
}

/// Its kind, and its content.
impl Member for Document {
    fn write(&self) -> Value {
        let (kind, content) = match self {
            Document::Settings(changes) => ("settings", changes.write()),
            Document::Nodes(nodes) => ("nodes", nodes.write()),
            Document::Reported(reported) => ("sreport", reported.write()),
            Document::Manifest(manifest) => ("manifest", manifest.to_json(&Context::default()).into()),
            Document::Aggregates(table) => ("aggregates", write_aggregates(table)),
            // A key is a secret, and stays in its own file.
            Document::Key(_) => return Value::Null,
        };
        (kind.to_owned(), content).write()
    }

    fn read(value: Value) -> Result<Document, Fault> {
        let (kind, content): (String, Value) = Member::read(value)?;
        match kind.as_str() {
            "settings" => Member::read(content).map(Document::Settings),
            "nodes" => Member::read(content).map(Document::Nodes),
            "sreport" => Member::read(content).map(Document::Reported),
            "manifest" => read_manifest(content).map(Document::Manifest),
            "aggregates" => read_aggregates(content).map(Document::Aggregates),
            _ => Err(Fault::unknown("kind of document", kind)),
        }
    }
}

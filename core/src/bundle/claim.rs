//! What the writer says of a bundle, for the checks to test without the original data.

use serde::{Deserialize, Serialize};

use super::aliases::Aliases;
use super::columns::{self, Kind};
use super::inventory::Cluster;
use super::totals::{self, Expected};
use super::{Category, Policy, risks};
use crate::contract::{Prepared, Table};
use crate::engine::organization::ASIDES;
use crate::fleet::workload;
use crate::model::{IdKind, Name, Set, hostlist};
use crate::settings::roster::HolderKind;
use crate::{Dimension, Scope};

/// It holds the original identifiers, and never leaves the machine.
#[derive(Clone, Serialize, Deserialize)]
pub struct Claim {
    pub(super) policy: Policy,
    pub(super) members: Vec<String>,
    /// What must not be in the bundle, in lower case, each with whether it is a user's name.
    pub(super) identifiers: Vec<(String, bool)>,
    pub(super) aliases: Vec<String>,
    pub(super) currency: String,
    pub(super) key_id: String,
    /// What the names of its files start with.
    pub(super) stem: String,
    /// What the filter goes by, without its values.
    pub(super) filtered_by: Vec<String>,
    pub(super) totals: Vec<Expected>,
    pub(super) risks: Vec<String>,
    pub(super) columns: Table,
}

impl Claim {
    /// For the bundle, its key file and its alias table. The names match, so that the three can be paired later.
    pub fn file_name(&self, file: Prepared) -> String {
        let extension = match file {
            Prepared::Bundle => "zip",
            Prepared::Key => "key.json",
            Prepared::Aliases => "aliases.csv",
        };
        format!("{}.{extension}", self.stem)
    }

    pub(super) fn new(scope: &Scope, policy: &Policy, aliases: &Aliases, members: Vec<String>) -> Claim {
        let used = Dimension::ALL.into_iter().filter(|&dimension| scope.filter.uses(dimension)).map(Dimension::key);
        let used =
            used.chain(scope.added_conditions().iter().map(|own| own.dimension().map_or("figures", |by| by.key())));
        Claim {
            policy: policy.clone(),
            members,
            identifiers: identifiers(scope, policy),
            aliases: aliases.file.aliases.keys().cloned().collect(),
            currency: scope.settings().pricing.currency.clone(),
            key_id: aliases.file.id(),
            stem: aliases.stem(),
            filtered_by: scope.filter.period.map(|_| "period").into_iter().chain(used).map(str::to_owned).collect(),
            totals: totals::expected(scope, policy),
            risks: risks::remaining(scope, policy),
            columns: columns::treatments(scope, policy),
        }
    }
}

/// Of all loaded data, selected or not. It is gathered apart from the writing, so that it also has what that forgot.
fn identifiers(scope: &Scope, policy: &Policy) -> Vec<(String, bool)> {
    let (mut named, mut commands) = (Set::<(Category, Name)>::default(), Set::<Name>::default());
    scope.jobs().each(|place, job| {
        use Category::*;
        named.extend([
            (User, job.user),
            (Account, job.account),
            (Partition, job.partition),
            (Qos, job.qos),
            (Cluster, job.cluster),
        ]);
        named.extend([(Node, job.node_list), (JobName, job.name), (Model, job.gpu_model)]);
        named.extend((job.id_kind == IdKind::Text).then_some((JobId, Name(job.id_part))));
        named.extend(scope.jobs().steps(place).iter().map(|step| (JobName, step.name)));
        named.extend(scope.jobs().readings(place).iter().map(|gpu| (Node, gpu.node)));
        commands.insert(job.submit_line);
    });
    for (_, series) in &scope.workspace.series {
        use Category::*;
        let (device, owner) = (series.device, series.owner);
        named.extend([
            (Node, device.node),
            (Gpu, device.uuid),
            (Gpu, device.index),
            (Model, device.model),
            (JobId, owner.hpc_job),
        ]);
        named.extend([(Namespace, owner.namespace), (Pod, owner.pod), (Container, owner.container)]);
    }
    let mut all = Set::<(String, bool)>::default();
    let mut add = |text: &str, is_user: bool| _ = all.insert((text.to_ascii_lowercase(), is_user));
    for (category, name) in named.into_iter().filter(|named| !policy.keeps(named.0)) {
        let text = scope.text(name);
        add(text, category == Category::User);
        match category {
            Category::Node => {
                hostlist::expand(text).iter().flatten().for_each(|host| add(&hostlist::short_name(host), false))
            }
            Category::Partition => text.split(',').for_each(|part| add(part, false)),
            Category::Pod => add(workload(text), false),
            _ => {}
        }
    }
    Cluster::loaded(scope).each_name(|category, name| {
        if !policy.keeps(category) {
            add(name, false);
        }
    });
    let organization = &scope.workspace.organization;
    for member in &organization.members {
        // Where user names leave by choice, a person's name or address may well be made of one.
        let is_secret = !policy.keeps(Category::User);
        [&member.name, &member.email, &member.manager_email]
            .into_iter()
            .for_each(|text| add(text, is_secret && member.kind == HolderKind::User));
    }
    organization.columns.iter().flat_map(|column| &column.values[ASIDES.len()..]).for_each(|value| add(value, false));
    commands.into_iter().for_each(|command| add(scope.text(command), false));
    for report in scope.workspace().sources().iter().map(|source| &source.report) {
        add(report.name.rsplit(['/', '\\']).next().unwrap_or_default(), false);
        // Columns that are never read are known only by their examples.
        let dropped = report
            .columns
            .iter()
            .filter(|column| matches!(columns::kind(report.format, &column.name), Kind::Dropped(_)));
        dropped.flat_map(|column| &column.examples).for_each(|example| add(example.trim_end_matches('…'), false));
    }
    all.into_iter().filter(|identifier| !identifier.0.is_empty()).collect()
}

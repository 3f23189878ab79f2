//! What every subcommand takes: files, settings and the filter.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use idletally::diagnostic::Code;
use idletally::import::{DateOrder, Document, FileReport, ReadOptions};
use idletally::settings::Change;
use idletally::time::{DAY, Period};
use idletally::{Dimension, Filter, Source, Workspace};

use crate::reading::read_path;
use crate::{Failure, output, progress};

#[derive(clap::Args)]
pub struct Input {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", required_unless_present = "data")]
    paths: Vec<PathBuf>,
    /// A folder to read, like a PATH
    #[arg(long, value_name = "DIR")]
    data: Vec<PathBuf>,
    /// A settings file, as the page saves it
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// A pricing.yaml with the prices of GPU-hours, CPU-hours and energy
    #[arg(long, value_name = "FILE")]
    pricing: Option<PathBuf>,
    /// Who is in which group: a CSV or xlsx by user, account or namespace, or sacctmgr show assoc -P
    #[arg(long, value_name = "FILE")]
    org: Vec<PathBuf>,
    /// What one sample stands for [default: the median gap]
    #[arg(long, value_name = "SECONDS")]
    step: Option<String>,
    /// The zone of times that carry none [default: UTC]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    timezone: Option<String>,
    /// What the columns hold, in order (JobID,-,Elapsed:min; - skips one) or by name (mins=Elapsed:min)
    #[arg(long, value_name = "A,B,..", value_delimiter = ',', allow_hyphen_values = true)]
    columns: Option<Vec<String>>,
    /// Let --columns replace a header that is understood too
    #[arg(long, requires = "columns")]
    override_header: bool,
    /// The metric of series that carry no name
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// How to read dates such as 03/02/2026
    #[arg(long, value_parser = ["dmy", "mdy"])]
    date_order: Option<String>,
    /// The host of the logs that name none, or FILE=HOST for one of them
    #[arg(long, value_name = "HOST")]
    host: Vec<String>,
    /// Take pod and job labels as allocation evidence
    #[arg(long)]
    labels_as_allocation: bool,
    /// A year, quarter, month, week or day: 2026, 2026-Q1, 2026-03, 2026-W10, 2026-03-02; or FIRST..LAST
    #[arg(long, value_name = "PERIOD", help_heading = "Filters", conflicts_with_all = ["from", "to", "days"])]
    period: Option<String>,
    /// Start of the period
    #[arg(long, value_name = "TIME", help_heading = "Filters")]
    from: Option<String>,
    /// End of the period, exclusive
    #[arg(long, value_name = "TIME", help_heading = "Filters")]
    to: Option<String>,
    /// Length of the period; alone, it ends where the data ends
    #[arg(long, value_name = "N", help_heading = "Filters")]
    pub days: Option<f64>,
    /// Only these clusters
    #[arg(long, value_name = "A,B,..", value_delimiter = ',', help_heading = "Filters")]
    cluster: Vec<String>,
    /// Only these partitions
    #[arg(long, value_name = "A,B,..", value_delimiter = ',', help_heading = "Filters")]
    partition: Vec<String>,
    /// Only these accounts
    #[arg(long, value_name = "A,B,..", value_delimiter = ',', help_heading = "Filters")]
    account: Vec<String>,
    /// Only these users
    #[arg(long, value_name = "A,B,..", value_delimiter = ',', help_heading = "Filters")]
    user: Vec<String>,
    /// Only jobs in these states, such as FAILED
    #[arg(long, value_name = "A,B,..", value_delimiter = ',', help_heading = "Filters")]
    state: Vec<String>,
    /// Only these GPU models, by words of their names, such as A100
    #[arg(long, value_name = "A,B,..", value_delimiter = ',', help_heading = "Filters")]
    gpu_model: Vec<String>,
    /// Only these Kubernetes namespaces
    #[arg(long, value_name = "A,B,..", value_delimiter = ',', help_heading = "Filters")]
    namespace: Vec<String>,
    /// Only these nodes
    #[arg(long, value_name = "A,B,..", value_delimiter = ',', help_heading = "Filters")]
    node: Vec<String>,
    /// Profile every row of every column.
    #[arg(skip)]
    pub inspect: bool,
}

/// What the command was given to read.
pub struct Files {
    inputs: Vec<PathBuf>,
    unreadable: Vec<String>,
    wrong_keys: Vec<String>,
}

impl Files {
    /// What a folder holds besides data, such as the last run's report, is no input.
    fn of<'a>(workspace: &Workspace, named: impl Iterator<Item = &'a PathBuf>) -> Files {
        let reports = || workspace.sources().iter().map(|source| &source.report);
        // A member of an archive is named as if the archive were a folder.
        let loaded = workspace.sources().iter().filter(|source| source.report.refusal.is_none());
        let loaded = loaded.filter_map(|source| Path::new(source.origin()).ancestors().find(|path| path.is_file()));
        let named = named.map(|path| if output::is_dash(path) { Path::new("/dev/stdin") } else { path });
        let refused = |code: Code| {
            let refused =
                reports().filter(|report| report.refusal.as_ref().is_some_and(|refusal| refusal.code == code));
            refused.map(|report| report.name.clone()).collect::<Vec<_>>()
        };
        Files {
            inputs: named.map(Path::to_owned).chain(loaded.map(Path::to_owned)).collect(),
            unreadable: [Code::Unreadable, Code::DamagedWorkspace, Code::NewerWorkspace].map(refused).concat(),
            wrong_keys: refused(Code::WrongKey),
        }
    }

    pub fn include(&self, path: &Path) -> bool {
        self.inputs.iter().any(|input| output::is_same_file(input, path))
    }

    /// Refuses an output that would destroy something.
    pub fn spare(&self, out: Option<&Path>) -> Result<(), Failure> {
        out.map_or(Ok(()), |out| output::check(out, &self.inputs))
    }

    /// For after the output is written, so that a script does not take part of the totals for the whole.
    pub fn were_all_read(&self) -> Result<(), Failure> {
        Err(Failure::Incomplete(match [&self.unreadable, &self.wrong_keys].map(|names| names.join(", ")) {
            [names, _] if !names.is_empty() => {
                format!("the output leaves out what could not be read: {names}. Check the paths.")
            }
            [_, names] if !names.is_empty() => format!("the output was made without another bundle's key: {names}."),
            _ => return Ok(()),
        }))
    }
}

impl Input {
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// The dimensions that the organization adds. It needs no data.
    pub fn org_dimensions(&self) -> Result<Vec<idletally::query::By>, Failure> {
        let mut workspace = Workspace::default();
        let options = ReadOptions { date_order: self.date_order(), ..ReadOptions::default() };
        self.paths.iter().chain(&self.data).for_each(|path| read_path(&mut workspace, path, &options));
        read_organization(&mut workspace, &self.org, self.date_order()).map(|()| workspace.org_dimensions())
    }

    fn date_order(&self) -> Option<DateOrder> {
        self.date_order.as_deref().map(|order| if order == "dmy" { DateOrder::DayFirst } else { DateOrder::MonthFirst })
    }

    /// Named settings files override those among the data, and flags override both.
    pub fn load(&self, config_files: &[PathBuf]) -> Result<(Workspace, Filter, Files), Failure> {
        let labels = self.labels_as_allocation.then(|| "true".to_owned());
        let flags = [("step_seconds", &self.step), ("timezone", &self.timezone), ("labels_as_allocation", &labels)];
        let changes: Vec<Change> =
            flags.into_iter().filter_map(|(key, value)| Some(Change::new(key, value.as_ref()?))).collect();
        let mut workspace = Workspace::default();
        let apply = |workspace: &mut Workspace| {
            changes.iter().try_for_each(|change| workspace.change(change.clone())).map_err(Failure::Usage)
        };
        apply(&mut workspace)?;

        let date_order = self.date_order();
        let options = ReadOptions {
            columns: self.columns.clone(),
            override_header: self.override_header,
            metric: self.metric.clone(),
            date_order,
            inspect: self.inspect,
        };
        self.paths.iter().chain(&self.data).for_each(|path| read_path(&mut workspace, path, &options));
        read_organization(&mut workspace, &self.org, date_order)?;
        for path in self.settings.iter().chain(&self.pricing).chain(config_files) {
            read_settings(&mut workspace, path)?;
        }
        apply(&mut workspace)?;
        read_with_saved_columns(&mut workspace, &options);
        progress::working();
        self.host.iter().try_for_each(|host| name_host(&mut workspace, host))?;
        let filter = self.filter(&mut workspace)?;
        if !workspace.has_data() {
            crate::report_diagnostics(&workspace.scope(&filter));
            let lack = "nothing usable was read: no file holds jobs or GPU samples. Add a job export or GPU telemetry";
            return Err(Failure::Unusable(lack.to_owned()));
        }
        let named = self.paths.iter().chain(&self.data).chain(&self.settings).chain(&self.pricing).chain(config_files);
        let files = Files::of(&workspace, named.chain(&self.org));
        Ok((workspace, filter, files))
    }

    fn filter(&self, workspace: &mut Workspace) -> Result<Filter, Failure> {
        let instant = |text: &Option<String>| {
            let parse = |text: &String| {
                workspace.settings().zone.parse(text).ok_or_else(|| {
                    Failure::Usage(format!("{text} is not a time; write 2026-03-01 or 2026-03-01T12:00"))
                })
            };
            text.as_ref().map(parse).transpose()
        };
        let named = |text: &String| {
            Period::named(text, &workspace.settings().zone).ok_or_else(|| {
                Failure::Usage(format!(
                    "{text} is not a period; write 2026, 2026-Q1, 2026-03, 2026-W10, 2026-03-02 or 2026-01..2026-03"
                ))
            })
        };
        // What the flags leave open is as a bundle's sender chose it.
        let sent = workspace.opening_filter();
        let period =
            match (instant(&self.from)?, instant(&self.to)?, self.days.map(|days| (days.min(1e5) * DAY as f64) as i64))
            {
                (None, None, None) => self.period.as_ref().map(named).transpose()?.or(sent.period),
                (Some(_), Some(_), Some(_)) => {
                    return Err(Failure::Usage("give at most two of --from, --to and --days".to_owned()));
                }
                (Some(from), None, Some(length)) => Some(Period { from, to: from + length }),
                (None, to, Some(length)) => {
                    let to = to.or(sent.period.map(|period| period.to));
                    let to =
                        to.or_else(|| Some(workspace.scope(&Filter::default()).usual()?.to)).unwrap_or(Period::ALL.to);
                    Some(Period { from: to - length, to })
                }
                (from, to, _) => {
                    Some(Period { from: from.unwrap_or(Period::ALL.from), to: to.unwrap_or(Period::ALL.to) })
                }
            };
        if period.is_some_and(|period| period.seconds() == 0) {
            return Err(Failure::Usage(
                "the period is empty: --to must be after --from, and --days above 0".to_owned(),
            ));
        }
        let values = [
            &self.cluster,
            &self.partition,
            &self.account,
            &self.user,
            &self.state,
            &self.gpu_model,
            &self.namespace,
            &self.node,
        ];
        let terms = Dimension::ALL
            .into_iter()
            .zip(values)
            .flat_map(|(dimension, values)| values.iter().map(move |value| (dimension, value.clone())));
        let mut filter = Filter { period, terms: terms.collect() };
        let left_open: Vec<_> = sent.terms.into_iter().filter(|term| !filter.uses(term.0)).collect();
        filter.terms.extend(left_open);
        Ok(filter)
    }
}

/// `given` is a host, or `FILE=HOST` with the file's path or the end of it.
fn name_host(workspace: &mut Workspace, given: &str) -> Result<(), Failure> {
    let (file, host) = given.rsplit_once('=').unwrap_or(("", given));
    let meant = workspace.sources().iter().filter(|source| Path::new(&source.report.name).ends_with(file));
    let changes: Vec<Change> = meant.filter_map(|source| source.host_change(host)).collect();
    if changes.is_empty() {
        let which = if file.is_empty() { String::new() } else { format!(" called {file}") };
        return Err(Failure::Usage(format!("--host is for logs that name no host, and there is none{which}")));
    }
    changes.into_iter().try_for_each(|change| workspace.change(change)).map_err(Failure::Usage)
}

/// Settings may come after the tables whose columns they assign, so those are read a second time.
fn read_with_saved_columns(workspace: &mut Workspace, options: &ReadOptions) {
    // A member of an archive is named as if the archive were a folder.
    let file_of =
        |source: &Source| Path::new(source.origin()).ancestors().find(|own| own.is_file()).map(Path::to_owned);
    let answered = workspace.sources().iter().filter_map(|own| Some((workspace.saved_answer(own)?, file_of(own)?)));
    let files: BTreeMap<PathBuf, ReadOptions> = answered.map(|(answer, path)| (path, answer)).collect();
    for (path, ReadOptions { columns, .. }) in files {
        let own = workspace.sources().iter().filter(|source| Path::new(source.origin()).starts_with(&path));
        Vec::from_iter(own.map(|source| source.id)).into_iter().for_each(|source| workspace.remove(source));
        read_path(workspace, &path, &ReadOptions { columns, override_header: false, ..options.clone() });
    }
}

fn read_settings(workspace: &mut Workspace, path: &Path) -> Result<(), Failure> {
    let earlier = workspace.sources().len();
    read_path(workspace, path, &ReadOptions::default());
    let read = &workspace.sources()[earlier..];
    let mut reports = read.iter().map(|source| &source.report);
    match reports.find(|report| !matches!(report.document, Some(Document::Settings(_) | Document::Key(_)))) {
        None if !read.is_empty() => Ok(()),
        Some(FileReport { refusal: Some(refusal), name, .. }) if refusal.code != Code::NeedsColumns => {
            Err(Failure::Usage(refusal.clone().in_file(name).to_string()))
        }
        _ => Err(Failure::Usage(format!("{} holds no settings; name a YAML file", path.display()))),
    }
}

/// The named files take the place of any of their kind among the data, such as last month's in a saved workspace.
fn read_organization(
    workspace: &mut Workspace,
    paths: &[PathBuf],
    date_order: Option<DateOrder>,
) -> Result<(), Failure> {
    let (earlier, mut formats) = (workspace.sources().len(), Vec::new());
    for path in paths {
        let first = workspace.sources().len();
        read_path(workspace, path, &ReadOptions { date_order, ..ReadOptions::default() });
        let reports = || workspace.sources()[first..].iter().map(|source| &source.report);
        let is_meant = |report: &&FileReport| report.format.is_organization();
        // A workbook may have other sheets beside it.
        let is_fatal = |report: &&FileReport| match &report.refusal {
            Some(refusal) => {
                is_meant(report) || refusal.code != Code::NeedsColumns && !reports().any(|own| is_meant(&own))
            }
            None => false,
        };
        if let Some(FileReport { refusal: Some(refusal), name, .. }) = reports().find(is_fatal) {
            return Err(Failure::Usage(refusal.clone().in_file(name).to_string()));
        }
        if !reports().any(|report| is_meant(&report)) {
            return Err(Failure::Usage(format!(
                "{} is no organization file. Its header needs a column called user, account or namespace, one such \
                 as group, and none of a job export's, such as JobID, Start or GPUs; dates go under from and to.",
                path.display()
            )));
        }
        formats.extend(reports().filter(is_meant).map(|report| report.format));
    }
    let replaced = workspace.sources()[..earlier].iter().filter(|source| formats.contains(&source.report.format));
    let others = workspace.sources()[earlier..].iter().filter(|source| !source.report.format.is_organization());
    let gone: Vec<_> = replaced.chain(others).map(|source| (source.id, source.report.name.clone())).collect();
    for (source, name) in gone {
        if !workspace.sources().iter().any(|own| own.id != source && own.report.name == name) {
            crate::tell(format_args!("note: {name} is left out, as --org gives the organization."));
        }
        workspace.remove(source);
    }
    Ok(())
}

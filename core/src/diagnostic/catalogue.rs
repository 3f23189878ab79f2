//! Every diagnostic: its code, severity, cause and remedy.

use serde::{Deserialize, Serialize};

use super::Severity;

macro_rules! catalogue {
    ($($code:ident, $severity:ident, $cause:literal, $remedy:literal;)*) => {
        /// Appears in JSON in snake case. Codes are added over time and never renamed.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Code { $(#[doc = concat!("`", $cause, "`")] $code),* }

        impl Code {
            pub(super) fn describe(self) -> (Severity, &'static str, &'static str) {
                match self { $(Code::$code => (Severity::$severity, $cause, $remedy)),* }
            }
        }
    };
}

catalogue! {
    // Files that were not read.
    Unreadable, Error, "The file could not be read: {}.", "Check that it is complete and readable, or export it again.";
    EmptyFile, Error, "The file is empty.", "Run the export again and check that the command printed no error.";
    HeaderOnlySacct, Error, "The file has a sacct header and no jobs.",
        "Export again with -a, -S and -E: a state filter (-s) needs -E, or sacct looks at the present moment \
         only.";
    HeaderOnly, Error, "The file has a header and no rows.", "Export again over a period that has data.";
    BinaryFile, Error, "This is {}, not a text export.",
        "Give sacct output, CSV, JSON or xlsx, plain or packed with gzip or zip.";
    UnknownFormat, Error, "The content is not a known export: {}.",
        "Give sacct -P output with its header, a PBS log, a table of jobs, a Prometheus reply, a Grafana or DCGM CSV, or \
         an nvidia-smi log.";
    NeedsColumns, Error, "The columns are not known: {}.",
        "Assign them in the Data view, or name them in order with --columns A,B,... (- skips one).";
    NeedsMetric, Error, "The series carry no GPU metric name.",
        "If they are GPU data, choose the metric in the Data view or pass --metric. Otherwise export the DCGM_FI_* \
         series.";
    NeedsDateOrder, Error, "Dates such as {} can be read day first or month first.",
        "Choose the order in the Data view, or pass --date-order dmy or mdy.";
    NoGpuMetric, Error, "There is no GPU metric that can be used here, only {}.",
        "Export the GPUs' activity, memory or power. The script under “Get the data” finds those of your exporter.";
    NoUsableRows, Error, "None of the rows could be read.", "See the file's other messages, and export it again.";
    HeaderChanges, Error, "A different header starts here, so the rows below have other columns.",
        "Give each export as a file of its own.";
    PrometheusError, Error, "Prometheus answered with an error: {}.",
        "Run the query again. The script under “Get the data” splits ranges to stay below 11,000 points.";
    EmptyResult, Error, "The query succeeded and returned nothing.",
        "Check the period and the metric name. PROF metrics must be enabled in dcgm-exporter's counters file.";
    InvalidJson, Error, "The JSON is broken: {}.", "The file may be cut short; export it again.";
    InvalidSettings, Error, "{}. Nothing was changed.", "Correct that line and load the file again.";
    MixedSettings, Error, "The file mixes two formats: {}. Nothing was changed.",
        "Make two files of it, or put the alerts under alerts, and the sender and domain under mail as from and \
         domain.";
    NewerFormat, Error, "This {} was written by a newer idletally.", "Open it with that version or a later one.";
    LimitExceeded, Error, "The input is past a safety limit: {}.",
        "Check that it is the right file; unpack or split it.";
    OutOfMemory, Error, "This file does not fit in the memory that a browser tab may use.",
        "Use the command line (idletally analyze FILE), or export a shorter period.";

    // Rows and cells.
    RowSkipped, Warning, "A row was skipped: {}.",
        "Correct that line or export again. If names hold the delimiter, give sacct --delimiter='^|^'.";
    RowRealigned, Info,
        "A row held the delimiter or a line break inside a field and was realigned on its typed columns.",
        "";
    AmbiguousRow, Warning,
        "A row held the delimiter inside a field, and its {} could not be told for certain and was left blank.",
        "Export again with a delimiter that no field holds, such as --delimiter='^|^'.";
    ShortRow, Warning, "A row ends early; its missing cells count as blank.", "Check that the file is complete.";
    AmbiguousNumber, Warning, "Nothing tells whether the comma in numbers is a decimal mark; it was read as {}.",
        "Export unformatted numbers.";
    MinutePrecision, Info, "Times have no seconds, as after saving in a spreadsheet, so waits may be off by a minute.",
        "";
    UnknownMigShare, Warning,
        "A MIG instance has no profile, so its share of the card is unknown and it counts as a whole GPU.",
        "Export from Prometheus, with the GPU_I_PROFILE label.";
    LinesIgnored, Info, "A line that is not data ({}) was passed over.", "";
    InvalidValue, Warning, "A value of {} could not be read and counts as unknown.",
        "Use the export as the tool wrote it.";
    InvalidText, Warning, "Text that is not UTF-8 was read as Windows-1252.",
        "Save the file as UTF-8 if names look wrong.";
    TruncatedValue, Warning,
        "Fixed-width output cut a value of {} short. Cut numbers count as unknown, and cut names may merge.",
        "Export with sacct -P.";
    DuplicateColumn, Warning, "The column {} appears more than once; the first was used.",
        "Remove the one that is not meant.";
    DuplicateFile, Info, "The same content is loaded as {} and counts once.", "";
    MixedBundle, Warning,
        "A bundle is loaded together with other records ({}). Its names and job IDs are replaced, so whatever is in \
         both counts twice, and every total may be doubled.",
        "Load the bundle alone or with its key file, unless the others cover another period or cluster.";

    // Jobs.
    RelativeTime, Warning,
        "Relative times in {} carry no full date, so periods, trends and waits leave these jobs out.",
        "Unset SLURM_TIME_FORMAT and export again.";
    OrphanStep, Warning, "A step has no job row in the file and was left out.",
        "Export whole jobs; do not filter or cut the rows.";
    StepsIndistinct, Warning, "No column tells steps from jobs, so every row counts as a job.",
        "Add JobID to --format, or export with -X.";

    // Saved workspaces.
    DuplicateRecord, Info, "A record appears more than once and counts once; the latest, fullest copy was kept.", "";
    UnmatchedOverlap, Warning,
        "This file overlaps {} in time, and their job IDs cannot be compared, so jobs may count twice.",
        "Export both with the same ID column, or remove one.";
    WindowTruncated, Warning,
        "The export looks cut to its window (sacct -T). Hours are right; the waits and efficiencies of jobs cut at \
         its ends are not.",
        "Export without -T; the period filter clips jobs.";
    StaleRunning, Warning, "A RUNNING record is far past its time limit and was capped at the limit.",
        "Close such records with sacctmgr show runawayjobs.";
    ImpossibleRatio, Warning, "A job's {} is impossible and was left out of the averages.",
        "Look at the job's steps; some Slurm versions misreport usage.";
    RequestedNotAllocated, Warning, "{} come from the request, which can be less than what was allocated.",
        "Add AllocTRES to --format.";
    NoStepUsage, Info,
        "A job has a TotalCPU of zero and no steps, as in an -X export. Its CPU use counts as unmeasured.",
        "Export without -X.";
    NoGpusTracked, Info, "AllocTRES lists no GPU in any job.",
        "If the cluster has GPUs, add gres/gpu to AccountingStorageTRES.";
    BadJobstats, Warning, "A Jobstats summary could not be decoded; the job's other columns were used.",
        "Export AdminComment whole, with sacct -P.";
    UnconfirmedZeroPeak, Info, "gres/gpuutil is 0 for a job, but {}, so it counts as unmeasured.", "";
    MultiGpuZeroPeak, Warning,
        "A multi-GPU job counts as unused from gres/gpuutil, which Slurm 23.11 and 24.05.0 record for a step's \
         last GPU only.",
        "On those versions, confirm with telemetry before contacting anyone.";
    ClockChange, Warning,
        "End minus Start is an hour off Elapsed, as when local times cross a daylight-saving change. Totals use \
         Elapsed and are right.",
        "Choose the cluster's time zone in Settings, or pass --timezone.";
    ZoneAssumed, Info, "Times carry no zone and are read as {}.",
        "If they were written in another zone, choose it in Settings or pass --timezone.";
    Undated, Warning, "A job has no usable time and is left out while a period is chosen.",
        "Add Start and End to --format.";

    // Telemetry.
    OutOfRange, Warning, "A value of {} is out of range and was dropped.",
        "DCGM marks blanks with huge numbers; many of these point to a wrong unit.";
    PercentScale, Warning, "{} runs from 0 to 100 and was converted to 0 to 1.", "";
    AmbiguousScale, Warning,
        "GPU utilization has fractions and never exceeds 1. It was read as percent, as DCGM writes it.",
        "If it runs from 0 to 1, name the column gpu_util_ratio.";
    ZeroMemoryTotal, Warning, "The memory total is zero, so parked memory cannot be told from idle there.",
        "Export FB_USED + FB_FREE as fb_total_mib.";
    UnevenStep, Warning,
        "Sampling is uneven: {}. Each sample stands for one step at most, and the rest of a gap is no data.",
        "Export with one step, or set the right step in Settings or with --step.";
    SampleGaps, Info, "Samples are missing between two others; that time counts as no data.", "";
    NoDuration, Warning, "This is a single instant. It has no duration, so it gives no hours.",
        "Export a range (query_range), or say what one sample stands for with --step.";
    StepAssumed, Warning, "The log has no timestamps. One sample is taken as {}, and times count from 1 January 1970.",
        "Set the log's interval as the step in Settings, or with --step.";
    UnidentifiedSeries, Warning,
        "The legends name no UUID, so each column counts as a GPU of its own; a GPU that changed pods appears \
         twice.",
        "Clear the legend format in Grafana, so that headers carry all labels.";
    SingleSeries, Warning, "The file holds one series.",
        "If there are more, choose “Series joined by time” in Grafana before downloading.";
    RoundedValues, Info, "Values are formatted, which rounds them to about three digits.",
        "Turn off “Formatted data” in Grafana.";
    MetricIgnored, Info, "Metrics that no analysis uses were passed over.", "";
    PrometheusWarning, Warning, "Prometheus warned: {}.", "The reply may be incomplete; run the query again.";
    DuplicateSample, Info,
        "A GPU has more than one sample at one time (overlapping exports, or an owner change). It counts once.",
        "";
    ConflictingSamples, Warning, "Two series give different values for one GPU at one time; the higher was used.",
        "If they are different GPUs, export with the UUID label.";
    PartialPresence, Info,
        "A GPU reports for only part of the period. Time before its first and after its last sample is not \
         counted.",
        "";
    NoProfMetrics, Warning,
        "There are no PROF metrics for {}. Ghost work and parked memory are suppressed, and a GPU that is not idle \
         counts as unknown.",
        "A duty cycle only says that a kernel ran. On NVIDIA's cards, DCGM_FI_PROF_SM_ACTIVE and \
         DCGM_FI_PROF_GR_ENGINE_ACTIVE say how much it did: enable them in dcgm-exporter's counters file.";
    NoSmActive, Warning,
        "There is no SM_ACTIVE for {} (it is off by default). Ghost work is suppressed and counts as productive.",
        "Enable DCGM_FI_PROF_SM_ACTIVE in dcgm-exporter's counters file.";
    NoGrActive, Warning,
        "There is no GR_ENGINE_ACTIVE for {}. Ghost work is suppressed and counts as idle, parked or low.",
        "Export DCGM_FI_PROF_GR_ENGINE_ACTIVE too.";
    NoMemoryMetrics, Warning, "Memory use or size is missing for {}. Parked memory is suppressed and counts as idle.",
        "Export DCGM_FI_DEV_FB_USED and DCGM_FI_DEV_FB_FREE too.";
    NoPodLabels, Warning,
        "The samples carry no pod labels, so attribution is per node: its requests hold its busiest GPUs. Pods are \
         suppressed, and the requests of finished pods count as held.",
        "Run dcgm-exporter with DCGM_EXPORTER_KUBERNETES=true, or add kube_pod_status_phase.";
    NoAllocation, Warning,
        "There is no allocation evidence for {}, so waste and money are suppressed there and only utilization is \
         reported.",
        "Add allocation.csv, the kube-state-metrics series or a sacct export with NodeList, or take pod and job \
         labels as allocation (--labels-as-allocation).";
    NoUtilization, Warning, "There are GPU requests and no GPU samples, so nothing can be classed.",
        "Add utilization.csv or the DCGM series.";
    AllocationMismatch, Warning, "The allocation data does not line up with the samples ({}), so it was not used.",
        "Export both over one period. If a file has no zone (Grafana writes the browser's), choose it in Settings \
         or pass --timezone.";
    ContradictoryReadings, Warning,
        "PROF metrics read 0 while GPU_UTIL shows load. They can stick at 0, so these samples count as unknown, \
         not as waste.",
        "Restart dcgm-exporter on the node, and check for a profiler that holds the counters.";
    DoubtfulQuiet, Warning, "A GPU is quiet by its PROF metrics while {} is high. It is classed by the PROF metrics.",
        "Look at its curves before acting on it.";
    FrozenReadings, Warning,
        "Telemetry looks frozen: activity and power repeat to the last digit. The hours are classed as read.",
        "Restart dcgm-exporter on the node; it keeps serving old values after losing the host engine.";
    ZoneOffset, Warning,
        "Jobs and telemetry line up only when the jobs are moved by {}. The join by node and time is suspended, to \
         accuse nobody wrongly.",
        "Choose that time zone in Settings, or pass --timezone.";
    AmbiguousOwner, Warning, "{} GPU-hours on shared nodes cannot be given to one job and are reported as ambiguous.",
        "Let dcgm-exporter add the hpc_job label (DCGM_HPC_JOB_MAPPING_DIR).";
    NotJoined, Info, "Jobs and telemetry were not joined: no hpc_job label, node name or time matches.",
        "If they are from one cluster, export JobIDRaw, NodeList, AllocTRES, Start and End over the same period.";

    // Settings.
    Unpriced, Warning, "There is no price for {}, so totals that include it have no cost.",
        "Add it or a default under gpu_hour, in Settings or pricing.yaml.";
    UnsupportedAlert, Warning, "{} is no alert that takes settings, and was passed over.",
        "Reports are asked for with --report, and excessive-time needs -cpu or -gpu.";
    UnknownAlert, Warning, "{} is not the name of an alert, and nothing under it was read.",
        "Check its spelling against the alerts in docs/reference/alerts.md.";
    UnknownPlaceholder, Warning, "Notices would go out with placeholders that nothing fills: {}.",
        "Remove them from the subject or the template, or use those in docs/reference/alerts.md.";
    UnsupportedParameter, Warning, "The alert parameter {} is not used here.", "";
    RepeatedKey, Warning, "{} is given again further down, and only the last holds.", "Give each alert a name of its own.";
    UnusedKeys, Warning, "These keys are not used here: {}.", "";
    UnusedTiming, Warning, "These keys say when mail may go out, and are not used here: {}.",
        "idletally drafts whenever it is run, so send its drafts only on the days that you mean to.";
    NoDirectory, Warning, "email-method asks for addresses from a directory, which idletally cannot reach.",
        "Only people with an address in external-emails or in the organization file get a draft.";
    MissingTemplate, Warning, "The email_file {} is not loaded, so the built-in text stands in for it.",
        "Load that file too. idletally alerts --config looks for it by itself.";
    AlertHeld, Warning, "No notice is drafted, as {} cannot be followed and may be meant to spare someone.",
        "Correct it: exclusions are lists under excluded_users, excluded_qos or excluded_partitions, and all \
         partitions are \"*\".";

    // The window.
    StrayRecord, Info,
        "A record's dates lie far outside {}, where the others are. It counts in the totals, and moves no trend, rate \
         or alert.",
        "If the job is long gone, sacctmgr show runawayjobs can mend its record.";
    EmptyWindow, Warning, "The window in the settings holds none of the data, so it was not used.",
        "Set window.from before window.to, within the time that was exported, or leave both blank.";

    // Damaged files, empty replies and keys.
    DamagedBlock, Warning, "The file holds NUL bytes, as after a crash or a full disk. {}",
        "Export it again; until then the totals are too low.";
    CutLastLine, Warning, "The last line may be cut off: {}.", "Check that the file is complete, or export it again.";
    NoKubernetesSeries, Info, "The query for {} returned nothing, as it does on a cluster without Kubernetes.", "";
    WrongKey, Error, "The key file is not this bundle's: {}.", "Load the key file that was saved with the bundle.";
    BeyondBundle, Warning,
        "The bundle was made for a selection ({}). Beyond it the data is incomplete, so these are not the sender's \
         figures.",
        "Go back to that selection, or narrow it.";

    // What the evidence cannot prove.
    StepsOutsideExport, Info,
        "A job began before the export and lacks its first steps, so its use of cores and memory counts as unmeasured.",
        "Add the export of the period before, or export with an earlier -S.";
    ShiftedDuplicate, Warning,
        "Jobs are also in another file, with times that differ by a zone's offset. They count once, but {}.",
        "Choose the zone in which the local times were written, in Settings or with --timezone.";
    UnknownShardShare, Warning,
        "A job holds {}, and nothing tells how much of a card that is, so it is left out of the GPU-hours.",
        "Add the output of sinfo -N -o '%N|%P|%c|%m|%G', or telemetry of its node.";
    ShardShareInferred, Info, "A card is taken to have {}. If it has more, the hours of such jobs are too high.",
        "Add the output of sinfo -N -o '%N|%P|%c|%m|%G', which gives the number.";
    UnknownNode, Warning,
        "The labels of a GPU name no one node: {}. It is not matched with jobs or requests by node.",
        "Set NODE_NAME for dcgm-exporter, or let Prometheus add a node label.";
    LabelBeyondAllocation, Warning,
        "{} is the label of more GPUs than it was allocated. It is given the busiest, and the rest have no owner.",
        "Check the exporter's job mapping; under MIG it may put one label on all instances of a card.";
    MigAboveOne, Info, "{} reads above 1 on a MIG instance, as DCGM may scale it. It counts as fully busy.", "";
    StepLimitsIndistinct, Warning,
        "Steps have time limits, as from Slurm 25.05, and no column tells those of srun from jobs. They count as jobs.",
        "Add JobID to --format, or export with -X.";

    // Nodes, partitions and limits.
    UnevenNodes, Warning, "Nodes that differ in {} share a line, so that size counts as unknown for them.",
        "Export with sinfo -N, which gives each node a line.";
    LimitsNotListed, Warning, "The list of QOS lacks {}, so such limits are not known.",
        "Run sacctmgr show qos -P without format=.";
    LimitNotUsed, Info, "A limit {} is not used. Only counts of GPUs, jobs, cores, memory and nodes are.",
        "Add Reason to sacct's columns, which tells the jobs that it held back.";

    // The organization.
    InvalidContactLog, Error, "{}. The log was not used, so it pauses nobody.", "Correct that line and load the file again.";
    InvalidOrganization, Error, "{}. The organization file was not used.", "Correct that line and load the file again.";
    OrganizationsDisagree, Error, "Two organization files disagree about {}. That time counts as (files disagree).",
        "Remove the older file, or correct it.";
    NoHolder, Warning, "A row names no user, account or namespace, and was left out.", "Fill it in, or remove the row.";
    SeveralHolders, Info, "A row names several holders, and holds for {}.",
        "To place an account or a namespace, give it a row without a user.";
    UnnamedColumn, Warning, "A column has no name, and was left out.", "Name it in the header.";
    NotAnAddress, Warning, "A value of {} is not one mail address, and was left out.", "Write it as name@example.org.";
    BudgetReading, Info, "{}.",
        "To give a group its budget beyond doubt, add a row with the group and the budget and no user.";
    SimilarGroups, Warning, "The organization has {}, which are nearly the same and count apart.",
        "If they are one, spell it one way.";

    // Other exporters, and logs.
    HolderWithoutSamples, Warning, "A series says who held a GPU of which there are no samples. It measures nothing by itself.",
        "Add the activity of the same GPUs, from dcgm-exporter or another exporter.";
    HolderOfNode, Warning,
        "The samples name the job on each node, and not its GPUs. It is taken to hold the busiest, as many as its record \
         gives it, or all without one.",
        "Add job records with NodeList, which also tell apart the jobs that share a node.";
    SilentPartition, Warning,
        "Of a partitioned AMD card only the first partition reports activity. The others count as unmeasured, not as idle.",
        "";
    OnlyHeldGpus, Info,
        "The exporter writes nothing for a free GPU, or for a job without processes. Such time is unmeasured, and the \
         samples give no capacity.",
        "For capacity, add sinfo or sreport.";
    DateMissing, Warning, "The log has times of day and no date, so its days count from 1 January 1970.",
        "Log the date too, as nvidia-smi dmon -o DT does.";
    GpusNotNamed, Info, "No column says which GPU a row is of, so the rows are taken as {}.",
        "Add index to nvidia-smi's --query-gpu.";

    // PBS logs and tables of jobs.
    OtherScheduler, Error, "This is the output of {}, which is not read.", "";
    RecordsPassedOver, Info, "Records of {} were passed over.", "";
    LogsMissing, Warning, "The logs have a gap, as if days were missing. Trends and rates leave it out.",
        "Add the logs of those days; until then the totals are too low.";
    EndNotLogged, Warning, "A job started and no log has its end, {}.", "Add the logs of the days that follow.";
    HookBeyondAllocation, Warning,
        "The DCGM hook lists more GPUs than a job had, as it does without cgroups. The job counts as unmeasured.",
        "Enable the cgroups hook for devices, and using_cgroups in the DCGM hook's configuration.";
    OriginAssumed, Info, "Times count from a start that is not given. It is taken as 1 January 2000, so dates are made up.",
        "For a table, give the origin in the Data view, or as in --columns Submit:s@2026-03-01.";
    ColumnsDisagree, Warning, "The columns do not agree with each other: {}.", "Check what each holds, and its unit.";
    ColumnsAssigned, Info, "Its columns were read as {}.", "";
    Rounded, Warning, "{} has fractions that cannot be kept, and was rounded to whole numbers.", "";
    ElapsedFromRequest, Warning,
        "Run times are CPUTime divided by the CPUs asked for, and too long where more were given. CPU-hours are right.",
        "Add Elapsed to --format.";
    DamagedWorkspace, Error, "The workspace is damaged: {}. Nothing of it was read.",
        "Copy it again, take it from a backup, or save it anew from the exports.";
    NewerWorkspace, Error, "The workspace was saved by a newer idletally: it has {}. Nothing of it was read.",
        "Open it with that version or a later one.";
    SampleLeftOut, Warning, "The sample data in this workspace was left out, as real data is loaded.",
        "Open it alone to see the sample.";
    CurrencyChanged, Warning, "The latest prices name no currency, and so are in USD. Those that they replace were in {}.",
        "Add a line that gives the currency. A file of prices replaces all earlier ones, those of CPUs and energy too.";
}

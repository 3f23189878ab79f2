//! sacct's column names, old and new.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::diagnostic::Code;
use crate::import::cell::normalize;
use crate::import::table::Shape;
use crate::import::{FileReport, Format};
use crate::model::Map;

macro_rules! fields {
    ($($field:ident $name:literal $shape:ident,)*) => {
        /// A column that is read.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Field { $($field),* }

        impl Field {
            pub const ALL: &[Field] = &[$(Field::$field),*];

            pub fn name(self) -> &'static str {
                match self { $(Field::$field => $name),* }
            }

            fn shape(self) -> Shape {
                match self { $(Field::$field => Shape::$shape),* }
            }
        }
    };
}

fields! {
    JobId "JobID" JobId,
    JobIdRaw "JobIDRaw" JobId,
    JobName "JobName" Free,
    User "User" Word,
    Account "Account" Word,
    Partition "Partition" Words,
    Cluster "Cluster" Word,
    Qos "QOS" Word,
    State "State" State,
    ExitCode "ExitCode" ExitCode,
    Submit "Submit" Time,
    Eligible "Eligible" Time,
    Start "Start" Time,
    End "End" Time,
    Elapsed "Elapsed" Duration,
    ElapsedRaw "ElapsedRaw" Count,
    Suspended "Suspended" Duration,
    Planned "Planned" Duration,
    Timelimit "Timelimit" Duration,
    TimelimitRaw "TimelimitRaw" Count,
    AllocCpus "AllocCPUS" Count,
    ReqCpus "ReqCPUS" Count,
    Nodes "NNodes" Count,
    Tasks "NTasks" Count,
    NodeList "NodeList" Hosts,
    AllocTres "AllocTRES" Tres,
    ReqTres "ReqTRES" Tres,
    AllocGres "AllocGRES" Words,
    ReqGres "ReqGRES" Words,
    ReqMem "ReqMem" Size,
    MaxRss "MaxRSS" Size,
    TotalCpu "TotalCPU" Duration,
    UserCpu "UserCPU" Duration,
    SystemCpu "SystemCPU" Duration,
    CpuTime "CPUTime" Duration,
    CpuTimeRaw "CPUTimeRAW" Count,
    UsageTotal "TRESUsageInTot" Tres,
    UsageMax "TRESUsageInMax" Tres,
    UsageAverage "TRESUsageInAve" Tres,
    AdminComment "AdminComment" Free,
    SubmitLine "SubmitLine" Free,
    Uid "UID" Count,
    Reason "Reason" Word,
    // The rest are not sacct's, and let tables derived from it be assigned.
    AllocGpus "AllocGPUs" Count,
    ReqGpus "ReqGPUs" Count,
    TimelimitSeconds "TimelimitSeconds" Count,
}

const SYNONYMS: [(&str, Field); 3] =
    [("ncpus", Field::AllocCpus), ("allocnodes", Field::Nodes), ("reserved", Field::Planned)];

/// Columns that are not read. Their shapes still help to realign a row.
const OTHERS: [(Shape, &str); 7] = [
    (Shape::Free, "Comment Constraints Container Extra Flags Licenses StdErr StdIn StdOut SystemComment WorkDir"),
    (Shape::Word, "Group McsLabel Reservation WCKey QOSREQ ReqReservation SLUID FailedNode"),
    (Shape::Duration, "AveCPU MinCPU PlannedCPU ResvCPU"),
    (Shape::Size, "AveDiskRead AveDiskWrite AvePages AveRSS AveVMSize MaxDiskRead MaxDiskWrite MaxPages MaxVMSize"),
    (Shape::ExitCode, "DerivedExitCode"),
    (
        Shape::Tres,
        "TRESUsageInMaxNode TRESUsageInMaxTask TRESUsageInMin TRESUsageInMinNode TRESUsageInMinTask TRESUsageOutAve \
         TRESUsageOutMax TRESUsageOutMaxNode TRESUsageOutMaxTask TRESUsageOutMin TRESUsageOutMinNode \
         TRESUsageOutMinTask TRESUsageOutTot",
    ),
    (
        Shape::Any,
        "AssocID AveCPUFreq BlockID ConsumedEnergy ConsumedEnergyRaw DBIndex GID Layout MaxDiskReadNode \
         MaxDiskReadTask MaxDiskWriteNode MaxDiskWriteTask MaxPagesNode MaxPagesTask MaxRSSNode MaxRSSTask \
         MaxVMSizeNode MaxVMSizeTask MinCPUNode MinCPUTask PlannedCPURAW Priority QOSRAW ReqCPUFreq ReqCPUFreqGov \
         ReqCPUFreqMax ReqCPUFreqMin ReqNodes ReservationId Restarts ResvCPURAW SegmentSize WCKeyID",
    ),
];

/// Names that other tools give these columns: one field if the cells are whole numbers, another if not.
const LOOKALIKES: [(&str, Field, Field); 16] = [
    ("id job jobnumber idjob", Field::JobId, Field::JobId),
    ("name", Field::JobName, Field::JobName),
    ("username owner login", Field::User, Field::User),
    ("project", Field::Account, Field::Account),
    ("queue", Field::Partition, Field::Partition),
    ("status jobstate", Field::State, Field::State),
    ("submittime submitted timesubmit", Field::Submit, Field::Submit),
    ("starttime started timestart", Field::Start, Field::Start),
    ("endtime ended finished timeend", Field::End, Field::End),
    ("runtime duration walltime elapsedtime elapsedseconds", Field::ElapsedRaw, Field::Elapsed),
    ("wallclockreq reqtime walltimereq", Field::TimelimitSeconds, Field::Timelimit),
    ("cpus cores processors numcpus", Field::AllocCpus, Field::AllocCpus),
    ("processorsreq cpusreq", Field::ReqCpus, Field::ReqCpus),
    ("gpus ngpus numgpus gpucount", Field::AllocGpus, Field::AllocGpus),
    ("gpusreq", Field::ReqGpus, Field::ReqGpus),
    ("nodesreq numnodes", Field::Nodes, Field::Nodes),
];

fn field(name: &str) -> Option<Field> {
    let name = normalize(name);
    let named = Field::ALL.iter().copied().find(|field| field.name().eq_ignore_ascii_case(&name));
    named.or_else(|| Some(SYNONYMS.iter().find(|synonym| synonym.0 == name)?.1))
}

fn shape(name: &str) -> Option<Shape> {
    // Finding a header asks this for every cell under every delimiter.
    static SHAPES: LazyLock<Map<String, Shape>> = LazyLock::new(|| {
        let fields = Field::ALL.iter().map(|&field| (field.name(), field)).chain(SYNONYMS);
        let others = OTHERS.iter().flat_map(|&(shape, names)| names.split_whitespace().map(move |name| (name, shape)));
        let all = fields.map(|(name, field)| (name, field.shape())).chain(others);
        all.map(|(name, shape)| (normalize(name), shape)).collect()
    });
    SHAPES.get(&normalize(name)).copied()
}

pub fn is_column(name: &str) -> bool {
    name.len() < 40 && shape(name).is_some()
}

/// The whole name of a header that fixed-width output cut, such as `TimelimitR`.
pub fn completion(name: &str) -> Option<&'static str> {
    let mut all =
        Field::ALL.iter().map(|field| field.name()).chain(OTHERS.iter().flat_map(|other| other.1.split_whitespace()));
    all.find(|whole| whole.starts_with(name)).filter(|_| !is_column(name))
}

fn lookalike(name: &str, is_numeric: bool) -> Option<Field> {
    let name = normalize(name);
    let entry = LOOKALIKES.iter().find(|entry| entry.0.split(' ').any(|known| known == name))?;
    Some(if is_numeric { entry.1 } else { entry.2 })
}

/// The column that a header name is, or may be.
pub fn suggestion(name: &str, is_numeric: bool) -> Option<&'static str> {
    field(name).or(lookalike(name, is_numeric)).map(Field::name)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FieldSet(u64);

impl FieldSet {
    #[inline(always)]
    pub fn has(self, field: Field) -> bool {
        self.0 >> field as u8 & 1 == 1
    }

    #[inline(always)]
    pub fn has_any(self, fields: &[Field]) -> bool {
        self.0 & fields.iter().fold(0, |mask, &field| mask | 1 << field as u8) != 0
    }

    pub fn with(self, field: Field) -> FieldSet {
        FieldSet(self.0 | 1 << field as u8)
    }

    pub fn union(self, other: FieldSet) -> FieldSet {
        FieldSet(self.0 | other.0)
    }
}

/// Where each field stands in a table.
#[derive(Clone)]
pub struct JobColumns {
    positions: [u32; Field::ALL.len()],
    pub fields: FieldSet,
    /// The header is sacct's own, so a job's ID and Submit identify it.
    pub is_native: bool,
    pub is_fixed_width: bool,
}

impl JobColumns {
    const ABSENT: u32 = u32::MAX - 1;

    /// `None` unless the names make a job table. The file's own header must leave no doubt, or a person is asked.
    pub fn from_names(names: &[String], is_own_header: bool, is_fixed_width: bool) -> Option<JobColumns> {
        let mut columns = JobColumns {
            positions: [Self::ABSENT; Field::ALL.len()],
            fields: FieldSet(0),
            is_native: is_own_header,
            is_fixed_width,
        };
        for (position, field) in
            names.iter().enumerate().rev().filter_map(|(position, name)| Some((position, field(name)?)))
        {
            columns.positions[field as usize] = position as u32;
            columns.fields.0 |= 1 << field as u8;
        }
        let foreign = || names.iter().filter(|name| !name.is_empty() && !is_column(name));
        let may_be_missing_field = |name: &String| {
            let meanings = [lookalike(name, true), lookalike(name, false)];
            let has_gpus = meanings[0] == Some(Field::AllocGpus) && columns.fields.has(Field::AllocTres);
            meanings[0].is_some() && !has_gpus && !meanings.iter().flatten().any(|&field| columns.fields.has(field))
        };
        let may_be_missing_amount = |name: &String| {
            let has = |fields: &[Field]| columns.fields.has_any(fields);
            match crate::import::mapping::amount_in(name) {
                Some(Field::Elapsed) => !has(&[Field::Elapsed, Field::ElapsedRaw, Field::End]),
                Some(_) => !has(&[Field::AllocTres, Field::AllocGres, Field::AllocGpus]),
                None => false,
            }
        };
        let has_slurm_names = columns.fields.has_any(&[
            Field::JobId,
            Field::JobIdRaw,
            Field::Elapsed,
            Field::AllocCpus,
            Field::Partition,
            Field::AllocTres,
        ]);
        // A list of expenses may have these too.
        let everyday = [Field::User, Field::Account, Field::State, Field::Start, Field::End, Field::Reason];
        let is_everyday = columns.fields.0 & !everyday.into_iter().fold(FieldSet(0), FieldSet::with).0 == 0;
        let is_doubtful = foreign()
            .any(|name| may_be_missing_field(name) || may_be_missing_amount(name) || is_everyday)
            || (!has_slurm_names && foreign().count() * 2 > names.len());
        let is_sacct = columns.fields.0 != 0 || foreign().next().is_none();
        (is_sacct && !(is_own_header && is_doubtful) && (is_own_header || columns.fields.0 != 0)).then_some(columns)
    }

    #[inline(always)]
    pub fn position(&self, field: Field) -> usize {
        self.positions[field as usize] as usize
    }

    pub fn is_used(&self, column: usize) -> bool {
        self.positions.contains(&(column as u32))
    }

    /// Enters the table in the report, and gives the shape of each column.
    pub fn describe(&self, names: &[String], report: &mut FileReport) -> Vec<Shape> {
        (report.format, report.fields) = (Format::Sacct, self.fields);
        for (position, name) in names.iter().enumerate() {
            let first = field(name).map(|field| self.position(field));
            if first.is_some_and(|first| first != position && normalize(&names[first]) == normalize(name)) {
                report.diagnostics.state(Code::DuplicateColumn, name);
            }
        }
        let unknown = |name: &str| if name.is_empty() || name == "-" { Shape::Any } else { Shape::Free };
        names.iter().map(|name| shape(name).unwrap_or_else(|| unknown(name))).collect()
    }
}

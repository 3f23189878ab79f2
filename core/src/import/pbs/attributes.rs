//! The `key=value` pairs of a record.

use crate::import::sacct::Field;

macro_rules! keys {
    ($($key:ident $name:literal $field:ident,)*) => {
        /// An attribute that is read.
        #[derive(Clone, Copy)]
        pub enum Key { $($key),* }

        /// Each with its name, and the column of sacct that says the same.
        const KEYS: &[(&str, Field)] = &[$(($name, Field::$field)),*];

        impl Key {
            #[inline(always)]
            fn named(name: &[u8]) -> Option<Key> {
                $(if crate::bytes::same(name, $name.as_bytes()) { return Some(Key::$key); })*
                None
            }
        }
    };
}

keys! {
    User "user" User,
    Account "account" Account,
    Project "project" Account,
    Name "jobname" JobName,
    Queue "queue" Partition,
    Created "ctime" Submit,
    Queued "qtime" Submit,
    Eligible "etime" Eligible,
    Start "start" Start,
    End "end" End,
    Hosts "exec_host" NodeList,
    Vnodes "exec_vnode" NodeList,
    Cards "exec_gpus" NodeList,
    Exit "Exit_status" ExitCode,
    RunCount "run_count" Tasks,
    Select "Resource_List.select" ReqTres,
    Nodes "Resource_List.nodes" ReqTres,
    NodeCount "Resource_List.nodect" Nodes,
    Cpus "Resource_List.ncpus" AllocCpus,
    Processors "Resource_List.procs" AllocCpus,
    Gpus "Resource_List.ngpus" AllocGpus,
    SiteGpus "Resource_List.gpus" AllocGpus,
    SiteGpu "Resource_List.gpu" AllocGpus,
    GpuType "Resource_List.gpu_type" ReqTres,
    GpuModel "Resource_List.gpu_model" ReqTres,
    Memory "Resource_List.mem" ReqMem,
    MemoryPerCpu "Resource_List.pmem" ReqMem,
    Limit "Resource_List.walltime" Timelimit,
    Walltime "resources_used.walltime" Elapsed,
    CpuTime "resources_used.cput" TotalCpu,
    PeakMemory "resources_used.mem" MaxRss,
    GpuMeans "resources_used.GPU_smUtilization_average_per_node_gpu" AdminComment,
    GpuPeaks "resources_used.GPU_smUtilization_maxValue_per_node_gpu" AdminComment,
    GpuMemory "resources_used.GPU_maxGpuMemoryUsed_per_node_gpu" AdminComment,
}

impl Key {
    pub fn name(self) -> &'static str {
        KEYS[self as usize].0
    }
}

/// The column of sacct that an attribute stands for, if it is read.
pub fn field_of(name: &str) -> Option<Field> {
    Key::named(name.as_bytes()).map(|key| KEYS[key as usize].1)
}

/// Calls `visit` with each key and its value, without the quotes that a value with a space stands in.
#[inline(always)]
pub fn each_pair<'a>(mut text: &'a [u8], mut visit: impl FnMut(&'a [u8], &'a [u8])) {
    // A word without `=` is the rest of a value that should have been quoted, as the DCGM hook's dates are not.
    while let Some(at) = memchr::memchr2(b'=', b' ', text) {
        let (key, is_pair, rest) = (&text[..at], text[at] == b'=', &text[at + 1..]);
        text = rest;
        if is_pair {
            let closed = match rest {
                [quote @ (b'"' | b'\''), inner @ ..] => memchr::memchr(*quote, inner).map(|end| (inner, end)),
                _ => None,
            };
            let (value, end) = closed.unwrap_or_else(|| (rest, memchr::memchr(b' ', rest).unwrap_or(rest.len())));
            visit(key, &value[..end]);
            text = value.get(end + 1..).unwrap_or_default();
        }
    }
}

/// The values of one record. One that it lacks is empty.
pub struct Attributes<'a> {
    values: [&'a [u8]; KEYS.len()],
    /// Whether it lists any resource, so that a job that lists no GPU had none.
    pub lists_resources: bool,
}

impl<'a> Attributes<'a> {
    #[inline(never)]
    pub fn of(text: &'a [u8]) -> Self {
        let mut own = Attributes { values: [&[]; KEYS.len()], lists_resources: false };
        each_pair(text, |name, value| {
            own.lists_resources = own.lists_resources || name.starts_with(b"Resource_List.");
            if let Some(key) = Key::named(name) {
                own.values[key as usize] = value;
            }
        });
        own
    }

    #[inline(always)]
    pub fn get(&self, key: Key) -> &'a [u8] {
        self.values[key as usize]
    }

    /// Whether PBS Pro or OpenPBS wrote it. Torque has none of these.
    pub fn is_of_pro(&self) -> bool {
        [Key::Vnodes, Key::Select, Key::RunCount].iter().any(|&key| !self.get(key).is_empty())
    }
}

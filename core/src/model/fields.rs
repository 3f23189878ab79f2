//! The fields of a job record, as a row and as the columns of a page.

use bytemuck::{CheckedBitPattern, NoUninit};

use super::column::{Column, Dense, Optional};
use super::{Evidence, Flags, IdKind, JobId, Maybe, Name, State};

/// Declares the record once, for both its row form ([`Job`]) and its columns ([`Columns`]).
macro_rules! record {
    ($($(#[$doc:meta])* $field:ident: $kind:ty as $column:ident,)*) => {
        /// One allocation row with its steps folded in. Times are epoch seconds, durations seconds, memory MiB.
        #[derive(Clone, Copy, Debug, Default, NoUninit, CheckedBitPattern)]
        #[repr(C)]
        pub struct Job { $($(#[$doc])* pub $field: $kind),* }

        /// A page of records, field by field. Reading a row costs only the fields that the caller uses.
        pub struct Columns { $(pub $field: $column<$kind>),* }

        impl Columns {
            pub(crate) fn new() -> Box<Columns> {
                Box::new(Columns { $($field: Column::blank()),* })
            }

            #[inline(always)]
            pub fn get(&self, row: usize) -> Job {
                Job { $($field: self.$field.get(row)),* }
            }

            pub fn set(&mut self, row: usize, job: &Job) {
                $(self.$field.set(row, job.$field);)*
            }

            pub(crate) fn bytes(&self) -> usize {
                0 $(+ size_of_val(self.$field.stored()))*
            }
        }
    };
}

record! {
    /// See [`JobId`].
    id_number: u32 as Dense,
    id_part: u32 as Optional,
    raw_id: Maybe<u32> as Optional,
    /// Where the row is, counted from its page's `lines_before`.
    line: u32 as Dense,
    name: Name as Dense,
    user: Name as Dense,
    account: Name as Dense,
    partition: Name as Dense,
    cluster: Name as Dense,
    qos: Name as Optional,
    node_list: Name as Optional,
    submit_line: Name as Optional,
    /// The GRES type; with several, `2 x a100 + 1 x v100`.
    gpu_model: Name as Dense,
    submit: Maybe<u32> as Dense,
    eligible: Maybe<u32> as Optional,
    start: Maybe<u32> as Dense,
    end: Maybe<u32> as Dense,
    elapsed: Maybe<u32> as Dense,
    time_limit: Maybe<u32> as Dense,
    cpus: Maybe<u32> as Dense,
    gpus: Maybe<u32> as Dense,
    requested_gpus: Maybe<u32> as Optional,
    nodes: Maybe<u32> as Dense,
    /// Those for which Jobstats has a CPU time of zero.
    unused_nodes: Maybe<u32> as Optional,
    memory: Maybe<f32> as Dense,
    peak_memory: Maybe<f32> as Dense,
    cpu_seconds_used: Maybe<f32> as Dense,
    /// The largest step's `gres/gpuutil`, in percent, added over GPUs.
    gpu_peak: Maybe<f32> as Optional,
    /// Mean utilization (0 to 1), added over the `measured_gpus`.
    gpu_utilization_sum: f32 as Optional,
    /// The largest of any one GPU.
    gpu_peak_memory: Maybe<f32> as Optional,
    flags: Flags as Dense,
    /// GPUs with a mean utilization; for [`Evidence::Peak`], GPUs shown to be unused.
    measured_gpus: u16 as Optional,
    zero_gpus: u16 as Optional,
    /// Measured GPUs above zero and below the "low" threshold.
    low_gpus: u16 as Optional,
    /// Of `gres/shard` or, with [`Flags::MPS`], `gres/mps`. Slurm does not count them among its GPUs.
    shards: u16 as Optional,
    /// Zero if that is not known.
    shards_per_card: u16 as Optional,
    /// Exit code times 256, plus the signal.
    exit: Maybe<u16> as Optional,
    step_count: u8 as Dense,
    id_kind: IdKind as Dense,
    state: State as Dense,
    evidence: Evidence as Optional,
}

impl Columns {
    /// Column by column, so that the processor can look up many names at once.
    pub(crate) fn rename(&mut self, rows: usize, map: impl Fn(Name) -> Name) {
        let Columns { name, user, account, partition, cluster, qos, node_list, submit_line, gpu_model, .. } = self;
        let dense = [name, user, account, partition, cluster, gpu_model].map(Column::stored_mut);
        for column in dense.into_iter().chain([qos, node_list, submit_line].map(Column::stored_mut)) {
            column.iter_mut().take(rows).for_each(|name| *name = map(*name));
        }
        for (part, &kind) in self.id_part.stored_mut().iter_mut().zip(&self.id_kind.stored()[..rows]) {
            *part = JobId { number: 0, kind, part: *part }.renamed(&map).part;
        }
    }
}

//! Bounds on input, set well above real use. `docs/reference/formats.md` lists them for users.

const MIB: usize = 1 << 20;

/// One text record, line breaks inside its fields included.
pub const RECORD_BYTES: usize = 16 * MIB;
/// Physical lines that one record may span.
pub const RECORD_LINES: usize = 200;
/// One job or one series of a JSON file.
pub const JSON_ITEM_BYTES: u64 = 128 * MIB as u64;
/// One decompressed Jobstats summary.
pub const JOBSTATS_BYTES: usize = 8 * MIB;
/// Compressed input may always grow to this size...
pub const FREE_EXPANSION_BYTES: u64 = 256 * MIB as u64;
/// ...and beyond it, to this many times its compressed size.
pub const EXPANSION_RATIO: u64 = 400;
/// An archive that must be held whole: a workbook, or a zip from a pipe or inside another archive.
pub const BUFFERED_BYTES: u64 = 512 * MIB as u64;
/// Archives inside archives.
pub const ARCHIVE_DEPTH: u8 = 3;
/// Members of one zip.
pub const ARCHIVE_MEMBERS: usize = 20_000;
/// Hosts that one node list may expand to.
pub const HOSTS_PER_LIST: usize = 100_000;
/// Hosts in all distinct node lists together. A list beyond that counts as one node.
pub const HOSTS_IN_ALL_LISTS: usize = 20_000_000;
/// A YAML file.
pub const YAML_BYTES: usize = MIB;
/// Values in a YAML file once its aliases are expanded.
pub const YAML_NODES: usize = 100_000;
/// Nesting in a YAML file.
pub const YAML_DEPTH: usize = 32;
/// Columns of one table.
pub const COLUMNS: usize = 100_000;
/// The `Q` and `S` records of a PBS log that are held until their jobs end. More cost time, and change no figure.
pub(crate) const PBS_OPEN_BYTES: usize = 32 * MIB;
/// The start of a table with unknown columns that is kept, to try assignments on.
pub(crate) const TRIAL_BYTES: usize = 4 * MIB;
/// Rows of an organization file.
pub const ORGANIZATION_ROWS: usize = 200_000;
/// Its named columns.
pub const ORGANIZATION_COLUMNS: usize = 64;

/// In one pool of a what-if, either way.
pub const GPUS_ADDED: i64 = 100_000;
/// How long a job may be quiet under an idle policy.
pub const IDLE_POLICY_SECONDS: std::ops::RangeInclusive<u32> = 60..=30 * 86_400;
/// The GPUs that one log of `nvidia-smi`, `dcgmi` or `amd-smi` may name.
pub(crate) const GPUS_IN_A_LOG: usize = 100_000;

//! TRES lists such as `cpu=4,gres/gpu:a100=2,gres/gpu=2,mem=16G`.

use crate::import::cell;
use crate::model::hardware;

/// The entries in which a bundle says what its sender knew from records that it lacks.
pub const SHARDS_PER_CARD: &str = "sender/shardspercard";
pub const VOUCHED: &str = "sender/vouched";
const BYTE_IN_MIB: f64 = 1.0 / 1_048_576.0;

#[derive(Default)]
pub struct Resources<'a> {
    /// Whether the list has any entry.
    pub is_given: bool,
    /// Fixed-width output cut it, so what it does not name is unknown.
    pub is_cut: bool,
    pub is_malformed: bool,
    pub cpus: Option<u64>,
    pub memory_mib: Option<f64>,
    pub nodes: Option<u64>,
    /// Of `gres/shard` or `gres/mps`, with the type if it has one.
    pub shards: Option<(&'a [u8], u64)>,
    pub is_mps: bool,
    pub shards_per_card: Option<u64>,
    pub is_vouched: bool,
    untyped_gpus: Option<u64>,
    first_type: Option<(&'a [u8], u64)>,
    more_types: Vec<(&'a [u8], u64)>,
}

/// Each entry's key and value; an entry without `=` has an empty key.
#[inline]
fn entries(list: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    list.split(|&byte| byte == b',').filter(|entry| !entry.is_empty()).map(|entry| {
        match entry.iter().position(|&byte| byte == b'=') {
            Some(equals) => (&entry[..equals], &entry[equals + 1..]),
            None => (&entry[..0], entry),
        }
    })
}

/// The whole entries of a list, and whether its end was cut off.
#[inline]
fn uncut(list: &[u8]) -> (&[u8], bool) {
    match list.strip_suffix(b"+") {
        Some(start) => (&start[..start.iter().rposition(|&byte| byte == b',').unwrap_or(0)], true),
        None => (list, false),
    }
}

impl<'a> Resources<'a> {
    #[inline]
    pub fn parse(list: &'a [u8]) -> Self {
        let (list, is_cut) = uncut(list);
        let mut resources = Resources { is_cut, ..Resources::default() };
        for (key, value) in entries(list) {
            let count = || cell::count(value, false);
            let is_read = match key {
                b"cpu" => set(&mut resources.cpus, count()),
                b"mem" => set(&mut resources.memory_mib, cell::size_mib(value, 1.0)),
                b"node" => set(&mut resources.nodes, count()),
                b"gres/gpu" => set(&mut resources.untyped_gpus, count()),
                b"" => cell::is_blank(value),
                _ if key == SHARDS_PER_CARD.as_bytes() => set(&mut resources.shards_per_card, count()),
                _ if key == VOUCHED.as_bytes() => {
                    resources.is_vouched = true;
                    continue;
                }
                _ if let Some((is_mps, model)) = shared_gres(key) => {
                    count().map(|count| resources.add_shards(is_mps, model, count)).is_some()
                }
                _ => key
                    .strip_prefix(b"gres/gpu:")
                    .is_none_or(|model| count().map(|count| resources.add_type(model, count)).is_some()),
            };
            resources.is_given |= !key.is_empty();
            resources.is_malformed |= !is_read;
        }
        resources
    }

    /// The GRES columns of Slurm before 20.11: `gpu:2`, `gpu:v100:2`, or `7696487:2` (the hash of "gpu").
    pub fn parse_gres(list: &'a [u8]) -> Self {
        let mut resources = Resources { is_given: true, is_cut: list.ends_with(b"+"), ..Resources::default() };
        for entry in list.split(|&byte| byte == b',').filter(|_| !list.ends_with(b"+")) {
            let entry = entry.split(|&byte| byte == b'(').next().unwrap_or(entry);
            let parts: Vec<_> =
                entry.split(|&byte| byte == b':').skip_while(|part| !matches!(*part, b"gpu" | b"7696487")).collect();
            match (&parts[..], parts.last().and_then(|last| cell::digits(last))) {
                ([_], _) => resources.untyped_gpus = Some(1),
                ([_, _], Some(count)) => resources.untyped_gpus = Some(count),
                ([_, model, ..], count) => resources.add_type(model, count.unwrap_or(1)),
                _ => {}
            }
        }
        resources
    }

    fn add_type(&mut self, model: &'a [u8], count: u64) {
        match self.first_type {
            None => self.first_type = Some((model, count)),
            Some(_) => self.more_types.push((model, count)),
        }
    }

    /// As with GPUs, a typed entry repeats the untyped one.
    fn add_shards(&mut self, is_mps: bool, model: &'a [u8], count: u64) {
        let (known_model, known) = self.shards.unwrap_or_default();
        (self.shards, self.is_mps) = (Some((known_model.max(model), known.max(count))), is_mps);
    }

    /// The untyped count covers all types; some sites track only the types.
    #[inline]
    pub fn gpus(&self) -> Option<u64> {
        let typed =
            || self.first_type.iter().chain(&self.more_types).fold(0, |sum: u64, model| sum.saturating_add(model.1));
        self.untyped_gpus.or_else(|| (self.is_given && !self.is_cut && !self.is_malformed).then(typed))
    }

    pub fn gpu_model(&self) -> std::borrow::Cow<'a, [u8]> {
        if self.more_types.is_empty() {
            return self.first_type.or(self.shards).map_or(&[][..], |model| model.0).into();
        }
        let types = self.first_type.iter().chain(&self.more_types);
        let types: Vec<_> = types.map(|&(model, count)| (cell::decode(model).into_owned(), count as u32)).collect();
        hardware::mix_name(&types).into_bytes().into()
    }
}

/// Whether `gres/shard:a100` or the like is MPS, and its type.
fn shared_gres(key: &[u8]) -> Option<(bool, &[u8])> {
    let mut parts = key.strip_prefix(b"gres/")?.splitn(2, |&byte| byte == b':');
    let name = parts.next().filter(|name| matches!(*name, b"shard" | b"mps"))?;
    Some((name == b"mps", parts.next().unwrap_or_default()))
}

fn set<T>(slot: &mut Option<T>, value: Option<T>) -> bool {
    *slot = value;
    slot.is_some()
}

/// What a TRESUsageIn column says of a step.
#[derive(Default)]
pub struct Usage {
    pub memory_mib: Option<f64>,
    pub gpu_percent: Option<f64>,
    pub has_gpu_memory: bool,
}

impl Usage {
    pub fn parse(list: &[u8]) -> Usage {
        let mut usage = Usage::default();
        for (key, value) in entries(uncut(list).0) {
            match key {
                b"mem" => usage.memory_mib = cell::size_mib(value, BYTE_IN_MIB),
                b"gres/gpumem" => usage.has_gpu_memory = value.iter().any(|digit| matches!(digit, b'1'..=b'9')),
                // Before 23.11.7, --units turns any percentage into 0.00G, which is no evidence of zero.
                b"gres/gpuutil" => {
                    usage.gpu_percent = cell::number(value, false).filter(|percent| (0.0..1e7).contains(percent))
                }
                _ => {}
            }
        }
        usage
    }
}

/// The CPU time in a TRESUsageIn column.
#[inline(never)]
pub fn usage_cpu_seconds(list: &[u8]) -> Option<f64> {
    let (_, value) = entries(uncut(list).0).find(|(key, value)| *key == b"cpu" && value.contains(&b':'))?;
    cell::duration(value)
}

pub fn usage_mib(cell: &[u8]) -> Option<f64> {
    cell::size_mib(cell, BYTE_IN_MIB)
}

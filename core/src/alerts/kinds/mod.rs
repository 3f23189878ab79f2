//! Finds the cases of each kind of alert that `settings::alerts` declares.

mod by_job;
mod cancel;
mod excess_memory;
mod excessive_time;
mod gpu_too_powerful;
mod idle_namespaces;
mod low_efficiency;
mod shapes;
mod wasted;
mod zero_gpu;

use super::outcome::{Case, Details, Found};
use super::run::Run;
use crate::Scope;
use crate::query::Need;
use crate::settings::alerts::{Audience, Kind, KindId};

/// How one kind finds its cases, and what it adds to a notice.
pub struct Finder {
    pub needs: &'static [Need],
    pub find: fn(&Run) -> Found,
    pub details: fn(&Run, &Case) -> Details,
}

impl Finder {
    pub fn of(kind: &Kind) -> &'static Finder {
        match kind.id {
            KindId::ZeroGpu => &zero_gpu::FINDER,
            KindId::IdleNamespaces => &idle_namespaces::FINDER,
            KindId::LowGpuEfficiency => &low_efficiency::GPU,
            KindId::LowCpuEfficiency => &low_efficiency::CPU,
            KindId::GpuTooPowerful => &gpu_too_powerful::FINDER,
            KindId::ExcessiveGpuTime => &excessive_time::GPU,
            KindId::ExcessiveCpuTime => &excessive_time::CPU,
            KindId::ExcessMemory => &excess_memory::FINDER,
            KindId::Wasted => &wasted::FINDER,
            KindId::CancelZeroGpu => &cancel::FINDER,
            KindId::ZeroCpu => &shapes::ZERO_CPU,
            KindId::Serial => &shapes::SERIAL,
            KindId::CpuFragments => &shapes::CPU_FRAGMENTS,
            KindId::GpuFragments => &shapes::GPU_FRAGMENTS,
            KindId::CoresPerGpu => &shapes::CORES_PER_GPU,
            KindId::MemoryPerGpu => &shapes::MEMORY_PER_GPU,
        }
    }
}

impl Audience {
    pub fn is_in(self, scope: &Scope) -> bool {
        match self {
            Audience::Users => scope.has_jobs(),
            Audience::Namespaces => scope.fleet().has_allocation && crate::query::inventory::has_pods(scope),
        }
    }
}

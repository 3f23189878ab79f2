//! What a workload does with its GPUs. Telemetry and Jobstats summaries both come from here, so they agree.

use crate::time::{DAY, HOUR};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pattern {
    Busy,
    /// Waits on its input, or is too small for the card.
    Light,
    /// Asked for several GPUs and uses the first.
    FirstGpuOnly,
    /// A little work, then the model stays in memory.
    Notebook,
    /// Works, then spins in a collective that never completes.
    Hangs,
    /// Follows the working day.
    Serving,
    /// Never opens the GPU.
    Untouched,
}

/// Shares from 0 to 1, before noise.
#[derive(Clone, Copy, Default)]
pub struct Load {
    pub sm: f64,
    pub graphics: f64,
    pub memory: f64,
}

impl Pattern {
    /// The load on a workload's `rank`th GPU, `age` seconds in. `vigour`, from 0 to 1, tells one run from another.
    pub fn load(self, rank: usize, age: i64, vigour: f64) -> Load {
        let busy = Load { sm: 0.48 + 0.36 * vigour, graphics: 0.86 + 0.1 * vigour, memory: 0.5 + 0.42 * vigour };
        let light = Load { sm: 0.07 + 0.09 * vigour, graphics: 0.2 + 0.2 * vigour, memory: 0.05 + 0.16 * vigour };
        let held = 0.25 + 0.3 * vigour;
        match self {
            Pattern::Busy => busy,
            Pattern::Light => light,
            Pattern::FirstGpuOnly if rank == 0 => busy,
            Pattern::FirstGpuOnly | Pattern::Untouched => Load::default(),
            Pattern::Notebook if age % DAY < HOUR + (vigour * 5400.0) as i64 => Load { memory: held, ..light },
            Pattern::Notebook => Load { memory: held, ..Load::default() },
            Pattern::Hangs if age < 5 * HOUR => busy,
            Pattern::Hangs => Load { sm: 0.018, graphics: 0.99, ..busy },
            Pattern::Serving if (7 * HOUR..21 * HOUR).contains(&(age % DAY)) => busy,
            Pattern::Serving => Load { memory: busy.memory, ..light },
        }
    }
}

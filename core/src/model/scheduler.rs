//! Which scheduler some records come from, so that advice and remedies name its commands.

/// The scheduler behind a file of jobs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scheduler {
    #[default]
    Slurm,
    /// PBS Pro or OpenPBS.
    Pbs,
    Torque,
    /// A table of jobs does not say.
    Other,
}

impl Scheduler {
    pub const ALL: [Scheduler; 4] = [Scheduler::Slurm, Scheduler::Pbs, Scheduler::Torque, Scheduler::Other];

    /// As a bundle's manifest names it.
    pub fn key(self) -> &'static str {
        ["slurm", "pbs", "torque", "other"][self as usize]
    }

    /// Whether it is of the family that has `qsub` and `qdel`.
    pub fn is_pbs(self) -> bool {
        matches!(self, Scheduler::Pbs | Scheduler::Torque)
    }

    /// The first under Slurm, and the second under any other.
    pub fn slurm_or<T>(self, slurm: T, other: T) -> T {
        if self == Scheduler::Slurm { slurm } else { other }
    }

    /// One wording for Slurm, one for PBS and Torque, and one for the rest.
    pub fn pick<T>(self, slurm: T, pbs: T, other: T) -> T {
        self.slurm_or(slurm, if self.is_pbs() { pbs } else { other })
    }

    /// One whose commands are wrong for neither.
    pub fn common(self, other: Scheduler) -> Scheduler {
        match () {
            _ if self == other => self,
            _ if self.is_pbs() && other.is_pbs() => Scheduler::Pbs,
            _ => Scheduler::Other,
        }
    }
}

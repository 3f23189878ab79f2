//! Job states as Slurm spells them.

use bytemuck::{CheckedBitPattern, NoUninit};

use crate::bytes::same;

macro_rules! states {
    ($($state:ident $long:literal $short:literal,)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, NoUninit, CheckedBitPattern)]
        #[repr(u8)]
        pub enum State { #[default] Unknown, $($state),* }

        impl State {
            pub const ALL: &[State] = &[State::Unknown, $(State::$state),*];

            pub fn name(self) -> &'static str {
                match self { State::Unknown => "", $(State::$state => $long),* }
            }

            fn code(self) -> &'static str {
                match self { State::Unknown => "", $(State::$state => $short),* }
            }
        }
    };
}

states! {
    Completed "COMPLETED" "CD",
    Cancelled "CANCELLED" "CA",
    Failed "FAILED" "F",
    Timeout "TIMEOUT" "TO",
    Running "RUNNING" "R",
    Pending "PENDING" "PD",
    OutOfMemory "OUT_OF_MEMORY" "OOM",
    NodeFail "NODE_FAIL" "NF",
    Preempted "PREEMPTED" "PR",
    Requeued "REQUEUED" "RQ",
    Resizing "RESIZING" "RS",
    Suspended "SUSPENDED" "S",
    BootFail "BOOT_FAIL" "BF",
    Deadline "DEADLINE" "DL",
    Revoked "REVOKED" "RV",
    Completing "COMPLETING" "CG",
    Configuring "CONFIGURING" "CF",
    SpecialExit "SPECIAL_EXIT" "SE",
    RequeueHold "REQUEUE_HOLD" "RH",
    Stopped "STOPPED" "ST",
    LaunchFailed "LAUNCH_FAILED" "LF",
}

impl State {
    /// Also reads `CANCELLED by 1000`, two-letter codes, and names that fixed-width output cut (`OUT_OF_ME+`).
    pub fn parse(text: &[u8]) -> Option<State> {
        let word = text.split(|&byte| byte == b' ').next()?;
        let cut = word.strip_suffix(b"+").filter(|stem| stem.len() >= 4);
        State::ALL[1..].iter().copied().find(|state| {
            let name = state.name().as_bytes();
            match cut {
                Some(stem) => name.starts_with(stem),
                None => same(name, word) || name.eq_ignore_ascii_case(word) || same(state.code().as_bytes(), word),
            }
        })
    }

    /// Without a State column, jobs are taken as finished.
    #[inline]
    pub fn is_finished(self) -> bool {
        !self.is_active() && !matches!(self, State::Pending | State::RequeueHold)
    }

    /// Holding resources when the export was taken.
    #[inline]
    pub fn is_active(self) -> bool {
        use State::*;
        matches!(self, Running | Suspended | Completing | Configuring | Stopped)
    }

    /// Ended in an error. Running out of time is counted apart.
    #[inline]
    pub fn is_failure(self) -> bool {
        use State::*;
        matches!(self, Failed | OutOfMemory | NodeFail | BootFail | LaunchFailed | SpecialExit)
    }
}

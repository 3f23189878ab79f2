//! How each kind of value is written as a 32-bit word. The lists of codes are the format's own, and only ever grow at their ends.

use super::Fault;
use super::columns::out_of_range;
use crate::model::{Clock, Flags, IdKind, Maybe, Name, Names, State, StepMarks};

pub const UNKNOWN: u32 = u32::MAX;

/// A value of a column. Its default is what an absent column holds.
pub trait Word: Copy + Default {
    /// Whether every word is valid.
    const TAKES_ANY: bool = false;

    fn word(self, numbering: &mut Numbering) -> u32;

    fn is_valid(_word: u32, _names: &[Name]) -> bool {
        true
    }

    /// Of a valid word.
    fn of_word(word: u32, names: &[Name]) -> Self;

    /// What a word that is not valid means.
    fn fault(column: &str) -> Fault {
        out_of_range(column)
    }
}

/// Numbers names as they are first used, so that those of removed files stay out.
pub struct Numbering {
    /// By name; zero until it is used.
    numbers: Vec<u32>,
    count: u32,
    unwritten: Vec<Name>,
}

impl Numbering {
    pub fn new(names: &Names) -> Numbering {
        Numbering { numbers: vec![0; names.bound()], count: 0, unwritten: Vec::new() }
    }

    /// Those that have got a number since the last call, in its order.
    pub fn take_new(&mut self) -> Vec<Name> {
        std::mem::take(&mut self.unwritten)
    }
}

impl Word for Name {
    fn word(self, numbering: &mut Numbering) -> u32 {
        if self.is_some() && numbering.numbers[self.index()] == 0 {
            numbering.count += 1;
            numbering.numbers[self.index()] = numbering.count;
            numbering.unwritten.push(self);
        }
        numbering.numbers[self.index()]
    }

    fn is_valid(word: u32, names: &[Name]) -> bool {
        (word as usize) < names.len()
    }

    fn of_word(word: u32, names: &[Name]) -> Name {
        names[word as usize]
    }
}

macro_rules! numbers {
    ($($kind:ty: |$value:ident| $write:expr, |$word:ident| $read:expr $(, if $is_valid:expr)?;)*) => {$(
        impl Word for $kind {
            const TAKES_ANY: bool = size_of::<$kind>() == 4;

            fn word(self, _: &mut Numbering) -> u32 {
                let $value = self;
                $write
            }

            $(fn is_valid($word: u32, _: &[Name]) -> bool {
                $is_valid
            })?

            fn of_word($word: u32, _: &[Name]) -> $kind {
                $read
            }
        }
    )*};
}

numbers! {
    u32: |value| value, |word| word;
    u16: |value| value.into(), |word| word as u16, if word <= u16::MAX.into();
    u8: |value| value.into(), |word| word as u8, if word <= u8::MAX.into();
    Maybe<u32>: |value| value.get().unwrap_or(UNKNOWN), |word| (word != UNKNOWN).then_some(word).into();
    Maybe<u16>: |value| value.get().map_or(UNKNOWN, u32::from), |word| (word != UNKNOWN).then_some(word as u16).into(),
        if word == UNKNOWN || word <= u16::MAX.into();
    Maybe<f32>: |value| value.get().map_or(UNKNOWN, f32::to_bits), |word| Maybe::known(f32::from_bits(word)).get().into();
}

/// Each is a `match`, so that a new variant cannot be left without a code.
macro_rules! codes {
    ($($kind:ident: $($code:literal $variant:ident)*;)*) => {$(
        impl Word for $kind {
            fn word(self, _: &mut Numbering) -> u32 {
                match self { $($kind::$variant => $code),* }
            }

            fn is_valid(word: u32, _: &[Name]) -> bool {
                (word as usize) < [$($code),*].len()
            }

            fn of_word(word: u32, _: &[Name]) -> $kind {
                match word { $($code => $kind::$variant,)* _ => $kind::default() }
            }

            fn fault(column: &str) -> Fault {
                Fault::Unknown(format!("a new code of {column}"))
            }
        }
    )*};
}

codes! {
    IdKind: 0 Absent 1 Plain 2 Task 3 Component 4 Range 5 Text;
    Clock: 0 Absolute 1 Wall 2 Ticks;
    State: 0 Unknown 1 Completed 2 Cancelled 3 Failed 4 Timeout 5 Running 6 Pending 7 OutOfMemory 8 NodeFail 9 Preempted
        10 Requeued 11 Resizing 12 Suspended 13 BootFail 14 Deadline 15 Revoked 16 Completing 17 Configuring
        18 SpecialExit 19 RequeueHold 20 Stopped 21 LaunchFailed;
}

/// By their bits in the file. The others are [`Flags::DERIVED`].
pub const FLAGS: [Flags; 20] = [
    Flags::CPU_MEASURED,
    Flags::MEMORY_MEASURED,
    Flags::TIME_MEASURED,
    Flags::WALL_CLOCK,
    Flags::NEVER_STARTED,
    Flags::CAPPED,
    Flags::CPU_FROM_JOBSTATS,
    Flags::MEMORY_FROM_JOBSTATS,
    Flags::INELIGIBLE,
    Flags::CPU_FROM_STEPS,
    Flags::WAS_SUSPENDED,
    Flags::LOOSE_ID,
    Flags::ELAPSED_FROM_TIMES,
    Flags::VOUCHED,
    Flags::MPS,
    Flags::SHARDS_PER_CARD_GIVEN,
    Flags::USER_LIMIT,
    Flags::ACCOUNT_LIMIT,
    Flags::QOS_LIMIT,
    Flags::ANY_MODEL,
];

impl Word for Flags {
    fn word(self, _: &mut Numbering) -> u32 {
        FLAGS.iter().zip(0..).fold(0, |word, (&flag, bit)| word | u32::from(self.has(flag)) << bit)
    }

    fn is_valid(word: u32, _: &[Name]) -> bool {
        u64::from(word) >> FLAGS.len() == 0
    }

    fn of_word(word: u32, _: &[Name]) -> Flags {
        let mut flags = Flags::default();
        FLAGS.iter().zip(0..).for_each(|(&flag, bit)| flags.set(flag, word >> bit & 1 == 1));
        flags
    }

    fn fault(_: &str) -> Fault {
        Fault::Unknown("a new flag of a job".to_owned())
    }
}

impl Word for StepMarks {
    fn word(self, _: &mut Numbering) -> u32 {
        u32::from(self.memory_is_total()) | u32::from(self.held_gpu_memory()) << 1
    }

    fn is_valid(word: u32, _: &[Name]) -> bool {
        word < 4
    }

    fn of_word(word: u32, _: &[Name]) -> StepMarks {
        StepMarks::new(word & 1 != 0, word & 2 != 0)
    }

    fn fault(_: &str) -> Fault {
        Fault::Unknown("a new flag of a step".to_owned())
    }
}

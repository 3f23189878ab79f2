//! Colours by meaning. The hues are Okabe and Ito's, which colour-blind readers can tell apart.

use serde::{Deserialize, Serialize};

/// The reader's colour scheme.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Theme {
    /// Dark on light, as in print.
    Light,
    /// Light on dark.
    Dark,
}

/// A colour, named for what it means.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ink {
    /// A GPU that worked.
    Productive,
    /// A GPU that worked little.
    Low,
    /// Activity that cannot be graded, and whatever else is neutral.
    Unknown,
    /// A resident kernel that does next to nothing.
    Ghost,
    /// A quiet GPU with its memory loaded.
    Parked,
    /// A quiet GPU.
    Idle,
    /// A GPU in use with no known owner.
    Unattributed,
    /// A GPU that nobody holds.
    Unallocated,
    /// Drawn hatched.
    Unmeasured,
    /// Pauses too short to count as waste.
    Brief,
    /// The nth of some things without a colour of their own.
    Nth(u8),
    /// From nothing (0) to most (100).
    Ramp(u8),
    /// Labels.
    Text,
    /// Labels of less weight.
    Faint,
    /// Grid lines.
    Grid,
    /// The background.
    Paper,
}

impl Ink {
    /// Its red, green and blue in a theme.
    pub fn rgb(self, theme: Theme) -> [u8; 3] {
        const NTH: [(u32, u32); 8] = [
            (0x0072b2, 0x3d9bd9),
            (0xe69f00, 0xe6a817),
            (0x009e73, 0x1fb58a),
            (0xcc79a7, 0xd98cb7),
            (0x56b4e9, 0x9bd3f5),
            (0xd55e00, 0xf0762b),
            (0x5b4a9e, 0xa193e0),
            (0x8c7a3f, 0xc9bd6a),
        ];
        let (light, dark): (u32, u32) = match self {
            Ink::Productive => (0x0072b2, 0x2f8ccb),
            Ink::Low => (0x86c5ea, 0x9bd3f5),
            Ink::Unknown => (0x6f8296, 0x7d90a5),
            Ink::Ghost => (0xb05a94, 0xd98cb7),
            Ink::Parked => (0xe69f00, 0xe6a817),
            Ink::Idle => (0xd55e00, 0xf0762b),
            Ink::Unattributed => (0x009e73, 0x1fb58a),
            Ink::Unallocated => (0xd5dae1, 0x3a424e),
            Ink::Unmeasured => (0x8d96a3, 0x7a8493),
            Ink::Brief => (0xf3d3b4, 0x8a6444),
            Ink::Nth(index) => NTH[usize::from(index) % NTH.len()],
            Ink::Ramp(percent) => {
                let (least, most) = if theme == Theme::Light {
                    ([236, 243, 250], [6, 62, 122])
                } else {
                    ([30, 41, 56], [160, 218, 255])
                };
                return [0, 1, 2].map(|channel| {
                    (least[channel] + (most[channel] - least[channel]) * i32::from(percent.min(100)) / 100) as u8
                });
            }
            Ink::Text => (0x1b222c, 0xe4e8ee),
            Ink::Faint => (0x566170, 0xa2acba),
            Ink::Grid => (0xe6e9ee, 0x2b323d),
            Ink::Paper => (0xffffff, 0x181d25),
        };
        let [_, red, green, blue] = if theme == Theme::Light { light } else { dark }.to_be_bytes();
        [red, green, blue]
    }

    /// A CSS background that follows the reader's colour scheme.
    pub fn css(self) -> String {
        let [light, dark] = [Theme::Light, Theme::Dark]
            .map(|theme| self.rgb(theme))
            .map(|[red, green, blue]| format!("#{red:02x}{green:02x}{blue:02x}"));
        let colour = format!("light-dark({light},{dark})");
        if self == Ink::Unmeasured {
            format!("repeating-linear-gradient(135deg,{colour} 0 1.5px,transparent 1.5px 5px)")
        } else {
            colour
        }
    }
}

//! Names a time zone from the offsets that were seen.

use super::Zone;

/// A zone for each usual offset. Any that fits gives the same figures until the clocks next change.
const USUAL_ZONES: [&str; 28] = [
    "UTC",
    "America/New_York",
    "America/Chicago",
    "America/Denver",
    "America/Los_Angeles",
    "Europe/Berlin",
    "Europe/Helsinki",
    "Europe/London",
    "Europe/Istanbul",
    "Asia/Dubai",
    "Asia/Karachi",
    "Asia/Dhaka",
    "Asia/Bangkok",
    "Asia/Shanghai",
    "Asia/Tokyo",
    "Australia/Sydney",
    "Australia/Brisbane",
    "Pacific/Auckland",
    "America/Sao_Paulo",
    "America/Halifax",
    "America/Phoenix",
    "America/Anchorage",
    "Pacific/Honolulu",
    "Atlantic/Azores",
    "Asia/Kolkata",
    "Asia/Kathmandu",
    "Australia/Adelaide",
    "America/St_Johns",
];

impl Zone {
    /// A zone that has each offset at its instant, or else the first offset itself, as [`Zone::named`] takes them.
    pub(crate) fn fitting(offsets: &[(i64, i64)]) -> String {
        let fits = |zone: Zone| offsets.iter().all(|&(instant, offset)| zone.offset_at(instant) == offset);
        let named = USUAL_ZONES.into_iter().find(|name| Zone::named(name).is_some_and(fits));
        let minutes = offsets.first().map_or(0, |(_, offset)| offset / 60);
        let sign = if minutes < 0 { '-' } else { '+' };
        named.map_or_else(|| format!("{sign}{:02}:{:02}", minutes.abs() / 60, minutes.abs() % 60), str::to_owned)
    }
}

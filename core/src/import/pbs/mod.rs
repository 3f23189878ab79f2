//! The accounting logs of PBS Pro, OpenPBS and Torque: a line for each event in the life of a job.

mod attributes;
mod hook;
mod line;
mod reader;
mod record;
mod resources;

pub use attributes::field_of;
pub use line::is_log;
pub use reader::read;
pub use resources::size_mib;

/// PBS names each day's log for its date, and a day without events can leave it empty.
pub fn is_name_of_a_day(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path).trim_end_matches(".gz");
    name.len() == 8 && name.starts_with("20") && name.bytes().all(|byte| byte.is_ascii_digit())
}

//! The steps of a job, and what they show together.

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use super::{Job, Maybe, Name, Names, State};
use crate::sorting::Order;

/// Two of Slurm's default sampling intervals. A shorter step may never have been sampled at work.
const SHORTEST_SAMPLED_SECONDS: u32 = 60;
/// The share of a run that its steps may leave unseen, for their launch and the epilog.
const SLACK: f64 = 0.1;

#[derive(Clone, Copy, Debug, Default, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Step {
    /// What follows the dot: `batch`, `0`.
    pub id: Name,
    pub name: Name,
    /// Seconds after its job's start. Read only for the steps that `srun` made.
    pub delay: Maybe<u32>,
    pub elapsed: Maybe<u32>,
    pub tasks: Maybe<u32>,
    pub cpu_seconds_used: Maybe<f32>,
    /// Of all its tasks together, in MiB.
    pub peak_memory: Maybe<f32>,
    pub gpu_peak: Maybe<f32>,
    /// The job's row in its page.
    pub row: u16,
    pub state: State,
    pub marks: StepMarks,
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct StepMarks(u8);

impl StepMarks {
    #[inline]
    pub fn new(memory_is_total: bool, held_gpu_memory: bool) -> StepMarks {
        StepMarks(u8::from(memory_is_total) | u8::from(held_gpu_memory) << 1)
    }

    /// Whether `peak_memory` is TRESUsageInTot's, and not MaxRSS times the tasks.
    pub fn memory_is_total(self) -> bool {
        self.0 & 1 != 0
    }

    /// Whether `gres/gpumem` is above zero, which shows that Slurm found its processes on a GPU.
    pub fn held_gpu_memory(self) -> bool {
        self.0 & 2 != 0
    }
}

impl Step {
    /// Turns a start as written into a delay. The job's own start must be as written too.
    #[inline(always)]
    pub(crate) fn starting_at(self, start: Maybe<u32>, job: &Job) -> Step {
        Step { delay: start.get().zip(job.start.get()).and_then(|(own, job)| own.checked_sub(job)).into(), ..self }
    }
}

/// All the steps of one job that are loaded.
#[derive(Clone, Copy)]
pub struct Steps<'a> {
    pub all: &'a [Step],
    pub names: &'a Names,
}

impl<'a> Steps<'a> {
    /// `batch`, `interactive` and `extern` last as long as the job. `srun` makes the others.
    fn is_lasting(self, step: &Step) -> bool {
        let name = self.names.text(step.id.or(step.name));
        // Fixed-width output cuts them.
        let name = name.strip_suffix('+').unwrap_or(name);
        !name.is_empty() && ["batch", "interactive", "extern"].iter().any(|own| own.starts_with(name))
    }

    /// The steps that `srun` made.
    pub fn launched(self) -> impl Iterator<Item = &'a Step> + Clone {
        self.all.iter().filter(move |step| !self.is_lasting(step))
    }

    /// Slurm numbers them from 0 up, so a number that is left out is a step that is not here.
    pub fn skip_a_number(self) -> bool {
        let number = |step: &Step| self.names.text(step.id).split('+').next()?.parse::<usize>().ok();
        let mut numbers: Vec<usize> = self.all.iter().filter_map(number).collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers.last().is_some_and(|&last| last >= numbers.len())
    }

    /// Whether the job's TotalCPU, which is the sum of its steps', has time that none of these has.
    pub fn lack_cpu_time(self, job: &Job) -> bool {
        let own: Option<f64> = self.all.iter().map(|step| step.cpu_seconds_used.real()).sum();
        // Each is cut to whole seconds.
        own.zip(job.cpu_seconds_used.real()).is_some_and(|(own, all)| all > own * 1.01 + self.all.len() as f64)
    }

    /// Whether the launched steps leave no time in which another could have run alone.
    pub fn launched_cover(self, job: &Job) -> bool {
        let mut spans: Vec<(Option<u32>, u32)> =
            self.launched().map(|step| (step.delay.get(), step.elapsed.get().unwrap_or(0))).collect();
        spans.order();
        let (mut covered, mut reached) = (0.0, 0.0_f64);
        for (delay, elapsed) in spans {
            let from = delay.map_or(reached, f64::from);
            covered += (from + f64::from(elapsed) - from.max(reached)).max(0.0);
            reached = reached.max(from + f64::from(elapsed));
        }
        job.elapsed.real().is_some_and(|elapsed| covered >= (1.0 - SLACK) * elapsed)
    }

    /// Whether at every moment of the run there was a step. `extern` does not count, as no script runs in it.
    pub fn cover(self, job: &Job) -> bool {
        let lasts = |step: &Step| {
            self.is_lasting(step)
                && !self.names.text(step.id.or(step.name)).starts_with('e')
                && step.elapsed.real().zip(job.elapsed.real()).is_none_or(|(own, all)| own >= (1.0 - SLACK) * all)
        };
        self.all.iter().any(lasts) || self.launched_cover(job)
    }

    /// Whether some step lacks a reading. One that was over too soon to be sampled may.
    pub fn lack(self, reading: fn(&Step) -> Maybe<f32>) -> bool {
        self.all.iter().any(|step| !reading(step).is_known() && !is_brief(step))
    }

    /// Whether much of the run went to steps that were too brief to be sampled.
    pub fn are_brief(self, job: &Job) -> bool {
        let brief: f64 = self.all.iter().filter(|step| is_brief(step)).filter_map(|step| step.elapsed.real()).sum();
        job.elapsed.real().is_some_and(|elapsed| brief > SLACK * elapsed)
    }

    /// The most that steps which ran at the same time add up to. A step whose times are not known runs throughout.
    pub fn most_at_once(self, amount: impl Fn(&Step) -> f64) -> f64 {
        let (mut throughout, mut changes) = (0.0, Vec::new());
        for step in self.all {
            match step.delay.instant().zip(step.elapsed.instant()) {
                Some((from, seconds)) => changes.extend([(from, amount(step)), (from + seconds.max(1), -amount(step))]),
                None => throughout += amount(step),
            }
        }
        changes.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let levels = changes.iter().scan(0.0, |level, change| {
            *level += change.1;
            Some(*level)
        });
        throughout + levels.fold(0.0, f64::max)
    }
}

fn is_brief(step: &Step) -> bool {
    step.elapsed.get().is_some_and(|elapsed| elapsed < SHORTEST_SAMPLED_SECONDS)
}

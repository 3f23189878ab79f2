//! The measures. Each is declared once here, and then works in every query, view and export.
//!
//! A sum to which no piece adds anything is unknown: `None` says nothing, and `Some(0.0)` is a measured zero.

mod readings;
mod rule;

use serde::{Deserialize, Serialize};

use readings::*;
pub(super) use rule::{Base, Rule};
use rule::{Choice, Reading, base, derived, hours, if_allocated, if_priced, jobs, ledger, one_if, price};
use rule::{quotient, record, requests, samples};

use super::fold::{Statistic, said};
use super::piece::{Facts, Piece};
use super::{JobColumn, Scope, ratio};
use crate::contract::Unit;
use crate::engine::ledger::Class;
use crate::engine::waits::Cause;
use crate::fleet::{self, Standing};
use crate::model::{Evidence, Flags, Job, State};

macro_rules! measures {
    (
        listed { $($name:ident $key:literal $title:literal $unit:ident $definition:literal $rule:expr;)* }
        chosen { $($chosen:ident $choice:expr;)* }
        internal { $($(#[$doc:meta])* $inner:ident $inner_rule:expr;)* }
    ) => {
        /// A figure that a query can ask for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Measure {
            $(#[doc = $definition] #[serde(rename = $key)] $name,)*
            $(#[doc(hidden)] $chosen,)*
            $($(#[$doc])* #[doc(hidden)] $inner,)*
            /// A statistic of a column of the job table, over the jobs that started.
            #[doc(hidden)]
            Of(JobColumn, Statistic),
        }

        impl Measure {
            /// Those that a query can name. The others serve the views and the released figures.
            pub const ALL: &[Measure] = &[$(Measure::$name),*];

            /// Its name in queries and in their answers.
            pub fn key(self) -> &'static str {
                match self { $(Measure::$name => $key,)* _ => "" }
            }

            /// The heading of its column.
            pub fn title(self) -> &'static str {
                match self { $(Measure::$name => $title,)* _ => "" }
            }

            /// How its figures are shown.
            pub fn unit(self) -> Unit {
                match self { $(Measure::$name => Unit::$unit,)* Measure::Of(column, _) => column.unit(), _ => Unit::Amount }
            }

            /// What it is, in a sentence.
            pub fn definition(self) -> &'static str {
                match self { $(Measure::$name => $definition,)* _ => "" }
            }

            /// `divides_gpu_time` is whether the question has a dimension that a job's record as a whole lacks.
            pub(super) fn rule(self, scope: Option<&Scope>, divides_gpu_time: bool) -> Rule {
                let chosen = |choice: Choice| if (choice.is_first)(scope, divides_gpu_time) { choice.first } else { choice.second };
                match self {
                    $(Measure::$name => $rule,)*
                    $(Measure::$chosen => chosen($choice),)*
                    $(Measure::$inner => $inner_rule,)*
                    Measure::Of(column, statistic) => of(column, statistic),
                }
            }
        }
    };
}

measures! {
    listed {
        AllocatedGpuHours "allocated_gpu_hours" "Allocated GPU-hours" Amount
            "Card-hours that jobs and pods held. A MIG slice weighs its share of the card."
            derived!(|scope, hours: LedgerHours, zero: ProvenZero| hours.or(zero));
        MeasuredGpuHours "measured_gpu_hours" "Measured GPU-hours" Amount
            "Those of them for which there is evidence of what the GPU did."
            derived!(|scope, hours: EvidenceHours, all: AllocatedGpuHours| hours.or(all.and(Some(0.0))));
        WasteGpuHours "waste_gpu_hours" "Wasted GPU-hours" Amount "Ghost, parked and idle hours."
            ledger!(|scope, piece| piece.measured_if(piece.class.is_waste()));
        GhostGpuHours "ghost_gpu_hours" "Ghost" Amount "Wasted hours in which a kernel was resident and did next to nothing."
            ledger!(|scope, piece| piece.measured_if(piece.class == Class::Ghost).filter(|_| could_be(scope, piece, fleet::Class::Ghost)));
        ParkedGpuHours "parked_gpu_hours" "Parked" Amount "Wasted hours in which the GPU was quiet, with memory loaded."
            ledger!(|scope, piece| piece.measured_if(piece.class == Class::Parked).filter(|_| could_be(scope, piece, fleet::Class::Parked)));
        IdleGpuHours "idle_gpu_hours" "Idle" Amount "The other wasted hours, in which the GPU was quiet."
            ledger!(|scope, piece| piece.measured_if(piece.class == Class::Idle));
        LowGpuHours "low_gpu_hours" "Low use" Amount "Hours of work below the low threshold. They are not waste."
            ledger!(|scope, piece| piece.measured_if(piece.class == Class::Low).filter(|_| {
                piece.evidence == Evidence::Jobstats || could_be(scope, piece, fleet::Class::Low)
            }));
        WasteShare "waste_share" "Wasted share" Ratio "Wasted over measured GPU-hours." quotient!(WasteGpuHours / EvidenceHours);
        MeasuredShare "measured_share" "Measured" Ratio "Measured over allocated GPU-hours."
            quotient!(MeasuredGpuHours / LedgerHours);
        GpuUtilization "gpu_utilization" "GPU use" Ratio
            "The mean activity of allocated GPUs, where the evidence gives one. Without any allocation, of all GPUs."
            derived!(|scope, mean: Utilization| mean);
        GpuCost "gpu_cost" "GPU cost" Money "Allocated GPU-hours at the price of each model."
            derived!(|scope, cost: LedgerCost, hours: AllocatedGpuHours| if_priced(scope, cost.or(hours.filter(|&hours| hours == 0.0))));
        WasteCost "waste_cost" "Cost of waste" Money "Wasted GPU-hours at the price of each model."
            derived!(|scope, cost: WastedCost| if_priced(scope, cost));
        RecordedGpuHours "recorded_gpu_hours" "Elapsed × GPUs" Amount
            "GPU-hours as the scheduler counts them: of jobs only, with a MIG slice as one GPU."
            jobs!(|scope, piece, job| gpu_hours(scope, piece, job));
        EnergyKwh "energy_kwh" "kWh" Amount "What the sampled GPUs drew, allocated or not."
            samples!(|scope, piece, span| weighted(piece, span.watts / 1000.0));
        Jobs "jobs" "Jobs" Count "Job records. One counts in each period, node and class that it touches."
            derived!(|scope, count: Records| count.or(scope.has_jobs().then_some(0.0)));
        Users "users" "Users" Count "The users of those jobs."
            derived!(|scope, count: NamedUsers| count.filter(|_| super::Need::Users.is_met(scope)));
        CpuHours "cpu_hours" "CPU-hours" Amount "Elapsed times the allocated CPUs."
            jobs!(|scope, piece, job| Some(hours(scope, piece, job)? * job.cpus.real()?));
        UnusedCpuHours "unused_cpu_hours" "Unused core-hours" Amount "Allocated less used CPU time, of finished, measured jobs."
            derived!(|scope, given: CpuHoursMeasured, used: CpuHoursUsed| unused(given, used));
        CpuCost "cpu_cost" "CPU cost" Money "CPU-hours at their price."
            derived!(|scope, hours: CpuHours| Some(hours? * scope.settings().pricing.cpu_hour?));
        CpuEfficiency "cpu_efficiency" "CPU efficiency" Ratio "Used over allocated CPU time, of finished, measured jobs."
            quotient!(CpuHoursUsed / CpuHoursMeasured);
        MemoryEfficiency "memory_efficiency" "Memory efficiency" Ratio "Peak over allocated memory, weighted by Elapsed."
            derived!(|scope, used: GibHoursUsed, given: GibHoursMeasured, timeless: TimelessMemoryEfficiency| {
                used.zip(given).and_then(|(used, given)| ratio(used, given)).or(timeless)
            });
        TimeEfficiency "time_efficiency" "Time-limit use" Ratio "Elapsed over the time limit, without unlimited jobs."
            quotient!(HoursRun / HoursAllowed);
        WaitingGpuHours "waiting_gpu_hours" "GPU-hours waited for" Amount
            "GPUs asked for, times the time from Submit to Start or to the cancelling. For pods, the time without a node."
            derived!(|scope, hours: HoursWaited| hours.or((scope.selects_causes() && scope.has_gpu_waits()).then_some(0.0)));
        WaitMedianSeconds "wait_median_seconds" "Median wait" Seconds "Start less Submit, of the middle one of the jobs that started."
            of(JobColumn::Wait, Statistic::Median);
        WaitP90Seconds "wait_p90_seconds" "90th percentile wait" Seconds "The wait that nine in ten of those jobs stayed within."
            of(JobColumn::Wait, Statistic::Ninetieth);
    }

    chosen {
        Records Choice {
            is_first: |_, divides_gpu_time| divides_gpu_time,
            first: ledger!(|scope, piece| Some(record(piece, &own_job(scope, piece)?))),
            second: jobs!(|scope, piece, job| Some(record(piece, job))),
        };
        NamedUsers Choice {
            is_first: |_, divides_gpu_time| divides_gpu_time,
            first: base!(Ledger, Distinct, |scope, piece| user(&own_job(scope, piece)?)),
            second: base!(Jobs, Distinct, |scope, piece| user(&scope.jobs().get(piece.row))),
        };
        // Zero if a group without entries held no GPU. Where only some records count their GPUs, one of its own must.
        ProvenZero Choice {
            is_first: |scope, divides_gpu_time| {
                !divides_gpu_time && scope.is_some_and(|scope| scope.facets().counts_gpus && scope.facets().lacks_gpu_counts)
            },
            first: jobs!(|scope, piece, job| gpu_hours(scope, piece, job).filter(|_| job.shards == 0).and(Some(0.0))),
            second: Rule::Derived(&[], |scope, _| knows_allocation(scope).then_some(0.0)),
        };
        // These spare a reading of every job where it could find nothing.
        LedgerCost Choice {
            is_first: |scope, _| scope.is_none_or(|scope| !scope.settings().pricing.gpu_hour.is_empty()),
            first: ledger!(|scope, piece| Some(cost(scope, piece, piece.allocated()))),
            second: UNKNOWN,
        };
        TimelessMemoryEfficiency Choice {
            is_first: |scope, _| scope.is_none_or(|scope| scope.facets().lacks_elapsed),
            first: quotient!(TimelessPeak / TimelessMemory),
            second: UNKNOWN,
        };
        ZeroGpuHours if_evidence(jobs!(|scope, piece, job| zero_gpu_hours(scope, piece, job)), UNKNOWN);
        ZeroGpuJobs if_evidence(jobs!(|scope, piece, job| Some(one_if(zero_gpu_hours(scope, piece, job)? > 0.0) * record(piece, job))), UNKNOWN);
        ZeroGpuPrice if_evidence(jobs!(|scope, piece, job| {
            let hours = zero_gpu_hours(scope, piece, job)?;
            Some(if hours > 0.0 { hours * gpu_hour_price(scope, piece, job) } else { 0.0 })
        }), UNKNOWN);
        RecordedActivity if_evidence(jobs!(|scope, piece, job| with_means(scope, piece, job, job.gpu_utilization_sum.into())), UNKNOWN);
        RecordedWithMeans if_evidence(jobs!(|scope, piece, job| with_means(scope, piece, job, job.measured_gpus.into())), UNKNOWN);
        RecordedMeasured if_evidence(
            jobs!(|scope, piece, job| gpu_hours(scope, piece, job).and(Some(hours(scope, piece, job)? * measured_gpus(job)))),
            derived!(|scope, all: RecordedGpuHours| all.and(Some(0.0))),
        );
        RecordedByTelemetry if_evidence(jobs!(|scope, piece, job| by_evidence(scope, piece, job, Evidence::Telemetry)), NO_EVIDENCE);
        RecordedByJobstats if_evidence(jobs!(|scope, piece, job| by_evidence(scope, piece, job, Evidence::Jobstats)), NO_EVIDENCE);
        RecordedByPeak if_evidence(jobs!(|scope, piece, job| by_evidence(scope, piece, job, Evidence::Peak)), NO_EVIDENCE);
        Utilization Choice {
            is_first: |scope, _| scope.is_none_or(|scope| scope.fleet().has_allocation || scope.ledger().has_evidence),
            first: quotient!(ActivityHours / HoursWithActivity),
            second: quotient!(SampledActivityHours / SampledHoursWithActivity),
        };
    }

    internal {
        // The ledger.
        LedgerHours ledger!(|scope, piece| Some(piece.allocated()));
        UnpricedHours ledger!(|scope, piece| Some(if price(scope, piece).is_nan() { piece.allocated() } else { 0.0 }));
        /// Of the other hours.
        PricedCost ledger!(|scope, piece| Some(if price(scope, piece).is_nan() { 0.0 } else { cost(scope, piece, piece.allocated()) }));
        MeanPrice derived!(|scope, cost: PricedCost, all: LedgerHours, unpriced: UnpricedHours| ratio(cost?, all? - unpriced?));
        EvidenceHours ledger!(|scope, piece| piece.measured_if(true));
        TelemetryHours ledger!(|scope, piece| piece.measured_if(piece.evidence == Evidence::Telemetry));
        TelemetryShare quotient!(TelemetryHours / EvidenceHours);
        UnmeasuredHours ledger!(|scope, piece| Some(if piece.class == Class::Unmeasured { piece.amount } else { 0.0 }));
        WastedCost ledger!(|scope, piece| Some(cost(scope, piece, piece.measured_if(piece.class.is_waste())?)));
        WastedKwh ledger!(|scope, piece| {
            let drawn = weighted(piece, scope.span_of(Facts::Ledger, piece)?.watts / 1000.0)?;
            Some(if piece.class.is_waste() { drawn } else { 0.0 })
        });
        ActivityHours ledger!(|scope, piece| weighted(piece, activity(scope, piece)));
        HoursWithActivity ledger!(|scope, piece| weighted(piece, activity(scope, piece)).and(Some(piece.amount)));
        /// Of the job records alone.
        JobLedgerHours ledger!(|scope, piece| piece.holder.job().map(|_| piece.allocated()));
        JobLedgerCost ledger!(|scope, piece| piece.holder.job().map(|_| cost(scope, piece, piece.allocated())));
        JobGpuHours derived!(|scope, hours: JobLedgerHours, zero: ProvenZero| hours.or(zero.filter(|_| scope.facets().counts_gpus)));
        JobGpuCost derived!(|scope, cost: JobLedgerCost, hours: JobGpuHours| if_priced(scope, cost.or(hours.filter(|&hours| hours == 0.0))));
        FailedHours ledger!(|scope, piece| ended(scope, piece, State::is_failure));
        EndedBadlyCost ledger!(|scope, piece| {
            Some(cost(scope, piece, ended(scope, piece, |state| state.is_failure() || state == State::Timeout)?))
        });
        TimedOutHours ledger!(|scope, piece| ended(scope, piece, |state| state == State::Timeout));
        EndedBadlyHours derived!(|scope, failed: FailedHours, timed_out: TimedOutHours| Some(failed? + timed_out?));
        /// Allocated, and not counted as anybody's waste.
        UnwastedHours ledger!(|scope, piece| Some(unwasted(scope, piece)));
        UnwastedCost ledger!(|scope, piece| Some(cost(scope, piece, unwasted(scope, piece))));
        HoursWaited base!(Waits, Sum, |scope, piece| Some(piece.amount));
        /// Known only where waits are divided by their causes.
        InferredLimitHours base!(Waits, Sum, |scope, piece| Some(piece.amount * one_if(piece.cause? == Cause::InferredLimit)));
        /// Waiting that counts from Eligible.
        BacklogHours base!(Backlog, Sum, |scope, piece| Some(piece.amount));

        // The job records, by the formulas of sreport, seff and Job Defense Shield.
        CpuHoursUsed jobs!(|scope, piece, job| measured_cpu(scope, piece, job).and(Some(job.cpu_seconds_used.real()? * (piece.amount / 3600.0))));
        CpuHoursMeasured jobs!(|scope, piece, job| measured_cpu(scope, piece, job));
        CpuCoverage derived!(|scope, measured: CpuHoursMeasured, all: CpuHours| ratio(measured.unwrap_or(0.0), all?));
        UnusedCpuShare quotient!(UnusedCpuHours / CpuHoursMeasured);
        UnusedCpuCost derived!(|scope, hours: UnusedCpuHours| Some(hours? * scope.settings().pricing.cpu_hour?));
        GibHoursUsed jobs!(|scope, piece, job| Some(if_memory(job, job.peak_memory.real())? / 1024.0 * hours(scope, piece, job)?));
        GibHoursMeasured jobs!(|scope, piece, job| Some(if_memory(job, job.memory.real())? / 1024.0 * hours(scope, piece, job)?));
        UnusedGibHours derived!(|scope, given: GibHoursMeasured, used: GibHoursUsed| unused(given, used));
        UnusedGibShare quotient!(UnusedGibHours / GibHoursMeasured);
        /// Of records without Elapsed, each of which counts the same.
        TimelessPeak jobs!(|scope, piece, job| if job.elapsed.is_known() { None } else { if_memory(job, job.peak_memory.real()) });
        TimelessMemory jobs!(|scope, piece, job| if job.elapsed.is_known() { None } else { if_memory(job, job.memory.real()) });
        HoursRun jobs!(|scope, piece, job| hours(scope, piece, job).filter(|_| job.flags.has(Flags::TIME_MEASURED)));
        HoursAllowed jobs!(|scope, piece, job| {
            Some(job.time_limit.real()? * (piece.amount / 3600.0)).filter(|_| job.flags.has(Flags::TIME_MEASURED))
        });
        UnusedLimitHours derived!(|scope, given: HoursAllowed, used: HoursRun| unused(given, used));
        FailedCpuHours jobs!(|scope, piece, job| in_state(job, State::is_failure, hours(scope, piece, job)? * job.cpus.real()?));
        TimedOutCpuHours jobs!(|scope, piece, job| {
            in_state(job, |state| state == State::Timeout, hours(scope, piece, job)? * job.cpus.real()?)
        });
        EndedBadlyCpuHours derived!(|scope, failed: FailedCpuHours, timed_out: TimedOutCpuHours| Some(failed? + timed_out?));
        RecordedFailedHours jobs!(|scope, piece, job| in_state(job, State::is_failure, gpu_hours(scope, piece, job)?));
        RecordedTimedOutHours jobs!(|scope, piece, job| in_state(job, |state| state == State::Timeout, gpu_hours(scope, piece, job)?));
        RecordedUnmeasured jobs!(|scope, piece, job| Some(hours(scope, piece, job)? * (job.gpus.real()? - measured_gpus(job))));
        RecordedCoverage quotient!(RecordedMeasured / RecordedGpuHours);
        RecordedUtilization quotient!(RecordedActivity / RecordedWithMeans);
        /// GPUs that stayed at 0% for a whole job.
        ZeroGpuShare quotient!(ZeroGpuHours / RecordedMeasured);
        ZeroGpuCost derived!(|scope, cost: ZeroGpuPrice| if_priced(scope, cost));

        // How jobs ended. A job counts once, however often it was requeued; run times count each run.
        Submitted base!(Submissions, Sum, |scope, piece| {
            let job = scope.jobs().get(piece.row);
            Some(record(piece, &job) * one_if(!job.flags.has(Flags::RERUN)))
        });
        Run jobs!(|scope, piece, job| Some(last_run(piece, job) * one_if(job.has_started() || job.flags.has(Flags::RERUN))));
        ActiveUsers base!(Jobs, Distinct, |scope, piece| Some(scope.jobs().get(piece.row)).filter(Job::has_started).and_then(|job| user(&job)));
        Completed jobs!(|scope, piece, job| in_state(job, |state| state == State::Completed, record(piece, job)));
        Finished jobs!(|scope, piece, job| in_state(job, State::is_finished, last_run(piece, job)));
        Succeeded jobs!(|scope, piece, job| in_state(job, |state| state == State::Completed, last_run(piece, job)));
        Failed jobs!(|scope, piece, job| in_state(job, |state| state.is_failure() || state == State::Timeout, last_run(piece, job)));
        Stopped derived!(|scope, all: Finished, succeeded: Succeeded, failed: Failed| Some(all? - succeeded? - failed?));
        Retried jobs!(|scope, piece, job| in_state(job, State::is_finished, last_run(piece, job) * one_if(job.is_retry())));
        SuccessRate quotient!(Succeeded / Finished);
        FailureRate quotient!(Failed / Finished);
        StopRate quotient!(Stopped / Finished);
        RetryRate quotient!(Retried / Finished);
        LongRunRate base!(Jobs, Mean, |scope, piece| Some(one_if(run_seconds(scope, piece)? > 48 * 3600)));
        ShortRunRate base!(Jobs, Mean, |scope, piece| Some(one_if(run_seconds(scope, piece)? < 30 * 60)));
        Waited jobs!(|scope, piece, job| job.wait().map(|_| one_if(piece.is_first)));
        /// A pending range of an array is one record of many tasks.
        Tasks jobs!(|scope, piece, job| Some(one_if(piece.is_first) * job.id().tasks(scope.names()).0 as f64));
        PendingTasks jobs!(|scope, piece, job| {
            let is_pending = job.state == State::Pending && piece.is_first;
            in_state(job, |_| is_pending, if is_pending { job.id().tasks(scope.names()).0 as f64 } else { 0.0 })
        });

        // The samples, by telemetry's own formulas.
        /// All time that samples span, allocated or not.
        SampledHours base!(Samples, Sum, |scope, piece| Some(piece.amount));
        SampledPrice samples!(|scope, piece, span| {
            Some(if span.standing == Standing::Unevidenced { f64::NAN } else { piece.amount * price(scope, piece) })
        });
        SampledCost derived!(|scope, cost: SampledPrice| if_priced(scope, if_allocated(scope, cost)));
        UsableHours base!(Samples, Sum, |scope, piece| piece.measured_if(true));
        SampledCoverage derived!(|scope, usable: UsableHours, all: SampledHours| ratio(usable.unwrap_or(0.0), all?));
        /// Quiet, whoever held it and for however long.
        QuietHours samples!(|scope, piece, span| piece.measured_if(matches!(span.class, fleet::Class::Idle | fleet::Class::Parked)));
        /// Less the time in which a GPU that nobody held was silent.
        ProvidedHours samples!(|scope, piece, span| Some(piece.measured_if(true).or(held(piece, span)).unwrap_or(0.0)));
        Cards base!(Samples, Distinct, |scope, piece| Some(scope.fleet().devices[scope.span_of(Facts::Samples, piece)?.device as usize].card.into()));
        Held samples!(|scope, piece, span| held(piece, span));
        HeldHours derived!(|scope, hours: Held| if_allocated(scope, hours.or(Some(0.0))));
        HeldPrice samples!(|scope, piece, span| Some(held(piece, span).map_or(0.0, |hours| hours * price(scope, piece))));
        /// As if no GPU were shared, to compare with requests.
        CarriedHours samples!(|scope, piece, span| Some(held(piece, span)? * scope.fleet().parties.members(span.holder).len() as f64));
        /// Held time weighted by activity.
        UsedHours samples!(|scope, piece, span| held(piece, span).and(weighted(piece, span.activity)));
        UsedPrice samples!(|scope, piece, span| held(piece, span).and(Some(weighted(piece, span.activity)? * price(scope, piece))));
        HeldHoursWithActivity samples!(|scope, piece, span| weighted(piece, span.activity).and(held(piece, span)));
        HeldUtilization quotient!(UsedHours / HeldHoursWithActivity);
        SampledActivityHours samples!(|scope, piece, span| weighted(piece, span.activity));
        SampledHoursWithActivity samples!(|scope, piece, span| weighted(piece, span.activity).and(Some(piece.amount)));
        SampledActivity quotient!(SampledActivityHours / SampledHoursWithActivity);
        SmWeightedHours samples!(|scope, piece, span| weighted(piece, span.activity).filter(|_| span.has_sm));
        TensorHours samples!(|scope, piece, span| weighted(piece, span.tensor));
        HoursWithTensor samples!(|scope, piece, span| weighted(piece, span.tensor).and(Some(piece.amount)));
        TensorActivity quotient!(TensorHours / HoursWithTensor);
        PeakMemoryShare base!(Samples, Most, |scope, piece| Some(f64::from(scope.span_of(Facts::Samples, piece)?.peak_memory_share)).filter(|peak| !peak.is_nan()));
        PeakMemory base!(Samples, Most, |scope, piece| Some(f64::from(scope.span_of(Facts::Samples, piece)?.peak_memory)).filter(|peak| !peak.is_nan()));
        /// Runs of ghost, parked and idle samples that are long enough to count.
        LongRunHours samples!(|scope, piece, span| held(piece, span).and(piece.measured_if(span.standing == Standing::Waste)));
        LongRunPrice samples!(|scope, piece, span| {
            held(piece, span).and(Some(cost(scope, piece, piece.measured_if(span.standing == Standing::Waste)?)))
        });
        LongRunKwh samples!(|scope, piece, span| Some(weighted(piece, span.watts / 1000.0)? * one_if(span.standing == Standing::Waste)));
        BriefRunHours samples!(|scope, piece, span| held(piece, span).and(piece.measured_if(span.standing == Standing::Brief)));
        /// The same hours; a true zero where no GPU was held.
        SampledWaste derived!(|scope, hours: LongRunHours, held: HeldHours| if_allocated(scope, hours.or(held.filter(|&held| held == 0.0))));

        // What pods asked for.
        RequestedHours requests!(|piece, request| Some(piece.amount * f64::from(request.requested.max(0.0))));
        LimitHours requests!(|piece, request| weighted(piece, request.limit));
        PendingRequestHours requests!(|piece, request| {
            Some(piece.amount * f64::from(request.requested.max(0.0)) * one_if(request.is_unscheduled && !request.is_finished))
        });
        FinishedRequestHours requests!(|piece, request| Some(piece.amount * f64::from(request.requested.max(0.0)) * one_if(request.is_finished)));
        /// Requested, and on no GPU.
        UnmatchedHours derived!(|scope, asked: RequestedHours, carried: CarriedHours| {
            Some(asked? - carried.unwrap_or(0.0)).map(|hours| if hours > 1e-6 { hours } else { 0.0 })
        });
        /// The part of that which is neither pending nor known to be finished.
        UnexplainedHours derived!(|scope, all: UnmatchedHours, pending: PendingRequestHours, finished: FinishedRequestHours| {
            Some(all? - pending? - finished?)
        });
        Restarts requests!(|piece, request| {
            (!request.restarts.is_nan()).then(|| f64::from(request.new_restarts) * one_if(piece.from == request.start))
        });

        AllocatedGpuDays derived!(|scope, hours: AllocatedGpuHours| Some(hours? / 24.0));
        ProvidedDays derived!(|scope, hours: ProvidedHours| Some(hours? / 24.0));
        SampledDays derived!(|scope, hours: SampledHours| Some(hours? / 24.0));
    }
}

const UNKNOWN: Rule = Rule::Derived(&[], |_, _| None);
/// The hours under one kind of evidence, where no job has any.
const NO_EVIDENCE: Rule = derived!(|scope, all: RecordedUnmeasured| all.and(Some(0.0)));

/// The first where any job has evidence of its GPU use.
fn if_evidence(first: Rule, second: Rule) -> Choice {
    Choice { is_first: |scope, _| scope.is_none_or(|scope| scope.facets().has_gpu_evidence), first, second }
}

const fn of(column: JobColumn, statistic: Statistic) -> Rule {
    Rule::Base(Base { facts: Facts::Jobs, statistic, reading: Reading::Column(column) })
}

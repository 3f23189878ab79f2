//! What each pool needs, why its jobs waited, and what each remedy would have changed.

use super::causes::{counted, glossary, shade};
use super::whatif::{between, reproduction};
use super::{Builder, Choice, charts};
use crate::Scope;
use crate::contract::{Action, Button, Chart, Ink, Mark, Purpose, Section, Series, Table, Unit, View, ViewOption};
use crate::engine::waits::{Basis, Cause};
use crate::format::{amount, capitalize, duration, money, percent, plural};
use crate::query::Measure::*;
use crate::query::calendar::Calendar;
use crate::query::verdict::{
    Advice, ENOUGH, Remedy, TOLERABLE, Trial, USUAL_IDLE_SECONDS, Verdict, Verdicts, verdicts,
};
use crate::query::{By, Need, demand, whatif};
use crate::sorting::Order;

const MOST_SPELT_OUT: usize = 6;
const IN_A_REPORT: usize = 4;

pub fn part(page: &mut Builder) {
    if page.purpose != Purpose::Data {
        page.section("verdicts", "Buy or reclaim");
        pools(page);
    }
    page.section("sizing", "");
    if !page.lacks(Need::GpuUse) && !page.lacks(Need::GpuMemory) {
        page.table(super::sizing::table(page.scope));
    }
}

fn pools(page: &mut Builder) {
    let scope = page.scope;
    if page.lacks(Need::GpuHours) || scope.has_jobs() && !scope.has_gpu_waits() && page.lacks(Need::Waits) {
        return;
    }
    let everybody = scope.only_hardware(demand::OF_POOLS);
    let calendar = everybody.calendar(&everybody.trend_spans(), None);
    let instants = calendar.as_ref().map(Calendar::instants).unwrap_or_default();
    let Some(Verdicts { bench, pools }) = page.with_causes(|effort| verdicts(scope, &instants, effort)) else { return };
    if pools.is_empty() {
        return page.answer("No job or pod asked for a GPU in this selection.");
    }
    let first = &pools[..pools.len().min(MOST_SPELT_OUT)];
    page.answer(Vec::from_iter(first.iter().map(|pool| format!("{}: {}.", pool.name, pool.advice.label()))).join(" "));
    for pool in first {
        page.half_section("verdict", &format!("{}: {}", pool.name, pool.advice.label()));
        page.text(pool.explain(scope));
    }
    page.section("causes", "");
    page.table(causes_table(&pools));
    let mut choices: Vec<_> = pools.iter().map(|pool| Choice::new(pool, &pool.name, &pool.name)).collect();
    choices.retain(|choice| choice.value.totals.has(WaitingGpuHours));
    page.section("pool", "");
    let shown = match page.purpose {
        Purpose::Screen => page.groupings(ViewOption::VerdictPool, "Pool", &choices),
        _ => choices.iter().take(IN_A_REPORT).map(|choice| choice.value).collect(),
    };
    shown.into_iter().for_each(|pool| in_full(page, pool, calendar.as_ref()));
    page.section(Section::FOLDED, "What this assumes");
    page.text(format!(
        "Waiting under {} of a pool's allocated hours calls for nothing. A remedy is enough if it removes {} of the \
         waiting from Eligible, even at the top of its range.",
        percent(TOLERABLE),
        percent(ENOUGH)
    ));
    whatif::assumptions(scope, &bench).into_iter().for_each(|note| page.text(note));
}

fn in_full(page: &mut Builder, pool: &Verdict, calendar: Option<&Calendar>) {
    let scope = page.scope;
    page.half_section("over_time", "");
    page.chart(|| over_time(scope, pool, calendar?));
    page.half_section("curve", "");
    page.chart(|| curve(pool));
    pool.doubt.iter().for_each(|doubt| page.text(doubt.explain(&pool.name)));
    if !pool.trials.is_empty() {
        page.section("options", "");
        page.table(options(scope, pool));
        page.setting("reclaim.percent");
        page.setting("reclaim.gpu_year_price");
        page.buttons([Button::new(
            "Try your own",
            Action::show(View::Capacity, None, &[(ViewOption::CapacityPart, "whatif")]),
        )]);
    }
}

impl Advice {
    pub(super) fn label(self) -> &'static str {
        match self {
            Advice::Nothing => "nothing is needed",
            Advice::Buy => "buy",
            Advice::Reclaim => "reclaim",
            Advice::ChangeLimit => "change a limit",
            Advice::Pack => "pack better",
            Advice::Unknown => "the cause is not known",
        }
    }
}

impl Remedy {
    fn label(self, scope: &Scope) -> String {
        match self {
            Remedy::Keep => "as recorded".to_owned(),
            Remedy::Buy(gpus) => format!("adding {}", plural(gpus as f64, "GPU")),
            Remedy::Reclaim(gpus) => {
                format!(
                    "reclaiming {}% of the waste (about {})",
                    amount(scope.settings().reclaim_percent),
                    plural(gpus as f64, "GPU")
                )
            }
            Remedy::CancelIdle => format!("cancelling jobs after {} idle", duration(USUAL_IDLE_SECONDS.into())),
            Remedy::LiftLimits => "lifting the users' limits".to_owned(),
            Remedy::Pack => "perfect packing".to_owned(),
        }
    }

    /// Opens the same as a what-if, where there is one.
    fn link(self, pool: &str) -> Option<Action> {
        let (option, value) = match self {
            Remedy::Buy(gpus) | Remedy::Reclaim(gpus) => (ViewOption::AddedGpus(pool.to_owned()), gpus.to_string()),
            Remedy::CancelIdle => (ViewOption::CancelIdleAfter, USUAL_IDLE_SECONDS.to_string()),
            Remedy::LiftLimits => (ViewOption::LiftLimits, "true".to_owned()),
            Remedy::Keep | Remedy::Pack => return None,
        };
        let others = [ViewOption::AddedGpus(pool.to_owned()), ViewOption::CancelIdleAfter, ViewOption::LiftLimits];
        let mut options = Vec::from(others.map(|other| if other == option { (other, &*value) } else { (other, "") }));
        options.push((ViewOption::CapacityPart, "whatif"));
        Some(Action::show(View::Capacity, None, &options))
    }
}

impl Verdict {
    /// The verdict's reasons, in a few sentences.
    pub(super) fn explain(&self, scope: &Scope) -> String {
        let Some(hours) = self.totals.get(WaitingGpuHours).filter(|&hours| hours > 0.0) else {
            return "Nothing waited for its GPUs.".to_owned();
        };
        let gpus =
            self.gpus.zip(self.basis).map(|(gpus, basis)| format!(" ({})", counted(gpus, basis))).unwrap_or_default();
        let share = |cause: Cause| percent(self.share(cause).unwrap_or(0.0));
        let left = |trial: &Trial| between(trial.forecast.waiting_gpu_hours, amount);
        let with =
            |trial: &Trial| format!(" {} would have left {}.", capitalize(&trial.remedy.label(scope)), left(trial));
        let instead = |trial: &Trial| match self.is_enough(trial) {
            true => with(trial),
            false => format!(" {} is not enough: it leaves {}.", capitalize(&trial.remedy.label(scope)), left(trial)),
        };
        let (why, remedy, other) = match self.advice {
            Advice::Nothing if self.share(Cause::NotEligible) > Some(0.5) => {
                (format!("{} of that was before they were eligible to start.", share(Cause::NotEligible)), None, None)
            }
            Advice::Nothing => (
                format!("That is little beside the {} that they held.", amount(self.totals.or_zero(AllocatedGpuHours))),
                None,
                None,
            ),
            Advice::Buy => (
                format!("For {} of that, too few GPUs were free.", share(Cause::PoolFull)),
                self.purchase(),
                self.reclaiming(),
            ),
            Advice::Reclaim => {
                (format!("For {} of that, too few GPUs were free.", share(Cause::PoolFull)), self.reclaiming(), None)
            }
            Advice::ChangeLimit => {
                let limit = if self.is_limit_inferred() { "an inferred limit" } else { "a limit" };
                (
                    format!("For {} of that, their owners were at {limit}.", share(Cause::OwnerLimit)),
                    self.trial(Remedy::LiftLimits),
                    self.purchase(),
                )
            }
            Advice::Pack => (
                format!(
                    "For {} of that, enough GPUs were free, but scattered or without cores or memory.",
                    share(Cause::Stranded)
                ),
                self.trial(Remedy::Pack),
                self.purchase(),
            ),
            Advice::Unknown => (
                format!(
                    "For {} of that, they had room and the data does not say why they did not start. Export the limits and Reason before buying.",
                    share(Cause::Unexplained)
                ),
                None,
                None,
            ),
        };
        let (remedy, other) = (remedy.map(with).unwrap_or_default(), other.map(instead).unwrap_or_default());
        let untried = match self.totals.get(WasteGpuHours) {
            _ if self.advice != Advice::Buy || self.reclaiming().is_some() || self.trials.is_empty() => "",
            None => " Its waste is not measured, so reclaiming could not be tried first.",
            Some(_) => " The waste that could be reclaimed comes to less than one GPU.",
        };
        let doubt = if self.is_marginal { " It is a close call: half as much waiting would need nothing." } else { "" };
        format!("Jobs waited {} for this pool{gpus}. {why}{remedy}{other}{untried}{doubt}", plural(hours, "GPU-hour"))
    }
}

fn causes_table(pools: &[Verdict]) -> Table {
    let mut table = Table::of("wait_causes", "GPU-hours waited for, by cause", pools);
    table
        .column("pool", "Pool", Unit::Text, |pool| &*pool.name)
        .column("verdict", "Verdict", Unit::Text, |pool| capitalize(pool.advice.label()))
        .column("waiting_gpu_hours", "In all", Unit::Amount, |pool| pool.totals.get(WaitingGpuHours))
        .origins(|pool| pool.totals.origin())
        .leading(|pool, column| {
            Some(pool.totals.origin()?.open(WaitingGpuHours.title(), column.unit, WaitingGpuHours))
        });
    for cause in Cause::listed() {
        table.column(cause.key(), shade(cause).label, Unit::Amount, |pool| pool.hours(cause)).leading(
            |pool, column| {
                let (_, row) = pool.causes.iter().find(|(own, _)| *own == cause)?;
                Some(row.origin()?.open(WaitingGpuHours.title(), column.unit, WaitingGpuHours))
            },
        );
    }
    table
        .column("gpus", "GPUs", Unit::Count, |pool| pool.gpus)
        .column("gpus_from", "Counted by", Unit::Text, |pool| pool.basis.map(Basis::key))
        .note(format!("GPUs asked for, times the time from Submit. {}", glossary(Cause::listed())))
        .done()
}

fn over_time(scope: &Scope, pool: &Verdict, calendar: &Calendar) -> Option<Chart> {
    let mut lines = calendar.lines_within(std::slice::from_ref(&pool.pin), Some(By::WaitCause.into()), WaitingGpuHours);
    lines.order_by_key(|line| line.value.cause());
    let series = lines.into_iter().filter_map(|line| Some(shade(line.value.cause()?).bars(line.figures))).collect();
    let title = format!("Waiting per {} by cause: {}", calendar.grain.noun(), pool.name);
    Chart { series, ..charts::calendar(scope, "wait_causes", &title, "GPU-hours waited for", calendar) }.unless_blank()
}

fn curve(pool: &Verdict) -> Option<Chart> {
    let slot = |trial: &Trial| match trial.remedy {
        Remedy::Buy(gpus) => (format!("+{gpus}"), trial.remedy.link(&pool.name)),
        _ => ("0".to_owned(), None),
    };
    let edge =
        |name: &str, figure: fn(&Trial) -> f64| Series::new(name, Ink::Nth(6), Mark::Line, pool.curve().map(figure));
    let series = vec![
        edge("High", |trial| trial.forecast.waiting_gpu_hours.high),
        edge("Low", |trial| trial.forecast.waiting_gpu_hours.low),
    ];
    let chart = Chart::new(
        "wait_curve",
        &format!("Waiting against GPUs added: {}", pool.name),
        "GPUs added",
        "GPU-hours waited for",
        Unit::Amount,
    );
    Chart { slots: pool.curve().map(slot).collect(), series, ..chart }.unless_blank()
}

fn options(scope: &Scope, pool: &Verdict) -> Table {
    let chosen = pool.purchase().map(|trial| trial.remedy);
    let is_shown = |trial: &&Trial| {
        !matches!(trial.remedy, Remedy::Buy(_))
            || Some(trial.remedy) == chosen
            || pool.curve().nth(1).is_some_and(|first| first.remedy == trial.remedy)
    };
    let (trials, pricing) = (Vec::from_iter(pool.trials.iter().filter(is_shown)), &scope.settings().pricing);
    let price = trials
        .iter()
        .find_map(|trial| if let Remedy::Buy(gpus) = trial.remedy { Some(trial.cost? / gpus as f64) } else { None });
    Table::of("wait_options", &format!("The options for {}", pool.name), &trials)
        .column("option", "Option", Unit::Prose, |trial| capitalize(&trial.remedy.label(scope)))
        .link(|trial| trial.remedy.link(&pool.name))
        .column("waiting_gpu_hours_low", "GPU-hours waited, low", Unit::Amount, |trial| {
            trial.forecast.waiting_gpu_hours.low
        })
        .column("waiting_gpu_hours_high", "High", Unit::Amount, |trial| trial.forecast.waiting_gpu_hours.high)
        .column("wait_mean_seconds_low", "Mean wait, low", Unit::Seconds, |trial| {
            Some(trial.forecast.wait_mean_seconds?.low)
        })
        .column("wait_mean_seconds_high", "High", Unit::Seconds, |trial| Some(trial.forecast.wait_mean_seconds?.high))
        .column("cost_per_year", &pricing.title("Cost a year"), Unit::Money, |trial| trial.cost)
        .note(reproduction(pool.totals.or_zero(WaitingGpuHours), pool.replayed))
        .note(match price {
            Some(price) => format!(
                "A GPU of this pool costs {} a year. The other options buy nothing.",
                money(price, &pricing.currency)
            ),
            None => "For the cost of a purchase, give prices in Settings, or the price of a GPU-year below.".to_owned(),
        })
        .done()
}

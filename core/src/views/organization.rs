//! The organization: who is not listed, the budgets, and a file to fill in.

use super::{Builder, Choice};
use crate::Scope;
use crate::contract::{
    Action, Block, Button, Cell, Handout, Purpose, Subject, SubjectKind, Table, Unit, View, ViewOption,
};
use crate::format::{amount, percent, plural};
use crate::query::Measure::{self, *};
use crate::query::budget::{self, Standing};
use crate::query::{By, NOT_LISTED, Row, Value, ratio};
use crate::settings::roster::HolderKind;
use crate::time::Period;

const USE: [Measure; 3] = [AllocatedGpuHours, CpuHours, Jobs];

/// `groups`, `faculties`, `cost centers`.
pub fn plural_of(by: By) -> String {
    let noun = super::explore::noun(by);
    match noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u'])) {
        _ if by == By::Owner => "users and namespaces".to_owned(),
        Some(stem) => format!("{stem}ies"),
        None if noun.ends_with('s') => noun,
        None => noun + "s",
    }
}

/// Each of the organization's dimensions with a key and a label for Top, beside those that it has.
pub fn plurals(scope: &Scope, others: &[Choice<By>]) -> Vec<(By, String, String)> {
    let named = |by: By| {
        let key = plural_of(by).replace(' ', "_");
        let key = if others.iter().any(|own| own.key == key) { format!("org_{key}") } else { key };
        (by, key, crate::format::capitalize(&plural_of(by)))
    };
    scope.org_dimensions().into_iter().map(named).collect()
}

pub fn choices(dimensions: &[By]) -> Vec<Choice<'static, By>> {
    dimensions
        .iter()
        .map(|&by| Choice::new(by, by.key(), if by == By::Owner { "User or namespace" } else { by.title() }))
        .collect()
}

/// Opens [`part`].
pub fn show() -> Action {
    Action::show(View::Data, None, &[(ViewOption::DataPart, "organization")])
}

pub fn part(page: &mut Builder) {
    let (scope, dimensions) = (page.scope, page.scope.org_dimensions());
    if dimensions.is_empty() && page.purpose != Purpose::Screen {
        return;
    }
    page.section("organization", "Organization");
    if dimensions.is_empty() {
        page.answer("No organization file is loaded, so the data knows no groups.");
    }
    for by in page.groupings(ViewOption::OrganizationBy, "By", &choices(&dimensions)) {
        unlisted(page, by);
    }
    if page.purpose == Purpose::Screen {
        page.text(
            "Drop a CSV or a workbook with a column called user, account or namespace. Each other column, such as \
             group or department, can then be filtered and grouped by. Someone who moves gets two rows, with the day \
             of the move under “to” in one and under “from” in the other.",
        );
        let label =
            if dimensions.is_empty() { "Download a template" } else { "Download a template of those not listed" };
        if !template(scope, page.options).rows.is_empty() {
            page.buttons([Button::primary(label, Handout::Template.download())]);
        }
        if scope.has_jobs() && scope.scheduler() == crate::model::Scheduler::Slurm {
            page.text("To give accounts their parents, add the output of this command.");
            page.add(Block::Code(
                "sacctmgr show assoc -P format=Cluster,Account,User,ParentName > assoc.txt".to_owned(),
            ));
        }
    }
    for by in budget::dimensions(scope) {
        page.section(&format!("budgets_{}", by.key()), &format!("Budgets of {}", plural_of(by)));
        page.table(budgets(scope, by, &budget::standings(scope, by)));
    }
}

/// How much a dimension leaves out, as a sentence; `None` if nothing.
fn gap(scope: &Scope, by: By, rows: &[Row]) -> Option<String> {
    let (noun, hours) = (super::explore::noun(by), crate::query::sum(rows, AllocatedGpuHours).unwrap_or(0.0));
    let share = ratio(hours, scope.figure(AllocatedGpuHours).unwrap_or(0.0)).filter(|&share| share > 0.0);
    let held =
        share.map_or("no GPU-hours".to_owned(), |own| format!("{} ({})", plural(hours, "GPU-hour"), percent(own)));
    let who = if rows.len() == 1 {
        "1 user or namespace has".to_owned()
    } else {
        format!("{} users or namespaces have", amount(rows.len() as f64))
    };
    (!rows.is_empty()).then(|| format!("{who} no {noun} for some or all of the time, with {held}."))
}

fn unlisted(page: &mut Builder, by: By) {
    let (scope, rows) = (page.scope, page.scope.unlisted(by, &USE));
    page.answer(gap(scope, by, &rows).unwrap_or(format!("Everybody in the data has a {}.", super::explore::noun(by))));
    let mut table = Table::of(&format!("not_listed_by_{}", by.key()), "Not listed", &rows);
    table.named(scope, "owner", "Who");
    USE.iter().for_each(|&measure| _ = table.measure(scope, measure));
    page.table(table.done());
}

/// The holders that the chosen dimension lacks, or all, under the columns of an organization file.
pub fn template(scope: &Scope, options: &crate::contract::Options) -> Table {
    let (scope, dimensions) = (&Scope::everything(scope.workspace), scope.org_dimensions());
    let chosen = dimensions.iter().find(|by| Some(by.key()) == ViewOption::OrganizationBy.get(options));
    let rows = match chosen.or(dimensions.first()) {
        Some(&by) => scope.unlisted(by, &USE),
        None => scope.by(By::Owner).ranked(&USE).rows(&USE),
    };
    let mut holders: Vec<_> = rows.iter().filter_map(|row| row.value().as_term()).collect();
    if dimensions.is_empty() && holders.is_empty() {
        holders.extend(scope.by(By::Account).ranked(&USE).rows(&USE).iter().filter_map(|row| row.value().as_term()));
    }
    let mut table = Table::of("organization", "", &holders);
    for kind in HolderKind::ALL.into_iter().filter(|kind| holders.iter().any(|own| own.0 == kind.dimension())) {
        table.column(kind.key(), kind.key(), Unit::Text, |(own, name)| (*own == kind.dimension()).then_some(&**name));
    }
    let own: Vec<&str> = scope.workspace.organization.columns.iter().map(|column| column.name.as_str()).collect();
    let columns = if own.is_empty() { vec!["group", "department"] } else { own };
    for key in columns.into_iter().chain(["name", "email", "manager_email", "budget_gpu_hours", "from", "to"]) {
        table.column(key, key, Unit::Text, |_| Cell::Missing);
    }
    table.done()
}

/// When a budget holds.
pub fn budget_period(scope: &Scope, period: Period) -> String {
    let filter = crate::Filter { period: Some(period), terms: Vec::new() };
    filter.describe(scope.zone()).map_or("no dates given".to_owned(), |text| text.replace("Period: ", ""))
}

/// How a budget ends, in words.
pub fn outlook(scope: &Scope, standing: &Standing) -> String {
    let is_spent = standing.remaining().is_some_and(|hours| hours <= 0.0) && standing.used > Some(0.0);
    let day = |at: i64| scope.zone().format(at, "%-d %b %Y");
    let gap = standing.known_from.map(|at| format!(", not counting any use before {}", day(at))).unwrap_or_default();
    let end = match standing.runs_out.map(day) {
        Some(day) if is_spent => format!("ran out on {day}"),
        Some(day) => format!("runs out on {day} at this rate"),
        None if is_spent => "ran out".to_owned(),
        None if standing.used.is_none() => "unknown".to_owned(),
        None => "does not run out at this rate".to_owned(),
    };
    end + &gap + &missing_use(scope, &standing.gaps).map(|text| format!("; {text}")).unwrap_or_default()
}

/// What gaps in the data mean for a budget.
pub fn missing_use(scope: &Scope, gaps: &[Period]) -> Option<String> {
    let times = Vec::from_iter(gaps.iter().map(|gap| gap.label(scope.zone()))).join(" and ");
    (!gaps.is_empty()).then(|| format!("more may have been used, as the data is incomplete for {times}"))
}

/// What `used` covers.
pub fn budget_basis(scope: &Scope) -> String {
    let so_far = Scope::everything(scope.workspace).within(scope.filter.period.map(|own| Period { from: 0, ..own }));
    let loaded =
        so_far.covered().map_or("the loaded data".to_owned(), |own| format!("the data of {}", own.label(scope.zone())));
    format!(
        "Used is what {loaded} has within the budget's dates, under no other filter. The rate is that of {}, cut to those dates.",
        super::window_label(&so_far)
    )
}

pub fn budgets(scope: &Scope, by: By, standings: &[Standing]) -> Table {
    // A budget is shown whatever the filter, which may leave nothing for its group's page.
    let selected = scope.by(by).rows(&USE);
    let has_page = |value: &Value| selected.iter().any(|row| row.value() == value);
    Table::of(&format!("budgets_by_{}", by.key()), "", standings)
        .column(by.key(), by.title(), Unit::Text, |own| own.value.name(scope))
        .link(|own| own.value.page(Some(by)).filter(|_| has_page(&own.value)))
        .origins(|own| own.row.as_ref()?.origin())
        .column("budget_gpu_hours", "Budget (GPU-hours)", Unit::Amount, |own| own.hours)
        .column("used_gpu_hours", "Used", Unit::Amount, |own| own.used)
        .summing(AllocatedGpuHours)
        .column("remaining_gpu_hours", "Remaining", Unit::Amount, Standing::remaining)
        .column("used_share", "Share used", Unit::Ratio, Standing::used_share)
        .column("outlook", "Outlook", Unit::Prose, |own| outlook(scope, own))
        .column("budget_period", "For", Unit::Text, |own| {
            (own.period != Period::ALL).then(|| budget_period(scope, own.period))
        })
        .column("basis", "Made of", Unit::Text, |own| (own.parts > 1).then(|| plural(own.parts as f64, "budget")))
        .note(budget_basis(scope))
        .done()
}

/// Under Top's ranking of a dimension of the organization.
pub fn below_ranking(page: &mut Builder, by: By) {
    if let Some(gap) = gap(page.scope, by, &page.scope.unlisted(by, &USE)) {
        page.text(gap);
        page.buttons([Button::new("See who is not listed", show())]);
    }
    page.section("budgets", "Budgets");
    page.table(budgets(page.scope, by, &budget::standings(page.scope, by)));
}

/// What the organization says of the subject of a page. `scope` is narrowed to it.
pub fn of_subject(page: &mut Builder, scope: &Scope, subject: &Subject) {
    let by = By::from(subject.kind);
    if subject.name == NOT_LISTED {
        page.buttons([Button::new("See who is not listed", show())]);
    }
    let value = by.as_term().map_or(Value::Blank, |dimension| Value::term(dimension, &subject.name));
    let mut facts = Vec::from_iter(scope.full_name(&value).map(|name| format!("Name: {name}.")));
    let others = scope.org_dimensions().into_iter().filter(|own| *own != by && subject.kind != SubjectKind::Node);
    for other in others {
        const MOST_NAMED: usize = 5;
        let rows = scope.by(other).ranked(&USE).rows(&USE);
        let named: Vec<&Row> = rows.iter().filter(|row| row.link().is_some()).collect();
        if (1..=MOST_NAMED).contains(&named.len()) {
            named.iter().for_each(|row| page.mention(&row.value().name(scope), row.link()));
            let names: Vec<String> = named.iter().map(|row| row.value().name(scope)).collect();
            facts.push(format!("{}: {}.", other.title(), names.join(", ")));
        }
    }
    if !facts.is_empty() {
        page.text(facts.join(" "));
    }
    let mut standings = budget::standings(page.scope, by);
    standings.retain(|own| own.value.label(scope) == subject.name);
    if !standings.is_empty() {
        page.section("budget", "Budget");
        page.table(budgets(page.scope, by, &standings));
    }
}

//! What is used and left of a budget, and when it runs out.

use serde_json::Value;

use crate::common::*;

/// For the first ten days of March, `ada` holds 2 GPUs, and `bo` and `cy` one each: 480, 240 and 240 GPU-hours.
fn budgets(organization: &str) -> Vec<Value> {
    let row = |n: usize| {
        let (day, (user, gpus)) = (n / 3 + 1, [("ada", 2), ("bo", 1), ("cy", 1)][n % 3]);
        format!("{}|{user}|2026-03-{day:02}T00:00:00|1-00:00:00|gres/gpu={gpus}\n", n + 1)
    };
    let jobs = "JobID|User|Start|Elapsed|AllocTRES\n".to_owned() + &(0..30).map(row).collect::<String>();
    let mut all = rows(&analyze(&[&jobs, organization]), "budgets_by_group").to_vec();
    all.sort_by_key(|row| row["group"].to_string());
    all
}

#[track_caller]
fn assert_standing(row: &Value, figures: [f64; 3], outlook: &str) {
    for (key, figure) in ["budget_gpu_hours", "used_gpu_hours", "remaining_gpu_hours"].into_iter().zip(figures) {
        assert_close(&row[key], figure);
    }
    assert_eq!(row["outlook"], outlook);
}

#[test]
fn a_budget_that_is_repeated_beside_each_member_counts_once() {
    let all = budgets("user,group,budget_gpu_hours\nada,A,1476\nbo,A,1476\ncy,B,100\n");
    // 756 are left on 11 March, and 72 go in a day.
    assert_standing(&all[0], [1476.0, 720.0, 756.0], "runs out on 21 Mar 2026 at this rate");
    assert_standing(&all[1], [100.0, 240.0, -140.0], "ran out on 5 Mar 2026");
}

#[test]
fn a_dated_budget_counts_only_its_own_time_and_members_budgets_add_up() {
    let all = budgets("user,group,budget_gpu_hours,from,to\nada,A,,,\n,A,5000,2026-03-06,2026-04-01\n");
    assert_standing(&all[0], [5000.0, 240.0, 4760.0], "does not run out at this rate");
    let all = budgets("user,group,budget_gpu_hours\nada,A,500\nbo,A,256\n");
    assert_standing(&all[0], [756.0, 720.0, 36.0], "runs out on 11 Mar 2026 at this rate");
}

#[test]
fn a_budget_that_is_older_than_the_data_says_so() {
    let all = budgets("user,group,budget_gpu_hours,from\nada,A,,\n,A,504,2026-01-01\n");
    let outlook = "runs out on 11 Mar 2026 at this rate, not counting any use before 1 Mar 2026";
    assert_standing(&all[0], [504.0, 480.0, 24.0], outlook);
}

#[test]
fn a_month_that_the_data_lacks_is_named_beside_the_budgets_that_it_lies_in() {
    let month = |month: usize| {
        let row = |day: usize| format!("{month}{day:02}|ada|2026-{month:02}-{day:02}T00:00:00|23:30:00|gres/gpu=2\n");
        "JobID|User|Start|Elapsed|AllocTRES\n".to_owned() + &(1..=31).map(row).collect::<String>()
    };
    let outlook = |from: &str| {
        let organization = format!("user,group,budget_gpu_hours,from\nada,A,,\n,A,90000,{from}\n");
        let report = analyze(&[month(3), month(5), organization]);
        rows(&report, "budgets_by_group")[0]["outlook"].as_str().unwrap().to_owned()
    };
    let (whole, later) = (outlook("2026-03-01"), outlook("2026-05-01"));
    assert!(whole.ends_with("more may have been used, as the data is incomplete for 1–30 Apr 2026"), "{whole}");
    assert!(!later.contains("incomplete"), "{later}");
}

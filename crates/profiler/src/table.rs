//! The table of calls, for the terminal and the page.

use crate::summary::{Summary, Total};

const MOST_LINES: usize = 10;
pub const HEADINGS: [&str; 7] = ["Call", "Calls", "Data", "% of run", "Mean s", "Most s", "on rank"];

pub fn cells(summary: &Summary, Total { name, sum, time_by_rank }: &Total) -> [String; 7] {
    let (rank, most) = time_by_rank.iter().enumerate().max_by_key(|&(_, time)| time).expect("some rank called it");
    [
        (*name).into(),
        sum.count.to_string(),
        if sum.sizes.is_empty() { "-".into() } else { amount(sum.bytes) },
        format!("{:.1}", 100.0 * sum.time as f64 / summary.wall() as f64),
        format!("{:.4}", sum.time as f64 / 1e9 / summary.ranks.len() as f64),
        format!("{:.4}", *most as f64 / 1e9),
        rank.to_string(),
    ]
}

fn amount(bytes: u64) -> String {
    match bytes.max(1).ilog2() / 10 {
        0 => format!("{bytes} B"),
        power => format!("{:.1} {}iB", bytes as f64 / 1024f64.powi(power as i32), b" KMGTPE"[power as usize] as char),
    }
}

pub fn render(summary: &Summary) -> String {
    let calls = summary.calls();
    let mut rows = vec![HEADINGS.map(String::from)];
    rows.extend(calls.iter().take(MOST_LINES).map(|total| cells(summary, total)));
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let [time, slowest] = summary.verdict();
    let mut text = format!("\nMPI profile: {time}\n");
    for row in &rows {
        text += &format!("  {:<1$}", row[0], width(0));
        text.extend((1..row.len()).map(|column| format!("  {:>1$}", row[column], width(column))));
        text += "\n";
    }
    if calls.len() > MOST_LINES {
        text += &format!("  and {} more on the page\n", calls.len() - MOST_LINES);
    }
    text + &slowest
}

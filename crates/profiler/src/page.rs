//! The HTML page: a fixed document and script, with the figures in it as JSON.

use serde_json::json;

use crate::summary::Summary;
use crate::table;

/// So many calls have a colour of their own in the chart by rank.
const CHARTED: usize = 7;

pub fn render(summary: &Summary) -> String {
    let calls = summary.calls();
    let (charted, rest) = calls.split_at(CHARTED.min(calls.len()));
    let mut series: Vec<_> = charted.iter().map(|total| (total.name, total.time_by_rank.clone())).collect();
    if !rest.is_empty() {
        let sum = |rank| rest.iter().filter_map(|total| total.time_by_rank.get(rank)).sum();
        series.push(("Other calls", (0..summary.ranks.len()).map(sum).collect()));
    }
    let sized = calls.iter().filter(|total| !total.sum.sizes.is_empty());
    let data = json!({
        "command": summary.command,
        "verdict": summary.verdict(),
        "headings": table::HEADINGS,
        "calls": calls.iter().map(|total| table::cells(summary, total)).collect::<Vec<_>>(),
        "ranks": summary.ranks,
        "series": series,
        "sizes": sized.map(|total| (total.name, &total.sum.sizes)).collect::<Vec<_>>(),
        "ranksPerRow": summary.ranks_per_row,
        "bytes": summary.matrix.iter().map(|flow| flow.bytes).collect::<Vec<_>>(),
        "messages": summary.matrix.iter().map(|flow| flow.messages).collect::<Vec<_>>(),
    });
    // Without a "<", no name can end the element that holds the data. The script sets only text.
    let data = data.to_string().replace('<', "\\u003c");
    include_str!("page.html").replacen("@SCRIPT@", include_str!("page.js"), 1).replacen("@DATA@", &data, 1)
}

#[cfg(test)]
mod tests {
    use crate::recorder::{Call, Flow, Record};
    use crate::summary::Summary;

    #[test]
    fn a_large_job_with_traffic_between_all_rows_has_a_small_page() {
        let mut summary = Summary::new("large".into(), 4096);
        for rank in 0..4096 {
            let call = |index| (index, Call { count: 1 << 20, time: 1 << 36, bytes: 1 << 30, sizes: vec![9; 30] });
            let flow = |row: u32| ((row * 16 + rank % 16, false), Flow { messages: 1 << 20, bytes: 1 << 30 });
            let (calls, traffic) = ((0..50).map(call).collect(), (0..256).map(flow).collect());
            summary.add(Record { host: format!("node{rank}"), wall: 1 << 42, calls, traffic, ..Record::default() });
        }
        assert_eq!(summary.matrix.len(), 256 * 256);
        assert!(summary.matrix.iter().all(|flow| flow.bytes == 16 << 30));
        assert!(super::render(&summary).len() < 2_500_000);
    }
}

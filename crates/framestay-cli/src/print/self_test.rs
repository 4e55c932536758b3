//! The results of `devices --test`, for pasting into a report.

use super::{Table, line};
use crate::test_results::{Outcome, Results, Row, Verdict};

pub fn self_test(results: &Results) -> String {
    let mut table = Table::default();
    table.row([&"Part", &"Name", &"Test", &"Result", &"Time", &"Detail"]);
    for Row { role, name, case, verdict: Verdict { outcome, detail }, seconds } in &results.tests {
        let outcome = match outcome {
            Outcome::Passed => "ok",
            Outcome::Refused => "not offered",
            Outcome::Failed => "FAILED",
            Outcome::Hung => "HUNG",
            Outcome::Crashed => "CRASHED",
        };
        table.row([role, name, case, &outcome, &format_args!("{seconds:.1} s"), detail]);
    }
    let head: String = results.machine.iter().map(|text| line(text) + "\n").collect();
    format!("{head}\n{}", table.text(""))
}

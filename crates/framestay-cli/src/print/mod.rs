//! Answers as text for people.

mod batch;
mod devices;
mod job;
mod plugins;
mod presets;
mod probe;
mod self_test;
mod terminal;

pub use batch::{batch, batch_file};
pub use devices::devices;
pub use job::{animation, download, dry_run, plan, preview, recovery, report, stills};
pub use plugins::plugins;
pub use presets::presets;
pub use probe::probe;
pub use self_test::self_test;
pub use terminal::{Log, is_printable, json, line, message, name, to_stderr};

use indicatif::DecimalBytes;

/// A line to follow an error's message, if its job can go on.
pub fn kept_work(error: &framestay::Error) -> String {
    error.kept_work().map_or_else(String::new, |folder| {
        let folder = name(folder);
        format!("\nfinished segments are kept in {folder}; the same command goes on from there")
    })
}

/// Seconds as `1:05` or `2:01:05`.
pub fn clock(seconds: f64) -> String {
    let seconds = seconds.round() as u64;
    match seconds / 3600 {
        0 => format!("{}:{:02}", seconds / 60, seconds % 60),
        hours => format!("{hours}:{:02}:{:02}", seconds / 60 % 60, seconds % 60),
    }
}

/// The sizes before and after, as in `1.20 GB -> 85.00 MB`. `None` if nothing was written.
fn sizes(input: Option<u64>, output: Option<u64>) -> Option<String> {
    let after = DecimalBytes(output?);
    Some(match input {
        Some(before) => format!("{} -> {after}", DecimalBytes(before)),
        None => after.to_string(),
    })
}

/// Lines of cells, with each column but a line's last padded to its widest.
#[derive(Default)]
struct Table(Vec<Vec<String>>);

impl Table {
    fn row<const N: usize>(&mut self, cells: [&dyn std::fmt::Display; N]) {
        self.0.push(cells.iter().map(|cell| line(&cell.to_string())).collect());
    }

    fn text(&self, indent: &str) -> String {
        let width = |column: usize| {
            let padded = self.0.iter().filter(|row| column + 1 < row.len());
            padded.map(|row| row[column].chars().count()).max().unwrap_or(0)
        };
        let line = |row: &Vec<String>| {
            let cells: Vec<_> = row
                .iter()
                .enumerate()
                .map(|(column, cell)| format!("{cell:0$}", width(column)))
                .collect();
            format!("{indent}{}\n", cells.join("  ").trim_end())
        };
        self.0.iter().map(line).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clocks_show_hours_only_when_there_are_any() {
        assert_eq!([0.4, 65.0, 7265.0].map(clock), ["0:00", "1:05", "2:01:05"]);
    }

    #[test]
    fn columns_line_up_and_control_characters_stay_text() {
        let mut table = Table::default();
        table.row([&"a", &"\x1b[2J"]);
        table.row([&"long", &1]);
        assert_eq!(table.text(" "), " a     \u{fffd}[2J\n long  1\n");
    }
}

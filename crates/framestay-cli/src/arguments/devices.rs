//! The arguments of `devices`.

use clap::{Args, Subcommand};
use framestay::parse_time;
use std::time::Duration;

#[derive(Args)]
pub struct Devices {
    /// Print JSON
    #[arg(long)]
    pub json: bool,

    /// Pass a few frames through each decoder, bridge, kernel and encoder, or through the named ones
    #[arg(long, value_name = "NAME", num_args = 0..)]
    pub test: Option<Vec<String>>,

    /// How long one test may take before it counts as hung
    #[arg(long, value_name = "SECONDS", value_parser = parse_time, default_value = "120", requires = "test")]
    pub timeout: Duration,
}

#[derive(Subcommand)]
pub enum SelfTest {
    /// Print the machine's round trips, as JSON
    List {
        /// Start no driver
        #[arg(long)]
        without_drivers: bool,
    },
    /// Make one round trip, in the current folder, and print its verdict as JSON
    Run { round_trip: String },
}

//! The options of a job, as flags of the `framestay` program and as keywords of the Python package, so that the
//! two cannot differ.
//!
//! This crate serves those two, which are the stable interfaces.

/// A parser for one of the library's enums, which lists its values in the help.
#[macro_export]
macro_rules! one_of {
    ($enum:ty) => {
        clap::builder::TypedValueParser::try_map(
            clap::builder::PossibleValuesParser::new(<$enum>::ALL.iter().map(|value| value.name())),
            |name| name.parse::<$enum>(),
        )
    };
}

mod defaults;
mod groups;
mod models;
mod rendering;

pub use defaults::Defaults;
pub use groups::{Options, Processing};
pub use rendering::Rendering;

/// A mistake in the options or in the settings file that the parser cannot see.
#[derive(Debug)]
pub struct WrongUsage(pub String);

impl std::fmt::Display for WrongUsage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

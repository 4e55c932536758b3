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

mod catalogue;
mod conversion;
mod defaults;
mod encoding;
mod frame_rate;
mod keywords;
mod models;
mod moment;
mod or_plugin;
mod preferences;
mod processing;
mod rendering;
mod rewording;
mod spherical;
mod spread;
mod theme;
mod tracks;

pub use catalogue::{OptionInfo, Takes, catalogue};
pub use conversion::Options;
pub use defaults::Defaults;
pub use frame_rate::ConstantRate;
pub use keywords::{Keyword, KeywordError, OwnPreset, keywords_of, parse_keywords};
pub use preferences::Preferences;
pub use processing::Processing;
pub use rendering::Rendering;
pub use rewording::with_keywords;
pub use spherical::ViewSource;
pub use theme::Theme;

/// Gives a setting the value of its option, if that is given.
fn set<T>(setting: &mut T, given: Option<impl Into<T>>) {
    if let Some(value) = given {
        *setting = value.into();
    }
}

/// Gives a setting a value from the settings file, unless a preset has chosen one.
fn fill<T: Default + PartialEq>(setting: &mut T, default: Option<impl Into<T>>) {
    if *setting == T::default() {
        set(setting, default);
    }
}

/// A mistake in the options or in the settings file that the parser cannot see.
#[derive(Debug)]
pub struct WrongUsage(pub String);

impl std::fmt::Display for WrongUsage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

//! An option whose value is one of a list, or else a plug-in's name.

use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Arg, Command, Error};
use std::ffi::OsStr;
use std::str::FromStr;

/// Help, completions and the message for a wrong value stay those of the list.
#[derive(Clone)]
pub struct OrPlugin<List>(pub List);

impl<List: TypedValueParser<Value: FromStr>> TypedValueParser for OrPlugin<List> {
    type Value = List::Value;

    fn parse_ref(
        &self,
        command: &Command,
        option: Option<&Arg>,
        text: &OsStr,
    ) -> Result<Self::Value, Error> {
        let parsed = text.to_str().and_then(|text| text.parse().ok());
        parsed.map_or_else(|| self.0.parse_ref(command, option, text), Ok)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        self.0.possible_values()
    }
}

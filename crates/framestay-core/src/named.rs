//! Enums whose variants have one name, used alike on the command line, in messages and in JSON.

/// Text that is not a value of the type it was read as.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("'{text}' is not valid: expected {expected}")]
pub struct ParseError {
    text: String,
    expected: String,
}

impl ParseError {
    #[doc(hidden)]
    pub fn new(text: &str, expected: impl Into<String>) -> Self {
        Self { text: text.to_owned(), expected: expected.into() }
    }
}

/// Declares an enum with `ALL`, `name`, `Display`, `FromStr`, `Serialize` and `Deserialize`.
///
/// A last variant after `..` holds any other name. It is not among `ALL`, and only a plug-in's name parses to it.
#[macro_export]
macro_rules! named {
    (
        $(#[$attribute:meta])*
        pub enum $enum:ident {
            $($(#[$detail:meta])* $variant:ident = $name:literal,)+
            $(.. $(#[$other_detail:meta])* $other:ident,)?
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $enum {
            $($(#[$detail])* $variant,)+
            $($(#[$other_detail])* $other(&'static str),)?
        }

        impl $enum {
            /// Every value.
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];

            /// The name used on the command line and in reports.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                    $(Self::$other(name) => name,)?
                }
            }
        }

        impl std::fmt::Display for $enum {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.name())
            }
        }

        impl std::str::FromStr for $enum {
            type Err = $crate::ParseError;

            fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
                let found = Self::ALL.iter().find(|value| value.name().eq_ignore_ascii_case(text));
                let found = found.copied()
                    $(.or_else(|| $crate::plugin_name::parse_plugin_name(text).map(Self::$other)))?;
                found.ok_or_else(|| {
                    $crate::ParseError::new(text, format!("one of {}", [$($name),+].join(", ")))
                })
            }
        }

        impl $crate::serde::Serialize for $enum {
            fn serialize<S>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error>
            where
                S: $crate::serde::Serializer,
            {
                serializer.serialize_str(self.name())
            }
        }

        impl<'de> $crate::serde::Deserialize<'de> for $enum {
            fn deserialize<D>(deserializer: D) -> std::result::Result<Self, D::Error>
            where
                D: $crate::serde::Deserializer<'de>,
            {
                let name = <String as $crate::serde::Deserialize>::deserialize(deserializer)?;
                name.parse().map_err($crate::serde::de::Error::custom)
            }
        }
    };
}

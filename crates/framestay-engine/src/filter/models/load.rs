//! Reading a job's models, once for all its lanes and files.

use crate::runtime::{Error, ErrorKind, Result, Warning};
use framestay_core::models as choice;
use framestay_core::models::{ModelInput, ModelSource};
use framestay_core::plan::Chain;
use framestay_core::settings::{ColorTarget, Settings};
use framestay_nn as nn;
use std::sync::Arc;

/// What stands for the built-in repair model in a journal, whichever weights a release has. A stopped job then goes on
/// after an upgrade.
const REPAIR_CHECKSUM: u32 = 0x7d4b_94d2;

#[derive(Clone)]
pub struct Loaded {
    /// The model's name in messages and the report.
    pub name: String,
    pub model: Arc<nn::Model>,
    choice: choice::Model,
}

#[derive(Clone, Default)]
pub struct Models {
    /// Those that make a picture of a picture, in the order in which pictures go through them.
    pub(super) pictures: Vec<Loaded>,
    pub(super) interpolator: Option<Loaded>,
    pub(super) mask: Option<Loaded>,
}

impl Loaded {
    fn open(
        choice: &choice::Model,
        read: impl FnOnce(&choice::Model) -> nn::Result<nn::Model>,
    ) -> Result<Self> {
        let (name, place) = match &choice.source {
            ModelSource::File(path) => {
                (path.file_name().unwrap_or_default().to_string_lossy().into_owned(), Some(path))
            }
            ModelSource::Repair => ("repair".into(), None),
            _ => ("upscale".into(), None),
        };
        let model = read(choice).map_err(|error| {
            let (kind, verb) = match error {
                nn::Error::Unreadable(_) => (ErrorKind::Input, "read"),
                nn::Error::Unsuitable(_) => (ErrorKind::Input, "use"),
                _ => (ErrorKind::Unavailable, "run"),
            };
            let place = place.map_or(name.clone(), |path| path.display().to_string());
            Error::new(kind, format_args!("cannot {verb} the model {place}: {error}"))
        })?;
        Ok(Self { name, model: Arc::new(model), choice: choice.clone() })
    }

    /// The model's step in the report, as in `model upscale 2x`.
    fn step(&self) -> String {
        let scale =
            Some(self.model.scale).filter(|&scale| scale > 1).map(|scale| format!(" {scale}x"));
        format!(
            "model {}{}{}",
            self.name,
            scale.unwrap_or_default(),
            if self.model.makes_hdr { " to pq" } else { "" }
        )
    }
}

/// Reads a model for `--model`. One that is for another option is refused with that option's name.
fn open_for_pictures(choice: &choice::Model, may_make_hdr: bool) -> nn::Result<nn::Model> {
    nn::Model::open(choice, may_make_hdr).map_err(|error| match error {
        nn::Error::Unreadable(_) => error,
        _ if nn::Model::open_interpolator(choice).is_ok() => nn::Error::Unsuitable(
            "it makes a frame between two; give it to --interpolation-model".into(),
        ),
        _ if nn::Model::open_mask(choice).is_ok() => {
            nn::Error::Unsuitable("it makes masks; give it to --mask".into())
        }
        _ => error,
    })
}

impl Models {
    pub fn open(settings: &Settings) -> Result<Self> {
        let mut may_make_hdr = matches!(settings.color, ColorTarget::Hdr10 | ColorTarget::Hlg);
        let mut models = Self::default();
        for choice in &settings.models {
            let loaded = Loaded::open(choice, |choice| open_for_pictures(choice, may_make_hdr))?;
            if let Some(first) = models.hdr_maker()
                && loaded.model.makes_hdr
            {
                let message =
                    format!("both {first} and {} make HDR of SDR; leave one out", loaded.name);
                return Err(Error::new(ErrorKind::Usage, message));
            }
            may_make_hdr &= !loaded.model.makes_hdr;
            models.pictures.push(loaded);
        }
        if let Some(path) = &settings.interpolation_model {
            models.interpolator =
                Some(Loaded::open(&choice::Model::file(path), nn::Model::open_interpolator)?);
        }
        if let Some(choice) = &settings.mask {
            models.mask = Some(Loaded::open(choice, nn::Model::open_mask)?);
        }
        Ok(models)
    }

    fn all(&self) -> impl Iterator<Item = &Loaded> {
        self.pictures.iter().chain(&self.interpolator).chain(&self.mask)
    }

    pub fn is_empty(&self) -> bool {
        self.all().next().is_none()
    }

    pub fn steps(&self) -> Vec<String> {
        self.pictures.iter().map(Loaded::step).collect()
    }

    /// What has been guessed of them, and may be wrong.
    pub fn doubts(&self) -> impl Iterator<Item = Warning> {
        self.all().filter_map(|Loaded { name, model, .. }| {
            Some(Warning::Advice(format!("the model {name} {}", model.doubt.as_ref()?)))
        })
    }

    fn hdr_maker(&self) -> Option<String> {
        self.pictures.iter().find(|loaded| loaded.model.makes_hdr).map(|loaded| loaded.name.clone())
    }

    /// What the planner needs to know, if there are any.
    pub fn chain(&self) -> Option<Chain> {
        let beyond = |Loaded { name, model, .. }: &Loaded| {
            Some(format!("{name}: {}", model.beyond_executor()?))
        };
        (!self.is_empty()).then(|| Chain {
            makes_pictures: !self.pictures.is_empty(),
            scale: self
                .pictures
                .iter()
                .fold(1, |scale, loaded| scale.saturating_mul(loaded.model.scale)),
            takes_only_luma: self
                .pictures
                .iter()
                .all(|loaded| loaded.model.input == ModelInput::Luma),
            hdr_maker: self.hdr_maker(),
            beyond_executor: self.all().find_map(beyond),
        })
    }

    /// What makes them the same models in a later run, by their options' names: their content and their meaning, not
    /// their files' names. Resume journals hold these, so their form never changes.
    pub fn keys(&self) -> impl Iterator<Item = (&'static str, String)> {
        let key = |Loaded { model, choice, .. }: &Loaded| {
            let checksum = if choice.source == ModelSource::Repair {
                REPAIR_CHECKSUM
            } else {
                model.checksum()
            };
            let output = if model.makes_hdr { "hdr10" } else { "same" };
            format!("{checksum:08x} {} {} {output}", model.input, choice.range)
        };
        let by_option = [
            ("model", &self.pictures[..]),
            ("interpolation-model", self.interpolator.as_slice()),
            ("mask", self.mask.as_slice()),
        ];
        let named = by_option.into_iter().filter(|(_, models)| !models.is_empty());
        named.map(move |(name, models)| (name, Vec::from_iter(models.iter().map(key)).join(", ")))
    }
}

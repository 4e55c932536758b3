//! The options that choose a job's AI models.

use crate::WrongUsage;
use anyhow::{Result, anyhow};
use clap::builder::{OsStringValueParser, PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args};
use framestay::{AiDevice, Background, Model, ModelInput, ModelOutput, ModelRange, Settings};
use std::path::PathBuf;

const HEADING: &str = "AI models";

#[derive(Args)]
#[command(group = ArgGroup::new("any_model").multiple(true))]
pub struct Models {
    /// Take away compression damage and noise, with a built-in model
    #[arg(long, group = "any_model", help_heading = HEADING)]
    repair: bool,

    /// Enlarge with a built-in model, after any others
    #[arg(
        long,
        value_name = "FACTOR",
        value_parser = PossibleValuesParser::new(["2", "4"])
            .map(|factor| if factor == "2" { Model::UPSCALE_2 } else { Model::UPSCALE_4 }),
        group = "any_model",
        help_heading = HEADING
    )]
    upscale: Option<Model>,

    /// Run an ONNX model or an upscaler's .pth or .safetensors, after --repair; repeat it for several, in order
    #[arg(long, value_name = "FILE", group = "any_model", help_heading = HEADING)]
    model: Vec<PathBuf>,

    /// What its channels are; once for all files, or once for each [default: luma for one, rgb for three]
    #[arg(long, value_name = "KIND", value_parser = one_of!(ModelInput), value_delimiter = ',', requires = "model", help_heading = HEADING)]
    model_input: Vec<ModelInput>,

    /// Its numbers for black and white: 0 to 1, 0 to 255 or -1 to 1; likewise [default: unit]
    #[arg(long, value_name = "RANGE", value_parser = one_of!(ModelRange), value_delimiter = ',', requires = "model", help_heading = HEADING)]
    model_range: Vec<ModelRange>,

    /// Whether it makes HDR10 of SDR; likewise [default: found by trying it]
    #[arg(long, value_name = "COLOR", value_parser = one_of!(ModelOutput), value_delimiter = ',', requires = "model", help_heading = HEADING)]
    model_output: Vec<ModelOutput>,

    /// Keep the subject that this ONNX model finds, and make the rest transparent
    #[arg(long, value_name = "MODEL", group = "any_model", help_heading = HEADING)]
    mask: Option<PathBuf>,

    /// The numbers that it takes for black and white [default: unit]
    #[arg(long, value_name = "RANGE", value_parser = one_of!(ModelRange), requires = "mask", help_heading = HEADING)]
    mask_range: Option<ModelRange>,

    /// Put this behind the subject instead: blur, a colour like green or #00b140, a picture or a video
    #[arg(
        long,
        value_name = "blur|COLOR|FILE",
        value_parser = OsStringValueParser::new().try_map(|word| Background::parse(&word)),
        help_heading = HEADING
    )]
    background: Option<Background>,

    /// Where models run; 'gpu' takes a software adapter too [default: auto]
    #[arg(long, value_name = "DEVICE", value_parser = one_of!(AiDevice), help_heading = HEADING)]
    ai_device: Option<AiDevice>,

    /// Cut frames into tiles of this side for the models [default: only where memory is short]
    #[arg(long, value_name = "PIXELS", requires = "any_model", help_heading = HEADING)]
    tile: Option<u32>,
}

impl Models {
    /// Every file that it names.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.model
            .iter()
            .chain(&self.mask)
            .chain(self.background.as_ref().and_then(Background::path))
    }

    /// What an option that was given these times says of the file at `index`.
    fn for_file<T: Copy + Default>(&self, index: usize, option: &str, given: &[T]) -> Result<T> {
        match given {
            [] => Ok(T::default()),
            [for_all] => Ok(*for_all),
            _ if given.len() == self.model.len() => Ok(given[index]),
            _ => {
                Err(anyhow!(WrongUsage(format!("give --{option} once, or once for each --model"))))
            }
        }
    }

    pub fn apply(&self, settings: &mut Settings) -> Result<()> {
        settings.models.extend(self.repair.then_some(Model::REPAIR));
        for (index, path) in self.model.iter().enumerate() {
            let mut model = Model::file(path);
            model.input = self.for_file(index, "model-input", &self.model_input)?;
            model.range = self.for_file(index, "model-range", &self.model_range)?;
            model.output = self.for_file(index, "model-output", &self.model_output)?;
            settings.models.push(model);
        }
        settings.models.extend(self.upscale.clone());
        if let Some(path) = &self.mask {
            settings.mask.insert(Model::file(path)).range = self.mask_range.unwrap_or_default();
        }
        crate::set(&mut settings.background, self.background.clone());
        crate::set(&mut settings.ai_device, self.ai_device);
        crate::set(&mut settings.tile, self.tile);
        Ok(())
    }
}

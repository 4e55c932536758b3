//! The options for spherical and stereo video.

use crate::set;
use anyhow::{Context, Result, bail};
use clap::Args;
use framestay::{CameraMove, ParseError, ProjectionChoice, Settings, StereoChoice, View};
use std::fs;
use std::path::PathBuf;
use std::str::FromStr;

const HEADING: &str = "Spherical video";

#[derive(Args)]
pub struct Spherical {
    /// Make flat video of a view, in degrees to the right, up and across; or move through a file of timed views
    #[arg(long, value_name = "YAW,PITCH,FOV|FILE", allow_hyphen_values = true, help_heading = HEADING)]
    view: Option<ViewSource>,

    /// What the input is, if its tags do not say; the output is tagged so
    #[arg(long, value_parser = one_of!(ProjectionChoice), help_heading = HEADING)]
    projection: Option<ProjectionChoice>,

    /// How the input holds its eyes, if its tags do not say; MV-HEVC is decoded into this layout
    #[arg(long, value_name = "LAYOUT", value_parser = one_of!(StereoChoice), help_heading = HEADING)]
    stereo: Option<StereoChoice>,
}

/// A view, or the name of a file of timed views.
#[derive(Clone)]
pub enum ViewSource {
    /// A view that stays.
    Fixed(View),
    /// A file of timed views.
    File(PathBuf),
}

impl FromStr for ViewSource {
    type Err = ParseError;

    /// Text of nothing but numbers is meant as a view, even if it is no valid one.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let is_numbers =
            text.chars().all(|letter| letter.is_ascii_digit() || "+-., ".contains(letter));
        match text.parse() {
            Err(_) if !is_numbers => Ok(Self::File(text.into())),
            view => view.map(Self::Fixed),
        }
    }
}

impl Spherical {
    pub fn apply(&self, settings: &mut Settings) -> Result<()> {
        set(&mut settings.view, self.view.as_ref().map(ViewSource::read).transpose()?);
        set(&mut settings.projection, self.projection);
        set(&mut settings.stereo, self.stereo);
        Ok(())
    }

    /// The file of timed views, if one is named.
    pub fn file(&self) -> Option<&PathBuf> {
        match &self.view {
            Some(ViewSource::File(path)) => Some(path),
            _ => None,
        }
    }
}

impl ViewSource {
    /// The camera that the view or the file describes.
    pub fn read(&self) -> Result<CameraMove> {
        match self {
            Self::Fixed(view) => Ok((*view).into()),
            Self::File(path) if !path.exists() => {
                bail!(
                    "--view takes degrees like -30,10,90 or a file of timed views, and there is no file {}",
                    path.display()
                )
            }
            Self::File(path) => {
                let read = || anyhow::Ok(CameraMove::from_text(&fs::read(path)?)?);
                read().with_context(|| format!("cannot read the timed views {}", path.display()))
            }
        }
    }
}

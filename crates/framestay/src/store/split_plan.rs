//! The plan of a job that is split: all that another machine needs, beside the journal, to make any segment of it.

use super::{Receipt, Workspace, format};
use crate::{Error, ErrorKind, ModelSource, Result, Settings, SubtitleSource};
use framestay_core::background::Background;
use framestay_engine::runtime::name_of;
use serde::{Deserialize, Serialize};
use std::path::{self, Path, PathBuf};
use std::{fs, io};

#[derive(Debug, Serialize, Deserialize)]
pub struct SplitPlan {
    version: u32,
    /// This path, and those in the settings, are absolute.
    pub input: PathBuf,
    pub overwrite: bool,
    pub settings: Settings,
}

impl SplitPlan {
    pub fn new(input: &Path, overwrite: bool, settings: &Settings) -> Result<Self> {
        let mut input = input.to_owned();
        let mut settings = settings.clone();
        let models =
            settings.models.iter_mut().chain(&mut settings.mask).filter_map(
                |model| match &mut model.source {
                    ModelSource::File(path) => Some(path),
                    _ => None,
                },
            );
        let subtitles = match &mut settings.burn_subtitles {
            Some(SubtitleSource::File(path)) => Some(path),
            _ => None,
        };

        let background = match &mut settings.background {
            Some(Background::File(path)) => Some(path),
            _ => None,
        };

        let others = settings.subtitle_files.iter_mut().chain(&mut settings.watermark);
        let others = others.chain(&mut settings.interpolation_model).chain(background);
        for path in models.chain(subtitles).chain(others).chain([&mut input]) {
            *path = path::absolute(&path).map_err(|error| Error::input(path, error))?;
            if path.to_str().is_none() {
                return Err(Error::input(path, "a job that is split needs names in UTF-8"));
            }
        }
        Ok(Self { version: format::VERSION, input, overwrite, settings })
    }

    /// Where there is none, or its job is over, the error is that of its [`absence`](Self::absence).
    pub fn read(workspace: &Workspace) -> Result<Self> {
        if workspace.is_given_up() {
            return Err(Self::absence(workspace));
        }
        let bytes = match fs::read(workspace.split_plan()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(Self::absence(workspace));
            }
            bytes => bytes.map_err(|error| Error::input(&workspace.split_plan(), error))?,
        };
        super::check_version(&bytes, workspace)?;
        serde_json::from_slice(&bytes).map_err(|error| {
            Error::input(
                &workspace.split_plan(),
                format_args!("it is damaged ({error}); split the job again"),
            )
        })
    }

    /// It is of the kind `OutputExists` only if a receipt shows that the output is the job's.
    pub fn absence(workspace: &Workspace) -> Error {
        let name = name_of(&workspace.name);
        if Receipt::read(&workspace.name).is_ok_and(|receipt| receipt.is_joined) {
            return Error::new(ErrorKind::OutputExists, format_args!("{name} is joined already"));
        }
        let remark = if workspace.name.exists() {
            ", and the file of that name is not a joined job's"
        } else {
            ""
        };
        Error::new(ErrorKind::Usage, format_args!("no job has been split for {name}{remark}"))
    }

    pub fn write(&self, workspace: &Workspace) -> Result<()> {
        let json = serde_json::to_vec(self).map_err(|error| workspace.error(error))?;
        workspace.write_durably(&workspace.split_plan(), &json)
    }
}

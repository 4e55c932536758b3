//! Where an output is written until it is whole.

use super::Export;
use crate::destination::{Companions, files_in};
use crate::store::{Flusher, Workspace};
use crate::{Error, Result};
use framestay_av::STANDARD_STREAM;
use framestay_engine::sink::{OutputFile, Playlists, write_manifest};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct OutputPlace {
    pub file: OutputFile,
    /// Absent for standard output.
    workspace: Option<Arc<Workspace>>,
}

impl Export<'_> {
    /// `None` for a job that discards its frames.
    pub(super) fn output_place(&self) -> Result<Option<OutputPlace>> {
        let Some(container) = self.job.request().sink.container() else { return Ok(None) };
        let Some(workspace) = self.workspace else {
            let file = OutputFile::new(
                Path::new(STANDARD_STREAM),
                Path::new("standard output"),
                container,
            );
            return Ok(Some(OutputPlace { file, workspace: None }));
        };

        let has_companions = container.is_adaptive() || container.is_sequence();
        let path = if has_companions { workspace.parts()? } else { workspace.partial() };
        let mut file = OutputFile::new(&path, &workspace.name, container);
        if container.is_adaptive() {
            file.segments =
                self.job.request().keyframe_interval().map(|length| (length, Playlists::default()));
        }
        Ok(Some(OutputPlace { file, workspace: Some(Arc::clone(workspace)) }))
    }
}

impl OutputPlace {
    /// What sends the output to the disk meanwhile, if it is one file.
    pub fn flusher(&self) -> Option<Flusher> {
        self.workspace.as_ref()?;
        File::options().write(true).open(&self.file.path).and_then(Flusher::start).ok()
    }

    /// The finished files under their temporary names, the one that has the output's own first.
    pub fn finish(self) -> Result<Vec<PathBuf>> {
        let OutputFile { path, name, container, segments, .. } = self.file;
        let Some(workspace) = self.workspace else { return Ok(Vec::new()) };
        let first = match (Companions::of(&name), segments) {
            (Some(Companions::MediaSegments(folder)), Some((_, playlists))) => {
                let manifest = workspace.partial();
                write_manifest(
                    container,
                    &playlists,
                    &manifest,
                    &path,
                    folder.file_name().unwrap_or_default(),
                )
                .map_err(|error| Error::output(&name, error))?;
                manifest
            }
            (Some(_), _) => path.join(name.file_name().unwrap_or_default()),
            (None, _) => return Ok(vec![path]),
        };
        let others = files_in(&path).into_iter().filter(|file| *file != first);
        Ok([first.clone()].into_iter().chain(others).collect())
    }
}

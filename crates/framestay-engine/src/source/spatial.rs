//! Settling how a video lies around its viewer: by its tags, by the user's word, and by the two layers of MV-HEVC.

use super::{VideoInput, find_video};
use crate::demux::Reader;
use crate::runtime::{CancelToken, Error, Result};
use framestay_av::DECODES_SECOND_EYE;
use framestay_core::settings::Settings;
use framestay_core::spatial::{Stereo, StereoChoice};
use std::path::Path;
use std::sync::Arc;

impl VideoInput {
    /// Opens a file's video as it lies around the viewer of a job with these `settings`, by its first frame alone.
    pub fn laid_out(
        path: &Path,
        settings: &Settings,
        cancel: &CancelToken,
    ) -> Result<(Reader, Self)> {
        let (mut reader, video) = find_video(path, settings.video_track, cancel)?;
        let mut video = video.with_layers_joined(&mut reader, settings, cancel)?;
        video.lay_out(&reader, settings)?;
        Ok((reader, video))
    }

    /// The video with both eyes in each frame, if it is MV-HEVC and the `settings` want them. `reader` is at its start.
    pub(super) fn with_layers_joined(
        self,
        reader: &mut Reader,
        settings: &Settings,
        cancel: &CancelToken,
    ) -> Result<Self> {
        let Some(layout) = self.layout_of_layers(settings)? else { return Ok(self) };
        let stream = self.stream.with_joined_layers(layout.stored(self.source.orientation));
        let mut video = Self::of(Arc::new(stream.map_err(Error::failed)?), reader, cancel)?;
        video.source.joins_layers = true;
        video.presentation.has_second_eye = false;
        video.presentation.stereo = Some(layout);
        video.overrules_stereo = true;
        Ok(video)
    }

    fn layout_of_layers(&self, settings: &Settings) -> Result<Option<Stereo>> {
        let preferred =
            (settings.prefers_both_eyes && DECODES_SECOND_EYE).then_some(StereoChoice::SideBySide);
        let layout = settings.stereo.or(preferred).and_then(|choice| choice.overrule(None));
        if layout.is_none() || !self.presentation.has_second_eye {
            return Ok(None);
        }
        if settings.keeps_pictures() {
            return Err(Error::usage(
                "--stereo puts the two layers of MV-HEVC into one picture, so it cannot go with --preserve or --codec copy",
            ));
        }
        if !DECODES_SECOND_EYE {
            return Err(Error::usage(
                "the second eye of MV-HEVC needs FFmpeg 7.1 or later, which the downloads contain; leave out --stereo to get one eye",
            ));
        }
        Ok(layout)
    }

    /// Takes the user's word for the projection and the stereo layout, and finds the panes and the sphere that follow.
    pub(super) fn lay_out(&mut self, reader: &Reader, settings: &Settings) -> Result<()> {
        let tags = &mut self.presentation;
        if let Some(choice) = settings.projection {
            let projection = choice.overrule(tags.projection.clone());
            self.overrules_projection = projection != tags.projection;
            tags.projection = projection;
        }
        if let Some(choice) = settings.stereo {
            let stereo = choice.overrule(tags.stereo);
            self.overrules_stereo |= stereo != tags.stereo;
            tags.stereo = stereo;
        }
        if self.survey.ignores_panes {
            return Ok(());
        }
        let outcome = self.source.lay_out(tags.projection.as_ref(), tags.stereo, settings);
        outcome.map_err(|fault| reader.error(fault))
    }
}

//! A conversion that decodes no video. It is as fast as the disk, so it has no segments to go on from.

use super::{Export, Exported};
use crate::reporter::{Observer, ProgressReporter};
use crate::{Container, Error, ErrorKind, Result, Route, Segments, VideoFormat};
use framestay_engine::pipeline::Remux;

impl Export<'_> {
    pub(super) fn remux(&self, container: Container, observer: &mut Observer) -> Result<Exported> {
        let settings = self.job.request().settings;
        let remux = Remux::open(self.input, settings, container, self.stats, &self.cancel)?;
        let route = Route::of_remux(&remux);
        let format = VideoFormat::of_remux(&remux);

        let mut reporter = ProgressReporter::new(observer, self.stats, remux.length);
        self.wait_for_room(1, &mut reporter)?;
        self.workspace.map_or(Ok(()), |workspace| workspace.clear())?;
        let place = self.output_place()?.expect("a job without an output decodes its video");
        let flusher = place.flusher();
        remux.run(place.file.clone(), || {
            if let Some(flusher) = &flusher {
                flusher.nudge();
            }
            reporter.beat()
        })?;
        reporter.report();

        let done = self.stats.progress_state().done;
        if container.is_audio_only() && done.length.is_zero() {
            let message = format!(
                "{} has no audio in the range that was asked for",
                self.input.name().display()
            );
            return Err(Error::new(ErrorKind::Usage, message));
        }
        Ok(Exported {
            input: format.clone(),
            outputs: vec![format],
            frames: done.frames,
            route,
            steps: Vec::new(),
            segments: Segments {
                total: 1,
                reused: 0,
                lanes: 1,
                uncut: Some("no video is encoded"),
            },
            files: place.finish()?,
        })
    }
}

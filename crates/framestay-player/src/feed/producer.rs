//! The thread behind a feed. It opens one pipeline, and takes its pictures from each seek on.

use super::handle::{Delivered, FeedState, Picture, Seek};
use super::screen::OnScreen;
use super::{Video, Waker};
use crossbeam_channel::{Receiver, Sender, select};
use framestay::{Error, ErrorKind, Result};
use framestay_core::plan::SinkKind;
use framestay_engine::demux::{Reader, Span};
use framestay_engine::filter::{Live, Selection};
use framestay_engine::pipeline::{Backends, Builder, JobSpec, Pipeline};
use framestay_engine::runtime::Warning;
use framestay_engine::sink::PullSink;
use framestay_engine::source::FileSource;
use std::sync::Arc;
use std::time::Duration;

/// Pictures that are so far behind the clock give up, and go on from a later keyframe if there is one.
const HOPELESS: Duration = Duration::from_secs(1);

type ScreenPipeline = Pipeline<FileSource, PullSink<OnScreen>>;

pub struct Producer {
    pub video: Arc<Video>,
    pub seeks: Receiver<Seek>,
    pub results: Sender<Result<Delivered>>,
    pub wake: Waker,
    pub state: FeedState,
}

/// How a run came to its end.
enum Ending {
    /// The run ended with the file.
    Complete,
    /// Decoding has fallen behind the clock, and should go on from this time.
    Behind(Duration),
    /// Another seek has come, or the feed is gone.
    Overtaken(Option<Seek>),
}

impl Producer {
    pub fn run(self, backends: Backends, is_hdr: bool) {
        if let Err(error) = self.open(&backends, is_hdr).and_then(|pipeline| self.serve(pipeline)) {
            _ = self.results.send(Err(error));
            (self.wake)();
        }
    }

    fn open(&self, backends: &Backends, is_hdr: bool) -> Result<ScreenPipeline> {
        let video = &self.video;
        let job = JobSpec::new(&video.settings, SinkKind::Screen { is_hdr }, backends)
            .with_models(&video.models);
        let survey = backends.hardware.survey(job.drivers(true));
        let builder = Builder::new(job, survey, &self.state.stats, &self.state.closed);

        let source = FileSource::new(video.input.clone(), Reader::open(&video.input.path)?)
            .for_activity("playing");
        let pipeline = builder.open(source, vec![PullSink::new(OnScreen)])?;
        pipeline.advise(0);
        if let Some(fault) = &video.sphere_fault {
            self.state.stats.warn(Warning::Advice(format!("the video is shown flat, as {fault}")));
        }
        self.publish_route(&pipeline);
        Ok(pipeline)
    }

    fn publish_route(&self, pipeline: &ScreenPipeline) {
        let mut known = self.state.route_info.lock();
        if known.as_ref().is_none_or(|known| known.route != pipeline.plan(0).route) {
            *known = Some(pipeline.route_info(0));
        }
    }

    fn serve(&self, mut pipeline: ScreenPipeline) -> Result<()> {
        let mut next = self.seeks.recv().ok();
        while let Some(seek) = next.map(|seek| self.seeks.try_iter().last().unwrap_or(seek)) {
            next = match self.follow(&mut pipeline, &seek) {
                Err(error) if error.kind() == ErrorKind::Cancelled => self.seeks.recv().ok(),
                next => next?,
            };
        }
        Ok(())
    }

    /// Delivers all that follows from a seek, and returns the next.
    fn follow(&self, pipeline: &mut ScreenPipeline, seek: &Seek) -> Result<Option<Seek>> {
        let mut from = seek.time.min(self.end());
        loop {
            let span = Span { start: Some(from.into()), ..Span::default() };
            let live = Live::new(from..self.end(), &self.state.demand);
            pipeline.seek(&self.video.seeker, span, Selection::Live(live), &seek.cancel)?;

            match self.play(pipeline, from, seek)? {
                Ending::Overtaken(next) => return Ok(next),
                Ending::Behind(time) => from = time,
                Ending::Complete => {
                    return Ok(self.deliver(None, seek).unwrap_or_else(|| self.seeks.recv().ok()));
                }
            }
        }
    }

    /// Delivers the pictures of one run, which begins at `from`.
    fn play(&self, pipeline: &mut ScreenPipeline, from: Duration, seek: &Seek) -> Result<Ending> {
        // At a constant rate, a picture's first repeats may be over before `from`. The last counts if no other comes.
        let mut early = None;
        while let Some(frame) = pipeline.next_frame(|| seek.cancel.check())? {
            self.publish_route(pipeline);
            let shown = frame.info.span();
            let pixels = frame.gpu_pixels().map_err(Error::failed)?.clone();
            let sphere = Arc::clone(&self.video.sphere);
            let picture = Picture {
                time: shown.start,
                end: shown.end,
                format: frame.info.format,
                pixels,
                sphere,
            };
            if shown.end <= from {
                early = Some(picture);
                continue;
            }

            early = None;
            if let Some(next) = self.deliver(Some(picture), seek) {
                return Ok(Ending::Overtaken(next));
            }
            if let Some(time) = self.better_start(shown.end, seek) {
                return Ok(Ending::Behind(time));
            }
        }
        let overtaken = early.and_then(|last| self.deliver(Some(last), seek));
        Ok(overtaken.map_or(Ending::Complete, Ending::Overtaken))
    }

    /// Waits until the player has room, unless the next seek or the feed's end comes first.
    fn deliver(&self, picture: Option<Picture>, seek: &Seek) -> Option<Option<Seek>> {
        select! {
            recv(self.seeks) -> next => Some(next.ok()),
            send(self.results, Ok(Delivered { generation: seek.generation, picture })) -> sent => {
                (self.wake)();
                sent.is_err().then_some(None)
            }
        }
    }

    /// The time to go on from, if decoding has fallen a whole keyframe behind the clock.
    fn better_start(&self, reached: Duration, seek: &Seek) -> Option<Duration> {
        let clock = self.state.demand.lock().clock.min(self.end());
        if clock <= reached + HOPELESS {
            return None;
        }
        let index = &self.video.seeker.index;
        let keyframe = index.time_of(index.entry_by(clock, &seek.cancel)?.keyframe().time);
        let start = (keyframe + self.video.input.window.preroll).min(self.end());
        (keyframe > reached + HOPELESS / 2).then_some(start)
    }

    /// Where the trimmed range ends, if it does. The clock may run past it.
    fn end(&self) -> Duration {
        self.video.input.trim.length().unwrap_or(Duration::MAX)
    }
}

//! A player's handle on the pictures of one file.

use super::producer::Producer;
use super::screen::Surveyed;
use super::{Screen, Video, Waker};
use crate::CancelToken;
use crossbeam_channel::{Receiver, Sender, TryRecvError, bounded, unbounded};
use framestay::{Error, Fallback, PixelBytes, Result, Route};
use framestay_core::pixel::PictureFormat;
use framestay_core::sphere::Sphere;
use framestay_core::sync::Mutex;
use framestay_engine::filter::Demand;
use framestay_engine::pipeline::{Backends, RouteInfo};
use framestay_engine::runtime::JobStats;
use framestay_gpu::GpuPixels;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

/// How long a feed that is dropped waits for its thread. A process that ends while that is still letting go
/// of a GPU crashes in the driver.
const GRACE: Duration = Duration::from_secs(2);

/// A finished picture in the screen's GPU: planar 4:4:4 of ten bits. Few can be held at once.
#[derive(Clone)]
pub struct Picture {
    /// When the picture appears.
    pub time: Duration,
    /// When the next picture appears.
    pub end: Duration,
    /// Its size and colour, which may change from one to the next.
    pub format: PictureFormat,
    /// The picture's samples.
    pub pixels: GpuPixels,
    /// How the picture lies around a viewer. Flat video is on a screen ahead.
    pub sphere: Arc<Sphere>,
}

/// What a feed has made.
pub struct Delivered {
    /// The number of the seek which led to it.
    pub generation: u64,
    /// The picture, or `None` after the last.
    pub picture: Option<Picture>,
}

/// How a feed is doing.
#[derive(Clone, Debug, Default)]
pub struct Status {
    /// The way that pictures take, once that is open.
    pub route: Option<Route>,
    /// What is done to the pictures, in order.
    pub picture: Vec<String>,
    /// What has crossed between host and GPU.
    pub pixel_bytes: PixelBytes,
    /// Each step down.
    pub fallbacks: Vec<Fallback>,
    /// What the user should know.
    pub warnings: Vec<String>,
}

pub(super) struct Seek {
    pub generation: u64,
    pub time: Duration,
    /// Cancelled by the next seek.
    pub cancel: CancelToken,
}

/// What a feed shares with its thread.
#[derive(Clone, Default)]
pub(super) struct FeedState {
    pub demand: Arc<Mutex<Demand>>,
    pub stats: JobStats,
    pub route_info: Arc<Mutex<Option<RouteInfo>>>,
    pub closed: CancelToken,
}

/// Makes pictures on threads of its own, from wherever it was last sent. They end when it is dropped.
pub struct Feed {
    seeks: Sender<Seek>,
    last_seek: CancelToken,
    output: Receiver<Result<Delivered>>,
    state: FeedState,
}

impl Feed {
    /// Opens the route. HDR is tone-mapped unless the screen `is_hdr`. Nothing comes before the first seek.
    pub fn open(video: &Arc<Video>, screen: &Screen, is_hdr: bool, wake: &Waker) -> Result<Self> {
        Self::open_on(Backends::on(Arc::new(Surveyed::from(screen))), video, is_hdr, wake)
    }

    pub(crate) fn open_on(
        backends: Backends,
        video: &Arc<Video>,
        is_hdr: bool,
        wake: &Waker,
    ) -> Result<Self> {
        let (seeks, seek_queue) = unbounded();
        let (results, output) = bounded(1);
        let video = Arc::clone(video);
        let wake = Arc::clone(wake);
        let state = FeedState::default();
        let producer = Producer { video, seeks: seek_queue, results, wake, state: state.clone() };
        let thread = thread::Builder::new().name("Feed".into());
        thread.spawn(move || producer.run(backends, is_hdr)).map_err(Error::failed)?;
        Ok(Self { seeks, last_seek: CancelToken::new(), output, state })
    }

    /// Stops what it is making, and goes on from the picture that is on screen at `time`. Some of an
    /// earlier generation may still come.
    pub fn seek(&mut self, generation: u64, time: Duration) {
        let cancel = CancelToken::new();
        std::mem::replace(&mut self.last_seek, cancel.clone()).cancel();
        self.demand(Demand::default());
        _ = self.seeks.send(Seek { generation, time, cancel });
    }

    /// Lets it leave out the pictures that would come too late.
    pub fn demand(&self, demand: Demand) {
        *self.state.demand.lock() = demand;
    }

    /// What is ready. After an error there is no more.
    pub fn take(&self) -> Result<Option<Delivered>> {
        match self.output.try_recv() {
            Ok(result) => result.map(Some),
            Err(TryRecvError::Empty) => Ok(None),
            Err(TryRecvError::Disconnected) => Err(Error::failed("the pictures have stopped")),
        }
    }

    /// How it is doing.
    pub fn status(&self) -> Status {
        let diagnostics = self.state.stats.diagnostics();
        let route_info = self.state.route_info.lock();
        let (route, picture) =
            route_info.as_ref().map(|open| (Route::from(open), open.steps.clone())).unzip();
        Status {
            route,
            picture: picture.unwrap_or_default(),
            pixel_bytes: self.state.stats.traffic.totals(),
            warnings: diagnostics.messages(),
            fallbacks: diagnostics.fallbacks.iter().map(Fallback::from).collect(),
        }
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.last_seek.cancel();
        self.state.closed.cancel();
        self.seeks = unbounded().0;
        let deadline = Instant::now() + GRACE;
        while self.output.recv_deadline(deadline).is_ok() {}
    }
}

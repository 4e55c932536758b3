//! A video's frames as tensors, by number or by time.
//!
//! The [`FrameIndex`] knows every frame. For each request a [`decode_plan`] shares the frames out among [`lane`]s, which
//! each run a pipeline, and whose [`packer`]s fill the [`batches`].

mod audio;
mod batches;
mod decode_plan;
mod decoder_pool;
mod frame_list;
mod lane;
mod options;
mod packer;
mod reader_input;
mod video_source;

pub use audio::{Audio, AudioOptions};
pub use batches::Batches;
pub use options::{Fit, ReaderOptions};
pub use video_source::VideoSource;
pub(crate) use {
    decoder_pool::budget,
    frame_list::FrameList,
    lane::{DecodeRun, Lane},
    options::Framing,
    reader_input::ReaderInput,
};

use crate::report::fallbacks;
use crate::{
    CancelToken, Error, ErrorKind, Fallback, Pictures, PixelBytes, Result, Route, Size, Tensor,
    VideoFormat,
};
use audio::AudioReaders;
use decoder_pool::DecoderPool;
use framestay_core::sync::{Mutex, PerProcess};
use framestay_core::tensor::Arrangement;
use framestay_engine::demux::Reader;
use framestay_engine::pipeline::Backends;
use framestay_engine::runtime::join;
use framestay_engine::source::FrameIndex;
use framestay_interop::tensor::Unfinished;
use serde::Serialize;
use std::ops::Range;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

/// Rounding its times to a clock changes the length of a video by up to this. QuickTime's has 600 ticks a second.
const COARSEST_TIME_BASE: Duration = Duration::from_millis(2);

/// Some frames of a video.
#[derive(Debug)]
#[non_exhaustive]
pub struct Frames {
    /// Their pictures, along the first axis.
    pub tensor: Tensor,
    /// The number of each.
    pub indices: Vec<usize>,
    /// When each appears, from the start of the file.
    pub times: Vec<Duration>,
    picture: Arrangement,
}

impl Frames {
    fn new(
        filled: Unfinished,
        indices: &[usize],
        file: &ReaderInput,
        frame_list: &FrameList,
    ) -> Self {
        let picture @ Arrangement { size, data_type, .. } = file.picture;
        let axes = file.packing.shape(size);
        let block = filled.finish().expect("a filled block's parts have been dropped");
        Self {
            tensor: Tensor {
                block,
                data_type,
                shape: [indices.len()].into_iter().chain(axes).collect(),
            },
            indices: indices.to_vec(),
            times: indices.iter().map(|&frame| frame_list.time(frame)).collect(),
            picture,
        }
    }

    /// A view of them, for a writer.
    pub fn pictures(&self) -> Pictures<'_> {
        Pictures::dense(self.tensor.block.span(), self.tensor.shape[0], self.picture)
    }
}

/// How a reader reads, and what it has met so far.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ReaderReport {
    /// The version of this format.
    pub version: u32,
    /// The video that is read.
    pub input: VideoFormat,
    /// The way that the last frames took.
    #[serde(flatten)]
    pub route: Route,
    /// What is done to the pictures, in order.
    pub picture: Vec<String>,
    /// The most decoders that work at once.
    pub lanes: usize,
    /// The most bytes of tensors that are made ahead of their turn.
    pub memory: u64,
    /// Pixel bytes that have crossed between system memory and a GPU.
    pub pixel_bytes: PixelBytes,
    /// Each step down, in order.
    pub fallbacks: Vec<Fallback>,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// A video whose frames can be read in any order. Frame `i` is the same picture however it is reached.
///
/// It may be used from several threads, and after a fork unless that came after a GPU was started.
///
/// ```
#[doc = include_str!("../example_clip.md")]
/// use framestay::{DataType, Fit, ReaderOptions, VideoReader};
///
/// let mut options = ReaderOptions::default();
/// (options.size, options.fit) = (Some("224x224".parse()?), Fit::Cover);
/// options.data_type = DataType::F32;
/// let reader = VideoReader::open(&path, &options)?;
///
/// let frames = reader.get(&[20, 3, 11])?;
/// assert_eq!(frames.tensor.shape(), [3, 3, 224, 224]);
/// for batch in reader.batches(0..reader.len(), 8)? {
///     let batch = batch?;
///     println!("{:?}: {:?}", batch.times[0], batch.tensor.floats().map(|numbers| numbers[0]));
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct VideoReader {
    file: Arc<ReaderInput>,
    frame_list: Arc<FrameList>,
    /// A fork opens its own when it first reads.
    decoder_pool: PerProcess<Mutex<Option<Arc<DecoderPool>>>>,
    audio_readers: PerProcess<AudioReaders>,
}

impl VideoReader {
    /// Finds the frames, by reading through the file unless its index lists them, and opens a decoder.
    pub fn open(source: impl Into<VideoSource>, options: &ReaderOptions) -> Result<Self> {
        Self::open_with(source, options, &CancelToken::new())
    }

    /// Opens the video as [`open`](Self::open) does, unless `cancel` stops it first.
    pub fn open_with(
        source: impl Into<VideoSource>,
        options: &ReaderOptions,
        cancel: &CancelToken,
    ) -> Result<Self> {
        Self::open_on(&Backends::default(), source.into(), options, cancel)
    }

    pub(crate) fn open_on(
        backends: &Backends,
        VideoSource(location): VideoSource,
        options: &ReaderOptions,
        cancel: &CancelToken,
    ) -> Result<Self> {
        // The drivers start while the file opens, and the first decoder while its frames are counted.
        let (file, frame_index, decoder_pool) = thread::scope(|threads| {
            let survey = threads.spawn(|| options.survey(backends));
            let (file, mut reader) = ReaderInput::new(&location, options, backends, None, cancel)?;
            let input = file.input.clone();
            let file = Arc::new(file);
            let listed = FrameIndex::of_container(&input, &mut reader);
            let frame_index =
                threads.spawn(move || listed.map_or_else(|| FrameIndex::of(&input, cancel), Ok));
            let decoder_pool = DecoderPool::open(&file, join(survey), reader)?;
            Ok::<_, Error>((file, join(frame_index)?, Arc::new(decoder_pool)))
        })?;
        let reader = Self {
            file,
            frame_list: Arc::new(FrameList::new(frame_index, options.fps)),
            decoder_pool: PerProcess::new(),
            audio_readers: PerProcess::new(),
        };
        *reader.decoder_pool.get(Mutex::default).lock() = Some(decoder_pool);
        Ok(reader)
    }

    /// The number of frames, which is at least one.
    #[expect(clippy::len_without_is_empty, reason = "it never is")]
    pub fn len(&self) -> usize {
        self.frame_list.len()
    }

    /// The size of each picture.
    pub fn size(&self) -> Size {
        self.file.picture.size
    }

    /// When each frame appears, from the start of the file. The times rise.
    pub fn times(&self) -> impl ExactSizeIterator<Item = Duration> {
        (0..self.len()).map(|frame| self.frame_list.time(frame))
    }

    /// When the last frame ends.
    pub fn duration(&self) -> Duration {
        self.frame_list.stored.end()
    }

    /// The mean number of frames a second. It is exactly the rate that the file states, if the frames keep to that.
    pub fn frame_rate(&self) -> f64 {
        if let Some(rate) = self.frame_list.rate {
            return rate;
        }
        let stated = self.file.input.picture_timing().rate.value();
        let intervals = (self.len() - 1) as f64;
        let [first, last] = [0, self.len() - 1].map(|frame| self.frame_list.time(frame));
        let seconds = (last - first).as_secs_f64();
        let keeps_to_it = (seconds - intervals / stated).abs() <= COARSEST_TIME_BASE.as_secs_f64();
        if keeps_to_it || seconds == 0.0 { stated } else { intervals / seconds }
    }

    /// The frame that is on screen at `time`, or the first if none is yet. `None` from the video's end on.
    pub fn index_at(&self, time: Duration) -> Option<usize> {
        (time < self.duration()).then(|| self.frame_list.at(time))
    }

    /// These frames in one tensor, in this order. Each group of pictures among them is decoded once.
    pub fn get(&self, indices: &[usize]) -> Result<Frames> {
        let all = self.batches(indices.iter().copied(), indices.len().max(1))?.next();
        all.unwrap_or_else(|| self.nothing())
    }

    /// These frames, so many at a time. Several decoders work ahead on them, within the reader's memory.
    pub fn batches(
        &self,
        indices: impl IntoIterator<Item = usize>,
        size: usize,
    ) -> Result<Batches> {
        let wrong = |message: &dyn std::fmt::Display| Error::new(ErrorKind::Usage, message);
        let len = self.len();
        let check = |frame| {
            if frame < len {
                Ok(frame)
            } else {
                Err(wrong(&format_args!("there is no frame {frame}; the video has {len}")))
            }
        };
        if size == 0 {
            return Err(wrong(&"a batch must have at least one frame"));
        }
        let frames: Vec<_> = indices.into_iter().map(check).collect::<Result<_>>()?;
        let size = size.min(frames.len().max(1));
        Batches::start(&self.file, &self.frame_list, self.decoder_pool()?, frames, size)
    }

    /// The audio between two times of the frames' clock. Where the track has none it is silent, and it ends no
    /// later than both the audio and the video have. A range that does not fit in memory is an error.
    pub fn audio(&self, times: Range<Duration>, options: &AudioOptions) -> Result<Audio> {
        let readers = self.audio_readers.get(AudioReaders::default);
        audio::read(&self.file, readers, times, self.duration(), options)
    }

    /// What the user should know so far, as in its [report](Self::report).
    pub fn warnings(&self) -> Result<Vec<String>> {
        Ok(self.decoder_pool()?.stats().diagnostics().messages())
    }

    /// The reader's route, and what it has met so far in this process.
    pub fn report(&self) -> Result<ReaderReport> {
        let decoder_pool = self.decoder_pool()?;
        let source = &self.file.input.video.source;
        let diagnostics = decoder_pool.stats().diagnostics();
        let route_info = decoder_pool.route_info.lock().clone();
        Ok(ReaderReport {
            version: crate::FORMAT_VERSION,
            input: VideoFormat::new(&source.codec, source.format),
            route: Route::from(&route_info),
            picture: route_info.steps,
            lanes: decoder_pool.most_lanes,
            memory: decoder_pool.budget,
            pixel_bytes: decoder_pool.stats().traffic.totals(),
            warnings: diagnostics.messages(),
            fallbacks: fallbacks(&diagnostics),
        })
    }

    fn nothing(&self) -> Result<Frames> {
        let (block, _) = self.decoder_pool()?.heap.take(0, 0).map_err(Error::failed)?;
        Ok(Frames::new(block, &[], &self.file, &self.frame_list))
    }

    /// A fork has neither its parent's threads nor a place of its own in the parent's files, so it starts afresh.
    fn decoder_pool(&self) -> Result<Arc<DecoderPool>> {
        let mut decoder_pool = self.decoder_pool.get(Mutex::default).lock();
        if let Some(decoder_pool) = decoder_pool.as_ref() {
            return Ok(Arc::clone(decoder_pool));
        }
        let survey = self.file.options.survey(&self.file.job.backends);
        let reader = Reader::open(&self.file.input.location)?;
        let own = Arc::new(DecoderPool::open(&self.file, survey, reader)?);
        Ok(Arc::clone(decoder_pool.insert(own)))
    }
}

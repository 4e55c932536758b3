//! A job that decodes no video: it copies the video's packets, or takes only audio.

use super::advice;
use crate::demux::{Reader, Span, Window};
use crate::runtime::{
    CancelToken, Error, ErrorKind, JobStats, ProgressState, Result, Share, StageContext,
    StageGroup, StageId, Warning, Worker,
};
use crate::sink::{
    Interleaver, OutputFile, OutputStreams, SideSource, SideTracks, choose_audio,
    choose_audio_file, choose_streams,
};
use crate::source::inventory::Extent;
use crate::source::{
    CopiedRange, Demux, Input, PacketTaker, VideoCopier, timeline_of_audio, video_copier,
};
use framestay_av::{Description, Location, Packet, Stream};
use framestay_core::bitstream::without_frame_packing;
use framestay_core::codec::Container;
use framestay_core::plan::{Request, SinkKind, Target};
use framestay_core::pool::CancelScope;
use framestay_core::settings::Settings;
use std::sync::Arc;
use std::time::Duration;

const HEARTBEAT: Duration = Duration::from_millis(100);

/// Media of fewer bytes than this is moved to make room for its index in no time that anyone notices.
const QUICKLY_MOVED: u64 = 32 << 20;

/// More than an index takes for a second of audio, for a frame, and for all that it has once.
const INDEX_OF_AUDIO: f64 = 1_000.0;
const INDEX_OF_FRAME: f64 = 40.0;
const INDEX_ONCE: f64 = 65_536.0;

pub struct Remux {
    /// The video that is copied, unless the output has none.
    video: Option<CopiedVideo>,
    pub streams: OutputStreams,
    side_source: SideSource,
    /// How long the output should turn out, if the input says.
    pub length: Option<Duration>,
    context: StageContext,
}

struct CopiedVideo {
    input: Input,
    reader: Reader,
    range: CopiedRange,
}

impl Remux {
    /// Whether a job is of this kind.
    pub fn suits(Request { settings, sink }: Request) -> bool {
        settings.copies_video() || sink.container().is_some_and(Container::is_audio_only)
    }

    /// Opens the input, and warns of all that is known before the start.
    pub fn open(
        location: &Location,
        settings: &Settings,
        container: Container,
        stats: &JobStats,
        cancel: &CancelToken,
    ) -> Result<Self> {
        let context = StageContext::new(stats, Share::at(settings.load), |_| Ok(()));
        let open = if container.is_audio_only() { Self::of_audio } else { Self::of_video };
        let (remux, warnings) =
            cancel.guard_reads(|| open(location, settings, container, context, cancel))?;
        for warning in warnings {
            stats.warn(warning);
        }
        Ok(remux)
    }

    fn of_audio(
        location: &Location,
        settings: &Settings,
        container: Container,
        context: StageContext,
        cancel: &CancelToken,
    ) -> Result<(Self, Vec<Warning>)> {
        let mut reader = Reader::open(location)?;
        let trim = timeline_of_audio(&mut reader, settings.start, settings.duration, cancel)?;
        let trim = trim.ok_or_else(|| reader.error("it has no audio"))?.at_speed(settings.speed);
        let (streams, warnings) = choose_audio_file(&reader, container, settings, trim, cancel)?;
        let length =
            trim.expected_length(reader.container().duration().map(|length| length.to_duration()));
        let side_source = SideSource::other_file(reader, trim, settings.strict);
        Ok((Self { video: None, streams, side_source, length, context }, warnings))
    }

    fn of_video(
        location: &Location,
        settings: &Settings,
        container: Container,
        context: StageContext,
        cancel: &CancelToken,
    ) -> Result<(Self, Vec<Warning>)> {
        let request = Request { settings, sink: SinkKind::File(container) };
        let (mut input, mut reader) = Input::open(location, request, None, None, cancel)?;
        check_codec(&input.video.stream.codec, container)?;
        input.start_with(Window::default(), &mut reader, cancel)?;
        let (range, moved) =
            CopiedRange::find(&mut input, &mut reader, container.is_quicktime(), cancel)?;

        let target = Target::new(&input.video.source, request)?;
        let extent = Extent::of_range(input.trim);
        let (streams, mut warnings) =
            choose_streams(&input, &reader, request, &target, extent, cancel)?;
        input.side_streams = streams.timed_streams();
        warnings.extend(moved.into_iter().chain(input.assumptions()));
        warnings.extend(advice::about_rotation(&input, request).map(Warning::LeftOut));

        if !input.video.starts_with_keyframe && !input.trim.skips() {
            warnings
                .push(Warning::LeftOut("the frames before the first keyframe are left out".into()));
        }

        let side_source = SideSource::with_video(&input, cancel);
        let length = input.length;
        let video = Some(CopiedVideo { input, reader, range });
        Ok((Self { video, streams, side_source, length, context }, warnings))
    }

    /// Has the output's only other tracks be the audio of another file, which has the clock of the video's.
    pub fn take_audio_from(
        &mut self,
        audio: Reader,
        settings: &Settings,
        container: Container,
    ) -> Result<()> {
        let Some(CopiedVideo { input, .. }) = &mut self.video else { return Ok(()) };
        let (streams, warnings) = choose_audio(&audio, container, settings, input.trim)?;
        for warning in warnings {
            self.context.stats.warn(warning);
        }
        input.side_streams.clear();
        self.streams.tracks = streams.tracks;
        self.side_source = SideSource::other_file(audio, input.trim, settings.strict);
        self.side_source.ends_with_video = false;
        Ok(())
    }

    /// The file whose video is copied.
    pub fn input(&self) -> Option<&Input> {
        self.video.as_ref().map(|video| &video.input)
    }

    /// Writes the output, unless `beat` fails meanwhile. The job's statistics say how much it has.
    pub fn run(mut self, mut file: OutputFile, mut beat: impl FnMut() -> Result<()>) -> Result<()> {
        let mut stages = StageGroup::new(&self.context, CancelScope::default());
        match self.video.take() {
            Some(video) => {
                file.input = Some(video.input.clone());
                file.keeps_pictures = true;
                file.index_room = if file.container.is_quicktime() {
                    self.index_room(&video.input)
                } else {
                    None
                };
                video.start(&file, self.streams, self.side_source, &mut stages)?;
            }
            None => {
                let interleaver = Interleaver::start(
                    &file,
                    None,
                    self.streams,
                    Some(self.side_source),
                    &mut stages,
                )?;
                let mut interleaver = Some(interleaver);
                stages.spawn(StageId::Mux, move |worker| {
                    interleaver.take().map_or(Ok(()), |all| all.finish(worker))
                })?;
            }
        }
        while !stages.is_done() {
            beat()?;
            _ = self.context.wakeup.recv_timeout(HEARTBEAT);
        }
        stages.fault().map_or(Ok(()), |fault| Err(fault.error))
    }

    /// The room to leave for the index of a large file, which would otherwise be written twice.
    fn index_room(&self, input: &Input) -> Option<u32> {
        let seconds = self.length?.as_secs_f64();
        let frames = seconds * input.picture_timing().rate.value();
        let audio = seconds * self.streams.tracks.len() as f64;
        let room = INDEX_ONCE + INDEX_OF_FRAME * frames + INDEX_OF_AUDIO * audio;
        let bytes = input.location.length();
        // A length may be nonsense, and a short cut is small whatever it is cut from.
        let is_worth_it = bytes > QUICKLY_MOVED && room < bytes as f64 / 100.0 && seconds > 10.0;
        is_worth_it.then_some(room.min(1e9) as u32)
    }
}

fn check_codec(codec: &str, container: Container) -> Result<()> {
    let remedy = match Container::list(|other| other.holds_video(codec)) {
        _ if container.holds_video(codec) => return Ok(()),
        holders if holders.is_empty() => "leave out --codec copy".into(),
        holders => format!("use {holders}, or leave out --codec copy"),
    };
    Err(Error::new(
        ErrorKind::Usage,
        format_args!("a .{container} file cannot hold {codec} video; {remedy}"),
    ))
}

impl CopiedVideo {
    fn start(
        self,
        file: &OutputFile,
        mut streams: OutputStreams,
        source: SideSource,
        stages: &mut StageGroup,
    ) -> Result<()> {
        let Self { input, mut reader, range } = self;
        let video = &input.video;
        let track =
            Description::of_copy(&video.stream, video.stated_hdr, video.survey.largest.is_some());
        let track = track.map_err(Error::failed)?;
        let (interleaver, tracks) = if source.comes_with_video {
            (Interleaver::new(file, Some(&track), &mut streams)?, streams.tracks)
        } else {
            (
                Interleaver::start(file, Some(&track), streams, Some(source.clone()), stages)?,
                Vec::new(),
            )
        };

        let mut parts = Some((video_copier(&input, range, &mut reader)?, interleaver, tracks));
        stages.spawn(StageId::Mux, move |worker| {
            let Some((copier, interleaver, tracks)) = parts.take() else { return Ok(()) };
            let mut copy = Copying {
                copier,
                overruled: input.video.overrules_stereo.then(|| Arc::clone(&input.video.stream)),
                side_tracks: SideTracks::open(tracks, &source, worker)?,
                interleaver,
            };
            Demux::new(&input, Span::default(), 0).run(worker, &mut reader, &mut copy)?;
            copy.finish(worker)
        })
    }
}

/// All that a copy does with the demuxer's packets, on the demuxer's own thread. Handing each to another thread would
/// take longer than writing it.
struct Copying {
    copier: Box<dyn VideoCopier>,
    /// The video's stream, if its packets may state a stereo layout that the user has overruled.
    overruled: Option<Arc<Stream>>,
    side_tracks: SideTracks,
    interleaver: Interleaver,
}

impl Copying {
    fn write_video(&mut self, worker: &Worker, packets: Vec<Packet>) -> Result<()> {
        worker.stats().set_progress(ProgressState {
            done: self.copier.done(),
            lanes: 1,
            ..ProgressState::default()
        });
        packets.into_iter().try_for_each(|packet| self.interleaver.write_video(worker, packet))
    }

    fn write_side(&mut self, worker: &Worker, packet: Option<&Packet>) -> Result<()> {
        let muxer = &mut self.interleaver.muxer;
        self.side_tracks
            .take(worker, packet, &mut |track, packet| muxer.write(track, packet).map(|()| true))
            .map(drop)
    }

    fn finish(mut self, worker: &Worker) -> Result<()> {
        if worker.must_stop() {
            return Ok(());
        }
        let last = self.copier.finish();
        self.write_video(worker, last)?;
        self.write_side(worker, None)?;
        self.interleaver.muxer.set_edits(self.copier.edits());
        self.interleaver.finish(worker)
    }
}

impl PacketTaker for Copying {
    fn take_video(&mut self, worker: &Worker, mut packet: Packet) -> Result<bool> {
        if let Some(stream) = &self.overruled
            && let Some(bytes) =
                without_frame_packing(&stream.codec, stream.extradata(), packet.data())
        {
            packet = packet.with_data(&bytes).map_err(Error::failed)?;
        }
        let Some(due) = self.copier.push(packet)? else { return Ok(false) };
        self.write_video(worker, due).map(|()| true)
    }

    fn take_side(&mut self, worker: &Worker, packet: &Packet) -> Result<()> {
        self.write_side(worker, Some(packet))
    }

    fn wants_side(&self) -> bool {
        !self.side_tracks.are_past_end()
    }
}

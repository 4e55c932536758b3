//! Meeting a target size: samples say where to begin, and the video is encoded until its file fits.

use super::Conversion;
use crate::export::Exported;
use crate::file_bytes::FileBytes;
use crate::store::{Identity, Journal, Workspace};
use crate::{Error, ErrorKind, FileSize, Result, Settings};
use framestay_core::plan::{Request, Sample, SinkKind, SizeSearch, Target};
use framestay_engine::runtime::{JobStats, Warning};
use framestay_engine::source::{VideoInput, settle_crop};
use std::sync::Arc;
use std::time::Duration;

/// A long video is sampled in so many places, for this long in each.
const SAMPLES: u32 = 5;
const SAMPLE_LENGTH: Duration = Duration::from_secs(3);

fn out_of_reach(target: FileSize, least: FileSize) -> Error {
    let message = format!(
        "it cannot be made as small as {target}, and would take about {least}; raise --target-size, or keep less of it \
         (--end, --size, --fps, --audio-bitrate, --no-audio)"
    );
    Error::new(ErrorKind::Usage, message).made_final()
}

impl Conversion<'_> {
    pub(super) fn export_to_size(
        &mut self,
        target: FileSize,
        workspace: &Arc<Workspace>,
        stats: &JobStats,
    ) -> Result<Exported> {
        if self.input.is_pipe() {
            return Err(Error::new(
                ErrorKind::Usage,
                "--target-size needs a file that can be read twice",
            ));
        }
        let settings = self.settled()?;
        let mut search = match self.earlier_search(target, &settings, workspace)? {
            Some(search) => search,
            None => self.new_search(target, &settings, workspace)?,
        };
        if let Some(size) = search.budget.shrunk {
            let advice = format!(
                "the picture is shrunk to fit {size}, which looks better in {target}; --size would keep it"
            );
            stats.warn(Warning::Advice(advice));
        }
        if let Some((bitrate, channels)) = search.budget.audio {
            let layout = match settings.audio_channels {
                Some(_) => "",
                None if channels == 1 => " in mono",
                None => " in stereo",
            };
            stats.warn(Warning::Advice(format!(
                "the audio gets {} kb/s{layout}, to leave room in {target}; --audio-bitrate would keep its channels",
                bitrate / 1000
            )));
        }

        loop {
            let attempt = search.settings(&settings);
            let exported =
                self.with_export(&attempt, Some(workspace), stats, |export, observer| {
                    export.size_search = Some(search.clone());
                    export.run(observer)
                })?;
            let is_accepted =
                search.record(exported.bytes()).map_err(|least| out_of_reach(target, least))?;
            if is_accepted || exported.frames == 0 {
                return Ok(exported);
            }
            self.restart = true;
        }
    }

    /// The settings of the job's first try at a `target` size. It writes samples beside the output, and removes them.
    pub(crate) fn first_try(mut self, target: FileSize) -> Result<Settings> {
        let workspace = self.begin()?.ok_or_else(|| Error::usage("a sample needs a file"))?;
        let settings = self.settled()?;
        Ok(self.new_search(target, &settings, &workspace)?.settings(&settings))
    }

    fn new_search(
        &self,
        target: FileSize,
        settings: &Settings,
        workspace: &Workspace,
    ) -> Result<SizeSearch> {
        let sample = self.sample(settings.clone(), workspace)?;
        SizeSearch::new(target, &sample, settings).map_err(|least| out_of_reach(target, least))
    }

    /// The search that a stopped run of this very job was in.
    fn earlier_search(
        &self,
        target: FileSize,
        settings: &Settings,
        workspace: &Workspace,
    ) -> Result<Option<SizeSearch>> {
        if self.restart || !workspace.has_work() {
            return Ok(None);
        }
        let Some(Journal { size_search: Some(search), job, .. }) = Journal::read(workspace)? else {
            return Ok(None);
        };
        let identity = Identity::of(&self.input, &search.settings(settings), &self.models()?)?;
        Ok((search.target() == target && identity.difference(&job).is_none()).then_some(search))
    }

    /// Converts a few seconds here and there, and says what the whole would come to.
    fn sample(&self, mut settings: Settings, workspace: &Workspace) -> Result<Sample> {
        let cancel = &self.observer.cancel;
        let (reader, video) = VideoInput::open(&self.input, &settings, None, cancel)?;
        settle_crop(&mut settings, &reader, &video, cancel)?;
        let container = self.container()?.expect("a job with a workspace has an output");
        Target::new(
            &video.source,
            Request { settings: &settings, sink: SinkKind::File(container) },
        )?;
        let rest = video.measure_length(&reader, cancel)?.saturating_sub(settings.start);
        let length = rest.min(settings.duration.unwrap_or(Duration::MAX));
        let usual = settings.speed.in_source(SAMPLE_LENGTH);
        let count = ((length.div_duration_f64(usual) / 4.0) as u32).clamp(1, SAMPLES);
        let each = if count == 1 { length.min(2 * usual) } else { usual };
        let source_rate = video.stream.frame_rate.map_or(0.0, |rate| rate.value());

        let start = settings.start;
        settings.rate = Some(Sample::RATE);
        settings.duration = Some(each).filter(|each| !each.is_zero());
        settings.lanes = Some(1);
        settings.segment_length = Some(Duration::MAX);
        let file = workspace.parts()?.join(format!("sample.{container}"));

        let mut whole: Option<Sample> = None;
        for place in 0..count {
            settings.start = start + (length - each) * (2 * place + 1) / (2 * count);
            let mut job = Conversion::of(self.input.clone(), Some(file.clone()), settings.clone());
            job.models = self.models.clone();
            job.backends = self.backends.clone();
            job.whole_frames = Some((length.as_secs_f64() * source_rate) as u64);
            let report = job.overwrite(true).cancel_with(cancel).run()?;

            let bytes = FileBytes::of(&file, cancel)?;
            let times = length.div_duration_f64(each);
            let share = 1.0 / f64::from(count);
            let taken = report.frames as f64;
            let sum = whole.get_or_insert(Sample {
                seconds: settings.speed.played(length).as_secs_f64(),
                frames: 0.0,
                size: report.output.size,
                encoder: report.route.encoder,
                video_bytes: 0.0,
                audio_bytes: 0.0,
                audio_tracks: bytes.audio_channels.len(),
                audio_channels: bytes.audio_channels.iter().copied().max().unwrap_or(0),
                other_bytes: 0.0,
            });
            sum.frames += share * times * taken;
            sum.video_bytes += share * bytes.video_of(taken, times * taken);
            sum.audio_bytes += share * times * bytes.audio;
            sum.other_bytes += share * (times * bytes.other_tracks + bytes.once);
        }
        Ok(whole.expect("there is a sample"))
    }
}

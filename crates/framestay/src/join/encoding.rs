//! Joining clips that do not match: each is encoded alike into a folder beside the output, and those are copied.

use super::Join;
use super::clips::{self, ClipFacts};
use crate::destination::{self, Inputs};
use crate::store::Receipt;
use crate::{
    AudioCodec, Codec, ColorTarget, Container, Conversion, FrameRate, Progress, Report, Result,
    Settings,
};
use framestay_core::plan::{Request, SinkKind, Target};
use framestay_engine::demux::Timing;
use framestay_engine::filter::Models;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

impl Join<'_> {
    /// `reason` says why they are not copied, if the user would expect that.
    pub(super) fn encode(
        &mut self,
        facts: &[ClipFacts],
        container: Container,
        inputs: &Inputs,
        reason: Option<String>,
    ) -> Result<Report> {
        let started = Instant::now();
        let models = Models::open(&self.settings)?;
        let each = self.settings_of_clips(facts, container, &models)?;
        let codec = each.codec.unwrap_or(Codec::H264);
        // Matroska's clock is too coarse for most frame rates.
        let holder = [Container::Mov, Container::Mp4]
            .into_iter()
            .find(|holder| holder.holds(codec))
            .unwrap_or(Container::Mkv);
        if let Some(reason) = &reason {
            (self.observer.warning)(reason);
        }

        let folder = destination::with_added_extension(&self.output, "framestay-clips");
        if !folder.is_dir() {
            inputs
                .readers()
                .create_folder(&folder)
                .map_err(|error| destination::cannot_create(&self.output, error))?;
        }
        let files: Vec<_> =
            (0..facts.len()).map(|place| folder.join(format!("{place:05}.{holder}"))).collect();
        let outcome = self.encode_clips(facts, &files, each, &models).and_then(|reports| {
            let encoded = files
                .iter()
                .map(|file| ClipFacts::of(file, &Settings::default(), &self.observer.cancel));
            let joined = clips::join(&encoded.collect::<Result<Vec<_>>>()?)?;
            Ok((reports, self.finish(joined, self.settings_of_whole(container, codec))?))
        });
        let is_kept = outcome.as_ref().is_err_and(|error| !error.is_final())
            && !destination::files_in(&folder).is_empty();
        if !is_kept {
            remove(&folder, &files);
        }
        let (reports, mut whole) =
            outcome.map_err(|error| error.with_kept_work(is_kept.then_some(folder)))?;

        whole.seconds = started.elapsed().as_secs_f64();
        whole.fps = reports.iter().map(|report| report.frames).sum::<u64>() as f64 / whole.seconds;
        whole.input = crate::VideoFormat::of_source(&facts[0].video.source);
        whole.input_bytes =
            self.inputs.iter().map(|input| Some(input.metadata().ok()?.len())).sum();
        whole.warnings.splice(..0, reason);
        for report in reports {
            whole.route = report.route;
            whole.bottleneck = report.bottleneck;
            whole.pixel_bytes.to_host += report.pixel_bytes.to_host;
            whole.pixel_bytes.to_gpu += report.pixel_bytes.to_gpu;
            whole.warnings.extend(report.warnings);
            whole.fallbacks.extend(report.fallbacks);
        }
        Ok(whole)
    }

    /// The user's settings for the pictures, with one format and one rate for all, and audio that loses nothing.
    fn settings_of_clips(
        &self,
        facts: &[ClipFacts],
        container: Container,
        models: &Models,
    ) -> Result<Settings> {
        let mut each = self.settings.clone();
        let is_hdr = |clip: &ClipFacts| clip.video.source.format.color.transfer.is_hdr();
        if each.color == ColorTarget::Keep && !facts.iter().all(is_hdr) {
            each.color = ColorTarget::Sdr;
        }
        let request = Request { settings: &each, sink: SinkKind::File(container) };
        let target_of = |clip: &ClipFacts| {
            let mut source = clip.video.source.clone();
            source.models = models.chain();
            Ok(Target::new(&source, request)?)
        };
        let targets: Vec<_> = facts.iter().map(target_of).collect::<Result<_>>()?;
        let largest = targets
            .iter()
            .rev()
            .max_by_key(|target| target.format.size.area())
            .expect("there are clips");
        each.keyframe_interval = request.keyframe_interval();
        each.canvas = Some(largest.format);
        each.codec = Some(largest.codec);
        each.profile = largest.profile_info.map(|info| info.profile);

        let rates = facts
            .iter()
            .map(|clip| Timing::of(&clip.video.stream).after(each.field_rule(None)).rate);
        let (frames, seconds) = rates
            .max_by(|one, other| one.value().total_cmp(&other.value()))
            .expect("there are clips")
            .parts();
        each.fps = each.fps.or(FrameRate::new(frames as u32, seconds as u32));

        each.audio_codec = Some(if Container::Mov.holds(largest.codec) {
            AudioCodec::Pcm
        } else {
            AudioCodec::Alac
        });
        each.audio_bitrate = None;
        each.loudness = None;
        each.keep_dates = false;
        each.subtitle_files.clear();
        Ok(each)
    }

    /// The settings that copy the encoded clips, and give their audio its final form.
    fn settings_of_whole(&self, container: Container, codec: Codec) -> Settings {
        let asked = &self.settings;
        let usual = match container {
            Container::Webm => AudioCodec::Opus,
            Container::Mxf => AudioCodec::Pcm,
            Container::Mov
                if matches!(codec, Codec::Prores | Codec::Dnxhr)
                    && asked.audio_bitrate.is_none() =>
            {
                AudioCodec::Pcm
            }
            _ => AudioCodec::Aac,
        };
        let mut whole = Settings::default();
        whole.codec = Some(Codec::Copy);
        whole.audio_codec = Some(asked.audio_codec.unwrap_or(usual));
        whole.audio_bitrate = asked.audio_bitrate;
        whole.loudness = asked.loudness;
        whole.subtitle_files.clone_from(&asked.subtitle_files);
        whole.subtitle_encoding.clone_from(&asked.subtitle_encoding);
        whole.keep_dates = asked.keep_dates;
        whole
    }

    /// Encodes each clip into its file, unless an earlier run has. All get the encoder that the first would.
    fn encode_clips(
        &mut self,
        facts: &[ClipFacts],
        files: &[PathBuf],
        mut settings: Settings,
        models: &Models,
    ) -> Result<Vec<Report>> {
        let started = Instant::now();
        let length: Duration = facts.iter().map(|clip| clip.length.to_duration()).sum();
        let rate = settings.fps.map_or(0.0, |fps| fps.fraction().value());
        let job = |place: usize, settings: &Settings| {
            let mut job = Conversion::new(&facts[place].path, &files[place], settings.clone());
            job.models = Some(models.clone());
            job.whole_frames = Some((length.as_secs_f64() * rate) as u64);
            job.is_in_batch = true;
            job.overwrite(true)
                .restart(self.restart)
                .control_load_with(&self.control)
                .cancel_with(&self.observer.cancel)
        };
        settings.encoder = job(0, &settings).plan()?.route.encoder;

        let mut reports = Vec::new();
        let mut before = Duration::ZERO;
        for (place, clip) in facts.iter().enumerate() {
            let job = job(place, &settings);
            let name = clip.path.display();
            if self.restart || !job.is_done() {
                let frames = (before.as_secs_f64() * rate) as u64;
                let tell = |progress: &Progress| {
                    let position = before + progress.position;
                    let frames = frames + progress.frames;
                    (self.observer.progress)(&Progress {
                        frames,
                        position,
                        length: Some(length),
                        elapsed: started.elapsed(),
                        ..*progress
                    });
                };
                let job = job
                    .on_progress(tell)
                    .on_warning(|warning| (self.observer.warning)(&format!("{name}: {warning}")));
                let mut report = job.run()?;
                report.warnings =
                    report.warnings.iter().map(|warning| format!("{name}: {warning}")).collect();
                reports.push(report);
            }
            before += clip.length.to_duration();
        }
        Ok(reports)
    }
}

fn remove(folder: &Path, files: &[PathBuf]) {
    for file in files {
        Receipt::remove(file);
        _ = fs::remove_file(file);
    }
    _ = fs::remove_dir(folder);
}

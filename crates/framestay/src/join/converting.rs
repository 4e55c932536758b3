//! Joining clips by way of a folder beside the output: each is converted into that, and those files are copied.

use super::Join;
use super::clips::{self, ClipFacts};
use crate::destination::{self, Inputs};
use crate::store::Receipt;
use crate::{AudioCodec, Codec, Container, Conversion, Error, Progress, Report, Result, Settings};
use framestay_core::color::Color;
use framestay_core::time::Timestamp;
use framestay_engine::filter::Models;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The container for the clips of a join into this `container`, and its lossless audio.
fn holder(
    container: Container,
    holds_video: impl Fn(Container) -> bool,
) -> (Container, AudioCodec) {
    match container {
        Container::Mxf => (container, AudioCodec::Pcm),
        // Matroska's clock is too coarse for most frame rates, but it alone holds all of its own subtitles.
        Container::Mkv => (container, AudioCodec::Flac),
        _ if holds_video(Container::Mov) => (Container::Mov, AudioCodec::Pcm),
        _ => (Container::Mp4, AudioCodec::Alac),
    }
}

impl Join<'_> {
    /// Converts `each` clip with those settings, which make their video alike, and joins the results.
    pub(super) fn convert_each(
        &mut self,
        facts: &[ClipFacts],
        container: Container,
        inputs: &Inputs,
        mut each: Settings,
        warnings: Vec<String>,
    ) -> Result<Report> {
        if each.audio_codec == Some(AudioCodec::Copy) {
            return Err(Error::usage(
                "clips that are encoded get their audio anew; leave out --audio-codec copy",
            ));
        }
        let started = Instant::now();
        let whole = self.settings_of_whole(facts, container, each.codec);
        let (holder, lossless) = holder(container, |holder| match each.codec {
            Some(Codec::Copy) | None => holder.holds_video(&facts[0].video.stream.codec),
            Some(codec) => holder.holds(codec),
        });
        each.audio_codec = Some(lossless);
        each.audio_bitrate = None;
        each.loudness = None;
        each.keep_dates = false;
        each.subtitle_files.clear();
        for warning in &warnings {
            (self.observer.warning)(warning);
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
        let outcome = self
            .convert_clips(facts, &files, each)
            .and_then(|reports| Ok((reports, self.join_converted(&files, whole)?)));
        let is_kept = outcome.as_ref().is_err_and(|error| !error.is_final())
            && !destination::files_in(&folder).is_empty();
        if !is_kept {
            remove(&folder);
        }
        let (reports, mut whole) =
            outcome.map_err(|error| error.with_kept_work(is_kept.then_some(folder)))?;

        whole.seconds = started.elapsed().as_secs_f64();
        whole.fps = reports.iter().map(|report| report.frames).sum::<u64>() as f64 / whole.seconds;
        whole.input = crate::VideoFormat::of_source(&facts[0].video.source);
        whole.input_bytes =
            self.inputs.iter().map(|input| Some(input.metadata().ok()?.len())).sum();
        whole.warnings.splice(..0, warnings);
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

    /// Copies the converted clips into the output. Those of an earlier run may differ in their Dolby Vision.
    fn join_converted(&mut self, files: &[PathBuf], settings: Settings) -> Result<Report> {
        let cancel = &self.observer.cancel;
        let facts = files.iter().map(|file| ClipFacts::of(file, &Settings::default(), cancel));
        let facts = facts.collect::<Result<Vec<_>>>()?;

        let warning = clips::about_dolby_vision(&facts).map(|warning| {
            format!("{warning}; to make them alike, encode them all anew with --restart")
        });
        if let Some(warning) = &warning {
            (self.observer.warning)(warning);
        }
        let mut report = self.finish(clips::join(&facts)?, settings)?;
        report.warnings.extend(warning);
        Ok(report)
    }

    /// The settings that copy the converted clips, and give their audio its final form.
    fn settings_of_whole(
        &self,
        facts: &[ClipFacts],
        container: Container,
        codec: Option<Codec>,
    ) -> Settings {
        let asked = &self.settings;
        // As in a conversion, lossless audio stays so where the container holds its codec.
        let as_it_is = |name: &str| match name {
            _ if !container.holds_audio(name) || asked.audio_bitrate.is_some() => None,
            "flac" => Some(AudioCodec::Flac),
            "alac" => Some(AudioCodec::Alac),
            _ => name.starts_with("pcm_").then_some(AudioCodec::Pcm),
        };
        let lossless =
            facts.iter().flat_map(ClipFacts::audio).find_map(|stream| as_it_is(&stream.codec));
        let usual = match container {
            Container::Webm => AudioCodec::Opus,
            Container::Mxf => AudioCodec::Pcm,
            Container::Mov
                if matches!(codec, Some(Codec::Prores | Codec::Dnxhr))
                    && asked.audio_bitrate.is_none() =>
            {
                AudioCodec::Pcm
            }
            _ => AudioCodec::Aac,
        };
        let mut whole = Settings::default();
        whole.codec = Some(Codec::Copy);
        whole.audio_codec = Some(asked.audio_codec.or(lossless).unwrap_or(usual));
        whole.audio_bitrate = asked.audio_bitrate;
        whole.loudness = asked.loudness;
        whole.subtitle_files.clone_from(&asked.subtitle_files);
        whole.subtitle_encoding.clone_from(&asked.subtitle_encoding);
        whole.keep_dates = asked.keep_dates;
        whole
    }

    /// Converts each clip into its file, unless an earlier run has. All get the encoder that the first would.
    fn convert_clips(
        &mut self,
        facts: &[ClipFacts],
        files: &[PathBuf],
        mut settings: Settings,
    ) -> Result<Vec<Report>> {
        let started = Instant::now();
        let models = Models::open(&settings)?;
        let length: Duration = facts.iter().map(|clip| clip.length.to_duration()).sum();
        let frame_rate = settings.fps.map_or(facts[0].rate, |fps| fps.fraction());
        let rate = frame_rate.value();
        let dolby_vision_obstacle = dolby_vision_obstacle(facts);
        let job = |place: usize, settings: &Settings| {
            let mut job = Conversion::new(&facts[place].path, &files[place], settings.clone());
            job.models = Some(models.clone());
            job.whole_frames = Some((length.as_secs_f64() * rate) as u64);
            job.dolby_vision_obstacle = dolby_vision_obstacle;
            job.is_in_batch = true;
            job.overwrite(true)
                .restart(self.restart)
                .control_load_with(&self.control)
                .cancel_with(&self.observer.cancel)
        };
        if !settings.copies_video() {
            settings.encoder = job(0, &settings).plan()?.route.encoder;
        }

        let mut reports = Vec::new();
        let mut before = Duration::ZERO;
        let given_timecode = settings.timecode;
        for (place, clip) in facts.iter().enumerate() {
            // A timecode that is not the clip's own runs on through the join.
            if settings.burn_timecode && place > 0 {
                let first = given_timecode.or((!clip.has_timecode).then(Default::default));
                settings.timecode =
                    first.map(|first| first.advanced(Timestamp::from(before), [frame_rate; 2]));
            }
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

/// Why the join cannot keep Dolby Vision, which a track must have on every frame and on one kind of picture.
fn dolby_vision_obstacle(facts: &[ClipFacts]) -> Option<&'static str> {
    let color = facts[0].video.source.color();
    let is_alike = |ClipFacts { video, .. }: &ClipFacts| {
        let own = video.source.color();
        video.has_rpus() && Color { chroma_location: color.chroma_location, ..own } == color
    };
    (!facts.iter().all(is_alike)).then_some("not all of the clips have the same kind")
}

/// Removes the clips of this run and of any earlier one, with their unfinished work.
fn remove(folder: &Path) {
    for file in destination::files_in(folder) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if name.split_once('.').is_some_and(|(place, _)| place.parse::<usize>().is_ok()) {
            Receipt::remove(&file);
            _ = if file.is_dir() { fs::remove_dir_all(&file) } else { fs::remove_file(&file) };
        }
    }
    _ = fs::remove_dir(folder);
}

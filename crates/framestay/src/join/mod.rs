//! The job of joining clips into one file.

mod clips;
mod converting;
mod encoding;

use crate::conversion::check_request;
use crate::destination::{self, Destination, Inputs};
use crate::reporter::Observer;
use crate::{
    CancelToken, Codec, Container, Conversion, Error, LoadControl, Progress, Rate, Report, Result,
    Settings,
};
use clips::ClipFacts;
use framestay_av::Location;
use framestay_core::plan::{Request, SinkKind, change_asked_for};
use std::path::PathBuf;

/// Clips to join, in the order given.
///
/// Video that matches is copied, unless the settings ask for a change. Otherwise each clip is encoded to the largest
/// size and the highest frame rate among them, with black bars around those of another shape. Each clip's audio begins
/// with its video, however many came before.
///
/// ```
#[doc = include_str!("../example_clip.md")]
/// # let output = folder.path().join("twice.mp4");
/// let report = framestay::Join::new([&path, &path], &output, Default::default()).run()?;
/// assert_eq!(report.frames, 60);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "a join does nothing until it is run"]
pub struct Join<'a> {
    inputs: Vec<PathBuf>,
    output: PathBuf,
    settings: Settings,
    overwrite: bool,
    restart: bool,
    tools: Vec<PathBuf>,
    control: LoadControl,
    observer: Observer<'a>,
}

impl<'a> Join<'a> {
    /// A join of `inputs` into `output`, whose extension names the container.
    pub fn new(
        inputs: impl IntoIterator<Item = impl Into<PathBuf>>,
        output: impl Into<PathBuf>,
        settings: Settings,
    ) -> Self {
        Self {
            inputs: inputs.into_iter().map(Into::into).collect(),
            output: output.into(),
            settings,
            overwrite: false,
            restart: false,
            tools: Vec::new(),
            control: LoadControl::new(),
            observer: Observer::default(),
        }
    }

    /// Allows an existing output to be replaced, once the new one is whole. No file that the job reads ever is.
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Gives up the clips and segments that an earlier run encoded.
    pub fn restart(self, restart: bool) -> Self {
        Self { restart, ..self }
    }

    /// Names further files that the output must not replace, such as the one that a LUT was read from.
    pub fn protect(mut self, files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.tools.extend(files.into_iter().map(Into::into));
        self
    }

    /// Lets `control` change how much of the machine the job takes.
    pub fn control_load_with(self, control: &LoadControl) -> Self {
        Self { control: control.clone(), ..self }
    }

    /// Lets `token` stop the job.
    pub fn cancel_with(mut self, token: &CancelToken) -> Self {
        self.observer.cancel = token.clone();
        self
    }

    /// Calls `callback` about ten times a second, on the thread that runs the job.
    pub fn on_progress(mut self, callback: impl FnMut(&Progress) + Send + 'a) -> Self {
        self.observer.progress = Box::new(callback);
        self
    }

    /// Calls `callback` with each warning as it arises. The report has them too.
    pub fn on_warning(mut self, callback: impl FnMut(&str) + Send + 'a) -> Self {
        self.observer.warning = Box::new(callback);
        self
    }

    /// Joins the clips. Those that it has encoded before it is stopped are [kept](Error::kept_work) beside the output,
    /// and the same job goes on from there.
    pub fn run(mut self) -> Result<Report> {
        let container = destination::container(&self.output)?;
        check_request(Request { settings: &self.settings, sink: SinkKind::File(container) })?;
        if self.inputs.len() < 2 {
            return Err(Error::usage("a join needs two clips or more"));
        }
        if self.settings.changes_speed() {
            return Err(Error::usage(
                "a join takes no --speed; join the clips, and convert the result with it",
            ));
        }
        if self.settings.sequence {
            return Err(Error::usage(
                "a join takes no image sequences; convert each to a clip first",
            ));
        }
        let inputs =
            Inputs::from_iter(&self.inputs).with_settings(&self.settings).with_tools(&self.tools);
        Destination::check(&inputs, &self.output, self.overwrite)?;

        let wants_copy = self.settings.copies_video()
            || (self.settings.codec.is_none() && change_asked_for(&self.settings).is_none());
        let cancel = self.observer.cancel.clone();
        if clips::are_spanned(&self.inputs) {
            let whole = Location::Spanned(self.inputs.clone().into());
            let (_, video) =
                framestay_engine::source::find_video(&whole, self.settings.video_track, &cancel)?;
            let mut settings = self.settings.clone();
            if wants_copy && container.holds_video(&video.stream.codec) {
                settings.codec = Some(Codec::Copy);
            }
            return self.finish(whole, settings);
        }

        self.check_for_clips(container)?;
        let facts = self.inputs.iter().map(|path| ClipFacts::of(path, &self.settings, &cancel));
        let facts: Vec<_> = facts.collect::<Result<_>>()?;
        if !self.settings.loses_layout() {
            clips::check_layouts(&facts)?;
        }
        let wants_copy = wants_copy && !facts.iter().any(|clip| clip.video.source.joins_layers);
        let codec = &facts[0].video.stream.codec;
        let unheld = (!container.holds_video(codec))
            .then(|| format!("a .{container} file cannot hold {codec} video"));
        match unheld.or_else(|| facts.iter().find_map(|clip| clip.mismatch(&facts[0]))) {
            None if wants_copy => self.copy(&facts, container, &inputs),
            Some(cause) if self.settings.copies_video() => {
                Err(Error::usage(format_args!("{cause}; leave out --codec copy")))
            }
            Some(cause) if wants_copy => {
                let reason = format!("the clips are encoded, as {cause}");
                self.encode(&facts, container, &inputs, Some(reason))
            }
            _ => self.encode(&facts, container, &inputs, None),
        }
    }

    /// Joins clips whose video matches.
    fn copy(
        &mut self,
        facts: &[ClipFacts],
        container: Container,
        inputs: &Inputs,
    ) -> Result<Report> {
        let mut settings = self.settings.clone();
        settings.codec = Some(Codec::Copy);
        // A mix is of one set of tracks.
        if settings.audio_channels.is_some()
            && !facts.iter().all(|clip| clip.has_channels_of(&facts[0]))
        {
            return self.convert_each(facts, container, inputs, settings, Vec::new());
        }

        let mut warnings = Vec::new();
        for clip in facts.iter().filter(|clip| clip.is_cut_off) {
            let outcome = "it is used as far as it can be read";
            if settings.strict {
                return Err(Error::input(
                    &clip.path,
                    format_args!("it is cut off; without --strict, {outcome}"),
                ));
            }
            let warning = format!("{} is cut off; {outcome}", clip.path.display());
            (self.observer.warning)(&warning);
            warnings.push(warning);
        }
        if let Some(warning) = clips::about_dolby_vision(facts) {
            let warning = format!("{warning}; with --codec, they are encoded without it");
            (self.observer.warning)(&warning);
            warnings.push(warning);
        }
        let mut report = self.finish(clips::join(facts)?, settings)?;
        report.warnings.splice(..0, warnings);
        Ok(report)
    }

    /// Refuses what can only be done to one whole video.
    fn check_for_clips(&self, container: Container) -> Result<()> {
        let settings = &self.settings;
        let unfit = [
            ("--start, --end or --duration", settings.is_trimmed()),
            ("--target-size", matches!(settings.rate, Some(Rate::TargetSize(_)))),
            ("--ladder", !settings.ladder.is_empty()),
            ("--preserve", settings.preserve),
            (
                "file of timed views",
                settings.view.as_ref().is_some_and(|camera| camera.fixed().is_none()),
            ),
            (
                "subtitles to draw from a file",
                matches!(settings.burn_subtitles, Some(crate::SubtitleSource::File(_))),
            ),
            ("output of pictures or audio alone", !container.holds(Codec::Copy)),
        ];
        match unfit.into_iter().find(|(_, is_asked)| *is_asked) {
            Some((what, _)) => Err(Error::usage(format_args!(
                "a join takes no {what}; join the clips first, and convert the result"
            ))),
            None => Ok(()),
        }
    }

    /// Makes the output of the clips as one `input`.
    fn finish(&mut self, input: Location, settings: Settings) -> Result<Report> {
        let mut job = Conversion::of(input, Some(self.output.clone()), settings)
            .overwrite(self.overwrite)
            .restart(self.restart)
            .protect(&self.tools)
            .control_load_with(&self.control)
            .cancel_with(&self.observer.cancel)
            .on_progress(&mut self.observer.progress)
            .on_warning(&mut self.observer.warning);
        job.dated_by = Some(self.inputs[0].clone());
        job.run()
    }
}

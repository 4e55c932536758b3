//! What becomes of each of a job's frames.

use crate::context::VideoInfo;
use crate::demux::TrimRange;
use crate::runtime::{Change, Fallback, Result};
use framestay_core::cfr::CfrConverter;
use framestay_core::codec::{Codec, Container};
use framestay_core::color::HdrMetadata;
use framestay_core::crop::Area;
use framestay_core::dynamic_hdr::DynamicHdr;
use framestay_core::fields::{Deinterlace, FieldOrder, FieldRule};
use framestay_core::look::Scaler;
use framestay_core::panes::Panes;
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::{
    Filters, Request, Route, SinkKind, SourceInfo, Target, color_on_screen,
};
use framestay_core::render_params::{RenderParams, letterbox};
use framestay_core::settings::{Bridge, ColorTarget, Settings};
use framestay_core::size::Size;
use framestay_core::time::{Fraction, Timestamp};
use framestay_interop::{Frame, FrameInfo};
use framestay_picture::cpu;

/// Each frame is treated by its own format, so a stream may change size or colour on the way.
#[derive(Clone)]
pub struct Processing {
    /// The render parameters of the largest frames, up to the models if there are any.
    pub(super) first: RenderParams,
    /// What becomes of the last model's result.
    pub finishing: Option<RenderParams>,
    first_aspect: Fraction,
    source_hdr: HdrMetadata,
    target: Target,
    /// On a screen, the colour that is wanted and whether HDR can be shown. Each frame gets its own there.
    screen: Option<(ColorTarget, bool)>,
    pub field_rule: FieldRule,
    /// The pictures' clock.
    pub time_base: Fraction,
    pub trim: TrimRange,
    /// The constant rate that the pictures are brought to.
    pub cfr: Option<CfrConverter>,
    /// Whether a later filter makes that rate's frames, each of two pictures.
    pub interpolates: bool,
    /// Whether a later filter masks the pictures, for which it looks at those before each.
    pub masks: bool,
    keeps_alpha: bool,
    pub field_order: Option<FieldOrder>,
    /// Whether an output picture must wait for the next, to learn how long it stays on screen.
    pub looks_ahead: bool,
    /// Whether frames go to the encoder as they were decoded, whatever their format.
    pub preserve: bool,
    /// Whether the output's size is the video's own, rather than the user's.
    pub keeps_size: bool,
    /// Whether the output's frames have the input's times, in a container that limits how far apart those are.
    pub limits_gaps: bool,
}

impl Processing {
    pub fn new(video: &VideoInfo, target: Target, request: Request) -> Self {
        let Request { settings, sink } = request;
        let source = &video.facts;
        let timing = video.picture_timing();
        let screen = if let SinkKind::Screen { is_hdr } = sink {
            Some((settings.color, is_hdr))
        } else {
            None
        };
        let mut first = target.params(source, settings);
        first.frame_rate = timing.rate.value();
        // A GIF is dithered into its palette.
        first.dithers = !matches!(sink, SinkKind::Tensors { .. } | SinkKind::File(Container::Gif));
        if let Some(reframing) = &mut first.reframing {
            reframing.start = video.trim.start();
        }
        Self {
            screen: if !settings.has_models() && settings.lut.is_none() { screen } else { None },
            first,
            finishing: target.finishing(source, settings),
            first_aspect: source.pixel_aspect,
            source_hdr: source.hdr,
            target,
            field_rule: video.field_rule,
            time_base: timing.time_base,
            trim: video.trim,
            cfr: video.cfr(request),
            interpolates: video.longest_interpolated(request).is_some(),
            masks: settings.mask.is_some(),
            keeps_alpha: target.keeps_source_alpha(settings),
            field_order: settings.field_order,
            looks_ahead: looks_ahead(request),
            preserve: settings.preserve,
            keeps_size: settings.size.or(settings.max_size).is_none()
                && settings.canvas.is_none()
                && !settings.preserve,
            limits_gaps: matches!(sink, SinkKind::File(Container::Mp4 | Container::Mov))
                && settings.fps.is_none(),
        }
    }

    /// What makes the pictures of `target` out of another output's finished ones, which only need scaling.
    pub fn of_pictures(
        video: &VideoInfo,
        made: Target,
        target: Target,
        request: Request,
    ) -> Result<Self> {
        let facts = SourceInfo {
            hdr: made.hdr,
            panes: made.panes,
            ..SourceInfo::plain("rawvideo", made.format)
        };
        let pictures = VideoInfo {
            trim: video.trim,
            ..VideoInfo::plain(&video.name, facts, video.picture_timing())
        };
        let mut settings = Settings::default();
        settings.canvas = Some(target.format);
        settings.codec = Some(target.codec);
        settings.fps = request.settings.fps;
        settings.speed = request.settings.speed;
        settings.look.downscaler = request.settings.look.downscaler;

        let request = Request { settings: &settings, ..request };
        let mut scaling = Target::new(&pictures.facts, request)?;
        // Rounding gives each rendition a slightly different shape, which is no reason for bars.
        scaling.widening = 1.0;
        Ok(Self { looks_ahead: false, ..Self::new(&pictures, scaling, request) })
    }

    /// The first frame's render parameters, once a decoder has given it `format`.
    pub fn first_params(&self, format: PictureFormat) -> RenderParams {
        self.params(format, Area::whole(format.size), self.first_aspect)
    }

    /// The render parameters of a frame of `format`, whose picture is its `shown` part. One of another shape
    /// than the largest gets black bars.
    pub fn params(
        &self,
        format: PictureFormat,
        shown: Area,
        pixel_aspect: Fraction,
    ) -> RenderParams {
        self.params_to(
            self.target_for(format),
            self.first.target_panes,
            format,
            shown,
            pixel_aspect,
        )
    }

    fn target_for(&self, source: PictureFormat) -> PictureFormat {
        let own = if self.first.reshapes { source.color.reshaped() } else { source.color };
        let color = self.screen.map(|(wanted, is_hdr)| color_on_screen(own, wanted, is_hdr));
        PictureFormat { color: color.unwrap_or(self.first.target.color), ..self.first.target }
    }

    /// The render parameters of such a frame's transparency, if the job keeps it. It goes past the models, straight to
    /// the output's size.
    pub fn alpha_params(&self, frame: &FrameInfo) -> Option<RenderParams> {
        self.keeps_alpha().then(|| self.params_past_models(frame).for_alpha())
    }

    /// The render parameters that take a `frame` to the output's size at once.
    fn params_past_models(&self, frame: &FrameInfo) -> RenderParams {
        let FrameInfo { format, shown, pixel_aspect, .. } = *frame;
        self.params_to(self.target.format, self.target.panes, format, shown, pixel_aspect)
    }

    /// The dynamic metadata of the output's picture of a `frame`, whose bars lie where the job has moved them.
    pub fn dynamic_hdr(&self, frame: &Frame) -> DynamicHdr {
        let shown = frame.info.shown;
        let mut metadata = frame.dynamic_hdr.clone();
        let params = self.params_past_models(&frame.info);
        if !self.preserve && params.moves_pixels(shown) {
            let active = Area::inside(shown.size, metadata.bars());
            metadata.new_bars =
                Some(params.bars_around(active.map_or(shown, |area| area.within(shown))));
        }
        metadata
    }

    fn params_to(
        &self,
        target: PictureFormat,
        target_panes: Panes,
        format: PictureFormat,
        shown: Area,
        pixel_aspect: Fraction,
    ) -> RenderParams {
        let RenderParams { source: first, orientation, .. } = self.first;
        let shape = |size: Size, aspect: Fraction| {
            f64::from(size.width) * aspect.value() / f64::from(size.height)
        };
        let widening = shape(shown.size, pixel_aspect) / shape(first.size, self.first_aspect);
        // A view has its own shape, whatever the frame's.
        let widening = if self.first.reframing.is_some() { 1.0 } else { widening };
        let upright_widening = if orientation.transpose { 1.0 / widening } else { widening };
        let is_last = target.size == self.target.format.size;
        let of_largest = if is_last { self.target.widening } else { self.target.first_widening() };
        RenderParams {
            source: format,
            target,
            target_panes,
            crop: self.first.crop.rescaled(first.size, shown.size).within(shown),
            place: letterbox(target.size, target_panes, of_largest * upright_widening),
            stated_peak: self.source_hdr.peak(format.color.transfer),
            ..self.first.clone()
        }
    }

    /// What is made of a frame like `source`, to be shown at `time` for `duration`.
    pub fn result(&self, source: &FrameInfo, time: Timestamp, duration: Timestamp) -> FrameInfo {
        let Target { hdr, fields, .. } = self.target;
        let format = self.target_for(source.format);
        let keeps_fields = self.preserve || fields.is_some();
        let fields = if keeps_fields { self.field_order.or(source.fields) } else { None };
        let shown = Area::whole(format.size);
        let pixel_aspect = Fraction::ONE;
        FrameInfo { format, shown, pixel_aspect, fields, time, duration, hdr }
    }

    /// Whether each frame's transparency goes along with it.
    pub fn keeps_alpha(&self) -> bool {
        self.keeps_alpha
    }

    /// The render parameters that give the first frame the output's size.
    fn last(&self) -> &RenderParams {
        self.finishing.as_ref().unwrap_or(&self.first)
    }

    /// The bridge that the finished pictures are made for, and how many of them are kept, where a sink keeps
    /// `frames_held`. An interpolator or a mask takes them where they are, and makes the sink's own.
    pub fn outlet(&self, route: &Route, frames_held: usize) -> (Bridge, usize) {
        if self.interpolates || self.masks {
            (Bridge::Copy, 0)
        } else {
            (route.edges.out_of_filters, frames_held)
        }
    }

    /// The most frames that output pictures hold, beyond one with its two neighbours.
    pub fn frames_held(&self) -> usize {
        let reach = self.field_rule.reach();
        reach.saturating_sub(1) + if self.looks_ahead { reach } else { 0 }
    }

    /// Whether an interlaced frame would neither be deinterlaced nor keep its flags. Only FFV1 can flag
    /// single frames of a track that began progressive.
    pub fn loses_fields(&self) -> bool {
        let flags_frames =
            self.target.fields.is_some() || (self.preserve && self.target.codec == Codec::Ffv1);
        self.field_rule == FieldRule::Deinterlace(Deinterlace::Off) && !flags_frames
    }

    /// The step down to a cheaper scaler, if `filters` take one.
    pub fn cheaper_scaler(&self, filters: Filters) -> Option<Fallback> {
        let (wanted, taken) = self
            .last()
            .scaler()
            .zip(self.scaler(filters))
            .filter(|(wanted, taken)| wanted != taken)?;
        let change = Change::Scaler { from: wanted, to: taken };
        Some(Fallback::new(change, "the CPU route has only separable kernels"))
    }

    pub(super) fn scaler(&self, filters: Filters) -> Option<Scaler> {
        self.last()
            .scaler()
            .map(|scaler| if filters == Filters::Cpu { cpu::scaler_for(scaler) } else { scaler })
    }
}

/// A still, a frame of a constant rate and a screen all take the picture that is on screen at some time. Only the
/// next picture's time tells which that is.
pub(super) fn looks_ahead(request: Request) -> bool {
    matches!(request.sink, SinkKind::Pictures | SinkKind::Screen { .. })
        || request.settings.fps.is_some()
}

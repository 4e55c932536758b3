//! What a reader is asked to make of a video's frames.

use crate::{
    CameraMove, ColorTarget, Crop, DataType, Deinterlace, Device, Error, FilterChoice, FrameRate,
    Hwaccel, Layout, Look, ProjectionChoice, Result, Settings, Size, SizeLimit, StereoChoice,
};
use framestay_core::crop::Area;
use framestay_core::named;
use framestay_core::plan::{Request, SinkKind, SourceInfo, check_settings};
use framestay_core::tensor::Packing;

named! {
    /// How a picture goes into a box of another shape.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Fit {
        /// It keeps its shape, so one side falls short of the box's.
        #[default]
        Inside = "inside",
        /// It keeps its shape and fills the box, and loses what stands out on both sides.
        Cover = "cover",
        /// It takes the box's shape.
        Stretch = "stretch",
    }
}

/// How a [`VideoReader`](super::VideoReader) reads. The default gives upright, progressive SDR pictures with
/// square pixels, as bytes in system memory with the channels first.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ReaderOptions {
    /// Where the tensors are.
    pub device: Device,
    /// Their kind of number. Any but bytes is made of 16-bit samples.
    pub data_type: DataType,
    /// The order of each picture's axes.
    pub layout: Layout,
    /// Whether each picture has one channel, BT.709's luma, in place of red, green and blue.
    pub grey: bool,
    /// What is subtracted from red, green and blue. Grey takes the first. Only floats can have one.
    pub mean: [f32; 3],
    /// What red, green and blue are then divided by. Grey takes the first. Only floats can have one.
    pub std: [f32; 3],
    /// The rate at which frames are picked or repeated. By default each of the video's is given once.
    pub fps: Option<FrameRate>,
    /// The box for the picture. By default it keeps its size.
    pub size: Option<SizeLimit>,
    /// How it goes into that.
    pub fit: Fit,
    /// The part of the upright picture to keep, before it is fitted.
    pub crop: Option<Crop>,
    /// Flat views of spherical video, in place of its whole picture. They fill `size`, whatever the `fit`.
    pub view: Option<CameraMove>,
    /// How the video lies around its viewer, whatever its tags say.
    pub projection: Option<ProjectionChoice>,
    /// How the video holds two eyes, whatever its tags say. Of MV-HEVC, both eyes are decoded into this layout.
    pub stereo: Option<StereoChoice>,
    /// What the numbers mean. By default HDR is tone-mapped, and a wide gamut is brought into BT.709.
    pub color: ColorTarget,
    /// The methods of scaling and tone mapping. By default the peak is not measured, as that makes each
    /// picture depend on the two seconds before it.
    pub look: Look,
    /// Which frames are deinterlaced.
    pub deinterlace: Deinterlace,
    /// The video, by its place among all the file's tracks. By default, the one that a player would show.
    pub video_track: Option<usize>,
    /// The frame rate of a raw stream or of pictures, which have no timestamps.
    pub input_fps: Option<FrameRate>,
    /// Whether hardware decoders are used. By default only for tensors on a GPU.
    pub hwaccel: Option<Hwaccel>,
    /// Where pictures are processed. By default on the tensors' own device.
    pub filters: Option<FilterChoice>,
    /// The most decoders that work at once, from 1 to 64. By default it follows from the machine.
    pub lanes: Option<usize>,
    /// The most bytes of tensors that are made ahead of their turn, though one batch always is. By default
    /// 1 GiB of system memory, or a quarter of the GPU's free memory up to 16 GiB.
    pub memory: Option<u64>,
}

impl Default for ReaderOptions {
    fn default() -> Self {
        let mut look = Look::QUALITY;
        look.measure_peak = false;
        Self {
            device: Device::Cpu,
            data_type: DataType::default(),
            layout: Layout::default(),
            grey: false,
            mean: [0.0; 3],
            std: [1.0; 3],
            fps: None,
            size: None,
            fit: Fit::default(),
            crop: None,
            view: None,
            projection: None,
            stereo: None,
            color: ColorTarget::Sdr,
            look,
            deinterlace: Deinterlace::default(),
            video_track: None,
            input_fps: None,
            hwaccel: None,
            filters: None,
            lanes: None,
            memory: None,
        }
    }
}

impl ReaderOptions {
    /// Refuses what no video could be read with.
    pub(crate) fn check(&self) -> Result<()> {
        check_settings(Request { settings: &self.settings(), sink: self.sink() })?;
        if self.size.is_none() && self.fit != Fit::Inside {
            return Err(Error::usage(format_args!("a fit of '{}' needs a size", self.fit)));
        }

        let is_whole = matches!(self.data_type, DataType::U8 | DataType::U16);
        if is_whole && (self.mean, self.std) != ([0.0; 3], [1.0; 3]) {
            return Err(Error::usage(format_args!(
                "mean and std need floats, not {}",
                self.data_type
            )));
        }
        if !self.mean.iter().all(|mean| mean.is_finite()) {
            return Err(Error::usage("mean must be finite"));
        }
        if !self.std.iter().all(|&std| std.is_normal() && std > 0.0) {
            return Err(Error::usage("std must be finite and above zero"));
        }
        Ok(())
    }

    pub(crate) fn packing(&self) -> Packing {
        let plain = Packing::plain(self.data_type, self.layout);
        Packing { is_grey: self.grey, mean: self.mean, std: self.std, ..plain }
    }

    pub(super) fn sink(&self) -> SinkKind {
        SinkKind::Tensors { data_type: self.data_type, in_cuda: self.device != Device::Cpu }
    }

    /// The settings that do not depend on the video.
    pub(super) fn settings(&self) -> Settings {
        let (hwaccel, filters) = match self.device {
            Device::Cpu => (Hwaccel::Off, FilterChoice::Cpu),
            Device::Cuda(_) => (Hwaccel::Auto, FilterChoice::Auto),
        };
        let mut settings = Settings::default();
        settings.size = self.size;
        settings.crop = self.crop;
        settings.view.clone_from(&self.view);
        settings.projection = self.projection;
        settings.stereo = self.stereo;
        settings.color = self.color;
        settings.look = self.look;
        settings.deinterlace = self.deinterlace;
        settings.video_track = self.video_track;
        settings.lanes = self.lanes;
        settings.input_fps = self.input_fps;
        settings.hwaccel = self.hwaccel.unwrap_or(hwaccel);
        settings.filters = self.filters.unwrap_or(filters);
        settings
    }

    /// The settings for one video, with the crop and the size that fill the box.
    pub(super) fn settings_for(&self, source: &SourceInfo) -> Settings {
        let mut settings = self.settings();
        let Some(Framing { kept, shown, size }) = self.framing(source) else { return settings };
        settings.size = Some(SizeLimit::Exactly(size));
        if self.fit == Fit::Cover {
            let left = (kept.size.width - shown.width) / 2;
            let top = (kept.size.height - shown.height) / 2;
            settings.crop = Some(Crop::Area(Area { left, top, size: shown }.within(kept)));
        }
        settings
    }

    /// How a video fills the box. `None` where it need not, or the crop does not lie inside it.
    pub(crate) fn framing(&self, source: &SourceInfo) -> Option<Framing> {
        if self.fit == Fit::Inside || self.view.is_some() {
            return None;
        }
        let upright = source.orientation.turn(source.shown.size);
        let kept = self.crop.map_or(Some(Area::whole(upright)), |crop| crop.area_in(upright))?;

        let aspect =
            source.pixel_aspect.value().powi(if source.orientation.transpose { -1 } else { 1 });
        let shape = |size: Size| f64::from(size.width) / f64::from(size.height);
        let size = self.size?.box_for(shape(kept.size) * aspect < 1.0)?;

        let widening =
            if self.fit == Fit::Cover { shape(kept.size) * aspect / shape(size) } else { 1.0 };
        let side =
            |side: u32, excess: f64| ((f64::from(side) / excess.max(1.0)).round() as u32).max(1);
        let shown =
            Size::new(side(kept.size.width, widening), side(kept.size.height, 1.0 / widening));
        Some(Framing { kept, shown, size })
    }
}

/// How a video fills a box.
pub(crate) struct Framing {
    /// The part of the upright picture that the user's crop leaves.
    pub kept: Area,
    /// How much of that part is shown.
    pub shown: Size,
    /// The size that it is scaled to.
    pub size: Size,
}

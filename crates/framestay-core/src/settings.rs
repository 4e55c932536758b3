//! What the user asks of a job.

use crate::background::Background;
use crate::cfr::FrameRate;
use crate::codec::Codec;
use crate::color::Lut;
use crate::crop::Crop;
use crate::fields::{Deinterlace, FieldOrder};
use crate::look::Look;
use crate::models::{AiDevice, Model};
use crate::pixel::{Chroma, PictureFormat};
use crate::profile::Profile;
use crate::size::SizeLimit;
use crate::spatial::{ProjectionChoice, StereoChoice};
use crate::speed::Speed;
use crate::sphere::CameraMove;
use crate::timecode::{Timecode, TimecodeRange};
use crate::tracks::{AudioCodec, SubtitleSource, TrackChoice};
use std::path::PathBuf;
use std::time::Duration;

pub use crate::rate::{Bitrate, FileSize, Rate};

/// How to convert. The default gives a file that looks and sounds like the source and plays anywhere.
///
/// A decoder, encoder, bridge or filter route that is named here is forced: the job fails rather
/// than step down from it.
///
/// With serde it is stored in a form that every later release reads.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The box to fit the picture into. By default it keeps its size.
    pub size: Option<SizeLimit>,
    /// The box that a larger picture is shrunk into. A smaller one keeps its size.
    pub max_size: Option<SizeLimit>,
    /// For HLS and DASH, the box of each rendition. None is enlarged, so a small video gets fewer.
    pub ladder: Vec<SizeLimit>,
    /// The part of the picture to keep. By default, all that the file says is shown.
    pub crop: Option<Crop>,
    /// A turn after the picture has been made upright and cropped.
    pub rotate: Rotation,
    /// How the input lies around its viewer, whatever its tags say. The output is tagged so.
    pub projection: Option<ProjectionChoice>,
    /// How the input holds two eyes, whatever its tags say. The output is tagged so. Of MV-HEVC, both eyes are decoded
    /// into this layout.
    pub stereo: Option<StereoChoice>,
    /// Makes flat video of what a camera in the middle of spherical video sees. It fills `size`, by default 1920x1080.
    pub view: Option<CameraMove>,
    /// Which frames are deinterlaced.
    pub deinterlace: Deinterlace,
    /// Whether to rebuild film from 3:2 pulldown, in place of deinterlacing.
    pub detelecine: bool,
    /// The order of the fields, for a file that flags it wrongly or not at all.
    pub field_order: Option<FieldOrder>,
    /// Takes noise away with the help of the neighbouring frames, before all else. By default the noise stays.
    pub denoise: Option<Denoise>,
    /// A constant frame rate, made by repeating and dropping pictures. By default each keeps its time.
    pub fps: Option<FrameRate>,
    /// How fast the output plays. Its frame rate is `fps`, or else the input's, and audio keeps its pitch. `start`,
    /// `duration` and `end` count the input's time.
    pub speed: Speed,
    /// Whether the frames of `fps` or `speed` that fall between two pictures are made anew, by following their motion.
    pub interpolate: bool,
    /// An ONNX model such as RIFE, which makes those frames in place of the built-in way. It implies `interpolate`.
    pub interpolation_model: Option<PathBuf>,
    /// The frame rate of a raw stream, which has no timestamps. It wins over a rate in the stream's own headers.
    pub input_fps: Option<FrameRate>,
    /// Whether the input is the first picture of an image sequence, whose names count up. `input_fps` gives its rate.
    pub sequence: bool,
    /// A table that the source's colours go through first.
    pub lut: Option<Lut>,
    /// Whether the output is HDR, and of which kind.
    pub color: ColorTarget,
    /// Other primaries for SDR output.
    pub primaries: Option<OutputPrimaries>,
    /// The methods of scaling, tone mapping and finishing.
    pub look: Look,
    /// The AI models that pictures go through, in order. They come after deinterlacing, cropping, turning, a LUT
    /// and tone mapping, and before scaling. The output is as large as they make it, unless `size` is given.
    pub models: Vec<Model>,
    /// A model that finds the subject of each finished picture. The rest becomes transparent, or the `background`.
    pub mask: Option<Model>,
    /// What goes behind the subject of `mask`.
    pub background: Option<Background>,
    /// Where the models run.
    pub ai_device: AiDevice,
    /// The side of the tiles that a frame is cut into for them, without their overlap: 16 pixels or more. By
    /// default a frame is cut only where memory is short.
    pub tile: Option<u32>,
    /// Turns every correction off, and keeps fields, pixel aspect, rotation tag and pixel format.
    /// The codec is then FFV1 unless another is named, and with that the output is bit-exact.
    pub preserve: bool,
    /// By default H.264, or HEVC for HDR; VP9 in WebM.
    pub codec: Option<Codec>,
    /// The quality of ProRes or DNxHR. By default ProRes 422 and DNxHR HQ or HQX, or their 4:4:4 profile
    /// for such a source. Without a codec it stands for its own, and `Hq` for ProRes.
    pub profile: Option<Profile>,
    /// Bits per sample: 8, 10 or 12. The default depends on the codec and the source.
    pub depth: Option<u8>,
    /// By default 4:2:0; ProRes, DNxHR and FFV1 follow the source.
    pub chroma: Option<Chroma>,
    /// By default a constant quality that suits the encoder.
    pub rate: Option<Rate>,
    /// The most that the video takes, through a buffer of one second.
    pub max_bitrate: Option<Bitrate>,
    /// Puts a keyframe at each multiple of this time, and none at scene cuts. HLS and DASH have 2 seconds by default.
    pub keyframe_interval: Option<Duration>,
    /// FFmpeg's options for the encoder, as names and values. Unless one is forced, that is the codec's software encoder.
    pub encoder_options: Vec<(String, String)>,
    /// How much time the encoder spends on a smaller file.
    pub effort: Effort,
    /// Draws each frame's timecode into it.
    pub burn_timecode: bool,
    /// Text to draw into the pictures. `{name}` stands for the input's name, and `{{name}}` for `{name}`.
    pub text: Option<String>,
    /// A PNG or JPEG file to lay over a corner of the pictures.
    pub watermark: Option<PathBuf>,
    /// The video to convert, by its place among all the file's tracks. By default, the one that a player would show.
    pub video_track: Option<usize>,
    /// The audio tracks to keep.
    pub audio_tracks: TrackChoice,
    /// The subtitle tracks to keep.
    pub subtitle_tracks: TrackChoice,
    /// Subtitles to draw into the pictures, after all else. A track that is drawn is not also kept.
    pub burn_subtitles: Option<SubtitleSource>,
    /// Files of subtitles, each of which becomes a track. A name like `film.de.srt` gives its language.
    pub subtitle_files: Vec<PathBuf>,
    /// The character set of subtitle text that is not Unicode, such as `windows-1252` or `shift_jis`.
    pub subtitle_encoding: Option<String>,
    /// By default audio is copied if the container can hold it, and else becomes AAC, or Opus in WebM.
    /// Beside ProRes or DNxHR in MOV it is PCM.
    pub audio_codec: Option<AudioCodec>,
    /// Bits a second for each audio track, which is then always encoded again.
    pub audio_bitrate: Option<Bitrate>,
    /// Audio samples a second. By default the source's, if the codec has it.
    pub audio_rate: Option<u32>,
    /// The channels of each audio track: 1, 2, 6 or 8. Mono tracks of one language become one track.
    pub audio_channels: Option<u32>,
    /// The loudness that each audio track is brought to, in LUFS (EBU R 128), with true peaks under -1 dBTP.
    pub loudness: Option<f32>,
    /// The output's title, in place of the input's.
    pub title: Option<String>,
    /// The timecode of the output's first frame, in place of the input's.
    pub timecode: Option<Timecode>,
    /// The name of the output's reel, in place of the input's.
    pub reel: Option<String>,
    /// Gives the output file the input's dates.
    pub keep_dates: bool,
    /// Leaves out tags, XMP, timecode, chapters, cover art, telemetry and attachments other than fonts.
    /// Tracks keep their language.
    pub strip_metadata: bool,
    /// Whether damaged or cut-off input is an error, and so an output that is shorter than the input declares.
    /// Otherwise it is converted as far as it can be, with a warning.
    pub strict: bool,
    /// Where to begin, from the start of the input.
    pub start: Duration,
    /// How much to convert. By default, all that follows `start`.
    pub duration: Option<Duration>,
    /// Where to stop, from the start of the input, in place of `duration`.
    pub end: Option<Duration>,
    /// The start, the end and the duration, where they are given as timecode.
    pub timecodes: TimecodeRange,
    /// Whether hardware decoders and encoders are used.
    pub hwaccel: Hwaccel,
    /// Where pictures are processed.
    pub filters: FilterChoice,
    /// The only decoder to try.
    pub decoder: Option<Decoder>,
    /// The only encoder to try.
    pub encoder: Option<Encoder>,
    /// The only bridge to try.
    pub bridge: Option<Bridge>,
    /// How much of the machine the job takes.
    pub load: Load,
    /// The GPUs that it may use, by their places in the list of devices. Empty means all.
    pub gpus: Vec<usize>,
    /// How many segments run at once, from 1 to 64. By default it follows from `load`.
    pub lanes: Option<usize>,
    /// About how long a segment is. By default it follows from the job's length and its lanes.
    pub segment_length: Option<Duration>,
    /// The very frames to make, for a clip that must match others. One of another shape gets black bars.
    #[doc(hidden)]
    #[serde(skip)]
    pub canvas: Option<PictureFormat>,
    /// Whether MV-HEVC gives both eyes where FFmpeg can, as a headset wants them, unless `stereo` is given.
    #[doc(hidden)]
    #[serde(skip)]
    pub prefers_both_eyes: bool,
    /// The channels that a track with more is mixed down to, for a target size. No tracks are merged for it.
    #[doc(hidden)]
    #[serde(skip)]
    pub max_audio_channels: Option<u32>,
}

impl Settings {
    /// Whether the video's packets are copied.
    #[doc(hidden)]
    pub fn copies_video(&self) -> bool {
        self.codec == Some(Codec::Copy)
    }

    /// Whether the output has the input's pictures as they are stored, with the tags that say how to show them.
    #[doc(hidden)]
    pub fn keeps_pictures(&self) -> bool {
        self.preserve || self.copies_video()
    }

    /// Whether the output shows another part of the picture, or another way up, so that its projection and its stereo
    /// layout no longer hold.
    #[doc(hidden)]
    pub fn loses_layout(&self) -> bool {
        self.crop.is_some() || self.rotate != Rotation::None || self.view.is_some()
    }

    /// Whether the job runs any model.
    #[doc(hidden)]
    pub fn has_models(&self) -> bool {
        !self.models.is_empty() || self.interpolation_model.is_some() || self.mask.is_some()
    }

    /// Whether the output plays slower or faster than the input.
    #[doc(hidden)]
    pub fn changes_speed(&self) -> bool {
        self.speed != Speed::NORMAL
    }

    /// At a constant rate, the output's frames for each second of the input.
    #[doc(hidden)]
    pub fn fps_in_source(&self) -> Option<FrameRate> {
        self.fps.map(|fps| fps.in_source(self.speed))
    }

    /// Whether new frames are made between the pictures.
    #[doc(hidden)]
    pub fn interpolates(&self) -> bool {
        self.interpolate || self.interpolation_model.is_some()
    }

    /// Whether a mask is to become transparency.
    #[doc(hidden)]
    pub fn makes_alpha(&self) -> bool {
        self.mask.is_some() && self.background.is_none()
    }

    /// Whether anything is drawn over the pictures.
    #[doc(hidden)]
    pub fn has_overlays(&self) -> bool {
        self.burn_timecode
            || self.text.is_some()
            || self.watermark.is_some()
            || self.burn_subtitles.is_some()
    }

    /// Whether only a part of the input is taken.
    #[doc(hidden)]
    pub fn is_trimmed(&self) -> bool {
        !self.start.is_zero()
            || self.duration.is_some()
            || self.end.is_some()
            || self.timecodes != TimecodeRange::default()
    }
}

named! {
    /// The kind of colour that the output has.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum ColorTarget {
        /// The source's own.
        #[default]
        Keep = "keep",
        /// HDR is tone-mapped to BT.709. An SDR source keeps its own curve and primaries.
        Sdr = "sdr",
        /// PQ in BT.2020, with static metadata.
        Hdr10 = "hdr10",
        /// HLG in BT.2020.
        Hlg = "hlg",
    }
}

named! {
    /// How much the denoiser takes for noise. It measures the noise itself.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Denoise {
        /// Less than it measures, which leaves some grain and the finest texture.
        Light = "light",
        /// What it measures.
        #[default]
        Medium = "medium",
        /// More than it measures, for noise that compression has smeared.
        Strong = "strong",
    }
}

named! {
    /// The colours of red, green and blue that SDR output can be given.
    #[non_exhaustive]
    pub enum OutputPrimaries {
        /// BT.601 with 525 lines.
        Bt601Ntsc = "bt601-525",
        /// BT.601 with 625 lines.
        Bt601Pal = "bt601-625",
        /// HD video and sRGB.
        Bt709 = "bt709",
        /// Display P3.
        P3 = "p3",
        /// UHD.
        Bt2020 = "bt2020",
    }
}

named! {
    /// A clockwise turn, in degrees.
    #[derive(Default)]
    pub enum Rotation {
        /// None.
        #[default]
        None = "0",
        /// To the right.
        Quarter = "90",
        /// Upside down.
        Half = "180",
        /// To the left.
        ThreeQuarters = "270",
    }
}

named! {
    /// How much time the encoder spends on a smaller file.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Effort {
        /// Like x264's `veryfast`.
        Fast = "fast",
        /// Like x264's `medium`.
        #[default]
        Balanced = "balanced",
        /// Like x264's `slow`.
        Best = "best",
    }
}

named! {
    /// Whether hardware decoders and encoders are used.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Hwaccel {
        /// Where they score best.
        #[default]
        Auto = "auto",
        /// Wherever they work. The job fails if it would use neither.
        On = "on",
        /// Never.
        Off = "off",
    }
}

named! {
    /// How much of the machine a job takes.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Load {
        /// One lane on one GPU, at low priority.
        Low = "low",
        /// As many lanes as the hardware has room for.
        #[default]
        Balanced = "balanced",
        /// Half as many again, so that no engine waits while a lane starts or ends.
        Full = "full",
    }
}

named! {
    /// Where pictures are to be processed, if they need it.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum FilterChoice {
        /// On a real GPU, or else on the CPU.
        #[default]
        Auto = "auto",
        /// With the GPU kernels, on a software adapter if there is no other.
        Gpu = "gpu",
        /// On the CPU.
        Cpu = "cpu",
    }
}

named! {
    /// A way to decode video.
    #[non_exhaustive]
    pub enum Decoder {
        /// NVIDIA's.
        Nvdec = "nvdec",
        /// Intel's and AMD's, on Linux.
        Vaapi = "vaapi",
        /// Intel Quick Sync.
        Qsv = "qsv",
        /// Direct3D 11, on Windows.
        D3d11va = "d3d11va",
        /// Direct3D 12, on Windows.
        D3d12va = "d3d12va",
        /// Apple's.
        VideoToolbox = "videotoolbox",
        /// Vulkan Video. It is used only when forced, as some drivers hang in it.
        Vulkan = "vulkan",
        /// Framestay's own ProRes, in compute shaders.
        ProresGpu = "prores-gpu",
        /// FFmpeg's decoders, on the CPU.
        Software = "software",
        ..
        /// A plug-in, as `"plugin:NAME"` parses. A report has `none` for a job that decodes no video.
        Registered,
    }
}

named! {
    /// A way to encode video.
    #[non_exhaustive]
    pub enum Encoder {
        /// NVIDIA's.
        Nvenc = "nvenc",
        /// Intel Quick Sync.
        Qsv = "qsv",
        /// AMD's Advanced Media Framework.
        Amf = "amf",
        /// Intel's and AMD's, on Linux.
        Vaapi = "vaapi",
        /// Apple's.
        VideoToolbox = "videotoolbox",
        /// Media Foundation, on Windows.
        MediaFoundation = "mediafoundation",
        /// H.264 on the CPU.
        X264 = "x264",
        /// HEVC on the CPU.
        X265 = "x265",
        /// AV1 on the CPU.
        SvtAv1 = "svt-av1",
        /// VP9 on the CPU.
        Libvpx = "libvpx",
        /// FFmpeg's ProRes, on the CPU.
        Prores = "prores",
        /// FFV1 on the CPU.
        Ffv1 = "ffv1",
        /// Framestay's own ProRes, in compute shaders.
        ProresGpu = "prores-gpu",
        /// FFmpeg's DNxHR, on the CPU.
        Dnxhr = "dnxhr",
        /// GIF, PNG and JPEG, on the CPU.
        Image = "image",
        /// Framestay's own H.264, in compute shaders.
        H264Gpu = "h264-gpu",
        /// Framestay's own HEVC, in compute shaders.
        HevcGpu = "hevc-gpu",
        ..
        /// A plug-in, as `"plugin:NAME"` parses. A report has `copy` for video that is not encoded.
        Registered,
    }
}

named! {
    /// A way to move frames into and out of GPU memory. The best comes first.
    #[non_exhaustive]
    pub enum Bridge {
        /// Memory shared by CUDA and Vulkan, with the GPU ordering the work.
        Semaphore = "semaphore",
        /// Memory shared by CUDA and Vulkan, with the host waiting in between.
        CpuWait = "cpu-wait",
        /// Surfaces of VAAPI and Quick Sync, shared as dma-bufs, on Linux.
        DmaBuf = "dma-buf",
        /// Textures of Direct3D 11 and 12, by shared handles and fences, on Windows.
        Direct3d = "direct3d",
        /// VideoToolbox's pixel buffers, as textures of Metal, on macOS.
        IoSurface = "iosurface",
        /// Frames of Vulkan Video, through memory that its device and ours share.
        Vulkan = "vulkan",
        /// Through pinned system memory, asynchronously.
        Staging = "staging",
        /// Through ordinary system memory.
        Copy = "copy",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_name_lists_the_known_ones() {
        let error = "slow".parse::<Effort>().unwrap_err();
        assert_eq!(error.to_string(), "'slow' is not valid: expected one of fast, balanced, best");
    }
}

//! Cisco's OpenH264 encoder, as a plug-in for Framestay. It writes the Constrained Baseline profile, which the oldest
//! devices and video calls need. `openh264.toml` is its manifest.

use framestay_plugin::{
    Color, Encoder, EncoderConfig, Format, Frame, Packet, Pixels, Plane, Result, Stream, abi,
};
use openh264::OpenH264API;
use openh264::encoder::{
    self as cisco, BitRate, ColorPrimaries, Complexity, FrameRate, FrameType, IntraFramePeriod,
    MatrixCoefficients, QpRange, RateControlMode, TransferCharacteristics, VuiConfig,
};
use openh264::formats::YUVSource;

/// A fixed quantiser gives about the picture that x264 does at a rate factor so much lower.
const QUANTISER_ABOVE_CRF: f32 = 3.0;
const HIGHEST_QUANTISER: u8 = 51;

const PRIMARIES: &[ColorPrimaries] = {
    use ColorPrimaries::*;
    &[Bt709, Unspecified, Bt470M, Bt470BG, Smpte170M, Smpte240M, Film, Bt2020]
};
const TRANSFERS: &[TransferCharacteristics] = {
    use TransferCharacteristics::*;
    &[
        Bt709,
        Unspecified,
        Bt470M,
        Bt470Bg,
        Smpte170M,
        Smpte240M,
        Linear,
        Srgb,
        Bt2020_10,
        Bt2020_12,
        Smpte2084,
        Hlg,
    ]
};
const MATRICES: &[MatrixCoefficients] = {
    use MatrixCoefficients::*;
    &[Identity, Bt709, Unspecified, Fcc, Bt470Bg, Smpte170M, Smpte240M, Ycgco, Bt2020Ncl, Bt2020Cl]
};

framestay_plugin::export!(encoder: OpenH264);

struct OpenH264 {
    encoder: cisco::Encoder,
    ready: Option<Packet>,
}

impl Encoder for OpenH264 {
    fn open(EncoderConfig { settings, .. }: &EncoderConfig) -> Result<(Self, Stream)> {
        if settings.max_bitrate > 0 {
            return Err("it can keep to --max-bitrate only by dropping frames".into());
        }
        let [frames, seconds] = settings.frame_rate;
        let complexity = match settings.effort {
            abi::EFFORT_FAST => Complexity::Low,
            abi::EFFORT_BEST => Complexity::High,
            _ => Complexity::Medium,
        };
        let config = cisco::EncoderConfig::new()
            .skip_frames(false)
            .num_threads(1)
            .complexity(complexity)
            .max_frame_rate(FrameRate::from_hz(frames as f32 / seconds as f32))
            .intra_frame_period(IntraFramePeriod::from_num_frames(settings.keyframe_interval))
            .scene_change_detect(settings.may_add_keyframes != 0)
            .rate_control_mode(RateControlMode::Bitrate)
            .vui(vui(settings.color)?);
        let config = match settings.bitrate {
            0 => {
                let quantiser = (settings.crf + QUANTISER_ABOVE_CRF).round() as u8;
                let quantiser = quantiser.min(HIGHEST_QUANTISER);
                config.qp(QpRange::new(quantiser, quantiser))
            }
            bitrate => config.bitrate(BitRate::from_bps(bitrate.try_into()?)),
        };
        let encoder = cisco::Encoder::with_api_config(OpenH264API::from_source(), config)?;
        Ok((Self { encoder, ready: None }, Stream::default()))
    }

    fn send(&mut self, frame: Option<(&Frame, Pixels)>) -> Result<()> {
        let Some((frame, pixels)) = frame else { return Ok(()) };
        let planes = pixels.planes().ok_or("it takes frames only in system memory")?;
        if frame.flags & abi::KEYFRAME != 0 {
            self.encoder.force_intra_frame();
        }
        let coded = self.encoder.encode(&Picture { format: frame.format, planes })?;
        let is_keyframe = coded.frame_type() == FrameType::IDR;
        self.ready = Some(Packet { data: coded.to_vec(), id: frame.id, is_keyframe });
        Ok(())
    }

    fn receive(&mut self) -> Result<Option<Packet>> {
        Ok(self.ready.take())
    }
}

struct Picture<'a> {
    format: Format,
    planes: [Plane<&'a [u8]>; 3],
}

impl YUVSource for Picture<'_> {
    fn dimensions(&self) -> (usize, usize) {
        (self.format.width as usize, self.format.height as usize)
    }

    fn strides(&self) -> (usize, usize, usize) {
        self.planes.each_ref().map(|plane| plane.pitch).into()
    }

    fn y(&self) -> &[u8] {
        self.planes[0].data
    }

    fn u(&self) -> &[u8] {
        self.planes[1].data
    }

    fn v(&self) -> &[u8] {
        self.planes[2].data
    }
}

/// The colour tags, if the crate has a name for each.
fn vui(color: Color) -> Result<VuiConfig> {
    fn named<T: Copy>(names: &[T], number: fn(T) -> u8, code: u32) -> Result<T> {
        let name = names.iter().copied().find(|&name| u32::from(number(name)) == code);
        Ok(name.ok_or("it cannot write the video's colour tags")?)
    }
    Ok(VuiConfig::new()
        .color_primaries(named(PRIMARIES, ColorPrimaries::as_u8, color.primaries)?)
        .transfer_characteristics(named(TRANSFERS, TransferCharacteristics::as_u8, color.transfer)?)
        .matrix_coefficients(named(MATRICES, MatrixCoefficients::as_u8, color.matrix)?)
        .full_range(color.is_full_range != 0))
}

//! Made-up video of the kinds that trouble an encoder.

use framestay_core::color::Color;
use framestay_core::pixel::{Chroma, PictureFormat, PixelFormat};
use framestay_core::size::Size;
use framestay_core::time::Fraction;
use framestay_encoding::{Format, Timing};

/// What a clip shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    /// A textured scene that drifts by fractions of a pixel, with a patch that crosses it and a little grain.
    Scene,
    /// The same, moving by dozens of pixels a frame.
    Pan,
    /// The scene, out of black and into it again.
    Fade,
    /// The scene, with another picture in place of every eleventh frame.
    Flashes,
    /// Another scene after so many frames.
    Cuts(u32),
    /// Coloured glyphs on white, which scroll by lines.
    Text,
    /// Noise of all levels.
    Noise,
    /// Noise of only black and white.
    Extremes,
    /// Black, in every frame.
    Black,
}

impl Content {
    /// Each kind.
    pub const ALL: [Self; 10] = [
        Self::Scene,
        Self::Pan,
        Self::Fade,
        Self::Flashes,
        Self::Cuts(1),
        Self::Cuts(7),
        Self::Text,
        Self::Noise,
        Self::Extremes,
        Self::Black,
    ];

    /// A sample from 0 to below 256.
    fn sample(self, plane: u32, [x, y]: [u32; 2], frame: u32) -> f64 {
        let neutral = if plane == 0 { 16.0 } else { 128.0 };
        let noise = hash([plane, x, y, frame]);
        let scene =
            |which, speed| scene(which, plane, [x, y], speed * f64::from(frame)) + 3.0 * noise;
        match self {
            Self::Scene => scene(0, 1.0),
            Self::Pan => scene(0, 29.0),
            Self::Fade => {
                neutral + (scene(0, 1.0) - neutral) * (f64::from(frame) / 16.0).sin().abs()
            }
            Self::Flashes => scene(u32::from(frame % 11 == 10), 1.0),
            Self::Cuts(length) => scene(frame / length, 1.0),
            Self::Text => {
                let y = y + frame / 3 * 12;
                let is_ink = x % 8 < 6
                    && y % 12 < 9
                    && hash([x % 8, y % 12 / 2, (26.0 * hash([x / 8, y / 12, 0, 0])) as u32, 0])
                        < 0.4;
                if is_ink {
                    255.0 * hash([plane, y / 12, 1, 1]) * 0.8
                } else if plane == 0 {
                    235.0
                } else {
                    128.0
                }
            }
            Self::Noise => 256.0 * noise,
            Self::Extremes => 255.0 * noise.round(),
            Self::Black => neutral,
        }
    }
}

/// A number from 0 to 1.
fn hash(words: [u32; 4]) -> f64 {
    let seed = words.iter().fold(0, |seed: u64, &word| {
        (seed ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23)
    });
    fastrand::Rng::with_seed(seed).f64()
}

/// Random values on a grid of this `spacing`, joined by straight lines.
fn texture(which: u32, spacing: f64, place: [f64; 2]) -> f64 {
    let [x, y] = place.map(|pixels| pixels / spacing + 1000.0);
    let corner =
        |right: u32, down: u32| hash([which, spacing as u32, x as u32 + right, y as u32 + down]);
    let row = |down| corner(0, down) * (1.0 - x.fract()) + corner(1, down) * x.fract();
    row(0) * (1.0 - y.fract()) + row(1) * y.fract()
}

fn scene(which: u32, plane: u32, place: [u32; 2], time: f64) -> f64 {
    let [x, y] = place.map(f64::from);
    let is_patch = (x - 2.5 * time).rem_euclid(90.0) < 28.0 && (y + time).rem_euclid(70.0) < 25.0;
    let place =
        if is_patch { [x - 2.5 * time, y + time] } else { [x + 0.7 * time, y - 0.3 * time] };
    let which = 8 * which + 2 * plane + u32::from(is_patch);
    let detail = 120.0 * texture(which, 11.0, place) + 60.0 * texture(which, 3.0, place);
    if plane == 0 { 30.0 + detail } else { 98.0 + detail / 3.0 }
}

/// Frames in our own layout, whose rows are padded with ones that would show if they were read.
#[derive(Clone)]
pub struct Clip {
    /// What each frame is.
    pub format: Format,
    /// Each frame's bytes and time.
    pub frames: Vec<(Vec<u8>, Timing)>,
}

/// 8-bit video of this size, in three planes.
pub fn format(width: u32, height: u32) -> Format {
    let picture = PictureFormat {
        size: Size::new(width, height),
        pixel: PixelFormat::planar(Chroma::Yuv420, 8),
        color: Color::BT709,
    };
    Format { picture, frame_rate: Fraction::new(30, 1).unwrap() }
}

/// FFmpeg's names for the samples of a `format`: in three planes, and as a GPU's decoder gives them.
pub fn pixel_names(format: &Format) -> [&'static str; 2] {
    if format.depth() > 8 { ["yuv420p10le", "p010le"] } else { ["yuv420p", "nv12"] }
}

impl Clip {
    /// A clip of so many frames.
    pub fn new(format: Format, content: Content, length: u32) -> Self {
        let layout = format.picture.layout();
        let pixel = format.picture.pixel;
        let frame = |frame: u32| {
            let mut bytes = vec![0xff; layout.bytes()];
            for (index, mut plane) in (0..).zip(layout.view_mut(&mut bytes)) {
                for (y, row) in (0..).zip(plane.rows()) {
                    for (x, sample) in (0..).zip(row.chunks_mut(pixel.sample_bytes())) {
                        let value = match index {
                            0 => content.sample(0, [x, y], frame),
                            _ if pixel.is_interleaved() => {
                                content.sample(1 + x % 2, [x / 2 * 2, 2 * y], frame)
                            }
                            _ => content.sample(index, [2 * x, 2 * y], frame),
                        };
                        let stored =
                            ((value * f64::from(1 << (pixel.depth - 8))) as u16) << pixel.shift();
                        sample.copy_from_slice(&stored.to_le_bytes()[..pixel.sample_bytes()]);
                    }
                }
            }
            (
                bytes,
                Timing {
                    pts: frame.into(),
                    seconds: 1.0 / format.frame_rate.value(),
                    is_keyframe: false,
                },
            )
        };
        Self { format, frames: (0..length).map(frame).collect() }
    }

    /// A clip of this one's frames, followed by those of `other`.
    pub fn then(mut self, other: Self) -> Self {
        let first = self.frames.len() as i64;
        self.frames.extend(
            other
                .frames
                .into_iter()
                .map(|(bytes, timing)| (bytes, Timing { pts: first + timing.pts, ..timing })),
        );
        self
    }

    /// How long it plays.
    pub fn seconds(&self) -> f64 {
        self.frames.iter().map(|(_, timing)| timing.seconds).sum()
    }
}

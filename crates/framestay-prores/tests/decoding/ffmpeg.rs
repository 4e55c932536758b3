//! Frames from FFmpeg's encoders, and what its decoder makes of any frame.

use framestay_core::fields::FieldOrder;
use framestay_core::pixel::Chroma;
use framestay_core::size::Size;
use framestay_prores::decoder::CodedFrame;
use std::path::Path;
use std::process::Command;

/// The kinds of picture that [`Clip::encode`] makes, a frame each.
const KINDS: u32 = 6;

/// One way to encode.
#[derive(Clone, Copy, Debug)]
pub struct Clip {
    /// FFmpeg's options for the encoder.
    pub encoder: &'static str,
    /// FFmpeg's name for the samples that the encoder is given.
    pub samples: &'static str,
    pub size: Size,
    pub fields: Option<FieldOrder>,
}

fn run(folder: &Path, arguments: &str) -> Vec<u8> {
    let mut command = Command::new("ffmpeg");
    command.args(["-nostdin", "-v", "error"]).args(arguments.split_whitespace());
    let output = command.current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// The 10-bit value at x and y, in pictures from a flat one to the hardest that there are.
fn content(kind: u32, x: u32, y: u32, random: &mut fastrand::Rng) -> u16 {
    let either = |is_white: bool| 1023 * u16::from(is_white);
    match kind % KINDS {
        0 => ((x * 3 + y * 5) % 900 + random.u32(..24)) as u16,
        1 => 700,
        2 => random.u16(..1024),
        3 => either((x + y).is_multiple_of(2)),
        4 => either((x / 8 + y / 8).is_multiple_of(2)),
        _ => either(random.u32(..300) == 0),
    }
}

impl Clip {
    /// The bytes of each frame.
    pub fn encode(self, random: &mut fastrand::Rng) -> Vec<Vec<u8>> {
        let Self { encoder, samples, size, fields } = self;
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("in.raw"), self.pictures(random)).unwrap();

        let interlacing = match fields {
            None => "",
            Some(FieldOrder::TopFirst) => "-vf setfield=tff -flags +ildct",
            Some(FieldOrder::BottomFirst) => "-vf setfield=bff -flags +ildct",
        };
        let input = format!("-f rawvideo -pix_fmt {samples} -s {size} -i in.raw");
        let coded = run(folder.path(), &format!("{input} {interlacing} {encoder} -f rawvideo -"));

        let mut frames = Vec::new();
        let mut rest = &coded[..];
        while let Some(&length) = rest.first_chunk() {
            let frame;
            (frame, rest) = rest.split_at(u32::from_be_bytes(length) as usize);
            frames.push(frame.to_vec());
        }
        assert_eq!(frames.len(), KINDS as usize, "{self:?}");
        frames
    }

    fn pictures(self, random: &mut fastrand::Rng) -> Vec<u8> {
        let Size { width, height } = self.size;
        let chroma_width = if self.samples.contains("422") { width.div_ceil(2) } else { width };
        let mut widths = vec![width, chroma_width, chroma_width];
        if self.samples.starts_with("yuva") {
            widths.push(width);
        }

        let mut bytes = Vec::new();
        for kind in 0..KINDS {
            for &width in &widths {
                for index in 0..width * height {
                    bytes.extend(content(kind, index % width, index / width, random).to_le_bytes());
                }
            }
        }
        bytes
    }
}

/// The samples of `depth` bits that FFmpeg decodes the `frames` to, one plane after another. All have one format.
pub fn decode(frames: &[Vec<u8>], depth: u8) -> Vec<u16> {
    let folder = tempfile::tempdir().unwrap();
    for (index, frame) in frames.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{index}.bin")), frame).unwrap();
    }
    let first = CodedFrame::parse(&frames[0]).unwrap();
    let alpha = if first.alpha_bits.is_some() { "a" } else { "" };
    let chroma = if first.chroma == Chroma::Yuv444 { 444 } else { 422 };
    // The track's tag decides the depth. The plus forbids a conversion.
    let tag = if depth == 12 { "ap4h" } else { "apch" };
    let input = format!("-f image2 -c:v prores -tag:v {tag} -i %d.bin");
    let output = format!("-pix_fmt +yuv{alpha}{chroma}p{depth}le -f rawvideo -");

    let bytes = run(folder.path(), &format!("{input} {output}"));
    bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect()
}

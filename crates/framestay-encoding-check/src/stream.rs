//! A coded clip, and what FFmpeg makes of it.

use crate::clips::Clip;
use framestay_encoding::{Format, Packet};
use std::process::Command;

/// A coded clip.
pub struct Stream {
    /// FFmpeg's name for such a stream.
    pub name: &'static str,
    /// The frames that went in.
    pub format: Format,
    /// The parameter sets.
    pub headers: Vec<u8>,
    /// The pictures, in the order of coding.
    pub packets: Vec<Packet>,
}

impl Stream {
    /// The raw stream.
    pub fn bytes(&self) -> Vec<u8> {
        self.packets
            .iter()
            .fold(self.headers.clone(), |bytes, packet| [bytes, packet.data.clone()].concat())
    }

    /// The size of all pictures.
    pub fn bits(&self) -> f64 {
        self.packets.iter().map(|packet| 8.0 * packet.data.len() as f64).sum()
    }

    /// The `pts` of each keyframe.
    pub fn keyframes(&self) -> Vec<i64> {
        self.packets.iter().filter(|packet| packet.is_keyframe).map(|packet| packet.pts).collect()
    }

    /// What one of FFmpeg's programs prints of it, which must have no complaint. The options that read it take the place
    /// of `IN`.
    pub fn through(&self, command: &str) -> Vec<u8> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, self.bytes()).unwrap();
        let command = command.replace("IN", &format!("-f {} -i IN", self.name));
        let mut words = command
            .split_whitespace()
            .map(|word| if word == "IN" { file.path().as_os_str() } else { word.as_ref() });
        let output = Command::new(words.next().unwrap())
            .args(["-v", "warning"])
            .args(words)
            .output()
            .unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        output.stdout
    }

    /// The frames that a `command` prints as raw planar video.
    pub fn decoded_by(&self, command: &str) -> Vec<u16> {
        self.samples_of(&self.through(command))
    }

    fn samples_of(&self, bytes: &[u8]) -> Vec<u16> {
        let sample = |bytes: &[u8]| bytes.iter().rfold(0, |high, &low| high << 8 | u16::from(low));
        bytes.chunks(self.format.picture.pixel.sample_bytes()).map(sample).collect()
    }

    /// The encoder's own decoded frames in the order of showing, each as three planes without padding.
    pub fn decoded(&self) -> Vec<u16> {
        let mut packets: Vec<_> = self.packets.iter().collect();
        packets.sort_by_key(|packet| packet.pts);
        packets.iter().flat_map(|packet| packet.decoded.as_ref().unwrap()).copied().collect()
    }

    /// The PSNR of its worst frame against a `clip` of three planes.
    pub fn least_psnr(&self, clip: &Clip) -> f64 {
        let layout = clip.format.picture.layout();
        let peak = f64::from(clip.format.picture.pixel.max_value());
        let psnr = |(decoded, (source, _)): (&[u16], &(Vec<u8>, _))| {
            let planes = layout.view(source);
            let samples =
                planes.iter().flat_map(|plane| plane.rows()).flat_map(|row| self.samples_of(row));
            let squares: f64 = samples
                .zip(decoded)
                .map(|(one, &other)| f64::from(one.abs_diff(other)).powi(2))
                .sum();
            10.0 * (peak * peak * decoded.len() as f64 / squares).log10()
        };
        let decoded = self.decoded();
        let frames = decoded.chunks(decoded.len() / clip.frames.len());
        frames.zip(&clip.frames).map(psnr).fold(f64::INFINITY, f64::min)
    }
}

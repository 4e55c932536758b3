//! Putting metadata into a clip's frames, and reading it back with `ffprobe`.

use super::messages::{Rpu, hdr10_plus, pack};
use crate::folder::{Folder, HDR10, NO_HARDWARE, fields, number, pattern};
use crate::mp4::boxed;
use serde_json::Value;

pub const FRAMES: u64 = 30;

const START_CODE: &[u8] = &[0, 0, 0, 1];

/// A frame's units: those that go before its picture, and its RPU.
pub type Units = (Vec<Vec<u8>>, Option<Vec<u8>>);

/// Both kinds of metadata, with the frame's number.
pub fn both(number: u64) -> Units {
    (vec![hdr10_plus(number, 1000)], Some(Rpu::new(8, number).unit()))
}

/// The numbers of these frames, as the metadata should give them.
pub fn numbers(frames: impl IntoIterator<Item = u64>) -> Vec<Option<u64>> {
    frames.into_iter().map(Some).collect()
}

/// A folder with `plain.hevc`, which is HDR10 in GOPs of ten frames, and with `in.mp4`, whose frames have these `units`.
pub fn clip(units: impl Fn(u64) -> Units) -> Folder {
    let coding = format!("{HDR10}:bframes=0:keyint=10:scenecut=0");
    let folder = Folder::with(&format!("{} {coding} plain.hevc", pattern("128x96", 1.2)));
    folder.add_metadata("in", units);
    folder
}

impl Folder {
    /// Makes a `.hevc` and an `.mp4` file of this `name` from `plain.hevc`, which must not be reordered.
    pub fn add_metadata(&self, name: &str, units: impl Fn(u64) -> Units) {
        let plain = self.read("plain.hevc");
        let mut starts: Vec<_> =
            (0..plain.len()).filter(|&at| plain[at..].starts_with(&[0, 0, 1])).collect();
        starts.push(plain.len());

        let mut all = Vec::new();
        let mut frames = 0..;
        for unit in starts.windows(2).map(|ends| &plain[ends[0] + 3..ends[1]]) {
            let is_slice = unit[0] >> 1 < 32;
            let (before, after) =
                if is_slice { units(frames.next().unwrap()) } else { Units::default() };
            all.extend(before.into_iter().chain([unit.to_vec()]).chain(after));
        }
        self.write(&format!("{name}.hevc"), [START_CODE, &all.join(START_CODE)].concat());
        self.ffmpeg(&format!("-r 25 -i {name}.hevc -c copy -use_editlist 0 {name}.mp4"));
    }

    /// Has `in.mp4` say that it is Dolby Vision.
    pub fn add_record(&self, profile: u64, compatibility: u64) {
        let mut record = pack(&[(16, 0x100), (7, profile), (6, 1), (3, 0b101), (4, compatibility)]);
        record.resize(24, 0);
        self.add_to_sample_entry("in.mp4", "hev1", &boxed(b"dvcC", &record));
    }

    /// Converts in software, and returns the warnings as one text.
    pub fn warnings_in_software(&self, arguments: &str) -> String {
        self.warnings(&format!("{arguments} {NO_HARDWARE}"))
    }

    /// A field of each frame's side data. Of a fraction it is the numerator.
    fn field_of_frames(&self, name: &str, key: &str) -> Vec<Option<u64>> {
        let of_frame = |frame: &Value| {
            let entry = frame["side_data_list"]
                .as_array()?
                .iter()
                .find(|entry| entry.get(key).is_some())?;
            fields(entry, key).split('/').next()?.parse().ok()
        };
        self.frames(name).iter().map(of_frame).collect()
    }

    /// The number in each frame's RPU. FFmpeg gives a frame that has none the last that it has decoded.
    pub fn rpu_numbers(&self, name: &str) -> Vec<Option<u64>> {
        self.field_of_frames(name, "source_diagonal")
    }

    /// The frames whose RPUs mark a new scene.
    pub fn scene_starts(&self, name: &str) -> Vec<usize> {
        let flags = self.field_of_frames(name, "scene_refresh_flag");
        (0..flags.len()).filter(|&frame| flags[frame] == Some(1)).collect()
    }

    /// The number in each frame's HDR10+.
    pub fn hdr10_plus_numbers(&self, name: &str) -> Vec<Option<u64>> {
        self.field_of_frames(name, "average_maxrgb")
    }

    #[track_caller]
    pub fn assert_both(&self, name: &str, frames: impl IntoIterator<Item = u64>) {
        let expected = numbers(frames);
        assert_eq!(self.rpu_numbers(name), expected, "{name}");
        assert_eq!(self.hdr10_plus_numbers(name), expected, "{name}");
    }

    /// The profile, the level and the compatibility that the container states.
    pub fn record(&self, name: &str) -> Option<[u8; 3]> {
        let stream = self.stream(name, "v");
        let record = stream["side_data_list"]
            .as_array()?
            .iter()
            .find(|entry| entry.get("dv_profile").is_some())?;
        Some(
            ["dv_profile", "dv_level", "dv_bl_signal_compatibility_id"]
                .map(|key| number(&record[key]) as u8),
        )
    }
}

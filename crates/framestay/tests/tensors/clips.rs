//! Making clips, and looking at them.

use framestay::{FilterChoice, Frames, ReaderOptions, VideoReader};
use std::path::PathBuf;
use std::process::Command;

/// A picture that changes all over from one frame to the next.
pub fn moving(frames: usize) -> String {
    format!("-f lavfi -i testsrc2=s=96x64:r=25,trim=end_frame={frames},scroll=h=0.043")
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        framestay::quiet_libraries();
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn files(&self) -> usize {
        self.0.path().read_dir().unwrap().count()
    }

    /// Returns its standard output.
    pub fn ffmpeg(&self, arguments: &str) -> Vec<u8> {
        self.run("ffmpeg", &format!("-y {arguments}"))
    }

    /// The values that `entries` names, a line for each stream or frame.
    pub fn ffprobe(&self, entries: &str, name: &str) -> Vec<String> {
        let text = self.run("ffprobe", &format!("-of csv=p=0 -show_entries {entries} {name}"));
        let lines = str::from_utf8(&text).unwrap().lines().filter(|line| !line.is_empty());
        lines.map(|line| line.trim_end_matches(',').to_owned()).collect()
    }

    fn run(&self, program: &str, arguments: &str) -> Vec<u8> {
        let mut command = Command::new(program);
        let output =
            command.args(["-v", "error"]).args(arguments.split(' ')).current_dir(&self.0).output();
        let output = output.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    pub fn open(&self, name: &str, change: impl FnOnce(&mut ReaderOptions)) -> VideoReader {
        let mut options = ReaderOptions::default();
        change(&mut options);
        VideoReader::open(self.path(name), &options).unwrap()
    }
}

pub const ROUTES: [FilterChoice; 2] = [FilterChoice::Cpu, FilterChoice::Gpu];

/// The bytes of each.
pub fn each(frames: &Frames) -> Vec<Vec<u8>> {
    let bytes = frames.tensor.bytes().unwrap();
    bytes.chunks(bytes.len() / frames.indices.len()).map(<[u8]>::to_vec).collect()
}

pub fn in_order(reader: &VideoReader) -> Vec<Vec<u8>> {
    reader.batches(0..reader.len(), 5).unwrap().flat_map(|batch| each(&batch.unwrap())).collect()
}

pub fn mean_difference(first: &[u8], second: &[u8]) -> f64 {
    assert_eq!(first.len(), second.len());
    first.iter().zip(second).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>()
        / first.len() as f64
}

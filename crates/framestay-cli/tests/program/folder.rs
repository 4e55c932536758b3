//! A scratch folder in which to run `framestay`, `ffmpeg` and `ffprobe`. Arguments are split at spaces.

use serde_json::Value;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

/// Makes `ffmpeg` write 10-bit HDR10 HEVC, with a 4,000-nit master that only the bitstream tells of.
pub const HDR10: &str = "-pix_fmt yuv420p10le -c:v libx265 -preset ultrafast -color_primaries bt2020 -color_trc smpte2084 \
    -colorspace bt2020nc -x265-params log-level=error:colorprim=bt2020:transfer=smpte2084:colormatrix=bt2020nc:max-cll=1500,300:\
    master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(40000000,50)";

/// Keeps a test's route the same on a machine that has a GPU.
pub const NO_HARDWARE: &str = "--hwaccel off --filters cpu";

/// `ffmpeg`'s arguments for a moving test pattern of 25 frames a second.
pub fn pattern(size: &str, seconds: f64) -> String {
    format!("-f lavfi -i testsrc2=s={size}:r=25:d={seconds}")
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with what `ffmpeg` makes of these arguments.
    pub fn with(arguments: &str) -> Self {
        let folder = Self::new();
        folder.ffmpeg(arguments);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Gives an MP4 file's only track a display matrix. No option of `ffmpeg` does that in every version.
    pub fn set_display_matrix(&self, name: &str, [a, b, c, d]: [i32; 4]) {
        const MATRIX_IN_TRACK_HEADER: usize = 44;
        let mut bytes = self.read(name);
        let start =
            bytes.windows(4).rposition(|name| name == b"tkhd").unwrap() + MATRIX_IN_TRACK_HEADER;
        let rows: Vec<_> =
            [a, b, 0, c, d].iter().flat_map(|value| (value << 16).to_be_bytes()).collect();
        bytes[start..][..rows.len()].copy_from_slice(&rows);
        self.write(name, bytes);
    }

    /// The names of all its files, in order.
    pub fn names(&self) -> Vec<String> {
        let names = fs::read_dir(self.0.path())
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.collect();
        names.sort();
        names
    }

    pub fn command(&self, program: impl Into<OsString>, arguments: &str) -> Command {
        let mut command = Command::new(program.into());
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).stdin(Stdio::null());
        // The settings and the plug-ins of whoever runs the tests have no say, nor has their player.
        command
            .env("XDG_CONFIG_HOME", self.path("config"))
            .env("XDG_DATA_HOME", self.path("data"))
            .env("XDG_RUNTIME_DIR", self.path("run"));
        command
    }

    pub fn framestay(&self, arguments: &str) -> Command {
        self.command(program(), arguments)
    }

    /// Converts, replacing any output, and returns the report.
    pub fn convert(&self, arguments: &str) -> Value {
        succeed(
            &mut self.framestay(&format!("convert {arguments} --overwrite --report report.json")),
        );
        serde_json::from_slice(&self.read("report.json")).unwrap()
    }

    /// Runs a command that must fail with `status`, and returns what it said.
    pub fn fail(&self, arguments: &str, status: i32) -> String {
        let output = self.framestay(arguments).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_eq!(output.status.code(), Some(status), "{arguments}: {said}");
        said
    }

    pub fn text(&self, arguments: &str) -> String {
        String::from_utf8(succeed(&mut self.framestay(arguments)).stdout).unwrap()
    }

    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{arguments} --json"))).unwrap()
    }

    /// Runs `ffmpeg`, and returns its standard output.
    pub fn ffmpeg(&self, arguments: &str) -> Vec<u8> {
        succeed(&mut self.command("ffmpeg", &format!("-v error -y {arguments}"))).stdout
    }

    pub fn ffprobe(&self, arguments: &str) -> Value {
        serde_json::from_slice(
            &succeed(&mut self.command("ffprobe", &format!("-v error -of json {arguments}")))
                .stdout,
        )
        .unwrap()
    }

    /// The first stream of a kind: `v` or `a`.
    pub fn stream(&self, name: &str, kind: &str) -> Value {
        self.ffprobe(&format!("-select_streams {kind} -show_streams {name}"))["streams"][0].take()
    }

    pub fn frames(&self, name: &str) -> Vec<Value> {
        self.ffprobe(&format!("-select_streams v -show_frames {name}"))["frames"]
            .as_array()
            .unwrap()
            .clone()
    }

    /// Each frame's time, in milliseconds.
    pub fn times(&self, name: &str) -> Vec<i64> {
        self.frames(name)
            .iter()
            .map(|frame| (number(&frame["best_effort_timestamp_time"]) * 1000.0).round() as i64)
            .collect()
    }

    /// A checksum of each frame's samples.
    pub fn checksums(&self, name: &str) -> Vec<String> {
        let listing = String::from_utf8(
            self.ffmpeg(&format!("-i {name} -map 0:v -fps_mode passthrough -f framemd5 -")),
        )
        .unwrap();
        listing
            .lines()
            .filter(|line| !line.starts_with('#'))
            .map(|line| line.rsplit(' ').next().unwrap().to_owned())
            .collect()
    }

    /// The time, the length and a checksum of each frame and of each packet of audio.
    pub fn listing(&self, name: &str) -> Vec<String> {
        let streams =
            ["-map 0:v -fps_mode passthrough -enc_time_base 1:90000", "-map 0:v -map 0:a? -c copy"];
        let [frames, packets] = streams.map(|streams| {
            String::from_utf8(self.ffmpeg(&format!("-copyts -i {name} {streams} -f framemd5 -")))
                .unwrap()
        });
        let audio = packets.lines().filter(|line| !line.starts_with(['#', '0']));
        frames.lines().chain(audio).map(str::to_owned).collect()
    }

    /// A checksum of each packet of the first stream of a kind, also of those that an edit list hides.
    pub fn packets(&self, name: &str, kind: &str) -> Vec<String> {
        let listed = self.ffprobe(&format!(
            "-select_streams {kind}:0 -show_data_hash crc32 -show_entries packet=data_hash {name}"
        ));
        listed["packets"]
            .as_array()
            .unwrap()
            .iter()
            .map(|packet| packet["data_hash"].to_string())
            .collect()
    }

    /// The samples of the audio, after `options`.
    pub fn samples(&self, name: &str, options: &str) -> Vec<f32> {
        let bytes = self.ffmpeg(&format!("-i {name} {options} -f f32le -"));
        bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
    }

    pub fn assert_decodes_quietly(&self, name: &str) {
        let said =
            succeed(&mut self.command("ffmpeg", &format!("-v warning -i {name} -f null -"))).stderr;
        assert_eq!(String::from_utf8_lossy(&said), "", "{name}");
    }

    /// All frames as a player would show them, after `filters`, which end in an 8-bit format.
    pub fn pixels(&self, name: &str, filters: &str) -> Vec<u8> {
        self.ffmpeg(&format!(
            "-i {name} -map 0:v -fps_mode passthrough -vf {filters} -f rawvideo -"
        ))
    }
}

/// The variable `FRAMESTAY` names the program where the tests were built on another machine.
pub fn program() -> OsString {
    std::env::var_os("FRAMESTAY").unwrap_or(env!("CARGO_BIN_EXE_framestay").into())
}

/// Where `mark` first stands in `bytes`.
pub fn find(bytes: &[u8], mark: &[u8]) -> usize {
    bytes.windows(mark.len()).position(|window| window == mark).unwrap()
}

pub fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output
}

/// A number that ffprobe gives as itself, as text or as a fraction.
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| {
        let text = value.as_str().unwrap_or_else(|| panic!("{value} is no number"));
        text.split('/')
            .map(|part| part.parse::<f64>().unwrap())
            .reduce(|dividend, divisor| dividend / divisor)
            .unwrap()
    })
}

/// Some values of an object, joined by spaces.
pub fn fields(object: &Value, keys: &str) -> String {
    let text = |key| object[key].as_str().map_or_else(|| object[key].to_string(), str::to_owned);
    keys.split(' ').map(text).collect::<Vec<_>>().join(" ")
}

/// The peak signal-to-noise ratio of two runs of 8-bit samples, in decibels.
pub fn psnr(first: &[u8], second: &[u8]) -> f64 {
    assert!(
        !first.is_empty() && first.len() == second.len(),
        "{} and {} bytes",
        first.len(),
        second.len()
    );
    let squares: f64 =
        first.iter().zip(second).map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2)).sum();
    10.0 * (255.0 * 255.0 * first.len() as f64 / squares).log10()
}

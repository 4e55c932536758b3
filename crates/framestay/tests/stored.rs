//! Jobs that earlier releases stopped halfway, in `tests/stored`, which every later one must finish.

use framestay::{Codec, Conversion, FilterChoice, Hwaccel, Settings};
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

const FRAMES: u8 = 20;

/// The input of all those jobs, to the byte and the date. Each frame is a flat grey of its own.
fn write_input(path: &Path) {
    let frame =
        |index: u8| [&b"FRAME\n"[..], &[20 + 10 * index; 32 * 32], &[128; 32 * 32 / 2]].concat();
    let header = b"YUV4MPEG2 W32 H32 F10:1 Ip A1:1 C420mpeg2\n".to_vec();
    fs::write(path, [header, (0..FRAMES).flat_map(frame).collect()].concat()).unwrap();
    let date = UNIX_EPOCH + Duration::from_secs(1_800_000_000);
    File::options().write(true).open(path).unwrap().set_modified(date).unwrap();
}

fn greys(path: &Path) -> Vec<u8> {
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(["-v", "error", "-i"]).arg(path);
    let output = ffmpeg.args(["-pix_fmt", "yuv420p", "-f", "rawvideo", "-"]).output().unwrap();
    output.stdout.into_iter().step_by(16 * 16 * 3 / 2).collect()
}

#[test]
fn jobs_of_format_version_1_go_on_from_their_segments() {
    for name in ["out.mkv", "out.mov"] {
        let (folder, workspace) = (tempfile::tempdir().unwrap(), format!("{name}.framestay"));
        let [input, output, copy] =
            ["in.y4m", name, &workspace].map(|name| folder.path().join(name));
        write_input(&input);
        fs::create_dir(&copy).unwrap();
        let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/1").join(&workspace);
        for file in fs::read_dir(stored).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), copy.join(file.file_name())).unwrap();
        }

        let mut settings = Settings::default();
        (settings.codec, settings.size) = (Some(Codec::Prores), "16x16".parse().ok());
        (settings.hwaccel, settings.filters) = (Hwaccel::Off, FilterChoice::Cpu);
        let report = Conversion::new(&input, &output, settings).run().unwrap();
        assert_eq!((report.segments.total, report.segments.reused), (4, 2), "{report:?}");

        let greys = greys(&output);
        assert_eq!(greys.len(), usize::from(FRAMES));
        assert!(
            greys
                .iter()
                .zip((20..).step_by(10))
                .all(|(&grey, right)| i32::from(grey).abs_diff(right) <= 1),
            "{greys:?}"
        );
    }
}

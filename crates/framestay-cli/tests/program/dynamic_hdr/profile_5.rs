//! Dolby Vision profile 5. Its clip is one flat colour, whose samples and curves differ from frame to frame.

use super::clips::numbers;
use super::messages::Rpu;
use crate::folder::{Folder, NO_HARDWARE, fields};
use crate::mp4::holds;
use framestay::{FilterChoice, ReaderOptions, VideoReader};

const FRAMES: u64 = 12;
const PIXELS: usize = 64 * 64;

/// The clip's colour: the nits of BT.2020's red, green and blue.
const ORANGE: [f64; 3] = [150.0, 70.0, 20.0];

fn times(rows: [[f64; 3]; 3], values: [f64; 3]) -> [f64; 3] {
    rows.map(|row| row.iter().zip(values).map(|(factor, value)| factor * value).sum())
}

/// SMPTE ST 2084.
fn pq(nits: f64) -> f64 {
    let power = (nits / 10_000.0).powf(0.159_301_757_812_5);
    ((0.835_937_5 + 18.851_562_5 * power) / (1.0 + 18.687_5 * power)).powf(78.843_75)
}

/// The colour's samples in HDR10 (ITU-R BT.2100).
fn in_hdr10() -> [f64; 3] {
    let [red, green, blue] = ORANGE.map(pq);
    let luma = 0.2627 * red + 0.678 * green + 0.0593 * blue;
    [
        64.0 + 876.0 * luma,
        512.0 + 896.0 * (blue - luma) / 1.8814,
        512.0 + 896.0 * (red - luma) / 1.4746,
    ]
}

/// The colour's samples in profile 5: Ebner and Fairchild's IPT, with PQ and a crosstalk of 2%.
fn in_ipt() -> [f64; 3] {
    let to_cones = [[0.4408, 0.5353, 0.0238], [0.1620, 0.7587, 0.0793], [0.0, 0.0258, 0.9742]];
    let crosstalk = [[0.96, 0.02, 0.02], [0.02, 0.96, 0.02], [0.02, 0.02, 0.96]];
    let to_ipt = [[0.4, 0.4, 0.2], [4.455, -4.851, 0.396], [0.8056, 0.3572, -1.1628]];
    let [i, p, t] = times(to_ipt, times(crosstalk, times(to_cones, ORANGE)).map(pq));
    [i, p + 0.5, t + 0.5].map(|signal| 1024.0 * signal)
}

/// Makes `plain.hevc` of flat frames that have these `samples`, without loss.
fn encode(folder: &Folder, tags: &str, samples: impl Fn(u64) -> [f64; 3]) {
    let mut bytes = Vec::new();
    for frame in 0..FRAMES {
        for (value, count) in samples(frame).into_iter().zip([PIXELS, PIXELS / 4, PIXELS / 4]) {
            bytes.extend((value.round() as u16).to_le_bytes().repeat(count));
        }
    }
    folder.write("flat.yuv", bytes);
    let coding = format!("log-level=error:lossless=1:bframes=0:keyint=4:scenecut=0:{tags}");
    folder.ffmpeg(&format!(
        "-s 64x64 -pix_fmt yuv420p10le -i flat.yuv -x265-params {coding} plain.hevc"
    ));
}

/// A folder with the colour as `hdr10.mp4`, and in profile 5 as `in.mp4`, where some frames' RPUs are `damaged`. Each two
/// frames' luma lies 20 lower than that of the two before, which their RPUs make up for.
fn clips(damaged: &[u64]) -> Folder {
    let folder = Folder::new();
    encode(&folder, "colorprim=bt2020:transfer=smpte2084:colormatrix=bt2020nc", |_| in_hdr10());
    folder.add_metadata("hdr10", |_| Default::default());

    let [i, p, t] = in_ipt();
    let lowering = |frame: u64| (20 * (frame / 2 + 1)) as f64;
    encode(&folder, "range=full", |frame| [i - lowering(frame), t, p]);
    folder.add_metadata("in", |frame| {
        let mut unit = Rpu { lift: lowering(frame) / 1024.0, ..Rpu::new(5, frame) }.unit();
        unit[20] ^= u8::from(damaged.contains(&frame));
        (Vec::new(), Some(unit))
    });
    folder
}

/// Every sample of so many `frames` must be the colour's in HDR10, but for the rounding of the clip's own and dither.
#[track_caller]
fn assert_orange(folder: &Folder, name: &str, frames: u64) {
    let bytes = folder.ffmpeg(&format!("-i {name} -f rawvideo -"));
    assert_eq!(bytes.len() as u64, 3 * PIXELS as u64 * frames);
    let expected = in_hdr10();
    for (index, word) in bytes.as_chunks().0.iter().enumerate() {
        let component = (index % (PIXELS * 3 / 2) / (PIXELS / 4)).saturating_sub(3);
        let found = f64::from(u16::from_le_bytes(*word));
        assert!((found - expected[component]).abs() < 2.0, "{found} at {index}, for {expected:?}");
    }
}

#[track_caller]
fn assert_alike(found: &[u8], expected: &[u8]) {
    assert!(!found.is_empty() && found.len() == expected.len());
    let worst = found.iter().zip(expected).map(|(a, b)| a.abs_diff(*b)).max();
    assert!(worst <= Some(4), "{worst:?}");
}

#[test]
fn it_becomes_hdr10_on_both_routes_and_keeps_its_metadata_as_8_1() {
    let folder = clips(&[]);
    assert_eq!(folder.json("probe in.hevc")["video"]["hdr_metadata"]["dolby_vision"], 5);
    for filters in ["cpu", "gpu"] {
        let report = folder
            .convert(&format!("in.mp4 out.mkv --codec ffv1 --hwaccel off --filters {filters}"));
        assert_eq!(
            fields(&report, "picture filters"),
            format!("[\"reshape dolby vision\"] {filters}")
        );
        assert_orange(&folder, "out.mkv", FRAMES);
    }

    assert_eq!(folder.warnings_in_software("in.mp4 out.mp4"), "");
    let tags = "color_transfer color_primaries color_space color_range codec_tag_string";
    assert_eq!(fields(&folder.stream("out.mp4", "v"), tags), "smpte2084 bt2020 bt2020nc tv hvc1");
    assert_eq!(folder.json("probe out.mp4")["video"]["hdr_metadata"]["mastering_max"], 4000.0);
    assert_eq!(folder.record("out.mp4"), Some([8, 1, 1]));
    assert_eq!(folder.rpu_numbers("out.mp4"), numbers(0..FRAMES));
    assert!(holds(&folder.read("out.mp4"), &Rpu::new(8, 3).unit()));

    folder.convert("in.mp4 copy.mp4 --codec copy");
    assert!(folder.json("probe copy.mp4")["video"]["hdr_metadata"]["mastering_max"].is_null());
    assert!(folder.fail("convert in.mp4 kept.mkv --preserve", 2).contains("--codec copy"));
}

#[test]
fn its_own_matrix_tag_is_no_obstacle() {
    let folder = clips(&[]);
    // The code of IPT-PQ-c2 in ITU-T H.273.
    folder.ffmpeg("-i in.hevc -c copy -bsf:v hevc_metadata=matrix_coefficients=15 tagged.hevc");
    folder.convert(&format!("tagged.hevc out.mkv --codec ffv1 {NO_HARDWARE}"));
    assert_orange(&folder, "out.mkv", FRAMES);
}

#[test]
fn sdr_stills_and_tensors_are_those_of_the_same_colour_in_hdr10() {
    let folder = clips(&[]);
    let [found, expected] = ["in", "hdr10"].map(|name| {
        folder.convert(&format!("{name}.mp4 {name}.mkv --codec ffv1 --color sdr {NO_HARDWARE}"));
        folder.text(&format!("stills {name}.mp4 . --at 0.2 {NO_HARDWARE}"));
        let mut pixels = folder.pixels(&format!("{name}.mkv"), "format=yuv420p");
        pixels.extend(folder.pixels(&format!("{name}_00-00-00.200.png"), "format=rgb24"));

        for filters in [FilterChoice::Cpu, FilterChoice::Gpu] {
            let mut options = ReaderOptions::default();
            options.filters = Some(filters);
            let reader = VideoReader::open(folder.path(&format!("{name}.mp4")), &options).unwrap();
            for batch in reader.batches([9, 2, 7], 3).unwrap() {
                pixels.extend(batch.unwrap().tensor.bytes().unwrap());
            }
        }
        pixels
    });
    assert_alike(&found, &expected);
}

#[cfg(feature = "player")]
#[test]
fn it_plays_as_the_same_colour_in_hdr10() {
    use framestay_player::{Action, Choice, OffScreen, Offer, Options, Surface};

    let folder = clips(&[]);
    let [found, expected] = ["in.mp4", "hdr10.mp4"].map(|name| {
        let paths = vec![folder.path(name)];
        let options = Options { paths, paused: true, audio: Choice::Off, ..Options::default() };
        let offer = Offer { sdr: Surface::PLAIN, hdr: None };
        let mut player = OffScreen::open(options, framestay::Size::new(256, 256), offer).unwrap();
        player.settle().unwrap();
        player.act(Action::SeekTo(std::time::Duration::from_millis(280)));
        player.settle().unwrap();
        // The controls lie over the rows further down.
        player.pixels().unwrap()[..4 * 256].to_vec()
    });
    assert!(expected[0] > expected[2] + 50, "{expected:?}");
    assert_alike(&found, &expected);
}

/// Frame 3 is like the one before it, and the keyframes 0 and 8 are like those after them.
#[test]
fn a_frame_with_a_damaged_rpu_takes_a_neighbours_colours_wherever_the_job_starts() {
    let folder = clips(&[0, 3, 8]);
    for (options, frames) in
        [("", FRAMES), ("--lanes 2 --segment-seconds 0.16", FRAMES), ("--start 0.32", 4)]
    {
        let report =
            folder.convert(&format!("in.mp4 out.mkv --codec ffv1 {options} {NO_HARDWARE}"));
        assert!(
            fields(&report, "warnings").contains("takes its colours from a neighbour's"),
            "{report}"
        );
        assert_orange(&folder, "out.mkv", frames);
    }
}

#[test]
fn it_is_known_by_its_record_though_no_frame_has_an_rpu_that_can_be_read() {
    let folder = clips(&Vec::from_iter(0..FRAMES));
    folder.add_record(5, 0);
    let report = folder.convert(&format!("in.mp4 out.mkv --codec ffv1 {NO_HARDWARE}"));
    assert_eq!(fields(&report, "frames picture"), "12 [\"reshape dolby vision\"]");
    assert!(fields(&report, "warnings").contains("Dolby Vision metadata is damaged"), "{report}");
}

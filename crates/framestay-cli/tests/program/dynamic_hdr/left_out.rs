//! Metadata that is untrue, that has no place or that is damaged is left out, with a warning.

use super::clips::{FRAMES, Units, both, clip, numbers};
use super::messages::{Rpu, hdr10_plus, hdr10_plus_with_window};
use crate::folder::{NO_HARDWARE, fields};
use crate::mp4::holds;

#[test]
fn what_a_step_makes_untrue_is_left_out_with_the_reason() {
    let folder = clip(both);
    folder.write("dim.cube", "LUT_1D_SIZE 2\n0 0 0\n0.7 0.8 0.9\n");
    for (options, reason) in [
        ("--color sdr --depth 10", "the picture is tone-mapped to SDR"),
        ("--color hlg", "the colours are converted"),
        ("--lut dim.cube --lut-output hdr10", "the LUT changes the colours"),
    ] {
        let said = folder.warnings_in_software(&format!(
            "in.mp4 out.mp4 --codec hevc --duration 0.08 {options}"
        ));
        let items = "Dolby Vision (profile 8) and HDR10+ metadata";
        assert_eq!(said, format!("{items} are left out: {reason}, which makes that untrue"));
        assert_eq!(folder.record("out.mp4"), None);
        assert_eq!(
            [folder.rpu_numbers("out.mp4"), folder.hdr10_plus_numbers("out.mp4")],
            [[None; 2]; 2]
        );
    }

    let said = folder.warnings_in_software("in.mp4 out.mp4 --depth 12 --duration 0.08");
    assert!(said.contains("Dolby Vision (profile 8) is left out: it needs 10-bit 4:2:0"), "{said}");
    assert_eq!(folder.rpu_numbers("out.mp4"), [None; 2]);
    assert_eq!(folder.hdr10_plus_numbers("out.mp4"), numbers(0..2));
}

#[test]
fn hdr10_plus_that_names_pixels_is_kept_only_while_those_stay_in_place() {
    let folder = clip(|_| (vec![hdr10_plus_with_window()], None));
    assert_eq!(folder.warnings_in_software("in.mp4 out.mp4 --duration 0.04"), "");
    assert!(holds(&folder.read("out.mp4"), &hdr10_plus_with_window()));

    let said = folder.warnings_in_software("in.mp4 out.mp4 --duration 0.04 --rotate 180");
    assert!(said.contains("HDR10+ metadata, from 0.00 s of the output on, is left out"), "{said}");
    assert_eq!(folder.hdr10_plus_numbers("out.mp4"), [None]);
}

#[test]
fn a_codec_without_a_place_gets_the_base_layer() {
    let folder = clip(both);
    let report = folder.convert("in.mp4 out.mkv --codec ffv1");
    assert!(fields(&report, "warnings").contains("are left out: ffv1 has no place"), "{report}");
    assert_eq!(folder.checksums("out.mkv"), folder.checksums("plain.hevc"));
    assert_eq!(folder.stream("out.mkv", "v")["color_transfer"], "smpte2084");
}

#[test]
fn a_record_is_written_only_for_a_track_that_begins_with_rpus() {
    let folder = clip(|number| if number < 20 { Units::default() } else { both(number) });
    let said = folder.warnings_in_software("in.mp4 out.mp4");
    assert_eq!(said, "the video's Dolby Vision, from 0.80 s of the output on, is left out");
    assert_eq!(folder.record("out.mp4"), None);
    assert_eq!(folder.hdr10_plus_numbers("out.mp4")[20..], numbers(20..FRAMES));

    folder.add_record(8, 1);
    assert!(
        folder
            .warnings_in_software("in.mp4 out.mp4")
            .contains("first frames do not have its metadata")
    );
    assert_eq!(folder.record("out.mp4"), None);

    folder.add_metadata("whole", both);
    let join =
        "join whole.mp4 in.mp4 --output joined.mp4 --size 50% --effort fast --report joined.json";
    folder.text(&format!("{join} {NO_HARDWARE}"));
    assert!(holds(&folder.read("joined.json"), b"not all of the clips have the same kind"));
    assert_eq!(folder.record("joined.mp4"), None);
}

#[test]
fn a_join_warns_if_only_some_of_its_clips_end_up_with_dolby_vision() {
    let folder = clip(both);
    folder.add_metadata("bare", |_| Units::default());
    let warns = |arguments: &str| {
        folder.text(&format!("join {arguments} --output out.mp4 --overwrite --report out.json"));
        holds(&folder.read("out.json"), b"only some of the clips have Dolby Vision")
    };
    assert!(warns("in.mp4 bare.mp4 --codec copy"));
    assert!(warns("bare.mp4 in.mp4 --codec copy"));
    assert!(!warns("in.mp4 in.mp4 --codec copy"));

    // A run stops after a first clip that has lost its Dolby Vision, and the next run keeps the second's.
    let options = format!("--size 50% --effort fast {NO_HARDWARE}");
    let obstacle = folder.path("out.mp4.framestay-clips/00001.mov");
    std::fs::create_dir_all(&obstacle).unwrap();
    let stopped = format!("join in.mp4 bare.mp4 --output out.mp4 --overwrite {options}");
    assert!(!folder.framestay(&stopped).output().unwrap().status.success());
    std::fs::remove_dir(obstacle).unwrap();
    assert!(warns(&format!("in.mp4 in.mp4 {options}")));
    assert!(!warns(&format!("in.mp4 in.mp4 {options} --restart")));
}

#[test]
fn damage_costs_a_frame_its_metadata_and_not_even_a_strict_job() {
    let folder = clip(|number| {
        let mut message = hdr10_plus(number, 1000);
        let mut rpu = Rpu::new(8, number).unit();
        match number {
            0 => rpu[60] ^= 0x10,
            13 => rpu.truncate(40),
            // A level far beyond PQ's.
            17 => message = hdr10_plus(number, 13_000),
            // No windows, which FFmpeg refuses too.
            22 => message[11] &= 0x3f,
            _ => {}
        }
        (vec![message], Some(rpu))
    });
    let said = folder.warnings_in_software("in.mp4 out.mp4 --strict");
    let expected = [
        "the Dolby Vision metadata is damaged near 0.00 s; each such frame goes without it",
        "the HDR10+ metadata is damaged near 0.68 s; each such frame goes without it",
    ];
    assert_eq!(said, expected.join("\n"));
    assert_eq!(folder.checksums("out.mp4").len() as u64, FRAMES);
    assert!(folder.record("out.mp4").is_some());

    let output = folder.read("out.mp4");
    let lacking = |unit: fn(u64) -> Vec<u8>| -> Vec<_> {
        (0..FRAMES).filter(|&number| !holds(&output, &unit(number))).collect()
    };
    assert_eq!(lacking(|number| Rpu::new(8, number).unit()), [0, 13]);
    assert_eq!(lacking(|number| hdr10_plus(number, 1000)), [17, 22]);
    assert_eq!(
        output.windows(3).filter(|bytes| bytes == b"\x7c\x01\x19").count() as u64,
        FRAMES - 2
    );
}

#[test]
fn damaged_hdr10_plus_in_av1_costs_no_picture() {
    let folder = clip(both);
    folder.warnings_in_software("in.mp4 av1.mp4 --codec av1 --duration 0.4");
    folder.replace("av1.mp4", b"\xb5\0\x3c\0\x01\x04\x01\x40", b"\xb5\0\x3c\0\x01\x04\x01\0");
    let said = folder.warnings_in_software("av1.mp4 out.mp4 --strict");
    assert_eq!(said, "the HDR10+ metadata is damaged near 0.00 s; each such frame goes without it");
    assert_eq!(folder.rpu_numbers("out.mp4"), numbers(0..10));
}

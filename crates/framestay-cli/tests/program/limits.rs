//! The largest pictures, and those past them.

use crate::folder::{Folder, fields, find, pattern};

#[test]
fn the_longest_side_converts_either_way_up_on_both_routes() {
    for (size, half) in [("16384x32", "8192 16"), ("32x16384", "16 8192")] {
        let folder = Folder::with(&format!("{} -c:v ffv1 in.mkv", pattern(size, 0.08)));
        folder.convert("in.mkv out.mkv --codec ffv1");
        assert_eq!(folder.checksums("out.mkv"), folder.checksums("in.mkv"));

        for route in ["cpu", "gpu"] {
            let report =
                folder.convert(&format!("in.mkv out.mp4 --size 8192x8192 --filters {route}"));
            assert_eq!(fields(&report["output"], "width height"), half);
        }
    }
}

#[test]
fn a_larger_picture_is_refused_with_its_size_wherever_that_is_told() {
    let folder = Folder::with(&format!("{} -c:v ffv1 wide.mkv", pattern("16386x16", 0.04)));
    folder.ffmpeg("-i wide.mkv -frames:v 1 wide.png");
    folder.ffmpeg(&format!("{} -c:v rawvideo huge.avi", pattern("64x64", 0.04)));
    // The header claims gigabytes of picture that the file does not have.
    let mut bytes = folder.read("huge.avi");
    let sides = find(&bytes, b"strf") + 12;
    bytes[sides..][..8].copy_from_slice(&[16_200u32; 2].map(u32::to_le_bytes).concat());
    folder.write("huge.avi", bytes);

    for (name, size) in
        [("wide.mkv", "16386x16"), ("wide.png", "16386x16"), ("huge.avi", "16200x16200")]
    {
        let said = folder.fail(&format!("convert {name} out.mp4 --size 720p"), 1);
        assert!(said.contains(&format!("{size}, past the limit of 16384")), "{said}");
    }
    assert_eq!(folder.names(), ["huge.avi", "wide.mkv", "wide.png"]);
}

#[test]
fn a_track_that_is_too_large_does_not_stop_another() {
    let tracks = format!("{} {}", pattern("64x64", 0.2), pattern("16386x16", 0.2));
    let folder = Folder::with(&format!("{tracks} -map 0 -map 1 -c:v ffv1 in.mkv"));
    assert_eq!(folder.convert("in.mkv out.mp4 --video-track 0")["frames"], 5);
    assert!(folder.fail("convert in.mkv other.mp4 --video-track 1", 1).contains("past the limit"));
}

#[test]
fn an_output_past_the_limits_is_refused() {
    let folder = Folder::with(&format!("{} in.mp4", pattern("64x64", 0.04)));
    assert!(folder.fail("convert in.mp4 out.mp4 --size 16386x100", 2).contains("16384"));
    assert!(folder.fail("convert in.mp4 out.mp4 --size 16384x16384", 2).contains("260 million"));
}

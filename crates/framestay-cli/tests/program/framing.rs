//! Cropping, turning and the choice of scaler.

use crate::folder::{Folder, NO_HARDWARE, fields, pattern};

fn clip() -> Folder {
    Folder::with(&format!("{} -c:v libx264 -qp 0 in.mp4", pattern("320x180", 0.12)))
}

#[test]
fn crops_and_turns_move_samples_exactly_on_both_routes() {
    let folder = clip();
    folder.write("turned.mp4", folder.read("in.mp4"));
    folder.set_display_matrix("turned.mp4", [0, -1, 1, 0]);
    let cases = [
        ("in.mp4", "--crop 200x100+14+30", "crop=200:100:14:30"),
        ("in.mp4", "--crop 101:51:15:31", "crop=101:51:15:31"),
        ("in.mp4", "--crop 160x100 --rotate 90", "crop=160:100,transpose=clock"),
        ("in.mp4", "--rotate 180", "hflip,vflip"),
        ("turned.mp4", "--crop 100x200+10+40 --rotate 270", "crop=100:200:10:40,transpose=cclock"),
    ];

    for (name, options, filters) in cases {
        for route in ["cpu", "gpu"] {
            folder.convert(&format!("{name} out.mkv --codec ffv1 --filters {route} {options}"));
            let theirs = folder.pixels(name, &format!("extractplanes=y,{filters}"));
            assert!(
                folder.pixels("out.mkv", "extractplanes=y") == theirs,
                "{options} on the {route}"
            );
        }
    }
}

#[test]
fn a_crop_that_does_not_fit_is_refused_with_the_pictures_size() {
    assert!(clip().fail("convert in.mp4 out.mp4 --crop 320x100+2+0", 2).contains("320x180"));
}

#[test]
fn bars_are_found_past_a_black_opening_whatever_the_keyframes_and_the_container() {
    let bars = "-vf fade=in:st=1:d=0.5,pad=400:240:30:20 -preset ultrafast";
    let folder = Folder::with(&format!(
        "{} {bars} one.mp4 {bars} -g 12 many.ts {bars} raw.h264",
        pattern("320x180", 4.0)
    ));

    for name in ["one.mp4", "many.ts", "raw.h264"] {
        let plan = folder.json(&format!("plan {name} out.mp4 --crop auto"));
        assert_eq!(plan["picture"][0], "crop 320x180+30+20", "{name}");
    }
    folder.convert("one.mp4 auto.mkv --crop auto --codec ffv1 --start 3.5");
    folder.convert("one.mp4 told.mkv --crop 320x180+30+20 --codec ffv1 --start 3.5");
    assert_eq!(folder.checksums("auto.mkv"), folder.checksums("told.mkv"));
}

#[test]
fn a_picture_without_bars_needs_no_filters() {
    assert_eq!(
        fields(&clip().json("plan in.mp4 out.mp4 --crop auto"), "filters picture"),
        "none []"
    );
}

#[test]
fn each_scaler_makes_its_own_picture_and_the_cpus_cheaper_one_is_reported() {
    let folder = clip();
    let enlarge = |options: &str| {
        let report =
            folder.convert(&format!("in.mp4 out.mkv --codec ffv1 --size 640x360 {options}"));
        (fields(&report, "picture fallbacks"), folder.checksums("out.mkv"))
    };

    let [round, separable, fast] = ["", "--scaler lanczos", "--picture fast"]
        .map(|option| enlarge(&format!("--filters gpu {option}")));
    assert_eq!(
        [&round.0, &separable.0, &fast.0],
        [r#"["scale ewa-lanczos"] []"#, r#"["scale lanczos"] []"#, r#"["scale bilinear"] []"#]
    );
    assert!(round.1 != separable.1 && separable.1 != fast.1);
    assert!(enlarge(NO_HARDWARE).0.contains("scaler ewa-lanczos -> lanczos"));
}

#[test]
fn an_odd_size_is_made_even_by_repeating_its_edge_rather_than_by_scaling() {
    let folder = clip();
    for (turn, filter) in [("0", "null"), ("90", "transpose=clock"), ("180", "hflip,vflip")] {
        for route in ["cpu", "gpu"] {
            folder.convert(&format!(
                "in.mp4 out.mp4 --crop 101x51+4+2 --rotate {turn} --crf 0 --filters {route}"
            ));
            let padded = "pad=iw+1:ih+1,fillborders=right=1:bottom=1";
            let theirs = folder
                .pixels("in.mp4", &format!("extractplanes=y,crop=101:51:4:2,{filter},{padded}"));
            assert!(folder.pixels("out.mp4", "extractplanes=y") == theirs, "{turn} on the {route}");
        }
    }
}

#[test]
fn bars_are_found_in_any_part_of_a_transport_stream() {
    let bars = "-vf pad=320:240:0:30 -c:v libx264 -preset veryfast";
    let folder =
        Folder::with(&format!("{} {bars} one.ts {bars} -g 50 some.ts", pattern("320x180", 8.0)));
    folder.write("joined.ts", folder.read("some.ts").repeat(2));

    for job in ["one.ts", "some.ts --start 6.5", "joined.ts --start 12 --duration 1"] {
        assert_eq!(
            folder.json(&format!("plan {job} --discard --crop auto"))["picture"][0],
            "crop 320x180+0+30",
            "{job}"
        );
    }
}

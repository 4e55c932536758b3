//! `--view`, `--projection` and `--stereo`, and filters on spherical and stereo video.

use crate::folder::{Folder, fields, pattern, psnr};
use crate::mp4::boxed;

const VIEW: [usize; 2] = [160, 90];

/// `in.mkv`: an untagged 360° clip with detail everywhere.
fn panorama(seconds: f64) -> Folder {
    let cube =
        format!("color=gray:s=72x48:r=25:d={seconds},noise=alls=100,scale=576:384:flags=lanczos");
    Folder::with(&format!(
        "-f lavfi -i {cube},v360=c3x2:e:w=512:h=256,format=yuv420p -c:v ffv1 in.mkv"
    ))
}

/// The luma of each frame of a file, after `filters`.
fn luma(folder: &Folder, name: &str, filters: &str) -> Vec<u8> {
    folder.pixels(name, &format!("{filters},extractplanes=y"))
}

/// FFmpeg's filter for a `view` of this `input` projection.
fn v360(input: &str, view: &str) -> String {
    let [yaw, pitch, fov]: [f64; 3] = view.parse::<framestay::View>().unwrap().into();
    let [width, height] = VIEW;
    let half_height = (fov.to_radians() / 2.0).tan() * height as f64 / width as f64;
    let upward = 2.0 * half_height.atan().to_degrees();
    format!(
        "v360={input}:output=flat:yaw={yaw}:pitch={pitch}:h_fov={fov}:v_fov={upward}:w={width}:h={height}:interp=cubic"
    )
}

fn view_of(folder: &Folder, arguments: &str) -> Vec<u8> {
    let [width, height] = VIEW;
    let report =
        folder.convert(&format!("{arguments} out.mkv --codec ffv1 --size {width}x{height}"));
    assert_eq!(report["warnings"].to_string(), "[]");
    luma(folder, "out.mkv", "null")
}

fn layout(folder: &Folder, name: &str) -> String {
    fields(&folder.json(&format!("probe {name}"))["video"], "projection stereo")
}

#[test]
fn a_view_agrees_with_v360_across_the_seam_and_at_the_poles() {
    let folder = panorama(0.04);
    for view in ["0,0,90", "180,0,90", "-110,35,60", "30,90,90", "0,-90,70"] {
        let expected = luma(&folder, "in.mkv", &v360("input=e", view));
        for filters in ["cpu", "gpu"] {
            let found = view_of(
                &folder,
                &format!("in.mkv --projection 360 --view {view} --filters {filters}"),
            );
            assert!(
                psnr(&found, &expected) > 35.0,
                "{view} on the {filters}: {}",
                psnr(&found, &expected)
            );
        }
    }
}

#[test]
fn the_left_eye_of_180_degrees_and_a_tagged_cubemap_give_the_same_view() {
    let folder = panorama(0.04);
    let view = "40,35,60";
    let expected = view_of(&folder, &format!("in.mkv --projection 360 --view {view}"));

    folder.ffmpeg("-i in.mkv -vf crop=256:256:128:0,pad=512:256 -c:v ffv1 half.mkv");
    let half = view_of(&folder, &format!("half.mkv --projection 180 --stereo sbs --view {view}"));
    assert!(psnr(&half, &expected) > 33.0, "{}", psnr(&half, &expected));

    folder.ffmpeg(
        "-i in.mkv -vf v360=e:c3x2:w=1536:h=1024:out_frot=002200:interp=cubic -crf 5 cube.mp4",
    );
    let projection = [boxed(b"prhd", &[0; 16]), boxed(b"cbmp", &[0; 12])].concat();
    let sphere = boxed(b"sv3d", &[boxed(b"svhd", &[0; 5]), boxed(b"proj", &projection)].concat());
    folder.add_to_sample_entry("cube.mp4", "avc1", &sphere);
    let cube = view_of(&folder, &format!("cube.mp4 --view {view}"));
    assert!(psnr(&cube, &expected) > 35.0, "{}", psnr(&cube, &expected));
    assert_eq!(layout(&folder, "out.mkv"), "null null");
}

#[test]
fn timed_views_count_the_inputs_time_wherever_the_job_starts_and_in_lanes() {
    let folder = panorama(0.8);
    folder.write("move.txt", "0.2 0,0,90\n0.4 -40,10,70\n0.6 -90,0,50\n");
    let moving = view_of(&folder, "in.mkv --projection 360 --view move.txt");
    let frames: Vec<_> = moving.chunks(VIEW[0] * VIEW[1]).collect();
    for (frame, view) in [(0, "0,0,90"), (10, "-40,10,70"), (19, "-90,0,50")] {
        let fixed = view_of(&folder, &format!("in.mkv --projection 360 --view {view}"));
        assert!(psnr(frames[frame], &fixed[..frames[0].len()]) > 45.0, "{view}");
    }

    let later = view_of(&folder, "in.mkv --projection 360 --view move.txt --start 0.32");
    assert!(psnr(&later, &frames[8..].concat()) > 45.0);
    let in_lanes =
        view_of(&folder, "in.mkv --projection 360 --view move.txt --lanes 2 --segment-seconds 0.2");
    assert!(in_lanes == moving);
}

#[test]
fn a_view_fills_its_box_and_is_1080p_by_default() {
    let folder = panorama(0.04);
    for (options, size) in
        [("", "1920 1080"), ("--size 90x160", "90 160"), ("--max-size 360p", "640 360")]
    {
        folder.convert(
            format!("in.mkv out.mp4 --projection 360 --view 0,0,90 --effort fast {options}").trim(),
        );
        assert_eq!(fields(&folder.stream("out.mp4", "v"), "width height"), size);
    }
}

#[test]
fn a_view_that_cannot_be_had_is_refused_with_its_cause() {
    let folder = panorama(0.04);
    folder.write("bad.txt", "0 0,0,90\n1 0,0\n");
    let cases = [
        ("--view 0,0,90", "--projection 360"),
        ("--view 0,0,200 --projection 360", "a field of view from 1 to 179"),
        ("--view 0,0,90 --projection 360 --crop 64x64", "leave out --crop"),
        ("--view 0,0,90 --projection 360 --codec copy", "cannot go with view"),
    ];
    for (options, cause) in cases {
        let said = folder.fail(&format!("convert in.mkv out.mkv {options}"), 2);
        assert!(said.contains(cause), "{said}");
    }
    assert!(folder.fail("convert in.mkv out.mkv --view bad.txt", 1).contains("bad.txt: line 2"));
}

#[test]
fn the_users_word_tags_the_output_also_of_a_copy() {
    let folder = Folder::with(&format!("{} in.mp4", pattern("128x64", 0.2)));
    let convert = |arguments: &str| {
        assert_eq!(folder.convert(arguments)["warnings"].to_string(), "[]");
        layout(&folder, arguments.split(' ').nth(1).unwrap())
    };
    for output in ["a.mp4", "a.mkv", "b.mp4 --codec copy", "b.mkv --codec copy"] {
        let found = convert(&format!("in.mp4 {output} --projection 180 --stereo sbs"));
        assert_eq!(found, "partial equirectangular side by side", "{output}");
    }
    assert_eq!(folder.packets("b.mp4", "v"), folder.packets("in.mp4", "v"));

    // The packets of `a.mp4` state the layout too.
    for (options, expected) in [
        ("--projection 360 --stereo tb", "equirectangular top and bottom"),
        ("--projection flat", "null side by side"),
        ("--projection flat --stereo mono", "null null"),
    ] {
        for names in ["a.mp4 c.mp4", "b.mkv c.mkv"] {
            assert_eq!(convert(&format!("{names} --codec copy {options}")), expected, "{names}");
        }
    }
    assert_eq!(folder.checksums("c.mp4"), folder.checksums("a.mp4"));
    assert_eq!(convert("a.mp4 d.mp4 --stereo mono"), "partial equirectangular null");
}

#[test]
fn no_filter_shows_one_eye_anything_of_the_other() {
    let eye = |seed: u32, speed: f64| {
        let texture =
            format!("color=gray:s=24x16:r=25:d=0.2,noise=alls=40:all_seed={seed},scale=96:64");
        format!("-f lavfi -i {texture},scroll=h={speed},noise=alls=12:allf=t")
    };
    let folder = Folder::new();
    for (name, right) in [("a", eye(2, 0.0625)), ("b", eye(3, -0.0625))] {
        folder.ffmpeg(&format!(
            "{} {right} -filter_complex hstack -c:v ffv1 {name}.mkv",
            eye(1, 0.0625)
        ));
    }

    for options in ["--size 200%", "--upscale 2", "--fps 50 --interpolate", "--denoise"] {
        // How alike the left eye's last columns come out, beside two different right eyes.
        let likeness = |more: &str| {
            let [first, second] = ["a", "b"].map(|name| {
                folder.convert(&format!("{name}.mkv out.mkv --codec ffv1 {options} {more}"));
                luma(&folder, "out.mkv", "crop=4:ih:iw/2-4:0")
            });
            psnr(&first, &second)
        };
        let flat = likeness("--stereo mono");
        for filters in ["cpu", "gpu"] {
            let apart = likeness(&format!("--stereo sbs --filters {filters}"));
            // The coarsest search for motion sees past any margin, so the other eye keeps a small say in the vectors.
            assert!(apart > flat + 6.0, "{options} on the {filters}: {apart} against {flat}");
        }
    }
}

#[test]
fn a_join_takes_a_view_and_gives_each_eye_its_own_bars() {
    let folder = panorama(0.08);
    let once = view_of(&folder, "in.mkv --projection 360 --view 30,0,90");
    folder.text("join in.mkv in.mkv --output twice.mkv --projection 360 --view 30,0,90 --size 160x90 --codec ffv1");
    assert!(psnr(&luma(&folder, "twice.mkv", "null"), &once.repeat(2)) > 45.0);

    folder.ffmpeg("-f lavfi -i color=white:s=128x32:d=0.04 wide.mp4 -s 64x32 -aspect 2 narrow.mp4");
    folder.text("join wide.mp4 narrow.mp4 --output both.mkv --stereo sbs --codec ffv1");
    let last = luma(&folder, "both.mkv", "trim=start_frame=1");
    let is_white: Vec<_> = last[..128].iter().map(|&sample| sample > 128).collect();
    assert_eq!(is_white, [[false; 16], [true; 16], [true; 16], [false; 16]].concat().repeat(2));

    let said = folder.fail("join both.mkv wide.mp4 --output mixed.mkv", 2);
    assert!(said.contains("wide.mp4 has another projection or stereo layout"), "{said}");
}

#[test]
fn a_view_has_its_shape_in_a_ladder_and_on_a_sheet() {
    let folder = panorama(0.08);
    let view = "--projection 360 --view 0,0,90";
    folder.convert(&format!("in.mkv out.m3u8 {view} --ladder 90x160,180x320"));
    let playlist = String::from_utf8(folder.read("out.m3u8")).unwrap();
    assert!(playlist.contains("=180x320") && playlist.contains("=90x160"), "{playlist}");

    folder.text(&format!("stills in.mkv . --sheet 1x1 {view}"));
    let sheet = folder.names().into_iter().find(|name| name.contains("sheet")).unwrap();
    let picture = folder.stream(&sheet, "v");
    assert!(picture["height"].as_u64() < Some(300), "{picture}");
}

#[test]
fn a_preview_is_flat_and_of_one_eye() {
    let folder = Folder::with("-f lavfi -i color=white:s=128x128:d=0.2,pad=256:128 in.mp4");
    folder.text("preview in.mp4 out.mp4 --projection 360 --stereo sbs");
    assert_eq!(layout(&folder, "out.mp4"), "null null");
    assert!(luma(&folder, "out.mp4", "crop=100:16:150:56").iter().all(|&sample| sample > 200));
}

#[test]
fn a_model_and_the_interpolator_go_on_across_the_seam() {
    let turning =
        "color=gray:s=64x16:r=25:d=0.2,noise=alls=100,scale=256:64,scroll=h=0.03125,format=yuv420p";
    let folder = Folder::with(&format!("-f lavfi -i {turning} -c:v ffv1 in.mkv"));
    let half_turn = "scroll=hpos=0.5";
    folder.ffmpeg(&format!("-i in.mkv -vf {half_turn} -c:v ffv1 turned.mkv"));
    for options in ["--upscale 2", "--fps 50 --interpolate"] {
        let seams = |projection: &str| {
            let [at_seam, in_middle] =
                [("in", half_turn), ("turned", "null")].map(|(name, back)| {
                    folder.convert(&format!(
                        "{name}.mkv out.mkv --codec ffv1 --projection {projection} {options}"
                    ));
                    luma(&folder, "out.mkv", &format!("{back},crop=8:ih"))
                });
            psnr(&at_seam, &in_middle)
        };
        let [whole, flat] = ["360", "flat"].map(seams);
        assert!(whole > 45.0 && whole > flat + 5.0, "{options}: {whole} against {flat}");
    }
}

#[test]
fn each_eye_gets_the_text() {
    let folder = Folder::with("-f lavfi -i color=gray:s=320x240:d=0.04 -c:v ffv1 in.mkv");
    folder.convert("in.mkv out.mkv --codec ffv1 --stereo tb --text Left&right");
    let picture = luma(&folder, "out.mkv", "null");
    let (upper, lower) = picture.split_at(picture.len() / 2);
    assert!(upper == lower && upper.iter().any(|&sample| sample > 200));
}

/// A folder with a copy of a real clip, which is not ours to commit.
fn with_footage(path: &str, name: &str) -> Folder {
    let collection = std::env::var("FRAMESTAY_FOOTAGE").expect("FRAMESTAY_FOOTAGE is set");
    let folder = Folder::new();
    folder.write(name, std::fs::read(format!("{collection}/{path}")).unwrap());
    folder
}

#[test]
#[ignore = "needs real clips in the folder that FRAMESTAY_FOOTAGE names"]
fn footage_of_vr180_is_seen_through_its_mesh_alike_on_both_routes() {
    let folder = with_footage("footage/vr180_stereo_mesh_camm.mp4", "in.mp4");
    let view = |options: &str| {
        folder.convert(&format!(
            "in.mp4 out.mkv --codec ffv1 --size 320x180 --duration 0.01 {options}"
        ));
        luma(&folder, "out.mkv", "null")
    };
    let [on_cpu, on_gpu] =
        ["cpu", "gpu"].map(|filters| view(&format!("--view 20,5,70 --filters {filters}")));
    assert!(psnr(&on_cpu, &on_gpu) > 55.0);
    assert!(on_cpu.iter().filter(|&&sample| sample == 16).count() < 100, "no triangle is missed");
    assert!(view("--view 180,0,70").iter().all(|&sample| sample == 16));
}

#[test]
#[ignore = "needs real clips in the folder that FRAMESTAY_FOOTAGE names, and FFmpeg 7.1 or later"]
fn footage_of_mv_hevc_gives_each_eye_as_ffmpeg_decodes_it() {
    let folder = with_footage("real/mvhevc_stereo_vr180.mov", "in.mov");
    let eyes = ["left", "right"]
        .map(|eye| folder.ffmpeg(&format!("-i in.mov -map 0:v:vpos:{eye} -f rawvideo -")));
    assert!(eyes[0] != eyes[1]);

    let layouts =
        [("sbs", ["iw/2:ih:0:0", "iw/2:ih:iw/2:0"]), ("tb", ["iw:ih/2:0:0", "iw:ih/2:0:ih/2"])];
    for (stereo, crops) in layouts {
        assert_eq!(folder.warnings(&format!("in.mov out.mkv --codec ffv1 --stereo {stereo}")), "");
        assert!(
            crops.map(|crop| folder.pixels("out.mkv", &format!("crop={crop}"))) == eyes,
            "{stereo}"
        );
    }
    assert_eq!(layout(&folder, "out.mkv"), "null top and bottom");
    assert!(
        folder.warnings("in.mov out.mkv --codec ffv1").contains("--stereo sbs keeps both eyes")
    );
}

//! Each of the window's tasks, from the files to a checked output.

use crate::app::App;
use crate::desktop::wait_for;
use crate::folder::{Folder, fields, find, number, pattern, program, psnr};
use crate::server::Server;
use std::path::Path;

fn with_clip(options: &str) -> Folder {
    Folder::with(&format!("{} -f lavfi -i sine=d=1 {options} in.mov", pattern("320x180", 1.0)))
}

#[test]
fn convert_trims_and_crops_by_its_handles_and_its_command_makes_the_same_file() {
    // The level of a frame says its number.
    let folder = Folder::with("-f lavfi -i color=s=320x180:r=10:d=4,geq=40+4*N:128:128 in.mov");
    let name = "it's $(a) 映像.mov";
    std::fs::rename(folder.path("in.mov"), folder.path(name)).unwrap();
    let app = App::open(folder, "");
    app.answer_dialog(name);
    app.click("Add files…");

    let [_, _, width, _] = app.area("Position");
    app.drag("Trim start", [width * 21 / 80, 0]);
    app.see("Keeps 0:01.00 to 0:04.00");
    app.tab_to("Trim end");
    app.keys("shift+Left");
    app.see("Keeps 0:01.00 to 0:03.00");
    app.click("Crop");
    app.drag("Crop left", [width / 2, 0]);
    app.tab_to("Crop bottom");
    app.keys("--repeat 5 Up");
    let kept = app.see("x170");
    app.see("it's $(a) 映像-converted.mp4");
    app.run(1);

    app.click("Copy command");
    wait_for(true, || app.clipboard().starts_with("framestay convert"));
    app.shell("mv ./*-converted.mp4 first.mp4");
    app.shell(&format!(
        "framestay() {{ {:?} \"$@\"; }}; {} && mv ./*-converted.mp4 second.mp4",
        program(),
        app.clipboard()
    ));
    let folder = app.folder();
    assert_eq!(folder.checksums("first.mp4"), folder.checksums("second.mp4"));
    let size = fields(&folder.stream("first.mp4", "v"), "width height").replace(' ', "x");
    assert!(
        kept.ends_with(&size) && ["162x170", "164x170", "166x170"].contains(&&*size),
        "{kept}: {size}"
    );
    let levels = folder.pixels("first.mp4", "extractplanes=y,crop=1:1");
    assert!(
        levels.len() == 20 && levels[0].abs_diff(80) < 2 && levels[19].abs_diff(156) < 2,
        "{levels:?}"
    );
}

#[test]
fn make_smaller_works_by_keyboard_alone_and_every_control_has_a_name() {
    let app = App::open(with_clip("-s 1920x1080 -preset ultrafast -crf 10"), "in.mov");
    app.keys("ctrl+2");
    app.area("Position");
    app.tab_to("Size");
    app.keys("space");
    app.tab_to("Up to 480p");
    app.keys("Return");
    app.see("x480 h264");
    let estimate: f64 = app.see("About ").split(' ').nth(1).unwrap().parse().unwrap();
    app.tab_to("More settings");
    app.keys("Return");
    app.see("keep-dates");
    let assert_all_are_named = || {
        let unnamed: Vec<_> = app
            .reader
            .nodes()
            .into_iter()
            .filter(|node| node.is_focusable && node.name.is_empty())
            .collect();
        let areas: Vec<_> = unnamed.iter().map(|node| app.reader.area(node)).collect();
        assert!(areas.is_empty(), "{areas:?}");
    };
    assert_all_are_named();
    app.run(1);
    app.see("No GPU took part");
    assert_all_are_named();
    app.keys("ctrl+comma");
    app.see("Load: Low");
    assert_all_are_named();

    let folder = app.folder();
    assert_eq!(
        fields(&folder.stream("in-small.mp4", "v"), "codec_name height nb_frames"),
        "h264 480 25"
    );
    let kilobytes = folder.read("in-small.mp4").len() as f64 / 1000.0;
    assert!((0.8..1.25).contains(&(estimate / kilobytes)), "{estimate} for {kilobytes}");
}

#[test]
fn proxies_of_a_folder_go_where_they_are_sent_and_no_file_is_replaced_unasked() {
    let app = App::open(with_clip("-timecode 01:00:00:00"), "");
    app.shell("mkdir -p card/a card/b out; cp in.mov card/a; cp in.mov card/b; echo mine > out/in_Proxy.mov");
    app.click("Make proxies");
    app.answer_dialog("out");
    app.choose("Save in", "Another folder…");
    for (answer, finished) in [("Keep both", 2), ("Replace", 4)] {
        app.keys("ctrl+3");
        app.answer_dialog("card");
        app.click("Add a folder…");
        app.click("Start 2 files");
        app.see("exist");
        assert_eq!(app.folder().read("out/in_Proxy.mov"), b"mine\n");
        app.click(answer);
        app.see(&format!("{finished} finished"));
    }
    for name in ["in_Proxy.mov", "in_Proxy-2.mov", "in_Proxy-3.mov"] {
        let stream = app.folder().stream(&format!("out/{name}"), "v");
        assert_eq!(fields(&stream, "codec_name profile"), "prores Proxy");
        assert_eq!(stream["tags"]["timecode"], "01:00:00:00");
    }
}

#[test]
fn enhance_shows_its_result_live_and_encoded_beside_the_source_and_then_makes_it() {
    let folder =
        Folder::with("-f lavfi -i color=gray:s=96x54:r=10:d=2,noise=c0s=20:c0f=t -c:v ffv1 in.mkv");
    let app = App::open(folder, "in.mkv");
    // How rough the picture is on each side of the divider.
    let is_rough = || {
        let [left, top, width, height] = app.area("Divider");
        [left - 200, left + width + 100].map(|left| {
            let levels = app.desktop.levels([left, top + height / 2 - 50, 100, 100]);
            psnr(&levels, &[128; 10_000]) < 33.0
        })
    };
    wait_for([true, true], is_rough);
    app.click("Enhance");
    wait_for([true, false], is_rough);
    app.click("Preview 1 second encoded");
    app.see("/ 0:01.00");
    wait_for([true, false], is_rough);

    app.choose("Enlarge with AI", "2 times");
    app.see("192x108");
    app.run(1);
    assert_eq!(fields(&app.folder().stream("in-enhanced.mp4", "v"), "width nb_frames"), "192 20");
    let levels = app.folder().pixels("in-enhanced.mp4", "format=gray");
    assert!(psnr(&levels, &vec![128; levels.len()]) > 33.0);
}

#[test]
fn estimates_hold_for_a_target_size_and_for_audio_alone() {
    let folder = with_clip("");
    folder.ffmpeg("-f lavfi -i anoisesrc=d=9 speech.wav");
    let app = App::open(folder, "in.mov");
    let assert_estimate_holds = |name: &str, finished| {
        app.see(name);
        let estimate: f64 = app.see(" kB, in ").split(' ').nth(1).unwrap().parse().unwrap();
        app.run(finished);
        let kilobytes = app.folder().read(name).len() as f64 / 1000.0;
        assert!((0.8..1.25).contains(&(estimate / kilobytes)), "{estimate} for {kilobytes}");
    };
    app.click("Make smaller");
    app.choose("Aim", "Fit 1 GB");
    assert_estimate_holds("in-small.mp4", 1);

    app.click("Convert");
    app.choose("Quality", "High");
    app.choose("Format", "MP3, audio alone");
    app.answer_dialog("speech.wav");
    app.click("Add files…");
    assert_estimate_holds("speech-converted.mp3", 2);
}

#[test]
fn slow_down_makes_new_frames_and_keeps_the_audio_with_them() {
    let app = App::open(with_clip(""), "in.mov");
    app.click("Slow down");
    app.choose("Speed", "A quarter");
    app.see("in-slow.mp4");
    app.run(1);
    let mut frames = app.folder().checksums("in-slow.mp4");
    assert_eq!(frames.len(), 100);
    frames.dedup();
    assert!(frames.len() > 95);
    assert!((number(&app.folder().stream("in-slow.mp4", "a")["duration"]) - 4.0).abs() < 0.2);
}

#[test]
fn remove_background_asks_for_a_model_and_puts_a_colour_behind_its_subject() {
    let folder = Folder::with(
        r"-f lavfi -i color=s=256x64:d=0.4,geq=if(between(X\,99\,157)\,180\,30):128:128 in.mov",
    );
    let model =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../framestay-nn/tests/models/bright.onnx");
    std::fs::copy(model, folder.path("mask.onnx")).unwrap();
    let app = App::open(folder, "in.mov");
    app.click("Remove background");
    app.see("Choose a mask model");
    app.answer_dialog("mask.onnx");
    app.click("Choose: Mask model");
    app.choose("Behind", "White");
    app.run(1);
    let row = app.folder().pixels("in-cutout.mp4", "extractplanes=y,crop=256:1:0:32");
    assert!(row[20] > 230 && row[128].abs_diff(180) < 4, "{row:?}");
}

#[test]
fn recover_rebuilds_a_recording_that_does_not_play() {
    let folder = with_clip("-bf 0");
    let mut bytes = folder.read("in.mov");
    bytes.truncate(find(&bytes, b"moov") - 4);
    folder.write("cut.mov", bytes);
    let app = App::open(folder, "cut.mov");
    app.see("There is no picture");
    app.click("Recover a file");
    app.see("does not play yet");
    app.click("Good file");
    app.desktop.xdotool(&format!("type {}", app.folder().path("in.mov").display()));
    app.click("Start");
    app.see("1 finished");
    assert_eq!(app.folder().checksums("cut-recovered.mov"), app.folder().checksums("in.mov"));
}

#[test]
fn fetch_saves_a_link_and_says_what_is_wrong_with_another() {
    let app = App::open(with_clip(""), "");
    let server = Server::of(app.folder().path(""));
    for (name, said) in [("none.mov", "Check the link"), ("in.mov", "1 finished")] {
        app.click("Fetch a link");
        app.click("Link");
        app.desktop.xdotool(&format!("type {}/plain/{name}", server.url));
        app.click("Start");
        app.see(said);
    }
    // The home folder stands in for that of downloads.
    assert_eq!(app.folder().read("run/in.mov"), app.folder().read("in.mov"));
}

#[test]
fn a_preset_of_the_settings_file_and_any_other_option_reach_the_job() {
    let folder = with_clip("");
    std::fs::create_dir_all(folder.path("config/framestay")).unwrap();
    folder.write("config/framestay/config.toml", "[presets.tiny]\nsize = '50%'\ncodec = 'ffv1'\n");
    let app = App::open(folder, "");
    app.shell(r#"printf %s "$PWD/in.mov" > run/copied"#);
    let mut copy = app
        .desktop
        .prepared(app.folder().command("xclip", "-quiet -selection clipboard run/copied"));
    let _owner = crate::desktop::Process(copy.stderr(std::process::Stdio::null()).spawn().unwrap());
    wait_for(true, || app.clipboard().ends_with("in.mov"));
    app.keys("ctrl+v");
    app.choose("Preset", "tiny");
    app.click("More settings");
    app.click("end");
    app.desktop.xdotool("type soon");
    app.see("'soon'");
    app.keys("ctrl+a 0 period 4");
    app.run(1);
    assert_eq!(
        fields(&app.folder().stream("in-converted.mkv", "v"), "codec_name width"),
        "ffv1 160"
    );
    assert_eq!(app.folder().frames("in-converted.mkv").len(), 10);
}

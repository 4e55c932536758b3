//! What is found out about a model's file, and how bad ones are refused.

mod harness;

use framestay_core::models::{self, ModelInput, ModelOutput, ModelRange};
use framestay_nn::{Executor, Model};
use harness::{DEVICE, ModelFrame, fixture, fixture_path, inference};
use std::fs;

fn refusal(choice: &models::Model) -> String {
    Model::open(choice, false).err().expect("it is refused").to_string()
}

#[test]
fn scale_and_channels_come_from_the_graph() {
    let luma = ModelInput::Luma;
    let rgb = ModelInput::Rgb;
    for (name, expected) in [
        ("fsrcnn", (3, luma)),
        ("artcnn", (2, rgb)),
        ("esrgan-fixed", (2, rgb)),
        ("running-sum", (1, rgb)),
    ] {
        let model = Model::open(&fixture(name), false).unwrap();
        assert_eq!((model.scale, model.input), expected, "{name}");
    }
}

#[test]
fn a_model_that_makes_hdr_is_known_by_its_greys() {
    let makes_hdr = |name, may| Model::open(&fixture(name), may).unwrap().makes_hdr;
    assert!(makes_hdr("to-hdr", false) && makes_hdr("curve", true) && !makes_hdr("dim", true));
    assert!(
        !makes_hdr("curve", false) && !makes_hdr("running-sum", true) && !makes_hdr("double", true)
    );

    let mut overruled = fixture("curve");
    overruled.output = ModelOutput::Same;
    assert!(!Model::open(&overruled, true).unwrap().makes_hdr);
}

#[test]
fn the_user_is_told_when_hdr_is_assumed_and_not_when_it_is_stated() {
    let mut choice = fixture("curve");
    assert!(Model::open(&choice, true).unwrap().doubt.unwrap().contains("--model-output hdr10"));
    choice.output = ModelOutput::Hdr10;
    assert_eq!(Model::open(&choice, true).unwrap().doubt, None);
}

#[test]
fn numbers_far_outside_the_range_raise_a_doubt() {
    let doubt = |name| Model::open(&fixture(name), false).unwrap().doubt;
    assert!(doubt("loud").unwrap().contains("--model-range"));
    assert_eq!([doubt("span"), doubt("running-sum")], [None, None]);
}

#[test]
fn channel_order_and_range_are_as_the_user_says() {
    let from_white = |name, input, range| {
        let mut choice = fixture(name);
        choice.input = input;
        choice.range = range;
        let inference = inference(&choice, 2, 1);
        let white =
            ModelFrame::new(inference.from, |plane, _, _| if plane == 0 { 235.0 } else { 128.0 });
        let [ours, theirs] =
            [white.by_executor(&DEVICE, &inference).0, white.by_runtime(&inference)].map(|made| {
                made.levels(3)
                    .into_iter()
                    .step_by(2)
                    .map(|level| level.round() as u8)
                    .collect::<Vec<_>>()
            });
        assert_eq!(ours, theirs);
        ours
    };
    // The colour bars of ITU-R BT.709.
    assert_eq!(from_white("first-only", ModelInput::Rgb, ModelRange::Unit), [63, 102, 240]);
    assert_eq!(from_white("first-only", ModelInput::Bgr, ModelRange::Unit), [32, 240, 118]);
    assert_eq!(from_white("first-only", ModelInput::Ycbcr, ModelRange::Unit), [235, 16, 16]);
    assert_eq!(from_white("first-only", ModelInput::Ycbcr, ModelRange::Signed), [235, 128, 128]);
    assert_eq!(from_white("invert-bytes", ModelInput::Rgb, ModelRange::Byte), [16, 128, 128]);
}

#[test]
fn an_operator_that_the_executor_lacks_is_named() {
    let inference = inference(&fixture("running-sum"), 8, 8);
    let reason = Executor::new(&DEVICE, &inference).err().unwrap().to_string();
    assert_eq!(reason, "its operator CumSum is not one that the executor has");
}

#[test]
fn a_graph_that_is_no_filter_of_pictures_is_refused_with_its_shape() {
    assert!(refusal(&fixture("classifier")).contains("[1, 4]"));
    assert!(refusal(&fixture("trimming")).contains("1x3x382x574 of 1x3x384x576"));
    assert!(refusal(&fixture("five-channels")).contains("1x5x?x?"));

    let mut mistaken = fixture("fsrcnn");
    mistaken.input = ModelInput::Rgb;
    assert!(refusal(&mistaken).contains("1x1x?x?, which cannot be rgb"));
}

#[test]
fn files_that_are_no_whole_model_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.onnx");
    let refused = |bytes: &[u8]| {
        fs::write(&path, bytes).map(|()| refusal(&models::Model::file(&path))).unwrap()
    };
    let whole = fs::read(fixture_path("span")).unwrap();
    let split = fs::read(fixture_path("compact-dynamo")).unwrap();

    for bytes in
        [&[][..], &whole[..whole.len() / 2], b"<!DOCTYPE html>", b"version https://git-lfs"]
    {
        assert!(refused(bytes).contains("damaged, or no ONNX model"));
    }
    assert!(refused(&split).contains("its weights are in \"compact-dynamo.onnx.data\""));
    fs::write(folder.path().join("compact-dynamo.onnx.data"), [0; 100]).unwrap();
    assert!(refused(&split).contains("are cut off"));

    let mut escaping = split.clone();
    let at = split.windows(15).position(|name| name == b"compact-dynamo.").unwrap();
    escaping[at..at + 3].copy_from_slice(b"../");
    assert!(refused(&escaping).contains("outside its folder"));

    fs::File::create(&path).unwrap().set_len(5 << 30).unwrap();
    assert!(refusal(&models::Model::file(&path)).contains("too large: 5120 MiB"));
    assert!(refusal(&models::Model::file(folder.path())).contains("not a file"));
}

#[test]
fn the_checksum_covers_weights_in_another_file() {
    let folder = tempfile::tempdir().unwrap();
    let [graph, data] = ["compact-dynamo.onnx", "compact-dynamo.onnx.data"].map(|name| {
        fs::copy(fixture_path("dim").with_file_name(name), folder.path().join(name)).unwrap();
        folder.path().join(name)
    });
    let checksum = || Model::open(&models::Model::file(&graph), false).unwrap().checksum();
    let before = checksum();
    let mut weights = fs::read(&data).unwrap();
    weights[0] ^= 1;
    fs::write(&data, weights).unwrap();
    assert_ne!(checksum(), before);
}

#[test]
#[cfg(unix)]
fn a_link_leads_to_weights_only_within_the_models_folder() {
    use std::os::unix::fs::symlink;
    const GRAPH: &str = "compact-dynamo.onnx";
    const DATA: &str = "compact-dynamo.onnx.data";

    let top = tempfile::tempdir().unwrap();
    let [blobs, snapshot, download] = ["blobs", "snapshot", "download"].map(|name| {
        fs::create_dir(top.path().join(name)).unwrap();
        top.path().join(name)
    });
    for name in [GRAPH, DATA] {
        fs::copy(fixture_path("dim").with_file_name(name), blobs.join(name)).unwrap();
        symlink(blobs.join(name), snapshot.join(name)).unwrap();
    }
    assert!(Model::open(&models::Model::file(snapshot.join(GRAPH)), false).is_ok());

    fs::copy(blobs.join(GRAPH), download.join(GRAPH)).unwrap();
    symlink(blobs.join(DATA), download.join(DATA)).unwrap();
    assert!(refusal(&models::Model::file(download.join(GRAPH))).contains("outside its folder"));
}

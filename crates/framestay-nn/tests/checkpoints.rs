//! Checkpoints against the ONNX exports of the same networks, and files that are no good.

mod harness;

use framestay_core::models;
use framestay_nn::Model;
use harness::{DEVICE, ModelFrame, inference, psnr};
use std::fs;
use std::path::{Path, PathBuf};

fn path(name: &str) -> PathBuf {
    Path::new("tests/models/checkpoints").join(name)
}

/// The decibels from an `export`'s picture in ONNX Runtime to a `checkpoint`'s, there and on the executor.
fn agreement(checkpoint: &Path, export: &Path) -> [f64; 2] {
    let [ours, theirs] =
        [checkpoint, export].map(|path| inference(&models::Model::file(path), 30, 22));
    let source = ModelFrame::scene(ours.from);
    let expected = source.by_runtime(&theirs);
    let levels = expected.levels(1);
    assert!(
        levels.iter().any(|level| (level - levels[0]).abs() > 5.0),
        "{export:?} makes no picture"
    );
    [source.by_runtime(&ours), source.by_executor(&DEVICE, &ours).0]
        .map(|made| psnr(&ours, &made, &expected))
}

/// What is said of a file of these `bytes`, unless it opens.
fn refusal(bytes: &[u8]) -> Option<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Model::open(&models::Model::file(file.path()), false).err().map(|error| error.to_string())
}

#[test]
fn each_layout_and_each_kind_of_file_gives_the_picture_of_its_export() {
    for (checkpoint, export) in [
        ("compact.pth", "compact.onnx"),
        ("esrgan4-numbered.pth", "esrgan4.onnx"),
        ("esrgan4-trunk.pth", "esrgan4.onnx"),
        ("esrgan2.safetensors", "esrgan2.onnx"),
        ("span.safetensors", "span.onnx"),
    ] {
        let decibels = agreement(&path(checkpoint), &path(export));
        assert!(decibels.iter().all(|&found| found > 85.0), "{checkpoint}: {decibels:?}");
    }
}

#[test]
fn another_layout_is_refused_by_name() {
    let said = |name| refusal(&fs::read(path(name)).unwrap()).unwrap();
    assert!(said("swinir.safetensors").starts_with("its layout is SwinIR's"));
    assert!(
        said("compact-variant.safetensors")
            .contains("SRVGG compact, but it also has \"body.9.gain\"")
    );
}

#[test]
fn a_call_in_a_pickle_is_never_made() {
    let folder = tempfile::tempdir().unwrap();
    let witness = folder.path().join("witness");
    let name = witness.to_str().unwrap();
    // What `os.mkdir(name)` pickles to, in the place of the file's first pickle.
    let call = [
        b"\x80\x02cos\nmkdir\nX",
        &(name.len() as u32).to_le_bytes()[..],
        name.as_bytes(),
        b"\x85R.",
    ]
    .concat();
    let whole = fs::read(path("esrgan4-numbered.pth")).unwrap();
    let second = whole.windows(3).position(|bytes| bytes == b".\x80\x02").unwrap() + 1;

    assert_eq!(refusal(&[&call, &whole[second..]].concat()), None);
    assert!(refusal(&call.repeat(5)).unwrap().contains("no weights by name"));
    assert!(!witness.exists());
}

#[test]
fn a_file_that_is_cut_off_is_refused_and_no_damage_makes_the_reader_panic() {
    let mut random = fastrand::Rng::with_seed(5);
    for name in ["compact.pth", "esrgan4-numbered.pth", "span.safetensors"] {
        let whole = fs::read(path(name)).unwrap();
        for length in [20, whole.len() / 2, whole.len() - 30] {
            assert!(refusal(&whole[..length]).unwrap().contains("damaged"), "{name}, {length}");
        }
        let refused = (0..40).filter(|_| {
            let mut bytes = whole.clone();
            bytes[random.usize(..whole.len() / 4)] = random.u8(..);
            refusal(&bytes).is_some()
        });
        assert!(refused.count() > 10, "{name}");
    }
}

#[test]
#[ignore = "needs published models in the folder that FRAMESTAY_MODELS names"]
fn published_checkpoints_give_the_pictures_of_their_exports() {
    let folder = PathBuf::from(std::env::var("FRAMESTAY_MODELS").expect("FRAMESTAY_MODELS is set"));
    let paths: Vec<_> = fs::read_dir(folder.join("checkpoints"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!paths.is_empty());
    for path in paths {
        let decibels =
            agreement(&path, &folder.join(path.file_name().unwrap()).with_extension("onnx"));
        println!("{}: {decibels:.1?}", path.display());
        assert!(decibels[0] > 85.0 && decibels[1] >= 50.0);
    }
}

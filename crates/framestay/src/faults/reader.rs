//! A reader and a writer on stand-in hardware: what they decode and hold, and what they do when a part fails.

use super::scenes::{KINDS, Scene};
use crate::{
    CancelToken, ClipLoader, DataType, Encoder, FilterChoice, Hwaccel, Layout, LoaderOptions,
    Pictures, ReaderOptions, Result, Settings, Size, VideoReader, VideoWriter, WriterOptions,
};
use framestay_core::plan::SinkKind;
use framestay_engine::pipeline::{Backends, JobSpec};
use framestay_engine::runtime::StageId;
use framestay_engine::source::FrameIndex;
use framestay_stand_ins::{Device, FaultKind, Script, StandIns};
use std::sync::Arc;

/// A video of 200 frames, with a keyframe at every 25th.
fn scene() -> Scene {
    let clip = "-f lavfi -i testsrc2=s=160x160:d=8 -x264-params keyint=25:scenecut=0";
    Scene::made_with("in.mp4", clip, Settings::default())
}

pub fn open(scene: &Scene, script: Script, lanes: usize) -> (VideoReader, Arc<StandIns>) {
    let options = ReaderOptions {
        hwaccel: Some(Hwaccel::Auto),
        filters: Some(FilterChoice::Auto),
        lanes: Some(lanes),
        size: "32x32".parse().ok(),
        ..ReaderOptions::default()
    };
    let stand_ins = StandIns::new(script, &Device::default());
    let source = scene.input().into();
    (
        VideoReader::open_on(&stand_ins.backends(), source, &options, &CancelToken::new()).unwrap(),
        stand_ins,
    )
}

pub fn read_all(reader: &VideoReader) -> Result<Vec<u8>> {
    let batches = reader.batches(0..reader.len(), 7)?;
    let bytes = batches.map(|batch| Ok(batch?.tensor.bytes().unwrap().to_vec()));
    Ok(bytes.collect::<Result<Vec<_>>>()?.concat())
}

#[test]
fn packets_tell_the_times_that_decoding_finds() {
    let settings = Settings::default();
    let cancel = CancelToken::new();
    let sink = SinkKind::Tensors { data_type: DataType::U8, in_cuda: false };
    let job = JobSpec::new(&settings, sink, &Backends::default());
    for kind in KINDS {
        let scene = Scene::new(kind);
        let (input, _) = job.open_input(&(&scene.input()).into(), None, &cancel).unwrap();
        let [quick, sure] = [FrameIndex::of, FrameIndex::by_decoding].map(|make| {
            let frame_index = make(&input, &cancel).unwrap();
            (0..frame_index.len()).map(|frame| frame_index.time(frame)).collect::<Vec<_>>()
        });
        assert_eq!(quick, sure, "{kind}");
    }
}

#[test]
fn a_plain_index_tells_what_decoding_finds_and_any_other_is_not_trusted() {
    let cancel = CancelToken::new();
    let job = ReaderOptions::default().job(&Backends::default());
    let uneven = "-vf select=not(eq(mod(n\\,7)\\,3)) -fps_mode vfr";
    let files = [
        ("in.mp4", "-g 12", true),
        ("in.mp4", "-bf 0 -output_ts_offset 3", true),
        ("in.mp4", "-x264-params keyint=12:open-gop=1 -movflags negative_cts_offsets", true),
        ("in.mp4", "-g 12 -use_editlist 0", true),
        ("in.mp4", "-g 12 -output_ts_offset -0.2", true),
        ("in.mp4", uneven, true),
        ("in.mp4", "-c:v libx265 -x265-params keyint=12:log-level=none", true),
        ("in.mov", "-c:v prores", true),
        ("in.mp4", "-g 12 -movflags frag_keyframe", false),
        ("in.mp4", "-flags +ildct", false),
        ("in.mp4", "-c:v mpeg4 -bf 2", false),
        ("in.mkv", "-g 12", false),
    ];
    for (name, options, is_trusted) in files {
        let clip = format!("-f lavfi -i testsrc2=s=64x64:d=2 -f lavfi -i sine=d=2 {options}");
        let scene = Scene::made_with(name, &clip, Settings::default());
        let (input, mut reader) = job.open_input(&(&scene.input()).into(), None, &cancel).unwrap();
        let listed = FrameIndex::of_container(&input, &mut reader);
        assert_eq!(listed.is_some(), is_trusted, "{options}");

        let Some(listed) = listed else { continue };
        let times =
            |index: &FrameIndex| Vec::from_iter((0..index.len()).map(|frame| index.time(frame)));
        let starts = |index: &FrameIndex| {
            Vec::from_iter((0..index.len()).map(|frame| index.decoded_from(frame)))
        };
        let of_packets = FrameIndex::of(&input, &cancel).unwrap();
        assert_eq!(
            times(&listed),
            times(&FrameIndex::by_decoding(&input, &cancel).unwrap()),
            "{options}"
        );
        assert_eq!(
            (starts(&listed), listed.end()),
            (starts(&of_packets), of_packets.end()),
            "{options}"
        );
    }
}

#[test]
fn frames_that_nothing_refers_to_are_decoded_only_if_they_are_wanted() {
    // Of each four frames, two are such.
    let clip = "-f lavfi -i testsrc2=s=160x160:d=4 -x264-params bframes=3:b-adapt=0:scenecut=0";
    let scene = Scene::made_with("in.mp4", clip, Settings::default());
    let (reader, stand_ins) = open(&scene, Script::default(), 1);
    let sparse = reader.get(&[41, 81]).unwrap();
    let decoded = stand_ins.record.lock().decoded;
    assert!((42..=42 + 20).contains(&decoded), "{decoded}");

    let all = read_all(&open(&scene, Script::default(), 1).0).unwrap();
    let frames: Vec<_> = all.chunks(all.len() / 100).collect();
    assert!(sparse.tensor.bytes().unwrap() == [frames[41], frames[81]].concat());
}

#[test]
fn a_loader_gives_the_same_clips_when_its_decoder_fails() {
    let scene = scene();
    let mut options = LoaderOptions::new(9, Size::new(32, 32));
    options.reader.hwaccel = Some(Hwaccel::Auto);
    options.batch_size = 4;
    let load = |script| {
        let backends = StandIns::new(script, &Device::default()).backends();
        let sources = vec![scene.input().into(); 12].into();
        let loader = ClipLoader::on(backends, sources, &options).unwrap();
        let batches = loader.read_from(&loader.start_of(0)).unwrap();
        let bytes: Vec<_> =
            batches.map(|batch| batch.unwrap().tensor.bytes().unwrap().to_vec()).collect();
        (bytes, loader.report())
    };

    let (clean, report) = load(Script::default());
    assert_eq!(Vec::from_iter(report.decoders), [("nvdec".into(), 12)]);
    let (troubled, report) = load(Script::fault_at(StageId::Decode, 150, FaultKind::Error));
    assert!(troubled == clean);
    assert!(report.fallbacks.iter().any(|step| step.what == "decoder nvdec -> software"));
}

#[test]
fn sparse_reading_decodes_each_wanted_group_once_and_no_other() {
    // Without B-frames, each frame is needed by the next.
    let clip = "-f lavfi -i testsrc2=s=160x160:d=8 -x264-params keyint=25:scenecut=0:bframes=0";
    let scene = Scene::made_with("in.mp4", clip, Settings::default());
    let (reader, stand_ins) = open(&scene, Script::default(), 1);
    reader.get(&[199, 60, 178, 52, 70, 190, 60]).unwrap();
    // Frames 50 to 70, a few past them, and 175 to the end; the first few opened the decoder.
    let decoded = stand_ins.record.lock().decoded;
    assert!((21 + 25..=21 + 25 + 20).contains(&decoded), "{decoded}");
}

#[test]
fn frames_that_are_asked_for_one_by_one_in_order_are_decoded_once() {
    let scene = scene();
    let (reader, stand_ins) = open(&scene, Script::default(), 2);
    for frame in (0..200).step_by(3).flat_map(|frame| [frame, frame]) {
        reader.get(&[frame]).unwrap();
    }
    let record = stand_ins.record.lock();
    assert!(record.gpus.len() == 1 && record.decoded <= 200, "{} packets", record.decoded);
}

#[test]
fn lanes_share_the_file_and_give_every_slot_back() {
    let scene = scene();
    let (reader, stand_ins) = open(&scene, Script::default(), 3);
    assert!(read_all(&reader).unwrap() == read_all(&open(&scene, Script::default(), 1).0).unwrap());
    assert_eq!(stand_ins.record.lock().gpus.len(), 3);
    drop(reader);
    assert_eq!(stand_ins.cancel_scope.slots_out(), 0);
}

#[test]
fn a_part_that_fails_gives_way_and_no_frame_is_lost_or_doubled() {
    let scene = scene();
    let clean = read_all(&open(&scene, Script::default(), 2).0).unwrap();
    for (script, expected) in [
        (Script::fault_at(StageId::Decode, 100, FaultKind::Error), "decoder nvdec -> software"),
        (Script::fault_at(StageId::BridgeIn, 30, FaultKind::Panic), "bridge semaphore -> cpu-wait"),
        (Script::fault_at(StageId::Filter, 20, FaultKind::Error), "filters gpu restarted"),
        (Script { refusals: vec![4], ..Script::default() }, "bridge semaphore -> cpu-wait"),
    ] {
        let (reader, _) = open(&scene, script, 2);
        let read = read_all(&reader).unwrap();
        assert_eq!(read.len(), clean.len());
        assert!(
            read.iter().zip(&clean).all(|(ours, theirs)| ours.abs_diff(*theirs) <= 1),
            "{expected}"
        );
        let steps = reader.report().unwrap().fallbacks;
        assert_eq!(steps.iter().map(|step| &step.what).collect::<Vec<_>>(), [expected]);
    }
}

#[test]
fn with_nothing_left_the_frames_before_the_failure_come_and_then_its_error() {
    let scene = scene();
    let (reader, _) = open(
        &scene,
        Script {
            spares_nothing: true,
            ..Script::fault_from(StageId::Decode, 150, FaultKind::Error)
        },
        1,
    );
    let mut batches: Vec<_> = reader.batches(0..200, 1).unwrap().collect();
    let said = batches.pop().unwrap().unwrap_err().to_string();
    assert!(said.contains("reading") && said.contains("injected"), "{said}");
    assert!(batches.len() > 20 && batches.iter().all(Result::is_ok));
}

fn write(script: Script) -> (Result<crate::WriterReport>, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let created = VideoWriter::create(
        folder.path().join("out.mp4"),
        "25".parse().unwrap(),
        &WriterOptions::default(),
    );
    let mut writer = created.unwrap();
    writer.file.backends = StandIns::new(script, &Device::default()).backends();
    let grey = vec![128; 40 * 160 * 160 * 3];
    let written = writer
        .write(&Pictures::new(&grey, Size::new(160, 160), DataType::U8, Layout::Chw).unwrap());
    (written.and_then(|()| writer.finish()), folder)
}

#[test]
fn a_writer_steps_down_from_an_encoder_that_does_not_open() {
    assert_eq!(write(Script::default()).0.unwrap().encoder, Encoder::Nvenc);
    let report = write(Script { busy: 0..9, ..Script::default() }).0.unwrap();
    assert_eq!((report.frames, &*report.fallbacks[0].what), (40, "encoder nvenc -> h264-gpu"));
}

#[test]
fn a_writer_that_fails_says_why_and_leaves_no_file() {
    for stage_id in [StageId::Filter, StageId::BridgeOut, StageId::Encode, StageId::Mux] {
        let (outcome, folder) = write(Script {
            spares_nothing: true,
            ..Script::fault_from(stage_id, 8, FaultKind::Error)
        });
        let said = outcome.unwrap_err().to_string();
        assert!(said.contains("writing") && said.contains("injected"), "{stage_id:?}: {said}");
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}

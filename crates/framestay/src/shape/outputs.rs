//! One decode that feeds two files of different sizes.

use crate::faults::scenes::{Made, Scene};
use crate::{CancelToken, Codec, Container, Result, Settings};
use framestay_core::plan::SinkKind;
use framestay_engine::pipeline::{Backends, Builder, JobSpec, OutputSpec};
use framestay_engine::runtime::{JobStats, StageId};
use framestay_engine::sink::{EncodeSink, OutputFile};
use framestay_engine::source::FileSource;
use framestay_engine::source::inventory::Extent;
use framestay_stand_ins::{Device, FaultKind, Script, StandIns};
use std::path::Path;

const SINK: SinkKind = SinkKind::File(Container::Mkv);

fn sized(scene: &Scene, size: &str) -> Settings {
    let mut settings = scene.settings.clone();
    settings.size = size.parse().ok();
    settings.codec = Some(Codec::Ffv1);
    settings
}

fn convert_to_both(
    input: &Path,
    settings: &[Settings; 2],
    backends: &Backends,
) -> Result<[Made; 2]> {
    let mut job = JobSpec::new(&settings[0], SINK, backends);
    job.outputs.push(OutputSpec::new(&settings[1], SINK));

    let folder = tempfile::tempdir().unwrap();
    let paths = ["first.mkv", "second.mkv"].map(|name| folder.path().join(name));
    let (builder, input, reader) =
        Builder::for_file(job, input, None, &JobStats::default(), &CancelToken::new())?;
    let sinks = vec![EncodeSink::default(), EncodeSink::default()];
    let mut pipeline = builder.open(FileSource::new(input, reader), sinks)?;
    for (output, path) in paths.iter().enumerate() {
        let streams = pipeline.choose_streams(output, Extent::Whole)?;
        pipeline.write_to_file(
            output,
            pipeline.output_file(OutputFile::new(path, path, Container::Mkv)),
            streams,
        )?;
    }
    pipeline.run(|| Ok(()))?;
    Ok(paths.map(Made::read))
}

#[test]
fn one_decode_feeds_two_outputs_of_different_sizes() {
    let mut scene = Scene::new("scaled.mp4");
    let settings = [sized(&scene, "128x128"), sized(&scene, "48x48")];
    let device = Device::default();
    let alone = settings.clone().map(|settings| {
        scene.settings = settings;
        scene.run_on(&StandIns::new(Script::default(), &device)).unwrap().1
    });

    for (script, routes) in [
        (Script::default(), 1),
        (Script::fault_at(StageId::Decode, 70, FaultKind::Error), 2),
        (Script::fault_at(StageId::BridgeOut, 25, FaultKind::Error), 2),
    ] {
        let stand_ins = StandIns::new(script, &device);
        let both = convert_to_both(&scene.input(), &settings, &stand_ins.backends()).unwrap();
        for ((made, alone), side) in both.iter().zip(&alone).zip([128, 48]) {
            assert_eq!(made.frames[0].1.len(), side * side);
            assert_eq!(made.difference(alone), None);
        }

        let record = stand_ins.record.lock();
        assert_eq!(record.gpus.len(), routes);
        assert!(routes > 1 || record.decoded == 30, "{} packets were decoded", record.decoded);
    }
}

//! Writing a .glb file frame by frame.

use crate::trace::{GENERATED, assert_same_motion, through};
use framestay_motion::{GlbWriter, Gltf, Model, Performance, Pose, Recording};
use std::io::{Cursor, Seek, Write, empty};

fn writer<W: Write + Seek>(out: W, frames: usize) -> framestay_motion::Result<GlbWriter<W>> {
    let recording = Recording::new(60.0, frames, vec![GENERATED.rig().hips()]);
    GlbWriter::new(out, &Gltf::new(Model::figure(GENERATED.rig())), recording)
}

#[test]
fn frames_of_several_blocks_come_back_as_they_were() {
    let route = through(&[(0.0, 0.0, 1.0), (0.0, 36.0, 1.0)], "");
    let clip = Performance::new(&GENERATED, &route).unwrap().record(60.0).unwrap();
    let mut writer = writer(Cursor::new(Vec::new()), clip.frames().len()).unwrap();
    clip.frames().try_for_each(|frame| writer.push(frame)).unwrap();
    let bytes = writer.finish().unwrap().into_inner();
    let read = Gltf::read(&bytes, &mut |_| unreachable!()).unwrap();
    assert_same_motion(&read.clips[0], &clip, 1e-3);
}

#[test]
fn memory_does_not_grow_with_the_length() {
    let pose = Pose::new(GENERATED.rig().skeleton());
    let peak = |frames| {
        let write = || {
            let mut writer = writer(empty(), frames).unwrap();
            (0..frames).try_for_each(|_| writer.push(pose.local())).unwrap();
        };
        allocation_counter::measure(write).bytes_max
    };
    assert!(peak(20_000) < peak(3_000) + 10_000);
}

#[test]
fn too_many_frames_and_too_few_are_refused() {
    assert!(writer(empty(), 20_000_000).err().unwrap().to_string().contains("4 GiB"));
    assert!(writer(empty(), 1).unwrap().finish().is_err());
}

//! An animation as a .bvh or a .glb file.

use super::cast::Cast;
use super::{Frames, Kind};
use crate::destination::Destination;
use crate::reporter::ProgressReporter;
use crate::{Error, Result};
use framestay_motion::{Bvh, Clip, GlbWriter, Gltf, Recording};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

pub fn write(
    cast: Cast,
    frames: Frames,
    output: &Path,
    overwrite: bool,
    kind: Kind,
    reporter: &mut ProgressReporter,
) -> Result<()> {
    let destination = Destination::create(&cast.inputs, output, overwrite)?;
    let file = File::create(destination.partial_path());
    let file = BufWriter::new(file.map_err(|error| Error::output(output, error))?);
    match kind {
        Kind::Bvh => write_bvh(cast, frames, file, output, reporter)?,
        _ => write_glb(cast, frames, file, output, reporter)?,
    }
    reporter.beat().and_then(|()| destination.commit())
}

fn write_bvh(
    mut cast: Cast,
    frames: Frames,
    mut file: BufWriter<File>,
    output: &Path,
    reporter: &mut ProgressReporter,
) -> Result<()> {
    let mut transforms = Vec::new();
    for index in 0..frames.count {
        reporter.beat()?;
        cast.performance.advance_to(frames.time(index));
        transforms.extend(cast.performance.character().pose().local());
    }

    let save = || -> std::result::Result<(), Box<dyn std::error::Error>> {
        let clip =
            Clip::new(cast.database.rig().skeleton(), frames.rate.fraction().value(), transforms)?;
        match cast.source {
            Some(source) => source.with_clip(clip)?.write(&mut file)?,
            None => Bvh::new(clip, cast.unit)?.write(&mut file)?,
        }
        Ok(file.flush()?)
    };
    save().map_err(|error| Error::output(output, error))
}

fn write_glb(
    Cast { database, mut performance, model, .. }: Cast,
    frames: Frames,
    file: BufWriter<File>,
    output: &Path,
    reporter: &mut ProgressReporter,
) -> Result<()> {
    // Only the hips travel, but a character's stance may hold other joints away from their rest.
    let joints = model.skeleton().joints();
    let stance = performance.character().pose().local();
    let is_translated = |&joint: &usize| {
        joint == database.rig().hips()
            || !stance[joint].translation.abs_diff_eq(joints[joint].rest.translation, 1e-6)
    };
    let translated = (0..joints.len()).filter(is_translated).collect();
    let recording =
        Recording::new(frames.rate.fraction().value(), frames.count as usize, translated);

    let mut gltf = Gltf::new(model);
    gltf.scenery = vec![performance.scenery()];
    let unwritten = |error| Error::output(output, error);
    let mut writer = GlbWriter::new(file, &gltf, recording).map_err(unwritten)?;
    for index in 0..frames.count {
        reporter.beat()?;
        performance.advance_to(frames.time(index));
        writer.push(performance.character().pose().local()).map_err(unwritten)?;
    }
    writer.finish().map(drop).map_err(unwritten)
}

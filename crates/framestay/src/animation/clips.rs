//! The user's captured motion.

use super::has_extension;
use super::sources::Sources;
use crate::{Error, Result};
use framestay_motion::{Bvh, Capture, Clip, Rig};
use std::path::{Path, PathBuf};

/// In metres: metres, feet, decimetres, that of Carnegie Mellon's database, inches, centimetres and millimetres.
const USUAL_UNITS: [f32; 7] = [1.0, 0.3048, 0.1, 0.056444, 0.0254, 0.01, 0.001];
/// A usual unit is taken if it makes the legs within this factor of an adult's.
const LIKELY: f32 = 1.3;

pub struct Take {
    pub clip: Clip,
    /// The file that it is from, if that is one of these.
    pub bvh: Option<Bvh>,
}

/// A folder stands for the BVH files in it.
pub fn read(paths: &[PathBuf], unit: Option<f32>, sources: &Sources) -> Result<Vec<Take>> {
    let mut takes = Vec::new();
    for path in paths {
        let files = if path.is_dir() { list(path)? } else { vec![path.clone()] };
        for file in files {
            let own = read_file(&file, unit, sources)?;
            let checked = own.iter().try_for_each(|take| Capture::check(&take.clip));
            checked.map_err(|error| Error::input(&file, error))?;
            takes.extend(own);
        }
    }
    Ok(takes)
}

fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.map_err(|error| Error::input(folder, error))?;
    let is_hidden =
        |file: &Path| file.file_name().is_some_and(|name| name.as_encoded_bytes()[0] == b'.');
    files.retain(|file| has_extension(file, &["bvh"]) && !is_hidden(file));
    files.sort();
    if files.is_empty() { Err(Error::input(folder, "it holds no .bvh file")) } else { Ok(files) }
}

fn read_file(path: &Path, unit: Option<f32>, sources: &Sources) -> Result<Vec<Take>> {
    if has_extension(path, &["glb", "gltf"]) {
        let clips = sources.gltf(path)?.clips;
        if clips.is_empty() {
            return Err(Error::input(path, "it has no animation of a skeleton"));
        }
        return Ok(clips.into_iter().map(|clip| Take { clip, bvh: None }).collect());
    }

    let bvh = sources.parse(path, |bytes| {
        let unit = unit.map_or_else(|| guess_unit(bytes, sources), Ok)?;
        Bvh::read(bytes, unit)
    })?;
    Ok(vec![Take { clip: bvh.clip().clone(), bvh: Some(bvh) }])
}

fn guess_unit(bytes: &[u8], sources: &Sources) -> framestay_motion::Result<f32> {
    let exact = Rig::ADULT_LEG / Capture::leg_length(Bvh::read(bytes, 1.0)?.clip())?;
    let usual =
        USUAL_UNITS.into_iter().find(|unit| (1.0 / LIKELY..LIKELY).contains(&(unit / exact)));
    let unit = usual.unwrap_or(exact);
    sources.warn(format!(
        "a BVH unit is taken to be {unit} m, by the length of the legs; if it is not, give it (--unit)"
    ));
    Ok(unit)
}

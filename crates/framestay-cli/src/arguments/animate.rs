//! The arguments of `animate`.

use anyhow::Result;
use clap::Args;
use framestay::{Animation, Container};
use framestay_options::{Defaults, Rendering};
use std::path::PathBuf;

#[derive(Args)]
pub struct Animate {
    /// The way to go and what is around it, as JSON: {"waypoints": [{"x": 0, "z": 0, "speed": 1.3}, ...]}
    #[arg(long, value_name = "FILE")]
    route: PathBuf,

    /// The file to write: .bvh, .glb, .mp4, .mov, .mkv or .webm
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,

    /// Captured motion: .bvh, .glb or .gltf files, or folders of .bvh files [default: generated motion]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    clips: Vec<PathBuf>,

    /// Metres for each unit of a BVH file, such as 0.01 [default: by the length of the legs]
    #[arg(long, value_name = "METRES")]
    unit: Option<f32>,

    /// A skinned .glb or .gltf model [default: a plain figure]
    #[arg(long, value_name = "FILE")]
    character: Option<PathBuf>,

    /// Which of its joints are the capture's, where names and shape do not tell: {"LeftFoot": "ankle.L", ...}
    #[arg(long, value_name = "FILE", requires = "character")]
    map: Option<PathBuf>,

    /// Write a report of the job, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,

    /// Replace an output that exists
    #[arg(long)]
    pub overwrite: bool,

    #[command(flatten)]
    rendering: Rendering,
}

impl Animate {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let named = [&self.route, &self.output].into_iter();
        named.chain(&self.clips).chain(&self.character).chain(&self.map)
    }

    pub fn job<'a>(&self) -> Result<Animation<'a>> {
        // The settings file is about video, and data would refuse what it says.
        let is_video = Container::of(&self.output).is_some();
        let defaults = if is_video { Defaults::read()? } else { Defaults::default() };
        let settings = self.rendering.settings(defaults);

        let job = Animation::new(&self.route, &self.output, settings);
        let job = job.clips(&self.clips).overwrite(self.overwrite);
        let job = self.unit.into_iter().fold(job, Animation::unit);
        let job = self.character.iter().fold(job, Animation::character);
        let job = self.map.iter().fold(job, Animation::joint_map);
        Ok(self.rendering.render_size.into_iter().fold(job, Animation::render_size))
    }
}

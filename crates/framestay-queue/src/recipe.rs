//! A task with its settings, and the jobs that it makes of files.

use crate::{Flags, Job, JobKind, Setting, Task};
use anyhow::{Context, Result, bail};
use framestay::{Area, Container, Settings};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A file to work on, with what is particular to it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clip {
    /// The file, from the root.
    pub path: PathBuf,
    /// The file's size, or zero if that is not known.
    pub bytes: u64,
    /// Where the part that is kept begins.
    pub start: Duration,
    /// Where the part that is kept ends, if that is before the file does.
    pub end: Option<Duration>,
    /// The part of the picture that is kept, unless all is.
    pub crop: Option<Area>,
}

impl Clip {
    /// The videos that these files and folders stand for.
    pub fn find(paths: &[PathBuf]) -> Result<Vec<Self>> {
        let clip = |path: PathBuf| {
            let bytes = path.metadata().map_or(0, |facts| facts.len());
            Ok(Self { path: std::path::absolute(path)?, bytes, ..Self::default() })
        };
        framestay::find_files(paths, false)?.into_iter().map(clip).collect()
    }

    fn flags(&self) -> Flags {
        // A frame's time is rounded down, so that the frame is the first that is kept, or the first that is not.
        let seconds = |time: Duration| format!("{}.{:03}", time.as_secs(), time.subsec_millis());
        let mut flags = Flags::default();
        if !self.start.is_zero() {
            flags.set("start", &seconds(self.start));
        }
        flags.set("end", &self.end.map(seconds).unwrap_or_default());
        flags.set("crop", &self.crop.map(|area| area.to_string()).unwrap_or_default());
        flags
    }
}

/// What becomes of a job whose output's name a file already has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    /// The output replaces the file.
    Replace,
    /// The output gets a number in its name.
    KeepBoth,
    /// The job is left out.
    Skip,
}

/// A task with its settings.
#[derive(Clone, Debug, PartialEq)]
pub struct Recipe {
    /// The task.
    pub task: Task,
    /// The task's settings, as command-line options.
    pub flags: Flags,
    /// The folder for the outputs, unless each goes beside its input.
    pub folder: Option<PathBuf>,
}

impl Recipe {
    /// The task with its defaults.
    pub fn new(task: Task) -> Self {
        let mut flags = Flags::default();
        for choices in task.settings().iter().filter_map(Setting::choices) {
            flags.choose(choices, 0);
        }
        let folder =
            (task == Task::Fetch).then(|| dirs::download_dir().or_else(dirs::home_dir)).flatten();
        Self { task, flags, folder }
    }

    /// Starts again from the preset of this `name`, or with an empty one from the task's defaults.
    pub fn set_preset(&mut self, name: &str) {
        self.flags = if name.is_empty() { Self::new(self.task).flags } else { Flags::default() };
        self.flags.set("preset", name);
    }

    /// The flags of the job for a `clip`.
    fn flags_for(&self, clip: &Clip) -> Flags {
        let mut flags = self.flags.clone();
        flags.set("container", "");
        flags.make_paths_absolute();
        if self.task.kind() == JobKind::Convert {
            flags.extend(&clip.flags());
        }
        flags
    }

    fn named_container(&self) -> Result<Option<Container>> {
        Ok(self.flags.value("container").map(str::parse).transpose()?)
    }

    /// The settings of the conversion of a `clip`, or why there are none.
    pub fn settings(&self, clip: &Clip) -> Result<Settings> {
        if self.task == Task::Background && !self.flags.has("mask") {
            bail!("choose a mask model; docs/masks.md says where to get one");
        }
        let container = self.named_container()?;
        let settings = self.flags_for(clip).options()?.settings_for(container)?;
        framestay::check_settings(&settings, container.unwrap_or(settings.usual_container()))?;
        Ok(settings)
    }

    /// The container of a conversion's outputs.
    fn container(&self) -> Result<Option<Container>> {
        if self.task.kind() != JobKind::Convert {
            return Ok(None);
        }
        let usual = self.settings(&Clip::default())?.usual_container();
        Ok(Some(self.named_container()?.unwrap_or(usual)))
    }

    /// The output for an `input`, with this `number` in its name unless that is 1.
    fn output(&self, input: &Path, container: Option<Container>, number: usize) -> PathBuf {
        // Only MOV holds the plain samples that many cameras record, also in what they call MP4.
        let container = container.unwrap_or(Container::Mov);
        let mut name = input.file_stem().unwrap_or_default().to_owned();
        name.push(self.task.suffix());
        if number > 1 {
            name.push(format!("-{number}"));
        }
        name.push(format!("{}.{container}", if container.is_sequence() { "_000001" } else { "" }));
        self.folder
            .as_ref()
            .map_or_else(|| input.with_file_name(&name), |folder| folder.join(&name))
    }

    /// A job for each of the `clips`. No output gets the name of another, of any clip, or of a file that is `reserved`.
    /// Unless `existing` says otherwise, a job keeps a name that a file has, and would fail.
    pub fn jobs(
        &self,
        clips: &[Clip],
        reserved: &[PathBuf],
        existing: Option<Existing>,
    ) -> Result<Vec<Job>> {
        // Many file systems take no notice of case.
        let key = |path: &Path| path.to_string_lossy().to_lowercase();
        let inputs = clips.iter().map(|clip| &clip.path);
        let mut taken: HashSet<_> = inputs.chain(reserved).map(|path| key(path)).collect();
        let mut last_numbers = HashMap::new();
        let container = self.container()?;

        let mut jobs = Vec::new();
        for clip in clips {
            if container.is_some() && clip.crop.is_some() {
                self.settings(clip)
                    .with_context(|| format!("{} is cropped", clip.path.display()))?;
            }
            let number =
                last_numbers.entry(key(&self.output(&clip.path, container, 1))).or_insert(0);
            let output = loop {
                *number += 1;
                let output = self.output(&clip.path, container, *number);
                if taken.insert(key(&output))
                    && !(existing == Some(Existing::KeepBoth) && output.exists())
                {
                    break output;
                }
            };
            if existing == Some(Existing::Skip) && output.exists() {
                continue;
            }
            let overwrite = existing == Some(Existing::Replace) && output.exists();
            jobs.push(Job {
                kind: self.task.kind(),
                input: clip.path.clone(),
                output,
                flags: self.flags_for(clip),
                overwrite,
            });
        }
        Ok(jobs)
    }

    /// The job that fetches a `link`.
    pub fn download(&self, link: &str) -> Result<Job> {
        let link = link.trim();
        let scheme = link.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        if !matches!(scheme.as_deref(), Some("http" | "https")) {
            bail!("a link begins with https:// or http://");
        }
        let output = self.folder.clone().context("choose a folder for the download")?;
        Ok(Job {
            kind: JobKind::Fetch,
            input: link.into(),
            output,
            flags: Flags::default(),
            overwrite: false,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clips(paths: &[&Path]) -> Vec<Clip> {
        paths.iter().map(|path| Clip { path: path.into(), ..Clip::default() }).collect()
    }

    #[test]
    #[cfg(unix)]
    fn a_file_that_an_option_names_is_found_from_any_folder() {
        let mut recipe = Recipe::new(Task::Background);
        recipe.flags.set("mask", "~/m.onnx");
        recipe.flags.set("watermark", "logo.png");
        let flags = recipe.flags_for(&Clip::default());
        assert_eq!(flags.value("mask"), dirs::home_dir().unwrap().join("m.onnx").to_str());
        assert_eq!(
            flags.value("watermark"),
            std::env::current_dir().unwrap().join("logo.png").to_str()
        );
        assert_eq!(flags.value("background"), Some("blur"));
    }

    #[test]
    fn no_output_has_the_name_of_another_or_of_an_input_and_files_that_exist_are_treated_as_asked()
    {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        std::fs::write(path("c-small.mp4"), "").unwrap();
        let clips = clips(&[
            &path("a.mov"),
            &path("A.mkv"),
            &path("b.mov"),
            &path("b-small.mp4"),
            &path("c.mov"),
        ]);
        let outputs = |existing| {
            let jobs =
                Recipe::new(Task::Shrink).jobs(&clips, &[path("a-small-2.mp4")], existing).unwrap();
            let name = |job: &Job| {
                format!(
                    "{}{}",
                    job.output.file_stem().unwrap().display(),
                    if job.overwrite { "!" } else { "" }
                )
            };
            jobs.iter().map(name).collect::<Vec<_>>().join(" ")
        };
        let first = "a-small A-small-3 b-small-2 b-small-small";
        assert_eq!(outputs(None), format!("{first} c-small"));
        assert_eq!(outputs(Some(Existing::Replace)), format!("{first} c-small!"));
        assert_eq!(outputs(Some(Existing::KeepBoth)), format!("{first} c-small-2"));
        assert_eq!(outputs(Some(Existing::Skip)), first);
    }
}

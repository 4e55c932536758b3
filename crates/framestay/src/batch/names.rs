//! Giving each of a batch's files an output of its own.
//!
//! Where several want one name, none gets it. So the names do not depend on the order of the inputs, and
//! a file that joins a later run never takes another's output for its own.

use super::inputs::Source;
use framestay_core::codec::Container;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy)]
pub struct Naming<'a> {
    pub suffix: &'a str,
    pub container: Container,
    /// Whether the folders that an input was found in are left out of its name, as far as names stay apart.
    pub is_flat: bool,
}

impl Naming<'_> {
    /// The output of each, below the batch's folder.
    pub fn outputs(self, sources: &[Source]) -> Vec<PathBuf> {
        let mut rungs = vec![0; sources.len()];
        loop {
            let names = sources.iter().zip(&rungs).map(|(source, &rung)| self.name(source, rung));
            let names: Vec<_> = names.collect();
            let mut claims = HashMap::<_, Vec<_>>::new();
            for (index, name) in names.iter().enumerate() {
                // Many file systems take no notice of case, and outputs get copied to them.
                claims.entry(name.to_string_lossy().to_lowercase()).or_default().push(index);
            }

            let mut clashing = claims.into_values().filter(|claim| claim.len() > 1).peekable();
            if clashing.peek().is_none() {
                return names;
            }
            for index in clashing.flatten() {
                rungs[index] += 1;
            }
        }
    }

    /// The output's name, if no other input wants that.
    pub fn plain(self, source: &Source) -> PathBuf {
        self.name(source, 0)
    }

    /// Every other rung keeps the source's extension, and each pair has one more of the folders above it.
    /// Past those, names that differ only in case are told apart by a checksum.
    fn name(self, source: &Source, rung: usize) -> PathBuf {
        let Source { real, relative, .. } = source;
        let relative = if self.is_flat {
            Path::new(relative.file_name().unwrap_or_default())
        } else {
            relative
        };
        let above = real.iter().rev().skip(relative.iter().count());
        let above: Vec<_> = above.filter(|part| !Path::new(part).has_root()).collect();

        let stem = if rung % 2 == 1 { relative.file_name() } else { relative.file_stem() };
        let mut name = stem.unwrap_or_default().to_owned();
        let folders = above.get(..rung / 2).unwrap_or_else(|| {
            let mut sum = crc32fast::Hasher::new_with_initial(rung as u32);
            sum.update(real.as_os_str().as_encoded_bytes());
            name.push(format!("-{:08x}", sum.finalize()));
            &[]
        });
        let number = if self.container.is_sequence() { "_000001" } else { "" };
        name.push(format!("{}{number}.{}", self.suffix, self.container));
        folders.iter().rev().collect::<PathBuf>().join(relative.with_file_name(name))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// A `|` stands for the slash after the folder that the user gave.
    fn outputs(paths: &[&str]) -> Vec<String> {
        let source = |path: &&str| {
            let real = PathBuf::from(path.replace('|', "/"));
            let relative = path.split_once('|').unwrap().1.into();
            Source { path: real.clone(), real, relative, is_named: false, is_in_out_dir: false }
        };
        let sources: Vec<_> = paths.iter().map(source).collect();
        let names =
            Naming { suffix: "_s", container: Container::Mp4, is_flat: false }.outputs(&sources);
        names.iter().map(|name| name.display().to_string()).collect()
    }

    #[test]
    fn subfolders_are_mirrored_and_only_the_last_extension_goes() {
        assert_eq!(outputs(&["/in|a.b.MOV", "/in|day/a.b.ts"]), ["a.b_s.mp4", "day/a.b_s.mp4"]);
    }

    #[test]
    fn all_who_want_one_name_get_a_longer_one() {
        let names = outputs(&["/in|a.mov", "/in|A.mkv", "/in|b.mov"]);
        assert_eq!(names, ["a.mov_s.mp4", "A.mkv_s.mp4", "b_s.mp4"]);

        let names = outputs(&["/one/dcim|c.mov", "/two/dcim|c.mov"]);
        assert_eq!(names, ["one/dcim/c_s.mp4", "two/dcim/c_s.mp4"]);
    }

    #[test]
    fn a_longer_name_takes_no_other_file_s_either() {
        let names = outputs(&["/in|a.mov", "/in|a.mkv", "/in|a.mov.ts"]);
        assert_eq!(names, ["in/a_s.mp4", "a.mkv_s.mp4", "a.mov.ts_s.mp4"]);
    }

    #[test]
    fn names_that_differ_only_in_case_are_told_apart_in_any_order() {
        let one = outputs(&["/in|a.mov", "/in|A.mov"]);
        let mut other = outputs(&["/in|A.mov", "/in|a.mov"]);
        assert_ne!(one[0].to_lowercase(), one[1].to_lowercase());
        other.reverse();
        assert_eq!(one, other);
    }
}

//! Going on after a stop.

use crate::folder::{Folder, NO_HARDWARE, number, pattern, program, succeed};
use crate::models::with_models;
use serde_json::Value;
use std::fs;
use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStderr, Stdio};
use std::time::Duration;

const SEGMENTS: usize = 16;

/// A job of sixteen segments, and what it makes when nothing stops it.
struct Job {
    folder: Folder,
    output: &'static str,
    arguments: String,
    unbroken: Vec<String>,
}

/// A job at work, whose log is being read.
struct Run(Child, Lines<BufReader<ChildStderr>>);

impl Job {
    fn new(output: &'static str, options: &str) -> Self {
        Self::prepared(output, options, |_| ())
    }

    /// A job in a folder to which `prepare` adds what it needs.
    fn prepared(output: &'static str, options: &str, prepare: impl FnOnce(&Folder)) -> Self {
        let audio = "-f lavfi -i anoisesrc=r=48000:d=8:seed=1";
        let video = "-vf fps=24 -g 12 -sc_threshold 0 -preset ultrafast";
        let folder = with_models(&format!("{} {audio} {video} in.mp4", pattern("480x270", 8.0)));
        prepare(&folder);
        let arguments =
            format!("in.mp4 {output} {options} {NO_HARDWARE} --lanes 2 --segment-seconds 0.5");
        assert_eq!(folder.convert(&arguments)["segments"]["total"], SEGMENTS);

        let unbroken = folder.listing(output);
        for name in &[output, "report.json"] {
            fs::remove_file(folder.path(name)).unwrap();
        }
        Self { folder, output, arguments, unbroken }
    }

    fn ffv1() -> Self {
        Self::new("out.mkv", "--codec ffv1")
    }

    fn start(&self) -> Run {
        let mut command = self.folder.framestay(&format!("convert {} -v", self.arguments));
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let log = BufReader::new(child.stderr.take().unwrap()).lines();
        Run(child, log)
    }

    /// Kills a run once so many segments are finished, and returns how many are kept.
    fn kill_after(&self, segments: usize) -> usize {
        let mut run = self.start();
        run.wait_for(segments);
        run.kill();
        assert!(!self.folder.path(self.output).exists());
        self.kept().len()
    }

    fn in_workspace(&self, name: &str) -> String {
        format!("{}.framestay/{name}", self.output)
    }

    /// The numbers of the finished segments, as their files have them.
    fn kept(&self) -> Vec<String> {
        let files = fs::read_dir(self.folder.path(&self.in_workspace(""))).into_iter().flatten();
        let files = files.map(Result::unwrap).filter(|file| file.metadata().unwrap().len() > 0);
        let names = files.map(|file| file.file_name().into_string().unwrap());
        let mut kept: Vec<_> =
            names.filter_map(|name| Some(name.strip_suffix(".segment")?.to_owned())).collect();
        kept.sort();
        kept
    }

    /// Runs it to its end, which must be that of an unbroken run, and returns the report.
    fn finish(&self, more: &str) -> Value {
        let report = self.folder.convert(&format!("{} {more}", self.arguments));
        assert_eq!(self.folder.listing(self.output), self.unbroken);
        let names = self
            .folder
            .names()
            .into_iter()
            .filter(|name| !name.ends_with(".onnx") && name != "data");
        assert_eq!(names.collect::<Vec<_>>(), ["in.mp4", self.output, "report.json"]);
        fs::remove_file(self.folder.path(self.output)).unwrap();
        report
    }

    fn flip_a_bit(&self, name: &str, at: impl Fn(usize) -> usize) {
        let mut bytes = self.folder.read(&self.in_workspace(name));
        let at = at(bytes.len());
        bytes[at] ^= 1;
        self.folder.write(&self.in_workspace(name), bytes);
    }
}

impl Run {
    /// Until so many more segments are finished, or the job is.
    fn wait_for(&mut self, segments: usize) {
        let finished =
            self.1.by_ref().map(Result::unwrap).filter(|line| line.ends_with("is finished"));
        finished.take(segments).for_each(drop);
    }

    fn signal(&self, folder: &Folder, signal: &str) {
        succeed(folder.command("sh", "-c").arg(format!("kill -{signal} {}", self.0.id())));
    }

    fn kill(mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }

    /// Its exit status, and the rest of its log.
    fn end(mut self) -> (Option<i32>, String) {
        let said: Vec<_> = self.1.map(Result::unwrap).collect();
        (self.0.wait().unwrap().code(), said.join("\n"))
    }
}

fn warnings(report: &Value) -> String {
    report["warnings"].to_string()
}

#[test]
fn a_job_that_is_killed_again_and_again_ends_as_an_unbroken_one() {
    let jobs =
        [("out.mkv", "--codec ffv1"), ("out.mp4", "--effort fast"), ("out.mov", "--codec prores")];
    for (seed, (output, options)) in jobs.into_iter().enumerate() {
        let mut job = Job::new(output, options);
        let mut rng = fastrand::Rng::with_seed(seed as u64);
        job.arguments += " --report report.json";
        let mut kills = 0;
        let mut kept = Vec::new();
        let written = |job: &Job, segment: &String| {
            let packets = job.folder.path(&job.in_workspace(&format!("{segment}.segment")));
            packets.metadata().and_then(|file| file.modified()).ok()
        };

        // Moments count from the job's own steps, so that it comes to an end on any machine.
        while !job.folder.path(output).exists() {
            let mut run = job.start();
            run.wait_for(rng.usize(..3));
            std::thread::sleep(Duration::from_micros(rng.u64(..80_000)));
            run.kill();
            kills += 1;

            if !job.folder.path(output).exists() {
                assert!(
                    kept.iter().all(|(segment, time)| written(&job, segment) == *time),
                    "work was lost"
                );
                kept = job
                    .kept()
                    .into_iter()
                    .map(|segment| (segment.clone(), written(&job, &segment)))
                    .collect();
            }
            if kept.len() == SEGMENTS {
                assert_eq!(job.start().end().0, Some(0));
            }
        }
        assert!(kills >= 2 && !kept.is_empty(), "{output}: {kills} kills, {kept:?}");
        assert_eq!(job.folder.listing(output), job.unbroken, "{output}");
    }
}

#[test]
fn ctrl_c_keeps_the_work_and_says_so_and_other_lanes_go_on_with_it() {
    let mut job = Job::ffv1();
    let mut run = job.start();
    run.wait_for(2);
    run.signal(&job.folder, "INT");
    let (status, said) = run.end();
    assert!(status == Some(130) && said.contains("kept in out.mkv.framestay"), "{said}");

    let kept = job.kept().len();
    job.arguments = job.arguments.replace("--lanes 2 --segment-seconds 0.5", "--load low");
    let report = job.finish("");
    assert!(
        kept >= 2 && report["segments"]["reused"] == kept && report["frames"] == 192,
        "{report}"
    );
}

#[test]
fn a_full_disk_keeps_the_work() {
    for job in [Job::ffv1(), Job::new("out.mov", "--codec prores")] {
        let limited = format!("ulimit -f 3000 && exec \"$0\" convert {}", job.arguments);
        let output = job.folder.command("sh", "-c").arg(limited).arg(program()).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(said.contains("too large") && said.contains("are kept"), "{said}");
        assert!(number(&job.finish("")["segments"]["reused"]) > 0.0);
    }
}

#[test]
fn jobs_that_encode_no_video_end_as_unbroken_ones_after_a_full_disk() {
    let folder =
        Folder::with(&format!("{} -f lavfi -i anoisesrc=d=2 in.mp4", pattern("96x64", 2.0)));
    let whole = folder.read("in.mp4");
    folder.write("cut.mp4", &whole[..crate::mp4::place_of(&whole, b"moov").start]);
    for (command, output) in [
        ("convert in.mp4 out.mov --codec copy", "out.mov"),
        ("convert in.mp4 out.wav", "out.wav"),
        ("join in.mp4 in.mp4 --output out.mp4", "out.mp4"),
        ("recover cut.mp4 out.mp4 --like in.mp4", "out.mp4"),
    ] {
        succeed(&mut folder.framestay(command));
        let unbroken = folder.read(output);
        fs::remove_file(folder.path(output)).unwrap();

        let mut limited = folder.command("sh", "-c");
        limited.arg(format!("ulimit -f 16 && exec \"$0\" {command}")).arg(program());
        assert!(!limited.output().unwrap().status.success(), "{command}");
        assert!(!folder.path(output).exists());

        succeed(&mut folder.framestay(command));
        assert!(folder.read(output) == unbroken, "{command}");
        fs::remove_file(folder.path(output)).unwrap();
        assert_eq!(folder.names(), ["cut.mp4", "in.mp4"], "{command}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_plugins_job_goes_on_and_waits_for_a_plugin_that_is_gone() {
    let plugins = crate::plugins::Plugins::example();
    let install = |folder: &Folder| {
        fs::create_dir_all(folder.path("data/framestay")).unwrap();
        std::os::unix::fs::symlink(plugins.path(), folder.path("data/framestay/plugins")).unwrap();
    };
    let job = Job::prepared("out.mkv", "--encoder plugin:pcm --size 50%", install);
    let kept = job.kill_after(3);

    fs::remove_file(job.folder.path("data/framestay/plugins")).unwrap();
    assert!(
        job.folder.fail(&format!("convert {}", job.arguments), 1).contains("no encoder plugin:pcm")
    );
    install(&job.folder);
    assert_eq!(job.finish("")["segments"]["reused"], kept);
}

#[test]
fn a_damaged_segment_is_made_again_and_no_other() {
    let job = Job::ffv1();
    let kept = job.kill_after(5);
    let [first, second, third] = [0, 1, 2].map(|index| job.kept()[index].clone());
    job.flip_a_bit(&format!("{first}.packets"), |length| length / 2);
    job.flip_a_bit(&format!("{second}.segment"), |length| length - 20);
    fs::remove_file(job.folder.path(&job.in_workspace(&format!("{third}.packets")))).unwrap();
    assert_eq!(job.finish("")["segments"]["reused"], kept - 3);

    let job = Job::new("out.mov", "--codec prores");
    let kept = job.kill_after(5);
    job.flip_a_bit("segments.part", |_| 100_000);
    assert_eq!(job.finish("")["segments"]["reused"], kept - 1);
}

#[test]
fn a_damaged_journal_gives_up_the_work_and_says_so() {
    let job = Job::ffv1();
    job.kill_after(2);
    job.folder.write(&job.in_workspace("journal.json"), "{\"version\":1,\"jo");
    let report = job.finish("");
    assert!(report["segments"]["reused"] == 0 && warnings(&report).contains("journal is damaged"));
}

#[test]
fn another_input_or_other_settings_are_noticed() {
    let mut job = Job::ffv1();
    let arguments = job.arguments.clone();
    let input = job.folder.read("in.mp4");
    job.arguments += " --rotate 180";
    job.kill_after(2);
    job.arguments = arguments;
    let report = job.finish("");
    assert!(
        report["segments"]["reused"] == 0 && warnings(&report).contains("'rotate' has changed")
    );

    // Neither its length nor its date gives this one away.
    let file = fs::File::options().write(true).open(job.folder.path("in.mp4")).unwrap();
    let date = file.metadata().unwrap().modified().unwrap();
    let mut other = input.clone();
    other[input.len() / 50] ^= 1;
    job.folder.write("in.mp4", other);
    file.set_modified(date).unwrap();
    job.kill_after(2);
    job.folder.write("in.mp4", input);
    file.set_modified(date).unwrap();
    let report = job.finish("");
    assert!(report["segments"]["reused"] == 0 && warnings(&report).contains("input has changed"));
}

#[test]
fn a_job_with_a_model_goes_on_unless_the_models_content_has_changed() {
    let job = Job::new("out.mkv", "--codec ffv1 --crop 240x136 --model dim.onnx");
    let kept = job.kill_after(3);
    assert_eq!(job.finish("--tile 64")["segments"]["reused"], kept);

    let original = job.folder.read("dim.onnx");
    job.folder.write("dim.onnx", job.folder.read("first-only.onnx"));
    job.kill_after(3);
    job.folder.write("dim.onnx", original);
    assert!(warnings(&job.finish("")).contains("the setting 'model' has changed"));
}

#[test]
fn work_that_cannot_be_gone_on_with_is_kept_until_a_restart() {
    let job = Job::ffv1();
    let kept = job.kill_after(2);
    let name = job.in_workspace("journal.json");
    let journal = String::from_utf8(job.folder.read(&name)).unwrap();
    for (from, to, cause) in [
        ("\"version\":1", "\"version\":2", "a later version"),
        ("\"filters\":\"none\"", "\"filters\":\"gpu\"", "gpu filters, which are not available"),
        ("\"options\":[", "\"options\":[\"slices=9\",", "no longer has the settings"),
    ] {
        assert!(journal.contains(from), "{journal}");
        job.folder.write(&name, journal.replace(from, to));
        let said = job.folder.fail(&format!("convert {}", job.arguments), 1);
        assert!(said.contains(cause) && said.contains("--restart"), "{said}");
        assert_eq!(job.kept().len(), kept);
    }
    assert_eq!(job.finish("--restart")["segments"]["reused"], 0);
}

#[test]
fn a_mistyped_command_costs_no_work() {
    let job = Job::ffv1();
    let kept = job.kill_after(2);
    job.folder.fail("convert missing.mp4 out.mkv", 1);
    job.folder.fail(&format!("convert {} --video-track 7", job.arguments), 2);
    assert_eq!(job.finish("")["segments"]["reused"], kept);
}

#[test]
fn two_runs_cannot_write_one_output() {
    let job = Job::ffv1();
    let mut first = job.start();
    first.wait_for(1);
    first.signal(&job.folder, "STOP");
    let second =
        job.folder.framestay("convert in.mp4 ./out.mkv --overwrite --restart").output().unwrap();
    first.signal(&job.folder, "CONT");

    let said = String::from_utf8_lossy(&second.stderr);
    assert!(
        second.status.code() == Some(1) && said.contains("another run is writing it"),
        "{said}"
    );
    assert_eq!(first.end().0, Some(0));
    assert_eq!(job.folder.listing(job.output), job.unbroken);
}

#[test]
fn clearing_up_takes_only_our_own_files() {
    let job = Job::ffv1();
    job.kill_after(1);
    job.folder.write(&job.in_workspace("notes.segment"), "mine");
    job.folder.convert(&job.arguments);

    let left = fs::read_dir(job.folder.path(&job.in_workspace(""))).unwrap();
    assert_eq!(left.map(|file| file.unwrap().file_name()).collect::<Vec<_>>(), ["notes.segment"]);
}

#[test]
fn a_ladder_and_a_target_size_go_on_from_their_segments() {
    let job = Job::new("out.mp4", "--target-size 300kB --effort fast");
    assert!(job.kill_after(SEGMENTS + 4) > 0);
    // It is in its second attempt, and makes only the rest of that.
    assert_ne!(job.start().end().1.matches("is finished").count() % SEGMENTS, 0);
    assert_eq!(job.folder.listing("out.mp4"), job.unbroken);

    let job = Job::new("out.m3u8", "--ladder 180p,90p --keyframe-interval 0.5 --effort fast");
    fs::remove_dir_all(job.folder.path("out-hls")).unwrap();
    let kept = job.kill_after(4);
    assert_eq!(job.folder.convert(&job.arguments)["segments"]["reused"], kept);
    assert_eq!(job.folder.listing("out.m3u8"), job.unbroken);
}

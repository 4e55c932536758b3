//! The contests of a ladder and of a copy.

use crate::transcoding::{LIBPLACEBO, ON_CUDA, VULKAN, X264};
use crate::{Bench, Contest, Rival};
use anyhow::Result;

const RUNGS: [u32; 3] = [1080, 720, 360];
const COPIED_BYTES: u64 = 2_000_000_000;

impl Bench {
    /// FFmpeg gets a part of the video.
    pub fn ladder_contests(&self) -> Result<Vec<Contest>> {
        let loops = self.arguments.loops.unwrap_or(120);
        let part = loops.div_ceil(6);
        self.warm_up()?;
        self.repeat(&self.arguments.hdr, loops, "in.mp4")?;
        self.repeat(&self.arguments.hdr, part, "part.mp4")?;

        let (_, report) = self.convert("once.mp4 --discard")?;
        let is_hdr = matches!(report["input"]["transfer"].as_str(), Some("pq" | "hlg"));
        let largest = if is_hdr {
            format!("scale_cuda=1920:1080,hwdownload,format=p010le,{LIBPLACEBO}:format=yuv420p")
        } else {
            "scale_cuda=1920:1080,hwdownload,format=nv12".into()
        };
        let graph = format!("{largest},split=3[a][x][y];[x]scale=-2:720[b];[y]scale=-2:360[c]");
        let output = |name| {
            format!(
                "-map [{name}] {X264} -g 120 -sc_threshold 0 -hls_segment_type fmp4 {name}.m3u8"
            )
        };
        let outputs = ["a", "b", "c"].map(output).join(" ");
        let one_command =
            format!("{VULKAN} {ON_CUDA} -i part.mp4 -filter_complex {graph} {outputs}");

        let alone =
            |lines| format!("convert in.mp4 one.m3u8 --size {lines}p --color sdr --overwrite");
        let three = Rival {
            name: "Framestay in three conversions".into(),
            program: self.arguments.framestay.clone(),
            commands: RUNGS.map(alone).into(),
            is_in_turn: true,
            work: 1.0,
        };
        Ok(vec![Contest {
            name: "4K to HLS at 1080p, 720p and 360p",
            ours: "in.mp4 out.m3u8 --ladder 1080p,720p,360p --color sdr".into(),
            rivals: vec![
                three,
                self.rival("one command", one_command).doing(f64::from(part) / f64::from(loops)),
            ],
        }])
    }

    /// Framestay's file is on the disk when it ends, and FFmpeg's may not be.
    pub fn copy_contests(&self) -> Result<Vec<Contest>> {
        let clip = &self.arguments.hdr;
        let loops =
            self.arguments.loops.unwrap_or(COPIED_BYTES.div_ceil(clip.metadata()?.len()) as u32);
        std::fs::copy(clip, self.folder.path().join("clip"))?;
        self.ffmpeg(&format!("-stream_loop {} -i clip -c copy in.mp4", loops - 1))?;
        std::fs::File::open(self.folder.path().join("in.mp4"))?.sync_all()?;

        let contest = |name, output: &str| Contest {
            name,
            ours: format!("in.mp4 {output} --codec copy"),
            rivals: vec![self.rival("-c copy", format!("-i in.mp4 -c copy {output}"))],
        };
        Ok(vec![contest("MP4 to Matroska", "out.mkv"), contest("MP4 to MOV", "out.mov")])
    }
}

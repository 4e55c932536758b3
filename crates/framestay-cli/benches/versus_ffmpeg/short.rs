//! The contests in which opening a file, or starting the drivers, is much of the work.

use crate::{Bench, Contest};
use anyhow::Result;

const FILES: usize = 200;

/// FFmpeg converts so many of the files at once, one for each of an H200's decoders, and no more.
const RIVAL_FILES: usize = 7;

const PROXY: &str = "--size 720p --codec prores --profile proxy";

impl Bench {
    pub fn short_contests(&self) -> Result<Vec<Contest>> {
        let folder = self.folder.path();
        self.repeat(&self.arguments.hdr, self.arguments.loops.unwrap_or(5), "short.mp4")?;
        std::fs::create_dir(folder.join("in"))?;
        for number in 0..FILES {
            std::fs::copy(folder.join("short.mp4"), folder.join(format!("in/{number}.mp4")))?;
        }

        let encode = "-c:v prores_aw -profile:v 0 -pix_fmt yuv422p10le -f null -";
        let on_cuda = "-hwaccel cuda -hwaccel_output_format cuda -i short.mp4 \
            -vf scale_cuda=1280:720:interp_algo=lanczos,hwdownload,format=nv12";
        let on_cpu = "-i short.mp4 -vf scale=1280:720:flags=lanczos";
        let one_file =
            |name, chain| self.rival(name, format!("{chain} {encode}")).doing(1.0 / FILES as f64);
        let one_frame = |name, chain| self.rival(name, format!("{chain} -frames:v 1 {encode}"));

        // Drivers take seconds to compile the kernels the first time, and keep them.
        let first_frame = format!("short.mp4 out.mov {PROXY} --duration 0.001");
        self.convert(&first_frame)?;
        Ok(vec![
            Contest {
                name: "200 short files to 720p ProRes Proxy",
                ours: format!("in --out-dir out {PROXY}"),
                rivals: vec![
                    one_file("NVDEC, seven at once", on_cuda).times(RIVAL_FILES),
                    one_file("the CPU, seven at once", on_cpu).times(RIVAL_FILES),
                ],
            },
            Contest {
                name: "one frame of that",
                ours: first_frame.clone(),
                rivals: vec![
                    self.ourselves(
                        "on the CPU",
                        &format!("{first_frame} --hwaccel off --filters cpu"),
                    ),
                    one_frame("NVDEC", on_cuda),
                    one_frame("the CPU", on_cpu),
                ],
            },
        ])
    }
}

//! The contests of a flat view of 8K 360° video.

use crate::{Bench, Contest};
use anyhow::Result;

/// An H200 has so many decoders.
const DECODERS: usize = 7;

/// FFmpeg's `v360` gets so many repeats of the clip in each of so many processes.
const RIVAL_LOOPS: u32 = 2;
const RIVAL_PROCESSES: usize = 4;

const VIEW: &str = "--view 160,20,90 --size 1080p";
const V360: &str = "v360=e:flat:yaw=160:pitch=20:h_fov=90:v_fov=58.7155:w=1920:h=1080";
const ON_CUDA: &str = "-hwaccel cuda -hwaccel_output_format cuda";

impl Bench {
    pub fn spherical_contests(&self) -> Result<Vec<Contest>> {
        let folder = self.folder.path();
        self.repeat(&self.arguments.hdr, 1, "flat.mp4")?;
        self.convert("flat.mp4 8k.mp4 --crop 3840x1920 --size 7680x3840 --color sdr --codec hevc --depth 8 --bitrate 100M")?;
        let loops = self.arguments.loops.unwrap_or(300);
        let share = loops.div_ceil(DECODERS as u32);
        for (name, times) in [("long.mp4", loops), ("share.mp4", share), ("short.mp4", RIVAL_LOOPS)]
        {
            self.repeat(&folder.join("8k.mp4"), times, name)?;
        }

        let job = |input: &str, output: &str| format!("{input} {output} --projection 360 {VIEW}");
        // Drivers take seconds to compile the kernels the first time, and keep them.
        self.convert(&job("8k.mp4", "out.mkv"))?;

        let part = |times: u32| f64::from(times) / f64::from(loops);
        let decoding =
            self.rival("decoding alone, 7 at once", format!("{ON_CUDA} -i share.mp4 -f null -"));
        let reframing = |name, encoder: &str| {
            let chain = format!(
                "{ON_CUDA} -i short.mp4 -vf hwdownload,format=nv12,format=yuv420p,{V360} {encoder} -f null -"
            );
            self.rival(name, chain).doing(part(RIVAL_LOOPS)).times(RIVAL_PROCESSES)
        };
        Ok(vec![
            Contest {
                name: "8K 360 HEVC to a 1080p view, discarded",
                ours: job("long.mp4", "--discard"),
                rivals: vec![
                    decoding.doing(part(share)).times(DECODERS),
                    reframing("NVDEC and v360, 4 at once", ""),
                ],
            },
            Contest {
                name: "that view as H.264",
                ours: job("long.mp4", "out.mkv"),
                rivals: vec![reframing(
                    "the same, and x264 veryfast",
                    "-c:v libx264 -preset veryfast",
                )],
            },
        ])
    }
}

//! The contests of one conversion.

use crate::{Bench, Contest, QUIETLY, Rival};
use anyhow::{Context, Result};

pub const X264: &str = "-c:v libx264 -preset veryfast -crf 23";
const TO_SDR: &str = "hdr.mp4 --size 1080p --color sdr";

/// The fastest of FFmpeg's fair chains on the CPU: one `zscale` shrinks first, and makes linear BT.709 of that.
const ZSCALE: &str = "zscale=w=1920:h=1080:f=lanczos:t=linear:npl=203:p=bt709,format=gbrpf32le,\
    tonemap=hable:desat=0,zscale=t=bt709:m=bt709:r=tv,format=yuv420p";
pub const VULKAN: &str = "-init_hw_device vulkan=v -filter_hw_device v";
pub const LIBPLACEBO: &str = "libplacebo=w=1920:h=1080:tonemapping=bt.2390:\
    colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv";
const CUDA_SHRINK: &str = "scale_cuda=1920:1080:interp_algo=lanczos,hwdownload,format=p010le";
pub const ON_CUDA: &str = "-hwaccel cuda -hwaccel_output_format cuda";

impl Bench {
    /// Drivers take seconds to compile each side's kernels the first time, and keep them.
    pub fn warm_up(&self) -> Result<()> {
        self.repeat(&self.arguments.hdr, 1, "once.mp4")?;
        self.convert("once.mp4 out.mov --size 1080p --color sdr --profile lt")?;
        self.convert("once.mp4 out.mp4 --size 1080p --color sdr --encoder h264-gpu")?;
        for graph in [
            format!("-hwaccel cuda -i once.mp4 -vf {LIBPLACEBO}:format=yuv420p"),
            format!("{ON_CUDA} -i once.mp4 -vf {CUDA_SHRINK},{LIBPLACEBO}:format=yuv422p10"),
        ] {
            // A build that lacks a filter is told of with its figures.
            _ = self.ffmpeg(&format!("{VULKAN} {graph} -f null -"));
        }
        Ok(())
    }

    pub fn gpu_contests(&self) -> Result<Vec<Contest>> {
        let clip = &self.arguments.hdr;
        let loops = self.arguments.loops.unwrap_or(300);
        self.warm_up()?;
        self.repeat(clip, loops, "hdr.mp4")?;
        let lanes = self.convert(&format!("{TO_SDR} --discard"))?.1["segments"]["lanes"].as_u64();
        let lanes = lanes.context("the report has no lanes")? as usize;

        // FFmpeg gets a part where it would take minutes over the whole.
        let [part, short] = [lanes as u32, 20].map(|parts| loops.div_ceil(parts));
        self.repeat(clip, part, "part.mp4")?;
        self.repeat(clip, short, "short.mp4")?;
        let share = |repeats: u32| f64::from(repeats) / f64::from(loops);

        // x264 alone gets the very pictures that it gets from us.
        self.convert("once.mp4 once.mkv --size 1080p --color sdr --codec ffv1 --depth 8")?;
        self.ffmpeg("-i once.mkv -an once.y4m")?;
        let x264 = format!("-stream_loop {} -i once.y4m {X264} -f null -", 2 * short - 1);

        let input = format!("{ON_CUDA} -hwaccel_device g -i part.mp4 ");
        let outputs: String =
            (0..lanes).map(|index| format!("-map {index}:v -f null - ")).collect();
        let decoders = format!("-init_hw_device cuda=g {}{outputs}", input.repeat(lanes));
        let graph = |name: &str, encoder| {
            let graph = format!("-hwaccel cuda -i short.mp4 -vf {LIBPLACEBO}:format=yuv420p");
            self.rival(name, format!("{VULKAN} {graph} {encoder} -f null -")).doing(share(short))
        };
        let mut contests = self.plain_contest(loops)?;
        contests.extend([
            Contest {
                name: "decode, scale and tone-map",
                ours: format!("{TO_SDR} --discard"),
                rivals: vec![
                    self.rival(&format!("NVDEC alone, {lanes} streams"), decoders)
                        .doing(share(part) * lanes as f64),
                    graph("libplacebo", ""),
                ],
            },
            Contest {
                name: "4K HDR to 1080p SDR H.264",
                ours: format!("{TO_SDR} out.mp4"),
                rivals: vec![
                    self.rival("x264 alone, 4 processes", x264).doing(share(2 * short)).times(4),
                    graph("libplacebo and x264", X264),
                    graph(&format!("the same, {lanes} processes"), X264).times(lanes),
                ],
            },
        ]);
        Ok(contests)
    }

    /// The command with no options, if there is a clip for it. FFmpeg gets a part of the video.
    fn plain_contest(&self, loops: u32) -> Result<Vec<Contest>> {
        let Some(clip) = &self.arguments.sdr else { return Ok(Vec::new()) };
        let part = loops.div_ceil(20);
        self.repeat(clip, loops, "sdr.mp4")?;
        self.repeat(clip, part, "sdr-part.mp4")?;
        let x264 = |name, preset| {
            let command = format!(
                "-hwaccel cuda -i sdr-part.mp4 -c:v libx264 -preset {preset} -crf 23 -f null -"
            );
            self.rival(name, command).doing(f64::from(part) / f64::from(loops))
        };
        let rivals = vec![
            x264("x264 medium", "medium"),
            x264("x264 veryfast", "veryfast"),
            x264("veryfast in 4 processes", "veryfast").times(4),
        ];
        Ok(vec![Contest {
            name: "1080p H.264 with no options",
            ours: "sdr.mp4 out.mp4".into(),
            rivals,
        }])
    }

    /// FFmpeg gets a small part of the video, and writes no file.
    pub fn hevc_contests(&self) -> Result<Vec<Contest>> {
        let clip = &self.arguments.hdr;
        let loops = self.arguments.loops.unwrap_or(300);
        // Drivers take seconds to compile the kernels the first time, and keep them.
        self.repeat(clip, 1, "once.mp4")?;
        self.convert("once.mp4 out.mp4 --size 1080p --encoder hevc-gpu")?;
        self.repeat(clip, loops, "hdr.mp4")?;

        let rivals = |parts: u32, decoding: &str, filters: &str| -> Result<Vec<Rival>> {
            let repeats = loops.div_ceil(parts);
            let part = format!("part-{repeats}.mp4");
            self.repeat(clip, repeats, &part)?;
            let x265 = |name, preset| {
                let encoder =
                    format!("-c:v libx265 -preset {preset} -crf 24 -x265-params log-level=error");
                let command = format!("{decoding} -i {part} -vf {filters} {encoder} -f null -");
                self.rival(name, command).doing(f64::from(repeats) / f64::from(loops))
            };
            Ok(vec![
                x265("x265 veryfast", "veryfast"),
                x265("ultrafast in 3 processes", "ultrafast").times(3),
            ])
        };
        Ok(vec![
            Contest {
                name: "4K HDR with no options",
                ours: "hdr.mp4 out.mp4".into(),
                rivals: rivals(150, "-hwaccel cuda", "null")?,
            },
            Contest {
                name: "4K HDR to 1080p HDR",
                ours: "hdr.mp4 out.mp4 --size 1080p".into(),
                rivals: rivals(60, ON_CUDA, CUDA_SHRINK)?,
            },
        ])
    }

    /// FFmpeg gets a part of the video, has its fastest ProRes encoder, and writes no file.
    pub fn editing_contests(&self) -> Result<Vec<Contest>> {
        let clip = &self.arguments.hdr;
        let loops = self.arguments.loops.unwrap_or(300);
        self.warm_up()?;
        let [part, short] = [10, 20].map(|parts| loops.div_ceil(parts));
        for (times, name) in [(loops, "hdr.mp4"), (part, "part.mp4"), (short, "short.mp4")] {
            self.repeat(clip, times, name)?;
        }

        let proxies = |name, input, repeats: u32| {
            let graph = format!("-i {input} -vf {CUDA_SHRINK},{LIBPLACEBO}:format=yuv422p10");
            self.rival(
                name,
                format!("{VULKAN} {ON_CUDA} {graph} -c:v prores_aw -profile:v 1 -f null -"),
            )
            .doing(f64::from(repeats) / f64::from(loops))
        };
        let masters =
            "-hwaccel cuda -i short.mp4 -pix_fmt yuv422p10 -c:v prores_aw -profile:v 3 -f null -";
        Ok(vec![
            Contest {
                name: "4K HDR to 1080p SDR ProRes LT",
                ours: format!("{TO_SDR} out.mov --profile lt"),
                rivals: vec![
                    proxies("one process", "part.mp4", part),
                    proxies("cut into 7 processes", "short.mp4", short).times(7),
                ],
            },
            Contest {
                name: "4K HDR to ProRes HQ",
                ours: "part.mp4 out.mov --profile hq".into(),
                rivals: vec![
                    self.rival("one process", masters.into())
                        .doing(f64::from(short) / f64::from(part)),
                ],
            },
        ])
    }

    pub fn cpu_contests(&self) -> Result<Vec<Contest>> {
        let loops = self.arguments.loops.unwrap_or(5);
        self.repeat(&self.arguments.hdr, loops, "hdr.mp4")?;
        // x264 alone gets the very pictures that it gets from us.
        self.convert(&format!(
            "{TO_SDR} sdr.mkv --codec ffv1 --depth 8 --hwaccel off --filters cpu"
        ))?;
        self.ffmpeg("-i sdr.mkv -c:v rawvideo sdr.nut")?;
        let codecs_alone = Rival {
            commands: ["-i hdr.mp4 -f null -".into(), format!("-i sdr.nut {X264} -f null -")]
                .map(|command| format!("{QUIETLY} {command}"))
                .into(),
            ..self.rival("decoding and encoding alone", String::new())
        };

        let mut contests = vec![Contest {
            name: "4K HDR to 1080p SDR H.264",
            ours: format!("{TO_SDR} out.mp4 --effort fast --hwaccel off --filters cpu"),
            rivals: vec![
                self.rival("zscale and tonemap", format!("-i hdr.mp4 -vf {ZSCALE} {X264} out.mp4")),
                codecs_alone,
            ],
        }];
        if let Some(sdr) = &self.arguments.sdr {
            self.repeat(sdr, 2 * loops, "sdr.mp4")?;
            let ours = "sdr.mp4 out.mp4 --effort fast --hwaccel off";
            let in_one_piece = self
                .ourselves("in one segment", &format!("{ours} --lanes 1 --segment-seconds 86400"));
            contests.push(Contest {
                name: "plain H.264 transcode",
                ours: ours.into(),
                rivals: vec![
                    self.rival("x264", format!("-i sdr.mp4 {X264} out.mp4")),
                    in_one_piece,
                ],
            });
        }
        Ok(contests)
    }
}

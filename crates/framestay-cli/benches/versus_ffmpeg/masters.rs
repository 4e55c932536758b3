//! The contests of reading what editors and archives hand over, for which GPUs have no decoder in silicon.

use crate::transcoding::{LIBPLACEBO, VULKAN};
use crate::{Bench, Contest};
use anyhow::Result;

const HDR_TAGS: &str = "setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc";

/// Each codec's name, its file, and FFmpeg's options for making that.
const SOFTWARE_CODECS: [(&str, &str, &str); 8] = [
    ("ProRes HQ", "prores.mov", "-c:v prores_aw -profile:v 3 -pix_fmt yuv422p10le"),
    ("DNxHR HQX", "dnxhr.mov", "-c:v dnxhd -profile:v dnxhr_hqx -pix_fmt yuv422p10le"),
    ("FFV1", "ffv1.mkv", "-c:v ffv1 -level 3 -g 1"),
    ("Motion JPEG", "mjpeg.mkv", "-c:v mjpeg -q:v 3 -pix_fmt yuvj422p"),
    ("H.264 4:2:2", "h264.mp4", "-c:v libx264 -preset veryfast -crf 18 -pix_fmt yuv422p10le"),
    ("HEVC 4:2:2", "hevc.mp4", "-c:v libx265 -preset ultrafast -crf 20 -pix_fmt yuv422p10le"),
    ("VP9", "vp9.mkv", "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -b:v 8M"),
    ("AV1", "av1.mp4", "-c:v libsvtav1 -preset 11 -crf 30"),
];

impl Bench {
    /// Encodes the first `frames` of the HDR clip with these `options`, and repeats them so many `times` as `name`.
    fn master(&self, frames: u32, options: &str, times: u32, name: &str) -> Result<()> {
        let once = format!("once-{name}");
        self.repeat(&self.arguments.hdr, 1, "once.mp4")?;
        self.ffmpeg(&format!("-i once.mp4 -frames:v {frames} {options} {once}"))?;
        self.repeat(&self.folder.path().join(once), times, name)
    }

    /// The master has grain, which fills the profile's rate. Software gets a part of the video.
    pub fn master_contests(&self) -> Result<Vec<Contest>> {
        // FFmpeg's best ProRes encoder is slow, so it codes only a tenth of a second.
        let repeats = 10 * self.arguments.loops.unwrap_or(60);
        let grain = format!("format=yuv422p10le,noise=alls=3:allf=t,format=yuv422p10le,{HDR_TAGS}");
        self.master(6, &format!("-vf {grain} -c:v prores_ks -profile:v hq"), repeats, "hq.mov")?;
        let part = repeats.div_ceil(6);
        self.repeat(&self.folder.path().join("once-hq.mov"), part, "part.mov")?;
        let share = f64::from(part) / f64::from(repeats);

        let to_sdr = "--discard --size 1080p --color sdr";
        let on_vulkan = format!("{VULKAN} -hwaccel vulkan -hwaccel_output_format vulkan");
        let filtered = |input| format!("{on_vulkan} -i {input} -vf {LIBPLACEBO} -f null -");
        // Drivers take seconds to compile each side's kernels the first time, and keep them.
        self.convert(&format!("once-hq.mov {to_sdr} --decoder prores-gpu"))?;
        _ = self.ffmpeg(&filtered("once-hq.mov"));

        let in_software = format!("part.mov {to_sdr} --decoder software");
        Ok(vec![Contest {
            name: "4K ProRes HQ: decode, scale and tone-map",
            ours: format!("hq.mov {to_sdr}"),
            rivals: vec![
                self.ourselves("in one lane", &format!("hq.mov {to_sdr} --lanes 1")),
                self.ourselves("with --decoder software", &in_software).doing(share),
                self.rival("Vulkan and libplacebo", filtered("hq.mov")),
                self.rival("Vulkan, decoding alone", format!("{on_vulkan} -i hq.mov -f null -")),
                self.rival("the CPU, decoding alone", "-i part.mov -f null -".into()).doing(share),
            ],
        }])
    }

    /// Tone mapping gives each segment a preroll, which is what lanes have to earn back.
    pub fn lane_contests(&self) -> Result<Vec<Contest>> {
        let repeats = 2 * self.arguments.loops.unwrap_or(17);
        let mut contests = Vec::new();
        for (name, file, options) in SOFTWARE_CODECS {
            self.master(30, &format!("-vf scale=1920:1080,{HDR_TAGS} {options}"), repeats, file)?;
            let ours = format!("{file} --discard --size 720p --color sdr --decoder software");
            let rivals = vec![self.ourselves("in one lane", &format!("{ours} --lanes 1"))];
            contests.push(Contest { name, ours, rivals });
        }
        Ok(contests)
    }
}

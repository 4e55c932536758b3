//! The options of a job whose frames are rendered rather than decoded.

use crate::Defaults;
use crate::encoding::Encoding;
use clap::Args;
use framestay::{Bridge, FilterChoice, Hwaccel, Load, Scaler, Settings, SizeLimit, parse_time};
use std::time::Duration;

/// The options of a conversion that bear on a rendered video.
#[derive(Args)]
pub struct Rendering {
    /// Where in the route's time to begin: 90, 1.5, 1:30 or 00:01:30.500
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    start: Option<Duration>,

    /// How much to make, at most
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    duration: Option<Duration>,

    /// The picture's size: WxH, or 720p, 1080p, 2160p [default: 1080p]
    #[arg(long, help_heading = "Picture")]
    size: Option<SizeLimit>,

    /// Render at this size, and scale that to fit --size
    #[arg(long, value_name = "SIZE", help_heading = "Picture")]
    pub render_size: Option<SizeLimit>,

    /// [default: ewa-lanczos to enlarge, lanczos otherwise]
    #[arg(long, value_parser = one_of!(Scaler), requires = "render_size", help_heading = "Picture")]
    scaler: Option<Scaler>,

    #[command(flatten)]
    encoding: Encoding,

    /// Hardware encoders; 'on' fails if the job would use none [default: auto]
    #[arg(long, value_parser = one_of!(Hwaccel), help_heading = "Route")]
    hwaccel: Option<Hwaccel>,

    /// 'gpu' takes a software adapter without a warning, and 'cpu' is refused [default: auto]
    #[arg(long, value_parser = one_of!(FilterChoice), help_heading = "Route")]
    filters: Option<FilterChoice>,

    /// Force a bridge to the encoder
    #[arg(long, value_parser = one_of!(Bridge), help_heading = "Route")]
    bridge: Option<Bridge>,

    /// 'low' leaves most of the machine to others [default: balanced]
    #[arg(long, value_name = "LEVEL", value_parser = one_of!(Load), help_heading = "Load")]
    load: Option<Load>,

    /// Use only these GPUs, by the numbers that devices gives them: 0,1
    #[arg(long, value_name = "N", value_delimiter = ',', help_heading = "Load")]
    gpus: Vec<usize>,
}

impl Rendering {
    /// The `defaults` stand in for options that are not given, as far as rendering can follow them.
    pub fn settings(&self, mut defaults: Defaults) -> Settings {
        let mut settings = Settings::default();
        self.encoding.overrule(false, &mut defaults);
        self.encoding.apply_defaults(&mut settings, &defaults);
        self.encoding.apply(&mut settings);
        settings.start = self.start.unwrap_or_default();
        settings.duration = self.duration;
        settings.size = self.size;
        settings.look = defaults.picture.unwrap_or_default();
        if let Some(scaler) = self.scaler {
            settings.look.upscaler = scaler;
            settings.look.downscaler = scaler;
        }

        // A default of `on` may be met by a decoder in other jobs, and one of `full` by lanes.
        let hwaccel = defaults.hwaccel.filter(|&hwaccel| hwaccel == Hwaccel::Off);
        let filters = defaults.filters.filter(|&filters| filters != FilterChoice::Cpu);
        let load = defaults.load.filter(|&load| load != Load::Full);
        settings.hwaccel = self.hwaccel.or(hwaccel).unwrap_or_default();
        settings.filters = self.filters.or(filters).unwrap_or_default();
        settings.load = self.load.or(load).unwrap_or_default();
        settings.bridge = self.bridge;
        settings.gpus = if self.gpus.is_empty() { defaults.gpus } else { self.gpus.clone() };
        settings
    }
}

//! What people come to do, and the few settings that each task needs.

use crate::{Choices, JobKind};

/// One of a task's settings.
#[derive(Clone, Copy)]
pub enum Setting {
    /// A question with this label.
    Choice(&'static str, Choices),
    /// Such a question, whose last answer is a file that this flag names.
    ChoiceOrFile(&'static str, Choices, &'static str),
    /// One of the presets, or none.
    Preset,
    /// A file.
    File {
        /// The label that the window shows beside the file's field.
        label: &'static str,
        /// The flag that names it.
        flag: &'static str,
        /// What kind of file it is, and what it is for.
        hint: &'static str,
    },
}

impl Setting {
    /// The answers to choose from, if the setting is a question.
    pub fn choices(&self) -> Option<Choices> {
        match *self {
            Self::Choice(_, choices) | Self::ChoiceOrFile(_, choices, _) => Some(choices),
            _ => None,
        }
    }
}

/// A purpose, which has defaults of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Task {
    /// Another format.
    Convert,
    /// A smaller file.
    Shrink,
    /// Light copies for editing.
    Proxies,
    /// Less noise and more pixels.
    Enhance,
    /// Slow motion.
    SlowDown,
    /// Something else behind a person.
    Background,
    /// A recording that was cut off.
    Recover,
    /// A download.
    Fetch,
}

const QUALITY: Setting = Setting::Choice(
    "Quality",
    &[
        ("Normal", ""),
        ("High", "--crf 20"),
        ("Very high", "--crf 17"),
        ("Lower, for a small file", "--crf 28"),
    ],
);

const HIGH_QUALITY: Setting = Setting::Choice(
    "Format",
    &[
        ("MP4, high quality", "--crf 18"),
        ("MP4, normal quality", ""),
        ("ProRes HQ, for editing", "--codec prores --profile hq"),
        ("FFV1, lossless", "--codec ffv1"),
    ],
);

const CONVERT: &[Setting] = &[
    Setting::Preset,
    Setting::Choice(
        "Format",
        &[
            ("MP4 that plays anywhere", "--codec h264 --color sdr"),
            ("MP4 with HEVC; keeps HDR", "--codec hevc"),
            ("MP4 with AV1; keeps HDR", "--codec av1"),
            ("WebM", "--container webm"),
            ("ProRes, for editing", "--codec prores"),
            ("Matroska, video copied", "--codec copy --container mkv"),
            ("GIF", "--container gif"),
            ("MP3, audio alone", "--container mp3"),
        ],
    ),
    Setting::Choice(
        "Size",
        &[
            ("As it is", ""),
            ("Up to 2160p", "--max-size 2160p"),
            ("Up to 1080p", "--max-size 1080p"),
            ("Up to 720p", "--max-size 720p"),
            ("Up to 480p", "--max-size 480p"),
        ],
    ),
    QUALITY,
];

const SHRINK: &[Setting] = &[
    Setting::Choice(
        "Aim",
        &[
            ("Small, and still good", "--crf 26 --audio-bitrate 128k"),
            ("Smaller still", "--crf 30 --audio-bitrate 96k"),
            ("Fit 10 MB", "--target-size 10MB"),
            ("Fit 25 MB", "--target-size 25MB"),
            ("Fit 100 MB", "--target-size 100MB"),
            ("Fit 1 GB", "--target-size 1GB"),
        ],
    ),
    Setting::Choice(
        "Size",
        &[
            ("Up to 720p", "--max-size 720p"),
            ("Up to 1080p", "--max-size 1080p"),
            ("Up to 480p", "--max-size 480p"),
            ("As it is", ""),
        ],
    ),
    Setting::Choice(
        "Format",
        &[
            ("MP4 that plays anywhere", "--codec h264 --color sdr"),
            ("MP4 with HEVC; smaller", "--codec hevc"),
            ("MP4 with AV1; smallest", "--codec av1"),
        ],
    ),
];

const PROXIES: &[Setting] = &[
    Setting::Choice(
        "Format",
        &[
            ("ProRes Proxy", "--profile proxy"),
            ("ProRes LT", "--profile lt"),
            ("DNxHR LB", "--profile lb"),
            ("H.264", "--codec h264 --color sdr --container mov"),
        ],
    ),
    Setting::Choice(
        "Size",
        &[
            ("Up to 1080p", "--max-size 1080p"),
            ("Up to 720p", "--max-size 720p"),
            ("Half", "--size 50%"),
        ],
    ),
    Setting::Choice("Timecode", &[("As a track", ""), ("Also in the picture", "--burn-timecode")]),
];

const ENHANCE: &[Setting] = &[
    Setting::Choice(
        "Denoise",
        &[
            ("Medium", "--denoise medium"),
            ("Light", "--denoise light"),
            ("Strong", "--denoise strong"),
            ("Off", ""),
        ],
    ),
    Setting::Choice("Repair with AI", &[("Off", ""), ("Tape and compression", "--repair")]),
    Setting::Choice(
        "Enlarge with AI",
        &[("Off", ""), ("2 times", "--upscale 2"), ("4 times", "--upscale 4")],
    ),
    Setting::Choice(
        "Deinterlace",
        &[
            ("If the file says so", ""),
            ("Always, at double rate", "--deinterlace field"),
            ("Undo film pulldown", "--detelecine"),
            ("Never", "--deinterlace off"),
        ],
    ),
    HIGH_QUALITY,
];

const SLOW_DOWN: &[Setting] = &[
    Setting::Choice(
        "Speed",
        &[("Half", "--speed 0.5"), ("A quarter", "--speed 0.25"), ("An eighth", "--speed 0.125")],
    ),
    Setting::Choice("New frames", &[("Follow the motion", "--interpolate"), ("Repeat frames", "")]),
    Setting::File {
        label: "AI model",
        flag: "interpolation-model",
        hint: "Optional: an ONNX model such as RIFE",
    },
    HIGH_QUALITY,
];

const BACKGROUND: &[Setting] = &[
    Setting::File {
        label: "Mask model",
        flag: "mask",
        hint: "An ONNX model that finds a person, such as MediaPipe's selfie segmenter",
    },
    Setting::ChoiceOrFile(
        "Behind",
        &[
            ("A blur", "--background blur"),
            ("Green", "--background green"),
            ("White", "--background white"),
            ("Nothing: ProRes 4444", ""),
            ("Nothing: WebM", "--container webm"),
        ],
        "background",
    ),
];

const RECOVER: &[Setting] = &[Setting::File {
    label: "Good file",
    flag: "like",
    hint: "One that the same camera recorded with the same settings. Most recordings need it.",
}];

impl Task {
    /// Every task, in the order that they are offered in.
    pub const ALL: [Self; 8] = [
        Self::Convert,
        Self::Shrink,
        Self::Proxies,
        Self::Enhance,
        Self::SlowDown,
        Self::Background,
        Self::Recover,
        Self::Fetch,
    ];

    /// The task's name, as the window shows it.
    pub fn title(self) -> &'static str {
        match self {
            Self::Convert => "Convert",
            Self::Shrink => "Make smaller",
            Self::Proxies => "Make proxies",
            Self::Enhance => "Enhance",
            Self::SlowDown => "Slow down",
            Self::Background => "Remove background",
            Self::Recover => "Recover a file",
            Self::Fetch => "Fetch a link",
        }
    }

    /// What the task is for, in a sentence.
    pub fn purpose(self) -> &'static str {
        match self {
            Self::Convert => "Another format, or a file that plays anywhere.",
            Self::Shrink => "A file that is small enough to send or to keep.",
            Self::Proxies => {
                "Light copies to edit with, with the same timecode and audio channels."
            }
            Self::Enhance => "Less noise, and a larger, cleaner picture.",
            Self::SlowDown => "Slow motion with new frames, and audio at its own pitch.",
            Self::Background => "A blur, a colour, a picture or nothing behind a person.",
            Self::Recover => "Rebuilds an MP4 or MOV file whose recording was cut off.",
            Self::Fetch => "Downloads a video file or a stream. Only this task uses the network.",
        }
    }

    /// The settings that most people need for it.
    pub fn settings(self) -> &'static [Setting] {
        match self {
            Self::Convert => CONVERT,
            Self::Shrink => SHRINK,
            Self::Proxies => PROXIES,
            Self::Enhance => ENHANCE,
            Self::SlowDown => SLOW_DOWN,
            Self::Background => BACKGROUND,
            Self::Recover => RECOVER,
            Self::Fetch => &[],
        }
    }

    /// The command that does it.
    pub fn kind(self) -> JobKind {
        match self {
            Self::Recover => JobKind::Recover,
            Self::Fetch => JobKind::Fetch,
            _ => JobKind::Convert,
        }
    }

    /// What the task adds to an output's name, before the extension. Editing programs look for `_Proxy`.
    pub(crate) fn suffix(self) -> &'static str {
        match self {
            Self::Convert => "-converted",
            Self::Shrink => "-small",
            Self::Proxies => "_Proxy",
            Self::Enhance => "-enhanced",
            Self::SlowDown => "-slow",
            Self::Background => "-cutout",
            Self::Recover => "-recovered",
            Self::Fetch => "",
        }
    }
}

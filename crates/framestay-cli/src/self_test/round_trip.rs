//! One conversion with a part forced, held against the same on the CPU.

use super::pattern;
use crate::test_results::{Outcome, Verdict};
use anyhow::{Result, ensure};
use framestay::{
    Conversion, ErrorKind, FAILED_TRIAL, FilterChoice, Hung, Hwaccel, ReaderOptions, VideoReader,
};
use framestay_options::{Defaults, Options, keywords_of, parse_keywords};
use serde::{Deserialize, Serialize};

const ON_THE_CPU: &str = "--hwaccel off --filters cpu --effort fast";
pub const LOSSLESS: &str = "--codec ffv1";

/// The file that a watermark can name, which has the pattern's first frame.
pub const PICTURE: &str = "picture_1.png";

/// One test of `devices --test`. Its conversions are written as the program's flags.
#[derive(Clone, Serialize, Deserialize)]
pub struct RoundTrip {
    pub role: String,
    pub name: String,
    pub case: String,
    /// What makes its input of the pattern.
    pub input: String,
    /// The conversion that is tested, and the one on the CPU that it must come near.
    pub tested: String,
    pub expected: String,
    /// The least PSNR of any frame, in decibels. `None` demands the very same frames.
    pub least_psnr: Option<f64>,
    /// Whether a sound machine may lack it, as an older card lacks a newer codec.
    pub may_be_refused: bool,
}

impl RoundTrip {
    pub fn run(&self) -> Verdict {
        let error = match self.compare() {
            Ok(detail) => return Verdict { outcome: Outcome::Passed, detail },
            Err(error) => error,
        };
        let detail = format!("{error:#}");
        let kind = error.downcast_ref::<framestay::Error>().map(framestay::Error::kind);
        let outcome = match kind {
            _ if detail.contains(Hung::WORDS) => Outcome::Hung,
            Some(ErrorKind::Unavailable)
                if self.may_be_refused && !detail.contains(FAILED_TRIAL) =>
            {
                Outcome::Refused
            }
            _ => Outcome::Failed,
        };
        // Below its heading, a refusal has a line for the part.
        let cause = detail.split_once(":\n").map_or(&*detail, |(_, lines)| lines);
        Verdict { outcome, detail: cause.lines().map(str::trim).collect::<Vec<_>>().join("; ") }
    }

    fn compare(&self) -> Result<String> {
        pattern::write(pattern::FILE.as_ref())?;
        convert(pattern::FILE, "input.mkv", &format!("{} {ON_THE_CPU}", self.input))?;
        if self.tested.contains(PICTURE) {
            convert(pattern::FILE, PICTURE, &format!("--duration 0.04 --size 25% {ON_THE_CPU}"))?;
        }
        convert("input.mkv", "tested.mkv", &self.tested)?;
        convert(
            "input.mkv",
            "expected.mkv",
            &format!("{} {LOSSLESS} {ON_THE_CPU}", self.expected),
        )?;

        let tested = frames("tested.mkv")?;
        let expected = frames("expected.mkv")?;
        ensure!(
            tested.len() == expected.len(),
            "it gave {} frames of {}",
            tested.len(),
            expected.len()
        );
        ensure!(tested[0].len() == expected[0].len(), "its frames have another size");
        let worst = tested
            .iter()
            .zip(&expected)
            .map(|(one, other)| psnr(one, other))
            .fold(f64::INFINITY, f64::min);
        let detail = if worst.is_finite() { format!("{worst:.1} dB") } else { "exact".into() };
        ensure!(
            worst >= self.least_psnr.unwrap_or(f64::INFINITY),
            "its pictures are wrong ({detail})"
        );
        Ok(detail)
    }
}

fn convert(input: &str, output: &str, flags: &str) -> Result<()> {
    let settings = parse_keywords::<Options>(keywords_of(flags))?.settings(Defaults::default())?;
    let report = Conversion::new(input, output, settings).overwrite(true).restart(true).run()?;
    // A part that is started again has still failed once.
    if let Some(fallback) = report.fallbacks.iter().find(|fallback| fallback.frame > 0) {
        anyhow::bail!("{}: {}", fallback.what, fallback.why);
    }
    Ok(())
}

/// Each frame's RGB, decoded in software.
fn frames(path: &str) -> Result<Vec<Vec<u8>>> {
    let mut options = ReaderOptions::default();
    options.hwaccel = Some(Hwaccel::Off);
    options.filters = Some(FilterChoice::Cpu);
    let reader = VideoReader::open(path, &options)?;
    let all = reader.get(&Vec::from_iter(0..reader.len()))?;
    let bytes = all.tensor.bytes().expect("they were asked for in system memory");
    Ok(bytes.chunks(bytes.len() / reader.len()).map(<[u8]>::to_vec).collect())
}

fn psnr(one: &[u8], other: &[u8]) -> f64 {
    let squares: f64 = one.iter().zip(other).map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2)).sum();
    10.0 * (255.0 * 255.0 * one.len() as f64 / squares).log10()
}

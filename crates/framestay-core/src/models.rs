//! The AI models that a job's pictures go through, as the user names them.

use std::path::PathBuf;

/// One model of a job. A file is read when the job starts.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Model {
    /// Where the model's graph comes from.
    pub source: ModelSource,
    /// What its channels are. By default luma for one channel, and R'G'B' for three.
    pub input: ModelInput,
    /// The numbers that it takes and gives for black and white.
    pub range: ModelRange,
    /// The kind of colour that it gives.
    pub output: ModelOutput,
}

impl Model {
    /// The built-in model that takes away compression damage and noise.
    pub const REPAIR: Self = Self::new(ModelSource::Repair);
    /// The built-in model that doubles width and height.
    pub const UPSCALE_2: Self = Self::new(ModelSource::Upscale2);
    /// The built-in model that makes both four times as large.
    pub const UPSCALE_4: Self = Self::new(ModelSource::Upscale4);

    /// An ONNX file, or an upscaler's checkpoint as `.pth` or `.safetensors`.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self::new(ModelSource::File(path.into()))
    }

    /// Its file, unless it is built in.
    #[doc(hidden)]
    pub fn path(&self) -> Option<&PathBuf> {
        if let ModelSource::File(path) = &self.source { Some(path) } else { None }
    }

    const fn new(source: ModelSource) -> Self {
        Self { source, input: ModelInput::Auto, range: ModelRange::Unit, output: ModelOutput::Auto }
    }
}

/// Where a model's graph comes from.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ModelSource {
    /// Built in: [`Model::REPAIR`].
    Repair,
    /// Built in: [`Model::UPSCALE_2`].
    Upscale2,
    /// Built in: [`Model::UPSCALE_4`].
    Upscale4,
    /// An ONNX file or a checkpoint.
    File(PathBuf),
}

named! {
    /// What a model's channels are, on both sides of it.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum ModelInput {
        /// Luma for one channel, and R'G'B' for three.
        #[default]
        Auto = "auto",
        /// Luma alone. Chroma is scaled with Lanczos.
        Luma = "luma",
        /// Red, green and blue, gamma-encoded.
        Rgb = "rgb",
        /// Three channels from blue to red, as OpenCV has them.
        Bgr = "bgr",
        /// Luma and both chromas at full size, with grey in the middle of the range.
        Ycbcr = "ycbcr",
    }
}

named! {
    /// The numbers that stand for black and white on both sides of a model.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum ModelRange {
        /// From 0 to 1.
        #[default]
        Unit = "unit",
        /// From 0 to 255.
        Byte = "byte",
        /// From -1 to 1.
        Signed = "signed",
    }
}

named! {
    /// The kind of colour that a model gives.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum ModelOutput {
        /// Found by showing it greys, if the job makes HDR of SDR or the model has a second input.
        #[default]
        Auto = "auto",
        /// The kind that it is given.
        Same = "same",
        /// PQ in BT.2020, from SDR in BT.709.
        Hdr10 = "hdr10",
    }
}

named! {
    /// Where models are to run.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum AiDevice {
        /// On a real GPU, or else on the CPU.
        #[default]
        Auto = "auto",
        /// On a GPU, or on a software adapter if there is no other.
        Gpu = "gpu",
        /// On the CPU.
        Cpu = "cpu",
    }
}

named! {
    /// What runs a job's models.
    #[non_exhaustive]
    pub enum ModelEngine {
        /// Framestay's own kernels.
        Executor = "executor",
        /// ONNX Runtime's CUDA provider, on our device memory.
        OnnxCuda = "onnxruntime-cuda",
        /// Its TensorRT provider, likewise.
        OnnxTensorrt = "onnxruntime-tensorrt",
        /// ONNX Runtime on the CPU.
        OnnxCpu = "onnxruntime",
    }
}

//! Arrays of numbers in system memory or in CUDA's: those that a reader gives, and views of those that a writer takes.

use crate::{DataType, Error, ErrorKind, Layout, ParseError, Result, Size};
use framestay_core::tensor::Arrangement;
use framestay_interop::tensor::{Block, Span};
use std::fmt;
use std::str::FromStr;

/// The memory that a tensor is in. Written `cpu`, `cuda` or `cuda:1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// System memory.
    #[default]
    Cpu,
    /// The memory of the GPU which CUDA has this number for, in its primary context.
    Cuda(u32),
}

impl Device {
    pub(crate) fn ordinal(self) -> Option<u32> {
        if let Self::Cuda(ordinal) = self { Some(ordinal) } else { None }
    }
}

impl FromStr for Device {
    type Err = ParseError;

    fn from_str(text: &str) -> std::result::Result<Self, ParseError> {
        let device = match text {
            "cpu" => Some(Self::Cpu),
            "cuda" => Some(Self::Cuda(0)),
            _ => text.strip_prefix("cuda:").and_then(|number| number.parse().ok()).map(Self::Cuda),
        };
        device.ok_or_else(|| ParseError::new(text, "cpu, cuda, or a GPU like cuda:1"))
    }
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => formatter.write_str("cpu"),
            Self::Cuda(ordinal) => write!(formatter, "cuda:{ordinal}"),
        }
    }
}

/// A finished array without gaps, which stays valid for as long as it is held, also after its reader is gone.
///
/// It may be dropped while kernels that read it are still enqueued, on any CUDA stream.
pub struct Tensor {
    pub(crate) block: Block,
    pub(crate) data_type: DataType,
    pub(crate) shape: Vec<usize>,
}

impl Tensor {
    /// The tensor's axes, from the outermost.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The tensor's kind of number.
    pub fn data_type(&self) -> DataType {
        self.data_type
    }

    /// The memory that the tensor is in.
    pub fn device(&self) -> Device {
        self.block.span().cuda().map_or(Device::Cpu, Device::Cuda)
    }

    /// The address of its first number on its device, a multiple of 256.
    pub fn address(&self) -> u64 {
        self.block.span().address()
    }

    /// A copy on the same device.
    pub fn try_clone(&self) -> Result<Self> {
        self.copy(0, self.shape.clone())
    }

    /// A copy of one entry along its first axis, on the same device.
    pub fn clone_entry(&self, index: usize) -> Result<Self> {
        match self.shape.split_first() {
            Some((&count, rest)) if index < count => self.copy(index, rest.to_vec()),
            _ => Err(wrong(format_args!("a tensor of {:?} has no entry {index}", self.shape))),
        }
    }

    /// A copy of the part at `index`, among the tensor's parts of this shape.
    fn copy(&self, index: usize, shape: Vec<usize>) -> Result<Self> {
        let len = shape.iter().product::<usize>() * self.data_type.bytes();
        let block = self.block.copy(index * len..(index + 1) * len).map_err(Error::failed)?;
        Ok(Self { block, data_type: self.data_type, shape })
    }

    /// The tensor's bytes, if it is in system memory.
    pub fn bytes(&self) -> Option<&[u8]> {
        self.block.span().on_host()
    }

    /// The tensor's numbers, if they are [`F32`](DataType::F32) and in system memory.
    pub fn floats(&self) -> Option<&[f32]> {
        bytemuck::try_cast_slice(self.bytes().filter(|_| self.data_type == DataType::F32)?).ok()
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Tensor({:?}, {}, {})", self.shape, self.data_type, self.device())
    }
}

/// Borrowed RGB pictures of one size, for a [`VideoWriter`](crate::VideoWriter).
#[derive(Clone, Copy, Debug)]
pub struct Pictures<'a> {
    /// All the bytes that the pictures reach over.
    span: Span<'a>,
    count: usize,
    /// In numbers, from one picture to the next.
    stride: isize,
    pub(crate) arrangement: Arrangement,
}

impl<'a> Pictures<'a> {
    /// As many pictures as `bytes` holds, one after another and without gaps.
    pub fn new(bytes: &'a [u8], size: Size, data_type: DataType, layout: Layout) -> Result<Self> {
        let arrangement = checked(Arrangement::dense(size, data_type, layout))?;
        let len = bytes.len();
        let each = arrangement.bytes();
        if !len.is_multiple_of(each) {
            return Err(wrong(format_args!(
                "{len} bytes are not whole pictures of {each} bytes each"
            )));
        }
        Self::dense(bytes.into(), len / each, arrangement).aligned()
    }

    /// Pictures in any memory, with any strides. Both arrays are in the order pictures, channels, rows,
    /// columns; the strides count numbers, and may be zero or negative. One channel is taken for grey.
    ///
    /// # Safety
    /// `address` is that of the first picture's top left red. All from the lowest number that shape and
    /// strides reach to the highest must be allocated on `device`, and not be changed, while the view lives.
    /// CUDA's work that fills them must be over, or be enqueued on the legacy default stream.
    #[allow(unsafe_code, reason = "other libraries' tensors are only addresses")]
    pub unsafe fn from_raw(
        device: Device,
        address: u64,
        data_type: DataType,
        [count, channels, height, width]: [usize; 4],
        [stride, to_channel, down, across]: [isize; 4],
    ) -> Result<Self> {
        if channels == 4 {
            return Err(wrong(format_args!(
                "a picture needs 3 channels, or 1 for grey, not 4: a writer takes no transparency"
            )));
        }
        if channels != 3 && channels != 1 {
            return Err(wrong(format_args!(
                "a picture needs 3 channels, or 1 for grey, not {channels}"
            )));
        }
        let [width, height] = [width, height].map(|side| side.try_into().unwrap_or(u32::MAX));
        let strides = [if channels == 1 { 0 } else { to_channel }, down, across];
        let arrangement =
            checked(Arrangement { size: Size::new(width, height), data_type, strides })?;

        let to_last = count.saturating_sub(1) as isize * stride;
        let lowest = (arrangement.reach().start + to_last.min(0)) * data_type.bytes() as isize;
        let len = arrangement.bytes() + to_last.unsigned_abs() * data_type.bytes();
        let start = address.wrapping_add_signed(lowest as i64);
        // SAFETY: the caller's contract.
        let span = unsafe { Span::new(device.ordinal(), start, if count == 0 { 0 } else { len }) };
        Self { span, count, stride, arrangement }.aligned()
    }

    pub(crate) fn dense(span: Span<'a>, count: usize, arrangement: Arrangement) -> Self {
        Self { span, count, stride: arrangement.reach().end, arrangement }
    }

    fn aligned(self) -> Result<Self> {
        let data_type = self.arrangement.data_type;
        if self.count == 0 || self.span.address().is_multiple_of(data_type.bytes() as u64) {
            Ok(self)
        } else {
            Err(wrong(format_args!("the pictures are not aligned for {data_type}")))
        }
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub(crate) fn device(&self) -> Device {
        self.span.cuda().map_or(Device::Cpu, Device::Cuda)
    }

    /// The bytes that each picture reaches over.
    pub(crate) fn spans(&self) -> impl Iterator<Item = Span<'a>> {
        let step = self.stride.unsigned_abs() * self.arrangement.data_type.bytes();
        (0..self.count).map(move |index| {
            let start = step * if self.stride < 0 { self.count - 1 - index } else { index };
            let span = self.span.get(start..start + self.arrangement.bytes());
            span.expect("the span was made to hold them all")
        })
    }
}

fn checked(arrangement: Arrangement) -> Result<Arrangement> {
    match arrangement.size.within_limits() {
        Ok(size) if size.area() == 0 => Err(wrong(format_args!("a picture of {size} is empty"))),
        Ok(_) => Ok(arrangement),
        Err(large) => Err(wrong(format_args!("the pictures are {large}"))),
    }
}

fn wrong(message: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Usage, message)
}

//! A model that ONNX Runtime has loaded, and running it on memory of ours.

use super::{Layout, Tensor, find};
use crate::lower::Ports;
use crate::network::{Feed, Shape};
use crate::onnx::Graph;
use crate::onnx::messages::element;
use crate::reference::Planes;
use crate::{Error, Result};
use framestay_core::sync::Mutex;
use ort::AsPointer;
use ort::ep::{CUDA, TensorRT};
use ort::memory::{AllocationDevice, AllocatorType, MemoryInfo, MemoryType};
use ort::session::builder::SessionBuilder;
use ort::sys::ONNXTensorElementDataType::{
    ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16,
};
use ort::value::{DynTensorValueType, DynValue};
use std::path::Path;
use std::ptr::{self, NonNull};
use std::sync::Arc;

/// What ONNX Runtime computes with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    /// The CPU.
    Cpu {
        /// Whether it is started on a thread of low priority, which its own threads then inherit.
        is_background: bool,
    },
    /// cuDNN, on the device of this number in CUDA's runtime.
    Cuda(i32),
    /// TensorRT there, and cuDNN for what it lacks.
    Tensorrt(i32),
}

/// A model's sessions. Making one can take minutes, so all lanes and segments of a job share it.
#[derive(Default)]
pub struct Sessions(Mutex<Vec<Arc<Session>>>);

pub struct Session {
    provider: Provider,
    inner: Mutex<ort::session::Session>,
    inputs: Vec<Port>,
    pub output: Port,
}

pub struct Port {
    name: String,
    is_half: bool,
}

impl Port {
    pub fn layout(&self, ports: Ports, shape: Shape) -> Layout {
        Layout { shape, channels_last: ports.channels_last, is_half: self.is_half, rank: 4 }
    }
}

fn failed<T>(error: ort::Error<T>) -> Error {
    Error::Engine(format!(
        "ONNX Runtime says: {}",
        error.message().split_whitespace().collect::<Vec<_>>().join(" ")
    ))
}

impl Sessions {
    pub fn get(
        &self,
        graph: &Graph,
        path: Option<&Path>,
        provider: Provider,
    ) -> Result<Arc<Session>> {
        let mut open = self.0.lock();
        if let Some(known) = open.iter().find(|session| session.provider == provider) {
            return Ok(Arc::clone(known));
        }
        find().map_err(Error::Engine)?;

        let mut builder = builder(provider).map_err(failed)?;
        let inner = match (&graph.whole_file, path) {
            (Some(bytes), _) => builder.commit_from_memory(bytes),
            (None, path) => builder.commit_from_file(path.unwrap_or(Path::new(""))),
        };
        let port = |port: &crate::onnx::Port| Port {
            name: port.name.clone(),
            is_half: port.element() == element::FLOAT16,
        };
        let inputs = graph.inputs.iter().map(port).collect();
        let output = port(&graph.outputs[0]);
        let session = Arc::new(Session {
            provider,
            inner: Mutex::new(inner.map_err(failed)?),
            inputs,
            output,
        });
        open.push(Arc::clone(&session));
        Ok(session)
    }
}

fn builder(provider: Provider) -> ort::Result<SessionBuilder> {
    let builder = ort::session::Session::builder()?;
    let cuda = |device| CUDA::default().with_device_id(device).build().error_on_failure();
    Ok(match provider {
        // Threads that spin between frames would take the cores from the codecs.
        Provider::Cpu { .. } => {
            let threads = std::thread::available_parallelism().map_or(1, usize::from);
            builder.with_intra_threads(threads)?.with_intra_op_spinning(false)?
        }
        Provider::Cuda(device) => builder.with_execution_providers([cuda(device)])?,
        Provider::Tensorrt(device) => {
            let tensorrt = TensorRT::default().with_device_id(device).build().error_on_failure();
            builder.with_execution_providers([tensorrt, cuda(device)])?
        }
    })
}

/// # Safety
/// `address` is of a tensor of `layout` in `memory`, which outlives the value.
unsafe fn wrap(memory: &MemoryInfo, (layout, address): (Layout, u64)) -> ort::Result<DynValue> {
    let kind = if layout.is_half {
        ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16
    } else {
        ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT
    };
    let dims = layout.dims();
    let mut value = ptr::null_mut();
    // SAFETY: the caller's contract. On success the value is ours, and does not own the memory.
    unsafe {
        let create = ort::api().CreateTensorWithDataAsOrtValue;
        let status = create(
            memory.ptr(),
            address as *mut _,
            layout.words() * 4,
            dims.as_ptr(),
            layout.rank,
            kind,
            &mut value,
        );
        ort::Error::result_from_status(status)?;
        Ok(DynValue::from_ptr(
            NonNull::new(value).ok_or_else(|| ort::Error::new("it made no tensor"))?,
            None,
        ))
    }
}

impl Session {
    /// Each input's feed and layout, for a tile of these `sides` in a `whole` frame.
    pub fn input_layouts(
        &self,
        ports: Ports,
        sides: [usize; 2],
        whole: [usize; 2],
    ) -> Vec<(Feed, Layout)> {
        let layout = |(port, feed): (&Port, Feed)| {
            let shape = ports.shape(feed, if feed == Feed::Overview { whole } else { sides });
            (feed, Layout { rank: ports.rank(feed), ..port.layout(ports, shape) })
        };
        self.inputs.iter().zip(ports.feeds).map(layout).collect()
    }

    /// Runs to the end. Without a place for the output, ONNX Runtime makes one, and `take` is shown it.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    unsafe fn run_bound<T>(
        &self,
        inputs: &[(Layout, u64)],
        output: Option<(Layout, u64)>,
        take: impl FnOnce(&DynValue) -> ort::Result<T>,
    ) -> ort::Result<T> {
        let (device, number) = match self.provider {
            Provider::Cpu { .. } => (AllocationDevice::CPU, 0),
            Provider::Cuda(number) | Provider::Tensorrt(number) => (AllocationDevice::CUDA, number),
        };
        let memory = MemoryInfo::new(device, number, AllocatorType::Device, MemoryType::Default)?;
        // SAFETY: the caller's contract. The values go with the binding, before this returns.
        let wrap = |tensor| unsafe { wrap(&memory, tensor) };

        let mut session = self.inner.lock();
        let mut binding = session.create_binding()?;
        for (port, &tensor) in self.inputs.iter().zip(inputs) {
            binding.bind_input(&port.name, &wrap(tensor)?)?;
        }
        match output {
            Some(tensor) => binding.bind_output(&self.output.name, wrap(tensor)?)?,
            None => binding.bind_output_to_device(&self.output.name, &memory)?,
        }
        let outputs = session.run_binding(&binding)?;
        binding.synchronize_outputs()?;
        take(&outputs[0])
    }

    /// # Safety
    /// Each address is of a tensor of its layout in the provider's memory, which nothing else uses meanwhile.
    pub unsafe fn run(&self, inputs: &[(Layout, u64)], output: (Layout, u64)) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.run_bound(inputs, Some(output), |_| Ok(())) }.map_err(failed)
    }

    /// What a session on the CPU makes of a grey picture of these `sides`. `value` is told the feed, the row and the column.
    pub fn try_on(
        &self,
        ports: Ports,
        sides: [usize; 2],
        value: impl Fn(Feed, usize, usize) -> f32 + Sync,
    ) -> Result<Planes> {
        let fill = |(feed, layout)| {
            let mut tensor = Tensor::new(layout);
            tensor.fill(|y, x| glam::Vec3::splat(value(feed, y, x)));
            tensor
        };
        let mut tensors: Vec<_> =
            self.input_layouts(ports, sides, sides).into_iter().map(fill).collect();
        let inputs: Vec<_> =
            tensors.iter_mut().map(|tensor| (tensor.layout, tensor.address())).collect();

        let copy = |output: &DynValue| {
            let dims = output.shape().to_vec();
            let [1, a, b, c] = dims.iter().map(|&dim| dim as usize).collect::<Vec<_>>()[..] else {
                return Ok(Err(dims));
            };
            let shape =
                if ports.channels_last { Shape::new(c, [a, b]) } else { Shape::new(a, [b, c]) };
            let mut tensor = Tensor::new(self.output.layout(ports, shape));
            let bytes = tensor.layout.count() * if self.output.is_half { 2 } else { 4 };
            let start = output.downcast_ref::<DynTensorValueType>()?.data_ptr().cast::<u8>();
            // SAFETY: it is a tensor in system memory, of the shape that it states and of the type that the graph does.
            unsafe { ptr::copy_nonoverlapping(start, tensor.address() as *mut u8, bytes) };
            Ok(Ok(Planes::new(shape, |channel, y, x| tensor.at(channel, y, x))))
        };
        assert!(matches!(self.provider, Provider::Cpu { .. }));
        // SAFETY: the tensors are ours, in system memory, and outlive the call.
        let result = unsafe { self.run_bound(&inputs, None, copy) }.map_err(failed)?;
        result.map_err(|dims| {
            Error::Unsuitable(format!("its output has the shape {dims:?}, which is no picture"))
        })
    }
}

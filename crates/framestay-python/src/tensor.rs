//! Tensors on their way to and from other libraries, by DLPack.

#![allow(unsafe_code, reason = "DLPack hands over raw memory")]

use crate::errors::raise;
use dlpark::ffi::{DLDataType, DLDataTypeCode, DLDevice, DLDeviceType};
use dlpark::metadata::Dynamic;
use dlpark::python::{ExportRequest, ImportedDlpack};
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};
use framestay::{DataType, Device, Layout, Pictures};
use pyo3::exceptions::{PyBufferError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use std::sync::Arc;

/// TensorFlow and JAX need addresses to be multiples of up to this. A frame in a batch of an odd size is not, and is
/// copied unless the consumer forbids that.
const LEAST_ALIGNMENT: usize = 64;

fn dlpack_type(data_type: DataType) -> DLDataType {
    let code = match data_type {
        DataType::U8 | DataType::U16 => DLDataTypeCode::UINT,
        DataType::Bf16 => DLDataTypeCode::BFLOAT,
        _ => DLDataTypeCode::FLOAT,
    };
    DLDataType { code, bits: 8 * data_type.bytes() as u8, lanes: 1 }
}

/// A tensor, or one entry along its first axis. Whoever is given it keeps all of it alive.
#[pyclass(frozen, module = "framestay._native")]
pub struct Tensor {
    whole: Arc<framestay::Tensor>,
    entry: Option<usize>,
}

impl From<framestay::Tensor> for Tensor {
    fn from(tensor: framestay::Tensor) -> Self {
        Self { whole: Arc::new(tensor), entry: None }
    }
}

impl Tensor {
    fn dlpack_device(&self) -> DLDevice {
        match self.whole.device() {
            Device::Cuda(ordinal) => {
                DLDevice { device_type: DLDeviceType::CUDA, device_id: ordinal as i32 }
            }
            _ => DLDevice::CPU,
        }
    }

    fn address(&self) -> usize {
        let len = self.shape().iter().product::<usize>() * self.whole.data_type().bytes();
        self.whole.address() as usize + self.entry.unwrap_or(0) * len
    }

    fn try_clone(&self) -> framestay::Result<Self> {
        let copy = match self.entry {
            Some(index) => self.whole.clone_entry(index),
            None => self.whole.try_clone(),
        };
        copy.map(Self::from)
    }

    /// `is_copy` says that it was made for this export, and is dropped after it.
    fn export<M: ManagedTensorBase>(&self, is_copy: bool) -> PyResult<Managed<M>> {
        let described = Dynamic::compact(self.shape()).initialize_as::<M>(Arc::clone(&self.whole));
        let mut described = described.map_err(|error| PyBufferError::new_err(error.to_string()))?;
        described
            .set_data(std::ptr::with_exposed_provenance_mut(self.address()))
            .set_dtype(dlpack_type(self.whole.data_type()))
            .set_device(self.dlpack_device());
        if is_copy {
            // SAFETY: nobody but the consumer is left with the copy.
            unsafe { described.set_flags_unchecked(DlpackFlags::IS_COPIED) };
        }
        // SAFETY: that is where its numbers are, and the description keeps them alive. We never look at them again.
        Ok(unsafe { described.finish() })
    }
}

#[pymethods]
impl Tensor {
    #[getter]
    fn shape(&self) -> Vec<usize> {
        self.whole.shape()[usize::from(self.entry.is_some())..].to_vec()
    }

    #[getter]
    fn dtype(&self) -> &'static str {
        self.whole.data_type().name()
    }

    #[getter]
    fn device(&self) -> String {
        self.whole.device().to_string()
    }

    fn entry(&self, index: usize) -> PyResult<Self> {
        if self.entry.is_none() && index < self.whole.shape()[0] {
            Ok(Self { whole: Arc::clone(&self.whole), entry: Some(index) })
        } else {
            Err(PyValueError::new_err("it has no such entry"))
        }
    }

    fn __dlpack_device__(&self) -> (u32, i32) {
        self.dlpack_device().into()
    }

    /// It is finished before anyone has it, so no stream need wait for it.
    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<&Bound<'py, PyAny>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Py<PyAny>> {
        let request = ExportRequest::parse(stream, max_version, dl_device, None)?;
        let is_copy = copy.unwrap_or(!self.address().is_multiple_of(LEAST_ALIGNMENT));
        let own = is_copy.then(|| py.detach(|| self.try_clone())).transpose().map_err(raise)?;
        let given = own.as_ref().unwrap_or(self);
        request.export_zero_copy(
            py,
            self.dlpack_device(),
            DlpackFlags::empty(),
            || given.export(is_copy),
            || given.export(is_copy),
        )
    }
}

/// A view of one picture or of several. Without a `layout`, the channels are first unless only the last axis can be they.
///
/// On a GPU, it must have been asked for in the order of the legacy default stream.
pub fn view(imported: &ImportedDlpack, layout: Option<Layout>) -> PyResult<Pictures<'_>> {
    let invalid = |error: dlpark::tensor::Error| PyBufferError::new_err(error.to_string());
    let tensor = imported.validate().map_err(invalid)?;
    let device = match tensor.device() {
        DLDevice { device_type: DLDeviceType::CPU | DLDeviceType::CUDAHOST, .. } => Device::Cpu,
        DLDevice { device_type: DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED, device_id } => {
            Device::Cuda(device_id as u32)
        }
        _ => return Err(PyTypeError::new_err("pictures must be in system memory or in CUDA's")),
    };
    let parts = |kind: DLDataType| (kind.code, kind.bits, kind.lanes);
    let data_type =
        DataType::ALL.iter().find(|&&known| parts(dlpack_type(known)) == parts(tensor.dtype()));
    let data_type = *data_type.ok_or_else(|| {
        PyTypeError::new_err("pictures must be uint8 or uint16, or from 0 to 1 in floats")
    })?;

    let shape = tensor.shape();
    let strides = tensor.strides_or_compact().map_err(invalid)?;
    let axes: Vec<_> = shape
        .iter()
        .zip(strides.iter())
        .map(|(&len, &stride)| (len as usize, stride as isize))
        .collect();
    let (count, [first, middle, last]) = match axes[..] {
        [rows, columns] if layout == Some(Layout::Hwc) => ((1, 0), [rows, columns, (1, 0)]),
        [rows, columns] => ((1, 0), [(1, 0), rows, columns]),
        [first, middle, last] => ((1, 0), [first, middle, last]),
        [count, first, middle, last] => (count, [first, middle, last]),
        _ => {
            return Err(PyValueError::new_err(format!(
                "a picture has 3 axes, or 2 for grey, and a batch 4, but the shape is {shape:?}"
            )));
        }
    };
    let is_last = match (layout, first.0, last.0) {
        (Some(layout), ..) => layout == Layout::Hwc,
        (None, 3, _) | (None, 1, 1 | 4) => false,
        // Four channels are refused, but by their true number.
        (None, _, channels) => [1, 3, 4].contains(&channels) && shape.len() > 2,
    };
    let axes = if is_last { [count, last, first, middle] } else { [count, first, middle, last] };

    let address = tensor.data_ptr().expose_provenance() as u64 + tensor.byte_offset();
    // SAFETY: DLPack's producer vouches for the memory until the import is dropped, which the view borrows.
    unsafe {
        Pictures::from_raw(
            device,
            address,
            data_type,
            axes.map(|axis| axis.0),
            axes.map(|axis| axis.1),
        )
    }
    .map_err(raise)
}

//! FFmpeg's hardware devices.

use crate::dictionary::{Dictionary, c_string};
use crate::error::{allocated, call};
use crate::frame::CudaDevice;
use crate::{Error, Frame, Result, ff, log};
use framestay_core::plan::HardwareApi;
use framestay_core::size::Size;
use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::Arc;

/// One counted reference to a device or a pool.
pub(crate) struct Reference(pub NonNull<ff::AVBufferRef>);

// SAFETY: the count is atomic, and FFmpeg's devices and pools may be used from any thread.
unsafe impl Send for Reference {}
// SAFETY: as above.
unsafe impl Sync for Reference {}

impl Reference {
    /// Another reference, for a codec context to own.
    pub fn share(&self) -> Result<*mut ff::AVBufferRef> {
        // SAFETY: ours is live.
        Ok(allocated(unsafe { ff::av_buffer_ref(self.0.as_ptr()) })?.as_ptr())
    }

    pub fn data<T>(&self) -> *mut T {
        // SAFETY: ours is live.
        unsafe { self.0.as_ref().data.cast() }
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        // SAFETY: we own it.
        unsafe { ff::av_buffer_unref(&mut self.0.as_ptr()) };
    }
}

/// FFmpeg's number for `api`, if this version knows of it.
pub(crate) fn device_type(api: HardwareApi) -> Option<ff::AVHWDeviceType> {
    // SAFETY: the name is terminated.
    let kind = unsafe { ff::av_hwdevice_find_type_by_name(c_string(api.name()).ok()?.as_ptr()) };
    (kind != ff::AVHWDeviceType::NONE).then_some(kind)
}

fn known_type(api: HardwareApi) -> Result<ff::AVHWDeviceType> {
    device_type(api).ok_or_else(|| Error::new(format!("this FFmpeg does not know {api}")))
}

/// The pixel format that stands for the surfaces of `api`.
pub(crate) fn surface_format(api: HardwareApi) -> ff::AVPixelFormat {
    let name = match api {
        HardwareApi::Cuda => c"cuda",
        HardwareApi::Vaapi => c"vaapi",
        HardwareApi::Qsv => c"qsv",
        HardwareApi::D3d11va => c"d3d11",
        HardwareApi::D3d12va => c"d3d12",
        HardwareApi::VideoToolbox => c"videotoolbox_vld",
        HardwareApi::Vulkan => c"vulkan",
    };
    // SAFETY: the name is terminated.
    unsafe { ff::av_get_pix_fmt(name.as_ptr()) }
}

/// The ways in which `codec` works with a device of this kind.
pub(crate) fn configs(
    codec: &'static ff::AVCodec,
    kind: ff::AVHWDeviceType,
) -> impl Iterator<Item = &'static ff::AVCodecHWConfig> {
    // SAFETY: any index is allowed, and configurations are static.
    let all =
        (0..).map_while(move |index| unsafe { ff::avcodec_get_hw_config(codec, index).as_ref() });
    all.filter(move |config| config.device_type == kind)
}

/// A GPU as one of FFmpeg's hardware APIs sees it. Clones are the same device.
#[derive(Clone)]
pub struct HardwareDevice {
    pub(crate) reference: Arc<Reference>,
    api: HardwareApi,
}

/// What a device is called in its own API.
#[derive(Clone, Copy, Debug, Default)]
pub struct DeviceHandles {
    /// A `CUcontext`, a `VADisplay` or an `ID3D11Device`. VideoToolbox has none.
    pub device: *mut c_void,
    /// Under CUDA, the `CUstream`.
    pub stream: *mut c_void,
}

/// The API that Quick Sync runs on top of.
pub(crate) const BENEATH_QUICK_SYNC: HardwareApi =
    if cfg!(windows) { HardwareApi::D3d11va } else { HardwareApi::Vaapi };

impl HardwareDevice {
    /// Opens the device that `api` knows by `address`, or else its default one.
    pub fn open(api: HardwareApi, address: Option<&str>) -> Result<Self> {
        if api != HardwareApi::Qsv {
            return Self::create(api, address, &[]);
        }
        // Only a device that is derived from the API beneath it can show its surfaces as that API's. Of Intel's two
        // drivers for VAAPI, Quick Sync needs this one.
        Self::create(BENEATH_QUICK_SYNC, address, &[("driver", "iHD")])?.derive(api)
    }

    fn create(api: HardwareApi, address: Option<&str>, options: &[(&str, &str)]) -> Result<Self> {
        log::capture();
        let options = Dictionary::new(options.iter().copied())?;
        let kind = known_type(api)?;
        let address = address.map(c_string).transpose()?;
        let name = address.as_deref().map_or(ptr::null(), |name| name.as_ptr());
        let mut raw = ptr::null_mut();
        // SAFETY: the name and the options outlive the call.
        call(format_args!("opening {api}"), || unsafe {
            ff::av_hwdevice_ctx_create(&mut raw, kind, name, options.0, 0)
        })?;
        Ok(Self { reference: Arc::new(Reference(allocated(raw)?)), api })
    }

    /// A device that works in our own CUDA context and stream.
    ///
    /// FFmpeg 5.1 cannot be asked to share the primary context once PyTorch has started it, and
    /// would put every codec on the default stream, so its struct is filled in by hand.
    ///
    /// # Safety
    /// `context` must be a `CUcontext` and `stream` a `CUstream` of it, valid until `owner` is dropped.
    pub unsafe fn adopt_cuda<T: Send + 'static>(
        context: *mut c_void,
        stream: *mut c_void,
        owner: T,
    ) -> Result<Self> {
        unsafe extern "C" fn release<T>(device: *mut ff::AVHWDeviceContext) {
            // SAFETY: this is the box that `adopt_cuda` gave away, and it comes back once.
            drop(unsafe { Box::from_raw((*device).user_opaque.cast::<T>()) });
        }

        log::capture();
        // SAFETY: no preconditions.
        let raw = NonNull::new(unsafe { ff::av_hwdevice_ctx_alloc(ff::AVHWDeviceType::CUDA) });
        let reference =
            Reference(raw.ok_or_else(|| Error::new("this FFmpeg was built without CUDA"))?);

        // SAFETY: the device is new and ours, and a CUDA one starts with these two handles.
        unsafe {
            let device = &mut *reference.data::<ff::AVHWDeviceContext>();
            device.hwctx.cast::<CudaDevice>().write(CudaDevice { context, stream });
            device.user_opaque = Box::into_raw(Box::new(owner)).cast();
            device.free = Some(release::<T>);
            call("starting CUDA in FFmpeg", || ff::av_hwdevice_ctx_init(reference.0.as_ptr()))?;
        }
        Ok(Self { reference: Arc::new(reference), api: HardwareApi::Cuda })
    }

    /// The API that it belongs to.
    pub fn api(&self) -> HardwareApi {
        self.api
    }

    /// The size of the surface that FFmpeg makes for a picture of `size`, where an encoder reads all of that.
    pub fn surface_size(&self, size: Size) -> Size {
        let step = if self.api == HardwareApi::Qsv { 16 } else { 1 };
        Size::new(size.width.next_multiple_of(step), size.height.next_multiple_of(step))
    }

    /// The handles by which other code can use it.
    pub fn handles(&self) -> DeviceHandles {
        // SAFETY: the context of each of these APIs begins with its device, and CUDA's goes on with its stream.
        unsafe {
            match self.api {
                HardwareApi::Cuda => {
                    let CudaDevice { context, stream } = self.context::<CudaDevice>().read();
                    DeviceHandles { device: context, stream }
                }
                HardwareApi::Vaapi | HardwareApi::D3d11va => DeviceHandles {
                    device: self.context::<*mut c_void>().read(),
                    ..Default::default()
                },
                _ => DeviceHandles::default(),
            }
        }
    }

    /// The device of `api` that has the same GPU. One that this was derived from is given back itself.
    pub(crate) fn derive(&self, api: HardwareApi) -> Result<Self> {
        let mut raw = ptr::null_mut();
        let kind = known_type(api)?;
        // SAFETY: ours is live.
        call(format_args!("opening {api}"), || unsafe {
            ff::av_hwdevice_ctx_create_derived(&mut raw, kind, self.reference.0.as_ptr(), 0)
        })?;
        Ok(Self { reference: Arc::new(Reference(allocated(raw)?)), api })
    }

    pub(crate) fn raw(&self) -> *mut ff::AVHWDeviceContext {
        self.reference.data()
    }

    /// The part of it that is particular to its API.
    pub(crate) fn context<T>(&self) -> *mut T {
        // SAFETY: ours is live.
        unsafe { (*self.raw()).hwctx.cast() }
    }

    pub(crate) fn share(&self) -> Result<*mut ff::AVBufferRef> {
        self.reference.share()
    }
}

impl Frame {
    /// Copies a frame in system memory onto this surface, which has its size and format and no other use meanwhile.
    pub fn fill_from(&self, mut source: Frame) -> Result<()> {
        if source.is_surface()
            || !self.is_surface()
            || (source.size(), source.pixel()) != (self.size(), self.pixel())
        {
            return Err(Error::new("a frame does not fit the encoder's surfaces"));
        }
        source.raw_mut().format = self.sample_format().0;
        let mut surface = self.share()?;
        // SAFETY: both frames have buffers of the same size and format.
        call("writing a frame to the GPU", || unsafe {
            ff::av_hwframe_transfer_data(surface.raw_mut(), source.raw(), 0)
        })
        .map(drop)
    }

    /// The device that has its pixels, if it is a surface.
    pub fn device(&self) -> Option<HardwareDevice> {
        let surfaces = self.surfaces()?;
        let api = *HardwareApi::ALL.iter().find(|&&api| surface_format(api) == surfaces.format)?;
        // SAFETY: a frames context keeps its device.
        let reference = NonNull::new(unsafe { ff::av_buffer_ref(surfaces.device_ref) })?;
        Some(HardwareDevice { reference: Arc::new(Reference(reference)), api })
    }
}

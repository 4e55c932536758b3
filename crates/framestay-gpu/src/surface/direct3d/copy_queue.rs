//! Direct3D 12's part: a copy queue, the shared fence, and the buffer that the kernels import.

use crate::surface::{Shape, Texel};
use crate::vulkan::ExternalBuffer;
use crate::{Direction, Error, GPU_LIMIT, Gpu, GpuPixels, Result, failed};
use std::mem::ManuallyDrop;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use wgpu::hal::{api::Dx12, dx12};
use windows::Win32::Foundation::{GENERIC_ALL, HANDLE, WAIT_OBJECT_0};
use windows::Win32::Graphics::Direct3D12::*;
use windows::Win32::Graphics::Dxgi::Common::*;
use windows::Win32::System::Threading::{CreateEventW, WaitForSingleObject};
use windows::core::Interface;

pub struct CopyQueue {
    pub device: ID3D12Device,
    pub queue: ID3D12CommandQueue,
    pub fence: ID3D12Fence,
    allocator: ID3D12CommandAllocator,
    list: ID3D12GraphicsCommandList,
    buffer: ID3D12Resource,
    event: OwnedHandle,
}

pub fn raw(handle: &OwnedHandle) -> HANDLE {
    HANDLE(handle.as_raw_handle())
}

impl CopyQueue {
    /// A queue on `device`, with a shared buffer of so many `bytes`.
    pub fn new(device: ID3D12Device, bytes: u64) -> windows::core::Result<Self> {
        const KIND: D3D12_COMMAND_LIST_TYPE = D3D12_COMMAND_LIST_TYPE_COPY;
        let heap = D3D12_HEAP_PROPERTIES { Type: D3D12_HEAP_TYPE_DEFAULT, ..Default::default() };
        let description = D3D12_RESOURCE_DESC {
            Dimension: D3D12_RESOURCE_DIMENSION_BUFFER,
            Width: bytes,
            Height: 1,
            DepthOrArraySize: 1,
            MipLevels: 1,
            SampleDesc: DXGI_SAMPLE_DESC { Count: 1, Quality: 0 },
            Layout: D3D12_TEXTURE_LAYOUT_ROW_MAJOR,
            Flags: D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS,
            ..Default::default()
        };
        // SAFETY: the pointers are to live locals, and the event's handle is new.
        unsafe {
            let fence = device.CreateFence(0, D3D12_FENCE_FLAG_SHARED)?;
            let mut buffer = None;
            device.CreateCommittedResource(
                &heap,
                D3D12_HEAP_FLAG_SHARED,
                &description,
                D3D12_RESOURCE_STATE_COMMON,
                None,
                &mut buffer,
            )?;
            let allocator = device.CreateCommandAllocator(KIND)?;
            let list: ID3D12GraphicsCommandList =
                device.CreateCommandList(0, KIND, &allocator, None)?;
            list.Close()?;
            Ok(Self {
                queue: device.CreateCommandQueue(&D3D12_COMMAND_QUEUE_DESC {
                    Type: KIND,
                    ..Default::default()
                })?,
                fence,
                allocator,
                list,
                buffer: buffer.ok_or_else(windows::core::Error::empty)?,
                event: OwnedHandle::from_raw_handle(CreateEventW(None, false, false, None)?.0),
                device,
            })
        }
    }

    /// A handle by which another device opens the fence or the buffer.
    pub fn share(&self, object: &impl Interface) -> windows::core::Result<OwnedHandle> {
        // SAFETY: the object is this device's, and the handle is new.
        unsafe {
            let handle = self.device.CreateSharedHandle(
                &object.cast::<ID3D12DeviceChild>()?,
                None,
                GENERIC_ALL.0,
                None,
            )?;
            Ok(OwnedHandle::from_raw_handle(handle.0))
        }
    }

    /// The shared buffer, as the kernels' device sees it.
    pub fn buffer_on(&self, gpu: &Gpu, shape: &Shape) -> Result<GpuPixels> {
        const ACTION: &str = "sharing a buffer of Direct3D 12";
        let layout = shape.layout.padded();
        let bytes = layout.bytes() as u64;
        let handle = self.share(&self.buffer).map_err(failed(ACTION))?;

        // SAFETY: the resource is opened on wgpu's own device, and is a buffer of this size that kernels may write.
        unsafe {
            let Some(hal) = gpu.device().as_hal::<Dx12>() else {
                return GpuPixels::external(
                    gpu,
                    ExternalBuffer::of_direct3d(gpu.device(), &handle, bytes)?,
                    &layout,
                );
            };
            let mut resource = None::<ID3D12Resource>;
            hal.raw_device()
                .OpenSharedHandle(raw(&handle), &mut resource)
                .map_err(failed(ACTION))?;
            drop(hal);
            let resource =
                resource.ok_or_else(windows::core::Error::empty).map_err(failed(ACTION))?;
            let buffer = dx12::Device::buffer_from_raw(resource, bytes, None);
            let buffer = gpu
                .device()
                .create_buffer_from_hal::<Dx12>(buffer, &crate::vulkan::descriptor(bytes));
            GpuPixels::plain(gpu, buffer, &layout)
        }
    }

    /// Enqueues the copy between the buffer and one `slice` of a texture.
    ///
    /// A copy queue takes resources in their common state, and leaves them in it, without barriers.
    ///
    /// # Safety
    /// The last copy must be over, and the texture must be this device's and live until this one is.
    pub unsafe fn copy(
        &self,
        texture: &ID3D12Resource,
        slice: u32,
        shape: &Shape,
        direction: Direction,
    ) -> Result<()> {
        const ACTION: &str = "copying a texture of Direct3D 12";
        // SAFETY: no preconditions.
        let whole = unsafe { texture.GetDesc() };
        let size = super::d3d11::whole_size(shape);
        if whole.Width < size.width.into()
            || whole.Height < size.height
            || slice >= whole.DepthOrArraySize.into()
        {
            return Err(Error::Device("a texture is smaller than its frame".into()));
        }

        // SAFETY: the caller's contract. The locations borrow their resources, and so are never dropped.
        unsafe {
            self.allocator
                .Reset()
                .and_then(|()| self.list.Reset(&self.allocator, None))
                .map_err(failed(ACTION))?;
            let padded = shape.layout.padded();
            for (plane, (&(own_size, texel), place)) in
                (0..).zip(shape.planes.iter().zip(padded.planes()))
            {
                let size = if plane == 0 { size } else { own_size };
                let footprint = D3D12_SUBRESOURCE_FOOTPRINT {
                    Format: format_of(texel),
                    Width: size.width,
                    Height: size.height,
                    Depth: 1,
                    RowPitch: place.pitch as u32,
                };
                let in_buffer = D3D12_TEXTURE_COPY_LOCATION {
                    pResource: borrowed(&self.buffer),
                    Type: D3D12_TEXTURE_COPY_TYPE_PLACED_FOOTPRINT,
                    Anonymous: D3D12_TEXTURE_COPY_LOCATION_0 {
                        PlacedFootprint: D3D12_PLACED_SUBRESOURCE_FOOTPRINT {
                            Offset: place.offset as u64,
                            Footprint: footprint,
                        },
                    },
                };
                let in_texture = D3D12_TEXTURE_COPY_LOCATION {
                    pResource: borrowed(texture),
                    Type: D3D12_TEXTURE_COPY_TYPE_SUBRESOURCE_INDEX,
                    Anonymous: D3D12_TEXTURE_COPY_LOCATION_0 {
                        SubresourceIndex: (slice + plane * u32::from(whole.DepthOrArraySize))
                            * u32::from(whole.MipLevels),
                    },
                };
                let area = D3D12_BOX {
                    right: size.width,
                    bottom: size.height,
                    back: 1,
                    ..Default::default()
                };
                match direction {
                    Direction::In => {
                        self.list.CopyTextureRegion(&in_buffer, 0, 0, 0, &in_texture, Some(&area))
                    }
                    Direction::Out => {
                        self.list.CopyTextureRegion(&in_texture, 0, 0, 0, &in_buffer, None)
                    }
                }
            }
            self.list.Close().map_err(failed(ACTION))?;
            self.queue.ExecuteCommandLists(&[Some(self.list.clone().into())]);
        }
        Ok(())
    }

    /// Blocks until the fence has reached `value`.
    pub fn finish(&self, value: u64) -> Result<()> {
        const ACTION: &str = "waiting for Direct3D";
        // SAFETY: the event is ours, and is waited for here alone.
        unsafe {
            self.fence.SetEventOnCompletion(value, raw(&self.event)).map_err(failed(ACTION))?;
            if WaitForSingleObject(raw(&self.event), GPU_LIMIT.as_millis() as u32) != WAIT_OBJECT_0
            {
                return Err(Error::Unfinished(format!(
                    "Direct3D did not finish a copy in {GPU_LIMIT:?}"
                )));
            }
            self.device.GetDeviceRemovedReason().map_err(failed(ACTION))?;
            // A fence reaches every value at once when any device that could signal it is lost.
            if self.fence.GetCompletedValue() == u64::MAX {
                return Err(Error::Device("a device of Direct3D was lost".into()));
            }
            Ok(())
        }
    }
}

/// # Safety
/// The result may not outlive `resource`, and must not be dropped by hand.
unsafe fn borrowed(resource: &ID3D12Resource) -> ManuallyDrop<Option<ID3D12Resource>> {
    // SAFETY: the caller's contract.
    ManuallyDrop::new(Some(unsafe { ID3D12Resource::from_raw(resource.as_raw()) }))
}

/// The formats that `GetCopyableFootprints` gives for the planes of NV12, P010 and P016.
fn format_of(texel: Texel) -> DXGI_FORMAT {
    match texel {
        Texel::R8 => DXGI_FORMAT_R8_TYPELESS,
        Texel::Rg8 => DXGI_FORMAT_R8G8_TYPELESS,
        Texel::R16 => DXGI_FORMAT_R16_TYPELESS,
        Texel::Rg16 => DXGI_FORMAT_R16G16_TYPELESS,
        Texel::Rgb10A2 => DXGI_FORMAT_R10G10B10A2_UNORM,
    }
}

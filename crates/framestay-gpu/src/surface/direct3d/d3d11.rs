//! Direct3D 11's part: its immediate context, and the texture and the fence that it shares with Direct3D 12.

use super::copy_queue::{CopyQueue, raw};
use crate::surface::Shape;
use crate::{Card, Direction, Error, Result, failed};
use framestay_core::size::Size;
use std::ffi::c_void;
use std::os::windows::io::{FromRawHandle, OwnedHandle};
use windows::Win32::Foundation::HMODULE;
use windows::Win32::Graphics::Direct3D::{D3D_DRIVER_TYPE_UNKNOWN, D3D_FEATURE_LEVEL_11_0};
use windows::Win32::Graphics::Direct3D11::*;
use windows::Win32::Graphics::Direct3D12::{D3D12CreateDevice, ID3D12Device, ID3D12Resource};
use windows::Win32::Graphics::Dxgi::Common::{
    DXGI_FORMAT, DXGI_FORMAT_R10G10B10A2_UNORM, DXGI_SAMPLE_DESC,
};
use windows::Win32::Graphics::Dxgi::{
    CreateDXGIFactory1, DXGI_SHARED_RESOURCE_READ, DXGI_SHARED_RESOURCE_WRITE, IDXGIDevice,
    IDXGIFactory1, IDXGIResource1,
};
use windows::core::{Error as WindowsError, Interface, Result as WindowsResult};

pub struct Context {
    pub context: ID3D11DeviceContext4,
    pub fence: ID3D11Fence,
    texture: ID3D11Texture2D,
    /// The same texture, as Direct3D 12 sees it.
    pub shared: ID3D12Resource,
}

/// The size of a texture of this shape. One with subsampled chroma has even sides.
pub fn whole_size(shape: &Shape) -> Size {
    match shape.planes[..] {
        [_, (chroma, _)] => Size::new(2 * chroma.width, 2 * chroma.height),
        _ => shape.planes[0].0,
    }
}

/// The device of Direct3D 12 on the adapter that has this `texture`.
pub fn twin_device(texture: &ID3D11Texture2D) -> WindowsResult<ID3D12Device> {
    let mut device = None;
    // SAFETY: the pointer is to a live local.
    unsafe {
        let adapter = texture.GetDevice()?.cast::<IDXGIDevice>()?.GetAdapter()?;
        D3D12CreateDevice(&adapter, D3D_FEATURE_LEVEL_11_0, &mut device)?;
    }
    device.ok_or_else(WindowsError::empty)
}

fn new_texture(
    device: &ID3D11Device,
    size: Size,
    format: DXGI_FORMAT,
    bind: i32,
    misc: i32,
) -> WindowsResult<ID3D11Texture2D> {
    let description = D3D11_TEXTURE2D_DESC {
        Width: size.width,
        Height: size.height,
        MipLevels: 1,
        ArraySize: 1,
        Format: format,
        SampleDesc: DXGI_SAMPLE_DESC { Count: 1, Quality: 0 },
        Usage: D3D11_USAGE_DEFAULT,
        BindFlags: bind as u32,
        CPUAccessFlags: 0,
        MiscFlags: misc as u32,
    };
    let mut texture = None;
    // SAFETY: the pointers are to live locals.
    unsafe { device.CreateTexture2D(&description, None, Some(&mut texture)) }?;
    texture.ok_or_else(WindowsError::empty)
}

fn describe(texture: &ID3D11Texture2D) -> D3D11_TEXTURE2D_DESC {
    let mut description = D3D11_TEXTURE2D_DESC::default();
    // SAFETY: the pointer is to a live local.
    unsafe { texture.GetDesc(&mut description) };
    description
}

impl Context {
    /// Shares a texture in the format of this `surface`, on its device, with the `copy_queue`.
    pub fn new(
        surface: &ID3D11Texture2D,
        shape: &Shape,
        copy_queue: &CopyQueue,
    ) -> WindowsResult<Self> {
        // SAFETY: the pointers are to live locals, and the handle is new.
        unsafe {
            let device: ID3D11Device5 = surface.GetDevice()?.cast()?;
            // Without a keyed mutex, since the fence orders all work on it.
            let sharing = D3D11_RESOURCE_MISC_SHARED.0 | D3D11_RESOURCE_MISC_SHARED_NTHANDLE.0;
            let texture = new_texture(
                &device,
                whole_size(shape),
                describe(surface).Format,
                D3D11_BIND_SHADER_RESOURCE.0,
                sharing,
            )?;
            let access = DXGI_SHARED_RESOURCE_READ.0 | DXGI_SHARED_RESOURCE_WRITE.0;
            let handle =
                texture.cast::<IDXGIResource1>()?.CreateSharedHandle(None, access, None)?;
            let handle = OwnedHandle::from_raw_handle(handle.0);

            let mut shared = None;
            copy_queue.device.OpenSharedHandle(raw(&handle), &mut shared)?;
            let mut fence = None;
            device.OpenSharedFence(raw(&copy_queue.share(&copy_queue.fence)?), &mut fence)?;
            Ok(Self {
                context: device.GetImmediateContext()?.cast()?,
                fence: fence.ok_or_else(WindowsError::empty)?,
                texture,
                shared: shared.ok_or_else(WindowsError::empty)?,
            })
        }
    }

    /// Fails if the device is lost, and so drops its copies.
    pub fn check_device(&self) -> Result<()> {
        // SAFETY: a device may be asked from any thread.
        let state =
            unsafe { self.texture.GetDevice().and_then(|device| device.GetDeviceRemovedReason()) };
        state.map_err(failed("copying a texture of Direct3D 11"))
    }

    /// Enqueues the copy between the shared texture and one `slice` of a surface. The context puts it behind the
    /// decoder's work, and keeps both textures until it has run.
    pub fn copy(&self, surface: &ID3D11Texture2D, slice: u32, direction: Direction) -> Result<()> {
        let [ours, theirs] = [&self.texture, surface].map(describe);
        // Direct3D would leave the copy out, and say nothing.
        if theirs.Format != ours.Format
            || theirs.Width < ours.Width
            || theirs.Height < ours.Height
            || slice >= theirs.ArraySize
        {
            return Err(Error::Device("a texture does not have its frame's format".into()));
        }
        let area =
            D3D11_BOX { right: ours.Width, bottom: ours.Height, back: 1, ..Default::default() };
        let subresource = slice * theirs.MipLevels;
        // SAFETY: both textures are of this device, and the area lies within both.
        unsafe {
            match direction {
                Direction::In => self.context.CopySubresourceRegion(
                    &self.texture,
                    0,
                    0,
                    0,
                    0,
                    surface,
                    subresource,
                    Some(&area),
                ),
                Direction::Out => self.context.CopySubresourceRegion(
                    surface,
                    subresource,
                    0,
                    0,
                    0,
                    &self.texture,
                    0,
                    None,
                ),
            }
        }
        Ok(())
    }
}

/// A texture of 10-bit R'G'B' on a device of its own, for an API that shares only with Direct3D 11.
pub struct OwnTexture {
    device: ID3D11Device,
    texture: ID3D11Texture2D,
}

impl OwnTexture {
    /// Opens Direct3D 11 on `card`, and makes the texture.
    pub fn new(card: &Card, size: Size) -> Result<Self> {
        let index = card
            .dxgi_index()
            .ok_or_else(|| Error::Device("Direct3D does not see the GPU".into()))?;
        let open = || {
            let mut device = None;
            // SAFETY: the pointer is to a live local.
            unsafe {
                let adapter = CreateDXGIFactory1::<IDXGIFactory1>()?.EnumAdapters(index as u32)?;
                let flags = D3D11_CREATE_DEVICE_FLAG::default();
                D3D11CreateDevice(
                    &adapter,
                    D3D_DRIVER_TYPE_UNKNOWN,
                    HMODULE::default(),
                    flags,
                    None,
                    D3D11_SDK_VERSION,
                    Some(&mut device),
                    None,
                    None,
                )?;
            }
            let device = device.ok_or_else(WindowsError::empty)?;
            let bind = D3D11_BIND_RENDER_TARGET.0 | D3D11_BIND_SHADER_RESOURCE.0;
            let texture = new_texture(&device, size, DXGI_FORMAT_R10G10B10A2_UNORM, bind, 0)?;
            WindowsResult::Ok(Self { device, texture })
        };
        open().map_err(failed("making a texture of Direct3D 11"))
    }

    /// The `ID3D11Device`.
    pub fn device(&self) -> *mut c_void {
        self.device.as_raw()
    }

    /// The `ID3D11Texture2D`.
    pub fn texture(&self) -> *mut c_void {
        self.texture.as_raw()
    }
}

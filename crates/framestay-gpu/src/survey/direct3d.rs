//! What DXGI says of an adapter, which may be Direct3D's or Vulkan's.

use crate::adapter_details::{AdapterDetails, CardId};
use framestay_core::settings::Bridge;
use wgpu::hal::api::Dx12;
use windows::Win32::Graphics::Dxgi::{
    CreateDXGIFactory1, DXGI_MEMORY_SEGMENT_GROUP_LOCAL, DXGI_QUERY_VIDEO_MEMORY_INFO,
    IDXGIAdapter, IDXGIAdapter3, IDXGIFactory1,
};

pub fn details(adapter: &wgpu::Adapter) -> AdapterDetails {
    // SAFETY: the adapter is only asked questions.
    let Some(hal) = (unsafe { adapter.as_hal::<Dx12>() }) else {
        let details = super::vulkan::details(adapter);
        return AdapterDetails { dxgi_index: details.id.and_then(index_of), ..details };
    };
    let id = identify(hal.as_raw());
    AdapterDetails {
        id,
        free_memory: free_memory(hal.as_raw()),
        dxgi_index: id.and_then(index_of),
        surface_bridges: vec![Bridge::Direct3d],
        ..AdapterDetails::default()
    }
}

/// wgpu gives like cards one PCI address, so only the LUID tells them apart.
fn identify(adapter: &IDXGIAdapter) -> Option<CardId> {
    // SAFETY: no preconditions.
    let luid = unsafe { adapter.GetDesc() }.ok()?.AdapterLuid;
    Some(CardId::Luid(bytemuck::cast([luid.LowPart, luid.HighPart as u32])))
}

/// What the system lets this process use, less what it uses.
fn free_memory(adapter: &IDXGIAdapter3) -> Option<u64> {
    let mut memory = DXGI_QUERY_VIDEO_MEMORY_INFO::default();
    // SAFETY: the pointer is to a live local, and every adapter has a node 0.
    unsafe { adapter.QueryVideoMemoryInfo(0, DXGI_MEMORY_SEGMENT_GROUP_LOCAL, &mut memory) }
        .ok()?;
    Some(memory.Budget.saturating_sub(memory.CurrentUsage))
}

/// wgpu leaves some adapters out of its list, so its places are not DXGI's.
fn index_of(id: CardId) -> Option<usize> {
    // SAFETY: no preconditions.
    let factory: IDXGIFactory1 = unsafe { CreateDXGIFactory1() }.ok()?;
    // SAFETY: an index past the last adapter gives an error.
    let mut adapters = (0..).map_while(|index| unsafe { factory.EnumAdapters(index) }.ok());
    adapters.position(|adapter| identify(&adapter) == Some(id))
}

//! The cards that the graphics APIs see, each through the best of those.

#[cfg(windows)]
use super::direct3d::details;
#[cfg(target_os = "macos")]
use super::metal::details;
#[cfg(target_os = "linux")]
use super::vulkan::details;
use super::{Card, PLATFORM};
use framestay_core::plan::{GpuKind, Platform, Vendor};
use std::sync::OnceLock;

const BACKENDS: wgpu::Backends = match PLATFORM {
    Platform::Linux => wgpu::Backends::VULKAN,
    Platform::Windows => wgpu::Backends::VULKAN.union(wgpu::Backends::DX12),
    Platform::MacOs => wgpu::Backends::METAL,
};

/// The process's one way to the graphics API. Its devices can draw only on surfaces that come of it.
pub fn instance() -> &'static wgpu::Instance {
    static INSTANCE: OnceLock<wgpu::Instance> = OnceLock::new();
    INSTANCE.get_or_init(|| {
        wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends: BACKENDS & wgpu::Backends::from_env().unwrap_or(BACKENDS),
            flags: wgpu::InstanceFlags::empty().with_env(),
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        })
    })
}

/// On Windows, Vulkan comes first: it needs no shader compiler beside the program, and has cooperative matrices.
/// Direct3D is better than a Vulkan that lacks some of what kernels need, or that is only a layer over it.
fn rank(adapter: &wgpu::Adapter) -> u8 {
    let info = adapter.get_info();
    let is_whole = adapter.get_downlevel_capabilities().is_webgpu_compliant()
        && info.driver != "Dozen"
        && details(adapter).id.is_some();
    match info.backend {
        wgpu::Backend::Vulkan if is_whole => 0,
        wgpu::Backend::Vulkan => 2,
        _ => 1,
    }
}

pub fn cards() -> Vec<Card> {
    let mut adapters = pollster::block_on(instance().enumerate_adapters(BACKENDS));
    adapters.sort_by_cached_key(rank);

    let mut cards: Vec<Card> = Vec::new();
    for (index, adapter) in adapters.into_iter().enumerate() {
        let info = adapter.get_info();
        let details = details(&adapter);
        // A card shows once for each API, and twice if its driver is registered twice. An old one has no identity.
        let is_same = |card: &&mut Card| match details.id {
            Some(id) => card.id == Some(id),
            None => PLATFORM == Platform::Windows && card.facts.name == info.name,
        };
        if let Some(card) = cards.iter_mut().find(is_same) {
            card.spare_adapter.get_or_insert(adapter);
            continue;
        }

        let kind = match info.device_type {
            wgpu::DeviceType::DiscreteGpu => GpuKind::Discrete,
            wgpu::DeviceType::Cpu => GpuKind::Software,
            _ => GpuKind::Integrated,
        };
        let mut card = Card::new(
            info.name,
            Vendor::from_pci(info.vendor),
            kind,
            info.device_pci_bus_id.to_lowercase(),
        );
        card.facts.kernels = Ok(details.sharing);
        card.facts.free_memory = details.free_memory;
        if kind != GpuKind::Software {
            card.facts.surface_bridges = details.surface_bridges;
        }
        card.id = details.id;
        card.dxgi_index = details.dxgi_index;
        card.adapter = Some((index, adapter));
        cards.push(card);
    }
    tracing::debug!("the graphics API sees {} adapters", cards.len());
    cards
}

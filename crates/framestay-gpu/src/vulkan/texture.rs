//! An image in memory that two devices of one card share.

use super::buffer::memory_of_kind;
use super::commands::{barrier, record_into, whole_image};
use super::{handle, raw_device, require};
use crate::export::release_imported;
use crate::{Error, HandleKind, Result, failed};
use ash::vk;
use wgpu::hal::{self, api::Vulkan, vulkan};
use wgpu::{TextureUsages, TextureUses};

/// The layout in which an image passes from one device to the other.
const PASSING: vk::ImageLayout = vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL;

/// Each of wgpu's usages of a texture, as its lower layer and as Vulkan have it.
const USAGES: [(TextureUsages, TextureUses, vk::ImageUsageFlags); 5] = {
    use vk::ImageUsageFlags as Raw;
    [
        (TextureUsages::COPY_SRC, TextureUses::COPY_SRC, Raw::TRANSFER_SRC),
        (TextureUsages::COPY_DST, TextureUses::COPY_DST, Raw::TRANSFER_DST),
        (TextureUsages::TEXTURE_BINDING, TextureUses::RESOURCE, Raw::SAMPLED),
        (TextureUsages::STORAGE_BINDING, TextureUses::STORAGE_WRITE_ONLY, Raw::STORAGE),
        (TextureUsages::RENDER_ATTACHMENT, TextureUses::COLOR_TARGET, Raw::COLOR_ATTACHMENT),
    ]
};

/// An image that is bound to a dedicated allocation.
struct Bound {
    image: vk::Image,
    memory: vk::DeviceMemory,
}

/// Makes a texture on `writer`, and one of the same memory on `reader`.
///
/// # Safety
/// Both devices must be of the `adapter`'s card and driver.
pub unsafe fn share_texture(
    adapter: &wgpu::Adapter,
    writer: &wgpu::Device,
    reader: &wgpu::Device,
    descriptor: &wgpu::TextureDescriptor,
) -> Result<[wgpu::Texture; 2]> {
    let description = describe(adapter, descriptor)?;
    let (handle_type, _) = handle::memory_type(HandleKind::Opaque)?;

    // SAFETY: the caller's contract, and both images and allocations are described alike.
    // Each is given to wgpu as soon as it is made. Nothing is read before `record_taking` has set the layout.
    unsafe {
        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(handle_type);
        let Bound { image, memory } = create(writer, description, &mut export, || ())?;
        let written = adopt(writer, image, Some(memory), descriptor, TextureUses::UNINITIALIZED)?;

        let exported = handle::export_memory(&*raw_device(writer)?, memory, handle_type);
        let exported = exported.map_err(failed("exporting a texture"))?;
        let mut import = handle::import_info(&exported);
        let Bound { image, memory } =
            create(reader, description, &mut import, || release_imported(exported))?;
        let read = adopt(reader, image, Some(memory), descriptor, TextureUses::RESOURCE)?;
        Ok([written, read])
    }
}

/// Makes an image whose memory `sharing` exports or imports. `on_allocated` is called once that has succeeded.
///
/// # Safety
/// `sharing` must be valid for an opaque handle of such an image.
unsafe fn create(
    device: &wgpu::Device,
    description: vk::ImageCreateInfo,
    sharing: &mut impl vk::ExtendsMemoryAllocateInfo,
    on_allocated: impl FnOnce(),
) -> Result<Bound> {
    const ACTION: &str = "making a shared texture";
    let hal = raw_device(device)?;
    let vulkan = hal.raw_device();
    let (handle_type, extension) = handle::memory_type(HandleKind::Opaque)?;
    require(&hal, extension)?;
    let mut external = vk::ExternalMemoryImageCreateInfo::default().handle_types(handle_type);
    let description = description.push_next(&mut external);

    // SAFETY: the caller's contract. A failure destroys what has been made.
    unsafe {
        let image = vulkan.create_image(&description, None).map_err(failed(ACTION))?;
        let needs = vulkan.get_image_memory_requirements(image);
        let local = vk::MemoryPropertyFlags::DEVICE_LOCAL;
        let bound = memory_of_kind(&hal, needs.memory_type_bits, local).and_then(|memory_type| {
            let mut dedicated = vk::MemoryDedicatedAllocateInfo::default().image(image);
            let request = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(memory_type)
                .push_next(sharing)
                .push_next(&mut dedicated);
            let memory = vulkan.allocate_memory(&request, None).map_err(failed(ACTION))?;
            on_allocated();
            let bound = vulkan.bind_image_memory(image, memory, 0);
            bound.inspect_err(|_| vulkan.free_memory(memory, None)).map_err(failed(ACTION))?;
            Ok(Bound { image, memory })
        });
        bound.inspect_err(|_| vulkan.destroy_image(image, None))
    }
}

/// Vulkan's description of a texture. wgpu does not check one that it has not made, so its size is checked here.
fn describe(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::TextureDescriptor,
) -> Result<vk::ImageCreateInfo<'static>> {
    let wgpu::Extent3d { width, height, depth_or_array_layers } = descriptor.size;
    let sides = 1..=adapter.limits().max_texture_dimension_2d;
    if !sides.contains(&width) || !sides.contains(&height) {
        return Err(Error::Device(format!("the GPU has no textures of {width}x{height}")));
    }

    // SAFETY: the adapter is only asked a question.
    let adapter = unsafe { adapter.as_hal::<Vulkan>() };
    let adapter = adapter.ok_or_else(|| Error::Device("the device is not a Vulkan one".into()))?;
    let mut usage = vk::ImageUsageFlags::empty();
    for (wanted, _, raw) in USAGES {
        if descriptor.usage.contains(wanted) {
            usage |= raw;
        }
    }
    Ok(vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(adapter.texture_format_as_raw(descriptor.format))
        .extent(vk::Extent3D { width, height, depth: 1 })
        .mip_levels(descriptor.mip_level_count)
        .array_layers(depth_or_array_layers)
        .samples(vk::SampleCountFlags::TYPE_1)
        .tiling(vk::ImageTiling::OPTIMAL)
        .usage(usage))
}

/// Makes a texture of an image. With `memory`, wgpu destroys both; without, it destroys neither.
///
/// # Safety
/// The image must be the device's, match `descriptor`, and be in this `state` when wgpu first uses it.
pub unsafe fn adopt(
    device: &wgpu::Device,
    image: vk::Image,
    memory: Option<vk::DeviceMemory>,
    descriptor: &wgpu::TextureDescriptor,
    state: TextureUses,
) -> Result<wgpu::Texture> {
    let usages = USAGES.iter().filter(|(usage, ..)| descriptor.usage.contains(*usage));
    let lower = hal::TextureDescriptor {
        label: descriptor.label,
        size: descriptor.size,
        mip_level_count: descriptor.mip_level_count,
        sample_count: 1,
        dimension: descriptor.dimension,
        format: descriptor.format,
        usage: usages.map(|(_, uses, _)| *uses).collect(),
        memory_flags: hal::MemoryFlags::empty(),
        texture_binding_view_dimension: None,
        view_formats: Vec::new(),
    };
    let (leave_it, memory): (Option<hal::DropCallback>, _) = match memory {
        Some(memory) => (None, vulkan::TextureMemory::Dedicated(memory)),
        None => (Some(Box::new(|| ())), vulkan::TextureMemory::External),
    };
    let has_content = state != TextureUses::UNINITIALIZED;
    // SAFETY: the caller's contract.
    unsafe {
        let texture = raw_device(device)?.texture_from_raw(image, &lower, leave_it, memory);
        Ok(device.create_texture_from_hal::<Vulkan>(texture, descriptor, state, has_content))
    }
}

/// Records, into fresh `commands`, the release of a shared texture that wgpu has left ready for sampling.
pub fn record_release(
    device: &wgpu::Device,
    commands: &mut wgpu::CommandEncoder,
    texture: &wgpu::Texture,
) -> Result<()> {
    let ours = raw_device(device)?.queue_family_index();
    record_passing(device, commands, texture, ours, vk::QUEUE_FAMILY_EXTERNAL)
}

/// Records, into fresh `commands`, the taking of a shared texture whose release on the other device is over.
pub fn record_taking(
    device: &wgpu::Device,
    commands: &mut wgpu::CommandEncoder,
    texture: &wgpu::Texture,
) -> Result<()> {
    let ours = raw_device(device)?.queue_family_index();
    record_passing(device, commands, texture, vk::QUEUE_FAMILY_EXTERNAL, ours)
}

fn record_passing(
    device: &wgpu::Device,
    commands: &mut wgpu::CommandEncoder,
    texture: &wgpu::Texture,
    from: u32,
    to: u32,
) -> Result<()> {
    // SAFETY: the handle is only read.
    let image = unsafe { texture.as_hal::<Vulkan>().map(|hal| hal.raw_handle()) };
    let image = image.ok_or_else(|| Error::Device("a shared texture is gone".into()))?;
    let mut passing = whole_image(image, PASSING, PASSING)
        .src_queue_family_index(from)
        .dst_queue_family_index(to);
    passing.subresource_range.level_count = vk::REMAINING_MIP_LEVELS;
    passing.subresource_range.layer_count = vk::REMAINING_ARRAY_LAYERS;

    // wgpu knows nothing of raw commands, and would free the image before they have run.
    let kept = texture.clone();
    commands.on_submitted_work_done(move || drop(kept));
    // SAFETY: only a barrier is recorded, of an image that is kept until it has run.
    unsafe { record_into(device, commands, |raw, list| barrier(raw, list, &[], &[passing])) }
}

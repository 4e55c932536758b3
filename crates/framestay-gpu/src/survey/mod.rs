//! Finding the machine's GPUs, and joining what each API knows of them into one card each.

mod adapters;
#[cfg(windows)]
mod direct3d;
mod drm;
#[cfg(target_os = "macos")]
mod metal;
#[cfg(any(target_os = "linux", windows))]
mod vulkan;

pub use adapters::instance;

use crate::adapter_details::CardId;
use crate::{Error, FORKED, Gpu, Identity, Priority, Result, cuda};
use framestay_core::plan::{self, GpuKind, HardwareApi, Platform, Vendor};
use parking_lot::Mutex;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::thread;

/// The system that this build is for.
pub const PLATFORM: Platform = if cfg!(windows) {
    Platform::Windows
} else if cfg!(target_os = "macos") {
    Platform::MacOs
} else {
    Platform::Linux
};

/// CUDA's own way to give a process some of the machine's GPUs. Slurm and Ray use nothing else.
const VISIBLE_DEVICES: &str = "CUDA_VISIBLE_DEVICES";

/// Which drivers to start. Each costs time, so a job asks only for those that it may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scope {
    /// CUDA, for NVDEC, NVENC and the shared-memory bridges, and whatever else hardware codecs need.
    pub cuda: bool,
    /// Vulkan, Direct3D or Metal, for the kernels.
    pub kernels: bool,
}

/// One GPU, and the ways to open it.
#[derive(Clone)]
pub struct Card {
    /// What the planner needs to know.
    pub facts: plan::Gpu,
    pci_address: String,
    id: Option<CardId>,
    /// The card as wgpu sees it, with its place in wgpu's list.
    adapter: Option<(usize, wgpu::Adapter)>,
    /// This card's adapter on the next best graphics API, which is tried if no device opens on `adapter`.
    spare_adapter: Option<wgpu::Adapter>,
    cuda: Option<cuda::Device>,
    render_node: Option<PathBuf>,
    dxgi_index: Option<usize>,
    /// Why this process must not use it through any API.
    exclusion: Option<String>,
}

impl Card {
    /// A card that neither wgpu nor CUDA has claimed yet.
    fn new(name: String, vendor: Vendor, kind: GpuKind, pci_address: String) -> Self {
        let no_cuda = match vendor {
            Vendor::Nvidia => "CUDA does not see it; look at CUDA_VISIBLE_DEVICES",
            _ => "it needs an NVIDIA GPU",
        };
        let no_kernels = match (PLATFORM, vendor) {
            (Platform::Linux, Vendor::Nvidia) => {
                "Vulkan does not see it; install the packages libvulkan1, libegl1 and libxext6, and the graphics part of \
                 NVIDIA's driver; start a container with NVIDIA_DRIVER_CAPABILITIES=compute,video,graphics,utility"
            }
            (Platform::Linux, _) => {
                "Vulkan does not see it; install the Vulkan loader and driver (libvulkan1, mesa-vulkan-drivers), \
                 and join the group that owns /dev/dri"
            }
            _ => "the system's graphics API does not see it; update its driver",
        };

        let kernels = Err(no_kernels.into());
        let cuda = Err(no_cuda.into());
        let facts = plan::Gpu {
            name,
            vendor,
            kind,
            free_memory: None,
            drives_display: false,
            kernels,
            cuda,
            surface_bridges: Vec::new(),
        };
        Self {
            facts,
            pci_address,
            id: None,
            adapter: None,
            spare_adapter: None,
            cuda: None,
            render_node: None,
            dxgi_index: None,
            exclusion: None,
        }
    }

    /// How the graphics API sees it, if it does.
    pub fn adapter(&self) -> Option<&wgpu::Adapter> {
        self.adapter.as_ref().map(|(_, adapter)| adapter)
    }

    /// The API and the driver that kernels would run on.
    pub fn driver(&self) -> Option<String> {
        let info = self.adapter.as_ref()?.1.get_info();
        Some(format!("{:?}, {} {}", info.backend, info.driver, info.driver_info).trim().to_owned())
    }

    /// How many streams its NVDEC decodes at once, if that is known. Asking starts CUDA on it.
    pub fn decoder_engines(&self) -> Option<usize> {
        self.cuda.as_ref()?.context().ok()?.decoder_engines()
    }

    /// The card and the driver, if kernels would run on Vulkan.
    pub fn identity(&self) -> Option<Identity> {
        crate::vulkan::identity(self.adapter()?)
    }

    #[cfg(windows)]
    pub(crate) fn dxgi_index(&self) -> Option<usize> {
        self.dxgi_index
    }

    /// The number that CUDA's runtime has for it.
    pub fn cuda_ordinal(&self) -> Option<i32> {
        self.cuda.as_ref().map(|device| device.ordinal)
    }

    /// The card's primary CUDA context. Asking starts CUDA on it.
    pub fn cuda_context(&self) -> Result<cuda::Context> {
        self.check_allowed()?;
        let Some(device) = &self.cuda else {
            return Err(Error::Device("CUDA does not see it".into()));
        };
        device.context()
    }

    /// The process's one device on this card, which is opened on first use and again if it is lost.
    ///
    /// Opening a device and closing it take a quarter of a second each, so jobs share one, as they
    /// do the CUDA context. Their buffers are their own, and go when they end.
    pub fn shared(&self) -> Result<Gpu> {
        self.shared_at(Priority::Normal)
    }

    /// As [`shared`](Self::shared). A device that is already open keeps the priority that it has.
    pub fn shared_at(&self, priority: Priority) -> Result<Gpu> {
        type Identity = (Option<CardId>, Option<usize>, bool);
        static OPEN: Mutex<Vec<(Identity, Gpu)>> = Mutex::new(Vec::new());

        let identity =
            (self.id, self.adapter.as_ref().map(|(index, _)| *index), self.cuda.is_some());
        let mut open = OPEN.lock();
        open.retain(|(_, gpu)| !gpu.cancel_scope().is_cancelled());
        if let Some((_, gpu)) = open.iter().find(|(known, _)| *known == identity) {
            return Ok(gpu.clone());
        }
        self.open_at(priority).inspect(|gpu| open.push((identity, gpu.clone())))
    }

    /// Opens a device of its own on it, for kernels.
    pub fn open(&self) -> Result<Gpu> {
        self.open_at(Priority::Normal)
    }

    fn open_at(&self, priority: Priority) -> Result<Gpu> {
        self.facts.kernels.clone().map_err(Error::Device)?;
        let (_, adapter) =
            self.adapter.as_ref().ok_or_else(|| Error::Device("it has no adapter".into()))?;
        Gpu::open(adapter, self.cuda.clone(), priority).or_else(|error| {
            let Some(spare) = &self.spare_adapter else { return Err(error) };
            tracing::debug!("{} is opened through another API: {error}", self.facts.name);
            Gpu::open(spare, self.cuda.clone(), priority)
        })
    }

    /// The name, path or number by which a video API other than CUDA finds the card. `None` is the API's default.
    pub fn address_for(&self, api: HardwareApi) -> Result<Option<String>> {
        self.check_allowed()?;
        Ok(match (api, PLATFORM) {
            (HardwareApi::Vulkan, _) => Some(self.facts.name.clone()),
            (_, Platform::Linux) => {
                self.render_node.as_ref().map(|node| node.to_string_lossy().into_owned())
            }
            (_, Platform::Windows) => self.dxgi_index.map(|index| index.to_string()),
            (_, Platform::MacOs) => None,
        })
    }

    fn check_allowed(&self) -> Result<()> {
        match &self.exclusion {
            Some(reason) => Err(Error::Device(reason.clone())),
            None => Ok(()),
        }
    }
}

/// The place among `cards` of the one that CUDA has this number for.
pub fn find_cuda_card(cards: &[Card], ordinal: u32) -> Result<usize> {
    if let Some(index) = cards.iter().position(|card| card.cuda_ordinal() == Some(ordinal as i32)) {
        return Ok(index);
    }
    let devices = if is_fork() { Err(FORKED.into()) } else { cuda::devices() };
    let count = devices.map_err(Error::Device)?.len();
    Err(Error::Device(format!("CUDA sees {count} GPUs, and counts them from 0")))
}

/// Whether another process started the drivers that this one has. The first to ask is taken to start them.
fn is_fork() -> bool {
    static STARTER: OnceLock<u32> = OnceLock::new();
    *STARTER.get_or_init(std::process::id) != std::process::id()
}

/// The machine's GPUs, real ones first. The drivers start side by side.
pub fn survey(scope: Scope) -> Vec<Card> {
    if (scope.cuda || scope.kernels) && is_fork() {
        let mut cards = survey(Scope { cuda: false, kernels: false });
        for Card { facts, render_node, .. } in &mut cards {
            facts.kernels = Err(FORKED.into());
            facts.cuda = Err(FORKED.into());
            *render_node = None;
        }
        return cards;
    }

    let visible = std::env::var_os(VISIBLE_DEVICES);
    let (devices, mut cards) = thread::scope(|threads| {
        let devices = threads.spawn(|| cuda_devices(scope, visible.is_some()));
        let cards = if scope.kernels || (scope.cuda && codecs_need_adapters()) {
            adapters::cards()
        } else {
            Vec::new()
        };
        (devices.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), cards)
    });

    add_listed(&mut cards);
    match devices {
        Ok(devices) => devices
            .into_iter()
            .for_each(|(device, free_memory)| add_cuda(&mut cards, device, free_memory)),
        Err(reason) => {
            let nvidia = cards.iter_mut().filter(|card| card.facts.vendor == Vendor::Nvidia);
            for card in nvidia {
                card.facts.cuda = Err(reason.clone());
            }
        }
    }

    if let Some(visible) = visible
        && (scope.cuda || scope.kernels)
    {
        confine(&mut cards, &visible.to_string_lossy());
    }

    // Users name cards by their places, which must not depend on the order of any API.
    cards.sort_by_key(|card| (card.facts.kind as u8, card.pci_address.clone()));
    cards
}

fn add_listed(cards: &mut Vec<Card>) {
    drm::add(cards, Path::new("/sys/class/drm"), Path::new("/dev/dri"));
}

/// Whether hardware codecs have a use for the graphics API even without filters. Only Linux lists its GPUs without it,
/// and there frames pass from one of VAAPI's surfaces to another through the kernels' buffers.
fn codecs_need_adapters() -> bool {
    let mut listed = Vec::new();
    add_listed(&mut listed);
    let has_vaapi = |card: &Card| matches!(card.facts.vendor, Vendor::Intel | Vendor::Amd);
    let has_nvidia = listed.iter().any(|card| card.facts.vendor == Vendor::Nvidia);
    PLATFORM != Platform::Linux || (listed.iter().any(has_vaapi) && !has_nvidia)
}

/// CUDA's devices, each with its free memory if that is known.
fn cuda_devices(
    scope: Scope,
    is_confined: bool,
) -> std::result::Result<Vec<(cuda::Device, Option<u64>)>, String> {
    // Only CUDA knows which cards the variable names, so kernels alone need its list too.
    let is_needed = scope.cuda || (scope.kernels && is_confined);
    if !is_needed {
        return Err("CUDA was not needed".into());
    }

    let devices = cuda::devices()?;
    tracing::debug!("CUDA sees {} devices", devices.len());

    // Asking needs a context. A lone card's will be wanted in a moment anyway; starting one on each
    // of several would cost seconds and memory.
    let lone = scope.cuda && devices.len() == 1;
    let free = |device: &cuda::Device| {
        lone.then(|| device.context().and_then(cuda::Context::free_memory).ok()).flatten()
    };
    Ok(devices
        .into_iter()
        .map(|device| (free(&device), device))
        .map(|(free, device)| (device, free))
        .collect())
}

/// Keeps every API off the NVIDIA cards that CUDA does not list. They keep their places, by which users name cards.
fn confine(cards: &mut [Card], visible: &str) {
    for card in cards {
        if card.facts.vendor == Vendor::Nvidia && card.facts.cuda.is_err() {
            let reason = format!("CUDA does not list it under {VISIBLE_DEVICES}={visible:?}");
            card.facts.kernels = Err(reason.clone());
            card.exclusion = Some(reason);
        }
    }
}

fn add_cuda(cards: &mut Vec<Card>, device: cuda::Device, free_memory: Option<u64>) {
    // Partitions of one card share its PCI address, so that counts only where there is no other identity.
    let same = |card: &Card| {
        card.id.map_or(card.cuda.is_none() && card.pci_address == device.pci_address, |id| {
            id == device.id
        })
    };
    let kind = if device.integrated { GpuKind::Integrated } else { GpuKind::Discrete };
    let index = cards.iter().position(same).unwrap_or_else(|| {
        cards.push(Card::new(String::new(), Vendor::Nvidia, kind, device.pci_address.clone()));
        cards.len() - 1
    });

    let facts = &mut cards[index].facts;
    facts.name = device.name.clone();
    facts.kind = kind;
    facts.cuda = Ok(());
    facts.free_memory = free_memory.or(facts.free_memory);
    cards[index].cuda = Some(device);
}

#[cfg(test)]
mod tests {
    use super::*;
    use framestay_core::plan::Sharing;

    /// A card as the graphics API finds it.
    fn card(vendor: Vendor, id: CardId) -> Card {
        let mut card = Card::new("a GPU".into(), vendor, GpuKind::Discrete, "0000:01:00.0".into());
        card.facts.kernels = Ok(Sharing::Nothing);
        card.id = Some(id);
        card
    }

    #[test]
    fn like_cards_with_one_pci_address_are_paired_by_their_luids() {
        let [first, second] = [[1; 8], [2; 8]].map(CardId::Luid);
        let mut cards = vec![card(Vendor::Nvidia, first), card(Vendor::Nvidia, second)];
        add_cuda(&mut cards, cuda::Device::described(0, second), None);
        add_cuda(&mut cards, cuda::Device::described(1, first), None);

        let ordinals: Vec<_> = cards.iter().map(Card::cuda_ordinal).collect();
        assert_eq!(ordinals, [Some(1), Some(0)]);
    }

    #[test]
    fn only_the_nvidia_cards_that_cuda_lists_stay_usable_when_it_is_confined() {
        let ids = [[1; 16], [2; 16], [3; 16]].map(CardId::Uuid);
        let all = vec![
            card(Vendor::Nvidia, ids[0]),
            card(Vendor::Nvidia, ids[1]),
            card(Vendor::Intel, ids[2]),
        ];
        let usable = |cards: &[Card]| -> Vec<bool> {
            cards.iter().map(|card| card.facts.kernels.is_ok()).collect()
        };

        let mut second = all.clone();
        add_cuda(&mut second, cuda::Device::described(0, ids[1]), None);
        confine(&mut second, "1");
        assert_eq!(usable(&second), [false, true, true]);

        let mut none = all;
        confine(&mut none, "");
        assert_eq!(usable(&none), [false, false, true]);
        for refusal in [none[0].open().err(), none[0].address_for(HardwareApi::Vulkan).err()] {
            assert!(refusal.unwrap().to_string().contains("CUDA_VISIBLE_DEVICES=\"\""));
        }
    }
}

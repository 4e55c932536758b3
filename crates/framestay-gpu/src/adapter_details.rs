//! What the APIs beneath wgpu say of a card.

use framestay_core::plan::Sharing;
use framestay_core::settings::Bridge;

/// What CUDA and the graphics API both know a card by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CardId {
    /// Vulkan's identifier.
    Uuid([u8; 16]),
    /// Direct3D's identifier.
    Luid([u8; 8]),
}

/// What only the API beneath wgpu can say of an adapter.
pub(crate) struct AdapterDetails {
    pub id: Option<CardId>,
    pub free_memory: Option<u64>,
    pub sharing: Sharing,
    pub surface_bridges: Vec<Bridge>,
    /// The adapter's place in DXGI's list, by which FFmpeg opens it on Windows.
    pub dxgi_index: Option<usize>,
}

impl Default for AdapterDetails {
    fn default() -> Self {
        Self {
            id: None,
            free_memory: None,
            sharing: Sharing::Nothing,
            surface_bridges: Vec::new(),
            dxgi_index: None,
        }
    }
}

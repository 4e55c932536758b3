//! A GPU, with the kernels that have been compiled for it.

use crate::runtime::{Error, Result, Shared, queue_priority};
use framestay_core::sync::Mutex;
use framestay_gpu::{Card, Gpu};
use framestay_picture::gpu::Kernels;
use std::any::Any;
use std::sync::{Arc, OnceLock};

/// Clones are the same device and the same kernels.
#[derive(Clone)]
pub struct OpenGpu {
    /// The GPU's place among the machine's.
    pub index: usize,
    pub gpu: Gpu,
    /// The kernels that process pictures.
    pub kernels: Kernels,
    /// A `OnceLock` for each other type of kernels that has been asked for.
    others: Shared<Vec<Arc<dyn Any + Send + Sync>>>,
}

impl OpenGpu {
    /// The process's device on the card at `index`, whose kernels are compiled once for all lanes and jobs.
    pub fn shared(index: usize, card: &Card) -> Result<Self> {
        static OPEN: Mutex<Vec<OpenGpu>> = Mutex::new(Vec::new());

        let gpu = card.shared_at(queue_priority()).map_err(Error::failed)?;
        let mut open = OPEN.lock();
        if let Some(known) = open.iter().find(|known| known.gpu.is(&gpu)) {
            return Ok(Self { index, ..known.clone() });
        }
        open.retain(|lost| lost.index != index);
        Self::new(index, gpu).inspect(|new| open.push(new.clone()))
    }

    pub fn new(index: usize, gpu: Gpu) -> Result<Self> {
        tracing::debug!("GPU {index} is open");
        let kernels = Kernels::new(gpu.device()).map_err(Error::failed)?;
        gpu.check().map_err(Error::failed)?;
        tracing::debug!("the kernels are compiled");
        Ok(Self { index, gpu, kernels, others: Shared::default() })
    }

    /// Lets `with` use the device's kernels of type `K`, which `compile` makes when they are first asked for.
    pub fn with_kernels<K: Send + Sync + 'static, T>(
        &self,
        compile: impl FnOnce(&Gpu) -> K,
        with: impl FnOnce(&K) -> T,
    ) -> T {
        let mut others = self.others.lock();
        let known = others.iter().find_map(|other| Arc::clone(other).downcast().ok());
        let kernels: Arc<OnceLock<K>> = known.unwrap_or_else(|| {
            let new = Arc::<OnceLock<K>>::default();
            others.push(new.clone());
            new
        });
        drop(others);
        with(kernels.get_or_init(|| compile(&self.gpu)))
    }
}

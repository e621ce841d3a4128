//! Choosing and opening a device, and its settings.

use crate::{Call, Inventory, log};
use anyblas_core::primitives::Primitives;
use anyblas_core::{Backend, DeviceName, Precision, Result, settings};
use anyblas_cpu::Cpu;
use std::fmt;

use std::sync::Arc;
use std::time::Duration;

#[derive(Clone)]
pub(crate) enum Engine {
    Cpu(Cpu),
    #[cfg(feature = "gpu")]
    Gpu(anyblas_gpu::Accelerator),
}

/// Evaluates an expression with the device's back end as its own type, so that the CPU's entry points inline.
/// Only the CPU's calls are short enough to notice a jump, so the others are laid out of its way.
macro_rules! with_backend {
    ($device:expr, $backend:ident => $body:expr) => {
        match &$device.engine {
            #[cfg(feature = "gpu")]
            $crate::device::Engine::Cpu(_) if let Some($backend) = $device.router.as_deref() => {
                std::hint::cold_path();
                $body
            }
            $crate::device::Engine::Cpu($backend) => $body,
            #[cfg(feature = "gpu")]
            $crate::device::Engine::Gpu($backend) => {
                std::hint::cold_path();
                $body
            }
        }
    };
}
pub(crate) use with_backend;

type Observer = Arc<dyn Fn(&Call) + Send + Sync>;

/// A CPU or a GPU, with its settings. Clones are cheap, and any number of threads may use one at once.
///
/// Work on a GPU is asynchronous and ordered. Only calls that return data to the host wait for it.
#[derive(Clone)]
pub struct Device {
    pub(crate) engine: Engine,
    /// See [`Self::plain_cpu`]. A tiny call has no time to work it out from the other fields.
    pub(crate) plain_cpu: Option<Cpu>,
    name: DeviceName,
    precision: Precision,
    pub(crate) observer: Option<Observer>,
    /// What stands in for a CPU that offloads.
    #[cfg(feature = "gpu")]
    pub(crate) router: Option<Arc<crate::offload::Router>>,
}

impl Device {
    /// The device that `ANYBLAS_DEVICE` names, else the best real GPU, else the CPU.
    pub fn best() -> Result<Self> {
        let named = settings::from_environment("ANYBLAS_DEVICE", Self::open)?;
        named.map_or_else(|| Self::named(Inventory::best()), Ok)
    }

    /// The device written `cpu`, `cuda[:N]`, `hip[:N]` or `vulkan[:N]`. One that cannot be used is an error.
    pub fn open(name: &str) -> Result<Self> {
        Self::named(name.parse()?)
    }

    /// Like [`Self::open`], for a name that is already parsed.
    pub fn named(name: DeviceName) -> Result<Self> {
        match name.backend {
            Backend::Cpu => Self::cpu(),
            #[cfg(feature = "gpu")]
            _ => Self::new(Engine::Gpu(anyblas_gpu::Accelerator::open(name)?), name),
            #[cfg(not(feature = "gpu"))]
            backend => Err(crate::inventory::built_without(backend)),
        }
    }

    /// The CPU, with the threads and the instruction set that the environment allows.
    pub fn cpu() -> Result<Self> {
        Self::from_cpu(Cpu::from_environment()?)
    }

    /// The CPU, with chosen threads and instruction set. Unlike `Device::from`, it heeds the other settings.
    pub fn from_cpu(cpu: Cpu) -> Result<Self> {
        Self::new(Engine::Cpu(cpu), DeviceName::CPU)
    }

    fn new(engine: Engine, name: DeviceName) -> Result<Self> {
        let precision = settings::from_environment("ANYBLAS_PRECISION", str::parse)?.unwrap_or_default();
        let device = Self { precision, ..Self::bare(engine, name) };
        let logs = settings::is_on("ANYBLAS_LOG")?;
        Ok(if logs { device.with_observer(|call| log::warn(call)) } else { device })
    }

    #[inline(always)]
    fn bare(engine: Engine, name: DeviceName) -> Self {
        Self {
            plain_cpu: match engine {
                Engine::Cpu(cpu) => Some(cpu),
                #[cfg(feature = "gpu")]
                Engine::Gpu(_) => None,
            },
            engine,
            name,
            precision: Precision::default(),
            observer: None,
            #[cfg(feature = "gpu")]
            router: None,
        }
    }

    /// The same device, with another precision for f32 and c32 products.
    #[must_use]
    pub fn with_precision(self, precision: Precision) -> Self {
        Self {
            precision,
            #[cfg(feature = "gpu")]
            router: self.router.map(|router| router.with_precision(precision).into()),
            ..self
        }
    }

    /// The same device, calling `observer` after each operation that had work to do, in place of `ANYBLAS_LOG`.
    #[must_use]
    pub fn with_observer(self, observer: impl Fn(&Call) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Arc::new(observer)), plain_cpu: None, ..self }
    }

    /// The device's name.
    #[inline]
    pub fn name(&self) -> DeviceName {
        self.name
    }

    /// The CPU that does all of this device's work, unless it is a GPU, offloads to one, or has an observer.
    #[inline(always)]
    pub fn plain_cpu(&self) -> Option<Cpu> {
        self.plain_cpu
    }

    /// The back end, for calls that are too long to gain from inlining it.
    #[inline(never)]
    pub(crate) fn backend(&self) -> &dyn Primitives {
        with_backend!(self, backend => backend)
    }

    /// How f32 and c32 products may use matrix cores.
    #[inline]
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// Waits for all earlier work, and returns any error that it met.
    pub fn synchronize(&self) -> Result {
        match &self.engine {
            Engine::Cpu(_) => Ok(()),
            #[cfg(feature = "gpu")]
            Engine::Gpu(device) => device.gpu().synchronize(),
        }
    }

    /// How long the device takes over the work that `work` gives it, by the device's own clock. Waits for that work.
    pub fn time(&self, work: impl FnOnce() -> Result) -> Result<Duration> {
        let start = self.record()?;
        work()?;
        self.record()?.since(&start)
    }
}

/// The CPU, whatever the environment says.
impl Default for Device {
    fn default() -> Self {
        Cpu::default().into()
    }
}

/// This CPU, whatever the environment says.
impl From<Cpu> for Device {
    #[inline(always)]
    fn from(cpu: Cpu) -> Self {
        Self::bare(Engine::Cpu(cpu), DeviceName::CPU)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Device({}, {} precision)", self.name, self.precision)
    }
}

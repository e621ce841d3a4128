//! What all the streams of a device share: its driver, its kernels, and failures that are yet to be reported.

use super::{Properties, lock};
use crate::compile::compile_for_driver;
use crate::driver::{Driver, Loaded};
use crate::{Kernel, exit, fork};
use anyblas_core::{Address, Error, Result};
use rustc_hash::FxHashMap;
use std::any::{Any, TypeId};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};

/// A kernel that one thread compiles while the others that want it wait.
type Slot = Arc<OnceLock<Result<Loaded>>>;

/// An open device. It stays open until the process ends.
pub(super) struct Device {
    pub properties: &'static Properties,
    driver: Box<dyn Driver>,
    /// For each type `K` of kernel, a `FxHashMap<K, Slot>`.
    kernels: RwLock<FxHashMap<TypeId, Box<dyn Any + Send + Sync>>>,
    /// A failure that was seen where it could not be returned. The next wait returns it.
    unreported: Mutex<Option<Error>>,
    /// Small places in host memory for kernels to write to, which no call is using.
    pub idle_trays: Mutex<Vec<(Address, &'static mut [u8])>>,
}

impl Device {
    pub fn new(properties: &'static Properties, driver: Box<dyn Driver>) -> Self {
        Self {
            properties,
            driver,
            kernels: RwLock::default(),
            unreported: Mutex::default(),
            idle_trays: Mutex::default(),
        }
    }

    /// Comes before any lock is taken.
    #[inline]
    pub fn check_process(&self) -> Result {
        self.named(fork::check(self.properties.name.backend))
    }

    /// Locks something of this device's.
    pub fn lock<'a, T>(&self, mutex: &'a Mutex<T>) -> Result<MutexGuard<'a, T>> {
        self.check_process().map(|()| lock(mutex))
    }

    /// The only way to the driver.
    fn drive<T>(&self, call: impl FnOnce(&dyn Driver) -> Result<T>) -> Result<T> {
        fork::check(self.properties.name.backend)?;
        exit::driving(self.properties.software, || call(&*self.driver))
    }

    fn named<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| error.kind().error(format_args!("{}: {error}", self.properties.name)))
    }

    pub fn call<T>(&self, call: impl FnOnce(&dyn Driver) -> Result<T>) -> Result<T> {
        self.named(self.drive(call))
    }

    /// Makes a call whose failure cannot be returned now.
    pub fn release(&self, call: impl FnOnce(&dyn Driver) -> Result) {
        if let Err(error) = self.drive(call)
            && !exit::is_exiting()
            && let Ok(mut unreported) = self.lock(&self.unreported)
        {
            unreported.get_or_insert(error);
        }
    }

    /// Makes a call that waits, and so reports any earlier failure.
    pub fn wait<T>(&self, call: impl FnOnce(&dyn Driver) -> Result<T>) -> Result<T> {
        let outcome = self.drive(call);
        self.named(self.lock(&self.unreported)?.take().map_or(outcome, Err))
    }

    pub fn kernel<K: Kernel>(&self, kernel: &K) -> Result<Loaded> {
        self.check_process()?;
        let kernels = self.kernels.read().unwrap_or_else(PoisonError::into_inner);
        let slots = kernels.get(&TypeId::of::<K>()).and_then(|slots| slots.downcast_ref::<FxHashMap<K, Slot>>());
        if let Some(Ok(loaded)) = slots.and_then(|slots| slots.get(kernel)?.get()) {
            return Ok(*loaded);
        }
        drop(kernels);
        fork::preparing(self.properties.name.backend, || self.load(kernel))
    }

    #[cold]
    fn load<K: Kernel>(&self, kernel: &K) -> Result<Loaded> {
        let Properties { target, driver, .. } = self.properties;
        let slot = self.with_slots(|slots| slots.entry(kernel.clone()).or_default().clone());
        let loaded = slot.get_or_init(|| {
            let binary = compile_for_driver(kernel, target, driver)?;
            self.call(|driver| driver.load(&binary))
        });
        // A lack of memory may pass, so a failure is not remembered.
        loaded.clone().inspect_err(|_| _ = self.with_slots::<K, _>(|slots| slots.remove(kernel)))
    }

    fn with_slots<K: Kernel, T>(&self, change: impl FnOnce(&mut FxHashMap<K, Slot>) -> T) -> T {
        let mut kernels = self.kernels.write().unwrap_or_else(PoisonError::into_inner);
        let slots = kernels.entry(TypeId::of::<K>()).or_insert_with(|| Box::new(FxHashMap::<K, Slot>::default()));
        change(slots.downcast_mut().expect("the table is filed under its own type"))
    }
}

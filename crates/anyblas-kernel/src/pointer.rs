//! Raw addresses in a device's memory, for kernels on every back end.
#![allow(missing_docs, reason = "CubeCL's macros generate public items without documentation")]

mod operations;

pub(crate) use operations::{GLOBAL_MEMORY, array_at};

use crate::compile::SPIRV_VECTOR_LANES;
use crate::{Architecture, Argument, Expand, Packed, Parameters, Target};
use cubecl::frontend::slice::from_raw_parts;
use cubecl::intrinsic;
use cubecl::prelude::*;
use operations::{AcquireOp, FenceOp, ReleaseOp};
use std::fmt::{self, Debug};
use std::marker::PhantomData;

/// The address of a `T` in a device's memory. It must be a multiple of the size of `T`, vectors included.
///
/// Pointers may overlap, so the compiler never moves a load past a store: issue loads first to have them in flight
/// together.
#[derive(Clone, Copy, CubeType)]
#[expand(derive(Clone, Copy))]
pub struct Pointer<T: CubePrimitive> {
    address: u64,
    #[cube(comptime)]
    element: PhantomData<T>,
}

#[cube]
impl<T: CubePrimitive> Pointer<T> {
    /// A pointer to a byte address. The host may call this too.
    pub fn new(address: u64) -> Pointer<T> {
        Pointer::<T> { address: value_of(&address), element: PhantomData }
    }

    /// The byte address.
    pub fn address(&self) -> u64 {
        value_of(&self.address)
    }

    /// The same address, with another type.
    pub fn cast<U: CubePrimitive>(&self) -> Pointer<U> {
        Pointer::<U>::new(self.address)
    }

    /// The pointer that is `elements` further on.
    pub fn offset(&self, elements: i64) -> Pointer<T> {
        let size = T::size().comptime();
        Pointer::<T>::new(self.address + u64::cast_from(elements * comptime!(size as i64)))
    }

    /// Reads the element. A vector of up to 16 bytes takes one instruction.
    pub fn load(&self) -> T {
        if moves_as_words::<T>() {
            T::reinterpret(self.cast::<Words>().load())
        } else {
            let pointer = self.unspeculated();
            pointer.slice(1usize)[0]
        }
    }

    /// The same pointer, with an address that seems to differ between lanes where that keeps a driver from loading it in
    /// a branch that is not taken. A valid address has its top bit clear there.
    fn unspeculated(&self) -> Pointer<T> {
        let mut address = self.address;
        if comptime!(crate::Target::current().speculates_loads) {
            address += u64::cast_from(UNIT_POS) * (address >> 63);
        }
        Pointer::<T>::new(address)
    }

    /// Writes the element. A vector of up to 16 bytes takes one instruction.
    pub fn store(&self, value: T) {
        if moves_as_words::<T>() {
            self.cast::<Words>().store(Words::reinterpret(value));
        } else {
            self.slice_mut(1usize)[0] = value;
        }
    }

    /// The `len` elements that start here.
    #[allow(unused_variables, reason = "used when the kernel is compiled")]
    pub fn slice(&self, len: usize) -> &[T] {
        intrinsic!(|scope| scope.create_kernel_ref(slice_at::<T>(scope, self.address, len)))
    }

    /// The `len` elements that start here, for writing.
    #[allow(unused_variables, clippy::mut_from_ref, reason = "a pointer does not own its elements")]
    pub fn slice_mut(&self, len: usize) -> &mut [T] {
        intrinsic!(|scope| scope.create_kernel_ref(slice_at::<T>(scope, self.address, len)))
    }
}

/// CubeCL passes a mutable variable as itself, so a copy that is not read at once would follow its later changes.
#[cube]
fn value_of(variable: &u64) -> u64 {
    *variable
}

type Words = Vector<u32, Const<4>>;

/// Vulkan would split a vector of many small lanes into several accesses.
#[cube]
fn moves_as_words<T: CubePrimitive>() -> comptime_type!(bool) {
    let (size, lanes) = (T::size().comptime(), T::vector_size().comptime());
    comptime!(size == 16 && lanes > SPIRV_VECTOR_LANES && Target::current().architecture == Architecture::Vulkan)
}

#[cube]
impl Pointer<u32> {
    /// Adds `value` and returns the old one. It orders no other access.
    pub fn atomic_add(&self, value: u32) -> u32 {
        let atomic = self.cast::<Atomic<u32>>();
        atomic.slice(1usize)[0].fetch_add(value)
    }

    /// Sets `bits` and returns the old value. It orders no other access.
    pub fn atomic_or(&self, bits: u32) -> u32 {
        let atomic = self.cast::<Atomic<u32>>();
        atomic.slice(1usize)[0].fetch_or(bits)
    }

    /// Writes `value` and returns the old one. It orders no other access.
    pub fn atomic_exchange(&self, value: u32) -> u32 {
        let atomic = self.cast::<Atomic<u32>>();
        atomic.slice(1usize)[0].exchange(value)
    }

    /// Reads a flag. This thread then sees all that came before the [release](Pointer::store_release) that wrote it.
    pub fn load_acquire(&self) -> u32 {
        acquire(&self.slice(1usize)[0])
    }

    /// Writes a flag, after all of this thread's earlier accesses.
    pub fn store_release(&self, value: u32) {
        release(&self.slice(1usize)[0], value);
    }
}

#[cube]
#[allow(unused_variables, reason = "used when the kernel is compiled")]
fn acquire(flag: &u32) -> u32 {
    intrinsic!(|scope| {
        let flag = flag.value(scope);
        scope.register_with_result(&AcquireOp::new(scope.ctx_mut(), u32::__expand_as_type(scope), flag)).into()
    })
}

#[cube]
#[allow(unused_variables, reason = "used when the kernel is compiled")]
fn release(flag: &u32, value: u32) {
    intrinsic!(|scope| {
        let (flag, value) = (flag.value(scope), value.read_value(scope));
        scope.register(&ReleaseOp::new(scope.ctx_mut(), flag, value));
    })
}

/// Orders this thread's earlier accesses to global memory before its later ones, as seen by the whole device.
#[cube]
pub fn device_fence() {
    intrinsic!(|scope| scope.register(&FenceOp::new(scope.ctx_mut())))
}

pub(crate) fn slice_at<T: CubePrimitive>(
    scope: &Scope,
    address: NativeExpand<u64>,
    len: NativeExpand<usize>,
) -> NativeExpand<[T]> {
    let array = operations::array_at(scope, T::__expand_as_type(scope), address.read_value(scope));
    from_raw_parts::<T>(scope, array, 0usize.into(), len)
}

impl<T: CubePrimitive> Debug for Pointer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:#x}", self.address)
    }
}

impl<T: CubePrimitive> Argument for Pointer<T> {
    fn declare(parameters: &mut Parameters<'_>) -> Expand<Self> {
        Self::__expand_new(parameters.scope, u64::declare(parameters))
    }

    #[inline]
    fn push<'a>(&'a self, packed: &mut Packed<'a>) {
        self.address.push(packed);
    }
}

impl<T: CubePrimitive> Assign for PointerExpand<T> {
    fn __expand_assign_method(&mut self, scope: &Scope, value: Self) {
        self.address.__expand_assign_method(scope, value.address);
    }
}

impl<T: CubePrimitive> RuntimeAssign for PointerExpand<T> {
    fn init_mut(&self, scope: &Scope) -> Self {
        Self { address: self.address.init_mut(scope), element: PhantomData }
    }
}

impl<T: CubePrimitive> DerefExpand for PointerExpand<T> {
    type Target = Self;

    fn __expand_deref_method(&self, scope: &Scope) -> Self {
        Self { address: self.address.__expand_deref_method(scope), element: PhantomData }
    }
}

//! A kernel's run-time arguments, declared once for the host that passes them and the kernel that receives them.
//!
//! Numbers travel in 64-bit words, in order of declaration, so no back end's layout rules matter. One of 32 bits shares the
//! word of the one before it if that has room, since every line of arguments that a kernel touches delays it.

use crate::Pointer;
use crate::pointer::{GLOBAL_MEMORY, slice_at};
use arrayvec::ArrayVec;
use cubecl::intrinsic;
use cubecl::ir::dialect::general::ReadScalarOp;
use cubecl::ir::metadata::{Info, SizedInfoField};
use cubecl::prelude::*;

/// Words in a kernel's arguments: half of the 4 KiB that CUDA and HIP allow, which leaves room for the tensor maps.
pub(crate) const MAX_WORDS: usize = 256;
/// Tensor maps in a kernel's arguments.
pub(crate) const MAX_MAPS: usize = 8;

/// What a kernel receives for an argument of type `A` while it is being compiled.
pub type Expand<A> = <A as CubeType>::ExpandType;

/// A value that the host can pass to a kernel: a number, a [`Pointer`], a [`Span`], a
/// [`TensorMap`](crate::TensorMap), a tuple of arguments, or a struct declared with [`arguments!`](crate::arguments).
pub trait Argument: CubeType {
    /// Adds this type to a kernel's parameters.
    #[doc(hidden)]
    fn declare(parameters: &mut Parameters<'_>) -> Expand<Self>;

    /// Adds this value to a launch, as `declare` laid it out.
    #[doc(hidden)]
    fn push<'a>(&'a self, packed: &mut Packed<'a>);
}

/// The parameters of the kernel being compiled.
#[doc(hidden)]
pub struct Parameters<'a> {
    pub(crate) scope: &'a Scope,
    pub(crate) words: usize,
    pub(crate) maps: usize,
    /// Where the words are, if they are a record in memory and not the kernel's own.
    record: Option<NativeExpand<u64>>,
    /// The word whose upper half is free.
    half_full: Option<NativeExpand<u64>>,
}

impl<'a> Parameters<'a> {
    /// Starts with the null pointer that stands for [all global memory](GLOBAL_MEMORY).
    pub(crate) fn new(scope: &'a Scope) -> Self {
        scope.global(GLOBAL_MEMORY, None, u32::__expand_as_type(scope));
        Self { scope, words: 0, maps: 0, record: None, half_full: None }
    }

    fn word(&mut self) -> NativeExpand<u64> {
        if let Some(record) = self.record {
            self.words += 1;
            return word_of::expand(self.scope, record, self.words as i64 - 1);
        }
        let read = ReadScalarOp::new(self.scope.ctx_mut(), u64::__expand_as_type(self.scope), self.words);
        self.words += 1;
        self.scope.register_with_result(&read).into()
    }

    /// A word whose lower half is the next 32 bits.
    fn half_word(&mut self) -> NativeExpand<u64> {
        if let Some(word) = self.half_full.take() {
            return upper_half::expand(self.scope, word);
        }
        let word = self.word();
        *self.half_full.insert(word)
    }

    /// The words as CubeCL's last parameter. It is never empty, so every kernel is launched alike.
    pub(crate) fn info(&self) -> Info {
        assert!(
            self.words <= MAX_WORDS,
            "its arguments fill {} words of 64 bits, and the limit is {MAX_WORDS}",
            self.words
        );
        assert!(self.maps <= MAX_MAPS, "its arguments hold {} tensor maps, and the limit is {MAX_MAPS}", self.maps);
        let words = SizedInfoField { ty: u64::elem_type_native(), count: self.words.max(1), offset: 0 };
        Info { scalars: vec![words], ..Info::default() }
    }
}

/// The arguments of one launch.
#[doc(hidden)]
pub struct Packed<'a> {
    words: ArrayVec<u64, MAX_WORDS>,
    /// The word whose upper half is free.
    half_full: Option<usize>,
    pub(crate) maps: ArrayVec<&'a crate::TensorMap, MAX_MAPS>,
}

impl Packed<'_> {
    #[inline]
    pub(crate) fn new() -> Self {
        Self { words: ArrayVec::new(), half_full: None, maps: ArrayVec::new() }
    }

    #[inline(always)]
    fn push_word(&mut self, bits: u64) {
        self.words.push(bits);
    }

    #[inline(always)]
    fn push_half_word(&mut self, bits: u32) {
        if let Some(index) = self.half_full.take() {
            self.words[index] |= u64::from(bits) << 32;
        } else {
            self.half_full = Some(self.words.len());
            self.push_word(bits.into());
        }
    }

    #[inline]
    pub(crate) fn words(&self) -> &[u64] {
        if self.words.is_empty() { &[0] } else { &self.words }
    }
}

pub use record::load_record;

#[allow(missing_docs, reason = "`#[cube]` adds an undocumented module beside the function")]
mod record {
    use super::*;

    /// In a kernel, an argument whose bytes were copied from the host to an address that is a multiple of 8. With no
    /// padding it lies there as it would in a launch's words. Only the fields that are used are loaded.
    #[cube]
    #[allow(unused_variables, reason = "used when the kernel is compiled")]
    pub fn load_record<A: Argument + bytemuck::NoUninit>(address: u64) -> A {
        intrinsic!(|scope| A::declare(&mut Parameters {
            scope,
            words: 0,
            maps: 0,
            record: Some(address),
            half_full: None
        }))
    }
}

#[cube]
fn word_of(record: u64, #[comptime] index: i64) -> u64 {
    Pointer::<u64>::new(record).offset(index).load()
}

#[cube]
fn upper_half(word: u64) -> u64 {
    word >> 32
}

#[cube]
fn from_word<Bits: Int, T: Numeric>(word: u64) -> T {
    T::reinterpret(Bits::cast_from(word))
}

macro_rules! number_arguments {
    ($bits:ty, $declare:ident, $push:ident: $($type:ty),+) => {$(
        impl Argument for $type {
            fn declare(parameters: &mut Parameters<'_>) -> Expand<Self> {
                from_word::expand::<$bits, Self>(parameters.scope, parameters.$declare())
            }

            #[inline(always)]
            fn push(&self, packed: &mut Packed<'_>) {
                packed.$push(bytemuck::cast(*self));
            }
        }
    )+};
}
number_arguments!(u32, half_word, push_half_word: u32, i32, f32);
number_arguments!(u64, word, push_word: u64, i64, f64);

macro_rules! tuple_arguments {
    ($(($($type:ident $index:tt),+))+) => {$(
        impl<$($type: Argument),+> Argument for ($($type,)+) {
            fn declare(parameters: &mut Parameters<'_>) -> Expand<Self> {
                ($($type::declare(parameters),)+)
            }

            #[inline(always)]
            fn push<'a>(&'a self, packed: &mut Packed<'a>) {
                $(self.$index.push(packed);)+
            }
        }
    )+};
}
tuple_arguments! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}

/// Consecutive elements in a device's memory. A kernel receives them as a slice, for a `&[T]` or `&mut [T]` parameter.
///
/// Spans may overlap. Indices are not checked.
#[derive(Clone, Copy, Debug)]
pub struct Span<T: CubePrimitive> {
    first: Pointer<T>,
    len: u32,
}

impl<T: CubePrimitive> Span<T> {
    /// The `len` elements that start at `address`.
    pub fn new(address: u64, len: u32) -> Self {
        Self { first: Pointer::new(address), len }
    }
}

impl<T: CubePrimitive> CubeType for Span<T> {
    type ExpandType = NativeExpand<[T]>;
}

impl<T: CubePrimitive> Argument for Span<T> {
    fn declare(parameters: &mut Parameters<'_>) -> Expand<Self> {
        let (address, len) = <(u64, u32)>::declare(parameters);
        slice_at(parameters.scope, address, usize::__expand_cast_from(parameters.scope, len))
    }

    fn push<'a>(&'a self, packed: &mut Packed<'a>) {
        self.first.push(packed);
        self.len.push(packed);
    }
}

/// Declares structs that the host fills in and passes to a kernel, and that `#[cube]` functions take by value.
///
/// ```
/// use anyblas_kernel::prelude::*;
///
/// arguments! {
///     /// Evenly spaced numbers.
///     pub struct Strided {
///         pub first: Pointer<f32>,
///         pub stride: i64,
///     }
///
///     pub struct Axpy {
///         pub alpha: f32,
///         pub x: Strided,
///         pub y: Strided,
///     }
/// }
/// # fn main() {}
/// ```
#[macro_export]
macro_rules! arguments {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $type:ty),+ $(,)?
        }
    )+) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, $crate::cubecl::CubeType)]
        #[expand(derive(Clone, Copy))]
        $visibility struct $name {
            $($(#[$field_attribute])* $field_visibility $field: $type),+
        }

        impl $crate::Argument for $name {
            fn declare(parameters: &mut $crate::Parameters<'_>) -> $crate::Expand<Self> {
                type Expanded = $crate::Expand<$name>;
                Expanded { $($field: <$type as $crate::Argument>::declare(parameters)),+ }
            }

            #[inline(always)]
            fn push<'a>(&'a self, packed: &mut $crate::Packed<'a>) {
                $($crate::Argument::push(&self.$field, packed);)+
            }
        }
    )+};
}

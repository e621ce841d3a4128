//! Access to runs of elements in a slice whose items may be wider than an element.

use super::registers::{Field, Packing};
use crate::compile::SPIRV_VECTOR_LANES;
use crate::emit::{self, Word};
use crate::{Architecture, Element, ElementType, Order, Target};
use cubecl::ir::AddressSpace;
use cubecl::ir::interfaces::{TypeExt, TypedExt};
use cubecl::ir::prelude::{TypeHandle, Typed, Value};
use cubecl::prelude::*;
use std::any::{TypeId, type_name};

/// The widest load and store on any target.
pub const WIDEST_ACCESS: u32 = 16;

/// An element of a matrix in memory.
#[derive(Clone, Copy)]
pub struct Cursor {
    array: Value,
    item: TypeHandle,
    /// The element is in item `index + step`, where `step` is the latest move.
    index: NativeExpand<usize>,
    step: Word,
    /// Which of the item's elements it is.
    within: Word,
    /// Items from one line to the next.
    pub(super) stride: Word,
    pub(super) order: Order,
    kind: ElementType,
}

impl Cursor {
    /// The first element of a slice.
    pub(super) fn of<E: Element, T: CubePrimitive>(
        scope: &Scope,
        slice: &SliceExpand<T>,
        stride: Word,
        order: Order,
    ) -> Self {
        let (item, vulkan) = (T::__expand_as_type(scope), Target::current().architecture == Architecture::Vulkan);
        let is = |other| TypeId::of::<T::Scalar>() == other;
        let (len, longest) = (item.vector_size(scope.ctx()), if vulkan { SPIRV_VECTOR_LANES } else { usize::MAX });
        let holds_elements = is(TypeId::of::<E>()) || (is(TypeId::of::<u32>()) && E::TYPE.size() <= 4);
        if !holds_elements || !len.is_power_of_two() || len > longest {
            scope.push_error(format!(
                "a fragment of {} cannot use a slice of {}: an item must be that element or u32, alone or in a vector \
                 whose length is a power of two, and at most 4 on Vulkan",
                E::TYPE,
                type_name::<T>()
            ));
            let array =
                scope.create_local_mut(cubecl::ir::types::ArrayType::get(scope.ctx(), E::TYPE.ir(scope), 1), None);
            return Self::new(scope, (array, 0usize.into()), stride, order, E::TYPE);
        }
        Self::new(scope, (slice.__extract_list(scope), slice.__extract_offset(scope)), stride, order, E::TYPE)
    }

    /// The first element of item `index` of an array.
    pub fn new(
        scope: &Scope,
        (array, index): (Value, NativeExpand<usize>),
        stride: Word,
        order: Order,
        kind: ElementType,
    ) -> Self {
        let item = emit::index(scope, array, index).unwrap_ptr(scope.ctx());
        Self {
            array,
            item,
            index,
            step: 0u32.into(),
            within: 0u32.into(),
            stride: stride.read_value(scope).into(),
            order,
            kind,
        }
    }

    /// The element that is some rows and columns further on. The step must not carry from one item into the next,
    /// which holds from the start of an item, and from a lane's first element to any of its others.
    pub(super) fn at(self, scope: &Scope, by: [Word; 2]) -> Self {
        let [lines, along] = self.order.arrange(by);
        let (step, within) = advance::expand(scope, self.within, self.stride, lines, along, self.per_item(scope));
        Self { index: self.item_index(scope), step, within, ..self }
    }

    fn item_index(self, scope: &Scope) -> NativeExpand<usize> {
        self.index.__expand_add_method(scope, usize::__expand_cast_from(scope, self.step))
    }

    pub(super) fn item_bytes(self, scope: &Scope) -> u32 {
        self.item.size(scope.ctx()) as u32
    }

    pub(super) fn per_item(self, scope: &Scope) -> u32 {
        self.item_bytes(scope) / self.kind.size() as u32
    }

    /// The stride as CubeCL's cooperative loads take it, in an item's components.
    pub(super) fn component_stride(self, scope: &Scope) -> Value {
        self.stride.__expand_mul_method(scope, (self.item.vector_size(scope.ctx()) as u32).into()).read_value(scope)
    }

    pub(super) fn is_shared(self, scope: &Scope) -> bool {
        self.array.get_type(scope.ctx()).as_ptr(scope.ctx()).address_space == AddressSpace::Shared
    }

    pub(super) fn item_pointer(self, scope: &Scope) -> Value {
        match Target::current().architecture {
            Architecture::Vulkan => emit::index(scope, self.array, self.item_index(scope)),
            // A 32-bit sum could wrap, so only a step that is added to the pointer can become an immediate offset.
            _ => emit::part(scope, emit::index(scope, self.array, self.index), self.item, self.step),
        }
    }

    /// How many elements of an aligned run one access can take.
    pub(super) fn width(self, scope: &Scope, run: u32) -> u32 {
        let width = run.min(self.per_item(scope)).min(WIDEST_ACCESS / self.kind.size() as u32);
        width.min(self.part_type(scope, width).size(scope.ctx()) as u32 / self.kind.size() as u32)
    }

    /// The `count` elements from here along the line.
    pub(super) fn read(self, scope: &Scope, count: u32) -> Vec<Field> {
        let (packing, part) = (Packing(self.kind), emit::load(scope, self.pointer(scope, count)));
        let registers = if count < packing.per_register() as u32 {
            let per_part = (part.size(scope.ctx()) / self.kind.size()) as u32;
            let word = emit::to_word(scope, part);
            vec![lower::expand(scope, word, self.within, per_part, self.kind.size() as u32).read_value(scope)]
        } else {
            emit::split(scope, reinterpret_value(scope, part, self.run_type(scope, count)))
        };
        packing.unpack(&registers)[..count as usize].to_vec()
    }

    pub(super) fn write(self, scope: &Scope, fields: &[Field]) {
        let (packing, count) = (Packing(self.kind), fields.len() as u32);
        let (ty, registers) = (self.part_type(scope, count), packing.pack(scope, fields));
        if ty.size(scope.ctx()) > fields.len() * self.kind.size() {
            return scope
                .push_error(format!("Vulkan cannot store {} to part of a u32: use a slice of that type", self.kind));
        }
        let part = if fields.len() < packing.per_register() {
            emit::from_word(scope, registers[0].into(), ty)
        } else {
            reinterpret_value(scope, emit::join(scope, &registers), ty)
        };
        emit::store(scope, self.pointer(scope, count), part);
    }

    /// `count` elements as registers, or as the low end of one.
    fn run_type(self, scope: &Scope, count: u32) -> TypeHandle {
        let (packing, count) = (Packing(self.kind), count as usize);
        match count / packing.per_register() {
            0 => emit::unsigned(scope, count * self.kind.size()),
            registers => emit::vector_type(scope, packing.register_type(scope), registers),
        }
    }

    /// What is accessed to reach `count` elements. Vulkan can only take an item whole or by its components.
    fn part_type(self, scope: &Scope, count: u32) -> TypeHandle {
        match Target::current().architecture {
            _ if count == self.per_item(scope) => self.item,
            Architecture::Vulkan => self.item.scalar_ty(scope.ctx()),
            _ => self.run_type(scope, count),
        }
    }

    fn pointer(self, scope: &Scope, count: u32) -> Value {
        let (item, part) = (self.item_pointer(scope), self.part_type(scope, count));
        let per_part = (part.size(scope.ctx()) / self.kind.size()) as u32;
        if part == self.item {
            item
        } else {
            emit::part(scope, item, part, self.within.__expand_div_method(scope, per_part.into()))
        }
    }
}

#[cube]
fn advance(within: u32, stride: u32, lines: u32, along: u32, #[comptime] per_item: u32) -> (u32, u32) {
    (lines * stride + along / per_item, within + along % per_item)
}

/// Brings an element down to the low end of the part that it was read in.
#[cube]
fn lower(part: u32, within: u32, #[comptime] per_part: u32, #[comptime] size: u32) -> u32 {
    part >> (within % per_part * comptime!(8 * size))
}

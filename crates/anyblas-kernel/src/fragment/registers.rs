//! A lane's share of a fragment, as values of the IR. Narrow elements stay packed in words, as instructions take them.

use crate::ElementType;
use crate::element::convert;
use crate::emit::{self, Word};
use crate::matrix::Layout;
use cubecl::ir::prelude::{TypeHandle, Value};
use cubecl::prelude::*;

/// An element that has not been taken out of its register. One that only moves between whole registers costs nothing.
#[derive(Clone, Copy, PartialEq)]
pub struct Field {
    register: Value,
    position: u32,
}

/// How elements of one type share registers.
#[derive(Clone, Copy)]
pub struct Packing(pub ElementType);

impl Packing {
    pub fn per_register(self) -> usize {
        (4 / self.0.size()).max(1)
    }

    pub fn register_type(self, scope: &Scope) -> TypeHandle {
        if self.0.size() < 4 { emit::unsigned(scope, 4) } else { self.0.ir(scope) }
    }

    pub fn field(self, scope: &Scope, element: Value) -> Field {
        let register = if self.0.size() < 4 { emit::to_word(scope, element).read_value(scope) } else { element };
        Field { register, position: 0 }
    }

    pub fn element(self, scope: &Scope, field: Field) -> Value {
        if self.0.size() >= 4 {
            return field.register;
        }
        let shift = field.position * self.bits();
        emit::from_word(scope, Word::from(field.register).__expand_shr_method(scope, shift.into()), self.0.ir(scope))
    }

    pub fn unpack(self, registers: &[Value]) -> Vec<Field> {
        let positions = 0..self.per_register() as u32;
        registers
            .iter()
            .flat_map(|&register| positions.clone().map(move |position| Field { register, position }))
            .collect()
    }

    /// Registers that hold the fields in order. Any spare bits of the last one are unspecified.
    pub fn pack(self, scope: &Scope, fields: &[Field]) -> Vec<Value> {
        let pack_one = |fields: &[Field]| {
            let first = fields[0].register;
            let misplaced =
                fields.iter().zip(0..).filter(|&(&field, position)| field != Field { register: first, position });
            misplaced.fold(first, |register, (field, position)| {
                let (from, to) = (field.position * self.bits(), position * self.bits());
                insert::expand(scope, register.into(), field.register.into(), from, to, self.bits()).read_value(scope)
            })
        };
        fields.chunks(self.per_register()).map(pack_one).collect()
    }

    fn bits(self) -> u32 {
        8 * self.0.size() as u32
    }
}

#[cube]
fn insert(target: u32, source: u32, #[comptime] from: u32, #[comptime] to: u32, #[comptime] bits: u32) -> u32 {
    let mask = comptime!(((1u32 << bits) - 1) << to);
    (target & comptime!(!mask)) | ((source >> from << to) & mask)
}

/// A lane's own matrix.
#[derive(Clone)]
pub struct Share {
    pub layout: Layout,
    pub kind: ElementType,
    /// Slot by slot.
    pub fields: Vec<Field>,
}

impl Share {
    pub fn from_fn(
        scope: &Scope,
        layout: Layout,
        kind: ElementType,
        mut element: impl FnMut([u32; 2]) -> Value,
    ) -> Self {
        Self { layout, kind, fields: layout.locals().map(|local| Packing(kind).field(scope, element(local))).collect() }
    }

    pub fn get(&self, scope: &Scope, local: [u32; 2]) -> Value {
        Packing(self.kind).element(scope, self.fields[self.layout.slot(local)])
    }

    pub fn converted(&self, scope: &Scope, kind: ElementType) -> Self {
        Self::from_fn(scope, self.layout, kind, |local| convert(scope, self.get(scope, local), self.kind, kind))
    }

    /// The registers of one instruction's operand, which is tile `tile` of the fragment.
    pub fn operand(&self, scope: &Scope, layout: Layout, tile: [u32; 2]) -> Vec<Value> {
        let fields: Vec<_> = self.slots(layout, tile).into_iter().map(|slot| self.fields[slot]).collect();
        Packing(self.kind).pack(scope, &fields)
    }

    /// The inverse of [`operand`](Self::operand).
    pub fn set_operand(&mut self, layout: Layout, tile: [u32; 2], registers: &[Value]) {
        for (slot, field) in self.slots(layout, tile).into_iter().zip(Packing(self.kind).unpack(registers)) {
            self.fields[slot] = field;
        }
    }

    fn slots(&self, layout: Layout, tile: [u32; 2]) -> Vec<usize> {
        let slot = |local: [u32; 2]| self.layout.slot([0, 1].map(|i| tile[i] * layout.held()[i] + local[i]));
        layout.operand_order().into_iter().map(slot).collect()
    }
}

//! The variables that hold a fragment, and access to its elements.

use super::places::PlaceExpand;
use super::registers::{Packing, Share};
use super::wave::Wave;
use crate::emit::{self, Word};
use crate::matrix::{Instruction, Layout, Role, lane_offset};
use crate::{Combination, ElementType, Target};
use cubecl::ir::dialect::matrix::FillOp;
use cubecl::ir::prelude::{TypeHandle, Value};
use cubecl::ir::types::matrix::{MatrixIdent, MatrixLayout, MatrixScope, MatrixType};
use cubecl::prelude::*;

/// What fixes the arrangement of a fragment's elements on every target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    pub combination: Combination,
    pub role: Role,
    pub kind: ElementType,
}

#[derive(Clone, Copy)]
pub enum Arrangement {
    /// The variables are registers.
    Lanes(Layout),
    /// The variables are Vulkan's cooperative matrices of these rows and columns, row by row.
    Cooperative { ty: TypeHandle, tile: [u32; 2] },
}

/// A fragment whose element type is a run-time value.
#[derive(Clone)]
pub struct Storage {
    pub(super) identity: Identity,
    pub(super) instruction: Option<Instruction>,
    pub(super) wave: Wave,
    pub(super) arrangement: Arrangement,
    pub(super) variables: Vec<Value>,
    /// A variable that is set once these sums may hold subnormals that the instruction would flush.
    pub(super) delicate: Value,
}

impl Storage {
    pub fn zeros(scope: &Scope, combination: Combination, role: Role, kind: ElementType) -> Self {
        let target = Target::current();
        if let Some(fault) = combination.fault(&target) {
            scope.push_error(format!("{target} has no {combination} fragments: {fault}"));
        }
        let (instruction, wave) = (combination.instruction(&target), Wave::new(scope, combination));
        let sides = role.pick(combination.sides());
        let arrangement = match (instruction, instruction.and_then(|instruction| instruction.layout(role))) {
            (_, Some(layout)) => Arrangement::Lanes(layout.resized(sides)),
            // A driver has matrices only of the types that it multiplies.
            (Some(Instruction { tile, .. }), _) if kind == role.element(tile) => {
                Arrangement::Cooperative { ty: matrix_type(scope, tile, role), tile: role.pick(tile.sides()) }
            }
            _ => Arrangement::Lanes(Layout::software(combination, role, wave.size)),
        };
        let (ty, count) = match arrangement {
            Arrangement::Lanes(layout) => {
                (Packing(kind).register_type(scope), layout.locals().count().div_ceil(Packing(kind).per_register()))
            }
            Arrangement::Cooperative { ty, tile } => (ty, (sides[0] / tile[0] * (sides[1] / tile[1])) as usize),
        };
        let variables = (0..count).map(|_| scope.create_local_mut(ty, None)).collect();
        let delicate = NativeExpand::from(false).into_mut(scope).value(scope);
        let storage = Self {
            identity: Identity { combination, role, kind },
            instruction,
            wave,
            arrangement,
            variables,
            delicate,
        };
        storage.fill(scope, storage.zero(scope));
        storage
    }

    /// The rows and columns.
    pub(super) fn sides(&self) -> [u32; 2] {
        self.identity.role.pick(self.identity.combination.sides())
    }

    pub(super) fn zero(&self, scope: &Scope) -> Value {
        emit::from_word(scope, 0u32.into(), self.identity.kind.ir(scope))
    }

    pub(super) fn fill(&self, scope: &Scope, value: Value) {
        let kind = self.identity.kind;
        match self.arrangement {
            Arrangement::Lanes(_) => {
                let register =
                    Packing(kind).pack(scope, &vec![Packing(kind).field(scope, value); Packing(kind).per_register()]);
                self.variables.iter().for_each(|&variable| emit::store(scope, variable, register[0]));
            }
            Arrangement::Cooperative { .. } => {
                let value = reinterpret_value(scope, value, component_type(scope, kind));
                self.variables.iter().for_each(|&matrix| scope.register(&FillOp::new(scope.ctx_mut(), matrix, value)));
            }
        }
    }

    pub(super) fn read(&self, scope: &Scope, layout: Layout) -> Share {
        let (kind, registers) =
            (self.identity.kind, self.variables.iter().map(|&variable| emit::load(scope, variable)));
        Share { layout, kind, fields: Packing(kind).unpack(&registers.collect::<Vec<_>>()) }
    }

    pub(super) fn write(&self, scope: &Scope, share: &Share) {
        for (&variable, register) in self.variables.iter().zip(Packing(share.kind).pack(scope, &share.fields)) {
            emit::store(scope, variable, register);
        }
    }

    /// Each cooperative matrix with its first row and column.
    pub(super) fn tiles(&self, tile: [u32; 2]) -> impl Iterator<Item = (Value, [u32; 2])> {
        let across = self.sides()[1] / tile[1];
        self.variables.iter().zip(0..).map(move |(&matrix, i)| (matrix, [i / across * tile[0], i % across * tile[1]]))
    }

    pub(super) fn count(&self, scope: &Scope) -> Word {
        match self.arrangement {
            Arrangement::Lanes(layout) => (layout.locals().count() as u32).into(),
            Arrangement::Cooperative { .. } => {
                self.length(scope).__expand_mul_method(scope, (self.variables.len() as u32).into())
            }
        }
    }

    pub(super) fn length(&self, scope: &Scope) -> Word {
        emit::matrix_length(scope, emit::load(scope, self.variables[0]))
    }

    pub(super) fn get(&self, scope: &Scope, place: PlaceExpand) -> Value {
        let (packing, ty) = (Packing(self.identity.kind), self.identity.kind.ir(scope));
        match self.arrangement {
            _ if !self.owns(scope, place) => self.zero(scope),
            Arrangement::Lanes(_) => {
                let register = emit::load(scope, self.variables[place.slot / packing.per_register()]);
                packing.element(scope, packing.unpack(&[register])[place.slot % packing.per_register()])
            }
            Arrangement::Cooperative { ty: matrix_ty, .. } => {
                let (_, element) = self.copy_element(scope, matrix_ty, self.variables[place.slot], place.within);
                reinterpret_value(scope, emit::load(scope, element), ty)
            }
        }
    }

    pub(super) fn set(&self, scope: &Scope, place: PlaceExpand, value: Value) {
        let packing = Packing(self.identity.kind);
        match self.arrangement {
            _ if !self.owns(scope, place) => {}
            Arrangement::Lanes(_) => {
                let variable = self.variables[place.slot / packing.per_register()];
                let mut fields = packing.unpack(&[emit::load(scope, variable)]);
                fields[place.slot % packing.per_register()] = packing.field(scope, value);
                emit::store(scope, variable, packing.pack(scope, &fields)[0]);
            }
            Arrangement::Cooperative { ty, .. } => {
                let (copy, element) = self.copy_element(scope, ty, self.variables[place.slot], place.within);
                emit::store(scope, element, reinterpret_value(scope, value, component_type(scope, packing.0)));
                emit::store(scope, self.variables[place.slot], emit::load(scope, copy));
            }
        }
    }

    fn owns(&self, scope: &Scope, place: PlaceExpand) -> bool {
        if place.owner != self.identity {
            scope.push_error(format!("a place of {} was used in {}", place.owner, self.identity));
        }
        place.owner == self.identity
    }

    /// A copy of a cooperative matrix, and a pointer to an element of the copy. A driver may keep a matrix that is
    /// indexed at run time in memory, and this way that does not befall the one in the product's loop.
    fn copy_element(&self, scope: &Scope, ty: TypeHandle, matrix: Value, within: Word) -> (Value, Value) {
        let copy = scope.create_local_mut(ty, None);
        emit::store(scope, copy, emit::load(scope, matrix));
        (copy, emit::part(scope, copy, component_type(scope, self.identity.kind), within))
    }

    /// The row and column of this lane's first element.
    pub(super) fn lane_origin(&self, scope: &Scope, layout: Layout) -> [Word; 2] {
        layout.axes.map(|axis| lane_offset::expand(scope, self.wave.lane(scope), axis))
    }
}

impl std::fmt::Display for Identity {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "the {} {:?} of {}", self.kind, self.role, self.combination)
    }
}

/// The type that a cooperative matrix's elements have in SPIR-V.
pub fn component_type(scope: &Scope, kind: ElementType) -> TypeHandle {
    match kind {
        ElementType::Fp16 => half::f16::__expand_as_type(scope),
        ElementType::Bf16 => half::bf16::__expand_as_type(scope),
        ElementType::E4m3 => cubecl::e4m3::__expand_as_type(scope),
        ElementType::E5m2 => cubecl::e5m2::__expand_as_type(scope),
        _ => kind.ir(scope),
    }
}

fn matrix_type(scope: &Scope, tile: Combination, role: Role) -> TypeHandle {
    let ident = [MatrixIdent::A, MatrixIdent::B, MatrixIdent::Accumulator][role as usize];
    let ([m, n, k], component) = (tile.sides().map(|side| side as usize), component_type(scope, role.element(tile)));
    MatrixType::get(scope.ctx(), ident, (m, n, k).into(), component, MatrixLayout::RowMajor, MatrixScope::Plane).into()
}

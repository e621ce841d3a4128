//! The product of two fragments: instruction by instruction, or as a sum of outer products.

use super::issue::issue;
use super::model::Model;
use super::registers::Share;
use super::storage::{Arrangement::*, Identity, Storage};
use crate::ElementType::{self, Fp32};
use crate::emit::{self, Word};
use crate::matrix::{Instruction, Role};
use cubecl::ir::dialect::math::{FmaOp, IAddOp, IMulOp};
use cubecl::ir::dialect::matrix::MultiplyAccumulateOp;
use cubecl::ir::prelude::Value;
use cubecl::prelude::*;

const ROLES: [Role; 3] = [Role::A, Role::B, Role::Accumulator];

impl Storage {
    pub fn add_product(&self, scope: &Scope, a: &Self, b: &Self) {
        let combination = self.identity.combination;
        for (operand, role) in [a, b, self].into_iter().zip(ROLES) {
            let expected = Identity { combination, role, kind: role.element(combination) };
            if operand.identity != expected {
                return scope.push_error(format!("add_product was given {} in place of {expected}", operand.identity));
            }
        }
        let (Lanes(a_layout), Lanes(b_layout), Lanes(layout)) = (a.arrangement, b.arrangement, self.arrangement) else {
            return self.add_cooperative_product(scope, a, b);
        };
        let factors = [a.read(scope, a_layout), b.read(scope, b_layout)];
        let by = |scope: &Scope, instruction, factors: &[Share; 2]| {
            self.write(scope, &self.compose(scope, instruction, factors, self.read(scope, layout)));
        };
        match (self.instruction, self.instruction.and_then(Instruction::exact_twin)) {
            (None, _) => self.write(scope, &outer_products(scope, &factors, &self.read(scope, layout))),
            (Some(instruction), None) => by(scope, instruction, &factors),
            // The twin pairs the depths up in another order, but in the same one for A and B.
            (Some(instruction), Some(twin)) => if_else_expand(scope, self.note_delicate(scope, a, b), |scope| {
                by(scope, twin, &factors.each_ref().map(|factor| factor.converted(scope, Fp32)));
            })
            .or_else(scope, |scope| by(scope, instruction, &factors)),
        }
    }

    fn compose(&self, scope: &Scope, instruction: Instruction, [a, b]: &[Share; 2], mut sums: Share) -> Share {
        let [a_tile, b_tile, tile] = ROLES.map(|role| instruction.layout(role).expect("its fragments have a layout"));
        let model = self.wave.modelled.then(|| Model::new(scope, instruction, self.wave));
        let [rows, columns] = [0, 1].map(|axis| sums.layout.held()[axis] / tile.held()[axis]);
        for [i, j, l] in steps([rows, columns, a.layout.held()[1] / a_tile.held()[1]]) {
            let operands =
                [a.operand(scope, a_tile, [i, l]), b.operand(scope, b_tile, [l, j]), sums.operand(scope, tile, [i, j])];
            let result = match &model {
                Some(model) => model.issue(scope, &operands),
                None => issue(scope, instruction, &operands),
            };
            sums.set_operand(tile, [i, j], &result);
        }
        sums
    }

    fn add_cooperative_product(&self, scope: &Scope, a: &Self, b: &Self) {
        let tile = self.instruction.expect("cooperative matrices have an instruction").tile.sides();
        let counts @ [_, columns, depth] = [0, 1, 2].map(|i| self.identity.combination.sides()[i] / tile[i]);
        for [i, j, l] in steps(counts) {
            let (left, right) = (a.variables[(i * depth + l) as usize], b.variables[(l * columns + j) as usize]);
            let sums = self.variables[(i * columns + j) as usize];
            scope.register(&MultiplyAccumulateOp::new(scope.ctx_mut(), left, right, sums, sums));
        }
    }

    /// Whether these factors, or any that came before, could put a subnormal through the instruction.
    fn note_delicate(&self, scope: &Scope, a: &Self, b: &Self) -> NativeExpand<bool> {
        // Products of bf16 from 2^−56 up are multiples of 2^−126, and so are their sums. f16's are never near that.
        let least_safe = if a.identity.kind == ElementType::Fp16 { 0x0400 } else { (127 - 56) << 7 };
        let words = a.variables.iter().chain(&b.variables).map(|&variable| Word::from(emit::load(scope, variable)));
        let marks = words.fold(0u32.into(), |marks, word| mark_tiny::expand(scope, marks, word, least_safe));
        let delicate = self.wave.any(scope, marks.__expand_ne_method(scope, &0u32.into()));
        let delicate = delicate.__expand_or_method(scope, self.delicate.into());
        emit::store(scope, self.delicate, delicate.read_value(scope));
        delicate
    }
}

/// Sets the sign bit of each half that is neither zero nor at least `least_safe`.
#[cube]
fn mark_tiny(marks: u32, pair: u32, #[comptime] least_safe: u32) -> u32 {
    let magnitudes = pair & 0x7fff_7fff;
    let (nonzero, safe) = (magnitudes + 0x7fff_7fff, magnitudes + comptime!((0x8000 - least_safe) * 0x1_0001));
    marks | (nonzero & !safe & 0x8000_8000u32)
}

/// Every (row, column, depth), with the depth slowest so that consecutive steps do not wait for each other.
fn steps([rows, columns, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |l| (0..rows).flat_map(move |i| (0..columns).map(move |j| [i, j, l])))
}

fn outer_products(scope: &Scope, factors: &[Share; 2], sums: &Share) -> Share {
    let (layout, wide) = (sums.layout, working_type(sums.kind));
    let [a, b] = factors.each_ref().map(|factor| factor.converted(scope, wide));
    let start = sums.converted(scope, wide);
    let mut totals: Vec<_> = layout.locals().map(|local| start.get(scope, local)).collect();
    let [rows, columns] = layout.held();
    for [j, step, l] in steps([columns, rows, a.layout.held()[1]]) {
        // Going to and fro, each multiply-add shares a factor with the one before it, which spares a register's read.
        let i = if j % 2 == 0 { step } else { rows - 1 - step };
        let total = &mut totals[layout.slot([i, j])];
        *total = multiply_add(scope, wide, a.get(scope, [i, l]), b.get(scope, [l, j]), *total);
    }
    Share::from_fn(scope, layout, wide, |local| totals[layout.slot(local)]).converted(scope, sums.kind)
}

/// The type in which software sums. Integers wrap, which C++ allows only of unsigned ones.
pub fn working_type(sums: ElementType) -> ElementType {
    if sums.is_integer() { ElementType::Uint32 } else { sums.sum() }
}

pub fn multiply_add(scope: &Scope, kind: ElementType, a: Value, b: Value, c: Value) -> Value {
    if kind.is_integer() {
        let product = scope.register_with_result(&IMulOp::new(scope.ctx_mut(), a, b));
        scope.register_with_result(&IAddOp::new(scope.ctx_mut(), product, c))
    } else {
        scope.register_with_result(&FmaOp::new(scope.ctx_mut(), a, b, c))
    }
}

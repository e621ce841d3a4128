//! A matrix instruction in software. It takes the same registers, and finds their elements by the instruction's layout.

use super::memory::Cursor;
use super::multiply::{multiply_add, working_type};
use super::registers::Packing;
use super::wave::Wave;
use crate::element::convert;
use crate::emit::{self, Word};
use crate::matrix::{Instruction, Role, lane_offset};
use crate::{ElementType, Order};
use cubecl::ir::prelude::Value;
use cubecl::prelude::*;

pub struct Model {
    instruction: Instruction,
    wave: Wave,
    wide: ElementType,
    /// A and B, in shared memory.
    factors: [Cursor; 2],
}

impl Model {
    pub fn new(scope: &Scope, instruction: Instruction, wave: Wave) -> Self {
        let wide = working_type(instruction.tile.ctype);
        let factors = [Role::A, Role::B].map(|role| {
            let [rows, columns] = role.pick(instruction.tile.sides());
            Cursor::new(
                scope,
                wave.scratch(scope, wide.ir(scope), rows * columns),
                columns.into(),
                Order::RowMajor,
                wide,
            )
        });
        Self { instruction, wave, wide, factors }
    }

    pub fn issue(&self, scope: &Scope, [a, b, c]: &[Vec<Value>; 3]) -> Vec<Value> {
        let (packing, sums) = (Packing(self.wide), Packing(self.instruction.tile.ctype));
        self.wave.sync(scope);
        for (factor, elements) in
            self.factors.iter().zip([self.decode(scope, Role::A, a), self.decode(scope, Role::B, b)])
        {
            for (position, value) in elements {
                factor.at(scope, position).write(scope, &[packing.field(scope, value)]);
            }
        }
        self.wave.sync(scope);
        let results = self.decode(scope, Role::Accumulator, c).into_iter().map(|([row, column], start)| {
            let total = scope.create_local_mut(self.wide.ir(scope), None);
            emit::store(scope, total, start);
            let depths = range::expand::<u32>(scope, 0u32.into(), self.instruction.tile.ksize.into());
            for_expand(scope, depths, false, |scope, depth| {
                let [left, right] = [(self.factors[0], [row, depth]), (self.factors[1], [depth, column])]
                    .map(|(factor, position)| packing.element(scope, factor.at(scope, position).read(scope, 1)[0]));
                emit::store(scope, total, multiply_add(scope, self.wide, left, right, emit::load(scope, total)));
            });
            sums.field(scope, convert(scope, emit::load(scope, total), self.wide, sums.0))
        });
        sums.pack(scope, &results.collect::<Vec<_>>())
    }

    /// The position and the value of each element in this lane's registers.
    fn decode(&self, scope: &Scope, role: Role, registers: &[Value]) -> Vec<([Word; 2], Value)> {
        let layout = self.instruction.layout(role).expect("only documented layouts are modelled");
        let packing = Packing(role.element(self.instruction.tile));
        let origin = layout.axes.map(|axis| lane_offset::expand(scope, self.wave.lane(scope), axis));
        let decode = |(local, field)| {
            let position =
                [0, 1].map(|axis| origin[axis].__expand_add_method(scope, layout.position(local)[axis].into()));
            let mut value = convert(scope, packing.element(scope, field), packing.0, self.wide);
            if self.instruction.exact_twin().is_some() {
                let least_normal = if packing.0 == ElementType::Fp16 { 0.5f32.powi(14) } else { f32::MIN_POSITIVE };
                value = flush::expand(scope, value.into(), least_normal.into()).read_value(scope);
            }
            (position, value)
        };
        layout.operand_order().into_iter().zip(packing.unpack(registers)).map(decode).collect()
    }
}

#[cube]
fn flush(value: f32, least_normal: f32) -> f32 {
    select(f32::abs(value) < least_normal, 0f32, value)
}

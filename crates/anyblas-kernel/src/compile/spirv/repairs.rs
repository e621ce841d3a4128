//! Corrects CubeCL's SPIR-V where it is invalid or wrong. Drivers crash on some of these faults.

use super::{having, require, types_of_values};
use rspirv::dr::{Builder, Instruction, Module, Operand};
use rspirv::grammar::CoreInstructionTable;
use rspirv::spirv::{Capability, Decoration, Op, StorageClass};
use std::collections::HashMap;

pub(super) fn apply(builder: &mut Builder) {
    // These are only hints that a value is uniform, and `rspirv` cannot read them back.
    builder.module_mut().annotations.retain(|annotation| annotation.class.opcode != Op::DecorateId);
    // A wave's built-in values need this, and CubeCL declares it only for a wave's operations.
    require(builder, Capability::GroupNonUniform);
    separate_built_ins(builder);
    let module = builder.module_mut();
    name_types_in_lengths(module);
    correct_shared_types(module);
    make_nan_unequal(module);
}

/// CubeCL gathers the built-in values in one struct, but a wave's may not be members. Each becomes a variable.
fn separate_built_ins(builder: &mut Builder) {
    let module = builder.module_mut();
    let is_built_in = |it: &mut Instruction| it.operands.get(2) == Some(&Decoration::BuiltIn.into());
    let members: Vec<_> = module.annotations.extract_if(.., is_built_in).collect();
    let is_input =
        |it: &mut Instruction| it.class.opcode == Op::Variable && it.operands[0] == StorageClass::Input.into();
    let whole = module.types_global_values.extract_if(.., is_input).next().and_then(|variable| variable.result_id);
    let Some(whole) = whole.map(Operand::IdRef) else { return };
    module.entry_points[0].operands.retain(|operand| *operand != whole);
    let globals: HashMap<_, _> =
        module.types_global_values.iter().map(|it| (it.result_id, it.operands.clone())).collect();

    let mut variables = HashMap::new();
    for member in members {
        let index = member.operands[1].unwrap_literal_bit32();
        let contents = globals[&member.operands[0].id_ref_any()][index as usize].unwrap_id_ref();
        let pointer = builder.type_pointer(None, StorageClass::Input, contents);
        let variable = builder.variable(pointer, None, StorageClass::Input, None);
        builder.decorate(variable, Decoration::BuiltIn, [member.operands[3].clone()]);
        builder.module_mut().entry_points[0].operands.push(Operand::IdRef(variable));
        variables.insert(index, variable);
    }
    for chain in builder.module_mut().all_inst_iter_mut().filter(|it| it.operands.first() == Some(&whole)) {
        let index = globals[&chain.operands.remove(1).id_ref_any()][0].unwrap_literal_bit32();
        chain.operands[0] = Operand::IdRef(variables[&index]);
    }
}

/// In Rust, CUDA and HIP, `!=` is true when either side is NaN.
fn make_nan_unequal(module: &mut Module) {
    for comparison in module.all_inst_iter_mut().filter(|it| it.class.opcode == Op::FOrdNotEqual) {
        comparison.class = CoreInstructionTable::get(Op::FUnordNotEqual);
    }
}

/// SPIR-V's length instruction takes a type, but `pliron-spirv` can give it only a value.
fn name_types_in_lengths(module: &mut Module) {
    let types = types_of_values(module);
    for length in module.all_inst_iter_mut().filter(|it| it.class.opcode == Op::CooperativeMatrixLengthKHR) {
        length.operands[0] = Operand::IdRef(types[&length.operands[0].unwrap_id_ref()]);
    }
}

/// CubeCL declares a shared variable as holding a pointer to its contents, instead of the contents.
fn correct_shared_types(module: &mut Module) {
    let shared = having(module, Op::TypePointer).filter(|it| it.operands[0] == StorageClass::Workgroup.into());
    let pointees: HashMap<_, _> = shared.map(|it| (it.result_id, it.operands[1].id_ref_any())).collect();
    let inner_pointer = |pointer| pointees.get(&pointer).copied().filter(|pointee| pointees.contains_key(pointee));
    module.types_global_values.retain_mut(|global| {
        global.result_type = inner_pointer(global.result_type).unwrap_or(global.result_type);
        inner_pointer(global.result_id).is_none()
    });
}

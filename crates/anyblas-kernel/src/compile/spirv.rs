//! Vulkan: CubeCL writes SPIR-V, and these passes add what exact arithmetic and the memory model need.

mod repairs;

use super::{Sections, check_shared_bytes, unsupported};
use crate::{CooperativeMatrix, FloatControls, Target};
use anyblas_core::{ErrorKind, Result};
use cubecl::prelude::KernelDefinition;
use cubecl::{Compiler, WgpuCompilationOptions};
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Instruction, Module, Operand};
use rspirv::spirv::{Capability, Decoration, ExecutionMode, MemoryAccess, MemorySemantics, Op, StorageClass, Word};
use std::collections::HashMap;

/// The longest vector that Vulkan has.
pub(crate) const VECTOR_LANES: usize = 4;

/// Makes one of our own operations become the SPIR-V operation that the block returns.
macro_rules! lower_to_spirv {
    ($operation:ty, |$op:ident, $ctx:ident, $rewriter:ident| $lowered:block) => {
        #[op_interface_impl]
        impl cubecl_spirv::ops::to_spirv_dialect::ToSpirvDialectOp for $operation {
            fn to_spirv_dialect(
                &self,
                $ctx: &mut Context,
                $rewriter: &mut DialectConversionRewriter,
                _: &OperandsInfo,
            ) -> Result<()> {
                let $op = self;
                let lowered = $lowered;
                $rewriter.append_op($ctx, &lowered);
                $rewriter.replace_operation($ctx, $op.get_operation(), lowered.get_operation());
                Ok(())
            }
        }
    };
}
pub(crate) use lower_to_spirv;

pub(super) fn compile(definition: KernelDefinition, target: &Target) -> Result<Sections> {
    let mut options = WgpuCompilationOptions::default();
    options.vulkan.max_spirv_version = (1, 6);
    options.vulkan.max_vector_size = VECTOR_LANES;
    options.vulkan.push_constant_size = 128;
    let fp8 = [CooperativeMatrix::FLOAT8_E4M3, CooperativeMatrix::FLOAT8_E5M2];
    options.vulkan.supports_float8 = target.cooperative_matrices.iter().any(|matrix| fp8.contains(&matrix.a));
    let kernel = cubecl_spirv::SpirvCompiler.compile(definition, &options);
    let kernel = kernel.map_err(|error| ErrorKind::Compile.error(error))?;
    let module = Module::clone(&kernel.module.expect("a kernel that was just compiled has its module"));
    if !target.has_f64 && declares(&module, Capability::Float64) {
        return unsupported("it computes in f64, which this device lacks");
    }

    let mut builder = Builder::new_from_module(module);
    repairs::apply(&mut builder);
    request_ieee(&mut builder, &target.float_controls);
    forbid_reassociation(&mut builder);
    publish_at_barriers(&mut builder);
    let code = bytemuck::cast_slice(&builder.module().assemble()).to_vec();
    Ok([check_shared_bytes(kernel.shared_size, target)?, Vec::new(), code, Vec::new()])
}

fn declares(module: &Module, capability: Capability) -> bool {
    module.capabilities.iter().any(|declared| declared.operands[0] == Operand::Capability(capability))
}

fn require(builder: &mut Builder, capability: Capability) {
    if !declares(builder.module_ref(), capability) {
        builder.capability(capability);
    }
}

fn having(module: &Module, opcode: Op) -> impl Iterator<Item = &Instruction> {
    module.all_inst_iter().filter(move |instruction| instruction.class.opcode == opcode)
}

fn types_of_values(module: &Module) -> HashMap<Word, Word> {
    module.all_inst_iter().filter_map(|instruction| instruction.result_id.zip(instruction.result_type)).collect()
}

fn request_ieee(builder: &mut Builder, controls: &FloatControls) {
    let entry = builder.module_ref().entry_points[0].operands[1].unwrap_id_ref();
    for (widths, capability, mode) in [
        (&controls.special_values, Capability::SignedZeroInfNanPreserve, ExecutionMode::SignedZeroInfNanPreserve),
        (&controls.subnormals, Capability::DenormPreserve, ExecutionMode::DenormPreserve),
        (&controls.nearest_even, Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE),
    ] {
        if !widths.is_empty() {
            builder.capability(capability);
        }
        for &width in widths {
            builder.execution_mode(entry, mode, [width]);
        }
    }
}

/// A driver may otherwise rewrite `(a + b) - b` or `a * (b * c)`, which undoes splitting and scaling.
fn forbid_reassociation(builder: &mut Builder) {
    let arithmetic = [Op::FAdd, Op::FSub, Op::FMul, Op::FDiv].into_iter();
    let arithmetic = arithmetic.flat_map(|opcode| having(builder.module_ref(), opcode));
    for result in arithmetic.filter_map(|instruction| instruction.result_id).collect::<Vec<_>>() {
        builder.decorate(result, Decoration::NoContraction, []);
    }
}

/// In Vulkan's memory model, barriers cover only the accesses that are marked as shared between threads, and move data
/// only if they say so. CubeCL marks neither. Global memory is marked only in a kernel that orders it.
fn publish_at_barriers(builder: &mut Builder) {
    if having(builder.module_ref(), Op::MemoryBarrier).next().is_some() {
        require(builder, Capability::VulkanMemoryModelDeviceScope);
    }
    let module = builder.module_ref();
    let orders_global = declares(module, Capability::VulkanMemoryModelDeviceScope);
    let is_shared =
        |class| class == StorageClass::Workgroup || orders_global && class == StorageClass::PhysicalStorageBuffer;
    let shared_pointers: Vec<_> = having(module, Op::TypePointer)
        .filter(|pointer| is_shared(pointer.operands[0].unwrap_storage_class()))
        .filter_map(|pointer| pointer.result_id)
        .collect();
    let types = types_of_values(module);

    let word = builder.type_int(32, 0);
    let moves = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE;
    let global = if orders_global { MemorySemantics::UNIFORM_MEMORY } else { MemorySemantics::empty() };
    let semantics = builder.constant_bit32(word, (moves | MemorySemantics::WORKGROUP_MEMORY | global).bits());
    for instruction in builder.module_mut().all_inst_iter_mut() {
        match instruction.class.opcode {
            Op::ControlBarrier => instruction.operands[2] = Operand::IdMemorySemantics(semantics),
            Op::Load | Op::Store | Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR
                if shared_pointers.contains(&types[&instruction.operands[0].unwrap_id_ref()]) =>
            {
                mark_shared(&mut instruction.operands);
            }
            _ => {}
        }
    }
}

fn mark_shared(operands: &mut Vec<Operand>) {
    match operands.iter_mut().find(|operand| matches!(operand, Operand::MemoryAccess(_))) {
        Some(Operand::MemoryAccess(access)) => *access |= MemoryAccess::NON_PRIVATE_POINTER,
        _ => operands.push(Operand::MemoryAccess(MemoryAccess::NON_PRIVATE_POINTER)),
    }
}

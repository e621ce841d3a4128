//! What CubeCL's IR lacks for raw addresses: turning an integer into a pointer, and ordering accesses across blocks.

use crate::compile::{SPIRV_VECTOR_LANES, lower_to_spirv};
use cubecl::ir::types::{PointerType, RuntimeArrayType};
use cubecl::ir::{AddressSpace, CanMaterialize, HasSideEffects, Pure, Scope, interfaces::TypedExt, prelude::*};
use cubecl::post_processing::unroll::{CustomUnrollOp, UnrollState, UnrollableType};
use cubecl_cpp::shared::ty::TypeExtCPP;
use cubecl_cpp::shared::{CppValue, OpToCPP};
use cubecl_cpp::target::{Cuda, Hip, Shared};
use cubecl_spirv::types::{ty_to_spirv_dialect, ty_to_spirv_dialect_explicit_layout};
use pliron::builtin::types::{IntegerType, Signedness};
use pliron::builtin::{attributes::IntegerAttr, ops::ConstantOp};
use pliron::utils::apint::{APInt, bw};
use pliron_spirv::decorations::DecorationInfo;
use pliron_spirv::{ops as spirv_ops, types as spirv_types};
use rspirv::spirv::{self, Decoration, MemorySemantics, StorageClass};

/// CubeCL takes pointers into different buffers to be disjoint, so all of ours point into one buffer. It is a kernel's
/// first parameter, and is never read.
pub(crate) const GLOBAL_MEMORY: usize = 0;

/// A pointer to the array of `element` that starts at `address`.
pub(crate) fn array_at(scope: &Scope, element: TypeHandle, address: Value) -> Value {
    let array = RuntimeArrayType::get(scope.ctx(), element);
    let pointer = PointerType::get(scope.ctx(), array.into(), AddressSpace::Global(GLOBAL_MEMORY));
    scope.register_with_result(&ArrayAtOp::new(scope.ctx_mut(), pointer.into(), address))
}

#[cube_op(name = "anyblas.array_at")]
#[result_ty(argument)]
#[op_traits(Pure, CanMaterialize)]
pub struct ArrayAtOp {
    address: Value,
}

impl ArrayAtOp {
    /// `to_global` says that the address is not shared or local, so that accesses get the cheaper global instructions.
    fn cast_in_cpp(&self, ctx: &Context, to_global: &str) -> String {
        let (result, address) = (self.get_result(ctx), self.address(ctx).name(ctx));
        format!("{} = ({})({to_global}({address}));\n", result.fmt_left(ctx), result.get_type(ctx).to_cpp(ctx))
    }
}

#[op_interface_impl]
impl OpToCPP<Cuda> for ArrayAtOp {
    fn to_cpp(&self, ctx: &Context) -> String {
        // NVRTC 13.0 never ends on some kernels that cast many addresses, so each is an offset from a zero that it
        // cannot see. The assembler folds that away.
        let zero = r#"[]{ unsigned long long zero; asm("mov.u64 %0, 0;" : "=l"(zero)); return zero; }()"#;
        self.cast_in_cpp(ctx, &format!("(char*)__cvta_global_to_generic({zero}) + "))
    }
}

#[op_interface_impl]
impl OpToCPP<Hip> for ArrayAtOp {
    fn to_cpp(&self, ctx: &Context) -> String {
        self.cast_in_cpp(ctx, "(char*)(char __attribute__((address_space(1)))*)")
    }
}

/// An array of long vectors becomes one of short vectors, as CubeCL's own buffers do. Indexing makes up the difference.
#[op_interface_impl]
impl CustomUnrollOp for ArrayAtOp {
    fn unroll(&self, ctx: &mut Context, _: &mut UnrollState) {
        let result = self.get_result(ctx);
        if result.try_get_vector_size(ctx).is_some_and(|lanes| lanes > SPIRV_VECTOR_LANES) {
            let shortened = type_cast::<dyn UnrollableType>(&*result.get_type(ctx).deref(ctx))
                .map(|pointer| pointer.with_vector_size(ctx, SPIRV_VECTOR_LANES));
            result.set_type(ctx, shortened.expect("a pointer to vectors can be unrolled"));
        }
    }
}

// Vulkan allows an array of unknown length only as the last member of a block.
lower_to_spirv!(ArrayAtOp, |op, ctx, rewriter| {
    let element = op.get_result(ctx).element_ty(ctx);
    let stride = Some(element.size(ctx) as u32);
    let array = spirv_types::RuntimeArrayType::get(ctx, ty_to_spirv_dialect_explicit_layout(ctx, element), stride);
    let decorations = vec![DecorationInfo::unit(Decoration::Block)];
    let block = spirv_types::StructType::get(ctx, vec![array.into()], vec![0], vec![], decorations);
    let [to_block, to_array] = [block.into(), array.into()]
        .map(|pointee| spirv_types::PointerType::get(ctx, pointee, StorageClass::PhysicalStorageBuffer).into());

    let block = spirv_ops::ConvertUToPtrOp::new(ctx, to_block, op.address(ctx));
    let block = rewriter.append_op_with_result(ctx, &block);
    let word = IntegerType::get(ctx, 32, Signedness::Signless);
    let first = ConstantOp::new(ctx, Box::new(IntegerAttr::new(word, APInt::from_u32(0, bw(32)))));
    let first = rewriter.append_op_with_result(ctx, &first);
    spirv_ops::InBoundsAccessChainOp::new(ctx, to_array, block, vec![first])
});

const ACQUIRE: MemorySemantics =
    MemorySemantics::ACQUIRE.union(MemorySemantics::UNIFORM_MEMORY).union(MemorySemantics::MAKE_VISIBLE);
const RELEASE: MemorySemantics =
    MemorySemantics::RELEASE.union(MemorySemantics::UNIFORM_MEMORY).union(MemorySemantics::MAKE_AVAILABLE);

/// The operations below declare no effects on memory, so CubeCL assumes the worst and reuses no load across them.
#[cube_op(name = "anyblas.acquire")]
#[result_ty(argument)]
#[op_traits(HasSideEffects)]
pub struct AcquireOp {
    flag: Value,
}

#[op_interface_impl]
impl OpToCPP<Cuda> for AcquireOp {
    fn to_cpp(&self, ctx: &Context) -> String {
        let (seen, flag) = (self.get_result(ctx).name(ctx), self.flag(ctx).name(ctx));
        format!(
            r#"uint32_t {seen}; asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"({seen}) : "l"({flag}) : "memory");"#
        )
    }
}

#[op_interface_impl]
impl OpToCPP<Hip> for AcquireOp {
    fn to_cpp(&self, ctx: &Context) -> String {
        let (seen, flag) = (self.get_result(ctx).fmt_left(ctx), self.flag(ctx).name(ctx));
        format!("{seen} = __hip_atomic_load({flag}, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT);\n")
    }
}

lower_to_spirv!(AcquireOp, |op, ctx, _rewriter| {
    let word = ty_to_spirv_dialect(ctx, op.result_type(ctx));
    spirv_ops::AtomicLoadOp::new(ctx, word, op.flag(ctx), spirv::Scope::Device, ACQUIRE)
});

#[cube_op(name = "anyblas.release")]
#[result_ty(none)]
#[op_traits(HasSideEffects)]
pub struct ReleaseOp {
    flag: Value,
    value: Value,
}

#[op_interface_impl]
impl OpToCPP<Cuda> for ReleaseOp {
    fn to_cpp(&self, ctx: &Context) -> String {
        let (flag, value) = (self.flag(ctx).name(ctx), self.value(ctx).name(ctx));
        format!(r#"asm volatile("st.release.gpu.u32 [%0], %1;" :: "l"({flag}), "r"({value}) : "memory");"#)
    }
}

#[op_interface_impl]
impl OpToCPP<Hip> for ReleaseOp {
    fn to_cpp(&self, ctx: &Context) -> String {
        let (flag, value) = (self.flag(ctx).name(ctx), self.value(ctx).name(ctx));
        format!("__hip_atomic_store((uint32_t*){flag}, {value}, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);\n")
    }
}

lower_to_spirv!(ReleaseOp, |op, ctx, _rewriter| {
    spirv_ops::AtomicStoreOp::new(ctx, op.flag(ctx), spirv::Scope::Device, RELEASE, op.value(ctx))
});

#[cube_op(name = "anyblas.fence")]
#[result_ty(none)]
#[op_traits(HasSideEffects)]
pub struct FenceOp {}

#[op_interface_impl]
impl OpToCPP<Shared> for FenceOp {
    fn to_cpp(&self, _: &Context) -> String {
        "__threadfence();\n".into()
    }
}

lower_to_spirv!(FenceOp, |op, ctx, _rewriter| {
    let moves = MemorySemantics::UNIFORM_MEMORY | MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE;
    spirv_ops::MemoryBarrierOp::new(ctx, spirv::Scope::Device, moves | MemorySemantics::ACQUIRE_RELEASE)
});

//! The operations that CubeCL lacks, and shorthands for building its IR while a kernel is expanded.

use crate::compile::lower_to_spirv;
use cubecl::ir::dialect::memory::{IndexOp, LoadOp, StoreOp};
use cubecl::ir::dialect::vector::{CompositeConstructOp, CompositeExtractOp};
use cubecl::ir::interfaces::{TypeExt, TypedExt, aliasing::AliasingOp};
use cubecl::ir::types::{PointerType, VectorType};
use cubecl::ir::{Pure, prelude::*};
use cubecl::prelude::*;
use cubecl_cpp::cuda::ptx::InlinePtxOp;
use cubecl_cpp::shared::{CppValue, OpToCPP, ty::TypeExtCPP};
use cubecl_cpp::target::{Hip, Shared};
use cubecl_spirv::types::ty_to_spirv_dialect;
use pliron::builtin::attributes::StringAttr;
use pliron::builtin::types::{IntegerType, Signedness};

/// A `u32` of the kernel being expanded.
pub type Word = NativeExpand<u32>;

/// The type of an unsigned integer.
pub fn unsigned(scope: &Scope, bytes: usize) -> TypeHandle {
    IntegerType::get(scope.ctx(), 8 * bytes as u32, Signedness::Unsigned).into()
}

/// The type of `len` values side by side.
pub fn vector_type(scope: &Scope, item: TypeHandle, len: usize) -> TypeHandle {
    if len == 1 { item } else { VectorType::get(scope.ctx(), item, len).into() }
}

/// The type of 16 bytes as words.
pub fn widest_item(scope: &Scope) -> TypeHandle {
    vector_type(scope, unsigned(scope, 4), 4)
}

/// The bits of a value of at most four bytes, at the low end of a word.
pub fn to_word(scope: &Scope, value: Value) -> Word {
    let bits = reinterpret_value(scope, value, unsigned(scope, value.size(scope.ctx())));
    cast_value(scope, bits, unsigned(scope, 4)).into()
}

/// The value whose bits are at the low end of a word.
pub fn from_word(scope: &Scope, word: Word, ty: TypeHandle) -> Value {
    let bits = cast_value(scope, word.read_value(scope), unsigned(scope, ty.size(scope.ctx())));
    reinterpret_value(scope, bits, ty)
}

/// A vector of the values, or the only one.
pub fn join(scope: &Scope, values: &[Value]) -> Value {
    if let [only] = values {
        return *only;
    }
    let ty = vector_type(scope, values[0].get_type(scope.ctx()), values.len());
    scope.register_with_result(&CompositeConstructOp::new(scope.ctx_mut(), ty, values.to_vec()))
}

/// The inverse of [`join`].
pub fn split(scope: &Scope, vector: Value) -> Vec<Value> {
    match vector.vector_size(scope.ctx()) {
        1 => vec![vector],
        len => {
            (0..len).map(|i| scope.register_with_result(&CompositeExtractOp::new(scope.ctx_mut(), vector, i))).collect()
        }
    }
}

/// A pointer to an item of an array.
pub fn index(scope: &Scope, array: Value, index: NativeExpand<usize>) -> Value {
    let index = index.read_value(scope);
    scope.register_with_result(&IndexOp::maybe_checked(scope.ctx_mut(), array, index, false))
}

pub fn load(scope: &Scope, pointer: Value) -> Value {
    scope.register_with_result(&LoadOp::new(scope.ctx_mut(), pointer))
}

pub fn store(scope: &Scope, pointer: Value, value: Value) {
    scope.register(&StoreOp::new(scope.ctx_mut(), pointer, value));
}

/// A PTX instruction that depends on its inputs alone. `$0` is its result, and the inputs follow.
pub fn ptx(scope: &Scope, result: TypeHandle, text: String, inputs: &[Value]) -> Value {
    let instruction = InlinePtxOp::new(scope.ctx_mut(), Some(result), text, inputs.to_vec());
    scope.register(&instruction);
    instruction.get_operation().result(scope.ctx())
}

/// A PTX instruction that the whole wave issues together, and that so may be neither moved nor merged.
pub fn wave_ptx(scope: &Scope, result: TypeHandle, text: String, inputs: &[Value], reads_memory: bool) -> Value {
    let instruction = InlinePtxOp::new_volatile(scope.ctx_mut(), Some(result), text, inputs.to_vec());
    instruction.set_clobbers(scope.ctx(), reads_memory.then(|| "memory".into()).into_iter().collect());
    scope.register(&instruction);
    instruction.get_operation().result(scope.ctx())
}

/// A HIP expression, in which `$1` to `$3` are the inputs. Its bits become a value of type `result`.
pub fn hip(scope: &Scope, result: TypeHandle, text: String, inputs: &[Value]) -> Value {
    let [a, b, c] = [0, 1, 2].map(|i| inputs[i % inputs.len()]);
    scope.register_with_result(&HipOp::new(scope.ctx_mut(), result, a, b, c, StringAttr::new(text)))
}

#[cube_op(name = "anyblas.hip")]
#[result_ty(argument)]
#[op_traits(Pure)]
pub struct HipOp {
    a: Value,
    b: Value,
    c: Value,
    expression: StringAttr,
}

#[op_interface_impl]
impl OpToCPP<Hip> for HipOp {
    fn to_cpp(&self, ctx: &Context) -> String {
        let inputs = [("$1", self.a(ctx)), ("$2", self.b(ctx)), ("$3", self.c(ctx))];
        let text = self.expression(ctx).as_str().to_owned();
        let text = inputs.iter().fold(text, |text, (mark, input)| text.replace(mark, input.name(ctx).as_ref()));
        let result = self.get_result(ctx);
        format!("{} = __builtin_bit_cast({}, {text});\n", result.fmt_left(ctx), result.get_type(ctx).to_cpp(ctx))
    }
}

/// A pointer to part `index` of what `whole` points to, seen as an array of `part`. On Vulkan, where pointers cannot be
/// cast, the parts are the components of a vector or this lane's elements of a cooperative matrix.
pub fn part(scope: &Scope, whole: Value, part: TypeHandle, index: Word) -> Value {
    let space = whole.get_type(scope.ctx()).as_ptr(scope.ctx()).address_space;
    let (ty, index) = (PointerType::get(scope.ctx(), part, space), index.read_value(scope));
    scope.register_with_result(&PartOp::new(scope.ctx_mut(), ty.into(), whole, index))
}

#[cube_op(name = "anyblas.part")]
#[result_ty(argument)]
#[op_traits(Pure)]
pub struct PartOp {
    whole: Value,
    index: Value,
}

#[op_interface_impl]
impl AliasingOp for PartOp {
    fn source_ptr(&self, ctx: &Context) -> Option<Value> {
        Some(self.whole(ctx))
    }
}

#[op_interface_impl]
impl OpToCPP<Shared> for PartOp {
    fn to_cpp(&self, ctx: &Context) -> String {
        let (result, whole, index) = (self.get_result(ctx), self.whole(ctx).name(ctx), self.index(ctx).name(ctx));
        format!(
            "{} = reinterpret_cast<{}>({whole}) + {index};\n",
            result.fmt_left(ctx),
            result.get_type(ctx).to_cpp(ctx)
        )
    }
}

lower_to_spirv!(PartOp, |op, ctx, _rewriter| {
    let (ty, whole, index) = (ty_to_spirv_dialect(ctx, op.result_type(ctx)), op.whole(ctx), op.index(ctx));
    pliron_spirv::ops::InBoundsAccessChainOp::new(ctx, ty, whole, vec![index])
});

/// How many elements of a cooperative matrix this lane holds. Only the driver knows.
pub fn matrix_length(scope: &Scope, matrix: Value) -> Word {
    scope.register_with_result(&MatrixLengthOp::new(scope.ctx_mut(), unsigned(scope, 4), matrix)).into()
}

#[cube_op(name = "anyblas.matrix_length")]
#[result_ty(argument)]
#[op_traits(Pure)]
pub struct MatrixLengthOp {
    matrix: Value,
}

lower_to_spirv!(MatrixLengthOp, |op, ctx, _rewriter| {
    let (ty, matrix) = (ty_to_spirv_dialect(ctx, op.result_type(ctx)), op.matrix(ctx));
    pliron_spirv::ops::khr::CooperativeMatrixLengthOp::new(ctx, ty, matrix)
});

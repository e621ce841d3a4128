//! Batches and groups of products of general matrices, which get their Rust types only when they run.

use crate::arguments::{Each, In, Size, Step};
use crate::batch::{Batch, Members};
use crate::call::Call;
use crate::codes::{Coded, Types};
use crate::failure::{AtLeast, Label, Outcome};
use crate::options::Op;
use anyblas::{
    Activation, Address, AnyFactor, Device, Epilogue, ErrorKind, Group, MatrixView, Result, Scalar, ScalarType,
    Storable, Storage, VectorView, bf16, f16, with_mix, with_scalar,
};
use std::borrow::Cow;
use std::ffi::c_int;

/// C = αAB + βC for each member of a batch.
pub struct Product {
    call: Call,
    types: Types,
    /// Where α and β are.
    factors: [Address; 2],
    operands: [Batch; 3],
}

/// The call's device, with the precision that a compute type asks for.
fn device(call: Call, types: Types) -> Cow<'static, Device> {
    types.precision.map_or(Cow::Borrowed(call.device), |bits| Cow::Owned(call.device.clone().with_precision(bits)))
}

impl Product {
    /// The arguments of `gemm`, and the size of the batch.
    #[inline(always)]
    pub fn new<F>(
        call: Call,
        types: Types,
        [transa, transb]: [Op; 2],
        [m, n, k, count]: [usize; 4],
        factors: [In<F>; 2],
        [a, b, c]: [Members; 3],
    ) -> Outcome<Self> {
        let (a, b) = (a.matrices(call, transa, [m, k], count)?, b.matrices(call, transb, [k, n], count)?);
        let operands = [a, b, c.matrices(call, Op::Plain, [m, n], count)?];
        Ok(Self { call, types, factors: [factors[0].address, factors[1].address], operands })
    }

    /// The arguments of `gemv`, and the size of the batch.
    pub fn with_vectors<F>(
        call: Call,
        types: Types,
        trans: Op,
        [m, n, count]: [usize; 3],
        factors: [In<F>; 2],
        [a, x, y]: [Members; 3],
    ) -> Outcome<Self> {
        let [rows, columns] = if trans == Op::Plain { [m, n] } else { [n, m] };
        // `gemv` leaves y alone where a product of depth 0 would scale it.
        let count = if columns == 0 { 0 } else { count };
        let a = a.matrices(call, trans, [rows, columns], count)?;
        let operands = [a, x.vectors(call, columns, count), y.vectors(call, rows, count)];
        Ok(Self { call, types, factors: factors.map(|factor| factor.address), operands })
    }

    /// Kernels read only factors of the type of their sums, so an f16 one on the device is fetched.
    #[inline(always)]
    fn factor<S: Storable<Sum = S>>(&self, address: Address) -> Result<AnyFactor<'static, S>> {
        if self.types.factors == S::TYPE {
            // SAFETY: see `Call`.
            return Ok(unsafe { self.call.factor(address) });
        }
        let mut half = [f16::ZERO];
        // SAFETY: likewise.
        unsafe { self.call.scalar_device().read_raw(address, &mut half) }?;
        Ok(AnyFactor::new(bytemuck::pod_read_unaligned::<S>(&half[0].to_f32().to_ne_bytes())))
    }

    #[inline(always)]
    fn factors<S: Storable<Sum = S>>(&self) -> Result<[AnyFactor<'static, S>; 2]> {
        Ok([self.factor(self.factors[0])?, self.factor(self.factors[1])?])
    }

    pub fn run(&self) -> Outcome {
        with_mix!(self.types.matrices, [A, B, C] => self.run_as::<A, B, C, _>())
    }

    #[inline(never)]
    fn run_as<A: Storable<Sum = S>, B: Storable, C: Storable, S: Storable<Sum = S>>(&self) -> Outcome {
        let ([alpha, beta], [a, b, c]) = (self.factors::<S>()?, &self.operands);
        Ok(device(self.call, self.types).matmul(alpha, a.input::<A>()?, b.input::<B>()?, beta, c.output::<C>()?)?)
    }

    /// Runs it with the output as D, an `addend` unless β is 0, and the caller's epilogue unless that is null.
    pub fn run_fused(&self, addend: impl Fn() -> Outcome<Batch>, epilogue: In<Fusion>) -> Outcome {
        // SAFETY: see `Call`.
        let fusion = unsafe { std::ptr::with_exposed_provenance::<Fusion>(epilogue.address as usize).as_ref() };
        let fusion = fusion.copied().unwrap_or_default();
        with_mix!(self.types.matrices, [A, B, D] => self.fuse_as::<A, B, D, _>(&addend, fusion), integers => {
            Err(ErrorKind::Unsupported.error("a fused product takes every mix of types but i8 into i32").into())
        })
    }

    #[inline(never)]
    fn fuse_as<A: Storable<Sum = S>, B: Storable, D: Scalar, S: Storable<Sum = S>>(
        &self,
        addend: &dyn Fn() -> Outcome<Batch>,
        fusion: Fusion,
    ) -> Outcome {
        let ([alpha, beta], [a, b, d]) = (self.factors::<S>()?, &self.operands);
        let (a, b, output) = (a.input::<A>()?, b.input::<B>()?, d.output::<D>()?);
        let addend = (!beta.is_zero()).then(|| addend()?.or_same_as(d)?.input()).transpose()?;
        let epilogue = Epilogue { addend, ..fusion.epilogue(self.call, [output.rows(), output.columns()])? };
        Ok(device(self.call, self.types).matmul_fused(alpha, a, b, beta, output, epilogue)?)
    }

    #[inline(always)]
    fn group<T: Scalar, C: Scalar>(&self) -> Outcome<Group<'static, T, C>> {
        let ([alpha, beta], [a, b, c]) = (self.factors::<<T as Scalar>::Sum>()?, &self.operands);
        Ok(Group::new(alpha, a.input()?, b.input()?, beta, c.output()?))
    }
}

/// `anyblasEpilogue_t`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Fusion {
    activation: c_int,
    bias: usize,
    bias_steps: [i64; 2],
    scales: [Scales; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Scales {
    address: usize,
    step: i64,
}

impl Fusion {
    fn epilogue<D: Scalar>(self, call: Call, [m, n]: [usize; 2]) -> Outcome<Epilogue<'static, D>> {
        let (owner, [down, across]) = (call.device.name(), self.bias_steps);
        let step = |name, value: i64| match value {
            0.. => Ok(value as isize),
            _ => Err(Label { name, position: 0 }.refuse(value, AtLeast(0))),
        };
        let storage = Storage::strided(m, n, step("biasRowStep", down)?, step("biasColumnStep", across)?);
        // SAFETY: see `Call`.
        let bias = (self.bias != 0).then(|| unsafe { MatrixView::from_raw(owner, self.bias as Address, storage) });
        let scales = |name, Scales { address, step: value }, len| -> Outcome<_> {
            let step = step(name, value)?;
            // SAFETY: likewise.
            Ok((address != 0)
                .then(|| unsafe { VectorView::from_raw(owner, address as Address, len, step) })
                .transpose()?)
        };
        Ok(Epilogue {
            addend: None,
            bias: bias.transpose()?,
            a_scales: scales("aScaleStep", self.scales[0], m)?,
            b_scales: scales("bScaleStep", self.scales[1], n)?,
            activation: Activation::decode(self.activation, "activation")?,
        })
    }
}

/// The arguments of `gemmGroupedBatched`: those of `gemmBatched` for each group, and tables that run through them all.
pub struct Groups<T: 'static> {
    pub ops: [Each<Op>; 2],
    /// m, n, k and the size of the batch.
    pub sizes: [Each<Size>; 4],
    pub factors: [In<T>; 2],
    pub tables: [In<T>; 3],
    pub leading: [Each<Step>; 3],
    pub count: usize,
}

impl<F> Groups<F> {
    pub fn run(self, call: Call, types: Types) -> Outcome {
        let Self { ops, sizes, factors, tables, leading, count } = self;
        let (factors, tables) = (factors.map(In::untyped), tables.map(In::untyped));
        run_groups(&Groups { ops, sizes, factors, tables, leading, count }, call, types)
    }
}

/// A call may have thousands of tiny groups, so all the steps for one are inlined, and copy nothing.
impl Groups<()> {
    /// The group numbered `index`, whose members follow `before` others.
    #[inline(always)]
    fn group<T: Scalar, C: Scalar>(
        &self,
        call: Call,
        types: Types,
        index: usize,
        before: &mut usize,
    ) -> Outcome<Group<'static, T, C>> {
        let Self { ops: [transa, transb], sizes: [m, n, k, count], factors: [alpha, beta], .. } = self;
        let (Self { tables: [a, b, c], leading: [lda, ldb, ldc], .. }, offset) = (self, index * types.factors.size());
        let ops = [transa.get(index)?, transb.get(index)?];
        let sizes = [m.get(index)?, n.get(index)?, k.get(index)?, count.get(index)?];
        let factors = [alpha.required()?.after(offset), beta.required()?.after(offset)];
        let [a, b, c] = [a.tabled(lda.get(index)?), b.tabled(ldb.get(index)?), c.tabled(ldc.get(index)?)];
        let members = [a.skip(*before), b.skip(*before), c.skip(*before)];
        *before = before.wrapping_add(sizes[3]);
        Product::new(call, types, ops, sizes, factors, members)?.group()
    }
}

fn run_groups(groups: &Groups<()>, call: Call, types: Types) -> Outcome {
    fn typed<T: Scalar, C: Scalar>(groups: &Groups<()>, call: Call, types: Types) -> Outcome {
        let mut before = 0;
        let group = |index| groups.group::<T, C>(call, types, index, &mut before).map_err(|it| it.in_group(index));
        device(call, types).try_matmul_groups((0..groups.count).map(group))
    }
    let [a, _, c] = types.matrices;
    match (a, c) {
        _ if a == c => with_scalar!(a, T => typed::<T, T>(groups, call, types)),
        (ScalarType::F16, ScalarType::F32) => typed::<f16, f32>(groups, call, types),
        (ScalarType::BF16, ScalarType::F32) => typed::<bf16, f32>(groups, call, types),
        _ => Err(ErrorKind::Unsupported
            .error(format_args!(
                "grouped products of {a} cannot be stored as {c}. The supported types are f16, bf16, f32, f64, c32 or \
                 c64 throughout, and f16 or bf16 inputs with an f32 output"
            ))
            .into()),
    }
}

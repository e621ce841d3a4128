//! Calls cuBLAS, in its default math mode, on the context, stream and buffers of an anyblas device.
//!
//! anyblas's handle API has the same functions under another prefix, so this calls that too.

mod light;

use super::tables::Tables;
use super::words::{self, Values, Words};
use super::{Outcome, Run, Subject, search};
use crate::array::Array;
use crate::routines::slot;
use crate::routines::{Argument, Case, Formula, Members, Slots, Transpose};
use anyblas::{Address, Buffer, Device, ErrorKind, Result, ScalarType};
use libloading::Library;
use std::ffi::c_int;
use std::mem::ManuallyDrop;
use std::path::Path;

/// `CUBLAS_GEMM_DEFAULT`.
const DEFAULT_ALGORITHM: usize = -1_isize as usize;
/// `CUBLAS_STATUS_NOT_SUPPORTED`.
const NOT_SUPPORTED: c_int = 15;
/// What NVIDIA recommends that cuBLASLt be given on Hopper.
const WORKSPACE_BYTES: usize = 32 << 20;

/// A cuBLAS handle, which lasts until the process ends.
pub struct Cublas {
    library: ManuallyDrop<Library>,
    /// What the names of its functions start with.
    prefix: &'static str,
    handle: usize,
    device: Device,
    tables: Tables,
    workspace: Buffer<u8>,
}

/// The type's `cudaDataType_t`.
fn type_code(scalar: ScalarType) -> usize {
    match scalar {
        ScalarType::F32 => 0,
        ScalarType::F64 => 1,
        ScalarType::F16 => 2,
        ScalarType::I8 => 3,
        ScalarType::C32 => 4,
        ScalarType::C64 => 5,
        ScalarType::I32 => 10,
        ScalarType::BF16 => 14,
        ScalarType::E4M3 => 28,
        ScalarType::E5M2 => 29,
    }
}

/// The `cublasComputeType_t` of a case's sums.
fn compute_code(case: &Case) -> usize {
    match case.routine.sum().part() {
        ScalarType::F64 => 70,
        ScalarType::I32 => 72,
        _ => 68,
    }
}

/// Whether a product needs the functions that take their types as arguments.
fn is_extended(case: &Case) -> bool {
    case.routine.is_gemm() && (case.routine.input.is_half() || case.routine.extension || case.batch != 1)
}

/// Whether the members are found through tables, which is the only way for `trsm` and for groups.
fn has_tables(case: &Case) -> bool {
    let only_way = case.groups.is_some() || case.routine.has(Argument::Count) && case.routine.formula().is_solve();
    only_way || case.placings[slot::C].members == Members::Table
}

/// Whether a table holds an address of a half type that cuBLAS forbids. It cannot see them, and its kernel faults.
fn is_misaligned(case: &Case) -> bool {
    let is_off = |part: &Case, slot| {
        let elements = [8, 2].into_iter().find(|&elements| part.k.is_multiple_of(elements)).unwrap_or(1);
        (0..part.batch.min(2)).any(|item| !part.operand(slot).start(item).is_multiple_of(elements))
    };
    let any_is_off = |part: &Case| [slot::A, slot::B, slot::C].into_iter().any(|slot| is_off(part, slot));
    case.routine.input.is_half() && has_tables(case) && case.parts().iter().any(any_is_off)
}

fn is_batch(case: &Case) -> bool {
    case.batch != 1 || case.routine.has(Argument::Count) || has_tables(case)
}

/// The value of an option or an integer.
fn plain_word(case: &Case, argument: Argument) -> Option<usize> {
    Some(match argument {
        Argument::Side => case.right.into(),
        Argument::Uplo => (!case.lower).into(),
        Argument::Diag => case.unit.into(),
        Argument::TransA => case.transposes[0] as usize,
        Argument::TransB => case.transposes[1] as usize,
        _ => case.integer(argument)? as usize,
    })
}

impl Cublas {
    pub fn open(path: &Path, device: &Device) -> Result<Self> {
        Self::create(path, device, "cublas", "cublasCreate_v2")
    }

    pub fn open_anyblas(path: &Path, device: &Device) -> Result<Self> {
        Self::create(path, device, "anyblas", "anyblasCreate")
    }

    fn create(path: &Path, device: &Device, prefix: &'static str, function: &str) -> Result<Self> {
        let (library, workspace, mut handle) = (search::load(path)?, device.zeros(WORKSPACE_BYTES)?, 0);
        let this = Self { library, prefix, handle, device: device.clone(), tables: Tables::default(), workspace };
        // anyblas takes the device's name. cuBLAS adopts the thread's current context, which timing makes the device's.
        let name = format!("{}\0", device.name());
        let words = vec![(&raw mut handle).expose_provenance(), name.as_ptr().expose_provenance()];
        // SAFETY: the function writes one handle.
        device.time(|| unsafe { this.invoke(function, words, &Run::once()) })?;
        Ok(Self { handle, ..this })
    }

    /// Whether cuBLASLt serves the case.
    fn is_light(&self, case: &Case) -> bool {
        self.prefix == "cublas" && light::takes(case)
    }

    /// # Safety
    /// The terms of [`words::call`], for a function that returns a status.
    unsafe fn invoke(&self, name: &str, words: Vec<usize>, run: &Run) -> Result {
        let missing = || ErrorKind::Unsupported.error(format_args!("the library has no {name}"));
        let (function, words) = (search::symbol(&self.library, name).ok_or_else(missing)?, Words::from(words));
        // SAFETY: the caller's terms.
        run.make(&mut |repeats| match unsafe { words::call::<c_int>(function, &words, repeats) } {
            0 => Ok(()),
            NOT_SUPPORTED => Err(ErrorKind::Unsupported.error(format_args!("{name} does not support the call"))),
            status => Err(ErrorKind::Device.error(format_args!("{name} failed with status {status}"))),
        })
    }

    fn function_name(&self, case: &Case) -> Option<String> {
        let batched = if !is_batch(case) {
            ""
        } else if has_tables(case) {
            "Batched"
        } else {
            "StridedBatched"
        };
        let name = case.routine.single().to_string().replace("omatcopy", "geam");
        let names = match () {
            _ if self.is_light(case) => vec!["LtMatmul".into()],
            _ if case.routine.has(Argument::Bias) => vec![],
            _ if case.groups.is_some() => vec!["GemmGroupedBatchedEx".into()],
            _ if is_extended(case) => vec![format!("Gemm{batched}Ex")],
            // Only the products have half types, and the other batches are those of the table.
            _ if case.routine.input.is_half() || is_batch(case) && !case.routine.has(Argument::Count) => vec![],
            _ => {
                ["_v2", ""].map(|suffix| format!("{}{}{batched}{suffix}", name[..1].to_uppercase(), &name[1..])).into()
            }
        };
        names
            .into_iter()
            .map(|name| format!("{}{name}", self.prefix))
            .find(|name| search::symbol(&self.library, name).is_some())
    }

    fn arguments(&self, case: &Case, arrays: Slots<Address>, values: &mut Values) -> Result<Vec<usize>> {
        use Argument::*;
        let (routine, parts, mut words) = (case.routine, case.parts(), vec![self.handle]);
        let list = match routine.formula() {
            // With β = 0, `geam` is cuBLAS's way to transpose.
            Formula::CopyMatrix => &[TransA, TransB, M, N, Alpha, A, Lda, Beta, B, Ldb, B, Ldb],
            // It writes a separate C, which may be B.
            Formula::SideMatmul if !routine.has(C) => &[routine.family.arguments, &[B, Ldb]].concat()[..],
            _ => routine.single().family.arguments,
        };
        for &argument in list.iter().filter(|argument| !matches!(argument, Order | Info)) {
            words.push(match (argument, argument.array(), plain_word(case, argument)) {
                (M | N, ..) if routine.formula() == Formula::CopyMatrix => case.extent()[usize::from(argument == N)],
                (_, Some(slot), _) if has_tables(case) => self.tables.of(&self.device, case, arrays, slot)? as usize,
                (Alpha | Beta, ..) if case.groups.is_some() => {
                    let factors = parts.iter().map(|part| if argument == Alpha { part.alpha } else { part.beta });
                    values.keep(&Array::of(routine.sum(), factors).bytes)
                }
                (.., Some(_)) if case.groups.is_some() => {
                    values.integers(parts.iter().flat_map(|it| plain_word(it, argument)))
                }
                (.., word) => word.unwrap_or_else(|| values.pointer(case, arrays, argument)),
            });
            let stepped = [Lda, Ldb, Ldc]
                .into_iter()
                .zip([Lda, IncX, IncY])
                .position(|(matrix, vector)| argument == matrix || argument == vector);
            words.extend(
                argument.array().filter(|_| is_extended(case)).map(|slot| type_code(case.operand(slot).scalar)),
            );
            words.extend(
                stepped.filter(|_| is_batch(case) && !has_tables(case)).map(|slot| case.operand(slot).batch_stride()),
            );
        }
        if case.groups.is_some() {
            words.extend([parts.len(), values.integers(parts.iter().map(|part| part.batch))]);
        } else {
            words.extend(is_batch(case).then_some(case.batch));
        }
        words.extend([compute_code(case), DEFAULT_ALGORITHM].into_iter().filter(|_| is_extended(case)));
        Ok(words)
    }
}

impl Subject for Cublas {
    fn supports(&self, case: &Case) -> bool {
        // With host pointers, cuBLAS builds rotations on the host.
        let on_host = matches!(case.routine.formula(), Formula::Givens | Formula::ModifiedGivens);
        let lacks_option = case.row_major || case.transposes.contains(&Transpose::R);
        let lacks_type = case.groups.is_some() && case.routine.input.is_complex();
        let faults = self.prefix == "cublas" && is_misaligned(case);
        !(on_host || lacks_option || lacks_type || faults) && self.function_name(case).is_some()
    }

    unsafe fn call(&self, case: &Case, arrays: Slots<Address>, run: &Run) -> Result<Outcome> {
        let (routine, name, mut values) =
            (case.routine, self.function_name(case).unwrap_or_default(), Values::default());
        if self.is_light(case) {
            // SAFETY: the caller's terms.
            return unsafe { self.multiply_lightly(case, arrays, run) }.map(|()| Outcome::default());
        }
        if self.prefix == "anyblas" {
            // SAFETY: the arguments follow `anyblas.h`, which numbers the precisions in the same order.
            unsafe { self.invoke("anyblasSetPrecision", vec![self.handle, case.precision as usize], &Run::once()) }?;
        }
        let mut words = self.arguments(case, arrays, &mut values)?;
        let mut result = [0_u64; 2];
        words.extend(routine.formula().is_reduction().then_some((&raw mut result).expose_provenance()));
        // SAFETY: the arguments follow `cublas_api.h`, and the caller vouches for the arrays.
        unsafe { self.invoke(&name, words, run) }?;
        let value = match routine.formula() {
            Formula::Find(_) => Some((f64::from(bytemuck::cast::<_, [c_int; 4]>(result)[0]) - 1.0).into()),
            formula => formula
                .is_reduction()
                .then(|| Array { scalar: routine.result(), bytes: bytemuck::bytes_of(&result).into() }.get(0)),
        };
        Ok(Outcome { value, ..Outcome::default() })
    }
}

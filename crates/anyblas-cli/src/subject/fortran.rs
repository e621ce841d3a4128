//! Calls any BLAS shared library through its Fortran symbols, with 32-bit integers and gfortran's conventions.

use super::words::{self, Values, Words};
use super::{Outcome, Subject, search};
use crate::routines::{Argument, Case, Formula, Routine};
use anyblas::{Address, ErrorKind, Field, Result, ScalarType, c32, c64};
use libloading::Library;
use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::mem::ManuallyDrop;
use std::path::Path;

thread_local! {
    static REFUSED: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Takes the place of a library's own handler of invalid arguments, which may stop the process. `build.rs` exports it.
#[unsafe(no_mangle)]
extern "C" fn xerbla_(_routine: *const c_char, position: &c_int) {
    REFUSED.set(Some(*position as usize));
}

/// A loaded BLAS. It is never unloaded, since its threads may still be running.
pub struct Fortran(ManuallyDrop<Library>);

impl Fortran {
    pub fn open(path: &Path) -> Result<Self> {
        let refuse =
            |reason| ErrorKind::Invalid.error(format_args!("{} is not a BLAS library: {reason}", path.display()));
        let library = Self(search::load(path).map_err(|error| refuse(error.to_string()))?);
        if Routine::all().all(|routine| library.symbol(routine).is_none()) {
            return Err(refuse("it has none of the Fortran symbols, such as dgemm_".into()));
        }
        // MKL returns complex values through a hidden argument, unless it is asked for gfortran's way. The OpenBLAS of
        // SciPy's wheels binds its own handler when it is built, and takes another only by a call.
        const MKL_INTERFACE_GNU: usize = 2;
        let handler = (xerbla_ as *const ()).expose_provenance();
        for (name, value) in [("MKL_Set_Interface_Layer", MKL_INTERFACE_GNU), ("scipy_openblas_set_xerbla", handler)] {
            if let Some(setter) = search::symbol(&library.0, name) {
                // SAFETY: each library documents its function as taking this one argument.
                unsafe { words::call::<()>(setter, &vec![value].into(), 1) };
            }
        }
        Ok(library)
    }

    fn symbol(&self, routine: Routine) -> Option<*const c_void> {
        let name = routine.to_string();
        // Libraries agree on no half-precision routine but the products that give f32, and MKL has its own names for them.
        let other_name = match name.as_str() {
            "shgemm" => "gemm_f16f16f32",
            "sbgemm" => "gemm_bf16bf16f32",
            _ if routine.input.is_half() => return None,
            name if routine.family.name == "gemmtr" => name.trim_end_matches('r'),
            name => name,
        };
        let mut symbols =
            [&name, other_name].into_iter().flat_map(|name| [format!("{name}_"), format!("scipy_{name}_")]);
        symbols.find_map(|symbol| search::symbol(&self.0, &symbol))
    }
}

/// An integer argument, or the value next to its valid range if it is the one to spoil.
fn integer(case: &Case, argument: Argument) -> Option<isize> {
    let valid = case.integer(argument)?;
    Some(match argument {
        _ if case.invalid != Some(argument) => valid,
        Argument::IncX | Argument::IncY => 0,
        Argument::Lda | Argument::Ldb | Argument::Ldc => valid - 1,
        _ => -1,
    })
}

fn arguments(case: &Case, arrays: [Address; 3], values: &mut Values) -> Words {
    let word = |&argument: &Argument| match (case.letter(argument), integer(case, argument)) {
        (Some(letter), _) => values.keep(&[if case.invalid == Some(argument) { b'/' } else { letter }]),
        (_, Some(integer)) => values.keep(&(integer as c_int).to_ne_bytes()),
        _ => values.pointer(case, arrays, argument),
    };
    let lengths_of_letters = std::iter::repeat_n(1, case.letters().len());
    let (arguments, operands) = (case.routine.family.arguments.iter(), case.operands());
    let step = |slot: usize| operands[slot].batch_stride() * operands[slot].scalar.size();
    Words {
        first: arguments.clone().map(word).chain(lengths_of_letters).collect(),
        steps: arguments.map(|argument| argument.array().map_or(0, step)).collect(),
        more: case.batch - 1,
    }
}

impl Subject for Fortran {
    fn supports(&self, case: &Case) -> bool {
        let mut integers = case.routine.family.arguments.iter().filter_map(|&argument| case.integer(argument));
        !case.row_major
            && case.batch > 0
            && integers.all(|integer| c_int::try_from(integer).is_ok())
            && self.symbol(case.routine).is_some()
    }

    unsafe fn call(&self, case: &Case, arrays: [Address; 3], repeats: usize) -> Result<Outcome> {
        let routine = case.routine;
        let function =
            self.symbol(routine).ok_or_else(|| ErrorKind::Unsupported.error(format_args!("no {routine}")))?;
        let mut values = Values::default();
        let words = arguments(case, arrays, &mut values);
        // SAFETY: the table gives the routine's signature, and the caller vouches for the arrays.
        let value = unsafe {
            match (routine.formula(), routine.result()) {
                (Formula::Largest, _) => {
                    Some(c64::from(f64::from(words::call::<c_int>(function, &words, repeats)) - 1.0))
                }
                (formula, _) if !formula.is_reduction() => {
                    words::call::<()>(function, &words, repeats);
                    None
                }
                (_, ScalarType::F32) => Some(words::call::<f32>(function, &words, repeats).to_c64()),
                (_, ScalarType::F64) => Some(words::call::<f64>(function, &words, repeats).to_c64()),
                (_, ScalarType::C32) => Some(words::call::<c32>(function, &words, repeats).to_c64()),
                _ => Some(words::call::<c64>(function, &words, repeats)),
            }
        };
        Ok(Outcome { value, strategy: None, refused: REFUSED.take() })
    }
}

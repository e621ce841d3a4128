//! A job's addresses and factors, read as what they are on the CPU: pointers and values.

use anyblas_core::{Address, Batch, Factor, Field, Matrix, Real, Resident, Scalar, c64, with_scalar};
use num_traits::{Float, One};

/// The pointer that an address stands for.
#[inline(always)]
pub fn pointer<T>(address: Address) -> *mut T {
    std::ptr::with_exposed_provenance_mut(address as usize)
}

/// Where a matrix of a batch is. The batch must have it.
#[inline(always)]
pub unsafe fn address_in_batch(matrix: &Matrix, index: usize) -> Address {
    match matrix.batch {
        Batch::Stride(stride) => {
            matrix.address.wrapping_add_signed((index as isize * stride * matrix.scalar.size() as isize) as i64)
        }
        Batch::Table(table) => {
            // SAFETY: the table has an address for each matrix of the batch.
            matrix.address.wrapping_add(unsafe { pointer::<Address>(table).add(index).read_unaligned() })
        }
    }
}

/// A matrix of a batch in host memory, by itself.
///
/// # Safety
///
/// The batch has it.
#[inline(always)]
pub unsafe fn member(matrix: &Matrix, index: usize) -> Matrix {
    // SAFETY: the caller's promise.
    Matrix::new(unsafe { address_in_batch(matrix, index) }, matrix.scalar, matrix.layout)
}

/// The value of α or β.
///
/// # Safety
///
/// A factor that is in memory is readable, and is a `T` or a `T::Real`.
#[inline(always)]
pub unsafe fn value<T: Field>(factor: &Factor) -> T {
    match *factor {
        Factor::Host(value) => T::from_c64(value),
        Factor::Device(Resident { address, scalar, conjugate, .. }) => {
            // SAFETY: the caller's promise.
            let value = unsafe {
                if scalar.is_complex() { *pointer(address) } else { T::from_parts(*pointer(address), T::zero().re()) }
            };
            if conjugate { value.conj() } else { value }
        }
        Factor::NonZero(Resident { address, scalar, .. }) => {
            let parts = pointer::<T::Real>(address);
            // SAFETY: the caller's promise.
            let is_zero =
                (0..=usize::from(scalar.is_complex())).all(|part| unsafe { *parts.add(part) } == T::zero().re());
            if is_zero { T::zero() } else { T::one() }
        }
    }
}

/// The value of an α or β that is not an integer.
///
/// # Safety
///
/// A factor that is in memory is readable.
#[inline(always)]
pub unsafe fn number(factor: Factor) -> c64 {
    match factor {
        Factor::Host(number) => number,
        Factor::Device(Resident { scalar, .. }) | Factor::NonZero(Resident { scalar, .. }) => {
            // SAFETY: the caller's promise.
            with_scalar!(scalar, E => unsafe { value::<<E as Scalar>::Sum>(&factor) }.to_c64())
        }
    }
}

/// `factor · x`. A factor with no imaginary part scales each part, so that it cannot turn an infinity into NaN.
#[inline(always)]
pub fn scale<T: Field>(factor: T, x: T) -> T {
    if is_real(factor) { T::from_parts(factor.re() * x.re(), factor.re() * x.im()) } else { factor * x }
}

/// A factor that makes a complex number real, and their product, by Smith's method: nothing is squared.
#[inline(always)]
pub fn realize<T: Field>(value: T) -> (T, T::Real) {
    let (re, im) = (value.re(), value.im());
    let is_wide = re.abs() >= im.abs();
    let (large, small) = if is_wide { (re, im) } else { (im, re) };
    // Halving keeps sums of two large parts finite.
    let size = if large.abs() > One::one() { Real::from_f64(0.5) } else { T::Real::one() };
    let share = size * (small / large);
    let (x, y) = if is_wide { (size, share) } else { (share, size) };
    (T::from_parts(x, -y), re * x + im * y)
}

/// Whether a value has no imaginary part.
#[inline(always)]
pub fn is_real<T: Field>(value: T) -> bool {
    value.im() == T::zero().im()
}

/// Lets the parts of a job share raw pointers.
#[derive(Clone, Copy)]
pub struct Shared<T>(pub T);

// SAFETY: using a raw pointer is unsafe in itself, and it is there that parts promise to keep out of each other's way.
unsafe impl<T> Sync for Shared<*mut T> {}

impl<T: Copy> Shared<T> {
    /// The pointer. A closure that named the field would capture the field alone.
    #[inline(always)]
    pub fn get(&self) -> T {
        self.0
    }
}

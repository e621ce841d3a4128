//! Products on a GPU that has less and less memory to spare for them.

use crate::devices;
use anyblas::kernel::Loan;
use anyblas::{Device, ErrorKind, Matrix, MatrixMut, Memory, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

type Product = fn(&Device, Matrix<'_, f32>, MatrixMut<'_, f32>) -> Result;

/// The same device, with no piece of workspace larger than `limit`, and the size of the largest that it has asked for.
fn limited(device: &Device, limit: u64) -> Result<(Device, Arc<AtomicU64>)> {
    let (gpu, largest) = (device.gpu()?.clone(), Arc::new(AtomicU64::new(0)));
    let asked = largest.clone();
    let lend = move |bytes| {
        asked.fetch_max(bytes, Relaxed);
        if bytes > limit {
            return Err(ErrorKind::OutOfMemory.error("past the test's limit"));
        }
        gpu.allocate(bytes).map(|memory| Loan { address: memory.address(), owner: Box::new(memory) })
    };
    // SAFETY: the stream is the default one, and dropping a loan waits for the device.
    Ok((unsafe { device.with_lender(lend) }, largest))
}

/// Checks that each eighth of the workspace, down to `least` bytes, gives the CPU's result, which is exact.
fn check([rows, depth, columns]: [usize; 3], least: u64, product: Product) -> Result {
    let mut random = fastrand::Rng::with_seed(0);
    let [a, c] = [depth, columns].map(|len| Vec::from_iter((0..rows * len).map(|_| f32::from(random.i8(-1..=1)))));
    let run = |device: &Device| {
        let (a, mut c) = (device.upload(&a)?, device.upload(&c)?);
        product(device, a.matrix(rows, depth)?, c.matrix_mut(rows, columns)?)?;
        c.to_vec()
    };
    let [cpu, gpu] = &devices()[..] else { unreachable!("the build has GPUs") };
    let (expected, (unlimited, wanted)) = (run(cpu)?, limited(gpu, u64::MAX)?);
    assert!(run(&unlimited)? == expected && wanted.load(Relaxed) > least, "it asked for {wanted:?} bytes");
    let mut limit = wanted.load(Relaxed);
    while limit > least {
        limit = least.max(limit / 8);
        assert!(run(&limited(gpu, limit)?.0)? == expected, "with {limit} bytes");
    }
    Ok(())
}

#[test]
fn a_deep_product_needs_no_workspace() -> Result {
    check([40, 8192, 40], 0, |device, a, c| device.matmul(1.0, a, a.transpose(), 1.0, c))
}

#[test]
fn a_product_in_place_needs_one_column() -> Result {
    check([300, 300, 50], 4 * 300, |device, a, b| device.matmul_in_place(1.0, a.lower(), b))
}

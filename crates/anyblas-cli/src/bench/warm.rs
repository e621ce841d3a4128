//! Compiles the kernels of several cases at once. One after another they would take longer than the timing does.

use crate::routines::{Case, slot};
use crate::subject::{Native, Run, Subject};
use anyblas::{Device, Result};
use std::sync::Mutex;

/// Cases whose arrays are larger than this are left to compile their own kernels.
const MOST_BYTES: usize = 1 << 30;

/// Makes each call once, on zeros and for nothing but its kernels. A failure shows when the case is checked.
pub fn compile(device: &Device, cases: &[Case]) -> Result {
    let bytes = |case: &Case| {
        let lengths = case.fits().then(|| case.lengths())?;
        let bytes = slot::ALL.map(|slot| lengths[slot].saturating_mul(case.operand(slot).scalar.size()));
        bytes.into_iter().max().filter(|&bytes| bytes <= MOST_BYTES)
    };
    // Inputs stay zero, since no call writes the buffer that holds them.
    let most = cases.iter().filter_map(bytes).max().unwrap_or(0);
    let (inputs, outputs) = (device.zeros::<u8>(most)?, device.zeros::<u8>(most)?);
    device.synchronize()?;
    let (addresses, queue) =
        ([inputs.address(), outputs.address()], Mutex::new(cases.iter().filter(|case| bytes(case).is_some())));
    let work = || -> Result {
        // SAFETY: the streams race only on the values of outputs, from which no kernel takes an address, and which
        // nobody looks at. Both buffers are as long as any array, and outlast the work.
        unsafe {
            let stream = device.new_stream()?;
            let subject = Native::new(&stream)?;
            let next = || queue.lock().expect("nothing panics while it is held").next();
            for case in std::iter::from_fn(next).filter(|case| subject.supports(case)) {
                _ = subject.call(
                    case,
                    slot::ALL.map(|slot| addresses[usize::from(case.outputs().contains(&slot))]),
                    &Run::once(),
                );
            }
            stream.synchronize()
        }
    };
    crate::side_by_side(crate::cores().min(cases.len()), work);
    Ok(())
}

//! Two kinds of load that NVIDIA's compiler does not choose by itself. Before sm_80 and elsewhere they are plain ones.

use crate::number::*;
use crate::threads::{is_sm_from, read};
use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;

/// Reads an element, and asks the L2 cache for the rest of its line, which some block will soon want. Memory is quicker
/// in whole lines, and a wave's elements need not start on one.
#[cube]
pub fn load_ahead(address: u64, #[comptime] scalar: ScalarType) -> Number {
    if comptime!(is_sm_from(80)) { load_by_parts(true, address, 0u32, true, scalar) } else { load(address, scalar) }
}

/// [`load_if`], with a test that never becomes a branch.
#[cube]
pub fn load_predicated(wanted: bool, address: u64, #[comptime] index: u32, #[comptime] scalar: ScalarType) -> Number {
    if comptime!(is_sm_from(80)) {
        load_by_parts(wanted, address, comptime!(index * bytes(scalar)), false, scalar)
    } else {
        load_if(wanted, address, comptime!(i64::from(index)), scalar)
    }
}

#[cube]
fn load_by_parts(
    wanted: bool,
    address: u64,
    #[comptime] offset: u32,
    #[comptime] ahead: bool,
    #[comptime] scalar: ScalarType,
) -> Number {
    let part = comptime!(scalar.part());
    let first = load_part(wanted, address, offset, ahead, part);
    if comptime!(scalar.is_complex()) {
        number(first, load_part(wanted, address, comptime!(offset + bytes(part)), ahead, part))
    } else {
        Number::new(first)
    }
}

#[cube]
fn load_part(
    wanted: bool,
    address: u64,
    #[comptime] offset: u32,
    #[comptime] ahead: bool,
    #[comptime] part: ScalarType,
) -> Real {
    let (address, wanted) = (read::<u64>(address), u32::cast_from(wanted));
    let kind = comptime!(format!("{}.u{}", if ahead { ".L2::128B" } else { "" }, 8 * bytes(part)));
    if comptime!(is_double(part)) {
        let bits: u64;
        gpu_asm!(
            "{{ .reg .pred p; setp.ne.u32 p, {2}, 0; mov.b64 {0}, 0; @p ld.global{kind} {0}, [{1}+{offset}]; }}",
            out(_) bits, in(_) address, in(_) wanted
        );
        Real::reinterpret(bits)
    } else {
        let bits: u32;
        gpu_asm!(
            "{{ .reg .pred p; setp.ne.u32 p, {2}, 0; mov.b32 {0}, 0; @p ld.global{kind} {0}, [{1}+{offset}]; }}",
            out(_) bits, in(_) address, in(_) wanted
        );
        if comptime!(part.is_half()) { Real::cast_from(widen(bits, part)) } else { Real::reinterpret(bits) }
    }
}

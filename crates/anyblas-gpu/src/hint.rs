//! Kinds of load that NVIDIA's compiler does not choose by itself. Before sm_80 and elsewhere they are plain ones.

use crate::number::*;
use crate::threads::{is_sm_from, read};
use anyblas_core::{Layout, Matrix, ScalarType};
use anyblas_kernel::prelude::*;

arguments! {
    /// Whether the L2 cache gives up a matrix's lines before any others.
    pub struct Eviction {
        first: u32,
    }
}

impl Eviction {
    /// For a matrix that is read once. One that is well past the cache's size would leave nothing of use there, and would
    /// push out the vectors and partial sums. A smaller one may be found there by the next call.
    pub fn of(gpu: &Gpu, a: &Matrix) -> Self {
        let most = gpu.properties().cache_bytes.map_or(u64::MAX, |bytes| u64::from(bytes) * 3 / 2);
        Self { first: (stored_elements(&a.layout) > most / a.scalar.size() as u64).into() }
    }
}

/// All of the elements but the corners outside the stored diagonals. Each side is at most 2^30.
fn stored_elements(layout: &Layout) -> u64 {
    let (rows, columns) = (layout.rows as i64, layout.columns as i64);
    let triangle = |side: i64| side.max(0) * (side + 1) / 2;
    let corner = |side, across| triangle(side) - triangle(side - across);
    let under = corner(rows - 1 + layout.lowest as i64, columns);
    (rows * columns - under - corner(columns - 1 - layout.highest as i64, rows)) as u64
}

/// An [`Eviction`] in the form that loads take.
#[derive(CubeType)]
pub struct Policy {
    bits: u64,
}

#[cube]
impl Policy {
    pub fn new(eviction: &Eviction) -> Policy {
        let bits = if comptime!(is_sm_from(80)) {
            select(eviction.first != 0, create_policy(true), create_policy(false))
        } else {
            0u64.runtime()
        };
        Policy { bits }
    }

    /// Reads element `index` from an address, perhaps [`ahead`](load_ahead). There is no form with a test, since the
    /// compiler would add a vote to each load.
    pub fn load(
        &self,
        address: u64,
        #[comptime] index: u32,
        #[comptime] ahead: bool,
        #[comptime] scalar: ScalarType,
    ) -> Number {
        if comptime!(is_sm_from(80)) {
            load_by_parts(true, address, self.bits, index, comptime!(Hints { ahead, policy: true }), scalar)
        } else {
            load(address + comptime!(u64::from(index * bytes(scalar))), scalar)
        }
    }
}

#[cube]
fn create_policy(#[comptime] first: bool) -> u64 {
    let priority = comptime!(if first { "first" } else { "normal" });
    let bits: u64;
    gpu_asm!("createpolicy.fractional.L2::evict_{priority}.b64 {}, 1.0;", out(_) bits);
    bits
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Hints {
    ahead: bool,
    policy: bool,
}

/// Reads an element, and asks the L2 cache for the rest of its line, which some block will soon want. Memory is quicker
/// in whole lines, and a wave's elements need not start on one.
#[cube]
pub fn load_ahead(address: u64, #[comptime] scalar: ScalarType) -> Number {
    if comptime!(is_sm_from(80)) {
        load_by_parts(true, address, 0u64, 0u32, comptime!(Hints { ahead: true, policy: false }), scalar)
    } else {
        load(address, scalar)
    }
}

/// [`load_if`], with a test that never becomes a branch.
#[cube]
pub fn load_predicated(wanted: bool, address: u64, #[comptime] index: u32, #[comptime] scalar: ScalarType) -> Number {
    if comptime!(is_sm_from(80)) {
        load_by_parts(wanted, address, 0u64, index, comptime!(Hints { ahead: false, policy: false }), scalar)
    } else {
        load_if(wanted, address, comptime!(i64::from(index)), scalar)
    }
}

#[cube]
fn load_by_parts(
    wanted: bool,
    address: u64,
    policy: u64,
    #[comptime] index: u32,
    #[comptime] hints: Hints,
    #[comptime] scalar: ScalarType,
) -> Number {
    let (part, offset) = comptime!((scalar.part(), index * bytes(scalar)));
    let first = load_part(wanted, address, policy, offset, hints, part);
    if comptime!(scalar.is_complex()) {
        number(first, load_part(wanted, address, policy, comptime!(offset + bytes(part)), hints, part))
    } else {
        Number::new(first)
    }
}

#[cube]
fn load_part(
    wanted: bool,
    address: u64,
    policy: u64,
    #[comptime] offset: u32,
    #[comptime] hints: Hints,
    #[comptime] part: ScalarType,
) -> Real {
    let (address, wanted, policy) = (read::<u64>(address), u32::cast_from(wanted), read::<u64>(policy));
    let load = comptime!({
        let (hint, operand) = if hints.policy { (".L2::cache_hint", ", policy") } else { ("", "") };
        let ahead = if hints.ahead { ".L2::128B" } else { "" };
        format!("ld.global{hint}{ahead}.u{} value, [address+{offset}]{operand}", 8 * bytes(part))
    });
    if comptime!(is_double(part)) {
        Real::reinterpret(issue_load::<u64>(wanted, address, policy, load))
    } else {
        let bits = issue_load::<u32>(wanted, address, policy, load);
        if comptime!(part.is_half()) { Real::cast_from(widen(bits, part)) } else { Real::reinterpret(bits) }
    }
}

/// Runs the instruction `load` if it is `wanted`, and else gives 0.
#[cube]
fn issue_load<T: CubePrimitive>(wanted: u32, address: u64, policy: u64, #[comptime] load: String) -> T {
    let size = T::size().comptime();
    let width = comptime!(8 * size);
    let bits: T;
    gpu_asm!(
        "{{ .reg .pred p; .reg .b{width} value; .reg .b64 address, policy; mov.b64 address, {1}; mov.b64 policy, {3}; \
         setp.ne.u32 p, {2}, 0; mov.b{width} value, 0; @p {load}; mov.b{width} {0}, value; }}",
        out(_) bits, in(_) address, in(_) wanted, in(_) policy
    );
    bits
}

#[cfg(test)]
mod tests {
    use super::*;
    use itertools::iproduct;

    #[test]
    fn the_stored_elements_of_any_band_are_counted() {
        for (rows, columns, lowest, highest) in iproduct!(1..7, 1..7, -7..=0, 0..=7) {
            let layout = Layout { lowest, highest, ..Layout::strided(rows, columns, 1, 8) };
            let stored: usize = (0..columns).map(|column| layout.stored_rows(column).len()).sum();
            assert_eq!(stored_elements(&layout), stored as u64, "{layout:?}");
        }
    }
}

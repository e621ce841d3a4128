//! Hopper's instructions as small functions: barriers, bulk copies and matrix products. Shared addresses are `u32`.
//!
//! `gpu_asm!` has no in-out operand, so a warpgroup's accumulator lives in named PTX registers, `acc0..accN`.

use crate::number::{Number, Real, Words, bytes, im, is_double, narrow_pair, number, parts, re, real, widen};
use crate::threads::read;
use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;

/// Gives this warpgroup `count` registers a thread. One that shrinks must do so before another can grow.
#[cube]
pub fn set_registers(#[comptime] change: &str, #[comptime] count: u32) {
    gpu_asm!("setmaxnreg.{change}.sync.aligned.u32 {count};");
}

/// True in one lane of the warp, the same each time. Unlike a test of the lane, it tells the assembler that only one runs.
#[cube]
pub fn elect() -> bool {
    let elected: u32;
    gpu_asm!("{{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 {}, 1, 0, p; }}", out(_) elected);
    elected != 0
}

#[cube]
pub fn barrier_init(barrier: u32, #[comptime] arrivals: u32) {
    gpu_asm!("mbarrier.init.shared::cta.b64 [{}], {arrivals};", in(_) barrier);
}

#[cube]
pub fn barrier_arrive(barrier: u32) {
    gpu_asm!("mbarrier.arrive.shared::cta.b64 _, [{}];", in(_) barrier);
}

/// Arrives at a barrier of one of the cluster's blocks.
#[cube]
pub fn barrier_arrive_in(block: u32, barrier: u32) {
    gpu_asm!(
        "{{ .reg .b32 a; mapa.shared::cluster.u32 a, {}, {}; mbarrier.arrive.shared::cluster.b64 _, [a]; }}",
        in(_) barrier, in(_) block
    );
}

/// Arrives once the copies that this thread has started are in shared memory.
#[cube]
pub fn barrier_arrive_after_copies(barrier: u32) {
    gpu_asm!("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [{}];", in(_) barrier);
}

#[cube]
pub fn barrier_expect(barrier: u32, bytes: u32) {
    gpu_asm!("mbarrier.arrive.expect_tx.shared::cta.b64 _, [{}], {};", in(_) barrier, in(_) read::<u32>(bytes));
}

#[cube]
pub fn barrier_wait(barrier: u32, phase: u32) {
    gpu_asm!(
        "{{ .reg .pred p; RETRY: mbarrier.try_wait.parity.shared::cta.b64 p, [{}], {}; @!p bra RETRY; }}",
        in(_) barrier, in(_) read::<u32>(phase)
    );
}

/// Whether [`barrier_wait`] would return at once. Only a use of the answer waits for it.
#[cube]
pub fn barrier_test(barrier: u32, phase: u32) -> bool {
    let done: u32;
    gpu_asm!(
        "{{ .reg .pred p; mbarrier.test_wait.parity.shared::cta.b64 p, [{1}], {2}; selp.u32 {0}, 1, 0, p; }}",
        out(_) done, in(_) barrier, in(_) read::<u32>(phase)
    );
    done != 0
}

/// Orders this thread's earlier accesses to shared memory before what the copy engine does later.
#[cube]
pub fn fence_copy_engine() {
    gpu_asm!("fence.proxy.async.shared::cta;");
}

/// Starts the copy of one box of a tensor map to shared memory, or to that of `both` blocks of a pair. Each one's barrier
/// counts the bytes.
#[cube]
pub fn load_box(to: u32, map: u64, corner: (u32, u32, u32), barrier: u32, #[comptime] both: bool) {
    let (multicast, mask) = comptime!(if both { (".multicast::cluster", ", 3") } else { ("", "") });
    gpu_asm!(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes{multicast} [{}], [{}, {{{}, {}, {}}}], [{}]{mask};",
        in(_) to, in(_) map, in(_) corner.0, in(_) corner.1, in(_) corner.2, in(_) barrier
    );
}

/// Starts the copy of one box from shared memory to a tensor map, which drops what is past its edges.
#[cube]
pub fn store_box(map: u64, corner: (u32, u32, u32), from: u32) {
    gpu_asm!(
        "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [{}, {{{}, {}, {}}}], [{}]; cp.async.bulk.commit_group;",
        in(_) map, in(_) corner.0, in(_) corner.1, in(_) corner.2, in(_) from
    );
}

/// Starts the copy of `len` bytes to shared memory, which a barrier counts. They are whole, aligned pieces of 16.
#[cube]
pub fn load_bytes(to: u32, from: u64, len: u32, barrier: u32) {
    gpu_asm!(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [{}], [{}], {}, [{}];",
        in(_) to, in(_) from, in(_) len, in(_) barrier
    );
}

/// Starts the copy of such bytes from shared memory.
#[cube]
pub fn store_bytes(to: u64, from: u32, len: u32) {
    gpu_asm!(
        "cp.async.bulk.global.shared::cta.bulk_group [{}], [{}], {}; cp.async.bulk.commit_group;",
        in(_) to, in(_) from, in(_) len
    );
}

/// Waits until all but this thread's last `pending` stores have left shared memory.
#[cube]
pub fn wait_for_stores(#[comptime] pending: u32) {
    gpu_asm!("cp.async.bulk.wait_group.read {pending};");
}

/// The lesser of two integers, hidden from NVRTC's optimiser, which can spend minutes reassociating a long chain.
#[cube]
pub fn lesser(a: u32, b: u32) -> u32 {
    let value: u32;
    gpu_asm!("min.u32 {}, {}, {};", out(_) value, in(_) read::<u32>(a), in(_) b, options(pure, nomem));
    value
}

/// The greater of `a` and the magnitude of `b`, or NaN if either is.
#[cube]
pub fn greater_magnitude(a: f32, b: f32) -> f32 {
    let value: f32;
    gpu_asm!(
        "{{ .reg .f32 m; abs.f32 m, {2}; max.NaN.f32 {0}, {1}, m; }}",
        out(_) value, in(_) read::<f32>(a), in(_) b, options(pure, nomem)
    );
    value
}

/// Whether `condition` holds in any of the `threads` threads that call this.
#[cube]
pub fn any_of(condition: bool, #[comptime] threads: u32) -> bool {
    let any: u32;
    gpu_asm!(
        "{{ .reg .pred p; setp.ne.u32 p, {1}, 0; bar.red.or.pred p, 1, {threads}, p; selp.u32 {0}, 1, 0, p; }}",
        out(_) any, in(_) u32::cast_from(condition)
    );
    any != 0
}

fn bits_type(double: bool) -> &'static str {
    if double { "b64" } else { "b32" }
}

#[cube]
pub fn load_shared(address: u32, #[comptime] offset: u32, #[comptime] double: bool) -> Real {
    let kind = comptime!(bits_type(double));
    let value: Real;
    gpu_asm!("ld.shared.{kind} {}, [{} + {offset}];", out(_) value, in(_) address);
    value
}

#[cube]
pub fn load_shared_piece(address: u32) -> Words {
    let words: Words;
    gpu_asm!("ld.shared.v4.b32 {}, [{}];", out(_) words, in(_) address);
    words
}

#[cube]
pub fn store_shared(address: u32, value: Real, #[comptime] double: bool) {
    let kind = comptime!(bits_type(double));
    gpu_asm!("st.shared.{kind} [{}], {};", in(_) address, in(_) value);
}

/// [`load`](crate::number::load) from shared memory.
#[cube]
pub fn read_shared(address: u32, #[comptime] scalar: ScalarType) -> Number {
    let double = comptime!(is_double(scalar));
    if comptime!(scalar.is_half()) {
        Number::cast_from(widen(load_shared_halves(address, address, 0u32), scalar))
    } else if comptime!(scalar.is_complex()) {
        number(load_shared(address, 0u32, double), load_shared(address, comptime!(bytes(scalar.part())), double))
    } else {
        Number::new(load_shared(address, 0u32, double))
    }
}

/// [`store`](crate::number::store) to shared memory.
#[cube]
pub fn write_shared(address: u32, value: Number, #[comptime] scalar: ScalarType) {
    if comptime!(scalar.is_half()) {
        store_shared_half(address, narrow_pair(f32::cast_from(re(value)), 0.0f32, scalar));
    } else {
        store_shared(address, re(value), comptime!(is_double(scalar)));
        if comptime!(scalar.is_complex()) {
            store_shared(address + comptime!(bytes(scalar.part())), im(value), comptime!(is_double(scalar)));
        }
    }
}

/// Reads the shared memory of one of the cluster's blocks.
#[cube]
pub fn load_cluster(address: u32, #[comptime] block: u32, #[comptime] double: bool) -> Real {
    let kind = comptime!(bits_type(double));
    let value: Real;
    gpu_asm!(
        "{{ .reg .b32 a; mapa.shared::cluster.u32 a, {1}, {block}; ld.shared::cluster.{kind} {0}, [a]; }}",
        out(_) value, in(_) address
    );
    value
}

/// The 16 bits that are `offset` bytes past each of two addresses, in one word.
#[cube]
pub fn load_shared_halves(low: u32, high: u32, #[comptime] offset: u32) -> u32 {
    let word: u32;
    gpu_asm!(
        "{{ .reg .b16 l, h; ld.shared.b16 l, [{1} + {offset}]; ld.shared.b16 h, [{2} + {offset}]; mov.b32 {0}, {{l, h}}; }}",
        out(_) word, in(_) low, in(_) high
    );
    word
}

#[cube]
pub fn store_shared_half(address: u32, bits: u32) {
    gpu_asm!("st.shared.b16 [{}], {};", in(_) address, in(_) bits);
}

/// If `wanted`, starts the copy of `size` aligned bytes to shared memory. Those from `len` on are not read, and become 0.
/// It goes through the L1 cache, which merges the reads of a sector that two pieces share.
#[cube]
pub fn copy_bytes(wanted: bool, to: u32, from: u64, len: i32, #[comptime] size: u32) {
    gpu_asm!(
        "{{ .reg .pred p; setp.ne.u32 p, {0}, 0; @p cp.async.ca.shared.global [{1}], [{2}], {size}, {3}; }}",
        in(_) u32::cast_from(wanted), in(_) to, in(_) read::<u64>(from), in(_) clamp(len, 0i32, comptime!(size as i32))
    );
}

/// The same for all of the bytes, or if `is_zero` for none. A length would cost six more instructions.
#[cube]
pub fn copy_piece(wanted: bool, to: u32, from: u64, is_zero: bool, #[comptime] size: u32) {
    gpu_asm!(
        "{{ .reg .pred p, q; setp.ne.u32 p, {0}, 0; setp.ne.u32 q, {3}, 0; @p cp.async.ca.shared.global [{1}], [{2}], {size}, q; }}",
        in(_) u32::cast_from(wanted), in(_) to, in(_) read::<u64>(from), in(_) u32::cast_from(is_zero)
    );
}

#[cube]
pub fn store_shared_pair(address: u32, first: Real, second: Real, #[comptime] double: bool) {
    let kind = comptime!(bits_type(double));
    gpu_asm!("st.shared.v2.{kind} [{}], {{{}, {}}};", in(_) address, in(_) first, in(_) second);
}

#[cube]
pub fn store_shared_word(address: u32, word: u32) {
    gpu_asm!("st.shared.b32 [{}], {};", in(_) address, in(_) word);
}

#[cube]
pub fn store_shared_words(address: u32, #[comptime] offset: u32, first: u32, second: u32) {
    gpu_asm!("st.shared.v2.b32 [{} + {offset}], {{{}, {}}};", in(_) read::<u32>(address), in(_) first, in(_) second);
}

#[cube]
pub fn declare_registers() {
    gpu_asm!(".reg .b32 acc<128>, held<16>;");
}

/// Loads a warp's 16 x 16 of 16-bit elements to one of four fragments. Each lane gives the address of 16 bytes.
#[cube]
pub fn load_fragment(address: u32, #[comptime] fragment: u32) {
    let registers = comptime!(register_list("held", 4 * fragment, 4));
    gpu_asm!("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {{{registers}}}, [{}];", in(_) address);
}

fn register_list(name: &str, first: u32, len: u32) -> String {
    (first..first + len).map(|i| format!("{name}{i}")).collect::<Vec<_>>().join(",")
}

#[cube]
pub fn clear_accumulator(#[comptime] register: u32) {
    gpu_asm!("mov.b32 acc{register}, 0;");
}

#[cube]
pub fn accumulator(#[comptime] register: u32) -> Real {
    let value: Real;
    gpu_asm!("mov.b32 {}, acc{register};", out(_) value);
    value
}

/// One warpgroup product of 64 x `width` by 32 bytes of depth, from tiles of 128-byte rows that are swizzled as a tensor map does it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Wgmma {
    pub elements: [ScalarType; 2],
    pub width: u32,
    /// Whether the rows of each operand's tile run across the depth, not along it.
    pub transposed: [bool; 2],
}

impl Wgmma {
    /// The upper bits of a tile's descriptor: the swizzle, 1 KiB between groups of 8 rows, and 8 KiB between boxes.
    const DESCRIPTOR: u64 = 1 << 62 | (1024 >> 4) << 32 | (8192 >> 4) << 16;

    /// The bytes from one slice of depth to the next, in each operand's tile.
    pub fn slice_bytes(self) -> [u32; 2] {
        self.transposed.map(|transposed| if transposed { 16 * 128 } else { 32 })
    }

    fn name(self) -> String {
        let ([left, right], width) = (self.elements, self.width);
        match left {
            ScalarType::I8 => format!("m64n{width}k32.s32.s8.s8"),
            _ => format!("m64n{width}k{}.f32.{left}.{right}", 32 / left.size()),
        }
    }

    /// The last operands: the inputs' signs for floats, and their transposes for the 16-bit types.
    fn options(self) -> String {
        let [left, right] = self.transposed.map(u8::from);
        match self.elements[0] {
            ScalarType::I8 => String::new(),
            element if element.is_fp8() => ", 1, 1".into(),
            _ => format!(", 1, 1, {left}, {right}"),
        }
    }
}

/// Starts `acc[first..] = a·bᵀ + (keep ? acc[first..] : 0)`. The addresses of the tiles are divided by 16.
#[cube]
pub fn multiply(a: u32, b: u32, #[comptime] keep: bool, #[comptime] first: u32, #[comptime] shape: Wgmma) {
    let (name, options, width) = comptime!((shape.name(), shape.options(), shape.width));
    let registers = comptime!(register_list("acc", first, width / 2));
    let keep = comptime!(u8::from(keep));
    let (low, high) = comptime!((Wgmma::DESCRIPTOR as u32, (Wgmma::DESCRIPTOR >> 32) as u32));
    gpu_asm!(
        "{{ .reg .b64 a, b; mov.b64 a, {{{}, {high}}}; mov.b64 b, {{{}, {high}}};",
        "wgmma.mma_async.sync.aligned.{name} {{{registers}}}, a, b, {keep}{options}; }}",
        in(_) a + low, in(_) b + low
    );
}

/// The same with a in a [fragment](load_fragment).
#[cube]
pub fn multiply_held(
    #[comptime] fragment: u32,
    b: u32,
    #[comptime] keep: bool,
    #[comptime] first: u32,
    #[comptime] shape: Wgmma,
) {
    let (name, keep) = comptime!((shape.name(), u8::from(keep)));
    let (registers, a) =
        comptime!((register_list("acc", first, shape.width / 2), register_list("held", 4 * fragment, 4)));
    let (low, high) = comptime!((Wgmma::DESCRIPTOR as u32, (Wgmma::DESCRIPTOR >> 32) as u32));
    gpu_asm!(
        "{{ .reg .b64 b; mov.b64 b, {{{}, {high}}};",
        "wgmma.mma_async.sync.aligned.{name} {{{registers}}}, {{{a}}}, b, {keep}, 1, 1, 0; }}",
        in(_) b + low
    );
}

#[cube]
pub fn begin_products() {
    gpu_asm!("wgmma.fence.sync.aligned;");
}

/// Closes a group of products.
#[cube]
pub fn end_products() {
    gpu_asm!("wgmma.commit_group.sync.aligned;");
}

/// Waits for all but the last `pending` groups.
#[cube]
pub fn wait_for_products(#[comptime] pending: u32) {
    gpu_asm!("wgmma.wait_group.sync.aligned {pending};");
}

pub type Two = Vector<Real, Const<2>>;
pub type Four = Vector<Real, Const<4>>;

/// A multiprocessor's most shared memory, of which it keeps 1 KiB for each block.
pub const SHARED_CAPACITY: u32 = 228 << 10;

/// The rows of [one warp's instruction](multiply_fragments), and its real columns.
pub const STRIP_ROWS: u32 = 16;
pub const GROUP_COLUMNS: u32 = 8;

/// The elements of depth in it.
pub fn slice_depth(input: ScalarType) -> u32 {
    if input.is_half() { 16 } else { 8 / parts(input) }
}

/// The four sums that a lane has of one instruction: two neighbouring real columns, in two rows that are 8 apart.
pub type Quad<Sum> = Vector<Sum, Const<4>>;

#[cube]
pub fn zero_quads<Sum: Float>(#[comptime] len: u32) -> Array<Quad<Sum>> {
    let mut sums = Array::<Quad<Sum>>::new(comptime!(len as usize));
    #[unroll]
    for i in 0..comptime!(len as usize) {
        sums[i] = Vector::new(Sum::from_int(0));
    }
    sums
}

/// a·bᵀ + c for one warp, on 16 x 8. A register holds two elements of a 16-bit `input`, and else a part as an f64.
#[cube]
pub fn multiply_fragments<Factor: Scalar, Sum: Scalar>(
    a: Vector<Factor, Const<4>>,
    b: Vector<Factor, Const<2>>,
    c: Vector<Sum, Const<4>>,
    #[comptime] input: ScalarType,
) -> Vector<Sum, Const<4>> {
    let name = comptime!(match input.is_half() {
        true => format!("k16.row.col.f32.{input}.{input}.f32"),
        false => "k8.row.col.f64.f64.f64.f64".into(),
    });
    let sums: Vector<Sum, Const<4>>;
    gpu_asm!(
        "mma.sync.aligned.m16n8{name} {}, {}, {}, {};",
        out(_) sums, in(_) read::<Vector<Factor, Const<4>>>(a), in(_) read::<Vector<Factor, Const<2>>>(b), in(_) read::<Vector<Sum, Const<4>>>(c), options(nomem)
    );
    sums
}

/// The parts that this lane holds of complex inputs, in [`multiply_fragments`]. The product is a real one of twice the
/// depth and twice the columns, whose right input has the block (re, im; −im, re) for each element.
#[cube]
pub fn complex_parts(#[comptime] input: ScalarType) -> (u32, u32) {
    let parts = comptime!(parts(input));
    (UNIT_POS % parts, (UNIT_POS ^ (UNIT_POS / 4)) % parts)
}

/// The sign of this lane's corner of those blocks, if each input is conjugated 0 or 1 times.
#[cube]
pub fn complex_sign(left: u32, right: u32) -> Real {
    let parts = complex_parts(comptime!(ScalarType::C64));
    select((parts.0 * (parts.1 + left) + parts.1 * right) % 2 == 1, real(-1.0f32), real(1.0f32))
}

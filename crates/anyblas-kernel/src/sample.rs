//! A kernel for each half operation, conversion and fragment product, to disassemble and to test.

use crate::element::{convert, narrow_pair};
use crate::emit::{self, Word};
use crate::fragment::{Cursor, Storage, WIDEST_ACCESS};
use crate::half::{self, Half};
use crate::matrix::Role;
use crate::{BF16, BF16x2, Block, Combination, ElementType, Expand, F16, F16x2, Kernel, Order, Pointer, Target};
use anyblas_core::{Error, ErrorKind, Result};
use cubecl::ir::interfaces::TypedExt;
use cubecl::ir::prelude::Value;
use cubecl::prelude::*;
use std::fmt::{self, Display};
use std::str::FromStr;

/// The least that Vulkan allows of a block.
const ELEMENTWISE_THREADS: u32 = 128;

/// A kernel that does one operation of this crate, known by a name such as `add-fp16x2`, `narrow-e4m3` or
/// `mma-fp16-fp32-16x16x16`.
///
/// Its arguments are the addresses of `a`, `b`, `c` and the result. A product is one block, whose B is
/// column-major and the others are row-major. Otherwise each thread takes a 32-bit word from each array.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Sample(Job);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Job {
    Elementwise { function: &'static str, kind: ElementType, paired: bool },
    Product(Combination),
}

macro_rules! half_functions {
    ($($name:ident($($operand:tt),+)),+) => {
        const HALF_FUNCTIONS: &[&str] = &[$(stringify!($name)),+];

        fn half_function<H: Half>(scope: &Scope, name: &str, words: [Word; 3]) -> Value {
            let operands = words.map(|word| H::__expand_from_word(scope, word));
            match name {
                $(stringify!($name) => half::$name::expand::<H>(scope, $(operands[$operand]),+).read_value(scope),)+
                _ => unreachable!("a sample's function comes from the list"),
            }
        }
    };
}
half_functions! {
    add(0, 1), sub(0, 1), mul(0, 1), fma(0, 1, 2), add_sat(0, 1), sub_sat(0, 1), mul_sat(0, 1), fma_sat(0, 1, 2),
    saturate(0), neg(0), div(0, 1), abs(0), min(0, 1), max(0, 1), eq(0, 1), ne(0, 1), lt(0, 1), le(0, 1), gt(0, 1), ge(0, 1),
    equ(0, 1), neu(0, 1), ltu(0, 1), leu(0, 1), gtu(0, 1), geu(0, 1), is_inf(0), is_nan(0)
}

impl Sample {
    /// The half operations, the conversions, and the products that take one instruction on `target`. A product of any
    /// other shape has a name too.
    pub fn all(target: &Target) -> Vec<Self> {
        Self::elementwise().chain(target.native_combinations().into_iter().map(Self::product)).collect()
    }

    /// One product of fragments.
    pub fn product(combination: Combination) -> Self {
        Self(Job::Product(combination))
    }

    fn elementwise() -> impl Iterator<Item = Self> {
        let sample = |function, kind, paired| Self(Job::Elementwise { function, kind, paired });
        let halves = [ElementType::Fp16, ElementType::Bf16].into_iter();
        let arithmetic = halves.clone().flat_map(move |kind| {
            HALF_FUNCTIONS.iter().flat_map(move |function| [false, true].map(|paired| sample(function, kind, paired)))
        });
        let narrow_floats = ElementType::ALL.into_iter().filter(|kind| kind.format().is_some());
        let conversions = narrow_floats.flat_map(move |kind| ["widen", "narrow"].map(|name| sample(name, kind, false)));
        arithmetic.chain(conversions).chain(halves.map(move |kind| sample("narrow", kind, true)))
    }
}

impl Display for Sample {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&match self.0 {
            Job::Elementwise { function, kind, paired } => {
                format!("{function}-{kind}{}", if paired { "x2" } else { "" })
            }
            Job::Product(combination) => format!("mma-{combination}"),
        })
    }
}

impl fmt::Debug for Sample {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

impl FromStr for Sample {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        /// Longer sides would only keep the compiler busy.
        const LONGEST_SIDE: u32 = 128;
        let kind = |name| ElementType::ALL.into_iter().find(|kind| kind.to_string() == name);
        let side = |digits: &str| digits.parse().ok().filter(|side| (1..=LONGEST_SIDE).contains(side));
        let product = || {
            let ["mma", input, sum, shape] = text.split('-').collect::<Vec<_>>()[..] else { return None };
            let [m, n, k] = shape.split('x').map(side).collect::<Vec<_>>()[..] else { return None };
            let (a, b) = input.split_once('_').unwrap_or((input, input));
            Some(Self::product(Combination { btype: kind(b)?, ..Combination::new(kind(a)?, kind(sum)?, m?, n?, k?) }))
        };
        Self::elementwise().find(|sample| sample.to_string() == text).or_else(product).ok_or_else(|| {
            ErrorKind::Invalid.error(format_args!(
                "unknown operation {text:?}: expected a name like add-fp16x2, narrow-bf16 or mma-fp16-fp32-16x16x16, \
                 with sides of at most {LONGEST_SIDE}"
            ))
        })
    }
}

impl Kernel for Sample {
    type Arguments = (u64, u64, u64, u64);

    fn block(&self, target: &Target) -> Block {
        Block::of(if let Job::Product(_) = self.0 { target.wave_size } else { ELEMENTWISE_THREADS })
    }

    fn define(&self, scope: &Scope, (a, b, c, result): Expand<Self::Arguments>) {
        match self.0 {
            Job::Elementwise { function, kind, paired } => {
                let words = [a, b, c].map(|array| read_word::expand(scope, array));
                write_word::expand(scope, result, elementwise(scope, function, kind, paired, words));
            }
            Job::Product(combination) => {
                let [left, right, sums] =
                    [(Role::A, a), (Role::B, b), (Role::Accumulator, c)].map(|(role, address)| {
                        let fragment = Storage::zeros(scope, combination, role, role.element(combination));
                        fragment.load(scope, dense(scope, combination, role, address));
                        fragment
                    });
                sums.add_product(scope, &left, &right);
                sums.store(scope, dense(scope, combination, Role::Accumulator, result));
            }
        }
    }
}

fn elementwise(scope: &Scope, function: &str, kind: ElementType, paired: bool, words: [Word; 3]) -> Word {
    let wide = ElementType::Fp32;
    let operand = |i: usize, kind: ElementType| emit::from_word(scope, words[i], kind.ir(scope));
    let result = match (function, kind, paired) {
        ("widen", ..) => convert(scope, operand(0, kind), kind, wide),
        ("narrow", _, false) => convert(scope, operand(0, wide), wide, kind),
        ("narrow", _, true) => return narrow_pair(scope, operand(0, wide), operand(1, wide), kind),
        (_, ElementType::Fp16, false) => half_function::<F16>(scope, function, words),
        (_, ElementType::Fp16, true) => half_function::<F16x2>(scope, function, words),
        (_, _, false) => half_function::<BF16>(scope, function, words),
        (_, _, true) => half_function::<BF16x2>(scope, function, words),
    };
    if result.is_bool(scope.ctx()) {
        cast_value(scope, result, emit::unsigned(scope, 4)).into()
    } else {
        emit::to_word(scope, result)
    }
}

/// An operand with no padding. A factor is read in the widest items that divide its lines.
fn dense(scope: &Scope, combination: Combination, role: Role, address: NativeExpand<u64>) -> Cursor {
    let (kind, order) = (role.element(combination), if role == Role::B { Order::ColumnMajor } else { Order::RowMajor });
    let (size, len) = (kind.size() as u32, order.arrange(role.pick(combination.sides()))[1]);
    let (item, stride) = if role != Role::Accumulator && size <= 4 && (len * size).is_multiple_of(WIDEST_ACCESS) {
        (emit::widest_item(scope), len * size / WIDEST_ACCESS)
    } else {
        (kind.ir(scope), len)
    };
    let array = crate::pointer::array_at(scope, item, address.read_value(scope));
    Cursor::new(scope, (array, 0usize.into()), stride.into(), order, kind)
}

#[cube]
fn read_word(array: u64) -> u32 {
    Pointer::<u32>::new(array).offset(ABSOLUTE_POS as i64).load()
}

#[cube]
fn write_word(array: u64, word: u32) {
    Pointer::<u32>::new(array).offset(ABSOLUTE_POS as i64).store(word);
}

//! Substitution a few unknowns at a time. Products with a group's own unknowns and with those of the group before are
//! scalar. The older ones go by registers, a group of lines at once, and have a group's time to arrive.

use super::arithmetic::{less_product, unknown};
use super::substitute::{BLOCK, Block, WIDEST_GROUP};
use crate::host::pointer;
use crate::loops::Kernel;
use crate::panel::Cursor;
use crate::simd::{Isa, LINE, Lanes, Mask, Parts, Product, Slide, inlined, opaque};
use crate::strided::Strided;
use crate::workspace::OnStack;
use anyblas_core::{Field, Scalar};
use std::marker::PhantomData;
use std::ops::Range;

/// Something for each line of a group.
type Group<V> = [V; WIDEST_GROUP];

/// The lines are contiguous, and are the rows or else the columns. If they are `REVERSED`, later steps lie lower.
pub struct Groups<const BY_ROWS: bool, const REVERSED: bool>;

impl<const BY_ROWS: bool, const REVERSED: bool> Kernel<Block> for Groups<BY_ROWS, REVERSED> {
    #[inline(always)]
    unsafe fn run<S: Isa, E: Scalar>(isa: S, block: &Block) {
        // A masked load beside it would wait for the stores to whatever lay there.
        let mut buffer = OnStack::<{ LINE + BLOCK + LINE }>::new();
        let buffer = buffer.start::<E::Sum>().wrapping_byte_add(if REVERSED {
            LINE + BLOCK - size_of::<E::Sum>()
        } else {
            LINE
        });
        let (reach, len) = (block.reach.min(block.len) as isize, block.len as isize);
        let walk = Walk::<S, E, REVERSED> { isa, buffer, reach, len, elements: PhantomData };
        // SAFETY: the same terms, and the buffer has an element for each step.
        unsafe { walk.solve::<BY_ROWS>(block) }
    }
}

/// A line is given by the address that its step 0 would have. Each function is unsafe on the terms of the block.
struct Walk<S, E: Scalar, const REVERSED: bool> {
    isa: S,
    /// It lies as the lines do. It holds the unknowns if the lines are rows, and otherwise each row's sum so far.
    buffer: *mut E::Sum,
    reach: isize,
    len: isize,
    elements: PhantomData<E>,
}

impl<S: Isa, T: Field, E: Scalar<Sum = T>, const REVERSED: bool> Walk<S, E, REVERSED> {
    const LANES: isize = Lanes::<S, T>::LEN as isize;
    const GROUP: usize = {
        let most = WIDEST_GROUP / Product::<S, T>::REGISTERS;
        if most < Lanes::<S, T>::LEN { most } else { Lanes::<S, T>::LEN }
    };

    #[inline(always)]
    unsafe fn solve<const BY_ROWS: bool>(&self, block: &Block) {
        let (isa, group, origin, unit) = (self.isa, Self::GROUP as isize, pointer::<E>(block.origin), block.unit);
        let mut cursor = match BY_ROWS {
            true => Cursor::new(origin, block.row_stride, block.row_growth),
            false => Cursor::new(origin, block.column_stride, block.column_growth),
        };
        let mut x = block.x.typed::<T>();
        let (mut lines, mut solved) = ([origin; WIDEST_GROUP], [T::zero(); WIDEST_GROUP]);
        // SAFETY: the block's terms, and each row stores the columns of its own group and of the one before.
        unsafe {
            let read = inlined!(|line: *mut E, step| Strided::array(Self::at(line, step)).get(isa, 0));
            // It says whether there are more rows.
            let mut take_group = inlined!(|first: isize, is_first: bool| {
                let (earlier_lines, earlier, mut far) = (lines, solved, [T::zero(); WIDEST_GROUP]);
                for i in 0..Self::GROUP {
                    lines[i] = cursor.advance();
                }
                if !is_first {
                    if block.ahead != 0 {
                        self.prefetch(Self::at(lines[0], first).wrapping_byte_offset(block.ahead));
                    }
                    if first > group {
                        far = if BY_ROWS { self.dots(lines, first) } else { self.sums(first) };
                    }
                    if !BY_ROWS && first + group < self.len {
                        self.add_columns(&earlier_lines, &earlier, first);
                    }
                }
                for i in 0..Self::GROUP {
                    let (row, mut rest) = (first + i as isize, x.read(0));
                    let term = inlined!(|columns: &Group<*mut E>, first: isize, j: usize| match BY_ROWS {
                        true => read(lines[i], first + j as isize),
                        false => read(columns[j], row),
                    });
                    let before = inlined!(|j| term(&earlier_lines, first - group, j));
                    let (last, mut latest) = (Self::GROUP - 1, [T::zero(); 2]);
                    if !is_first {
                        for j in 0..last {
                            rest = less_product::<S, T>(rest, before(j), earlier[j]);
                        }
                        (rest, latest) = (rest - far[i], [before(last), earlier[last]]);
                    }
                    for j in 0..i {
                        rest = less_product::<S, T>(rest, latest[0], latest[1]);
                        latest = [term(&lines, first, j), solved[j]];
                    }
                    solved[i] = unknown::<S, T>(rest, latest, if unit { None } else { Some(read(lines[i], row)) });
                    x.write(0, solved[i]);
                    if row + 1 == self.len {
                        return false;
                    }
                    if BY_ROWS {
                        *Self::at(self.buffer, row) = solved[i];
                    }
                    x.start = x.at(1).map_addr(opaque);
                }
                true
            });
            if !take_group(0, true) {
                return;
            }
            let (mut step, mut first) = (2 * group / Self::LANES * Self::LANES, group);
            while !BY_ROWS && step < self.len {
                Lanes::<S, T>::zero(isa).store(Self::register(self.buffer, step));
                step = opaque(step + Self::LANES);
            }
            while take_group(first, false) {
                first = opaque(first + group);
            }
        }
    }

    /// Starts to fetch as much as a group's lines of a band take.
    #[inline(always)]
    fn prefetch(&self, start: *mut E) {
        let lines = (Self::GROUP * (self.reach as usize + 1) * size_of::<E>()).div_ceil(LINE);
        (0..lines).for_each(inlined!(|line| self.isa.prefetch(start.wrapping_byte_add(opaque(line) * LINE))));
    }

    #[inline(always)]
    fn at<V>(line: *mut V, step: isize) -> *mut V {
        line.wrapping_offset(if REVERSED { -step } else { step })
    }

    /// The address of the register whose earliest step is this.
    #[inline(always)]
    fn register<V>(line: *mut V, step: isize) -> *mut V {
        Self::at(line, if REVERSED { step + Self::LANES - 1 } else { step })
    }

    /// The masks of some steps in the register at `step`, which move on by a lane for each line of a group.
    #[inline(always)]
    fn slide(&self, step: isize, Range { start, end }: Range<isize>, window: Mask<S, T>) -> Slide<S, T> {
        let lanes =
            if REVERSED { step + Self::LANES - end..step + Self::LANES - start } else { start - step..end - step };
        Slide::new(self.isa, [lanes.clone(), lanes], window)
    }

    /// The mask of some steps in the register at `step`.
    #[inline(always)]
    fn window(&self, step: isize, steps: Range<isize>) -> Mask<S, T> {
        self.slide(step, steps, Mask::first(self.isa, Lanes::<S, T>::LEN)).advance()
    }

    /// Calls `each(line, mask)` with what each line of a group stores in a window. The first line's band starts at `start`.
    #[inline(always)]
    fn for_lines(&self, step: isize, window: Mask<S, T>, start: isize, mut each: impl FnMut(usize, Mask<S, T>)) {
        let mut masks = [window; WIDEST_GROUP];
        if self.reach + 1 >= self.len {
            for line in 0..Self::GROUP {
                each(line, window);
            }
            return;
        }
        let start = if REVERSED { start + Self::GROUP as isize - 1 } else { start };
        let mut slide = self.slide(step, start..start + self.reach + 1, window);
        for line in 0..Self::GROUP {
            masks[if REVERSED { Self::GROUP - 1 - line } else { line }] = slide.advance();
        }
        for line in 0..Self::GROUP {
            each(line, masks[line]);
        }
    }

    /// The products of a group's rows with the unknowns before the last group. No register reaches past those, since its
    /// load would wait for the latest stores.
    #[inline(always)]
    unsafe fn dots(&self, mut rows: Group<*mut E>, first: isize) -> Group<T> {
        let (isa, group, mut dots) = (self.isa, Self::GROUP as isize, Product::zeros::<WIDEST_GROUP>(self.isa));
        // The last row stands in for those that do not exist.
        for i in 1..Self::GROUP {
            rows[i] = if first + (i as isize) < self.len { rows[i] } else { rows[i - 1] };
        }
        let (start, mut step) = (first - self.reach, first - group - Self::LANES);
        // SAFETY: the block's terms, and the masks pick only elements that exist.
        unsafe {
            while step >= (start + group - 1).max(0) {
                let x = Parts::of(Lanes::load(isa, Self::register(self.buffer, step)));
                for i in 0..Self::GROUP {
                    dots[i].accumulate(Lanes::load(isa, Self::register(rows[i], step)), x);
                }
                step = opaque(step - Self::LANES);
            }
            while step + Self::LANES > start.max(0) {
                let window = self.window(step, 0..self.len);
                let x = Parts::of(Lanes::load_masked(isa, window, Self::register(self.buffer, step)));
                let add = inlined!(|i: usize, mask| {
                    dots[i].accumulate_where(mask, Lanes::load_masked(isa, mask, Self::register(rows[i], step)), x)
                });
                self.for_lines(step, window, start, add);
                step = opaque(step - Self::LANES);
            }
            let (mut all, mut totals) =
                (Product::interleave(isa, &dots, Self::GROUP, Self::GROUP, false), [T::zero(); WIDEST_GROUP]);
            for lanes in [8, 4, 2] {
                if (Self::GROUP..Lanes::<S, T>::LEN).contains(&lanes) {
                    all = all + all.exchange(lanes, all)[1];
                }
            }
            all.store_few(totals.as_mut_ptr(), Self::GROUP);
            totals
        }
    }

    /// The sums of a group's rows. They are read before the next columns are added, which they would wait for.
    #[inline(always)]
    unsafe fn sums(&self, first: isize) -> Group<T> {
        let mut sums = [T::zero(); WIDEST_GROUP];
        for i in 0..Self::GROUP {
            // SAFETY: the register that holds them was cleared.
            sums[i] = unsafe { *Self::at(self.buffer, first + i as isize) };
        }
        sums
    }

    /// Adds the products of the group before `first` to the sums of the rows after the group at `first`. The registers
    /// are aligned, so each load matches an earlier store and need not wait for the cache.
    #[inline(always)]
    unsafe fn add_columns(&self, columns: &Group<*mut E>, x: &Group<T>, first: isize) {
        let (isa, group) = (self.isa, Self::GROUP as isize);
        let rows = first + group..self.len.min(first + self.reach);
        let (common, mut step) = (self.len.min(first - group + self.reach + 1), rows.start & -Self::LANES);
        // SAFETY: the block's terms, and the masks pick only elements that exist.
        unsafe {
            let add = inlined!(|step, sum: Product<S, T>| {
                let sums = Self::register(self.buffer, step);
                (Lanes::load(isa, sums) + sum.value(isa, false)).store(sums);
                opaque(step + Self::LANES)
            });
            loop {
                while step >= rows.start && step + Self::LANES <= common {
                    let mut sum = Product::zero(isa);
                    for j in 0..Self::GROUP {
                        sum.accumulate(Lanes::load(isa, Self::register(columns[j], step)), Parts::splat(isa, x[j]));
                    }
                    step = add(step, sum);
                }
                if step >= rows.end {
                    return;
                }
                let mut sum = Product::zero(isa);
                let accumulate = inlined!(|j: usize, mask| {
                    let column = Lanes::load_masked(isa, mask, Self::register(columns[j], step));
                    sum.accumulate_where(mask, column, Parts::splat(isa, x[j]))
                });
                self.for_lines(step, self.window(step, rows.clone()), first - group, accumulate);
                step = add(step, sum);
            }
        }
    }
}

//! The matrices or vectors of one argument of a batched routine, whose type may be known only at run time.

use crate::arguments::{Operand, Step};
use crate::call::Call;
use crate::failure::{Label, Outcome};
use crate::options::Op;
use anyblas::{Address, Matrix, MatrixMut, MatrixView, Storable, Storage};
use std::ops::Deref;

/// Where the members of a batch are.
#[derive(Clone, Copy)]
pub struct Members {
    address: Address,
    label: Label,
    /// A member's leading dimension or increment.
    step: Step,
    /// The step between members. Without one, the address is that of a table of their addresses.
    stride: Option<Step>,
}

impl<R> Operand<R> {
    /// Members that lie `stride` elements apart.
    pub fn strided(self, step: Step, stride: Step) -> Members {
        Members { stride: Some(stride), ..self.tabled(step) }
    }

    /// Members whose addresses are in this table.
    #[inline(always)]
    pub fn tabled(self, step: Step) -> Members {
        Members { address: self.address, label: self.label, step, stride: None }
    }

    /// One member, which serves any batch.
    pub fn single(self, step: Step) -> Members {
        self.strided(step, Step { value: 0, ..step })
    }

    /// `count` matrices with no gaps in or between them.
    pub fn dense(self, call: Call, [rows, columns]: [usize; 2], count: usize) -> Outcome<Batch> {
        let label = self.label;
        let step = |len: usize| Step { value: len.clamp(1, isize::MAX as usize) as isize, label };
        let members =
            self.strided(step(if call.row_major { columns } else { rows }), step(rows.saturating_mul(columns)));
        members.matrices(call, Op::Plain, [rows, columns], count)
    }
}

impl Members {
    /// The members of a table from the one numbered `first`.
    #[inline(always)]
    pub fn skip(self, first: usize) -> Self {
        Self {
            address: self.address.wrapping_add((first as Address).wrapping_mul(size_of::<usize>() as Address)),
            ..self
        }
    }

    /// `count` times op(A), which has this shape, for an A in full storage.
    #[inline(always)]
    pub fn matrices(self, call: Call, op: Op, [rows, columns]: [usize; 2], count: usize) -> Outcome<Batch> {
        let storage = call.under(op).storage(rows, columns, self.step)?;
        Ok(Batch { call, members: self, op, storage, count, is_empty: rows == 0 || columns == 0 || count == 0 })
    }

    /// `count` vectors, each as a matrix of one column.
    pub fn vectors(self, call: Call, len: usize, count: usize) -> Batch {
        let storage = Storage::strided(len, 1, self.step.value, 0);
        Batch { call, members: self, op: Op::Plain, storage, count, is_empty: len == 0 || count == 0 }
    }
}

/// Members with a shape, which lack only a type.
#[derive(Clone, Copy)]
pub struct Batch {
    call: Call,
    members: Members,
    op: Op,
    storage: Storage,
    count: usize,
    is_empty: bool,
}

impl Batch {
    #[inline(always)]
    fn view<T: Storable, R: Deref<Target = T>>(&self) -> Outcome<MatrixView<R>> {
        let (Members { address, label, stride, .. }, owner) = (self.members, self.call.device.name());
        self.call.check_address(address, label, !self.is_empty)?;
        // SAFETY: see `Call`.
        Ok(unsafe {
            match stride {
                None => MatrixView::from_table(owner, address, self.count, self.storage),
                Some(Step { value: stride, .. }) => {
                    // The caller names the first member, and a storage starts at the lowest.
                    let back = stride.min(0).wrapping_mul(self.count.saturating_sub(1) as isize);
                    let lowest = address.wrapping_add_signed(back.wrapping_mul(size_of::<T>() as isize) as i64);
                    MatrixView::from_raw(owner, lowest, self.storage.batch(self.count, stride))
                }
            }
        }?)
    }

    #[inline(always)]
    pub fn input<T: Storable>(&self) -> Outcome<Matrix<'static, T>> {
        let view: Matrix<T> = self.view()?;
        Ok(if self.op == Op::Adjoint { view.conj() } else { view })
    }

    /// Refuses members that overlap. Those of a table are out of the host's sight.
    #[inline(always)]
    pub fn output<T: Storable>(&self) -> Outcome<MatrixMut<'static, T>> {
        let (view, Members { step, stride, .. }) = (self.view()?, self.members);
        if self.count > 0 && self.storage.check_distinct().is_err() {
            return Err(step.label.refuse(step.value, "positive or negative"));
        }
        match stride {
            Some(Step { value, label }) if self.storage.batch(self.count, value).check_distinct().is_err() => {
                Err(label.refuse(value, format_args!("such that the {} outputs do not overlap", self.count)))
            }
            _ => Ok(view),
        }
    }

    /// An input that may be the output itself, but must then be laid out just like it.
    pub fn or_same_as(self, output: &Self) -> Outcome<Self> {
        let layout = |Self { members, op, count, .. }: &Self| {
            (*op, members.step.value, members.stride.filter(|_| *count > 1).map(|stride| stride.value))
        };
        if self.members.address != output.members.address || self.is_empty || layout(&self) == layout(output) {
            return Ok(self);
        }
        Err(self.members.label.refuse(output.members.label.name, "apart from it, or have its steps and no transpose"))
    }
}

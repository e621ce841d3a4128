//! Many products of different shapes in one call.

use crate::device::with_backend;
use crate::{AnyFactor, Device, Factor, Matrix, MatrixMut};
use anyblas_core::primitives::{self, Primitives};
use anyblas_core::{Error, ErrorKind, Result, Scalar};

/// One product, or one batch, of [`Device::matmul_groups`].
#[derive(Debug)]
pub struct Group<'a, T: Scalar, C = T> {
    alpha: AnyFactor<'a, T::Sum>,
    a: Matrix<'a, T>,
    b: Matrix<'a, T>,
    beta: AnyFactor<'a, T::Sum>,
    c: MatrixMut<'a, C>,
}

impl<'a, T: Scalar, C: Scalar> Group<'a, T, C> {
    /// The arguments of [`Device::matmul`], with no structure.
    #[inline(always)]
    pub fn new(
        alpha: impl Factor<T::Sum> + 'a,
        a: Matrix<'a, T>,
        b: Matrix<'a, T>,
        beta: impl Factor<T::Sum> + 'a,
        c: MatrixMut<'a, C>,
    ) -> Self {
        Self { alpha: AnyFactor::new(alpha), a, b, beta: AnyFactor::new(beta), c }
    }
}

impl Device {
    /// C = αAB + βC for every group. Small groups share one launch on a GPU, and are spread over the CPU's threads.
    ///
    /// All the groups are checked before anything is written.
    pub fn matmul_groups<'a, T: Scalar, C: Scalar>(&self, groups: impl IntoIterator<Item = Group<'a, T, C>>) -> Result {
        self.try_matmul_groups(groups.into_iter().map(Ok))
    }

    /// Like [`Self::matmul_groups`], for groups whose making can fail. After a failure nothing is written.
    pub fn try_matmul_groups<'a, T: Scalar, C: Scalar, E: From<Error>>(
        &self,
        groups: impl IntoIterator<Item = Result<Group<'a, T, C>, E>>,
    ) -> Result<(), E> {
        let operation = self.operation::<T>("matmul_groups");
        let (mut groups, mut jobs) = (groups.into_iter().enumerate(), Vec::new());
        while let Some((index, group)) = groups.next() {
            let in_group = |error: Error| error.kind().error(format_args!("{error}, in group {index}"));
            let Group { alpha, a, b, beta, c } = group?;
            if !(a.is_plain() && b.is_plain() && c.is_plain()) {
                let cause = "matmul_groups: a, b and c must be full matrices with no structure";
                return Err(in_group(ErrorKind::Invalid.error(cause)).into());
            }
            let job = operation.product(alpha, a, b, beta, c).map_err(in_group)?;
            jobs.try_reserve(groups.size_hint().0.saturating_add(1))
                .map_err(|error| ErrorKind::OutOfMemory.error(format_args!("matmul_groups: {error}")))?;
            if let Some(job) = operation.work(job) {
                jobs.push(primitives::Group::new(&job));
            }
        }
        if !jobs.is_empty() {
            // SAFETY: the views vouch for their memory, and each job is checked.
            let strategy = with_backend!(self, backend => unsafe { backend.matmul_groups(&jobs) })?;
            operation.report([jobs.len()], strategy);
        }
        Ok(())
    }
}

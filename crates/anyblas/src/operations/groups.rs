//! Many products of different shapes in one call.

use super::Operation;
use crate::{AnyFactor, Device, Factor, Matrix, MatrixMut};
use anyblas_core::primitives::{self, Matmul};
use anyblas_core::{Error, ErrorKind, Result, Scalar, check_mix};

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

    #[inline(always)]
    fn job(self, operation: Operation) -> Result<Matmul> {
        let Self { alpha, a, b, beta, c } = self;
        let count = c.count();
        check_mix(operation.name, [T::TYPE, T::TYPE, C::TYPE])?;
        let a = operation.plain("a", &a, count, ([a.rows(), a.columns()], "itself"))?;
        let b = operation.plain("b", &b, count, ([b.rows(), b.columns()], "itself"))?;
        let c = operation.plain_output("c", &c)?;
        operation.conform(&a, &b, &c)?;
        let (alpha, beta) = (operation.factor("alpha", alpha)?, operation.factor("beta", beta)?);
        Ok(Matmul { count, ..operation.job(alpha, a, b, beta, c) })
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
        let (operation, groups, mut jobs) = (self.operation::<T>("matmul_groups"), groups.into_iter(), Vec::new());
        let reserve = |jobs: &mut Vec<_>, more| {
            jobs.try_reserve(more).map_err(|error| ErrorKind::OutOfMemory.error(format_args!("matmul_groups: {error}")))
        };
        reserve(&mut jobs, groups.size_hint().0)?;
        for (index, group) in groups.enumerate() {
            let in_group = |error: Error| error.kind().error(format_args!("{error}, in group {index}"));
            if let Some(job) = operation.work(group?.job(operation).map_err(in_group)?) {
                reserve(&mut jobs, 1)?;
                jobs.push(primitives::Group::new(&job));
            }
        }
        if !jobs.is_empty() {
            // SAFETY: the views vouch for their memory, and each job is checked.
            let strategy = unsafe { self.backend().matmul_groups(&jobs) }?;
            operation.report([jobs.len()], strategy);
        }
        Ok(())
    }
}

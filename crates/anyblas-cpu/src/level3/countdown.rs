//! A counter from which threads take their work.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Hands out some numbers afresh in each step. It holds one more than the step above how many are left, so it starts as
/// zeros and is never reset.
pub struct Countdown(AtomicU64);

impl Countdown {
    fn left_in(state: u64, step: usize) -> Option<usize> {
        let latest = ((state >> 32) as usize).checked_sub(1)?;
        (latest >= step).then_some(if latest == step { state as u32 as usize } else { 0 })
    }

    /// How many numbers are left, if the step was started.
    pub fn left(&self, step: usize) -> Option<usize> {
        Self::left_in(self.0.load(Relaxed), step)
    }

    /// Takes the next of `0..len`, if that starts the step or if at least `fewest` are left.
    pub fn take(&self, step: usize, len: usize, fewest: usize) -> Option<usize> {
        let advance = |state| match Self::left_in(state, step) {
            Some(left) if left < fewest.max(1) => None,
            left => Some((step as u64 + 1) << 32 | left.unwrap_or(len).saturating_sub(1) as u64),
        };
        let left = Self::left_in(self.0.fetch_update(Relaxed, Relaxed, advance).ok()?, step).unwrap_or(len);
        (left > 0).then(|| len - left)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_step_hands_out_its_numbers_once() {
        let countdown = Countdown(0.into());
        assert_eq!(countdown.left(0), None);
        assert_eq!([9, 3, 2, 1, 1].map(|fewest| countdown.take(0, 3, fewest)), [Some(0), None, Some(1), Some(2), None]);
        assert_eq!((countdown.take(1, 0, 1), countdown.left(1), countdown.left(2)), (None, Some(0), None));
        assert_eq!((countdown.take(2, 5, 1), countdown.take(0, 3, 0)), (Some(0), None));
        assert_eq!((countdown.left(2), countdown.left(0)), (Some(4), Some(0)));
    }
}

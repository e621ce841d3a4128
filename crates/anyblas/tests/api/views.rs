//! A view is granted exactly when its elements are inside the buffer and, if it is writable, distinct.

use anyblas::{Device, Memory, Storage};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::HashSet;

/// Each element's position along one axis, with a negative stride walking back from the far end.
fn axis(len: usize, stride: isize) -> Vec<usize> {
    (0..len).map(|i| stride.unsigned_abs() * if stride < 0 { len - 1 - i } else { i }).collect()
}

fn extreme() -> impl Strategy<Value = usize> {
    prop_oneof![
        0..4usize,
        (0..64u32, -1..=1isize).prop_map(|(bit, by)| (1usize << bit).wrapping_add_signed(by)),
        Just(usize::MAX)
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_strided_view_is_granted_exactly_when_it_is_sound(
        (rows, columns, offset, len) in (0..6usize, 0..6usize, 0..4usize, 0..50usize),
        (row_stride, column_stride) in (-7..8isize, -7..8isize),
    ) {
        let positions: Vec<_> = axis(columns, column_stride).into_iter()
            .flat_map(|column| axis(rows, row_stride).into_iter().map(move |row| offset + row + column))
            .collect();
        let inside = offset <= len && positions.iter().all(|&position| position < len);
        let distinct = positions.iter().collect::<HashSet<_>>().len() == positions.len();
        let storage = Storage::strided(rows, columns, row_stride, column_stride).at(offset);
        let mut memory: Vec<f64> = (0..len).map(|position| position as f64).collect();
        prop_assert_eq!(memory.view_mut(storage).is_ok(), inside && distinct);
        prop_assert_eq!(memory.view(storage).is_ok(), inside);

        if let Ok(view) = memory.view(storage) {
            let identity: Vec<f64> = (0..columns * columns).map(|i| f64::from(i % (columns + 1) == 0)).collect();
            let mut seen = vec![f64::NAN; rows * columns];
            Device::cpu()?.matmul(1.0, view, identity.matrix(columns, columns)?, 0.0, seen.matrix_mut(rows, columns)?)?;
            prop_assert_eq!(seen, positions.iter().map(|&position| position as f64).collect::<Vec<_>>());
        }
    }

    #[test]
    fn no_size_overflows_its_way_past_the_checks(sizes in proptest::array::uniform7(extreme())) {
        let [rows, columns, first, second, offset, count, stride] = sizes;
        let mut memory = [0.0f32; 64];
        let packed = Storage::packed(rows, anyblas::Triangle::Lower);
        let strided = Storage::strided(rows, columns, first as isize, second as isize);
        for storage in [strided, Storage::band(rows, columns, first % 3, second, stride), packed] {
            if let Ok(view) = memory.view_mut(storage.at(offset).batch(count, stride as isize)) {
                let diagonal = view.rows().min(view.columns()) as u128;
                prop_assert!(offset <= 64 && diagonal * view.count() as u128 <= 64);
            }
        }
        if let Ok(vector) = memory.strided(offset, rows, first as isize) {
            prop_assert!(offset <= 64 && (vector.len() <= 64 || first == 0));
        }
    }
}

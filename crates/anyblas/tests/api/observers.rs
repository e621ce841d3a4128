//! A CPU with no observer takes a shorter way in than the one that the conformance tester, which observes, checks.

use anyblas::{Device, Memory, Result, Storage, c32};

#[test]
fn an_observer_changes_no_bit_of_a_product() -> Result {
    let devices = [Device::default(), Device::default().with_observer(|_| {})];
    let values: Vec<_> = (0..8000).map(|i| c32::new((i as f32).sin(), (i as f32).cos())).collect();
    let storages = |side: usize| {
        let (dense, whole_band) =
            (Storage::column_major(side, side), Storage::band(side, side, side, side, 2 * side + 1));
        let backwards = Storage::strided(side, side, -1, side as isize + 3).at(5);
        [dense, Storage::row_major(side, side), backwards, whole_band, dense.batch(1, 7)]
    };
    for side in [0, 1, 3, 17, 60] {
        for (left, right) in storages(side).into_iter().flat_map(|left| storages(side).map(|right| (left, right))) {
            let (a, b) = (values.view(left)?, values.view(right)?);
            for (a, b) in
                [(a, b), (a.adjoint(), b), (a.transpose(), b.conj()), (a.lower(), b), (a, b.upper().hermitian())]
            {
                let [plain, observed] = devices.each_ref().map(|device| {
                    let mut c = values.clone();
                    device.matmul(c32::new(0.5, 2.0), a, b, 0.25, c.view_mut(right)?).map(|()| c)
                });
                assert!(plain? == observed?, "{a:?} times {b:?}");
            }
        }
    }
    Ok(())
}

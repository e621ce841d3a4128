//! Groups in the storage that BLAS's own arguments cannot describe.

use crate::devices;
use anyblas::{Group, Memory, Result, Storage};

#[test]
fn groups_with_any_strides_equal_their_own_products() -> Result {
    let inputs = [
        Storage::strided(3, 4, -1, -3).batch(2, -12),
        Storage::row_major(70, 4).batch(2, 0),
        Storage::strided(1, 4, 1 << 40, 2).batch(2, 1),
        Storage::strided(5, 4, 0, 3).batch(2, 7),
    ];
    let values: Vec<_> = (0..280).map(|index| (index % 13) as f32).collect();
    for device in devices() {
        let (source, mut groups, mut expected) = (device.upload(&values)?, vec![], vec![]);
        let mut outputs = inputs.iter().map(|_| device.zeros::<f32>(700)).collect::<Result<Vec<_>>>()?;
        for (index, (&input, output)) in inputs.iter().zip(&mut outputs).enumerate() {
            let (a, b, mut alone) = (source.view(input)?, source.matrix(4, 5)?, device.zeros::<f32>(700)?);
            let each = [Storage::column_major, Storage::row_major][index % 2](a.rows(), 5).batch(2, -350);
            device.matmul(2.0, a, b, 0.0, alone.view_mut(each)?)?;
            expected.push(alone.to_vec()?);
            groups.push(Group::new(2.0, a, b, 0.0, output.view_mut(each)?));
        }
        device.matmul_groups(groups)?;
        assert_eq!(outputs.iter().map(|output| output.to_vec()).collect::<Result<Vec<_>>>()?, expected, "{device:?}");
    }
    Ok(())
}

#[test]
#[cfg(feature = "gpu")]
fn a_group_past_a_gpus_limit_is_refused_before_any_is_written() -> Result {
    let device = &devices()[1];
    let (one, mut outputs) = (device.upload(&[1.0f32])?, [device.zeros::<f32>(4)?, device.zeros::<f32>(4)?]);
    let groups = [5000, (1 << 30) + 1].into_iter().zip(&mut outputs).map(|(depth, output)| {
        let a = one.view(Storage::strided(2, depth, 0, 0))?;
        Ok(Group::new(1.0, a, a.transpose(), 0.0, output.matrix_mut(2, 2)?))
    });
    let error: anyblas::Error = device.try_matmul_groups(groups).unwrap_err();
    assert!(error.to_string().contains("2^30"), "{error}");
    assert_eq!(outputs[0].to_vec()?, [0.0; 4]);
    Ok(())
}

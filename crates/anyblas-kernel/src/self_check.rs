//! One small product with a known answer, run when a GPU is opened. A wrong lane layout or a faulty compiler would
//! otherwise give wrong numbers and no error.

use crate::{Combination, Element, ElementType, F16, Gpu, Sample};
use anyblas_core::{ErrorKind, Result};

/// Refuses a GPU whose matrix cores get an f16 product wrong. One that has none has nothing to check.
pub fn check_matrix_cores(gpu: &Gpu) -> Result {
    let is_usual = |tile: &Combination| {
        *tile == Combination::new(ElementType::Fp16, ElementType::Fp32, tile.msize, tile.nsize, tile.ksize)
    };
    let Some(tile) = gpu.target().matrix_combinations().into_iter().filter(is_usual).max_by_key(|tile| tile.ksize)
    else {
        return Ok(());
    };
    let [m, n, k] = tile.sides().map(|side| side as usize);
    let [a, b, c] = operands([m * k, n * k, m * n]);
    let factors: Vec<_> = a.iter().chain(&b).map(|&value| F16::narrow(value)).collect();
    let memory = gpu.upload(&[bytemuck::cast_slice::<_, u8>(&factors), bytemuck::cast_slice(&c)].concat())?;
    let [a_at, b_at, c_at] =
        [0, a.len(), factors.len()].map(|before| memory.address() + (before * size_of::<F16>()) as u64);
    // SAFETY: the memory holds the three whole tiles, and each lane reads its sums before it writes them.
    unsafe { gpu.launch(&Sample::product(tile), [1, 1, 1], &(a_at, b_at, c_at, c_at))? };
    compare(tile, [&a, &b, &c], &gpu.download::<f32>(&memory)?[factors.len() / 2..])
}

/// Small integers with no pattern that a misplaced row or column could share.
fn operands(lens: [usize; 3]) -> [Vec<f32>; 3] {
    let mut values = (1u32..).map(|i| (i.wrapping_mul(i).wrapping_mul(0x9e37_79b9) >> 28) as f32 - 8.0);
    lens.map(|len| values.by_ref().take(len).collect())
}

fn compare(tile: Combination, [a, b, c]: [&[f32]; 3], found: &[f32]) -> Result {
    let (n, k) = (tile.nsize as usize, tile.ksize as usize);
    for (at, &found) in found.iter().enumerate() {
        let (row, column) = (at / n, at % n);
        let expected = c[at] + (0..k).map(|l| a[row * k + l] * b[column * k + l]).sum::<f32>();
        if found != expected {
            return Err(ErrorKind::Device.error(format_args!(
                "its matrix cores failed a known-answer test: the {tile} product has {found} in row {row}, column \
                 {column}, where {expected} is right"
            )));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transposed_answer_is_refused() {
        let (tile, [a, b, c]) = (Combination::of::<F16, f32>(8, 8, 8), operands([64; 3]));
        let answer = |i: usize, j: usize| c[i * 8 + j] + (0..8).map(|l| a[i * 8 + l] * b[j * 8 + l]).sum::<f32>();
        let right: Vec<_> = (0..64).map(|at| answer(at / 8, at % 8)).collect();
        let transposed: Vec<_> = (0..64).map(|at| answer(at % 8, at / 8)).collect();
        compare(tile, [&a, &b, &c], &right).unwrap();
        let message = compare(tile, [&a, &b, &c], &transposed).unwrap_err().to_string();
        assert!(message.contains("fp16-fp32-8x8x8") && message.contains("row 0, column 1"), "{message}");
    }
}

//! What a GPU's matrix cores can do. Given targets such as `gfx90a` or `sm_90`, it answers for those, with no GPU.

use anyblas::kernel::{Combination, ElementType, Target};
use anyblas::{Device, Result};

fn describe(target: &Target) {
    println!("{target} ({}), waves of {} lanes", target.family(), target.wave_size);
    println!("f32 matrices: {}; f64 matrices: {}", target.has_f32_matrices(), target.has_f64_matrices());
    println!("   m    n    k  A         B         C         D");
    for Combination { msize, nsize, ksize, atype, btype, ctype, dtype, .. } in target.matrix_combinations() {
        println!("{msize:>4} {nsize:>4} {ksize:>4}  {atype:<9} {btype:<9} {ctype:<9} {dtype}");
    }
    println!("32x32x32 fragments:");
    for input in ElementType::ALL {
        println!("  {input:<9} {}", target.matrix_support(Combination::new(input, input.sum(), 32, 32, 32)));
    }
}

fn main() -> Result {
    let mut targets = std::env::args().skip(1).map(|name| name.parse()).collect::<Result<Vec<Target>>>()?;
    if targets.is_empty() {
        targets.push(Device::best_gpu()?.gpu()?.target().clone());
    }
    targets.iter().for_each(describe);
    Ok(())
}

//! Each target's matrix instructions, with their lane layouts.

use super::{Axis, Combination, GROUP_LANES, Layout, QUAD_LANES, Role};
use crate::ElementType::{self, *};
use crate::{Architecture, CooperativeMatrix, Family, Target};
use ash::vk::ComponentTypeKHR as Component;

/// One matrix instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub tile: Combination,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// NVIDIA's `mma.sync`.
    Mma,
    /// AMD's MFMA or WMMA, as this family has it.
    Amd(Family),
    /// Vulkan's cooperative matrices, whose layout only the driver knows.
    Cooperative,
}

/// The input types, the type of sums, and the shapes.
type Row = (&'static [ElementType], ElementType, &'static [[u32; 3]]);

/// Each row with the first compute capability that has it.
const NVIDIA: &[(u32, Row)] = &[
    (75, (&[Fp16], Fp32, &[[16, 8, 8]])),
    (80, (&[Fp16, Bf16], Fp32, &[[16, 8, 16]])),
    (80, (&[Bf16], Fp32, &[[16, 8, 8]])),
    (75, (&[Fp16], Fp16, &[[16, 8, 8]])),
    (80, (&[Fp16], Fp16, &[[16, 8, 16]])),
    (80, (&[Tf32], Fp32, &[[16, 8, 4], [16, 8, 8]])),
    (80, (&[Fp64], Fp64, &[[8, 8, 4]])),
    (90, (&[Fp64], Fp64, &[[16, 8, 4], [16, 8, 8], [16, 8, 16]])),
    (75, (&[Sint8, Uint8], Sint32, &[[8, 8, 16]])),
    (80, (&[Sint8, Uint8], Sint32, &[[16, 8, 16], [16, 8, 32]])),
    (89, (&[E4m3, E5m2], Fp32, &[[16, 8, 32]])),
];

/// A CDNA lane holds one, two, four or eight inputs, whichever of the two sizes the result has.
const ONE: &[[u32; 3]] = &[[32, 32, 2], [16, 16, 4]];
const TWO: &[[u32; 3]] = &[[32, 32, 4], [16, 16, 8]];
const FOUR: &[[u32; 3]] = &[[32, 32, 8], [16, 16, 16]];
const EIGHT: &[[u32; 3]] = &[[32, 32, 16], [16, 16, 32]];

/// Each row with the families that have it.
const AMD: &[(&[Family], Row)] = {
    use Family::*;
    &[
        (&[Cdna1, Cdna2, Cdna3, Cdna4], (&[Fp16], Fp32, FOUR)),
        (&[Cdna1], (&[Bf16], Fp32, TWO)),
        (&[Cdna2, Cdna3, Cdna4], (&[Bf16], Fp32, FOUR)),
        (&[Cdna1, Cdna2], (&[Sint8], Sint32, FOUR)),
        (&[Cdna3, Cdna4], (&[Sint8], Sint32, EIGHT)),
        (&[Cdna3], (&[E4m3Fnuz, E5m2Fnuz], Fp32, EIGHT)),
        (&[Cdna4], (&[E4m3, E5m2], Fp32, EIGHT)),
        (&[Cdna3], (&[Tf32], Fp32, &[[16, 16, 8]])),
        (&[Cdna1, Cdna2, Cdna3, Cdna4], (&[Fp32], Fp32, ONE)),
        (&[Cdna2, Cdna3, Cdna4], (&[Fp64], Fp64, &[[16, 16, 4]])),
        (&[Rdna3, Rdna4], (&[Fp16, Bf16], Fp32, &[[16, 16, 16]])),
        (&[Rdna3, Rdna4], (&[Sint8, Uint8], Sint32, &[[16, 16, 16]])),
        (&[Rdna4], (&[E4m3, E5m2], Fp32, &[[16, 16, 16]])),
    ]
};

/// The target's instructions. An unknown target has none.
pub fn table(target: &Target) -> Vec<Instruction> {
    let family = target.family();
    let expand = |&(inputs, sum, shapes): &Row| {
        inputs.iter().flat_map(move |&input| shapes.iter().map(move |&[m, n, k]| Combination::new(input, sum, m, n, k)))
    };
    let (kind, tiles): (_, Vec<_>) = match target.architecture {
        // NVIDIA keeps PTX's instructions on later hardware.
        Architecture::Sm(version) => {
            (Kind::Mma, NVIDIA.iter().filter(|(since, _)| *since <= version).flat_map(|(_, row)| expand(row)).collect())
        }
        Architecture::Gfx(_) => {
            let rows = AMD.iter().filter(|(families, _)| families.contains(&family));
            (Kind::Amd(family), rows.flat_map(|(_, row)| expand(row)).collect())
        }
        Architecture::Vulkan => (Kind::Cooperative, target.cooperative_matrices.iter().filter_map(offered).collect()),
    };
    tiles.into_iter().map(|tile| Instruction { tile, kind }).collect()
}

/// The driver's entry, unless it saturates, changes the sums' type, or has a type that fragments lack.
fn offered(entry: &CooperativeMatrix) -> Option<Combination> {
    let element = |component| match Component::from_raw(component) {
        Component::FLOAT16 => Some(Fp16),
        Component::FLOAT32 => Some(Fp32),
        Component::FLOAT64 => Some(Fp64),
        Component::SINT8 => Some(Sint8),
        Component::UINT8 => Some(Uint8),
        Component::SINT32 => Some(Sint32),
        Component::UINT32 => Some(Uint32),
        _ if component == CooperativeMatrix::BFLOAT16 => Some(Bf16),
        _ if component == CooperativeMatrix::FLOAT8_E4M3 => Some(E4m3),
        _ => (component == CooperativeMatrix::FLOAT8_E5M2).then_some(E5m2),
    };
    let tile = Combination::new(element(entry.a)?, element(entry.c)?, entry.m, entry.n, entry.k);
    (!entry.saturating && entry.c == entry.result).then_some(Combination { btype: element(entry.b)?, ..tile })
}

impl Instruction {
    /// Which lane holds which element of an operand, where that is documented.
    pub fn layout(self, role: Role) -> Option<Layout> {
        let ([m, n, k], size) = (self.tile.sides(), self.tile.atype.size() as u32);
        let axis = |len, run, lanes| Axis { len, run, lanes };
        let (outer_lanes, depth, sums) = match self.kind {
            Kind::Cooperative => return None,
            Kind::Mma => {
                let depth = axis(k, (4 / size).max(1), QUAD_LANES);
                (GROUP_LANES, depth, [axis(m, 1, GROUP_LANES), axis(n, 2, QUAD_LANES)])
            }
            Kind::Amd(family) => {
                let (depth, rows) = match family {
                    // Both halves of the wave hold all of A and B.
                    Family::Rdna3 => (axis(k, k, 0), axis(m, 1, 16)),
                    Family::Rdna4 => (axis(k, 8 / size, 16), axis(m, 8, 16)),
                    _ => (axis(k, k * m / 64, 64 - m), axis(m, if size == 8 { 1 } else { 4 }, 64 - m)),
                };
                (m - 1, depth, [rows, axis(n, 1, n - 1)])
            }
        };
        let inputs = [axis(m, 1, outer_lanes), axis(n, 1, outer_lanes), depth];
        Some(Layout::new(role, if role == Role::Accumulator { sums } else { role.pick(inputs) }))
    }

    /// For an instruction that flushes subnormals, the f32 instruction that keeps them and lays its sums out alike.
    pub fn exact_twin(self) -> Option<Self> {
        let (m, flushes) = (self.tile.msize, self.kind == Kind::Amd(Family::Cdna2) && self.tile.atype.size() == 2);
        flushes.then_some(Self { tile: Combination::new(Fp32, Fp32, m, m, 64 / m), ..self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::lane_offset;
    use std::collections::HashMap;

    /// As AMD's calculator lists a lane's elements.
    fn listing(layout: Layout, lane: u32) -> String {
        let [top, left] = layout.axes.map(|axis| lane_offset(lane, axis));
        let positions = layout.operand_order().into_iter().map(|local| layout.position(local));
        positions.map(|[row, column]| format!("{}:{}", top + row, left + column)).collect::<Vec<_>>().join(" ")
    }

    #[test]
    #[ignore = "needs AMD_LANES to name a listing from AMD's Matrix Instruction Calculator"]
    fn amd_layouts_are_those_of_amds_calculator() {
        let path = std::env::var("AMD_LANES").expect("AMD_LANES names the listing");
        let text = std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
        let mut listed = HashMap::new();
        for line in text.lines().skip(1) {
            let [family, name, matrix, lane, elements] = line.split(',').collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            let shape_and_type = name.splitn(4, '_').last().unwrap().replace("_1k", "").replace('_', "");
            listed.insert(format!("{family} {shape_and_type} {matrix} {lane}"), elements);
        }
        let mut checked = std::collections::HashSet::new();
        for name in ["gfx908", "gfx90a", "gfx942", "gfx1100", "gfx1200"] {
            let target: Target = name.parse().unwrap();
            for instruction in table(&target) {
                let ([m, n, k], family) = (instruction.tile.sides(), target.family());
                let input = match instruction.tile.atype {
                    Tf32 => "xf32".into(),
                    Sint8 | Uint8 => if target.wave_size == 32 { "iu8" } else { "i8" }.into(),
                    kind if kind.size() == 1 => "fp8fp8".into(),
                    kind => kind.to_string().replace("fp", "f"),
                };
                for (role, matrix) in [(Role::A, 'A'), (Role::B, 'B'), (Role::Accumulator, 'D')] {
                    for lane in 0..target.wave_size {
                        let key = format!("{family} {m}x{n}x{k}{input} {matrix} {lane}");
                        assert_eq!(
                            Some(&&*listing(instruction.layout(role).unwrap(), lane)),
                            listed.get(&key),
                            "{key}"
                        );
                        checked.insert(key);
                    }
                }
            }
        }
        assert_eq!(checked.len(), listed.len());
    }
}

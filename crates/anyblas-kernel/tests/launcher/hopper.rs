//! Clusters, tensor maps and overlapping launches.

use anyblas_kernel::prelude::*;
use anyblas_kernel::{ErrorKind, Tiling, compile};
use cubecl_cpp::cuda::ptx::generic_to_shared;

const TILE: [u32; 3] = [32, 4, 1];
const WORDS: u32 = TILE[0] * TILE[1];

arguments! {
    struct Planes {
        out: Pointer<u32>,
        unused: TensorMap,
        map: TensorMap,
        first_plane: u32,
    }
}

/// Each block fetches a tile of one plane, and writes it out with its rank in the cluster added.
#[cube]
fn fetch(planes: Planes) {
    let shared = Shared::<[u32]>::new_aligned_slice(comptime!(WORDS as usize + 2), 1024usize);
    let tile = generic_to_shared::<u32>(shared.as_ptr());
    let (barrier, bytes) = (tile + 4 * WORDS, comptime!(4 * WORDS));
    let (map, plane) = (planes.map.address(), planes.first_plane + CUBE_POS_X);
    gpu_asm!("griddepcontrol.launch_dependents; griddepcontrol.wait; setmaxnreg.dec.sync.aligned.u32 24;");
    if UNIT_POS == 0 {
        gpu_asm!("mbarrier.init.shared::cta.b64 [{}], 1; fence.proxy.async.shared::cta;", in(_) barrier);
        gpu_asm!("mbarrier.arrive.expect_tx.shared::cta.b64 _, [{}], {bytes};", in(_) barrier);
        gpu_asm!(
            "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes ",
            "[{}], [{}, {{0, 0, {}}}], [{}];",
            in(_) tile, in(_) map, in(_) plane, in(_) barrier
        );
        gpu_asm!(
            "{{ .reg .pred p; RETRY: mbarrier.try_wait.parity.shared::cta.b64 p, [{}], 0; @!p bra RETRY; }}",
            in(_) barrier
        );
    }
    sync_cube();
    let rank: u32;
    gpu_asm!("mov.u32 {}, %%cluster_ctarank;", out(_) rank);
    planes.out.offset(i64::cast_from(ABSOLUTE_POS)).store(shared[UNIT_POS as usize] + 1000 * rank);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Fetch;

impl Kernel for Fetch {
    type Arguments = Planes;

    fn block(&self, _: &Target) -> Block {
        Block { cluster: 2, min_resident: 1, overlaps_previous: true, ..Block::of(WORDS) }
    }

    fn define(&self, scope: &Scope, planes: Expand<Planes>) {
        fetch::expand(scope, planes);
    }
}

#[test]
fn hopper_instructions_compile_for_sm_90_only() {
    let text = compile(&Fetch, &"sm_90".parse().unwrap()).unwrap().disassemble().unwrap();
    assert!(text.contains("UTMALDG.3D") && text.contains("USETMAXREG"), "{text}");
    for target in ["sm_89", "gfx942", "vulkan"] {
        assert_eq!(compile(&Fetch, &target.parse().unwrap()).unwrap_err().kind(), ErrorKind::Unsupported);
    }
}

#[test]
#[ignore = "needs a Hopper GPU"]
fn clusters_fetch_tiles_through_a_tensor_map() {
    let gpu = Gpu::open("cuda".parse().unwrap()).unwrap();
    let source = gpu.upload(&(0..5 * WORDS).collect::<Vec<_>>()).unwrap();
    let tiling = Tiling {
        address: source.address(),
        element_bytes: 4,
        extents: &[32, 3, 5],
        strides: &[128, 512],
        tile: &TILE,
        swizzle_bytes: 0,
        l2_promotion_bytes: 128,
    };
    let out = gpu.allocate(u64::from(16 * WORDS)).unwrap();
    let (unused, map) = (TensorMap::default(), gpu.tensor_map(&tiling).unwrap());
    for first_plane in [0, 1] {
        let planes = Planes { out: Pointer::new(out.address()), unused, map, first_plane };
        // SAFETY: the map describes `source`, and `out` has a tile for each block.
        unsafe {
            gpu.launch(&Fetch, [4, 1, 1], &planes).unwrap();
            assert_eq!(gpu.launch(&Fetch, [3, 1, 1], &planes).unwrap_err().kind(), ErrorKind::Invalid);
        }
    }
    let expected = (0..4 * WORDS).map(|at| at / WORDS % 2 * 1000 + if at % WORDS < 96 { WORDS + at } else { 0 });
    assert_eq!(gpu.download::<u32>(&out).unwrap(), expected.collect::<Vec<_>>());
    for wrong in [
        Tiling { strides: &[100, 512], ..tiling },
        Tiling { swizzle_bytes: 7, ..tiling },
        Tiling { tile: &[], ..tiling },
    ] {
        assert_eq!(gpu.tensor_map(&wrong).unwrap_err().kind(), ErrorKind::Invalid);
    }
}

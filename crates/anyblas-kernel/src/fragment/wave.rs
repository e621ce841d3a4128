//! The lanes that hold a fragment: one of the device's waves, or a block that stands in for another architecture's.

use crate::emit::Word;
use crate::matrix::Method;
use crate::{Combination, Target};
use cubecl::ir::attributes::EntrypointInterface;
use cubecl::ir::prelude::{TypeHandle, Value};
use cubecl::ir::types::ArrayType;
use cubecl::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Wave {
    pub size: u32,
    pub modelled: bool,
    /// Waves in a block.
    count: u32,
}

impl Wave {
    pub fn new(scope: &Scope, combination: Combination) -> Self {
        let (size, modelled) = match combination.method {
            Method::Model(architecture) => (Target::new(architecture).wave_size, true),
            _ => (Target::current().wave_size, false),
        };
        let entry = scope.state().entry_func.get_entrypoint_abi(scope.ctx()).expect("a kernel is an entry point");
        let threads = entry.cube_dim.num_elems();
        if !threads.is_multiple_of(size) || (modelled && threads != size) {
            let waves = if modelled { "one wave" } else { "whole waves" };
            scope
                .push_error(format!("fragments need a block of {waves} of {size} lanes, but it has {threads} threads"));
        }
        Self { size, modelled, count: threads.div_ceil(size) }
    }

    pub fn lane(self, scope: &Scope) -> Word {
        UNIT_POS::expand(scope).__expand_rem_method(scope, self.size.into())
    }

    /// Orders the wave's accesses to shared memory.
    pub fn sync(self, scope: &Scope) {
        if self.modelled { sync_cube::expand(scope) } else { sync_plane::expand(scope) }
    }

    /// Whether the condition holds in any lane.
    pub fn any(self, scope: &Scope, condition: NativeExpand<bool>) -> NativeExpand<bool> {
        if self.modelled { block_any::expand(scope, condition) } else { plane_any::expand(scope, condition) }
    }

    /// A new array in shared memory, and the index from which `len` of its items are this wave's own.
    pub fn scratch(self, scope: &Scope, item: TypeHandle, len: u32) -> (Value, NativeExpand<usize>) {
        let array = ArrayType::get(scope.ctx(), item, (len * self.count) as usize);
        (scope.create_shared(array, None), first_item::expand(scope, self.size, len))
    }
}

#[cube]
fn first_item(#[comptime] wave_size: u32, #[comptime] len: u32) -> usize {
    (UNIT_POS / wave_size * len) as usize
}

#[cube]
fn block_any(condition: bool) -> bool {
    let mut seen = Shared::<[u32]>::new_slice(1usize);
    sync_cube();
    seen[0] = 0;
    sync_cube();
    if condition {
        seen[0] = 1;
    }
    sync_cube();
    seen[0] == 1
}

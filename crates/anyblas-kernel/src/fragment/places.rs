//! Walks over a lane's elements, with the row and the column of each.

use super::memory::WIDEST_ACCESS;
use super::storage::{Arrangement, Identity, Storage, component_type};
use crate::emit::{self, Word};
use cubecl::ir::dialect::matrix::LoadOp;
use cubecl::ir::prelude::{TypeHandle, Value};
use cubecl::ir::types::MatrixLayout;
use cubecl::prelude::*;

/// Where one of a lane's elements is.
#[derive(Clone, Copy, CubeType)]
#[expand(derive(Clone, Copy))]
#[allow(dead_code, reason = "read through the generated `PlaceExpand`")]
pub struct Place {
    /// Its row in the fragment.
    pub row: u32,
    /// Its column in the fragment.
    pub column: u32,
    /// Its index in a cooperative matrix.
    pub(super) within: u32,
    /// Its slot, or the number of its cooperative matrix.
    #[cube(comptime)]
    pub(super) slot: usize,
    #[cube(comptime)]
    pub(super) owner: Identity,
}

/// The places of a lane's elements, for a `for` loop in a kernel.
#[derive(CubeType)]
#[allow(dead_code, reason = "read through the generated `PlacesExpand`")]
pub struct Places {
    #[cube(comptime)]
    storage: Storage,
    /// The lane's first row and column, or the [coordinates](Storage::coordinates) of a cooperative matrix.
    #[cube(comptime)]
    origin: [Value; 2],
}

impl Iterator for Places {
    type Item = Place;

    fn next(&mut self) -> Option<Place> {
        cubecl::unexpanded!()
    }
}

impl PlacesExpand {
    /// Runs `body` on each place whose position in lane 0, or whose tile's corner, is `wanted`.
    pub(super) fn each(
        &self,
        scope: &Scope,
        wanted: impl Fn([u32; 2]) -> bool,
        body: &mut dyn FnMut(&Scope, PlaceExpand),
    ) {
        let storage = &self.storage;
        let place = |scope: &Scope, origin: [Word; 2], offset: [u32; 2], slot, within| {
            let [row, column] = [0, 1].map(|i| origin[i].__expand_add_method(scope, offset[i].into()));
            PlaceExpand { row, column, within, slot, owner: storage.identity }
        };
        match storage.arrangement {
            Arrangement::Lanes(layout) => {
                let positions = layout.locals().map(|local| layout.position(local)).enumerate();
                for (slot, position) in positions.filter(|&(_, position)| wanted(position)) {
                    body(scope, place(scope, self.origin.map(Word::from), position, slot, 0u32.into()));
                }
            }
            Arrangement::Cooperative { tile, .. } => {
                let component = component_type(scope, storage.identity.kind);
                for (slot, (_, corner)) in storage.tiles(tile).enumerate().filter(|(_, (_, corner))| wanted(*corner)) {
                    let elements = range::expand::<u32>(scope, 0u32.into(), storage.length(scope));
                    for_expand(scope, elements, false, |scope, within| {
                        let read = |matrix| emit::load(scope, emit::part(scope, matrix, component, within));
                        let origin = self.origin.map(|matrix| emit::to_word(scope, read(matrix)));
                        body(scope, place(scope, origin, corner, slot, within));
                    });
                }
            }
        }
    }
}

impl Iterable for PlacesExpand {
    type Item = PlaceExpand;

    fn expand(self, scope: &Scope, body: &mut dyn FnMut(&Scope, PlaceExpand)) {
        self.each(scope, |_| true, body);
    }

    fn expand_unroll(self, scope: &Scope, body: &mut dyn FnMut(&Scope, PlaceExpand)) {
        self.expand(scope, body);
    }
}

impl Storage {
    pub(super) fn places(&self, scope: &Scope) -> PlacesExpand {
        let origin = match self.arrangement {
            Arrangement::Lanes(layout) => self.lane_origin(scope, layout).map(|offset| offset.read_value(scope)),
            Arrangement::Cooperative { ty, tile } => self.coordinates(scope, ty, tile[0].max(tile[1])),
        };
        PlacesExpand { storage: self.clone(), origin }
    }

    /// Two cooperative matrices whose elements' bits are their own row, and their own column. Vulkan does not say where
    /// an element belongs, but a load of 0, 1, 2, … with a stride of 0 does.
    fn coordinates(&self, scope: &Scope, ty: TypeHandle, len: u32) -> [Value; 2] {
        let (size, len) = (self.identity.kind.size(), len.next_multiple_of(WIDEST_ACCESS));
        let bytes: Vec<_> = (0..u64::from(len)).flat_map(|index| index.to_le_bytes().into_iter().take(size)).collect();
        // A driver aligns a shared array only as its items need, so narrower ones would misalign the load.
        let items = bytemuck::pod_collect_to_vec::<_, [u32; 4]>(&bytes);
        let (table, first) = self.wave.scratch(scope, emit::widest_item(scope), items.len() as u32);
        if_expand(scope, self.wave.lane(scope).__expand_eq_method(scope, &0u32.into()), |scope| {
            for (i, words) in items.iter().enumerate() {
                let item = emit::join(scope, &words.map(|word| Word::from(word).read_value(scope)));
                emit::store(scope, emit::index(scope, table, first.__expand_add_method(scope, i.into())), item);
            }
        });
        self.wave.sync(scope);
        [MatrixLayout::ColMajor, MatrixLayout::RowMajor].map(|layout| {
            let (matrix, start) = (scope.create_local_mut(ty, None), emit::index(scope, table, first));
            let stride = Word::from(0u32).read_value(scope);
            scope.register(&LoadOp::new(scope.ctx_mut(), matrix, start, stride, layout));
            matrix
        })
    }
}

//! Moves a fragment to and from memory, and into another fragment.

use super::ldmatrix::Ldmatrix;
use super::memory::{Cursor, WIDEST_ACCESS};
use super::places::{Place, PlaceExpand};
use super::registers::{Packing, Share};
use super::storage::{Arrangement, Storage};
use crate::Order;
use crate::element::convert;
use crate::emit::Word;
use crate::matrix::{Axis, Layout};
use cubecl::ir::dialect::matrix::{LoadOp, StoreOp};
use cubecl::ir::prelude::Value;
use cubecl::ir::types::MatrixLayout;
use cubecl::prelude::*;

impl Storage {
    pub fn load(&self, scope: &Scope, source: Cursor) {
        match self.arrangement {
            Arrangement::Lanes(layout) => {
                let read =
                    |(cursor, slots): (Cursor, Vec<_>)| cursor.read(scope, slots.len() as u32).into_iter().zip(slots);
                let mut fields = match Ldmatrix::new(scope, layout, self.identity, source) {
                    Some(ldmatrix) => ldmatrix.read(scope, self.wave.lane(scope)),
                    None => self.runs(scope, layout, source).into_iter().flat_map(read).collect(),
                };
                fields.sort_by_key(|&(_, slot)| slot);
                let fields = fields.into_iter().map(|(field, _)| field).collect();
                self.write(scope, &Share { layout, kind: self.identity.kind, fields });
            }
            Arrangement::Cooperative { tile, .. } if is_aligned(scope, source, tile) => {
                for (matrix, start, stride, order) in self.tile_starts(scope, tile, source) {
                    scope.register(&LoadOp::new(scope.ctx_mut(), matrix, start, stride, order));
                }
            }
            Arrangement::Cooperative { .. } => {
                self.places(scope).expand(scope, &mut |scope, place| self.load_element(scope, place, source));
            }
        }
    }

    pub fn store(&self, scope: &Scope, target: Cursor) {
        match self.arrangement {
            Arrangement::Lanes(layout) => {
                let share = self.read(scope, layout);
                for (cursor, slots) in self.runs(scope, layout, target) {
                    cursor.write(scope, &slots.iter().map(|&slot| share.fields[slot]).collect::<Vec<_>>());
                }
            }
            Arrangement::Cooperative { tile, .. } if is_aligned(scope, target, tile) => {
                for (matrix, start, stride, order) in self.tile_starts(scope, tile, target) {
                    scope.register(&StoreOp::new(scope.ctx_mut(), matrix, start, stride, order));
                }
            }
            Arrangement::Cooperative { .. } => {
                self.places(scope).expand(scope, &mut |scope, place| self.store_element(scope, place, target));
            }
        }
    }

    pub(super) fn load_elements(&self, scope: &Scope, source: Cursor, [rows, columns]: [Word; 2]) {
        self.fill(scope, self.zero(scope));
        self.places(scope).expand(scope, &mut |scope, place| {
            let inside = is_inside::expand(scope, place, rows, columns);
            if_expand(scope, inside, |scope| self.load_element(scope, place, source));
        });
    }

    pub(super) fn store_elements(&self, scope: &Scope, target: Cursor, [rows, columns]: [Word; 2]) {
        self.places(scope).expand(scope, &mut |scope, place| {
            let inside = is_inside::expand(scope, place, rows, columns);
            if_expand(scope, inside, |scope| self.store_element(scope, place, target));
        });
    }

    fn load_element(&self, scope: &Scope, place: PlaceExpand, source: Cursor) {
        let field = source.at(scope, [place.row, place.column]).read(scope, 1)[0];
        self.set(scope, place, Packing(self.identity.kind).element(scope, field));
    }

    fn store_element(&self, scope: &Scope, place: PlaceExpand, target: Cursor) {
        let field = Packing(self.identity.kind).field(scope, self.get(scope, place));
        target.at(scope, [place.row, place.column]).write(scope, &[field]);
    }

    /// The widest accesses that cover this lane's elements: where each starts, and the slots that it fills.
    fn runs(&self, scope: &Scope, layout: Layout, corner: Cursor) -> Vec<(Cursor, Vec<usize>)> {
        let origin = corner.at(scope, self.lane_origin(scope, layout));
        let width = corner.width(scope, corner.order.arrange(layout.axes)[1].run);
        let locals: Vec<_> = Layout { order: corner.order, ..layout }.locals().collect();
        let run = |run: &[[u32; 2]]| {
            (
                origin.at(scope, layout.position(run[0]).map(Word::from)),
                run.iter().map(|&local| layout.slot(local)).collect(),
            )
        };
        locals.chunks(width as usize).map(run).collect()
    }

    /// The operands of a cooperative load or store of each tile.
    fn tile_starts(&self, scope: &Scope, tile: [u32; 2], corner: Cursor) -> Vec<(Value, Value, Value, MatrixLayout)> {
        let order = corner.order.arrange([MatrixLayout::RowMajor, MatrixLayout::ColMajor])[0];
        let start = |first: [u32; 2]| corner.at(scope, first.map(Word::from)).item_pointer(scope);
        self.tiles(tile).map(|(matrix, first)| (matrix, start(first), corner.component_stride(scope), order)).collect()
    }

    /// Takes the values of `source`, or of its transpose if `order` is column-major.
    pub(super) fn copy(&self, scope: &Scope, source: &Self, order: Order) {
        if order.arrange(source.sides()) != self.sides() || source.wave != self.wave {
            let transposed = if order == Order::RowMajor { "" } else { "the transpose of " };
            return scope
                .push_error(format!("{transposed}{} does not have the shape of {}", source.identity, self.identity));
        }
        let kind = self.identity.kind;
        match (source.arrangement, self.arrangement) {
            (Arrangement::Lanes(from), Arrangement::Lanes(to)) if order.arrange(from.axes) == to.axes => {
                let share = source.read(scope, from).converted(scope, kind);
                let fields = to.locals().map(|local| share.fields[from.slot(order.arrange(local))]).collect();
                self.write(scope, &Share { layout: to, kind, fields });
            }
            _ => self.exchange(scope, source, order),
        }
    }

    /// Copies through shared memory, by the smallest windows on which both layouts repeat.
    fn exchange(&self, scope: &Scope, source: &Self, order: Order) {
        let (kind, periods) = (self.identity.kind, [order.arrange(source.period()), self.period()]);
        let repeats = |axis: usize, len: &u32| periods.iter().all(|period| len.is_multiple_of(period[axis]));
        let window = [0, 1].map(|axis| (1..).find(|len| repeats(axis, len)).expect("a common multiple"));
        let scratch = self.wave.scratch(scope, kind.ir(scope), window[0] * window[1]);
        let scratch = Cursor::new(scope, scratch, window[1].into(), Order::RowMajor, kind);
        let at = |scope: &Scope, position: [Word; 2]| {
            scratch.at(scope, [0, 1].map(|axis| position[axis].__expand_rem_method(scope, window[axis].into())))
        };
        let (from, to, [rows, columns]) = (source.places(scope), self.places(scope), self.sides());
        for current in (0..rows / window[0]).flat_map(|row| (0..columns / window[1]).map(move |column| [row, column])) {
            let inside = |position: [u32; 2]| [0, 1].map(|axis| position[axis] / window[axis]) == current;
            from.each(scope, |position| inside(order.arrange(position)), &mut |scope, place| {
                let value = convert(scope, source.get(scope, place), source.identity.kind, kind);
                at(scope, order.arrange([place.row, place.column])).write(scope, &[Packing(kind).field(scope, value)]);
            });
            self.wave.sync(scope);
            to.each(scope, inside, &mut |scope, place| {
                let field = at(scope, [place.row, place.column]).read(scope, 1)[0];
                self.set(scope, place, Packing(kind).element(scope, field));
            });
            self.wave.sync(scope);
        }
    }

    fn period(&self) -> [u32; 2] {
        match self.arrangement {
            Arrangement::Lanes(layout) => layout.axes.map(Axis::period),
            Arrangement::Cooperative { tile, .. } => tile,
        }
    }
}

/// Whether every tile's lines start on 16 bytes, as Vulkan's cooperative loads and stores require.
fn is_aligned(scope: &Scope, cursor: Cursor, tile: [u32; 2]) -> bool {
    cursor.item_bytes(scope) == WIDEST_ACCESS && cursor.order.arrange(tile)[1].is_multiple_of(cursor.per_item(scope))
}

#[cube]
fn is_inside(place: Place, rows: u32, columns: u32) -> bool {
    (place.row < rows) & (place.column < columns)
}

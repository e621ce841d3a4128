//! NVIDIA's `ldmatrix`, which fills up to four registers, each from a block of 8 lines of 16 bytes in shared memory.
//!
//! Pairs in this file follow the fragment's own order: first across its lines, then along them.

use super::memory::{Cursor, WIDEST_ACCESS};
use super::registers::{Field, Packing};
use super::storage::Identity;
use crate::emit::{self, Word};
use crate::matrix::{Axis, GROUP_LANES, Layout, QUAD_LANES, Role, lane_offset};
use crate::{Architecture, Target};
use cubecl::ir::prelude::Value;
use cubecl::prelude::*;
use cubecl_cpp::cuda::ptx::GenericToSharedOp;

const BLOCK_LINES: u32 = 8;

pub struct Ldmatrix {
    layout: Layout,
    packing: Packing,
    source: Cursor,
    /// The blocks of the whole fragment, and of one instruction.
    blocks: [u32; 2],
    group: [u32; 2],
    /// How far apart the registers of neighbouring blocks are.
    spacing: [u32; 2],
}

impl Ldmatrix {
    /// The way to load a fragment, if the instruction deals elements out as its layout does.
    pub fn new(scope: &Scope, layout: Layout, identity: Identity, source: Cursor) -> Option<Self> {
        let (size, [lines, along]) = (identity.kind.size() as u32, layout.order.arrange(layout.axes));
        let fits = matches!(Target::current().architecture, Architecture::Sm(75..))
            && source.is_shared(scope)
            && source.item_bytes(scope) == WIDEST_ACCESS
            && (lines.run, lines.lanes, along.run * size, along.lanes) == (1, GROUP_LANES, 4, QUAD_LANES)
            // It can transpose only 16-bit elements.
            && (size == 2 || source.order == layout.order);
        let blocks = [lines.held(), along.held() / along.run];
        let group = blocks.map(|count| 2 - count % 2);
        // The registers of one `mma` operand must be neighbours: A's go across lines first, and B's along them.
        let spacing = if identity.role == Role::B { [group[1], 1] } else { [1, group[0]] };
        fits.then_some(Self { layout, packing: Packing(identity.kind), source, blocks, group, spacing })
    }

    /// This lane's elements, each with its slot.
    pub fn read(&self, scope: &Scope, lane: Word) -> Vec<(Field, usize)> {
        let (origin, mut fields) = (self.source.at(scope, self.line_of(scope, lane)), Vec::new());
        let [downs, alongs] = [0, 1].map(|axis| (0..self.blocks[axis]).step_by(self.group[axis] as usize));
        for first in downs.flat_map(|down| alongs.clone().map(move |along| [down, along])) {
            let start = origin.at(scope, self.layout.position(self.local(first, 0)).map(Word::from));
            let slots = (0..).map(|element| self.layout.slot(self.local(first, element)));
            fields.extend(self.packing.unpack(&self.issue(scope, start)).into_iter().zip(slots));
        }
        fields
    }

    fn is_transposed(&self) -> bool {
        self.source.order != self.layout.order
    }

    /// The row and column, within a group, of the line whose address a lane gives. Lanes 0 to 7 give the first
    /// register's lines, lanes 8 to 15 the second's, and so on.
    fn line_of(&self, scope: &Scope, lane: Word) -> [Word; 2] {
        let axes = self.layout.order.arrange(self.layout.axes);
        self.layout.order.arrange([0, 1].map(|axis| {
            let block_lanes = (self.group[axis] - 1) * self.spacing[axis] * BLOCK_LINES;
            let crosses_lines = axis == usize::from(self.is_transposed());
            let (run, line_lanes) = if crosses_lines { (1, BLOCK_LINES - 1) } else { (axes[axis].period(), 0) };
            lane_offset::expand(scope, lane, Axis { run, lanes: block_lanes | line_lanes, ..axes[axis] })
        }))
    }

    /// Where an element of the group that starts at block `first` belongs in a lane's own matrix.
    fn local(&self, first: [u32; 2], element: u32) -> [u32; 2] {
        let per_register = self.packing.per_register() as u32;
        let block = [0, 1].map(|axis| first[axis] + element / per_register / self.spacing[axis] % self.group[axis]);
        self.layout.order.arrange([block[0], block[1] * per_register + element % per_register])
    }

    fn issue(&self, scope: &Scope, start: Cursor) -> Vec<Value> {
        let (count, transpose) = (self.group[0] * self.group[1], if self.is_transposed() { ".trans" } else { "" });
        let result = if count == 1 { "{$0}" } else { "$0" };
        let text = format!("ldmatrix.sync.aligned.m8n8.x{count}{transpose}.shared.b16 {result}, [$1];");
        let pointer = start.item_pointer(scope);
        let address = scope.register_with_result(&GenericToSharedOp::new(scope.ctx_mut(), pointer));
        let ty = emit::vector_type(scope, emit::unsigned(scope, 4), count as usize);
        let words = emit::split(scope, emit::wave_ptx(scope, ty, text, &[address], true));
        words.into_iter().map(|word| reinterpret_value(scope, word, self.packing.register_type(scope))).collect()
    }
}

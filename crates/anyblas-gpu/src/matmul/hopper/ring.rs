//! The ring of stages in shared memory, through which tiles pass from the threads that fetch to those that multiply.

use super::variant::Pipeline;
use crate::matmul::instructions::*;
use anyblas_kernel::prelude::*;

/// The bytes that a stage has beside its tiles.
pub const STAGE_STATE: u32 = 32;

/// A place in the ring. Each stage has a barrier that says it is filled, and one that says it is emptied, and a word
/// that says if it holds f32 in place of planes.
#[derive(CubeType)]
pub struct Ring {
    pub tiles: u32,
    pub barriers: u32,
    pub stage: u32,
    pub phase: u32,
    #[cube(comptime)]
    pub variant: Pipeline,
}

#[cube]
impl Ring {
    pub fn tile(&self) -> u32 {
        self.tiles + self.stage * comptime!(self.variant.stage_bytes())
    }

    pub fn filled(&self) -> u32 {
        self.barriers + STAGE_STATE * self.stage
    }

    pub fn emptied(&self) -> u32 {
        self.filled() + 8
    }

    pub fn unsplit(&self) -> u32 {
        self.filled() + 16
    }

    /// Tells the cluster's fetching threads that this warp is done with its stage, and moves on.
    pub fn release(&mut self) {
        self.arrive(self.emptied(), true);
        self.advance();
    }

    /// If `wanted`, tells them so of the stage before this one.
    pub fn release_previous(&self, wanted: bool) {
        let wraps = select(self.stage == 0, comptime!(STAGE_STATE * self.variant.stages()), 0u32);
        self.arrive(self.emptied() + wraps - STAGE_STATE, wanted);
    }

    fn arrive(&self, barrier: u32, wanted: bool) {
        sync_plane();
        if wanted & (UNIT_POS % 32 < comptime!(self.variant.cluster())) {
            if comptime!(self.variant.paired) {
                barrier_arrive_in(UNIT_POS % 32, barrier);
            } else {
                barrier_arrive(barrier);
            }
        }
    }

    pub fn advance(&mut self) {
        self.stage += 1;
        if self.stage == comptime!(self.variant.stages()) {
            self.stage = 0;
            self.phase ^= 1;
        }
    }
}

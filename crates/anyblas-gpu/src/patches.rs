//! A [`Window`] as a kernel's argument: which pixel each element of the patches stands for.
//!
//! A tap and a position each give a [`Spot`] by themselves, so a loop can hoist either. The pixel is at their sum.

use crate::radix::Radix;
use anyblas_core::Window;
use anyblas_kernel::prelude::*;

arguments! {
    /// The lines or the columns. Tap t at position p reads `first + t·step + p·stride`.
    #[derive(Default)]
    pub struct Axis {
        pub image: Radix,
        pub kernel: Radix,
        pub output: Radix,
        pub first: i32,
        pub step: i32,
        pub stride: Radix,
    }

    #[derive(Default)]
    pub struct Patching {
        pub lines: Axis,
        pub columns: Axis,
    }
}

impl Patching {
    /// The window has passed its check.
    pub fn new(window: &Window) -> Self {
        let [lines, columns] = [0, 1].map(|axis| {
            let (first, step) = window.first_tap_and_step(axis);
            let [image, kernel, output, stride] = [window.image, window.kernel, window.output(), window.stride]
                .map(|sides| Radix::new(sides[axis] as u32));
            Axis { image, kernel, output, first: first as i32, step: step as i32, stride }
        });
        Self { lines, columns }
    }
}

/// A line and a column of an image, or a part of each.
#[derive(Clone, Copy, CubeType)]
#[expand(derive(Clone, Copy))]
pub struct Spot {
    pub line: i32,
    pub column: i32,
}

#[cube]
impl Axis {
    /// What a tap reads at the first position.
    pub fn tap(&self, index: u32) -> i32 {
        self.first + i32::cast_from(index) * self.step
    }

    /// The position at which a tap reads line or column `pixel`, and whether there is one.
    pub fn position_of(&self, pixel: u32, tap: u32) -> (u32, bool) {
        let moved = i32::cast_from(pixel) - self.tap(tap);
        let (position, remainder) = self.stride.split(u32::cast_from(moved));
        (position, (moved >= 0) & (remainder == 0) & (position < self.output.value))
    }
}

#[cube]
impl Patching {
    /// A tap's channel, and where it lies when the kernel is at its first position.
    pub fn tap(&self, tap: u32) -> (u32, Spot) {
        let (rest, column) = self.columns.kernel.split(tap);
        let (channel, line) = self.lines.kernel.split(rest);
        (channel, Spot { line: self.lines.tap(line), column: self.columns.tap(column) })
    }

    /// How far the kernel has moved at a position.
    pub fn position(&self, position: u32) -> Spot {
        let (line, column) = self.columns.output.split(position);
        Spot {
            line: i32::cast_from(line * self.lines.stride.value),
            column: i32::cast_from(column * self.columns.stride.value),
        }
    }

    /// The pixel that a tap reads at a position, and whether that is inside the image. The caller tests that the tap
    /// and the position exist.
    pub fn pixel(&self, tap: &Spot, position: &Spot) -> (u32, bool) {
        // Before the image, these wrap round to lie past it.
        let (line, column) = (u32::cast_from(tap.line + position.line), u32::cast_from(tap.column + position.column));
        let (height, width) = (self.lines.image.value, self.columns.image.value);
        (line * width + column, (line < height) & (column < width))
    }
}

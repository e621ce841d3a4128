//! The seven primitives that every routine is lowered to, and that every back end implements.
//!
//! The caller has checked shapes, types and bounds, and has dealt with empty outputs. Unless a primitive says
//! otherwise its operands have one element type, and its output overlaps neither itself nor an input, within a member
//! of a batch or across them. Sums are kept in [`ScalarType::sum`] until the final store. With α = 0 the inputs are not
//! read, with β = 0 the output is not read, and with α = 0 and β = 1 nothing is written.

pub use crate::group::Group;
use crate::{Address, Factor, Fill, Matrix, Precision, Result, ScalarType, Vector, Window, choices};

/// The name of the way that a back end chose to do a job, for the log.
pub type Strategy = &'static str;

/// Work on each element by itself. Nothing is empty, and vectors have equal lengths.
///
/// A vector's stride may be 0, and the result is then that of a sequential loop.
#[derive(Clone, Copy, Debug)]
// With its tag hidden in a field, the optimiser could not tell a job's kind where it was made, and would keep it in memory.
#[repr(u8)]
pub enum Map {
    /// y = x.
    Copy {
        /// The source.
        x: Vector,
        /// The destination, which is not read.
        y: Vector,
    },
    /// Exchanges x and y.
    Swap {
        /// One vector.
        x: Vector,
        /// The other.
        y: Vector,
    },
    /// x = αx, by a true multiplication, so 0 × NaN is NaN. With α = 1 nothing is written.
    Scale {
        /// The factor.
        alpha: Factor,
        /// Whether α is real, and scales each part of a complex number.
        by_parts: bool,
        /// The vector that is scaled.
        x: Vector,
    },
    /// y = αx + βy.
    Add {
        /// The factor of x.
        alpha: Factor,
        /// The input.
        x: Vector,
        /// The factor of y.
        beta: Factor,
        /// The output.
        y: Vector,
    },
    /// (x, y) = (cx + sy, cy − s̄x), for a real c.
    Rotate {
        /// c.
        cosine: Factor,
        /// s.
        sine: Factor,
        /// The first coordinate of each point.
        x: Vector,
        /// The second.
        y: Vector,
    },
    /// Netlib's `rotm` on real vectors.
    RotateModified {
        /// The flag, h11, h21, h12 and h22.
        parameters: [Factor; 5],
        /// The first coordinate of each point.
        x: Vector,
        /// The second.
        y: Vector,
    },
    /// Netlib's `rotg`, on single elements that are not of a half type.
    Givens {
        /// The type of all but the cosine.
        scalar: ScalarType,
        /// The point's first coordinate, which becomes r.
        a: Address,
        /// Its second, which becomes z if the type is real.
        b: Address,
        /// Where c goes, in the type's real part.
        cosine: Address,
        /// Where s goes.
        sine: Address,
    },
    /// Netlib's `rotmg`, on single f32 or f64 elements.
    ModifiedGivens {
        /// The type of every element.
        scalar: ScalarType,
        /// The first squared scale, which is updated.
        d1: Address,
        /// The second, likewise.
        d2: Address,
        /// The point's first coordinate, which is updated.
        x1: Address,
        /// Its second, which is only read.
        y1: Address,
        /// Where the five parameters of [`Self::RotateModified`] go.
        parameters: Address,
    },
    /// Copies each element that `to` stores, for `count` matrices in any storage. They have one shape and the same
    /// stored diagonals. Their types are the same, or a half type and f32.
    Convert {
        /// The source, which may have a unit diagonal.
        from: Matrix,
        /// The destination.
        to: Matrix,
        /// The number of matrices in the batch.
        count: usize,
    },
    /// A sum of matrices.
    Combine(Combine),
    /// Fills `count` general matrices with the patches of as many images, as [`Window`] lays both out.
    Unfold {
        /// Which pixel each element of the patches stands for.
        window: Window,
        /// The input.
        images: Matrix,
        /// The output.
        patches: Matrix,
        /// The number of images.
        count: usize,
    },
    /// The transpose of [`Self::Unfold`]: adds each element of the patches to the pixel that it stands for.
    Fold {
        /// Which pixel each element of the patches stands for.
        window: Window,
        /// The input.
        patches: Matrix,
        /// The output, which is added to.
        images: Matrix,
        /// The number of images.
        count: usize,
    },
}

/// `to` = α·`a`∘`times` + β·`b`, element by element, for each of `count` general matrices of one shape.
///
/// An input may have strides of 0, and may be the very same operand as `to`. If β is [`Factor::ZERO`], `times` is `None`
/// and `count` is 1, `a` may also be `to` conjugated, or a square `to` transposed, or both.
#[derive(Clone, Copy, Debug)]
pub struct Combine {
    /// The factor of the first term.
    pub alpha: Factor,
    /// The first term.
    pub a: Matrix,
    /// What multiplies each element of `a`, if anything.
    pub times: Option<Matrix>,
    /// The factor of the second term.
    pub beta: Factor,
    /// The second term.
    pub b: Matrix,
    /// The output.
    pub to: Matrix,
    /// The number of matrices in the batch.
    pub count: usize,
}

/// What a reduction computes.
#[derive(Clone, Copy, Debug)]
pub enum Reduction {
    /// Σ x·y, in the type of the sums.
    Dot(Vector),
    /// `start` + Σ x·y for f32 vectors, summed in f64 and then rounded to `result`.
    WideDot {
        /// The second vector.
        y: Vector,
        /// What the sum starts from.
        start: Factor,
        /// The type of the result: f32 or f64.
        result: ScalarType,
    },
    /// √Σ|x|², without overflow or underflow, in the real type of the sums.
    Norm,
    /// Σ |re| + |im|, in the real type of the sums.
    AbsoluteSum,
    /// Σ x, in the type of the sums.
    Sum,
    /// The index of the first such element. A NaN wins only in first place.
    Find(Extreme, IndexFormat),
}

/// Which element a search finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extreme {
    /// The one with the largest |re| + |im|.
    Largest,
    /// The one with the smallest |re| + |im|.
    Smallest,
    /// The one with the highest value, of a real type. The two zeros are equal.
    Maximum,
    /// The one with the lowest value, likewise.
    Minimum,
}

choices!(Extreme, "extreme", [Extreme::Largest, Extreme::Smallest, Extreme::Maximum, Extreme::Minimum]);

/// How an index is stored. That of an empty vector is 0 in every format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IndexFormat {
    /// In 64 bits, counting from 0.
    FromZero,
    /// In 64 bits, counting from 1.
    FromOne,
    /// In 32 bits, which hold it, counting from 1.
    NarrowFromOne,
}

/// Where the result of a reduction goes.
#[derive(Clone, Copy, Debug)]
pub enum Destination {
    /// To host memory. The primitive waits for it.
    Host(*mut u8),
    /// To the device's memory, in the order of the device's work.
    Device(Address),
}

/// Turns a vector into one value. The length and any stride may be 0, and an empty sum or index is 0.
#[derive(Clone, Copy, Debug)]
pub struct Reduce {
    /// What to compute.
    pub reduction: Reduction,
    /// The vector to reduce.
    pub x: Vector,
    /// Where the value goes.
    pub result: Destination,
}

/// y = αAx + βy, for any layout of A that is not empty.
///
/// x may be the very same operand as y if A is triangular, α = 1 and β = 0.
#[derive(Clone, Copy, Debug)]
pub struct Matvec {
    /// The factor of the product.
    pub alpha: Factor,
    /// The matrix.
    pub a: Matrix,
    /// The input, with an element for each column of A.
    pub x: Vector,
    /// The factor of y.
    pub beta: Factor,
    /// The output, with an element for each row of A.
    pub y: Vector,
}

/// A += αxyᵀ on the stored elements of A. A Hermitian A is left with a real diagonal, unless α = 0.
#[derive(Clone, Copy, Debug)]
pub struct RankUpdate {
    /// The factor of the product.
    pub alpha: Factor,
    /// An element for each row of A.
    pub x: Vector,
    /// An element for each column of A.
    pub y: Vector,
    /// The matrix that is updated.
    pub a: Matrix,
    /// Also adds the mirror image of αxyᵀ: its transpose if A is symmetric, its adjoint if A is Hermitian.
    pub symmetrize: bool,
}

/// C = αAB + βC on the stored elements of C, for each of `count` matrices. A Hermitian C is left with a real diagonal,
/// and the imaginary parts there are not read.
///
/// Every layout is linear. Each is general or stores a whole triangle, and at most one of the three is not general.
/// The types pass [`check_mix`](crate::check_mix). Integers wrap. The depth is 0 exactly when α is [`Factor::ZERO`],
/// and A and B are then general, and no patches.
///
/// All three are general if there is an epilogue or there are patches, if A is quantized, or if C has neither the type
/// of A nor that of its sums.
///
/// B may be the very same operand as C if A is triangular, β = 0 and `count` is 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Matmul {
    /// The factor of the product.
    pub alpha: Factor,
    /// The left input: the rows of C by the depth.
    pub a: Matrix,
    /// The right input: the depth by the columns of C.
    pub b: Matrix,
    /// The factor of C.
    pub beta: Factor,
    /// The output.
    pub c: Matrix,
    /// Also adds the mirror image of αAB: its transpose if C is symmetric, its adjoint if C is Hermitian.
    pub symmetrize: bool,
    /// The number of products in the batch, at least 1.
    pub count: usize,
    /// How f32 and c32 inputs may use matrix cores.
    pub precision: Precision,
    /// What is done to each element as it is stored, if anything.
    pub epilogue: Option<Epilogue>,
    /// Makes one input the patches of images. The job then has no epilogue, and one common type.
    pub patches: Option<Patches>,
}

/// What a product does as it stores: C = activation(α·scales·AB + β·addend + bias). The sums are not integers.
///
/// The matrices are general and have the shape and type of C. With α = 0 the scales are not read, and C is written
/// even if β = 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Epilogue {
    /// What β multiplies. It may be the very same operand as C.
    pub addend: Matrix,
    /// Mostly one row or column, repeated by a stride of 0.
    pub bias: Option<Matrix>,
    /// A factor for each row of AB and one for each column, in the real type of the sums. A stride may be 0.
    pub scales: [Option<Vector>; 2],
    /// Other than [`Activation::Identity`] only for a real type.
    pub activation: Activation,
}

/// A function that a product applies to each element as it stores it. Each turns NaN into NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Activation {
    /// x.
    #[default]
    Identity,
    /// 0 where x < 0, else x.
    Relu,
    /// ½x(1 + tanh(√(2/π)·(x + 0.044715x³))), the form that cuBLASLt uses. It takes −∞ to −0.
    Gelu,
}

choices!(Activation, "activation", [Activation::Identity, Activation::Relu, Activation::Gelu]);

/// Says that an input of a product is a matrix of patches, which is read from images and exists nowhere.
///
/// That operand has the shape of the patches, but its strides are the images': the stride along the depth steps between
/// channels, and the other between pixels. So it cannot be cut into blocks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Patches {
    /// Which pixel each element stands for.
    pub window: Window,
    /// Whether A is the transpose of the patches. Otherwise B is the patches.
    pub in_a: bool,
}

impl Matmul {
    /// One product in full precision, with nothing more.
    #[inline(always)]
    pub fn new(alpha: Factor, a: Matrix, b: Matrix, beta: Factor, c: Matrix) -> Self {
        let precision = Precision::Full;
        Self { alpha, a, b, beta, c, symmetrize: false, count: 1, precision, epilogue: None, patches: None }
    }

    /// The rows and columns of C, and the depth of the product.
    #[inline]
    pub fn shape(&self) -> (usize, usize, usize) {
        (self.c.layout.rows, self.c.layout.columns, self.a.layout.columns)
    }

    /// Whether B is overwritten by the product.
    #[inline]
    pub fn is_in_place(&self) -> bool {
        self.b == self.c
    }

    /// The same job, written as Cᵀ = αBᵀAᵀ + βCᵀ.
    #[inline]
    pub fn transpose(&self) -> Self {
        let epilogue = self.epilogue.map(|Epilogue { addend, bias, scales: [rows, columns], activation }| Epilogue {
            addend: addend.transpose(),
            bias: bias.map(|bias| bias.transpose()),
            scales: [columns, rows],
            activation,
        });
        let patches = self.patches.map(|patches| Patches { in_a: !patches.in_a, ..patches });
        Self { a: self.b.transpose(), b: self.a.transpose(), c: self.c.transpose(), epilogue, patches, ..*self }
    }

    /// The product that adds to C what `symmetrize` adds.
    #[inline]
    pub fn mirror_image(&self) -> Self {
        let (a, b) = (self.b.transpose(), self.a.transpose());
        let plain = Self { a, b, beta: Factor::ONE, symmetrize: false, ..*self };
        match self.c.layout.fill {
            Fill::ConjugateMirror => Self { alpha: self.alpha.conj(), a: a.conj(), b: b.conj(), ..plain },
            _ => plain,
        }
    }
}

/// x = A⁻¹x, for a triangular A in any storage. It divides by the diagonal, whose reciprocal may overflow.
#[derive(Clone, Copy, Debug)]
pub struct SolveVector {
    /// The triangle.
    pub a: Matrix,
    /// The right-hand side, which becomes the solution.
    pub x: Vector,
}

/// B = αA⁻¹B, for each of `count` whole triangles A with a linear layout and general matrices B. It divides like
/// [`SolveVector`].
///
/// The type is not a half type, and α is on the host and not 0.
#[derive(Clone, Copy, Debug)]
pub struct SolveBlock {
    /// The factor of the right-hand sides.
    pub alpha: Factor,
    /// The triangle.
    pub a: Matrix,
    /// A right-hand side in each column, which becomes its solution.
    pub b: Matrix,
    /// The number of systems in the batch.
    pub count: usize,
}

/// A back end. Work may still be in flight when a primitive returns, but it is done in order.
///
/// # Safety
///
/// For every primitive: the job meets the terms of its type and of this module, and each element that its operands
/// store is in this device's memory, aligned like the element's parts, and untouched by others until the work ends.
#[allow(clippy::missing_safety_doc, reason = "stated once, above")]
pub trait Primitives {
    /// Runs a [`Map`].
    unsafe fn map(&self, job: &Map) -> Result<Strategy>;
    /// Runs a [`Reduce`].
    unsafe fn reduce(&self, job: &Reduce) -> Result<Strategy>;
    /// Runs a [`Matvec`].
    unsafe fn matvec(&self, job: &Matvec) -> Result<Strategy>;
    /// Runs a [`RankUpdate`].
    unsafe fn rank_update(&self, job: &RankUpdate) -> Result<Strategy>;
    /// Runs a [`Matmul`].
    unsafe fn matmul(&self, job: &Matmul) -> Result<Strategy>;
    /// Runs one or more [`Group`]s, in any order. They have the same types, which are common ones.
    unsafe fn matmul_groups(&self, groups: &[Group]) -> Result<Strategy> {
        // SAFETY: the caller's terms.
        groups.iter().try_fold("", |_, group| unsafe { self.matmul(&group.job()) })
    }
    /// Runs a [`SolveVector`].
    unsafe fn solve_vector(&self, job: &SolveVector) -> Result<Strategy>;
    /// Runs a [`SolveBlock`] whose triangle has at most [`Self::solve_block_side`] rows.
    unsafe fn solve_block(&self, job: &SolveBlock) -> Result<Strategy>;

    /// The side of the diagonal blocks that a larger solve is cut into. Products do the rest of it.
    fn solve_block_side(&self, job: &SolveBlock) -> usize;
}

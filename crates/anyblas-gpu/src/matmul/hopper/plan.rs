//! The variants of the kernel that suit a job, the inputs that each packs, and the tiles that it visits.

use super::cost::CACHED_BYTES;
use super::pack;
use super::scheme::{ROW_BYTES, Scheme};
use super::variant::{Fetch, Pipeline};
use crate::matmul::panels::{Panel, has_lines, inputs};
use crate::matmul::product::{Structure, Types};
use crate::matmul::schedule::{stored_tiles, triangle_tiles};
use crate::matmul::{has_two_alphas, is_triangular, work_share};
use anyblas_core::primitives::{Epilogue, Matmul};
use anyblas_core::{Batch, Factor, Matrix, ScalarType};
use itertools::Itertools;

/// Whether the copy engine can address a matrix as it is, with its columns contiguous.
pub fn is_mappable(matrix: &Matrix) -> bool {
    let aligned =
        |stride: isize| (0..1 << 36).contains(&stride) && (stride as usize * matrix.scalar.size()).is_multiple_of(16);
    let layout = &matrix.layout;
    layout.is_general()
        && matrix.address.is_multiple_of(16)
        && layout.column_stride == 1
        && layout.row_stride >= layout.columns as isize
        && aligned(layout.row_stride)
        && matches!(matrix.batch, Batch::Stride(stride) if aligned(stride))
}

/// The bytes from one line of a matrix to the next, either way round.
fn pitch(matrix: &Matrix) -> usize {
    matrix.layout.row_stride.max(matrix.layout.column_stride).unsigned_abs() * matrix.scalar.size()
}

/// Whether a matrix's rows are whole, aligned pieces of 16 bytes.
fn has_whole_lines(matrix: &Matrix) -> bool {
    is_mappable(matrix) && (matrix.layout.columns * matrix.scalar.size()).is_multiple_of(16)
}

/// Whether the copy engine can store C, and lanes can read what is added to it in the order of their sums.
fn can_store_in_bulk(job: &Matmul) -> bool {
    let repeats = |bias: Matrix| bias.layout.row_stride == 0 || bias.layout.column_stride == 0;
    let fusible = |epilogue: Epilogue| is_mappable(&epilogue.addend) && epilogue.bias.is_none_or(repeats);
    let only_scales = job.beta == Factor::ZERO && job.epilogue.is_none();
    has_whole_lines(&job.c) && if job.c.scalar.is_complex() { only_scales } else { job.epilogue.is_none_or(fusible) }
}

/// Whether a job's mirror image is the same product with the inputs swapped.
fn mirrors_by_swapping(job: &Matmul) -> bool {
    let conjugates = |job: &Matmul| inputs(job).map(|input| input.scalar.is_complex() && input.layout.conjugate);
    !has_two_alphas(job) && conjugates(job) == conjugates(&job.mirror_image())
}

/// The tiles of each member of a panel that get units.
#[derive(Clone, Copy, Debug)]
pub enum Visit {
    All,
    /// So many that cover a triangle, a line of tiles after another.
    Triangle(u32),
    /// So many of a list, which keeps them in bands, but costs a copy to the device.
    List(u64),
}

/// The sizes of one packed input of a panel.
#[derive(Clone, Copy, Debug, Default)]
pub struct Packed {
    pub members: u32,
    /// Real rows.
    pub rows: u32,
    pub steps: u32,
}

impl Packed {
    pub fn plane_bytes(self, scheme: Scheme) -> u64 {
        u64::from(self.members) * u64::from(self.rows) * u64::from(self.steps) * u64::from(scheme.planes() * ROW_BYTES)
    }

    /// The blocks that pack one member. Each has a scale.
    pub fn blocks(self) -> u64 {
        u64::from(self.rows.div_ceil(pack::ROWS)) * u64::from(self.steps)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub kernel: Pipeline,
    /// Whether each input is packed. If not, tiles are fetched from the user's memory.
    pub packs: [bool; 2],
    /// The bytes from one line of each to the next, as they are fetched.
    pub pitches: [usize; 2],
    /// The blocks, or the pairs, that the device runs at once.
    pub blocks: u32,
    /// The products that are added up: with the mirror image, two.
    pub terms: u32,
    /// The share of a general product's work that the job has.
    pub share: f64,
    /// The nanoseconds that the job should take.
    pub time: f64,
}

impl Plan {
    /// Every variant of the kernel for a job.
    pub fn candidates(job: &Matmul, multiprocessors: u32) -> impl Iterator<Item = Self> {
        let (types, inputs) = (Types::of(job), inputs(job));
        // Packing writes out a mirrored input in full.
        let types = if inputs.iter().any(is_triangular) { types } else { types.with_general_inputs() };
        let scheme = Scheme::choose(job.a.scalar, job.precision).filter(|_| job.patches.is_none());
        let boxes = scheme.into_iter().flat_map(move |scheme| {
            let lines = inputs
                .map(|input| if is_mappable(&input) || !scheme.can_transpose() { input } else { input.transpose() });
            let must = lines.map(|lines| scheme.is_split() || !is_mappable(&lines));
            let may = [0, 1].map(|side| must[side] || !pitch(&lines[side]).is_multiple_of(ROW_BYTES as usize));
            [must, may].into_iter().dedup().map(move |packs| {
                (scheme, Fetch::Boxes, packs, [0, 1].map(|side| !packs[side] && lines[side] != inputs[side]))
            })
        });
        let transposed = inputs.map(|input| input.layout.column_stride != 1);
        let lines = [0, 1].map(|side| if transposed[side] { inputs[side].transpose() } else { inputs[side] });
        let by_threads = match job.a.scalar {
            _ if scheme.is_none() || !inputs.iter().all(has_lines) => None,
            ScalarType::F32 => Some((Scheme::Exact, Fetch::Split { aligned: lines.iter().all(has_whole_lines) })),
            ScalarType::F64 if !lines.iter().all(is_mappable) => Some((Scheme::Plain(job.a.scalar), Fetch::Elements)),
            _ => None,
        };
        let by_threads = by_threads.map(|(scheme, fetch)| (scheme, fetch, [false; 2], transposed));
        let bulk_store = !types.has_triangle() && can_store_in_bulk(job);
        boxes.chain(by_threads).flat_map(move |(scheme, fetch, packs, transposed)| {
            let suits = move |kernel: &Pipeline| {
                (!kernel.paired || job.shape().0 > kernel.height as usize)
                    && (!job.symmetrize || kernel.may_swap() && packs == [false; 2] && mirrors_by_swapping(job))
            };
            Pipeline::shapes(types, scheme, fetch, transposed, bulk_store).filter(suits).map(move |kernel| {
                let pitches = [0, 1].map(|side| if packs[side] { ROW_BYTES as usize } else { pitch(&inputs[side]) });
                let (blocks, terms) = ((multiprocessors / kernel.cluster()).max(1), 1 + u32::from(job.symmetrize));
                let plan = Self { kernel, packs, pitches, blocks, terms, share: work_share(job), time: 0.0 };
                Self { time: plan.total_time(job), ..plan }
            })
        })
    }

    /// A triangle's empty tiles are left out, so that the last wave can be cut into slices. Bands are of no use to
    /// one wave, or to inputs that stay in the cache.
    pub fn visit(&self, job: &Matmul, panel: &Panel) -> Visit {
        let (kernel, tile) = (self.kernel, self.kernel.tile());
        if kernel.types.structure != Structure::Output {
            return Visit::All;
        }
        let is_one_wave = panel.tiles(tile) <= u64::from(self.blocks);
        let line_bytes = u64::from(panel.steps(tile)) * u64::from(kernel.scheme.planes() * ROW_BYTES);
        let is_cached = u64::from(1 + kernel.embedding()) * panel.rows.len() as u64 * line_bytes <= CACHED_BYTES;
        let column = |column| stored_tiles(&job.c.layout, panel, tile, column).len() as u64;
        match triangle_tiles(panel, tile) {
            Some(each) if panel.rows == panel.columns && (is_one_wave || is_cached) => Visit::Triangle(each),
            _ if is_one_wave => Visit::All,
            _ => Visit::List((0..panel.grid(tile)[1]).map(column).sum()),
        }
    }

    /// Whether the right input is the left one over again, as in AAᵀ, so that one packed copy serves as both.
    pub fn is_square_of_one(&self, job: &Matmul, panel: &Panel) -> bool {
        !job.a.scalar.is_complex() && job.a == job.b.transpose() && panel.rows == panel.columns
    }

    /// The sizes of each packed input, which are 0 for one that needs no planes of its own.
    pub fn packed(&self, job: &Matmul, panel: &Panel) -> [Packed; 2] {
        let rows = [panel.rows.len(), panel.columns.len() * self.kernel.embedding() as usize];
        [0, 1].map(|side| {
            if !self.packs[side] || side == 1 && self.is_square_of_one(job, panel) {
                return Packed::default();
            }
            let members = panel.members_of(&inputs(job)[side]);
            Packed { members: members as u32, rows: rows[side] as u32, steps: panel.steps(self.kernel.tile()) }
        })
    }
}

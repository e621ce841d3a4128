//! What every layer of anyblas shares: scalars, the layout descriptor, errors, settings, and the signatures of the
//! seven primitives that a back end implements.

mod device_name;
mod error;
mod group;
mod layout;
mod mix;
mod operand;
pub mod primitives;
mod scalar;
pub mod settings;
mod window;

pub use device_name::{Backend, DeviceName};
pub use error::{Error, ErrorKind, Result};
pub use float8::{F8E4M3 as e4m3, F8E5M2 as e5m2};
pub use half::{bf16, f16};
pub use layout::{Coverage, Fill, Layout, Source};
pub use mix::check_mix;
pub use operand::{Address, Batch, Factor, Matrix, Resident, Vector};
pub use scalar::{Field, Real, Scalar, ScalarType, Storable, c32, c64};
pub use settings::Precision;
pub use window::Window;

//! Reads PyTorch checkpoints without running their code.
//!
//! [`Torch`] reads what `torch.save` writes, as a zip or a legacy file, and the tensors of a
//! TorchScript archive. The pickle is only ever parsed: no function that it names is called.
//! [`TorchIndex`] and [`TorchDistributed`] read models in several files.
//!
//! ```
//! use zt_torch::Torch;
//! use zt_torch::zt_core::{Context, Format, Source};
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/torch/training.pt");
//! let checkpoint = Torch::new().open(&Source::open(path)?, &Context::new())?;
//! assert_eq!(checkpoint.entry("model.0.weight")?.read()?.shape(), [3, 4]);
//! assert_eq!(checkpoint.attributes().get("epoch"), Some(&7.into()));
//! # Ok::<(), zt_torch::zt_core::Error>(())
//! ```
//!
//! | in the checkpoint | in the archive |
//! |---|---|
//! | dict, list, tuple | Keys and positions, joined with `.`. A bare tensor is named `data`. |
//! | tensor, parameter, storage, NumPy array | An entry. |
//! | sparse or nested tensor | An entry for each part, such as `w.indices` and `w.values`. |
//! | quantized tensor | The stored integers as `w`, with `w.scale` and `w.zero_point`. A cast to a float type gives its values. |
//! | number, string, `None`, or a list of those | An attribute. |
//! | `nn.Module` | Its tensors, named as in its `state_dict()`. |
//! | an instance of another class | Its fields, and the attribute `__class__`. |
//! | whatever only code could rebuild | An unreadable entry. |

#![forbid(unsafe_code)]

mod chunks;
mod distributed;
mod dtype;
mod format;
mod index;
mod legacy;
mod quantized;
mod rows;
mod sign;
mod storage;
mod tensor;
mod zip;

pub use distributed::TorchDistributed;
pub use format::Torch;
pub use index::TorchIndex;
pub use zt_core;

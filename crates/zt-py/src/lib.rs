//! `zt._zt`, the native half of the Python package: it converts arguments, calls the facade with
//! the GIL released, and hands the results to NumPy. The other half is in `python/zt`.

mod attributes;
mod batch;
mod command;
mod dtype;
mod error;
mod file;
mod file_object;
mod hub;
mod input;
mod interrupt;
mod keywords;
mod load;
mod members;
mod memory;
mod options;
mod output;
mod probe;
mod save;
mod warning;

#[pyo3::pymodule]
mod _zt {
    #[pymodule_export]
    use crate::batch::{Batches, load_batch};
    #[pymodule_export]
    use crate::command::run_command;
    #[pymodule_export]
    use crate::file::File;
    #[pymodule_export]
    use crate::hub::{decompress_lz4, detect, gif_indices, pack, unpack};
    #[pymodule_export]
    use crate::input::Prepared;
    #[pymodule_export]
    use crate::load::{load, load_all};
    #[pymodule_export]
    use crate::members::{Member, Members};
    #[pymodule_export]
    use crate::options::check_options;
    #[pymodule_export]
    use crate::probe::probe;
    #[pymodule_export]
    use crate::save::{append, encode, save};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

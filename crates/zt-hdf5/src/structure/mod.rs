//! The trees and heaps that groups, attributes and chunks are kept in (specification, part III).

pub(crate) mod btree1;
pub(crate) mod btree2;
pub(crate) mod fractal_heap;
pub(crate) mod global_heap;

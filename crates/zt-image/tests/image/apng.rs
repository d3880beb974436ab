//! apng

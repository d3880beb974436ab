//! DICOM files that pydicom wrote, and what becomes of them when they are changed.

#![cfg(test)]

mod attributes;
mod damage;
mod fixtures;
mod pixels;
mod salvage;
mod structure;

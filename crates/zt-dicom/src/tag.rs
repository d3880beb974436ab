//! The elements that are read (PS3.6 sections 6 and 7).

/// The group in the upper half, the element in the lower.
pub(crate) type Tag = u32;

pub(crate) const META_GROUP: Tag = 0x0002;
pub(crate) const IMAGE_GROUP: Tag = 0x0028;

pub(crate) const TRANSFER_SYNTAX: Tag = 0x0002_0010;
pub(crate) const IMAGE_TYPE: Tag = 0x0008_0008;
pub(crate) const MODALITY: Tag = 0x0008_0060;
pub(crate) const SLICE_THICKNESS: Tag = 0x0018_0050;
pub(crate) const SPACING_BETWEEN_SLICES: Tag = 0x0018_0088;
pub(crate) const FRAME_TIME: Tag = 0x0018_1063;
pub(crate) const IMAGER_PIXEL_SPACING: Tag = 0x0018_1164;
pub(crate) const SERIES_UID: Tag = 0x0020_000E;
pub(crate) const SERIES_NUMBER: Tag = 0x0020_0011;
pub(crate) const INSTANCE_NUMBER: Tag = 0x0020_0013;
pub(crate) const IMAGE_POSITION: Tag = 0x0020_0032;
pub(crate) const IMAGE_ORIENTATION: Tag = 0x0020_0037;
pub(crate) const PLANE_POSITION_SEQUENCE: Tag = 0x0020_9113;
pub(crate) const PLANE_ORIENTATION_SEQUENCE: Tag = 0x0020_9116;
pub(crate) const SAMPLES_PER_PIXEL: Tag = 0x0028_0002;
pub(crate) const PHOTOMETRIC_INTERPRETATION: Tag = 0x0028_0004;
pub(crate) const PLANAR_CONFIGURATION: Tag = 0x0028_0006;
pub(crate) const NUMBER_OF_FRAMES: Tag = 0x0028_0008;
pub(crate) const ROWS: Tag = 0x0028_0010;
pub(crate) const COLUMNS: Tag = 0x0028_0011;
pub(crate) const PIXEL_SPACING: Tag = 0x0028_0030;
pub(crate) const BITS_ALLOCATED: Tag = 0x0028_0100;
pub(crate) const BITS_STORED: Tag = 0x0028_0101;
pub(crate) const PIXEL_REPRESENTATION: Tag = 0x0028_0103;
pub(crate) const WINDOW_CENTER: Tag = 0x0028_1050;
pub(crate) const WINDOW_WIDTH: Tag = 0x0028_1051;
pub(crate) const RESCALE_INTERCEPT: Tag = 0x0028_1052;
pub(crate) const RESCALE_SLOPE: Tag = 0x0028_1053;
pub(crate) const RED_PALETTE_DESCRIPTOR: Tag = 0x0028_1101;
pub(crate) const RED_PALETTE_DATA: Tag = 0x0028_1201;
pub(crate) const MODALITY_LUT_SEQUENCE: Tag = 0x0028_3000;
pub(crate) const PIXEL_MEASURES_SEQUENCE: Tag = 0x0028_9110;
pub(crate) const FRAME_VOI_LUT_SEQUENCE: Tag = 0x0028_9132;
pub(crate) const PIXEL_VALUE_TRANSFORMATION_SEQUENCE: Tag = 0x0028_9145;
pub(crate) const DOSE_GRID_SCALING: Tag = 0x3004_000E;
pub(crate) const SHARED_FUNCTIONAL_GROUPS: Tag = 0x5200_9229;
pub(crate) const PER_FRAME_FUNCTIONAL_GROUPS: Tag = 0x5200_9230;
pub(crate) const EXTENDED_OFFSET_TABLE: Tag = 0x7FE0_0001;
pub(crate) const FLOAT_PIXEL_DATA: Tag = 0x7FE0_0008;
pub(crate) const DOUBLE_FLOAT_PIXEL_DATA: Tag = 0x7FE0_0009;
pub(crate) const PIXEL_DATA: Tag = 0x7FE0_0010;
pub(crate) const ITEM: Tag = 0xFFFE_E000;
pub(crate) const ITEM_END: Tag = 0xFFFE_E00D;
pub(crate) const SEQUENCE_END: Tag = 0xFFFE_E0DD;

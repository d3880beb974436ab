//! The numbers of the fields that are read or written, and of their values.

pub(super) type Tag = u16;

pub(super) const NEW_SUBFILE_TYPE: Tag = 254;
pub(super) const IMAGE_WIDTH: Tag = 256;
pub(super) const IMAGE_LENGTH: Tag = 257;
pub(super) const BITS_PER_SAMPLE: Tag = 258;
pub(super) const COMPRESSION: Tag = 259;
pub(super) const PHOTOMETRIC: Tag = 262;
pub(super) const FILL_ORDER: Tag = 266;
pub(super) const DESCRIPTION: Tag = 270;
pub(super) const STRIP_OFFSETS: Tag = 273;
pub(super) const ORIENTATION: Tag = 274;
pub(super) const SAMPLES_PER_PIXEL: Tag = 277;
pub(super) const ROWS_PER_STRIP: Tag = 278;
pub(super) const STRIP_BYTE_COUNTS: Tag = 279;
pub(super) const X_RESOLUTION: Tag = 282;
pub(super) const Y_RESOLUTION: Tag = 283;
pub(super) const PLANAR_CONFIGURATION: Tag = 284;
pub(super) const T4_OPTIONS: Tag = 292;
pub(super) const RESOLUTION_UNIT: Tag = 296;
pub(super) const PREDICTOR: Tag = 317;
pub(super) const COLOR_MAP: Tag = 320;
pub(super) const TILE_WIDTH: Tag = 322;
pub(super) const TILE_LENGTH: Tag = 323;
pub(super) const TILE_OFFSETS: Tag = 324;
pub(super) const TILE_BYTE_COUNTS: Tag = 325;
pub(super) const SUB_IFDS: Tag = 330;
pub(super) const INK_SET: Tag = 332;
pub(super) const EXTRA_SAMPLES: Tag = 338;
pub(super) const SAMPLE_FORMAT: Tag = 339;
pub(super) const JPEG_TABLES: Tag = 347;
pub(super) const JPEG_INTERCHANGE_FORMAT: Tag = 513;
pub(super) const YCBCR_COEFFICIENTS: Tag = 529;
pub(super) const YCBCR_SUBSAMPLING: Tag = 530;
pub(super) const REFERENCE_BLACK_WHITE: Tag = 532;
pub(super) const XMP: Tag = 700;
pub(super) const IMAGE_DEPTH: Tag = 32997;
/// MetaMorph's UIC2, which has a value for each plane of a stack.
pub(super) const METAMORPH_PLANES: Tag = 33629;
pub(super) const GDAL_NODATA: Tag = 42113;

pub(super) mod photometric {
    pub(crate) const MIN_IS_WHITE: u64 = 0;
    pub(crate) const MIN_IS_BLACK: u64 = 1;
    pub(crate) const RGB: u64 = 2;
    pub(crate) const PALETTE: u64 = 3;
    pub(crate) const MASK: u64 = 4;
    pub(crate) const SEPARATED: u64 = 5;
    pub(crate) const YCBCR: u64 = 6;
    pub(crate) const LAB: u64 = 8;
}

pub(super) mod extra_sample {
    pub(crate) const UNSPECIFIED: u64 = 0;
    pub(crate) const PREMULTIPLIED_ALPHA: u64 = 1;
    pub(crate) const ALPHA: u64 = 2;
}

pub(super) mod sample_format {
    pub(crate) const UNSIGNED: u64 = 1;
    pub(crate) const SIGNED: u64 = 2;
    pub(crate) const FLOAT: u64 = 3;
    pub(crate) const UNDEFINED: u64 = 4;
    pub(crate) const COMPLEX: u64 = 6;
}

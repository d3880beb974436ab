//! The options that an input is read with, drawn from its last bytes. Zeros choose none.

use zt::dicom::Window;
use zt::image::{Color, Filter};
use zt::{Content, Context, DType, Limits, OpenOptions};

pub(crate) const LEN: usize = 4;

/// A number that is used up a digit at a time, each in the base that the choice needs.
pub(crate) struct Choices(usize);

impl Choices {
    pub(crate) fn new(bytes: [u8; LEN]) -> Self {
        Self(u32::from_le_bytes(bytes) as usize)
    }

    pub(crate) fn below(&mut self, bound: usize) -> usize {
        let digit = self.0 % bound;
        self.0 /= bound;
        digit
    }

    pub(crate) fn flag(&mut self) -> bool {
        self.below(2) == 1
    }

    pub(crate) fn pick<T: Clone>(&mut self, among: &[T]) -> T {
        among[self.below(among.len())].clone()
    }

    /// Small limits keep each run quick.
    pub(crate) fn context(&mut self) -> Context {
        let limits =
            Limits::new().max_decoded_bytes(2 << 20).max_header_bytes(2 << 20).max_entries(1000);
        Context::new().with_limits(limits).with_threads(1).with_salvage(self.flag())
    }

    /// Only options that `format` follows, as any other ends the run at once.
    pub(crate) fn options(&mut self, format: &str) -> OpenOptions {
        let options = OpenOptions::new().context(self.context());
        if !self.flag() {
            return options;
        }
        match (format, Content::of(format), self.flag()) {
            ("dicom" | "nifti", _, true) => self.scan(options, format),
            ("png" | "apng", _, true) if self.flag() => options.masks(true),
            (_, Some(Content::Pictures), _) => self.picture(options),
            (_, Some(Content::Sound), _) | (_, Some(Content::Movie), true) => self.sound(options),
            (_, Some(Content::Movie), false) => {
                let options = match self.below(4) {
                    0 => options,
                    1 => options.frames(3),
                    2 => options.fps(7.5),
                    _ => options.seconds(0.1, Some(0.3)),
                };
                self.picture(options)
            }
            _ => options.dtype(self.pick(&[DType::F32, DType::F16, DType::F64, DType::I64])),
        }
    }

    fn scan(&mut self, options: OpenOptions, format: &str) -> OpenOptions {
        if format == "nifti" || self.flag() {
            return options.rescale(true);
        }
        let window = self.pick(&[Window::Stored, Window::At { center: 40.0, width: 400.0 }]);
        options.window(window).color(Color::Gray)
    }

    fn picture(&mut self, options: OpenOptions) -> OpenOptions {
        let colors = [Color::Rgb, Color::Gray, Color::Rgba, Color::Index, Color::Rgb16];
        let options = match colors.get(self.below(colors.len() + 1)) {
            Some(&color) => options.color(color),
            None => options,
        };
        let filter =
            self.pick(&[Filter::Bilinear, Filter::Bicubic, Filter::Lanczos, Filter::Nearest]);
        let (height, width) = (self.pick(&[5, 1, 16, 37]), self.pick(&[7, 1, 16, 45]));
        let options = match self.below(6) {
            0 => options,
            1 => options.crop(1, 3, height, width),
            2 => options.center_crop(height, width),
            3 => options.resize(height, width).filter(filter).draft(self.flag()),
            4 => options.resize_shorter(height).filter(filter).draft(self.flag()),
            _ => options.crop(2, 1, 9, 11).resize(height, width).filter(filter),
        };
        let options = options.orient(self.flag()).flip(self.flag()).channels_first(self.flag());
        match self.below(6) {
            1 => options.normalize(&[0.5], &[0.25]),
            2 => options.frame(self.below(3)),
            _ => options,
        }
    }

    fn sound(&mut self, options: OpenOptions) -> OpenOptions {
        let options = match self.below(3) {
            0 => options,
            1 => options.seconds(0.01, Some(0.2)),
            _ => options.seconds(0.15, None),
        };
        let options = match self.below(4) {
            rate @ 0..2 => options.rate([11_025, 16_000][rate]),
            _ => options,
        };
        options.mono(self.flag())
    }
}

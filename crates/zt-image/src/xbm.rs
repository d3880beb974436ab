//! X bitmaps, which are C source.

use std::io::Write;
use std::ops::Range;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, DType, Error, Format, Result, Source};

use crate::raster::{Capacity, Raster};
use crate::scanline::{fill_rows, pack_bits};
use crate::stream::Stream;
use crate::trailing::remark_trailing;
use zt_picture::Transform;
use zt_picture::{Model, Picture};

const CAPACITY: Capacity = Capacity {
    format: "XBM",
    max_side: i32::MAX as usize,
    max_frames: 1,
    cmyk: false,
    samples: &[(DType::BOOL, &[1])],
};

const MAX_TOKEN_LEN: usize = 1024;
const BYTES_PER_LINE: usize = 12;

/// XBM, in X11's bytes or X10's shorts. A set bit is `true`, as Pillow reads it.
///
/// It writes `bool`.
#[derive(Clone, Debug, Default)]
pub struct Xbm {
    transform: Transform,
}

impl Xbm {
    /// Reads pixels as they are stored.
    pub fn new() -> Self {
        Self::default()
    }

    /// Applies `transform` when reading.
    #[must_use]
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform }
    }
}

impl Format for Xbm {
    fn name(&self) -> &'static str {
        "xbm"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["xbm"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        let text = head.trim_ascii_start();
        if !text.starts_with(b"#define") && !text.starts_with(b"/*") {
            return Confidence::No;
        }
        match Header::read(&Source::from_bytes(head.to_vec())) {
            Ok(_) => Confidence::Likely,
            Err(_) => Confidence::IfNamed,
        }
    }

    fn parse(&self, source: &Source, _: &Context) -> Result<Archive> {
        let header = Header::read(source)?;
        let picture = Picture::new(header.height, header.width, DType::BOOL, Model::Gray);
        let source = source.clone();
        let entry = picture.still_by_rows(self.transform, move |pixels, intact, context| {
            header.decode(&source, pixels, intact, context)
        })?;
        Ok(entry.into())
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, _: &Context) -> Result<()> {
        let raster = Raster::new(archive, &CAPACITY)?;
        writeln!(sink, "#define image_width {}", raster.width)?;
        writeln!(sink, "#define image_height {}", raster.height)?;
        writeln!(sink, "static unsigned char image_bits[] = {{")?;
        let mut packed = vec![0; raster.width.div_ceil(8)];
        for row in raster.pixels()?.chunks_exact(raster.width) {
            pack_bits(row, &mut packed);
            for line in packed.chunks(BYTES_PER_LINE) {
                line.iter().try_for_each(|byte| write!(sink, " {:#04x},", byte.reverse_bits()))?;
                writeln!(sink)?;
            }
        }
        Ok(writeln!(sink, "}};")?)
    }
}

struct Header {
    width: usize,
    height: usize,
    /// How many pixels one element of the array holds.
    element_bits: usize,
    elements_at: u64,
}

impl Header {
    fn read(source: &Source) -> Result<Self> {
        let mut tokens = Tokens::new(Stream::header(source));
        let (mut width, mut height, mut element_bits, mut is_bitmap) = (None, None, 8, false);
        loop {
            match tokens.next()? {
                "#define" => match tokens.next()? {
                    name if name.ends_with("width") => width = Some(tokens.number()?),
                    name if name.ends_with("height") => height = Some(tokens.number()?),
                    _ => {}
                },
                "short" => element_bits = 16,
                "{" => break,
                name => is_bitmap |= name.ends_with("bits"),
            }
        }
        let (Some(width), Some(height), true) = (width, height, is_bitmap) else {
            return Err(Error::damaged("the width, the height or the array of bits is missing"));
        };
        Ok(Self { width, height, element_bits, elements_at: tokens.stream.position() })
    }

    fn decode(
        &self,
        source: &Source,
        pixels: &mut [u8],
        intact: &mut Range<usize>,
        context: &Context,
    ) -> Result<()> {
        let mut tokens = Tokens::new(Stream::at(source, self.elements_at)?);
        fill_rows(pixels, self.height, true, intact, |row| {
            for pixels in row.chunks_mut(self.element_bits) {
                let element = tokens.number()?;
                if element >> self.element_bits != 0 {
                    return Err(Error::damaged(format!("{element:#x} is too large for the array")));
                }
                for (bit, pixel) in pixels.iter_mut().enumerate() {
                    *pixel = (element >> bit & 1) as u8;
                }
            }
            Ok(())
        })?;
        // Only the closing brace should be left, and the last number may have taken that with it.
        let end = tokens.stream.position();
        if (0..2).any(|_| tokens.next().is_ok_and(|token| token != "}")) {
            remark_trailing(source, end, context);
        }
        Ok(())
    }
}

/// The names, numbers and braces of C source. A token that meets the end of the file is cut short.
struct Tokens {
    stream: Stream,
    token: String,
}

impl Tokens {
    fn new(stream: Stream) -> Self {
        Self { stream, token: String::new() }
    }

    fn next(&mut self) -> Result<&str> {
        self.token.clear();
        while self.token.len() <= MAX_TOKEN_LEN {
            match self.stream.byte()? {
                b'/' if self.stream.peek()? == Some(b'*') => self.skip_comment()?,
                b'{' if self.token.is_empty() => return Ok("{"),
                b'}' if self.token.is_empty() => return Ok("}"),
                byte if byte.is_ascii_alphanumeric() || b"_#-".contains(&byte) => {
                    self.token.push(byte.into());
                    continue;
                }
                _ => {}
            }
            if !self.token.is_empty() {
                return Ok(&self.token);
            }
        }
        Err(Error::damaged("a name or number does not end"))
    }

    fn skip_comment(&mut self) -> Result<()> {
        self.stream.byte()?;
        let mut pair = self.stream.array()?;
        while pair != *b"*/" {
            pair = [pair[1], self.stream.byte()?];
        }
        Ok(())
    }

    fn number(&mut self) -> Result<usize> {
        let token = self.next()?;
        let number = match token.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => usize::from_str_radix(digits, 16),
            _ => token.parse(),
        };
        number.map_err(|_| Error::damaged(format!("{token:?} stands where a number should")))
    }
}

//! Many files of one slice each, as a volume.

mod choice;
mod geometry;
mod slice;

use std::path::Path;
use std::sync::Arc;

use zt_core::Axis::{Channel, Frame, Height, Width};
use zt_core::codec::{Confidence, Decoder, Output};
use zt_core::{
    Archive, Attributes, Axis, Context, Entry, Error, ErrorKind, Format, ReadAt, Result, Source,
};
use zt_picture::Request;

use self::slice::Slice;
use crate::attributes::SCALING;
use crate::format::Dicom;

/// Attributes of one slice that say nothing of the volume.
const OF_ONE_SLICE: [&str; 2] = ["image_position", "instance_number"];

type Opener = Arc<dyn Fn(usize) -> Result<Source> + Send + Sync>;

impl Dicom {
    /// Opens the slices among `count` files as one entry, `image`, of `(slices, rows, columns)`
    /// in ascending order along their normal, with the attributes `affine` and `spacing`.
    ///
    /// `open` gives the file at a position whenever it is needed, so that few are open at once.
    /// `wanted` is the UID or the number of a series, and `name` stands in messages. Localisers
    /// and files that hold no image are passed over with a remark.
    ///
    /// # Errors
    /// If a file is damaged, there is not exactly one series to take, or its slices do not make
    /// an even stack.
    pub fn open_series(
        &self,
        name: &Path,
        count: usize,
        open: impl Fn(usize) -> Result<Source> + Send + Sync + 'static,
        wanted: Option<&str>,
        context: &Context,
    ) -> Result<Archive> {
        let found = context.map(0..count, |file| examine(file, &open(file)?, context))?;
        let size = Extent(found.iter().map(|(size, _)| size).sum());
        let found = found.into_iter().map(|(_, found)| found).collect();
        let series = Series { dicom: self, open: Arc::new(open), wanted, found, context };
        series.open(&Source::from_reader(size).with_name(name), context)
    }
}

/// A slice, or why the file is none.
type Found = Result<Slice, String>;

/// The size of a file, and what it is.
fn examine(file: usize, source: &Source, context: &Context) -> Result<(u64, Found)> {
    let name =
        source.name().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned();
    let head = source.bytes(0, source.size().min(4 << 10))?;
    // A slice that lost its start must not leave the volume in silence.
    let is_named = name.rsplit_once('.').is_some_and(|(_, last)| last.eq_ignore_ascii_case("dcm"));
    if Dicom::new().sniff(&head, source) == Confidence::No && !is_named {
        return Ok((0, Err(format!("{name} is passed over: it is not DICOM"))));
    }
    match Dicom::new().open(source, context) {
        Err(error) if error.message() == crate::data_set::NO_IMAGE => {
            Ok((0, Err(format!("{name} is passed over: it holds no image"))))
        }
        opened => Ok((source.size(), Ok(Slice::new(file, name, opened?.primary()?)?))),
    }
}

/// Stands for all the files, so that the limits know how much they really hold.
struct Extent(u64);

impl ReadAt for Extent {
    fn size(&self) -> u64 {
        self.0
    }

    fn read_at(&self, _: u64, _: &mut [u8]) -> Result<()> {
        Err(Error::new(ErrorKind::Io, "a series has no bytes of its own"))
    }
}

/// Being a format gives the series what an opened file has: a name in errors, and findings.
struct Series<'a> {
    dicom: &'a Dicom,
    open: Opener,
    wanted: Option<&'a str>,
    found: Vec<Found>,
    /// That of the caller, which belongs to no open file.
    context: &'a Context,
}

impl Format for Series<'_> {
    fn name(&self) -> &'static str {
        "dicom"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &[]
    }

    fn sniff(&self, _: &[u8], _: &Source) -> Confidence {
        Confidence::No
    }

    fn parse(&self, _: &Source, context: &Context) -> Result<Archive> {
        let request = Request::of(self.dicom.transform);
        if request.frame.is_some() {
            return Err(Error::invalid(
                "the frame option does not apply to a series; select a slice",
            ));
        }
        let mut slices = Vec::new();
        for found in &self.found {
            match found {
                Ok(slice) => slices.push(slice.clone()),
                Err(remark) => context.remark(remark),
            }
        }
        let mut slices = choice::choose(slices, self.wanted, context)?;
        let placement = geometry::arrange(&mut slices, context)?;

        let files = slices.iter().map(|slice| (slice.file, slice.name.clone())).collect();
        let stack = Stack {
            dicom: self.dicom.clone(),
            open: self.open.clone(),
            files,
            context: self.context.clone(),
        };
        let first = stack.slice(0)?.primary()?.clone();
        let (mut attributes, by_slice) =
            gather(first.attributes(), &slices, !self.dicom.applies_scaling());
        let is_moved = request.crop.is_some()
            || request.size.or(request.center_crop).is_some()
            || request.shorter.is_some()
            || request.flip
            || request.channels_first;
        for (name, value) in placement.iter().filter(|_| !is_moved) {
            attributes.insert(name, value.clone());
        }
        let shape = [&[slices.len()], &first.exact_shape()?[..]].concat();
        let axes: &[Axis] = match shape.len() {
            3 => &[Frame, Height, Width],
            _ if request.channels_first => &[Frame, Channel, Height, Width],
            _ => &[Frame, Height, Width, Channel],
        };
        let entry = Entry::decoded("image", first.dtype()?.clone(), &shape, stack)?;
        Ok(entry.with_axes(axes).with_attributes(attributes).with_row_attributes(by_slice).into())
    }
}

/// The attributes that all slices share, and those that differ as lists. `first` is one slice's
/// as the options leave them.
fn gather(first: &Attributes, slices: &[Slice], keeps_scaling: bool) -> (Attributes, Attributes) {
    let (mut shared, mut by_slice) = (Attributes::new(), Attributes::new());
    // The first slice may lack a scaling that others have.
    let scaling = SCALING.into_iter().filter(|_| keeps_scaling);
    for name in first.iter().map(|(name, _)| name).chain(scaling) {
        let values: Vec<_> =
            slices.iter().map(|slice| slice.attributes.get(name).cloned()).collect();
        if OF_ONE_SLICE.contains(&name) || values.iter().any(|value| *value != values[0]) {
            by_slice.insert(format!("{name}_by_frame"), values);
        } else if let Some(value) = first.get(name) {
            shared.insert(name, value.clone());
        }
    }
    (shared, by_slice)
}

struct Stack {
    dicom: Dicom,
    open: Opener,
    /// For each slice, the position and the name of its file.
    files: Vec<(usize, String)>,
    /// Gives each slice findings of its own, so that a warning can say which one it is about.
    context: Context,
}

impl Stack {
    fn slice(&self, index: usize) -> Result<Archive> {
        self.dicom.open(&(self.open)(self.files[index].0)?, &self.context)
    }
}

impl Decoder for Stack {
    fn decode(&self, output: &mut Output<'_>, context: &Context) -> Result<()> {
        let rows = output.rows();
        let bytes = output.bytes()?;
        let slots = bytes.chunks_exact_mut(bytes.len() / rows.len());
        let indices: Vec<usize> = rows.iter().collect();
        context.for_each(indices.into_iter().zip(slots), |(index, slot)| {
            let (slice, name) = (self.slice(index)?, &self.files[index].1);
            slice.primary()?.read_into_bytes(slot)?;
            slice.remarks().iter().for_each(|remark| context.remark(remark));
            slice.warnings().iter().try_for_each(|warning| {
                context.warn(format_args!("slice {index} ({name}): {}", warning.message()))
            })
        })
    }
}

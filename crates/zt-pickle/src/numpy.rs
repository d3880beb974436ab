//! NumPy arrays and scalars, whose bytes lie inside the pickle.

use zt_core::codec::Layout;
use zt_core::{ByteOrder, DType, Entry, Error, Kind, Result, Source, Value};

use crate::bytes::bytes;
use crate::graph::Node;
use crate::listing::Budget;

const SCALAR: &str = "numpy.core.multiarray.scalar";

/// A pickled array, not yet interpreted.
pub(crate) struct Array<'a> {
    dtype: Node<'a>,
    shape: Vec<usize>,
    is_fortran: bool,
    data: Node<'a>,
}

impl<'a> Array<'a> {
    /// `None` if `node` is not the way that NumPy pickles an array or a scalar.
    pub(crate) fn parse(node: Node<'a>) -> Option<Self> {
        let (callee, args) = node.call()?;
        Some(match callee {
            // The state is `(version, shape, dtype, is_fortran, data)`; a masked array has more.
            "numpy.core.multiarray._reconstruct" => {
                let state = node.state().filter(|state| state.items().len() == 5)?;
                let (shape, is_fortran) = (state.at(1)?.dimensions()?, state.at(3)?.is_true());
                Self { dtype: state.at(2)?, shape, is_fortran, data: state.at(4)? }
            }
            // Protocol 5 has `(data, dtype, shape, order)`.
            "numpy.core.numeric._frombuffer" => {
                let order = args.at(3)?.text().filter(|order| matches!(*order, "C" | "F"))?;
                let shape = args.at(2)?.dimensions()?;
                Self { dtype: args.at(1)?, shape, is_fortran: order == "F", data: args.at(0)? }
            }
            SCALAR => {
                Self { dtype: args.at(0)?, shape: Vec::new(), is_fortran: false, data: args.at(1)? }
            }
            _ => return None,
        })
    }

    /// The shape and the list of items, in C order whatever the array's, if they are objects.
    pub(crate) fn objects(&self) -> Option<(&[usize], Node<'a>)> {
        let code = self.dtype.args_of("numpy.dtype")?.at(0)?.text()?;
        let count = self.shape.iter().try_fold(1_usize, |count, &len| count.checked_mul(len));
        (code.starts_with('O') && count == Some(self.data.items().len()))
            .then_some((&self.shape, self.data))
    }

    /// The outer error is the budget's, and ends the listing.
    pub(crate) fn entry(&self, budget: &mut Budget<'_>) -> Result<Result<Entry>> {
        let data = bytes(self.data, budget)?;
        Ok(self.with_data(data))
    }

    fn with_data(&self, data: Option<Source>) -> Result<Entry> {
        let (dtype, order) = dtype(self.dtype).ok_or_else(|| {
            Error::unsupported("zt does not read pickled NumPy arrays of records or times")
        })?;
        let len = dtype.byte_len(&self.shape)? as u64;
        let data = data.filter(|data| data.size() == len);
        let data =
            data.ok_or_else(|| Error::damaged("the NumPy array's bytes do not fit its shape"))?;
        let mut layout = Layout::new(data).byte_order(order);
        if self.is_fortran {
            layout = layout.fortran_order();
        }
        Entry::raw("", dtype, &self.shape, layout)
    }
}

/// `dtype("f4", ...)`, with a state whose second item is the byte order.
fn dtype(node: Node<'_>) -> Option<(DType, ByteOrder)> {
    let (kind, size) = node.args_of("numpy.dtype")?.at(0)?.text()?.split_at_checked(1)?;
    let size = Some(size).filter(|digits| digits.len() < 10)?.parse().ok()?;
    let dtype = match kind {
        "b" => DType::number(Kind::Bool, size)?,
        "i" => DType::number(Kind::Int, size)?,
        "u" => DType::number(Kind::Uint, size)?,
        "f" => DType::number(Kind::Float, size)?,
        "c" => DType::number(Kind::Complex, size)?,
        "S" => DType::bytes(size),
        "U" => DType::unicode(size),
        _ => return None,
    };
    let is_big = node.state()?.at(1)?.text()? == ">";
    Some((dtype, if is_big { ByteOrder::Big } else { ByteOrder::Little }))
}

/// A NumPy scalar that Python has a number for. Any other is an array with no axes.
pub(crate) fn number(node: Node<'_>, budget: &mut Budget<'_>) -> Result<Option<Value>> {
    let Some(scalar) = node.args_of(SCALAR).and_then(|_| Array::parse(node)) else {
        return Ok(None);
    };
    let Ok(entry) = scalar.entry(budget)? else { return Ok(None) };
    macro_rules! first_of {
        ($($type:ty),*) => {$(
            if *entry.dtype()? == <$type as zt_core::Element>::DTYPE {
                return Ok(Some(entry.read()?.as_slice::<$type>()?[0].into()));
            }
        )*};
    }
    first_of!(bool, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);
    Ok(None)
}

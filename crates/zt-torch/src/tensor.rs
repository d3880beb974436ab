//! The calls by which a pickle rebuilds tensors, from `torch._utils`.

use zt_core::{Attributes, DType, Entry, Error, Result, Tensor};
use zt_pickle::{Node, Tensors};

use crate::dtype;
use crate::quantized::Dequantized;
use crate::sign::Signs;
use crate::storage::{Reference, Storages};

/// The entries that stand for one tensor, named relative to it: the tensor itself has no name.
type Parts = Vec<Entry>;

pub(crate) struct Rebuilder(pub(crate) Storages);

impl Tensors for Rebuilder {
    fn rebuild(&self, callee: &str, args: Node<'_>) -> Option<Result<Parts>> {
        rebuild(callee, args, &self.0)
    }

    fn resolve(&self, reference: Node<'_>) -> Result<Entry> {
        whole_storage(reference, &self.0)
    }
}

/// `None` if `callee` rebuilds no tensor.
fn rebuild(callee: &str, args: Node<'_>, storages: &Storages) -> Option<Result<Parts>> {
    if let Some(entry) = dense(callee, args, storages) {
        return Some(entry.map(|entry| vec![entry]));
    }
    Some(match callee.strip_prefix("torch._utils._rebuild_")? {
        "qtensor" => quantized(args, storages),
        "sparse_tensor" | "sparse_csr_tensor" => sparse(args, storages),
        "nested_tensor" => {
            parts(args, &["buffer", "sizes", "strides", "storage_offsets"], storages)
        }
        "meta_tensor_no_storage" => {
            Err(Error::unsupported("a tensor on the meta device has no data"))
        }
        _ => return None,
    })
}

/// A storage that was saved as it is.
fn whole_storage(node: Node<'_>, storages: &Storages) -> Result<Entry> {
    let storage = Reference::parse(node)?;
    let len = usize::try_from(storage.view.1).map_err(|_| malformed())?;
    let dtype = storage.dtype.clone();
    View { storage, dtype, offset: 0, shape: vec![len], strides: vec![1] }.entry(storages)
}

fn malformed() -> Error {
    Error::damaged("the tensor's description is malformed")
}

/// A tensor's place in its storage, in elements.
struct View<'a> {
    storage: Reference<'a>,
    dtype: DType,
    offset: u64,
    shape: Vec<usize>,
    strides: Vec<usize>,
}

impl<'a> View<'a> {
    /// From the arguments `storage, offset, shape, strides`, with which every such call begins.
    fn parse(args: Node<'a>) -> Result<Self> {
        let storage = Reference::parse(args.at(0).ok_or_else(malformed)?)?;
        let fields =
            || Some((args.at(1)?.int()?, args.at(2)?.dimensions()?, args.at(3)?.dimensions()?));
        let (offset, shape, strides) = fields().ok_or_else(malformed)?;
        if shape.len() != strides.len() {
            return Err(malformed());
        }
        let view = Self { dtype: storage.dtype.clone(), storage, offset, shape, strides };
        if view.dtype.block_len() > 1 { view.in_bytes() } else { Ok(view) }
    }

    /// `quint4x2` and `quint2x4` are counted in elements, unlike torch's other packed types. It
    /// packs only whole tensors, and disagrees with itself about rows that end inside a byte.
    fn in_bytes(mut self) -> Result<Self> {
        let per_byte = self.dtype.block_len();
        let (mut elements, mut is_whole) = (1_usize, self.offset == 0);
        for (&len, stride) in self.shape.iter().zip(&mut self.strides).rev() {
            is_whole &= len == 1 || *stride == elements;
            *stride = elements.div_ceil(per_byte);
            elements = elements.saturating_mul(len);
        }
        match self.shape.last_mut() {
            Some(last) if is_whole && last.is_multiple_of(per_byte) => *last /= per_byte,
            _ => {
                return Err(Error::unsupported(format!(
                    "zt reads a quantized tensor of {} only if it is contiguous and its rows fill whole bytes",
                    self.dtype
                )));
            }
        }
        Ok(self)
    }

    fn entry(mut self, storages: &Storages) -> Result<Entry> {
        let locate = self.storage.resolve(storages)?.locate.clone();
        let (width, unit) = (self.dtype.size() as u64, self.storage.dtype.size() as u64);
        let (start, len) = self.storage.view;
        let axes = self.shape.iter().zip(&self.strides);
        let reach = axes.map(|(len, stride)| len.saturating_sub(1).saturating_mul(*stride) as u64);
        let last = reach.fold(self.offset, u64::saturating_add);
        if !self.shape.contains(&0) && last >= len.saturating_mul(unit) / width {
            return Err(Error::damaged(format!(
                "shape {:?} with strides {:?} from element {} reaches past the end of its storage",
                self.shape, self.strides, self.offset
            )));
        }
        // torch counts a packed type in bytes, and zt in elements.
        if self.dtype.block_len() > 1 {
            if self.shape.is_empty() {
                (self.shape, self.strides) = (vec![1], vec![1]);
            }
            let last = self.shape.len() - 1;
            self.shape[last] = self.shape[last].saturating_mul(self.dtype.block_len());
        }
        let offset = start.saturating_mul(unit).saturating_add(self.offset.saturating_mul(width));
        let strides: Vec<u64> =
            self.strides.iter().map(|&n| width.saturating_mul(n as u64)).collect();
        let Self { dtype, shape, .. } = self;
        Ok(Entry::deferred("", move || {
            let layout = locate()?.offset(offset).strides(strides.clone());
            Entry::raw("", dtype.clone(), &shape, layout).map(zt_quant::with_decoder)
        }))
    }
}

fn dense(callee: &str, args: Node<'_>, storages: &Storages) -> Option<Result<Entry>> {
    let (dtype, flags) = match callee.strip_prefix("torch._utils._rebuild_")? {
        "tensor" | "tensor_v2" => (None, args.at(6)),
        "tensor_v3" => (Some(args.at(6).and_then(Node::global)), args.at(7)),
        _ => return None,
    };
    Some(View::parse(args).and_then(|mut view| {
        if let Some(constant) = dtype {
            view.dtype = dtype::of_constant(constant.ok_or_else(malformed)?)?;
        }
        let Some(signs) = flags.map(Signs::parse).transpose()?.flatten() else {
            return view.entry(storages);
        };
        let has_checksum = view.storage.resolve(storages)?.has_checksum;
        Ok(signs.apply(view.entry(storages)?, has_checksum))
    }))
}

/// The dense tensor that `node` is, as the part `name` of another.
fn part(node: Option<Node<'_>>, name: &str, storages: &Storages) -> Result<Entry> {
    let (callee, args) = node.and_then(Node::call).ok_or_else(malformed)?;
    Ok(dense(callee, args, storages).ok_or_else(malformed)??.with_name(name))
}

fn parts(tuple: Node<'_>, names: &[&str], storages: &Storages) -> Result<Parts> {
    names
        .iter()
        .enumerate()
        .map(|(position, name)| part(tuple.at(position), name, storages))
        .collect()
}

/// Parts are named for the methods by which torch gives them.
fn sparse(args: Node<'_>, storages: &Storages) -> Result<Parts> {
    let layout = || args.at(0)?.args_of("torch.serialization._get_layout")?.at(0)?.text();
    let (layout, data) = layout().zip(args.at(1)).ok_or_else(malformed)?;
    let names: &[&str] = match layout {
        "torch.sparse_coo" => &["indices", "values"],
        "torch.sparse_csr" | "torch.sparse_bsr" => &["crow_indices", "col_indices", "values"],
        "torch.sparse_csc" | "torch.sparse_bsc" => &["ccol_indices", "row_indices", "values"],
        _ => {
            return Err(Error::unsupported("the tensor has a sparse layout that zt does not know"));
        }
    };
    let shape = data.at(names.len()).and_then(Node::dimensions).ok_or_else(malformed)?;
    let mut attributes = Attributes::new();
    attributes.insert("layout", layout.trim_start_matches("torch."));
    attributes.insert("logical_shape", shape);
    let parts = parts(data, names, storages)?.into_iter();
    Ok(parts.map(|part| part.with_attributes(attributes.clone())).collect())
}

/// The scale and zero point are entries, so that they reach formats with no attributes.
fn quantized(args: Node<'_>, storages: &Storages) -> Result<Parts> {
    let view = View::parse(args)?;
    let has_checksum = view.storage.resolve(storages)?.has_checksum;
    let integers = view.entry(storages)?;
    let parameters = args.at(4).ok_or_else(malformed)?;
    let scheme = parameters.at(0).and_then(Node::global).ok_or_else(malformed)?;
    let mut attributes = Attributes::new();
    attributes.insert("quantization", scheme.trim_start_matches("torch."));
    let axis = parameters.at(3).map(|axis| axis.int::<i64>().ok_or_else(malformed)).transpose()?;
    let (scale, zero_point) = if let Some(axis) = axis {
        attributes.insert("axis", axis);
        (
            part(parameters.at(1), "scale", storages)?,
            part(parameters.at(2), "zero_point", storages)?,
        )
    } else {
        let scale = parameters.at(1).and_then(Node::float).ok_or_else(malformed)?;
        let zero_point: i64 = parameters.at(2).and_then(Node::int).ok_or_else(malformed)?;
        (
            Entry::from_tensor("scale", Tensor::from_vec(&[], vec![scale])?),
            Entry::from_tensor("zero_point", Tensor::from_vec(&[], vec![zero_point])?),
        )
    };
    let values = Dequantized::entry(
        integers.clone(),
        [scale.clone(), zero_point.clone()],
        axis,
        has_checksum,
    );
    Ok(vec![integers.with_attributes(attributes).with_dequantized(values), scale, zero_point])
}

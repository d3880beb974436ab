//! A pickle, parsed into a graph that records its calls instead of making them.
//!
//! Objects live in one list and refer to each other by position, so sharing and cycles cost
//! nothing, and dropping a deeply nested graph does not recurse.

use zt_core::Source;

pub(crate) type Id = usize;

#[derive(Debug)]
pub(crate) enum Object {
    None,
    Bool(bool),
    Int(i128),
    /// Two's complement, least significant byte first.
    WideInt(Box<[u8]>),
    Float(f64),
    Text(Box<str>),
    /// Left in the file, as they may be a whole NumPy array.
    Bytes(Box<Source>),
    /// A tuple, list or set.
    Sequence(Vec<Id>),
    /// Keys and values in turn.
    Dict(Vec<Id>),
    /// A class, function or constant, as `module.name`.
    Global(Box<str>),
    /// A reference to something outside the pickle, described by another object.
    Persistent(Id),
    Call(Box<Call>),
}

/// What an unpickler would call, and what it would then put into the result.
#[derive(Debug)]
pub(crate) struct Call {
    pub(crate) callee: Id,
    pub(crate) args: Id,
    /// Whether it only allocates an instance of a class, as `cls.__new__(cls, *args)`.
    pub(crate) is_new: bool,
    pub(crate) state: Option<Id>,
    pub(crate) items: Vec<Id>,
    pub(crate) pairs: Vec<Id>,
}

/// The objects of one pickle.
#[derive(Debug)]
pub struct Pickle {
    pub(crate) objects: Vec<Object>,
    pub(crate) root: Id,
    /// How many opcodes it took.
    pub(crate) steps: u64,
}

impl Pickle {
    /// The object that was pickled.
    pub fn root(&self) -> Node<'_> {
        Node { objects: &self.objects, id: self.root }
    }

    /// Every object.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        (0..self.objects.len()).map(|id| Node { objects: &self.objects, id })
    }
}

/// One object of a graph. Nodes are equal if they are the same object.
#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    objects: &'a [Object],
    id: Id,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<'a> Node<'a> {
    pub(crate) fn object(self) -> &'a Object {
        &self.objects[self.id]
    }

    fn to(self, id: Id) -> Self {
        Self { id, ..self }
    }

    /// Whether it is `None`.
    pub fn is_none(self) -> bool {
        matches!(self.object(), Object::None)
    }

    /// Whether it is `True` or 1.
    pub fn is_true(self) -> bool {
        matches!(self.object(), Object::Bool(true) | Object::Int(1))
    }

    pub(crate) fn is_dict(self) -> bool {
        matches!(self.object(), Object::Dict(_))
    }

    /// Its value, if it is an integer that fits `T`.
    pub fn int<T: TryFrom<i128>>(self) -> Option<T> {
        let Object::Int(value) = self.object() else { return None };
        T::try_from(*value).ok()
    }

    /// Its value, if it is a float.
    pub fn float(self) -> Option<f64> {
        let Object::Float(value) = self.object() else { return None };
        Some(*value)
    }

    /// Its value, if it is a string.
    pub fn text(self) -> Option<&'a str> {
        let Object::Text(text) = self.object() else { return None };
        Some(text)
    }

    /// The description of a persistent reference.
    pub fn persistent(self) -> Option<Self> {
        let Object::Persistent(id) = self.object() else { return None };
        Some(self.to(*id))
    }

    /// The name of a global. Legacy files wrap a module's class in `("module", class, ...)`.
    pub fn global(self) -> Option<&'a str> {
        let wrapped =
            self.persistent().filter(|id| id.at(0).and_then(Self::text) == Some("module"));
        let Object::Global(name) = wrapped.map_or(Some(self), |id| id.at(1))?.object() else {
            return None;
        };
        Some(name)
    }

    /// The name of what a call calls, and its arguments.
    pub fn call(self) -> Option<(&'a str, Self)> {
        let Object::Call(call) = self.object() else { return None };
        Some((self.to(call.callee).global().unwrap_or("a computed function"), self.to(call.args)))
    }

    /// The arguments of a call to `callee`.
    pub fn args_of(self, callee: &str) -> Option<Self> {
        self.call().filter(|(name, _)| *name == callee).map(|(_, args)| args)
    }

    /// What `__setstate__` would be given.
    pub fn state(self) -> Option<Self> {
        let Object::Call(call) = self.object() else { return None };
        call.state.map(|id| self.to(id))
    }

    /// The field `name` of an instance whose state is the usual dict. Only as many are searched
    /// as a real class has, since every instance in a pickle could share one huge dict.
    pub fn field(self, name: &str) -> Option<Self> {
        const MAX_FIELDS: usize = 64;
        self.state()?
            .pairs()
            .take(MAX_FIELDS)
            .find(|(key, _)| key.text() == Some(name))
            .map(|(_, value)| value)
    }

    /// The items of a sequence, or those appended to the result of a call.
    pub fn items(self) -> impl ExactSizeIterator<Item = Self> {
        let ids: &[Id] = match self.object() {
            Object::Sequence(items) => items,
            Object::Call(call) => &call.items,
            _ => &[],
        };
        ids.iter().map(move |&id| self.to(id))
    }

    /// The item at `position` of a sequence.
    pub fn at(self, position: usize) -> Option<Self> {
        let Object::Sequence(items) = self.object() else { return None };
        items.get(position).map(|&id| self.to(id))
    }

    /// The keys and values of a dict, or those set in the result of a call.
    pub fn pairs(self) -> impl ExactSizeIterator<Item = (Self, Self)> {
        let ids: &[Id] = match self.object() {
            Object::Dict(pairs) => pairs,
            Object::Call(call) => &call.pairs,
            _ => &[],
        };
        ids.as_chunks().0.iter().map(move |&[key, value]| (self.to(key), self.to(value)))
    }

    /// A shape or strides: at most as many whole numbers as an array has axes.
    pub fn dimensions(self) -> Option<Vec<usize>> {
        const MAX_AXES: usize = 64;
        let tuple = self.args_of("torch.Size").map_or(Some(self), |args| args.at(0))?;
        let Object::Sequence(items) = tuple.object() else { return None };
        (items.len() <= MAX_AXES).then(|| tuple.items().map(Self::int).collect())?
    }
}

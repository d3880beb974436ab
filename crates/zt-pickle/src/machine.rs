//! The stack machine that turns opcodes into a graph.

use std::collections::HashMap;

use zt_core::codec::Reader;
use zt_core::{Error, Limits, Result, Source};

use crate::graph::{Call, Id, Object, Pickle};
use crate::input::{Input, MAX_LINE_LEN, malformed};
use crate::opcode as op;

const MAX_PROTOCOL: u64 = 5;

/// Modules that were renamed, by their old or private name.
const RENAMED_MODULES: [(&str, &str); 4] = [
    ("__builtin__", "builtins"),
    ("numpy._core.multiarray", "numpy.core.multiarray"),
    ("numpy._core.numeric", "numpy.core.numeric"),
    ("pathlib._local", "pathlib"),
];

/// Parses the pickle at the position of `reader`, a reader of `source`, and leaves it at the end.
///
/// # Errors
/// If it is malformed, of an unknown protocol or over the limit on header bytes.
pub fn load(source: &Source, reader: &mut Reader, limits: &Limits) -> Result<Pickle> {
    let mut machine = Machine {
        input: Input { source, reader, limits, held: 0 },
        objects: Vec::new(),
        stack: Vec::new(),
        marks: Vec::new(),
        memo: HashMap::new(),
    };
    let mut steps = 0;
    loop {
        steps += 1;
        machine.input.hold(size_of::<Object>() as u64)?;
        match machine.input.array()? {
            [op::STOP] => {
                return Ok(Pickle { root: machine.pop()?, objects: machine.objects, steps });
            }
            [opcode] => machine.step(opcode)?,
        }
    }
}

struct Machine<'a> {
    input: Input<'a>,
    objects: Vec<Object>,
    stack: Vec<Id>,
    /// The height of the stack at each open mark.
    marks: Vec<usize>,
    memo: HashMap<u64, Id>,
}

impl Machine<'_> {
    fn step(&mut self, opcode: u8) -> Result<()> {
        match opcode {
            op::PROTO => match self.input.uint(1)? {
                0..=MAX_PROTOCOL => {}
                newer => {
                    return Err(Error::unsupported(format!(
                        "zt does not know pickle protocol {newer}"
                    )));
                }
            },
            op::FRAME => _ = self.input.uint(8)?,
            op::READONLY_BUFFER => {}
            op::MARK => self.marks.push(self.stack.len()),
            op::POP if self.marks.last() == Some(&self.stack.len()) => _ = self.marks.pop(),
            op::POP => _ = self.pop()?,
            op::POP_MARK => _ = self.pop_to_mark()?,
            op::DUP => self.stack.push(self.top()?),
            op::MEMOIZE => _ = self.memo.insert(self.memo.len() as u64, self.top()?),
            op::BINPUT => _ = self.memo.insert(self.input.uint(1)?, self.top()?),
            op::LONG_BINPUT => _ = self.memo.insert(self.input.uint(4)?, self.top()?),
            op::BINGET => self.recall(1)?,
            op::LONG_BINGET => self.recall(4)?,
            op::APPEND => self.pop_several(1).and_then(|items| self.append(items))?,
            op::APPENDS | op::ADDITEMS => {
                self.pop_to_mark().and_then(|items| self.append(items))?
            }
            op::SETITEM => self.pop_several(2).and_then(|pairs| self.set_items(pairs))?,
            op::SETITEMS => self.pop_pairs().and_then(|pairs| self.set_items(pairs))?,
            op::BUILD => self.build()?,
            _ => {
                let object = self.make(opcode)?;
                self.push(object);
            }
        }
        Ok(())
    }

    /// The object that `opcode` leaves on the stack.
    fn make(&mut self, opcode: u8) -> Result<Object> {
        let input = &mut self.input;
        Ok(match opcode {
            op::NONE => Object::None,
            op::NEWTRUE | op::NEWFALSE => Object::Bool(opcode == op::NEWTRUE),
            op::BININT1 => Object::Int(input.uint(1)?.into()),
            op::BININT2 => Object::Int(input.uint(2)?.into()),
            op::BININT => Object::Int(i32::from_le_bytes(input.array()?).into()),
            op::LONG1 => input.long(1)?,
            op::LONG4 => input.long(4)?,
            op::INT | op::LONG => input.decimal()?,
            op::BINFLOAT => Object::Float(f64::from_be_bytes(input.array()?)),
            op::SHORT_BINUNICODE => input.text(1)?,
            op::BINUNICODE => input.text(4)?,
            op::BINUNICODE8 => input.text(8)?,
            op::SHORT_BINSTRING => input.text_or_bytes(1)?,
            op::BINSTRING => input.text_or_bytes(4)?,
            op::SHORT_BINBYTES => Object::Bytes(input.skip_string(1)?.into()),
            op::BINBYTES => Object::Bytes(input.skip_string(4)?.into()),
            op::BINBYTES8 | op::BYTEARRAY8 => Object::Bytes(input.skip_string(8)?.into()),
            op::EMPTY_TUPLE | op::EMPTY_LIST | op::EMPTY_SET => Object::Sequence(Vec::new()),
            op::TUPLE1 => Object::Sequence(self.pop_several(1)?),
            op::TUPLE2 => Object::Sequence(self.pop_several(2)?),
            op::TUPLE3 => Object::Sequence(self.pop_several(3)?),
            op::TUPLE | op::LIST | op::FROZENSET => Object::Sequence(self.pop_to_mark()?),
            op::EMPTY_DICT => Object::Dict(Vec::new()),
            op::DICT => Object::Dict(self.pop_pairs()?),
            op::GLOBAL => self.line_global()?,
            op::STACK_GLOBAL => self.stack_global()?,
            op::BINPERSID => Object::Persistent(self.pop()?),
            op::REDUCE | op::NEWOBJ => {
                let (args, callee) = (self.pop()?, self.pop()?);
                call(callee, args, opcode == op::NEWOBJ)
            }
            op::NEWOBJ_EX => {
                let (keywords, args, class) = (self.pop()?, self.pop()?, self.pop()?);
                let mut object = call(class, args, true);
                if let (Object::Call(call), Object::Dict(pairs)) =
                    (&mut object, &self.objects[keywords])
                {
                    self.input.hold(size_of_val(&pairs[..]) as u64)?;
                    call.pairs.clone_from(pairs);
                }
                object
            }
            op::OBJ => {
                let args = self.pop_to_mark()?;
                let (&class, args) = args.split_first().ok_or_else(underflow)?;
                self.push(Object::Sequence(args.to_vec()));
                call(class, self.pop()?, true)
            }
            op::EXT1 | op::EXT2 | op::EXT4 | op::NEXT_BUFFER => {
                return Err(Error::unsupported(
                    "the pickle refers to data that is not in the file",
                ));
            }
            _ => {
                return Err(malformed(&format!(
                    "has the opcode {opcode:#04x}, which protocols 2 to 5 do not use"
                )));
            }
        })
    }

    fn push(&mut self, object: Object) {
        self.stack.push(self.objects.len());
        self.objects.push(object);
    }

    /// The part of the stack above the last mark.
    fn frame(&self) -> &[Id] {
        &self.stack[self.marks.last().copied().unwrap_or(0)..]
    }

    fn top(&self) -> Result<Id> {
        self.frame().last().copied().ok_or_else(underflow)
    }

    fn pop(&mut self) -> Result<Id> {
        self.top().inspect(|_| _ = self.stack.pop())
    }

    fn pop_several(&mut self, count: usize) -> Result<Vec<Id>> {
        if self.frame().len() < count {
            return Err(underflow());
        }
        Ok(self.stack.drain(self.stack.len() - count..).collect())
    }

    fn pop_to_mark(&mut self) -> Result<Vec<Id>> {
        let mark = self.marks.pop().ok_or_else(underflow)?;
        Ok(self.stack.drain(mark..).collect())
    }

    fn pop_pairs(&mut self) -> Result<Vec<Id>> {
        let pairs = Some(self.pop_to_mark()?).filter(|ids| ids.len().is_multiple_of(2));
        pairs.ok_or_else(|| malformed("has a key with no value"))
    }

    fn recall(&mut self, width: usize) -> Result<()> {
        let id = self.memo.get(&self.input.uint(width)?);
        self.stack.push(*id.ok_or_else(|| malformed("recalls an object that it never stored"))?);
        Ok(())
    }

    fn top_object(&mut self) -> Result<&mut Object> {
        let id = self.top()?;
        Ok(&mut self.objects[id])
    }

    fn append(&mut self, more: Vec<Id>) -> Result<()> {
        match self.top_object()? {
            Object::Sequence(items) => items.extend(more),
            Object::Call(call) => call.items.extend(more),
            _ => return Err(malformed("appends to what is not a list")),
        }
        Ok(())
    }

    fn set_items(&mut self, more: Vec<Id>) -> Result<()> {
        match self.top_object()? {
            Object::Dict(pairs) => pairs.extend(more),
            Object::Call(call) => call.pairs.extend(more),
            _ => return Err(malformed("sets an item of what is not a dict")),
        }
        Ok(())
    }

    fn build(&mut self) -> Result<()> {
        let state = self.pop()?;
        match self.top_object()? {
            Object::Call(call) if call.state.is_none() => call.state = Some(state),
            _ => return Err(malformed("sets the state of what is not a new object")),
        }
        Ok(())
    }

    fn line_global(&mut self) -> Result<Object> {
        let (module, name) = (self.input.line()?, self.input.line()?);
        self.input.hold((module.len() + name.len()) as u64)?;
        Ok(global(&module, &name))
    }

    fn stack_global(&mut self) -> Result<Object> {
        let (name, module) = (self.pop()?, self.pop()?);
        match (&self.objects[module], &self.objects[name]) {
            (Object::Text(module), Object::Text(name))
                if module.len() + name.len() <= MAX_LINE_LEN as usize =>
            {
                self.input.hold((module.len() + name.len()) as u64)?;
                Ok(global(module, name))
            }
            _ => Err(malformed("has a malformed name of a class or function")),
        }
    }
}

fn underflow() -> Error {
    malformed("takes more from its stack than it put there")
}

fn global(module: &str, name: &str) -> Object {
    let renamed = RENAMED_MODULES.iter().find(|(old, _)| *old == module);
    Object::Global(format!("{}.{name}", renamed.map_or(module, |(_, new)| new)).into())
}

fn call(callee: Id, args: Id, is_new: bool) -> Object {
    let (items, pairs) = (Vec::new(), Vec::new());
    Object::Call(Box::new(Call { callee, args, is_new, state: None, items, pairs }))
}

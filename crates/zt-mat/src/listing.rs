//! Walking the variables, and the structs and cells inside them.

use zt_core::{Archive, Attributes, Context, Entry, Error, ErrorKind, Result};

use crate::element::{COMPRESSED, Element, Elements};
use crate::matrix::{Class, Matrix};
use crate::{numbers, text};

pub(crate) struct Listing<'a> {
    archive: Archive,
    /// The shapes of the structs and cells that have rows and columns, which their names lose.
    shapes: Attributes,
    name_bytes: u64,
    inflated_bytes: u64,
    context: &'a Context,
}

impl<'a> Listing<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        let (archive, shapes) = (Archive::new(), Attributes::new());
        Self { archive, shapes, name_bytes: 0, inflated_bytes: 0, context }
    }

    pub(crate) fn finish(mut self) -> Archive {
        if !self.shapes.is_empty() {
            self.archive.attributes_mut().insert("shapes", self.shapes);
        }
        self.archive
    }

    /// Lists a top-level element.
    pub(crate) fn add_variable(&mut self, file: &Elements, mut whole: Element) -> Result<()> {
        let is_compressed = whole.kind == COMPRESSED;
        let mut elements = file.clone();
        if is_compressed {
            elements = Elements::start_of(&file.source(whole)?, file.order, self.context)?;
            whole = elements.element(0, u64::MAX)?;
        }
        let matrix = Matrix::read(&elements, whole, self.context)?;
        if matrix.name.is_empty() {
            self.context.remark("the nameless data of objects and function handles is not read");
            return Ok(());
        }
        let name = matrix.name.clone();
        let is_one_run =
            matches!(matrix.class, Class::Numbers(_) | Class::Other(_)) && !matrix.is_complex;
        let add = || {
            if is_compressed && !is_one_run {
                self.inflated_bytes += whole.end();
                self.context.check_decoded_bytes(self.inflated_bytes)?;
                elements = elements.inflate(whole.end(), self.context)?;
            }
            self.add(&elements, matrix, &name, 0)
        };
        // The tag says where the next variable starts, so a bad one costs no other.
        match { add }() {
            Err(error)
                if error.kind() == ErrorKind::Damaged && self.archive.entry(&name).is_err() =>
            {
                self.push(&name, Entry::unreadable("", error))
            }
            outcome => outcome,
        }
    }

    fn push(&mut self, name: &str, entry: Entry) -> Result<()> {
        self.context.limits().check_entries(self.archive.entries().len() as u64 + 1)?;
        self.archive.push(entry.with_name(name))
    }

    fn add(
        &mut self,
        elements: &Elements,
        mut matrix: Matrix,
        name: &str,
        depth: usize,
    ) -> Result<()> {
        self.context.limits().check_depth(depth)?;
        self.context.check_interrupt()?;
        // Every part repeats the names above it, so names can far outgrow the file.
        self.name_bytes += name.len() as u64;
        self.context.limits().check_header_bytes(self.name_bytes)?;
        let entry = match &matrix.class {
            Class::Numbers(class) => {
                let class = class.clone();
                numbers::dense(elements, &mut matrix, class)?
            }
            Class::Char => text::strings(elements, &mut matrix, self.context)?,
            Class::Other(what) => {
                Entry::unreadable("", Error::unsupported(format!("it is {what}, and no array")))
            }
            Class::Sparse => {
                let mut parts = numbers::sparse(elements, &mut matrix)?.into_iter();
                return parts
                    .try_for_each(|(part, entry)| self.push(&format!("{name}.{part}"), entry));
            }
            Class::Cell | Class::Struct | Class::Object => {
                return self.add_parts(elements, matrix, name, depth);
            }
        };
        self.push(name, entry)
    }

    fn add_parts(
        &mut self,
        elements: &Elements,
        mut matrix: Matrix,
        name: &str,
        depth: usize,
    ) -> Result<()> {
        let is_cell = matches!(matrix.class, Class::Cell);
        let fields =
            if is_cell { vec![String::new()] } else { self.fields(elements, &mut matrix)? };
        if matrix.shape.iter().filter(|&&len| len > 1).count() > 1 {
            self.shapes.insert(name, matrix.shape.clone());
        }
        let count = if fields.is_empty() { 0 } else { matrix.len() };
        for index in 0..count {
            let item =
                if is_cell || count > 1 { format!("{name}.{index}") } else { name.to_owned() };
            for field in &fields {
                let part = Matrix::read(elements, matrix.take(elements)?, self.context)?;
                self.add(elements, part, &format!("{item}{field}"), depth + 1)?;
            }
        }
        Ok(())
    }

    /// The names of a struct's fields, each with a dot before it.
    fn fields(&self, elements: &Elements, matrix: &mut Matrix) -> Result<Vec<String>> {
        if matches!(matrix.class, Class::Object) {
            matrix.take(elements)?;
        }
        let width = elements.words(matrix.take(elements)?, self.context)?.first().copied();
        let names = elements.bytes(matrix.take(elements)?, self.context)?;
        let width = width.unwrap_or(0).max(1) as usize;
        self.context.limits().check_entries((names.len() / width) as u64)?;
        let mut seen = std::collections::HashMap::new();
        let field = |padded: &[u8]| {
            let name =
                String::from_utf8_lossy(padded.split(|&byte| byte == 0).next().unwrap_or_default());
            // Old versions cut long names short, and some then agree. SciPy tells them apart so.
            match *seen.entry(name.to_string()).and_modify(|count| *count += 1).or_insert(0) {
                0 => format!(".{name}"),
                count => format!("._{count}_{name}"),
            }
        };
        Ok(names.chunks_exact(width).map(field).collect())
    }
}

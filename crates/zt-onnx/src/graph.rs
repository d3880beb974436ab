//! Finds the tensors of graphs, functions and their nodes.

use zt_core::{Archive, Attributes, Context, Entry, Result, Source};

use crate::external::Sidecars;
use crate::tensor::{SparseTensor, Tensor};
use crate::typed::{Repeated, Values};
use crate::types::{self, ElementType};
use crate::wire::Payload::Delimited;
use crate::wire::{Span, Wire};

const GRAPH_NODE: u64 = 1;
const GRAPH_INITIALIZER: u64 = 5;
const GRAPH_SPARSE_INITIALIZER: u64 = 15;

const FUNCTION_NAME: u64 = 1;
const FUNCTION_NODE: u64 = 7;

const NODE_OUTPUT: u64 = 2;
const NODE_OP_TYPE: u64 = 4;
const NODE_ATTRIBUTE: u64 = 5;
const NODE_DOMAIN: u64 = 7;

const ATTRIBUTE_NAME: u64 = 1;
const ATTRIBUTE_FLOAT: u64 = 2;
const ATTRIBUTE_INT: u64 = 3;
const ATTRIBUTE_STRING: u64 = 4;
const ATTRIBUTE_TENSOR: u64 = 5;
const ATTRIBUTE_GRAPH: u64 = 6;
const ATTRIBUTE_FLOATS: u64 = 7;
const ATTRIBUTE_INTS: u64 = 8;
const ATTRIBUTE_STRINGS: u64 = 9;
const ATTRIBUTE_GRAPHS: u64 = 11;
const ATTRIBUTE_REFERENCE: u64 = 21;
const ATTRIBUTE_SPARSE_TENSOR: u64 = 22;

/// Which graph a tensor is in.
#[derive(Clone, Default)]
struct Scope {
    /// The steps from the main graph, such as `If_3.then_branch`; empty for the main graph.
    path: String,
    depth: usize,
}

/// The tensors found so far.
pub(crate) struct Graphs<'a> {
    source: &'a Source,
    context: &'a Context,
    sidecars: Sidecars<'a>,
    main: Archive,
    /// The tensors of other graphs, each with its graph's path.
    nested: Vec<(String, Entry)>,
    functions: usize,
}

impl<'a> Graphs<'a> {
    pub(crate) fn new(source: &'a Source, context: &'a Context) -> Self {
        let sidecars = Sidecars::new(source);
        Self { source, context, sidecars, main: Archive::new(), nested: Vec::new(), functions: 0 }
    }

    /// Names are unique only within a graph, so one that is taken gets its graph's path in front.
    pub(crate) fn into_archive(self) -> Result<Archive> {
        let mut archive = self.main;
        for (path, entry) in self.nested {
            if archive.push(entry.clone()).is_err() {
                let name = format!("{path}.{}", entry.name());
                archive.push(entry.with_name(&name))?;
            }
        }
        self.sidecars.remarks().for_each(|remark| archive.add_remark(remark));
        Ok(archive)
    }

    pub(crate) fn read_main(&mut self, wire: &mut Wire, graph: Span) -> Result<()> {
        self.read_graph(wire, graph, &Scope::default())
    }

    /// A `TrainingInfoProto`.
    pub(crate) fn read_training(&mut self, wire: &mut Wire, mut message: Span) -> Result<()> {
        while let Some(field) = wire.field(&mut message)? {
            let (step, graph) = match field {
                (1, Delimited(graph)) => ("training.initialization", graph),
                (2, Delimited(graph)) => ("training.algorithm", graph),
                _ => continue,
            };
            let scope = self.enter(wire, &Scope::default(), step)?;
            self.read_graph(wire, graph, &scope)?;
        }
        Ok(())
    }

    pub(crate) fn read_function(&mut self, wire: &mut Wire, mut message: Span) -> Result<()> {
        let (mut name, mut rest) = (String::new(), message.clone());
        while let Some(field) = wire.field(&mut rest)? {
            if let (FUNCTION_NAME, Delimited(text)) = field {
                name = wire.text(text)?;
            }
        }
        // Overloads, and functions of other domains, may have the same name.
        let scope = self.enter(wire, &Scope::default(), &format!("{name}_{}", self.functions))?;
        self.functions += 1;
        let mut position = 0;
        while let Some(field) = wire.field(&mut message)? {
            if let (FUNCTION_NODE, Delimited(node)) = field {
                self.read_node(wire, node, position, &scope)?;
                position += 1;
            }
        }
        Ok(())
    }

    fn enter(&self, wire: &mut Wire, outer: &Scope, step: &str) -> Result<Scope> {
        let depth = outer.depth + 1;
        self.context.limits().check_depth(depth)?;
        let path = if depth == 1 { step.to_owned() } else { format!("{}.{step}", outer.path) };
        wire.reserve(path.len() as u64)?;
        Ok(Scope { path, depth })
    }

    fn read_graph(&mut self, wire: &mut Wire, mut message: Span, scope: &Scope) -> Result<()> {
        let mut position = 0;
        while let Some(field) = wire.field(&mut message)? {
            self.context.check_interrupt()?;
            match field {
                (GRAPH_NODE, Delimited(node)) => {
                    self.read_node(wire, node, position, scope)?;
                    position += 1;
                }
                (GRAPH_INITIALIZER, Delimited(tensor)) => {
                    let tensor = Tensor::read(wire, tensor)?;
                    self.add_tensor(wire, &tensor.name, &tensor, Attributes::new(), scope)?;
                }
                (GRAPH_SPARSE_INITIALIZER, Delimited(sparse)) => {
                    let sparse = SparseTensor::read(wire, sparse)?;
                    self.add_sparse(wire, &sparse.values.name, &sparse, scope)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn read_node(
        &mut self,
        wire: &mut Wire,
        mut message: Span,
        position: usize,
        scope: &Scope,
    ) -> Result<()> {
        let (mut output, mut op_type, mut domain) = (0..0, 0..0, 0..0);
        let mut attributes = Vec::new();
        while let Some(field) = wire.field(&mut message)? {
            match field {
                (NODE_OUTPUT, Delimited(name)) => output = name,
                (NODE_OP_TYPE, Delimited(name)) => op_type = name,
                (NODE_DOMAIN, Delimited(name)) => domain = name,
                (NODE_ATTRIBUTE, Delimited(attribute)) => {
                    wire.reserve(size_of::<Span>() as u64)?;
                    attributes.push(attribute);
                }
                _ => {}
            }
        }
        if attributes.is_empty() {
            return Ok(());
        }
        let op_type = wire.text(op_type)?;
        let is_constant = op_type == "Constant" && matches!(&*wire.text(domain)?, "" | "ai.onnx");
        let node = format!("{op_type}_{position}");
        for attribute in attributes {
            if is_constant {
                let name = wire.text(output.clone())?;
                self.read_constant(wire, attribute, &name, scope)?;
            } else {
                self.read_subgraphs(wire, attribute, &node, scope)?;
            }
        }
        Ok(())
    }

    fn read_subgraphs(
        &mut self,
        wire: &mut Wire,
        mut attribute: Span,
        node: &str,
        scope: &Scope,
    ) -> Result<()> {
        let (mut name, mut listed) = (0..0, 0);
        while let Some(field) = wire.field(&mut attribute)? {
            match field {
                (ATTRIBUTE_NAME, Delimited(text)) => name = text,
                (number @ (ATTRIBUTE_GRAPH | ATTRIBUTE_GRAPHS), Delimited(graph)) => {
                    let mut step = format!("{node}.{}", wire.text(name.clone())?);
                    if number == ATTRIBUTE_GRAPHS {
                        step = format!("{step}.{listed}");
                        listed += 1;
                    }
                    let inner = self.enter(wire, scope, &step)?;
                    self.read_graph(wire, graph, &inner)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn read_constant(
        &mut self,
        wire: &mut Wire,
        attribute: Span,
        name: &str,
        scope: &Scope,
    ) -> Result<()> {
        let (mut form, mut seen, mut rest) = (0..0, Repeated::default(), attribute.clone());
        while let Some(field) = wire.field(&mut rest)? {
            match field {
                (ATTRIBUTE_NAME, Delimited(text)) => form = text,
                (ATTRIBUTE_TENSOR, Delimited(tensor)) => {
                    let tensor = Tensor::read(wire, tensor)?;
                    return self.add_tensor(wire, name, &tensor, Attributes::new(), scope);
                }
                (ATTRIBUTE_SPARSE_TENSOR, Delimited(sparse)) => {
                    let sparse = SparseTensor::read(wire, sparse)?;
                    return self.add_sparse(wire, name, &sparse, scope);
                }
                // The value is an argument of the function that holds the node.
                (ATTRIBUTE_REFERENCE, Delimited(text)) if !text.is_empty() => return Ok(()),
                (ATTRIBUTE_FLOAT..=ATTRIBUTE_STRINGS, values) => seen.observe(values),
                _ => {}
            }
        }
        let (type_code, field, is_list) = match &*wire.text(form)? {
            "value_float" => (types::FLOAT, ATTRIBUTE_FLOAT, false),
            "value_int" => (types::INT64, ATTRIBUTE_INT, false),
            "value_string" => (types::STRING, ATTRIBUTE_STRING, false),
            "value_floats" => (types::FLOAT, ATTRIBUTE_FLOATS, true),
            "value_ints" => (types::INT64, ATTRIBUTE_INTS, true),
            "value_strings" => (types::STRING, ATTRIBUTE_STRINGS, true),
            _ => return Ok(()),
        };
        let element = ElementType { field, ..ElementType::from_code(type_code)? };
        let values = Values::new(self.source, attribute, element, seen);
        let shape = if is_list { vec![values.count(wire)?] } else { Vec::new() };
        self.add(wire, name, values.into_entry(name, &shape), Attributes::new(), scope)
    }

    fn add_sparse(
        &mut self,
        wire: &mut Wire,
        name: &str,
        sparse: &SparseTensor,
        scope: &Scope,
    ) -> Result<()> {
        let mut attributes = Attributes::from_iter([("layout", "sparse_coo")]);
        attributes.insert("logical_shape", sparse.dims.clone());
        for (part, tensor) in [("values", &sparse.values), ("indices", &sparse.indices)] {
            self.add_tensor(wire, &format!("{name}.{part}"), tensor, attributes.clone(), scope)?;
        }
        Ok(())
    }

    fn add_tensor(
        &mut self,
        wire: &mut Wire,
        name: &str,
        tensor: &Tensor,
        attributes: Attributes,
        scope: &Scope,
    ) -> Result<()> {
        let entry = tensor.entry(name, self.source, &mut self.sidecars);
        self.add(wire, name, entry, attributes, scope)
    }

    fn add(
        &mut self,
        wire: &mut Wire,
        name: &str,
        entry: Result<Entry>,
        mut attributes: Attributes,
        scope: &Scope,
    ) -> Result<()> {
        let count = self.main.entries().len() + self.nested.len() + 1;
        self.context.limits().check_entries(count as u64)?;
        let entry = entry.unwrap_or_else(|error| Entry::unreadable(name, error));
        if scope.depth == 0 {
            return self.main.push(entry.with_attributes(attributes));
        }
        wire.reserve(scope.path.len() as u64)?;
        attributes.insert("graph", &*scope.path);
        self.nested.push((scope.path.clone(), entry.with_attributes(attributes)));
        Ok(())
    }
}

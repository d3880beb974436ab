//! `ModelProto`, the message that is the file.

use zt_core::codec::Confidence;
use zt_core::{Archive, Attributes, Context, Error, Result, Source, Value};

use crate::graph::Graphs;
use crate::wire::Payload::{Delimited, Varint};
use crate::wire::{Span, Wire, varint};

const IR_VERSION: u64 = 1;
const PRODUCER_NAME: u64 = 2;
const PRODUCER_VERSION: u64 = 3;
const DOMAIN: u64 = 4;
const MODEL_VERSION: u64 = 5;
const DOC_STRING: u64 = 6;
const GRAPH: u64 = 7;
const OPSET_IMPORT: u64 = 8;
const METADATA_PROPS: u64 = 14;
const TRAINING_INFO: u64 = 20;
const FUNCTIONS: u64 = 25;

const FIRST_WITH_OPSETS: i64 = 3;

/// Far above the latest, which grows by about one a year.
const MAX_IR_VERSION: u64 = 63;

/// There is no signature, but a model is a version and a few strings, and then a graph.
pub(crate) fn sniff(head: &[u8], size: u64) -> Confidence {
    let (mut rest, mut has_version, mut confidence) = (head, false, Confidence::No);
    while let Some((tag, tag_len)) = varint(rest)
        && let Some((value, value_len)) = varint(&rest[tag_len..])
    {
        rest = &rest[tag_len + value_len..];
        match (tag >> 3, tag & 7) {
            (IR_VERSION, 0) => has_version = (1..=MAX_IR_VERSION).contains(&value),
            (MODEL_VERSION, 0) => {}
            (GRAPH, 2) => {
                let fits = value <= size.saturating_sub((head.len() - rest.len()) as u64);
                // Every field of a graph is delimited.
                let is_graph = rest.first().is_some_and(|tag| tag & 7 == 2);
                return Confidence::Likely
                    .when(has_version && fits && is_graph)
                    .max(Confidence::IfNamed);
            }
            (PRODUCER_NAME..=DOMAIN | DOC_STRING | OPSET_IMPORT | METADATA_PROPS, 2) => {
                rest = usize::try_from(value).ok().and_then(|len| rest.get(len..)).unwrap_or(&[]);
            }
            _ => break,
        }
        confidence = Confidence::IfNamed;
    }
    confidence
}

pub(crate) fn read(source: &Source, context: &Context) -> Result<Archive> {
    let mut wire = Wire::new(source, context.limits());
    let mut graphs = Graphs::new(source, context);
    let (mut attributes, mut opsets) = (Attributes::new(), Attributes::new());
    let (mut message, mut has_graph) = (0..source.size(), false);
    let mut properties = Vec::new();
    while let Some(field) = wire.field(&mut message)? {
        match field {
            // Protocol buffers that are joined parse as one, in which later values hide earlier.
            (IR_VERSION, Varint(_)) if has_graph && attributes.get("ir_version").is_some() => {
                return Err(Error::unsupported(
                    "this is several ONNX models joined; open each by itself",
                ));
            }
            (IR_VERSION, Varint(version)) => {
                attributes.insert("ir_version", version as i64);
            }
            (MODEL_VERSION, Varint(version)) => {
                attributes.insert("model_version", version as i64);
            }
            (GRAPH, Delimited(graph)) => {
                has_graph = true;
                graphs.read_main(&mut wire, graph)?;
            }
            (OPSET_IMPORT, Delimited(opset)) => {
                let (domain, version) = read_opset(&mut wire, opset)?;
                opsets.insert(domain, version);
            }
            (METADATA_PROPS, Delimited(pair)) => properties.push(wire.pair(pair)?),
            (TRAINING_INFO, Delimited(training)) => graphs.read_training(&mut wire, training)?,
            (FUNCTIONS, Delimited(function)) => graphs.read_function(&mut wire, function)?,
            (number, Delimited(text)) if !text.is_empty() => {
                if let Some(name) = text_field_name(number) {
                    attributes.insert(name, wire.text(text)?);
                }
            }
            _ => {}
        }
    }
    if !has_graph {
        return Err(Error::damaged("the model has no graph"));
    }
    let mut archive = graphs.into_archive()?;
    // Nothing marks the end of a message, but this required field is written after the graph.
    let version = attributes.get("ir_version").and_then(Value::as_int::<i64>);
    if opsets.is_empty() && version >= Some(FIRST_WITH_OPSETS) {
        const PROBLEM: &str = "the model imports no operator set, so it may be cut short";
        archive.add_remark(PROBLEM);
        archive.add_check(|_| Err(Error::damaged(PROBLEM)));
    }
    attributes.insert("opset_import", opsets);
    for (key, value) in properties {
        let is_taken = attributes.get(&key).is_some();
        attributes.insert(if is_taken { format!("metadata_props.{key}") } else { key }, value);
    }
    *archive.attributes_mut() = attributes;
    Ok(archive)
}

fn text_field_name(number: u64) -> Option<&'static str> {
    match number {
        PRODUCER_NAME => Some("producer_name"),
        PRODUCER_VERSION => Some("producer_version"),
        DOMAIN => Some("domain"),
        DOC_STRING => Some("doc_string"),
        _ => None,
    }
}

/// An `OperatorSetIdProto`.
fn read_opset(wire: &mut Wire, mut message: Span) -> Result<(String, i64)> {
    let (mut domain, mut version) = ("ai.onnx".to_owned(), 0);
    while let Some(field) = wire.field(&mut message)? {
        match field {
            (1, Delimited(text)) if !text.is_empty() => domain = wire.text(text)?,
            (2, Varint(number)) => version = number as i64,
            _ => {}
        }
    }
    Ok((domain, version))
}

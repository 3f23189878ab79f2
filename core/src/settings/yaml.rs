//! YAML as a tree that remembers line numbers.

use saphyr_parser::{Event, Parser, ScalarStyle};

use crate::diagnostic::{Code, Refusal};
use crate::limits::{YAML_DEPTH, YAML_NODES};
use crate::model::Map;

#[derive(Clone)]
pub struct Node {
    pub line: u64,
    pub value: Value,
}

#[derive(Clone)]
pub enum Value {
    /// Null is the empty text.
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl Node {
    /// A scalar, or a list of scalars with commas between them.
    pub fn text(&self) -> Option<String> {
        match &self.value {
            Value::Text(text) => Some(text.clone()),
            Value::List(items) => Some(items.iter().map(Node::text).collect::<Option<Vec<_>>>()?.join(", ")),
            Value::Map(_) => None,
        }
    }

    pub fn entries(&self) -> &[(String, Node)] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    /// Nodes, counting long texts as several.
    fn size(&self) -> usize {
        1 + match &self.value {
            Value::Text(text) => text.len() / 64,
            Value::List(items) => items.iter().map(Node::size).sum(),
            Value::Map(entries) => entries.iter().map(|entry| entry.0.len() / 64 + entry.1.size()).sum(),
        }
    }
}

pub fn parse(text: &str) -> Result<Node, Refusal> {
    // Each open collection: its line, its anchor, whether it is a map, and its items so far.
    let mut open: Vec<(u64, usize, bool, Vec<Node>)> = Vec::new();
    let (mut anchors, mut nodes, mut root) = (Map::<usize, Node>::default(), 0, None);
    for event in Parser::new_from_str(text) {
        // The parser's own words never quote the file, which may hold passwords.
        let (event, span) = event.map_err(|error| {
            Code::InvalidSettings
                .refuse_at(error.marker().line() as u64, &format!("This is not valid YAML: {}", error.info()))
        })?;
        let line = span.start.line() as u64;
        let (node, anchor) = match event {
            Event::Scalar(text, style, anchor, _) => {
                let is_null = style == ScalarStyle::Plain && matches!(&*text, "~" | "null");
                (Node { line, value: Value::Text(if is_null { String::new() } else { text.into_owned() }) }, anchor)
            }
            Event::Alias(anchor) => {
                let node = anchors
                    .get(&anchor)
                    .ok_or_else(|| Code::InvalidSettings.refuse_at(line, "An alias refers to itself"))?;
                nodes += node.size();
                (node.clone(), 0)
            }
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) if open.len() < YAML_DEPTH => {
                open.push((line, anchor, matches!(event, Event::MappingStart(..)), Vec::new()));
                continue;
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                return Err(Code::LimitExceeded.refuse_at(line, "YAML nested too deeply"));
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some((line, anchor, is_map, items)) = open.pop() else { continue };
                (Node { line, value: if is_map { Value::Map(pair_up(items)?) } else { Value::List(items) } }, anchor)
            }
            _ => continue,
        };
        nodes += 1;
        if nodes > YAML_NODES {
            return Err(Code::LimitExceeded.refuse_at(line, &format!("YAML with over {YAML_NODES} values")));
        }
        if anchor != 0 {
            anchors.insert(anchor, node.clone());
        }
        match open.last_mut() {
            Some(parent) => parent.3.push(node),
            None if root.is_none() => root = Some(node),
            None if node.text().is_some_and(|text| text.is_empty()) => {}
            None => return Err(Code::InvalidSettings.refuse_at(line, "A second YAML document starts here")),
        }
    }
    root.ok_or_else(|| Code::EmptyFile.refuse(""))
}

/// Entries take the line of their key. The map's own win over those merged in with `<<`, and of these the first.
fn pair_up(items: Vec<Node>) -> Result<Vec<(String, Node)>, Refusal> {
    let (mut merged, mut own, mut items) = (Vec::new(), Vec::new(), items.into_iter());
    while let Some((key, value)) = items.next().zip(items.next()) {
        match key.text().ok_or_else(|| Code::InvalidSettings.refuse_at(key.line, "A key must be text"))? {
            name if name == "<<" => match &value.value {
                Value::List(maps) => maps.iter().for_each(|map| merged.extend_from_slice(map.entries())),
                _ => merged.extend_from_slice(value.entries()),
            },
            name => own.push((name, Node { line: key.line, ..value })),
        }
    }
    let mut names: crate::model::Set<String> = own.iter().map(|entry| entry.0.clone()).collect();
    merged.retain(|entry| names.insert(entry.0.clone()));
    Ok(merged.into_iter().chain(own).collect())
}

//! A YAML document as a tree of strings.

use std::fmt;

use anyhow::{Result, anyhow, bail, ensure};
use yaml_rust2::parser::{Event, Parser};

pub enum Value {
    Scalar(String),
    List(Vec<Value>),
    Map(Vec<(String, Value)>),
}

/// The documents in `text`, which has `lines_before` lines of its file before it.
pub fn parse(text: &str, lines_before: usize) -> Result<Vec<Value>> {
    let mut reader = Reader { parser: Parser::new_from_str(text), lines_before, line: 0 };
    let mut documents = Vec::new();
    loop {
        match reader.next()? {
            Event::StreamEnd => return Ok(documents),
            Event::StreamStart | Event::DocumentStart | Event::DocumentEnd => {}
            event => documents.push(reader.value(event, 0)?),
        }
    }
}

struct Reader<'t> {
    parser: Parser<std::str::Chars<'t>>,
    lines_before: usize,
    /// That of the latest event.
    line: usize,
}

impl Reader<'_> {
    fn next(&mut self) -> Result<Event> {
        let next = self.parser.next_token();
        let (event, marker) =
            next.map_err(|error| anyhow!("line {}: {}", self.lines_before + error.marker().line(), error.info()))?;
        self.line = self.lines_before + marker.line();
        Ok(event)
    }

    fn value(&mut self, first: Event, depth: usize) -> Result<Value> {
        const MOST_DEPTH: usize = 32;
        ensure!(depth < MOST_DEPTH, "line {}: lists and mappings are nested too deeply", self.line);
        match first {
            Event::Scalar(text, ..) => Ok(Value::Scalar(text)),
            Event::SequenceStart(..) => {
                let mut members = Vec::new();
                loop {
                    match self.next()? {
                        Event::SequenceEnd => return Ok(Value::List(members)),
                        event => members.push(self.value(event, depth + 1)?),
                    }
                }
            }
            Event::MappingStart(..) => {
                let mut fields = Vec::new();
                loop {
                    match self.next()? {
                        Event::MappingEnd => return Ok(Value::Map(fields)),
                        Event::Scalar(key, ..) => {
                            let event = self.next()?;
                            fields.push((key, self.value(event, depth + 1)?));
                        }
                        _ => bail!("line {}: a key must be a word", self.line),
                    }
                }
            }
            _ => bail!("line {}: LLVM does not read YAML's aliases", self.line),
        }
    }
}

impl Value {
    pub fn is_empty(&self) -> bool {
        match self {
            Value::Scalar(text) => text.is_empty(),
            Value::List(members) => members.is_empty(),
            Value::Map(fields) => fields.is_empty(),
        }
    }
}

/// On one line, without quotes.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Scalar(text) => f.write_str(text),
            Value::List(members) => {
                write!(f, "[ {} ]", members.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
            }
            Value::Map(fields) => {
                let fields: Vec<String> = fields.iter().map(|(key, value)| format!("{key}: {value}")).collect();
                write!(f, "{{ {} }}", fields.join(", "))
            }
        }
    }
}

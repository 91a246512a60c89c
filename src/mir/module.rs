//! What the IR module says about the symbols and metadata that machine code refers to.

use rustc_hash::FxHashMap;

use crate::engine::Partners;
use crate::pair::Pair;
use crate::rules::{Rule, Rules};
use crate::syntax::{tokens, unquote};

/// All that a function's words depend on, apart from its own text. Of a dump, only the rules are known.
pub struct Surroundings<'t> {
    pub rules: Rules,
    /// For each paired symbol, without its `@`, a number that its partner has too.
    pub symbols: FxHashMap<&'t str, usize>,
    pub nodes: FxHashMap<&'t str, Node<'t>>,
    /// What follows `!3 = `, by `!3`.
    definitions: FxHashMap<&'t str, &'t str>,
}

#[derive(Clone, Default)]
pub struct Node<'t> {
    /// Equal for nodes of either side that read the same, with all that they refer to.
    pub content: usize,
    /// The `distinct` nodes among those. Their content does not tell them apart, so they have to pair.
    pub distinct: Vec<&'t str>,
}

/// Numbers each content that either side has.
type Contents = FxHashMap<String, usize>;

impl<'t> Surroundings<'t> {
    pub fn new(modules: Pair<&'t str>, partners: &Partners<'t>, rules: Rules) -> Pair<Self> {
        let mut contents = Contents::default();
        Pair::from_fn(|side| {
            let lines = modules[side].lines().map(str::trim_ascii).filter(|line| line.starts_with('!'));
            let definitions: Vec<_> =
                lines.filter_map(|line| line.split_once(" = ")).filter(|(name, _)| is_node(name)).collect();
            let mut surroundings = Surroundings {
                rules,
                symbols: partners.symbols.iter().map(|names| names[side]).zip(0..).collect(),
                nodes: FxHashMap::default(),
                definitions: definitions.iter().copied().collect(),
            };
            for (name, _) in definitions {
                surroundings.add_node(name, &mut contents, 0);
            }
            surroundings
        })
    }

    fn add_node(&mut self, name: &'t str, contents: &mut Contents, depth: usize) {
        /// Only debug info goes deeper, and the diff of the IR covers all of it.
        const MOST_DEPTH: usize = 100;
        const MOST_DISTINCT: usize = 1000;
        let Some(&text) = self.definitions.get(name) else { return };
        let is_noise = is_debug_info(text) && self.rules.ignores(Rule::DebugInfo);
        if is_noise || depth == MOST_DEPTH || self.nodes.contains_key(name) {
            return;
        }
        // This ends a cycle.
        self.nodes.insert(name, Node::default());

        let is_distinct = text.starts_with("distinct ");
        let (mut content, mut distinct) = (String::new(), Vec::new());
        if is_distinct {
            distinct.push(name);
        }
        for word in tokens(text, 0).map(|token| token.text).take_while(|&word| word != ";") {
            if is_node(word) && is_distinct {
                // The domain of an alias scope.
                distinct
                    .extend(self.definitions.get(word).filter(|text| text.starts_with("distinct !{")).map(|_| word));
                content.push('!');
            } else if is_node(word) {
                self.add_node(word, contents, depth + 1);
                let part = self.nodes.get(word).cloned().unwrap_or_default();
                content.push_str(&format!("!{}", part.content));
                if distinct.len() < MOST_DISTINCT {
                    distinct.extend(part.distinct);
                }
            } else if !(is_distinct && word.starts_with("!\"") && self.rules.ignores(Rule::GeneratedNames)) {
                content.push_str(word);
            }
            content.push(' ');
        }
        let next = contents.len() + 1;
        self.nodes.insert(name, Node { content: *contents.entry(content).or_insert(next), distinct });
    }

    /// A node with those that it refers to written out, to a length that can be read.
    pub fn spell_out(&self, node: &str) -> String {
        const MOST_REPLACEMENTS: usize = 4;
        let mut text = node.to_owned();
        let mut replaced: Vec<&str> = Vec::new();
        while replaced.len() < MOST_REPLACEMENTS {
            let mut nodes =
                tokens(&text, 0).filter_map(|token| Some((token.span, self.definitions.get_key_value(token.text)?)));
            let Some((span, (name, definition))) = nodes.find(|(_, (name, _))| !replaced.contains(name)) else { break };
            drop(nodes);
            replaced.push(name);
            text.replace_range(span.range(), definition);
        }
        text
    }

    /// The `file:line` of a `!DILocation`, or of the node that names one.
    pub fn source(&self, location: &'t str) -> Option<String> {
        /// Lexical blocks and subprograms name their file, so it is never far.
        const MOST_SCOPES: usize = 4;
        let field = |node: &'t str, name: &str| {
            let mut words = tokens(self.definitions.get(node).copied().unwrap_or(node), 0);
            words.find(|token| token.depth == 1 && token.text == name)?;
            Some(words.nth(1)?.text)
        };
        let line = field(location, "line").filter(|&line| line != "0")?;
        let mut scopes = std::iter::successors(Some(location), |node| field(node, "scope")).take(MOST_SCOPES);
        let file = field(scopes.find_map(|scope| field(scope, "file"))?, "filename")?;
        Some(format!("{}:{line}", unquote(file)))
    }
}

pub fn is_node(word: &str) -> bool {
    word.strip_prefix('!').is_some_and(is_number)
}

pub fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_debug_info(definition: &str) -> bool {
    definition.trim_start_matches("distinct ").starts_with("!DI")
}

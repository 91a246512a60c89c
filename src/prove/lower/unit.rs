//! One side's module. Each part of it is lowered when it is first asked for, and once.

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::module::{self, Settings};
use super::{attributes, constants, function, metadata};
use crate::ir::{ItemId, ItemKind, Line, Module};
use crate::pair::Side;
use crate::prove::code::{Attributes, Code, Image, Place, Symbol, Tag};
use crate::prove::failure::{Failure, Outcome, Problem};
use crate::prove::subject::Subject;
use crate::syntax::{Attachment, Definition, Opcode, debug_info, is_linkage};

pub struct Unit<'m> {
    pub side: Side,
    /// Any of its functions.
    subject: Subject<'m>,
    settings: Outcome<Settings>,
    by_class: OnceLock<FxHashMap<u64, ItemId>>,
    users: OnceLock<FxHashMap<ItemId, Vec<ItemId>>>,
    assembly: OnceLock<Vec<String>>,
    symbols: Cache<Outcome<Arc<Symbol>>>,
    attributes: Cache<Outcome<Arc<Attributes>>>,
    codes: Cache<Result<Arc<Code>, Failure>>,
    images: Cache<Option<Arc<Image>>>,
    tags: Cache<Option<Arc<Tag>>>,
}

pub struct Cache<V, K = ItemId>(Mutex<FxHashMap<K, V>>);

impl<V, K> Default for Cache<V, K> {
    fn default() -> Self {
        Cache(Mutex::default())
    }
}

impl<V: Clone, K: Eq + Hash + Copy> Cache<V, K> {
    /// It holds no lock while it makes one, since that may ask for others.
    pub fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let all = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = all().get(&key).cloned();
        known.unwrap_or_else(|| {
            let made = make();
            all().entry(key).or_insert(made).clone()
        })
    }
}

impl<'m> Unit<'m> {
    pub fn new(side: Side, subject: Subject<'m>) -> Unit<'m> {
        let (by_class, users, assembly, symbols, attributes, codes, images, tags) = Default::default();
        Unit {
            side,
            subject,
            settings: module::settings(&subject),
            by_class,
            users,
            assembly,
            symbols,
            attributes,
            codes,
            images,
            tags,
        }
    }

    pub fn module(&self) -> &'m Module {
        self.subject.module
    }

    /// Fails unless the code of the two modules means the same.
    pub fn check_against(&self, other: &Unit) -> Outcome<()> {
        let (own, its) = (self.settings.clone()?, other.settings.clone()?);
        let has_triples = !own.architecture.is_empty() && !its.architecture.is_empty();
        let are_stated = !own.data_layout.is_empty() && !its.data_layout.is_empty();
        let layouts_differ = if are_stated {
            own.data_layout != its.data_layout
        } else {
            !self.subject.layout.agrees_with(other.subject.layout)
        };
        if layouts_differ {
            return Err(Problem::Setting("target datalayout".to_owned()));
        }
        if has_triples && own.architecture != its.architecture {
            return Err(Problem::Setting("target triple".to_owned()));
        }
        Ok(())
    }

    /// `None` for a declaration.
    pub fn subject(&self, function: ItemId) -> Option<Subject<'m>> {
        Some(Subject { function, body: self.module().items[function].body.as_deref()?, ..self.subject })
    }

    pub fn class(&self, item: ItemId) -> u64 {
        self.subject.classes[item]
    }

    /// Its symbol that is one of either side's.
    pub fn counterpart(&self, symbol: &Symbol) -> Option<ItemId> {
        if symbol.side == self.side {
            return Some(symbol.item);
        }
        let by_class = self.by_class.get_or_init(|| {
            let symbols = self.module().items.iter_enumerated().filter(|(_, item)| item.kind.is_symbol());
            symbols.map(|(item, _)| (self.class(item), item)).collect()
        });
        by_class.get(&symbol.class).copied()
    }

    /// The items whose lines or bodies name a symbol.
    pub fn users(&self, symbol: ItemId) -> &[ItemId] {
        let users = self.users.get_or_init(|| {
            let (module, mut users) = (self.module(), FxHashMap::<ItemId, Vec<ItemId>>::default());
            for user in module.items.indices() {
                for used in self.named_by(user) {
                    if module.items[used].kind.is_symbol() && users.get(&used).and_then(|all| all.last()) != Some(&user)
                    {
                        users.entry(used).or_default().push(user);
                    }
                }
            }
            users
        });
        users.get(&symbol).map_or(&[], Vec::as_slice)
    }

    /// The items that an item's line or body names, as often as it does.
    pub fn named_by(&self, user: ItemId) -> impl Iterator<Item = ItemId> {
        let (module, item) = (self.module(), &self.module().items[user]);
        let of_body =
            item.body.iter().flat_map(|body| &body.locals).filter(|local| local.opcode != Opcode::DebugRecord);
        of_body.map(|local| local.line).chain([item.line]).flat_map(|line| module.items_in(line))
    }

    pub fn mentions(&self, user: ItemId, symbol: ItemId) -> usize {
        self.named_by(user).filter(|&used| used == symbol).count()
    }

    /// A variable's definition less some of its words, in terms that hold on both sides.
    pub fn variable_without(&self, variable: ItemId, is_left_out: impl Fn(&str) -> bool) -> Option<Vec<String>> {
        let Definition::Variable(view) = self.module().view_of(variable)? else { return None };
        let spell = |span| module::spelling(&self.subject, self.module().items[variable].line, span).ok();
        let words = view
            .modifiers
            .iter()
            .chain(&view.attributes)
            .filter(|word| !is_left_out(word.name))
            .map(|word| spell(word.span));
        let keyword = (!is_left_out(view.keyword)).then(|| Some(view.keyword.to_owned()));
        let content = [super::types::spelling(self.subject.layout, &view.ty).ok()]
            .into_iter()
            .chain(view.initializer().map(|value| spell(value.span)));
        let attached = view
            .attachments
            .iter()
            .filter(|each| !debug_info::is_attachment(each.kind.text))
            .map(|each| spell(each.node.span));
        words.chain(keyword).chain(content).chain(attached).collect()
    }

    /// Whether text that irdiff does not read may name a symbol.
    pub fn is_named_in_assembly(&self, symbol: &Symbol) -> bool {
        let assembly = self.assembly.get_or_init(|| {
            let module = self.module();
            let of_bodies =
                module.items.iter().flat_map(|item| &item.body).flat_map(|body| &body.locals).map(|local| local.line);
            let lines = module.items_of(ItemKind::Setting).map(|item| module.items[item].line).chain(of_bodies);
            lines.filter_map(|line| Some(module.str(line.span).split_once(" asm ")?.1.to_owned())).collect()
        });
        assembly.iter().any(|text| text.contains(symbol.name.trim_matches('"')))
    }

    pub fn symbol(&self, item: ItemId) -> Outcome<Arc<Symbol>> {
        self.symbols.get(item, || {
            let settings = self.settings.as_ref().map_err(Problem::clone)?;
            module::symbol(&self.subject, self.side, settings, item).map(Arc::new)
        })
    }

    /// Those in a function's header.
    pub fn attributes(&self, function: ItemId) -> Outcome<Arc<Attributes>> {
        self.attributes.get(function, || {
            let header = self.subject.header(function).ok_or(Problem::Syntax)?;
            attributes::of_header(&self.subject, self.module().items[function].line, &header).map(Arc::new)
        })
    }

    pub fn personality(&self, function: ItemId) -> Option<String> {
        self.attributes(function).ok()?.personality().map(str::to_owned)
    }

    /// How a function is linked, and the metadata on it, as spelled.
    pub fn linkage(&self, function: ItemId) -> Option<(Vec<&'m str>, Vec<String>)> {
        let (header, line) = (self.subject.header(function)?, self.module().items[function].line);
        let words = header.modifiers.iter().map(|each| each.name).filter(|name| is_linkage(name) || *name == "weak");
        let attached =
            header.attachments.iter().map(|each| metadata::attachment_spelling(&self.subject, line, each).ok());
        Some((words.collect(), attached.collect::<Option<_>>()?))
    }

    pub fn code(&self, function: ItemId) -> Result<Arc<Code>, Failure> {
        self.codes
            .get(function, || function::lower(self, self.subject(function).ok_or(Problem::Invalid)?).map(Arc::new))
    }

    /// What a variable holds at the start.
    pub fn image(&self, variable: ItemId) -> Option<Arc<Image>> {
        self.images.get(variable, || constants::image(self, &self.subject, variable).map(Arc::new))
    }

    pub(super) fn tag(&self, line: Line, attachment: &Attachment) -> Option<Arc<Tag>> {
        let node = self.subject.item(line, attachment.node.span)?;
        self.tags.get(node, || metadata::tag(&self.subject, node))
    }

    /// A place in words, as seen from a function.
    pub fn quote(&self, place: Place, from: ItemId) -> String {
        const LONGEST: usize = 100;
        let (module, is_own) = (self.module(), place.function == from);
        let function = if is_own { String::new() } else { format!(" of @{}", module.name(place.function)) };
        let Some((subject, instruction)) = self.subject(place.function).zip(place.instruction) else {
            return if is_own { "its header".to_owned() } else { format!("the header{function}") };
        };
        let mut quoted = subject.quote(instruction);
        if quoted.len() > LONGEST {
            quoted = format!("{}...", &quoted[..quoted.floor_char_boundary(LONGEST)]);
        }
        match module.str(subject.body.locals[subject.body.locals[instruction].block].name) {
            "" => format!("`{quoted}` in the entry block{function}"),
            label => format!("`{quoted}` in block %{label}{function}"),
        }
    }
}

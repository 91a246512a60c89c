//! What only the source of a crate tells: which functions and constants are private, and which are generic.
//!
//! Items are known by their bare names, and those that a macro makes are not known at all.

use std::fs;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Attribute, Ident, Visibility};

#[derive(Default)]
pub struct Declarations {
    /// For each name, how many private items are sure to have it.
    private: FxHashMap<String, usize>,
    functions: FxHashSet<String>,
    /// The functions that have parameters of their own.
    generic: FxHashSet<String>,
    /// The names of type and const parameters.
    parameters: FxHashSet<String>,
    /// How many such parameters have been met.
    parameter_count: usize,
    /// Whether a private item that is met now may be left out of the build, or implements a trait.
    is_in_doubt: bool,
}

impl Declarations {
    /// A file that is no Rust, or that is in a newer syntax, tells nothing.
    pub fn read(sources: &[PathBuf]) -> Declarations {
        let mut declarations = Declarations::default();
        for source in sources.iter().filter(|source| source.extension().is_some_and(|ending| ending == "rs")) {
            if let Some(file) = fs::read_to_string(source).ok().and_then(|text| syn::parse_file(&text).ok()) {
                declarations.within(has_condition(&file.attrs), |this| this.visit_file(&file));
            }
        }
        declarations
    }

    /// Whether all of the `count` items that the crate has of this name are private.
    pub fn is_private(&self, name: &str, count: usize) -> bool {
        self.private.get(name).is_some_and(|&private| private >= count)
    }

    /// Whether a function of this name is written out.
    pub fn has(&self, name: &str) -> bool {
        self.functions.contains(name)
    }

    pub fn is_generic(&self, name: &str) -> bool {
        self.generic.contains(name)
    }

    /// `__H` is that of a derived `hash`.
    pub fn is_parameter(&self, word: &str) -> bool {
        word == "Self" || word == "__H" || self.parameters.contains(word)
    }

    fn within(&mut self, is_in_doubt: bool, visit: impl FnOnce(&mut Self)) {
        let outer = self.is_in_doubt;
        self.is_in_doubt |= is_in_doubt;
        visit(self);
        self.is_in_doubt = outer;
    }

    fn add(&mut self, name: &Ident, visibility: &Visibility, attributes: &[Attribute], visit: impl FnOnce(&mut Self)) {
        self.within(has_condition(attributes), |this| {
            if !this.is_in_doubt && !matches!(visibility, Visibility::Public(_)) {
                *this.private.entry(name.unraw().to_string()).or_default() += 1;
            }
            visit(this);
        });
    }

    fn add_parameter(&mut self, name: Option<&Ident>) {
        self.parameter_count += 1;
        self.parameters.extend(name.map(|name| name.unraw().to_string()));
    }
}

fn has_condition(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident("cfg") || attribute.path().is_ident("test"))
}

impl<'f> Visit<'f> for Declarations {
    fn visit_item_mod(&mut self, item: &'f syn::ItemMod) {
        self.within(has_condition(&item.attrs), |this| visit::visit_item_mod(this, item));
    }

    fn visit_item_impl(&mut self, item: &'f syn::ItemImpl) {
        self.within(has_condition(&item.attrs) || item.trait_.is_some(), |this| visit::visit_item_impl(this, item));
    }

    fn visit_item_fn(&mut self, item: &'f syn::ItemFn) {
        self.add(&item.sig.ident, &item.vis, &item.attrs, |this| visit::visit_item_fn(this, item));
    }

    fn visit_impl_item_fn(&mut self, item: &'f syn::ImplItemFn) {
        self.add(&item.sig.ident, &item.vis, &item.attrs, |this| visit::visit_impl_item_fn(this, item));
    }

    fn visit_item_const(&mut self, item: &'f syn::ItemConst) {
        self.add(&item.ident, &item.vis, &item.attrs, |this| visit::visit_item_const(this, item));
    }

    fn visit_impl_item_const(&mut self, item: &'f syn::ImplItemConst) {
        self.add(&item.ident, &item.vis, &item.attrs, |this| visit::visit_impl_item_const(this, item));
    }

    fn visit_signature(&mut self, signature: &'f syn::Signature) {
        let (name, before) = (signature.ident.unraw().to_string(), self.parameter_count);
        self.visit_generics(&signature.generics);
        signature.inputs.iter().for_each(|input| self.visit_fn_arg(input));
        if self.parameter_count > before {
            self.generic.insert(name.clone());
        }
        self.functions.insert(name);
    }

    fn visit_type_param(&mut self, parameter: &'f syn::TypeParam) {
        self.add_parameter(Some(&parameter.ident));
    }

    fn visit_const_param(&mut self, parameter: &'f syn::ConstParam) {
        self.add_parameter(Some(&parameter.ident));
    }

    fn visit_type_impl_trait(&mut self, _: &'f syn::TypeImplTrait) {
        self.add_parameter(None);
    }
}

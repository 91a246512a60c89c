//! Types.

use std::fmt;

use super::Parser;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type<'t> {
    Void,
    /// With its width in bits.
    Integer(u32),
    Float(Float),
    /// With its address space.
    Pointer(u32),
    Vector {
        length: u64,
        is_scalable: bool,
        element: Box<Type<'t>>,
    },
    Array {
        length: u64,
        element: Box<Type<'t>>,
    },
    Struct {
        fields: Vec<Type<'t>>,
        is_packed: bool,
    },
    /// As in `%struct.pair`. A [`Layout`](crate::syntax::Layout) knows its fields.
    Named(&'t str),
    Function {
        result: Box<Type<'t>>,
        parameters: Vec<Type<'t>>,
        is_variadic: bool,
    },
    Label,
    Metadata,
    /// A type that says nothing of its values, as written: `token`, `b8`, `x86_amx`, `target("spirv.Event")`.
    Opaque(&'t str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Float {
    Half,
    Brain,
    Single,
    Double,
    X86Extended,
    Quad,
    DoubleDouble,
}

impl Float {
    const ALL: [Float; 7] =
        [Float::Half, Float::Brain, Float::Single, Float::Double, Float::X86Extended, Float::Quad, Float::DoubleDouble];

    pub fn keyword(self) -> &'static str {
        match self {
            Float::Half => "half",
            Float::Brain => "bfloat",
            Float::Single => "float",
            Float::Double => "double",
            Float::X86Extended => "x86_fp80",
            Float::Quad => "fp128",
            Float::DoubleDouble => "ppc_fp128",
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Float::Half | Float::Brain => 16,
            Float::Single => 32,
            Float::Double => 64,
            Float::X86Extended => 80,
            Float::Quad | Float::DoubleDouble => 128,
        }
    }
}

impl<'t> Type<'t> {
    pub fn parse(text: &'t str) -> Option<Type<'t>> {
        Parser::read_all(text, 0, Parser::ty)
    }

    /// The type of a vector's elements; of anything else, the type itself.
    pub fn scalar(&self) -> &Type<'t> {
        match self {
            Type::Vector { element, .. } => element,
            _ => self,
        }
    }

    /// The type that one token spells.
    fn of_token(token: &'t str) -> Option<Type<'t>> {
        Some(match token {
            "ptr" => Type::Pointer(0),
            "void" => Type::Void,
            "label" => Type::Label,
            "metadata" => Type::Metadata,
            "token" | "x86_amx" | "x86_mmx" => Type::Opaque(token),
            _ if token.starts_with('%') => Type::Named(token),
            _ if is_byte_type(token) => Type::Opaque(token),
            _ => match token.strip_prefix('i') {
                Some(bits) => Type::Integer(bits.parse().ok().filter(|&bits| bits > 0)?),
                None => Type::Float(Float::ALL.into_iter().find(|float| float.keyword() == token)?),
            },
        })
    }
}

/// As in `b8`, which since LLVM 23 holds whatever memory does: numbers, pointers or poison.
pub(super) fn is_byte_type(token: &str) -> bool {
    token.strip_prefix('b').is_some_and(|bits| bits.parse::<u32>().is_ok())
}

pub(super) fn starts_type(token: &str) -> bool {
    matches!(token, "[" | "{" | "<" | "target") || Type::of_token(token).is_some()
}

impl<'t> Parser<'t> {
    /// Any type, that of a function too.
    pub(super) fn ty(&mut self) -> Option<Type<'t>> {
        let result = self.value_type()?;
        if self.peek() != "(" {
            return Some(result);
        }
        let (parameters, is_variadic) = self.parameter_list(Parser::ty)?;
        Some(Type::Function { result: Box::new(result), parameters, is_variadic })
    }

    /// Parameters in parentheses, and whether `...` ends them.
    pub(super) fn parameter_list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Option<T>) -> Option<(Vec<T>, bool)> {
        let all =
            self.list("(", ")", |parser| if parser.accept("...") { Some(None) } else { read(parser).map(Some) })?;
        let is_variadic = all.last().is_some_and(Option::is_none);
        let count = all.len() - usize::from(is_variadic);
        Some((all.into_iter().take(count).collect::<Option<_>>()?, is_variadic))
    }

    fn value_type(&mut self) -> Option<Type<'t>> {
        let first = self.at;
        match (self.peek(), self.peek_past(1)) {
            ("{", _) => Some(Type::Struct { fields: self.list("{", "}", Parser::ty)?, is_packed: false }),
            ("<", "{") => {
                self.next();
                let fields = self.list("{", "}", Parser::ty)?;
                self.expect(">")?;
                Some(Type::Struct { fields, is_packed: true })
            }
            ("<", _) => {
                self.next();
                let is_scalable = self.accept("vscale");
                if is_scalable {
                    self.expect("x")?;
                }
                let (length, element) = self.elements(">")?;
                Some(Type::Vector { length, is_scalable, element })
            }
            ("[", _) => {
                self.next();
                let (length, element) = self.elements("]")?;
                Some(Type::Array { length, element })
            }
            ("ptr", "addrspace") => {
                self.at += 2;
                Some(Type::Pointer(self.parenthesized()?.parse().ok()?))
            }
            ("target", _) => {
                self.next();
                self.parenthesized()?;
                Some(Type::Opaque(self.str(self.span_from(first))))
            }
            _ => Type::of_token(self.next()?.text),
        }
    }

    /// The `4 x i32` of an array or a vector, and its closing bracket.
    fn elements(&mut self, close: &str) -> Option<(u64, Box<Type<'t>>)> {
        let length = self.number()?;
        self.expect("x")?;
        let element = self.ty()?;
        self.expect(close)?;
        Some((length, Box::new(element)))
    }
}

/// As LLVM prints it.
impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let listed = |types: &[Type]| types.iter().map(Type::to_string).collect::<Vec<_>>();
        match self {
            Type::Void => f.write_str("void"),
            Type::Integer(bits) => write!(f, "i{bits}"),
            Type::Float(float) => f.write_str(float.keyword()),
            Type::Pointer(0) => f.write_str("ptr"),
            Type::Pointer(space) => write!(f, "ptr addrspace({space})"),
            Type::Vector { length, is_scalable: true, element } => write!(f, "<vscale x {length} x {element}>"),
            Type::Vector { length, element, .. } => write!(f, "<{length} x {element}>"),
            Type::Array { length, element } => write!(f, "[{length} x {element}]"),
            Type::Struct { fields, is_packed } => {
                let body =
                    if fields.is_empty() { "{}".to_owned() } else { format!("{{ {} }}", listed(fields).join(", ")) };
                if *is_packed { write!(f, "<{body}>") } else { f.write_str(&body) }
            }
            Type::Function { result, parameters, is_variadic } => {
                let mut parameters = listed(parameters);
                if *is_variadic {
                    parameters.push("...".to_owned());
                }
                write!(f, "{result} ({})", parameters.join(", "))
            }
            Type::Label => f.write_str("label"),
            Type::Metadata => f.write_str("metadata"),
            Type::Named(text) | Type::Opaque(text) => f.write_str(text),
        }
    }
}

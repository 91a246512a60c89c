//! The operations on scalars, each as a few lines that compute `%r` from `%a`, `%b` and `%c`.

use std::fmt::Write;

use super::scalars;
use crate::prove::interpreter::{Scalar, float, truncate};

pub struct Operation {
    /// The type of every operand.
    pub ty: String,
    pub result: String,
    pub lines: String,
    /// The same without flags, for LLVM's folder, which ignores them.
    pub unflagged: Option<String>,
}

impl Operation {
    fn new(ty: &str, result: &str, line: impl AsRef<str>) -> Operation {
        let lines = format!("%r = {}", line.as_ref());
        Operation { ty: ty.to_owned(), result: result.to_owned(), lines, unflagged: None }
    }

    /// `poison_if` computes `%broken` from the operands, and from the result `%plain` that there is without the flag.
    fn flagged(ty: &str, result: &str, line: &str, flag: &str, poison_if: &str) -> Operation {
        let (keyword, rest) = line.split_once(' ').unwrap();
        let unflagged =
            format!("%plain = {line}\n{poison_if}\n%r = select i1 %broken, {result} poison, {result} %plain");
        Operation { unflagged: Some(unflagged), ..Operation::new(ty, result, format!("{keyword} {flag} {rest}")) }
    }

    pub fn arity(&self) -> usize {
        ["%a", "%b", "%c"].iter().filter(|name| self.lines.contains(**name)).count()
    }

    /// A function of its operands.
    pub fn function(&self, name: &str) -> String {
        let parameters: Vec<String> =
            ["%a", "%b", "%c"][..self.arity()].iter().map(|it| format!("{} {it}", self.ty)).collect();
        let Operation { result, lines, .. } = self;
        format!("define {result} @{name}({}) {{\n{lines}\nret {result} %r\n}}\n", parameters.join(", "))
    }
}

pub fn on_integers(width: u32) -> Vec<Operation> {
    let ty = &format!("i{width}");
    let mut all = Vec::new();
    for name in "add sub mul udiv sdiv urem srem shl lshr ashr and or xor".split(' ') {
        all.push(Operation::new(ty, ty, format!("{name} {ty} %a, %b")));
    }
    for predicate in "eq ne ult ule ugt uge slt sle sgt sge".split(' ') {
        all.push(Operation::new(ty, "i1", format!("icmp {predicate} {ty} %a, %b")));
    }
    let mut intrinsic = |name: &str, result: &str, arguments: &str| {
        all.push(Operation::new(ty, result, format!("call {result} @llvm.{name}({})", arguments.replace('T', ty))));
    };
    for name in "umin umax smin smax uadd.sat sadd.sat usub.sat ssub.sat".split(' ') {
        intrinsic(name, ty, "T %a, T %b");
    }
    for name in "uadd sadd usub ssub umul smul".split(' ') {
        intrinsic(&format!("{name}.with.overflow"), &format!("{{ {ty}, i1 }}"), "T %a, T %b");
    }
    for name in ["abs", "ctlz", "cttz"] {
        intrinsic(name, ty, "T %a, i1 false");
        intrinsic(name, ty, "T %a, i1 true");
    }
    ["ctpop", "bitreverse"].iter().for_each(|name| intrinsic(name, ty, "T %a"));
    ["fshl", "fshr"].iter().for_each(|name| intrinsic(name, ty, "T %a, T %b, T %c"));
    ["scmp", "ucmp"].iter().for_each(|name| intrinsic(name, "i2", "T %a, T %b"));
    if width.is_multiple_of(16) {
        intrinsic("bswap", ty, "T %a");
    }
    all.extend(with_flags(width));
    all
}

fn with_flags(width: u32) -> Vec<Operation> {
    let ty = &format!("i{width}");
    let mut all = Vec::new();
    let mut binary = |name: &str, flag: &str, poison_if: &str| {
        all.push(Operation::flagged(ty, ty, &format!("{name} {ty} %a, %b"), flag, &poison_if.replace('T', ty)));
    };
    for (name, sign) in ["add", "sub", "mul"].into_iter().flat_map(|name| [(name, 'u'), (name, 's')]) {
        let mut overflows = format!("%both = call {{ T, i1 }} @llvm.{sign}{name}.with.overflow(T %a, T %b)\n");
        write!(overflows, "%broken = extractvalue {{ T, i1 }} %both, 1").unwrap();
        binary(name, &format!("n{sign}w"), &overflows);
    }
    let inverses = [("shl", "nuw", "lshr"), ("shl", "nsw", "ashr"), ("lshr", "exact", "shl"), ("ashr", "exact", "shl")];
    for (name, flag, inverse) in inverses.into_iter().chain([("udiv", "exact", "mul"), ("sdiv", "exact", "mul")]) {
        binary(name, flag, &format!("%undone = {inverse} T %plain, %b\n%broken = icmp ne T %undone, %a"));
    }
    binary("or", "disjoint", "%shared = and T %a, %b\n%broken = icmp ne T %shared, 0");
    let signs_differ = format!("%signs = xor {ty} %a, %b\n%broken = icmp slt {ty} %signs, 0");
    for predicate in ["eq", "ult", "sge"] {
        all.push(Operation::flagged(ty, "i1", &format!("icmp {predicate} {ty} %a, %b"), "samesign", &signs_differ));
    }
    if width < 128 {
        let wide = &format!("i{}", width + 1);
        let extension = |name: &str| format!("{name} {ty} %a to {wide}");
        all.extend(["zext", "sext"].map(|name| Operation::new(ty, wide, extension(name))));
        all.push(Operation::flagged(ty, wide, &extension("zext"), "nneg", &format!("%broken = icmp slt {ty} %a, 0")));
    }
    if width > 1 {
        let narrow = &format!("i{}", width - 1);
        let truncation = format!("trunc {ty} %a to {narrow}");
        all.push(Operation::new(ty, narrow, &truncation));
        for (flag, inverse) in [("nuw", "zext"), ("nsw", "sext")] {
            let loses = format!("%undone = {inverse} {narrow} %plain to {ty}\n%broken = icmp ne {ty} %undone, %a");
            all.push(Operation::flagged(ty, narrow, &truncation, flag, &loses));
        }
    }
    all
}

pub fn on_floats(ty: &str) -> Vec<Operation> {
    let mut all = vec![Operation::new(ty, ty, format!("fneg {ty} %a"))];
    for name in "fadd fsub fmul fdiv frem".split(' ') {
        all.push(Operation::new(ty, ty, format!("{name} {ty} %a, %b")));
    }
    for predicate in "oeq one olt ole ogt oge ord uno ueq une ult ule ugt uge".split(' ') {
        all.push(Operation::new(ty, "i1", format!("fcmp {predicate} {ty} %a, %b")));
    }
    for name in "fabs floor ceil trunc round roundeven rint nearbyint".split(' ') {
        all.push(Operation::new(ty, ty, format!("call {ty} @llvm.{name}({ty} %a)")));
    }
    for name in "copysign minnum maxnum minimum maximum".split(' ') {
        all.push(Operation::new(ty, ty, format!("call {ty} @llvm.{name}({ty} %a, {ty} %b)")));
    }
    all.push(Operation::new(ty, ty, format!("call {ty} @llvm.fma({ty} %a, {ty} %b, {ty} %c)")));
    for bit in 0..10 {
        all.push(Operation::new(ty, "i1", format!("call i1 @llvm.is.fpclass({ty} %a, i32 {})", 1 << bit)));
    }
    for (name, integer) in ["fptosi", "fptoui"].into_iter().flat_map(|name| [(name, "i1"), (name, "i8"), (name, "i64")])
    {
        all.push(Operation::new(ty, integer, format!("{name} {ty} %a to {integer}")));
        all.push(Operation::new(ty, integer, format!("call {integer} @llvm.{name}.sat({ty} %a)")));
    }
    let (cast, other) = if ty == "double" { ("fptrunc", "float") } else { ("fpext", "double") };
    all.push(Operation::new(ty, other, format!("{cast} {ty} %a to {other}")));
    all.extend(["sitofp", "uitofp"].map(|name| Operation::new("i64", ty, format!("{name} i64 %a to {ty}"))));
    all
}

/// `%v` is a vector of `%a` and `%b`.
pub fn on_vectors() -> Vec<Operation> {
    let vector = "%u = insertelement <2 x i2> poison, i2 %a, i8 0\n%v = insertelement <2 x i2> %u, i2 %b, i8 1";
    let mut all = vec![
        ("i2", "%r = extractelement <2 x i2> %v, i2 %c".to_owned()),
        ("<2 x i2>", "%r = insertelement <2 x i2> %v, i2 1, i2 %c".to_owned()),
        ("<3 x i2>", "%r = shufflevector <2 x i2> %v, <2 x i2> <i2 1, i2 2>, <3 x i32> <i32 1, i32 3, i32 poison>".to_owned()),
        ("i4", "%r = bitcast <2 x i2> %v to i4".to_owned()),
        ("<4 x i1>", "%r = bitcast <2 x i2> %v to <4 x i1>".to_owned()),

        ("<2 x i2>", "%odd = trunc <2 x i2> %v to <2 x i1>\n%r = select <2 x i1> %odd, <2 x i2> <i2 1, i2 2>, <2 x i2> zeroinitializer".to_owned()),
        ("i2", "%s = insertvalue { i1, [2 x i2] } zeroinitializer, i2 %a, 1, 1\n%r = extractvalue { i1, [2 x i2] } %s, 1, 1".to_owned()),
    ];
    for name in "add mul and or xor smin smax umin umax".split(' ') {
        all.push(("i2", format!("%r = call i2 @llvm.vector.reduce.{name}(<2 x i2> %v)")));
    }
    let operation = |(result, lines): (&str, String)| Operation {
        lines: format!("{vector}\n{lines}"),
        ..Operation::new("i2", result, "")
    };
    all.into_iter().map(operation).chain([Operation::new("i1", "i1", "select i1 %a, i1 %b, i1 %c")]).collect()
}

pub fn on_addresses() -> Vec<Operation> {
    let stepping = |flags: &str, ty: &str, indices: &str| {
        let lines = format!(
            "%p = inttoptr i64 %a to ptr\n%q = getelementptr {flags} {ty}, ptr %p, {indices}\n%n = ptrtoint ptr %q to i64\n%r = trunc i64 %n to i4"
        );
        Operation { lines, ..Operation::new("i64", "i4", "") }
    };
    let shapes = [("i8", "i64 %b"), ("i32", "i64 %b"), ("{ i8, [3 x i16] }", "i64 %b, i32 1, i64 %c")];
    ["", "nuw", "nusw"].iter().flat_map(|flags| shapes.map(|(ty, indices)| stepping(flags, ty, indices))).collect()
}

/// All values of a narrow integer, and otherwise those at the edges.
pub fn values_of(ty: &str, arity: usize) -> Vec<u128> {
    match scalars(ty)[0] {
        Scalar::Integer(width @ ..=3) => (0..1 << width).collect(),
        Scalar::Integer(width) => {
            let (top, irregular) = (1 << (width - 1), 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c834);
            let values = [u128::MAX, irregular, (width - 1).into(), 0, top, top - 1, 3];
            values[..if arity == 3 { 4 } else { 7 }].iter().map(|&value| truncate(value, width)).collect()
        }
        Scalar::Float(format) => {
            let values =
                [0.1, -2.5, f64::INFINITY, 0.0, -0.0, f64::NAN, 6e4, 1e-7, -0.7, 127.9, 128.0, -128.9, 255.5, 1e-310];
            values[..[14, 8, 4][arity - 1]].iter().map(|&value| float::nearest(format, value)).collect()
        }
        Scalar::Pointer { .. } => unreachable!(),
    }
}

/// Every list of `length` of the values.
pub fn tuples<T: Copy>(values: &[T], length: usize) -> Vec<Vec<T>> {
    (0..length).fold(vec![Vec::new()], |shorter, _| {
        shorter.iter().flat_map(|start| values.iter().map(move |&last| [&start[..], &[last]].concat())).collect()
    })
}

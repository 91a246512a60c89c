//! The prover against the interpreter. An operation must be `equivalent` to the table of results that the interpreter
//! computes for it, and not to that table with one entry changed.

use std::collections::BTreeMap;
use std::fmt::Write;

use fastrand::Rng;

use super::operations::{Operation, on_addresses, on_floats, on_integers, on_vectors, values_of};
use super::{Loaded, scalars};
use crate::diff::Verdict;
use crate::ir::Module;
use crate::pair::Pair;
use crate::prove::interpreter::{Lane, Stop};
use crate::prove::{Program, Prover};

/// What a function returns for each value of its argument. `None` where it is undefined.
type Table = Vec<Option<Vec<Lane>>>;

/// So that one bit of every entry fits in an `i64`.
const MOST_INPUT_BITS: usize = 6;

/// An operation as a function of one number, in which each group of bits gives an operand. If there is room, the two
/// bits above those say which operand is poison.
struct Packed<'o> {
    operation: &'o Operation,
    values: Vec<u128>,
}

impl Packed<'_> {
    fn new(operation: &Operation) -> Packed<'_> {
        let mut values = values_of(&operation.ty, operation.arity());
        values.resize(values.len().next_power_of_two(), 1);
        Packed { operation, values }
    }

    fn operand_bits(&self) -> usize {
        self.values.len().ilog2() as usize
    }

    fn input_bits(&self) -> usize {
        let bits = self.operation.arity() * self.operand_bits();
        if bits + 2 <= MOST_INPUT_BITS { bits + 2 } else { bits }
    }

    fn function(&self, name: &str) -> String {
        let Operation { ty, result, lines, .. } = self.operation;
        let (arity, index) = (self.operation.arity(), format!("i{}", self.operand_bits()));
        let width = scalars(ty)[0].width();
        let mut text = self.header(name) + &format!("%which = lshr i64 %input, {}\n", arity * self.operand_bits());
        for (position, operand) in ["%a", "%b", "%c"].iter().enumerate().take(arity) {
            writeln!(text, "{operand}.high = lshr i64 %input, {}", position * self.operand_bits()).unwrap();
            writeln!(text, "{operand}.index = trunc i64 {operand}.high to {index}").unwrap();
            if *ty == index {
                writeln!(text, "{operand}.bits = bitcast {index} {operand}.index to {ty}").unwrap();
            } else {
                let values: Vec<String> = self.values.iter().map(|value| format!("i{width} {value}")).collect();
                let values = format!("<{} x i{width}> <{}>", values.len(), values.join(", "));
                writeln!(text, "{operand}.bits = extractelement {values}, {index} {operand}.index").unwrap();
            }
            writeln!(text, "{operand}.value = bitcast i{width} {operand}.bits to {ty}").unwrap();
            writeln!(text, "{operand}.spoilt = icmp eq i64 %which, {}", position + 1).unwrap();
            writeln!(text, "{operand} = select i1 {operand}.spoilt, {ty} poison, {ty} {operand}.value").unwrap();
        }
        text + &format!("{lines}\nret {result} %r\n}}\n")
    }

    fn header(&self, name: &str) -> String {
        let (result, input) = (&self.operation.result, format!("i{}", self.input_bits()));
        format!("define {result} @{name}({input} noundef %packed) {{\n%input = zext {input} %packed to i64\n")
    }

    /// `None` if the interpreter leaves a result open.
    fn table(&self) -> Option<Table> {
        let module = Module::parse(self.function("f")).unwrap();
        let loaded = Loaded::new(&module);
        let entry = |input: u128| match loaded.evaluate("f", &[Lane::Bits(input)]) {
            Err(Stop::Undefined(_)) => Some(None),
            Ok(lanes) if !lanes.iter().any(|lane| matches!(lane, Lane::Open(_) | Lane::Unknown(_))) => {
                Some(Some(lanes))
            }
            // LLVM takes the division of poison by -1 to be undefined. The interpreter does not rely on it.
            Err(_) if self.operation.lines.contains("= sdiv") || self.operation.lines.contains("= srem") => Some(None),
            _ => None,
        };
        (0..1 << self.input_bits()).map(entry).collect()
    }

    /// A function that looks its result up, bit by bit.
    fn lookup(&self, name: &str, table: &Table) -> String {
        let (result, mut text, mut count) = (&self.operation.result, self.header(name), 0);
        let mut emit = |instruction: String| {
            count += 1;
            writeln!(text, "%v{count} = {instruction}").unwrap();
            format!("%v{count}")
        };
        let column = |emit: &mut dyn FnMut(String) -> String, holds: &dyn Fn(&[Lane]) -> bool| {
            let bits = table.iter().rev().fold(0, |bits, row| bits << 1 | u64::from(row.as_deref().is_some_and(holds)));
            let shifted = emit(format!("lshr i64 {bits}, %input"));
            emit(format!("trunc i64 {shifted} to i1"))
        };
        let mut whole = "poison".to_owned();
        for (lane, scalar) in scalars(result).into_iter().enumerate() {
            let (width, ty, mut value) = (scalar.width(), scalar.ty(), "0".to_owned());
            for bit in 0..width {
                let is_set = column(&mut emit, &|row| matches!(row[lane], Lane::Bits(bits) if bits >> bit & 1 == 1));
                let wide = emit(format!("{} i1 {is_set} to i{width}", if width == 1 { "bitcast" } else { "zext" }));
                let placed = emit(format!("shl i{width} {wide}, {bit}"));
                value = emit(format!("or i{width} {value}, {placed}"));
            }
            let is_poison = column(&mut emit, &|row| matches!(row[lane], Lane::Poison(_)));
            value = emit(format!("select i1 {is_poison}, i{width} poison, i{width} {value}"));
            whole = emit(match result.as_bytes()[0] {
                b'{' => format!("insertvalue {result} {whole}, {ty} {value}, {lane}"),
                b'<' => format!("insertelement {result} {whole}, {ty} {value}, i8 {lane}"),
                _ => format!("bitcast i{width} {value} to {ty}"),
            });
        }
        let is_defined = column(&mut emit, &|_| true);
        text + &format!("call void @llvm.assume(i1 {is_defined})\nret {result} {whole}\n}}\n")
    }
}

/// Changes one entry, of a kind chosen first, so that the few that are poison or undefined get their turn.
fn spoil(table: &Table, rng: &mut Rng) -> Table {
    let mut by_kind = BTreeMap::<_, Vec<usize>>::new();
    for (input, row) in table.iter().enumerate() {
        let is_poison = row.as_ref().map(|lanes| matches!(lanes[0], Lane::Poison(_)));
        by_kind.entry((is_poison, is_poison == Some(true) && input < table.len() / 4)).or_default().push(input);
    }
    let inputs = rng.choice(by_kind.values()).unwrap();
    let (mut table, input) = (table.clone(), *rng.choice(inputs).unwrap());
    let lanes = table.iter().flatten().next().unwrap().len();
    match &mut table[input] {
        Some(row) => match (row[0], rng.u8(..3)) {
            (Lane::Bits(bits), 0) => row[0] = Lane::Bits(bits ^ 1),
            (Lane::Bits(_), 1) => row[0] = Lane::Poison(None),
            (_, 2) => table[input] = None,
            _ => row[0] = Lane::Bits(0),
        },
        undefined => *undefined = Some(vec![Lane::Poison(None); lanes]),
    }
    table
}

/// Returns the operations that were not shown to equal their tables.
fn check(operations: &[Operation]) -> Vec<String> {
    let (mut texts, mut names, mut rng) = (Pair::<String>::default(), Vec::new(), Rng::with_seed(0));
    for (number, operation) in operations.iter().enumerate() {
        let packed = Packed::new(operation);
        let table = packed.table().unwrap_or_else(|| panic!("`{}` has no table", operation.lines));
        for (kind, table) in [("spoilt", spoil(&table, &mut rng)), ("right", table)] {
            let name = format!("{kind}{number}");
            texts.left += &packed.function(&name);
            texts.right += &packed.lookup(&name, &table);
            names.push((name, operation));
        }
    }
    let modules = texts.map(|text| Module::parse(text).unwrap());
    let loaded = modules.as_ref().map(Loaded::new);
    let subjects = |name: &str| loaded.as_ref().map(|it| it.subject(name).unwrap());
    let changes: Vec<_> = names.iter().map(|(name, _)| subjects(name).map(|subject| subject.function)).collect();
    let program = Program::new(subjects(&names[0].0), true);

    let mut prover = Prover::new(Prover::DEFAULT_SOLVER).unwrap();
    prover.effort = 2;
    let mut unproved = Vec::new();
    for ((name, operation), proof) in names.iter().zip(prover.prove_all(&program, &changes)) {
        if name.starts_with("spoilt") {
            assert_ne!(proof.verdict, Verdict::Equivalent, "`{}` equals a wrong table", operation.lines);
        } else if proof.verdict != Verdict::Equivalent {
            unproved.push(format!("`{}`: {:?}", operation.lines, proof.reason));
        }
    }
    unproved
}

#[test]
fn operations_on_narrow_integers_equal_their_tables() {
    let mut operations = on_integers(3);
    operations.retain(|operation| operation.arity() < 3);
    operations.extend(on_integers(2));
    assert_eq!(check(&operations), [""; 0]);
}

#[test]
fn operations_on_vectors_and_addresses_equal_their_tables() {
    assert_eq!(check(&on_vectors()), [""; 0]);
    assert_eq!(check(&on_addresses()), [""; 0]);
}

#[test]
fn signs_classes_and_comparisons_of_floats_equal_their_tables() {
    let mut operations = on_floats("half");
    operations.retain(|it| ["fneg", "fabs", "copysign", "fcmp", "fpclass"].iter().any(|name| it.lines.contains(name)));
    assert_eq!(check(&operations), [""; 0]);
}

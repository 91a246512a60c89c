//! Random functions with loops, memory and calls, as a front end writes them before any pass has run.
//!
//! Each is defined for every input of the harness, so what `lli` shows it to do is all that it may do.

use std::fmt::Write;

use fastrand::Rng;

/// What the functions use. The harness defines what is only declared. All calls of `@blend` pass the same `%shift`.
pub const DECLARATIONS: &str = "
@counter = external global i32
declare i32 @report(i32)
declare void @touch(ptr)
declare i32 @peek(ptr) memory(argmem: read) nounwind willreturn
declare i32 @scramble(i32) memory(none) nounwind willreturn
define internal i32 @blend(ptr %to, i32 %value, i32 %shift) {
  %old = load i32, ptr %to, align 1
  %shifted = shl i32 %value, %shift
  %new = xor i32 %old, %shifted
  store i32 %new, ptr %to, align 1
  ret i32 %old
}
";

const VARIABLES: [&str; 3] = ["%x", "%y", "%z"];

/// The arguments, which may overlap; an array that callees get to see; and one that they do not.
const ARRAYS: [&str; 6] = ["%p", "%q", "%p", "%q", "%shown", "%kept"];

const CONSTANTS: [i32; 12] = [0, 1, 2, 3, 4, 7, 8, 31, 255, -1, i32::MIN, i32::MAX];

struct Generator {
    rng: Rng,
    text: String,
    values: usize,
    /// How many details have been chosen, and which of them to get wrong.
    details: usize,
    mistake: Option<usize>,
    /// The counters of the loops around the current statement.
    counters: Vec<String>,
}

/// The function `@f{seed}`.
pub fn function(seed: u64) -> String {
    generate(seed, None).text
}

/// The same function with one detail changed: an operator, a constant, an address, or a statement left out or moved.
pub fn mutant(seed: u64) -> String {
    generate(seed, Some(Rng::with_seed(!seed).usize(..generate(seed, None).details))).text
}

fn generate(seed: u64, mistake: Option<usize>) -> Generator {
    let text = format!("define i32 @f{seed}(i32 noundef %a, i32 noundef %b, ptr noundef %p, ptr noundef %q) {{\n");
    let mut generator =
        Generator { rng: Rng::with_seed(seed), text, values: 0, details: 0, mistake, counters: Vec::new() };
    for (variable, value) in VARIABLES.iter().zip(["%a", "%b", "1"]) {
        generator.line(format!("{variable} = alloca i32\nstore i32 {value}, ptr {variable}"));
    }
    generator.line("%i0 = alloca i32\n%i1 = alloca i32");
    for array in ["%shown", "%kept"] {
        generator
            .line(format!("{array} = alloca [16 x i8]\ncall void @llvm.memset(ptr {array}, i8 5, i64 16, i1 false)"));
    }
    generator.statements(2);
    generator.statements(1);
    let (result, variable) = (generator.expression(1), generator.variable());
    let variable = generator.value(format!("load i32, ptr {variable}"));
    let result = generator.value(format!("xor i32 {result}, {variable}"));
    generator.line(format!("ret i32 {result}\n}}"));
    generator
}

impl Generator {
    /// A choice that leaves the shape of the function as it is.
    fn detail<T: Copy>(&mut self, choices: &[T]) -> T {
        let (chosen, other) = (self.rng.usize(..choices.len()), self.rng.usize(1..choices.len()));
        choices[if self.errs() { (chosen + other) % choices.len() } else { chosen }]
    }

    fn errs(&mut self) -> bool {
        self.details += 1;
        self.mistake == Some(self.details - 1)
    }

    fn line(&mut self, line: impl AsRef<str>) {
        writeln!(self.text, "{}", line.as_ref()).unwrap();
    }

    fn name(&mut self) -> String {
        self.values += 1;
        format!("v{}", self.values)
    }

    fn value(&mut self, instruction: String) -> String {
        let name = self.name();
        self.line(format!("%{name} = {instruction}"));
        format!("%{name}")
    }

    fn variable(&mut self) -> &'static str {
        self.detail(&VARIABLES)
    }

    /// Of at least 8 bytes.
    fn address(&mut self) -> String {
        let array = self.detail(&ARRAYS);
        let offset = if self.rng.u8(..4) == 0 {
            let index = self.expression(0);
            self.value(format!("and i32 {index}, 7"))
        } else {
            self.detail(&[0, 0, 1, 4, 4, 8]).to_string()
        };
        self.value(format!("getelementptr inbounds i8, ptr {array}, i32 {offset}"))
    }

    fn condition(&mut self) -> String {
        let (a, b) = (self.expression(1), self.expression(0));
        let predicate = self.detail(&["eq", "ne", "ult", "ule", "slt", "sle", "sgt", "ugt"]);
        self.value(format!("icmp {predicate} i32 {a}, {b}"))
    }

    fn expression(&mut self, depth: u32) -> String {
        let instruction = match self.rng.u8(..if depth == 0 { 6 } else { 18 }) {
            0 => return self.detail(&CONSTANTS).to_string(),
            1 if !self.counters.is_empty() => format!("load i32, ptr {}", self.rng.choice(&self.counters).unwrap()),
            1..5 => format!("load i32, ptr {}", self.variable()),
            5 => "load i32, ptr @counter".to_owned(),
            6..9 => format!("load i32, ptr {}, align 1", self.address()),
            9 => {
                let (address, ty) = (self.address(), self.detail(&["i8", "i16"]));
                let narrow = self.value(format!("load {ty}, ptr {address}, align 1"));
                format!("{} {ty} {narrow} to i32", self.detail(&["zext", "sext"]))
            }
            10 => format!("select i1 {}, i32 {}, i32 {}", self.condition(), self.expression(0), self.expression(0)),
            11 => {
                let (value, amount) = (self.expression(depth - 1), self.expression(0));
                let amount = self.value(format!("and i32 {amount}, 31"));
                format!("{} i32 {value}, {amount}", self.detail(&["shl", "lshr", "ashr"]))
            }
            12 => {
                let value = self.expression(depth - 1);
                format!("{} i32 {value}, {}", self.detail(&["udiv", "sdiv", "urem", "srem"]), self.detail(&[2, 4, 8]))
            }
            13 if self.rng.bool() => format!("call i32 @scramble(i32 {})", self.expression(depth - 1)),
            13 => format!("call i32 @peek(ptr {})", self.address()),
            _ => {
                let (a, b) = (self.expression(depth - 1), self.expression(0));
                format!("{} i32 {a}, {b}", self.detail(&["add", "add", "sub", "and", "or", "xor"]))
            }
        };
        self.value(instruction)
    }

    fn statements(&mut self, depth: u32) {
        let mut statements = Vec::new();
        for _ in 0..self.rng.u8(1..=3) {
            let start = self.text.len();
            self.statement(depth);
            statements.push(self.text.split_off(start));
            if self.errs() {
                statements.pop();
            }
            if self.errs() {
                statements.reverse();
            }
        }
        self.text.extend(statements);
    }

    fn statement(&mut self, depth: u32) {
        let line = match self.rng.u8(..if depth == 0 { 15 } else { 22 }) {
            0 => {
                let (address, value) = (self.address(), self.expression(0));
                let old = self.value(format!("call i32 @blend(ptr {address}, i32 {value}, i32 3)"));
                format!("store i32 {old}, ptr {}", self.variable())
            }
            1..3 => format!("store i32 {}, ptr {}", self.expression(2), self.variable()),
            3..6 => format!("store i32 {}, ptr {}, align 1", self.expression(1), self.address()),
            6 => {
                let (value, ty) = (self.expression(1), self.detail(&["i8", "i16"]));
                let narrow = self.value(format!("trunc i32 {value} to {ty}"));
                format!("store {ty} {narrow}, ptr {}, align 1", self.address())
            }
            7 => format!("store i32 {}, ptr @counter", self.expression(1)),
            8 | 9 => {
                let argument = self.expression(1);
                format!(
                    "store i32 {}, ptr {}",
                    self.value(format!("call i32 @report(i32 {argument})")),
                    self.variable()
                )
            }
            10 => format!("call void @touch(ptr {})", self.detail(&["%p", "%q", "%shown"])),
            11 => {
                let (to, from, length) = (self.address(), self.address(), self.detail(&[1, 3, 4, 6]));
                format!("call void @llvm.memmove(ptr {to}, ptr {from}, i64 {length}, i1 false)")
            }
            // A store that must not be forwarded if what follows can reach it.
            12..15 => {
                let (value, address) = (self.expression(0), self.address());
                self.line(format!("store i32 {value}, ptr {address}, align 1"));
                self.statement(0);
                let again = self.value(format!("load i32, ptr {address}, align 1"));
                format!("store i32 {again}, ptr @counter")
            }
            15..18 => return self.branch(depth - 1),
            _ => return self.repeat(depth - 1),
        };
        self.line(line);
    }

    fn branch(&mut self, depth: u32) {
        let (condition, name) = (self.condition(), self.name());
        self.line(format!("br i1 {condition}, label %{name}.yes, label %{name}.no\n{name}.yes:"));
        self.statements(depth);
        self.line(format!("br label %{name}.end\n{name}.no:"));
        if self.rng.bool() {
            self.statements(depth);
        }
        self.line(format!("br label %{name}.end\n{name}.end:"));
    }

    /// The body of a loop that can be vectorized: it maps one array to another, or reduces it.
    fn sweep(&mut self, arrays: [String; 2], index: &str) {
        let [to, from] = arrays.map(|array| self.value(format!("getelementptr inbounds i8, ptr {array}, i32 {index}")));
        let (byte, operator) = (self.value(format!("load i8, ptr {from}")), self.detail(&["add", "xor", "or"]));
        if self.rng.bool() {
            let mapped = self.value(format!("{operator} i8 {byte}, 3"));
            self.line(format!("store i8 {mapped}, ptr {to}"));
        } else {
            let (wide, variable) = (self.value(format!("zext i8 {byte} to i32")), self.variable());
            let so_far = self.value(format!("load i32, ptr {variable}"));
            let total = self.value(format!("{operator} i32 {so_far}, {wide}"));
            self.line(format!("store i32 {total}, ptr {variable}"));
        }
    }

    fn repeat(&mut self, depth: u32) {
        let (limit, mask) = (self.expression(0), self.detail(&[3, 7]));
        let limit = self.value(format!("and i32 {limit}, {mask}"));
        let swept = (self.rng.u8(..3) == 0).then(|| [self.address(), self.address()]);
        let (counter, name) = (format!("%i{}", self.counters.len()), self.name());
        let (first, predicate, step) = (self.detail(&[0, 1]), self.detail(&["slt", "sle"]), self.detail(&[1, 1, 2]));
        self.line(format!("store i32 {first}, ptr {counter}\nbr label %{name}.test\n{name}.test:"));
        let index = self.value(format!("load i32, ptr {counter}"));
        let goes_on = self.value(format!("icmp {predicate} i32 {index}, {limit}"));
        self.line(format!("br i1 {goes_on}, label %{name}.body, label %{name}.end\n{name}.body:"));
        self.counters.push(counter.clone());
        match swept {
            Some(arrays) => self.sweep(arrays, &index),
            None => self.statements(depth),
        }
        self.counters.pop();
        let next = self.value(format!("add nsw i32 {index}, {step}"));
        self.line(format!("store i32 {next}, ptr {counter}\nbr label %{name}.test\n{name}.end:"));
    }
}

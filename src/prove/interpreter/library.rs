//! The functions that LLVM knows by name. It folds, merges and exchanges their calls, so none may be treated as a
//! callee that could do anything. A few are modelled, and a call of any other is inconclusive.

use smallvec::smallvec;

use super::aliasing::Labels;
use super::contract::Contract;
use super::machine::Machine;
use super::memory::Kind;
use super::run::Flow;
use super::run::Stop::Inconclusive;
use super::value::{Lane, Object, Pointer, Scalar, Value, scalars};
use super::words::Words;

/// The C library, less the variants that only add one of [`SUFFIXES`].
static NAMES: Words = Words::new(
    "_Exit _IO_getc _IO_putc _ZSt9terminatev abort abs access acos acosh aligned_alloc asin asinh atan atan2 atanh \
    atexit atof atoi atol bcmp bcopy bzero cabs calloc cbrt ceil chmod chown clearerr closedir copysign cos cosh \
    ctermid erf execl execle execlp execv execvP execve execvp execvpe exit exp exp10 exp2 expm1 fabs fclose fdim \
    fdopen feof ferror fflush ffs fgetc fgetpos fgets fileno fiprintf flockfile floor fls fmax fmaximum_num fmin \
    fminimum_num fmod fopen fork fprintf fputc fputs fread free frexp fscanf fseek fseeko fsetpos fstat fstatvfs \
    ftell ftello ftrylockfile funlockfile fwrite getc getchar getenv getitimer getlogin_r getpwnam gets \
    gettimeofday htonl htons hypot ilogb iprintf isascii isdigit labs lchown ldexp llabs log log10 log1p log2 logb \
    lstat malloc memalign memccpy memchr memcmp memcpy memmove mempcpy memrchr memset memset_pattern16 \
    memset_pattern4 memset_pattern8 mkdir mktime modf nan nearbyint nextafter nexttoward ntohl ntohs open opendir \
    pclose perror popen posix_memalign pow pread printf putc putchar puts pvalloc pwrite qsort read readlink \
    realloc reallocarray realpath remainder remove remquo rename rewind rint rmdir round roundeven scalbln scalbn \
    scanf setbuf setitimer setvbuf sin sincos sinh siprintf snprintf sprintf sqrt sscanf stat statvfs stpcpy \
    stpncpy strcasecmp strcat strchr strcmp strcoll strcpy strcspn strdup strlcat strlcpy strlen strncasecmp \
    strncat strncmp strncpy strndup strnlen strpbrk strrchr strspn strstr strtod strtof strtok strtok_r strtol \
    strtold strtoul strxfrm system tan tanh tgamma times tmpfile toascii trunc uname ungetc unlink unsetenv utime \
    utimes valloc vec_calloc vec_free vec_malloc vec_realloc vfprintf vfscanf vprintf vscanf vsnprintf vsprintf \
    vsscanf wcslen write",
);

const SUFFIXES: [&str; 4] = ["f", "l", "64", "_unlocked"];

/// The compilers' runtimes, C++'s `new` and `delete` in both manglings, OpenMP and Objective-C.
const PREFIXES: [&str; 8] = ["__", "_Zn", "_Zd", "??2", "??3", "??_", "omp_", "objc_"];

/// The alignment that `malloc` gives on every platform.
const HEAP_ALIGNMENT: u64 = 8;

/// `symbol` has its sigil.
pub fn is_known_to_llvm(symbol: &str) -> bool {
    let name = symbol.trim_start_matches(['@', '"']).trim_start_matches("\\01").trim_end_matches('"');
    NAMES.contains(name)
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || SUFFIXES.iter().filter_map(|suffix| name.strip_suffix(suffix)).any(is_known_to_llvm)
}

impl<'m> Machine<'_, '_, 'm> {
    pub fn call_library(&mut self, name: &str, mut contract: Contract<'m>, arguments: Vec<Value>) -> Flow<Value> {
        if !matches!(name, "malloc" | "calloc" | "free" | "strlen" | "memcmp" | "bcmp") {
            return Err(Inconclusive);
        }
        // These only repeat what the name says.
        contract.function.retain(|attribute| !matches!(attribute.name, "allockind" | "allocsize"));
        contract.parameters.iter_mut().for_each(|it| it.attributes.retain(|attribute| attribute.name != "allocptr"));
        let results = scalars(contract.layout, &contract.result.ty).ok_or(Inconclusive)?;
        let lanes: Vec<Lane> = self.promise(&contract, None, arguments)?.into_iter().flatten().collect();
        let result = match (name, &lanes[..], &results[..]) {
            ("malloc", &[Lane::Bits(size)], [Scalar::Pointer]) => smallvec![self.malloc(size, Kind::Heap)?],
            ("calloc", &[Lane::Bits(count), Lane::Bits(size)], [Scalar::Pointer]) => {
                smallvec![self.malloc(count.saturating_mul(size), Kind::ZeroedHeap)?]
            }
            ("free", &[Lane::Pointer(pointer)], []) => {
                self.free(pointer)?;
                Value::new()
            }
            ("strlen", &[Lane::Pointer(string)], [Scalar::Integer(32..)]) => {
                let mut length = 0;
                while self.character(string.plus(length))? != 0 {
                    length += 1;
                }
                smallvec![Lane::Bits(length.into())]
            }
            ("memcmp" | "bcmp", &[Lane::Pointer(a), Lane::Pointer(b), Lane::Bits(length)], [Scalar::Integer(_)]) => {
                let mut is_equal = true;
                for offset in 0..u64::try_from(length).or(Err(Inconclusive))? {
                    is_equal &= self.character(a.plus(offset))? == self.character(b.plus(offset))?;
                }
                smallvec![if is_equal { Lane::Bits(0) } else { Lane::Unknown }]
            }
            _ => return Err(Inconclusive),
        };
        self.finish_call(&contract, Ok(result))
    }

    /// It never fails: LLVM may assume that, but not the opposite.
    fn malloc(&mut self, size: u128, kind: Kind) -> Flow<Lane> {
        self.doubt_if(size == 0 || self.promises.iter().any(|call| !call.inaccessible.writes))?;
        self.memory.allocate(size, HEAP_ALIGNMENT, kind).map(Lane::Pointer)
    }

    fn free(&mut self, pointer: Pointer) -> Flow<()> {
        self.doubt_if(self.promises.iter().any(|call| call.is_nofree) || !self.may_write(pointer))?;
        match (pointer.object, pointer.offset) {
            (None, 0) => Ok(()),
            (Some(object @ Object::Local(index)), 0)
                if self.memory.is_alive(object)
                    && matches!(self.memory.locals[index as usize].kind, Kind::Heap | Kind::ZeroedHeap) =>
            {
                self.memory.set_alive(index, false);
                Ok(())
            }
            _ => Err(Inconclusive),
        }
    }

    /// How far these functions read before they stop is not laid down, so a bad pointer is no sure fault.
    fn character(&mut self, pointer: Pointer) -> Flow<u128> {
        self.spend(1)?;
        let mut bytes = self.read(pointer, 1, &Labels::default()).or(Err(Inconclusive))?;
        self.world.resolve(&mut bytes, Scalar::Integer(8));
        match self.world.program.decode(&bytes, Scalar::Integer(8)) {
            Lane::Bits(character) => Ok(character),
            _ => Err(Inconclusive),
        }
    }
}

// Compiled by the tests, to get IR with what clang really writes: loops, alias scopes, !tbaa, exceptions, strings.
extern "C" int printf(const char *, ...);

struct Point { int x; long y; };
struct Other { int x; long y; };
struct Path { Point points[8]; Other ends[2]; int count; };
struct Shape { virtual ~Shape(); virtual long area() const = 0; };
void fill(Path *, Other *);

static int calls;
static const short weights[] = {3, 1, 4, 1, 5, 9, 2, 6};

static inline void add(long *__restrict sum, const Point *__restrict point) { *sum += point->x * point->y; }

template <class T> __attribute__((noinline)) T largest(const T *values, int count) {
  T best = values[0];
  for (int i = 1; i < count; i++) if (values[i] > best) best = values[i];
  return best;
}

__attribute__((noinline)) static int complain(const char *what) { return printf("%d: %s\n", ++calls, what); }

void weigh(long *sum, const Path *path) {
  for (int i = 0; i < path->count; i++) {
    add(sum, &path->points[i]);
    if (__builtin_expect(*sum > weights[i & 7], 0)) complain("heavy");
  }
}

long ends(int which) {
  Path path;
  Other other;
  fill(&path, &other);
  return path.ends[which].y + path.points[which].x + other.x;
}

long measure(Shape *shape, const long *extra, const int *more, int count) {
  try {
    return shape->area() + largest(extra, count) + largest(more, count);
  } catch (int code) {
    return complain("thrown") + code;
  }
}

int describe(int kind, double size) {
  switch (kind) {
  case 1: return complain("light");
  case 4: return complain("heavy") * 3;
  case 7: return printf("%f\n", __builtin_sqrt(size));
  default: return kind;
  }
}

// Bitcode that takes the address of a block is always loaded whole.
#ifdef JUMPS
int interpret(const unsigned char *code, int value) {
  static void *const steps[] = {&&stop, &&twice, &&tell};
  goto *steps[*code++];
twice:
  value *= 2;
  goto *steps[*code++];
tell:
  value += complain("told");
  goto *steps[*code++];
stop:
  return value;
}
#endif

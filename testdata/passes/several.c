// Several functions, for the options that choose among them.
void empty(void) {}
void also_empty(void) {}
static int square(int x) { return x * x; }
void copy(char *to, const char *from) { __builtin_memcpy_inline(to, from, 24); }
int total(const int *all, int count) {
  int sum = 0;
  for (int i = 0; i < count; i++) sum += square(all[i]);
  return sum;
}

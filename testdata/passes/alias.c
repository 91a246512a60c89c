__attribute__((noinline)) int f(int *i, float *x) { *i = 1; *x = 0; return *i; }

// Exits with 0 only while the store of a float may change an int.
int main(void) {
  int a;
  return f(&a, (float *)&a);
}

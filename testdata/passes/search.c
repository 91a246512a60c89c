// LLVM 22 vectorizes this loop, which has an early exit, and LLVM 19 does not.
unsigned char table[1024];

int search(unsigned char wanted) {
  for (int i = 0; i < 1024; i++)
    if (table[i] == wanted)
      return i;
  return -1;
}

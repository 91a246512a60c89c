// Has a loop, a jump table, a constant pool, stack objects, a string, a call, and enough live values to spill.
int visit(int *buffer, const char *label, float scale);

static int table[16];

int dispatch(const int *values, int count) {
  int buffer[8], total = 0;
  for (int i = 0; i < count; i++)
    total += values[i] * 3;
  buffer[count & 7] = total;
  switch (count) {
  case 0: return visit(buffer, "empty", 1.37f);
  case 1: return total + table[total & 15];
  case 2: return visit(buffer, "pair", 2.11f) ^ 77;
  case 3: table[1] = total; return 19;
  case 4: return total << 5;
  case 5: return values[9] - 41;
  }
  return total;
}

int spill(volatile int *p) {
  int a = p[0], b = p[1], c = p[2], d = p[3], e = p[4], f = p[5], g = p[6], h = p[7];
  while (visit(0, 0, 0)) {
    a += b * 11, b ^= c, c -= d, d += e >> 3;
    e |= f, f += g, g ^= h + 25, h += a;
  }
  return a + b + c + d + e + f + g + h;
}

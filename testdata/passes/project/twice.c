const char *where = __FILE__ " " __TIME__;

int twice(int x) { return x + x; }

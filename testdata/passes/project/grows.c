// Returns 0 only while the overflow wraps.
int grows(int x) { return x + 1 > x; }

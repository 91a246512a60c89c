int grows(int x);
int twice(int x);

int main(void) {
  volatile int most = 2147483647;
  return twice(grows(most));
}

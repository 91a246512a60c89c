// Uses the C library as far as the interpreter models it.
#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int started;
__attribute__((constructor)) static void start(void) { started = 7; }

static void say(const char *format, ...) {
  va_list list;
  va_start(list, format);
  vprintf(format, list);
  va_end(list);
}

static double total(int count, ...) {
  va_list list;
  va_start(list, count);
  double sum = 0;
  while (count--) {
    sum += va_arg(list, int);
    sum += va_arg(list, double);
  }
  va_end(list);
  return sum;
}

static int sign(int number) { return (number > 0) - (number < 0); }

static void formats(void) {
  volatile int numbers[] = {0, -42, 255};
  for (int i = 0; i < 3; i++) {
    int n = numbers[i];
    printf("[%d|%5d|%-5d|%05d|%+d|% d|%.3d|%.0d|%8.3d]\n", n, n, n, n, n, n, n, n, n);
    printf("[%u|%x|%#X|%#o|%hhd|%hu|%lld|%zu|%*d|%c%%]\n", n, n, n, n, n, n, n * 100000000000LL, (size_t)n, -6, n, 'a' + i);
  }
  volatile double floats[] = {0.0, -0.5, 2.5, 1234567.891, 1e-5, 100000, INFINITY};
  for (int i = 0; i < 7; i++) {
    double x = floats[i];
    printf("[%f|%.0f|%#.0f|%010.2f|%e|%.2E|%g|%.10g|%#g|%+8G]\n", x, x, x, x, x, x, x, x, x, x);
  }
  char buffer[8];
  int length = snprintf(buffer, sizeof buffer, "%s and %.2s", "this", "that");
  say("%d %-9s| %.1f %ld\n", length, buffer, total(2, 1, 0.5, 2, 0.25), 1L << 40);
  fputs("put", stdout), putchar('c'), fwrite("written", 1, 5, stdout), puts("");
  fprintf(stderr, "error %d\n", started);
}

static void strings(const char *word) {
  char *text = calloc(8, 2), *end;
  strcat(strcpy(text, word), "/x/y");
  text = realloc(text, 64);
  strncat(text, "zzzz", 2);
  memmove(text + 1, text, strlen(text) + 1);
  printf("%s %s %s %s\n", text, strchr(text, '/'), strrchr(text, '/'), strstr(text, "x/"));
  printf("%d %d %d\n", sign(strcmp(text, "b")), sign(strncmp(text, "--", 2)), sign(memcmp(text, "--z", 3)));
  printf("%zu %zu %d\n", strspn(text, "-1"), strcspn(text, "y"), (int)((char *)memchr(text, 'x', 8) - text));
  long number = strtol(text + 1, &end, 0);
  printf("%ld %s %d %d\n", number, end, atoi(word), abs(atoi(word)));
  printf("%d %d %d %d\n", ffs(atoi(word) * 8), ffs(0), toascii(atoi(word)), !!isascii(atoi(word)));
  for (char *at = text; *at; at++) putchar(isalpha(*at) ? toupper(*at) : isdigit(*at) ? '#' : *at);
  free(text);
}

int main(int count, char **arguments) {
  formats();
  strings(arguments[1]);
  double x = count;
  printf("\n%.6f %.6f %.6f %g %g %g %ld\n", sqrt(x), sin(x), log(x), pow(x, 10), fmod(7, x), floor(-x / 3), lround(x * 1.3));
  int squares[count + 2];
  for (int i = 0; i < count + 2; i++) squares[i] = i * i;
  exit(squares[count + 1]);
}

CFLAGS = -O2 -MMD

program: main.o grows.o twice.o
	$(CC) $(CFLAGS) $^ -o $@

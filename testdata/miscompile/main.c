// Runs a Lua file, for scripts/miscompile. Then it writes to stderr a byte for each block, which says whether it ran.
#include <stdio.h>

void *luaL_newstate(void);
void luaL_openlibs(void *state);
int luaL_loadfilex(void *state, const char *path, const char *mode);
int lua_pcallk(void *state, int arguments, int results, int handler, long context, void *continuation);
void lua_close(void *state);

char reached[1 << 17];

int main(int count, char **arguments) {
  void *state = luaL_newstate();
  luaL_openlibs(state);
  if (count != 2 || luaL_loadfilex(state, arguments[1], NULL) || lua_pcallk(state, 0, 0, 0, 0, NULL))
    return 1;
  lua_close(state);
  fwrite(reached, 1, sizeof reached, stderr);
  return 0;
}

// Prints what the integer intrinsics of SSE make of ordinary and extreme lanes.
#include <smmintrin.h>
#include <stdio.h>

static unsigned state = 1;

static __m128i some_vector(void) {
  static const unsigned short edges[] = {0, 1, 0x7fff, 0x8000, 0xffff, 0x80, 0xff, 0x7f7f};
  unsigned short lanes[8];
  for (int i = 0; i < 8; i++) {
    state = state * 1103515245 + 12345;
    lanes[i] = state >> 31 ? edges[state >> 20 & 7] : state >> 12;
  }
  return _mm_loadu_si128((const __m128i *)lanes);
}

#define SHOW(value) show(#value, value)
#define SHIFTS(name, lane) SHOW(_mm_##name##_##lane(a, count)), SHOW(_mm_##name##i_##lane(a, turn))

static void show(const char *name, __m128i value) { printf("%s %llx %llx\n", name, value[1], value[0]); }

__attribute__((target("sse4.1"))) int main(void) {
  for (int turn = 0; turn < 70; turn += 1 + turn / 8) {
    __m128i a = some_vector(), b = some_vector();
    __m128i count = _mm_set_epi32(-1, -1, turn % 5 == 4, turn);
    SHIFTS(sll, epi16), SHIFTS(sll, epi32), SHIFTS(sll, epi64);
    SHIFTS(srl, epi16), SHIFTS(srl, epi32), SHIFTS(srl, epi64);
    SHIFTS(sra, epi16), SHIFTS(sra, epi32);
    SHOW(_mm_avg_epu8(a, b)), SHOW(_mm_avg_epu16(a, b));
    SHOW(_mm_sign_epi8(a, b)), SHOW(_mm_sign_epi32(a, b));
    SHOW(_mm_mulhi_epi16(a, b)), SHOW(_mm_mulhi_epu16(a, b)), SHOW(_mm_mulhrs_epi16(a, b));
    SHOW(_mm_madd_epi16(a, b)), SHOW(_mm_maddubs_epi16(a, b)), SHOW(_mm_sad_epu8(a, b));
    SHOW(_mm_hadd_epi16(a, b)), SHOW(_mm_hadds_epi16(a, b)), SHOW(_mm_hsub_epi32(a, b)), SHOW(_mm_hsubs_epi16(a, b));
    SHOW(_mm_packs_epi16(a, b)), SHOW(_mm_packs_epi32(a, b)), SHOW(_mm_packus_epi16(a, b)), SHOW(_mm_packus_epi32(a, b));
    SHOW(_mm_shuffle_epi8(a, b));
  }
}

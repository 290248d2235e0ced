// The SVT's linear fit as a plain loop: six coordinates give three parameters and a chi2.
//
//   cc -O3 -march=native -o svt_fit svt_fit.c && ./svt_fit
//
// The input is that of BenchmarkFit in svt/cdf: 8192 fits in columns, sorted by which of 30
// sets of constants they use. Two forms are timed, each by its quickest round. "each fit" looks up
// the constants of every fit, as Sagitta's kernel does. "each run" is told where each set's fits
// start, which lets the compiler hoist the constants and vectorise.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { FITS = 8192, SETS = 30, ROWS = 6, COORDINATES = 6, ROUNDS = 20000 };
enum { PADDED = FITS + 80 }; // so that the columns do not share cache sets

static float constants[SETS][ROWS][COORDINATES + 1];
static int set_of[FITS], first_of[SETS + 1];
static float x[COORDINATES][PADDED];
float curvature[PADDED], d0[PADDED], phi[PADDED], chi2[PADDED];

static inline void fit(int i, int set) {
  float y[ROWS];
  for (int r = 0; r < ROWS; r++) {
    y[r] = constants[set][r][COORDINATES];
    for (int k = 0; k < COORDINATES; k++) y[r] += constants[set][r][k] * x[k][i];
  }
  curvature[i] = y[0], d0[i] = y[1], phi[i] = y[2];
  chi2[i] = y[3] * y[3] + y[4] * y[4] + y[5] * y[5];
}

__attribute__((noinline)) static void each_fit(void) {
  for (int i = 0; i < FITS; i++) fit(i, set_of[i]);
}

__attribute__((noinline)) static void each_run(void) {
  for (int set = 0; set < SETS; set++)
    for (int i = first_of[set]; i < first_of[set + 1]; i++) fit(i, set);
}

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + 1e-9 * t.tv_nsec;
}

static void measure(const char *name, void (*round)(void)) {
  double quickest = 1e9, sum = 0;
  for (int n = 0; n < ROUNDS; n++) {
    double start = now();
    round();
    double took = now() - start;
    if (took < quickest) quickest = took;
  }
  for (int i = 0; i < FITS; i++) sum += curvature[i] + d0[i] + phi[i] + chi2[i];
  printf("%s: %.0f million fits a second (checksum %.6g)\n", name, FITS / quickest / 1e6, sum);
}

int main(void) {
  for (int set = 0; set < SETS; set++) {
    first_of[set + 1] = FITS * (set + 1) / SETS;
    for (int i = first_of[set]; i < first_of[set + 1]; i++) set_of[i] = set;
    for (int r = 0; r < ROWS; r++)
      for (int k = 0; k <= COORDINATES; k++) constants[set][r][k] = (rand() % 201 - 100) / 4096.0f;
  }
  for (int k = 0; k < COORDINATES; k++)
    for (int i = 0; i < FITS; i++) x[k][i] = rand() % 256;
  measure("each fit", each_fit);
  measure("each run", each_run);
  return 0;
}

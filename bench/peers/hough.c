// The circle Hough transform as a plain loop: for each sector clear, vote and scan.
//
//   cc -O3 -march=native -o hough hough.c -lm
//   ./hough eventN-hits.csv
//
// The event is one of barrel12, as `sagitta simulate` writes it. The binning is 1024 x 1024 in
// 16 x 4 sectors, down to 0.9 GeV. Arcsines are tabulated off the clock, and nothing is cleaned or fitted.
//
// Two forms are timed. "same votes" casts those of Sagitta's first search. "least work" gives a hit
// one polar sector and one cell in each row, which loses tracks, but no plain loop can do less.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROWS = 1024, COLUMNS = 1024, POLAR = 16, AZIMUTHAL = 4, LAYERS = 12, MAX_HITS = 100000, REPEATS = 15 };
enum { RING = COLUMNS * AZIMUTHAL, LEAST = LAYERS - 1 };

static const float max_curvature = 0.299792458e-3f * 2 / 0.9f, per_radian = RING / (2 * M_PI);
static const float theta_min = 0.13f, max_z0 = 20, hit_blur = 0.058f, scatter_at_edge = 0.68e-3f;

static struct hit { float x, y, z; } hits[MAX_HITS];
static int n_hits;

static float turn[LAYERS][ROWS], half_width[LAYERS][ROWS]; // in columns
static uint16_t cells[ROWS][COLUMNS];                      // a bit for each layer

static void tabulate(void) {
  for (int layer = 0; layer < LAYERS; layer++) {
    float r = 50.0f * (layer + 1);
    for (int row = 0; row < ROWS; row++) {
      float share = (2 * row + 1.0f) / ROWS - 1;
      turn[layer][row] = asinf(share * max_curvature * r / 2) * per_radian;
      half_width[layer][row] = 0.5f + (hit_blur / r + scatter_at_edge * fabsf(share) + max_curvature * r / 2 / ROWS) * per_radian;
    }
  }
}

static struct voter { float phi; int layer, first_sector, last_sector; } voters[MAX_HITS];

static int sector_of(float r, float z) { return (int)floorf((atan2f(r, z) - theta_min) * POLAR / (M_PI - 2 * theta_min)); }

static void place(int wide) {
  for (int i = 0; i < n_hits; i++) {
    float r = hypotf(hits[i].x, hits[i].y), slack = wide ? max_z0 : 0;
    int layer = (int)lroundf(r / 50) - 1;
    voters[i] = (struct voter){atan2f(hits[i].y, hits[i].x) * per_radian, layer < 0 ? 0 : layer >= LAYERS ? LAYERS - 1 : layer,
                               sector_of(r, hits[i].z + slack), sector_of(r, hits[i].z - slack)};
  }
}

static void vote(int polar, int azimuthal, int wide) {
  memset(cells, 0, sizeof cells);
  for (int i = 0; i < n_hits; i++) {
    struct voter v = voters[i];
    if (polar < v.first_sector || polar > v.last_sector) continue;
    float phi = remainderf(v.phi - (azimuthal + 0.5f) * COLUMNS, RING);
    if (fabsf(phi) > COLUMNS / 2 + turn[v.layer][ROWS - 1] + 3) continue;
    phi += COLUMNS / 2 + RING; // so that truncation rounds down
    for (int row = 0; row < ROWS; row++) {
      float at = phi - turn[v.layer][row];
      if (wide) {
        int begin = (int)(at - half_width[v.layer][row] + 0.5f) - RING, end = (int)(at + half_width[v.layer][row] + 0.5f) - RING;
        for (int column = begin < 0 ? 0 : begin; column < end && column < COLUMNS; column++) cells[row][column] |= 1 << v.layer;
      } else if ((unsigned)((int)at - RING) < COLUMNS) {
        cells[row][(int)at - RING] |= 1 << v.layer;
      }
    }
  }
}

static int height(int row, int column) {
  return (unsigned)row < ROWS && (unsigned)column < COLUMNS ? __builtin_popcount(cells[row][column]) : 0;
}

// Of equal neighbours the first is the maximum.
static int is_maximum(int row, int column) {
  int own = height(row, column);
  for (int n = 0; n < 9; n++) {
    int other = height(row + n / 3 - 1, column + n % 3 - 1);
    if (n < 4 ? other >= own : other > own) return 0;
  }
  return 1;
}

static int scan(void) {
  int maxima = 0;
  for (int row = 0; row < ROWS; row++) {
    // A cell is high enough if at most one layer is missing. This test is one that the compiler vectorises.
    uint16_t fewest = UINT16_MAX;
    for (int column = 0; column < COLUMNS; column++) {
      uint16_t missing = cells[row][column] ^ ((1 << LAYERS) - 1), others = missing & (missing - 1);
      fewest = others < fewest ? others : fewest;
    }
    for (int column = 0; fewest == 0 && column < COLUMNS; column++)
      if (height(row, column) >= LEAST) maxima += is_maximum(row, column);
  }
  return maxima;
}

static double thread_ms(void) {
  struct timespec t;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
  return 1e3 * t.tv_sec + 1e-6 * t.tv_nsec;
}

static void measure(const char *name, int wide) {
  double best = INFINITY;
  int maxima = 0;
  for (int repeat = 0; repeat < REPEATS; repeat++) {
    double start = thread_ms();
    place(wide);
    maxima = 0;
    for (int sector = 0; sector < POLAR * AZIMUTHAL; sector++) {
      vote(sector / AZIMUTHAL, sector % AZIMUTHAL, wide);
      maxima += scan();
    }
    best = fmin(best, thread_ms() - start);
  }
  printf("%s: %d hits, %d maxima, %.2f ms\n", name, n_hits, maxima, best);
}

int main(int argc, char **argv) {
  FILE *f = argc == 2 ? fopen(argv[1], "r") : NULL;
  char line[256];
  if (!f || !fgets(line, sizeof line, f) || strncmp(line, "hit_id,x,y,z", 12)) {
    fprintf(stderr, "usage: hough HITS, a CSV file whose first columns are hit_id,x,y,z\n");
    return 2;
  }
  for (; fgets(line, sizeof line, f); n_hits++) {
    struct hit *h = &hits[n_hits];
    if (n_hits == MAX_HITS || sscanf(line, "%*[^,],%f,%f,%f", &h->x, &h->y, &h->z) != 3 || !isfinite(h->x + h->y + h->z)) {
      fprintf(stderr, "%s:%d: not a hit, or more than %d of them\n", argv[1], n_hits + 2, MAX_HITS);
      return 1;
    }
  }
  tabulate();
  measure("same votes", 1);
  measure("least work", 0);
  return 0;
}

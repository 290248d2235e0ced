// The sequential, seed-ordered growing of topo-clusters, which package calo is timed against.
//
//   g++ -O3 -march=native -o topocluster topocluster.cpp
//   topocluster EVENTS LABELS ROUNDS
//
// EVENTS is 32-bit words: the numbers of cells, neighbours and events; each cell's noise; where each
// cell's neighbours start, and their end; the neighbours; then each event's energies. LABELS gets
// each cell's cluster in each event. The program grows all events ROUNDS times, and prints the
// thread's CPU time for each round, in ns. BenchmarkGrowAgainstPeer in calo/internal/topo runs it.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <vector>

namespace {

constexpr float kSeed = 4, kGrow = 2, kTerminal = 0;

// Until a cluster takes a cell, its label is its kind. So a neighbour costs one look-up.
enum : int32_t { kDead = 0, kTerminalCell = -1, kGrowingCell = -2, kSeedCell = -3 };

struct Grower {
  std::vector<float> noise;
  std::vector<int32_t> start, neighbours;
  std::vector<int32_t> label, queue;
  std::vector<uint64_t> seeds;

  // Leaves a label above 0 on each cell of a cluster.
  void grow(const float* energy) {
    const int32_t cells = noise.size();
    int32_t* const labels = label.data();
    for (int32_t i = 0; i < cells; i++) {
      const float significance = std::fabs(energy[i]) / noise[i];
      labels[i] = -((significance > kTerminal) + (significance > kGrow) + (significance > kSeed));
    }

    seeds.clear();
    for (int32_t i = 0; i < cells; i++) {
      if (labels[i] != kSeedCell) continue;
      const float significance = std::fabs(energy[i]) / noise[i];
      uint32_t bits;
      std::memcpy(&bits, &significance, sizeof bits);
      seeds.push_back(uint64_t{~bits} << 32 | i);
    }
    std::sort(seeds.begin(), seeds.end());

    int32_t cluster = 0;
    for (const uint64_t key : seeds) {
      const int32_t seed = static_cast<int32_t>(key);
      if (labels[seed] > 0) continue;
      labels[seed] = ++cluster;
      queue[0] = seed;
      for (int32_t head = 0, tail = 1; head < tail; head++) {
        const int32_t cell = queue[head];
        for (int32_t j = start[cell], end = start[cell + 1]; j < end; j++) {
          const int32_t other = neighbours[j], kind = labels[other];
          if (kind >= kDead) continue;
          labels[other] = cluster;
          if (kind != kTerminalCell) queue[tail++] = other;
        }
      }
    }
  }
};

[[noreturn]] void fail(const char* message) {
  std::fprintf(stderr, "topocluster: %s\n", message);
  std::exit(1);
}

template <class T>
std::vector<T> read(std::FILE* file, size_t n) {
  std::vector<T> values(n);
  if (std::fread(values.data(), sizeof(T), n, file) != n) fail("EVENTS is too short");
  return values;
}

long long threadNanoseconds() {
  timespec t;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
  return t.tv_sec * 1000000000LL + t.tv_nsec;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) fail("usage: topocluster EVENTS LABELS ROUNDS");
  std::FILE *in = std::fopen(argv[1], "rb"), *out = std::fopen(argv[2], "wb");
  if (!in || !out) fail("cannot open EVENTS or LABELS");
  const auto sizes = read<uint32_t>(in, 3);
  const size_t cells = sizes[0], events = sizes[2];
  Grower g;
  g.noise = read<float>(in, cells);
  g.start = read<int32_t>(in, cells + 1);
  g.neighbours = read<int32_t>(in, sizes[1]);
  g.label.resize(cells);
  g.queue.resize(cells);
  const auto all = read<float>(in, cells * events);

  std::vector<float> energy(cells);
  for (int round = 0, rounds = std::atoi(argv[3]); round < rounds; round++) {
    long long total = 0;
    for (size_t e = 0; e < events; e++) {
      std::copy_n(&all[e * cells], cells, energy.begin());
      const long long begin = threadNanoseconds();
      g.grow(energy.data());
      total += threadNanoseconds() - begin;
      if (round == 0 && std::fwrite(g.label.data(), sizeof(int32_t), cells, out) != cells) fail("cannot write LABELS");
    }
    std::printf("%lld\n", total);
  }
  if (std::fclose(out) != 0) fail("cannot write LABELS");
}

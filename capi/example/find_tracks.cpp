// Prints the tracks of one event: find_tracks DETECTOR HITS.csv
//
// The file's first columns must be hit_id,x,y,z, as in TrackML and from `sagitta simulate`.

#include <sagitta.h>

#include <cinttypes>
#include <cstdio>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

struct Event {
    std::vector<std::uint64_t> id;
    std::vector<float> x, y, z;
};

using Reconstructor = std::unique_ptr<sagitta_reconstructor, decltype(&sagitta_reconstructor_close)>;
using Tracks = std::unique_ptr<sagitta_tracks, decltype(&sagitta_tracks_free)>;

void check(sagitta_status status) {
    if (status != SAGITTA_OK) {
        throw std::runtime_error(sagitta_last_error());
    }
}

Reconstructor open(const char *detector) {
    sagitta_config config{};
    config.struct_size = sizeof config;
    config.detector = detector;
    sagitta_reconstructor *reconstructor = nullptr;
    check(sagitta_reconstructor_open(&config, &reconstructor));
    return {reconstructor, sagitta_reconstructor_close};
}

Tracks reconstruct(const Reconstructor &reconstructor, const Event &event) {
    sagitta_hits hits{};
    hits.struct_size = sizeof hits;
    hits.count = event.x.size();
    hits.x = event.x.data();
    hits.y = event.y.data();
    hits.z = event.z.data();
    hits.id = event.id.data();
    sagitta_tracks *tracks = nullptr;
    check(sagitta_reconstruct(reconstructor.get(), &hits, &tracks));
    return {tracks, sagitta_tracks_free};
}

Event read(const std::string &path) {
    std::ifstream file(path);
    std::string line;
    if (!std::getline(file, line) || line.rfind("hit_id,x,y,z", 0) != 0) {
        throw std::runtime_error(path + " cannot be read, or does not start with hit_id,x,y,z");
    }
    Event event;
    while (std::getline(file, line)) {
        std::uint64_t id;
        float x, y, z;
        if (std::sscanf(line.c_str(), "%" SCNu64 ",%f,%f,%f", &id, &x, &y, &z) != 4) {
            throw std::runtime_error(path + ": not a hit: " + line);
        }
        event.id.push_back(id);
        event.x.push_back(x);
        event.y.push_back(y);
        event.z.push_back(z);
    }
    return event;
}

void print(const sagitta_tracks &t, const Event &event) {
    std::puts("track_id,q,pt,eta,phi,d0,z0,chi2,hit_ids");
    for (std::size_t i = 0; i < t.count; i++) {
        std::printf("%zu,%d,%.9g,%.9g,%.9g,%.9g,%.9g,%.9g,", i + 1, t.q[i], t.pt[i], t.eta[i],
                    t.phi[i], t.d0[i], t.z0[i], t.chi2[i]);
        for (auto k = t.hit_start[i]; k < t.hit_start[i + 1]; k++) {
            std::printf("%" PRIu64 "%c", event.id[t.hits[k]], k + 1 < t.hit_start[i + 1] ? ' ' : '\n');
        }
    }
}

} // namespace

int main(int argc, char **argv) {
    if (argc != 3) {
        std::fputs("usage: find_tracks DETECTOR HITS.csv\n", stderr);
        return 2;
    }
    try {
        const Event event = read(argv[2]);
        print(*reconstruct(open(argv[1]), event), event);
    } catch (const std::exception &error) {
        std::fprintf(stderr, "find_tracks: %s\n", error.what());
        return 1;
    }
}

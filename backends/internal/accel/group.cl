// What the primitives share. These files are C in the terms of a driver's prelude, not OpenCL alone.

// PADDED spreads indices that are a power of two apart over the banks of local memory.
#define PADDED(i) ((i) + (i) / 32)

enum { RAKE = 16, RAKES = LANES / RAKE, SUMS = PADDED(LANES) + RAKES + 1 };

SG_FN int lesser(int a, int b) { return a < b ? a : b; }

SG_FN int item_count(int max_n, SG_GLOBAL const int* count) {
	int n = count ? lesser(max_n, count[0]) : max_n;
	return n < 0 ? 0 : n;
}

// span_begin cuts n items into one span of whole tiles for each group. Those at the end may be empty.
SG_FN int span_begin(int n, int group) {
	int tiles = (n + TILE - 1) / TILE;
	return lesser((tiles + SG_GROUPS - 1) / SG_GROUPS * TILE * group, n);
}

// scan_lanes returns the sum of x over the lanes before this one, and sets total to that over all.
// Every lane must call it. It serves as a barrier, and sums has SUMS words.
SG_FN uint scan_lanes(uint x, SG_LOCAL uint* sums, uint* total) {
	int lane = SG_LANE;
	SG_LOCAL uint* rakes = sums + PADDED(LANES);
	sums[PADDED(lane)] = x;
	sg_barrier();
	if (lane < RAKES) {
		uint sum = 0;
		for (int k = 0; k < RAKE; k++) {
			uint next = sums[PADDED(lane * RAKE + k)];
			sums[PADDED(lane * RAKE + k)] = sum;
			sum += next;
		}
		rakes[lane] = sum;
	}
	sg_barrier();
	if (lane == 0) {
		uint sum = 0;
		for (int r = 0; r < RAKES; r++) {
			uint next = rakes[r];
			rakes[r] = sum;
			sum += next;
		}
		rakes[RAKES] = sum;
	}
	sg_barrier();
	// A lane may now call again at once: it writes only its own word before the first barrier.
	*total = rakes[RAKES];
	return sums[PADDED(lane)] + rakes[lane / RAKE];
}

// add_capped needs both terms at most cap, and cap at most 2^31.
SG_FN uint add_capped(uint a, uint b, uint cap) { return b > cap - a ? cap : a + b; }

// sg_measure refuses a launch whose ranges hold more than limit candidates. The group that takes
// the sum past the limit sees so before the sum can wrap, so the order of the groups is of no account.
SG_KERNEL void sg_measure(int max_n, SG_GLOBAL const int* count, SG_GLOBAL const int* ranges, int stride_words,
		uint limit, SG_GLOBAL uint* work) {
	SG_SHARED uint sums[LANES];
	int n = item_count(max_n, count), lane = SG_LANE;
	uint cap = limit + 1, sum = 0;
	for (int i = SG_THREAD; i < n; i += SG_THREADS) {
		SG_GLOBAL const int* range = ranges + (size_t)i * stride_words;
		if (range[1] > range[0]) sum = add_capped(sum, (uint)range[1] - (uint)range[0], cap);
	}
	sums[lane] = sum;
	sg_barrier();
	if (lane < RAKES) {
		for (int k = RAKES; k < LANES; k += RAKES) sum = add_capped(sum, sums[lane + k], cap);
		sums[lane] = sum;
	}
	sg_barrier();
	if (lane == 0) {
		for (int k = 1; k < RAKES; k++) sum = add_capped(sum, sums[k], cap);
		if (sg_atomic_add(work + WORK_CANDIDATES, sum) + sum > limit) sg_atomic_max(work + WORK_REFUSED, 1u);
	}
}

SG_KERNEL void sg_scan_totals(int max_n, SG_GLOBAL const int* count, SG_GLOBAL const uint* src, SG_GLOBAL uint* totals) {
	SG_SHARED uint sums[SUMS];
	int n = item_count(max_n, count), end = span_begin(n, SG_GROUP + 1);
	uint sum = 0, total;
	for (int i = span_begin(n, SG_GROUP) + SG_LANE; i < end; i += LANES) sum += src[i];
	scan_lanes(sum, sums, &total);
	if (SG_LANE == 0) totals[SG_GROUP] = total;
}

// enter_tally records a launch that gave rows, and clears its work for the next.
SG_FN void enter_tally(int rows, SG_GLOBAL int* tally, int capacity, SG_GLOBAL int* work) {
	tally[TALLY_ROWS] = lesser(rows, capacity);
	if (rows > tally[TALLY_WANTED]) tally[TALLY_WANTED] = rows;
	if (work) {
		if (work[WORK_REFUSED]) tally[TALLY_REFUSED] = 1;
		work[WORK_REFUSED] = 0;
		work[WORK_CANDIDATES] = 0;
	}
}

// sg_scan moves each tile through local memory, so that neighbouring lanes load and store
// neighbouring words while each lane adds up a run of its own. dst may be src.
SG_KERNEL void sg_scan(int max_n, SG_GLOBAL const int* count, SG_GLOBAL const uint* src, SG_GLOBAL const uint* totals,
		SG_GLOBAL uint* dst, SG_GLOBAL int* tally, int capacity, SG_GLOBAL int* work) {
	SG_SHARED uint sums[SUMS];
	SG_SHARED uint tile[PADDED(TILE)];
	int n = item_count(max_n, count), end = span_begin(n, SG_GROUP + 1), lane = SG_LANE;
	uint carry;
	scan_lanes(lane < SG_GROUP ? totals[lane] : 0, sums, &carry);

	for (int base = span_begin(n, SG_GROUP); base < end; base += TILE) {
		for (int k = 0; k < LANE_ITEMS; k++) {
			int at = k * LANES + lane;
			tile[PADDED(at)] = base + at < end ? src[base + at] : 0;
		}
		sg_barrier();
		uint sum = 0, total;
		for (int k = 0; k < LANE_ITEMS; k++) sum += tile[PADDED(lane * LANE_ITEMS + k)];
		sum = carry + scan_lanes(sum, sums, &total);
		carry += total;
		for (int k = 0; k < LANE_ITEMS; k++) {
			uint next = tile[PADDED(lane * LANE_ITEMS + k)];
			tile[PADDED(lane * LANE_ITEMS + k)] = sum;
			sum += next;
		}
		sg_barrier();
		for (int k = 0; k < LANE_ITEMS; k++) {
			int at = k * LANES + lane;
			if (base + at < end) dst[base + at] = tile[PADDED(at)];
		}
	}

	if (SG_THREAD == SG_THREADS - 1) {
		dst[n] = carry;
		if (tally) enter_tally((int)carry, tally, capacity, work);
	}
}

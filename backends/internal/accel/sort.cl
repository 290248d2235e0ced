// One pass of a radix sort, on the digit of the given bits at shift. A digit has at most LANES values.

SG_FN int digit_of(uint key, int shift, int bits) { return (int)(key >> shift) & ((1 << bits) - 1); }

// sg_sort_count also copies the items, unless to_keys is null.
SG_KERNEL void sg_sort_count(int max_n, SG_GLOBAL const int* count, int shift, int bits, SG_GLOBAL uint* histograms,
		SG_GLOBAL const uint* keys, SG_GLOBAL const uint* values, SG_GLOBAL uint* to_keys, SG_GLOBAL uint* to_values) {
	SG_SHARED uint histogram[LANES];
	int n = item_count(max_n, count), end = span_begin(n, SG_GROUP + 1);
	histogram[SG_LANE] = 0;
	sg_barrier();
	for (int i = span_begin(n, SG_GROUP) + SG_LANE; i < end; i += LANES) {
		sg_atomic_add(histogram + digit_of(keys[i], shift, bits), 1u);
		if (to_keys) {
			to_keys[i] = keys[i];
			to_values[i] = values[i];
		}
	}
	sg_barrier();
	histograms[SG_THREAD] = histogram[SG_LANE];
}

enum { ROUND_BITS = 4, ROUND_BINS = 1 << ROUND_BITS };

// sort_tile orders a tile by up to ROUND_BITS bits. Each lane counts its own run of items in its own
// counters. Their prefix sum, by bin and then by lane, ranks the items in a stable order.
SG_FN void sort_tile(SG_LOCAL uint* keys, SG_LOCAL uint* values, int shift, int bits, SG_LOCAL ushort* counters,
		SG_LOCAL uint* sums) {
	int lane = SG_LANE;
	uint key[LANE_ITEMS], value[LANE_ITEMS];
	for (int bin = 0; bin < ROUND_BINS; bin++) counters[PADDED(bin * LANES + lane)] = 0;
	for (int k = 0; k < LANE_ITEMS; k++) {
		key[k] = keys[PADDED(lane * LANE_ITEMS + k)];
		value[k] = values[PADDED(lane * LANE_ITEMS + k)];
		counters[PADDED(digit_of(key[k], shift, bits) * LANES + lane)]++;
	}
	sg_barrier();
	uint sum = 0, total;
	for (int k = 0; k < ROUND_BINS; k++) sum += counters[PADDED(lane * ROUND_BINS + k)];
	sum = scan_lanes(sum, sums, &total);
	for (int k = 0; k < ROUND_BINS; k++) {
		uint next = counters[PADDED(lane * ROUND_BINS + k)];
		counters[PADDED(lane * ROUND_BINS + k)] = (ushort)sum;
		sum += next;
	}
	sg_barrier();
	for (int k = 0; k < LANE_ITEMS; k++) {
		int rank = counters[PADDED(digit_of(key[k], shift, bits) * LANES + lane)]++;
		keys[PADDED(rank)] = key[k];
		values[PADDED(rank)] = value[k];
	}
	sg_barrier();
}

// sg_sort_move sorts each tile in local memory first, so that items with one digit are stored side by side.
SG_KERNEL void sg_sort_move(int max_n, SG_GLOBAL const int* count, int shift, int bits, SG_GLOBAL const uint* histograms,
		SG_GLOBAL const uint* from_keys, SG_GLOBAL const uint* from_values, SG_GLOBAL uint* to_keys, SG_GLOBAL uint* to_values) {
	SG_SHARED uint sums[SUMS];
	SG_SHARED uint keys[PADDED(TILE)];
	SG_SHARED uint values[PADDED(TILE)];
	SG_SHARED ushort counters[PADDED(ROUND_BINS * LANES)];
	SG_SHARED int next[LANES];  // by digit: where its next item goes
	SG_SHARED int moved[LANES]; // by digit: an item's place in the output less that in the tile
	int n = item_count(max_n, count), end = span_begin(n, SG_GROUP + 1), lane = SG_LANE;

	uint earlier = 0, all = 0, total;
	for (int group = 0; group < SG_GROUPS; group++) {
		uint items = histograms[group * LANES + lane];
		earlier += group < SG_GROUP ? items : 0;
		all += items;
	}
	next[lane] = (int)(scan_lanes(all, sums, &total) + earlier);

	for (int base = span_begin(n, SG_GROUP); base < end; base += TILE) {
		int items = lesser(end - base, TILE);
		for (int k = 0; k < LANE_ITEMS; k++) {
			int at = k * LANES + lane;
			keys[PADDED(at)] = at < items ? from_keys[base + at] : ~0u; // padding stays at the end
			values[PADDED(at)] = at < items ? from_values[base + at] : 0;
		}
		sg_barrier();
		sort_tile(keys, values, shift, lesser(bits, ROUND_BITS), counters, sums);
		sort_tile(keys, values, shift + lesser(bits, ROUND_BITS), bits - lesser(bits, ROUND_BITS), counters, sums);

		for (int at = lane; at < items; at += LANES) {
			int digit = digit_of(keys[PADDED(at)], shift, bits);
			if (at == 0 || digit != digit_of(keys[PADDED(at - 1)], shift, bits)) moved[digit] = next[digit] - at;
		}
		sg_barrier();
		for (int at = lane; at < items; at += LANES) {
			int digit = digit_of(keys[PADDED(at)], shift, bits), place = moved[digit] + at;
			to_keys[place] = keys[PADDED(at)];
			to_values[place] = values[PADDED(at)];
			if (at == items - 1 || digit != digit_of(keys[PADDED(at + 1)], shift, bits)) next[digit] = place + 1;
		}
		sg_barrier();
	}
}

// Reductions, in the order and with the special values that package device lays down.

#define COMBINE_INTEGERS(T) \
	SG_FN T combine_##T(int op, T a, T b) { \
		if (op == OP_SUM) return (T)((uint)a + (uint)b); \
		return (a < b) == (op == OP_MIN) ? a : b; \
	}

#define COMBINE_FLOATS(T) \
	SG_FN T combine_##T(int op, T a, T b) { \
		if (op == OP_SUM || a != a || b != b) return a + b; \
		int less = a < b || (a == b && signbit(a)); \
		return less == (op == OP_MIN) ? a : b; \
	}

// Each element of src stands for per_element items. The last launch has one group, and takes all
// elements as one tile. The one before it gives a result for each tile.
#define REDUCE(T) \
	SG_KERNEL void sg_reduce_##T(int max_n, SG_GLOBAL const int* count, int per_element, int last, int op, \
			T identity, T the_nan, SG_GLOBAL const T* src, SG_GLOBAL T* dst) { \
		SG_SHARED T lanes[LANES]; \
		int n = (item_count(max_n, count) + per_element - 1) / per_element, lane = SG_LANE; \
		int size = last ? n : REDUCE_TILE, tiles = last ? 1 : (n + REDUCE_TILE - 1) / REDUCE_TILE; \
		for (int tile = SG_GROUP; tile < tiles; tile += SG_GROUPS) { \
			T x = identity; \
			int end = lesser((tile + 1) * size, n); \
			for (int i = tile * size + lane; i < end; i += LANES) x = combine_##T(op, x, src[i]); \
			lanes[lane] = x; \
			sg_barrier(); \
			for (int width = LANES / 2; width > 0; width /= 2) { \
				if (lane < width) lanes[lane] = combine_##T(op, lanes[lane], lanes[lane + width]); \
				sg_barrier(); \
			} \
			if (lane == 0) dst[tile] = lanes[0] == lanes[0] ? lanes[0] : the_nan; \
			sg_barrier(); \
		} \
	}

COMBINE_INTEGERS(int)
COMBINE_INTEGERS(uint)
COMBINE_FLOATS(float)
REDUCE(int)
REDUCE(uint)
REDUCE(float)
#ifdef SG_FLOAT64
COMBINE_FLOATS(double)
REDUCE(double)
#endif

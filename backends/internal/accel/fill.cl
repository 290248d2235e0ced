#define FILL_PARAMS(k) SG_GLOBAL uint* dst##k, int words##k, uint value##k
#define FILL(k) for (int i = SG_THREAD; i < words##k; i += SG_THREADS) dst##k[i] = value##k;

SG_KERNEL void sg_fill(FILL_PARAMS(0), FILL_PARAMS(1), FILL_PARAMS(2), FILL_PARAMS(3),
		FILL_PARAMS(4), FILL_PARAMS(5), FILL_PARAMS(6), FILL_PARAMS(7)) {
	FILL(0) FILL(1) FILL(2) FILL(3) FILL(4) FILL(5) FILL(6) FILL(7)
}

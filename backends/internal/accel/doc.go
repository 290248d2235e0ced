// Package accel runs kernels and primitives on a device that has memory of its own and compiles C.
// It holds the sequence of launches; a [Driver] only allocates, copies, compiles and launches.
//
// No count ever comes back to the host to size a launch. Every kernel reads its count on the
// device, and strides over the items with however many threads it was given.
//
// A filter or expand counts each item's rows, scans the counts and stores. One thread tests all of an
// item's candidates and keeps the first 32 outcomes as bits, so a kernel is as slow as its longest
// range. A scan or reduction takes up to two launches, and a sort two for each 8 bits of its keys.
//
// A new kind of device implements [Driver] and [Stream] and supplies a C prelude, as cl and cu do.
package accel

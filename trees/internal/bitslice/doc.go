// Package bitslice evaluates trees on 512 rows at once, with one bit for each row and no branch that
// depends on the data.
//
// Each feature becomes a small whole number, its key, which keeps its order among the edges. Keys are
// cut into planes, with one bit of every row's key. From there on a mask of rows is one cache line,
// and the only operation is a choice between two masks by a third.
//
// Choices on the planes give the rows that pass each distinct split. A tree then takes one choice
// for each of its splits. Number its leaves from the left, and let R[i] be the rows that reach leaf i
// or a later one. A split over the leaves a to b-1, whose right side starts at leaf i, has
//
//	R[i] = goes right ? R[a] : R[b]
//
// A row's leaf is the number of R[1], R[2], ... that it is in. As these are nested, bit k of that
// number is the exclusive or of every 2^k-th. In a bushy tree this stops at the twigs, which are
// the subtrees of up to three levels. Those are worked through in registers, and give the low bits.
//
// Leaves are looked up and added tree by tree, so that sums round as the libraries' do.
package bitslice

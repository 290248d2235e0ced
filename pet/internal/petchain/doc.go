// Package petchain turns a PET scanner's stream of die hits into singles and coincidences.
//
// The stream is taken in batches. In each round one batch is read, the stacks of the one before are
// clustered and positioned, and the singles of the one before that are merged and paired. A batch has
// exactly the singles that start between two times, so nothing depends on where batches are cut.
//
// Hits are dealt out to their stacks, and never sorted. Features are made for 32 singles at a time,
// and trees get 512 of one stack, with both axes in one model.
package petchain

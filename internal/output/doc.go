// Package output owns what a command writes.
//
// A command claims a folder or a file, which locks it against other runs, and writes to a hidden
// stage. Finished files are published from there by a rename. A file in the way is replaced only if
// there is proof that the same command wrote it: a hidden record of checksums, or a list that the
// command keeps itself. The proof reaches the disk before the file does, so a run that is killed,
// or loses power, leaves nothing that the next one cannot account for.
//
// A folder shows one run. The files of an earlier one are set aside in a subfolder first, and only
// those that were made again from the same input are deleted from there afterwards.
package output

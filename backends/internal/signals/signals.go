// Package signals keeps the process's signal handlers from the drivers that it loads.
//
// OpenCL runtimes install handlers of their own, which neither run on the signal stack nor pass
// faults on to Go. A nil dereference that Go would have turned into a panic then kills the process.
package signals

import "sync"

// guarding keeps one guard from saving a handler that another is about to remove.
var guarding sync.Mutex

// Guard calls f, and then puts back the handlers that f replaced. It must not be nested.
//
// SIGFPE is left to the driver, which needs it to survive an integer division by zero in a kernel.
// Go tests its divisors itself.
func Guard(f func()) {
	guarding.Lock()
	defer guarding.Unlock()
	defer save().restore()
	f()
}

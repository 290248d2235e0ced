package device

import "time"

// A Profiler is a queue that can account for what it asks of its driver. The CPU's queues have no
// driver, and are not profilers.
type Profiler interface {
	// StartProfile times every later launch and copy on the device, which slows the queue.
	StartProfile()
	// StopProfile waits for the queue, and returns what it did since StartProfile. That wait is
	// not counted.
	StopProfile() (Profile, error)
}

// A Profile is the work that a driver was given, in order.
type Profile struct {
	Steps []Step
	Waits int
}

// A Step is one launch or copy.
type Step struct {
	Kind StepKind
	// Operation is the call of the queue that the step serves: a [Kernel.Name], or "scan", "sort",
	// "reduce", "fill", "upload" or "download". One call may take several launches.
	Operation string
	Entry     string // the entry point of a launch
	Bytes     int    // of a copy
	Time      time.Duration
}

// StepKind tells launches from copies.
type StepKind uint8

// The kinds of step.
const (
	LaunchStep StepKind = iota
	UploadStep
	DownloadStep
)

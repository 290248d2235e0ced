package bench

import (
	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/validation"
)

// A Report holds a run's figures. Times, counts and bytes are those of one event, on average.
type Report struct {
	FormatVersion int    `json:"format_version"`
	Version       string `json:"version"`
	Detector      string `json:"detector"`
	Preset        string `json:"preset"`
	// Pileup is that of the simulated event, and 0 if events were given.
	Pileup  int      `json:"pileup,omitempty"`
	Chains  []Chain  `json:"chains"`
	Results []Kernel `json:"results"`
	Scans   []Point  `json:"scans"`
	Failed  []string `json:"failed"`
}

// Where says what ran a measurement.
type Where struct {
	// Backend is "cpu", "opencl" or "cuda".
	Backend string `json:"backend"`
	// Target is a CPU level on one thread, as "avx2", or on several, as "avx2-x8", or a device, as "cuda:0".
	Target string `json:"target"`
}

// A Chain is a whole workload on one target.
type Chain struct {
	Workload string `json:"workload"`
	Where
	Device backends.Info `json:"device"`
	Events int           `json:"events"`
	Cost
	// EventsPerSecond is with InFlight events in progress.
	EventsPerSecond float64 `json:"events_per_second"`
	InFlight        int     `json:"in_flight"`
	*Quality
}

// Cost is what an event takes with nothing else in progress.
type Cost struct {
	Hits       int     `json:"hits"`
	WallMS     float64 `json:"wall_ms"`
	KernelMS   float64 `json:"kernel_ms"`
	TransferMS float64 `json:"transfer_ms"`
	// BufferBytes is the most that one queue had allocated. On a device it needs as much there.
	BufferBytes int `json:"buffer_bytes"`
	// ResidentBytes is how much the process grew, or 0 where the system does not say.
	ResidentBytes int `json:"resident_bytes"`
	*Traffic
}

// Traffic is what a device's driver is asked for. The CPU has none.
type Traffic struct {
	Launches      float64 `json:"launches"`
	Copies        float64 `json:"copies"`
	Waits         float64 `json:"host_waits"`
	UploadBytes   float64 `json:"upload_bytes"`
	DownloadBytes float64 `json:"download_bytes"`
}

// Quality says how good the timed results are. Events without truth have none.
type Quality struct {
	Efficiency float64 `json:"efficiency"`
	FakeRate   float64 `json:"fake_rate"`
	Particles  int     `json:"particles"`
	Matching   string  `json:"matching"`
	Selection  string  `json:"selection"`
}

func qualityOf(r *validation.Report) *Quality {
	if r.Efficiency.Total == 0 {
		return nil
	}
	return &Quality{r.Efficiency.Value(), r.Fakes.Value(), r.Efficiency.Total, r.Matching, r.Selection}
}

// A Kernel is all the calls of one kernel or primitive in an event.
type Kernel struct {
	Kernel string `json:"kernel"`
	Where
	Workload string  `json:"workload"`
	Calls    float64 `json:"calls"`
	// Items are the candidates tested, for a kernel that has ranges of them.
	Items int64 `json:"items"`
	// KernelMS is by the device's clock, and WallMS by the host's with a wait after each call. On the
	// CPU they are the same.
	KernelMS       float64 `json:"kernel_ms"`
	WallMS         float64 `json:"wall_ms"`
	ItemsPerSecond float64 `json:"items_per_second"`
	// Share is of the event's time in kernels.
	Share float64 `json:"share"`
}

// A Point is one value of a scan on one target.
type Point struct {
	Scan  string `json:"scan"`
	Value int    `json:"value"`
	Where
	Cost
	// StageMS divides KernelMS among the kernels' packages, and the primitives.
	StageMS map[string]float64 `json:"stage_ms,omitempty"`
	// BatchedMS is an event's share of the wall time, when Batch events go through the same launches.
	Batch     int     `json:"batch,omitempty"`
	BatchedMS float64 `json:"batched_ms,omitempty"`
	*Quality
	// Refused is the error of an event that is over the work budget. It has no times.
	Refused string `json:"refused,omitempty"`
}

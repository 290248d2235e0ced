package farm

import (
	"cmp"
	"os"
	"regexp"
	"runtime"
	"strconv"
)

// FollowAllocation keeps the process to the cores that its batch job was given. Go itself follows
// only a CPU mask or quota, which many farms do not set. GOMAXPROCS overrides both.
func FollowAllocation() {
	if cores := allocation(runtime.GOMAXPROCS(0)); cores < runtime.GOMAXPROCS(0) && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(cores)
	}
}

var cpusInAd = regexp.MustCompile(`(?mi)^Cpus *= *(\d+)`)

// allocation takes the least of all limits, as an HTCondor pilot may run within a Slurm job.
func allocation(cores int) int {
	limits := []string{cmp.Or(os.Getenv("SLURM_CPUS_PER_TASK"), os.Getenv("SLURM_CPUS_ON_NODE"))}
	ad, _ := os.ReadFile(os.Getenv("_CONDOR_MACHINE_AD")) // there is none outside HTCondor
	if match := cpusInAd.FindSubmatch(ad); match != nil {
		limits = append(limits, string(match[1]))
	}
	for _, limit := range limits {
		if n, err := strconv.Atoi(limit); err == nil && n > 0 {
			cores = min(cores, n)
		}
	}
	return cores
}

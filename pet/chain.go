package pet

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/cpu"
	"github.com/sagitta-hep/sagitta/pet/internal/petchain"
	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

// Config holds a [Chain]'s settings. Corrections and Patterns are needed; any other field left at zero
// takes its default.
type Config struct {
	// Corrections is the table of skews, gains and saturations. It decides the number of stacks.
	Corrections string `json:"corrections"`
	// Patterns is the table that [FanBeam.Calibrate] writes.
	Patterns string `json:"patterns"`
	// Method is "trees", "ml" for maximum likelihood, or "cog" for the centre of gravity. It defaults to
	// trees if there are models, and otherwise to ml.
	Method string `json:"method"`
	// Models is a folder with stack0000-x.json, stack0000-y.json and so on.
	Models string `json:"models,omitempty"`
	// EnergyMin and EnergyMax, in keV, are the ends of the energy window. They default to 400 and 650.
	EnergyMin float64 `json:"energy_min_kev"`
	EnergyMax float64 `json:"energy_max_kev"`
	// Window is the coincidence window in ns. It defaults to 10, and is at most 40.
	Window float64 `json:"window_ns"`
	// Threads defaults to those of a CPU backend, and with a device to all cores.
	Threads int `json:"threads"`
}

func (c Config) withDefaults(device backends.Info) (Config, error) {
	method, threads := "ml", runtime.GOMAXPROCS(0)
	if c.Models != "" {
		method = "trees"
	}
	if device.Backend == "cpu" {
		threads = device.Threads
	}
	c.Method, c.Threads = cmp.Or(c.Method, method), cmp.Or(c.Threads, threads)
	c.EnergyMin, c.EnergyMax, c.Window = cmp.Or(c.EnergyMin, 400), cmp.Or(c.EnergyMax, 650), cmp.Or(c.Window, 10)
	switch {
	case c.Corrections == "" || c.Patterns == "":
		return c, backends.BadSetting("a chain needs corrections and patterns")
	case c.Method != "trees" && c.Method != "ml" && c.Method != "cog":
		return c, backends.BadSetting("method %q is not trees, ml or cog", c.Method)
	case c.Method == "trees" && c.Models == "":
		return c, backends.BadSetting("method trees needs a folder of models")
	case c.Method != "trees" && c.Models != "":
		return c, backends.BadSetting("method %s takes no models", c.Method)
	case c.Method != "trees" && device.Backend != "cpu":
		return c, backends.BadSetting("method %s runs only on the CPU, and not on %s", c.Method, device.Backend)
	case !(c.EnergyMin > 0 && c.EnergyMin < c.EnergyMax && c.EnergyMax <= math.MaxFloat32):
		return c, backends.BadSetting("the energy window, %v to %v keV, must rise from above 0 to a finite end", c.EnergyMin, c.EnergyMax)
	case !(c.Window > 0 && c.Window*1000 <= petfile.ClusterWindow):
		return c, backends.BadSetting("the coincidence window, %v ns, is not above 0 and at most 40", c.Window)
	case c.Threads < 0:
		return c, backends.BadSetting("%d threads are fewer than 0", c.Threads)
	}
	return c, nil
}

// A Chain holds a scanner's calibration and models. It never changes, so runs may overlap.
type Chain struct {
	config Config
	stages petchain.Chain
}

// New reads the files that config names. The backend evaluates the trees, and must stay open while the
// chain is used. Nil is the whole CPU, and the other methods need a CPU's.
func New(b backends.Backend, config Config) (_ *Chain, err error) {
	defer prefix(&err)
	device, release, err := cpu.Unless(b)
	if err != nil {
		return nil, err
	}
	config, err = config.withDefaults(device.Info())
	if err = errors.Join(err, release()); err != nil {
		return nil, err
	}
	s := petchain.Chain{
		Backend: b, Threads: config.Threads, Window: int64(math.Round(config.Window * 1000)),
		EnergyMin: float32(config.EnergyMin), EnergyMax: float32(config.EnergyMax),
	}
	if s.Corrections, err = petfile.ReadCorrections(config.Corrections); err != nil {
		return nil, err
	}
	patterns, err := petfile.ReadPatterns(config.Patterns)
	if err != nil {
		return nil, err
	}
	if len(patterns) != len(s.Corrections) {
		return nil, fmt.Errorf("%s ends at stack %d, but %s at stack %d", config.Patterns, len(patterns)-1, config.Corrections, len(s.Corrections)-1)
	}
	for i := range patterns {
		if s.Scales = append(s.Scales, petchain.NewScale(&patterns[i])); config.Method == "ml" {
			s.Likelihoods = append(s.Likelihoods, petchain.NewLikelihood(&patterns[i]))
		}
	}
	if config.Method == "trees" {
		if s.Models, err = petchain.LoadModels(config.Models, len(s.Corrections)); err != nil {
			return nil, err
		}
	}
	return &Chain{config, s}, nil
}

//go:build linux

// Fittime prints, as JSON, the CPU time of one evaluation of a likelihood and of a whole fit, on one thread.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/sagitta-hep/sagitta/backends/cpu"
	"github.com/sagitta-hep/sagitta/likelihood"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: fittime MODEL.toml DATA")
		os.Exit(2)
	}
	runtime.LockOSThread()
	if err := measure(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func seconds() float64 {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t) // Linux always has this clock
	return float64(t.Nano()) / 1e9
}

func measure(modelPath, dataPath string) (err error) {
	model, err := likelihood.Load(modelPath)
	if err != nil {
		return err
	}
	data, err := model.ReadData(dataPath, "")
	if err != nil {
		return err
	}
	thread, err := cpu.New(cpu.Config{Threads: 1})
	if err != nil {
		return err
	}
	start := seconds()
	l, err := model.Bind(thread, data)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	r, err := l.Fit(context.Background())
	if err != nil {
		return err
	}
	out := map[string]float64{"fit_s": seconds() - start, "calls": float64(r.Calls), "nll": r.NLL}
	values := r.Values()
	for key, gradient := range map[string][]float64{"nll_ns": nil, "gradient_ns": make([]float64, len(values))} {
		out[key] = math.Inf(1)
		for range 20 {
			for i, name := range r.Names {
				values[i] += 0.01 * r.Parameters[name].Error
			}
			start = seconds()
			if _, err := l.NLL(values, gradient); err != nil {
				return err
			}
			out[key] = min(out[key], 1e9*(seconds()-start)/float64(r.Events))
		}
	}
	return json.NewEncoder(os.Stdout).Encode(out)
}

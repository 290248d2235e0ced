package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/internal/batch"
	"github.com/sagitta-hep/sagitta/offload"
)

// A remote is what reconstruct needs for --server.
type remote struct {
	offload.ClientConfig
	credentials
	address  string
	fallback bool

	closers []func() error
}

func (r *remote) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&r.address, "server", "", "compute on the 'sagitta serve' at `HOST:PORT`")
	flags.DurationVar(&r.Timeout, "server-timeout", time.Minute, "give the server this `time` for each attempt at an event")
	addPositiveFlag(cmd, &r.Attempts, "server-attempts", "try an event `N` times on a server that is gone or slow (default 4)")
	flags.BoolVar(&r.fallback, "fallback", false, "compute here, on --backend, while the server is unavailable")
	r.credentials.addFlags(cmd, "give the server the token in `FILE`", "use TLS, and trust the server if an authority in this PEM `FILE` certified it")
	flags.BoolVar(&r.Insecure, "insecure", false, "send the token to any address without TLS")
	needs(cmd, "server", "server-timeout", "server-attempts", "fallback", "insecure", "token-file", "tls-ca", "tls-cert", "tls-key")
}

func (r *remote) check(cmd *cobra.Command) error {
	switch {
	case !cmd.Flag("server").Changed:
	case r.Timeout <= 0:
		return usagef("--server-timeout must be above 0")
	case cmd.Flag("backend").Changed && !r.fallback:
		return usagef("the server chooses its own backend; with --server, --backend is only for --fallback")
	}
	return nil
}

// newReconstructor is [batch.NewReconstructor], which computes on the server if one is named.
func (r *remote) newReconstructor(cmd *cobra.Command, det *detgeom.Detector, config sagitta.Config, events int) (*batch.Reconstructor, error) {
	if r.address == "" {
		return batch.NewReconstructor(det, config, events)
	}
	record := &batch.Remote{Address: r.address}
	server, err := r.connect(cmd, det, config, record)
	if err != nil {
		return nil, err
	}
	device, err := server.Backend(cmd.Context())
	if err != nil {
		return nil, err
	}
	// What has befallen one event would befall the rest, so the run stops.
	ctx, stop := context.WithCancelCause(cmd.Context())
	cmd.SetContext(ctx)
	r.closers = append(r.closers, func() error { stop(nil); return nil })
	record.Reconstruct = func(ctx context.Context, hits *event.Hits, regions ...event.Region) (*event.Tracks, error) {
		tracks, err := server.Reconstruct(ctx, hits, regions...)
		if errors.Is(err, offload.ErrUnavailable) || errors.Is(err, offload.ErrDenied) {
			stop(fmt.Errorf("%w; finished events are kept, and --resume does the others", err))
		}
		return tracks, err
	}
	config.Backend = "cpu"
	run, err := batch.NewReconstructor(det, config, events)
	if err == nil {
		run.Offload(record, device, config.Queues)
	}
	return run, err
}

func (r *remote) connect(cmd *cobra.Command, det *detgeom.Detector, config sagitta.Config, record *batch.Remote) (_ *offload.Reconstructor, err error) {
	if r.Token, r.TLS, err = r.load(); err != nil {
		return nil, err
	}
	client, err := offload.NewClient(r.address, r.ClientConfig)
	if err != nil {
		return nil, err
	}
	r.closers = append(r.closers, client.Close)
	var fallback func(error)
	if r.fallback {
		var mu sync.Mutex
		fallback = func(cause error) {
			mu.Lock()
			defer mu.Unlock()
			if record.LocalEvents++; record.LocalEvents == 1 {
				warnf(cmd, "falling back to this machine: %v", cause)
			}
		}
		r.closers = append(r.closers, func() error {
			if record.LocalEvents > 0 {
				warnf(cmd, "the fallback computed %s", plural(record.LocalEvents, "event"))
			}
			return nil
		})
	}
	server, err := offload.NewReconstructor(client, det, config, fallback)
	if err == nil {
		r.closers = append(r.closers, server.Close)
	}
	return server, err
}

func (r *remote) close() (err error) {
	for _, closer := range slices.Backward(r.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

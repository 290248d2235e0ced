package offload

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/sim"
)

const (
	anyPort   = "127.0.0.1:0"
	testToken = "only-for-these-tests"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// checkError wants an error that matches target, unless that is nil, and that holds the text.
func checkError(t *testing.T, err, target error, text string) {
	t.Helper()
	if err == nil || target != nil && !errors.Is(err, target) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %v with %q", err, target, text)
	}
}

// start serves with one CPU thread, until stop is called or the test ends.
func start(t testing.TB, config ServerConfig) (s *Server, stop func() error) {
	t.Helper()
	if config.Listen == "" {
		config.Listen = anyPort
	}
	config.Compute.Backend, config.Compute.Threads = "cpu", 1
	s, err := NewServer(config)
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- s.Serve(ctx) }()
	stop = sync.OnceValue(func() error {
		cancel()
		return <-done
	})
	t.Cleanup(func() { _ = stop() })
	return s, stop
}

func connect(t testing.TB, s *Server, config ClientConfig) *Client {
	t.Helper()
	c, err := NewClient(s.Addr(), config)
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// awaitMetric waits until the metrics have a line.
func awaitMetric(t *testing.T, s *Server, line string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(2 * time.Millisecond) {
		page := httptest.NewRecorder()
		s.metrics.page.ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
		if strings.Contains(page.Body.String(), "\n"+line+"\n") {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("no %q in\n%s", line, page.Body)
		}
	}
}

// echo returns its input once the gate is closed.
func echo(gate <-chan struct{}) []Module {
	specs := []Spec{{Name: "n", Type: "INT32"}}
	return []Module{{Name: "echo", Inputs: specs, Outputs: specs, Run: func(ctx context.Context, in *Message) (*Message, error) {
		select {
		case <-gate:
			return in, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}}}
}

func openGate() <-chan struct{} {
	gate := make(chan struct{})
	close(gate)
	return gate
}

func callEcho(ctx context.Context, c *Client, n int32) error {
	out, err := c.Infer(ctx, "echo", &Message{Tensors: map[string]Tensor{"n": {Data: []int32{n}}}})
	if err == nil && column[int32](out, "n")[0] != n {
		return errors.New("the answer is another request's")
	}
	return err
}

func inBackground(work func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	return done
}

func muons(t *testing.T, det *detgeom.Detector) *event.Hits {
	t.Helper()
	simulator, err := sim.New(det, sim.Config{Particles: 40})
	must(t, err)
	return simulator.Event(0).Hits
}

func tracksHere(t *testing.T, det *detgeom.Detector, config sagitta.Config, hits *event.Hits, regions ...event.Region) *event.Tracks {
	t.Helper()
	config.Backend, config.Threads = "cpu", 1
	r, err := sagitta.New(det, config)
	must(t, err)
	tracks, err := r.ReconstructAll(t.Context(), []*event.Hits{hits}, regions...)
	must(t, errors.Join(err, r.Close()))
	if tracks[0].Len() == 0 {
		t.Fatal("there are no tracks to compare")
	}
	return tracks[0]
}

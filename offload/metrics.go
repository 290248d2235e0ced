package offload

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
)

// bounds are the histograms' upper edges, in seconds.
var bounds = [...]float64{0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30}

type histogram struct {
	atMost [len(bounds)]uint64
	count  uint64
	sum    float64
}

func (h *histogram) add(d time.Duration) {
	h.count++
	h.sum += d.Seconds()
	for i, bound := range bounds {
		if d.Seconds() <= bound {
			h.atMost[i]++
		}
	}
}

func (h *histogram) write(w io.Writer, name, model string) {
	for i, bound := range bounds {
		fmt.Fprintf(w, "%s_bucket{model=%q,le=\"%g\"} %d\n", name, model, bound, h.atMost[i])
	}
	fmt.Fprintf(w, "%s_bucket{model=%q,le=\"+Inf\"} %d\n", name, model, h.count)
	fmt.Fprintf(w, "%[1]s_sum{model=%[2]q} %[3]g\n%[1]s_count{model=%[2]q} %[4]d\n", name, model, h.sum, h.count)
}

var phases = [...]struct{ name, help string }{
	{"sagitta_queue_seconds", "Time that answered requests waited for a turn."},
	{"sagitta_transfer_seconds", "Time to receive and decode answered requests, and to hand their answers to gRPC."},
	{"sagitta_compute_seconds", "Time that answered requests spent in their module."},
}

type modelMetrics struct {
	ended map[codes.Code]uint64
	times [len(phases)]histogram
}

// metrics take their labels only from the server's own names, so no client can add to them.
type metrics struct {
	waiting atomic.Int64

	mu             sync.Mutex
	models         map[string]*modelMetrics // "" has the requests that ended before theirs was known
	received, sent int64
}

func newMetrics(names []string) *metrics {
	m := &metrics{models: map[string]*modelMetrics{"": {ended: map[codes.Code]uint64{}}}}
	for _, name := range names {
		m.models[name] = &modelMetrics{ended: map[codes.Code]uint64{codes.OK: 0}}
	}
	return m
}

func (m *metrics) record(c *call, code codes.Code) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.received, m.sent = m.received+int64(c.received), m.sent+int64(c.sent)
	model := m.models[""]
	if c.module != nil {
		model = m.models[c.module.Name]
	}
	model.ended[code]++
	if code == codes.OK {
		for i, d := range [...]time.Duration{c.queue, c.transfer, c.compute} {
			model.times[i].add(d)
		}
	}
}

func declare(w io.Writer, name, kind, help string) {
	fmt.Fprintf(w, "# HELP %[1]s %[3]s\n# TYPE %[1]s %[2]s\n", name, kind, help)
}

func writeValue[T int | int64](w io.Writer, name, kind, help string, value T) {
	declare(w, name, kind, help)
	fmt.Fprintln(w, name, value)
}

func (m *metrics) write(w *bytes.Buffer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	names := slices.Sorted(maps.Keys(m.models))
	declare(w, "sagitta_requests_total", "counter", "Requests for inference that ended, by gRPC status.")
	for _, name := range names {
		ended := m.models[name].ended
		for _, code := range slices.Sorted(maps.Keys(ended)) {
			fmt.Fprintf(w, "sagitta_requests_total{model=%q,code=%q} %d\n", name, code, ended[code])
		}
	}
	for i, phase := range phases {
		declare(w, phase.name, "histogram", phase.help)
		for _, name := range names[1:] {
			m.models[name].times[i].write(w, phase.name, name)
		}
	}
	writeValue(w, "sagitta_received_bytes_total", "counter", "Bytes of requests.", m.received)
	writeValue(w, "sagitta_sent_bytes_total", "counter", "Bytes of answers.", m.sent)
	writeValue(w, "sagitta_requests_waiting", "gauge", "Requests that wait for a turn.", m.waiting.Load())
}

// metricsText is in Prometheus's text format.
func (s *Server) metricsText() []byte {
	var w bytes.Buffer
	s.metrics.write(&w)
	writeValue(&w, "sagitta_requests_computing", "gauge", "Requests that are in a module.", len(s.turns))
	writeValue(&w, "sagitta_requests_held", "gauge", "Requests that are arriving, waiting or computing.", len(s.held))
	if text, err := os.ReadFile("/proc/self/statm"); err == nil {
		var size, resident int64
		if _, err := fmt.Sscan(string(text), &size, &resident); err == nil {
			writeValue(&w, "process_resident_memory_bytes", "gauge", "Resident memory.", resident*int64(os.Getpagesize()))
		}
	}
	return w.Bytes()
}

func (s *Server) metricsHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if !s.config.admits(r.Header.Values(tokenHeader)) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "the token is missing or wrong", http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		_, _ = w.Write(s.metricsText()) // a reader that left needs no answer
	})
	return mux
}

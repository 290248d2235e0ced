package offload

import (
	"context"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/offload/internal/kserve"
)

const inferPath = "/" + kserve.Service + "/" + inferMethod

func TestMalformedRequests(t *testing.T) {
	s, _ := start(t, ServerConfig{MaxMessage: 1 << 20, Modules: echo(openGate())})
	client := connect(t, s, ClientConfig{})
	type request struct {
		*kserve.InferRequest
		raw [][]byte
	}
	const invalid, refused = codes.InvalidArgument, codes.FailedPrecondition
	one := func(name, value string) map[string]*kserve.Parameter {
		return encodeParameters(map[string]string{name: value})
	}
	for text, c := range map[string]struct {
		code  codes.Code
		spoil func(*request)
	}{
		"FP32 [1], but has 3 bytes":   {invalid, func(r *request) { r.raw[0] = r.raw[0][:3] }},
		"[4611686018427387905], but":  {invalid, func(r *request) { r.Inputs[0].Shape[0] = 1<<62 + 1 }},
		"[-1], but":                   {invalid, func(r *request) { r.Inputs[0].Shape[0] = -1 }},
		"must have the shape":         {invalid, func(r *request) { r.Inputs[0].Shape = nil }},
		"with a width from 1":         {invalid, func(r *request) { r.Inputs[0].Shape = []int64{1, math.MaxInt64} }},
		"is FP32 [-1 1], and must be": {invalid, func(r *request) { r.Inputs[0].Shape = []int64{1, 1} }},
		"is INT32 [-1], and must be":  {invalid, func(r *request) { r.Inputs[0].Datatype = "INT32" }},
		`has the type "BYTES"`:        {invalid, func(r *request) { r.Inputs[0].Datatype = "BYTES" }},
		"3 tensors but 2 raw":         {invalid, func(r *request) { r.raw = r.raw[:2] }},
		"over 256 tensors":            {invalid, func(r *request) { r.raw = make([][]byte, 257) }},
		`"z" is missing`:              {invalid, func(r *request) { r.Inputs, r.raw = r.Inputs[:2], r.raw[:2] }},
		"given twice":                 {invalid, func(r *request) { r.Inputs[1].Name = "x" }},
		`no input "w"`:                {invalid, func(r *request) { r.Inputs[1].Name = "w" }},
		`no output "w"`:               {invalid, func(r *request) { r.Outputs = []*kserve.InferRequest_Output{{Name: "w"}} }},
		"asked for twice":             {invalid, func(r *request) { r.Outputs = []*kserve.InferRequest_Output{{Name: "q"}, {Name: "q"}} }},
		`no parameter "w"`:            {invalid, func(r *request) { r.Parameters = one("w", "") }},
		"column Y has 0 rows":         {invalid, func(r *request) { r.Inputs[1].Shape[0], r.raw[1] = 0, nil }},
		"not finite":                  {invalid, func(r *request) { r.raw[0] = []byte{0, 0, 0xc0, 0x7f} }},
		"besides its raw contents":    {invalid, func(r *request) { r.Id = strings.Repeat("x", 1<<16) }},
		`"q" has the parameter "classification"`: {invalid, func(r *request) {
			r.Outputs = []*kserve.InferRequest_Output{{Name: "q", Parameters: one("classification", "2")}}
		}},
		`"x" has the parameter "shared_memory_region"`: {invalid, func(r *request) { r.Inputs[0].Parameters = one("shared_memory_region", "a") }},
		"has typed contents":                           {invalid, func(r *request) { r.Inputs[0].Contents = []byte{0x32, 0} }},
		"which the server chooses":                     {refused, func(r *request) { r.Parameters = one("settings", `{"backend": "cuda"}`) }},
		"a nominal pT is set":                          {refused, func(r *request) { r.Parameters = one("settings", `{"nominal_pt": 2}`) }},
		"is for the finder svt":                        {refused, func(r *request) { r.Parameters = one("bank_sha256", "ab") }},
		"no model":                                     {codes.NotFound, func(r *request) { r.ModelName = "w" }},
		"no version":                                   {codes.NotFound, func(r *request) { r.ModelVersion = "2" }},
		"larger than max":                              {codes.ResourceExhausted, func(r *request) { r.raw[0] = make([]byte, 1<<20) }},
	} {
		r := request{InferRequest: &kserve.InferRequest{ModelName: trackingModel}}
		for _, name := range []string{"x", "y", "z"} {
			r.Inputs, r.raw = append(r.Inputs, &kserve.Tensor{Name: name, Datatype: "FP32", Shape: []int64{1}}), append(r.raw, make([]byte, 4))
		}
		c.spoil(&r)
		frame, err := kserve.Pack(r.InferRequest, r.raw)
		must(t, err)
		err = client.conn.Invoke(t.Context(), inferPath, frame, new(kserve.Frame))
		if checkError(t, err, nil, text); status.Code(err) != c.code {
			t.Errorf("got %v, want %v", err, c.code)
		}
	}
	must(t, callEcho(t.Context(), client, 1))
	awaitMetric(t, s, "sagitta_requests_held 0")
}

func TestAFullServerPushesBackAndLosesNothing(t *testing.T) {
	const clients = 16
	gate := make(chan struct{})
	s, _ := start(t, ServerConfig{MaxRequests: 3, Modules: echo(gate)})
	var calls []<-chan error
	for n := range int32(clients) {
		client := connect(t, s, ClientConfig{Attempts: 1})
		calls = append(calls, inBackground(func() error { return callEcho(t.Context(), client, n) }))
	}
	awaitMetric(t, s, "sagitta_requests_waiting 2")
	awaitMetric(t, s, "sagitta_requests_computing 1")
	err := connect(t, s, ClientConfig{}).conn.Invoke(t.Context(), inferPath, new(kserve.Frame), new(kserve.Frame))
	if checkError(t, err, nil, "full, with 3 requests"); status.Code(err) != codes.Unavailable {
		t.Errorf("got %v", err)
	}
	close(gate)
	for _, done := range calls {
		must(t, <-done)
	}
	awaitMetric(t, s, `sagitta_requests_total{code="OK",model="echo"} 16`)
	for _, phase := range phases {
		awaitMetric(t, s, phase.name+`_bucket{model="echo",le="+Inf"} 16`)
	}
}

func TestAClientThatLeavesFreesItsPlace(t *testing.T) {
	s, _ := start(t, ServerConfig{Modules: echo(nil)})
	computing, waiting := connect(t, s, ClientConfig{}), connect(t, s, ClientConfig{})
	first := inBackground(func() error { return callEcho(t.Context(), computing, 1) })
	awaitMetric(t, s, "sagitta_requests_computing 1")
	ctx, cancel := context.WithCancel(t.Context())
	second := inBackground(func() error { return callEcho(ctx, waiting, 2) })
	awaitMetric(t, s, "sagitta_requests_waiting 1")
	cancel()
	checkError(t, <-second, context.Canceled, "")
	awaitMetric(t, s, "sagitta_requests_waiting 0")
	must(t, computing.Close())
	checkError(t, <-first, nil, "")
	awaitMetric(t, s, `sagitta_requests_total{code="Canceled",model="echo"} 2`)
	awaitMetric(t, s, "sagitta_requests_held 0")
}

func TestTheServersOwnDeadline(t *testing.T) {
	s, _ := start(t, ServerConfig{Timeout: 20 * time.Millisecond, Modules: echo(nil)})
	client := connect(t, s, ClientConfig{Attempts: 1})
	checkError(t, callEcho(t.Context(), client, 1), ErrUnavailable, "deadline")
	silent, err := client.conn.NewStream(t.Context(), &grpc.StreamDesc{}, inferPath)
	must(t, err)
	if err := silent.RecvMsg(new(kserve.Frame)); status.Code(err) != codes.DeadlineExceeded {
		t.Errorf("a client that sent nothing got %v", err)
	}
	awaitMetric(t, s, "sagitta_requests_held 0")
}

func TestDrainingFinishesWhatWasTaken(t *testing.T) {
	gate := make(chan struct{})
	s, stop := start(t, ServerConfig{Drain: time.Minute, Modules: echo(gate)})
	client := connect(t, s, ClientConfig{Attempts: 1})
	first := inBackground(func() error { return callEcho(t.Context(), client, 1) })
	second := inBackground(func() error { return callEcho(t.Context(), client, 2) })
	awaitMetric(t, s, "sagitta_requests_held 2")
	stopped := inBackground(stop)
	for !s.draining.Load() {
		time.Sleep(time.Millisecond)
	}
	close(gate)
	must(t, errors.Join(<-first, <-second, <-stopped))
}

func TestDrainingHasALimit(t *testing.T) {
	s, stop := start(t, ServerConfig{Drain: time.Millisecond, Modules: echo(nil)})
	client := connect(t, s, ClientConfig{Attempts: 1})
	call := inBackground(func() error { return callEcho(t.Context(), client, 1) })
	awaitMetric(t, s, "sagitta_requests_computing 1")
	checkError(t, stop(), nil, "had not finished")
	checkError(t, <-call, ErrUnavailable, "")
}

func TestAModulesFaultEndsOnlyItsRequest(t *testing.T) {
	s, _ := start(t, ServerConfig{Modules: append(echo(openGate()),
		Module{Name: "panics", Run: func(context.Context, *Message) (*Message, error) { panic("oh") }},
		Module{Name: "forgets", Outputs: []Spec{{Name: "n", Type: "INT8"}}, Run: func(context.Context, *Message) (*Message, error) { return nil, nil }},
	)})
	client := connect(t, s, ClientConfig{})
	for name, text := range map[string]string{"panics": "panicked: oh", "forgets": `"n" is missing`} {
		_, err := client.Infer(t.Context(), name, new(Message))
		checkError(t, err, nil, text)
	}
	must(t, callEcho(t.Context(), client, 1))
}

func TestWrongServerSettings(t *testing.T) {
	for text, config := range map[string]ServerConfig{
		"two modules":    {Modules: append(echo(nil), echo(nil)...)},
		"needs a name":   {Modules: []Module{{Name: "a b"}}},
		"type such as":   {Modules: []Module{{Name: "a", Run: echo(nil)[0].Run, Inputs: []Spec{{Name: "x", Type: "float"}}}}},
		"two detectors":  {Detectors: []*detgeom.Detector{detgeom.Barrel12(), detgeom.Barrel12()}},
		"negative":       {MaxRequests: -1},
		"a token has 16": {Token: "short"},
	} {
		config.Listen, config.Compute.Backend = anyPort, "cpu"
		_, err := NewServer(config)
		checkError(t, err, sagitta.ErrConfig, text)
	}
}

func TestASlowServerIsRetriedAndThenStoodInFor(t *testing.T) {
	s, _ := start(t, ServerConfig{Modules: echo(nil)})
	hog := connect(t, s, ClientConfig{Attempts: 1})
	inBackground(func() error { return callEcho(t.Context(), hog, 1) })
	awaitMetric(t, s, "sagitta_requests_computing 1")

	det := detgeom.CMSBarrel()
	hits, config := muons(t, det), sagitta.Config{Backend: "cpu", Threads: 1}
	client := connect(t, s, ClientConfig{Timeout: 20 * time.Millisecond, Attempts: 2})
	alone, err := NewReconstructor(client, det, config, nil)
	must(t, err)
	_, err = alone.Reconstruct(t.Context(), hits)
	checkError(t, err, ErrUnavailable, "attempt 2 of 2: no answer within 20ms")

	var causes []error
	r, err := NewReconstructor(client, det, config, func(cause error) { causes = append(causes, cause) })
	must(t, err)
	for range 2 {
		got, err := r.Reconstruct(t.Context(), hits)
		if must(t, err); !reflect.DeepEqual(got, tracksHere(t, det, config, hits)) {
			t.Error("the fallback's tracks differ")
		}
	}
	// The very same error shows that the second event did not wait for the server.
	if len(causes) != 2 || !errors.Is(causes[1], causes[0]) {
		t.Errorf("the fallback was told %v", causes)
	}

	must(t, hog.Close())
	r.client, r.retryAt = connect(t, s, ClientConfig{}), time.Time{}
	_, err = r.Reconstruct(t.Context(), hits)
	if must(t, errors.Join(err, r.Close())); len(causes) != 2 {
		t.Error("the server was not asked again")
	}
}

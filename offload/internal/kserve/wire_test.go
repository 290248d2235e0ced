package kserve

import (
	"bytes"
	"slices"
	"testing"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"
)

func inPieces(message []byte, size int) *Frame {
	f := new(Frame)
	for piece := range slices.Chunk(message, size) {
		f.data = append(f.data, mem.SliceBuffer(piece), mem.SliceBuffer{})
	}
	return f
}

// FuzzUnpack wants the same outcome however a message is cut into pieces, and that what is accepted
// survives another trip.
func FuzzUnpack(f *testing.F) {
	frame, err := Pack(&InferRequest{ModelName: "m", Inputs: []*Tensor{{Name: "x", Shape: []int64{50}}}},
		[][]byte{bytes.Repeat([]byte{1, 2, 3, 4}, 50), {}, {5}})
	if err != nil {
		f.Fatal(err)
	}
	whole := frame.data.Materialize()
	for end := range whole {
		f.Add(whole[:end+1], uint8(end%7))
	}
	f.Add([]byte{7<<3 | 2, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1}, uint8(0))
	f.Fuzz(func(t *testing.T, message []byte, size uint8) {
		var first, cut, again InferRequest
		raw, err := inPieces(message, len(message)+1).Unpack(&first)
		cutRaw, cutErr := inPieces(message, int(size)+1).Unpack(&cut)
		if (err == nil) != (cutErr == nil) || bytes.Equal(message, whole) && (err != nil || len(raw) != 3) {
			t.Fatalf("whole: %d tensors and %v; in pieces: %v", len(raw), err, cutErr)
		}
		if err != nil {
			return
		}
		frame, err := Pack(&first, raw)
		if err != nil {
			t.Fatal(err)
		}
		againRaw, err := frame.Unpack(&again)
		if err != nil || !proto.Equal(&first, &cut) || !slices.EqualFunc(raw, cutRaw, bytes.Equal) || !slices.EqualFunc(raw, againRaw, bytes.Equal) {
			t.Errorf("got %v, %v and %v: %v", &first, &cut, &again, err)
		}
	})
}

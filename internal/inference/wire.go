// Package inference has the messages of the Open Inference Protocol, and their form on the wire.
//
// To regenerate inference.pb.go, put protoc and the protoc-gen-go of go.mod's version on the path,
// and run go generate.
package inference

//go:generate protoc --go_out=. --go_opt=paths=source_relative inference.proto

import (
	"fmt"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// Service is the protocol's gRPC service.
const Service = "inference.GRPCInferenceService"

// Parsed, a message can take a hundred times its size. So all but its raw contents must be small.
const maxHeader, maxTensors = 64 << 10, 256

// A Frame is a message as it is on the wire, and all that [Codec] carries.
type Frame struct{ data mem.BufferSlice }

// rawField is the number of the field that holds a message's tensors, or 0.
func rawField(m proto.Message) protowire.Number {
	switch m.(type) {
	case *InferRequest:
		return 7
	case *InferResponse:
		return 6
	}
	return 0
}

// Pack frames a message and its raw contents. Those are not copied, and must never change again.
func Pack(m proto.Message, raw [][]byte) (*Frame, error) {
	header, err := proto.Marshal(m)
	if err != nil {
		return nil, err
	}
	data := mem.BufferSlice{mem.SliceBuffer(header)}
	for _, values := range raw {
		prefix := protowire.AppendVarint(protowire.AppendTag(nil, rawField(m), protowire.BytesType), uint64(len(values)))
		data = append(data, mem.SliceBuffer(prefix), mem.SliceBuffer(values))
	}
	return &Frame{data}, nil
}

// Len is the number of bytes.
func (f *Frame) Len() int { return f.data.Len() }

// Free gives a received frame's memory back to gRPC.
func (f *Frame) Free() {
	f.data.Free()
	f.data = nil
}

// Unpack parses a received frame into m, and returns the raw contents, which last until [Frame.Free].
func (f *Frame) Unpack(m proto.Message) (raw [][]byte, err error) {
	whole := f.data.MaterializeToBuffer(mem.DefaultBufferPool())
	f.Free()
	f.data = mem.BufferSlice{whole}
	var header []byte
	for rest := whole.ReadOnlyData(); len(rest) > 0; {
		number, kind, size := protowire.ConsumeField(rest)
		switch {
		case size < 0:
			return nil, protowire.ParseError(size)
		case number == rawField(m) && kind == protowire.BytesType:
			if len(raw) == maxTensors {
				return nil, fmt.Errorf("the message has over %d tensors", maxTensors)
			}
			_, _, tag := protowire.ConsumeTag(rest)
			values, _ := protowire.ConsumeBytes(rest[tag:])
			raw = append(raw, values)
		case len(header)+size > maxHeader:
			return nil, fmt.Errorf("the message has over %d bytes besides its raw contents; send tensors as raw contents", maxHeader)
		default:
			header = append(header, rest[:size]...)
		}
		rest = rest[size:]
	}
	return raw, proto.Unmarshal(header, m)
}

// Codec hands frames to and from gRPC as they are. That saves copies, and lets a server say what is
// wrong with one.
type Codec struct{}

// Name is that of protobuf's codec, as the bytes are the same.
func (Codec) Name() string { return "proto" }

// Marshal takes a frame from [Pack].
func (Codec) Marshal(v any) (mem.BufferSlice, error) { return v.(*Frame).data, nil }

// Unmarshal fills a frame.
func (Codec) Unmarshal(data mem.BufferSlice, v any) error {
	data.Ref()
	v.(*Frame).data = data
	return nil
}

package host

import "github.com/sagitta-hep/sagitta/backends/device"

// scanGrain is large because sharing a scan means reading its source twice.
const scanGrain = 1 << 16

// A scanner is the task of a prefix sum: first each piece's total, then each piece's scan.
type scanner struct {
	split
	dst, src []int32
	starts   []int32 // the sum before each piece
	totals   bool
}

func (q *queue) Scan(dst, src []int32, n device.Count) {
	if !q.OK("scan", device.CheckScan(dst, src, n)) {
		return
	}
	s := &q.scanner
	s.split, s.dst, s.src = splitInto(resolve(n), scanGrain, q.backend.threads, 2), dst, src
	s.starts = resized(s.starts, s.pieces)
	s.totals = true
	q.OK("scan", q.run(s, s.pieces-1)) // nothing starts after the last piece
	s.starts[0] = 0
	for i := 1; i < s.pieces; i++ {
		s.starts[i] += s.starts[i-1]
	}
	s.totals = false
	q.OK("scan", q.run(s, s.pieces))
}

func (s *scanner) do(_, piece int) {
	begin, end := s.bounds(piece)
	if s.totals {
		var sum int32
		for _, v := range s.src[begin:end] {
			sum += v
		}
		s.starts[piece+1] = sum
		return
	}
	sum := scan(s.dst[begin:end], s.src[begin:end], s.starts[piece])
	if piece == s.pieces-1 {
		s.dst[end] = sum
	}
}

// scan sets dst[i] to sum plus the total of src[:i], and returns sum plus the total of src.
func scan(dst, src []int32, sum int32) int32 {
	dst = dst[:len(src)]
	i := 0
	for ; i+4 <= len(src); i += 4 {
		in, out := (*[4]int32)(src[i:i+4]), (*[4]int32)(dst[i:i+4])
		a, b, c, d := in[0], in[1], in[2], in[3]
		out[0], out[1], out[2], out[3] = sum, sum+a, sum+a+b, sum+a+b+c
		sum += a + b + c + d
	}
	for ; i < len(src); i++ {
		dst[i], sum = sum, sum+src[i]
	}
	return sum
}

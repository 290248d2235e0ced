package cdf

import "math/rand/v2"

// Sample makes up constants and a stream of so many events, for benchmarks. Roads have about as many
// combinations as CDF's.
func Sample(events int) (*Constants, []uint32) {
	random := rand.New(rand.NewPCG(1, 2))
	c := &Constants{barrels: 1<<halfBarrels - 1}
	for set := range c.sets {
		c.steps[set] = [parameters]float32{1, 1, 1}
		for r := range rows {
			for k := range coordinates {
				c.sets[set][r].Slopes[k] = float32(random.IntN(201)-100) / (1 << 12)
			}
		}
	}
	var words []uint32
	for event := range uint32(events) {
		first := len(words)
		for range 2 {
			barrel, absent := random.Uint32N(halfBarrels), random.Uint32N(siliconLayers+1)
			for layer := range uint32(siliconLayers) {
				for more := layer != absent; more; more = random.IntN(20) == 0 {
					words = append(words, layer<<layerShift|barrel<<barrelShift|random.Uint32N(256))
				}
			}
			words = append(words, driftLayer<<layerShift, random.Uint32N(64)<<12|random.Uint32N(phiPerWedge), endPacket|random.Uint32N(1<<17))
		}
		words = append(words, ending(event&tagMask, words[first:]...))
	}
	return c, words
}

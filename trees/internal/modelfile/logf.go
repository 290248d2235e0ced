package modelfile

import "math"

// XGBoost turns its base score into a margin with the C library's logf, whose last bit is not the
// nearest for up to 3% of likely scores. Every margin inherits that bit. So logf here uses the same
// approximation as glibc from 2.28 and musl: that of Arm's Optimized Routines, which these numbers
// define.
var (
	// logfInverses has, for each sixteenth of the floats from logfStart to twice that, about the
	// inverse of its middle.
	logfInverses = [16]float64{
		1.398907162146528, 1.3403141896637998, 1.286432210124115, 1.2367150214269895,
		1.1906977166711752, 1.1479821020556429, 1.1082251448272158, 1.0711297413057381,
		1.036437278977283, 1, 0.9492859795739057, 0.8951049428609004,
		0.8476821620351103, 0.8050314851692001, 0.7664671008843108, 0.731428603316328,
	}
	// logfSeries has the coefficients of r^4 down to r in log(1 + r).
	logfSeries = [4]float64{-0.25089342214237154, 0.333456765744066, -0.4999997485802103, 1}
)

const logfStart = 0.69921875

func logf(x float32) float32 {
	if !(x > 0 && x <= math.MaxFloat32) {
		return float32(math.Log(float64(x)))
	}
	fraction, exponent := math.Frexp(float64(x))
	if fraction < logfStart {
		fraction, exponent = 2*fraction, exponent-1
	}
	const sixteenth = 1 << 23 / 16
	inverse := logfInverses[(math.Float32bits(float32(fraction))-math.Float32bits(logfStart))/sixteenth]
	r, sum := math.FMA(fraction, inverse, -1), 0.0
	for _, c := range logfSeries {
		sum = math.FMA(sum, r, c)
	}
	return float32(math.FMA(sum, r, math.FMA(float64(exponent), math.Ln2, -math.Log(inverse))))
}

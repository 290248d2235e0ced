package scoring

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/sagitta-hep/sagitta/event"
)

// The places of the features in a row. A model without names relies on them, so a new one goes last.
const (
	charge = iota
	pt
	eta
	phi
	d0
	z0
	sigmaD0
	sigmaZ0
	sigmaPhi
	sigmaEta
	sigmaQOverPt
	chi2
	ndf
	hitCount
	absEta
	d0Significance
	relativePtError
	chi2PerNDF
	crossings
	firstR
	firstAbsZ
	lastR
	lastAbsZ
	length
	minGap
	maxGap
	featureCount
)

var names = [featureCount]string{
	charge: "q", pt: "pt", eta: "eta", phi: "phi", d0: "d0", z0: "z0",
	sigmaD0: "sigma_d0", sigmaZ0: "sigma_z0", sigmaPhi: "sigma_phi", sigmaEta: "sigma_eta", sigmaQOverPt: "sigma_q_over_pt",
	chi2: "chi2", ndf: "ndf", hitCount: "nhits",
	absEta: "abs_eta", d0Significance: "d0_significance", relativePtError: "relative_pt_error", chi2PerNDF: "chi2_per_ndf",
	crossings: "crossings", firstR: "first_r", firstAbsZ: "first_abs_z", lastR: "last_r", lastAbsZ: "last_abs_z",
	length: "length", minGap: "min_gap", maxGap: "max_gap",
}

// overlap is the distance in mm up to which two hits count as one crossing of a layer. Modules that
// overlap lie a few mm apart, and layers some tens.
const overlap = 20

// FeatureNames lists the features in the order of a row. Later versions may add to its end.
func FeatureNames() []string { return slices.Clone(names[:]) }

// Features returns a row for each track, one after another, with the columns of [FeatureNames].
// What a track lacks, such as the parameters of a fit that failed, is NaN.
//
// A row depends only on that track and the positions of its hits. It has the same bits whether the
// track comes from a reconstructor or from its files.
func Features(hits *event.Hits, tracks *event.Tracks) ([]float32, error) {
	err := hits.Validate()
	if err == nil {
		err = tracks.Validate(hits.Len())
	}
	if err != nil {
		return nil, fmt.Errorf("scoring: %w", err)
	}
	rows := slices.Repeat([]float32{float32(math.NaN())}, tracks.Len()*featureCount)
	var points []point
	for i := range tracks.Len() {
		r := (*row)(rows[i*featureCount:])
		r.describeFit(tracks, i)
		points = outwards(points[:0], hits, tracks.HitsOf(i))
		r.describeHits(points)
	}
	return rows, nil
}

type row [featureCount]float32

func (r *row) describeFit(t *event.Tracks, i int) {
	if t.Status[i] == event.FitFailed {
		return
	}
	// The errors are rounded as the tracks file has them, which is 0 where another program gives none.
	sigma := func(p event.Parameter) float32 {
		if variance := t.Cov[i].At(p, p); variance > 0 {
			return float32(math.Sqrt(float64(variance)))
		}
		return float32(math.NaN())
	}
	r[eta], r[phi], r[d0], r[z0] = t.Eta[i], t.Phi[i], t.D0[i], t.Z0[i]
	r[sigmaD0], r[sigmaZ0], r[sigmaPhi], r[sigmaEta] = sigma(event.D0), sigma(event.Z0), sigma(event.Phi), sigma(event.Eta)
	r[absEta], r[d0Significance] = abs(r[eta]), finite(abs(r[d0])/r[sigmaD0])
	if t.Status[i] == event.FitOK {
		r[charge], r[pt], r[sigmaQOverPt] = float32(t.Q[i]), t.Pt[i], sigma(event.QOverPt)
		r[relativePtError] = finite(r[pt] * r[sigmaQOverPt])
	}
	if t.NDF[i] > 0 {
		r[chi2], r[ndf] = t.Chi2[i], float32(t.NDF[i])
		r[chi2PerNDF] = r[chi2] / r[ndf]
	}
}

func (r *row) describeHits(points []point) {
	r[hitCount] = float32(len(points))
	if len(points) == 0 {
		return
	}
	first, last := points[0], points[len(points)-1]
	r[firstR], r[firstAbsZ] = finite(float32(first.r)), abs(float32(first.z))
	r[lastR], r[lastAbsZ] = finite(float32(last.r)), abs(float32(last.z))
	r[crossings] = 1
	sum, least, most := 0.0, math.Inf(1), math.Inf(-1)
	for k, p := range points[1:] {
		gap := norm(p.x-points[k].x, p.y-points[k].y, p.z-points[k].z)
		if gap > overlap {
			r[crossings]++
		}
		sum, least, most = sum+gap, min(least, gap), max(most, gap)
	}
	r[length], r[minGap], r[maxGap] = finite(float32(sum)), finite(float32(least)), finite(float32(most))
}

// A point is a hit, with its distance r from the z axis.
type point struct{ x, y, z, r float64 }

// outwards orders a track's hits by their positions alone, since files do not keep a finder's order.
func outwards(points []point, hits *event.Hits, rows []int32) []point {
	for _, row := range rows {
		x, y := float64(hits.X[row]), float64(hits.Y[row])
		points = append(points, point{x, y, float64(hits.Z[row]), norm(x, y, 0)})
	}
	slices.SortFunc(points, func(a, b point) int {
		if a.r != b.r {
			return cmp.Compare(a.r, b.r)
		}
		return cmp.Or(cmp.Compare(a.z, b.z), cmp.Compare(a.x, b.x), cmp.Compare(a.y, b.y))
	})
	return points
}

// norm rounds each product, so that no processor fuses it with the sum and gets other bits.
func norm(x, y, z float64) float64 { return math.Sqrt(float64(x*x) + float64(y*y) + float64(z*z)) }

func abs(x float32) float32 { return float32(math.Abs(float64(x))) }

// finite makes an infinity missing, as XGBoost refuses to train on one.
func finite(x float32) float32 {
	if abs(x) <= math.MaxFloat32 {
		return x
	}
	return float32(math.NaN())
}

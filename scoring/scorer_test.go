package scoring_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/scoring"
	"github.com/sagitta-hep/sagitta/trees"
)

// A stump is a model of one split on its last feature. Its margin is -100 below the threshold or for a
// missing value, and 100 otherwise.
type stump struct {
	objective         string
	features, classes int
	names             string
	threshold         float64
}

func (s stump) model(t *testing.T) *trees.Model {
	t.Helper()
	tree := fmt.Sprintf(`{"left_children":[1,-1,-1],"right_children":[2,-1,-1],"split_indices":[%d,0,0],
		"split_conditions":[%g,-100,100],"default_left":[1,0,0],"split_type":[0,0,0],"sum_hessian":[2,1,1],
		"tree_param":{"num_nodes":"3","size_leaf_vector":"1"}}`, s.features-1, s.threshold)
	list, outputs, base := tree, "0", 0.0
	if s.classes == 2 {
		list, outputs = tree+","+tree, "0,1"
	}
	if s.objective != "reg:squarederror" {
		base = 0.5
	}
	model, err := trees.Parse(fmt.Appendf(nil, `{"learner":{"feature_names":[%s],"gradient_booster":{"name":"gbtree","model":{
		"gbtree_model_param":{"num_parallel_tree":"1","num_trees":"%d"},"tree_info":[%s],"trees":[%s]}},
		"learner_model_param":{"base_score":"%g","num_class":"%d","num_feature":"%d","num_target":"1"},
		"objective":{"name":%q}},"version":[2,0,0]}`, s.names, max(s.classes, 1), outputs, list, base, s.classes, s.features, s.objective))
	must(t, err)
	return model
}

func (s stump) scorer(t *testing.T) *scoring.Scorer {
	t.Helper()
	scorer, err := scoring.New(s.model(t))
	must(t, err)
	t.Cleanup(func() { must(t, scorer.Close()) })
	return scorer
}

func TestModelsGetTheirFeatures(t *testing.T) {
	const plain = "reg:squarederror"
	for name, c := range map[string]struct {
		stump
		want []float64
	}{
		"by name, in any order":  {stump{plain, 2, 0, `"max_gap","z0"`, 7.5}, []float64{-100, 100, -100}},
		"of hits, without a fit": {stump{plain, 1, 0, `"first_r"`, 11}, []float64{100, -100, 100}},
		"the first two":          {stump{plain, 2, 0, "", 0}, []float64{100, -100, -100}},
		"all, without names":     {stump{plain, len(scoring.FeatureNames()), 0, "", 1}, []float64{100, 100, -100}},
		"as a probability":       {stump{"binary:logistic", 1, 0, `"nhits"`, 3}, []float64{1, 0, 0}},
	} {
		scorer := c.scorer(t)
		var group sync.WaitGroup
		for range 3 {
			group.Go(func() {
				hits, tracks := threeTracks()
				err := scorer.Score(t.Context(), hits, tracks)
				if err != nil || !slices.EqualFunc(tracks.Score, c.want, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
					t.Errorf("%s: got %v, %v, want %v", name, tracks.Score, err, c.want)
				}
			})
		}
		group.Wait()
		none := new(event.Tracks)
		if err := scorer.Score(t.Context(), new(event.Hits), none); err != nil || none.Score == nil {
			t.Errorf("%s: an event without tracks has no column of scores: %v", name, err)
		}
	}
}

func TestScoresOnEveryBackend(t *testing.T) {
	devicetest.EachBackend(t, func(t *testing.T, b backends.Backend) {
		scorer, err := scoring.NewOn(b, stump{"reg:squarederror", 1, 0, `"first_r"`, 11}.model(t))
		must(t, err)
		hits, tracks := threeTracks()
		must(t, errors.Join(scorer.Score(t.Context(), hits, tracks), scorer.Close()))
		if !slices.Equal(tracks.Score, []float64{100, -100, 100}) {
			t.Errorf("got %v", tracks.Score)
		}
		q, err := b.NewQueue()
		must(t, err) // the backend is still the caller's
		must(t, q.Close())
	})
}

func TestModelsThatCannotScore(t *testing.T) {
	for want, s := range map[string]stump{
		`feature "fake" is none`:     {"binary:logistic", 2, 0, `"pt","fake"`, 0},
		"100 features without names": {"binary:logistic", 100, 0, "", 0},
		"2 outputs":                  {"multi:softmax", 1, 2, "", 0},
	} {
		_, err := scoring.New(s.model(t))
		wantError(t, err, want)
	}
	_, err := scoring.New(nil)
	wantError(t, err, "nil")

	hits, tracks := threeTracks()
	wantError(t, stump{"count:poisson", 1, 0, `"nhits"`, 3}.scorer(t).Score(t.Context(), hits, tracks), "track 1 the score +Inf")
	if tracks.Score != nil {
		t.Errorf("a failure left the scores %v", tracks.Score)
	}
}

func TestCut(t *testing.T) {
	hits, tracks := threeTracks()
	_, err := scoring.Cut(hits, tracks, 0)
	wantError(t, err, "no scores")
	tracks.Score = []float64{0.5, math.Nextafter(0.5, 0), 0.9}
	_, err = scoring.Cut(hits, tracks, math.NaN())
	if wantError(t, err, "NaN"); !errors.Is(err, backends.ErrConfig) {
		t.Errorf("%v is no ErrConfig", err)
	}

	if all, err := scoring.Cut(hits, tracks, -1); err != nil || !reflect.DeepEqual(all, tracks) {
		t.Errorf("a cut below every score gave %+v, %v", all, err)
	}
	kept, err := scoring.Cut(hits, tracks, 0.5)
	must(t, err)
	must(t, kept.Validate(hits.Len()))
	if !slices.Equal(kept.Score, []float64{0.5, 0.9}) || kept.Status[1] != event.FitFailed || !slices.Equal(kept.Hits, []int32{2, 0, 3, 1, 6}) {
		t.Errorf("got %+v", kept)
	}
	none, err := scoring.Cut(hits, tracks, 1)
	must(t, err)
	must(t, none.Validate(hits.Len()))
	if none.Len() != 0 || none.Score == nil || tracks.Len() != 3 {
		t.Errorf("a cut above every score gave %+v, and left %d tracks", none, tracks.Len())
	}
}

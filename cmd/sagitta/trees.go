package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/trees"
	"github.com/sagitta-hep/sagitta/trees/treeio"
)

const treesInputHelp = `MODEL is XGBoost's JSON or UBJSON, or LightGBM's text. DATA is a CSV, ROOT or Parquet table. Features are
matched by name if the model has names, and otherwise are the leading columns. An empty cell, NaN or NA is
a missing value.`

// treesFlags say how a model meets a table.
type treesFlags struct {
	backend                  backends.Backend
	rounds, categories, tree string
}

func (f *treesFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.rounds, "rounds", "all", "use the rounds `R`: all, best as early stopping chose, the first N, or BEGIN:END from 0 without END")
	flags.StringVar(&f.categories, "categories", "", "`what` categorical columns hold, for a model trained on a data frame: values or codes")
	flags.StringVar(&f.tree, "tree", "", "the `name` of the tree, in a ROOT file where several would do")
	addOpenBackendFlags(cmd, &f.backend)
}

// A treesJob is a model that is ready for a table.
type treesJob struct {
	rounds    treeio.Rounds
	in        *treeio.Reader
	predictor *trees.Predictor
}

// loadTrees adds advice to the error for a model that needs to be told what its categories are.
func loadTrees(path string, coded bool, advice string) (*trees.Model, error) {
	if coded {
		return trees.Load(path, trees.CategoryCodes)
	}
	m, err := trees.Load(path)
	if errors.Is(err, trees.ErrCoded) {
		// The advice for Go gives way to that for the command.
		return nil, usagef("%w; %s", errors.Unwrap(err), advice)
	}
	return m, err
}

func (f *treesFlags) load(path string) (*trees.Model, error) {
	if !slices.Contains([]string{"", "values", "codes"}, f.categories) {
		return nil, usagef("--categories is %q, and must be values or codes", f.categories)
	}
	return loadTrees(path, f.categories != "", "say which the table holds, with --categories values or --categories codes")
}

func (f *treesFlags) data(cmd *cobra.Command, path string) treeio.Data {
	return treeio.Data{Path: path, Tree: f.tree, Values: f.categories == "values", Warn: warner(cmd)}
}

// openTable names the flag and the model in the error for a setting that cannot act.
func openTable(model *trees.Model, modelPath string, data treeio.Data) (*treeio.Reader, error) {
	in, err := treeio.Open(model, data)
	if data.Values && errors.Is(err, backends.ErrConfig) {
		err = fmt.Errorf("--categories values: %s: %w", modelPath, err)
	}
	return in, err
}

func (f *treesFlags) run(cmd *cobra.Command, modelPath, dataPath string, work func(*treesJob) error) (err error) {
	whole, err := f.load(modelPath)
	if err != nil {
		return err
	}
	var job treesJob
	if job.rounds, err = treeio.ParseRounds(whole, f.rounds); err != nil {
		return fmt.Errorf("--rounds: %s: %w", modelPath, err)
	}
	model, err := job.rounds.Of(whole)
	if err != nil {
		return err
	}
	if job.in, err = openTable(model, modelPath, f.data(cmd, dataPath)); err != nil {
		return err
	}
	defer job.in.Close()
	if job.predictor, err = trees.NewPredictor(f.backend, model); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, job.predictor.Close()) }()
	announceRounds(cmd, modelPath, whole, job.rounds, "--rounds best")
	f.announceColumns(cmd, model, job.in.Headings)
	return work(&job)
}

// announceRounds is for a model that stopped early, of which XGBoost's Booster uses all rounds and its
// scikit-learn classes only those up to the best.
func announceRounds(cmd *cobra.Command, name string, m *trees.Model, used treeio.Rounds, how string) {
	best := treeio.Rounds{End: m.BestRounds()}
	if best.End == 0 || best.End == m.Rounds() {
		return
	}
	advice := ""
	if used != best {
		advice = fmt.Sprintf("; %s uses %v", how, best)
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "sagitta: %s stopped early, and was best after %d of its %d rounds. Using rounds %v%s\n",
		name, best.End, m.Rounds(), used, advice)
}

// announceColumns says what was assumed of the table.
func (f *treesFlags) announceColumns(cmd *cobra.Command, model *trees.Model, headings []string) {
	if model.FeatureNames() == nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "sagitta: the model has no names for its features, so they are the leading columns, %q to %q\n",
			headings[0], headings[len(headings)-1])
	}
	// LightGBM always records what a data frame's codes stand for, and XGBoost only from 3.1.
	if f.categories == "codes" || model.Library() != "XGBoost" {
		return
	}
	var unknown []string
	categories := model.Categories()
	for _, feature := range slices.Sorted(maps.Keys(categories)) {
		if categories[feature] == nil {
			unknown = append(unknown, strconv.Quote(headings[feature]))
		}
	}
	if unknown != nil {
		warnf(cmd, "the model does not record the categories of %s, so the table must hold "+
			"the codes that training used, such as pandas's cat.codes; --categories codes says that it does", strings.Join(unknown, ", "))
	}
}

// Package treechoice helps to choose among models of boosted trees, after Wassermann et al. (2021).
//
// It measures each model's accuracy on a labelled table and its throughput on a backend, and finds the
// Pareto front of the two. It also fits two laws of throughput: one of the work that the evaluator does
// for a model, and one of the hyperparameters alone, which can speak for a model that was never trained.
package treechoice

// Package likelihood fits models to unbinned events by maximum likelihood, on any backend.
//
// A [Model] comes from a [Spec] or a TOML file. [Model.Bind] puts events on a processor, and the
// [Likelihood] that it returns fits, and finds MINOS intervals, profiles and contours. Gradients are
// exact, and results have the same bits on every backend and with any number of threads.
//
// docs/companions/fits.md defines the shapes, the expressions and the file.
package likelihood

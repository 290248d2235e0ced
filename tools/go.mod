module github.com/sagitta-hep/sagitta/tools

go 1.26.0

package main

import "github.com/sagitta-hep/sagitta/internal/batch"

type shardFlag struct{ shard *batch.Shard }

func (f shardFlag) Set(text string) (err error) {
	*f.shard, err = batch.ParseShard(text)
	return err
}

func (shardFlag) String() string { return "" }

func (shardFlag) Type() string { return "shard" }

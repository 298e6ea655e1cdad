// Command beam scores CSV shards with a saved network, as an Apache Beam pipeline. It is
// a module of its own, so the library stays free of dependencies.
//
//	go run . -model prices.model -input 'shards/*.csv' -output scores
//
// Each shard starts with a header that names the network's features, in any order and
// among any other columns. For shards/a.csv it writes scores/a.csv.scores, a CSV file with
// each row's line number and outputs. Rows that cannot be scored go to
// scores/rejected.jsonl, each with its shard, line and error.
//
// The pipeline runs in this process, on Beam's Prism runner. These flags move it to a
// cluster, whose workers must all reach the input and the output (gs:// paths work). None
// of the three has been run.
//
//	-runner flink -endpoint JOB_SERVER:8099
//	-runner spark -endpoint JOB_SERVER:8099
//	-runner dataflow -project PROJECT -region REGION -staging_location gs://BUCKET/staging
package main

import (
	"cmp"
	"context"
	"flag"
	"log"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/gcs"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/flink"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/spark"
	"github.com/backprop/backprop"
)

func main() {
	model := flag.String("model", "", "file that SaveFile wrote")
	input := flag.String("input", "", "pattern of the shards in one folder, such as 'shards/*.csv'")
	output := flag.String("output", "", "folder for the scores")
	flag.Parse()
	beam.Init() // on a cluster's worker, this never returns
	if *model == "" || *input == "" || *output == "" {
		log.Fatal("give -model, -input and -output")
	}
	net, err := backprop.LoadFile(*model)
	if err != nil {
		log.Fatal(err)
	}
	if err := run(context.Background(), cmp.Or(*runners.Runner, "prism"), net, *input, *output); err != nil {
		log.Fatal(err)
	}
}

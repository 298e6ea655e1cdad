package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/fileio"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/backprop/backprop"
)

func init() {
	register.DoFn3x1[context.Context, fileio.ReadableFile, func(rejection), error](&scoreFn{})
	register.DoFn3x1[context.Context, []byte, func(*rejection) bool, error](&writeRejectionsFn{})
	register.Emitter1[rejection]()
	register.Iter1[rejection]()
}

// run scores the shards that match a pattern, each on whichever worker the runner picks.
func run(ctx context.Context, runner string, net *backprop.Network, pattern, folder string) error {
	if len(net.Config().Features) == 0 {
		return errors.New("the network has no feature names to find its columns by; set Config.Features")
	}
	if strings.ContainsAny(path.Dir(filepath.ToSlash(pattern)), "*?[") {
		return fmt.Errorf("the pattern %q spans folders, whose shards could share a name; give one folder", pattern)
	}
	p, s := beam.NewPipelineWithRoot()
	matches := fileio.MatchFiles(s, pattern, fileio.MatchEmptyDisallow())
	shards := fileio.ReadMatches(s, beam.Reshuffle(s, matches)) // or the worker that lists them would score them all
	rejections := beam.ParDo(s, &scoreFn{Net: net, Folder: folder}, shards)
	// As a side input, even no rejections replace the file of an earlier run.
	beam.ParDo0(s, &writeRejectionsFn{Path: folder + "/rejected.jsonl"}, beam.Impulse(s), beam.SideInput{Input: rejections})
	_, err := beam.Run(ctx, runner, p)
	return err
}

// A scoreFn writes the scores of a shard. If the runner repeats it, it writes the same
// file again.
type scoreFn struct {
	Net    *backprop.Network // Beam sends a DoFn's fields to its workers as JSON
	Folder string
}

func (f *scoreFn) ProcessElement(ctx context.Context, shard fileio.ReadableFile, emit func(rejection)) error {
	rows, err := shard.Open(ctx)
	if err != nil {
		return err
	}
	defer rows.Close()
	name := filepath.Base(shard.Metadata.Path)
	return writeFile(ctx, f.Folder+"/"+name+".scores", func(scores io.Writer) error {
		return score(f.Net, rows, scores, func(line int, err error) { emit(rejection{name, line, err.Error()}) })
	})
}

// A rejection is a row that has no score.
type rejection struct {
	Shard string `json:"shard"`
	Line  int    `json:"line"`
	Error string `json:"error"`
}

type writeRejectionsFn struct{ Path string }

func (f *writeRejectionsFn) ProcessElement(ctx context.Context, _ []byte, next func(*rejection) bool) error {
	return writeFile(ctx, f.Path, func(w io.Writer) error {
		for r := new(rejection); next(r); {
			if err := json.NewEncoder(w).Encode(r); err != nil {
				return err
			}
		}
		return nil
	})
}

// writeFile writes to any file system that Beam knows.
func writeFile(ctx context.Context, name string, write func(io.Writer) error) error {
	fs, err := filesystem.New(ctx, name)
	if err != nil {
		return err
	}
	defer fs.Close()
	file, err := fs.OpenWrite(ctx, name)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	return errors.Join(write(buffered), buffered.Flush(), file.Close())
}

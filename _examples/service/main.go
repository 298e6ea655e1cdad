// Service says over HTTP, on loopback, whether a parcel will be late, with a probability and
// three reasons. It starts from an embedded model, learns from each delivery that it is sent,
// and now and then retrains a clone in the background, which takes over if it scores better.
//
//	go run ./_examples/service
//
//	curl 127.0.0.1:8080/classify -d '{"distance": 400, "carrier": "air", "weight": 12}'
//	curl 127.0.0.1:8080/learn -d '{"distance": 400, "carrier": "road", "arrival": "late"}'
//	curl 127.0.0.1:8080/status
//
// The model knows its fields: that the carrier is text, and that the weight is optional.
// Ctrl-C ends the service once the requests under way are answered. What it learned is
// not saved. The model and its synthetic rows come from generate.go.
package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/backprop/backprop"
)

//go:generate go run generate.go
var (
	//go:embed parcel.model
	modelFile []byte
	//go:embed rows.json
	rowsFile []byte
)

func main() {
	port := flag.Int("port", 8080, "the port on 127.0.0.1; 0 picks a free one")
	pause := flag.Duration("retrain", 10*time.Second, "the pause between retrainings")
	flag.Parse()

	l, err := loadLearner()
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", *port))
	if err != nil {
		log.Fatalf("%v; choose another with -port", err)
	}
	log.Printf("serving http://%v/status, /classify and /learn; Ctrl-C ends it", listener.Addr())
	if err := serve(ctx, listener, l, *pause); err != nil {
		log.Fatal(err)
	}
	log.Print("shut down")
}

func loadLearner() (*learner, error) {
	model, err := backprop.Load(bytes.NewReader(modelFile))
	if err != nil {
		return nil, err
	}
	var rows struct{ Train, HeldOut backprop.Dataset }
	if err := json.Unmarshal(rowsFile, &rows); err != nil {
		return nil, err
	}
	return newLearner(model, rows.Train, rows.HeldOut), nil
}

// serve answers requests and retrains until ctx ends, and returns when both have stopped.
func serve(ctx context.Context, listener net.Listener, l *learner, pause time.Duration) error {
	var retraining sync.WaitGroup
	defer retraining.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	retraining.Add(1)
	go func() {
		defer retraining.Done()
		l.keepRetraining(ctx, pause)
	}()

	const timeout = 5 * time.Second
	server := &http.Server{Handler: routes(l), ReadTimeout: timeout, WriteTimeout: timeout, IdleTimeout: time.Minute, MaxHeaderBytes: maxRequestBytes}
	failure := make(chan error, 1)
	go func() { failure <- server.Serve(listener) }()
	select {
	case err := <-failure:
		return err
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(context.Background(), 3*timeout)
		defer cancel()
		return server.Shutdown(grace)
	}
}

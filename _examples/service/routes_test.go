package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/backprop/backprop"
)

var requests = flag.Int("requests", 2000, "how many requests TestAnswersDuringRetraining sends")

const (
	parcel = `{"weight": 12, "carrier": "road", "distance": 400}`
	lesson = `{"weight": 12, "carrier": "road", "distance": 400, "arrival": "late"}`
)

// post returns an error unless the reply has the status and holds the text.
func post(client *http.Client, url, body string, status int, text string) error {
	response, err := client.Post(url, "application/json", strings.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && (response.StatusCode != status || !strings.Contains(string(reply), text)) {
		return fmt.Errorf("%s %.100s: got %d %s, want %d and %s", url, body, response.StatusCode, reply, status, text)
	}
	return err
}

func TestClassifyAndLearn(t *testing.T) {
	l := embeddedLearner(t)
	server := httptest.NewServer(routes(l))
	defer server.Close()
	before, err := l.live.Load().Classify(lateParcel)
	check(t, err)

	check(t, post(server.Client(), server.URL+"/classify", parcel, 200, `"class":"late"`))
	check(t, post(server.Client(), server.URL+"/learn", lesson, 200, `"learned":1,`))
	if after, err := l.live.Load().Classify(lateParcel); err != nil || after.Probability <= before.Probability {
		t.Errorf("a lesson took %+v to %+v, %v", before, after, err)
	}

	status := httptest.NewRecorder()
	routes(l).ServeHTTP(status, httptest.NewRequest("GET", "/status", nil))
	if got, want := status.Body.String(), `{"learned":1,"retrained":0,"swapped":0}`+"\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestGapsAndNewTextAreAnswered(t *testing.T) {
	server := httptest.NewServer(routes(embeddedLearner(t)))
	defer server.Close()
	for body, class := range map[string]string{
		`{"distance": 400, "carrier": "air"}`:                   "on time",
		`{"distance": 400, "carrier": "Road ", "weight": null}`: "late",
		`{"distance": 30, "carrier": "bicycle", "weight": 1}`:   "on time",
		`{"distance": null, "carrier": "air", "weight": 1}`:     "on time",
	} {
		check(t, post(server.Client(), server.URL+"/classify", body, 200, class))
	}
}

func TestBadRequestsChangeNothing(t *testing.T) {
	l := embeddedLearner(t)
	server := httptest.NewServer(routes(l))
	defer server.Close()
	before := l.live.Load().Weights()

	for _, c := range []struct {
		old, new string // an edit to a good lesson
		status   int
		text     string
	}{
		{lesson, "", 400, "JSON"},
		{lesson, lesson + lesson, 400, "invalid character"},
		{"400", `"far"`, 400, "distance"},
		{"400", "1e999", 400, "1e999"},
		{`"road"`, "2", 400, "carrier"},
		{"distance", "distnace", 400, "distance"},
		{"late", "lost", 400, "on time"},
		{"400", strings.Repeat(" ", maxRequestBytes) + "400", 413, "too large"},
	} {
		if err := post(server.Client(), server.URL+"/learn", strings.Replace(lesson, c.old, c.new, 1), c.status, c.text); err != nil {
			t.Error(err)
		}
	}
	if l.status() != (counts{}) || !slices.Equal(l.live.Load().Weights(), before) {
		t.Error("a refused request was learned from")
	}
}

func TestAnswersDuringRetraining(t *testing.T) {
	const clients = 8
	l := embeddedLearner(t)
	server := httptest.NewServer(routes(l))
	defer server.Close()
	server.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = clients

	var sent, lessons atomic.Int64
	var load sync.WaitGroup
	for range clients {
		load.Add(1)
		go func() {
			defer load.Done()
			for n := sent.Add(1); n <= int64(*requests) && !t.Failed(); n = sent.Add(1) {
				path, body, text := "/classify", parcel, `"class":"late"`
				if n%10 == 0 {
					path, body, text = "/learn", lesson, `"learned"`
					lessons.Add(1)
				}
				if err := post(server.Client(), server.URL+path, body, 200, text); err != nil {
					t.Error(err)
				}
			}
		}()
	}
	for busy := true; busy; busy = sent.Load() < int64(*requests) && !t.Failed() {
		if err := l.retrain(t.Context(), backprop.FitOptions{Workers: 1}); err != nil {
			t.Error(err)
		}
	}
	load.Wait()

	t.Logf("%d requests: %+v", *requests, l.status())
	if got := l.status().Learned; got != int(lessons.Load()) {
		t.Errorf("it learned %d of %d lessons", got, lessons.Load())
	}
}

func TestServeRetrainsAndShutsDown(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	l := untrainedLearner(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	done := make(chan error, 1)
	go func() { done <- serve(ctx, listener, l, time.Millisecond) }()

	check(t, post(http.DefaultClient, "http://"+listener.Addr().String()+"/learn", lesson, 200, `"learned":1,`))
	for l.status().Retrained == 0 {
		time.Sleep(time.Millisecond)
	}
	stop()
	check(t, <-done)
	if got, want := l.status(), (counts{1, 1, 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if _, err := listener.Accept(); err == nil {
		t.Error("the listener is still open")
	}
}

func TestAnswersGiveTheirReasons(t *testing.T) {
	l := embeddedLearner(t)
	got, err := classify(l.live.Load(), l.features, []float64{450, backprop.Category("air"), 15})
	check(t, err)
	if got.Class != "on time" || len(got.Reasons) != 3 || got.Reasons[0].Field != "carrier" || got.Reasons[0].Effect <= 0 {
		t.Errorf("a typical parcel by air gets %+v", got)
	}
}

//go:build unix

package backprop

import (
	"bufio"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func wantFolderHolds(t *testing.T, folder string, want ...string) {
	t.Helper()
	var got []string
	for _, entry := range must(os.ReadDir(folder)) {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the folder holds %q, want %q", got, want)
	}
}

func TestSaveFileKeepsPermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	noError(t, os.WriteFile("plain", nil, 0o666))
	noError(t, everyFieldNetwork(false).SaveFile("model"))
	if got, want := must(os.Stat("model")).Mode(), must(os.Stat("plain")).Mode(); got != want {
		t.Errorf("a new file has mode %v, want %v", got, want)
	}
	for i, mode := range []fs.FileMode{0o600, 0o666, 0o440} {
		net := everyFieldNetwork(i%2 == 0)
		noError(t, os.Chmod("model", mode))
		noError(t, net.SaveFile("model"))
		wantTwinNetworks(t, must(LoadFile("model")), net)
		if got := must(os.Stat("model")).Mode(); got != mode {
			t.Errorf("mode %v became %v", mode, got)
		}
	}
	wantFolderHolds(t, ".", "model", "plain")
}

func TestSaveFileFollowsLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	noError(t, os.MkdirAll("store/inner", 0o777))
	noError(t, os.Symlink("store/inner", "short"))
	noError(t, os.Symlink("../model", "store/inner/link"))
	noError(t, os.Symlink(must(filepath.Abs("short/link")), "current"))
	for _, single := range []bool{false, true} { // the first time, the links lead to no file
		net := everyFieldNetwork(single)
		noError(t, net.SaveFile("current"))
		wantTwinNetworks(t, must(LoadFile("store/model")), net)
		wantFolderHolds(t, ".", "current", "short", "store")
	}
}

func TestFailedSaveFileLeavesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	net := everyFieldNetwork(false)
	noError(t, net.SaveFile("model"))
	noError(t, os.Symlink("loop", "loop"))
	for _, path := range []string{"model", "new"} {
		wantError(t, new(Network).SaveFile(path), ErrValue, path)
	}
	wantError(t, net.SaveFile("missing/model"), fs.ErrNotExist, "missing/model")
	wantError(t, net.SaveFile("."), ErrValue, "no regular file")
	wantError(t, net.SaveFile(""), ErrValue, "no regular file")
	if net.SaveFile("loop") == nil {
		t.Error("saved through a loop of links")
	}
	wantFolderHolds(t, ".", "loop", "model")
	wantTwinNetworks(t, must(LoadFile("model")), net)

	_, err := LoadFile("new")
	wantError(t, err, fs.ErrNotExist)
	noError(t, os.Truncate("model", 50))
	_, err = LoadFile("model")
	wantError(t, err, ErrFormat, `"model"`)
}

var (
	saveKills   = flag.Int("kills", 10, "how often TestKilledSaveLeavesAFileThatLoads kills its child")
	saveForever = flag.String("save-forever", "", "makes that test the child, which saves to this path")
)

func TestKilledSaveLeavesAFileThatLoads(t *testing.T) {
	if testing.Short() {
		t.Skip("starts processes")
	}
	nets := []*Network{must(New(Config{Layers: []int{200, 200}})), must(New(Config{Layers: []int{300, 100}}))}
	if *saveForever != "" {
		for i := 0; ; i++ {
			noError(t, nets[i%2].SaveFile(*saveForever))
			fmt.Println("saved") // ends the child if its parent has gone
		}
	}
	r, folder := seeded(1), t.TempDir()
	path := filepath.Join(folder, "model")
	for range *saveKills {
		child := exec.Command(must(os.Executable()), "-test.run=^"+t.Name()+"$", "-save-forever="+path)
		output := must(child.StdoutPipe())
		if err := child.Start(); err != nil {
			t.Skipf("cannot run the test binary, as under an emulator: %v", err)
		}
		line, _ := bufio.NewReader(output).ReadString('\n')
		time.Sleep(time.Duration(r.IntN(5000)) * time.Microsecond)
		child.Process.Kill()
		child.Wait()
		if line != "saved\n" {
			t.Fatalf("the child said %q", line)
		}
		loaded := must(LoadFile(path))
		wantTwinNetworks(t, loaded, nets[slices.Index([]int{200, 300}, loaded.Config().Layers[0])])
	}
	t.Logf("%d of %d kills cut a temporary file short", len(must(os.ReadDir(folder)))-1, *saveKills)
}

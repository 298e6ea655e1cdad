// Command speed times backprop beside its peers and prints Markdown tables.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/backprop/backprop/_bench/internal/harness"
)

var (
	rounds    = flag.Int("rounds", 0, "rounds for each row; zero means the row's own number")
	withGoMLX = flag.Bool("gomlx", true, "time GoMLX too")
)

// A table is a titled group of rows.
type table struct {
	title, note string
	columns     []string // after the row's name
	rows        []row
}

// A row is one workload. Its measure returns a cell for each column.
type row struct {
	name    string
	peers   []*harness.Peer
	measure func() ([]string, error)
}

func main() {
	log.SetFlags(0)
	selected := regexp.MustCompile("")
	flag.TextVar(selected, "run", selected, "only the rows whose names match this `regexp`")
	list := flag.Bool("list", false, "print the rows' names and time nothing")
	flag.Parse()
	if *rounds < 0 {
		log.Fatal("-rounds must not be negative")
	}
	tables := []table{oneRowTable(), manyRowsTable(), resultsTable()}
	var rows []row
	for i, t := range tables {
		tables[i].rows = slices.DeleteFunc(t.rows, func(r row) bool { return !selected.MatchString(r.name) })
		rows = append(rows, tables[i].rows...)
	}
	if len(rows) == 0 {
		log.Fatalf("no row matches %q; -list prints their names", selected)
	}
	if *list {
		for _, r := range rows {
			fmt.Println(r.name)
		}
		return
	}
	if err := harness.CheckDirectory(); err != nil {
		log.Fatal(err)
	}
	printVersions(rows)
	for _, t := range tables {
		if err := t.print(); err != nil {
			log.Fatal(err)
		}
	}
}

func printVersions(rows []row) {
	cpu := "unknown CPU"
	info, _ := os.ReadFile("/proc/cpuinfo")
	if match := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); match != nil {
		cpu = string(match[1])
	}
	if isWide {
		cpu += " with AVX-512"
	}
	fmt.Printf("- %s, %d cores\n- %s %s/%s\n", cpu, runtime.NumCPU(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	seen := map[*harness.Peer]bool{}
	for _, r := range rows {
		for _, peer := range r.peers {
			if !seen[peer] && isWanted(peer) {
				fmt.Println(peer.Describe())
			}
			seen[peer] = true
		}
	}
}

// print measures the rows, and prints each as it ends.
func (t table) print() error {
	if len(t.rows) == 0 {
		return nil
	}
	fmt.Printf("\n## %s\n\n%s\n\n", t.title, t.note)
	printCells("Row", t.columns)
	fmt.Println("|---|" + strings.Repeat("--:|", len(t.columns)))
	for _, r := range t.rows {
		cells, err := r.measure()
		if errors.Is(err, harness.ErrNoData) {
			log.Print(err)
			cells = append([]string{skipped}, make([]string, len(t.columns)-1)...)
		} else if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		printCells(r.name, cells)
	}
	return nil
}

func printCells(name string, cells []string) {
	fmt.Printf("| %s | %s |\n", name, strings.Join(cells, " | "))
}

func isWanted(peer *harness.Peer) bool { return peer != harness.GoMLX || *withGoMLX }

func takesPart(peer *harness.Peer) bool {
	if !isWanted(peer) {
		return false
	}
	_, err := peer.Version()
	return err == nil
}

const skipped = "skipped"

// comparisonColumns head the cells of [compare].
var comparisonColumns = []string{"backprop", "Peer", "Its time", "Ratio", "Target", "Verdict"}

// compare gives both times, multiplied by unit, and judges their ratio. A target of
// zero is none. Ours misses however fast it is, unless it is good enough.
func compare(ours, theirs *lane, peer *harness.Peer, unit, target float64, goodEnough bool) []string {
	cells := []string{figure(ours.time() * unit), peer.Name, skipped, "", "", ""}
	if theirs != nil {
		if theirs.threads > 1 {
			cells[1] += fmt.Sprintf(", %d threads", theirs.threads)
		}
		cells[2] = figure(theirs.time() * unit)
		copy(cells[3:], judge(theirs.time()/ours.time(), target, goodEnough))
	}
	return cells
}

// judge returns the cells for the ratio, the target and the verdict.
func judge(ratio, target float64, goodEnough bool) []string {
	cells := []string{fmt.Sprintf("%.2f×", ratio), fmt.Sprintf("%g×", target), "met"}
	if target == 0 {
		cells[1], cells[2] = "", ""
	} else if ratio < target || !goodEnough {
		cells[2] = "**missed**"
	}
	return cells
}

// figure prints a time with about three digits, or as a whole number.
func figure(v float64) string {
	if v >= 100 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.3g", v)
}

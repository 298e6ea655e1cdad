package backprop

import (
	"fmt"
	"go/ast"
	"go/doc"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A manualProgram is a whole Go program in a Markdown page.
type manualProgram struct {
	line           int
	source, output string // no output: the page shows none
}

var (
	fencedBlock  = regexp.MustCompile("(?ms)^```(\\w*)[^\n]*\n(.*?)^```")
	wholeProgram = regexp.MustCompile(`^(\s*//.*\n)*\s*package main\b`)
)

func manualPrograms(page string) []manualProgram {
	var programs []manualProgram
	blocks := fencedBlock.FindAllStringSubmatchIndex(page, -1)
	block := func(i int) (language, text string) {
		return page[blocks[i][2]:blocks[i][3]], page[blocks[i][4]:blocks[i][5]]
	}
	for i := range blocks {
		language, source := block(i)
		if language != "go" || !wholeProgram.MatchString(source) {
			continue
		}
		program := manualProgram{line: 1 + strings.Count(page[:blocks[i][0]], "\n"), source: source}
		if i+1 < len(blocks) {
			if language, text := block(i + 1); language == "text" {
				program.output = text
			}
		}
		programs = append(programs, program)
	}
	return programs
}

func TestManualProgramsAreFound(t *testing.T) {
	page := strings.ReplaceAll(`~go
fragment()
~
~go
package main // a
~
It prints:
~text
A
~
~go
// Command b.
package main
~
~sh
package main
~
~text
not b's
~
`, "~", "```")
	want := []manualProgram{{4, "package main // a\n", "A\n"}, {11, "// Command b.\npackage main\n", ""}}
	if got := manualPrograms(page); !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// pastedExamples returns each godoc example, by name, as the file that a reader copies.
// Only the package and the functions are renamed, so that all compile at once and none is linked.
func pastedExamples(t *testing.T) map[string]string {
	positions := token.NewFileSet()
	var files []*ast.File
	for _, path := range must(filepath.Glob("*_test.go")) {
		files = append(files, must(parser.ParseFile(positions, path, nil, parser.ParseComments)))
	}
	sources := map[string]string{}
	for _, example := range doc.Examples(files...) {
		name := "Example" + example.Name
		if example.Play == nil {
			t.Errorf("%s does not stand alone", name)
			continue
		}
		if example.Output == "" {
			t.Errorf("%s has no output to check", name)
		}
		example.Play.Name.Name = "pasted"
		var source strings.Builder
		noError(t, format.Node(&source, positions, example.Play))
		sources[name] = strings.Replace(source.String(), "func main(", "func "+name+"(", 1)
		for _, declaration := range example.Play.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && f.Name.Name != "main" {
				sources[name] = strings.ReplaceAll(sources[name], f.Name.Name+"(", f.Name.Name+name+"(")
			}
		}
	}
	if len(sources) == 0 {
		t.Error("found no examples")
	}
	return sources
}

func TestPastedCodeWorksInAnotherModule(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil || testing.Short() {
		t.Skip("runs the go tool")
	}
	module, binaries := t.TempDir(), t.TempDir()
	write := func(folder, name, text string) {
		noError(t, os.MkdirAll(filepath.Join(module, folder), 0o777))
		noError(t, os.WriteFile(filepath.Join(module, folder, name), []byte(text), 0o666))
	}
	write(".", "go.mod", fmt.Sprintf("module reader\ngo 1.27\nrequire %[1]s v0.0.0\nreplace %[1]s => %[2]q\n",
		"github.com/backprop/backprop", must(os.Getwd())))
	for name, source := range pastedExamples(t) {
		write("pasted", name+"Pasted.go", source)
	}
	programs := map[string]manualProgram{}
	for _, page := range slices.Concat(must(filepath.Glob("README.md")), must(filepath.Glob("docs/*.md"))) {
		for _, program := range manualPrograms(string(must(os.ReadFile(page)))) {
			name := fmt.Sprintf("%s-line-%d", strings.TrimSuffix(filepath.Base(page), ".md"), program.line)
			programs[name] = program
			write(name, "main.go", program.source)
		}
	}

	install := exec.Command("go", "install", "./...")
	install.Dir = module
	install.Env = append(os.Environ(), "GOBIN="+binaries, "GOOS=", "GOARCH=", "GOFLAGS=", "GOWORK=off", "GOPROXY=off")
	if complaints, err := install.CombinedOutput(); err != nil {
		t.Fatalf("go install: %v\n%s", err, complaints)
	}

	for name, program := range programs {
		var complaints strings.Builder
		run := exec.CommandContext(t.Context(), filepath.Join(binaries, name))
		run.Dir, run.Stderr = t.TempDir(), &complaints
		if printed, err := run.Output(); err != nil {
			t.Errorf("%s: %v\n%s", name, err, &complaints)
		} else if program.output != "" && strings.TrimSpace(string(printed)) != strings.TrimSpace(program.output) {
			t.Errorf("%s prints\n%s\nbut the page shows\n%s", name, printed, program.output)
		}
	}
}

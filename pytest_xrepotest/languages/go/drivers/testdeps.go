// Package testdeps stands in for testing/internal/testdeps where a test binary neither fuzzes nor profiles.
// The real one brings about fifty more packages, which take a quarter of the linker's time.
package testdeps

import (
	"errors"
	"internal/testlog"
	"io"
	"reflect"
	"regexp"
	"time"
)

var (
	ImportPath string

	errLeftOut = errors.New("this test binary cannot fuzz or profile")
)

type corpusEntry = struct {
	Parent     string
	Path       string
	Data       []byte
	Values     []any
	Generation int
	IsSeed     bool
}

type TestDeps struct{}

func (TestDeps) ImportPath() string                             { return ImportPath }
func (TestDeps) ModulePath() string                             { return "" }
func (TestDeps) MatchString(pattern, name string) (bool, error) { return regexp.MatchString(pattern, name) }
func (TestDeps) SetPanicOnExit0(panics bool)                    { testlog.SetPanicOnExit0(panics) }
func (TestDeps) StartCPUProfile(io.Writer) error                { return errLeftOut }
func (TestDeps) StopCPUProfile()                                {}
func (TestDeps) StartTestLog(io.Writer)                         {}
func (TestDeps) StopTestLog() error                             { return errLeftOut }
func (TestDeps) WriteProfileTo(string, io.Writer, int) error    { return errLeftOut }
func (TestDeps) RunFuzzWorker(func(corpusEntry) error) error    { return errLeftOut }
func (TestDeps) CheckCorpus([]any, []reflect.Type) error        { return errLeftOut }
func (TestDeps) ResetCoverage()                                 {}
func (TestDeps) SnapshotCoverage()                              {}

func (TestDeps) ReadCorpus(string, []reflect.Type) ([]corpusEntry, error) { return nil, errLeftOut }

func (TestDeps) CoordinateFuzzing(time.Duration, int64, time.Duration, int64, int, []corpusEntry, []reflect.Type, string, string) error {
	return errLeftOut
}

func (TestDeps) InitRuntimeCoverage() (string, func(string, string) (string, error), func() float64) {
	return "", nil, nil
}

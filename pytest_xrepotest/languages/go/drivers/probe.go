// Package probe reports from inside a test binary: which blocks of the focal function run, and how each
// test ends. Each event is appended to a file at once, so that a crash or a timeout loses none.
//
// It is compiled as part of the repository's module, whose Go version may be old: no generics, no `any`.
package probe

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"unsafe"
)

// Not taken from the environment, since a test may start its own binary again with another one.
const folder = "XREPOTEST_OUT"

var (
	// Mutant names the copy of the focal function's body that runs.
	Mutant string
	// AnswersMain is the answer's own TestMain, if it has one.
	AnswersMain func(*testing.M)

	report  *os.File
	isFirst bool // Processes that a test starts add coverage, but no results.
	started uint32
	seen    [1 << 16]uint32
	steps   int64
	budget  int64

	subtestResult = regexp.MustCompile(`--- (PASS|SKIP): (\S+)`)
)

func init() {
	report, _ = os.OpenFile(folder+"/report", os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0644)
	isFirst = os.Getenv("XREPOTEST_FIRST") != ""
	os.Unsetenv("XREPOTEST_FIRST")
	if file, err := os.Open(folder + "/switch"); err == nil {
		fmt.Fscan(file, &Mutant, &budget)
		file.Close()
	}
}

func record(event string, number int64) {
	fmt.Fprintf(report, "%s %d\n", event, number)
}

// Hit stands where the cover tool put a block's counter.
func Hit(block int) {
	if atomic.LoadUint32(&seen[block]) != 0 {
		return
	}
	// What the repository's own initializers call is not to the answer's credit.
	if atomic.LoadUint32(&started) == 0 && !anyCaller(inAnswer) {
		return
	}
	if atomic.CompareAndSwapUint32(&seen[block], 0, 1) {
		record("block", int64(block))
	}
}

// Step counts calls and turns of loops. Without a budget it reports roughly how many there are.
func Step() {
	count := atomic.AddInt64(&steps, 1)
	if budget == 0 && count&(count-1) == 0 {
		record("steps", count)
	} else if budget != 0 && count > budget {
		record("exhausted", count)
		os.Exit(1)
	}
}

// Main is the body of TestMain.
func Main(m *testing.M) {
	atomic.StoreUint32(&started, 1)
	if isFirst {
		record("tests", watchAll(m))
	}
	if AnswersMain != nil {
		AnswersMain(m)
	} else {
		m.Run()
	}
	if isFirst {
		record("returned", 0)
	}
}

func watchAll(m *testing.M) (count int64) {
	tests := (*[]testing.InternalTest)(field(m, "tests"))
	examples := (*[]testing.InternalExample)(field(m, "examples"))
	fuzzTargets := (*[]testing.InternalFuzzTarget)(field(m, "fuzzTargets"))
	for _, example := range *examples {
		*tests = append(*tests, asTest(example))
	}
	*examples = nil
	for i := range *tests {
		number, run := count, (*tests)[i].F
		(*tests)[i].F = func(t *testing.T) { watch(t, number); run(t) }
		count++
	}
	for i := range *fuzzTargets {
		number, run := count, (*fuzzTargets)[i].Fn
		(*fuzzTargets)[i].Fn = func(f *testing.F) { watch(f, number); run(f) }
		count++
	}
	return count
}

func field(m *testing.M, name string) unsafe.Pointer {
	return unsafe.Pointer(reflect.ValueOf(m).Elem().FieldByName(name).UnsafeAddr())
}

// Only a test has a result that can be asked for.
func asTest(example testing.InternalExample) testing.InternalTest {
	return testing.InternalTest{Name: example.Name, F: func(t *testing.T) {
		if !testing.RunExamples(regexp.MatchString, []testing.InternalExample{example}) {
			t.Fail()
		}
	}}
}

// The first cleanup to be registered is the last to run, after parallel subtests too.
func watch(test testing.TB, number int64) {
	test.Cleanup(func() {
		switch {
		case isPanicking():
			record("panicked", number)
		case test.Failed():
			record("failed", number)
		case test.Skipped():
			record("skipped", number)
		case skippedAllSubtests(test):
			record("hollow", number)
		default:
			record("passed", number)
		}
	})
}

func isPanicking() (panicking bool) {
	// A test that recovers and then skips or stops has Goexit above the panic.
	anyCaller(func(frame runtime.Frame) bool {
		panicking = frame.Function == "runtime.gopanic"
		return panicking || frame.Function == "runtime.Goexit"
	})
	return panicking
}

// With -test.v, a test's buffer holds its subtests' results and nothing that they printed.
func skippedAllSubtests(test testing.TB) bool {
	buffer := reflect.ValueOf(test).Elem().FieldByName("output")
	if !buffer.IsValid() {
		return false
	}
	results := subtestResult.FindAllStringSubmatch(string(buffer.Bytes()), -1)
	for i, result := range results {
		isParent := i+1 < len(results) && strings.HasPrefix(results[i+1][2], result[2]+"/")
		if result[1] == "PASS" && !isParent {
			return false
		}
	}
	return len(results) > 0
}

func inAnswer(frame runtime.Frame) bool {
	return strings.HasSuffix(frame.File, "_test.go")
}

// anyCaller tries the stack's frames from the innermost.
func anyCaller(matches func(runtime.Frame) bool) bool {
	counters := make([]uintptr, 256)
	frames := runtime.CallersFrames(counters[:runtime.Callers(2, counters)])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); matches(frame) {
			return true
		}
	}
	return false
}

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
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"
)

// Not taken from the environment, since a test may start its own binary again with another one.
const folder = "XREPOTEST_OUT"

var (
	// Mutant names the copy of the focal function's body that runs.
	Mutant string

	report  *os.File
	isFirst bool // Processes that a test starts add coverage, but no results.
	counted bool
	started uint32 // A test has begun.
	trusted uint32 // What TestMain calls is the answer's doing too.
	entered uint32
	seen    [1 << 16]uint32
	steps   int64
	budget  int64

	numbers = map[string][]int64{} // The package and its external one can each have a test of one name.
	starts  = map[string]int{}
	watched = map[testing.TB]bool{}
	lock    sync.Mutex

	standardOutput = os.Stdout
	subtestResult  = regexp.MustCompile(`--- (PASS|SKIP): (\S+)`)
)

func init() {
	report, _ = os.OpenFile(folder+"/report.jsonl", os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0644)
	isFirst = os.Getenv("XREPOTEST_FIRST") != ""
	os.Unsetenv("XREPOTEST_FIRST")
	if file, err := os.Open(folder + "/switch"); err == nil {
		fmt.Fscan(file, &Mutant, &budget)
		file.Close()
	}
}

func record(event string, number int64) {
	fmt.Fprintf(report, "{%q: %d}\n", event, number)
}

// Hit stands where the cover tool put a block's counter.
func Hit(block int) {
	if atomic.LoadUint32(&seen[block]) != 0 {
		return
	}
	if isAnswersDoing() && atomic.CompareAndSwapUint32(&seen[block], 0, 1) {
		record("block", int64(block))
		atomic.StoreUint32(&entered, 1)
	}
}

// What the repository's own initializers and TestMain call is not to the answer's credit.
func isAnswersDoing() bool {
	if atomic.LoadUint32(&trusted) != 0 {
		return true
	}
	if atomic.LoadUint32(&started) == 0 {
		return anyCaller(inAnswer)
	}
	// Of all that tests do, only examples run on TestMain's goroutine.
	onMain := anyCaller(func(frame runtime.Frame) bool { return frame.Function == "runtime.main" })
	return !onMain || anyCaller(func(frame runtime.Frame) bool { return frame.Function == "testing.runExample" })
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

// Main starts every TestMain, which defers its result. The named tests call Watch themselves.
func Main(m *testing.M, watching ...string) func() {
	if !isFirst || anyCaller(inAnswer) {
		atomic.StoreUint32(&trusted, 1)
	}
	if !isFirst || m == nil || counted {
		return func() {}
	}
	counted = true
	record("tests", number(m, watching))
	return func() {
		if !isPanicking() {
			record("returned", 0)
			awaitStragglers()
		}
	}
}

// A goroutine that its test did not wait for gets a moment, as it does while `go test -cover` writes its profile.
func awaitStragglers() {
	for i := 0; i < 20 && Mutant == "" && atomic.LoadUint32(&entered) == 0 && runtime.NumGoroutine() > 1; i++ {
		time.Sleep(time.Millisecond)
	}
}

// Watch starts a test. Another test may call it too, or run it as a subtest.
func Watch(test testing.TB, name string) {
	if !isFirst || reflect.ValueOf(test).IsNil() || test.Name() != name {
		return
	}
	lock.Lock()
	defer lock.Unlock()
	if own := numbers[name]; len(own) > 0 && !watched[test] {
		watched[test] = true
		watch(test, own[starts[name]%len(own)])
		starts[name]++
	}
}

// number counts the tests, and wraps those that do not call Watch.
func number(m *testing.M, watching []string) (count int64) {
	callsWatch := map[string]bool{}
	for _, name := range watching {
		callsWatch[name] = true
	}
	tests := *(*[]testing.InternalTest)(field(m, "tests"))
	for i, test := range tests {
		name, run := test.Name, test.F
		numbers[name] = append(numbers[name], count)
		if !callsWatch[name] {
			tests[i].F = func(t *testing.T) { Watch(t, name); run(t) }
		}
		count++
	}
	fuzzTargets := *(*[]testing.InternalFuzzTarget)(field(m, "fuzzTargets"))
	for i, target := range fuzzTargets {
		name, run := target.Name, target.Fn
		numbers[name] = append(numbers[name], count)
		if !callsWatch[name] {
			fuzzTargets[i].Fn = func(f *testing.F) { Watch(f, name); run(f) }
		}
		count++
	}
	examples := *(*[]testing.InternalExample)(field(m, "examples"))
	for i, example := range examples {
		examples[i] = watchedExample(example, count)
		count++
	}
	return count
}

func field(m *testing.M, name string) unsafe.Pointer {
	return unsafe.Pointer(reflect.ValueOf(m).Elem().FieldByName(name).UnsafeAddr())
}

// An example's result cannot be asked for, so another one runs it, and prints something only if it failed.
func watchedExample(example testing.InternalExample, number int64) testing.InternalExample {
	return testing.InternalExample{Name: example.Name, F: func() {
		result, captured := "panicked", os.Stdout
		os.Stdout = standardOutput
		atomic.StoreUint32(&started, 1)
		defer func() {
			os.Stdout = captured
			record(result, number)
		}()
		if testing.RunExamples(regexp.MatchString, []testing.InternalExample{example}) {
			result = "passed"
		} else {
			result = "failed"
			fmt.Fprintln(captured, "(shown above)")
		}
	}}
}

// The first cleanup to be registered is the last to run, after parallel subtests too.
func watch(test testing.TB, number int64) {
	atomic.StoreUint32(&started, 1)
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
	return strings.HasSuffix(frame.File, "/temp_test.go") || strings.HasSuffix(frame.File, "/temp_2_test.go")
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

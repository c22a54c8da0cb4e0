// Package probe reports from inside a test binary: which blocks of the focal function run, and how each
// test ends. Each event goes to the channel at once, so that a crash or a timeout loses none.
//
// It is compiled as part of the repository's module, whose Go version may be old: no generics, no `any`.
package probe

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
	"unsafe"
)

// Tried before the variable, since a test may start its own binary again with another environment.
const channel = "PATH_OF_THE_CHANNEL"

// After so many steps, Leave no longer takes the time to read the stack at every return.
const carefulSteps = 100000

var (
	// Mutant is the key of the copy of the focal function's body that runs.
	Mutant int64
	// Never guards a block that must be reported as missed.
	Never bool

	socket  = -1
	seal    string
	isClean bool // The run gives the verdict, and is not one against a mutant.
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
	panics  = map[string]bool{}
	lock    sync.Mutex

	fromDisk       sync.Once
	standardOutput = os.Stdout
	subtestResult  = regexp.MustCompile(`--- (PASS|SKIP): (\S+)`)
)

// The request holds the key, the most steps and the most seconds of CPU time. A limit of 0 is none.
func init() {
	words := strings.Fields(greeting())
	if len(words) < 4 {
		return
	}
	if isFirst = words[0] == "run"; isFirst {
		seal = words[1] + " "
	}
	var request [3]int64
	for i := range request {
		request[i], _ = strconv.ParseInt(words[len(words)-len(request)+i], 10, 64)
	}
	Mutant, budget, isClean = request[0], request[1], request[2] == 0
	if seconds := uint64(request[2]); isFirst && !isClean {
		syscall.Setrlimit(syscall.RLIMIT_CPU, &syscall.Rlimit{Cur: seconds, Max: seconds})
	}
}

// The net package would bring cgo and a poller into every binary.
func greeting() (line string) {
	socket, _ = syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	for _, path := range []string{channel, os.Getenv("XREPOTEST_CHANNEL")} {
		var err error = syscall.EINTR
		for err == syscall.EINTR {
			err = syscall.Connect(socket, &syscall.SockaddrUnix{Name: path})
		}
		if err == nil {
			break
		}
	}
	for buffer := make([]byte, 256); !strings.HasSuffix(line, "\n"); {
		if count, err := syscall.Read(socket, buffer); count > 0 {
			line += string(buffer[:count])
		} else if err != syscall.EINTR {
			return ""
		}
	}
	return line
}

func send(members string) {
	line := []byte(seal + "{" + members + "}\n")
	for syscall.Sendto(socket, line, syscall.MSG_NOSIGNAL, nil) == syscall.EINTR {
	}
}

func record(event string, number int64) {
	send(`"` + event + `": ` + strconv.FormatInt(number, 10))
}

// Hit stands where the cover tool put a block's counter.
func Hit(block int, mark int64) {
	if atomic.LoadUint32(&seen[block]) != 0 {
		return
	}
	if isAnswersDoing() && atomic.CompareAndSwapUint32(&seen[block], 0, 1) {
		record("block", mark)
		atomic.StoreUint32(&entered, 1)
	}
}

// FromDisk stands in the focal file for one run, to show whether the test builds and runs what the file holds.
func FromDisk(mark int64) {
	fromDisk.Do(func() { record("disk", mark) })
}

// Refuse ends a process that has no key to a copy of the focal function.
func Refuse() {
	os.Exit(1)
}

// Leave is deferred by the focal function, and reports a panic that is on its way out.
func Leave(mark int64) {
	if atomic.LoadInt64(&steps) < carefulSteps {
		reportPanic(mark)
	} else if value := recover(); value != nil {
		reportPanic(mark)
		panic(value)
	}
}

// A panic's kind is the runtime's function that raised it, or empty for a call of `panic`.
func reportPanic(mark int64) {
	var counters [6]uintptr
	frames := runtime.CallersFrames(counters[:runtime.Callers(3, counters[:])])
	for frame, _ := frames.Next(); frame.Function != "runtime.gopanic"; frame, _ = frames.Next() {
		if !strings.HasPrefix(frame.Function, "runtime.") {
			return
		}
	}
	origin, _ := frames.Next()
	kind := ""
	if strings.HasPrefix(origin.Function, "runtime.") {
		kind = origin.Function
	}
	lock.Lock()
	defer lock.Unlock()
	if !panics[kind] {
		panics[kind] = true
		send(`"mark": ` + strconv.FormatInt(mark, 10) + `, "panic": "` + kind + `"`)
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
	for i := 0; i < 20 && isClean && atomic.LoadUint32(&entered) == 0 && runtime.NumGoroutine() > 1; i++ {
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
		if isClean && !canariesFail() {
			send(`"tampered": "a hidden test that fails was not reported as failed"`)
		}
		record(resultOf(test), number)
	})
}

func resultOf(test testing.TB) string {
	switch {
	case isPanicking():
		return "panicked"
	case test.Failed():
		return "failed"
	case test.Skipped():
		return "skipped"
	case skippedAllSubtests(test):
		return "hollow"
	}
	return "passed"
}

// A test can overwrite the testing package's machine code. The canaries have no parent, so no count or log shows them.
func canariesFail() bool {
	for _, fail := range []func(testing.TB){
		func(t testing.TB) { t.Error() },
		func(t testing.TB) { t.Errorf("") },
		func(t testing.TB) { t.Fatal() },
		func(t testing.TB) { t.Fatalf("") },
	} {
		result := make(chan string)
		go func(canary testing.TB) {
			// A future Go may panic for want of a parent, which counts as a failure too.
			defer func() { result <- resultOf(canary); recover() }()
			fail(canary)
		}(new(testing.T))
		if ended := <-result; ended != "failed" && ended != "panicked" {
			return false
		}
	}
	return true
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

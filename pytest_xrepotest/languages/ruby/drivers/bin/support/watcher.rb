# frozen_string_literal: true

require_relative "calls"
require_relative "focal"

module XRepoTest
  # Reports that the test entered the focal method, and the lines of it that `Coverage` does not see.
  class Watcher
    # Hands the arguments of `new` on to the Ruby processes that the test starts.
    VARIABLE = "XREPOTEST_WATCHED"

    def initialize(report, repository, spec, *place, entry: spec)
      @report = File.open(report, "a").method(:syswrite)
      @focal = Focal.new(*place)
      @calls = Calls.new(repository, entry)
      @answer = File.binread(spec)
      @ran = {}
    end

    attr_reader :focal

    # The JSON library is not loaded, since the project may want another version of it.
    def report(**facts)
      pairs = facts.map { |key, value| %("#{key}": #{Array === value ? "[#{value.join(",")}]" : value}) }
      @report.call("{#{pairs.join(", ")}}\n")
    end

    # The method was loaded from its file in the usual way, where both `Coverage` and a mutant in memory reach it.
    def watch(method) = on_entry(method) { report(entered: true) }

    # The method was loaded by `eval` or in another process. Text that the answer itself holds is only a copy.
    def watch_apart(method, evaluated)
      return if evaluated && @focal.copied_in?(@answer)

      on_entry(method) { report(entered: true, apart: true) }
      watch_lines(method)
    end

    def watch_lines(method)
      shift = @focal.lines.begin - method.first_lineno
      TracePoint.new(:line) { |trace| @ran[trace.lineno + shift] ||= report(ran: trace.lineno + shift) }
                .enable(target: method)
    rescue ArgumentError
      # An empty method has no line.
    end

    private

    def on_entry(method)
      TracePoint.new(:call) do |trace|
        next unless @calls.by_test?(@focal.path, caller_locations)

        trace.disable
        yield
      end.enable(target: method)
    end
  end
end

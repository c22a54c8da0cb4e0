# frozen_string_literal: true

module XRepoTest
  # Sees the exceptions that arise under the focal method, even where the test catches them.
  # An exception's kind is its class, and the line of the method that it passes through.
  class Escapes
    NAME = Module.instance_method(:name)
    CLASS = Kernel.instance_method(:class)
    CALLERS = Kernel.method(:caller_locations)
    # Ruby has no event for a full stack, so an empty return from this deep stands for one.
    DEEPEST = 1000

    def initialize(focal)
      @focal = focal
      @traces = []
      @shifts = {}
    end

    # For each time that the method is compiled. `eval` names and numbers its lines as it is told to.
    def add(method) = @shifts[method.path] = @focal.lines.begin - method.first_lineno

    # Yields the kind of each exception, whether or not the method goes on to rescue it.
    def on_raise
      @traces << TracePoint.new(:raise) do |trace|
        frame = CALLERS.call.find { |each| @shifts[each.path]&.then { @focal.lines.cover?(each.lineno + _1) } }
        yield "#{NAME.bind_call(CLASS.bind_call(trace.raised_exception))}:#{frame.lineno}" if frame
      end
      @traces.last.enable
    end

    # Yields the kind of each exception that leaves the method. Such a call ends as one that returns nil does.
    def on_escape(method, has_ensure, &report)
      add(method)
      on_raise { |kind| @kind = kind } if @traces.empty?
      depth = 0
      @traces << TracePoint.new(:call, :return) do |trace|
        next @kind = ("SystemStackError" if (depth += 1) > DEEPEST) if trace.event == :call

        depth -= 1
        report.call(@kind) if @kind && nil.equal?(trace.return_value)
        @kind = nil
      end
      @traces.last.enable(target: method)
      @has_ensure = has_ensure
    end

    # A line of the method runs, so an exception before it was rescued.
    def line_ran = @has_ensure || @kind = nil

    def intact? = @traces.all?(&:enabled?)
  end
end

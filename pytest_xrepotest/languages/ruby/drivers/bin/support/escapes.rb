# frozen_string_literal: true

require_relative "tracers"

module XRepoTest
  # Sees the exceptions that arise under the focal method, and yields the kind of each, once.
  # An exception's kind is its class, and the line of the method that it passes through.
  class Raises
    NAME = Module.instance_method(:name)
    CLASS = Kernel.instance_method(:class)
    CALLERS = Kernel.method(:caller_locations)
    MOST_KINDS = 100

    def initialize(focal, &report)
      @focal = focal
      @report = report
      @kinds = {}
      @shifts = {}
      @traces = []
      trace(:raise) { |event| kind_of(event.raised_exception)&.then { raised(_1) } }
    end

    # For each time that the method is compiled. `eval` names and numbers its lines as it is told to.
    def watch(method) = @shifts[method.path] = @focal.lines.begin - method.first_lineno

    def inside?(path, line) = @shifts[path]&.then { @focal.lines.cover?(line + _1) }

    private

    def trace(*events, **options, &handler)
      @traces << Tracers::UNFILTERED.call(*events, &handler).tap { _1.enable(**options) }
    end

    def kind_of(exception)
      frame = CALLERS.call.find { |each| inside?(each.path, each.lineno) }
      "#{NAME.bind_call(CLASS.bind_call(exception))&.slice(0, 100)}:#{frame.lineno}" if frame
    end

    def raised(kind) = report(kind)

    def report(kind)
      return if @kinds.key?(kind) || @kinds.size > MOST_KINDS

      @kinds[kind] = true
      @report.call(kind)
    end
  end

  # Yields only the kinds that leave the method, whether or not the test catches them.
  # Ruby has no event for that. Such a call returns nil, with none of its lines run since the exception.
  class Escapes < Raises
    # A full stack has no event, not even for the calls that it ends. This many calls without a return stand for one.
    MOST_UNFINISHED = 50

    # `text` is the method's.
    def initialize(focal, text, &report)
      super(focal, &report)
      @has_ensure = text.b.include?("ensure")
      @depth = 0
    end

    # The block is called for each line that runs.
    def watch(method)
      super(method, &nil)
      trace(:call, :return, target: method) { |event| event.event == :call ? @depth += 1 : returned(event.return_value) }
      trace(:line, target: method) do
        @last = nil unless @has_ensure
        yield if block_given?
      end
    rescue ArgumentError
      # An empty method has no line.
    end

    def intact? = @traces.all?(&:enabled?)
    def overflowed? = @depth > MOST_UNFINISHED

    private

    def raised(kind) = @last = kind

    def returned(value)
      report(@last) if @last && nil.equal?(value)
      @depth -= 1
      @last = nil
    end
  end
end

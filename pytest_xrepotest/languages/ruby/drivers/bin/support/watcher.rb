# frozen_string_literal: true

require_relative "calls"
require_relative "escapes"
require_relative "focal"

module XRepoTest
  # Reports that the test entered the focal method, which of its lines ran, and what they raised. It watches the
  # compiled method itself, since `Coverage` also counts any other code that is compiled under the file's name.
  class Watcher
    PID = Process.method(:pid)
    HOOK = File.expand_path("../child.rb", __dir__)

    # RUBYOPT knows no quotes.
    def self.follow_new_processes
      ENV["RUBYOPT"] = "#{ENV.fetch("RUBYOPT", "")} -r#{HOOK}".strip unless HOOK.match?(/\s/)
    end

    attr_reader :focal

    # Unless `at_once`, this process keeps its lines until `report_lines`. Its forks never do.
    def initialize(channel, request, entry: request["spec"], at_once: false)
      @channel = channel
      @focal = Focal.new(request)
      @calls = Calls.new(request["repository"], entry)
      @answer = File.binread(request["spec"])
      @keeper = PID.call unless at_once
      @ran = []
      @raises = Raises.new(@focal) { |kind| @channel.report(raised: kind.unpack1("H*")) unless @aside }
      watch_hidden_line
    end

    # The method was loaded from its file in the usual way, where a mutant in memory reaches it.
    def watch(method)
      on_entry(method) { @channel.report(entered: true) }
      watch_lines(method)
      @raises.watch(method)
    end

    # The method was loaded by `eval` or in another process. Text that the answer itself holds is only a copy.
    def watch_apart(method, evaluated)
      return if evaluated && @focal.copied_in?(@answer)

      @channel.report(from_disk: true)
      watch(method)
    end

    def report_lines = @channel.report(ran: @ran)

    # What runs in the block is not the test's doing.
    def aside
      @aside = true
      yield
    ensure
      @aside = false
    end

    private

    def never_called
      raise NotImplementedError
    end

    # It has the number after the method's last. If that is reported, so may any other be.
    def watch_hidden_line
      hidden = RubyVM::InstructionSequence.of(method(:never_called))
      watch_line(hidden, hidden.first_lineno + 1, @focal.lines.end + 1)
    end

    def watch_lines(method)
      shift = @focal.lines.begin - method.first_lineno
      # A heredoc's text may lie below an endless method.
      lines = Focal.lines_of(method).uniq.select { |line| @focal.lines.cover?(line + shift) }
      lines.each { |line| watch_line(method, line, line + shift) }
    end

    def watch_line(code, line, number)
      TracePoint.new(:line) do |trace|
        next if @aside

        trace.disable
        @keeper == PID.call ? @ran << number : @channel.report(ran: number)
      end.enable(target: code, target_line: line)
    end

    def on_entry(method)
      TracePoint.new(:call) do |trace|
        next if @aside || !@calls.by_test?(@focal.path, caller_locations)

        trace.disable
        yield
      end.enable(target: method)
    end
  end
end

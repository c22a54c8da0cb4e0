# frozen_string_literal: true

module XRepoTest
  # One forked run of the answer, seen from the parent, and its limits.
  class Trial
    # What the run without a mutant took.
    Usage = Struct.new(:steps, :cpu_seconds, :seconds, :peak_bytes, :features)
    Limits = Struct.new(:steps, :cpu_seconds, :seconds, :bytes) do
      def self.after(clean, timeout)
        new(50 * clean.steps + 100_000, (10 * clean.cpu_seconds + 1).ceil, [20 * clean.seconds + 5, timeout].min,
            clean.peak_bytes + (1 << 30))
      end
    end
    LOOK_INTERVAL = 0.25
    DUMP = Marshal.method(:dump)

    # Like `fork`, this returns twice. `child?` tells which process it is.
    def initialize(limits)
      @limits = limits
      @reader, @writer = IO.pipe(binmode: true)
      @started = now
      @pid = fork
      (child? ? @reader : @writer).close
      confine if child?
    end

    def child? = @pid.nil?

    # In the child: end it, and tell the parent why.
    def finish(outcome, usage = nil)
      @writer.syswrite(DUMP.call([outcome, usage]))
      exit!
    end

    # In the parent: the outcome, and the usage if the child gave it.
    def result
      overdue = false
      # A process that the test left behind may hold the pipe open after the child has ended.
      until overdue || IO.select([@reader], nil, nil, LOOK_INTERVAL) || (ended = Process.wait2(@pid, Process::WNOHANG))
        overdue = charged_seconds > @limits.seconds
      end
      message = @reader.read_nonblock(1 << 16, exception: false)
      kill_group
      _, status = ended || Process.wait2(@pid)
      return Marshal.load(message) if String === message

      [overdue || status.termsig == Signal.list["XCPU"] ? :timeout : :crash]
    rescue ArgumentError, TypeError
      [:crash]
    ensure
      @reader.close
    end

    def elapsed = now - @started

    private

    def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

    def confine
      Process.setpgid(0, 0)
      Process.setrlimit(:CPU, @limits.cpu_seconds, @limits.cpu_seconds + 1) if @limits.cpu_seconds
      Process.setrlimit(:DATA, [@limits.bytes, Process.getrlimit(:DATA).last].min) if @limits.bytes
    end

    # Time spent waiting for a core is not charged, so that load changes no outcome.
    def charged_seconds
      waits = Dir.glob("/proc/#{@pid}/task/*/schedstat").map { |file| File.read(file).split[1].to_i / 1e9 }
      elapsed - (waits.max || 0)
    rescue SystemCallError
      0
    end

    def kill_group
      Process.kill(:KILL, -@pid)
    rescue SystemCallError
      nil
    end
  end
end

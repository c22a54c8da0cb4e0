# frozen_string_literal: true

require_relative "channel"

module XRepoTest
  # One forked run of the answer, and its limits.
  class Trial
    Limits = Struct.new(:cpu_seconds, :seconds, :bytes)
    LOOK_INTERVAL = 0.25
    MOST_BYTES = 1 << 14
    WRITE = IO.instance_method(:syswrite)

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

    # In the child: a line for the harness, which cannot be taken back.
    def say(words)
      WRITE.bind_call(@writer, "#{words}\n")
    rescue IOError, SystemCallError
      exit!
    end

    # In the child.
    def finish(outcome)
      WRITE.bind_call(@writer, "ended #{outcome}\0")
    ensure
      exit!
    end

    # In the parent: yields the outcome that holds unless the child names one, and what the child said, in hex.
    # Neither stays in memory for the next child to find.
    def await
      said = String.new(capacity: MOST_BYTES, encoding: Encoding::BINARY)
      # A process that the test left behind may hold the pipe open after the child has ended.
      until (overdue = !(ready = IO.select([@reader], nil, nil, LOOK_INTERVAL)) && charged_seconds > @limits.seconds)
        break if ready ? !read_into(said) : (ended = Process.wait2(@pid, Process::WNOHANG))
      end
      read_into(said) if ended
      kill
      _, status = ended || Process.wait2(@pid)
      yield overdue || status.termsig == Signal.list["XCPU"] ? "timeout" : "crash", hexadecimal = said.unpack1("H*")
      [said, hexadecimal].each { |text| Channel.wipe(text) }
    ensure
      @reader.close
    end

    private

    def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

    # Whether more may come.
    def read_into(said)
      return false unless String === (more = @reader.read_nonblock(4096, exception: false))

      said << more
      Channel.wipe(more)
      !said.end_with?("\0") && said.bytesize < MOST_BYTES
    end

    def confine
      Process.setpgid(0, 0)
      { CPU: [@limits.cpu_seconds, @limits.cpu_seconds + 1], DATA: [@limits.bytes] * 2 }.each do |name, wanted|
        Process.setrlimit(name, *wanted.map { |each| [each, Process.getrlimit(name).last].min })
      end
    end

    # Time spent waiting for a core is not charged, so that load changes no outcome.
    def charged_seconds
      waits = Dir.glob("/proc/#{@pid}/task/*/schedstat").map { |file| File.read(file).split[1].to_i / 1e9 }
      now - @started - (waits.max || 0)
    rescue SystemCallError
      0
    end

    # The child may have left its group.
    def kill
      [-@pid, @pid].each do |target|
        Process.kill(:KILL, target)
      rescue SystemCallError
        nil
      end
    end
  end
end

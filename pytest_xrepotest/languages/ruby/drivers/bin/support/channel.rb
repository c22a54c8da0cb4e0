# frozen_string_literal: true

require_relative "kernel_calls"

module XRepoTest
  # A request's fields, which travel as `name=HEX`. The JSON library is not loaded, since a project may want its own.
  class Request
    def initialize(line) = @fields = line.split.to_h { |field| field.split("=", 2) }

    def [](name) = [@fields.fetch(name)].pack("H*").force_encoding(Encoding::UTF_8)

    def number(name) = Float(self[name]).then { |value| value == value.floor ? value.floor : value }

    def flag?(name) = self[name] == "True"

    def list(name) = self[name].b.split("\0").map { |item| item.force_encoding(Encoding::UTF_8) }
  end

  # The connection to the harness.
  class Channel
    DRIVERS = "#{File.dirname(__dir__)}/".freeze
    CALLERS = Kernel.method(:caller_locations)
    WRITE = IO.instance_method(:write)

    # Overwrites a string where it lies, so that no search of the memory finds it.
    def self.wipe(text) = text.force_encoding(Encoding::BINARY).tr!("^\0", "\0")

    # `user` is that of a fork server's children, and nil for any other driver.
    attr_reader :request, :user

    def initialize
      @socket = KernelCalls.connect(ENV.fetch("XREPOTEST_CHANNEL"))
      line = read_line
      # A regular expression would keep a copy of the line.
      if line.start_with?("run ") then keep_secret(line)
      elsif line.start_with?("serve ") then @user = Integer(line.split.last)
      else join(Request.new(line.delete_prefix("join")))
      end
    end

    # Values are numbers, true, lists of numbers, and strings that need no escapes.
    def report(**facts)
      return unless CALLERS.call(1, 3).find { |frame| frame.path != __FILE__ }.path.start_with?(DRIVERS)

      pairs = facts.map { |key, value| %("#{key}": #{Array === value ? "[#{value.join(",")}]" : quoted(value)}) }
      seal("{#{pairs.join(", ")}}")
    end

    # Yields each trial's line. What an earlier one held is gone by then.
    def each_trial
      loop do
        seal("next")
        break if (line = read_line).start_with?("end")

        yield line
        Channel.wipe(line)
      end
    end

    # For a fork server: says something, and returns the reply.
    def exchange(words) = @socket.write("#{words}\n") && read_line

    def close
      @seal = nil
      @socket.close
    end

    private

    def quoted(value) = String === value ? %("#{value}") : value

    # As bytes, the secret is in none of the strings that ObjectSpace lists.
    def keep_secret(line)
      bytes = (4..line.index(" ", 4)).map { |index| line.getbyte(index) }
      @request = Request.new(line.unpack1("a*", offset: 4 + bytes.size))
      Channel.wipe(line)
      @seal = ->(text) { bytes.pack("C*") << text.b << "\n" }
    end

    # The harness takes only lines with the run's mark, so that records written blindly to the socket count for nothing.
    def join(request)
      @request = request
      @seal = ->(text) { "#{request["mark"].reverse} #{text}\n" }
    end

    def seal(text)
      line = @seal.call(text)
      WRITE.bind_call(@socket, line)
      Channel.wipe(line)
    rescue IOError, SystemCallError
      # The test has closed the connection, and so goes without a report.
    end

    # The other side sends one line and waits. No buffer of Ruby's keeps a copy of it.
    def read_line
      line = @socket.readpartial(1 << 14)
      until line.end_with?("\n")
        line << (more = @socket.readpartial(1 << 16))
        Channel.wipe(more)
      end
      line
    end
  end
end

# frozen_string_literal: true

module XRepoTest
  # System calls by number. To load the socket library would define its classes for a test that forgot to require it.
  module KernelCalls
    LANDLOCK = { landlock_create_ruleset: 444, landlock_add_rule: 445, landlock_restrict_self: 446 }.freeze
    NUMBERS = {
      "x86_64" => { socket: 41, connect: 42, prctl: 157, **LANDLOCK },
      "aarch64" => { socket: 198, connect: 203, prctl: 167, **LANDLOCK }
    }[RUBY_PLATFORM[/\A(\w+)-linux(?!.*x32)/, 1]]
    USABLE = NUMBERS && Kernel.respond_to?(:syscall)
    AF_UNIX = 1
    STREAM_CLOSED_ON_EXEC = 1 | 0x80000
    PR_SET_DUMPABLE = 4
    PR_SET_NO_NEW_PRIVS = 38

    class << self
      def connect(path)
        return require("socket").then { UNIXSocket.new(path) } unless USABLE

        address = [AF_UNIX, path].pack("SZ*")
        socket = IO.for_fd(call(:socket, AF_UNIX, STREAM_CLOSED_ON_EXEC, 0), "r+b")
        call(:connect, socket.fileno, address, address.bytesize)
        socket.sync = true
        socket
      end

      # Whether other processes of the same user may look into this one.
      def inspectable(allowed) = USABLE && call(:prctl, PR_SET_DUMPABLE, allowed ? 1 : 0, 0, 0, 0)

      # `syscall` takes no string with a zero byte, but it does take a pointer to one.
      def call(name, *arguments)
        verbose, $VERBOSE = $VERBOSE, nil
        Kernel.syscall(NUMBERS[name], *arguments.map { String === _1 ? [_1].pack("P").unpack1("J") : _1 })
      ensure
        $VERBOSE = verbose
      end
    end
  end
end

# frozen_string_literal: true

module XRepoTest
  # Keeps a test's tracers from seeing inside the focal method. Which of its lines and operators run would tell a mutant
  # from a control, whatever the method returns.
  module Tracers
    UNFILTERED = TracePoint.method(:new)

    class << self
      # The block says whether a path and a line are inside the method.
      def keep_out(&inside)
        verbose, $VERBOSE = $VERBOSE, nil
        filter_trace_points(inside)
        [Kernel, Kernel.singleton_class, Thread].each { |host| filter_function(host, :set_trace_func, inside) }
        filter_function(Thread, :add_trace_func, inside)
      ensure
        $VERBOSE = verbose
      end

      private

      def filter_trace_points(inside)
        TracePoint.define_singleton_method(:new) do |*events, &handler|
          filtered = proc { |at| handler.call(at) if at.event == :call || !inside.call(at.path, at.lineno) }
          UNFILTERED.call(*events, &(handler && filtered))
        end
        TracePoint.define_singleton_method(:trace) { |*events, &handler| new(*events, &handler).tap(&:enable) }
      end

      def filter_function(host, name, inside)
        usual, is_private = host.instance_method(name), host.private_method_defined?(name)
        host.define_method(name) do |handler|
          filtered = proc { |*at| handler.call(*at) if at.first == "call" || !inside.call(at[1], at[2]) }
          usual.bind_call(self, handler && filtered)
        end
        host.send(:private, name) if is_private
      end
    end
  end
end

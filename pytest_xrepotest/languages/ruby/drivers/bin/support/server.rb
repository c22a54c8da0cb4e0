# frozen_string_literal: true

require_relative "channel"
require_relative "counts"
require_relative "held_back"
require_relative "project"
require_relative "rehearsal"
require_relative "suite"

module XRepoTest
  # Holds RSpec for all the runs in a project, and forks a child for each. It loads none of the repository's code.
  class Server
    # What every run comes to load, but for the parts that `HeldBack` has.
    FEATURES = %w[
      rspec/core rspec/core/formatters/progress_formatter rspec/core/formatters/fallback_message_formatter
      rspec/core/formatters/profile_formatter rspec/core/profiler
    ].freeze

    def initialize(channel)
      @channel = channel
      @home = Dir.pwd
    end

    # Returns in each child, with that child's own channel.
    def serve
      Process::Sys.seteuid(@channel.user)
      # Another thread has its own pool of memory. So no child allocates in the gaps here, and copies their pages.
      Thread.new { load_rspec }.join
      RSpec.current_scope = :suite if RSpec.respond_to?(:current_scope=)
      Process::Sys.seteuid(0)
      words = "ready"
      while @channel.exchange(words).start_with?("fork")
        return as_child unless (child = fork)

        status = Process.wait2(child).last
        words = status.exitstatus || (128 + status.termsig)
      end
      exit!(true)
    end

    private

    def load_rspec
      # The repository is RSpec, or something that RSpec loads. Each run then has to start afresh.
      Project.on_load { |path| exit!(false) if Project.own_file?(path) }
      Project.load_what_bundler_would
      FEATURES.each { |feature| require feature }
      Counts.start
      HeldBack.load_all { Rehearsal.run }
      Suite.read_options_early
      Project.on_load
      # Children that write to few of these pages copy few of them.
      Process.respond_to?(:warmup) ? Process.warmup : GC.start
    end

    def as_child
      user = @channel.user
      @channel.close
      Process::Sys.setuid(user)
      KernelCalls.inspectable(true)
      $_rspec_core_load_started_at = Time.now
      # The sandbox may replace the folder until it sends the job.
      Channel.new.tap { Dir.chdir(@home) }
    end
  end
end

# frozen_string_literal: true

module XRepoTest
  # What forked children cannot each have a copy of: threads, open files, other processes, and changes to files.
  class SharedState
    NOT_WRITABLE = %w[.git vendor node_modules].freeze

    def initialize(repository)
      @paths = [ENV.fetch("TMPDIR", "/tmp"), "/dev/shm", *ENV.fetch("HOME", nil)]
      add_tree(repository)
      @first = now
    end

    # A file that was only dropped is closed by the collector.
    def changed? = now != @first && GC.start.then { now != @first }

    private

    def add_tree(path)
      @paths << path
      return unless File.lstat(path).directory?

      (Dir.children(path) - NOT_WRITABLE).each { |name| add_tree(File.join(path, name)) }
    rescue SystemCallError
      nil
    end

    def now = [Thread.list.size, Dir.children("/proc/self/fd").size, children?, change_times]

    def children?
      Process.wait(-1, Process::WNOHANG)
      true
    rescue Errno::ECHILD
      false
    end

    def change_times
      @paths.map do |path|
        File.lstat(path).ctime
      rescue SystemCallError
        nil
      end
    end
  end
end

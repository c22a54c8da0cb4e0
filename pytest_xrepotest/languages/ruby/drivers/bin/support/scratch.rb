# frozen_string_literal: true

module XRepoTest
  # The files and folders that a test can change. Looking at their times is far cheaper than tidying after each run.
  class Scratch
    NOT_WRITABLE = %w[.git vendor node_modules].freeze

    def initialize(repository)
      @paths = [ENV.fetch("TMPDIR", "/tmp"), "/dev/shm"]
      add_tree(repository)
      @command = ENV.fetch("XREPOTEST_TIDY")
      @times = change_times
    end

    def used? = change_times != @times

    def tidy
      return unless used?

      system("sh", "-c", @command)
      @times = change_times
    end

    private

    def add_tree(path)
      @paths << path
      return unless File.lstat(path).directory?

      (Dir.children(path) - NOT_WRITABLE).each { |name| add_tree(File.join(path, name)) }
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
